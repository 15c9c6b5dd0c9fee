/* Each thread's tables for graphs, kept so that a stream of them allocates nothing. */
#ifndef FFS_CODEC_WORKSPACE_H
#define FFS_CODEC_WORKSPACE_H

#include "ffs/codec/survey.h"

/* Cells of an encoding that is being decoded. */
typedef struct ffs_piece {
    char *start;
    const ffs_cell *cell;
    size_t count;
} ffs_piece;

typedef struct ffs_workspace {
    ffs_survey survey;
    CM_ARRAY(ffs_piece) pieces;   /* that pointers may lead into, in order of address */
    CM_ARRAY(ffs_piece) pointers; /* that wait until every piece is known */
} ffs_workspace;

cairn_status ffs_workspace_get(ffs_workspace **workspace);

/* Gives back the memory of tables that a very large graph has grown. */
void ffs_workspace_trim(ffs_workspace *workspace);

#endif
