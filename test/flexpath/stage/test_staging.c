/* Stagers between real processes. test/python has the command, snapshots, and hints from MPI. */
#include "flexpath/card.h"
#include "test/flexpath/side.h"

#include <cairn/stage.h>

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct plan {
    cairn_staging staging;
    cairn_staged_channel channels[2];
    const char *settings;
    cairn_status status;
    const char *complaint;

    /* For the schedulers of the tests. */
    atomic_int asked, started;
    atomic_bool is_held;
    size_t order[64], most_reads;
} plan;

static plan *plan_of(cairn_output output, cairn_staging staging)
{
    plan *made = scene_share(sizeof *made);

    made->staging = staging;
    made->staging.channel_count = 1;
    made->channels[0] = (cairn_staged_channel){"c", "out", .output = output};
    return made;
}

// NOLINTNEXTLINE(readability-non-const-parameter)
static size_t allow(void *arg, const cairn_read *read, const cairn_traffic *traffic, double *retry)
{
    plan *self = arg;

    self->asked |= 1 << read->channel;
    if (!self->is_held)
        return read->size;
    *retry = traffic->now + 0.01;
    return 0;
}

static void note(void *arg, const cairn_read *read, const cairn_traffic *traffic)
{
    plan *self = arg;

    self->order[self->started++ % 64] = 100 * read->channel + (size_t)read->rank;
    if (traffic->reads > self->most_reads)
        self->most_reads = traffic->reads;
}

static void stage(const cairn_group *group, const void *arg)
{
    plan *self = (plan *)arg;
    cairn_staged_channel own[2] = {self->channels[0], self->channels[1]};
    cairn_staging staging = self->staging;

    staging.channels = group->rank ? own : self->channels;
    staging.rank = group->rank;
    staging.size = group->size;
    staging.schedulers = &(cairn_scheduler){"test's", allow, .started = note, .arg = self};
    staging.scheduler_count = group->size == 1;
    assert_status(cairn_stage(&staging, self->settings), self->status);
    if (self->complaint)
        assert_error_holds(self->complaint);
}

static void finish_run(side *writer, job *stager)
{
    leave(writer);
    job_finish(stager);
    assert_int_equal(access("c.cairnlog", F_OK), -1);
}

static void many_ranks_are_kept_by_few_and_read_live(SCENE_STATE)
{
    job *stager = job_start(2, stage, plan_of(CAIRN_KEPT_CHANNEL, (cairn_staging){0}));
    side *writer = publisher("c", DEEP_TREE, TIGHT), *reader = subscriber("out", 2, NULL);

    write_steps(writer, 12);
    read_steps(reader, 0, 12);
    leave(reader);
    finish_run(writer, stager);
    read_to_end(subscriber("out", 3, "run=last"), 0, 12);
}

static void a_stager_may_have_more_ranks_than_its_publisher_and_come_late(SCENE_STATE)
{
    side *writer = publisher("c", 2, NULL);

    write_steps(writer, 5);
    leave(writer);
    job_run(3, stage, plan_of(CAIRN_KEPT_CHANNEL, (cairn_staging){.in_order = true}));
    read_to_end(subscriber("out", 1, NULL), 0, 5);
}

static void a_live_output_logs_only_what_is_unread(SCENE_STATE)
{
    job *stager = job_start(2, stage, plan_of(CAIRN_LIVE_CHANNEL, (cairn_staging){0}));
    side *writer = publisher("c", 3, NULL), *reader = subscriber("out", 1, NULL);

    write_steps(writer, 6);
    await_consumed("c", 6);
    read_steps(reader, 0, 6);
    write_steps(writer, 3);
    read_steps(reader, 6, 9);
    await_consumed("out", 9);
    finish_run(writer, stager);
    read_to_end(reader, 9, 9);
    assert_int_equal(access("out.cairnlog", F_OK), -1);
}

