/* The store stone: acknowledgements, windows, and the way to disk and back. */
#include "stones/store/store.h"
#include "test/stones/graph.h"

#include <cairn/records.h>

#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct reader {
    sink end;
    cairn_store_reader *handle;
    atomic_bool acks; /* each event, as it comes */
} reader;

static cairn_node *node;
static cairn_stone *keeper;

static void open_store(const char *node_settings, const char *settings)
{
    node = open_node(node_settings);
    assert_ok(cairn_store_create(node, "store", "log", settings, &keeper));
}

static void on_stored(cairn_event *event, void *arg)
{
    reader *self = arg;
    uint64_t number = cairn_event_number(event);

    assert_int_equal(number, ((const sample *)cairn_event_record(event))->index);
    if (self->acks)
        assert_ok(cairn_store_ack(self->handle, number));
}

/* The reader must be sent `first` first. */
static void attach(reader *self, const char *name, uint64_t first)
{
    self->end.then = on_stored;
    self->end.next[0] = first;
    assert_ok(cairn_store_attach(keeper, sink_open(&self->end, node, name), &self->handle));
}

/* How many events the reader has, once the store has sent all that it will. */
static size_t sent_to(reader *self)
{
    assert_ok(cairn_node_drain(node, CAIRN_WAIT));
    return self->end.count;
}

static void catch_up(reader *self)
{
    size_t count = sent_to(self);

    self->acks = true;
    assert_ok(cairn_store_ack(self->handle, count - 1));
}

static size_t count_files(void)
{
    glob_t found;
    size_t count = glob("log.*", 0, NULL, &found) == 0 ? found.gl_pathc : 0;

    globfree(&found);
    return count;
}

/* Checks that the files hold consecutive samples up to `end`, and returns the first. */
static uint64_t read_files(uint64_t end)
{
    uint64_t first = 0;
    char path[32];

    while (snprintf(path, sizeof path, "log.%d", (int)first), access(path, F_OK) != 0)
        assert_true(++first < end);
    for (uint64_t next = first; next < end;) {
        cairn_record_reader *file;
        const cairn_type *type;
        const sample *got;
        cairn_status status;

        snprintf(path, sizeof path, "log.%d", (int)next);
        assert_ok(cairn_record_reader_open(path, &file));
        while ((status = cairn_record_read(file, &type, (const void **)&got)) == CAIRN_OK) {
            assert_int_equal(cairn_type_id(type), cairn_type_id(sample_type()));
            assert_in_range(got->index, next, end - 1);
            assert_pattern(got->bytes, got->size, next++);
        }
        assert_status(status, CAIRN_END);
        cairn_record_reader_close(file);
    }
    return first;
}

static void acknowledged_events_leave_nothing_behind(void)
{
    reader one = {.acks = true};

    open_store(NULL, "budget=64KiB patience=forever");
    attach(&one, NULL, 0);
    submit_samples(keeper, 0, 3000, KIB);
    submit_samples(keeper, 3000, 3005, MIB);
    assert_int_equal(sent_to(&one), 3005);
    assert_int_equal(counter(node, "events_spilled"), 0);
    assert_ok(cairn_node_close(node));
    assert_int_equal(count_files(), 0);
    assert_said("", 0);
}

static void a_reader_is_sent_a_window_ahead_of_its_acks(void)
{
    reader one = {0};

    open_store("window=16KiB", NULL);
    submit_samples(keeper, 0, 100, 4000);
    attach(&one, NULL, 0);
    assert_int_equal(sent_to(&one), 4);
    assert_status(cairn_store_ack(one.handle, 4), CAIRN_INVALID);
    assert_error_holds("event 4 has not been sent");
    assert_ok(cairn_store_ack(one.handle, 2));
    assert_ok(cairn_store_ack(one.handle, 0));
    assert_int_equal(sent_to(&one), 7);
    catch_up(&one);
    assert_int_equal(sent_to(&one), 100);
    one.acks = false;
    submit_samples(keeper, 100, 105, MIB);
    assert_int_equal(sent_to(&one), 102);
    assert_ok(cairn_node_close(node));
}

/* Acknowledges all that the reader has, and returns how many more it is then sent. */
static size_t next_window(reader *self)
{
    size_t before = sent_to(self);

    assert_ok(cairn_store_ack(self->handle, before - 1));
    submit_samples(keeper, self->handle->store->next, before + 1000, KIB);
    return sent_to(self) - before;
}

static void a_distant_reader_gets_a_wider_window_within_the_budget(void)
{
    reader one = {0};

    open_store("window=16KiB", "budget=4MiB patience=forever");
    attach(&one, NULL, 0);
    submit_samples(keeper, 0, 1000, KIB);
    for (int i = 0; i < 5; i++)
        assert_int_equal(next_window(&one), 8);
    cm_loop_lock(node_loop(node));
    one.handle->round_trip = CM_SECOND / 20;
    cm_loop_unlock(node_loop(node));
    AWAIT(next_window(&one) >= 32);
    assert_true(one.handle->reach <= 3 * MIB);
    catch_up(&one);
    assert_ok(cairn_node_close(node));
}

