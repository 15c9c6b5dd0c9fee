/* The text of links: on each line, groups of stones with arrows between them. */
#include "stones/overlay/plan/parts.h"

#include <string.h>

#define ERRORS ".errors"

typedef struct end {
    const char *name;
    outline_place at;
    bool errors;
} end;

typedef struct scanner {
    cairn_plan *plan;
    const char *next;
    outline_place at;
    uint32_t margin;
    bool folded;        /* so only the start of the text has a known place */
    CM_ARRAY(end) ends; /* those of the line so far */
} scanner;

static void skip(scanner *s, size_t bytes)
{
    for (; bytes > 0; bytes--, s->next++) {
        if (*s->next == '\n' && !s->folded)
            s->at = (outline_place){s->at.file, s->at.line + 1, s->margin, NULL};
        else if (!s->folded)
            s->at.column++;
    }
}

static void skip_blanks(scanner *s, bool lines)
{
    do {
        skip(s, strspn(s->next, lines ? " \t\r\n" : " \t\r"));
        skip(s, *s->next == '#' ? strcspn(s->next, "\n") : 0);
    } while (lines && *s->next == '\n');
}

static bool accept_word(scanner *s, const char *word)
{
    skip_blanks(s, false);
    if (strncmp(s->next, word, strlen(word)) != 0)
        return false;
    skip(s, strlen(word));
    return true;
}

static size_t name_length(const char *text)
{
    size_t length = strcspn(text, " \t\r\n,.;:[]<>=#");

    return length - (length > 0 && strncmp(text + length - 1, "->", 2) == 0);
}

static cairn_status read_end(scanner *s)
{
    skip_blanks(s, true);

    size_t length = name_length(s->next);
    end read = {plan_keep_text(s->plan, s->next, length), s->at, false};

    if (!read.name)
        return CAIRN_NO_MEMORY;
    if (length == 0)
        return outline_fail(&s->at, "the name of a stone is missing here");
    CM_TRY(plan_check_name("stone", read.name, &s->at));
    skip(s, length);
    if (*s->next == '.') {
        read.errors = name_length(s->next + 1) + 1 == strlen(ERRORS) && accept_word(s, ERRORS);
        if (!read.errors)
            return outline_fail(
                &s->at,
                "only \"" ERRORS
                "\" can follow a stone's name; ports count in the order that links are written");
    }
    return CM_PUSH(&s->ends, read);
}

static cairn_status read_group(scanner *s)
{
    bool bracketed = accept_word(s, "[");

    do
        CM_TRY(read_end(s));
    while (accept_word(s, ","));
    if (bracketed && !accept_word(s, "]"))
        return outline_fail(&s->at, "a \",\" or a \"]\" is missing here");
    return CAIRN_OK;
}

/* Links the group that starts at `from` to the last one, which starts at `to`. */
static cairn_status join_groups(const scanner *s, size_t from, size_t to, plan_links *links)
{
    const end *ends = s->ends.at;

    for (size_t j = to; j < s->ends.count; j++) {
        if (ends[j].errors)
            return outline_fail(&ends[j].at,
                                "an error output starts a link of its own, as in \"%s" ERRORS
                                " -> log\"",
                                ends[j].name);
    }
    if (links->count + (to - from) * (s->ends.count - to) > PLAN_MAX_LINKS) {
        outline_error(&ends[to].at, "an overlay has at most %d links", PLAN_MAX_LINKS);
        return CAIRN_LIMIT;
    }
    for (size_t i = from; i < to; i++) {
        for (size_t j = to; j < s->ends.count; j++)
            CM_TRY(CM_PUSH(links, (plan_link){ends[i].name, ends[j].name, ends[i].at, ends[j].at,
                                              ends[i].errors}));
    }
    return CAIRN_OK;
}

static cairn_status read_line(scanner *s, plan_links *links)
{
    size_t from = s->ends.count = 0;

    CM_TRY(read_group(s));
    while (accept_word(s, "->")) {
        size_t to = s->ends.count;

        CM_TRY(read_group(s));
        CM_TRY(join_groups(s, from, to, links));
        from = to;
    }
    if (*s->next && *s->next != '\n')
        return outline_fail(&s->at, "\"->\" or \",\" is missing here; a link is such as \"a -> b, "
                                    "c\", and each has its own \"- \" and line");
    if (from == 0)
        return outline_fail(
            &s->ends.at[0].at,
            "this link has no \"->\"; inside YAML's [ ], a link with a comma needs quotes");
    return CAIRN_OK;
}

cairn_status plan_parse_links(cairn_plan *plan, const outline *text, plan_links *links)
{
    scanner s = {plan, text->text, text->at, text->at.column, .folded = text->folded};
    cairn_status status = CAIRN_OK;
    size_t before = links->count;

    if (text->form != OUTLINE_TEXT)
        return outline_fail(&text->at, "a link is text such as \"a -> b, c\"");
    for (skip_blanks(&s, true); status == CAIRN_OK && *s.next; skip_blanks(&s, true))
        status = read_line(&s, links);
    if (status != CAIRN_OK)
        links->count = before;
    free(s.ends.at);
    return status;
}

bool plan_link_equal(const plan_link *a, const plan_link *b)
{
    return a->errors == b->errors && strcmp(a->from, b->from) == 0 && strcmp(a->to, b->to) == 0;
}
