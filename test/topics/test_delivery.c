/* Which events reach which listeners, with what in them, and when. */
#include "test/topics/stream.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Subscribers go first, since a publisher waits for those that have events left. */
static void leave(cairn_topics *in, cairn_topics *out)
{
    assert_ok(cairn_topics_close(in));
    assert_ok(cairn_topics_close(out));
}

ALONE(wildcards_match_topics_before_and_after)
{
    static const char *const names[] = {"mesh", "mesh.fine", "mesh.fine.done", "flow.fine"};
    cairn_topics *out = join(NULL), *in = join(NULL);
    cairn_topic *topics[4] = {add(out, names[0], 0), add(out, names[1], 0)};
    ear below = {.may_skip = true}, fine = below, exact = below, all = {0};

    listen_to(in, "mesh.**", CAIRN_PUSH, NULL, &below);
    listen_to(in, "*.fine", CAIRN_PULL, NULL, &fine);
    listen_to(in, "mesh", CAIRN_ON_ARRIVAL, NULL, &exact);
    listen_to(out, "**", CAIRN_PUSH, NULL, &all);
    for (size_t i = 0; i < 4; i++) {
        topics[i] = topics[i] ? topics[i] : add(out, names[i], 0);
        publish(topics[i], i, i + 1, 3);
    }
    hear(in, &below, 2);
    hear(in, &fine, 2);
    hear(in, &exact, 1);
    hear(out, &all, 4);
    assert_string_equal(below.topics, "mesh.fine mesh.fine.done ");
    assert_string_equal(fine.topics, "mesh.fine flow.fine ");
    assert_string_equal(exact.topics, "mesh ");
    assert_string_equal(listed(in, "**"), "flow.fine:2 mesh:2 mesh.fine:3 mesh.fine.done:2 ");

    cairn_topic_remove(topics[1]);
    assert_string_equal(listed(out, "*.fine"), "flow.fine:2 ");
    cairn_subscription_close(below.subscription);
    assert_string_equal(listed(in, "mesh.fine.done"), "mesh.fine.done:1 ");
    leave(in, out);
    assert_said("", 0);
}

ALONE(an_event_that_nobody_hears_is_counted_and_nothing_is_left)
{
    cairn_topics *out = join(NULL);
    cairn_topic *topic = add(out, "t", 0);

    publish(topic, 0, 3, 1);
    assert_int_equal(counts_of(out).unheard, 3);
    assert_status(cairn_topic_await(topic, 1, 0.01), CAIRN_TIMED_OUT);
    assert_error_holds("it has 0 of 1");
    assert_ok(cairn_topics_close(out));
    assert_int_not_equal(access("service.topics", F_OK), 0);
}

static void keep(const cairn_message *message, void *kept)
{
    assert_ok(cairn_message_keep(message, kept));
}

static const cairn_message *send_and_keep(cairn_map header, cairn_map body)
{
    cairn_topics *out = join(NULL), *in = join(NULL);
    const cairn_message *kept;
    cairn_subscription *subscription;

    assert_ok(cairn_topics_subscribe(
        in, &(cairn_subscription_spec){"t", keep, .arg = (void *)&kept}, DEADLINE, &subscription));
    assert_ok(cairn_topic_publish(add(out, "t", 0), header, body, DEADLINE));
    assert_ok(cairn_topics_process(in, DEADLINE));
    leave(in, out);
    return kept;
}

