/* Derivations that are installed in a running channel from outside. */
#include "flexpath/subscribe/subscriber.h"
#include "test/flexpath/data/story.h"
#include "test/support/disk.h"
#include "test/support/samples.h"

#include <cairn/derive.h>
#include <cairn/manage.h>
#include <cairn/wants.h>

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SHARE = 100, /* of the array, on each publisher rank */
    STEPS = 30,
    READERS = 6, /* ranks, so that their tree has three levels */
};

static const cairn_derivation *plus(int offset)
{
    static char text[128];
    static cairn_derivation does = {"v", .snippet = text};

    snprintf(text, sizeof text,
             "for (long i = 0; i < input.count; i++) output.data[i] = input.data[i] + %d;", offset);
    return &does;
}

static cairn_status deploy(const char *channel, const char *audience, const cairn_derivation *does)
{
    return cairn_channel_deploy(channel, audience, "v", does, "timeout=60s");
}

static int64_t offset_in(cairn_subscriber *in, size_t length)
{
    int64_t data[3 * SHARE];

    assert_ok(cairn_get(in, "v", CAIRN_INT64, 1, NULL, NULL, data));
    check_ramp(data, length, (uint64_t)data[0]);
    return data[0];
}

static void write_racing(cairn_publisher *out, turn now)
{
    /* A deployment counts from the first step that the readers have not begun. */
    if (now.rank == 0 && now.step % 10 == 5) {
        await_cues("checked", READERS * ((int)now.step / 10 + 1));
        cue("deploy");
    }
    if (now.rank == 0 && now.step % 10 == 9)
        await_cues("deployed", (int)now.step / 10 + 1);
    put_ramp(out, "v", (size_t)3 * SHARE, (size_t)now.rank * SHARE, SHARE, 0);
}

static void read_racing(cairn_subscriber *in, turn now)
{
    ((int64_t(*)[STEPS])now.arg)[now.rank][now.step] = offset_in(in, (size_t)3 * SHARE);
    if (now.step == 0 || now.step % 10 == 9)
        cue("checked");
}

static void deploy_when_cued(const cairn_group *group, const void *arg)
{
    (void)group;
    (void)arg;
    for (int i = 1; i <= 3; i++) {
        await_cues("deploy", i);
        assert_ok(deploy("heat", NULL, i < 3 ? plus(i) : NULL));
        cue("deployed");
    }
}

static void all_ranks_change_at_the_same_step(void **state)
{
    int64_t(*seen)[STEPS] = scene_share(READERS * sizeof *seen);
    job *deployer = job_start(1, deploy_when_cued, NULL);

    play(*state, (story){3, READERS, STEPS, write_racing, read_racing, .arg = seen});
    job_finish(deployer);
    for (int rank = 1; rank < READERS; rank++)
        assert_memory_equal(seen[rank], seen[0], sizeof *seen);
    assert_int_equal(seen[0][0], 0);
    assert_int_equal(seen[0][9], 1);
    assert_int_equal(seen[0][19], 2);
    assert_int_equal(seen[0][29], 0);
}

static void publish(cairn_publisher *out)
{
    assert_ok(cairn_begin_step(out, CAIRN_WAIT));
    put_ramp(out, "v", SHARE, 0, SHARE, 0);
    assert_ok(cairn_end_step(out));
}

static int64_t next_offset(cairn_subscriber *in)
{
    assert_ok(cairn_next_step(in, DEADLINE));
    return offset_in(in, SHARE);
}

static void expect_offsets(pair ends, cairn_subscriber *named, int64_t first, int64_t second)
{
    publish(ends.out);
    assert_int_equal(next_offset(ends.in), first);
    assert_int_equal(next_offset(named), second);
}

