/* Pools of buffers. */
#include "test/cm/site.h"

#include <sys/stat.h>
#include <unistd.h>

static cm_pool *new_pool(site *place, size_t limit)
{
    cm_pool *pool;

    assert_ok(cm_pool_create(&place->manager, limit, &pool));
    return pool;
}

static cm_buffer *take(cm_pool *pool, size_t size, size_t seed)
{
    cm_slice slice;

    assert_ok(cm_buffer_alloc(pool, size, &slice));
    assert_true(slice.size == size && slice.buffer->capacity >= size);
    memcpy(slice.buffer->data, pattern(seed), size);
    return slice.buffer;
}

static size_t resident(const cm_segment *segment)
{
    struct stat file;

    assert_int_equal(fstat(segment->fd, &file), 0);
    return (size_t)file.st_blocks * 512;
}

static void the_last_buffer_freed_is_the_first_reused(void)
{
    site *place = site_open(NULL);
    cm_pool *pool = new_pool(place, 16 * MIB);
    cm_buffer *buffers[3];

    for (size_t i = 0; i < 3; i++)
        buffers[i] = take(pool, MIB, i);
    for (int round = 0; round < 10; round++) {
        for (size_t i = 0; i < 3; i++)
            cm_buffer_release(buffers[i]);
        for (size_t i = 3; i-- > 0;)
            assert_ptr_equal(take(pool, MIB - i, i), buffers[i]);
    }
    assert_int_equal(COUNTER(place, segments_made), 1);
    for (size_t i = 0; i < 3; i++)
        cm_buffer_release(buffers[i]);
    cm_pool_release(pool);
}

static void changing_sizes_keep_a_pool_under_its_limit(void)
{
    cm_pool *pool = new_pool(site_open(NULL), MIB);
    cm_buffer *anchor = take(pool, 16 * KIB, 1);

    for (size_t size = 20 * KIB; size < 900 * KIB; size += size / 2) {
        cm_buffer *buffer = take(pool, size, 0);

        assert_ptr_equal(buffer->segment, anchor->segment);
        assert_in_range(resident(anchor->segment), size, MIB);
        cm_buffer_release(buffer);
    }
    assert_pattern(anchor->data, 16 * KIB, 1);
    cm_buffer_release(anchor);
    cm_pool_release(pool);
}

static void buffers_in_use_never_overlap_and_outlive_their_pool(void)
{
    cm_pool *pool = new_pool(site_open(NULL), 2 * MIB);
    cm_buffer *held[32] = {0};
    size_t sizes[32] = {0};
    unsigned seed = 3;

    for (int step = 0; step < 600; step++) {
        size_t i = (size_t)rand_r(&seed) % CM_COUNT(held);

        if (held[i])
            assert_pattern(held[i]->data, sizes[i], i);
        cm_buffer_release(held[i]);
        sizes[i] = (size_t)rand_r(&seed) % (3 * MIB >> rand_r(&seed) % 16);
        held[i] = take(pool, sizes[i], i);
        assert_int_equal(held[i]->segment != NULL, sizes[i] > CM_PRIVATE_LIMIT);
    }
    cm_pool_release(pool);
    for (size_t i = 0; i < CM_COUNT(held); i++) {
        assert_pattern(held[i]->data, sizes[i], i);
        cm_buffer_release(held[i]);
    }
}

static void segments_are_sealed_and_pools_never_share_one(void)
{
    site *place = site_open(NULL);
    cm_pool *pool = new_pool(place, MIB);
    cm_buffer *ours = take(pool, MIB, 0), *theirs = take(place->manager.pool, MIB, 0);

    assert_ptr_not_equal(ours->segment, theirs->segment);
    assert_int_equal(ftruncate(ours->segment->fd, 0), -1);
    cm_buffer_release(ours);
    cm_buffer_release(theirs);
    cm_pool_release(pool);
}

static void a_buffer_over_the_limit_is_refused(void)
{
    cm_slice slice;

    assert_status(cm_buffer_alloc(site_open(NULL)->manager.pool, SIZE_MAX, &slice), CAIRN_LIMIT);
    assert_error_holds("1 TiB");
}

int main(int argc, char **argv)
{
    const solo tests[] = {
        SOLO(the_last_buffer_freed_is_the_first_reused),
        SOLO(changing_sizes_keep_a_pool_under_its_limit),
        SOLO(buffers_in_use_never_overlap_and_outlive_their_pool),
        SOLO(segments_are_sealed_and_pools_never_share_one),
        SOLO(a_buffer_over_the_limit_is_refused),
    };

    return run_solos(tests, CM_COUNT(tests), argc > 1 ? argv[1] : NULL);
}
