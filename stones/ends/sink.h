/* Sinks. The stone keeps the events that it takes, up to a window of them, and the thread writes
 * them in batches, without the lock. */
#ifndef STONES_ENDS_SINK_H
#define STONES_ENDS_SINK_H

#include "stones/ends/end.h"

typedef struct sink sink;

/* The thread calls these, without the lock. They heed the bell when they wait. A failure breaks the
 * stone, and is followed only by `close`. */
typedef struct sink_ops {
    /* It is opened at the start, and again for events that follow its end. */
    cairn_status (*open)(sink *self);
    /* CAIRN_WRONG_TYPE refuses only this event. */
    cairn_status (*put)(sink *self, const cairn_event *event);
    /* Writes what has been put. It may be NULL, as may `sync`. */
    cairn_status (*flush)(sink *self);
    /* Puts what has been written on stable storage. */
    cairn_status (*sync)(sink *self);
    /* It syncs too. It follows only an opening that succeeded. */
    cairn_status (*close)(sink *self);
} sink_ops;

typedef enum sink_existing {
    SINK_REFUSE,
    SINK_APPEND,
    SINK_REPLACE,
} sink_existing;

struct sink {
    end_body end;
    const sink_ops *ops;
    sink_existing existing;
    bool resuming; /* an earlier stone of this run may have left its end unfinished */
    const char *_Atomic obstacle; /* completes "to write to PATH", or is NULL */

    /* These are the thread's. */
    size_t
        unwritten; /* how many of the last events that were put are not out; the ops count them */
    bool is_open;

    /* The node's lock guards these. */
    cm_queue events; /* owned; those being written are first */
    size_t bytes;
    bool working, asleep;
    bool finishing;
    cm_fault fault;
};

/* Makes a body that starts with a sink, as end_create does, and reads the key `existing`. */
cairn_status sink_create(recipe *from, size_t size, const char *dash, const sink_ops *ops,
                         void **body);
/* Refuses a file that cannot, or may not, be written. */
cairn_status sink_check_file(const sink *self, const recipe *from);
/* The same for the directory alone. */
cairn_status sink_check_directory(const sink *self, const recipe *from);

cairn_status sink_start(cairn_stone *stone);
cairn_status sink_ready(cairn_stone *stone);
cairn_status sink_take(cairn_stone *stone, cairn_event *event);
void sink_finish(cairn_stone *stone);
bool sink_is_done(cairn_stone *stone);
void sink_describe_delay(cairn_stone *stone, char *out, size_t size);

#define SINK_KIND(title)                                                                           \
    {                                                                                              \
        .name = (title), .start = sink_start, .ready = sink_ready, .take = sink_take,              \
        .finish = sink_finish, .settle = sink_is_done, .at_rest = sink_is_done,                    \
        .describe_delay = sink_describe_delay, .close = end_close                                  \
    }

#endif
