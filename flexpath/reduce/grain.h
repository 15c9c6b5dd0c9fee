/* What a tap tells its link of a piece, so that it can be compressed as an array. */
#ifndef FLEXPATH_REDUCE_GRAIN_H
#define FLEXPATH_REDUCE_GRAIN_H

#include "cm/grain.h"
#include "flexpath/piece.h"

/* `packed` has the piece that `key`, which is not trusted, has named. */
cm_grain fp_grain_of(const uint64_t *key, const fp_piece *piece, const char *packed);

#endif
