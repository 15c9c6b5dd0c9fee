/* The limit on TCP: a connection from each publisher to each subscriber, with no headers.
 *
 * Each byte is copied once on its way out, either by the kernel or into a ring whose pages the
 * kernel then sends as they are, and once by the kernel on its way in. The publisher learns from
 * the board that a slot is free, which spares it the acknowledgements that a library would need. */
#include "limit.h"

#include "../harness/sites.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/socket.h>

typedef struct connection {
    int socket;
    struct ssl_st *tls;
    bench_box piece;
    int memfd;
    uint64_t *slots;
} connection;

static const bench_limit_tuning *tuning;
static connection connections[BENCH_MAX_SIDE];
static size_t piece_bytes;
static uint64_t slot_count, batch;
static uint64_t moved; /* steps that have been sent, or received */
static uint64_t *kept; /* the publisher's copy of a step that is only read in part */
static bool staged;    /* steps pass through the slots */

static int new_socket(const bench_rank *rank)
{
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bench_require(fd >= 0, "create a socket");

    /* The default may be an algorithm that paces its packets. Any user may choose this one. */
    if (!bench_is_long(rank->test))
        setsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, "reno", 4);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (tuning->socket_buffer) {
        setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &tuning->socket_buffer, sizeof(int));
        setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &tuning->socket_buffer, sizeof(int));
    }
    return fd;
}

static struct sockaddr_in subscriber_at(const bench_rank *rank, int port)
{
    return (struct sockaddr_in){.sin_family = AF_INET,
                                .sin_port = htons((uint16_t)port),
                                .sin_addr.s_addr = inet_addr(bench_address(rank->test, true))};
}

static void accept_publishers(bench_rank *rank)
{
    struct sockaddr_in address = subscriber_at(rank, 0);
    socklen_t length = sizeof address;
    int listener = new_socket(rank);

    bench_require(bind(listener, (struct sockaddr *)&address, length) == 0 &&
                      listen(listener, BENCH_MAX_SIDE) == 0 &&
                      getsockname(listener, (struct sockaddr *)&address, &length) == 0,
                  "listen");
    bench_post(rank, "%d", ntohs(address.sin_port));
    for (int publisher = 0; publisher < rank->test->shape.ranks; publisher++) {
        connections[publisher].socket = accept(listener, NULL, NULL);
        bench_require(connections[publisher].socket >= 0, "accept a connection");
        if (tuning->tls)
            connections[publisher].tls = bench_tls_open(connections[publisher].socket, false);
        bench_meet(rank);
    }
}

/* Publishers take turns, so that a subscriber knows which one it has accepted. */
static void dial_subscribers(bench_rank *rank)
{
    int ranks = rank->test->shape.ranks;

    bench_post(rank, "%s", "");
    for (int turn = 0; turn < ranks; turn++) {
        for (int s = 0; turn == rank->index && s < ranks; s++) {
            struct sockaddr_in address =
                subscriber_at(rank, (int)strtol(bench_posted_across(rank, s), NULL, 10));
            int fd = connections[s].socket = new_socket(rank);
            bench_require(connect(fd, (struct sockaddr *)&address, sizeof address) == 0, "connect");
            connections[s].tls = tuning->tls ? bench_tls_open(fd, true) : NULL;
        }
        bench_meet(rank);
    }
}

static void open_connections(bench_rank *rank)
{
    const bench_shape *shape = &rank->test->shape;
    bench_box piece = bench_piece(shape, 0, 0);
    bool lends_pages = rank->publishes && ((const bench_limit_tuning *)rank->tuning)->sendfile;

    tuning = rank->tuning;
    piece_bytes = bench_bytes(&piece);
    batch = bench_batch_steps(rank, piece_bytes);
    slot_count = lends_pages ? bench_steps_in(tuning->ring, piece_bytes, 2 * batch) : batch;
    staged = batch > 1 || lends_pages || (rank->publishes && shape->ranks > 1);
    if (rank->publishes && shape->one_percent)
        kept = bench_new_array(rank);

    for (int peer = 0; peer < shape->ranks; peer++) {
        connection *link = &connections[peer];
        link->piece = rank->publishes ? bench_piece(shape, rank->index, peer)
                                      : bench_piece(shape, peer, rank->index);
        if (staged) {
            link->memfd = bench_create_shared(slot_count * piece_bytes);
            link->slots = bench_map_shared(link->memfd);
        }
    }
    bench_pin(rank);
    (rank->publishes ? dial_subscribers : accept_publishers)(rank);
}

