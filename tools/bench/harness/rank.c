/* What one rank of a trial does. */
#include "meters.h"
#include "sites.h"
#include "task.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    SECONDS_TO_HANG = 60,
};

void bench_fail(const char *format, ...)
{
    char text[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    fprintf(stderr, "cairn bench: %s\n", text);
    _exit(1);
}

void bench_require(bool ok, const char *what)
{
    if (!ok)
        bench_fail("cannot %s: %s", what, strerror(errno));
}

size_t bench_whole_pages(size_t size)
{
    return size < BENCH_HUGE_PAGE / 8 ? size : size + -size % BENCH_HUGE_PAGE;
}

void *bench_reserve(size_t size)
{
    char *memory = mmap(NULL, size + BENCH_HUGE_PAGE, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    bench_require(memory != MAP_FAILED, "allocate memory");
    return memory + -(uintptr_t)memory % BENCH_HUGE_PAGE;
}

uint64_t *bench_new_array(const bench_rank *rank)
{
    size_t size = bench_whole_pages(bench_bytes(&rank->box));
    uint64_t *array = bench_reserve(size);

    madvise(array, size, MADV_HUGEPAGE);
    if (rank->publishes)
        bench_prepare(rank->test, &rank->box, array);
    else
        memset(array, 0, size);
    return array;
}

void bench_meet(bench_rank *rank)
{
    bench_seat *seats = rank->board->seats;
    uint64_t meeting = ++seats[rank->seat].meetings;
    for (int seat = 0; seat < bench_processes(rank->test); seat++)
        bench_await(&seats[seat].meetings, meeting);
}

void bench_meet_side(bench_rank *rank)
{
    bench_seat *side = &rank->board->seats[rank->seat - rank->index];
    uint64_t meeting = ++side[rank->index].side_meetings;
    for (int index = 0; index < rank->test->shape.ranks; index++)
        bench_await(&side[index].side_meetings, meeting);
}

void bench_await_consumed(const bench_rank *rank, uint64_t steps)
{
    for (int seat = rank->test->shape.ranks; seat < bench_processes(rank->test); seat++)
        bench_await(&rank->board->seats[seat].steps, steps);
}

void bench_post(bench_rank *rank, const char *format, ...)
{
    bench_seat *seat = &rank->board->seats[rank->seat];
    va_list args;
    va_start(args, format);
    int length = vsnprintf(seat->mail, sizeof seat->mail, format, args);
    va_end(args);
    if ((size_t)length >= sizeof seat->mail)
        bench_fail("a contact of %d bytes is too long to pass between ranks", length);
    bench_meet(rank);
}

const char *bench_posted_across(const bench_rank *rank, int index)
{
    return rank->board->seats[rank->publishes ? rank->test->shape.ranks + index : index].mail;
}

static bool is_run(bench_rank *rank, uint64_t step)
{
    return step < rank->agreed_steps || bench_agree_on_step(rank->board, step, &rank->agreed_steps);
}

static void count_step(bench_rank *rank)
{
    atomic_store_explicit(&rank->board->seats[rank->seat].steps, ++rank->step,
                          memory_order_release);
    if (rank->step == rank->next_probe)
        rank->next_probe = bench_meter_of(rank->test)->probe(rank);
}

/* Where a library has copied the data, every step's stamps are checked; elsewhere the program has
 * to read every byte, and sums them. The first and last steps are not timed, and get both. */
static void check(const bench_rank *rank, const bench_box *box, const uint64_t *data, size_t pitch,
                  bool last)
{
    const bench_case *test = rank->test;
    bool reads_all = test->events || test->zero_copy;
    bool both = rank->step == 0 || last;

    if (((both || !reads_all) && !bench_stamps_match(test, rank->step, box, data, pitch)) ||
        ((both || reads_all) && !bench_sums_match(test, rank->step, box, data, pitch)))
        bench_fail("%s: step %" PRIu64 " arrived with wrong data", test->name, rank->step);
}

static void finish_step(bench_rank *rank, bool last)
{
    if (rank->done)
        bench_fail("%s: a step arrived after the last", rank->test->name);
    count_step(rank);
    if (last)
        rank->done = true;
}

void bench_consume(bench_rank *rank, const uint64_t *selection)
{
    bool last = !is_run(rank, rank->step + 1);
    check(rank, &rank->box, selection, rank->box.count[BENCH_COLUMN], last);
    finish_step(rank, last);
}

void bench_consume_blocks(bench_rank *rank, const uint64_t *const blocks[])
{
    const bench_shape *shape = &rank->test->shape;
    bool last = !is_run(rank, rank->step + 1);
    for (int publisher = 0; publisher < shape->ranks; publisher++) {
        bench_box piece = bench_piece(shape, publisher, rank->index);
        check(rank, &piece, blocks[publisher] + piece.start[BENCH_COLUMN], shape->columns, last);
    }
    finish_step(rank, last);
}

void bench_check_echo(const bench_rank *rank, const uint64_t *echo)
{
    check(rank, &rank->box, echo, rank->box.count[BENCH_COLUMN], false);
}

static void publish(bench_rank *rank, const bench_driver *driver)
{
    bool timed =
        rank->test->measure == BENCH_PUBLISHER_TIME || rank->test->measure == BENCH_PUBLISHER_CPU;
    while (is_run(rank, rank->step)) {
        if (rank->test->link)
            bench_hold_back(rank);

        uint64_t *data = driver->begin ? driver->begin(rank) : rank->array;
        double before = timed ? bench_own_time(rank->test) : 0;
        bench_write(rank->test, rank->step, &rank->box, data);
        rank->writing = timed ? bench_own_time(rank->test) - before : 0;
        driver->send(rank);
        count_step(rank);
    }
}

static void stream(const bench_trial *trial, bench_board *board, int seat)
{
    const bench_shape *shape = &trial->test->shape;
    const bench_meter *meter = bench_meter_of(trial->test);
    bench_rank rank = {
        .test = trial->test,
        .tuning = trial->tuning,
        .board = board,
        .seat = seat,
        .index = seat < shape->ranks ? seat : seat - shape->ranks,
        .publishes = seat < shape->ranks,
        .seconds = trial->seconds,
    };
    bool probed = rank.publishes ? meter->on_publishers : meter->on_subscribers;

    if (trial->test->link)
        bench_enter_site(&rank);
    board->seats[seat].pid = getpid();
    rank.next_probe = probed ? 1 : BENCH_NEVER;
    rank.box = rank.publishes ? bench_block(shape, rank.index) : bench_selection(shape, rank.index);
    rank.array = bench_new_array(&rank);

    bench_meet(&rank);
    rank.started = bench_now();
    trial->driver->open(&rank);
    if (rank.publishes)
        publish(&rank, trial->driver);
    else
        while (!rank.done)
            trial->driver->receive(&rank);
    trial->driver->close(&rank);
}

void bench_run_rank(const bench_trial *trial, bench_board *board, int seat)
{
    alarm(SECONDS_TO_HANG + (unsigned)(5 * trial->seconds));
    if (trial->test->job == BENCH_STREAM) {
        stream(trial, board, seat);
    } else {
        board->seats[seat].figure = bench_run_task(trial);
        board->seats[seat].reported = true;
    }
}
