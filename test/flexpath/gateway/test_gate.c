/* Who comes in at a gateway, what they reach, and what they may take. */
#include "test/flexpath/gateway/doorstep.h"

#include <stdio.h>
#include <unistd.h>

typedef struct scene {
    site *guest, *channels;
    cairn_gateway *gateway;
    const char *address, *id;
} scene;

/* "a.key" may read heat and absent, and the gateway serves heat and secret. */
static scene set_up(const char *settings)
{
    scene made = {site_open(settings), open_channels(NULL), NULL, NULL,
                  make_key(NULL, "a.key", false, LIST("heat", "absent"))};

    made.gateway =
        open_gateway((cairn_gateway_spec){.settings = settings}, LIST("runs/heat", "secret=other"));
    made.address = address_of("127.0.0.1", cairn_gateway_port(made.gateway));
    return made;
}

static void a_guest_reaches_its_channel_with_its_recorded_rights(void)
{
    scene at = set_up(NULL);
    pair ends = enter(at.guest, at.address, "a.key", "heat");

    round_trip(ends);
    assert_true(cm_stream_is_far(ends.near->stream));
    assert_false(cm_stream_is_far(ends.far->stream));
    assert_holds(ends.far->target, at.id);
    assert_holds(ends.far->target, " read");
    assert_said("(127.0.0.1) came with the key", 1);

    make_key(NULL, "b.key", true, LIST("secret"));
    assert_holds(enter(at.guest, at.address, "b.key", "secret").far->target, " deploy");
    hang_up(ends.near);
    expect_ending(ends.far, CAIRN_END, "closed its end");
}

static void a_far_link_is_encrypted_tcp_whatever_the_settings(void)
{
    scene at = set_up("transport=shm encrypt=off");
    pair ends = enter(at.guest, at.address, "a.key", "heat");

    round_trip(ends);
    assert_string_equal(cm_stream_transport(ends.near->stream)->name, "tcp");
    assert_non_null(ends.near->stream->conn->link->socket->tls);
}

static void forge(const char *from, const char *to)
{
    fp_key key;
    FILE *file = fopen(to, "w");

    assert_ok(fp_key_read(from, &key));
    fprintf(file, "cairn-key-1:%016llx:%064d:\n", (unsigned long long)key.id, 0);
    fclose(file);
}

static void each_bad_key_is_named_at_both_ends(void)
{
    scene at = set_up(NULL);
    char id[CAIRN_KEY_ID_SIZE];

    forge("a.key", "wrong.key");
    expect_ending(visit(at.guest, at.address, "wrong.key", "heat"), CAIRN_DENIED, "is wrong");
    await_said("(a.key): the key is wrong");

    make_key("elsewhere", "other.key", false, LIST("heat"));
    expect_ending(visit(at.guest, at.address, "other.key", "heat"), CAIRN_DENIED, "is unknown");
    await_said("the key is unknown to this gateway");

    assert_ok(cairn_key_revoke(NULL, "a.key", id));
    expect_ending(visit(at.guest, at.address, "a.key", "heat"), CAIRN_DENIED, "has been revoked");
    await_said("has been revoked");

    int fd = knock(cairn_gateway_port(at.gateway));

    AWAIT(write(fd, "GET / HTTP/1.0\r\n\r\n", 18) > 0);
    await_said("from 127.0.0.1: it offered no key");
    close(fd);
    assert_int_equal(at.channels->ends.count, 0);
    assert_said("came with", 0);
}

static void revoking_ends_that_keys_connections_and_no_others(void)
{
    scene at = set_up(NULL);
    char id[CAIRN_KEY_ID_SIZE];

    make_key(NULL, "b.key", false, LIST("heat"));

    pair gone = enter(at.guest, at.address, "a.key", "heat");
    pair kept = enter(at.guest, at.address, "b.key", "heat");

    assert_ok(cairn_key_revoke(NULL, at.id, id));
    /* A guest that does not listen is cut off all the same. */
    at.guest->paused = true;
    expect_ending(gone.far, CAIRN_PEER_LOST, "");
    at.guest->paused = false;
    expect_ending(gone.near, CAIRN_DENIED, "has been revoked");
    round_trip(kept);
}

static void a_key_reaches_nothing_else_and_learns_nothing(void)
{
    static const char *const odd[] = {"../other", "runs/heat",   "",
                                      ".",        "\x02session", "\x01lane 0"};
    scene at = set_up(NULL);
    end *there = visit(at.guest, at.address, "a.key", "secret");
    end *missing = visit(at.guest, at.address, "a.key", "sacred");

    expect_ending(there, CAIRN_DENIED, "may not read a channel \"secret\"");
    expect_ending(missing, CAIRN_DENIED, "may not read a channel \"sacred\"");
    assert_int_equal(strlen(there->why), strlen(missing->why));
    assert_said("may not read a channel", 2);
    expect_ending(visit(at.guest, at.address, "a.key", "absent"), CAIRN_NOT_FOUND, "not serve");
    for (size_t i = 0; i < CM_COUNT(odd); i++)
        expect_ending(visit(at.guest, at.address, "a.key", odd[i]), CAIRN_INVALID, "not a channel");
    expect_ending(visit(at.guest, at.address, "a.key", FP_SOURCE_TARGET), CAIRN_UNSUPPORTED,
                  "--meet");
    assert_int_equal(at.channels->ends.count, 0);

    /* Claiming to speak for a key that may deploy adds nothing. */
    pair ends = enter(at.guest, at.address, "a.key", "\0010123456789abcdefdheat");

    assert_holds(ends.far->target, " read");
    assert_null(strstr(ends.far->target, "0123456789abcdef"));
}

