#include "test/cod/random/grammar.h"

#include "cm/base/array.h"
#include "test/ffs/support.h"

enum {
    MAX_NESTING = 3, /* of a rule within itself; any deeper, it takes its first choice */
    RISK = 6,        /* risky choices are open to one draw in so many */
};

typedef struct choice {
    char *pattern;
    unsigned long weight;
    bool risky;
} choice;

typedef struct rule {
    char *name;
    CM_ARRAY(choice) choices;
    int nesting;
} rule;

typedef struct binding {
    const char *name;
    size_t name_size;
    char *pattern;
    const struct binding *outer;
} binding;

struct grammar {
    CM_ARRAY(rule) rules;
    uint64_t state;
    unsigned fresh;
    bool risky;
};

uint64_t draw(uint64_t *state)
{
    uint64_t bits = *state += 0x9e3779b97f4a7c15;

    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static size_t name_size(const char *text)
{
    return strspn(text, "abcdefghijklmnopqrstuvwxyz_");
}

static void read_rule(grammar *g, char *line)
{
    size_t size = name_size(line);
    rule made = {.name = strndup(line, size)};
    char *words = line + size + strspn(line + size, " =:");

    while (words && *words)
        assert_ok(CM_PUSH(&made.choices, ((choice){strdup(strsep(&words, " ")), 1, false})));
    assert_ok(CM_PUSH(&g->rules, made));
}

static void read_choice(rule *r, const char *line)
{
    char *mark;
    unsigned long weight = strtoul(line, &mark, 10);

    mark += strspn(mark, " ");
    if (strchr("|!", mark[0]) && mark[1] == ' ') {
        assert_ok(
            CM_PUSH(&r->choices, ((choice){strdup(mark + 2), weight ? weight : 1, *mark == '!'})));
        return;
    }

    choice *last = &r->choices.at[r->choices.count - 1];
    char *start = last->pattern;

    assert_true(asprintf(&last->pattern, "%s\n%s", start, line + strspn(line, " ")) > 0);
    free(start);
}

grammar *grammar_create(void)
{
    return calloc(1, sizeof(grammar));
}

void grammar_read(grammar *g, const char *path)
{
    FILE *file = fopen(path, "re");
    char line[256];

    assert_non_null(file);
    while (fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        if (name_size(line))
            read_rule(g, line);
        else if (line[0] == ' ' && g->rules.count)
            read_choice(&g->rules.at[g->rules.count - 1], line);
    }
    fclose(file);
}

void grammar_free(grammar *g)
{
    for (size_t i = 0; i < g->rules.count; i++) {
        rule *r = &g->rules.at[i];

        for (size_t j = 0; j < r->choices.count; j++)
            free(r->choices.at[j].pattern);
        free(r->choices.at);
        free(r->name);
    }
    free(g->rules.at);
    free(g);
}

static const char *choose(grammar *g, const rule *r)
{
    const choice *chosen = r->choices.at;
    unsigned long total = 0;

    if (r->choices.count == 1 || r->nesting >= MAX_NESTING)
        return chosen->pattern;

    bool risky = g->risky && draw(&g->state) % RISK == 0;

    for (const choice *next = r->choices.at; next < r->choices.at + r->choices.count; next++) {
        if (next->risky && !risky)
            continue;
        total += next->weight;
        if (draw(&g->state) % total < next->weight)
            chosen = next;
    }
    return chosen->pattern;
}

static void expand(grammar *g, FILE *out, const char *pattern, const binding *bound);

static char *expanded(grammar *g, const char *pattern, const binding *bound)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);

    expand(g, out, pattern, bound);
    assert_int_equal(fclose(out), 0);
    return text;
}

static void expand_name(grammar *g, FILE *out, const char *name, size_t size, const binding *bound)
{
    for (const binding *next = bound; next; next = next->outer) {
        if (next->name_size == size && strncmp(next->name, name, size) == 0) {
            expand(g, out, next->pattern, bound);
            return;
        }
    }
    for (rule *r = g->rules.at; r < g->rules.at + g->rules.count; r++) {
        if (strncmp(r->name, name, size) == 0 && !r->name[size]) {
            const char *pattern = choose(g, r);

            r->nesting++;
            expand(g, out, pattern, bound);
            r->nesting--;
            return;
        }
    }
    fail_msg("there is no rule '%.*s'", (int)size, name);
}

/* `pattern` is "name=value}" and then the rest, in which the name is bound. */
static void expand_with_binding(grammar *g, FILE *out, const char *pattern, const binding *bound)
{
    size_t size = name_size(pattern), end = strcspn(pattern, "}");
    char *value = strndup(pattern + size + 1, end - size - 1);
    binding made = {pattern, size, expanded(g, value, bound), bound};

    expand(g, out, pattern + end + 1, &made);
    free(made.pattern);
    free(value);
}

static void expand(grammar *g, FILE *out, const char *pattern, const binding *bound)
{
    while (*pattern) {
        char next = *pattern++;
        size_t size = name_size(pattern);

        if (next != '$') {
            fputc(next, out);
        } else if (size) {
            expand_name(g, out, pattern, size, bound);
            pattern += size;
        } else if (*pattern == '{') {
            expand_with_binding(g, out, pattern + 1, bound);
            return;
        } else if (*pattern++ == '#') {
            fprintf(out, "%u", ++g->fresh);
        } else {
            fputc('$', out);
        }
    }
}

char *grammar_expand(grammar *g, const char *pattern, uint64_t seed, bool risky)
{
    g->state = draw(&seed);
    g->fresh = 0;
    g->risky = risky;
    return expanded(g, pattern, NULL);
}
