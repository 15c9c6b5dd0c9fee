/* Who gets in, which transport is chosen, and what can be seen on the wire. */
#include "cm/shm/shm.h"
#include "cm/tcp/tcp.h"
#include "test/cm/site.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

static cm_address tcp_address(const site *place)
{
    const cm_contact *self = &place->manager.self;

    assert_true(self->address_count == 1 && cm_address_is_loopback(&self->addresses[0]));
    return cm_address_with_port(self->addresses[0], self->port);
}

static int connect_to(cm_address address)
{
    int fd = socket(address.any.sa_family, SOCK_STREAM, 0);

    assert_int_equal(connect(fd, &address.any, address.size), 0);
    return fd;
}

static end *dial_contact(site *from, const cm_contact *contact)
{
    char text[CM_CONTACT_MAX];

    cm_contact_format(contact, text);
    return dial(from, text, "somebody");
}

static const char *transport_between(const char *near, const char *far)
{
    site *caller = site_open(near);
    pair ends = join(caller, site_open(far));

    round_trip(ends);
    return cm_stream_transport(ends.near->stream)->name;
}

static void the_best_transport_that_both_allow_is_chosen(void)
{
    assert_string_equal(transport_between("verbose=on", NULL), "shm");
    assert_said("using shm with process", 1);
    assert_string_equal(transport_between("transport=tcp verbose=on", NULL), "tcp");
    assert_said("because the transport setting asks for it", 1);
    assert_string_equal(transport_between(NULL, "transport=tcp"), "tcp");
}

static void ends_with_no_transport_in_common_are_told_so(void)
{
    site *shm = site_open("transport=shm"), *tcp = site_open("transport=tcp");

    expect_ending(dial(shm, tcp->manager.contact, "somebody"), CAIRN_UNREACHABLE, "only shm");
    expect_ending(dial(tcp, shm->manager.contact, "somebody"), CAIRN_UNREACHABLE, "only shm");
}

static void another_hosts_loopback_is_never_dialled(void)
{
    site *near = site_open(NULL), *far = site_open(NULL);
    cm_contact elsewhere = far->manager.self;

    elsewhere.place++;
    expect_ending(dial_contact(near, &elsewhere), CAIRN_UNREACHABLE, "loopback interface");
}

static void a_wrong_key_is_refused(void)
{
    pair honest = join_new(NULL);
    site *far = site_of(honest.far);
    cm_contact forged = far->manager.self;

    /* The caller already has a connection to that node, which the wrong key must not share. */
    forged.key[CM_KEY_SIZE - 1] ^= 1;
    expect_ending(dial_contact(site_of(honest.near), &forged), CAIRN_DENIED, "key was refused");
    RUN_UNTIL(COUNTER(far, connections_refused) > 0);
    assert_int_equal(far->ends.count, 1);
    round_trip(honest);
    assert_said("", 0);
}

static cm_address door_of(const site *place)
{
    return place->manager.self.local ? cm_contact_local_address(&place->manager.self)
                                     : tcp_address(place);
}

static void noise_is_dropped(void)
{
    enum {
        STRANGERS = 300
    };
    static const char *const openings[] = {"", "GET / HTTP/1.1\r\n\r\n", "\x16\x03\x01\x01\x01",
                                           "cairn"};
    pair honest = join_new(NULL);
    site *far = site_of(honest.far);

    for (size_t i = 0; i < STRANGERS; i++) {
        const char *opening = openings[i % CM_COUNT(openings)];
        int fd = connect_to(door_of(far));

        assert_int_equal(write(fd, opening, strlen(opening)), strlen(opening));
        assert_int_equal(write(fd, pattern(i), i * 7), i * 7);
        shutdown(fd, SHUT_WR);
        RUN_UNTIL(COUNTER(far, connections_refused) == i + 1);
        close(fd);
    }
    round_trip(honest);
    assert_int_equal(COUNTER(far, connections_made), 1);
    assert_said("", 0);
}

static void a_silent_crowd_keeps_nobody_out(void)
{
    pair honest = join_new(NULL);
    site *far = site_of(honest.far);
    int crowd[300];
    char byte;

    for (size_t i = 0; i < CM_COUNT(crowd); i++)
        crowd[i] = connect_to(door_of(far));
    round_trip(honest);
    round_trip(join(site_open(NULL), far));
    assert_in_range(COUNTER(far, connections_refused), CM_COUNT(crowd) - 128, CM_COUNT(crowd));
    assert_int_equal(read(crowd[0], &byte, 1), 0);
    assert_said("", 0);
    for (size_t i = 0; i < CM_COUNT(crowd); i++)
        close(crowd[i]);
}

