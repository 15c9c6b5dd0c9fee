/* Any text either is refused with its place, or compiles and runs without harm: the input is in
 * read-only memory, and whatever comes out can be encoded and decoded.
 *
 * Links with: test/cod/random/grammar.c test/ffs/support.c */
#include "test/fuzz/fuzz.h"

#include "cod/stone.h"
#include "test/cod/random/grammar.h"

#include <cairn/codec.h>
#include <cairn/schema.h>

#include <limits.h>
#include <string.h>
#include <sys/mman.h>

enum {
    SAMPLE_ROOM = 1 << 16,
    QUEUES = 3
};

static const char types[] =
    "enum phase : uint8_t { SOLID, LIQUID = 7 };"
    "struct point { float x, y; };"
    "struct node { int degree; char *label; single node *next; single node *edges[degree]; };"
    "struct series { uint8_t n; double x[n]; char tag[4]; };"
    "struct frame {"
    "    bool b; char c; int8_t i8; uint16_t u16; unsigned u; long l; float f; double d;"
    "    long double ld; double complex z; phase state; char *name; char text[8];"
    "    int n; short rows; uint64_t cols; int fixed[2][3]; double x[n]; long k[n];"
    "    float m[rows][cols]; double v[n][3]; int (*ragged[rows])[cols]; short (*pair[2])[n];"
    "    char *words[rows]; char bytes[n]; single double *one; point p, ps[2], path[n];"
    "    series s, all[rows]; single node *root; node nodes[rows];"
    "};";

static const char sample_source[] =
    "output.n = 4; output.rows = 2; output.cols = 3; output.name = \"first\"; output.d = 2.5;"
    "output.state = LIQUID; output.l = LONG_MIN; output.s.n = 2; output.all[1].n = 1;"
    "for (int i = 0; i < 4; i++) output.x[i] = output.k[i] = output.bytes[i] = 3 - i;"
    "output.words[0] = \"word\"; output.one = malloc(sizeof(double));"
    "output.nodes[0].degree = 2; output.nodes[0].edges[1] = &output.nodes[1];"
    "output.root = output.nodes[1].next = &output.nodes[0]; output.root.next = output.root;";

typedef struct point {
    float x, y;
} point;

static double total(int n, const double *x)
{
    return n > 0 ? x[0] + x[n - 1] : 0;
}

static void clear(long *k, size_t n)
{
    for (size_t i = 0; i < n; i++)
        k[i] = 0;
}

static const char *tail(const char *text, bool null)
{
    return null ? NULL : text + strlen(text) / 2;
}

static float move(point *p, const double *by, int8_t times)
{
    return p->y += (float)(by[2] * times);
}

static cairn_host *host;
static const cairn_type *frame, *queues[QUEUES];
static const void *samples[QUEUES];
static cairn_attributes *attributes;

static void offer(const char *prototype, cairn_function *function)
{
    FUZZ_CHECK(cairn_host_add_function(host, prototype, function) == CAIRN_OK);
}

