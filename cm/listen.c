/* Listening, and keeping strangers out until they have proved the key. */
#include "cm/base/log.h"
#include "cm/conn.h"
#include "cm/gate.h"
#include "cm/handshake.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/epoll.h>

enum {
    MAX_STRANGERS = 128, /* connections that have yet to prove the key */
    ACCEPTS_PER_TURN = 16,
};

/* A stranger is dropped after this long, or sooner if others are waiting for its place. */
#define HANDSHAKE_LIMIT (10 * CM_SECOND)
#define CROWDED_LIMIT (250 * CM_MILLISECOND)
#define PAUSE (20 * CM_MILLISECOND)
/* At a gate the kernel keeps a caller until it speaks, and a guest's first words prove its key. So
 * whoever has not done that can go almost at once, and whoever has can be given a long way. */
#define GATE_CROWDED_LIMIT (10 * CM_MILLISECOND)
#define VOUCHED_LIMIT (2 * CM_SECOND)

typedef struct door {
    cm_watch watch;
    cm_listener *listener;
} door;

struct cm_listener {
    cm_manager *manager;
    cm_gate *gate; /* NULL if it is the manager's own */
    uint16_t port;
    door doors[1 + CM_MAX_ADDRESSES];
    size_t door_count;
    cm_list strangers; /* oldest first */
    size_t stranger_count;
    cm_timer pause;
    bool complained;
};

typedef struct stranger {
    cm_handshake handshake;
    cm_listener *listener;
    cm_timer limit;
    cm_list link;
    cm_address address;
    bool named_key, vouched;
    uint64_t key_id;
    cm_fault lookup;
} stranger;

static void dismiss(stranger *guest, bool refused)
{
    guest->listener->manager->loop.counters.connections_refused += refused;
    guest->listener->stranger_count--;
    cm_handshake_cancel(&guest->handshake);
    cm_timer_stop(&guest->limit);
    cm_list_remove(&guest->link);
    cm_fault_clear(&guest->lookup);
    free(guest);
}

static void turn_away(stranger *guest, cairn_status status)
{
    cm_gate *gate = guest->listener->gate;
    bool refused = guest->named_key && (guest->lookup.status != CAIRN_OK ||
                                        status == CAIRN_DENIED || status == CAIRN_UNSUPPORTED);
    char text[INET6_ADDRSTRLEN];

    if (gate && !guest->named_key)
        cm_set_error("it offered no key");
    else if (gate && cm_fault_raise(&guest->lookup) == CAIRN_OK && status == CAIRN_DENIED)
        cm_set_error("the key is wrong: its secret is not the one that was issued");
    if (gate)
        gate->handlers->tell(gate, refused ? CM_GUEST_REFUSED : CM_STRANGER_DROPPED, guest->key_id,
                             cm_address_text(&guest->address, text));
    dismiss(guest, true);
}

static void drop_slow(stranger *guest)
{
    turn_away(guest, cm_fail(CAIRN_TIMED_OUT, "it did not finish its handshake in time"));
}

static void on_limit(cm_timer *timer)
{
    drop_slow(CM_OWNER(timer, stranger, limit));
}

static cairn_status find_key(void *arg, uint64_t id, unsigned char secret[CM_KEY_SIZE])
{
    stranger *guest = arg;
    cm_gate *gate = guest->listener->gate;
    cairn_status status = gate->handlers->find_key(gate, id, secret);

    guest->named_key = true;
    guest->key_id = id;
    /* If the secret is not the same, the handshake fails before anyone looks at this. */
    guest->vouched = status == CAIRN_OK;
    cm_fault_keep(&guest->lookup, status);
    return status;
}

static cairn_status let_in(stranger *guest, const cm_agreement *agreement)
{
    cm_listener *listener = guest->listener;
    cm_agreement named = *agreement;
    char text[INET6_ADDRSTRLEN];

    if (!listener->gate)
        return cm_conn_accept(listener->manager, agreement);
    snprintf(named.peer, sizeof named.peer, "%.60s (%s)", agreement->peer,
             cm_address_text(&guest->address, text));
    return cm_conn_accept_guest(listener->gate, guest->key_id, &named);
}

static void on_handshake(cm_handshake *handshake, cairn_status status,
                         const cm_agreement *agreement)
{
    stranger *guest = CM_OWNER(handshake, stranger, handshake);

    if (status == CAIRN_OK)
        status = let_in(guest, agreement);
    if (status != CAIRN_OK && handshake->manager->settings.verbose && !guest->listener->gate)
        cm_say("dropped an incoming connection: %s", cairn_last_error());
    if (status == CAIRN_OK)
        dismiss(guest, false);
    else
        turn_away(guest, status);
}

