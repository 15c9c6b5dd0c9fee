#include "test/cod/rows.h"

#include <cairn/codec.h>
#include <cairn/values.h>

#include <limits.h>
#include <malloc.h>
#include <pthread.h>
#include <unistd.h>

setup given;

static size_t wrong_rows;

static void note_wrong(const char *source, const char *got, const char *wanted)
{
    print_error("%.400s\n  gives:  %s\n  wanted: %s\n", source, got, wanted);
    wrong_rows++;
}

static tier tier_count(void)
{
    return given.first_tier_only ? OPTIMISED : TIERS;
}

cairn_snippet_spec spec_of(const char *source)
{
    static char here[PATH_MAX];

    if (!here[0])
        assert_int_equal(setenv("TMPDIR", getcwd(here, sizeof here), 1), 0);
    if (!given.spec.input) {
        given.spec.input = given.spec.output = sample_type();
        given.input = the_sample();
    }

    cairn_snippet_spec spec = given.spec;

    spec.source = source;
    return spec;
}

cairn_snippet_info info_of(cairn_snippet *snippet)
{
    cairn_snippet_info info;

    cairn_snippet_inspect(snippet, &info);
    return info;
}

/* NULL if it has a mistake. */
static cairn_snippet *try_compile(const char *source, tier wanted)
{
    cairn_snippet_spec spec = spec_of(source);
    cairn_snippet *snippet;
    char settings[256];

    snprintf(settings, sizeof settings, "optimise=%s %s", wanted == OPTIMISED ? "now" : "off",
             spec.settings ? spec.settings : "");
    spec.settings = settings;
    if (cairn_snippet_compile(&spec, &snippet) != CAIRN_OK)
        return NULL;
    assert_string_equal(info_of(snippet).detail, wanted == OPTIMISED ? "" : "optimise is off");
    assert_int_equal(info_of(snippet).optimised, wanted == OPTIMISED);
    return snippet;
}

cairn_snippet *compile(const char *source, tier wanted)
{
    cairn_snippet *snippet = try_compile(source, wanted);

    if (!snippet)
        fail_msg("%s", cairn_last_error());
    return snippet;
}

cairn_outcome call(cairn_snippet *snippet)
{
    cairn_outcome outcome;

    assert_ok(cairn_snippet_call(snippet, given.input, given.attributes, &outcome));
    return outcome;
}

cairn_status try_call(cairn_snippet *snippet)
{
    cairn_outcome outcome;
    cairn_status status = cairn_snippet_call(snippet, given.input, given.attributes, &outcome);

    if (status != CAIRN_OK)
        assert_true(!outcome.output && !outcome.attributes && !outcome.value);
    return status;
}

static void show_field(const void *output, const char *path, char *text, size_t size)
{
    cairn_value record = cairn_value_of(given.spec.output, output);
    const char *characters;
    size_t length;
    double real;

    if (cairn_value_real(&record, path, &real) == CAIRN_OK)
        snprintf(text, size, "%g", real);
    else if (cairn_value_text(&record, path, &characters, &length) != CAIRN_OK)
        snprintf(text, size, "%s", cairn_last_error());
    else
        snprintf(text, size, "%.*s", characters ? (int)length : 4,
                 characters ? characters : "NULL");
}

/* Without a path, `wanted` is the snippet's value. Every output must be fit to be sent. */
static void check_result(const char *source, const char *path, const char *wanted)
{
    static _Alignas(16) char encoding[MIB];

    for (tier t = TINYCC; t < tier_count(); t++) {
        cairn_snippet *snippet = try_compile(source, t);
        cairn_outcome outcome;
        char got[1024];
        size_t size;

        if (!snippet || cairn_snippet_call(snippet, given.input, given.attributes, &outcome) ||
            (outcome.output &&
             cairn_encode(given.spec.output, outcome.output, encoding, sizeof encoding, &size)))
            snprintf(got, sizeof got, "%s", cairn_last_error());
        else if (path)
            show_field(outcome.output, path, got, sizeof got);
        else
            snprintf(got, sizeof got, "%ld", outcome.value);
        cairn_snippet_free(snippet);
        if (strcmp(got, wanted) != 0) {
            note_wrong(source, got, wanted);
            return;
        }
    }
}

void check_values(const value_row *rows, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char wanted[24];

        snprintf(wanted, sizeof wanted, "%ld", rows[i].value);
        check_result(rows[i].source, NULL, wanted);
    }
    assert_int_equal(wrong_rows, 0);
}

