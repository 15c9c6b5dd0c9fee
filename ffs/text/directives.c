#include "ffs/text/directives.h"

#include "ffs/text/parser.h"

enum {
    MAX_MACRO_DEPTH = 64
};

#define refuse(d, token, ...)                                                                      \
    ffs_source_fail(CAIRN_INVALID, (d)->scanner.source, (token)->at, __VA_ARGS__)

cairn_status ffs_expand(ffs_directives *d, const ffs_token *token, size_t depth, ffs_tokens *out)
{
    ffs_macro *found =
        token->form == FFS_TOKEN_NAME ? cm_map_get_name(&d->macros, token->text) : NULL;

    d->string_bytes += token->form == FFS_TOKEN_STRING ? token->size : 0;
    if (++d->met > FFS_MAX_TOKENS || d->string_bytes > FFS_MAX_SOURCE)
        return ffs_source_fail(CAIRN_LIMIT, d->scanner.source, token->at,
                               "the text has more than %d tokens or %d MiB of strings",
                               FFS_MAX_TOKENS, FFS_MAX_SOURCE >> 20);
    if (!found || found->expanding)
        return CM_PUSH(out, *token);
    if (found->takes_arguments)
        return refuse(d, token, "a macro that takes arguments cannot be used");
    if (depth == MAX_MACRO_DEPTH)
        return ffs_source_fail(CAIRN_LIMIT, d->scanner.source, token->at,
                               "macros nest more than %d deep", MAX_MACRO_DEPTH);
    found->expanding = true;
    for (size_t i = 0; i < found->count; i++) {
        ffs_token next = d->bodies.at[found->first + i];

        next.at = token->at;
        next.end = token->end;
        CM_TRY(ffs_expand(d, &next, depth + 1, out));
    }
    found->expanding = false;
    return CAIRN_OK;
}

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

/* Reads what follows `defined`, and makes that token its value. */
static cairn_status read_defined(ffs_directives *d, ffs_token *token)
{
    ffs_token name, close;
    bool defined;

    CM_TRY(ffs_scan(&d->scanner, true, &name));
    if (ffs_spells(&name, "(")) {
        CM_TRY(scan_name(d, &name));
        CM_TRY(ffs_scan(&d->scanner, true, &close));
        if (!ffs_spells(&close, ")"))
            return refuse(d, &close, "expected ')'");
    }
    if (name.form != FFS_TOKEN_NAME)
        return refuse(d, &name, "expected a macro's name");
    CM_TRY(test_defined(d, &name, &defined));
    token->form = FFS_TOKEN_NUMBER;
    token->kind = CAIRN_INT64;
    token->integer = defined;
    return CAIRN_OK;
}

/* In a condition, every integer has 64 bits, and a name that is known to be no macro is 0. */
static cairn_status settle_operand(ffs_directives *d, ffs_token *token)
{
    bool defined;

    if (token->form == FFS_TOKEN_NAME) {
        CM_TRY(test_defined(d, token, &defined));
        token->form = FFS_TOKEN_NUMBER;
        token->kind = CAIRN_INT64;
        token->integer = 0;
    } else if (token->form == FFS_TOKEN_NUMBER && token->kind < CAIRN_UINT64) {
        token->kind =
            token->kind == CAIRN_UINT32 && strpbrk(token->text, "uU") ? CAIRN_UINT64 : CAIRN_INT64;
    }
    return CAIRN_OK;
}

static cairn_status test_expression(ffs_directives *d, bool *holds)
{
    ffs_token token;
    ffs_constant value;

    d->condition.count = 0;
    do {
        CM_TRY(ffs_scan(&d->scanner, true, &token));
        CM_TRY(ffs_spells(&token, "defined") ? read_defined(d, &token) : CAIRN_OK);
        CM_TRY(ffs_expand(d, &token, 0, &d->condition));
    } while (token.form != FFS_TOKEN_END);
    if (d->condition.count == 1)
        return refuse(d, &token, "expected a condition");
    for (size_t i = 0; i < d->condition.count; i++)
        CM_TRY(settle_operand(d, &d->condition.at[i]));

    ffs_parser p = {.source = *d->scanner.source, .tokens = d->condition, .next = d->condition.at};

    CM_TRY(ffs_parse_constant(&p, &value));
    *holds = value.bits != 0;
    return p.next->form == FFS_TOKEN_END ? CAIRN_OK : ffs_unexpected(&p, "the end of the line");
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
    free(d->condition.at);
    free(d->open.at);
    cm_map_free(&d->macros);
    cm_map_free(&d->undefined);
}
