/* Memory that is taken piece by piece and given back all at once. Zeroed, an arena is empty. */
#ifndef CM_ARENA_H
#define CM_ARENA_H

#include "cm/base/status.h"

/* AddressSanitizer is shown where each piece ends. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#define CM_ARENA_GAP 1
#else
#define ASAN_POISON_MEMORY_REGION(at, size) (void)0
#define ASAN_UNPOISON_MEMORY_REGION(at, size) (void)0
#define CM_ARENA_GAP 0
#endif

enum {
    CM_ARENA_ALIGNMENT = 16
};

typedef struct cm_arena {
    struct cm_chunk *chunks; /* the newest first */
    char *next, *end;
    size_t used;
    unsigned roomy; /* how many resets in a row have found it mostly unused */
} cm_arena;

void *cm_arena_grow(cm_arena *arena, size_t size);

/* The memory is not zeroed. NULL if there is none; a size of 0 may give NULL too. */
static inline void *cm_arena_take(cm_arena *arena, size_t size)
{
    size_t padded =
        (size + CM_ARENA_GAP + CM_ARENA_ALIGNMENT - 1) & ~(size_t)(CM_ARENA_ALIGNMENT - 1);
    char *piece = arena->next;

    if (size >= (uintptr_t)arena->end - (uintptr_t)piece)
        return cm_arena_grow(arena, size);
    arena->next += padded;
    arena->used += padded;
    ASAN_UNPOISON_MEMORY_REGION(piece, size);
    return piece;
}

/* A copy of `size` bytes, with a NUL after them. */
char *cm_arena_text(cm_arena *arena, const char *text, size_t size);

bool cm_arena_holds(const cm_arena *arena, const void *address);

/* Ends every piece. It keeps enough memory for the same use again, and in time gives back more. */
void cm_arena_reset(cm_arena *arena);
void cm_arena_free(cm_arena *arena);

#endif
