/* Turns of events that a seeded run meets only once in thousands, each arranged by the clock. */
#include "test/flexpath/sim/plot.h"
#include "test/support/sizes.h"

#include <cairn/monitor.h>

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define MS CM_MILLISECOND

enum {
    STEPS = 12,
    SEEDS = BY_BUILD(12, 12, 2), /* of the delays */
    RANKS = 2,                   /* on each side */
};

static const script plain = {
    .ranks = RANKS, .steps = STEPS, .longest = 3000, .epoch = 1000, .stage = 4, .late_step = STEPS};

/* Times count from the start of a job. */
typedef struct writer {
    const char *settings;
    cm_time (*due)(int rank, uint64_t step); /* when it publishes, or for STEPS closes */
    uint64_t evicts_at;                      /* a step before which subscriber 1 goes, unless 0 */
    bool may_fail;
} writer;

typedef struct reader {
    const char *settings;
    bool is_near;          /* it shares the publisher's host */
    cm_time before, after; /* its pauses in its first step, before and after it gets the data */
    size_t stay[RANKS];    /* how many steps each rank finishes, unless 0 */

    uint64_t first, last[RANKS];
    cairn_status status[RANKS];
} reader;

static void publish(const cairn_group *group, void *arg)
{
    const writer *self = arg;
    cm_time start = sim_now();
    cairn_publisher *out;
    cairn_status status = cairn_publish(CHANNEL, group, self->settings, &out);

    for (uint64_t step = 0; step <= STEPS && status == CAIRN_OK; step++) {
        sim_sleep(CM_MAX(start + self->due(group->rank, step) - sim_now(), 0));
        if (step > 0 && step == self->evicts_at && group->rank == 0)
            status = cairn_evict(out, 1, NULL);
        if (step < STEPS && !status && !(status = cairn_begin_step(out, CAIRN_WAIT)) &&
            !(status = script_put(&plain, out, group->rank, step)))
            status = cairn_end_step(out);
    }
    if ((cairn_publisher_close(out) != CAIRN_OK || status != CAIRN_OK) && !self->may_fail)
        sim_fail("%s", cairn_last_error());
}

static cairn_status read_steps(reader *self, cairn_subscriber *in, int rank)
{
    reading share = {rank, RANKS, .restless = true};
    cairn_step_info step;

    for (size_t done = 0; !self->stay[rank] || done < self->stay[rank]; done++) {
        CM_TRY(cairn_next_step(in, CAIRN_WAIT));
        CM_TRY(cairn_inquire_step(in, &step));
        self->first = done == 0 ? step.number : self->first;
        sim_sleep(done == 0 ? self->before : 0);
        CM_TRY(script_check(&plain, in, step.number, &share));
        CM_TRY(cairn_finish_step(in));
        self->last[rank] = step.number;
        sim_sleep(done == 0 ? self->after : 0);
    }
    return CAIRN_OK;
}

static void subscribe(const cairn_group *group, void *arg)
{
    reader *self = arg;
    cairn_subscriber *in;
    cairn_status status = cairn_subscribe(CHANNEL, group, self->settings, &in);

    self->status[group->rank] = status ? status : read_steps(self, in, group->rank);
    sim_note("closes: %s", cairn_last_error());
    cairn_subscriber_close(in);
}

static sim_job *start_writer(const writer *self)
{
    return sim_start("publisher", RANKS, (sim_hosts){0, RANKS}, publish, (writer *)self);
}

static sim_job *start_reader(reader *self)
{
    return sim_start("subscriber", RANKS, (sim_hosts){!self->is_near, RANKS}, subscribe, self);
}

static void expect_all_to(const reader *self, uint64_t last, cairn_status status)
{
    for (int rank = 0; rank < RANKS; rank++) {
        if (self->last[rank] != last || self->status[rank] != status)
            sim_fail("rank %d has read up to step %" PRIu64 ", and then got \"%s\"", rank,
                     self->last[rank], cairn_status_text(self->status[rank]));
    }
}

static cm_time at_once(int rank, uint64_t step)
{
    (void)rank;
    return step < STEPS ? 0 : 3000 * MS;
}

static cm_time steadily(int rank, uint64_t step)
{
    (void)rank;
    return (cm_time)(step + 1) * 100 * MS;
}

static void ranks_that_close_at_different_steps_leave_the_rest_to_a_successor(void)
{
    static const writer out = {.due = at_once};
    reader leaver = {.stay = {2, 8}, .before = 100 * MS}, successor = {0};
    sim_job *publisher = start_writer(&out);

    sim_finish(start_reader(&leaver));
    sim_sleep(100 * MS);
    sim_finish(start_reader(&successor));
    sim_finish(publisher);
    if (successor.first != 2)
        sim_fail("the successor started at step %" PRIu64, successor.first);
    expect_all_to(&successor, STEPS - 1, CAIRN_END);
}

static void go_on_without_a_rank(const char *settings, size_t stay)
{
    static const writer out = {"window=4KiB patience=1000s", .due = at_once};
    reader in = {settings, .stay = {0, stay}};
    sim_job *publisher = start_writer(&out);

    sim_finish(start_reader(&in));
    if (in.last[0] != STEPS - 1 || in.status[0] != CAIRN_END || sim_now() > 10 * CM_SECOND)
        sim_fail("rank 0 got to step %" PRIu64, in.last[0]);
    sim_finish(publisher);
}

