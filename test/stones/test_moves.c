/* Moving stones between processes. */
#include "test/stones/afar.h"

#include <stdio.h>
#include <stdlib.h>

/* Round the three nodes, one way and then the other. */
static const char *stop_at(const world *self, size_t move)
{
    const char *stops[] = {self->a->contact, self->b->contact, NULL,
                           self->b->contact, self->a->contact, NULL};

    return stops[move % COUNT(stops)];
}

static void move(cairn_stone *stone, const char *contact)
{
    assert_ok(cairn_stone_move(stone, contact, CAIRN_WAIT));
}

/* Lets each of the pump's shares go when the last has begun to arrive, so every change has load. */
static void keep_pace(pump *flow, sink *end, size_t change, size_t changes)
{
    size_t share = flow->count / changes;

    flow->allowed = (change + 1) * share;
    AWAIT(end->count + share > change * share && flow->sent > change * share);
}

static void note_version(cairn_event *event, void *arg)
{
    int64_t *latest = ((sink *)arg)->arg;
    cairn_attribute version = {0};

    cairn_attributes_find(cairn_event_attributes(event), "version", &version);
    assert_true(version.integer >= *latest);
    *latest = version.integer;
}

enum {
    CHANGES = 100,
    EVENTS = BY_BUILD(1000000, 100000, 30000),
};

static void swap_and_move(const char *settings)
{
    int64_t version = 0;
    world all = {.end = {.then = note_version, .arg = &version}};

    open_world(&all, settings);

    cairn_stone *counter = define(all.home, "counter", COUNTER, all.end.stone);
    pump flow = {define(all.home, "marker", ALL, counter), .count = EVENTS};
    cairn_remote *remote = open_remote(all.a->contact);
    char marker[160];

    move(flow.stone, all.a->contact);
    pump_start(&flow);
    for (size_t i = 0; i < CHANGES; i++) {
        snprintf(
            marker, sizeof marker,
            "{input: sample, filter: 'set_int_attr(event_attrs, \"version\", %zu); return 1;'}",
            i + 1);
        keep_pace(&flow, &all.end, i, CHANGES);
        assert_ok(cairn_remote_redefine(remote, "marker", marker, all.host));
        move(counter, stop_at(&all, i));
    }
    pump_finish(&flow);
    submit_samples(flow.stone, EVENTS, EVENTS + 1, 0);
    cairn_remote_close(remote);
    close_world(&all, EVENTS + 1);
    assert_int_equal(version, CHANGES);
    assert_said("", 0);
}

static void a_hundred_swaps_and_moves_over_shm(void)
{
    swap_and_move("window=256KiB transport=shm");
}

static void a_hundred_swaps_and_moves_over_tcp(void)
{
    swap_and_move("window=256KiB transport=tcp");
}

static void check_label(cairn_event *event, void *arg)
{
    const sample *got = cairn_event_record(event);
    cairn_attribute label;

    (void)arg;
    assert_true(cairn_attributes_find(cairn_event_attributes(event), "label", &label));
    assert_int_equal(strtoull(label.text, NULL, 10), got->index);
}

static void submit_labelled(cairn_stone *stone, size_t index, size_t size)
{
    cairn_attributes *attributes;
    char label[32];

    snprintf(label, sizeof label, "%zu", index);
    assert_ok(cairn_attributes_create(NULL, &attributes));
    assert_ok(cairn_attributes_set_text(attributes, "label", label));
    assert_ok(cairn_submit_with(stone, sample_type(), &(sample){0, index, size, pattern(index)},
                                attributes, CAIRN_WAIT));
    cairn_attributes_free(attributes);
}

static void a_frozen_stone_takes_its_queue_along(void)
{
    const size_t sizes[] = {0, 7, 9 * KIB, 2 * MIB};
    world all = {.end.then = check_label};

    open_world(&all, "window=64MiB");

    cairn_stone *counter = define(all.home, "counter", COUNTER, all.end.stone);
    cairn_remote *remote = open_remote(all.b->contact);

    submit_labelled(counter, 0, 1);
    assert_ok(cairn_stone_freeze(counter, CAIRN_WAIT));
    for (size_t i = 1; i <= 8; i++) {
        submit_labelled(counter, i, sizes[i % COUNT(sizes)]);
        if (i % 4 == 0)
            move(counter, stop_at(&all, i / 4 - 1));
    }

    cairn_stone_report there = look_up(remote, "counter");

    assert_true(there.frozen && there.events_in == 1 && there.queued_events == 8);
    assert_status(cairn_stone_thaw(counter), CAIRN_NOT_FOUND);
    assert_error_holds("has moved");
    assert_int_equal(all.end.count, 1);
    assert_ok(cairn_remote_thaw(remote, "counter"));
    expect_samples(&all.end, 9);
    cairn_remote_close(remote);
    close_world(&all, 9);
}

