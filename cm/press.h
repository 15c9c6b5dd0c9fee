/* The press: threads that compress chunks of what connections send, with the loop's lock let go.
 * The codecs belong to the layer above. Call everything here with the lock held. */
#ifndef CM_PRESS_H
#define CM_PRESS_H

#include "cm/loop.h"

enum {
    CM_CHUNK = 256 << 10, /* bytes, at most */
    CM_MAX_PRESSERS = 4,
};

/* A codec is a value of the `codec` setting. `*state` is NULL at first, and serves one thread. */
typedef struct cm_packer {
    size_t codecs; /* the last of them */
    const char *(*name)(size_t codec);
    /* Returns how much it has written, which is less than `size`; or 0 if the data does not shrink.
     */
    size_t (*pack)(void **state, size_t codec, const char *raw, size_t size, char *packed);
    /* `packed` is not trusted. It succeeds only if that holds exactly `raw_size` bytes. */
    cairn_status (*unpack)(void **state, const char *packed, size_t size, char *raw,
                           size_t raw_size);
    void (*release)(void *state);
} cm_packer;

typedef struct cm_chunk {
    /* Called on a thread of the press, with the lock. NULL once the chunk has been given back. */
    void (*done)(struct cm_chunk *chunk);
    void *owner;
    cm_list in_owner, in_press;
    bool pressing; /* it is queued, or a thread has it */
    size_t codec;
    size_t raw_size, packed_size; /* the second is 0 unless it has shrunk */
    char raw[CM_CHUNK], packed[CM_CHUNK];
} cm_chunk;

typedef struct cm_press {
    cm_loop *loop;
    const cm_packer *packer; /* NULL if there are no codecs */
    cm_list queue, spares;
    size_t spare_count;
    cm_condition work;
    pthread_t threads[CM_MAX_PRESSERS];
    size_t thread_count, idle;
    bool stopping;
} cm_press;

void cm_press_init(cm_press *press, cm_loop *loop);
/* Ends its threads, with the lock let go. Every chunk must have been given back. */
void cm_press_close(cm_press *press);

/* An empty chunk, or NULL. */
cm_chunk *cm_press_take(cm_press *press);
/* If no thread can be started, the chunk stays as it is, and is not `pressing`. */
void cm_press_start(cm_press *press, cm_chunk *chunk);
/* At any time. */
void cm_press_give_back(cm_press *press, cm_chunk *chunk);

#endif
