/* Steps through a channel. */
#include "cairn.h"

#include <cairn/wants.h>

#include <inttypes.h>
#include <stdio.h>

static cairn_publisher *publisher;
static cairn_subscriber *subscriber;
static bench_arrays arrays;

static void open_channel(bench_rank *rank)
{
    const bench_case *test = rank->test;
    cairn_group group = bench_group(rank);

    bench_describe(&test->shape, &rank->box, &arrays);

    cairn_want want = {arrays.names[0], arrays.ndims, arrays.start, arrays.count, NULL};
    const char *remote = test->link ? bench_open_gateway(rank) : NULL;
    char settings[64];

    snprintf(settings, sizeof settings, "key=far.key,codec=%s", test->codec ? test->codec : "auto");
    if (rank->publishes)
        bench_must(cairn_publish("steps", &group, rank->tuning, &publisher));
    else if (remote)
        bench_must(cairn_subscribe(remote, &group, settings, &subscriber));
    else if (test->discards)
        bench_must(cairn_subscribe_to("steps", &group, &want, 1, NULL, &subscriber));
    else
        bench_must(cairn_subscribe("steps", test->shape.fan_out ? NULL : &group, rank->tuning,
                                   &subscriber));
    if (rank->publishes && (test->discards || test->shape.fan_out))
        bench_must(cairn_await_subscribers(publisher, (size_t)bench_subscribers(&test->shape),
                                           CAIRN_WAIT));
}

static uint64_t *begin(bench_rank *rank)
{
    void *data = rank->array;

    /* A publisher does not wait for a subscriber, and could fill its store before one attached. */
    if (rank->step == 1)
        bench_await_consumed(rank, 1);
    bench_must(cairn_begin_step(publisher, CAIRN_WAIT));
    if (rank->test->zero_copy)
        bench_must(cairn_borrow(publisher, arrays.names[0], CAIRN_FLOAT64, arrays.ndims,
                                arrays.shape, arrays.start, arrays.count, &data));
    return data;
}

static void send_step(bench_rank *rank)
{
    for (size_t v = 0; !rank->test->zero_copy && v < arrays.variables; v++)
        bench_must(cairn_put(publisher, arrays.names[v], CAIRN_FLOAT64, arrays.ndims, arrays.shape,
                             arrays.start, arrays.count, rank->array + v * arrays.words));
    bench_must(cairn_end_step(publisher));
}

static void read_copies(bench_rank *rank)
{
    for (size_t v = 0; v < arrays.variables; v++)
        bench_must(cairn_get(subscriber, arrays.names[v], CAIRN_FLOAT64, arrays.ndims, arrays.start,
                             arrays.count, rank->array + v * arrays.words));
    bench_must(cairn_finish_step(subscriber));
    bench_consume(rank, rank->array);
}

/* Columns are not one run of memory, so the subscriber views whole blocks and reads its part. */
static void read_views(bench_rank *rank)
{
    size_t count = (size_t)rank->test->shape.ranks;
    cairn_view *views[BENCH_MAX_SIDE];
    const uint64_t *blocks[BENCH_MAX_SIDE] = {0};

    for (size_t b = 0; b < count; b++) {
        bench_must(cairn_view_block(subscriber, arrays.names[0], CAIRN_FLOAT64, b, &views[b]));
        blocks[b] = cairn_view_data(views[b]);
    }
    bench_consume_blocks(rank, blocks);
    for (size_t b = 0; b < count; b++)
        cairn_view_release(views[b]);
    bench_must(cairn_finish_step(subscriber));
}

static void receive(bench_rank *rank)
{
    bench_must(cairn_next_step(subscriber, CAIRN_WAIT));
    if (rank->step == 0) {
        cairn_step_info step;
        bench_must(cairn_inquire_step(subscriber, &step));
        bench_expect_transport(rank, step.transport);
    }
    (rank->test->zero_copy ? read_views : read_copies)(rank);
}

static void close_subscriber(const bench_rank *rank)
{
    cairn_status status = cairn_next_step(subscriber, CAIRN_WAIT);
    if (status == CAIRN_OK)
        bench_fail("the channel did not end after its %" PRIu64 " steps", rank->step);
    if (status != CAIRN_END)
        bench_must(status);
    bench_must(cairn_subscriber_close(subscriber));
}

static void close_channel(bench_rank *rank)
{
    if (rank->publishes)
        bench_must(cairn_publisher_close(publisher));
    else
        close_subscriber(rank);
    if (rank->test->link)
        bench_close_gateway(rank);
}

const bench_driver bench_cairn_channel = {open_channel, begin,         send_step,
                                          receive,      close_channel, NULL};
