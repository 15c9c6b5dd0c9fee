#include "ffs/text/parser.h"

#include "ffs/type.h"

bool ffs_among(const char *word, const char *words)
{
    size_t length = strlen(word);

    for (const char *at = words; length > 0 && (at = strstr(at + 1, word));) {
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    }
    return false;
}

bool ffs_is_keyword(const char *word)
{
    return ffs_among(word, " char const double enum extern float inline int long restrict short"
                           " signed sizeof static struct typedef union unsigned void volatile"
                           " _Alignas _Atomic _Bool _Complex _Static_assert __attribute__"
                           " __restrict __restrict__ ");
}

bool ffs_accept(ffs_parser *p, const char *text)
{
    bool found = ffs_spells(p->next, text);

    p->next += found;
    return found;
}

void ffs_set_unexpected(ffs_parser *p, const char *wanted)
{
    const ffs_token *found = p->next;

    if (found->form == FFS_TOKEN_END)
        ffs_source_error(&p->source, found > p->tokens.at ? found[-1].end : 0,
                         "expected %s, but the text ends", wanted);
    else if (found->form == FFS_TOKEN_STRING)
        ffs_source_error(&p->source, found->at, "expected %s, not a string", wanted);
    else
        ffs_source_error(&p->source, found->at, "expected %s, not '%.60s'", wanted, found->text);
}

/* What is missing belongs after the token before, which is often on an earlier line. */
cairn_status ffs_expect(ffs_parser *p, const char *symbol)
{
    if (ffs_accept(p, symbol))
        return CAIRN_OK;
    if (p->next->form == FFS_TOKEN_END || p->next->form == FFS_TOKEN_STRING)
        return ffs_unexpected(p, ((char[]){'\'', symbol[0], '\'', '\0'}));
    return ffs_source_fail(CAIRN_INVALID, &p->source, p->next[-1].end,
                           "expected '%s' before '%.60s'", symbol, p->next->text);
}

const ffs_token *ffs_accept_identifier(ffs_parser *p)
{
    return p->next->form == FFS_TOKEN_NAME && !ffs_is_keyword(p->next->text) ? p->next++ : NULL;
}

cairn_status ffs_accept_name(ffs_parser *p, const char **name)
{
    if (!ffs_spells(p->next, "named") || p->next[1].form != FFS_TOKEN_STRING)
        return CAIRN_OK;

    const ffs_token *text = p->next + 1;

    if (text->size == 0 || text->size > FFS_MAX_NAME || strlen(text->text) != text->size)
        return ffs_refuse(p, text, "a name has 1 to %d bytes, and no NUL", FFS_MAX_NAME);
    *name = text->text;
    p->next += 2;
    return CAIRN_OK;
}

cairn_status ffs_skip_brackets(ffs_parser *p)
{
    const ffs_token *first = p->next;
    size_t open = 0;

    do {
        if (p->next->form == FFS_TOKEN_END)
            return ffs_refuse(p, first, "this '%s' is never closed", first->text);
        if (p->next->form == FFS_TOKEN_SYMBOL) {
            open += ffs_among(p->next->text, " ( [ { ");
            open -= ffs_among(p->next->text, " ) ] } ");
        }
        p->next++;
    } while (open > 0);
    return CAIRN_OK;
}

cairn_status ffs_descend(ffs_parser *p)
{
    if (++p->nesting > FFS_MAX_NESTING)
        return ffs_source_fail(CAIRN_LIMIT, &p->source, p->next->at,
                               "this is nested more than %d deep", FFS_MAX_NESTING);
    return CAIRN_OK;
}

void *ffs_keep(ffs_parser *p, const void *data, size_t size)
{
    void *copy = cm_arena_take(&p->arena, size);

    if (!copy)
        (void)cm_fail_memory();
    return copy ? memcpy(copy, data, size) : NULL;
}

void ffs_guess_among(cm_guess *guess, const cm_map *names)
{
    for (size_t i = 0; i < names->capacity; i++) {
        if (names->entries[i].value)
            cm_guess_consider(guess, names->entries[i].name, strlen(names->entries[i].name));
    }
}

void ffs_parser_clear(ffs_parser *p)
{
    for (size_t i = 0; i < p->mentioned.count; i++) {
        free(p->mentioned.at[i]->members.at);
        free(p->mentioned.at[i]->enumerators.at);
        cairn_type_release(p->mentioned.at[i]->type);
    }
    free(p->mentioned.at);
    free(p->completed.at);
    free(p->tokens.at);
    cm_map_free(&p->tags);
    cm_map_free(&p->typedefs);
    cm_map_free(&p->constants);
    cm_arena_free(&p->arena);
}
