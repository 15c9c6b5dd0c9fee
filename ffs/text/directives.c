#include "ffs/text/directives.h"

#define refuse(d, token, ...)                                                                      \
    ffs_source_fail(CAIRN_INVALID, (d)->scanner.source, (token)->at, __VA_ARGS__)

static cairn_status scan_name(ffs_directives *d, ffs_token *name)
{
    CM_TRY(ffs_scan(&d->scanner, true, name));
    return name->form == FFS_TOKEN_NAME ? CAIRN_OK : refuse(d, name, "expected a macro's name");
}

static cairn_status define(ffs_directives *d)
{
    ffs_macro *made = cm_arena_take(d->scanner.arena, sizeof *made);
    ffs_token name, next;

    if (!made)
        return cm_fail_memory();
    CM_TRY(scan_name(d, &name));
    *made = (ffs_macro){.first = d->bodies.count, .takes_arguments = *d->scanner.at == '('};
    for (; !made->takes_arguments; made->count++) {
        CM_TRY(ffs_scan(&d->scanner, true, &next));
        if (next.form == FFS_TOKEN_END)
            break;
        CM_TRY(CM_PUSH(&d->bodies, next));
    }
    return cm_map_put_name(&d->macros, name.text, made);
}

static cairn_status undefine(ffs_directives *d)
{
    ffs_token name;

    CM_TRY(scan_name(d, &name));
    cm_map_remove_name(&d->macros, name.text);
    return cm_map_put_name(&d->undefined, name.text, d);
}

/* Whether the next directive defines this name, as an include guard does. */
static bool is_defined_next(const ffs_directives *d, const char *name)
{
    const char *words[] = {"#", "define", name};
    ffs_scanner ahead = d->scanner;
    ffs_token token;

    ffs_skip_line(&ahead);
    for (size_t i = 0; i < CM_COUNT(words); i++) {
        if (ffs_scan(&ahead, i > 0, &token) != CAIRN_OK || !ffs_spells(&token, words[i]))
            return false;
    }
    return true;
}

/* To guess at a macro that a build may set would give another layout than that build's. */
static cairn_status test_defined(ffs_directives *d, const ffs_token *name, bool *defined)
{
    *defined = cm_map_get_name(&d->macros, name->text);
    if (*defined || cm_map_get_name(&d->undefined, name->text) || ffs_spells(name, "__cplusplus") ||
        is_defined_next(d, name->text))
        return CAIRN_OK;
    return refuse(d, name,
                  "only your build knows whether '%.60s' is defined; #define or #undef it "
                  "above",
                  name->text);
}

/* A number, a macro for one, or `defined NAME`; with or without a ! before it. */
static cairn_status test_expression(ffs_directives *d, bool *holds)
{
    ffs_token words[7];
    size_t count = 0;

    do
        CM_TRY(ffs_scan(&d->scanner, true, &words[count]));
    while (words[count].form != FFS_TOKEN_END && ++count < CM_COUNT(words));

    bool negated = ffs_spells(words, "!");
    const ffs_token *first = words + negated;
    const ffs_macro *macro = cm_map_get_name(&d->macros, first->text);
    const ffs_token *value = macro && macro->count == 1 ? &d->bodies.at[macro->first] : first;

    count -= negated;
    if (count == 1 && value->form == FFS_TOKEN_NUMBER && value->kind <= CAIRN_UINT64)
        *holds = value->integer != 0;
    else if (count == 2 && ffs_spells(first, "defined"))
        CM_TRY(test_defined(d, first + 1, holds));
    else if (count == 4 && ffs_spells(first, "defined") && ffs_spells(first + 1, "("))
        CM_TRY(test_defined(d, first + 2, holds));
    else
        return refuse(d, first,
                      "a condition can be only a number, a macro that stands for one, "
                      "or defined(NAME)");
    *holds ^= negated;
    return CAIRN_OK;
}

static cairn_status test(ffs_directives *d, const ffs_token *word, bool *holds)
{
    ffs_token name;

    *holds = true;
    if (ffs_spells(word, "else"))
        return CAIRN_OK;
    if (ffs_spells(word, "if") || ffs_spells(word, "elif"))
        return test_expression(d, holds);
    CM_TRY(scan_name(d, &name));
    CM_TRY(test_defined(d, &name, holds));
    *holds ^= ffs_spells(word, "ifndef");
    return CAIRN_OK;
}

static bool is_skipping(const ffs_directives *d)
{
    return d->open.count > 0 && d->open.at[d->open.count - 1].skipping;
}

static cairn_status branch(ffs_directives *d, const ffs_token *word)
{
    if (d->open.count == 0)
        return refuse(d, word, "this #%s has no #if", word->text);

    ffs_conditional *top = &d->open.at[d->open.count - 1];
    bool holds = false;

    if (ffs_spells(word, "endif")) {
        d->open.count--;
        return CAIRN_OK;
    }
    if (top->in_else)
        return refuse(d, word, "this #%s follows an #else", word->text);
    if (!top->settled)
        CM_TRY(test(d, word, &holds));
    top->skipping = !holds;
    top->settled |= holds;
    top->in_else = ffs_spells(word, "else");
    return CAIRN_OK;
}

static cairn_status obey(ffs_directives *d, const ffs_token *word)
{
    ffs_token next;

    if (ffs_spells(word, "if") || ffs_spells(word, "ifdef") || ffs_spells(word, "ifndef")) {
        bool settled = is_skipping(d);

        CM_TRY(CM_PUSH(&d->open, (ffs_conditional){.at = word->at, .settled = settled}));
        return branch(d, word);
    }
    if (ffs_spells(word, "elif") || ffs_spells(word, "else") || ffs_spells(word, "endif"))
        return branch(d, word);
    if (is_skipping(d) || ffs_spells(word, "include"))
        return CAIRN_OK;
    if (ffs_spells(word, "define"))
        return define(d);
    if (ffs_spells(word, "undef"))
        return undefine(d);
    CM_TRY(ffs_scan(&d->scanner, true, &next));
    if (ffs_spells(word, "pragma") && ffs_spells(&next, "once"))
        return CAIRN_OK;
    return refuse(d, word,
                  "the only directives are #define, #undef, #if and its kin, and #include "
                  "and #pragma once, which do nothing");
}

/* Moves past the # of the next directive, if there is one. */
static bool find_directive(ffs_scanner *s)
{
    for (; *s->at; ffs_skip_line(s)) {
        s->at += strspn(s->at, " \t\f\v\r\n");
        if (*s->at == '#') {
            s->at++;
            return true;
        }
    }
    return false;
}

cairn_status ffs_obey_directive(ffs_directives *d)
{
    ffs_token word;

    do {
        CM_TRY(ffs_scan(&d->scanner, true, &word));
        CM_TRY(obey(d, &word));
        CM_TRY(ffs_skip_line(&d->scanner));
    } while (is_skipping(d) && find_directive(&d->scanner));
    return CAIRN_OK;
}

cairn_status ffs_check_directives(const ffs_directives *d)
{
    if (d->open.count > 0)
        return refuse(d, &d->open.at[d->open.count - 1], "this has no #endif");
    return CAIRN_OK;
}

void ffs_directives_clear(ffs_directives *d)
{
    free(d->bodies.at);
    free(d->open.at);
    cm_map_free(&d->macros);
    cm_map_free(&d->undefined);
}
