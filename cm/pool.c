/* Pools of buffers. First touch of a page costs several times a copy, so pages are reused, and
 * the most recently freed go first, while they are still in cache. */
#include "cm/base/array.h"
#include "cm/buffer.h"
#include "cm/fabric/fabric.h"
#include "cm/manager.h"

#include <string.h>
#include <unistd.h>

#define FIRST_SEGMENT ((size_t)16 << 20)
#define LARGEST_GROWTH ((size_t)1 << 30)

enum {
    CLASSES = 216,     /* enough for CM_MAX_BUFFER in grains of 4 KiB */
    CLASS_LEEWAY = 2,  /* how many classes larger than asked a reused buffer may be */
    PRIVATE_HEAD = 64, /* room for a private buffer's header, before its data */
};

typedef struct arena {
    cm_segment segment;
    size_t carved;
    size_t references; /* of its blocks, of the pool while it is current, and of holders */
    bool retired;      /* its blocks are dropped as they are freed */
} arena;

typedef struct block {
    cm_buffer buffer;
    cm_pool *pool;
    cm_list by_size; /* while it is free; warm blocks come first */
    cm_list by_age;  /* while it is free and warm */
    bool written_off;
    char *own_data; /* while it stands in for other memory */
} block;

typedef struct private_block {
    cm_buffer buffer;
    cm_heap *heap;
} private_block;

_Static_assert(sizeof(private_block) <= PRIVATE_HEAD, "the header fits before the data");

struct cm_pool {
    cm_manager *manager;
    size_t references;
    size_t limit;
    size_t warm; /* bytes that have pages, whether in use or free */
    unsigned page_bits;
    arena *current;
    cm_list idle;
    cm_list classes[CLASSES];
};

static arena *arena_of(const block *owner)
{
    return CM_OWNER(owner->buffer.segment, arena, segment);
}

cm_segment *cm_segment_hold(cm_segment *segment)
{
    CM_OWNER(segment, arena, segment)->references++;
    return segment;
}

void cm_segment_release(cm_manager *manager, cm_segment *segment)
{
    arena *held = CM_OWNER(segment, arena, segment);

    if (--held->references > 0)
        return;
    cm_manager_forget(manager, segment);
    cm_segment_destroy(segment);
    free(held);
}

static void cool(block *idle)
{
    cm_fabrics_unpin(idle->pool->manager, &idle->buffer, idle->written_off);
    if (!idle->written_off)
        cm_segment_cool(idle->buffer.data, idle->buffer.capacity);
    idle->pool->warm -= idle->buffer.capacity;
    cm_list_remove(&idle->by_age);
}

static void drop(block *unused)
{
    cm_list_remove(&unused->by_size);
    cm_list_remove(&unused->by_age);
    cm_segment_release(unused->pool->manager, unused->buffer.segment);
    free(unused);
}

/* Drops the free blocks of one arena, or of all. */
static void drop_free_blocks(cm_pool *pool, const arena *only)
{
    for (size_t i = 0; i < CLASSES; i++) {
        cm_list_each (at, &pool->classes[i]) {
            block *unused = CM_OWNER(at, block, by_size);

            if (only && arena_of(unused) != only)
                continue;
            if (cm_listed(&unused->by_age))
                cool(unused);
            drop(unused);
        }
    }
}

static void leave_current(cm_pool *pool)
{
    arena *left = pool->current;

    pool->current = NULL;
    if (left)
        cm_segment_release(pool->manager, &left->segment);
}

static cm_list *class_of(cm_pool *pool, size_t size)
{
    return &pool->classes[cm_size_class(&size, pool->page_bits)];
}

static void free_block(cm_buffer *buffer)
{
    block *freed = CM_OWNER(buffer, block, buffer);
    cm_pool *pool = freed->pool;

    if (arena_of(freed)->retired) {
        cool(freed);
        drop(freed);
    } else {
        cm_list_append(class_of(pool, buffer->capacity)->next, &freed->by_size);
        cm_list_append(&pool->idle, &freed->by_age);
    }
    cm_pool_release(pool);
}

/* Cools the blocks that have been free longest, until `size` more bytes fit under the limit. */
static void make_room(cm_pool *pool, size_t size)
{
    while (pool->warm + size > pool->limit && !cm_list_empty(&pool->idle)) {
        block *oldest = CM_OWNER(pool->idle.next, block, by_age);

        cool(oldest);
        cm_list_remove(&oldest->by_size);
        cm_list_append(class_of(pool, oldest->buffer.capacity), &oldest->by_size);
    }
}

static cairn_status add_arena(cm_pool *pool, size_t size)
{
    size_t usual = pool->current ? 4 * pool->current->segment.size : FIRST_SEGMENT;
    size_t roomy = CM_MAX(size, CM_MIN(CM_MAX(usual, 4 * size), LARGEST_GROWTH));
    arena *added = calloc(1, sizeof *added);

    if (!added)
        return cm_fail_memory();

    /* Few, roomy segments save descriptors; a tight limit on address space gets an exact one. */
    cairn_status status = cm_segment_init(&added->segment, roomy);

    if (status != CAIRN_OK && roomy > size)
        status = cm_segment_init(&added->segment, size);
    if (status != CAIRN_OK) {
        free(added);
        return status;
    }
    leave_current(pool);
    pool->current = added;
    added->references = 1;
    pool->manager->loop.counters.segments_made++;
    return CAIRN_OK;
}

