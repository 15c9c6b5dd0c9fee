/* Streams: ordered messages both ways between two managers, with credit of their own, so that a
 * stalled stream holds up no other on its connection.
 *
 * A message is a head of bytes and some bulk slices. Call everything with the loop's lock held. */
#ifndef CM_STREAM_H
#define CM_STREAM_H

#include "cm/manager.h"
#include "cm/transport.h"

enum {
    CM_MAX_BULK = 96,    /* slices in one message */
    CM_MAX_TARGET = 256, /* with its NUL */
    CM_WHY_MAX = 400,
};

typedef struct cm_message {
    const char *head; /* the peer may still be able to write to it: copy it, then check it */
    size_t size;
    const cm_slice *bulk;
    size_t bulk_count;
    size_t needed; /* this many of the slices are here; the rest may have to be fetched */
    uint64_t cost; /* to give to cm_stream_consume once the message has been dealt with */
} cm_message;

/* Handlers keep the lock. They may send on, and close, any stream. */
typedef struct cm_stream_handlers {
    /* The message is valid until it returns; hold its buffers to keep them. A failure says that
     * the peer is not to be trusted, and ends the connection. */
    cairn_status (*message)(void *owner, const cm_message *message);
    /* The stream has become ready, or its peer has consumed something. */
    void (*ready)(void *owner);
    /* It is called once, after the last message; the owner must still close the stream. CAIRN_END
     * says that the peer closed it. The reason is this thread's last error. */
    void (*ended)(void *owner, cairn_status status);
} cm_stream_handlers;

/* Opens a stream to `target` at `contact`, on a connection that others may share. It connects in
 * the background. */
cairn_status cm_stream_open(cm_manager *manager, const char *contact, const char *target,
                            const cm_stream_handlers *handlers, void *owner, cm_stream **stream);
void cm_stream_accept(cm_stream *stream, const cm_stream_handlers *handlers, void *owner);
void cm_stream_set_owner(cm_stream *stream, void *owner);
/* Frees a stream; no handler is called after this. What was sent is still delivered. */
void cm_stream_close(cm_stream *stream);
/* The same, and the peer's end is told this status, with this thread's last error. */
void cm_stream_close_with(cm_stream *stream, cairn_status status);

/* From now on its large slices cross only when the peer gets them. */
void cm_stream_lend_only(cm_stream *stream);
/* Whether its link may compress, and so has use for grains. */
bool cm_stream_reduces(const cm_stream *stream);

/* Where bulk data that is in no segment is copied if it must be lent; the manager's at first. */
void cm_stream_set_pool(cm_stream *stream, cm_pool *pool);

/* Whether a message may be begun; and whether it would also leave at once. */
bool cm_stream_has_credit(const cm_stream *stream);
bool cm_stream_ready(const cm_stream *stream);

/* Begins a message, and gives room for its head, aligned to 8 bytes; cm_stream_send must follow,
 * with no other call between. The first `needed` slices will be there when it is delivered. */
cairn_status cm_stream_begin(cm_stream *stream, size_t size, const cm_slice *bulk,
                             size_t bulk_count, size_t needed, void **head);
cairn_status cm_stream_send(cm_stream *stream);
/* What has been sent goes out before the lock is let go, even on a busy link. */
void cm_stream_hurry(cm_stream *stream);

void cm_stream_consume(cm_stream *stream, uint64_t cost);
/* Sends the credit for what has been consumed, however little that is. */
void cm_stream_confirm(cm_stream *stream);
/* Whether the peer has consumed everything sent. If not, it is asked to say so when it has. */
bool cm_stream_settle(cm_stream *stream);
/* The cost of all the messages sent so far, and how much of that the peer is known to have
 * consumed. */
uint64_t cm_stream_sent(const cm_stream *stream);
uint64_t cm_stream_credited(const cm_stream *stream);

/* NULL until it is connected. */
const cm_transport *cm_stream_transport(const cm_stream *stream);
/* Why it has that transport; empty until then. */
const char *cm_stream_why(const cm_stream *stream);
/* Of a long link; otherwise 0. */
cm_time cm_stream_round_trip(const cm_stream *stream);
/* Such as "process 123 on node7". */
const char *cm_stream_peer(const cm_stream *stream);

/* Whether one of its ends is a gate. That is known before it connects. */
bool cm_stream_is_far(const cm_stream *stream);
/* For such a stream: whether anything has come from its peer within the setting `silence`. */
bool cm_stream_is_heard(const cm_stream *stream);

/* Memory for something that the peer has sent, which counts against its key if it is a guest. */
cairn_status cm_stream_alloc(cm_stream *stream, size_t size, cm_slice *slice);

/* Starts copying a received slice whose buffer has no data here. Each get ends exactly once. */
cairn_status cm_get_start(cm_slice source, void *destination, cm_get **get);
/* The same into a buffer, which a fabric can fill without a copy. If the get is given up, the
 * buffer is good only for releasing. */
cairn_status cm_get_start_into(cm_slice source, cm_slice destination, cm_get **get);
/* Frees a get, and returns its outcome. One that is not complete stops writing at once. */
cairn_status cm_get_finish(cm_get *get);

#endif