void check_outputs(const output_row *rows, size_t count)
{
    for (size_t i = 0; i < count; i++)
        check_result(rows[i].source, rows[i].path, rows[i].text);
    assert_int_equal(wrong_rows, 0);
}

typedef struct marked {
    char source[1024], place[64], words[256];
} marked;

/* The row is one line, which follows `before`: nothing, or another line. */
static marked unmark(const char *before, const error_row *row)
{
    const char *mark = strchr(row->source, '@');
    int column = (int)(mark ? (size_t)(mark - row->source) : strlen(row->source));
    marked m = {.place = ""};

    snprintf(m.source, sizeof m.source, "%s%.*s%s", before, column, row->source,
             mark ? mark + 1 : "");
    if (mark)
        snprintf(m.place, sizeof m.place, "snippet:%d:%d: error: ", *before ? 2 : 1, column + 1);
    snprintf(m.words, sizeof m.words, "%s... %s", m.place, row->words);
    return m;
}

static bool check_error(const error_row *row, const marked *m, cairn_status got,
                        cairn_status wanted)
{
    const char *error = got == CAIRN_OK ? "no error" : cairn_last_error();
    bool right = got == wanted && strncmp(error, m->place, strlen(m->place)) == 0 &&
                 strstr(error, row->words);

    if (!right)
        note_wrong(row->source, error, m->words);
    return right;
}

void check_mistakes(const error_row *rows, size_t count)
{
    for (const error_row *row = rows; row < rows + count; row++) {
        marked m = unmark("", row);
        cairn_snippet_spec spec = spec_of(m.source);
        cairn_snippet *snippet = NULL;

        if (check_error(row, &m, cairn_snippet_check(&spec), CAIRN_INVALID))
            check_error(row, &m, cairn_snippet_compile(&spec, &snippet), CAIRN_INVALID);
        assert_null(snippet);
    }
    assert_int_equal(wrong_rows, 0);
}

static void check_recovery(cairn_snippet *snippet)
{
    assert_ok(cairn_snippet_set(snippet, "spared", "1"));
    assert_int_equal(call(snippet).value, 42);
    assert_int_equal(info_of(snippet).calls, 2);
    assert_int_equal(info_of(snippet).faults, 1);
}

void check_faults(const error_row *rows, size_t count)
{
    for (const error_row *row = rows; row < rows + count; row++) {
        marked m = unmark("param int spared = 0; if (spared) return 42;\n", row);
        bool right = true;

        for (tier t = TINYCC; right && t < tier_count(); t++) {
            cairn_snippet *snippet = try_compile(m.source, t);

            right = check_error(row, &m, snippet ? try_call(snippet) : CAIRN_INVALID, CAIRN_FAULT);
            if (right)
                check_recovery(snippet);
            cairn_snippet_free(snippet);
        }
    }
    assert_int_equal(wrong_rows, 0);
}

const char *repeated(const char *before, size_t count, const char *opening, const char *middle,
                     const char *closing)
{
    static char *text;
    size_t size;

    free(text);

    FILE *stream = open_memstream(&text, &size);
    int plain = (int)strcspn(opening, "#");

    assert_non_null(stream);
    fputs(before, stream);
    for (size_t i = 0; i < count; i++) {
        if (opening[plain])
            fprintf(stream, "%.*s%zu%s", plain, opening, i, opening + plain + 1);
        else
            fputs(opening, stream);
    }
    fputs(middle, stream);
    for (size_t i = 0; *closing && i < count; i++)
        fputs(closing, stream);
    assert_int_equal(fclose(stream), 0);
    return text;
}

void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");

    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

static void *run_work(void *work)
{
    (*(void (**)(void))work)();
    return NULL;
}

void run_with_stack(size_t size, void (*work)(void))
{
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    assert_int_equal(pthread_attr_setstacksize(&attributes, size), 0);
    assert_int_equal(pthread_create(&thread, &attributes, run_work, &work), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    pthread_attr_destroy(&attributes);
}

size_t __sanitizer_get_current_allocated_bytes(void) __attribute__((weak));

size_t heap_in_use(void)
{
    if (__sanitizer_get_current_allocated_bytes)
        return __sanitizer_get_current_allocated_bytes();

    struct mallinfo2 heap = mallinfo2();

    return heap.uordblks + heap.hblkhd;
}
