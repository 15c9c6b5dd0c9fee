#include "ffs/converters.h"

#include "cm/base/status.h"

#include <stdlib.h>

enum {
    MOST_PAIRS = 32
};

typedef struct pair {
    uint64_t from, to;
    cairn_converter *converter;
    cm_fault refusal; /* why there is none */
} pair;

struct ffs_converters {
    size_t count;
    pair pairs[MOST_PAIRS]; /* the last used is first */
};

static void forget(pair *old)
{
    cairn_converter_free(old->converter);
    cm_fault_clear(&old->refusal);
}

/* Adds the pair as the last, in place of the one that has gone unused longest. */
static cairn_status add(ffs_converters *set, const cairn_type *from, const cairn_type *to)
{
    cairn_converter *converter;
    pair made = {.from = from->id, .to = to->id};

    cairn_status status = cairn_converter_create(from, to, &converter);

    if (status == CAIRN_NO_MEMORY)
        return status;
    made.converter = status == CAIRN_OK ? converter : NULL;
    cm_fault_keep(&made.refusal, status);
    if (set->count == MOST_PAIRS)
        forget(&set->pairs[--set->count]);
    set->pairs[set->count++] = made;
    return CAIRN_OK;
}

cairn_status ffs_converters_get_any(ffs_converters **set, const cairn_type *from,
                                    const cairn_type *to, cairn_converter **converter)
{
    if (!*set && !(*set = calloc(1, sizeof **set)))
        return cm_fail_memory();

    pair *pairs = (*set)->pairs;
    size_t at = 0;

    while (at < (*set)->count && (pairs[at].from != from->id || pairs[at].to != to->id))
        at++;
    if (at == (*set)->count) {
        CM_TRY(add(*set, from, to));
        at = (*set)->count - 1;
    }
    if (at > 0) {
        pair found = pairs[at];

        memmove(pairs + 1, pairs, at * sizeof *pairs);
        pairs[0] = found;
    }
    *converter = pairs[0].converter;
    return cm_fault_raise(&pairs[0].refusal);
}

cairn_status ffs_converters_get(ffs_converters **set, const cairn_type *from, const cairn_type *to,
                                cairn_converter **converter)
{
    if (!ffs_types_are_akin(from, to))
        return cm_fail(CAIRN_WRONG_TYPE, "its type is \"%s\", not \"%s\"", from->name, to->name);
    return ffs_converters_get_any(set, from, to, converter);
}

void ffs_converters_free(ffs_converters *set)
{
    for (size_t i = 0; set && i < set->count; i++)
        forget(&set->pairs[i]);
    free(set);
}
