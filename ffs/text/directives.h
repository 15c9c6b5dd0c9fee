/* The lines that begin with #: they define macros, and choose which other lines count. */
#ifndef FFS_DIRECTIVES_H
#define FFS_DIRECTIVES_H

#include "cm/base/map.h"
#include "ffs/text/scanner.h"

typedef struct ffs_macro {
    size_t first, count; /* in `bodies` */
    bool takes_arguments;
    bool expanding;
} ffs_macro;

typedef struct ffs_conditional {
    uint32_t at;
    bool skipping;
    bool settled; /* no later branch counts */
    bool in_else;
} ffs_conditional;

typedef struct ffs_directives {
    ffs_scanner scanner;
    ffs_tokens bodies;
    cm_map macros, undefined;
    CM_ARRAY(ffs_conditional) open;
    ffs_tokens condition;     /* of the #if being read */
    size_t met, string_bytes; /* so far, which bounds what macros can multiply */
} ffs_directives;

/* Adds a token to `out`, or what it stands for if it is a macro. `depth` starts at 0. */
cairn_status ffs_expand(ffs_directives *d, const ffs_token *token, size_t depth, ffs_tokens *out);
/* Obeys the directive whose # has just been read, and passes over any lines that it turns off. */
cairn_status ffs_obey_directive(ffs_directives *d);
/* At the end of the text. */
cairn_status ffs_check_directives(const ffs_directives *d);
void ffs_directives_clear(ffs_directives *d);

#endif
