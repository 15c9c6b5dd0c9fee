/* Credit, shared connections, and the ways in which a stream ends. */
#include "test/cm/conformance/suite.h"

#include <stdio.h>
#include <unistd.h>

/* Sends until the credit is gone, and returns how many messages that took. */
static size_t exhaust(end *side, size_t size)
{
    size_t sent = 0;

    for (; cm_stream_has_credit(side->stream); sent++)
        send_head(side, size, sent);
    return sent;
}

static void credit_bounds_what_is_in_flight(void)
{
    site *near = site_open("window=1MiB");
    pair ends = join(near, site_open("window=64KiB"));

    for (int round = 0; round < 3; round++) {
        size_t sent = exhaust(ends.near, KIB);

        assert_in_range(sent, 48, 64);
        RUN_UNTIL(ends.far->inbox.count == sent);
        assert_false(cm_stream_has_credit(ends.near->stream));
        for (size_t i = 0; i < sent; i++)
            expect_head(ends.far, KIB, i);
        RUN_UNTIL(cm_stream_settle(ends.near->stream));
    }
}

static void empty_messages_cost_credit_too(void)
{
    assert_in_range(exhaust(join_new("window=4KiB").near, 0), 8, 64);
}

static void three_messages_fly_however_large(void)
{
    pair ends = join_new("window=4KiB");

    assert_int_equal(exhaust(ends.near, MIB), 3);
    expect_head(ends.far, MIB, 0);
    RUN_UNTIL(cm_stream_has_credit(ends.near->stream));
    assert_int_equal(exhaust(ends.near, MIB), 1);
    RUN_UNTIL(ends.far->inbox.count == 3);
}

static void a_stalled_stream_blocks_no_other(void)
{
    pair stalled = join_new("window=1MiB");
    pair lively = join(site_of(stalled.near), site_of(stalled.far));
    size_t sent = exhaust(stalled.near, 5000);

    for (size_t i = 0; i < 100; i++) {
        send_head(lively.near, 50 * KIB, i);
        expect_head(lively.far, 50 * KIB, i);
    }
    assert_false(cm_stream_has_credit(stalled.near->stream));
    send_head(stalled.far, 10, 3);
    expect_head(stalled.near, 10, 3);
    for (size_t i = 0; i < sent; i++)
        expect_head(stalled.far, 5000, i);
}

static void a_stream_settles_once_all_is_consumed(void)
{
    pair ends = join_new(NULL), other = join(site_of(ends.near), site_of(ends.far));

    assert_true(cm_stream_settle(ends.near->stream));
    send_head(ends.near, 1, 1);
    send_head(ends.near, 2, 2);
    assert_false(cm_stream_settle(ends.near->stream));
    expect_head(ends.far, 1, 1);
    round_trip(other);
    assert_false(cm_stream_settle(ends.near->stream));
    expect_head(ends.far, 2, 2);
    RUN_UNTIL(cm_stream_settle(ends.near->stream));
}

static void streams_share_a_connection_until_the_last_closes(void)
{
    site *near = site_open(NULL), *far = site_open(NULL);
    pair streams[40];

    for (size_t i = 0; i < CM_COUNT(streams); i++)
        streams[i] = join(near, far);
    for (size_t i = 0; i < CM_COUNT(streams); i += 2) {
        hang_up(streams[i].near);
        expect_ending(streams[i].far, CAIRN_END, "closed its end");
        streams[i] = join(near, far);
    }
    for (size_t i = 0; i < CM_COUNT(streams); i++)
        send_head(streams[i].near, 100, i);
    for (size_t i = 0; i < CM_COUNT(streams); i++)
        expect_head(streams[i].far, 100, i);
    assert_int_equal(COUNTER(far, connections_made), 1);

    for (size_t i = 0; i < CM_COUNT(streams); i++)
        hang_up(streams[i].near);
    RUN_UNTIL(site_connections(near) + site_connections(far) == 0);
    round_trip(join(near, far));
    assert_int_equal(COUNTER(far, connections_made), 2);
}

static void either_end_may_dial(void)
{
    pair there = join_new(NULL), back = join(site_of(there.far), site_of(there.near));

    round_trip(there);
    round_trip(back);
}

static void a_refusal_gives_its_reason_and_spares_the_connection(void)
{
    pair ends = join_new(NULL);
    end *refused = dial(site_of(ends.near), site_of(ends.far)->manager.contact, "nobody");
    void *head;

    expect_ending(refused, CAIRN_NOT_FOUND, "refused: nobody lives here");
    assert_false(cm_stream_has_credit(refused->stream));
    assert_status(cm_stream_begin(refused->stream, 0, NULL, 0, 0, &head), CAIRN_PEER_LOST);
    round_trip(ends);
}