static uint64_t *slot(const connection *link, uint64_t step)
{
    return link->slots + (step & (slot_count - 1)) * bench_words(&link->piece);
}

static void transmit(const connection *link, const uint64_t *data, size_t size)
{
    if (link->tls) {
        bench_tls_write(link->tls, data, size);
        return;
    }
    for (const char *at = (const char *)data, *end = at + size; at < end;) {
        size_t left = (size_t)(end - at);
        ssize_t sent = tuning->sendfile ? sendfile(link->socket, link->memfd,
                                                   &(off_t){at - (const char *)link->slots}, left)
                                        : send(link->socket, at, left, MSG_NOSIGNAL);
        bench_require(sent > 0, "send");
        at += sent;
    }
}

/* Subscribers are served in a different order by each publisher, so that none stands idle. */
static void send_slots(const bench_rank *rank, uint64_t steps)
{
    int ranks = rank->test->shape.ranks;
    for (int turn = 0; turn < ranks; turn++) {
        const connection *link = &connections[(rank->index + turn) % ranks];
        transmit(link, slot(link, moved), (steps - moved) * piece_bytes);
    }
    moved = steps;
}

static void send_step(bench_rank *rank)
{
    if (kept)
        bench_pack(kept, &rank->box, rank->array, &rank->box, tuning->in);
    if (!staged) {
        transmit(connections, rank->array + bench_offset(&connections->piece, &rank->box),
                 piece_bytes);
        return;
    }
    if (tuning->sendfile && rank->step == moved && moved >= slot_count)
        bench_await_consumed(rank, moved + batch - slot_count);
    for (connection *link = connections; link < connections + rank->test->shape.ranks; link++)
        bench_pack(slot(link, rank->step), &link->piece, rank->array, &rank->box, tuning->in);
    if (rank->step + 1 == moved + batch)
        send_slots(rank, moved + batch);
}

/* Returns less than `size` only at the end of the stream. */
static size_t take(const connection *link, void *data, size_t size)
{
    if (link->tls)
        return bench_tls_read(link->tls, data, size);

    size_t taken = 0;
    while (taken < size) {
        ssize_t got = recv(link->socket, (char *)data + taken, size - taken,
                           tuning->polls ? MSG_DONTWAIT : MSG_WAITALL);
        if (got == 0)
            break;
        bench_require(got > 0 || errno == EAGAIN, "receive");
        if (got > 0)
            taken += (size_t)got;
        else
            sched_yield();
    }
    return taken;
}

/* Only cases of one publisher have steps small enough to batch. */
static void receive_batch(bench_rank *rank)
{
    moved += take(connections, connections->slots, batch * piece_bytes) / piece_bytes;
    if (moved == rank->step)
        bench_fail("the connection ended before the last step");
    while (rank->step < moved) {
        const uint64_t *data = slot(connections, rank->step);
        bench_consume(rank, rank->test->events ? data : memcpy(rank->array, data, piece_bytes));
    }
}

static void receive(bench_rank *rank)
{
    int ranks = rank->test->shape.ranks;
    if (staged) {
        receive_batch(rank);
        return;
    }
    for (int turn = 0; turn < ranks; turn++) {
        const connection *link = &connections[(rank->index + ranks - turn) % ranks];
        uint64_t *place = rank->array + bench_offset(&link->piece, &rank->box);
        if (take(link, place, piece_bytes) < piece_bytes)
            bench_fail("the connection ended before the last step");
    }
    bench_consume(rank, rank->array);
}

static void close_connections(bench_rank *rank)
{
    if (rank->publishes && staged)
        send_slots(rank, rank->step);
    for (int peer = 0; rank->publishes && peer < rank->test->shape.ranks; peer++)
        shutdown(connections[peer].socket, SHUT_WR);
    bench_meet(rank);
}

const bench_driver bench_socket_limit = {open_connections,  NULL, send_step, receive,
                                         close_connections, NULL};
