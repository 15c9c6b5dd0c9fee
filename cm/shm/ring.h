/* A ring of frames in shared memory, with one writer and one reader. Each side keeps its own
 * position, and believes nothing of the other's that it has not checked. */
#ifndef CM_SHM_RING_H
#define CM_SHM_RING_H

#include "cm/base/array.h"
#include "cm/base/copy.h"

#include <stdalign.h>
#include <stdatomic.h>

enum {
    RING_SEGMENT = 192 << 10,
    RING_BYTES = 128 << 10,
    RING_MAX_FRAME = RING_BYTES / 4,
    RING_AHEAD = 1024,
    RING_LINE = 128, /* two cache lines, since processors fetch them in pairs */
};

/* A frame follows its size. This size says that the next frame is at the start. */
#define RING_WRAP UINT64_MAX

typedef struct ring_memory {
    alignas(RING_LINE) _Atomic uint64_t head; /* bytes ever written */
    alignas(RING_LINE) _Atomic uint64_t tail; /* bytes ever read */
    alignas(RING_LINE) atomic_uint writer_asleep;
    atomic_uint writer_needs_room;
    alignas(RING_LINE) char bytes[RING_BYTES];
} ring_memory;

_Static_assert(sizeof(ring_memory) <= RING_SEGMENT, "the ring fits its segment");

typedef struct ring {
    ring_memory *memory;
    uint64_t head, tail; /* our own position, and the other side's as last seen */
} ring;

static inline size_t ring_span(size_t size)
{
    return sizeof(uint64_t) + cm_round_up(size, 8);
}

static inline _Atomic uint64_t *ring_word(const ring *r, uint64_t position)
{
    return (_Atomic uint64_t *)(void *)(r->memory->bytes + position % RING_BYTES);
}

/* NULL if there is no room. */
static inline void *ring_reserve(ring *out, size_t size)
{
    size_t span = ring_span(size), to_end = RING_BYTES - out->head % RING_BYTES;
    uint64_t end = out->head + span + (span > to_end ? to_end : 0);

    if (end - out->tail > RING_BYTES) {
        out->tail = atomic_load(&out->memory->tail);
        if (end - out->tail > RING_BYTES)
            return NULL;
    }
    if (span > to_end) {
        atomic_store_explicit(ring_word(out, out->head), RING_WRAP, memory_order_relaxed);
        out->head += to_end;
    }
    return (void *)(ring_word(out, out->head) + 1);
}

static inline void ring_commit(ring *out, size_t size)
{
    atomic_store_explicit(ring_word(out, out->head), size, memory_order_relaxed);
    out->head += ring_span(size);
    /* The reader has these lines from the last lap; claiming them now saves a stall later. */
    if (out->head + RING_AHEAD + RING_LINE - out->tail <= RING_BYTES) {
        cm_prefetch_for_write((void *)ring_word(out, out->head + RING_AHEAD));
        cm_prefetch_for_write((void *)ring_word(out, out->head + RING_AHEAD + RING_LINE / 2));
    }
}

/* Takes the next frame before `in->head`, or gives NULL. It stays in place until the tail is
 * published. */
static inline cairn_status ring_take(ring *in, const char **frame, size_t *size)
{
    size_t to_end = RING_BYTES - in->tail % RING_BYTES;
    uint64_t word = atomic_load_explicit(ring_word(in, in->tail), memory_order_relaxed);
    size_t span = word == RING_WRAP ? to_end : ring_span(CM_MIN(word, RING_BYTES));

    if (span > to_end || span > in->head - in->tail || in->head - in->tail > RING_BYTES)
        return cm_fail(CAIRN_CORRUPT, "it has damaged its ring in shared memory");
    *frame = word == RING_WRAP ? NULL : (const char *)(ring_word(in, in->tail) + 1);
    *size = word;
    in->tail += span;
    return CAIRN_OK;
}

#endif
