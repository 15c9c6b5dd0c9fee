/* An EVPath program, which is built for EVPath and for libcairn-evpath: typed events through a
 * bridge stone. EVPath uses its sockets transport, as it has none for shared memory. The receiver
 * serves the network on its own thread, which spares a hand-off; in the cases
 * named thread-*, both sides fork one for it. */
#include "evpath_stones.h"
#include "peer.h"

#include <evpath.h>
#include <stdlib.h>
#include <string.h>

typedef struct sample {
    long count;
    uint64_t *words;
} sample;

static FMField fields[] = {
    {"count", "integer", sizeof(long), offsetof(sample, count)},
    {"words", "unsigned integer[count]", sizeof(uint64_t), offsetof(sample, words)},
    {0},
};
static FMStructDescRec formats[] = {{"sample", fields, sizeof(sample), NULL}, {0}};

static CManager manager;
static EVsource source;
static int finished;

static bool is_round_trip(const bench_rank *rank)
{
    return rank->test->measure == BENCH_HALF_ROUND_TRIP;
}

static int on_event(CManager cm, void *event, void *context, attr_list attributes)
{
    const sample *record = event;
    bench_rank *rank = context;

    (void)attributes;
    if ((size_t)record->count != bench_words(&rank->box))
        bench_fail("an event arrived with the wrong length");
    if (rank->publishes) {
        bench_check_echo(rank, record->words);
    } else {
        if (is_round_trip(rank))
            EVsubmit(source, event, NULL);
        bench_consume(rank, record->words);
    }
    if (rank->publishes || rank->done)
        CMCondition_signal(cm, finished);
    return 0;
}

static EVstone bridge_to(const bench_rank *rank, int subscriber)
{
    char *contact;
    EVstone stone = EValloc_stone(manager);
    EVstone target = (EVstone)strtol(bench_posted_across(rank, subscriber), &contact, 10);

    if (EVassoc_bridge_action(manager, stone, attr_list_from_string(contact + 1), target) < 0)
        bench_fail("EVPath could not connect");
    return stone;
}

static EVstone split_to_all(const bench_rank *rank)
{
    EVstone stone = EValloc_stone(manager);
    EVaction split = EVassoc_split_action(manager, stone, NULL);

    for (int i = 0; i < rank->test->shape.fan_out; i++)
        EVaction_add_split_target(manager, stone, split, bridge_to(rank, i));
    return stone;
}

static void open_manager(bench_rank *rank)
{
    manager = CManager_create();
    if (!rank->publishes || is_round_trip(rank)) {
        EVstone stone = EValloc_stone(manager);
        if (!CMlisten(manager))
            bench_fail("EVPath could not listen");
        finished = CMCondition_get(manager, NULL);
        EVassoc_terminal_action(manager, stone, formats, on_event, rank);
        bench_post(rank, "%d %s", stone, attr_list_to_string(CMget_contact_list(manager)));
    } else {
        bench_post(rank, "%s", "");
    }
    if (rank->publishes || is_round_trip(rank)) {
        EVstone stone = rank->test->shape.fan_out ? split_to_all(rank) : bridge_to(rank, 0);
        source = EVcreate_submit_handle(manager, stone, formats);
    }
    if (strncmp(rank->test->name, "thread-", strlen("thread-")) == 0)
        bench_require(CMfork_comm_thread(manager), "start EVPath's thread");
}

static void submit(bench_rank *rank)
{
    EVsubmit(source, &(sample){(long)bench_words(&rank->box), rank->array}, NULL);
    if (is_round_trip(rank)) {
        CMCondition_wait(manager, finished);
        finished = CMCondition_get(manager, NULL);
    }
}

static void receive(bench_rank *rank)
{
    (void)rank;
    CMCondition_wait(manager, finished);
}

static void close_manager(bench_rank *rank)
{
    bench_meet(rank);
    CManager_close(manager);
}

const bench_driver bench_peer = {open_manager, NULL,          submit,
                                 receive,      close_manager, bench_evpath_stones};
