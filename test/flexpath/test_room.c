/* A store or a log that has no more room. */
#include "test/flexpath/side.h"

#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define SHORT_LOG "log_limit=256KiB "

enum {
    LOG_LIMIT = 256 << 10,
    STEP_BYTES = CELLS * sizeof(uint64_t),
    DISK_BYTES = 1 << 20,
};

static void a_step_larger_than_the_budget_is_published_all_the_same(SCENE_STATE)
{
    side *pub = publisher("heat", 2, "budget=1KiB patience=forever");
    side *sub = subscriber("heat", 3, NULL);

    await_subscribers("heat", 1);
    write_until_refused(pub, 0);
    assert_refused(pub, CAIRN_TIMED_OUT, "room in channel");
    assert_int_equal(player_of(pub, 0)->next, 2);
    write_steps(meanwhile(pub), 18);
    read_steps(sub, 0, 20);
    assert_left("heat.cairn");
    end_together(pub, sub, 20, 20);
}

/* Returns how many steps were published. */
static uint64_t fill_unwatched(side *pub, const char *cause)
{
    for (int again = 0; again < 2; again++) {
        write_until_refused(pub, CAIRN_WAIT);
        assert_refused(pub, CAIRN_LIMIT, cause);
        assert_refused(pub, CAIRN_LIMIT, "/heat.cairnlog/");
    }
    return player_of(pub, 0)->next;
}

static void a_full_log_is_an_error_with_no_subscriber_and_loses_nothing(SCENE_STATE)
{
    side *pub = publisher("heat", 2, TIGHT SHORT_LOG);
    uint64_t steps = fill_unwatched(pub, "has reached log_limit (262144 bytes)");

    assert_in_range(steps, LOG_LIMIT / STEP_BYTES / 2, LOG_LIMIT / STEP_BYTES + HELD);
    assert_true(inspect("heat").log_bytes <= 2 * (uint64_t)LOG_LIMIT);
    leave(pub);
    read_to_end(subscriber("heat", 3, NULL), 0, steps);
}

static void a_publisher_with_a_full_log_goes_on_once_a_subscriber_reads(SCENE_STATE)
{
    side *pub = publisher("heat", 1, TIGHT SHORT_LOG);
    uint64_t steps = fill_unwatched(pub, "log_limit");
    side *sub = subscriber("heat", 2, NULL);

    await_subscribers("heat", 1);
    write_steps(meanwhile(pub), 40);
    end_together(pub, sub, 0, steps + 40);
    assert_left("");
}

static void wait_for_a_stopped_subscriber(const char *settings, const char *cause)
{
    side *pub = publisher("heat", 1, settings), *sub = subscriber("heat", 1, NULL);

    await_subscribers("heat", 1);
    job_stop(job_of(sub), EVERY_RANK);
    write_steps(meanwhile(pub), 100);
    await_said(cause);
    assert_true(player_of(pub, 0)->next < 100);
    job_continue(job_of(sub), EVERY_RANK);
    read_steps(sub, 0, 100);
    await_consumed("heat", 100);
    end_together(pub, sub, 100, 100);
    assert_left("");
}

static void a_full_log_makes_the_publisher_wait_for_its_subscriber(SCENE_STATE)
{
    wait_for_a_stopped_subscriber(TIGHT HASTY SHORT_LOG, "has reached log_limit");
}

/* Where no file system can be mounted, statvfs() tells of a small one that holds just the log. */
static bool pretending;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
int __real_statvfs(const char *path, struct statvfs *disk);
int __wrap_statvfs(const char *path, struct statvfs *disk);

int __wrap_statvfs(const char *path, struct statvfs *disk)
{
    if (!pretending)
        return __real_statvfs(path, disk);

    size_t used = directory_bytes(path);

    *disk = (struct statvfs){.f_frsize = 1,
                             .f_blocks = DISK_BYTES,
                             .f_bavail = used < DISK_BYTES ? DISK_BYTES - used : 0};
    return 0;
}
/* NOLINTEND(bugprone-reserved-identifier) */

