/* Opening and closing many times leaves nothing behind in a process. */
#include "test/flexpath/side.h"

#include <stdio.h>
#include <string.h>

enum {
    WARM_UP = 20,
    ROUNDS = 200,
    /* The C library and the sanitizers map some memory as they go; a leak maps some each round. */
    SPARE_MAPPINGS = ROUNDS * 3 / 4,
};

typedef struct holdings {
    int descriptors, threads, segments, mappings;
} holdings;

/* AddressSanitizer keeps freed blocks mapped, by default for 256 MB, which would look like growth.
 */
const char *__asan_default_options(void)
{
    return "quarantine_size_mb=16";
}

static holdings take_stock(void)
{
    holdings now = {entry_count("/proc/self/fd"), entry_count("/proc/self/task"), 0, 0};
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[4352];

    assert_non_null(maps);
    for (; fgets(line, sizeof line, maps); now.mappings++)
        now.segments += strstr(line, "/memfd:") != NULL;
    fclose(maps);
    return now;
}

/* A thread that has been joined may be listed a moment longer. */
static void assert_no_more_than(holdings before)
{
    AWAIT(take_stock().descriptors <= before.descriptors);
    AWAIT(take_stock().threads <= before.threads);
    AWAIT(take_stock().segments <= before.segments);
    assert_in_range(take_stock().mappings, 0, before.mappings + SPARE_MAPPINGS);
}

static void repeat_without_growth(const cairn_group *group,
                                  void (*round)(const cairn_group *group, uint64_t index))
{
    holdings before = {0};

    for (uint64_t index = 0; index < WARM_UP + ROUNDS; index++) {
        if (index == WARM_UP)
            before = take_stock();
        round(group, index);
    }
    assert_no_more_than(before);
}

static void read_run(player *in, uint64_t index)
{
    static char last_run[32];

    assert_ok(play_read(in, CAIRN_WAIT));
    assert_ok(play_read(in, CAIRN_WAIT));
    assert_int_equal(in->first, 0);
    assert_int_equal(in->author, index);
    assert_string_not_equal(in->run, last_run);
    memcpy(last_run, in->run, sizeof last_run);
}

static void end_run(player *in)
{
    assert_status(cairn_next_step(in->subscriber, CAIRN_WAIT), CAIRN_END);
    assert_ok(cairn_subscriber_close(in->subscriber));
}

/* Rank 0 publishes, and rank 1 subscribes; a lone rank does both. Some runs go through a log. */
static void play_run(const cairn_group *group, uint64_t index)
{
    const cairn_group alone = {.size = 1};
    bool writes = group->rank == 0, reads = group->rank == group->size - 1, logged = index % 8 == 1;
    player out = {.group = &alone, .author = index}, in = {.group = &alone};

    if (writes) {
        assert_ok(cairn_publish("heat", NULL, NULL, &out.publisher));
        assert_ok(play_write(&out, CAIRN_WAIT));
        assert_ok(play_write(&out, CAIRN_WAIT));
    }
    if (writes && logged)
        assert_ok(cairn_publisher_close(out.publisher));
    job_barrier(group);
    if (reads) {
        assert_ok(cairn_subscribe("heat", NULL, NULL, &in.subscriber));
        read_run(&in, index);
    }
    job_barrier(group);
    if (writes && !logged)
        assert_ok(cairn_publisher_close(out.publisher));
    if (reads)
        end_run(&in);
    job_barrier(group);
}

static void reopen(const cairn_group *group, const void *arg)
{
    (void)arg;
    repeat_without_growth(group, play_run);
    assert_int_equal(take_stock().segments, 0);
}

static void one_process_reopens_a_name_hundreds_of_times(SCENE_STATE)
{
    job_run(1, reopen, NULL);
    assert_left("");
}

static void two_processes_reopen_a_name_hundreds_of_times(SCENE_STATE)
{
    job_run(2, reopen, NULL);
    assert_said("set aside", 0);
    assert_left("");
}

/* Each subscriber reads one step, and leaves the next to its successor. */
static void visit(const cairn_group *group, uint64_t index)
{
    player in = {.group = group};
    cairn_channel_info info;

    assert_ok(cairn_subscribe("heat", NULL, NULL, &in.subscriber));
    assert_ok(play_read(&in, CAIRN_WAIT));
    assert_int_equal(in.first, index);
    AWAIT(cairn_channel_inspect("heat", &info) == CAIRN_OK && info.first_step > index);
    assert_ok(cairn_subscriber_close(in.subscriber));
}

static void visit_often(const cairn_group *group, const void *arg)
{
    (void)arg;
    repeat_without_growth(group, visit);
}

static holdings unvisited;

static void note_holdings(player *self)
{
    (void)self;
    unvisited = take_stock();
}

static void check_holdings(player *self)
{
    (void)self;
    assert_no_more_than(unvisited);
}

static void a_publisher_keeps_nothing_of_subscribers_that_came_and_went(SCENE_STATE)
{
    side *pub = publisher("heat", 1, NULL);

    write_steps(pub, WARM_UP + ROUNDS);
    perform(pub, note_holdings);
    job_run(1, visit_often, NULL);
    perform(pub, check_holdings);
    leave(pub);
    assert_said("", 0);
    assert_left("");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENE(one_process_reopens_a_name_hundreds_of_times),
        SCENES_OVER_BOTH(two_processes_reopen_a_name_hundreds_of_times),
        SCENES_OVER_BOTH(a_publisher_keeps_nothing_of_subscribers_that_came_and_went),
    };

    return RUN_SCENES(tests, argc, argv);
}