ALONE(maps_hold_numbers_strings_and_arrays)
{
    const cairn_message *got = send_and_keep(
        MAP({"a name, with spaces", CAIRN_STRING, .data = "text"},
            {"", CAIRN_INT8, .data = &(int8_t){-3}}, {"yes", CAIRN_BOOL, .data = &(bool){true}}),
        MAP({"grid", CAIRN_FLOAT32, (float[]){1, 2, 3, 4, 5, 6.5F}, 2, .shape = (size_t[]){2, 3}},
            {"none", CAIRN_FLOAT64, NULL, 2, .shape = (size_t[]){SIZE_MAX, 0}},
            {"z", CAIRN_COMPLEX128, .data = (double[]){1, -2}}));
    const cairn_entry *grid = cairn_map_find(got->body, "grid"), *z = &got->body.entries[2];

    assert_string_equal(cairn_map_text(got->header, "a name, with spaces"), "text");
    assert_true(cairn_map_number(got->header, "", 0) == -3);
    assert_true(cairn_map_number(got->header, "yes", 0) == 1);
    assert_true(grid->ndims == 2 && grid->shape[1] == 3 && grid->bytes == 24);
    assert_true(cairn_map_number(got->body, "grid", 5) == 6.5);
    assert_true(isnan(cairn_map_number(got->body, "grid", 6)));
    assert_true(isnan(cairn_map_number(got->body, "none", 0)));
    assert_true((uintptr_t)z->data % 8 == 0 && ((const double *)z->data)[1] == -2);
    assert_null(cairn_map_text(got->body, "grid"));
    cairn_message_release(got);
}

/* Only some of its large arrays can travel by reference. */
ALONE(a_map_may_have_any_size)
{
    enum {
        ENTRIES = 20000,
        LARGE = 40,
        WORDS = 10000
    };
    static cairn_entry entries[ENTRIES];
    static char names[ENTRIES][8];
    static uint64_t words[ENTRIES + WORDS];

    for (size_t i = 0; i < ENTRIES + WORDS; i++)
        words[i] = i;
    for (size_t i = 0; i < ENTRIES; i++) {
        snprintf(names[i], sizeof names[i], "%zu", i);
        entries[i] =
            (cairn_entry){names[i], CAIRN_UINT64, &words[i], i < LARGE, .shape = &words[WORDS]};
    }

    const cairn_message *got = send_and_keep(NO_MAP, (cairn_map){entries, ENTRIES});

    assert_int_equal(got->body.count, ENTRIES);
    for (size_t i = 0; i < ENTRIES; i++) {
        assert_string_equal(got->body.entries[i].name, names[i]);
        assert_int_equal(memcmp(got->body.entries[i].data, &words[i], i < LARGE ? 8 * WORDS : 8),
                         0);
    }
    cairn_message_release(got);
}

enum {
    EVENTS = 600
};

RANK(publish_all_sizes)
{
    cairn_topics *out = join("budget=2MiB window=256KiB");
    cairn_topic *topic = add(out, "t", 0);

    assert_ok(cairn_topic_await(topic, 3, DEADLINE));
    for (uint64_t i = 0; i < EVENTS; i++)
        publish(topic, i, i + 1, i % 100 == 99 ? 100000 : i % 7 == 0 ? 3000 : i % 50);
    assert_ok(cairn_topics_close(out));
}

RANK(listen_in_one_way)
{
    cairn_topics *in = join("window=256KiB");
    ear listener = {0};

    listen_to(in, "t", (cairn_delivery)group->rank, NULL, &listener);
    hear(in, &listener, 3 * EVENTS);
    assert_true(counts_of(in).missed == 0 && counts_of(in).publishers_lost == 0);
    assert_ok(cairn_topics_close(in));
}

static void each_publisher_is_heard_in_order_in_each_way(SCENE_STATE)
{
    job *publishers = job_start(3, publish_all_sizes, NULL);

    job_run(3, listen_in_one_way, NULL);
    job_finish(publishers);
    assert_said("", 0);
}

ALONE(pulled_events_stay_with_their_publisher_until_they_are_asked_for)
{
    cairn_topics *out = join(NULL), *in = join(NULL);
    cairn_topic *topic = add(out, "t", 0);
    ear listener = {0};

    listen_to(in, "t", CAIRN_PULL, NULL, &listener);
    publish(topic, 0, 50, 5000);
    usleep(20000);
    assert_true(counts_of(out).sent == 0 && counts_of(out).waiting == 50);
    hear(in, &listener, 50);
    assert_true(counts_of(out).sent == 50 && counts_of(out).waiting == 0);
    leave(in, out);
}

