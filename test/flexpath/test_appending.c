/* Publishers that go on in the log of earlier runs.
 *
 * Their stream is the same on any number of ranks, but for a stamp that tells the runs apart. The
 * sample "appended" is what `three_runs` wrote. Never rewrite it. */
#include "test/flexpath/side.h"
#include "test/support/samples.h"

#include <fcntl.h>
#include <ftw.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define APPEND "append=on "

enum {
    LENGTH = 60, /* of the arrays, which 1 to 6 ranks share evenly */
    MOST_STEPS = 32,
};

/* What a reader is to find in each step. */
static struct history {
    uint64_t end;
    uint64_t run[MOST_STEPS];
    uint64_t meshed[MOST_STEPS]; /* the step whose mesh is in force */
    int ranks[MOST_STEPS];
    uint64_t runs;
    int ranks_now;
    uint64_t wanted_steps; /* the next order's */
    bool remeshing;
} * story;

static char samples[PATH_MAX];

static uint64_t cell(uint64_t run, uint64_t step, size_t index)
{
    return run * 1000000 + step * 1000 + index;
}

static void put_share(const player *self, const char *name, uint64_t step)
{
    size_t shape = LENGTH, count = LENGTH / (size_t)self->group->size;
    size_t start = count * (size_t)self->group->rank;
    uint64_t cells[LENGTH];

    for (size_t i = 0; i < count; i++)
        cells[i] = cell(story->runs, step, start + i);
    assert_ok(cairn_put(self->publisher, name, CAIRN_UINT64, 1, &shape, &start, &count, cells));
}

static void write_story(player *self)
{
    cairn_publisher *out = self->publisher;

    for (uint64_t step = story->end; step < story->end + story->wanted_steps; step++) {
        assert_int_equal(cairn_publisher_step(out), step);
        assert_ok(cairn_begin_step(out, DEADLINE));
        put_share(self, "field", step);
        if (step == story->end && story->remeshing)
            put_share(self, "mesh", step);
        if (step == 0 && self->group->rank == self->group->size - 1) {
            assert_ok(cairn_put_attribute(out, "units", CAIRN_STRING, 1, "kelvin"));
            assert_ok(cairn_put_value(out, "seed", CAIRN_UINT64, &(uint64_t){42}));
        }
        if (step % 3 == 0)
            assert_ok(cairn_put_attribute(out, "phase", CAIRN_UINT64, 1, &step));
        assert_ok(cairn_put_value(out, "rank", CAIRN_INT32, &self->group->rank));
        assert_ok(cairn_end_step(out));
    }
}

static void foresee(int ranks, uint64_t steps, bool remeshing)
{
    for (uint64_t step = story->end; step < story->end + steps; step++) {
        story->run[step] = story->runs;
        story->ranks[step] = ranks;
        story->meshed[step] = remeshing ? story->end : story->meshed[step - 1];
    }
    story->end += steps;
}

static void go_on(side *pub, uint64_t steps, bool remeshing)
{
    story->wanted_steps = steps;
    story->remeshing = remeshing || story->end == 0;
    perform(pub, write_story);
    foresee(story->ranks_now, steps, story->remeshing);
}

static void begin_story(void)
{
    story = scene_share(sizeof *story);
}

/* The run must go on at `first`. */
static side *restart(int ranks, const char *settings, uint64_t first, uint64_t steps)
{
    side *pub = publisher("heat", ranks, settings);

    story->ranks_now = ranks;
    story->runs++;
    story->end = first;
    go_on(pub, steps, false);
    return pub;
}

static void check_array(cairn_subscriber *in, const char *name, uint64_t step)
{
    size_t blocks = (size_t)story->ranks[step];
    uint64_t cells[LENGTH];
    cairn_step_info info;
    cairn_variable array;
    cairn_block block;

    assert_ok(cairn_inquire_step(in, &info));
    assert_ok(cairn_inquire(in, name, &array));
    assert_int_equal(array.step, step);
    assert_int_equal(array.block_count, blocks);
    for (size_t i = 0; i < blocks; i++) {
        assert_ok(cairn_inquire_block(in, name, i, &block));
        assert_int_equal(block.start[0], i * LENGTH / blocks);
        assert_in_range(block.rank, 0, info.publisher_ranks - 1);
    }
    assert_ok(cairn_get(in, name, CAIRN_UINT64, 1, NULL, NULL, cells));
    for (size_t i = 0; i < LENGTH; i++)
        assert_int_equal(cells[i], cell(story->run[step], step, i));
}

