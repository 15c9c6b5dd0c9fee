/* Stones that subscribe to channels and publish them. */
#include "test/overlay/ends.h"

#include <stdio.h>

#define FRAME "struct frame { int step, from, n; double x[n]; };"

enum {
    STEPS = 200
};

static void publish_frames(const cairn_group *group, const void *name)
{
    int from = *(const char *)name == 'b';
    cairn_publisher *publisher;

    assert_ok(cairn_publish(name, group, NULL, &publisher));
    for (int step = 0; step < STEPS; step++) {
        assert_ok(cairn_begin_step(publisher, DEADLINE));
        assert_ok(cairn_put_value(publisher, "from", CAIRN_INT32, &from));
        assert_ok(cairn_put(publisher, "x", CAIRN_FLOAT32, 1, (size_t[]){(size_t)step % 3 + 1},
                            NULL, NULL, (float[]){(float)(step + 1000 * from), 1, 2}));
        assert_ok(cairn_end_step(publisher));
    }
    assert_ok(cairn_publisher_close(publisher));
}

static void merge(const cairn_group *group, const void *arg)
{
    (void)group, (void)arg;
    rig_open(FRAME, NULL);

    cairn_stone *sink = define("{publish: both, settings: {budget: 64MiB}}");
    cairn_stone *sources[] = {define("{subscribe: a, output: frame}"),
                              define("{subscribe: b, output: frame, settings: run=last}")};

    for (size_t i = 0; i < CM_COUNT(sources); i++)
        assert_ok(cairn_link(sources[i], sink));
    for (size_t i = 0; i < CM_COUNT(sources); i++)
        await_end(sources[i]);
    end_sink(sink);
    assert_ok(rig_close());
}

static void read_merged(const cairn_group *group, const void *arg)
{
    cairn_subscriber *subscriber;
    cairn_variable variable;
    int next[2] = {0}, from, step;
    double x[3];

    (void)arg;
    assert_ok(cairn_subscribe("both", group, NULL, &subscriber));
    for (int i = 0; i < 2 * STEPS; i++) {
        assert_ok(cairn_next_step(subscriber, DEADLINE));
        assert_ok(cairn_get_value(subscriber, "from", CAIRN_INT32, &from));
        assert_ok(cairn_get_value(subscriber, "step", CAIRN_INT32, &step));
        assert_int_equal(step, next[from]++);
        assert_ok(cairn_inquire(subscriber, "x", &variable));
        assert_int_equal(variable.shape[0], step % 3 + 1);
        assert_ok(cairn_get(subscriber, "x", CAIRN_FLOAT64, 1, NULL, NULL, x));
        assert_true(x[0] == step + 1000 * from);
    }
    assert_status(cairn_next_step(subscriber, DEADLINE), CAIRN_END);
    assert_ok(cairn_subscriber_close(subscriber));
}

static void two_publishers_merge_into_one_channel(SCENE_STATE)
{
    job *jobs[] = {job_start(1, read_merged, NULL), job_start(1, merge, NULL),
                   job_start(1, publish_frames, "a"), job_start(1, publish_frames, "b")};

    for (size_t i = 0; i < CM_COUNT(jobs); i++)
        job_finish(jobs[i]);
}

static void go_through_a_channel(const cairn_group *group, const void *arg)
{
    static const char lines[] =
        "{\"on\": true, \"p\": \"LIQUID\", \"text\": \"a\", \"name\": \"abc\", \"r\": 2, \"c\": 1, "
        "\"grid\": [[1.5], [2.5]], \"box\": {\"z\": [1.0, 2.0], \"size\": [[1, 2], [3, 4]]}, "
        "\"letters\": \"xy\"}\n"
        "{\"on\": false, \"p\": 9, \"text\": \"\", \"name\": \"\", \"r\": 0, \"c\": 5, "
        "\"grid\": [], \"box\": {\"z\": [0.0, 0.0], \"size\": [[5, 6], [7, 8]]}, "
        "\"letters\": \"\"}\n";

    (void)group, (void)arg;
    rig_open("struct s { bool on; enum { SOLID, LIQUID } p; char *text, name[3]; int r, c;"
             " double grid[r][c]; struct { float complex z; short size[2][2]; } box;"
             " char letters[r]; };",
             NULL);
    put_file("in", lines);
    feed(define("{read_json: in, output: s}"), define("publish: c"), NULL);
    copy("{subscribe: c, output: s}", "write_json: out");
    assert_file("out", lines);
    assert_ok(rig_close());
}

static void a_record_comes_through_a_step_whole(SCENE_STATE)
{
    job_run(1, go_through_a_channel, NULL);
}

static void publish_in_parallel(const cairn_group *group, const void *arg)
{
    size_t rank = (size_t)group->rank;
    cairn_publisher *publisher;

    (void)arg;
    assert_ok(cairn_publish("c", group, NULL, &publisher));
    assert_ok(cairn_put_attribute(publisher, "unit", CAIRN_STRING, 1, "K"));
    assert_ok(cairn_put_attribute(publisher, "origin", CAIRN_FLOAT64, 2, (double[]){1, 2}));
    for (int step = 0; step < 4; step++) {
        int own = step == 1 ? 300 : group->rank;

        assert_ok(cairn_begin_step(publisher, DEADLINE));
        assert_ok(cairn_put(publisher, "grid", CAIRN_INT32, 2, (size_t[]){2, 1},
                            (size_t[]){rank, 0}, (size_t[]){1, 1}, &own));
        assert_ok(cairn_put(publisher, step == 2 ? "idz" : "ids", CAIRN_INT32, 1, NULL, NULL,
                            (size_t[]){rank + 1}, (int[]){step, 7}));
        assert_ok(cairn_end_step(publisher));
    }
    assert_ok(cairn_publisher_close(publisher));
}

