/* Each scheduler, and the learning of phases, on a simulated clock and link. */
#include "flexpath/stage/dispatch.h"
#include "flexpath/stage/phases.h"
#include "test/support/scene.h"

#include <math.h>

#define TICK (100 * CM_MICROSECOND)
#define MS CM_MILLISECOND
#define RATE 100e6

enum {
    RANKS = 3,
    BLOCK = 8 << 20,
    ROOM = 4 << 20,
    MOST = 4096,
};

typedef struct world {
    cm_time now;
    fp_dispatcher dispatcher;
    fp_well wells[RANKS];

    /* The application computes and communicates by turns, if `computing` is not 0. */
    cm_time computing, communicating, turn_ends, calm_until;
    fp_phases phases;

    struct {
        fp_well *well;
        size_t size;
    } reads[MOST];
    size_t started, finished, most_reads, most_bytes;
    double carried;    /* of the oldest read */
    cm_time disturbed; /* while both it and the application were using the link */
} world;

static world w;

static void begin(cairn_staging staging)
{
    free(w.dispatcher.stack.at);
    w = (world){.now = CM_SECOND};
    assert_ok(fp_dispatcher_init(&w.dispatcher, &staging, ROOM, 5));
}

static void publish_step(void)
{
    w.started = w.finished = 0;
    w.disturbed = 0;
    for (int rank = RANKS; rank-- > 0;) {
        w.wells[rank] =
            (fp_well){.next = {.rank = rank, .size = BLOCK}, .position = (uint64_t)rank};
        cm_list_append(&w.dispatcher.wells, &w.wells[rank].link);
    }
}

static void run_application(void)
{
    if (!w.computing)
        return;
    if (w.now >= w.turn_ends) {
        bool computes = !w.phases.calm.since;

        fp_phases_hear(&w.phases, computes ? CAIRN_COMPUTING : CAIRN_COMMUNICATING, NULL, w.now);
        w.turn_ends = w.now + (computes ? w.computing : w.communicating);
    }

    cm_time left = fp_calm_left(w.phases.calm, w.now);

    w.calm_until = left >= FP_SHORTEST_CALM / 2 ? w.now + left : CM_MIN(w.calm_until, w.now);
    w.disturbed += !w.phases.calm.since && w.finished < w.started ? TICK : 0;
}

static bool grant(void)
{
    bool earlier_are_done = true;

    for (fp_well *well = w.wells; well < w.wells + RANKS; well++) {
        well->next.is_in_order = earlier_are_done;
        well->next.calm = w.computing ? cm_seconds(CM_MAX(w.calm_until - w.now, 0)) : INFINITY;
        well->next.restless = cm_seconds(w.now - CM_MAX(w.calm_until, CM_SECOND));
        earlier_are_done &= well->next.size == 0;
    }

    fp_grant granted = fp_dispatch(&w.dispatcher, cm_seconds(w.now));

    if (!granted.well)
        return false;
    assert_true(w.started < MOST);
    fp_dispatch_started(&w.dispatcher, granted);
    w.reads[w.started].well = granted.well;
    w.reads[w.started++].size = granted.size;
    w.most_reads = CM_MAX(w.most_reads, w.dispatcher.traffic.reads);
    w.most_bytes = CM_MAX(w.most_bytes, w.dispatcher.traffic.bytes);
    if ((granted.well->next.size -= granted.size) == 0)
        cm_list_remove(&granted.well->link);
    return true;
}

static void tick(void)
{
    w.now += TICK;
    run_application();
    w.carried = w.finished < w.started ? w.carried + RATE * cm_seconds(TICK) : 0;
    for (; w.finished < w.started && w.carried >= (double)w.reads[w.finished].size; w.finished++) {
        w.carried -= (double)w.reads[w.finished].size;
        fp_dispatch_finished(&w.dispatcher, w.reads[w.finished].well, w.reads[w.finished].size,
                             cm_seconds(w.now));
    }
    while (grant())
        continue;
}

/* Returns the seconds that it took, beside those at the link's full rate. */
static double drain(void)
{
    cm_time start = w.now;

    while (!cm_list_empty(&w.dispatcher.wells) || w.finished < w.started) {
        assert_true(w.now - start < 60 * CM_SECOND);
        tick();
    }
    return cm_seconds(w.now - start) / (RANKS * BLOCK / RATE);
}

static double drain_step(void)
{
    publish_step();
    return drain();
}

static void assert_ranks_go_in_order(const int *order)
{
    for (size_t i = 0; i < w.started; i++)
        assert_int_equal(w.reads[i].well->next.rank, order[i * RANKS / w.started]);
}

static void continuous_drain_fills_the_link_within_the_budget(SCENE_STATE)
{
    begin((cairn_staging){0});
    assert_true(drain_step() < 1.01);
    assert_int_equal(w.most_bytes, ROOM);
    for (int i = 0; i < RANKS; i++)
        assert_int_equal(w.reads[i].well->next.rank, i);
    assert_float_equal(w.dispatcher.traffic.rate / RATE, 1, 0.02);
}

static void in_order_takes_each_rank_whole(SCENE_STATE)
{
    begin((cairn_staging){.in_order = true});
    assert_true(drain_step() < 1.01);
    assert_ranks_go_in_order((int[]){0, 1, 2});
}

static void limits_hold_for_reads_and_for_rate(SCENE_STATE)
{
    begin((cairn_staging){.most_reads = 2});
    drain_step();
    assert_int_equal(w.most_reads, 2);
    begin((cairn_staging){.most_rate = RATE / 10});
    assert_float_equal(drain_step(), 10, 0.1);
}

