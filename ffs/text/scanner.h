/* Reads one token at a time, knowing nothing of macros. */
#ifndef FFS_SCANNER_H
#define FFS_SCANNER_H

#include "ffs/text/tokens.h"

typedef struct ffs_scanner {
    const ffs_source *source;
    cm_arena *arena;
    const char *at;
} ffs_scanner;

/* With `within_line`, the end of the line is FFS_TOKEN_END. */
cairn_status ffs_scan(ffs_scanner *scanner, bool within_line, ffs_token *token);
/* Moves to the end of the line, which need not hold tokens. Comments and backslashes continue it.
 */
cairn_status ffs_skip_line(ffs_scanner *scanner);

#endif