static void resting_events_and_their_senders_are_kept(void)
{
    world all = {0};

    open_world(&all, NULL);

    cairn_stone *left = new_split(all.home, "left"), *right = new_split(all.home, "right");
    cairn_stone *pairs = define(all.home, "pairs",
                                "inputs: {left: sample, right: sample}\n"
                                "multiqueue: |\n"
                                "  if (EVcount(0) && EVcount(1)) {\n"
                                "    EVdiscard_and_submit(0, 0, 0);\n"
                                "    EVdiscard_and_submit(0, 1, 0);\n"
                                "  }\n",
                                all.end.stone);

    assert_ok(cairn_link(left, pairs));
    assert_ok(cairn_link(right, pairs));
    for (size_t i = 0; i < 6; i++) {
        submit_samples(left, 10 * i, 10 * i + 10, 20 * KIB);
        move(pairs, stop_at(&all, i));
        for (size_t k = 5 * i; k < 5 * i + 5; k++)
            assert_ok(try_sample(right, 1, k, 10, CAIRN_WAIT));
        expect_samples(&all.end, 10 * i + 10);
    }
    assert_true(all.end.next[0] == 30 && all.end.next[1] == 30);
    close_world(&all, 60);
}

static void check_reason(cairn_event *event, void *arg)
{
    cairn_attribute why;

    (void)arg;
    assert_true(cairn_attributes_find(cairn_event_attributes(event), "cairn.error", &why));
    assert_holds(why.text, "zero");
}

static void parameters_strings_and_error_outputs_go_too(void)
{
    world all = {0};
    sink failed = {.then = check_reason};

    open_world(&all, NULL);

    cairn_stone *stone =
        define(all.home, "picky",
               "input: sample\n"
               "filter: |\n"
               "  param int bad = 0;\n"
               "  param char *word = \"\";\n"
               "  static char *first;\n"
               "  if (input.index == 0) first = word;\n"
               "  return twice(strcmp(first, \"once\") == 0) / (input.source != bad);\n",
               all.end.stone);

    assert_ok(cairn_link_errors(stone, sink_open(&failed, all.home, NULL)));
    assert_ok(cairn_stone_set(stone, "bad", "1"));
    assert_ok(cairn_stone_set(stone, "word", "once"));
    for (size_t i = 0; i < 6; i++) {
        assert_ok(try_sample(stone, 0, i, 10, CAIRN_WAIT));
        assert_ok(try_sample(stone, 1, i, 10, CAIRN_WAIT));
        move(stone, stop_at(&all, i));
    }
    expect_samples(&failed, 6);
    assert_int_equal(inspect(stone).events_failed, 6);
    close_world(&all, 6);
}

typedef struct tour {
    const world *all;
    cairn_stone *stone;
    size_t first, step;
    atomic_size_t moves;
} tour;

enum {
    TOUR = 18
};

static void *go_round(void *arg)
{
    tour *self = arg;

    for (; self->moves < TOUR; self->moves++)
        move(self->stone, stop_at(self->all, self->first + self->moves * self->step));
    return NULL;
}

static void neighbours_move_at_once(void)
{
    world all = {0};

    open_world(&all, "window=32KiB");

    cairn_stone *second = define(
        all.home, "second", "{input: sample, workers: 1, filter: '" COUNTING "'}", all.end.stone);
    pump flow = {define(all.home, "first", COUNTER, second), .count = (size_t)TOUR * 1000,
                 .size = 50};
    tour tours[] = {{&all, flow.stone, 0, 1, 0}, {&all, second, 1, 5, 0}};
    pthread_t threads[COUNT(tours)];

    pump_start(&flow);
    for (size_t i = 0; i < COUNT(tours); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, go_round, &tours[i]), 0);
    for (size_t i = 0; i < TOUR; i++) {
        flow.allowed += 1000;
        AWAIT(tours[0].moves > i);
    }
    for (size_t i = 0; i < COUNT(tours); i++)
        pthread_join(threads[i], NULL);
    pump_finish(&flow);
    close_world(&all, flow.count);
    assert_said("", 0);
}