static void admit(cm_listener *listener, int fd, const cm_address *address)
{
    cm_manager *manager = listener->manager;
    stranger *guest = calloc(1, sizeof *guest);

    if (!guest) {
        cm_fd_close(fd);
        return;
    }
    guest->listener = listener;
    guest->address = *address;
    guest->limit.fire = on_limit;
    cm_list_append(&listener->strangers, &guest->link);
    listener->stranger_count++;
    cm_timer_start(&manager->loop, &guest->limit, manager->loop.now + HANDSHAKE_LIMIT);
    if (cm_handshake_start(&guest->handshake, manager, fd, address->any.sa_family == AF_UNIX,
                           manager->self.key, false, on_handshake) != CAIRN_OK)
        dismiss(guest, true);
    else if (listener->gate)
        cm_socket_keep_gate(guest->handshake.socket, find_key, guest);
}

static cairn_status watch_doors(cm_listener *listener, uint32_t events)
{
    for (size_t i = 0; i < listener->door_count; i++)
        CM_TRY(cm_loop_watch(&listener->manager->loop, &listener->doors[i].watch, events));
    return CAIRN_OK;
}

static void pause_accepting(cm_listener *listener)
{
    cm_loop *loop = &listener->manager->loop;

    watch_doors(listener, 0);
    cm_timer_start(loop, &listener->pause, loop->now + PAUSE);
}

static void resume_accepting(cm_timer *timer)
{
    cm_listener *listener = CM_OWNER(timer, cm_listener, pause);

    if (watch_doors(listener, EPOLLIN) != CAIRN_OK)
        pause_accepting(listener);
}

static bool drop_oldest(cm_listener *listener, bool vouched, cm_time grace)
{
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a stranger leaves the list before it is freed
    cm_list_each (at, &listener->strangers) {
        stranger *guest = CM_OWNER(at, stranger, link);

        if (listener->manager->loop.now < guest->limit.due - HANDSHAKE_LIMIT + grace)
            return false;
        if (guest->vouched == vouched) {
            drop_slow(guest);
            return true;
        }
    }
    return false;
}

static bool make_room(cm_listener *listener)
{
    return drop_oldest(listener, false, listener->gate ? GATE_CROWDED_LIMIT : CROWDED_LIMIT) ||
           drop_oldest(listener, true, VOUCHED_LIMIT);
}

static void on_knock(cm_watch *watch, uint32_t events)
{
    door *at = CM_OWNER(watch, door, watch);
    cm_listener *listener = at->listener;

    (void)events;
    for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
        cm_address from = {.size = sizeof from.local};

        if (listener->stranger_count >= MAX_STRANGERS && !make_room(listener)) {
            pause_accepting(listener);
            return;
        }

        int fd =
            CM_FD_OPEN(accept4(watch->fd, &from.any, &from.size, SOCK_NONBLOCK | SOCK_CLOEXEC));

        if (fd >= 0) {
            admit(listener, fd, &from);
            continue;
        }
        if (errno != EMFILE && errno != ENFILE && errno != ENOBUFS && errno != ENOMEM)
            return;
        cm_set_errno_error("peers must wait, because no connection can be accepted");
        if (!listener->complained)
            cm_say("%s", cairn_last_error());
        listener->complained = true;
        if (listener->gate)
            make_room(listener);
        pause_accepting(listener);
        return;
    }
}

/* Listens at `address`, and writes back the port that it got. */
static cairn_status open_door(cm_listener *listener, cm_address *address)
{
    int family = address->any.sa_family, on = 1, off = 0,
        defer = (int)(HANDSHAKE_LIMIT / CM_SECOND);
    int fd = CM_FD_OPEN(socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    char text[INET6_ADDRSTRLEN];

    if (fd >= 0 && family != AF_UNIX)
        setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    if (fd >= 0 && family == AF_INET6)
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
    if (fd >= 0 && listener->gate)
        setsockopt(fd, IPPROTO_TCP, TCP_DEFER_ACCEPT, &defer, sizeof defer);
    if (fd < 0 || bind(fd, &address->any, address->size) < 0 || listen(fd, SOMAXCONN) < 0 ||
        getsockname(fd, &address->any, &address->size) < 0) {
        cairn_status status = cm_fail_errno("cannot listen on %s, port %u",
                                            cm_address_text(address, text), listener->port);

        cm_fd_close(fd);
        return status;
    }
    listener->doors[listener->door_count++] = (door){{on_knock, fd, 0}, listener};
    return CAIRN_OK;
}

static cairn_status open_tcp_door(cm_listener *listener, cm_address address)
{
    address = cm_address_with_port(address, listener->port);
    CM_TRY(open_door(listener, &address));
    listener->port = cm_address_port(&address);
    return CAIRN_OK;
}

static bool has_ipv6(void)
{
    int fd = CM_FD_OPEN(socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0));

    cm_fd_close(fd);
    return fd >= 0;
}

