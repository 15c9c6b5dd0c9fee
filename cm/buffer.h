/* Buffers: counted references to memory, which is not written to once it has been passed on.
 * The loop's lock guards the counts. */
#ifndef CM_BUFFER_H
#define CM_BUFFER_H

#include "cm/segment.h"

typedef struct cm_manager cm_manager;
typedef struct cm_pool cm_pool;

enum {
    CM_BUFFER_OVERHEAD = 128, /* bytes that a buffer costs beyond its capacity, at most */
    CM_PRIVATE_LIMIT =
        8 << 10, /* buffers up to this size are private: every transport copies them */
};

#define CM_MAX_BUFFER ((size_t)1 << 40)

typedef struct cm_buffer {
    char *data; /* NULL if it is a peer's, and must be fetched with cm_get */
    size_t capacity;
    size_t references;
    cm_segment *segment; /* NULL unless it is ours, and shareable */
    void (*destroy)(struct cm_buffer *buffer);
} cm_buffer;

typedef struct cm_slice {
    cm_buffer *buffer;
    size_t offset;
    size_t size;
} cm_slice;

static inline char *cm_slice_data(cm_slice slice)
{
    return slice.buffer->data + slice.offset;
}

static inline cm_buffer *cm_buffer_hold(cm_buffer *buffer)
{
    buffer->references++;
    return buffer;
}

static inline void cm_buffer_release(cm_buffer *buffer)
{
    if (buffer && --buffer->references == 0)
        buffer->destroy(buffer);
}

/* A pool keeps freed memory for reuse, up to `limit` bytes together with what is in use. */
cairn_status cm_pool_create(cm_manager *manager, size_t limit, cm_pool **pool);
cm_pool *cm_pool_hold(cm_pool *pool);
/* Its buffers keep a pool alive. NULL is ignored. */
void cm_pool_release(cm_pool *pool);

/* Gives a new buffer as a slice of `size` bytes. Its contents are whatever it last held. */
cairn_status cm_buffer_alloc(cm_pool *pool, size_t size, cm_slice *slice);
/* The same, in a segment however small it is. */
cairn_status cm_buffer_alloc_shared(cm_pool *pool, size_t size, cm_slice *slice);

/* A reference to the slice if a peer can be given access to it, or else to a copy. */
cairn_status cm_buffer_hold_shared(cm_pool *pool, cm_slice slice, cm_slice *held);

/* Keeps a buffer's segment mapped after the buffer has gone. */
cm_segment *cm_segment_hold(cm_segment *segment);
void cm_segment_release(cm_manager *manager, cm_segment *segment);

/* Gives a buffer that shows the caller's own memory, to be pushed on a socket. Stepping out
 * releases it, and first makes it a true copy if anyone else still holds it. */
cairn_status cm_buffer_stand_in(cm_pool *pool, const void *data, size_t size, cm_slice *slice);
void cm_buffer_step_out(cm_slice slice);

/* A peer, or the kernel for it, may go on reading this buffer and will never say when it has
 * stopped, so its memory is never written to again. */
void cm_buffer_write_off(cm_buffer *buffer);

#endif
