#include "ffs/text/identifiers.h"

#include "ffs/text/parser.h"

#include <stdio.h>

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

static bool is_free(const ffs_scope *scope, const char *word)
{
    if (ffs_is_type_word(word) ||
        ffs_among(word, " alignas true false INFINITY NAN NULL nullptr named "))
        return false;
    for (; scope; scope = scope->outer) {
        if (cm_map_get_name(&scope->taken, word))
            return false;
    }
    return true;
}

cairn_status ffs_take_identifier(ffs_scope *scope, cm_arena *arena, const char *name,
                                 const char **identifier)
{
    char *word = cm_arena_take(arena, strlen(name) + 24), *end = word;

    if (!word)
        return cm_fail_memory();
    if (strspn(name, DIGITS) > 0)
        *end++ = '_';
    for (; *name; name++)
        *end++ = (char)(strchr(LETTERS DIGITS, *name) ? *name : '_');
    *end = '\0';
    while (!is_free(scope, word))
        sprintf(end, "_%zu", ++scope->suffixes + 1);
    *identifier = word;
    return cm_map_put_name(&scope->taken, word, word);
}
