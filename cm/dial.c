/* Dialling. The routes to a peer are started in order of preference, each a moment after the last
 * or as soon as that has failed, and the first to finish its handshake wins. */
#include "cm/conn.h"
#include "cm/handshake.h"
#include "cm/resolve.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define STAGGER (50 * CM_MILLISECOND)
/* A node that accepts and then says nothing may just be stopped, so only connecting has a limit.
 * With a gate the handshake has one too, since it may be a tunnel that has accepted. */
#define CONNECT_LIMIT (10 * CM_SECOND)

enum {
    /* A listener drops a caller that is slow to shake hands, so a hang-up is worth a new try. */
    TRIES = 3,
};

typedef struct route {
    cm_handshake handshake;
    cm_dial *dial;
    cm_address address;
    cm_time limit;
    int tries_left;
} route;

struct cm_dial {
    cm_conn *conn;
    cm_contact peer;
    route routes[1 + CM_MAX_ADDRESSES];
    size_t route_count;
    cm_resolver resolver;
    cm_timer timer;
    cairn_status worst;
    char reasons[CM_ERROR_MAX / 2];
};

static bool is_local(const route *way)
{
    return way->address.any.sa_family == AF_UNIX;
}

static bool is_far(const cm_dial *dial)
{
    return dial->peer.reach == CM_FAR;
}

static cm_time limit_of(const cm_dial *dial)
{
    return is_far(dial) ? CM_MIN(CONNECT_LIMIT, dial->conn->manager->settings.silence)
                        : CONNECT_LIMIT;
}

static bool is_timed(const route *way)
{
    return way->handshake.socket && (!way->handshake.connected || is_far(way->dial));
}

static void give_up(route *way, cairn_status status)
{
    cm_dial *dial = way->dial;
    size_t used = strlen(dial->reasons);
    char text[INET6_ADDRSTRLEN];

    cm_handshake_cancel(&way->handshake);
    way->tries_left = 0;
    if (is_far(dial) && dial->route_count == 1)
        snprintf(dial->reasons, sizeof dial->reasons, "%.300s", cairn_last_error());
    else
        snprintf(dial->reasons + used, sizeof dial->reasons - used, "%s%s: %.160s",
                 used ? "; " : "", cm_address_text(&way->address, text), cairn_last_error());
    /* A host may lack one address family, and another of the gate's addresses may yet come up. */
    if (status != CAIRN_PEER_LOST && status != CAIRN_UNREACHABLE &&
        !(is_far(dial) && status == CAIRN_SYSTEM))
        dial->worst = status;
}

static void on_handshake(cm_handshake *handshake, cairn_status status,
                         const cm_agreement *agreement)
{
    route *way = CM_OWNER(handshake, route, handshake);
    cm_dial *dial = way->dial;
    cm_loop *loop = &dial->conn->manager->loop;

    if (status == CAIRN_OK) {
        cm_conn *conn = dial->conn;

        cm_dial_cancel(conn);
        cm_conn_start(conn, agreement);
        return;
    }
    if (status != CAIRN_PEER_LOST || way->tries_left == 0)
        give_up(way, status);
    cm_timer_start(loop, &dial->timer, loop->now);
}

