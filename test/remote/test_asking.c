/* Seeking, looking and deploying through a gateway. */
#include "test/flexpath/side.h"
#include "test/remote/sites.h"

#include <cairn/derive.h>
#include <cairn/monitor.h>

#include <stdlib.h>
#include <string.h>

enum {
    STEPS = 20,
    CROWD = 24, /* more ranks than a gateway has threads for */
};

static side *keep_steps(int ranks)
{
    side *out = publisher("heat", ranks, "keep=on");

    write_steps(out, STEPS);
    return out;
}

/* A player that has read nothing checks the mesh too. */
static void check_arrival(player *self, uint64_t step)
{
    self->next = 0;
    assert_ok(play_check(self));
    assert_int_equal(self->first, step);
    assert_int_equal(self->missed, 0);
}

static void count_kept(player *self)
{
    uint64_t first, end;

    assert_ok(cairn_kept_steps(self->subscriber, DEADLINE, &first, &end));
    assert_int_equal(first, 0);
    assert_int_equal(end, STEPS);
}

static void wander(player *self)
{
    static const uint64_t stops[] = {15, 1, STEPS - 2, 0, 9, 9, 5};

    for (size_t i = 0; i < sizeof stops / sizeof *stops; i++) {
        assert_ok(cairn_seek_step(self->subscriber, stops[i], DEADLINE));
        check_arrival(self, stops[i]);
        assert_ok(play_read(self, DEADLINE));
    }
    count_kept(self);
}

static void a_finished_run_is_sought_in_even_after_its_end(SCENE_STATE)
{
    site *there = site_open(NULL);

    leave(keep_steps(2));

    side *in = subscriber(site_url(there), DEEP_TREE, NULL);

    perform(in, wander);
    read_until_refused(in, DEADLINE);
    assert_refused(in, CAIRN_END, "has ended");
    perform(in, wander);
    site_kill(there);
    site_start(there);
    read_to_end(in, 7, STEPS);
    AWAIT(site_entries(there) == 0);
    site_close(there);
}

static void a_live_run_is_sought_in_and_then_followed(SCENE_STATE)
{
    site *there = site_open(NULL);
    side *out = keep_steps(3), *in = subscriber(site_url(there), 2, NULL);

    perform(in, wander);
    site_cut(there);
    write_steps(out, 5);
    end_together(out, in, 7, STEPS + 5);
    site_close(there);
}

static void seek_under_a_name(const char *url, bool is_live)
{
    side *out = keep_steps(2);

    if (!is_live)
        leave(out);

    side *in = subscriber(url, 3, "subscription=mine");

    read_steps(in, 0, 12);
    perform(in, wander);
    read_steps(in, 7, 8);
    leave(in);
    in = subscriber(url, 1, "subscription=mine");
    if (is_live)
        end_together(out, in, 8, STEPS);
    else
        read_to_end(in, 8, STEPS);
}

static void a_name_keeps_the_place_that_it_sought_in_a_live_run(SCENE_STATE)
{
    site *there = site_open(NULL);

    seek_under_a_name(site_url(there), true);
    site_close(there);
}

static void a_name_keeps_the_place_that_it_sought_in_a_finished_run(SCENE_STATE)
{
    site *there = site_open(NULL);

    seek_under_a_name(site_url(there), false);
    site_close(there);
}

static void a_far_gateway_asks_onwards(SCENE_STATE)
{
    site *there = site_open(NULL), *here = site_open_far(there, NULL);
    side *out = keep_steps(2), *in = subscriber(site_url(here), 2, NULL);

    perform(in, wander);
    assert_int_equal(inspect(site_url(here)).end_step, STEPS);
    end_together(out, in, 7, STEPS);
    site_close(here);
    site_close(there);
}

static void seek_wrongly(player *self)
{
    assert_status(cairn_seek_step(self->subscriber, STEPS, DEADLINE), CAIRN_NOT_FOUND);
    assert_error_holds("/heat\" has kept steps 0 to 19, so no step 20");
    assert_status(cairn_seek_step(self->subscriber, self->group->rank == LEAF ? 9 : 8, DEADLINE),
                  CAIRN_INVALID);
    assert_error_holds("not both 8 and 9");
}

static void a_refused_seek_moves_no_rank(SCENE_STATE)
{
    site *there = site_open(NULL);
    side *out = keep_steps(1), *in = subscriber(site_url(there), DEEP_TREE, NULL);

    read_steps(in, 0, 3);
    perform(in, seek_wrongly);
    end_together(out, in, 3, STEPS);
    site_close(there);
}

