/* The limit of a round trip: one cache line goes there and back, with the word and its flag. */
#include "limit.h"

typedef struct line {
    bench_counter turns;
    uint64_t word;
} line;

static line *shared;

static void open_line(bench_rank *rank)
{
    void *memory[BENCH_MAX_SIDE];
    bench_pin(rank);
    bench_share(rank, sizeof(line), memory);
    shared = memory[0];
}

static void pass(uint64_t word, uint64_t turn)
{
    shared->word = word;
    atomic_store_explicit(&shared->turns, turn, memory_order_release);
}

static void send_and_await(bench_rank *rank)
{
    pass(rank->array[0], 2 * rank->step + 1);
    bench_await(&shared->turns, 2 * rank->step + 2);
    bench_check_echo(rank, &shared->word);
}

static void answer(bench_rank *rank)
{
    bench_await(&shared->turns, 2 * rank->step + 1);
    uint64_t word = shared->word;
    pass(word, 2 * rank->step + 2);
    bench_consume(rank, &word);
}

const bench_driver bench_echo_limit = {open_line, NULL, send_and_await, answer, bench_meet, NULL};