/* Passes one connection on, and keeps what the caller sent. */
typedef struct relay {
    int door;
    cm_address target;
    char seen[64 << 10];
    size_t seen_size;
    atomic_bool garbles;
} relay;

static void *run_relay(void *arg)
{
    relay *self = arg;
    struct pollfd fds[] = {{accept(self->door, NULL, NULL), POLLIN, 0},
                           {connect_to(self->target), POLLIN, 0}};

    while (poll(fds, 2, -1) > 0) {
        int from = fds[0].revents ? 0 : 1;
        char *bytes = self->seen + self->seen_size;
        ssize_t size = read(fds[from].fd, bytes, sizeof self->seen - self->seen_size);

        if (size <= 0)
            break;
        if (from == 0 && self->garbles)
            bytes[size - 1] ^= 1;
        send(fds[1 - from].fd, bytes, (size_t)size, MSG_NOSIGNAL);
        self->seen_size += from == 0 ? (size_t)size : 0;
    }
    close(fds[0].fd);
    close(fds[1].fd);
    close(self->door);
    return NULL;
}

static pair join_through(relay *between, pthread_t *thread, site *near, site *far)
{
    cm_address door = cm_address_with_port(tcp_address(far), 0);
    cm_contact detour = far->manager.self;

    between->target = tcp_address(far);
    between->door = socket(door.any.sa_family, SOCK_STREAM, 0);
    assert_false(bind(between->door, &door.any, door.size) || listen(between->door, 1) ||
                 getsockname(between->door, &door.any, &door.size));
    assert_int_equal(pthread_create(thread, NULL, run_relay, between), 0);
    detour.local = false;
    detour.port = ntohs(door.v4.sin_port);

    end *caller = dial_contact(near, &detour);

    return (pair){caller, await_end(far, 0)};
}

static bool is_readable_on_the_wire(const char *near, const char *far)
{
    relay between = {0};
    pthread_t thread;
    site *listener = site_open(far);
    pair ends = join_through(&between, &thread, site_open(near), listener);

    send_head(ends.near, 64, 42);
    expect_head(ends.far, 64, 42);
    hang_up(ends.near);
    RUN_UNTIL(site_connections(listener) == 0);
    pthread_join(thread, NULL);
    assert_null(memmem(between.seen, between.seen_size, listener->manager.self.key, CM_KEY_SIZE));
    return memmem(between.seen, between.seen_size, pattern(42), 64) != NULL;
}

static void tcp_is_encrypted_unless_both_ends_say_off(void)
{
    assert_false(is_readable_on_the_wire(NULL, NULL));
    assert_false(is_readable_on_the_wire("encrypt=off", NULL));
    assert_false(is_readable_on_the_wire(NULL, "encrypt=off"));
    assert_true(is_readable_on_the_wire("encrypt=off", "encrypt=off"));
}

static void a_changed_bit_ends_an_encrypted_connection(void)
{
    relay between = {0};
    pthread_t thread;
    site *near = site_open(NULL);
    pair ends = join_through(&between, &thread, near, site_open(NULL));

    round_trip(ends);
    between.garbles = true;
    send_head(ends.near, 64, 42);
    RUN_UNTIL(ends.far->ending && ends.near->ending);
    assert_holds(ends.far->why, "TLS");
    assert_int_equal(ends.far->inbox.count, 0);
    pthread_join(thread, NULL);
}

static void a_malformed_tcp_record_ends_only_its_connection(void)
{
    static const struct {
        tcp_header header;
        tcp_request request;
        const char *complaint;
    } records[] = {
        {{8, 0}, {0}, "malformed record"},
        {{TCP_MAX_FRAME + 1, TCP_FRAME}, {0}, "malformed record"},
        {{8, TCP_GET}, {0}, "malformed record"},
        {{sizeof(tcp_request), TCP_GET}, {0, 0, 1}, "has not been lent"},
        {{8, TCP_ANSWER}, {0}, "nobody asked for"},
        {{0, TCP_PONG}, {0}, "nobody asked for"},
        {{8, TCP_PING}, {0}, "malformed record"},
    };
    pair honest = join_new("transport=tcp");
    site *liar = site_open(NULL);

    for (size_t i = 0; i < CM_COUNT(records); i++) {
        pair rogue = join(liar, site_of(honest.far));
        struct iovec bytes = {(void *)&records[i], sizeof(tcp_header) + sizeof(tcp_request)};
        size_t moved;

        assert_ok(cm_socket_write(rogue.near->stream->conn->link->socket, &bytes, 1, &moved));
        expect_ending(rogue.far, CAIRN_CORRUPT, records[i].complaint);
        hang_up(rogue.near);
        round_trip(honest);
    }
}