static bool map_id(const char *file, const char *text, unsigned id)
{
    FILE *map = fopen(file, "w");

    if (!map)
        return false;
    if (text)
        fputs(text, map);
    else
        fprintf(map, "%u %u 1", id, id);
    return fclose(map) == 0;
}

static bool get_own_mounts(void)
{
    unsigned user = getuid(), group = getgid();

    if (unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0)
        return unshare(CLONE_NEWNS) == 0;
    return map_id("/proc/self/setgroups", "deny", 0) && map_id("/proc/self/uid_map", NULL, user) &&
           map_id("/proc/self/gid_map", NULL, group);
}

/* A user namespace may be granted without the right to do anything in it, and cannot be left. */
static void try_mounting(const cairn_group *group, const void *arg)
{
    char here[4096], options[32];

    (void)group;
    snprintf(options, sizeof options, "size=%d", DISK_BYTES);
    *(bool *)arg = getcwd(here, sizeof here) && get_own_mounts() &&
                   mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
                   mount("small", here, "tmpfs", 0, options) == 0 && chdir(here) == 0;
}

typedef struct trial {
    void (*run)(void);
    bool can_mount;
} trial;

static void direct_on_a_small_disk(const cairn_group *group, const void *arg)
{
    const trial *plan = arg;
    bool mounted = false;

    if (plan->can_mount)
        try_mounting(group, &mounted);
    assert_int_equal(mounted, plan->can_mount);
    pretending = !mounted;
    plan->run();
}

static void on_a_small_disk(void (*run)(void))
{
    bool *can_mount = scene_share(sizeof *can_mount);

    job_run(1, try_mounting, can_mount);
    print_message("The small disk is %s.\n", *can_mount ? "a tmpfs" : "simulated");
    job_run(1, direct_on_a_small_disk, &(trial){run, *can_mount});
}

static void fill_the_disk_unwatched(void)
{
    side *pub = publisher("heat", 1, TIGHT);
    uint64_t steps = fill_unwatched(pub, "is nearly full");

    assert_in_range(steps, DISK_BYTES / STEP_BYTES / 2, DISK_BYTES / STEP_BYTES);
    leave(pub);
    assert_true(directory_bytes("heat.cairnlog") <= DISK_BYTES);
    read_to_end(subscriber("heat", 2, NULL), 0, steps);
}

static void a_nearly_full_disk_is_an_error_with_no_subscriber_and_loses_nothing(SCENE_STATE)
{
    on_a_small_disk(fill_the_disk_unwatched);
}

static void write_if_there_is_room(player *self)
{
    cairn_status status = play_write(self, CAIRN_WAIT);

    if (status == CAIRN_OK)
        return;
    assert_status(status, CAIRN_LIMIT);
    assert_error_holds("is nearly full");
    cue("full");
}

static void fill_the_disk_from_several_ranks(void)
{
    side *pub = publisher("heat", 3, TIGHT);

    do {
        for (int rank = 0; rank < 3; rank++)
            perform(only(pub, rank), write_if_there_is_room);
    } while (!cue_count("full"));

    uint64_t steps = player_of(pub, 0)->next;

    for (int rank = 1; rank < 3; rank++)
        steps = player_of(pub, rank)->next < steps ? player_of(pub, rank)->next : steps;
    try_to_leave(pub);
    assert_int_equal(inspect("heat").state, CAIRN_CHANNEL_UNREAD);
    read_to_end(subscriber("heat", 2, NULL), 0, steps);
}

static void ranks_that_share_a_nearly_full_disk_lose_nothing(SCENE_STATE)
{
    on_a_small_disk(fill_the_disk_from_several_ranks);
}

