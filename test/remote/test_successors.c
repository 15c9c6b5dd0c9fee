/* Where a remote subscriber starts, when another subscriber or gateway has gone before. */
#include "test/flexpath/side.h"
#include "test/remote/sites.h"

#include <cairn/gateway.h>

#include <stdlib.h>

/* Leaves a finished run of 30 steps in the gateway's log, whose subscriber was killed at step 5. */
static void leave_straggler(site *near, const char *settings)
{
    side *out = publisher("heat", 1, NULL), *in = subscriber(site_url(near), 1, settings);

    write_steps(out, 30);
    read_steps(in, 0, 5);
    site_cut(near);
    await_said("is back, at step 5");
    job_kill(job_of(in), EVERY_RANK);
    AWAIT(said("is cut off or has died") == 2);
    await_consumed("heat", 30);
    leave(out);
}

static void expect_next_run(const site *near)
{
    side *in = subscriber(site_url(near), 1, NULL);

    read_until_refused(in, 0.2);
    assert_refused(in, CAIRN_TIMED_OUT, "waiting for");
    assert_int_equal(player_of(in, 0)->next, 0);

    side *out = publisher("heat", 1, NULL);

    write_steps(out, 2);
    read_steps(in, 0, 1);
    end_together(out, in, 1, 2);
}

static void what_a_successor_has_read_is_not_read_again(SCENE_STATE)
{
    site *there = site_open(NULL);

    leave_straggler(there, NULL);

    side *in = subscriber(site_url(there), 1, NULL);

    read_steps(in, 5, 9);
    leave(in);
    read_to_end(subscriber(site_url(there), 2, NULL), 9, 30);
    site_kill(there);
    site_start(there);
    expect_next_run(there);
    expect_next_run(there);
    site_restart_with(there, "linger=1ms");
    AWAIT(site_entries(there) == 0);
    site_close(there);
}

static void nor_is_it_behind_a_far_gateway(SCENE_STATE)
{
    site *there = site_open(NULL), *here = site_open_far(there, NULL);

    leave_straggler(here, NULL);
    read_to_end(subscriber(site_url(here), 1, NULL), 5, 30);
    expect_next_run(here);
    site_close(here);
    site_close(there);
}

static void a_run_is_not_read_after_a_later_one(SCENE_STATE)
{
    site *there = site_open(NULL);

    leave_straggler(there, NULL);

    side *out = publisher("heat", 1, NULL), *in = subscriber(site_url(there), 1, NULL);

    write_steps(out, 3);
    read_steps(in, 0, 1);
    end_together(out, in, 1, 3);
    site_kill(there);
    site_start(there);
    expect_next_run(there);
    site_restart_with(there, "linger=1ms");
    await_said("left unread are set aside");
    site_close(there);
}

static void follow_a_revoked_key(const char *settings)
{
    site *there = site_open(NULL);
    char id[CAIRN_KEY_ID_SIZE];

    leave_straggler(there, settings);
    assert_ok(cairn_key_revoke("state", "reader.key", id));
    setenv("CAIRN_KEY", "deployer.key", true);
    read_to_end(subscriber(site_url(there), 1, settings), 5, 30);
    await_said("has no live publisher, so this reads the log of run");
    site_close(there);
}

static void another_key_takes_up_a_revoked_keys_place(SCENE_STATE)
{
    follow_a_revoked_key(NULL);
}

static void another_key_takes_up_a_revoked_keys_name(SCENE_STATE)
{
    follow_a_revoked_key("subscription=plots");
}

static void find_mesh_in_next_step(player *self)
{
    cairn_variable mesh;

    assert_ok(cairn_next_step(self->subscriber, DEADLINE));
    assert_ok(cairn_inquire(self->subscriber, "mesh", &mesh));
    assert_int_equal(mesh.step, 0);
}

static void a_step_that_a_restart_gives_up_takes_no_mesh_with_it(SCENE_STATE)
{
    site *there = site_open(NULL);
    side *out = publisher("heat", 1, NULL), *in = subscriber(site_url(there), 1, "flow=latest");

    write_steps(out, 2);
    enter_step(in, 1);
    site_kill(there);
    site_start(there);
    perform(meanwhile(in), find_mesh_in_next_step);
    await_said("is back");
    write_steps(out, 1);
    settle(in);
    leave(in);
    leave(out);
    site_close(there);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENE(what_a_successor_has_read_is_not_read_again),
        SCENE(nor_is_it_behind_a_far_gateway),
        SCENE(a_run_is_not_read_after_a_later_one),
        SCENE(another_key_takes_up_a_revoked_keys_place),
        SCENE(another_key_takes_up_a_revoked_keys_name),
        SCENE(a_step_that_a_restart_gives_up_takes_no_mesh_with_it),
    };

    return RUN_SCENES(tests, argc, argv);
}