static double last_rank_first(void *arg, const cairn_read *read)
{
    (void)arg;
    return read->rank / 10.0;
}

static void priorities_add_up(SCENE_STATE)
{
    begin((cairn_staging){.schedulers = &(cairn_scheduler){.priority = last_rank_first},
                          .scheduler_count = 1});
    publish_step();
    w.wells[0].next.priority = 1;
    drain();
    assert_ranks_go_in_order((int[]){0, 2, 1});
}

static size_t refuse(void *arg, const cairn_read *read, const cairn_traffic *traffic, double *retry)
{
    (void)arg, (void)read;
    *retry = traffic->now + 7;
    return 0;
}

static void a_blocked_publisher_goes_first_whatever_they_say(SCENE_STATE)
{
    begin((cairn_staging){.most_rate = 1,
                          .schedulers = &(cairn_scheduler){"never", .allow = refuse},
                          .scheduler_count = 1});
    publish_step();

    fp_grant none = fp_dispatch(&w.dispatcher, 1);

    assert_true(!none.well && none.retry == 8);
    assert_string_equal(none.holder, "never");
    for (int rank = 0; rank < RANKS; rank++)
        w.wells[rank].is_urgent = true;
    assert_true(drain() < 1.01);

    begin((cairn_staging){0});
    publish_step();
    w.wells[0].next.priority = 9;
    w.wells[1].is_urgent = w.wells[2].is_urgent = true;
    drain();
    assert_ranks_go_in_order((int[]){1, 2, 0});
}

static void alternate(cm_time computing, cm_time communicating, int iterations)
{
    w.computing = computing;
    w.communicating = communicating;
    for (cm_time end = w.now + iterations * (computing + communicating); w.now < end;)
        tick();
}

static void phase_aware_keeps_out_of_communication(SCENE_STATE)
{
    begin((cairn_staging){0});
    alternate(40 * MS, 20 * MS, 3);
    drain_step();
    assert_true(w.disturbed > 60 * MS);

    begin((cairn_staging){.phase_aware = true, .in_order = true});
    alternate(40 * MS, 20 * MS, 3);
    assert_true(drain_step() < 2.1);
    assert_int_equal(w.disturbed, 0);
}

static void phase_aware_relearns(SCENE_STATE)
{
    begin((cairn_staging){.phase_aware = true});
    alternate(60 * MS, 20 * MS, 5);
    drain_step();
    w.computing = 20 * MS;
    drain_step();
    assert_in_range(w.disturbed, 0, 7 * MS);
    assert_true(drain_step() < 3.2 && w.disturbed == 0);
    alternate(200 * MS, 20 * MS, 5);
    assert_true(drain_step() < 1.4 && w.disturbed == 0);
}

static void phase_aware_gives_up_on_an_application_that_is_never_calm(SCENE_STATE)
{
    begin((cairn_staging){.phase_aware = true});
    assert_true(drain_step() < 1.01);
    begin((cairn_staging){.phase_aware = true});
    alternate(MS / 2, MS, 10);
    drain_step();
    assert_in_range(w.now, 6 * CM_SECOND, 6300 * MS);
}

static cm_time pass(fp_phases *phases, size_t site, cm_time length)
{
    fp_phases_hear(phases, CAIRN_COMPUTING, &w.wells[site], w.now += MS);

    cm_time expected = phases->calm.expected;

    fp_phases_hear(phases, CAIRN_COMMUNICATING, NULL, w.now += length);
    return expected;
}

static void phases_are_told_apart_by_site_and_by_turn(SCENE_STATE)
{
    static fp_phases by_site, by_iteration;

    for (int i = 0; i < 6; i++) {
        cm_time halo = pass(&by_site, 1, TICK), last_halo = pass(&by_site, 1, 50 * MS);
        cm_time sum = pass(&by_site, 2, 9 * MS);

        assert_true(i == 0 || (halo == TICK && last_halo == 50 * MS && sum == 9 * MS));
        fp_phases_hear(&by_iteration, CAIRN_ITERATED, NULL, w.now);
        halo = pass(&by_iteration, 1, 30 * MS);
        sum = pass(&by_iteration, 1, 70 * MS);
        assert_true(i == 0 || (halo == 30 * MS && sum == 70 * MS));
    }
}

static void a_phase_that_goes_on_is_trusted_again(SCENE_STATE)
{
    fp_calm calm = {CM_SECOND, 16 * MS};

    assert_int_equal(fp_calm_left(calm, CM_SECOND), 15 * MS);
    assert_int_equal(fp_calm_left(calm, CM_SECOND + 20 * MS), 0);
    assert_int_equal(fp_calm_left(calm, 2 * CM_SECOND), 250 * MS);
    assert_int_equal(fp_calm_left((fp_calm){0}, CM_SECOND), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(continuous_drain_fills_the_link_within_the_budget),
        cmocka_unit_test(in_order_takes_each_rank_whole),
        cmocka_unit_test(limits_hold_for_reads_and_for_rate),
        cmocka_unit_test(priorities_add_up),
        cmocka_unit_test(a_blocked_publisher_goes_first_whatever_they_say),
        cmocka_unit_test(phase_aware_keeps_out_of_communication),
        cmocka_unit_test(phase_aware_relearns),
        cmocka_unit_test(phase_aware_gives_up_on_an_application_that_is_never_calm),
        cmocka_unit_test(phases_are_told_apart_by_site_and_by_turn),
        cmocka_unit_test(a_phase_that_goes_on_is_trusted_again),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
