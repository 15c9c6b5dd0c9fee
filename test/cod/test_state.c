/* A snippet's state, saved and loaded into another. */
#include "cod/state.h"
#include "test/cod/rows.h"

/* Each call changes some of what it keeps, by chance, and returns a digest of it all. */
static const char restless[] =
    "param int stride = 1; param string suffix = \"s\";\n"
    "struct item { char *name; int n; double x[n]; };\n"
    "static struct { int n; struct item items[n]; } list;\n"
    "static struct { int rows, columns; long at[rows][columns]; } grid;\n"
    "static atom kept;\n"
    "static string last = \"none\";\n"
    "static int primes[] = {2, 3, 5};\n"
    "static long first = lrand48(), calls;\n"
    "unsigned long digest = first + ++calls + attr_lvalue(stone_attrs, \"seen\");\n"
    "int i = list.n ? rand() % list.n : 0;\n"
    "char text[32];\n"
    "sprintf(text, \"%d%s\", rand() % 1000, suffix);\n"
    "switch (rand() % 8) {\n"
    "case 0: list.n++; break;\n"
    "case 1: if (list.n) list.items[i].name = text; break;\n"
    "case 2: if (list.n) { list.items[i].n++; list.items[i].x[0] += drand48(); } break;\n"
    "case 3: grid.rows = rand() % 4; grid.columns = rand() % 4; break;\n"
    "case 4: if (grid.rows * grid.columns) grid.at[grid.rows - 1][0] += stride; break;\n"
    "case 5: last = text; primes[rand() % 3] += stride; break;\n"
    "case 6: kept = input.first; kept.n += rand() % 2; break;\n"
    "case 7: set_long_attr(stone_attrs, \"seen\", calls); list.n -= list.n > 3;\n"
    "}\n"
    "for (i = 0; i < list.n; i++)\n"
    "    digest = digest * 31 + (list.items[i].name ? atoi(list.items[i].name) : -1) +\n"
    "             (long)(1e6 * sum(list.items[i].x)) + list.items[i].n;\n"
    "for (i = 0; i < grid.rows; i++) digest = digest * 31 + sum(grid.at[i]);\n"
    "digest = digest * 31 + sum(primes) + atoi(last) + strlen(last) + (long)sum(kept.x) + kept.n;\n"
    "return digest * 31 + (kept.element ? strlen(kept.element) : 0);\n";

static void *save(const cairn_snippet *snippet, size_t *size)
{
    void *bytes;

    assert_ok(cod_snippet_save(snippet, &bytes, size));
    return bytes;
}

static cairn_snippet *moved(cairn_snippet *old)
{
    cairn_snippet *fresh = compile(restless, TINYCC);
    size_t size;
    void *bytes = save(old, &size);

    cairn_snippet_free(old);
    assert_ok(cod_snippet_load(fresh, bytes, size));
    free(bytes);
    return fresh;
}

static void a_loaded_snippet_goes_on_as_the_saved_one_would(void)
{
    cairn_snippet *stays = compile(restless, TINYCC), *moves = compile(restless, TINYCC);
    unsigned seed = 1;

    for (int round = 0; round < 30; round++) {
        char value[16];

        moves = moved(moves);
        for (int calls = rand_r(&seed) % 40; calls > 0; calls--)
            assert_int_equal(call(moves).value, call(stays).value);
        snprintf(value, sizeof value, "%d", rand_r(&seed) % 500);
        assert_ok(cairn_snippet_set(stays, round % 2 ? "stride" : "suffix", value));
        assert_ok(cairn_snippet_set(moves, round % 2 ? "stride" : "suffix", value));
    }
    cairn_snippet_free(stays);
    cairn_snippet_free(moves);
}

static void damaged_state_is_refused_or_harmless(void)
{
    cairn_snippet *snippet = compile(restless, TINYCC);
    unsigned seed = 2;
    size_t size, refused = 0;

    for (int i = 0; i < 100; i++)
        call(snippet);

    unsigned char *bytes = save(snippet, &size);

    for (int round = 0; round < 80; round++) {
        size_t at = (size_t)rand_r(&seed) % size;
        unsigned char flip = (unsigned char)(1 << rand_r(&seed) % 8);

        cairn_snippet_free(snippet);
        snippet = compile(restless, TINYCC);
        if (round % 8 == 0) {
            assert_int_equal(cod_snippet_load(snippet, bytes, at), CAIRN_CORRUPT);
            continue;
        }
        bytes[at] ^= flip;

        cairn_status status = cod_snippet_load(snippet, bytes, size);

        bytes[at] ^= flip;
        refused += status != CAIRN_OK;
        for (int i = 0; status == CAIRN_OK && i < 20; i++)
            status = try_call(snippet);
        assert_true(status == CAIRN_OK || status == CAIRN_CORRUPT || status == CAIRN_FAULT);
    }
    assert_true(refused > 10);
    free(bytes);
    cairn_snippet_free(snippet);
}

static void state_is_only_for_a_fresh_snippet_of_the_same_text(void)
{
    cairn_snippet *one = compile("static int n; return ++n;", TINYCC);
    cairn_snippet *other = compile("static float n; return ++n;", TINYCC);
    size_t size;

    call(one);

    void *bytes = save(one, &size);

    assert_int_equal(cod_snippet_load(other, bytes, size), CAIRN_CORRUPT);
    assert_non_null(strstr(cairn_last_error(), "another snippet"));
    assert_int_equal(cod_snippet_load(one, bytes, size), CAIRN_IN_USE);
    free(bytes);
    cairn_snippet_free(one);
    cairn_snippet_free(other);
}

static void what_a_snippet_remembers_is_named(void)
{
    static const char *const rows[][2] = {
        {"param int p = 1; static const int t[] = {1, 2}, c = 3; return t[p] + c;", "nothing"},
        {"return attr_ivalue(event_attrs, \"a\");", "nothing"},
        {"static int n; static const int t[] = {1, 2}; return n += t[0];", "n"},
        {"static int t[] = {1, 2}; return t[0]++;", "t"},
        {"static const int first = input.id; return first;", "first"},
        {"return attr_ivalue(stone_attrs, \"a\");", "stone_attrs"},
    };

    for (size_t i = 0; i < CM_COUNT(rows); i++) {
        cairn_snippet *snippet = compile(rows[i][0], TINYCC);
        const char *name = cod_snippet_memory(snippet);

        assert_string_equal(name ? name : "nothing", rows[i][1]);
        cairn_snippet_free(snippet);
    }
}

int main(int argc, char **argv)
{
    const solo tests[] = {
        SOLO(a_loaded_snippet_goes_on_as_the_saved_one_would),
        SOLO(damaged_state_is_refused_or_harmless),
        SOLO(state_is_only_for_a_fresh_snippet_of_the_same_text),
        SOLO(what_a_snippet_remembers_is_named),
    };

    return run_solos(tests, CM_COUNT(tests), argc > 1 ? argv[1] : NULL);
}