static cairn_status carve(cm_pool *pool, size_t size, block **carved)
{
    arena *from = pool->current;
    size_t start = from ? cm_round_up(from->carved, size >= CM_HUGE_PAGE ? CM_HUGE_PAGE : 1) : 0;

    if (!from || start + size > from->segment.size) {
        CM_TRY(add_arena(pool, size));
        from = pool->current;
        start = 0;
    }
    *carved = calloc(1, sizeof **carved);
    if (!*carved)
        return cm_fail_memory();
    (*carved)->pool = pool;
    (*carved)->buffer = (cm_buffer){.data = from->segment.base + start,
                                    .capacity = size,
                                    .segment = &from->segment,
                                    .destroy = free_block};
    from->carved = start + size;
    from->references++;
    return CAIRN_OK;
}

static block *take_warm(cm_pool *pool, unsigned class)
{
    for (unsigned i = class; i <= class + CLASS_LEEWAY && i < CLASSES; i++) {
        if (cm_list_empty(&pool->classes[i]))
            continue;

        block *found = CM_OWNER(pool->classes[i].next, block, by_size);

        if (cm_listed(&found->by_age)) {
            cm_list_remove(&found->by_age);
            cm_list_remove(&found->by_size);
            return found;
        }
    }
    return NULL;
}

cairn_status cm_buffer_alloc_shared(cm_pool *pool, size_t size, cm_slice *slice)
{
    if (size > CM_MAX_BUFFER)
        return cm_fail(CAIRN_LIMIT, "%zu bytes are over the limit of 1 TiB for one array", size);

    size_t capacity = size;
    unsigned class = cm_size_class(&capacity, pool->page_bits);
    block *found = take_warm(pool, class);

    if (!found) {
        cm_list *cold = cm_list_pop(&pool->classes[class]);

        if (cold)
            found = CM_OWNER(cold, block, by_size);
        else
            CM_TRY(carve(pool, capacity, &found));
        make_room(pool, capacity);
        pool->warm += capacity;
        cm_segment_warm(found->buffer.data, cm_round_up(size, (size_t)1 << pool->page_bits));
    }
    found->buffer.references = 1;
    cm_pool_hold(pool);
    *slice = (cm_slice){&found->buffer, 0, size};
    return CAIRN_OK;
}

static void free_private(cm_buffer *buffer)
{
    private_block *freed = CM_OWNER(buffer, private_block, buffer);

    cm_heap_free(freed->heap, freed, PRIVATE_HEAD + buffer->capacity);
}

cairn_status cm_buffer_alloc(cm_pool *pool, size_t size, cm_slice *slice)
{
    if (size > CM_PRIVATE_LIMIT)
        return cm_buffer_alloc_shared(pool, size, slice);

    cm_heap *heap = &pool->manager->heap;
    size_t whole = PRIVATE_HEAD + size;

    cm_size_class(&whole, CM_HEAP_GRAIN_BITS);

    private_block *made = cm_heap_alloc(heap, whole);

    if (!made)
        return cm_fail_memory();
    made->heap = heap;
    made->buffer = (cm_buffer){.data = (char *)made + PRIVATE_HEAD,
                               .capacity = whole - PRIVATE_HEAD,
                               .references = 1,
                               .destroy = free_private};
    *slice = (cm_slice){&made->buffer, 0, size};
    return CAIRN_OK;
}

cairn_status cm_buffer_hold_shared(cm_pool *pool, cm_slice slice, cm_slice *held)
{
    if (slice.buffer->segment) {
        *held = (cm_slice){cm_buffer_hold(slice.buffer), slice.offset, slice.size};
        return CAIRN_OK;
    }
    CM_TRY(cm_buffer_alloc_shared(pool, slice.size, held));
    memcpy(cm_slice_data(*held), cm_slice_data(slice), slice.size);
    return CAIRN_OK;
}

cairn_status cm_buffer_stand_in(cm_pool *pool, const void *data, size_t size, cm_slice *slice)
{
    CM_TRY(cm_buffer_alloc_shared(pool, size, slice));
    CM_OWNER(slice->buffer, block, buffer)->own_data = slice->buffer->data;
    slice->buffer->data = (char *)data;
    return CAIRN_OK;
}

void cm_buffer_step_out(cm_slice slice)
{
    char *own_data = CM_OWNER(slice.buffer, block, buffer)->own_data;

    if (slice.buffer->references > 1)
        memcpy(own_data, slice.buffer->data, slice.size);
    slice.buffer->data = own_data;
    cm_buffer_release(slice.buffer);
}

void cm_buffer_write_off(cm_buffer *buffer)
{
    block *lost = CM_OWNER(buffer, block, buffer);
    arena *home = arena_of(lost);

    lost->written_off = true;
    if (home->retired)
        return;
    home->retired = true;
    drop_free_blocks(lost->pool, home);
    if (lost->pool->current == home)
        leave_current(lost->pool);
}

cairn_status cm_pool_create(cm_manager *manager, size_t limit, cm_pool **pool)
{
    cm_pool *made = calloc(1, sizeof *made);

    if (!made)
        return cm_fail_memory();
    made->manager = manager;
    made->references = 1;
    made->limit = limit;
    made->page_bits = (unsigned)__builtin_ctzl((unsigned long)sysconf(_SC_PAGESIZE));
    cm_list_init(&made->idle);
    for (size_t i = 0; i < CLASSES; i++)
        cm_list_init(&made->classes[i]);
    *pool = made;
    return CAIRN_OK;
}

cm_pool *cm_pool_hold(cm_pool *pool)
{
    pool->references++;
    return pool;
}

void cm_pool_release(cm_pool *pool)
{
    if (!pool || --pool->references > 0)
        return;
    drop_free_blocks(pool, NULL);
    leave_current(pool);
    free(pool);
}
