/* A thread's interrupt check ends its waits, which can then be repeated. */
#include "test/flexpath/side.h"

#include <cairn/actions.h>

#include <math.h>

typedef struct patience {
    cairn_node *node;
    int checks_left;
} patience;

/* Reading a counter takes the node's lock. */
static bool runs_out(void *arg)
{
    patience *mine = arg;

    counter(mine->node, "sleeps");
    return --mine->checks_left <= 0;
}

static void be_interrupted_before_a_step(player *self)
{
    patience mine = {cairn_subscriber_node(self->subscriber), 2};

    cairn_set_interrupt_check(runs_out, &mine);
    assert_status(cairn_next_step(self->subscriber, INFINITY), CAIRN_TIMED_OUT);
    assert_error_holds("interrupted while waiting for a publisher of channel \"heat\"");
    assert_int_equal(mine.checks_left, 0);
    cairn_set_interrupt_check(NULL, NULL);
}

static void a_wait_for_a_step_is_interrupted_and_repeated(SCENE_STATE)
{
    side *sub = subscriber("heat", 1, NULL);

    perform(sub, be_interrupted_before_a_step);

    side *pub = publisher("heat", 1, NULL);

    write_steps(pub, 2);
    read_steps(sub, 0, 1);
    end_together(pub, sub, 1, 2);
}

static bool always(void *arg)
{
    (void)arg;
    return true;
}

static void lose_patience(player *self)
{
    (void)self;
    cairn_set_interrupt_check(always, NULL);
}

static void an_interrupted_close_saves_the_unread_steps(SCENE_STATE)
{
    side *pub = publisher("heat", 1, "patience=1h"), *idle = subscriber("heat", 1, NULL);

    write_steps(pub, 2);
    enter_step(idle, 0);
    perform(pub, lose_patience);
    leave(pub);
    leave(idle);
    read_to_end(subscriber("heat", 1, NULL), 0, 2);
}

static void ignore(cairn_event *event, void *arg)
{
    (void)event, (void)arg;
}

static bool never(void *arg)
{
    (void)arg;
    return false;
}

static void wait_on_a_busy_node(player *self)
{
    patience mine = {.checks_left = 1};
    cairn_stone *timer, *sink;

    (void)self;
    assert_ok(cairn_node_open(NULL, &mine.node));
    assert_ok(cairn_timer_create(mine.node, NULL, 0.001, &timer));
    assert_ok(cairn_terminal_create(mine.node, NULL, NULL, ignore, NULL, &sink));
    assert_ok(cairn_link(timer, sink));
    cairn_set_interrupt_check(runs_out, &mine);
    assert_status(cairn_node_wait(mine.node, never, NULL, INFINITY), CAIRN_TIMED_OUT);
    assert_error_holds("interrupted");
    cairn_set_interrupt_check(NULL, NULL);
    assert_ok(cairn_node_close(mine.node));
}

static void a_wait_that_keeps_running_actions_is_interrupted(SCENE_STATE)
{
    side *host = subscriber("unused", 1, NULL);

    perform(host, wait_on_a_busy_node);
    leave(host);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENE(a_wait_for_a_step_is_interrupted_and_repeated),
        SCENES_OVER_BOTH(an_interrupted_close_saves_the_unread_steps),
        SCENE(a_wait_that_keeps_running_actions_is_interrupted),
    };

    return RUN_SCENES(tests, argc, argv);
}
