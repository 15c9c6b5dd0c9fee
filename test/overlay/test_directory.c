/* The directory by which an overlay's nodes find each other. */
#include "stones/overlay/directory.h"
#include "test/support/disk.h"
#include "test/support/ranks.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A rank can pass for one on another host, or for another user. */
static bool elsewhere, stranger;

int __real_gethostname(char *name, size_t size);
uid_t __real_geteuid(void);

int __wrap_gethostname(char *name, size_t size)
{
    return elsewhere ? snprintf(name, size, "elsewhere") < 0 : __real_gethostname(name, size);
}

uid_t __wrap_geteuid(void)
{
    return __real_geteuid() + stranger;
}

static directory *open_with(const char *text)
{
    cm_settings settings;
    directory *made;

    assert_ok(cm_settings_read(text, &settings));
    assert_ok(directory_open("o", &settings, &made));
    return made;
}

static directory *open_locked(void)
{
    directory *made = open_with(NULL);

    assert_ok(directory_lock(made, "", true, DEADLINE));
    return made;
}

static void write_plan(directory *dir, const char *text, uint64_t version)
{
    parcel plan = {0};

    parcel_put_text(&plan, text);
    assert_ok(directory_write_plan(dir, &plan, version));
    parcel_clear(&plan);
}

static void assert_plan(directory *dir, const char *text, uint64_t version)
{
    parcel plan;
    uint64_t found;

    assert_ok(directory_read_plan(dir, &plan, &found));
    assert_int_equal(found, version);
    assert_string_equal(parcel_take_text(&plan), text);
    parcel_clear(&plan);
}

static node_card look(directory *dir, const char *node)
{
    node_card card;

    assert_ok(directory_look(dir, node, &card));
    return card;
}

static void put_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");

    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

static void a_run_leaves_nothing_behind(SCENE_STATE)
{
    directory *dir = open_with(NULL);
    parcel plan;
    uint64_t version;

    assert_int_equal(look(dir, "a").state, CAIRN_NODE_ABSENT);
    assert_status(directory_lock(dir, "", false, 0), CAIRN_NOT_FOUND);
    assert_error_holds("/o is not running");
    assert_status(directory_read_plan(dir, &plan, &version), CAIRN_NOT_FOUND);
    assert_status(directory_mark_stopping(dir), CAIRN_NOT_FOUND);
    assert_left("");

    assert_ok(directory_lock(dir, "", true, 0));
    assert_false(directory_has_running_node(dir));
    write_plan(dir, "first", 1);
    write_plan(dir, "second", 2);
    assert_ok(directory_claim(dir, "../a b", "its contact"));
    directory_unlock(dir);
    assert_string_equal(listing("o.run"), "cairn-node-%2E%2E%2Fa%20b cairn-plan");
    assert_int_equal(mode_of("o.run"), 0700);
    assert_int_equal(mode_of("o.run/cairn-plan"), 0600);
    assert_plan(dir, "second", 2);
    assert_ok(directory_mark_done(dir, 2));

    node_card card = look(dir, "../a b");

    assert_int_equal(card.state, CAIRN_NODE_RUNNING);
    assert_int_equal(card.pid, getpid());
    assert_int_equal(card.done, 2);
    assert_string_equal(card.contact, "its contact");
    assert_false(directory_is_stopping(dir));
    assert_ok(directory_mark_stopping(dir));
    assert_true(directory_is_stopping(dir));

    assert_ok(directory_lock(dir, "", false, 0));
    assert_true(directory_has_running_node(dir));
    assert_ok(directory_mark_left(dir));
    assert_int_equal(look(dir, "../a b").state, CAIRN_NODE_LEFT);
    assert_false(directory_has_running_node(dir));
    directory_remove(dir);
    directory_close(dir);
    assert_left("");
}

typedef struct tally {
    atomic_int inside, winners;
    int turns; /* only the lock guards it */
} tally;

enum {
    CROWD = 32,
    TURNS = 10
};

static void take_turn(tally *shared)
{
    assert_int_equal(atomic_fetch_add(&shared->inside, 1), 0);

    int turns = shared->turns;

    sched_yield();
    shared->turns = turns + 1;
    atomic_fetch_sub(&shared->inside, 1);
}

