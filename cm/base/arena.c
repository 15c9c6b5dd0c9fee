#include "cm/base/arena.h"

#include "cm/base/array.h"

#include <string.h>

enum {
    FIRST_CHUNK = 4096,
    LARGEST_SPARE = 64 << 20, /* what a chunk has beyond the piece that it is made for */
    ALWAYS_KEPT = 256 << 10,
    ROOMY_RESETS = 64,
};

typedef struct cm_chunk {
    struct cm_chunk *older;
    size_t size;
    _Alignas(CM_ARENA_ALIGNMENT) char data[];
} cm_chunk;

static bool add_chunk(cm_arena *arena, size_t size)
{
    cm_chunk *chunk = malloc(sizeof *chunk + size);

    if (!chunk)
        return false;
    chunk->older = arena->chunks;
    chunk->size = size;
    arena->chunks = chunk;
    arena->next = chunk->data;
    arena->end = chunk->data + size;
    ASAN_POISON_MEMORY_REGION(chunk->data, size);
    return true;
}

void *cm_arena_grow(cm_arena *arena, size_t size)
{
    size_t spare = CM_MIN(arena->used, LARGEST_SPARE) + FIRST_CHUNK;

    if (size > SIZE_MAX / 2 || !add_chunk(arena, cm_round_up(size + spare, CM_ARENA_ALIGNMENT)))
        return NULL;
    return cm_arena_take(arena, size);
}

char *cm_arena_text(cm_arena *arena, const char *text, size_t size)
{
    char *copy = cm_arena_take(arena, size + 1);

    if (copy) {
        memcpy(copy, text, size);
        copy[size] = '\0';
    }
    return copy;
}

bool cm_arena_holds(const cm_arena *arena, const void *address)
{
    for (const cm_chunk *chunk = arena->chunks; chunk; chunk = chunk->older) {
        if ((uintptr_t)address - (uintptr_t)chunk->data < chunk->size)
            return true;
    }
    return false;
}

void cm_arena_reset(cm_arena *arena)
{
    cm_chunk *chunk = arena->chunks;
    size_t used = arena->used;

    if (!chunk)
        return;
    arena->roomy = chunk->size > ALWAYS_KEPT && chunk->size / 4 > used ? arena->roomy + 1 : 0;
    if (chunk->older || arena->roomy == ROOMY_RESETS) {
        cm_arena_free(arena);
        add_chunk(arena, cm_round_up(used + used / 8 + FIRST_CHUNK, CM_ARENA_ALIGNMENT));
    } else {
        arena->next = chunk->data;
        arena->used = 0;
        ASAN_POISON_MEMORY_REGION(chunk->data, used);
    }
}

void cm_arena_free(cm_arena *arena)
{
    while (arena->chunks) {
        cm_chunk *chunk = arena->chunks;

        arena->chunks = chunk->older;
        free(chunk);
    }
    *arena = (cm_arena){0};
}