static void find_nothing_kept(player *self)
{
    uint64_t first, end;

    assert_status(cairn_kept_steps(self->subscriber, DEADLINE, &first, &end), CAIRN_NOT_FOUND);
    assert_error_holds("its publisher needs keep=on");
    assert_status(cairn_seek_step(self->subscriber, 0, DEADLINE), CAIRN_NOT_FOUND);
    assert_error_holds("of channel \"cairn://");
}

static void a_run_that_keeps_nothing_says_so(SCENE_STATE)
{
    site *there = site_open(NULL);
    side *out = publisher("heat", 1, NULL), *in = subscriber(site_url(there), 2, NULL);

    write_steps(out, 3);
    perform(in, find_nothing_kept);
    end_together(out, in, 0, 3);
    site_close(there);
}

static void time_out(player *self)
{
    uint64_t first, end;

    assert_status(cairn_kept_steps(self->subscriber, 0.02, &first, &end), CAIRN_TIMED_OUT);
    assert_error_holds("the gateway of \"cairn://");
    assert_status(cairn_seek_step(self->subscriber, 11, 0.02), CAIRN_TIMED_OUT);
}

static void poll_for_answers(player *self)
{
    uint64_t first, end = 0;

    AWAIT(cairn_seek_step(self->subscriber, 11, 0) != CAIRN_TIMED_OUT);
    check_arrival(self, 11);
    AWAIT(cairn_kept_steps(self->subscriber, 0, &first, &end) != CAIRN_TIMED_OUT);
    assert_int_equal(end, STEPS);
}

static void questions_time_out_and_outlast_a_cut(SCENE_STATE)
{
    site *there = site_open(NULL);
    side *out = keep_steps(1), *in = subscriber(site_url(there), 2, NULL);

    read_steps(in, 0, 3);
    site_set_down(there, true);
    perform(in, time_out);
    site_set_down(there, false);
    perform(in, poll_for_answers);
    end_together(out, in, 12, STEPS);
    site_close(there);
}

static void many_ranks_ask_at_once(SCENE_STATE)
{
    site *there = site_open(NULL);

    leave(keep_steps(1));

    side *in = subscriber(site_url(there), CROWD, NULL);

    perform(in, count_kept);
    leave(in);
    site_close(there);
}

/* Looking */

static void look_on(const cairn_group *group, const void *url)
{
    cairn_channel_report *report;

    (void)group;
    assert_ok(cairn_report_channel(url, &report));
    assert_int_equal(report->ranks, 3);
    assert_int_equal(report->step, STEPS);
    assert_int_equal(report->subscriber_count, 1);
    assert_string_equal(report->subscribers[0].subscription, "home");
    setenv("CAIRN_KEY", "deployer.key", true);
    assert_status(cairn_channel_evict(url, report->subscribers[0].id, NULL), CAIRN_DENIED);
    assert_error_holds("no key can evict");
    assert_status(cairn_channel_clean(url, true), CAIRN_DENIED);
    assert_error_holds("no key can clean");
    cairn_channel_report_free(report);
}

static void a_key_looks_and_neither_evicts_nor_cleans(SCENE_STATE)
{
    site *there = site_open(NULL);
    side *out = keep_steps(3), *in = subscriber("heat", 1, "subscription=home");

    read_steps(in, 0, 2);

    cairn_channel_info near = inspect("heat"), far = inspect(site_url(there));

    assert_string_equal(far.run, near.run);
    assert_string_equal(far.host, near.host);
    assert_int_equal(far.pid, near.pid);
    assert_int_equal(far.started, near.started);
    assert_int_equal(far.ranks, 3);
    assert_int_equal(far.subscribers, 1);
    assert_int_equal(far.log_bytes, near.log_bytes);
    job_run(1, look_on, site_url(there));
    end_together(out, in, 2, STEPS);
    assert_int_equal(inspect(site_url(there)).state, CAIRN_CHANNEL_KEPT);
    site_close(there);
}

/* Deploying */

typedef struct deployment {
    const char *url, *settings, *name;
    bool removes;
    cairn_status status;
    const char *words;
} deployment;

static void deploy_from_afar(const cairn_group *group, const void *arg)
{
    const deployment *asked = arg;
    cairn_derivation twice = {.from = "field",
                              .snippet = "for (long i = 0; i < input.count; i++)\n"
                                         "    output.data[i] = 2 * input.data[i];\n"};

    (void)group;
    assert_status(cairn_channel_deploy(asked->url, NULL, asked->name,
                                       asked->removes ? NULL : &twice, asked->settings),
                  asked->status);
    if (asked->words)
        assert_error_holds(asked->words);
}

