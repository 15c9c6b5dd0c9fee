/* A box copy is planned as one run of bytes inside the fewest nested loops. */
#include "ffs/box.h"

#include <string.h>

typedef struct loop {
    size_t count;
    size_t to_stride;
    size_t from_stride;
} loop;

/* Copies each run as two moves of `move` bytes, which overlap unless the run is twice as long.
 * `move` is a constant, so they are single instructions. */
static inline __attribute__((always_inline)) void copy_short_runs(char *to, const char *from,
                                                                  size_t run, loop l, size_t move)
{
    for (size_t i = 0; i < l.count; i++) {
        char *target = to + i * l.to_stride;
        const char *source = from + i * l.from_stride;

        memcpy(target, source, move);
        if (run != move)
            memcpy(target + run - move, source + run - move, move);
    }
}

static void copy_runs(char *to, const char *from, size_t run, loop l)
{
    if (run > 64) {
        for (size_t i = 0; i < l.count; i++)
            memcpy(to + i * l.to_stride, from + i * l.from_stride, run);
    } else if (run >= 32) {
        copy_short_runs(to, from, run, l, 32);
    } else if (run >= 16) {
        copy_short_runs(to, from, run, l, 16);
    } else if (run >= 8) {
        copy_short_runs(to, from, run, l, 8);
    } else if (run >= 4) {
        copy_short_runs(to, from, run, l, 4);
    } else if (run >= 2) {
        copy_short_runs(to, from, run, l, 2);
    } else if (run == 1) {
        copy_short_runs(to, from, run, l, 1);
    }
}

/* `loops` has the innermost first. */
static void copy_loops(char *to, const char *from, size_t run, const loop *loops, size_t depth)
{
    loop outer = loops[depth - 1];

    if (depth == 1) {
        copy_runs(to, from, run, outer);
        return;
    }
    for (size_t i = 0; i < outer.count; i++)
        copy_loops(to + i * outer.to_stride, from + i * outer.from_stride, run, loops, depth - 1);
}

/* Whether each turn of `outer` begins, in both arrays, where one more of `inner` would. */
static bool continues(loop inner, loop outer)
{
    return inner.count * inner.to_stride == outer.to_stride &&
           inner.count * inner.from_stride == outer.from_stride;
}

void ffs_box_copy(void *to, ffs_box to_box, const void *from, ffs_box from_box, ffs_box part,
                  size_t element)
{
    loop loops[FFS_MAX_DIMS];
    loop next = {0, element, element};
    size_t depth = 0, run = element, to_offset = 0, from_offset = 0;

    for (size_t d = part.ndims; d-- > 0;) {
        next.count = part.count[d];
        if (next.count == 0)
            return;
        to_offset += (part.start[d] - to_box.start[d]) * next.to_stride;
        from_offset += (part.start[d] - from_box.start[d]) * next.from_stride;
        if (next.to_stride == run && next.from_stride == run)
            run *= next.count;
        else if (depth > 0 && continues(loops[depth - 1], next))
            loops[depth - 1].count *= next.count;
        else if (next.count > 1)
            loops[depth++] = next;
        next.to_stride *= to_box.count[d];
        next.from_stride *= from_box.count[d];
    }
    if (depth == 0)
        memcpy((char *)to + to_offset, (const char *)from + from_offset, run);
    else
        copy_loops((char *)to + to_offset, (const char *)from + from_offset, run, loops, depth);
}