/* Holds the lock and the node "a". Its child, which must keep neither, outlives it if it can. */
static void hold_until_killed(const cairn_group *group, const void *arg)
{
    const int *lifeline = arg;
    directory *dir = open_locked();
    char byte;

    (void)group;
    write_plan(dir, "stale", 7);
    assert_ok(directory_claim(dir, "a", ""));
    assert_ok(directory_mark_stopping(dir));
    if (lifeline && fork() == 0) {
        directory_close(dir);
        close(lifeline[1]);
        cue("forked");
        _exit(read(lifeline[0], &byte, 1) != 0);
    }
    cue("held");
    await_cue("never");
}

static job *start_holder(const int *lifeline)
{
    job *holder = job_start(1, hold_until_killed, lifeline);

    await_cue("held");
    return holder;
}

static void race_for_a_node(const cairn_group *group, const void *arg)
{
    tally *shared = (tally *)arg;
    directory *dir = open_with(NULL);

    job_barrier(group);
    for (int turn = 0; turn < TURNS; turn++) {
        assert_ok(directory_lock(dir, "", true, DEADLINE));
        take_turn(shared);

        cairn_status status = directory_claim(dir, "a", "");

        if (status == CAIRN_OK)
            shared->winners++;
        else
            assert_status(status, CAIRN_IN_USE);
        directory_unlock(dir);
    }
    job_barrier(group);
    directory_close(dir);
}

static void a_crowd_takes_turns_after_a_killed_holder_and_one_gets_its_node(SCENE_STATE)
{
    tally *shared = scene_share(sizeof *shared);

    job_kill(start_holder(NULL), 0);
    job_run(CROWD, race_for_a_node, shared);
    assert_int_equal(shared->turns, CROWD * TURNS);
    assert_int_equal(shared->winners, 1);
    assert_string_equal(listing("o.run"), "cairn-node-a cairn-plan cairn-stop");
}

static void wait_in_vain(const cairn_group *group, const void *arg)
{
    directory *dir = open_with("patience=1ms");

    (void)group;
    assert_status(directory_lock(dir, "", true, 0), CAIRN_TIMED_OUT);
    assert_error_holds(arg);
    assert_status(directory_lock(dir, "", false, 0.05), CAIRN_TIMED_OUT);
    assert_int_equal(look(dir, "a").state, CAIRN_NODE_RUNNING);
    directory_close(dir);
}

static void a_stopped_holder_lives_and_is_named(SCENE_STATE)
{
    job *holder = start_holder(NULL);
    char words[64];

    snprintf(words, sizeof words, "for process %d on ", (int)job_pid(holder, 0));
    job_stop(holder, 0);
    job_run(1, wait_in_vain, words);
    assert_true(said(words) > 0);
    job_kill(holder, 0);
}

static void a_killed_run_is_forgotten_though_its_child_lives(SCENE_STATE)
{
    int lifeline[2];

    assert_int_equal(pipe(lifeline), 0);

    job *holder = start_holder(lifeline);
    directory *dir = open_with(NULL);

    await_cue("forked");
    assert_status(directory_lock(dir, "", true, 0), CAIRN_TIMED_OUT);
    job_kill(holder, 0);
    assert_int_equal(look(dir, "a").state, CAIRN_NODE_FAILED);
    assert_ok(directory_lock(dir, "", true, 0));
    assert_false(directory_has_running_node(dir));
    assert_plan(dir, "stale", 7);
    assert_ok(directory_reset(dir));
    assert_string_equal(listing("o.run"), "cairn-lock");
    directory_close(dir);
    close(lifeline[0]);
    close(lifeline[1]);
}

/* Odd ranks only visit, as a deployment does. */
static void come_and_go(const cairn_group *group, const void *arg)
{
    char node[16];

    snprintf(node, sizeof node, "n%d", group->rank);
    job_barrier(group);
    for (int turn = 0; turn < 10 * TURNS; turn++) {
        directory *dir = open_with(NULL);
        cairn_status status = directory_lock(dir, "", group->rank % 2 == 0, DEADLINE);

        if (group->rank % 2 == 0) {
            assert_ok(status);
            take_turn((tally *)arg);
            if (!directory_has_running_node(dir)) {
                assert_ok(directory_reset(dir));
                write_plan(dir, "plan", 1);
            }
            assert_ok(directory_claim(dir, node, ""));
            directory_unlock(dir);
            assert_plan(dir, "plan", 1);
            assert_ok(directory_lock(dir, "", false, DEADLINE));
            assert_ok(directory_mark_left(dir));
            if (!directory_has_running_node(dir))
                directory_remove(dir);
        } else if (status == CAIRN_OK) {
            take_turn((tally *)arg);
            assert_true(directory_has_running_node(dir));
        } else {
            assert_status(status, CAIRN_NOT_FOUND);
        }
        directory_close(dir);
    }
}