SOLO(one_for_a_subscriber_comes_before_its_own_and_that_before_one_for_all)
{
    pair ends = pair_open(how, "live", "subscribers=2");
    cairn_subscriber *named;

    assert_ok(cairn_await_subscribers(ends.out, 1, DEADLINE));
    assert_ok(deploy("live", NULL, plus(1)));
    assert_ok(cairn_subscribe("live", NULL, "subscription=csym", &named));
    expect_offsets(ends, named, 1, 1);
    assert_int_equal(cairn_publisher_derivations(ends.out), 1);
    assert_ok(cairn_derive(named, "v", plus(2)));
    expect_offsets(ends, named, 1, 2);
    assert_ok(deploy("live", "csym", plus(3)));
    assert_ok(deploy("live", "1", plus(4)));
    assert_int_equal(offset_in(named, SHARE), 2);
    expect_offsets(ends, named, 4, 3);

    assert_ok(cairn_finish_step(named));
    assert_ok(cairn_subscriber_close(named));
    assert_ok(cairn_subscribe("live", NULL, "subscription=csym", &named));
    expect_offsets(ends, named, 4, 3);
    assert_ok(deploy("live", "csym", NULL));
    assert_ok(deploy("live", "1", NULL));
    expect_offsets(ends, named, 1, 1);
    assert_ok(deploy("live", NULL, NULL));
    expect_offsets(ends, named, 0, 0);
    assert_ok(cairn_finish_step(named));
    assert_ok(cairn_subscriber_close(named));
    pair_close(ends);
}

SOLO(a_bad_one_changes_nothing)
{
    assert_fails(deploy("live", NULL, plus(1)), CAIRN_NOT_FOUND, "has no live publisher");

    pair ends = pair_open(how, "live", NULL);

    assert_ok(deploy("live", NULL, plus(1)));
    publish(ends.out);
    assert_int_equal(next_offset(ends.in), 1);
    assert_fails(deploy("live", NULL, &(cairn_derivation){.where = "row >"}), CAIRN_INVALID,
                 "where:1:6");
    assert_fails(deploy("live", NULL, &(cairn_derivation){.where = "row[1] > 0"}), CAIRN_INVALID,
                 "where:1:");
    assert_fails(deploy("live", NULL, &(cairn_derivation){.from = "V"}), CAIRN_NOT_FOUND,
                 "has no array \"V\"");
    assert_fails(deploy("live", NULL, &(cairn_derivation){.function = "f"}), CAIRN_NOT_FOUND,
                 "has not registered a function \"f\"");
    assert_fails(deploy("live", "7", plus(2)), CAIRN_NOT_FOUND,
                 "no subscriber or subscription \"7\"");
    assert_fails(deploy("live", "1", NULL), CAIRN_NOT_FOUND, "nothing of that name is deployed");
    assert_ok(cairn_channel_deploy("live", NULL, "later",
                                   &(cairn_derivation){"w", .unchecked = true}, NULL));
    publish(ends.out);
    assert_int_equal(next_offset(ends.in), 1);
    assert_int_equal(variable_count(ends.in), 1);
    pair_close(ends);
}

enum {
    BACKLOG = 6,
    FURTHEST = 3, /* the step that a leaf has begun, while the other ranks are in step 1 */
};

/* Nothing public tells a rank that an order has come, before it begins another step. */
static bool has_order(cairn_subscriber *in)
{
    cm_loop_lock(fp_loop(&in->member));

    bool has = in->book.orders > 0;

    cm_loop_unlock(fp_loop(&in->member));
    return has;
}

static void write_ahead(cairn_publisher *out, turn now)
{
    if (now.step == BACKLOG) {
        await_cues("waiting", READERS);
        assert_ok(deploy("heat", NULL, plus(1)));
    }
    put_ramp(out, "v", SHARE, 0, SHARE, 0);
}

static void read_behind(cairn_subscriber *in, turn now)
{
    if (now.step == (now.rank == READERS - 2 ? FURTHEST : 1)) {
        cue("waiting");
        AWAIT(has_order(in));
    }
    assert_int_equal(offset_in(in, SHARE), now.step > FURTHEST);
}

static void it_counts_from_the_earliest_step_that_no_rank_has_begun(void **state)
{
    play(*state, (story){1, READERS, BACKLOG + 1, write_ahead, .read = read_behind});
}

static cairn_subscriber *join(const char *settings, const char *want)
{
    cairn_subscriber *in;

    assert_ok(cairn_subscribe_to("live", NULL, &(cairn_want){.name = want}, 1, settings, &in));
    return in;
}

/* Reads one step, and leaves. */
static int64_t visit(const char *settings)
{
    cairn_subscriber *in = join(settings, "*");
    int64_t offset = next_offset(in);

    assert_ok(cairn_finish_step(in));
    assert_ok(cairn_subscriber_close(in));
    return offset;
}