/* Wherever the kill falls, the next stager goes on. */
static void killed_stagers_lose_no_step(SCENE_STATE)
{
    side *writer = publisher("c", 3, NULL);
    uint64_t steps = 0;

    for (int round = 0; round < 4; round++) {
        job *stager =
            job_start(1 + round % 2, stage, plan_of(CAIRN_KEPT_CHANNEL, (cairn_staging){0}));

        write_steps(writer, 2);
        await_consumed("c", steps + 1);
        write_steps(meanwhile(writer), 8);
        usleep(700 * (unsigned)round);
        job_stop(stager, EVERY_RANK);
        job_kill(stager, EVERY_RANK);
        job_finish(stager);
        settle(writer);
        steps += 10;
    }
    write_steps(writer, 2);
    leave(writer);
    job_run(2, stage, plan_of(CAIRN_KEPT_CHANNEL, (cairn_staging){0}));
    read_to_end(subscriber("out", 2, NULL), 0, steps + 2);
}

static bool is_marked_closed(void)
{
    fp_card card;

    return fp_types_init() == CAIRN_OK &&
           fp_card_read(AT_FDCWD, "out.cairnlog/run", &card) == CAIRN_OK && card.closed;
}

static void kill_while_it_waits_for_its_reader(cairn_output output)
{
    plan *self = plan_of(output, (cairn_staging){0});

    self->settings = "patience=forever";

    job *stager = job_start(2, stage, self);
    side *writer = publisher("c", 2, NULL), *reader = subscriber("out", 1, NULL);

    write_steps(writer, 4);
    read_steps(reader, 0, 1);
    leave(writer);
    AWAIT(is_marked_closed());
    job_stop(stager, EVERY_RANK);
    job_kill(stager, EVERY_RANK);
    job_finish(stager);
    read_to_end(reader, 1, 4);
}

static void a_kept_output_ends_well_if_its_stager_is_killed_last(SCENE_STATE)
{
    kill_while_it_waits_for_its_reader(CAIRN_KEPT_CHANNEL);
}

static void a_live_output_ends_well_if_its_stager_is_killed_last(SCENE_STATE)
{
    kill_while_it_waits_for_its_reader(CAIRN_LIVE_CHANNEL);
}

static void nothing_is_released_that_the_output_could_not_take(SCENE_STATE)
{
    plan *doomed = plan_of(CAIRN_KEPT_CHANNEL, (cairn_staging){0});
    side *writer = publisher("c", 2, NULL);

    doomed->channels[0].to = "absent/out";
    doomed->status = CAIRN_NOT_FOUND;
    doomed->complaint = "absent/out";
    write_steps(writer, 3);
    job_run(2, stage, doomed);

    job *stager = job_start(1, stage, plan_of(CAIRN_KEPT_CHANNEL, (cairn_staging){0}));

    await_consumed("c", 3);
    finish_run(writer, stager);
    read_to_end(subscriber("out", 1, NULL), 0, 3);
}

static void a_publishers_death_reaches_the_outputs_readers(SCENE_STATE)
{
    plan *self = plan_of(CAIRN_KEPT_CHANNEL, (cairn_staging){0});
    side *writer = publisher("c", 2, NULL), *reader = subscriber("out", 1, NULL);

    self->status = CAIRN_PEER_LOST;

    job *stager = job_start(1, stage, self);

    write_steps(writer, 3);
    read_steps(reader, 0, 3);
    job_kill(job_of(writer), EVERY_RANK);
    job_finish(stager);
    read_until_refused(reader, DEADLINE);
    assert_refused(reader, CAIRN_PEER_LOST, "");
    try_to_leave(reader);
}

static void a_blocked_publisher_is_drained_whatever_the_schedulers_say(SCENE_STATE)
{
    plan *self = plan_of(CAIRN_KEPT_CHANNEL, (cairn_staging){0});
    side *writer = publisher("c", DEEP_TREE, TIGHT "patience=forever");

    self->is_held = true;
    self->settings = "patience=50ms";

    job *stager = job_start(1, stage, self);

    write_steps(writer, 1);
    await_said("the test's scheduler to allow a read of step 0");
    write_steps(writer, 20);
    finish_run(writer, stager);
    assert_int_equal(self->started, 0);
    assert_true(self->channels[0].steps == 21 && self->channels[0].urgent_reads > 21);
}