static void removal_races_with_joiners(SCENE_STATE)
{
    job_run(6, come_and_go, scene_share(sizeof(tally)));
    assert_left("");
}

static void mark_or_watch(const cairn_group *group, const void *arg)
{
    directory *dir = group->rank == 0 ? open_locked() : open_with(NULL);

    (void)arg;
    if (group->rank == 0)
        assert_ok(directory_claim(dir, "a", ""));
    job_barrier(group);
    for (uint64_t version = 1; group->rank == 0 && version <= 300; version++)
        assert_ok(directory_mark_done(dir, version));
    if (group->rank == 0)
        assert_ok(directory_mark_left(dir));

    node_card card;

    while ((card = look(dir, "a")).state == CAIRN_NODE_RUNNING)
        sched_yield();
    assert_int_equal(card.state, CAIRN_NODE_LEFT);
    assert_int_equal(card.done, 300);
    directory_close(dir);
}

static void a_card_that_changes_never_seems_missing_or_failed(SCENE_STATE)
{
    job_run(3, mark_or_watch, NULL);
}

/* Leaves a card and a lock as they seem from a host that cannot see this one's locks. */
static void live_elsewhere(const cairn_group *group, const void *arg)
{
    cairn_node *node;
    const char *contact;
    directory *dir = open_with(NULL);

    (void)group;
    (void)arg;
    elsewhere = true;
    assert_ok(cairn_node_open(NULL, &node));
    assert_ok(cairn_node_contact(node, &contact));
    assert_ok(directory_lock(dir, contact, true, 0));
    assert_ok(directory_claim(dir, "a", contact));
    assert_int_equal(link("o.run/cairn-lock", "lock"), 0);
    directory_close(dir);
    cue("held");
    await_cue("never");
}

static void *look_often(void *dir)
{
    for (int i = 0; i < 100; i++)
        assert_int_equal(look(dir, "a").state, CAIRN_NODE_RUNNING);
    return NULL;
}

static void find_it_running(const cairn_group *group, const void *arg)
{
    directory *dir = open_locked();
    pthread_t other;

    (void)group;
    assert_int_equal(pthread_create(&other, NULL, look_often, dir), 0);
    look_often(dir);
    pthread_join(other, NULL);
    if (arg) {
        assert_true(directory_has_running_node(dir));
        assert_status(directory_claim(dir, "a", ""), CAIRN_IN_USE);
        assert_error_holds("on elsewhere");
    }
    directory_close(dir);
}

static void outlive_it(const cairn_group *group, const void *arg)
{
    directory *dir = open_with(NULL);

    (void)group;
    (void)arg;
    assert_status(directory_lock(dir, "", true, 0.6), CAIRN_TIMED_OUT);
    assert_error_holds("on elsewhere");
    directory_close(dir);
    cue("refused");
    await_cue("killed");
    dir = open_locked();
    assert_int_equal(look(dir, "a").state, CAIRN_NODE_FAILED);
    assert_false(directory_has_running_node(dir));
    assert_ok(directory_claim(dir, "a", ""));
    directory_close(dir);
}

static void a_holder_on_another_host_is_asked(SCENE_STATE)
{
    job *holder = job_start(1, live_elsewhere, NULL);

    await_cue("held");
    job_run(1, find_it_running, "and it answers");
    job_stop(holder, 0);
    job_run(1, find_it_running, NULL);
    job_continue(holder, 0);
    assert_int_equal(rename("lock", "o.run/cairn-lock"), 0);

    job *heir = job_start(1, outlive_it, NULL);

    await_cue("refused");
    job_kill(holder, 0);
    cue("killed");
    job_finish(heir);
    assert_said("", 0);
}

static void assert_refused(const char *words)
{
    directory *dir = open_with(NULL);
    node_card card;
    parcel plan;
    uint64_t version;

    assert_status(directory_lock(dir, "", true, DEADLINE), CAIRN_INVALID);
    assert_error_holds(words);
    assert_status(directory_look(dir, "a", &card), CAIRN_INVALID);
    assert_status(directory_read_plan(dir, &plan, &version), CAIRN_INVALID);
    assert_status(directory_mark_stopping(dir), CAIRN_INVALID);
    directory_close(dir);
}