static void close_after_data(end *closer, end *reader)
{
    enum {
        COUNT = 100
    };

    for (size_t i = 0; i < COUNT; i++)
        send_head(closer, i * 500, i);
    hang_up(closer);
    expect_ending(reader, CAIRN_END, "closed its end");
    for (size_t i = 0; i < COUNT; i++)
        expect_head(reader, i * 500, i);
}

static void what_the_caller_sent_before_closing_arrives(void)
{
    pair ends = join_new(NULL);

    close_after_data(ends.near, ends.far);
}

static void what_the_listener_sent_before_closing_arrives(void)
{
    pair ends = join_new(NULL);

    close_after_data(ends.far, ends.near);
}

static void what_was_sent_outlasts_its_manager(void)
{
    pair ends = join_new(NULL);

    send_head(ends.near, 10, 1);
    send_head(ends.near, 40 * KIB, 2);
    send_head(ends.near, 100 * KIB, 3);
    site_close(site_of(ends.near));
    expect_head(ends.far, 10, 1);
    expect_head(ends.far, 40 * KIB, 2);
    expect_head(ends.far, 100 * KIB, 3);
    expect_ending(ends.far, CAIRN_END, "closed its end");
}

static void both_ends_may_close_at_once(void)
{
    pair ends = join_new(NULL), other = join(site_of(ends.near), site_of(ends.far));

    send_head(ends.near, 100 * KIB, 0);
    send_head(ends.far, 100 * KIB, 0);
    hang_up(ends.near);
    hang_up(ends.far);
    round_trip(other);
    round_trip(join(site_of(other.near), site_of(other.far)));
}

static void a_stream_may_close_before_it_connects(void)
{
    site *near = site_open(NULL), *far = site_open(NULL);

    hang_up(dial(near, far->manager.contact, "somebody"));
    RUN_UNTIL(site_connections(near) == 0);
    round_trip(join(near, far));
    assert_int_equal(far->ends.count, 1);
}

static void a_peer_that_has_closed_is_unreachable(void)
{
    site *near = site_open(NULL), *far = site_open(NULL);

    site_close(far);
    expect_ending(dial(near, far->manager.contact, "somebody"), CAIRN_UNREACHABLE,
                  "Connection refused");
}

static void greet_and_linger(const cairn_group *group, const void *arg)
{
    end *side = dial(site_open(NULL), await_contact(), "somebody");

    (void)group, (void)arg;
    send_head(side, 10, 1);
    RUN_UNTIL(side->ending);
}

static void a_killed_peer_is_lost_by_name(void)
{
    job *peer = job_start(1, greet_and_linger, NULL);
    site *place = site_open(NULL);
    char name[64];
    void *head;

    post_contact(place->manager.contact);

    end *side = await_end(place, 0);
    pair other = join(site_open(NULL), place);

    RUN_UNTIL(side->inbox.count == 1);
    snprintf(name, sizeof name, "lost process %d on ", job_pid(peer, 0));
    job_kill(peer, 0);
    /* Writing to it raises no SIGPIPE. */
    if (cm_stream_has_credit(side->stream))
        send_head(side, MIB, 0);
    expect_ending(side, CAIRN_PEER_LOST, name);
    expect_head(side, 10, 1);
    assert_status(cm_stream_begin(side->stream, 0, NULL, 0, 0, &head), CAIRN_PEER_LOST);
    round_trip(other);
}

int test_streams(const char *only)
{
    const solo tests[] = {
        SOLO(credit_bounds_what_is_in_flight),
        SOLO(empty_messages_cost_credit_too),
        SOLO(three_messages_fly_however_large),
        SOLO(a_stalled_stream_blocks_no_other),
        SOLO(a_stream_settles_once_all_is_consumed),
        SOLO(streams_share_a_connection_until_the_last_closes),
        SOLO(either_end_may_dial),
        SOLO(a_refusal_gives_its_reason_and_spares_the_connection),
        SOLO(what_the_caller_sent_before_closing_arrives),
        SOLO(what_the_listener_sent_before_closing_arrives),
        SOLO(what_was_sent_outlasts_its_manager),
        SOLO(both_ends_may_close_at_once),
        SOLO(a_stream_may_close_before_it_connects),
        SOLO(a_peer_that_has_closed_is_unreachable),
        SOLO(a_killed_peer_is_lost_by_name),
    };

    return run_solos_over_transports(tests, CM_COUNT(tests), only);
}