static void a_key_has_only_so_many_streams(void)
{
    scene at = set_up(NULL);
    site *second = site_open(NULL);
    pair first = enter(at.guest, at.address, "a.key", "heat");

    for (size_t i = 1; i < CM_GUEST_STREAMS; i++)
        visit(at.guest, at.address, "a.key", "heat");
    await_end(at.channels, CM_GUEST_STREAMS - 1);
    expect_ending(visit(second, at.address, "a.key", "heat"), CAIRN_LIMIT, "at most 4096 streams");
    make_key(NULL, "b.key", false, LIST("heat"));
    round_trip(enter(second, at.address, "b.key", "heat"));
    hang_up(first.near);
    expect_ending(first.far, CAIRN_END, "");
    round_trip(enter(second, at.address, "a.key", "heat"));
}

static void a_key_has_only_so_many_connections(void)
{
    scene at = set_up(NULL);
    pair first = enter(at.guest, at.address, "a.key", "heat");
    cm_contact far = first.near->stream->conn->contact;
    cm_conn *conn;

    allow_descriptors(4096);
    for (size_t i = 1; i < CM_GUEST_CONNECTIONS; i++) {
        assert_ok(cm_conn_dial(&at.guest->manager, &far, &conn));
        RUN_UNTIL(cm_conn_is_up(conn));
    }
    round_trip(first);
    expect_ending(visit(site_open(NULL), at.address, "a.key", "heat"), CAIRN_LIMIT,
                  "at most 512 connections");
    round_trip(first);
}

static void a_key_takes_only_so_much_memory(void)
{
    scene at = set_up(NULL);
    pair honest = enter(at.guest, at.address, "a.key", "heat");
    site *other = site_open(NULL);
    pair greedy = enter(other, at.address, "a.key", "heat");
    cm_slice slice = patterned(at.guest, 16 * MIB, 1), huge;

    /* What has been dealt with no longer counts. */
    for (size_t sent = 0; sent <= CM_GUEST_MEMORY; sent += slice.size) {
        send_bulk(honest.near, 8, 0, &slice, 1, sent % (32 * MIB) == 0);
        expect_head(honest.far, 8, 0);
    }
    cm_buffer_release(slice.buffer);
    assert_ok(cm_buffer_alloc(other->manager.pool, CM_GUEST_MEMORY, &huge));
    send_bulk(greedy.near, 8, 0, &huge, 1, 0);
    cm_buffer_release(huge.buffer);
    expect_ending(greedy.near, CAIRN_PEER_LOST, "");
    await_said("at most 256 MiB");
    round_trip(honest);
}

static void a_gateway_can_be_restarted_but_not_doubled(void)
{
    scene at = set_up(NULL);
    pair ends = enter(at.guest, at.address, "a.key", "heat");
    cairn_gateway_spec spec = {.channels = LIST("heat"), .channel_count = 1, .listen = true};
    cairn_gateway *second;

    assert_status(cairn_gateway_open(&spec, &second), CAIRN_IN_USE);
    assert_error_holds("another gateway is running with the state");
    spec.port = cairn_gateway_port(at.gateway);
    spec.state = "elsewhere";
    assert_status(cairn_gateway_open(&spec, &second), CAIRN_SYSTEM);
    assert_error_holds("Address already in use");

    close_gateway(at.gateway);
    expect_ending(ends.near, CAIRN_PEER_LOST, "the gateway is stopping");
    expect_ending(visit(at.guest, at.address, "a.key", "heat"), CAIRN_UNREACHABLE, "refused");
    open_gateway((cairn_gateway_spec){.port = spec.port}, LIST("heat"));
    round_trip(enter(at.guest, at.address, "a.key", "heat"));
}

static void a_gateway_cannot_reach_its_guests_stones(void)
{
    scene at = set_up(NULL);
    pair ends = enter(at.guest, at.address, "a.key", "heat");
    cm_frame open = {.kind = CM_FRAME_OPEN};
    char frame[sizeof open + 9] = "";

    memcpy(frame, &open, sizeof open);
    memcpy(frame + sizeof open, "somebody", 9);
    assert_ok(cm_conn_receive(ends.near->stream->conn, frame, sizeof frame));
    assert_int_equal(at.guest->ends.count, 1);
}

int main(int argc, char **argv)
{
    const solo tests[] = {
        SOLO(a_guest_reaches_its_channel_with_its_recorded_rights),
        SOLO(a_far_link_is_encrypted_tcp_whatever_the_settings),
        SOLO(each_bad_key_is_named_at_both_ends),
        SOLO(revoking_ends_that_keys_connections_and_no_others),
        SOLO(a_key_reaches_nothing_else_and_learns_nothing),
        SOLO(a_key_has_only_so_many_streams),
        SOLO(a_key_has_only_so_many_connections),
        SOLO(a_key_takes_only_so_much_memory),
        SOLO(a_gateway_can_be_restarted_but_not_doubled),
        SOLO(a_gateway_cannot_reach_its_guests_stones),
    };

    return run_solos(tests, CM_COUNT(tests), argc > 1 ? argv[1] : NULL) > 0;
}