#define DEPLOY(...) job_run(1, deploy_from_afar, &(deployment){.url = __VA_ARGS__})
#define DEPLOYER "key=deployer.key"

static bool has_double(player *self, const char *name)
{
    uint64_t plain[CELLS], doubled[CELLS];

    if (cairn_inquire(self->subscriber, name, &(cairn_variable){0}) == CAIRN_NOT_FOUND)
        return false;
    assert_ok(cairn_get(self->subscriber, "field", CAIRN_UINT64, 1, NULL, NULL, plain));
    assert_ok(cairn_get(self->subscriber, name, CAIRN_UINT64, 1, NULL, NULL, doubled));
    for (size_t i = 0; i < CELLS; i++)
        assert_true(doubled[i] == 2 * plain[i]);
    return true;
}

static void expect_first(player *self)
{
    assert_true(has_double(self, "first"));
    assert_false(has_double(self, "second"));
}

static void expect_second(player *self)
{
    assert_false(has_double(self, "first"));
    assert_true(has_double(self, "second"));
}

/* A step that is written after a deployment has it. */
static void pass_step(side *out, side *in, uint64_t step, void (*check)(player *self))
{
    write_steps(out, 1);
    enter_step(in, step);
    read_current(in);
    perform(in, check);
}

static void deployments_reach_a_far_site_through_cuts_and_restarts(SCENE_STATE)
{
    site *there = site_open(NULL);
    const char *url = site_url(there);
    side *out = publisher("heat", 1, NULL), *in = subscriber(url, 2, NULL);

    write_steps(out, 1);
    read_steps(in, 0, 1);
    DEPLOY(url, .name = "first", .status = CAIRN_DENIED, .words = "--deploy");
    DEPLOY(url, DEPLOYER, "first");
    pass_step(out, in, 1, expect_first);
    site_cut(there);
    pass_step(out, in, 2, expect_first);

    site_set_down(there, true);
    DEPLOY(url, DEPLOYER, "second", .status = CAIRN_UNREACHABLE);
    DEPLOY("heat", .name = "second");
    DEPLOY("heat", .name = "first", .removes = true);
    site_set_down(there, false);
    pass_step(out, in, 3, expect_second);

    site_kill(there);
    DEPLOY("heat", .name = "first");
    DEPLOY("heat", .name = "second", .removes = true);
    site_start(there);
    pass_step(out, in, 4, expect_first);

    DEPLOY(url, .name = "first", .removes = true, .status = CAIRN_DENIED);
    DEPLOY(url, DEPLOYER, "first", .removes = true);
    DEPLOY(url, DEPLOYER, "first", .removes = true, .status = CAIRN_NOT_FOUND);
    DEPLOY(url, DEPLOYER, "second");
    pass_step(out, in, 5, expect_second);
    end_together(out, in, 6, 6);
    DEPLOY(url, DEPLOYER, "first", .status = CAIRN_NOT_FOUND,
           .words = "channel \"cairn://127.0.0.1");
    site_close(there);
}

static void a_far_gateway_gives_no_right_that_its_key_lacks(SCENE_STATE)
{
    site *there = site_open(NULL), *here = site_open_far(there, NULL);
    side *out = publisher("heat", 1, NULL), *in = subscriber(site_url(here), 1, NULL);

    write_steps(out, 1);
    read_steps(in, 0, 1);
    DEPLOY(site_url(here), .name = "second", .status = CAIRN_DENIED, .words = "may only read");
    DEPLOY(site_url(there), DEPLOYER, "first");
    pass_step(out, in, 1, expect_first);
    end_together(out, in, 2, 2);
    site_close(here);
    site_close(there);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENE(a_finished_run_is_sought_in_even_after_its_end),
        SCENE(a_live_run_is_sought_in_and_then_followed),
        SCENE(a_name_keeps_the_place_that_it_sought_in_a_live_run),
        SCENE(a_name_keeps_the_place_that_it_sought_in_a_finished_run),
        SCENE(a_far_gateway_asks_onwards),
        SCENE(a_refused_seek_moves_no_rank),
        SCENE(a_run_that_keeps_nothing_says_so),
        SCENE(questions_time_out_and_outlast_a_cut),
        SCENE(many_ranks_ask_at_once),
        SCENE(a_key_looks_and_neither_evicts_nor_cleans),
        SCENE(deployments_reach_a_far_site_through_cuts_and_restarts),
        SCENE(a_far_gateway_gives_no_right_that_its_key_lacks),
    };

    return RUN_SCENES(tests, argc, argv);
}
