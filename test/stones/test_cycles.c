/* Cycles that are fed faster than they turn, within a node and across nodes. */
#include "test/stones/afar.h"

enum {
    MAX_NODES = 5,
    EVENTS = 600, /* some forty windows */
    WINDOW = 16,  /* events, at most */
    /* Windows. A node's first stone has one that is unpaid and a backlog of two, and its second has
     * one. A bridge from outside has one, and another that was paid for as a jam lifted. */
    PER_NODE = 4,
    OUTSIDE = 2,
};

/* Routers. With this, an event goes round so many times. */
#define TURNS(count)                                                                               \
    "router: |\n  int n = attr_ivalue(event_attrs, \"n\");\n"                                      \
    "  set_int_attr(event_attrs, \"n\", n + 1);\n  return n == " #count ";"
/* None leaves until 200 windows have gone by, so any room that a sender finds is a leak. */
#define LINGER                                                                                     \
    "router: |\n  static int passes, entered, left;\n"                                             \
    "  if (!attr_ivalue(event_attrs, \"n\")) set_int_attr(event_attrs, \"n\", ++entered);\n"       \
    "  if (++passes < 3200 || attr_ivalue(event_attrs, \"n\") != left + 1) return 0;\n"            \
    "  left++;\n  return 1;"

/* Each node has two stones. The very first is the router, where events leave. */
typedef struct ring {
    size_t count;
    cairn_node *nodes[MAX_NODES], *outside;
    cairn_stone *firsts[MAX_NODES], *seconds[MAX_NODES];
    pump flow;
    atomic_size_t left, fullest;
} ring;

static void leave(cairn_event *event, void *arg)
{
    ring *self = arg;
    size_t sent = self->flow.sent;

    assert_int_equal(((const sample *)cairn_event_record(event))->index, self->left++);
    if (sent > self->left + self->fullest)
        self->fullest = sent - self->left;
}

static void open_ring(ring *self, size_t count, const char *router)
{
    cairn_stone *end;

    self->count = count;
    self->outside = open_node("window=16KiB");
    for (size_t i = 0; i < count; i++) {
        self->nodes[i] = open_node("window=16KiB");
        self->seconds[i] = define(self->nodes[i], "second", "{filter: 'return 1;'}", NULL);
        self->firsts[i] =
            define(self->nodes[i], "first", i ? "{split: }" : router, self->seconds[i]);
    }
    for (size_t i = 0; i < count; i++) {
        cairn_node *next = self->nodes[(i + 1) % count];

        assert_ok(cairn_link(self->seconds[i], count > 1 ? new_bridge(self->nodes[i], next, "first")
                                                         : self->firsts[0]));
    }
    assert_ok(cairn_terminal_create(self->nodes[0], NULL, NULL, leave, self, &end));
    assert_ok(cairn_link(self->firsts[0], end));
}

static void feed(ring *self, cairn_stone *stone, size_t events)
{
    self->flow = (pump){stone, .count = events, .size = 1000, .allowed = events};
    pump_start(&self->flow);
}

static void close_ring(ring *self)
{
    pump_finish(&self->flow);
    await_count(self->nodes[0], &self->left, self->flow.count);
    assert_ok(cairn_node_close(self->outside));
    for (size_t i = 0; i < self->count; i++)
        assert_ok(cairn_node_drain(self->nodes[i], CAIRN_WAIT));
    for (size_t i = 0; i < self->count; i++)
        assert_ok(cairn_node_close(self->nodes[i]));
}

typedef enum way_in {
    SUBMIT,
    STONE,
    BRIDGE
} way_in;

/* Only the first stone takes more than its window, so the second has to know to refuse. */
static void fill(const char *router, size_t nodes, way_in way, bool at_second)
{
    ring all = {0};

    open_ring(&all, nodes, router);

    cairn_stone *entry = at_second ? all.seconds[0] : all.firsts[0];

    if (way == STONE)
        entry = define(all.nodes[0], NULL, "{split: }", entry);
    else if (way == BRIDGE)
        entry = new_bridge(all.outside, all.nodes[0], inspect(entry).name);
    feed(&all, entry, EVENTS);
    close_ring(&all);
    assert_in_range(all.fullest, 0, (PER_NODE * nodes + OUTSIDE) * WINDOW);
}

