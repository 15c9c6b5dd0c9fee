/* How many bytes cross to another site, as the link counts them. */
#include "test/flexpath/data/story.h"
#include "test/remote/sites.h"

#include <cairn/derive.h>

enum {
    ELEMENTS = 500000,
    WANTED = ELEMENTS / 100,
    STEPS = 8,
    OVERHEAD = 32 << 10, /* bytes, for handshakes, types and notices */
};

#define WANTED_BYTES (STEPS * WANTED * sizeof(int64_t))
#define ALL_BYTES (STEPS * ELEMENTS * sizeof(int64_t))

typedef struct reader {
    const site *at;
    const char *settings;
    void (*read)(cairn_subscriber *in);
} reader;

static void publish(const cairn_group *group, const void *arg)
{
    size_t share = ELEMENTS / (size_t)group->size;
    cairn_publisher *out;

    (void)arg;
    assert_ok(cairn_publish("heat", group, "patience=60s", &out));
    for (int step = 0; step < STEPS; step++) {
        assert_ok(cairn_begin_step(out, DEADLINE));
        put_ramp(out, "ramp", ELEMENTS, share * (size_t)group->rank, share, 0);
        assert_ok(cairn_end_step(out));
    }
    await_cue("read");
    assert_ok(cairn_publisher_close(out));
}

static void subscribe(const cairn_group *group, const void *arg)
{
    const reader *self = arg;
    cairn_subscriber *in;

    assert_ok(cairn_subscribe(site_url(self->at), group, self->settings, &in));
    assert_ok(cairn_derive(in, "few", &(cairn_derivation){"ramp", .where = "row % 100 == 0"}));
    for (int step = 0; step < STEPS; step++) {
        assert_ok(cairn_next_step(in, DEADLINE));
        self->read(in);
    }
    cue("read");
    assert_status(cairn_next_step(in, DEADLINE), CAIRN_END);
    assert_ok(cairn_subscriber_close(in));
}

/* It lies across both ranks' blocks. */
static void read_selection(cairn_subscriber *in)
{
    expect_ramp(in, "ramp", (ELEMENTS - WANTED) / 2, WANTED, 0);
}

static void read_filtered(cairn_subscriber *in)
{
    static int64_t few[WANTED];

    assert_int_equal(variable_of(in, "few").shape[0], WANTED);
    assert_ok(cairn_get(in, "few", CAIRN_INT64, 1, NULL, NULL, few));
    for (int i = 0; i < WANTED; i++)
        assert_int_equal(few[i], 100 * i);
}

static void assert_crossing(const char *settings, void (*read)(cairn_subscriber *in), size_t bytes)
{
    site *there = site_open(NULL);
    job *writer = job_start(2, publish, NULL);

    job_run(1, subscribe, &(reader){there, settings, read});
    job_finish(writer);
    assert_in_range(site_bytes(there), bytes, bytes + bytes / 100 + OVERHEAD);
    site_close(there);
}

static void a_selection_crosses_alone(SCENE_STATE)
{
    assert_crossing("key=reader.key", read_selection, WANTED_BYTES);
}

static void a_filter_runs_at_the_source_for_a_key_that_may_deploy(SCENE_STATE)
{
    assert_crossing("key=deployer.key", read_filtered, WANTED_BYTES);
}

static void a_filter_runs_at_the_subscriber_for_a_key_that_only_reads(SCENE_STATE)
{
    assert_crossing("key=reader.key", read_filtered, ALL_BYTES);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENE(a_selection_crosses_alone),
        SCENE(a_filter_runs_at_the_source_for_a_key_that_may_deploy),
        SCENE(a_filter_runs_at_the_subscriber_for_a_key_that_only_reads),
    };

    return RUN_SCENES(tests, argc, argv);
}
