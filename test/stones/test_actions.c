/* Filters, transforms, routers, timers and error outputs. */
#include "test/stones/graph.h"

#include <cairn/actions.h>
#include <cairn/schema.h>

#include <stdio.h>

/* A terminal that takes any event, and writes down the first 64 bits of each. */
typedef struct notes {
    cairn_stone *stone;
    char seen[256], reason[256];
    const char *type;
    atomic_size_t count;
} notes;

static void note(cairn_event *event, void *arg)
{
    notes *self = arg;
    size_t used = strlen(self->seen);
    cairn_attribute why;

    snprintf(self->seen + used, sizeof self->seen - used, "%ld ",
             *(const long *)cairn_event_record(event));
    if (cairn_attributes_find(cairn_event_attributes(event), "cairn.error", &why))
        snprintf(self->reason, sizeof self->reason, "%s", why.text);
    self->type = cairn_type_name(cairn_event_type(event));
    self->count++;
}

static cairn_stone *open_notes(notes *self, cairn_node *node)
{
    assert_ok(cairn_terminal_create(node, NULL, NULL, note, self, &self->stone));
    return self->stone;
}

static const cairn_type *parsed(const char *text)
{
    static cairn_type *kept[8];
    static size_t count;

    assert_ok(cairn_type_parse(text, &kept[count]));
    return kept[count++];
}

#define NUMBER "struct number { long n; };"

static cairn_stone *new_stone(cairn_node *node, cairn_action_spec spec, cairn_stone *output)
{
    cairn_stone *stone;

    assert_ok(cairn_stone_create(node, NULL, &spec, 1, &stone));
    if (output)
        assert_ok(cairn_link(stone, output));
    return stone;
}

static void submit_numbers(cairn_stone *stone, const cairn_type *type, long first, long end)
{
    for (long n = first; n < end; n++)
        assert_ok(cairn_submit(stone, type, &n, CAIRN_WAIT));
}

static cairn_status halve(cairn_event *event, cairn_outcome *outcome, void *room)
{
    long n = *(const long *)cairn_event_record(event);

    *(long *)room = n / 2;
    outcome->output = n == 8 ? NULL : room;
    outcome->value = n % 2 == 0;
    return n == 6 ? CAIRN_LIMIT : CAIRN_OK;
}

static void snippets_and_functions_filter_transform_and_route(void)
{
    const cairn_type *number = parsed(NUMBER), *square = parsed("struct square { long n; };");
    cairn_node *node = open_node(NULL);
    notes small = {0}, large = {0};
    long room;
    cairn_stone *router =
        new_stone(node,
                  (cairn_action_spec){CAIRN_ROUTER, square,
                                      .source = "return input.n == 4 ? -1 : input.n > 4;"},
                  open_notes(&small, node));
    cairn_stone *transform =
        new_stone(node,
                  (cairn_action_spec){CAIRN_TRANSFORM, number, square,
                                      .source = "output.n = input.n * input.n;"},
                  router);
    cairn_stone *function = new_stone(
        node, (cairn_action_spec){CAIRN_TRANSFORM, number, number, halve, .arg = &room}, transform);
    cairn_stone *filter = new_stone(
        node,
        (cairn_action_spec){CAIRN_FILTER, number, .source = "return input.n < 6 || input.n > 8;"},
        function);

    assert_ok(cairn_link(router, open_notes(&large, node)));
    submit_numbers(filter, number, 0, 13);
    assert_ok(cairn_node_drain(node, CAIRN_WAIT));
    assert_string_equal(small.seen, "0 1 ");
    assert_string_equal(large.seen, "25 36 ");
    assert_string_equal(large.type, "square");
    assert_ok(cairn_node_close(node));
}

