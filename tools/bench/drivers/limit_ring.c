/* The limit on one host: each publisher has a ring of shared slots, which the subscribers read.
 * A step is copied in and copied out; an event is read where it lies; and in a zero-copy case the
 * slot is also written in place. */
#include "limit.h"

typedef struct ring {
    alignas(BENCH_CACHE_LINE) bench_counter written;
    struct {
        alignas(BENCH_CACHE_LINE) bench_counter steps;
    } read[BENCH_MAX_SIDE];
    alignas(4096) uint64_t slots[];
} ring;

static const bench_limit_tuning *tuning;
static ring *rings[BENCH_MAX_SIDE];
static bench_box blocks[BENCH_MAX_SIDE], pieces[BENCH_MAX_SIDE];
static uint64_t slot_count, batch;
static uint64_t cleared[BENCH_MAX_SIDE]; /* steps that are known not to need a wait, by peer */
static bool in_place;

static uint64_t *slot(int publisher, uint64_t step)
{
    return rings[publisher]->slots + (step & (slot_count - 1)) * bench_words(&blocks[publisher]);
}

static bool ends_batch(uint64_t steps)
{
    return (steps & (batch - 1)) == 0;
}

/* What a publisher's slots hold. */
static bench_box kept_by(const bench_case *test, int publisher)
{
    return test->discards && !test->shape.unwatched ? bench_piece(&test->shape, publisher, 0)
                                                    : bench_block(&test->shape, publisher);
}

static void open_rings(bench_rank *rank)
{
    const bench_case *test = rank->test;
    bench_box block = kept_by(test, 0);
    void *shared[BENCH_MAX_SIDE] = {0};

    tuning = rank->tuning;
    in_place = test->zero_copy && !tuning->always_copies;
    batch = bench_batch_steps(rank, bench_bytes(&block));
    slot_count = bench_steps_in(tuning->ring, bench_bytes(&block), 2 * batch);
    bench_pin(rank);
    bench_share(rank, sizeof(ring) + slot_count * bench_bytes(&block), shared);
    for (int publisher = 0; publisher < test->shape.ranks; publisher++) {
        rings[publisher] = shared[publisher];
        blocks[publisher] = kept_by(test, publisher);
        pieces[publisher] = bench_piece(&test->shape, publisher, rank->index);
    }
}

static uint64_t *begin(bench_rank *rank)
{
    for (int s = 0; s < bench_subscribers(&rank->test->shape); s++)
        if (rank->step >= cleared[s] + slot_count)
            cleared[s] =
                bench_await(&rings[rank->index]->read[s].steps, rank->step - slot_count + 1);
    return in_place ? slot(rank->index, rank->step) : rank->array;
}

static void hand_over(const bench_rank *rank, uint64_t steps)
{
    atomic_store_explicit(&rings[rank->index]->written, steps, memory_order_release);
}

static void send_step(bench_rank *rank)
{
    if (!in_place)
        bench_pack(slot(rank->index, rank->step), &blocks[rank->index], rank->array, &rank->box,
                   tuning->in);
    if (ends_batch(rank->step + 1))
        hand_over(rank, rank->step + 1);
}

static void receive(bench_rank *rank)
{
    int publishers = rank->test->shape.ranks;
    bool copies = !rank->test->events && !rank->test->zero_copy;
    const uint64_t *slots[BENCH_MAX_SIDE];

    for (int p = 0; p < publishers; p++) {
        if (rank->step >= cleared[p])
            cleared[p] = bench_await(&rings[p]->written, rank->step + 1);
        slots[p] = slot(p, rank->step);
        if (copies)
            bench_pack(rank->array + bench_offset(&pieces[p], &rank->box), &pieces[p], slots[p],
                       &blocks[p], tuning->out);
    }
    if (copies)
        bench_consume(rank, rank->array);
    else
        bench_consume_blocks(rank, slots);
    if (ends_batch(rank->step))
        for (int p = 0; p < publishers; p++)
            atomic_store_explicit(&rings[p]->read[rank->index].steps, rank->step,
                                  memory_order_release);
}

static void close_rings(bench_rank *rank)
{
    if (rank->publishes)
        hand_over(rank, rank->step);
    bench_meet(rank);
}

const bench_driver bench_ring_limit = {open_rings, begin, send_step, receive, close_rings, NULL};