static void the_slowest_reader_holds_up_senders_but_no_other_reader(void)
{
    reader quick = {.acks = true}, slow = {0};

    open_store(NULL, "budget=64KiB patience=forever");
    attach(&quick, "quick", 0);
    attach(&slow, "slow", 0);

    size_t sent = submit_until_full(keeper, 0, 4000);

    assert_in_range(sent, 12, 16);
    assert_int_equal(sent_to(&quick), sent);
    assert_status(try_sample(keeper, 0, sent, 4000, 0), CAIRN_TIMED_OUT);
    assert_error_holds("\"slow\" finishes event 0");
    catch_up(&slow);
    submit_samples(keeper, sent, 200, 4000);
    assert_int_equal(sent_to(&quick), 200);
    assert_int_equal(sent_to(&slow), 200);
    assert_int_equal(counter(node, "events_spilled"), 0);
    assert_ok(cairn_node_close(node));
}

static void a_successor_starts_at_what_was_not_acknowledged(void)
{
    reader first = {0}, second = {.acks = true}, late = {.acks = true};

    open_store(NULL, "budget=16KiB");
    submit_samples(keeper, 0, 100, KIB);
    attach(&first, NULL, 0);
    assert_int_equal(sent_to(&first), 100);
    assert_ok(cairn_store_ack(first.handle, 39));
    cairn_store_detach(first.handle);
    submit_samples(keeper, 100, 120, KIB);
    attach(&second, NULL, 40);
    assert_int_equal(sent_to(&second), 80);
    attach(&late, NULL, 120);
    submit_samples(keeper, 120, 121, KIB);
    assert_int_equal(sent_to(&late), 1);
    assert_ok(cairn_node_close(node));
    assert_int_equal(count_files(), 0);
}

static void with_no_reader_it_spills_and_reads_back_in_order(void)
{
    reader one = {.acks = true};

    open_store(NULL, "budget=256KiB log_limit=16MiB");
    for (size_t i = 0; i < 600; i++)
        assert_ok(try_sample(keeper, 0, i, i % 50 ? i * 10 : 300 * KIB, 0));
    assert_said("keeps the oldest in", 1);
    assert_in_range(counter(node, "events_spilled"), 500, 598);
    assert_true(count_files() > 2);
    attach(&one, NULL, 0);
    submit_samples(keeper, 600, 1200, 5000);
    assert_int_equal(sent_to(&one), 1200);
    assert_int_equal(count_files(), 0);
    assert_ok(cairn_node_close(node));
}

static void a_stalled_reader_is_named_and_loses_nothing(void)
{
    reader stalled = {0};

    open_store("window=8KiB", "budget=32KiB patience=50ms");
    attach(&stalled, "stalled", 0);

    double start = scene_now();

    submit_samples(keeper, 0, 300, KIB);
    assert_true(scene_now() - start >= 0.05);
    assert_said("\"stalled\" has made no progress for 0.05 s, at event 0", 1);
    assert_true(counter(node, "events_spilled") > 250);
    catch_up(&stalled);
    submit_samples(keeper, 300, 600, KIB);
    assert_int_equal(sent_to(&stalled), 600);
    assert_ok(cairn_node_close(node));
    assert_int_equal(count_files(), 0);
}

static void a_full_log_refuses_events_and_keeps_the_earlier_ones(void)
{
    reader one = {0};
    cairn_status status;
    size_t sent = 0;

    open_store(NULL, "budget=16KiB log_limit=64KiB patience=1ms");
    while ((status = try_sample(keeper, 0, sent, KIB, CAIRN_WAIT)) == CAIRN_OK)
        assert_true(++sent < 100);
    assert_status(status, CAIRN_LIMIT);
    assert_error_holds("/log.* has reached log_limit");
    assert_true(sent > 50);

    /* With a reader there is hope, so a sender waits. */
    attach(&one, NULL, 0);
    assert_status(try_sample(keeper, 0, sent, KIB, 0.02), CAIRN_TIMED_OUT);
    catch_up(&one);
    submit_samples(keeper, sent, 300, KIB);
    assert_int_equal(sent_to(&one), 300);
    assert_ok(cairn_node_close(node));
}

