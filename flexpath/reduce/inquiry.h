/* An inquiry is a query as it travels, and a tally is what one block answers. An inquiry is a
 * derivation's function, whose name spells it out, so it goes wherever derivations do. */
#ifndef FLEXPATH_REDUCE_INQUIRY_H
#define FLEXPATH_REDUCE_INQUIRY_H

#include "cm/base/map.h"
#include "flexpath/derive/text.h"
#include "flexpath/layout.h"

/* Every member is a word. */
typedef struct fp_inquiry {
    uint64_t asker; /* one that compares has a memory, which no other subscriber shares */
    uint64_t compare, only_changed, ranged;
    double tolerance, low, high;
    uint64_t bins;
    double bins_from, bins_to;
    uint64_t most_listed;
    uint64_t ndims; /* 0 for every element, with places that count from each block's first */
    size_t axes[3 * FFS_MAX_DIMS]; /* `ndims` each of starts, counts and strides */
} fp_inquiry;

typedef struct fp_moments {
    uint64_t count;
    double min, max, sum;
    double origin, rest; /* near the mean, and the sum of the differences from that */
    double squares;      /* of the differences from the mean */
} fp_moments;

typedef struct fp_tally {
    fp_moments kept;
    uint64_t selected, nans;
    uint64_t earlier; /* one more than the step that it was compared with, or 0 */
    uint64_t pairs;
    double greatest_change, change_squares;
    uint64_t bin_count, *bins;
    uint64_t listed, *places;
    double *values;
} fp_tally;

enum {
    FP_INQUIRY_TEXT = 16 + sizeof(fp_inquiry) / sizeof(uint64_t) * 17
};

/* inquiry.c */

/* NULL if there is no memory for it. */
const cairn_type *fp_tally_type(void);
cairn_status fp_inquiry_check(const fp_inquiry *inquiry);
void fp_inquiry_spell(const fp_inquiry *inquiry, char text[FP_INQUIRY_TEXT]);
/* `function` may be NULL. */
bool fp_is_inquiry(const char *function);
/* The text is not trusted. */
cairn_status fp_inquiry_read(const char *function, fp_inquiry *inquiry);

/* tally.c */

/* What one engine keeps from block to block. Zeroed, it is ready. */
typedef struct fp_counter {
    cm_map past; /* each block's last values, by its rank and number */
    fp_bytes packed;
    fp_words bins, places;
    CM_ARRAY(double) values;
} fp_counter;

/* `block` numbers it among its rank's. The tally's arrays are valid until the next call. */
cairn_status fp_count_block(fp_counter *counter, const fp_inquiry *inquiry,
                            const cairn_input *input, cairn_kind kind, size_t block,
                            fp_tally *tally);
void fp_counter_free(fp_counter *counter);
void fp_moments_add(fp_moments *all, fp_moments more);

#endif
