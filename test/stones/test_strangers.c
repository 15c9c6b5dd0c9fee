/* Peers that are not like this process, played by writing their bytes to a bridge. */
#include "cm/handshake.h"
#include "ffs/hash.h"
#include "stones/bridge.h"

#include "test/ffs/reading.h"
#include "test/stones/graph.h"

#define WITH_ATTRIBUTES (UINT64_C(1) << 63)

static _Atomic uint16_t claimed_version;

cairn_status __real_cm_socket_write(cm_socket *socket, const struct iovec *pieces, size_t count,
                                    size_t *moved);

cairn_status __wrap_cm_socket_write(cm_socket *socket, const struct iovec *pieces, size_t count,
                                    size_t *moved)
{
    if (claimed_version && pieces->iov_len == sizeof(cm_hello))
        ((cm_hello *)pieces->iov_base)->version = claimed_version;
    return __real_cm_socket_write(socket, pieces, count, moved);
}

static void assert_refused(uint16_t version, const char *words)
{
    cairn_node *near = open_node(NULL), *far = open_node(NULL);

    claimed_version = version;
    new_split(far, "end");
    assert_int_not_equal(try_sample(new_bridge(near, far, "end"), 0, 0, 0, CAIRN_WAIT), CAIRN_OK);
    assert_error_holds(words);
    (void)cairn_node_close(near);
    assert_ok(cairn_node_close(far));
}

static void another_byte_order_or_protocol_is_refused_by_name(void)
{
    assert_refused(2 << 8, "the peer has the other byte order");
    assert_refused(1, "the peer has version 1 of Cairn's protocol");
}

static void send_raw(cairn_stone *bridge, uint64_t type, uint64_t number, ffs_span body)
{
    uint64_t envelope[] = {type, number};
    void *head;

    cm_loop_lock(node_loop(bridge->node));
    assert_ok(
        cm_stream_begin(bridge_stream(bridge), sizeof envelope + body.size, NULL, 0, 0, &head));
    memcpy(mempcpy(head, envelope, sizeof envelope), body.data, body.size);
    assert_ok(cm_stream_send(bridge_stream(bridge)));
    cm_loop_unlock(node_loop(bridge->node));
}

static void check_reading(cairn_event *event, void *count)
{
    assert_true(is_the_reading(cairn_event_type(event), cairn_event_record(event)));
    assert_int_equal(cairn_event_number(event), 7);
    assert_non_null(cairn_event_origin(event));
    ++*(atomic_size_t *)count;
}

static void foreign_records_arrive_as_native_ones(void)
{
    const ffs_span descriptions[] = {LITTLE_DESCRIPTION, BIG_DESCRIPTION};
    const ffs_span records[] = {LITTLE_READING, BIG_READING};
    cairn_node *near = open_node(NULL), *far = open_node(NULL);
    atomic_size_t count = 0;
    cairn_stone *end, *bridge;

    assert_ok(cairn_terminal_create(far, "end", NULL, check_reading, &count, &end));
    bridge = new_bridge(near, far, "end");
    AWAIT(inspect(bridge).transport);
    for (size_t i = 0; i < 2; i++) {
        send_raw(bridge, 0, 0, descriptions[i]);
        send_raw(bridge, ffs_hash(descriptions[i].data, descriptions[i].size), 7, records[i]);
    }
    await_count(far, &count, 2);
    assert_ok(cairn_node_close(near));
    assert_ok(cairn_node_close(far));
}

static void malformed_attributes_end_the_connection(void)
{
    const uint64_t bodies[][6] = {{0}, {41}, {UINT64_MAX}, {8, 0x0101010101010101}};

    for (size_t i = 0; i < COUNT(bodies); i++) {
        span link = {0};

        span_open(&link, NULL);
        submit_samples(link.bridge, 0, 1, 0);
        send_raw(link.bridge, cairn_type_id(sample_type()), WITH_ATTRIBUTES,
                 (ffs_span){bodies[i], sizeof bodies[i]});
        await_count(link.far, &link.end.hangups, 1);
        assert_holds(link.end.why, "attribute");
        assert_int_equal(link.end.count, 1);
        (void)cairn_node_close(link.near);
        assert_ok(cairn_node_close(link.far));
    }
}

int main(int argc, char **argv)
{
    const solo tests[] = {
        SOLO(another_byte_order_or_protocol_is_refused_by_name),
        SOLO(foreign_records_arrive_as_native_ones),
        SOLO(malformed_attributes_end_the_connection),
    };

    return run_solos_over_transports(tests, COUNT(tests), argc > 1 ? argv[1] : NULL);
}
