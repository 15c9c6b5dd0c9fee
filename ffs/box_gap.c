/* Finds a gap as quicksort sorts. The region is cut along a face of a box picked at random, and
 * each side is searched with only the boxes that touch it, until one holds it or none is left. */
#include "ffs/box.h"

#include "cm/base/status.h"

#include <stdint.h>
#include <stdlib.h>

enum {
    FEW_BOXES = 64, /* are listed on the stack */
};

typedef struct search {
    size_t ndims;
    size_t *start; /* of the region being searched, and in the end of the gap */
    size_t *count;
    const ffs_box *boxes;
    const ffs_box **list; /* without memory for it, every box is tried on every region */
    uint64_t random;
} search;

typedef enum relation {
    APART,
    TOUCHES,
    HOLDS,
} relation;

typedef struct cut {
    size_t dimension;
    size_t at;
} cut;

static size_t pick(search *s, size_t choices)
{
    s->random = s->random * UINT64_C(6364136223846793005) + 1;
    return (size_t)(s->random >> 24) % choices;
}

static const ffs_box *listed(const search *s, size_t index)
{
    return s->list ? s->list[index] : &s->boxes[index];
}

static relation relate(const search *s, const ffs_box *box)
{
    bool touches = true, holds = true;

    for (size_t d = 0; d < s->ndims; d++) {
        size_t start = s->start[d], end = start + s->count[d];

        touches &= CM_MAX(start, box->start[d]) < CM_MIN(end, ffs_box_end(*box, d));
        holds &= (box->start[d] <= start) & (ffs_box_end(*box, d) >= end);
    }
    return (relation)(touches + holds);
}

/* Moves those of the first `*count` boxes that touch the region to the front of the list, and
 * counts them. The rest stay among the first `*count`, for the other side of an earlier cut. */
static relation narrow(search *s, size_t *count)
{
    size_t kept = 0;

    for (size_t i = 0; i < *count; i++) {
        const ffs_box *box = listed(s, i);
        relation found = relate(s, box);

        if (found == HOLDS)
            return HOLDS;
        if (s->list) {
            s->list[i] = s->list[kept];
            s->list[kept] = box;
        }
        kept += found == TOUCHES;
    }
    if (s->list)
        *count = kept;
    return kept ? TOUCHES : APART;
}

/* A box that touches the region without holding it has a face inside it. */
static cut choose_cut(search *s, size_t count)
{
    size_t index = pick(s, count);

    while (relate(s, listed(s, index)) == APART)
        index = (index + 1) % count;

    const ffs_box *box = listed(s, index);

    for (size_t face = pick(s, 2 * s->ndims);; face++) {
        size_t d = face / 2 % s->ndims;
        size_t at = face % 2 ? ffs_box_end(*box, d) : box->start[d];

        if (at > s->start[d] && at - s->start[d] < s->count[d])
            return (cut){d, at};
    }
}

static void set_range(search *s, size_t d, size_t start, size_t end)
{
    s->start[d] = start;
    s->count[d] = end - start;
}

/* Returns true with the gap as the region, or false with the region as it was. */
static bool search_region(search *s, size_t count)
{
    relation found = narrow(s, &count);

    if (found != TOUCHES)
        return found == APART;

    cut c = choose_cut(s, count);
    size_t start = s->start[c.dimension], end = start + s->count[c.dimension];

    set_range(s, c.dimension, start, c.at);
    if (search_region(s, count))
        return true;
    set_range(s, c.dimension, c.at, end);
    if (search_region(s, count))
        return true;
    set_range(s, c.dimension, start, end);
    return false;
}

/* Cuts split a hole, so the part that was found is grown until it meets boxes on every side. */
static void widen(search *s, ffs_box wanted, size_t count)
{
    for (size_t d = s->ndims; d-- > 0;) {
        size_t inside = s->start[d], start = wanted.start[d], end = ffs_box_end(wanted, d);

        set_range(s, d, start, end);
        for (const ffs_box *box = s->boxes; count && box != s->boxes + count; box++) {
            if (relate(s, box) == APART)
                continue;
            if (box->start[d] > inside)
                end = box->start[d];
            else
                start = ffs_box_end(*box, d);
            set_range(s, d, start, end);
        }
    }
}

bool ffs_box_find_gap(ffs_box wanted, const ffs_box *boxes, size_t count, ffs_box_space *space,
                      ffs_box *gap)
{
    if (ffs_box_is_empty(wanted) || (count > 0 && ffs_box_contains(boxes[0], wanted)))
        return false;

    const ffs_box *few[FEW_BOXES];
    search s = {.ndims = wanted.ndims,
                .start = space->start,
                .count = space->count,
                .boxes = boxes,
                .list = count <= FEW_BOXES ? few : malloc(count * sizeof *few),
                .random = count};

    for (size_t i = 0; s.list && i < count; i++)
        s.list[i] = &boxes[i];
    for (size_t d = 0; d < wanted.ndims; d++)
        set_range(&s, d, wanted.start[d], ffs_box_end(wanted, d));

    bool found = search_region(&s, count);

    if (s.list != few)
        free(s.list);
    if (found) {
        widen(&s, wanted, count);
        *gap = (ffs_box){wanted.ndims, space->start, space->count};
    }
    return found;
}
