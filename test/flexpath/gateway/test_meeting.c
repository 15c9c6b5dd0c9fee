/* Gateways at both sites: one that shares a crossing, and one that meets a source that dials. */
#include "test/flexpath/gateway/doorstep.h"

#include <stdio.h>

typedef struct scene {
    site *guest, *channels;
    cairn_gateway *far, *source;
    const char *address;
} scene;

static cairn_gateway *open_far(uint16_t port)
{
    return open_gateway(
        (cairn_gateway_spec){.state = "far", .port = port, .meet = true, .key = "site.key"},
        LIST("wind", "own=./own"));
}

static cairn_gateway *open_source(const char *state, const char *address)
{
    return open_gateway((cairn_gateway_spec){.state = state, .dial = address, .key = "site.key"},
                        LIST("heat", "wind", "secret"));
}

static scene set_up_far(void)
{
    scene made = {site_open(NULL), open_channels(NULL), NULL, NULL, NULL};

    make_key(NULL, "site.key", true, LIST("heat", "wind"));
    made.far = open_far(0);
    made.address = address_of("localhost", cairn_gateway_port(made.far));
    return made;
}

static scene set_up(void)
{
    scene made = set_up_far();

    made.source = open_source(NULL, made.address);
    await_said("the source is here");
    return made;
}

static void streams_are_passed_on_only_while_the_source_is_there(void)
{
    scene at = set_up_far();

    for (int round = 1; round <= 2; round++) {
        expect_ending(visit(at.guest, at.address, "site.key", "heat"), CAIRN_UNREACHABLE,
                      "the source is not connected");
        expect_ending(visit(at.guest, at.address, "site.key", "wind"), CAIRN_UNREACHABLE,
                      "the source is not connected");
        at.source = open_source(NULL, at.address);
        AWAIT(said("the source is here") == round);

        pair passed = enter(at.guest, at.address, "site.key", "heat");
        pair shared = enter(at.guest, at.address, "site.key", "wind");

        round_trip(passed);
        round_trip(shared);
        assert_holds(passed.far->target, "hello ");
        assert_holds(shared.far->target, "shared ");
        close_gateway(at.source);
        expect_ending(passed.near, CAIRN_PEER_LOST, "the gateway is stopping");
        AWAIT(said("the source is away") == round);
    }
}

static void the_source_dials_until_it_is_met(void)
{
    scene at = set_up();
    uint16_t port = cairn_gateway_port(at.far);

    close_gateway(at.far);
    await_said("Connection refused");
    open_far(port);
    AWAIT(said("the source is here") == 2);
    round_trip(enter(at.guest, at.address, "site.key", "heat"));
    assert_said("Connection refused", 1);
}

static void both_gateways_hold_a_guest_to_its_rights(void)
{
    scene at = set_up();

    make_key("far", "reader.key", false, LIST("heat", "secret", "own"));
    make_key("far", "deployer.key", true, LIST("heat"));
    assert_holds(enter(at.guest, at.address, "site.key", "heat").far->target, " deploy");
    assert_holds(enter(at.guest, at.address, "deployer.key", "heat").far->target, " deploy");

    const char *target = enter(at.guest, at.address, "reader.key", "heat").far->target;

    assert_holds(target, " read");
    assert_string_equal(enter(at.guest, at.address, "reader.key", "heat").far->target, target);
    round_trip(enter(at.guest, at.address, "reader.key", "own"));
    expect_ending(visit(at.guest, at.address, "site.key", "own"), CAIRN_DENIED, "may not read");
    expect_ending(visit(at.guest, at.address, "reader.key", "wind"), CAIRN_DENIED, "may not read");
    expect_ending(visit(at.guest, at.address, "reader.key", "secret"), CAIRN_DENIED,
                  "may not read");
    expect_ending(visit(at.guest, at.address, "reader.key", FP_SOURCE_TARGET), CAIRN_DENIED,
                  "the source of another key");
    expect_ending(visit(at.guest, at.address, "site.key", FP_SOURCE_TARGET), CAIRN_IN_USE,
                  "another source");
}

static void a_revocation_at_the_source_reaches_the_far_site(void)
{
    scene at = set_up();
    pair ends = enter(at.guest, at.address, "site.key", "heat");
    cairn_gateway_spec again = {
        .channels = LIST("heat"), .channel_count = 1, .dial = at.address, .key = "site.key"};
    char id[CAIRN_KEY_ID_SIZE];

    assert_ok(cairn_key_revoke(NULL, "site.key", id));
    expect_ending(ends.near, CAIRN_DENIED, "has been revoked");
    await_said("stopped dialling");
    expect_ending(visit(at.guest, at.address, "site.key", "heat"), CAIRN_DENIED, "been revoked");
    close_gateway(at.source);
    assert_status(cairn_gateway_open(&again, &at.source), CAIRN_DENIED);
    assert_error_holds("has been revoked");
    again.state = "elsewhere";
    assert_status(cairn_gateway_open(&again, &at.source), CAIRN_DENIED);
    assert_error_holds("a key that it has created");
}