/* It must have what was written only once from the step `since` on, and nothing else. */
static void check_step(cairn_subscriber *in, uint64_t step, uint64_t since)
{
    bool has_mesh = story->meshed[step] >= since;
    cairn_step_info info;
    const char *units;
    uint64_t number;
    int32_t rank;

    assert_ok(cairn_inquire_step(in, &info));
    assert_int_equal(info.number, step);
    assert_int_equal(info.variable_count, 4 + has_mesh + (since == 0));
    check_array(in, "field", step);
    if (has_mesh)
        check_array(in, "mesh", story->meshed[step]);
    if (since == 0) {
        assert_ok(cairn_get_value(in, "seed", CAIRN_UINT64, &number));
        assert_int_equal(number, 42);
    }
    assert_ok(cairn_get_string(in, "units", &units));
    assert_string_equal(units, "kelvin");
    assert_ok(cairn_get_value(in, "phase", CAIRN_UINT64, &number));
    assert_int_equal(number, step / 3 * 3);
    assert_ok(cairn_get_value(in, "rank", CAIRN_INT32, &rank));
    assert_int_equal(rank, 0);
}

static void follow(player *self)
{
    for (; self->next < story->end; self->next++) {
        assert_ok(cairn_next_step(self->subscriber, DEADLINE));
        check_step(self->subscriber, self->next, self->next);
    }
    assert_ok(cairn_finish_step(self->subscriber));
}

static void seek_everywhere(player *self)
{
    uint64_t first, end;

    assert_ok(cairn_kept_steps(self->subscriber, DEADLINE, &first, &end));
    assert_int_equal(first, 0);
    assert_int_equal(end, story->end);
    for (uint64_t step = end; step-- > 0;) {
        assert_ok(cairn_seek_step(self->subscriber, step, DEADLINE));
        check_step(self->subscriber, step, 0);
    }
    self->next = 1;
}

static void see_the_end(player *self)
{
    assert_status(cairn_next_step(self->subscriber, DEADLINE), CAIRN_END);
}

static void check_whole_log(int ranks)
{
    side *sub = subscriber("heat", ranks, NULL);

    assert_int_equal(inspect("heat").state, CAIRN_CHANNEL_KEPT);
    assert_int_equal(inspect("heat").end_step, story->end);
    perform(sub, follow);
    perform(sub, see_the_end);
    perform(sub, seek_everywhere);
    leave(sub);
}

static void cut_short(const char *path, off_t bytes)
{
    struct stat file;

    assert_int_equal(stat(path, &file), 0);
    assert_int_equal(truncate(path, file.st_size - bytes), 0);
}

static void a_restart_goes_on_after_a_close_and_says_nothing(SCENE_STATE)
{
    begin_story();
    leave(restart(2, APPEND, 0, 1));
    leave(restart(2, APPEND, 1, 4));
    leave(restart(2, APPEND, 5, 0));
    leave(restart(2, APPEND "first_step=5", 5, 3));
    assert_said("", 0);
    check_whole_log(2);
    assert_int_equal(clean("heat", false), CAIRN_IN_USE);
    assert_int_equal(clean("heat", true), CAIRN_OK);
    assert_left("");
}

static void a_restart_goes_on_after_the_last_whole_step_of_a_crash(SCENE_STATE)
{
    begin_story();
    job_kill(job_of(restart(2, "keep=on", 0, 6)), EVERY_RANK);
    cut_short("heat.cairnlog/1.0", 8);
    leave(restart(2, APPEND, 5, 3));
    assert_said("goes on at step 5, the first that is not whole", 1);
    assert_said("has of steps 5 to 5 stays there, but is superseded", 1);
    check_whole_log(1);
}

