/* C identifiers for names, which may hold any character and need not differ from each other. */
#ifndef FFS_IDENTIFIERS_H
#define FFS_IDENTIFIERS_H

#include "cm/base/arena.h"
#include "cm/base/map.h"

/* Zeroed, a scope is empty. */
typedef struct ffs_scope {
    cm_map taken;
    const struct ffs_scope *outer; /* whose identifiers are avoided too */
    size_t suffixes;
} ffs_scope;

/* Takes an identifier that is not a word of the text: `name` itself if it can be. */
cairn_status ffs_take_identifier(ffs_scope *scope, cm_arena *arena, const char *name,
                                 const char **identifier);

#endif