static void compute(player *self)
{
    (void)self;
    cairn_hint(CAIRN_COMPUTING, NULL);
}

static void communicate(player *self)
{
    compute(self);
    cairn_hint(CAIRN_COMMUNICATING, NULL);
}

static void phase_aware_reads_only_the_ranks_that_compute(SCENE_STATE)
{
    plan *self = plan_of(CAIRN_KEPT_CHANNEL, (cairn_staging){.phase_aware = true});
    side *writer = publisher("c", 2, NULL);

    self->settings = "patience=1h";

    job *stager = job_start(1, stage, self);

    perform(writer, communicate);
    write_steps(writer, 1);
    perform(only(writer, 1), compute);
    AWAIT(self->started >= 2);
    assert_true(self->order[0] == 1 && self->order[1] == 1 && self->started == 2);
    perform(only(writer, 0), compute);
    await_consumed("c", 1);
    finish_run(writer, stager);
    assert_int_equal(self->channels[0].urgent_reads, 0);
}

static void schedulers_stack_over_two_channels(SCENE_STATE)
{
    plan *self = plan_of(CAIRN_KEPT_CHANNEL, (cairn_staging){.in_order = true, .most_reads = 1});
    side *first = publisher("c", 3, NULL), *second = publisher("d", 2, NULL);
    static const size_t order[] = {100, 100, 101, 101, 0, 0, 1, 1, 2, 2};

    self->channels[1] = (cairn_staged_channel){"d", "other", .priority = 1};
    self->staging.channel_count = 2;
    self->is_held = true;

    job *stager = job_start(1, stage, self);

    write_steps(first, 1);
    write_steps(second, 1);
    AWAIT(self->asked == 3);
    job_stop(stager, 0);
    self->is_held = false;
    job_continue(stager, 0);
    await_consumed("c", 1);
    await_consumed("d", 1);
    leave(second);
    finish_run(first, stager);
    assert_int_equal(self->most_reads, 1);
    assert_memory_equal(self->order, order, sizeof order);
}

static void a_rate_is_kept_to(SCENE_STATE)
{
    plan *self = plan_of(CAIRN_KEPT_CHANNEL, (cairn_staging){.most_rate = 500e3});
    side *writer = publisher("c", 2, NULL);
    double start = scene_now();
    job *stager = job_start(1, stage, self);

    write_steps(writer, 4);
    await_consumed("c", 4);
    assert_true(scene_now() - start > (double)self->channels[0].bytes / 500e3 - 0.03);
    finish_run(writer, stager);
    read_to_end(subscriber("out", 1, NULL), 0, 4);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENES_OVER_BOTH(many_ranks_are_kept_by_few_and_read_live),
        SCENE(a_stager_may_have_more_ranks_than_its_publisher_and_come_late),
        SCENES_OVER_BOTH(a_live_output_logs_only_what_is_unread),
        SCENES_OVER_BOTH(killed_stagers_lose_no_step),
        SCENE(a_kept_output_ends_well_if_its_stager_is_killed_last),
        SCENE(a_live_output_ends_well_if_its_stager_is_killed_last),
        SCENE(nothing_is_released_that_the_output_could_not_take),
        SCENE_OVER(tcp, a_publishers_death_reaches_the_outputs_readers),
        SCENES_OVER_BOTH(a_blocked_publisher_is_drained_whatever_the_schedulers_say),
        SCENES_OVER_BOTH(phase_aware_reads_only_the_ranks_that_compute),
        SCENES_OVER_BOTH(schedulers_stack_over_two_channels),
        SCENE_OVER(tcp, a_rate_is_kept_to),
    };

    return RUN_SCENES(tests, argc, argv);
}