static void what_is_unacknowledged_is_saved_as_record_files(void)
{
    reader one = {0};

    open_store(NULL, NULL);
    attach(&one, NULL, 0);
    submit_samples(keeper, 0, 30, 20 * KIB);
    assert_int_equal(sent_to(&one), 30);
    assert_ok(cairn_store_ack(one.handle, 11));
    assert_ok(cairn_stone_destroy(keeper));
    assert_int_equal(read_files(30), 12);
    assert_status(cairn_store_create(node, "store", "log", NULL, &keeper), CAIRN_IN_USE);
    assert_error_holds("log.12 is left from an earlier store");
    assert_ok(cairn_node_close(node));
}

static void closing_saves_both_memory_and_disk(void)
{
    open_store(NULL, "budget=64KiB log_limit=1MiB");
    submit_samples(keeper, 0, 200, 3000);
    assert_ok(cairn_node_close(node));
    assert_true(count_files() > 1);
    assert_int_equal(read_files(200), 0);
}

static void a_store_that_cannot_be_saved_says_so(void)
{
    node = open_node(NULL);
    assert_status(cairn_store_create(node, NULL, "gone/log", NULL, &keeper), CAIRN_SYSTEM);
    assert_int_equal(mkdir("gone", 0700), 0);
    assert_ok(cairn_store_create(node, NULL, "gone/log", NULL, &keeper));
    submit_samples(keeper, 0, 1, 1);
    assert_int_equal(rmdir("gone"), 0);
    assert_status(cairn_node_close(node), CAIRN_NOT_FOUND);
    assert_error_holds("gone/log.0");
}

static void a_damaged_log_is_reported_and_never_delivered(void)
{
    reader one = {.acks = true};

    open_store(NULL, "budget=16KiB");
    submit_samples(keeper, 0, 100, KIB);
    assert_int_equal(truncate("log.0", 20 * KIB), 0);
    attach(&one, NULL, 0);
    assert_status(cairn_node_drain(node, CAIRN_WAIT), CAIRN_CORRUPT);
    assert_error_holds("cannot read back event");
    assert_in_range(one.end.count, 1, 20);
    assert_ok(cairn_node_close(node));
}

static void reply_with_number(cairn_event *event, void *arg)
{
    uint64_t number = cairn_event_number(event);

    (void)arg;
    assert_ok(cairn_submit(cairn_event_origin(event), tick_type(), &number, 0));
}

static void ack_number(cairn_event *event, void *arg)
{
    reader *self = arg;

    assert_ok(cairn_store_ack(self->handle, *(const uint64_t *)cairn_event_record(event)));
    self->end.count++;
}

static void threads_feed_a_store_that_is_read_across_a_bridge(void)
{
    span link = {.end.then = reply_with_number};
    reader remote = {0};
    cairn_stone *acks;

    span_open(&link, "window=128KiB");
    assert_ok(cairn_store_create(link.near, NULL, "log", "budget=256KiB", &keeper));
    assert_ok(cairn_terminal_create(link.near, NULL, tick_type(), ack_number, &remote, &acks));
    assert_ok(cairn_link(link.bridge, acks));
    for (size_t i = 0; i < 100; i++)
        assert_ok(cairn_submit(keeper, sample_type(), &(sample){0, i, 9000, pattern(i)}, 0));
    assert_ok(cairn_store_attach(keeper, link.bridge, &remote.handle));
    await_count(link.near, &remote.end.count, 100);
    assert_ok(cairn_node_drain(link.far, CAIRN_WAIT));
    link.end.next[0] = 0;
    link.end.blocked = false; /* TSan sees this atomic hand it over, and cannot see a ring do so */
    submit_from_threads(keeper, 300);
    expect_samples(&link.end, 100 + MAX_SOURCES * 300);
    await_count(link.near, &remote.end.count, link.end.count);
    span_close(&link);
    assert_int_equal(count_files(), 0);
}

int main(int argc, char **argv)
{
    const char *only = argc > 1 ? argv[1] : NULL;
    const solo local[] = {
        SOLO(acknowledged_events_leave_nothing_behind),
        SOLO(a_reader_is_sent_a_window_ahead_of_its_acks),
        SOLO(a_distant_reader_gets_a_wider_window_within_the_budget),
        SOLO(the_slowest_reader_holds_up_senders_but_no_other_reader),
        SOLO(a_successor_starts_at_what_was_not_acknowledged),
        SOLO(with_no_reader_it_spills_and_reads_back_in_order),
        SOLO(a_stalled_reader_is_named_and_loses_nothing),
        SOLO(a_full_log_refuses_events_and_keeps_the_earlier_ones),
        SOLO(what_is_unacknowledged_is_saved_as_record_files),
        SOLO(closing_saves_both_memory_and_disk),
        SOLO(a_store_that_cannot_be_saved_says_so),
        SOLO(a_damaged_log_is_reported_and_never_delivered),
    };
    int failed = run_solos(local, COUNT(local), only);

    failed += run_solos_over_transports(&SOLO(threads_feed_a_store_that_is_read_across_a_bridge), 1,
                                        only);
    return failed > 0;
}