/* "v" is deployed for all, and for the subscription "own". That and "plain" are away at step 1. */
static void leave_log(const char *settings)
{
    cairn_publisher *out;

    assert_ok(cairn_publish("live", NULL, settings, &out));
    for (int step = 0; step < 5; step++)
        publish(out);
    assert_int_equal(visit("subscription=own"), 0);
    assert_int_equal(visit("subscription=plain"), 0);
    assert_ok(deploy("live", NULL, plus(1)));
    assert_ok(deploy("live", "own", plus(2)));
    assert_int_equal(visit("look=on control=off"), 0);
    assert_ok(cairn_publisher_close(out));
}

static void expect_unread_log(void)
{
    assert_int_equal(visit("subscription=own"), 2);
    assert_int_equal(visit("subscription=plain"), 1);
    assert_int_equal(visit("look=on"), 1);
    assert_int_equal(visit("look=on control=off"), 0);
}

SOLO(an_unread_log_is_the_rest_of_the_live_stream)
{
    (void)how;
    leave_log("subscribers=2");
    expect_unread_log();
    assert_int_equal(truncate("live.cairnlog/deployments", 600), 0);

    cairn_subscriber *in = join("subscription=own", "*");

    assert_fails(cairn_next_step(in, DEADLINE), CAIRN_CORRUPT, "live.cairnlog/deployments");
    (void)cairn_subscriber_close(in);
    assert_int_equal(visit("subscription=own control=off"), 0);
    assert_ok(cairn_channel_clean("live", true));
    assert_int_equal(access("live.cairnlog", F_OK), -1);
}

SOLO(a_run_that_aborts_leaves_them_too)
{
    cairn_publisher *out;

    assert_ok(cairn_publish("live", NULL, how->settings, &out));
    publish(out);
    assert_ok(deploy("live", NULL, plus(1)));
    assert_ok(cairn_publisher_abort(out, "it is a test"));
    assert_int_equal(visit("run=last"), 1);
}

static char samples[PATH_MAX];

/* The sample is what leave_log("subscribers=2") wrote. Never rewrite it. */
SOLO(a_stored_log_keeps_its_deployments)
{
    static const char *const files[] = {"run", "0.1", "deployments", "place.own", "place.plain"};
    char from[PATH_MAX + 32], to[32];

    (void)how;
    assert_int_equal(mkdir("live.cairnlog", S_IRWXU), 0);
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        snprintf(from, sizeof from, "%s/deployed/%s", samples, files[i]);
        snprintf(to, sizeof to, "live.cairnlog/%s", files[i]);
        copy_file(from, to);
    }
    expect_unread_log();
}

SOLO(a_kept_log_has_them_only_for_those_that_go_on)
{
    (void)how;
    leave_log("keep=on");
    assert_int_equal(visit("subscription=own"), 2);
    assert_int_equal(visit("subscription=plain"), 1);
    assert_int_equal(visit(NULL), 0);
    assert_int_equal(visit("subscription=new"), 0);
    assert_int_equal(visit("subscription=new"), 0);
}

SOLO(a_seek_after_the_run_has_closed_keeps_them)
{
    pair ends = pair_open(how, "live", "keep=on");

    assert_ok(deploy("live", NULL, plus(1)));
    publish(ends.out);
    assert_int_equal(next_offset(ends.in), 1);
    assert_ok(cairn_finish_step(ends.in));
    assert_ok(cairn_publisher_close(ends.out));
    for (int i = 0; i < 2; i++) {
        assert_ok(cairn_seek_step(ends.in, 0, DEADLINE));
        assert_int_equal(offset_in(ends.in, SHARE), 1);
    }
    assert_ok(cairn_subscriber_close(ends.in));
}

static void expect_told_to_declare(const char *want, const char *words)
{
    cairn_subscriber *in = join("look=on", want);

    assert_ok(cairn_next_step(in, DEADLINE));
    assert_fails(cairn_inquire(in, want, &(cairn_variable){0}), CAIRN_NOT_FOUND, words);
    assert_error_holds("a deployment in channel \"live\" needs");
    assert_ok(cairn_subscriber_close(in));
}