ALONE(events_expire_wherever_they_wait)
{
    cairn_topics *out = join(NULL), *in = join(NULL);
    cairn_topic *brief = add(out, "brief", 0.3), *lasting = add(out, "lasting", 600);
    ear pushed = {.may_skip = true}, pulled = pushed;

    listen_to(in, "*", CAIRN_PUSH, NULL, &pushed);
    listen_to(in, "*", CAIRN_PULL, NULL, &pulled);
    publish(brief, 0, 10, 100);
    publish(lasting, 10, 11, 100);
    publish(brief, 11, 12, 100);
    publish(lasting, 12, 13, 100);
    AWAIT(counts_of(out).expired + counts_of(in).expired >= 20);
    usleep(310000);
    hear(in, &pushed, 2);
    hear(in, &pulled, 2);
    assert_string_equal(pushed.topics, "lasting lasting ");
    assert_string_equal(pulled.topics, "lasting lasting ");
    assert_int_equal(counts_of(out).expired + counts_of(in).expired, 22);
    assert_in_range(counts_of(out).expired, 11, 22);
    assert_int_equal(counts_of(in).missed, counts_of(out).expired);
    leave(in, out);
}

static void filter_with(const char *settings, uint64_t sent)
{
    cairn_topics *out = join(settings), *in = join(NULL);
    cairn_topic *topic = add(out, "t", 0);
    ear tenths = {.may_skip = true}, failing = {0};

    listen_to(
        in, "t", CAIRN_PUSH,
        "return (long)header(\"n\") % 10 == 9 && body_count(\"x\") == 4 && !(body(\"y\") >= 0)"
        " && body_at(\"x\", 3) - body(\"x\") == 3 && !strcmp(topic(), \"t\")"
        " && !strcmp(header_text(\"n\"), body_text(\"y\"));",
        &tenths);
    listen_to(in, "t", CAIRN_PUSH, "int none = 0; return 1 / none;", &failing);
    publish(topic, 0, 100, 4);
    hear(in, &tenths, 10);
    hear(in, &failing, 100);
    assert_true(tenths.last == 99 && tenths.count == 10);
    assert_int_equal(counts_of(out).sent, sent);
    leave(in, out);
}

ALONE(a_filter_runs_at_the_publisher_and_one_that_fails_loses_nothing)
{
    filter_with(NULL, 110);
    assert_said("has failed, so such events pass", 1);
    filter_with("control=off", 200);
    assert_said("has failed, so such events pass", 2);
}

typedef struct echo {
    cairn_topics *member;
    cairn_topic *reply;
    cairn_subscription *_Atomic subscription;
    bool may_wait;
} echo;

static void reply(const cairn_message *message, void *arg)
{
    echo *self = arg;

    assert_ok(cairn_topic_publish(self->reply, message->header, message->body, DEADLINE));
    assert_status(cairn_topic_await(self->reply, 1, DEADLINE),
                  self->may_wait ? CAIRN_OK : CAIRN_INVALID);
    assert_status(cairn_topics_close(self->member), CAIRN_INVALID);
    if (message->number == 299)
        cairn_subscription_close(self->subscription);
}

ALONE(a_listener_may_publish_and_end_its_subscription)
{
    for (int waits = 0; waits < 2; waits++) {
        cairn_topics *caller = join(NULL), *server = join("budget=64KiB window=64KiB");
        echo state = {server, add(server, "answer", 0), .may_wait = waits};
        cairn_subscription_spec spec = {"question", reply, &state,
                                        .delivery = waits ? CAIRN_PUSH : CAIRN_ON_ARRIVAL};
        cairn_subscription *subscription;
        ear answers = {0};

        listen_to(caller, "answer", CAIRN_ON_ARRIVAL, NULL, &answers);
        assert_ok(cairn_topics_subscribe(server, &spec, DEADLINE, &subscription));
        state.subscription = subscription;
        publish(add(caller, "question", 0), 0, 310, 500);
        hear(server, &answers, 300);
        leave(server, caller);
        assert_int_equal(answers.count, 300);
    }
}