static void ranks_go_on_without_one_that_has_closed(void)
{
    go_on_without_a_rank(NULL, 1);
}

static void a_worker_ends_though_one_rank_has_closed_before_the_last_step(void)
{
    go_on_without_a_rank("share=on-demand", STEPS - 1);
}

/* When step 5 is offered, rank 1 is stopped. By its death, both ranks have logged every step. */
static cm_time root_in_two_bursts(int rank, uint64_t step)
{
    return step == 0 ? 0 : step == STEPS ? 3000 * MS : rank == 1 || step <= 5 ? 100 * MS : 500 * MS;
}

static void a_step_from_the_log_is_not_read_from_the_parcel_of_another(void)
{
    static const writer out = {"keep=on", root_in_two_bursts, .may_fail = true};
    reader in = {"flow=latest", .is_near = true, .after = 300 * MS};
    sim_job *publisher = start_writer(&out), *subscriber = start_reader(&in);

    sim_sleep(200 * MS);
    sim_stop(publisher, 1, CM_SECOND);
    sim_sleep(400 * MS);
    sim_kill(publisher, 1);
    sim_finish(subscriber);
    sim_finish(publisher);
    expect_all_to(&in, STEPS - 1, CAIRN_PEER_LOST);
}

/* The subscriber is still getting the earlier steps when the last is due. */
static cm_time last_a_moment_later(int rank, uint64_t step)
{
    (void)rank;
    return 100 * MS + (step < STEPS - 1 ? 0 : MS / 2);
}

static void an_eviction_during_a_get_is_not_taken_for_a_death(void)
{
    static const writer out = {.due = last_a_moment_later, .evicts_at = STEPS - 1};
    reader in = {0};
    sim_job *publisher = start_writer(&out), *subscriber = start_reader(&in);

    sim_finish(subscriber);
    sim_finish(publisher);
    if (in.status[0] != CAIRN_EVICTED || in.status[1] != CAIRN_EVICTED)
        sim_fail("it got \"%s\" and \"%s\"", cairn_status_text(in.status[0]),
                 cairn_status_text(in.status[1]));
}

static void a_rank_that_closes_behind_a_full_link_is_not_taken_for_dead(void)
{
    static const writer out = {.due = at_once};
    reader in = {.before = 500 * MS, .stay = {STEPS, STEPS}};
    sim_job *publisher = start_writer(&out), *subscriber = start_reader(&in);

    sim_sleep(400 * MS);
    sim_stop(subscriber, 0, 3 * CM_SECOND);
    sim_finish(subscriber);
    sim_finish(publisher);
    expect_all_to(&in, STEPS - 1, CAIRN_OK);
}

static void a_lossy_subscriber_behind_a_full_link_gets_the_last_step(void)
{
    static const writer out = {.due = steadily};
    reader in = {.settings = "flow=drop-oldest"};
    sim_job *publisher = start_writer(&out), *subscriber = start_reader(&in);

    sim_sleep(350 * MS);
    sim_stop(subscriber, 0, 10 * CM_SECOND);
    sim_finish(subscriber);
    sim_finish(publisher);
    expect_all_to(&in, STEPS - 1, CAIRN_END);
}

static cm_time pausing_after_two(int rank, uint64_t step)
{
    (void)rank;
    return step <= 2 ? 0 : CM_SECOND;
}

/* The array that comes before the mesh has been written only once until step 3. */
static void a_mesh_is_read_from_the_log_after_the_heritage_has_changed(void)
{
    static const writer out = {.due = pausing_after_two};
    reader early = {.stay = {2, 2}}, late = {.before = 20 * CM_SECOND};
    sim_job *publisher = start_writer(&out);

    sim_finish(start_reader(&early));
    sim_sleep(100 * MS);
    sim_finish(start_reader(&late));
    sim_finish(publisher);
    expect_all_to(&late, STEPS - 1, CAIRN_END);
}

typedef struct race {
    void (*direct)(void);
} race;

static void direct(void *arg)
{
    ((const race *)arg)->direct();
}

/* A link holds one frame at a time. */
static void run_race(void **state)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        sim_weather weather = {seed, 100 * CM_MICROSECOND, .link_capacity = 1};
        const char *failure = sim_run(&weather, direct, *state).failure;

        if (failure)
            fail_msg("with seed %" PRIu64 ", at %s", seed, failure);
    }
}

#define RACE(name) ((struct CMUnitTest){#name, run_race, NULL, NULL, &(race){name}})

int main(void)
{
    const struct CMUnitTest tests[] = {
        RACE(ranks_that_close_at_different_steps_leave_the_rest_to_a_successor),
        RACE(ranks_go_on_without_one_that_has_closed),
        RACE(a_worker_ends_though_one_rank_has_closed_before_the_last_step),
        RACE(a_step_from_the_log_is_not_read_from_the_parcel_of_another),
        RACE(an_eviction_during_a_get_is_not_taken_for_a_death),
        RACE(a_rank_that_closes_behind_a_full_link_is_not_taken_for_dead),
        RACE(a_lossy_subscriber_behind_a_full_link_gets_the_last_step),
        RACE(a_mesh_is_read_from_the_log_after_the_heritage_has_changed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