static void a_step_that_a_power_cut_zeroed_is_not_whole(SCENE_STATE)
{
    struct stat file;

    begin_story();
    job_kill(job_of(restart(2, APPEND, 0, 4)), EVERY_RANK);
    assert_int_equal(stat("heat.cairnlog/1.0", &file), 0);
    cut_short("heat.cairnlog/1.0", 128);
    assert_int_equal(truncate("heat.cairnlog/1.0", file.st_size), 0);
    leave(restart(3, APPEND, 3, 2));
    assert_said("has of steps 3 to 3 stays there", 1);
    check_whole_log(1);
}

static void a_restart_from_a_checkpoint_supersedes_steps_and_destroys_none(SCENE_STATE)
{
    begin_story();
    leave(restart(2, APPEND, 0, 8));

    struct history before = *story;

    leave(restart(2, APPEND "first_step=5", 5, 5));
    assert_said("goes on at step 5, as first_step says", 1);
    assert_said("has of steps 5 to 7 stays there", 1);
    leave(restart(2, APPEND "first_step=4", 4, 2));
    check_whole_log(1);
    leave(restart(2, APPEND "first_step=9", 6, 1));
    assert_said("goes on at step 6, where its log ends, though first_step is 9", 1);
    leave(restart(1, APPEND "first_step=0", 0, 2));
    check_whole_log(1);

    for (char run[] = "heat.cairnlog/4.cairnlog", *digit = strchr(run, '4'); *digit > '0'; --*digit)
        assert_int_equal(rename(run, digit), 0);
    *story = before;
    check_whole_log(1);
}

/* The second run has more ranks and a new mesh, and the third has fewer. */
static side *three_runs(void)
{
    job_kill(job_of(restart(2, APPEND, 0, 4)), EVERY_RANK);

    side *pub = restart(5, APPEND, 4, 0);

    go_on(pub, 4, true);
    leave(pub);
    return restart(3, APPEND "first_step=7 window=4KiB", 7, 3);
}

static void a_live_subscriber_gets_the_steps_of_runs_on_other_numbers_of_ranks(SCENE_STATE)
{
    begin_story();

    side *pub = three_runs(), *sub = subscriber("heat", 2, NULL);

    assert_said("had 5 ranks and now has 3", 1);
    assert_int_equal(inspect("heat").first_step, 0);
    perform(sub, follow);
    perform(sub, seek_everywhere);
    go_on(pub, 2, false);
    perform(sub, follow);
    leave(sub);
    leave(pub);
    check_whole_log(3);
    leave(restart(1, APPEND, 12, 2));
    check_whole_log(1);
}

static void read_a_step(player *self)
{
    assert_ok(cairn_next_step(self->subscriber, DEADLINE));
    check_step(self->subscriber, self->next, self->next);
    self->next++;
}

static void a_subscriber_among_earlier_steps_turns_to_the_log(SCENE_STATE)
{
    begin_story();

    side *pub = three_runs(), *sub = subscriber("heat", 2, NULL);

    perform(sub, read_a_step);
    job_kill(job_of(pub), EVERY_RANK);
    perform(sub, follow);
    read_until_refused(sub, DEADLINE);
    assert_refused(sub, CAIRN_PEER_LOST, "the last whole step was 9");
    assert_null(strstr(player_of(sub, 1)->error, "memory"));
    assert_unanimous(sub);
    leave(sub);
}

static void read_every_third(player *self)
{
    for (uint64_t step = 0; step < story->end; step += 3) {
        assert_ok(cairn_next_step(self->subscriber, DEADLINE));
        check_step(self->subscriber, step, step ? step - 2 : 0);
    }
}

static void one_that_skips_steps_misses_nothing_that_lasts(SCENE_STATE)
{
    begin_story();

    side *pub = three_runs();

    for (int live = 1; live >= 0; live--) {
        side *sub = subscriber("heat", 1, "every=3");

        perform(sub, read_every_third);
        leave(sub);
        if (live)
            leave(pub);
    }
}

static void a_reader_stays_with_the_run_that_it_opened(SCENE_STATE)
{
    begin_story();
    leave(restart(2, APPEND, 0, 6));

    struct history before = *story;
    side *sub = subscriber("heat", 2, NULL);

    perform(sub, read_a_step);
    leave(restart(3, APPEND "first_step=2", 2, 7));
    *story = before;
    perform(sub, follow);
    perform(sub, seek_everywhere);
    leave(sub);
}