static void bridges_go_on_feeding_a_stone_that_moves(void)
{
    world all = {0};

    open_world(&all, "window=32KiB");

    cairn_stone *stone = define(all.home, "all", ALL, all.end.stone);
    cairn_node *outside = open_node(NULL);
    pump flows[] = {{new_bridge(outside, all.home, "all"), 0, 6000, .size = 100},
                    {new_bridge(outside, all.home, "all"), 1, 600, .size = 10 * KIB}};

    pump_start(&flows[0]);
    pump_start(&flows[1]);
    for (size_t i = 0; i < 10; i++) {
        flows[0].allowed = 600 * (i + 1);
        flows[1].allowed = 60 * (i + 1);
        AWAIT(flows[0].sent > 600 * i);
        move(stone, stop_at(&all, i));
    }
    pump_finish(&flows[0]);
    pump_finish(&flows[1]);
    assert_ok(cairn_node_close(outside));
    close_world(&all, 6600);
    assert_said("", 0);
}

static cairn_status pass(cairn_event *event, cairn_outcome *outcome, void *arg)
{
    (void)event, (void)outcome, (void)arg;
    return CAIRN_OK;
}

static void a_stone_that_cannot_go_stays_as_it_was(void)
{
    world all = {0};
    cairn_stone *native;

    open_world(&all, NULL);
    assert_ok(cairn_stone_create(all.home, NULL,
                                 &(cairn_action_spec){CAIRN_FILTER, .function = pass}, 1, &native));
    assert_ok(cairn_link(native, all.end.stone));

    cairn_stone *rich = define(all.home, NULL, "{filter: 'return thrice(1);'}", native);
    pump flow = {define(all.home, "counter", COUNTER, rich), .count = 20000, .allowed = 10000};
    cairn_remote *remote = open_remote(all.a->contact);

    pump_start(&flow);
    assert_ok(cairn_remote_define(remote, "counter", ALL, all.host));
    assert_status(cairn_stone_move(flow.stone, all.a->contact, CAIRN_WAIT), CAIRN_IN_USE);
    assert_error_holds("already has a stone named \"counter\"");
    assert_status(cairn_stone_move(rich, all.a->contact, CAIRN_WAIT), CAIRN_INVALID);
    assert_error_holds("thrice");
    assert_status(cairn_stone_move(native, all.a->contact, CAIRN_WAIT), CAIRN_INVALID);
    assert_error_holds("C function");
    assert_status(cairn_stone_move(all.end.stone, all.a->contact, CAIRN_WAIT), CAIRN_INVALID);
    assert_status(cairn_stone_move(rich, "nowhere", CAIRN_WAIT), CAIRN_INVALID);

    /* This one fails with the stone's lanes stopped, which must then go on. */
    move(flow.stone, all.b->contact);
    flow.allowed = 15000;
    assert_status(cairn_stone_move(flow.stone, all.a->contact, CAIRN_WAIT), CAIRN_IN_USE);
    cairn_remote_close(remote);

    job_stop(all.a->process, 0);
    assert_status(cairn_stone_move(flow.stone, all.a->contact, 0.02), CAIRN_TIMED_OUT);
    job_kill(all.a->process, 0);
    AWAIT(cairn_stone_move(flow.stone, all.a->contact, CAIRN_WAIT) == CAIRN_UNREACHABLE);
    all.a = NULL;
    pump_finish(&flow);
    close_world(&all, flow.count);
}

static void count_loss(const char *who, const char *why, void *count)
{
    assert_holds(why, who);
    ++*(atomic_size_t *)count;
}