static void an_event_goes_to_the_action_for_its_type(void)
{
    const cairn_type *number = parsed(NUMBER),
                     *wider = parsed("struct number { long extra; int n; };");
    const cairn_type *narrow = parsed("struct number { short n; };");
    cairn_action_spec actions[] = {
        {CAIRN_FILTER, .source = "return 0;"},
        {CAIRN_FILTER, number, .source = "return input.n == 7;"},
        {CAIRN_TRANSFORM, narrow, number, .source = "output.n = -input.n;"},
    };
    struct {
        long extra;
        int n;
    } sent = {99, 7};
    cairn_node *node = open_node(NULL);
    notes end = {0};
    cairn_stone *stone;

    assert_ok(cairn_stone_create(node, "many", actions, COUNT(actions), &stone));
    assert_status(cairn_submit(stone, narrow, &(short){3}, 0), CAIRN_TIMED_OUT);
    assert_error_holds("be linked to another");
    assert_ok(cairn_link(stone, open_notes(&end, node)));
    assert_ok(cairn_submit(stone, narrow, &(short){3}, CAIRN_WAIT));
    assert_ok(cairn_submit(stone, wider, &sent, CAIRN_WAIT));
    submit_numbers(stone, number, 6, 8);
    submit_numbers(stone, tick_type(), 7, 8);
    assert_ok(cairn_node_drain(node, CAIRN_WAIT));
    assert_string_equal(end.seen, "-3 99 7 ");
    assert_ok(cairn_node_close(node));
}

static void a_failed_event_is_undeliverable_or_diverted(void)
{
    const cairn_type *number = parsed(NUMBER);
    cairn_node *node = open_node(NULL);
    notes end = {0}, errors = {0};
    long room;
    cairn_stone *stone = new_stone(
        node, (cairn_action_spec){CAIRN_ROUTER, number, .source = "return 2 / input.n - 1;"},
        open_notes(&end, node));

    submit_numbers(stone, number, 0, 1);
    assert_status(cairn_node_drain(node, CAIRN_WAIT), CAIRN_FAULT);
    assert_error_holds("1:10: error: division by zero");
    assert_status(cairn_submit(stone, tick_type(), &room, CAIRN_WAIT), CAIRN_WRONG_TYPE);

    assert_ok(cairn_link_errors(stone, open_notes(&errors, node)));
    submit_numbers(stone, number, 0, 3);
    assert_ok(cairn_node_drain(node, CAIRN_WAIT));
    assert_non_null(strstr(errors.reason, "has no output 1"));
    submit_numbers(stone, tick_type(), 5, 6);
    assert_ok(cairn_stone_replace(
        stone, &(cairn_action_spec){CAIRN_TRANSFORM, number, number, halve, .arg = &room}, 1));
    submit_numbers(stone, number, 6, 9);
    assert_ok(cairn_node_drain(node, CAIRN_WAIT));
    assert_string_equal(errors.seen, "0 1 5 6 8 ");
    assert_string_equal(end.seen, "2 ");
    assert_int_equal(inspect(stone).events_failed, 7);

    assert_ok(cairn_link_errors(stone, stone));
    submit_numbers(stone, number, 6, 7);
    assert_status(cairn_node_close(node), CAIRN_LIMIT);
}

static void attributes_and_large_arrays_pass_through_a_transform(void)
{
    cairn_node *node = open_node(NULL);
    cairn_event *kept = NULL;
    sink end = {.then = keep_latest, .arg = &kept};
    cairn_stone *stone = new_stone(
        node,
        (cairn_action_spec){CAIRN_TRANSFORM, sample_type(), sample_type(),
                            .source = "output = input; set_int_attr(event_attrs, \"hops\", 1);"},
        sink_open(&end, node, NULL));
    cairn_attribute hops;

    submit_samples(stone, 0, 1, MIB);
    assert_true(cairn_attributes_find(cairn_event_attributes(kept), "hops", &hops));

    cairn_event *first = kept;
    const char *bytes = ((const sample *)cairn_event_record(first))->bytes;

    kept = NULL;
    end.next[0] = 0;
    assert_ok(cairn_forward(stone, first, CAIRN_WAIT));
    assert_ptr_equal(((const sample *)cairn_event_record(kept))->bytes, bytes);
    cairn_event_release(first);
    cairn_event_release(kept);
    assert_ok(cairn_node_close(node));
}