static void lengthen(pair ends)
{
    ends.near->stream->conn->link->round_trip = ends.far->stream->conn->link->round_trip =
        CM_SECOND / 10;
}

/* Returns how many messages the sender could send before any was consumed. */
static size_t send_a_window(pair ends, size_t size)
{
    size_t count = 0;

    RUN_UNTIL(cm_stream_settle(ends.near->stream));
    for (; cm_stream_has_credit(ends.near->stream); count++)
        send_head(ends.near, size, count);
    for (size_t i = 0; i < count; i++)
        expect_head(ends.far, size, i);
    return count;
}

static void only_a_long_link_widens_its_windows(void)
{
    pair ends = join_new("transport=tcp window=16KiB");
    size_t size = KIB - 128;

    assert_int_equal(cm_stream_round_trip(ends.near->stream), 0);
    for (int i = 0; i < 10; i++)
        assert_int_equal(send_a_window(ends, size), 16);
    lengthen(ends);
    RUN_UNTIL(send_a_window(ends, size) >= 64);
    assert_int_equal(send_a_window(ends, MIB), 3);
}

static void a_long_link_pushes_what_a_short_one_lends(void)
{
    pair ends = join_new("transport=tcp");
    cm_slice large = patterned(site_of(ends.near), 5 * MIB, 1);

    for (int is_long = 0; is_long < 2; is_long++) {
        send_bulk(ends.near, 8, 0, &large, 1, 0);

        letter *got = receive(ends.far, 8, 0);

        assert_int_equal(got->bulk[0].buffer->data != NULL, is_long);
        expect_slice(got->bulk[0], 5 * MIB, 1);
        consume(ends.far, got);
        lengthen(ends);
    }
    cm_buffer_release(large.buffer);
}

static shm_link *shm_of(const end *side)
{
    return CM_OWNER(side->stream->conn->link, shm_link, base);
}

static void damage_in_shared_memory_ends_only_its_connection(void)
{
    pair honest = join_new("transport=shm");
    pair rogue = join(site_open(NULL), site_of(honest.far));
    int pipe_ends[2];

    send_head(rogue.near, 8, 0);
    *ring_word(&shm_of(rogue.near)->out, shm_of(rogue.near)->published) = RING_BYTES;
    expect_ending(rogue.far, CAIRN_CORRUPT, "damaged its ring");

    rogue = join(site_open(NULL), site_of(honest.far));
    assert_ok(shm_post_note(shm_of(rogue.near), SHM_SEGMENT, 0, -1));
    expect_ending(rogue.far, CAIRN_CORRUPT, "malformed note");

    rogue = join(site_open(NULL), site_of(honest.far));
    assert_int_equal(pipe(pipe_ends), 0);
    assert_ok(shm_post_note(shm_of(rogue.near), SHM_SEGMENT, 0, pipe_ends[0]));
    expect_ending(rogue.far, CAIRN_CORRUPT, "not a sealed segment");
    round_trip(honest);
}

int main(int argc, char **argv)
{
    const char *only = argc > 1 ? argv[1] : NULL;
    const solo once[] = {
        SOLO(the_best_transport_that_both_allow_is_chosen),
        SOLO(ends_with_no_transport_in_common_are_told_so),
        SOLO(another_hosts_loopback_is_never_dialled),
        SOLO(tcp_is_encrypted_unless_both_ends_say_off),
        SOLO(a_changed_bit_ends_an_encrypted_connection),
        SOLO(a_malformed_tcp_record_ends_only_its_connection),
        SOLO(only_a_long_link_widens_its_windows),
        SOLO(a_long_link_pushes_what_a_short_one_lends),
        SOLO(damage_in_shared_memory_ends_only_its_connection),
    };
    const solo over_each[] = {
        SOLO(a_wrong_key_is_refused),
        SOLO(noise_is_dropped),
        SOLO(a_silent_crowd_keeps_nobody_out),
    };
    int failed = run_solos(once, CM_COUNT(once), only);

    return failed + run_solos_over_transports(over_each, CM_COUNT(over_each), only) > 0;
}
