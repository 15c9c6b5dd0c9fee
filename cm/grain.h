/* A grain says what a buffer holds, so that a link can compress it as an array of numbers. */
#ifndef CM_GRAIN_H
#define CM_GRAIN_H

#include "cm/buffer.h"

/* Zeroed, it says nothing. */
typedef struct cm_grain {
    char name[48]; /* or its end */
    size_t width;  /* of an element */
    bool is_real;
    size_t row, rows; /* elements in the last dimension; and rows in the one before that */
    double bound;     /* by which a real may be wrong when it arrives */
} cm_grain;

/* Gives a new buffer that shows the slice, which it holds. It is only for a link that compresses.
 */
cairn_status cm_grain_attach(cm_slice slice, const cm_grain *grain, cm_slice *shown);
/* NULL for any other buffer. */
const cm_grain *cm_grain_of(const cm_buffer *buffer);

#endif