/* A contact has one loopback address, but a guest may come to either. */
static cairn_status open_other_loopback(cm_listener *listener, const cm_address *opened)
{
    cm_address v4 = {.v4 = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)},
                     .size = sizeof v4.v4};
    cm_address v6 = {.v6 = {.sin6_family = AF_INET6, .sin6_addr = IN6ADDR_LOOPBACK_INIT},
                     .size = sizeof v6.v6};

    return open_tcp_door(listener, opened->any.sa_family == AF_INET ? v6 : v4);
}

/* Leaves in `self` the addresses that it listens on. */
static cairn_status open_tcp_doors(cm_listener *listener, cm_contact *self)
{
    const char *interface = listener->manager->settings.interface;
    cm_address everywhere = {.v4.sin_family = AF_INET, .size = sizeof everywhere.v4};
    bool v6 = listener->gate && has_ipv6();
    size_t opened = 0;

    CM_TRY(cm_contact_find_addresses(self, interface));
    for (size_t i = 0; i < self->address_count; i++) {
        if (interface[0] && open_tcp_door(listener, self->addresses[i]) == CAIRN_OK)
            self->addresses[opened++] = self->addresses[i];
        v6 |= self->addresses[i].any.sa_family == AF_INET6;
    }
    if (v6)
        everywhere = (cm_address){.v6.sin6_family = AF_INET6, .size = sizeof everywhere.v6};
    if (!interface[0])
        return open_tcp_door(listener, everywhere);
    if (listener->gate && opened && cm_address_is_loopback(&self->addresses[opened - 1]))
        (void)open_other_loopback(listener, &self->addresses[opened - 1]);
    self->address_count = opened;
    return opened ? CAIRN_OK : CAIRN_SYSTEM;
}

static cairn_status create(cm_manager *manager, cm_gate *gate, uint16_t port, cm_listener **made)
{
    *made = malloc(sizeof **made);
    if (!*made)
        return cm_fail_memory();
    **made = (cm_listener){
        .manager = manager, .gate = gate, .port = port, .pause.fire = resume_accepting};
    cm_list_init(&(*made)->strangers);
    return CAIRN_OK;
}

static void destroy(cm_listener **place)
{
    cm_listener *listener = *place;

    if (!listener)
        return;
    cm_list_each (at, &listener->strangers)
        dismiss(CM_OWNER(at, stranger, link), false);
    watch_doors(listener, 0);
    for (size_t i = 0; i < listener->door_count; i++)
        cm_fd_close(listener->doors[i].watch.fd);
    cm_timer_stop(&listener->pause);
    free(listener);
    *place = NULL;
}

static cairn_status open_doors(cm_listener *listener)
{
    cm_manager *manager = listener->manager;
    cm_address local = cm_contact_local_address(&manager->self);

    manager->self.port = 0;
    manager->self.local = cm_manager_can_use(manager, true);
    if (manager->self.local)
        CM_TRY(open_door(listener, &local));
    if (cm_manager_can_use(manager, false)) {
        CM_TRY(open_tcp_doors(listener, &manager->self));
        manager->self.port = listener->port;
    } else {
        manager->self.address_count = 0;
    }
    return watch_doors(listener, EPOLLIN);
}

cairn_status cm_manager_listen(cm_manager *manager)
{
    if (manager->listener)
        return CAIRN_OK;
    CM_TRY(create(manager, NULL, (uint16_t)manager->settings.port, &manager->listener));

    cairn_status status = open_doors(manager->listener);

    if (status == CAIRN_OK)
        cm_contact_format(&manager->self, manager->contact);
    else
        cm_manager_stop_listening(manager);
    return status;
}

void cm_manager_stop_listening(cm_manager *manager)
{
    destroy(&manager->listener);
}

cairn_status cm_gate_listen(cm_gate *gate, uint16_t port)
{
    cm_contact here;

    CM_TRY(create(gate->manager, gate, port, &gate->listener));

    cairn_status status = open_tcp_doors(gate->listener, &here);

    if (status == CAIRN_OK)
        status = watch_doors(gate->listener, EPOLLIN);
    if (status == CAIRN_OK)
        gate->port = gate->listener->port;
    else
        cm_gate_stop_listening(gate);
    return status;
}

void cm_gate_stop_listening(cm_gate *gate)
{
    destroy(&gate->listener);
}
