/* What there is of a preprocessor. */
#include "ffs/text/tokens.h"

#include "ffs/text/directives.h"

static cairn_status read_all(ffs_directives *d, ffs_tokens *tokens)
{
    ffs_token token;

    do {
        CM_TRY(ffs_scan(&d->scanner, false, &token));
        CM_TRY(ffs_spells(&token, "#") ? ffs_obey_directive(d) : ffs_expand(d, &token, 0, tokens));
    } while (token.form != FFS_TOKEN_END);
    return ffs_check_directives(d);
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
    ffs_directives d = {.scanner = {source, arena, source->text + ffs_bom_size(source->text)}};

    *tokens = (ffs_tokens){0};
    if (strnlen(source->text, FFS_MAX_SOURCE + 1) > FFS_MAX_SOURCE)
        return cm_fail(CAIRN_LIMIT, "%s is longer than %d MiB", source->name, FFS_MAX_SOURCE >> 20);

    cairn_status status = read_all(&d, tokens);

    ffs_directives_clear(&d);
    return status == CAIRN_OK ? join_strings(arena, tokens) : status;
}
