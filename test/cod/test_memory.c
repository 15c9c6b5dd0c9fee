/* Snippets come and go, from several threads, and leave nothing behind. */
#include "test/cod/rows.h"

#include <pthread.h>

#define SANITIZED BY_BUILD(false, true, true)

enum {
    THREADS = 4,
    SNIPPETS = SANITIZED ? 4000 : 100000,
    WARMING = 400,
};

typedef struct usage {
    size_t heap, mappings, resident;
} usage;

static usage usage_now(void)
{
    usage now = {.heap = heap_in_use()};
    FILE *maps = fopen("/proc/self/smaps", "r");
    char line[1024];

    assert_non_null(maps);
    while (fgets(line, sizeof line, maps)) {
        if (strncmp(line, "Rss:", 4) == 0) {
            now.mappings++;
            now.resident += strtoul(line + 4, NULL, 10) * KIB;
        }
    }
    fclose(maps);
    return now;
}

/* Each text is new, and those that succeed give their number. */
static void use_a_snippet(int number)
{
    static const struct {
        const char *source;
        cairn_status compiling, calling;
    } kinds[] = {
        {"return n;", CAIRN_OK, CAIRN_OK},
        {"static atom a; a = input.first; return n + a.x[0] - 9;", CAIRN_OK, CAIRN_OK},
        {"set_int_attr(event_attrs, \"a\", n); return labs(n);", CAIRN_OK, CAIRN_OK},
        {"param string s = \"\"; output = input; output.count = 99; return j0(0) * n;", CAIRN_OK,
         CAIRN_OK},
        {"char *p = malloc(999); p[-1] = n;", CAIRN_OK, CAIRN_FAULT},
        {"return input.valeus[n];", CAIRN_INVALID, CAIRN_OK},
        {"#define N (\nreturn N n;", CAIRN_INVALID, CAIRN_OK},
        {"return absent(n);", CAIRN_INVALID, CAIRN_OK},
    };
    size_t kind = (size_t)number % CM_COUNT(kinds);
    cairn_snippet_spec spec = given.spec;
    cairn_snippet *snippet;
    cairn_outcome outcome;
    char source[160];

    snprintf(source, sizeof source, "const int n = %d;\n%s", number, kinds[kind].source);
    spec.source = source;
    assert_status(cairn_snippet_compile(&spec, &snippet), kinds[kind].compiling);
    if (!snippet)
        return;
    if (strstr(source, "param"))
        assert_ok(cairn_snippet_set(snippet, "s", source));
    assert_status(cairn_snippet_call(snippet, given.input, NULL, &outcome), kinds[kind].calling);
    assert_int_equal(outcome.value, kinds[kind].calling == CAIRN_OK ? number : 0);
    cairn_snippet_free(snippet);
}

static void *use_snippets(void *count)
{
    for (int i = 0; i < *(const int *)count / THREADS; i++)
        use_a_snippet(i);
    return NULL;
}

static usage usage_after(int count)
{
    pthread_t threads[THREADS];

    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, use_snippets, &count), 0);
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    return usage_now();
}

/* A sanitizer holds on to freed memory, so there only the heap in use tells. */
static void assert_flat(usage before, usage after)
{
    print_message("heap %zu -> %zu bytes, mappings %zu -> %zu, resident %zu -> %zu KiB\n",
                  before.heap, after.heap, before.mappings, after.mappings, before.resident / KIB,
                  after.resident / KIB);
    assert_true(after.heap <= before.heap + 64 * KIB);
    assert_true(SANITIZED || after.mappings <= before.mappings + 4 * (size_t)THREADS);
    assert_true(SANITIZED || after.resident <= before.resident + 8 * MIB);
}

static void many_snippets_leave_memory_flat(void)
{
    cairn_host *host;

    assert_ok(cairn_host_create(&host));
    assert_ok(cairn_host_add_library(host, "libm.so.6", "double j0(double);"));
    assert_ok(cairn_host_add_function(host, "int absent(int)", NULL));
    given.spec = spec_of(NULL);
    given.spec.host = host;

    usage before = usage_after(WARMING);

    assert_flat(before, usage_after(SNIPPETS));
    cairn_host_free(host);
}

static void optimised_snippets_leave_memory_flat(void)
{
    usage before = {0};

    for (int i = 0; i < 1000; i++) {
        cairn_snippet *snippet = compile("return input.id;", OPTIMISED);

        assert_int_equal(call(snippet).value, 7);
        cairn_snippet_free(snippet);
        if (i == 10)
            before = usage_now();
    }
    assert_flat(before, usage_now());
}

static void one_large_call_is_not_paid_for_for_ever(void)
{
    cairn_snippet *snippet =
        compile("static int calls; output.count = calls++ ? 10 : 1000000;", TINYCC);
    size_t heap = heap_in_use();

    for (int i = 0; i < 200; i++)
        call(snippet);
    assert_true(heap_in_use() < heap + MIB);
    cairn_snippet_free(snippet);
}

int main(int argc, char **argv)
{
    const solo tests[] = {
        SOLO(many_snippets_leave_memory_flat),
        SOLO(optimised_snippets_leave_memory_flat),
        SOLO(one_large_call_is_not_paid_for_for_ever),
    };

    return run_solos(tests, CM_COUNT(tests), argc > 1 ? argv[1] : NULL);
}