static void the_death_of_its_node_is_reported(void)
{
    world all = {0};
    atomic_size_t losses = 0;

    open_world(&all, NULL);
    cairn_node_on_peer_lost(all.home, count_loss, &losses);

    cairn_stone *counter = define(all.home, "counter", COUNTER, all.end.stone);

    /* Its queue is all that is lost, and no lane knows of that. */
    assert_ok(cairn_stone_freeze(counter, CAIRN_WAIT));
    submit_samples(counter, 0, 5, 10);
    move(counter, all.a->contact);
    job_kill(all.a->process, 0);
    all.a = NULL;
    await_count(all.home, &losses, 1);
    AWAIT(cairn_node_drain(all.home, CAIRN_WAIT) == CAIRN_PEER_LOST);
    assert_error_holds("\"counter\"");
    assert_status(try_sample(counter, 0, 5, 10, CAIRN_WAIT), CAIRN_PEER_LOST);
    assert_status(cairn_stone_move(counter, NULL, CAIRN_WAIT), CAIRN_PEER_LOST);
    close_world(&all, 0);
}

static void a_node_that_it_has_left_is_not_needed(void)
{
    world all = {0};

    open_world(&all, NULL);

    cairn_stone *counter = define(all.home, "counter", COUNTER, all.end.stone);
    cairn_remote *remote = open_remote(all.a->contact);

    move(counter, all.a->contact);
    assert_ok(cairn_remote_move(remote, "counter", all.b->contact, CAIRN_WAIT));
    cairn_remote_close(remote);
    assert_ok(peer_finish(all.a));
    all.a = NULL;
    submit_samples(counter, 0, 100, 10);

    /* Nor does a node keep the name of one that has passed through. */
    move(counter, NULL);
    expect_samples(&all.end, 100);
    assert_ok(cairn_stone_destroy(counter));
    move(define(all.home, "counter", ALL, all.end.stone), all.b->contact);
    close_world(&all, 100);
}

static void a_sender_follows_though_it_has_sent_nothing(void)
{
    world all = {0};

    open_world(&all, NULL);

    cairn_stone *second = define(all.home, "second", COUNTER, all.end.stone);
    cairn_stone *first = define(all.home, "first", ALL, second);

    move(second, all.a->contact);
    move(first, all.b->contact);
    submit_samples(second, 0, 1, 10);
    expect_samples(&all.end, 1);
    move(second, NULL);
    assert_ok(peer_finish(all.a));
    all.a = NULL;
    submit_samples(first, 1, 100, 10);
    close_world(&all, 100);
}

static void a_node_does_not_collect_for_its_guests(void)
{
    world all = {0};

    open_world(&all, NULL);

    cairn_stone *second = define(all.home, "second", COUNTER, all.end.stone);
    cairn_stone *first = define(all.home, "first", COUNTER, second);

    move(second, all.a->contact);
    move(first, all.a->contact);
    move(first, NULL);
    submit_samples(first, 0, 10, 10);
    close_world(&all, 10);
}

static void closing_at_home_collects_from_stones_that_are_away(void)
{
    world all = {0};

    open_world(&all, "window=16KiB");

    cairn_stone *second = define(all.home, "second", COUNTER, all.end.stone);
    cairn_stone *first = define(all.home, "first", COUNTER, second);
    cairn_remote *remote = open_remote(all.b->contact);

    move(first, all.a->contact);
    move(second, all.a->contact);
    move(second, all.b->contact);
    assert_ok(cairn_remote_freeze(remote, "second", CAIRN_WAIT));
    cairn_remote_close(remote);
    close_world(&all, submit_until_full(first, 0, KIB));
    assert_said("", 0);
}

static void note_total(cairn_event *event, void *arg)
{
    uint64_t *totals = arg;

    totals[++totals[0]] = *(const uint64_t *)cairn_event_record(event);
}

/* The last is made first, and would give two parts if it were flushed before the others. Each bit
 * of `away` moves one. */
static void close_chain_of_windows(unsigned away)
{
    const char *sums = "{window: 4, input: total, output: total, compute: {n: sum(n)}}";
    const char *counts = "{window: 10, input: sample, output: total, compute: {n: count}}";
    uint64_t totals[8] = {0};
    cairn_stone *chain[4];
    world all = {0};

    open_world(&all, NULL);
    assert_ok(cairn_terminal_create(all.home, NULL, NULL, note_total, totals, &chain[3]));
    for (size_t i = 3; i-- > 0;)
        chain[i] = define(all.home, NULL, i ? sums : counts, chain[i + 1]);
    submit_samples(chain[0], 0, 100, 0);
    for (size_t i = 0; i < 3; i++)
        move(chain[i], away >> i & 1 ? stop_at(&all, i % 2) : NULL);
    submit_samples(chain[0], 100, 215, 0);
    close_world(&all, 0);
    assert_memory_equal(totals, ((uint64_t[]){2, 160, 55}), 3 * sizeof *totals);
}