static void resume_at_four(player *self)
{
    assert_ok(cairn_next_step(self->subscriber, DEADLINE));
    check_step(self->subscriber, 4, 0);
    self->next = 5;
}

static void a_subscription_resumes_where_its_steps_were_superseded(SCENE_STATE)
{
    begin_story();
    leave(restart(2, APPEND, 0, 6));

    side *sub = subscriber("heat", 1, "subscription=plots");

    perform(sub, follow);
    leave(sub);
    for (int live = 1; live >= 0; live--) {
        side *pub = restart(2, APPEND "first_step=4", 4, 4);

        if (!live)
            leave(pub);
        sub = subscriber("heat", 1, "subscription=plots");
        perform(sub, resume_at_four);
        perform(sub, follow);
        leave(sub);
        if (live)
            leave(pub);
    }
}

static void a_damaged_earlier_step_costs_the_subscriber_and_not_the_publisher(SCENE_STATE)
{
    begin_story();
    leave(restart(2, APPEND, 0, 4));

    side *pub = restart(2, APPEND, 4, 1);

    assert_int_equal(truncate("heat.cairnlog/1.0", 100), 0);
    for (int skips = 0; skips < 2; skips++) {
        side *sub = subscriber("heat", 1, skips ? "every=2" : NULL);

        read_until_refused(sub, DEADLINE);
        assert_refused(sub, CAIRN_EVICTED, "heat.cairnlog: 1.0 is damaged");
        leave(sub);
    }
    go_on(pub, 1, false);
    leave(pub);
}

static void be_refused(const cairn_group *group, const void *words)
{
    cairn_publisher *pub;

    assert_int_not_equal(cairn_publish("heat", group, APPEND, &pub), CAIRN_OK);
    assert_error_holds(words);
}

static void a_restart_that_is_refused_changes_nothing(SCENE_STATE)
{
    begin_story();
    leave(restart(1, APPEND, 0, 2));
    leave(restart(1, APPEND, 2, 2));

    side *pub = restart(1, APPEND, 4, 2);

    job_run(2, be_refused, "is publishing it");
    leave(pub);
    assert_int_equal(rename("heat.cairnlog/1.cairnlog", "away"), 0);
    job_run(2, be_refused, "the card 1.cairnlog/run is missing");
    assert_int_equal(rename("away", "heat.cairnlog/1.cairnlog"), 0);
    assert_string_equal(listing("heat.cairnlog"), "0.0 0.once 1.cairnlog 2.cairnlog run");

    /* As a restart that died before it had written its card leaves it. */
    assert_int_equal(mkdir("heat.cairnlog/3.cairnlog", S_IRWXU), 0);
    check_whole_log(1);
    leave(restart(1, APPEND, 6, 1));
    check_whole_log(1);
}

static size_t sample_length;

static int copy_entry(const char *path, const struct stat *about, int type, struct FTW *walk)
{
    char to[PATH_MAX];

    (void)about, (void)walk;
    snprintf(to, sizeof to, "heat.cairnlog%s", path + sample_length);
    if (type == FTW_D)
        return mkdir(to, S_IRWXU);
    copy_file(path, to);
    return 0;
}

static void copy_sample(const char *name)
{
    char from[PATH_MAX + 32];

    sample_length = (size_t)snprintf(from, sizeof from, "%s/%s", samples, name);
    assert_int_equal(nftw(from, copy_entry, 4, 0), 0);
}

static void the_stored_sample_is_read_whole_and_appended_to(SCENE_STATE)
{
    begin_story();
    copy_sample("appended");
    story->runs = 1;
    foresee(2, 4, true);
    story->runs = 2;
    foresee(5, 3, true);
    story->runs = 3;
    foresee(3, 3, false);
    check_whole_log(1);
    leave(restart(2, APPEND, 10, 2));
    check_whole_log(1);
}