static void only_a_private_directory_will_do(SCENE_STATE)
{
    put_file("o.run", "a script");
    assert_refused("o.run is not a directory");
    assert_int_equal(unlink("o.run") | mkdir("real", 0700) | symlink("real", "o.run"), 0);
    assert_refused("o.run is a symbolic link");
    assert_int_equal(unlink("o.run") | rename("real", "o.run") | chmod("o.run", 0770), 0);
    assert_refused("o.run can be written to by other users");
    assert_int_equal(chmod("o.run", 0700), 0);
    stranger = true;
    assert_refused("o.run belongs to another user");
    stranger = false;
    assert_int_equal(entry_count("o.run"), 0);
}

static void files_that_are_not_ours_are_left_alone(SCENE_STATE)
{
    directory *dir = open_locked();

    write_plan(dir, "plan", 1);
    copy_file("o.run/cairn-plan", "o.run/cairn-plan.bak");
    put_file("o.run/lock", "");
    put_file("o.run/cairn-node-a", "notes");
    assert_int_equal(mkdir("o.run/cairn-results", 0700), 0);
    assert_int_equal(symlink("cairn-plan.bak", "o.run/cairn-link"), 0);
    assert_false(directory_has_running_node(dir));
    assert_status(directory_claim(dir, "a", ""), CAIRN_INVALID);
    assert_error_holds("cairn-node-a is in an overlay's way");
    assert_ok(directory_reset(dir));
    put_file("o.run/cairn-plan", "my plan");
    assert_status(directory_write_plan(dir, &(parcel){0}, 1), CAIRN_INVALID);
    directory_remove(dir);
    assert_string_equal(listing("o.run"),
                        "cairn-link cairn-node-a cairn-plan cairn-plan.bak cairn-results lock");
    put_file("o.run/cairn-lock", "my lock");
    assert_status(directory_lock(dir, "", true, DEADLINE), CAIRN_INVALID);
    directory_close(dir);
}

static void what_a_crash_cut_short_is_stale_and_another_version_is_refused(SCENE_STATE)
{
    assert_int_equal(mkdir("o.run", 0700), 0);
    put_file("o.run/cairn-lock", "");
    put_file("o.run/cairn-lock+", "cairn over");
    put_file("o.run/cairn-draft-0", "");
    put_file("o.run/cairn-node-a", "cairn overlay 1\n123");

    directory *dir = open_locked();
    node_card card;

    assert_int_equal(look(dir, "a").state, CAIRN_NODE_FAILED);
    assert_ok(directory_reset(dir));
    assert_string_equal(listing("o.run"), "cairn-lock");
    put_file("o.run/cairn-node-a", "cairn overlay 2\n");
    assert_status(directory_look(dir, "a", &card), CAIRN_UNSUPPORTED);
    assert_error_holds("another release");
    assert_true(directory_has_running_node(dir));
    directory_close(dir);
}

static void a_node_that_was_replaced_leaves_its_successor_alone(SCENE_STATE)
{
    directory *first = open_locked(), *second;

    assert_ok(directory_claim(first, "a", "first"));
    directory_unlock(first);
    assert_int_equal(unlink("o.run/cairn-node-a"), 0);
    second = open_locked();
    assert_ok(directory_claim(second, "a", "second"));
    assert_status(directory_mark_left(first), CAIRN_NOT_FOUND);
    directory_close(first);
    assert_int_equal(look(second, "a").state, CAIRN_NODE_RUNNING);
    directory_close(second);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENE(a_run_leaves_nothing_behind),
        SCENE(a_crowd_takes_turns_after_a_killed_holder_and_one_gets_its_node),
        SCENE(a_stopped_holder_lives_and_is_named),
        SCENE(a_killed_run_is_forgotten_though_its_child_lives),
        SCENE(removal_races_with_joiners),
        SCENE(a_card_that_changes_never_seems_missing_or_failed),
        SCENE(a_holder_on_another_host_is_asked),
        SCENE(only_a_private_directory_will_do),
        SCENE(files_that_are_not_ours_are_left_alone),
        SCENE(what_a_crash_cut_short_is_stale_and_another_version_is_refused),
        SCENE(a_node_that_was_replaced_leaves_its_successor_alone),
    };

    return RUN_SCENES(tests, argc, argv);
}