static void *publish_from_a_thread(void *topic)
{
    for (int i = 0; i < 200; i++)
        assert_ok(try_to_publish(topic, 0, i % 20 ? 10 : 40000, DEADLINE));
    return NULL;
}

static void count_in_order(const cairn_message *message, void *next)
{
    assert_int_equal(message->number, (*(uint64_t *)next)++);
}

ALONE(threads_share_a_topic)
{
    cairn_topics *out = join("budget=1MiB"), *in = join(NULL);
    cairn_topic *topic = add(out, "t", 0);
    uint64_t next = 0;
    cairn_subscription_spec spec = {"t", count_in_order, .arg = &next};
    cairn_subscription *subscription;
    pthread_t threads[3];

    assert_ok(cairn_topics_subscribe(in, &spec, DEADLINE, &subscription));
    for (int i = 0; i < 3; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, publish_from_a_thread, topic), 0);
    while (next < 600)
        assert_ok(cairn_topics_process(in, DEADLINE));
    for (int i = 0; i < 3; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    leave(in, out);
}

static void assert_refused(cairn_topic *topic, cairn_map body, const char *words)
{
    assert_status(cairn_topic_publish(topic, NO_MAP, body, DEADLINE), CAIRN_INVALID);
    assert_error_holds(words);
}

ALONE(mistakes_name_their_cause)
{
    cairn_topics *member = join(NULL), *other;
    cairn_topic *topic = add(member, "t", 0), *again;
    cairn_subscription_spec spec = {"t", count_in_order, .filter = "return heder(\"n\");"};
    cairn_subscription *subscription;
    const size_t huge[] = {SIZE_MAX / 2, 4};
    FILE *file = fopen("notes.topics", "w");

    assert_refused(topic, MAP({"a", CAIRN_INT8, .data = ""}, {"a", CAIRN_STRING, .data = ""}),
                   "two entries");
    assert_refused(topic, MAP({"a", CAIRN_RECORD, .data = ""}), "\"a\" in the body");
    assert_refused(topic, MAP({"a", CAIRN_INT8, "", 2, .shape = huge}), "larger than memory");
    assert_refused(topic, MAP({"a", .kind = CAIRN_INT8}), "is NULL");
    assert_refused(topic, MAP({NULL, CAIRN_INT8, .data = ""}), "has no name");
    assert_int_equal(counts_of(member).published, 0);
    assert_status(cairn_topic_add(member, "t", 0, DEADLINE, &again), CAIRN_IN_USE);
    assert_status(cairn_topic_add(member, "u", -1, DEADLINE, &again), CAIRN_INVALID);
    assert_status(cairn_topics_subscribe(member, &spec, DEADLINE, &subscription), CAIRN_INVALID);
    assert_error_holds("header");
    assert_status(cairn_topics_process(member, 0), CAIRN_TIMED_OUT);
    assert_ok(cairn_topics_close(member));

    assert_status(cairn_topics_open("no/folder", NULL, &other), CAIRN_SYSTEM);
    assert_true(file && fputs("my own notes\n", file) >= 0 && fclose(file) == 0);
    assert_status(cairn_topics_open("notes", NULL, &other), CAIRN_CORRUPT);
    assert_int_equal(access("notes.topics", F_OK), 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENES_OVER_BOTH(wildcards_match_topics_before_and_after),
        SCENE(an_event_that_nobody_hears_is_counted_and_nothing_is_left),
        SCENE(maps_hold_numbers_strings_and_arrays),
        SCENES_OVER_BOTH(a_map_may_have_any_size),
        SCENES_OVER_BOTH(each_publisher_is_heard_in_order_in_each_way),
        SCENES_OVER_BOTH(pulled_events_stay_with_their_publisher_until_they_are_asked_for),
        SCENE(events_expire_wherever_they_wait),
        SCENE(a_filter_runs_at_the_publisher_and_one_that_fails_loses_nothing),
        SCENE(a_listener_may_publish_and_end_its_subscription),
        SCENES_OVER_BOTH(threads_share_a_topic),
        SCENE(mistakes_name_their_cause),
    };

    return RUN_SCENES(tests, argc, argv);
}