static void windows_are_flushed_in_order_wherever_they_are(void)
{
    close_chain_of_windows(0);
    close_chain_of_windows(2);
    close_chain_of_windows(7);
}

static void *close_node(void *node)
{
    assert_ok(cairn_node_close(node));
    return NULL;
}

static void nodes_that_hold_stones_of_each_other_close_at_once(void)
{
    const char *counts = "{window: 10, input: sample, output: total, compute: {n: count}}";
    cairn_host *host = new_host(false);

    for (int round = 0; round < 10; round++) {
        cairn_node *nodes[] = {open_node(NULL), open_node(NULL)};
        uint64_t totals[2][4] = {0};
        pthread_t thread;

        for (size_t i = 0; i < 2; i++) {
            cairn_stone *end;

            assert_ok(cairn_node_set_host(nodes[i], host));
            assert_ok(cairn_terminal_create(nodes[i], NULL, NULL, note_total, totals[i], &end));

            cairn_stone *window = define(nodes[i], NULL, counts, end);

            submit_samples(window, 0, 7, 0);
            move(window, contact_of(nodes[1 - i]));
        }
        assert_int_equal(pthread_create(&thread, NULL, close_node, nodes[1]), 0);
        close_node(nodes[0]);
        pthread_join(thread, NULL);
        assert_memory_equal(totals, ((uint64_t[2][4]){{1, 7}, {1, 7}}), sizeof totals);
    }
    cairn_host_free(host);
}

static void a_relink_keeps_order_where_the_paths_cross_nodes(void)
{
    world all = {0};

    open_world(&all, "window=32KiB");

    cairn_stone *last = define(all.home, NULL, ALL, all.end.stone);
    cairn_stone *paths[] = {define(all.home, NULL, ALL, last), define(all.home, NULL, ALL, last)};
    pump flow = {define(all.home, NULL, ALL, paths[0]), .count = 20000, .size = 200};

    move(last, all.a->contact);
    move(paths[1], all.b->contact);
    pump_start(&flow);
    for (size_t i = 1; i <= 20; i++) {
        flow.allowed = 1000 * i;
        AWAIT(flow.sent > 1000 * (i - 1));
        assert_ok(cairn_relink(flow.stone, 0, paths[i % 2], CAIRN_WAIT));
    }
    pump_finish(&flow);
    close_world(&all, flow.count);
}

int main(int argc, char **argv)
{
    const solo everywhere[] = {

        SOLO(a_frozen_stone_takes_its_queue_along), SOLO(neighbours_move_at_once),
        SOLO(bridges_go_on_feeding_a_stone_that_moves), SOLO(the_death_of_its_node_is_reported)};
    const solo once[] = {SOLO(a_hundred_swaps_and_moves_over_shm),
                         SOLO(a_hundred_swaps_and_moves_over_tcp),
                         SOLO(resting_events_and_their_senders_are_kept),
                         SOLO(parameters_strings_and_error_outputs_go_too),
                         SOLO(a_stone_that_cannot_go_stays_as_it_was),
                         SOLO(a_node_that_it_has_left_is_not_needed),
                         SOLO(a_sender_follows_though_it_has_sent_nothing),
                         SOLO(nodes_that_hold_stones_of_each_other_close_at_once),
                         SOLO(a_relink_keeps_order_where_the_paths_cross_nodes),
                         SOLO(a_node_does_not_collect_for_its_guests),
                         SOLO(closing_at_home_collects_from_stones_that_are_away),
                         SOLO(windows_are_flushed_in_order_wherever_they_are)};
    const char *pattern = argc > 1 ? argv[1] : NULL;

    return run_solos(once, COUNT(once), pattern) +
           run_solos_over_transports(everywhere, COUNT(everywhere), pattern);
}