static void start(route *way)
{
    cm_manager *manager = way->dial->conn->manager;
    int fd = CM_FD_OPEN(
        socket(way->address.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    cairn_status status;
    char text[128];

    if (fd < 0) {
        status = cm_fail_errno("cannot make a socket");
    } else if (connect(fd, &way->address.any, way->address.size) == 0 || errno == EINPROGRESS) {
        way->tries_left--;
        way->limit = cm_now() + limit_of(way->dial);
        status = cm_handshake_start(&way->handshake, manager, fd, is_local(way),
                                    way->dial->peer.key, true, on_handshake);
        if (status == CAIRN_OK && is_far(way->dial))
            cm_socket_call_gate(way->handshake.socket, way->dial->peer.id);
    } else {
        /* A Unix socket whose backlog is full is tried again. */
        status = errno == EAGAIN && is_local(way)
                     ? CAIRN_OK
                     : cm_fail(CAIRN_UNREACHABLE, "%s", strerror_r(errno, text, sizeof text));
        cm_fd_close(fd);
    }
    if (status != CAIRN_OK)
        give_up(way, status);
}

static void fail(cm_dial *dial)
{
    char where[CM_WHERE_MAX];

    cm_set_error("cannot connect to %s%s (%s)", is_far(dial) ? "the gateway at " : "",
                 cm_contact_where(&dial->peer, where), dial->reasons);
    cm_conn_fail(dial->conn, dial->worst);
}

static void advance(cm_timer *timer)
{
    cm_dial *dial = CM_OWNER(timer, cm_dial, timer);
    cm_loop *loop = &dial->conn->manager->loop;
    cm_time next = CM_FOREVER;
    bool hope = false, started = false;

    for (route *way = dial->routes; way < dial->routes + dial->route_count; way++) {
        if (is_timed(way) && loop->now >= way->limit)
            give_up(way,
                    cm_fail(CAIRN_UNREACHABLE, "no answer in %g s", cm_seconds(limit_of(dial))));
        if (!way->handshake.socket && way->tries_left > 0 && !started) {
            start(way);
            started = way->handshake.socket != NULL;
        }
        if (is_timed(way))
            next = CM_MIN(next, way->limit);
        if (!way->handshake.socket && way->tries_left > 0)
            next = CM_MIN(next, loop->now + STAGGER);
        hope |= way->handshake.socket || way->tries_left > 0;
        /* A Unix socket cannot lose packets, and nothing else is as good: it is not raced. */
        if (hope && is_local(way))
            break;
    }
    if (!hope)
        fail(dial);
    else if (next != CM_FOREVER)
        cm_timer_start(loop, &dial->timer, next);
}

static void add_route(cm_dial *dial, cm_address address)
{
    dial->routes[dial->route_count++] =
        (route){.dial = dial, .address = address, .tries_left = TRIES};
}

/* A loopback address leads to the peer only from its own place, and then no other is needed. */
static void find_routes(cm_dial *dial, const cm_manager *manager)
{
    const cm_contact *peer = &dial->peer;
    bool near = peer->place == manager->self.place, by_loopback = false;

    if (near && peer->local && cm_manager_can_use(manager, true))
        add_route(dial, cm_contact_local_address(peer));
    if (!peer->port || !cm_manager_can_use(manager, false))
        return;
    for (size_t i = 0; i < peer->address_count; i++)
        by_loopback |= near && cm_address_is_loopback(&peer->addresses[i]);
    for (size_t i = 0; i < peer->address_count; i++) {
        if (cm_address_is_loopback(&peer->addresses[i]) == by_loopback)
            add_route(dial, cm_address_with_port(peer->addresses[i], peer->port));
    }
}

static const char *why_no_route(const cm_contact *peer, const cm_manager *manager)
{
    if (!cm_manager_can_use(manager, false))
        return peer->local ? "this end has only shm, and that one is on another host or network"
                           : "this end has only shm, and that one only TCP";
    if (peer->port)
        return "it listens only on the loopback interface of another host or network";
    return cm_manager_can_use(manager, true) ? "it has only shm, and is on another host or network"
                                             : "it has only shm, and this end only TCP";
}

static void on_resolved(cm_resolver *resolver, cairn_status status, const cm_address *addresses,
                        size_t count)
{
    cm_dial *dial = CM_OWNER(resolver, cm_dial, resolver);

    if (status != CAIRN_OK)
        snprintf(dial->reasons, sizeof dial->reasons, "%.300s", cairn_last_error());
    for (size_t i = 0; i < count; i++)
        add_route(dial, cm_address_with_port(addresses[i], dial->peer.port));
    advance(&dial->timer);
}

cairn_status cm_dial_start(cm_conn *conn, const cm_contact *peer)
{
    cm_manager *manager = conn->manager;
    cm_dial *dial = calloc(1, sizeof *dial);

    if (!dial)
        return cm_fail_memory();
    dial->conn = conn;
    dial->peer = *peer;
    dial->worst = CAIRN_UNREACHABLE;
    dial->timer.fire = advance;
    conn->dial = dial;
    if (is_far(dial))
        return cm_resolver_start(&dial->resolver, &manager->loop, peer->name, on_resolved);
    find_routes(dial, manager);
    if (dial->route_count == 0)
        snprintf(dial->reasons, sizeof dial->reasons, "%s", why_no_route(peer, manager));
    advance(&dial->timer);
    return CAIRN_OK;
}

void cm_dial_cancel(cm_conn *conn)
{
    cm_dial *dial = conn->dial;

    if (!dial)
        return;
    for (size_t i = 0; i < dial->route_count; i++)
        cm_handshake_cancel(&dial->routes[i].handshake);
    cm_resolver_cancel(&dial->resolver);
    cm_timer_stop(&dial->timer);
    free(dial);
    conn->dial = NULL;
}
