/* Sources. The thread reads a batch of events without the lock, and then gives them one by one, as
 * fast as the stone's outputs take them. */
#ifndef STONES_ENDS_SOURCE_H
#define STONES_ENDS_SOURCE_H

#include "stones/ends/end.h"

typedef struct source source;

/* The thread calls these, without the lock. A failure breaks the stone. */
typedef struct source_ops {
    cairn_status (*open)(source *self);
    /* Offers what there is, until it is full. It may wait only while it has offered nothing, and
     * must then heed the bell. CAIRN_END if nothing follows what it has offered. Once it is
     * `stopping`, it offers only what it has read already. */
    cairn_status (*read)(source *self, bool stopping);
    /* It is called even if opening failed. */
    void (*close)(source *self);
} source_ops;

typedef struct offer {
    const cairn_type *type;
    const void *record;
    const cairn_attributes *attributes;
    const char *mistake; /* why it is to be rejected, or NULL */
} offer;

struct source {
    end_body end;
    const source_ops *ops;
    const cairn_type *type;  /* of the key `output`, or NULL */
    cairn_type *reject_type; /* for what it cannot make an event of; it may be NULL */
    bool consumes;           /* what it has read, nobody can read again */

    cm_arena arena; /* it is reset before each read */
    CM_ARRAY(offer) offers;
    size_t given;  /* of those */
    bool stopping; /* under the lock */
};

/* Makes a body that starts with a source, as end_create does, and reads the key `output`. */
cairn_status source_create(recipe *from, size_t size, const char *dash, bool needs_type,
                           const source_ops *ops, void **body);
/* Refuses a file that cannot be read. */
cairn_status source_check_file(const source *self, recipe *from);

/* What it points to must last until the next read. If `status` is a failure, the event is to be
 * rejected, for this thread's last error. */
cairn_status source_offer(source *self, offer event, cairn_status status);
bool source_is_full(const source *self);

cairn_status source_start(cairn_stone *stone);
void source_wake(cairn_stone *stone);
void source_stop(cairn_stone *stone);

#define SOURCE_KIND(title)                                                                         \
    {                                                                                              \
        .name = (title), .max_outputs = SIZE_MAX, .start = source_start, .take = stone_take_none,  \
        .produce = source_wake, .stop = source_stop, .close = end_close                            \
    }

#endif