static void gather_steps(const cairn_group *group, const void *arg)
{
    (void)group, (void)arg;
    rig_open("struct s { long step; char *unit; int origin[2], spare = 5, n, k; uint8_t grid[n];"
             " int ids[k]; };",
             NULL);

    cairn_stone *good = define("write_json: good"), *bad = define("write_json: bad");

    feed(define("{subscribe: c, output: s}"), good, bad);
    await_end(good);
    assert_ok(rig_close());
}

static void fields_are_filled_from_any_variable_that_fits(SCENE_STATE)
{
    job *reader = job_start(1, gather_steps, NULL);

    job_run(2, publish_in_parallel, NULL);
    job_finish(reader);
    assert_int_equal(lines_in("good"), 2);
    assert_holds(text_in("good"),
                 "\n{\"step\": 3, \"unit\": \"K\", \"origin\": [1, 2], \"spare\": 5, \"n\": 2, "
                 "\"k\": 3, \"grid\": [0, 1], \"ids\": [3, 3, 7]}\n");
    assert_holds(text_in("bad"), "c, step 1: field \\\"grid[0]\\\" is 300, which does not fit");
    assert_holds(text_in("bad"), "{\"channel\": \"c\", \"step\": 2, ");
    assert_holds(text_in("bad"), "has no variable \\\"ids\\\"");
}

static void publish_and_fall_quiet(const cairn_group *group, const void *arg)
{
    cairn_publisher *publisher;

    (void)arg;
    assert_ok(cairn_publish("c", group, NULL, &publisher));
    for (int step = 0; step < 3; step++) {
        assert_ok(cairn_begin_step(publisher, DEADLINE));
        assert_ok(cairn_end_step(publisher));
    }
    await_cue("done");
    assert_ok(cairn_publisher_close(publisher));
}

static void take_turns(const cairn_group *group, const void *arg)
{
    (void)group, (void)arg;
    rig_open("struct s { int step; };", NULL);

    cairn_stone *sink = define("write_json: out"), *first = define("{subscribe: c, output: s}");

    assert_ok(cairn_stone_freeze(sink, CAIRN_WAIT));
    feed(first, sink, NULL);
    AWAIT(info_of(first).events_out == 1);
    stop(first);
    await_end(first);
    assert_ok(cairn_stone_thaw(sink));

    cairn_stone *second = define("{subscribe: c, output: s}");

    feed(second, sink, NULL);
    AWAIT(lines_in("out") >= 3);
    stop(second);
    await_end(second);
    feed(define("{subscribe: never, output: s}"), sink, NULL);
    assert_ok(rig_close());
    assert_file("out", "{\"step\": 0}\n{\"step\": 1}\n{\"step\": 2}\n");
    cue("done");
}

static void a_stopped_subscriber_leaves_what_it_has_not_given(SCENE_STATE)
{
    job *publisher = job_start(1, publish_and_fall_quiet, NULL);

    job_run(1, take_turns, NULL);
    job_finish(publisher);
}

static void outlive_the_publisher(const cairn_group *group, const void *arg)
{
    (void)group, (void)arg;
    rig_open("struct s { int step; };", NULL);
    copy("{subscribe: c, output: s}", "write_json: out");
    assert_status(rig_close(), CAIRN_PEER_LOST);
}

static void a_publisher_that_dies_breaks_the_source(SCENE_STATE)
{
    job *publisher = job_start(1, publish_and_fall_quiet, NULL);
    job *reader = job_start(1, outlive_the_publisher, NULL);

    AWAIT(lines_in("out") == 3);
    job_kill(publisher, EVERY_RANK);
    job_finish(reader);
    job_finish(publisher);
}

static void check_types(const cairn_group *group, const void *arg)
{
    static const char *const rows[][2] = {
        {"{subscribe: c, output: list}", "field \"next\" is an array of pointers"},
        {"{publish: c, inputs: {a: many}}",
         "field \"in.all\" is an array of structures that have strings"},
        {"{subscribe: c, output: words}", "is an array of texts"},
        {"{publish: c, settings: budgt=1}", "did you mean \"budget\""},
    };

    (void)group, (void)arg;
    rig_open(
        "struct list { list *next[1]; }; struct words { char *w[2]; }; struct one { char *s; };"
        "struct many { struct { one all[2]; } in; };",
        NULL);
    for (size_t i = 0; i < CM_COUNT(rows); i++) {
        assert_status(try_define(rows[i][0], RIG_CHECKING, NULL), CAIRN_INVALID);
        assert_error_holds(rows[i][1]);
    }
    assert_ok(cairn_submit(define("publish: c"), rig_type("list"), &(void *){NULL}, CAIRN_WAIT));
    assert_status(rig_close(), CAIRN_WRONG_TYPE);
    assert_error_holds("a step cannot carry the type \"list\"");
}

static void types_that_a_step_cannot_carry_are_refused(SCENE_STATE)
{
    job_run(1, check_types, NULL);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENES_OVER_BOTH(two_publishers_merge_into_one_channel),
        SCENE(a_record_comes_through_a_step_whole),
        SCENES_OVER_BOTH(fields_are_filled_from_any_variable_that_fits),
        SCENE(a_stopped_subscriber_leaves_what_it_has_not_given),
        SCENE(a_publisher_that_dies_breaks_the_source),
        SCENE(types_that_a_step_cannot_carry_are_refused),
    };

    return RUN_SCENES(tests, argc, argv);
}
