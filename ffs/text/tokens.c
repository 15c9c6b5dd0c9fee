/* What there is of a preprocessor. */
#include "ffs/text/tokens.h"

#include "ffs/text/directives.h"

enum {
    MAX_MACRO_DEPTH = 64
};

typedef struct tokenizer {
    ffs_directives directives;
    ffs_tokens *tokens;
    size_t met, string_bytes; /* so far, which bounds what macros can multiply */
} tokenizer;

#define refuse(t, status, token, ...)                                                              \
    ffs_source_fail(status, (t)->directives.scanner.source, (token)->at, __VA_ARGS__)

static cairn_status add(tokenizer *t, const ffs_token *token, size_t depth)
{
    ffs_macro *found =
        token->form == FFS_TOKEN_NAME ? cm_map_get_name(&t->directives.macros, token->text) : NULL;

    t->string_bytes += token->form == FFS_TOKEN_STRING ? token->size : 0;
    if (++t->met > FFS_MAX_TOKENS || t->string_bytes > FFS_MAX_SOURCE)
        return refuse(t, CAIRN_LIMIT, token,
                      "the text has more than %d tokens or %d MiB of strings", FFS_MAX_TOKENS,
                      FFS_MAX_SOURCE >> 20);
    if (!found || found->expanding)
        return CM_PUSH(t->tokens, *token);
    if (found->takes_arguments)
        return refuse(t, CAIRN_INVALID, token, "a macro that takes arguments cannot be used");
    if (depth == MAX_MACRO_DEPTH)
        return refuse(t, CAIRN_LIMIT, token, "macros nest more than %d deep", MAX_MACRO_DEPTH);
    found->expanding = true;
    for (size_t i = 0; i < found->count; i++) {
        ffs_token next = t->directives.bodies.at[found->first + i];

        next.at = token->at;
        next.end = token->end;
        CM_TRY(add(t, &next, depth + 1));
    }
    found->expanding = false;
    return CAIRN_OK;
}

static cairn_status read_all(tokenizer *t)
{
    ffs_token token;

    do {
        CM_TRY(ffs_scan(&t->directives.scanner, false, &token));
        CM_TRY(ffs_spells(&token, "#") ? ffs_obey_directive(&t->directives) : add(t, &token, 0));
    } while (token.form != FFS_TOKEN_END);
    return ffs_check_directives(&t->directives);
}

static cairn_status join(cm_arena *arena, ffs_token *first, const ffs_token *end)
{
    size_t size = 0;

    for (const ffs_token *next = first; next < end; next++)
        size += next->size;

    char *text = cm_arena_take(arena, size + 1), *at = text;

    if (!text)
        return cm_fail_memory();
    for (const ffs_token *next = first; next < end; next++)
        at = mempcpy(at, next->text, next->size);
    *at = '\0';
    first->text = text;
    first->size = (uint32_t)size;
    first->end = end[-1].end;
    return CAIRN_OK;
}

static cairn_status join_strings(cm_arena *arena, ffs_tokens *tokens)
{
    size_t kept = 0;

    for (size_t i = 0, end; i < tokens->count; i = end) {
        ffs_token *at = tokens->at;

        for (end = i + 1; at[i].form == FFS_TOKEN_STRING && at[end].form == FFS_TOKEN_STRING;)
            end++;
        if (end > i + 1)
            CM_TRY(join(arena, &at[i], &at[end]));
        at[kept++] = at[i];
    }
    tokens->count = kept;
    return CAIRN_OK;
}

cairn_status ffs_tokenize(const ffs_source *source, cm_arena *arena, ffs_tokens *tokens)
{
    tokenizer t = {.directives.scanner = {source, arena, source->text + ffs_bom_size(source->text)},
                   .tokens = tokens};

    *tokens = (ffs_tokens){0};
    if (strnlen(source->text, FFS_MAX_SOURCE + 1) > FFS_MAX_SOURCE)
        return cm_fail(CAIRN_LIMIT, "%s is longer than %d MiB", source->name, FFS_MAX_SOURCE >> 20);

    cairn_status status = read_all(&t);

    ffs_directives_clear(&t.directives);
    return status == CAIRN_OK ? join_strings(arena, tokens) : status;
}
