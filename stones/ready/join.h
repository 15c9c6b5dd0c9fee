/* The body of a join stone. doc/windows.md says what it does. */
#ifndef STONES_JOIN_H
#define STONES_JOIN_H

#include "stones/ready/keys.h"
#include "stones/ready/ready.h"

/* One input. */
typedef struct side {
    const char *name;
    const char *member; /* the name as a snippet spells it */
    const cairn_type *type;
    size_t offset; /* in a snippet's input */
    key_fields key;
    field time;
    bool is_table;
    bool goes_first; /* it is a table that is read to its end before anything is matched */

    cm_list waiting; /* its events, the oldest first */
    size_t count, bytes;
    int64_t reach; /* the latest time that it has had, less the lateness */
    const cairn_event *matched;
} side;

/* A field of the output, and the field of an input that fills it. */
typedef struct transfer {
    size_t side;
    field from, to;
    bool as_it_is; /* its bytes are copied; otherwise it is a number of another kind */
} transfer;

typedef struct join {
    outlet out;
    side *sides;
    size_t side_count;
    size_t lead; /* the first that is no table; the output has its attributes */
    bool timed, drops;
    int64_t within, lateness;
    CM_ARRAY(transfer) transfers;
    char *together; /* a snippet's input */

    key_table buckets;
    key_buffer key_bytes;
    uint64_t arrivals;
    struct waiter *arriving; /* its event is only borrowed */
    bool warned;

    bool has_firsts;
    cm_queue early; /* events that came before such tables were whole */
    size_t early_bytes;
} join;

extern const stone_kind join_kind;

/* Lets go of the events that wait. */
void join_empty(join *self);

/* join_output.c */

/* Reads the keys `output` and `snippet`. */
cairn_status join_read_output(join *self, recipe *from);
/* Gives one output for each side's `matched`. It lets go of the lock. */
cairn_status join_give(join *self);

#endif