static void *make_sample(void)
{
    void *sample =
        mmap(NULL, SAMPLE_ROOM, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cairn_snippet_spec spec = {sample_source, .output = frame};
    cairn_snippet *snippet;
    cairn_outcome outcome;
    size_t size;

    FUZZ_CHECK(sample != MAP_FAILED && cairn_snippet_compile(&spec, &snippet) == CAIRN_OK);
    FUZZ_CHECK(cairn_snippet_call(snippet, NULL, NULL, &outcome) == CAIRN_OK);
    FUZZ_CHECK(cairn_encode(frame, outcome.output, sample, SAMPLE_ROOM, &size) == CAIRN_OK);
    FUZZ_CHECK(cairn_decode(frame, sample, size) == CAIRN_OK);
    FUZZ_CHECK(mprotect(sample, SAMPLE_ROOM, PROT_READ) == 0);
    cairn_snippet_free(snippet);
    return sample;
}

static void read_message(const char *text, void *arg)
{
    (void)arg;
    FUZZ_CHECK(strlen(text) < 4096);
}

static void prepare(void)
{
    static const point origin;
    static cairn_schema *schema;

    cairn_set_log_handler(read_message, NULL);
    FUZZ_CHECK(cairn_schema_parse(types, "types", &schema) == CAIRN_OK);
    FUZZ_CHECK(cairn_schema_find(schema, "frame", &frame) == CAIRN_OK);
    FUZZ_CHECK(cairn_schema_find(schema, "point", &queues[1]) == CAIRN_OK);
    queues[0] = frame;
    samples[0] = make_sample();
    samples[1] = samples[2] = &origin;
    FUZZ_CHECK(cairn_attributes_create(NULL, &attributes) == CAIRN_OK);
    FUZZ_CHECK(cairn_attributes_set_integer(attributes, "step", 3) == CAIRN_OK);
    FUZZ_CHECK(cairn_attributes_set_text(attributes, "unit", "K") == CAIRN_OK);
    FUZZ_CHECK(cairn_host_create(&host) == CAIRN_OK &&
               cairn_host_add_type(host, frame) == CAIRN_OK);
    offer("double total(int n, const double x[n])", (cairn_function *)total);
    offer("void clear(long k[n], size_t n)", (cairn_function *)clear);
    offer("const char *tail(const char *text, bool null)", (cairn_function *)tail);
    offer("float move(point *p, const double by[3], int8_t times)", (cairn_function *)move);
}

static size_t queue_length(void *arg, size_t queue)
{
    (void)arg;
    FUZZ_CHECK(queue < QUEUES);
    return QUEUES - queue;
}

static cairn_queued_event peek(void *arg, size_t queue, size_t position)
{
    FUZZ_CHECK(position < queue_length(arg, queue));
    return (cairn_queued_event){samples[queue], position ? NULL : attributes,
                                position * QUEUES + queue};
}

static void check_record(const cairn_type *type, const void *record)
{
    size_t size;

    FUZZ_CHECK(cairn_encode(type, record, NULL, 0, &size) == CAIRN_LIMIT);

    void *encoding = malloc(size);

    FUZZ_CHECK(cairn_encode(type, record, encoding, size, &size) == CAIRN_OK);
    FUZZ_CHECK(cairn_decode(type, encoding, size) == CAIRN_OK);
    free(encoding);
}

static void check_attributes(const cairn_attributes *list)
{
    cairn_attributes *copy;

    FUZZ_CHECK(cairn_attributes_create(list, &copy) == CAIRN_OK);
    cairn_attributes_free(copy);
}

static void check_effects(const cairn_effect *effect)
{
    size_t discarded[QUEUES] = {0};

    for (; effect; effect = effect->next) {
        if (effect->kind == CAIRN_EFFECT_EMIT) {
            check_record(effect->type, effect->record);
            check_attributes(effect->attributes);
        } else {
            FUZZ_CHECK(effect->position + discarded[effect->queue] <
                       queue_length(NULL, effect->queue));
            discarded[effect->queue] += effect->kind == CAIRN_EFFECT_DISCARD;
        }
        FUZZ_CHECK(effect->kind == CAIRN_EFFECT_DISCARD || effect->port < 2);
    }
}

static bool says_where(void)
{
    return strncmp(cairn_last_error(), "fuzzed", strlen("fuzzed")) == 0;
}

static void check_call(cairn_snippet *snippet)
{
    cairn_surroundings stone = {.ports = 2, queue_length, peek};
    const cairn_effect *effects;
    cairn_outcome outcome;
    cairn_status status =
        cod_snippet_run(snippet, &(cod_call){samples[0], attributes, &stone}, &outcome, &effects);

    if (status != CAIRN_OK) {
        FUZZ_CHECK(status == CAIRN_FAULT ? says_where()
                                         : !!strstr(cairn_last_error(), "parameter"));
        return;
    }
    check_record(frame, outcome.output);
    check_attributes(outcome.attributes);
    check_effects(effects);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!host)
        prepare();

    char *text = strndup((const char *)data, size);
    cairn_snippet_spec spec = {
        text,
        "fuzzed",
        frame,
        frame,
        queues,
        QUEUES,
        host,
        .settings = "optimise=off, snippet_time=5ms, snippet_memory=256KiB, snippet_stack=64KiB"};
    cairn_snippet *snippet = NULL;

    if (cairn_snippet_check(&spec) != CAIRN_OK) {
        FUZZ_CHECK(says_where());
    } else if (cairn_snippet_compile(&spec, &snippet) != CAIRN_OK) {
        FUZZ_CHECK(strstr(cairn_last_error(), "its static variables take"));
    } else {
        check_call(snippet);
        cairn_snippet_set(snippet, "limit", "12");
        check_call(snippet);
    }
    cairn_snippet_free(snippet);
    free(text);
    return 0;
}

/* The grammar lies beside this file, which is compiled by its full path. */
static char *generate(const char *pattern, unsigned seed)
{
    static grammar *rules;

    if (!rules) {
        char path[PATH_MAX];

        snprintf(path, sizeof path, "%.*sgrammar", (int)strlen(__FILE__) - 1, __FILE__);
        rules = grammar_create();
        grammar_read(rules, path);
    }
    return grammar_expand(rules, pattern, seed, false);
}

void fuzz_make_seeds(void)
{
    for (unsigned seed = 0; seed < 500; seed++) {
        char *text = generate("$start\n", seed);

        fuzz_seed(text, strlen(text));
        free(text);
    }
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

/* Few changes of bytes leave a snippet that runs, so half of the time a whole line is put in. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    char *line = generate("$line\n", seed);
    size_t more = strlen(line), at = size - seed / 2 % (size / 3 + 1);

    while (at > 0 && data[at - 1] != '\n')
        at--;
    if (seed % 2 || size + more > room) {
        size = LLVMFuzzerMutate(data, size, room);
    } else {
        memmove(data + at + more, data + at, size - at);
        memcpy(data + at, line, more); /* NOLINT(bugprone-not-null-terminated-result) */
        size += more;
    }
    free(line);
    return size;
}