SOLO(one_that_would_break_a_subscriber_is_refused)
{
    const cairn_derivation filter = {"v", .with = "x", .where = "x < 3", .unchecked = true};
    cairn_publisher *out;

    assert_ok(cairn_publish("live", NULL, how->settings, &out));

    cairn_subscriber *in = join("subscription=narrow", "v"), *raw = join("control=off", "v");

    assert_ok(cairn_await_subscribers(out, 2, DEADLINE));
    assert_fails(deploy("live", NULL, &filter), CAIRN_INVALID, "(narrow, ");
    assert_error_holds("all of the source \"x\"");
    assert_ok(cairn_channel_deploy("live", NULL, "z", &filter, NULL));
    assert_fails(cairn_channel_deploy("live", "narrow", "z", &filter, NULL), CAIRN_INVALID,
                 "(narrow, ");
    assert_ok(deploy("live", NULL, plus(1)));
    publish(out);
    assert_int_equal(next_offset(in), 1);
    assert_int_equal(next_offset(raw), 0);
    assert_ok(cairn_subscriber_close(in));
    AWAIT(deploy("live", NULL, &filter) != CAIRN_INVALID ||
          !strstr(cairn_last_error(), "(narrow, "));
    assert_error_holds("the subscription \"narrow\", which is away,");
    expect_told_to_declare("z", "declare \"v\"");
    assert_ok(cairn_subscriber_close(raw));
    assert_ok(cairn_publisher_close(out));
}

static cairn_status deploy_text(const char *text)
{
    FILE *file = fopen("d.yaml", "w");

    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
    return cairn_channel_deploy_file("live", NULL, "d.yaml", NULL, NULL, NULL);
}

#define GOOD "derivations:\n  good: {from: v, kind: int8}\n"

SOLO(a_file_is_checked_whole_before_any_of_it_is_deployed)
{
    static const char *const bad[][2] = {
        {"", "is a map"},
        {"derivation: {}", "did you mean \"derivations\""},
        {"derivations: [v]", "must be a map"},
        {GOOD "  b: {from: v, wher: row}", "d.yaml:3:16: error: a derivation has no key \"wher\""},
        {GOOD "  b: {from: v, kind: real}", "float32"},
        {GOOD "  b: {from: v, output: sum, snippet: ;}", "must be declared under \"types\""},
        {GOOD "  b:\n    from: v\n    snippet: int a;\n      int b;", "YAML joins these lines"},
        {GOOD "  b: {from: v, where: row > high}", "d.yaml:3:3: error: cannot deploy \"b\""},
        {"types: struct {\n" GOOD, "d.yaml:1:1: error: types:1:"},
    };
    pair ends = pair_open(how, "live", NULL);
    const void *record;

    publish(ends.out);
    assert_int_equal(next_offset(ends.in), 0);
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_fails(deploy_text(bad[i][0]), CAIRN_INVALID, bad[i][1]);
    publish(ends.out);
    assert_int_equal(next_offset(ends.in), 0);
    assert_int_equal(variable_count(ends.in), 1);

    assert_ok(deploy_text("\xef\xbb\xbftypes: struct total { long sum; };\r\n" GOOD
                          "  sums:\r\n    from: v\r\n    with: [a=v, b=v]\r\n"
                          "    where: a + b < 10\r\n    output: total\r\n"
                          "    snippet: |\r\n      output.sum = sum(input.data);\r\n"));
    publish(ends.out);
    assert_int_equal(next_offset(ends.in), 0);
    assert_int_equal(variable_of(ends.in, "good").kind, CAIRN_INT8);
    assert_ok(cairn_get_record(ends.in, "sums", 0, NULL, &record));
    assert_int_equal(*(const int64_t *)record, 10);
    pair_close(ends);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        OVER_BOTH(all_ranks_change_at_the_same_step),
        REMOTELY(all_ranks_change_at_the_same_step),
        OVER_BOTH(one_for_a_subscriber_comes_before_its_own_and_that_before_one_for_all),
        OVER_BOTH(it_counts_from_the_earliest_step_that_no_rank_has_begun),
        OVER(shm, an_unread_log_is_the_rest_of_the_live_stream),
        OVER(shm, a_run_that_aborts_leaves_them_too),
        OVER(shm, a_stored_log_keeps_its_deployments),
        OVER(shm, a_kept_log_has_them_only_for_those_that_go_on),
        OVER_BOTH(a_seek_after_the_run_has_closed_keeps_them),
        OVER_BOTH(one_that_would_break_a_subscriber_is_refused),
        OVER_BOTH(a_bad_one_changes_nothing),
        OVER(shm, a_file_is_checked_whole_before_any_of_it_is_deployed),
    };

    if (!find_log_samples(samples))
        return 1;
    return RUN_SCENES(tests, argc, argv);
}