static void wrong_actions_are_refused_and_change_nothing(void)
{
    const cairn_type *number = parsed(NUMBER);
    const struct {
        cairn_action_spec specs[2];
        const char *words;
    } rows[] = {
        {{{.source = ";"}}, "needs a kind"},
        {{{.kind = CAIRN_FILTER}}, "either a function or"},
        {{{CAIRN_TRANSFORM, .source = ";"}}, "has an output type"},
        {{{CAIRN_FILTER, number, .source = "return 0;"}, {CAIRN_FILTER, .source = "return x;"}},
         "'x' is not declared"},
        {{{CAIRN_FILTER, number, .source = "return 0;"},
          {CAIRN_ROUTER, number, .source = "return 0;"}},
         "take the same events"},
    };
    cairn_node *node = open_node(NULL);
    notes end = {0};
    cairn_stone *stone =
        new_stone(node,
                  (cairn_action_spec){CAIRN_FILTER, number,
                                      .source = "param long least = 1; return input.n >= least;"},
                  open_notes(&end, node));

    for (size_t i = 0; i < COUNT(rows); i++) {
        assert_status(cairn_stone_replace(stone, rows[i].specs, 2), CAIRN_INVALID);
        assert_error_holds(rows[i].words);
    }
    assert_status(cairn_stone_set(stone, "laest", "2"), CAIRN_NOT_FOUND);
    assert_error_holds("least");
    assert_status(cairn_stone_set(end.stone, "least", "2"), CAIRN_INVALID);
    submit_numbers(stone, number, 0, 3);
    assert_ok(cairn_stone_drain(stone, CAIRN_WAIT));
    assert_ok(cairn_stone_set(stone, "least", "2"));
    submit_numbers(stone, number, 0, 3);
    assert_ok(cairn_node_close(node));
    assert_string_equal(end.seen, "1 2 2 ");
}

static void check_tick(cairn_event *event, void *arg)
{
    const cairn_tick *tick = cairn_event_record(event);
    static uint64_t last;

    assert_true(tick->number > last && tick->time > 1e9);
    last = tick->number;
    ++*(atomic_size_t *)arg;
}

static void a_timer_ticks_and_lets_its_node_drain(void)
{
    cairn_node *node = open_node(NULL);
    atomic_size_t ticks = 0;
    cairn_stone *timer, *end;
    cairn_type *type;

    assert_status(cairn_timer_create(node, NULL, 0, &timer), CAIRN_INVALID);
    assert_ok(cairn_tick_type(&type));
    assert_ok(cairn_timer_create(node, NULL, 1e-3, &timer));
    assert_ok(cairn_terminal_create(node, NULL, type, check_tick, &ticks, &end));
    assert_ok(cairn_link(timer, end));
    await_count(node, &ticks, 5);
    assert_ok(cairn_stone_freeze(timer, CAIRN_WAIT));
    assert_ok(cairn_node_drain(node, CAIRN_WAIT));
    assert_int_equal(inspect(timer).events_out, ticks);
    assert_ok(cairn_stone_thaw(timer));
    await_count(node, &ticks, ticks + 5);
    cairn_type_release(type);
    assert_ok(cairn_node_close(node));
}

int main(int argc, char **argv)
{
    const solo tests[] = {
        SOLO(snippets_and_functions_filter_transform_and_route),
        SOLO(an_event_goes_to_the_action_for_its_type),
        SOLO(a_failed_event_is_undeliverable_or_diverted),
        SOLO(attributes_and_large_arrays_pass_through_a_transform),
        SOLO(wrong_actions_are_refused_and_change_nothing),
        SOLO(a_timer_ticks_and_lets_its_node_drain),
    };

    return run_solos(tests, COUNT(tests), argc > 1 ? argv[1] : NULL);
}
