/* Carrying out a converter's rules. Every step writes all the bytes of its field. A failure sets an
 * error that reads on from a field's path, and each caller adds its part to the front of that. */
#ifndef FFS_CONVERT_RUN_H
#define FFS_CONVERT_RUN_H

#include "ffs/codec/general.h"
#include "ffs/codec/walk.h"
#include "ffs/convert/rule.h"
#include "ffs/grid.h"
#include "ffs/number.h"

#include <cairn/codec.h>

enum {
    FFS_CACHE_LINE = 64
};

/* How far out a copy of an element lies: of two copies, pointers lead to the one further out. */
typedef struct ffs_standing {
    size_t block; /* the bytes in the sender's array or target that holds it */
    size_t layers;
} ffs_standing;

/* Elements that have been converted, or are waiting to be. */
typedef struct ffs_batch {
    const ffs_rule *rule;
    const char *from;
    char *to;
    size_t count;
    ffs_standing standing;
    const char *name; /* of the field that leads to them */
} ffs_batch;

typedef struct ffs_graph {
    CM_ARRAY(ffs_batch) waiting;
    CM_ARRAY(ffs_batch) placed;   /* tracked elements that lie within something */
    CM_ARRAY(ffs_batch) pointers; /* `to` is where one lies, and `from` the sender's target */
    cm_map copies;
    ffs_standing standing; /* of what is being converted */
} ffs_graph;

struct cairn_converter {
    ffs_moves moves;   /* the root's */
    size_t quick_size; /* of an encoding, once the moves are known to be all there is to do; or 0 */
    char *record;      /* its padding stays zero */
    bool identical;
    bool is_graph;
    ffs_rules rules;

    /* For one call. */
    cm_arena memory;
    const char *encoded; /* what a foreign record's pointers count from */
    const ffs_span *detached;
    size_t invented; /* bytes of arrays for which the sender gave only a length */
    ffs_graph graph;
    size_t failed_at; /* the index of the element that did not fit */
    char path[256];
};

static inline void ffs_run_moves(const ffs_moves *moves, const char *restrict from,
                                 char *restrict to)
{
    const ffs_move *m = moves->first, *last = moves->ends[FFS_MOVE_SORTS - 1];
    int32_t integer;
    float real;

    for (const ffs_move *end = moves->ends[FFS_MOVE_16]; m != end; m++)
        memcpy(to + m->to, from + m->from, 16);
    for (const ffs_move *end = moves->ends[FFS_MOVE_8]; m != end; m++)
        memcpy(to + m->to, from + m->from, 8);
    for (const ffs_move *end = moves->ends[FFS_MOVE_INT32_TO_64]; m != end; m++) {
        memcpy(&integer, from + m->from, 4);
        memcpy(to + m->to, &(int64_t){integer}, 8);
    }
    if (m == last)
        return;
    for (const ffs_move *end = moves->ends[FFS_MOVE_4]; m != end; m++)
        memcpy(to + m->to, from + m->from, 4);
    for (const ffs_move *end = moves->ends[FFS_MOVE_FLOAT_TO_DOUBLE]; m != end; m++) {
        memcpy(&real, from + m->from, 4);
        memcpy(to + m->to, &(double){real}, 8);
    }
    for (; m != last; m++)
        to[m->to] = from[m->from];
}

/* Where one of the sender's pointers leads. */
static inline const char *ffs_follow(const cairn_converter *c, const char *at)
{
    if (!c->rules.from->foreign)
        return ffs_pointer_at(at);

    uint64_t mark = ffs_load_bits(at, c->rules.from->machine.word, false);

    if (mark >= FFS_FIRST_OFFSET)
        return c->encoded + (mark - FFS_FIRST_OFFSET);
    return mark ? c->detached[mark - 1].data : NULL;
}

/* Whether the receiver can be given the sender's own elements. Foreign ones may be misaligned. */
static inline bool ffs_can_share(const ffs_rule *rule, const char *from)
{
    return rule->same && ((uintptr_t)from & (rule->alignment - 1)) == 0;
}

/* records.c. `from` is NULL for a rule or a step that has nothing to start from. */
cairn_status ffs_convert_record(cairn_converter *c, const ffs_rule *rule, const char *from,
                                char *to);
cairn_status ffs_convert_elements(cairn_converter *c, const ffs_rule *rule, const char *from,
                                  char *to, size_t count);
/* The innermost cells of a step's field: its elements, or its pointers to them. */
cairn_status ffs_convert_cells(cairn_converter *c, const ffs_step *step, const char *from, char *to,
                               size_t count);
/* A large piece starts `skew` bytes after a cache line does. */
cairn_status ffs_convert_take(cairn_converter *c, size_t bytes, size_t skew, char **memory);
void ffs_blame(cairn_converter *c, const char *format, ...) CM_PRINTF(2, 3) __attribute__((cold));
/* Adds the subscripts of element `failed_at` of an array with these extents. */
void ffs_blame_element(cairn_converter *c, const size_t *extents, size_t rank)
    __attribute__((cold));

/* arrays.c. `from` and `to` are the structures, and `sender` is the type of the first. */
cairn_status ffs_derive_length(const cairn_converter *c, const ffs_step *step, const char *from,
                               char *to);
cairn_status ffs_convert_array(cairn_converter *c, const ffs_step *step, const ffs_cell *sender,
                               const char *from, char *to);

/* values.c. The skew is the best for what the elements at `from` become. */
size_t ffs_skew(const ffs_rule *rule, const char *from);
cairn_status ffs_convert_values(cairn_converter *c, const ffs_rule *rule, const char *from,
                                char *to, size_t count);

/* columns.c. Converts a row of flat records a field at a time. Returns false if that cannot be
 * done, or if a value does not fit; they are then to be converted one by one. */
bool ffs_convert_columns(cairn_converter *c, const ffs_rule *rule, char *to, const char *from,
                         ffs_axis row);

/* graph.c */
cairn_status ffs_convert_graph(cairn_converter *c, const char *record);
void ffs_graph_free(ffs_graph *graph);
cairn_status ffs_convert_pointer(cairn_converter *c, const ffs_step *step, const char *from,
                                 char *to);
/* Leaves an array of records until later, so that depth takes no stack. */
cairn_status ffs_postpone(cairn_converter *c, const ffs_step *step, const char *from, char *to,
                          size_t count);
/* Notes that what `how` makes of `from` lies at `*to`, unless it was made before: then `*to`
 * becomes that copy. */
cairn_status ffs_first_copy(cairn_converter *c, const void *how, const char *from, char **to);

#endif