static void a_full_cycle_turns_and_holds_its_senders_back(void)
{
    fill(TURNS(3), 1, SUBMIT, false);
    fill(TURNS(3), 1, STONE, true);
    fill(TURNS(3), 1, BRIDGE, true);
    fill(TURNS(3), 2, STONE, true);
    fill(TURNS(3), 2, BRIDGE, true);
    fill(TURNS(3), 3, SUBMIT, false);
}

static void a_full_cycle_that_nothing_leaves_takes_no_more(void)
{
    fill(LINGER, 3, SUBMIT, false);
    fill(LINGER, 3, BRIDGE, true);
    fill(LINGER, 5, SUBMIT, false);
}

static void a_stone_of_a_full_cycle_is_relinked_and_moved(void)
{
    ring all = {0};

    open_ring(&all, 1, TURNS(4));
    feed(&all, all.firsts[0], EVENTS);
    for (size_t i = 1; i <= 8; i++) {
        cairn_stone *old = all.seconds[0];

        AWAIT(all.left >= 50 * i);
        all.seconds[0] = define(all.nodes[0], NULL, "{filter: 'return 1;'}", all.firsts[0]);
        assert_ok(cairn_relink(all.firsts[0], 0, all.seconds[0], CAIRN_WAIT));
        if (i % 2)
            assert_ok(cairn_stone_move(all.seconds[0], contact_of(all.outside), CAIRN_WAIT));
        else
            assert_ok(cairn_stone_move(old, NULL, CAIRN_WAIT));
    }
    close_ring(&all);
}

static void a_relink_in_a_full_cycle_across_nodes_ends(void)
{
    ring all = {0};

    open_ring(&all, 1, TURNS(6));

    cairn_stone *ways[] = {all.seconds[0],
                           define(all.nodes[0], NULL, "{filter: 'return 1;'}", all.firsts[0])};

    for (size_t i = 0; i < 2; i++)
        assert_ok(cairn_stone_move(ways[i], contact_of(all.outside), CAIRN_WAIT));
    feed(&all, all.firsts[0], 200);
    for (size_t i = 1; i <= 10; i++) {
        AWAIT(all.left >= 10 * i);
        assert_ok(cairn_relink(all.firsts[0], 0, ways[i % 2], CAIRN_WAIT));
    }
    close_ring(&all);
}

static void a_relink_away_from_a_busy_bridge_keeps_order(void)
{
    span link = {0};

    span_open(&link, "window=16KiB");

    cairn_stone *bridges[] = {link.bridge, new_bridge(link.near, link.far, "end")};
    pump flow = {define(link.near, NULL, "{split: }", link.bridge), 0, 20000, .size = 100};
    pump others[] = {{bridges[0], 1, 20000, .size = 100}, {bridges[1], 2, 20000, .size = 100}};

    pump_start(&flow);
    pump_start(&others[0]);
    pump_start(&others[1]);
    for (size_t i = 1; i <= 20; i++) {
        flow.allowed = others[0].allowed = others[1].allowed = 1000 * i;
        AWAIT(flow.sent > 1000 * (i - 1));
        assert_ok(cairn_relink(flow.stone, 0, bridges[i % 2], CAIRN_WAIT));
    }
    pump_finish(&flow);
    pump_finish(&others[0]);
    pump_finish(&others[1]);
    expect_samples(&link.end, 60000);
    span_close(&link);
}

int main(int argc, char **argv)
{
    const solo tests[] = {SOLO(a_full_cycle_turns_and_holds_its_senders_back),
                          SOLO(a_full_cycle_that_nothing_leaves_takes_no_more),
                          SOLO(a_stone_of_a_full_cycle_is_relinked_and_moved),
                          SOLO(a_relink_in_a_full_cycle_across_nodes_ends),
                          SOLO(a_relink_away_from_a_busy_bridge_keeps_order)};

    return run_solos(tests, COUNT(tests), argc > 1 ? argv[1] : NULL);
}
