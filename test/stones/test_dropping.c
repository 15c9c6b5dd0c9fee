/* Events that are dropped between a store's reader and the stone that acknowledges. */
#include "test/stones/afar.h"

#include <stdio.h>
#include <unistd.h>

enum {
    EVENTS = 3000,
    KEPT = 3
};

/* Long runs are dropped, at the start, in the middle and at the end. */
#define KEEPS "input.index % 1000 == 500"

typedef struct line {
    cairn_host *host;
    cairn_node *node;
    cairn_stone *store, *end;
    cairn_store_reader *reader;
    atomic_size_t count;
    bool silent;
} line;

static void acknowledge(cairn_event *event, void *arg)
{
    line *self = arg;

    assert_int_equal(cairn_event_number(event), 1000 * self->count + 500);
    if (!self->silent)
        assert_ok(cairn_store_ack(self->reader, cairn_event_number(event)));
    self->count++;
}

static cairn_node *open_with(const line *self)
{
    cairn_node *node = open_node("window=32KiB");

    assert_ok(cairn_node_set_host(node, self->host));
    return node;
}

static void open_line(line *self, const char *settings)
{
    self->host = new_host(false);
    self->node = open_with(self);
    assert_ok(cairn_store_create(self->node, "kept", "log", settings, &self->store));
    assert_ok(cairn_terminal_create(self->node, "end", NULL, acknowledge, self, &self->end));
}

static void run_line(line *self, cairn_stone *first)
{
    assert_ok(cairn_store_attach(self->store, first, &self->reader));
    submit_samples(self->store, 0, EVENTS, 10);
}

static void expect_all_acknowledged(line *self, cairn_status status)
{
    await_count(self->node, &self->count, KEPT);
    assert_status(cairn_node_close(self->node), status);
    assert_int_equal(self->count, KEPT);
    assert_int_equal(access("log.0", F_OK), -1);
    cairn_host_free(self->host);
}

static void every_kind_of_drop_counts_as_acknowledged(void)
{
    const char *definitions[] = {
        "{input: sample, filter: 'return " KEEPS ";'}",
        "{input: sample, filter: 'return " KEEPS ";', workers: 3}",
        "{input: sample, router: 'return " KEEPS " ? 0 : -1;'}",
        "{input: sample, output: total, transform: 'return " KEEPS ";'}",
        "{input: sample, filter: 'return 1 / (" KEEPS ");'}",
    };

    for (size_t i = 0; i < COUNT(definitions); i++) {
        line all = {0};

        open_line(&all, NULL);

        cairn_stone *dropper = define(all.node, NULL, definitions[i], all.end);

        run_line(&all, define(all.node, NULL, "{split: }", define(all.node, NULL, ALL, dropper)));
        expect_all_acknowledged(&all, i + 1 < COUNT(definitions) ? CAIRN_OK : CAIRN_FAULT);
    }
}

static void word_of_a_drop_comes_back_over_bridges_and_lanes(void)
{
    line all = {0};

    open_line(&all, NULL);

    cairn_node *relay = open_with(&all), *far = open_with(&all);
    cairn_stone *dropper = define(relay, "dropper", "{input: sample, filter: 'return " KEEPS ";'}",
                                  new_bridge(relay, all.node, "end"));

    assert_ok(cairn_stone_move(dropper, contact_of(far), CAIRN_WAIT));
    run_line(&all, new_bridge(all.node, relay, "dropper"));
    await_count(all.node, &all.count, KEPT);
    assert_ok(cairn_node_drain(all.node, CAIRN_WAIT));
    assert_ok(cairn_node_close(relay));
    assert_ok(cairn_node_close(far));
    assert_said("", 0);
    assert_ok(cairn_node_close(all.node));
    cairn_host_free(all.host);
}

static void a_drop_acknowledges_nothing_before_it(void)
{
    line all = {.silent = true};

    open_line(&all, "patience=20ms");
    run_line(&all, define(all.node, NULL, "{input: sample, filter: 'return " KEEPS ";'}", all.end));
    await_said("for event 500 to be acknowledged");
    assert_int_equal(all.count, 1);
    all.silent = false;
    assert_ok(cairn_store_ack(all.reader, 500));
    expect_all_acknowledged(&all, CAIRN_OK);
}

static void check_origin(cairn_event *event, void *arg)
{
    (void)arg;
    assert_null(cairn_event_origin(event));
}

static void one_copy_of_two_is_not_the_event(void)
{
    line all = {0};
    sink other = {.then = check_origin};

    open_line(&all, "patience=20ms");

    cairn_stone *fan = define(all.node, NULL, "{split: }",
                              define(all.node, NULL, "{filter: 'return 0;'}", all.end));

    assert_ok(cairn_link(fan, sink_open(&other, all.node, NULL)));
    run_line(&all, fan);
    await_said("for event 0 to be acknowledged");
    assert_ok(cairn_node_close(all.node));
    assert_true(other.count > 1 && other.count < EVENTS);
    assert_int_equal(access("log.0", F_OK), 0);
    cairn_host_free(all.host);
}

int main(int argc, char **argv)
{
    const solo tests[] = {SOLO(every_kind_of_drop_counts_as_acknowledged),
                          SOLO(word_of_a_drop_comes_back_over_bridges_and_lanes),
                          SOLO(a_drop_acknowledges_nothing_before_it),
                          SOLO(one_copy_of_two_is_not_the_event)};

    return run_solos(tests, COUNT(tests), argc > 1 ? argv[1] : NULL);
}
