/* Private memory for events and small buffers. Freed blocks are kept for reuse, so that a steady
 * stream allocates nothing. The loop's lock guards a heap; zeroed, it is empty. */
#ifndef CM_HEAP_H
#define CM_HEAP_H

#include <stdlib.h>

enum {
    CM_HEAP_LARGEST = 128 << 10, /* larger blocks come from malloc each time */
    CM_HEAP_GRAIN_BITS = 6,
    CM_HEAP_CLASSES = 80,
#ifdef __SANITIZE_ADDRESS__
    CM_HEAP_KEEP = 0,
#else
    CM_HEAP_KEEP = 6 << 20,
#endif
};

typedef struct cm_heap {
    void *free[CM_HEAP_CLASSES];
    size_t kept;
} cm_heap;

/* Sizes go up in eighths of a power of two, counted in grains. Rounds `*size` up to its class. */
static inline unsigned cm_size_class(size_t *size, unsigned grain_bits)
{
    size_t grains = *size ? (*size - 1) >> grain_bits : 0;
    unsigned shift = grains < 16 ? 0 : 60 - (unsigned)__builtin_clzl(grains);

    *size = ((grains >> shift) + 1) << (shift + grain_bits);
    return 8 * shift + (unsigned)(grains >> shift);
}

/* What a block really costs, with malloc's header and a pointer to it. */
static inline size_t cm_heap_footprint(size_t size)
{
    cm_size_class(&size, CM_HEAP_GRAIN_BITS);
    return size + 32;
}

/* The block is aligned as malloc's are. */
static inline void *cm_heap_alloc(cm_heap *heap, size_t size)
{
    if (size > CM_HEAP_LARGEST)
        return malloc(size);

    void **list = &heap->free[cm_size_class(&size, CM_HEAP_GRAIN_BITS)];
    void *block = *list;

    if (!block)
        return malloc(size);
    *list = *(void **)block;
    heap->kept -= size;
    return block;
}

/* `size` is what was asked for. */
static inline void cm_heap_free(cm_heap *heap, void *block, size_t size)
{
    if (size > CM_HEAP_LARGEST || heap->kept + size > CM_HEAP_KEEP) {
        free(block);
        return;
    }

    void **list = &heap->free[cm_size_class(&size, CM_HEAP_GRAIN_BITS)];

    *(void **)block = *list;
    *list = block;
    heap->kept += size;
}

static inline void cm_heap_empty(cm_heap *heap)
{
    for (size_t i = 0; i < CM_HEAP_CLASSES; i++) {
        while (heap->free[i]) {
            void *block = heap->free[i];

            heap->free[i] = *(void **)block;
            free(block);
        }
    }
    heap->kept = 0;
}

#endif
