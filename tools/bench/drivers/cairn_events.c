/* Typed events through a bridge, or a split to several, submitted from the program's own memory. */
#include "cairn.h"

typedef struct sample {
    uint64_t count;
    const uint64_t *words;
} sample;

static cairn_node *node;
static cairn_type *type;
static cairn_stone *first, *bridges[BENCH_MAX_SIDE];
static bench_counter echoes;

static const uint64_t *words_of(const bench_rank *rank, const cairn_event *event)
{
    const sample *record = cairn_event_record(event);
    if (record->count != bench_words(&rank->box))
        bench_fail("%s: an event arrived with the wrong length", rank->test->name);
    return record->words;
}

static void on_event(cairn_event *event, void *rank)
{
    bench_consume(rank, words_of(rank, event));
}

static void on_question(cairn_event *event, void *rank)
{
    bench_must(
        cairn_submit(cairn_event_origin(event), type, cairn_event_record(event), CAIRN_WAIT));
    on_event(event, rank);
}

static void on_echo(cairn_event *event, void *rank)
{
    bench_check_echo(rank, words_of(rank, event));
    echoes++;
}

static bool is_round_trip(const bench_rank *rank)
{
    return rank->test->measure == BENCH_HALF_ROUND_TRIP;
}

static void open_receiver(bench_rank *rank)
{
    cairn_stone *terminal;
    const char *contact;

    bench_must(cairn_terminal_create(
        node, "sink", type, is_round_trip(rank) ? on_question : on_event, rank, &terminal));
    bench_must(cairn_node_contact(node, &contact));
    bench_post(rank, "%s", contact);
}

static void open_sender(bench_rank *rank)
{
    const bench_shape *shape = &rank->test->shape;

    bench_post(rank, "%s", "");
    for (int i = 0; i < bench_subscribers(shape); i++)
        bench_must(cairn_bridge_create(node, bench_posted_across(rank, i), "sink", &bridges[i]));
    first = bridges[0];
    if (shape->fan_out)
        bench_must(cairn_split_create(node, NULL, &first));
    for (int i = 0; i < shape->fan_out; i++)
        bench_must(cairn_link(first, bridges[i]));
    if (is_round_trip(rank)) {
        cairn_stone *terminal;
        bench_must(cairn_terminal_create(node, NULL, type, on_echo, rank, &terminal));
        bench_must(cairn_link(first, terminal));
    }
}

static void open_node(bench_rank *rank)
{
    static const cairn_field fields[] = {
        {"count", CAIRN_UINT64, .offset = offsetof(sample, count)},
        {"words", CAIRN_UINT64, .offset = offsetof(sample, words), .length = "count"},
    };
    bench_must(cairn_type_create("sample", sizeof(sample), fields, 2, &type));
    bench_must(cairn_node_open(rank->tuning, &node));
    (rank->publishes ? open_sender : open_receiver)(rank);
}

static bool is_answered(void *rank)
{
    return echoes > ((bench_rank *)rank)->step;
}

static void submit(bench_rank *rank)
{
    sample record = {bench_words(&rank->box), rank->array};

    bench_must(cairn_submit(first, type, &record, CAIRN_WAIT));
    if (is_round_trip(rank))
        bench_must(cairn_node_wait(node, is_answered, rank, CAIRN_WAIT));
}

static bool is_done(void *rank)
{
    return ((bench_rank *)rank)->done;
}

static void receive(bench_rank *rank)
{
    bench_must(cairn_node_wait(node, is_done, rank, CAIRN_WAIT));
}

/* The sender closes first, so that the receiver sees its bridge end in order. */
static void close_node(bench_rank *rank)
{
    if (rank->publishes) {
        cairn_stone_info info;
        bench_must(cairn_node_drain(node, CAIRN_WAIT));
        for (int i = 0; i < bench_subscribers(&rank->test->shape); i++) {
            cairn_stone_inspect(bridges[i], &info);
            bench_expect_transport(rank, info.transport);
        }
    } else {
        bench_meet(rank);
    }
    bench_must(cairn_node_close(node));
    if (rank->publishes)
        bench_meet(rank);
    cairn_type_release(type);
}

const bench_driver bench_cairn_events = {open_node, NULL, submit, receive, close_node, NULL};
