/* The choices of a codec, of a place and of a core, on a simulated clock. */
#include "cm/helper.h"
#include "cm/tcp/gauge.h"
#include "flexpath/reduce/scale.h"
#include "stones/codec/codec.h"
#include "test/support/scene.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    NONE,
    LZ4,
    ZSTD,
    STEP = 16 << 20,
};

/* lz4 gives 1.25x at 2 GB/s, and zstd 2x at 250 MB/s. */
static const cm_assay smooth[] = {{0}, {0.8, 0.5e-9, 0.2e-9}, {0.5, 4e-9, 1e-9}};
static const cm_assay noise[] = {{0}, {1, 0.5e-9, 0}, {1, 1e-9, 0}};

/* A sender whose chunks each take as long as their slowest stage. */
typedef struct sender {
    double rate, cpus;
    void *chooser;
    tcp_gauge gauge;
    tcp_reading totals;
    size_t sent[ZSTD + 1], assays; /* raw bytes, by codec, in the last step */
    char remark[CM_REMARK_MAX];
} sender;

static cm_choice choose(sender *self, const cm_grain *grain, const cm_assay *data, size_t left)
{
    cm_outlook outlook = {self->totals.at,
                          grain,
                          left,
                          self->gauge.estimate,
                          self->cpus,
                          .busy = left < STEP,
                          .allowed = 1 << LZ4 | 1 << ZSTD};
    cm_choice choice = codec_choose(&self->chooser, &outlook);
    cm_load load = {.grain = *grain, .took = 400 * CM_MICROSECOND};

    if (choice.remark)
        snprintf(self->remark, sizeof self->remark, "%s", choice.remark);
    if (choice.try_sample) {
        memcpy(load.assays, data, sizeof smooth);
        codec_learn(self->chooser, &load);
        self->assays++;
    }
    return choice.wait ? choose(self, grain, data, left) : choice;
}

/* Returns the seconds that it took. */
static double send_step(sender *self, const char *name, const cm_assay *data)
{
    cm_grain grain = {.width = 8};
    cm_time start = self->totals.at += CM_MILLISECOND;

    snprintf(grain.name, sizeof grain.name, "%s", name);
    memset(self->sent, 0, sizeof self->sent);
    for (size_t left = STEP; left > 0; left -= CM_CHUNK) {
        size_t number = choose(self, &grain, data, left).codec;
        double kept = number ? data[number].ratio : 1, sending = CM_CHUNK * kept / self->rate;
        double packing = CM_CHUNK * data[number].pack / self->cpus;

        self->sent[number] += CM_CHUNK;
        self->totals.at += cm_timeout(fmax(sending, packing), 0);
        self->totals.delivered += (uint64_t)(CM_CHUNK * kept);
        if (packing > sending)
            tcp_gauge_starved(&self->gauge, cm_timeout(packing, 0));
        self->gauge.kept = kept;
        if (packing <= sending)
            tcp_gauge_full(&self->gauge, self->totals);
    }
    tcp_gauge_idle(&self->gauge);
    return cm_seconds(self->totals.at - start);
}

static double best_fixed(const sender *self, const cm_assay *data)
{
    double best = 1 / self->rate;

    for (size_t number = LZ4; number <= ZSTD; number++)
        best = fmin(best, fmax(data[number].ratio / self->rate, data[number].pack / self->cpus));
    return STEP * best;
}

static void one_chunk_has_the_latency_of_the_paper(SCENE_STATE)
{
    cm_outlook outlook = {.size = 1000, .bandwidth = 100, .cpus = 0.5};
    cm_assay assay = {.ratio = 0.25, .pack = 0.002, .expand = 0.001};

    assert_float_equal(codec_latency(&outlook, NULL, 0), 10, 1e-6);
    assert_float_equal(codec_latency(&outlook, &assay, 1000), 4 + 2.5 + 1, 1e-6);
    assert_float_equal(codec_latency(&outlook, &assay, 100), 0.75 + 3.6, 1e-6);
    outlook.busy = true;
    outlook.cpus = 4;
    assert_float_equal(codec_latency(&outlook, &assay, 100), 2.5, 1e-6);
}

static void it_is_near_the_best_at_every_rate_and_follows_a_change(SCENE_STATE)
{
    static const double rates[] = {20e6, 1e9, 40e6, 8e9, 120e6, 200e6, 400e6, 20e6, 8e9};
    sender self = {.cpus = 1};

    for (size_t i = 0; i < CM_COUNT(rates); i++) {
        double taken = 0;

        self.rate = rates[i];
        for (int step = 0; step < 4; step++)
            send_step(&self, "T", smooth);
        for (int step = 0; step < 10; step++)
            taken += send_step(&self, "T", smooth) / 10;
        if (taken > 1.1 * best_fixed(&self, smooth))
            fail_msg("at %g B/s it took %g s, and not %g", self.rate, taken,
                     best_fixed(&self, smooth));
    }
    free(self.chooser);
}