static void send_every_form(site *from, end *sender, end *receiver)
{
    static const size_t sizes[] = {0, 100, 100 * KIB, 5 * MIB, 9 * MIB};
    cm_slice bulk[CM_COUNT(sizes)];

    for (size_t i = 0; i < CM_COUNT(sizes); i++)
        bulk[i] = patterned(from, sizes[i], i);
    for (size_t needed = 0; needed <= CM_COUNT(sizes); needed += CM_COUNT(sizes)) {
        send_bulk(sender, needed * 300 * KIB, 7, bulk, CM_COUNT(sizes), needed);
        send_head(sender, 3, 8);

        letter *message = receive(receiver, needed * 300 * KIB, 7);

        assert_int_equal(message->bulk_count, CM_COUNT(sizes));
        for (size_t i = 0; i < CM_COUNT(sizes); i++)
            expect_slice(message->bulk[i], sizes[i], i);
        consume(receiver, message);
        expect_head(receiver, 3, 8);
    }
    for (size_t i = 0; i < CM_COUNT(sizes); i++)
        cm_buffer_release(bulk[i].buffer);
}

static void messages_of_every_form_are_passed_on_in_order(void)
{
    scene at = set_up();
    pair ends = enter(at.guest, at.address, "site.key", "heat");

    send_every_form(at.channels, ends.far, ends.near);
    send_every_form(at.guest, ends.near, ends.far);
}

static void credit_is_end_to_end_and_a_close_follows_the_messages(void)
{
    scene at = set_up();
    pair stalled = enter(at.guest, at.address, "site.key", "heat");
    pair other = enter(at.guest, at.address, "site.key", "heat");
    size_t sent = 0;

    for (; cm_stream_has_credit(stalled.far->stream); sent++)
        send_head(stalled.far, 32 * KIB, sent);
    assert_false(cm_stream_settle(stalled.far->stream));
    RUN_UNTIL(stalled.near->inbox.count == sent);
    round_trip(other);
    assert_int_equal(cm_stream_credited(stalled.far->stream), 0);
    for (size_t i = 0; i < sent; i++)
        expect_head(stalled.near, 32 * KIB, i);
    RUN_UNTIL(cm_stream_settle(stalled.far->stream));

    for (size_t i = 0; i < 100; i++)
        send_head(stalled.far, 32 * KIB, i);
    hang_up(stalled.far);
    expect_ending(stalled.near, CAIRN_END, "closed its end");
    assert_int_equal(stalled.near->inbox.count, 100);

    cm_conn_fail(other.near->stream->conn, cm_fail(CAIRN_PEER_LOST, "cut"));
    expect_ending(other.far, CAIRN_PEER_LOST, "the connection was closed");
}

static void a_far_gateway_admits_the_sites_key_to_what_it_shares(void)
{
    site *guest = site_open(NULL);
    char url[80];

    open_channels(NULL);
    make_key(NULL, "site.key", false, LIST("heat"));
    snprintf(url, sizeof url, "cairn://127.0.0.1:%u/heat",
             cairn_gateway_port(open_gateway((cairn_gateway_spec){0}, LIST("heat"))));

    cairn_gateway *far =
        open_gateway((cairn_gateway_spec){.state = "far", .key = "site.key"}, LIST(url, "own"));
    const char *address = address_of("127.0.0.1", cairn_gateway_port(far));

    assert_holds(enter(guest, address, "site.key", "heat").far->target, "shared ");
    expect_ending(visit(guest, address, "site.key", "own"), CAIRN_DENIED, "shares no channel");
    expect_ending(visit(guest, address, "site.key", "none"), CAIRN_DENIED, "shares no channel");
}

int main(int argc, char **argv)
{
    const solo tests[] = {
        SOLO(streams_are_passed_on_only_while_the_source_is_there),
        SOLO(the_source_dials_until_it_is_met),
        SOLO(both_gateways_hold_a_guest_to_its_rights),
        SOLO(a_revocation_at_the_source_reaches_the_far_site),
        SOLO(messages_of_every_form_are_passed_on_in_order),
        SOLO(credit_is_end_to_end_and_a_close_follows_the_messages),
        SOLO(a_far_gateway_admits_the_sites_key_to_what_it_shares),
    };

    return run_solos(tests, CM_COUNT(tests), argc > 1 ? argv[1] : NULL) > 0;
}