static void fill_the_disk_watched(void)
{
    wait_for_a_stopped_subscriber(TIGHT HASTY, "is nearly full");
}

static void a_nearly_full_disk_makes_the_publisher_wait_for_its_subscriber(SCENE_STATE)
{
    on_a_small_disk(fill_the_disk_watched);
}

static void a_queue_limit_holds_the_publisher_back(SCENE_STATE)
{
    side *pub = publisher("heat", 2, "queue_limit=3 patience=60s"),
         *sub = subscriber("heat", 2, NULL);

    await_subscribers("heat", 1);
    write_steps(pub, 4);
    write_until_refused(pub, 0.05);
    assert_refused(pub, CAIRN_TIMED_OUT, "finishes step 0");
    assert_int_equal(player_of(pub, 0)->next, 4);
    read_steps(sub, 0, 2);
    write_steps(pub, 2);
    write_until_refused(pub, 0.05);
    assert_int_equal(player_of(pub, 1)->next, 6);
    end_together(pub, sub, 2, 6);
}

static void a_queue_limit_waits_for_no_stopped_subscriber(SCENE_STATE)
{
    side *pub = publisher("heat", 1, HASTY "queue_limit=1"), *sub = subscriber("heat", 1, NULL);

    await_subscribers("heat", 1);
    write_steps(pub, 9);
    assert_said("goes on past queue_limit", 1);
    end_together(pub, sub, 0, 9);
}

static void only_the_reserve_is_kept_for_nobody(SCENE_STATE)
{
    side *pub = publisher("heat", 2, "subscribers=0 reserve=3");

    write_steps(pub, 10);

    side *sub = subscriber("heat", 2, NULL);

    await_subscribers("heat", 1);
    write_steps(pub, 5);
    end_together(pub, sub, 7, 15);
}

static void expect_suggestion(player *self)
{
    const char *text;

    (void)self;
    assert_ok(cairn_channel_suggestion("heat", &text));
    assert_string_equal(text, "flow=drop-oldest");
    assert_ok(cairn_channel_suggestion("none", &text));
    assert_string_equal(text, "");
}

static void a_skipping_subscriber_loses_what_is_past_the_queue_limit(SCENE_STATE)
{
    side *pub = publisher("heat", 1, "queue_limit=2 suggest=drop-oldest"),
         *sub = subscriber("heat", 1, "flow=drop-oldest");

    perform(sub, expect_suggestion);
    await_subscribers("heat", 1);
    write_steps(pub, 20);
    read_until_refused(meanwhile(sub), CAIRN_WAIT);
    leave(pub);
    settle(sub);
    assert_int_equal(player_of(sub, 0)->status, CAIRN_END);
    assert_int_equal(player_of(sub, 0)->next, 20);
    assert_in_range(player_of(sub, 0)->count, 3, 5);
    leave(sub);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENES_OVER_BOTH(a_step_larger_than_the_budget_is_published_all_the_same),
        SCENE(a_full_log_is_an_error_with_no_subscriber_and_loses_nothing),
        SCENES_OVER_BOTH(a_publisher_with_a_full_log_goes_on_once_a_subscriber_reads),
        SCENES_OVER_BOTH(a_full_log_makes_the_publisher_wait_for_its_subscriber),
        SCENE(a_nearly_full_disk_is_an_error_with_no_subscriber_and_loses_nothing),
        SCENES_OVER_BOTH(a_nearly_full_disk_makes_the_publisher_wait_for_its_subscriber),
        SCENE(ranks_that_share_a_nearly_full_disk_lose_nothing),
        SCENES_OVER_BOTH(a_queue_limit_holds_the_publisher_back),
        SCENE(only_the_reserve_is_kept_for_nobody),
        SCENE(a_queue_limit_waits_for_no_stopped_subscriber),
        SCENE(a_skipping_subscriber_loses_what_is_past_the_queue_limit),
    };

    return RUN_SCENES(tests, argc, argv);
}