static void it_heeds_the_free_processors(SCENE_STATE)
{
    sender self = {.rate = 100e6, .cpus = 2};

    send_step(&self, "T", smooth);
    send_step(&self, "T", smooth);
    assert_int_equal(self.sent[ZSTD], STEP);
    assert_holds(self.remark,
                 "T: zstd, at 100 MB/s with 2.0 CPUs free; ms a MB: none 10, lz4 8 (1.2x)");
    self.cpus = 0.25;
    send_step(&self, "T", smooth);
    assert_int_equal(self.sent[LZ4], STEP);
    free(self.chooser);
}

static void each_variable_has_its_own_choice_which_follows_its_data(SCENE_STATE)
{
    sender self = {.rate = 40e6, .cpus = 1};

    send_step(&self, "T", smooth);
    send_step(&self, "v", noise);
    assert_int_equal(self.sent[NONE], STEP);
    send_step(&self, "T", smooth);
    assert_int_equal(self.sent[ZSTD], STEP);
    send_step(&self, "T", noise);
    send_step(&self, "T", noise);
    assert_int_equal(self.sent[NONE], STEP);
    assert_true((double)self.assays * 400e-6 < 0.01 * cm_seconds(self.totals.at) + 0.02);
    free(self.chooser);
}

static void a_peer_that_is_slow_to_expand_does_not_pass_for_a_slow_link(SCENE_STATE)
{
    tcp_gauge gauge = {.kept = 0.5};

    for (cm_time at = 0; at < 200 * CM_MILLISECOND; at += 10 * CM_MILLISECOND)
        tcp_gauge_full(&gauge, (tcp_reading){at, (uint64_t)at / 10, at});
    assert_true(gauge.measured == 100e6 && gauge.estimate > 1e9);
}

/* A step's work is 20 ms on each of two ranks. Returns how many of the steps ran here. */
static int run_steps(fp_scale *scale, int steps, double slowdown_there, double fetching)
{
    int here = 0;

    for (int step = 0; step < steps; step++) {
        fp_costs costs = {0.02 * slowdown_there, 0.02, 0.04, .bytes = 1000000};

        if (scale->is_here)
            costs = (fp_costs){.fetching = fetching, .running = 0.04, .bytes = 1000000};
        here += scale->is_here;
        fp_scale_weigh(scale, &costs);
    }
    return here;
}

static void an_analysis_moves_only_when_that_pays(SCENE_STATE)
{
    fp_scale scale = {0};

    assert_int_equal(run_steps(&scale, 100, 1, 0.001), 0);
    assert_int_equal(run_steps(&scale, 100, 2, 0.001), 0);
    assert_in_range(run_steps(&scale, 200, 8, 0.001), 185, 198);
    run_steps(&scale, 150, 1, 0.001);
    assert_int_equal(run_steps(&scale, 100, 1, 0.001), 0);
}

static void a_slow_link_is_tried_once(SCENE_STATE)
{
    fp_scale scale = {0};

    assert_int_equal(run_steps(&scale, 500, 8, 1), 3);
}

static void a_helper_takes_an_idle_core_near_its_rank(SCENE_STATE)
{
    static cm_helper helper;
    cm_part parts[4] = {0};
    cm_parts cores = {.list = {parts, 4, 4}};
    double free[CPU_SETSIZE] = {0, 0.95, 1, 1, 0, 0.95, 1, 1};

    for (size_t cpu = 0; cpu < 8; cpu++) {
        CPU_SET(cpu, &parts[cpu % 4].local);
        CPU_SET(cpu, &parts[cpu % 4].package);
        CPU_SET(cpu, &parts[(cpu % 4) ^ 1].package);
    }
    free[1] = free[5] = 1;
    assert_ptr_equal(cm_helper_choose(&helper, &cores, free, &parts[0].local), &parts[1]);
    free[5] = 0;
    assert_ptr_equal(cm_helper_choose(&helper, &cores, free, &parts[0].local), &parts[2]);
    helper.rank = 1;
    assert_ptr_equal(cm_helper_choose(&helper, &cores, free, &parts[0].local), &parts[3]);
    helper.core = &parts[2];
    free[2] = 0.7;
    assert_ptr_equal(cm_helper_choose(&helper, &cores, free, &parts[0].local), &parts[2]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_chunk_has_the_latency_of_the_paper),
        cmocka_unit_test(it_is_near_the_best_at_every_rate_and_follows_a_change),
        cmocka_unit_test(it_heeds_the_free_processors),
        cmocka_unit_test(each_variable_has_its_own_choice_which_follows_its_data),
        cmocka_unit_test(a_peer_that_is_slow_to_expand_does_not_pass_for_a_slow_link),
        cmocka_unit_test(an_analysis_moves_only_when_that_pays),
        cmocka_unit_test(a_slow_link_is_tried_once),
        cmocka_unit_test(a_helper_takes_an_idle_core_near_its_rank),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
