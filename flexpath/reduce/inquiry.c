#include "flexpath/reduce/inquiry.h"

#include <cairn/query.h>
#include <cairn/schema.h>

#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>

#define PREFIX "cairn.query"

enum {
    WORDS = sizeof(fp_inquiry) / sizeof(uint64_t),
    FIXED_WORDS = offsetof(fp_inquiry, axes) / sizeof(uint64_t),
};

static cairn_type *tally_type;

static void make_tally_type(void)
{
    (void)cairn_type_parse("struct tally { uint64_t count; double min, max, sum;"
                           "  double origin, rest, squares;"
                           "  uint64_t selected, nans, earlier, pairs;"
                           "  double greatest_change, change_squares;"
                           "  uint64_t bin_count; uint64_t bins[bin_count];"
                           "  uint64_t listed; uint64_t places[listed]; double values[listed]; };",
                           &tally_type);
}

const cairn_type *fp_tally_type(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, make_tally_type);
    return tally_type;
}

cairn_status fp_inquiry_check(const fp_inquiry *inquiry)
{
    if (inquiry->only_changed && !(inquiry->compare && isgreaterequal(inquiry->tolerance, 0)))
        return cm_fail(CAIRN_INVALID, "only_changed needs compare, and a tolerance of 0 or more");
    if (inquiry->ranged && !islessequal(inquiry->low, inquiry->high))
        return cm_fail(CAIRN_INVALID, "the range from %g to %g is empty", inquiry->low,
                       inquiry->high);
    if (inquiry->bins > CAIRN_MAX_BINS)
        return cm_fail(CAIRN_LIMIT, "a histogram has at most %d bins", CAIRN_MAX_BINS);
    if (inquiry->bins &&
        !(isfinite(inquiry->bins_to - inquiry->bins_from) && inquiry->bins_from < inquiry->bins_to))
        return cm_fail(CAIRN_INVALID,
                       "a histogram needs finite ends that are in order, and not %g and %g",
                       inquiry->bins_from, inquiry->bins_to);
    for (size_t d = 0; d < inquiry->ndims; d++) {
        if (inquiry->axes[2 * inquiry->ndims + d] == 0)
            return cm_fail(CAIRN_INVALID, "a stride is 0");
    }
    return CAIRN_OK;
}

void fp_inquiry_spell(const fp_inquiry *inquiry, char text[FP_INQUIRY_TEXT])
{
    uint64_t words[WORDS];
    int used = snprintf(text, FP_INQUIRY_TEXT, PREFIX);

    memcpy(words, inquiry, sizeof words);
    for (size_t i = 0; i < FIXED_WORDS + 3 * inquiry->ndims; i++)
        used += snprintf(text + used, FP_INQUIRY_TEXT - (size_t)used, " %" PRIx64, words[i]);
}

bool fp_is_inquiry(const char *function)
{
    return function && strncmp(function, PREFIX " ", sizeof PREFIX) == 0;
}

cairn_status fp_inquiry_read(const char *function, fp_inquiry *inquiry)
{
    uint64_t words[WORDS] = {0};
    char *at = (char *)function + strlen(PREFIX);
    size_t count = 0;

    while (count < WORDS && *at == ' ')
        words[count++] = strtoull(at, &at, 16);
    memcpy(inquiry, words, sizeof words);
    if (*at || inquiry->ndims > FFS_MAX_DIMS || count != FIXED_WORDS + 3 * inquiry->ndims)
        return cm_fail(CAIRN_CORRUPT, "a query is malformed");
    return fp_inquiry_check(inquiry);
}