static void add_a_step(player *self)
{
    assert_int_equal(cairn_publisher_step(self->publisher), 5);
    assert_ok(cairn_begin_step(self->publisher, DEADLINE));
    assert_ok(cairn_put_value(self->publisher, "time", CAIRN_FLOAT64, &(double){1.25}));
    assert_ok(cairn_end_step(self->publisher));
}

/* test_sample.c has the rest of what that sample holds. */
static void read_old_and_new(player *self)
{
    cairn_subscriber *in = self->subscriber;
    const char *units;
    float mesh[4];
    double time;

    for (int step = 2; step <= 5; step++) {
        assert_ok(cairn_next_step(in, DEADLINE));
        assert_ok(cairn_get_value(in, "time", CAIRN_FLOAT64, &time));
        assert_true(time == 0.25 * step);
    }
    assert_ok(cairn_seek_step(in, 5, DEADLINE));
    assert_ok(cairn_get_string(in, "units", &units));
    assert_string_equal(units, "kelvin");
    assert_ok(cairn_get(in, "mesh", CAIRN_FLOAT32, 1, NULL, NULL, mesh));
    assert_memory_equal(mesh, ((float[]){0, 0.5F, 1, 1.5F}), sizeof mesh);
    see_the_end(self);
}

static void a_version_1_log_of_unread_steps_is_appended_to_and_becomes_kept(SCENE_STATE)
{
    copy_sample("version-1");

    side *pub = publisher("heat", 1, APPEND);

    perform(pub, add_a_step);
    leave(pub);
    assert_int_equal(inspect("heat").state, CAIRN_CHANNEL_KEPT);

    side *sub = subscriber("heat", 1, NULL);

    perform(sub, read_old_and_new);
    leave(sub);
}

static void count_from_three(player *self)
{
    self->next = cairn_publisher_step(self->publisher);
    assert_int_equal(self->next, 3);
}

static void a_version_1_kept_log_is_appended_to(SCENE_STATE)
{
    copy_sample("kept");

    side *pub = publisher("heat", 1, APPEND);

    perform(pub, count_from_three);
    write_steps(pub, 4);
    end_together(pub, subscriber("heat", 2, NULL), 0, 7);
    read_to_end(subscriber("heat", 1, NULL), 0, 7);
}

static void go_on_from_the_log(player *self)
{
    self->next = cairn_publisher_step(self->publisher);
}

static void the_spilled_steps_of_a_crash_are_appended_to(SCENE_STATE)
{
    side *pub = publisher("heat", 2, TIGHT);

    write_steps(pub, 12);
    job_kill(job_of(pub), EVERY_RANK);

    uint64_t spilled = inspect("heat").end_step;

    assert_in_range(spilled, 12 - HELD, 10);
    pub = publisher("heat", 2, APPEND);
    perform(pub, go_on_from_the_log);
    write_steps(pub, 3);
    end_together(pub, subscriber("heat", 3, NULL), 0, spilled + 3);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENE(a_restart_goes_on_after_a_close_and_says_nothing),
        SCENE(a_restart_goes_on_after_the_last_whole_step_of_a_crash),
        SCENE(a_step_that_a_power_cut_zeroed_is_not_whole),
        SCENE(a_restart_from_a_checkpoint_supersedes_steps_and_destroys_none),
        SCENES_OVER_BOTH(a_live_subscriber_gets_the_steps_of_runs_on_other_numbers_of_ranks),
        SCENES_OVER_BOTH(a_subscriber_among_earlier_steps_turns_to_the_log),
        SCENE(one_that_skips_steps_misses_nothing_that_lasts),
        SCENE(a_reader_stays_with_the_run_that_it_opened),
        SCENE(a_subscription_resumes_where_its_steps_were_superseded),
        SCENE(a_damaged_earlier_step_costs_the_subscriber_and_not_the_publisher),
        SCENE(a_restart_that_is_refused_changes_nothing),
        SCENE(the_stored_sample_is_read_whole_and_appended_to),
        SCENE(a_version_1_log_of_unread_steps_is_appended_to_and_becomes_kept),
        SCENE(the_spilled_steps_of_a_crash_are_appended_to),
        SCENE(a_version_1_kept_log_is_appended_to),
    };

    if (!find_log_samples(samples))
        return 1;
    return RUN_SCENES(tests, argc, argv);
}
