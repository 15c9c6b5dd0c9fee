/* Listening, and keeping strangers out until they have proved the key. */
#include "cm/base/log.h"
#include "cm/conn.h"
#include "cm/handshake.h"

#include <errno.h>
#include <sys/epoll.h>

enum {
    MAX_STRANGERS = 128, /* connections that have yet to prove the key */
    ACCEPTS_PER_TURN = 16,
};

/* A stranger is dropped after this long, or sooner if others are waiting for its place. */
#define HANDSHAKE_LIMIT (10 * CM_SECOND)
#define CROWDED_LIMIT (250 * CM_MILLISECOND)
#define PAUSE (50 * CM_MILLISECOND)

typedef struct door {
    cm_watch watch;
    cm_listener *listener;
} door;

struct cm_listener {
    cm_manager *manager;
    door doors[1 + CM_MAX_ADDRESSES]; /* the Unix socket, if there is one, comes first */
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
} stranger;

static void dismiss(stranger *guest, bool refused)
{
    guest->listener->manager->loop.counters.connections_refused += refused;
    guest->listener->stranger_count--;
    cm_handshake_cancel(&guest->handshake);
    cm_timer_stop(&guest->limit);
    cm_list_remove(&guest->link);
    free(guest);
}

static void on_limit(cm_timer *timer)
{
    dismiss(CM_OWNER(timer, stranger, limit), true);
}

static void on_handshake(cm_handshake *handshake, cairn_status status,
                         const cm_agreement *agreement)
{
    if (status == CAIRN_OK)
        status = cm_conn_accept(handshake->manager, agreement);
    if (status != CAIRN_OK && handshake->manager->settings.verbose)
        cm_say("dropped an incoming connection: %s", cairn_last_error());
    dismiss(CM_OWNER(handshake, stranger, handshake), status != CAIRN_OK);
}

static void admit(cm_listener *listener, int fd, bool local)
{
    cm_manager *manager = listener->manager;
    stranger *guest = calloc(1, sizeof *guest);

    if (!guest) {
        cm_fd_close(fd);
        return;
    }
    guest->listener = listener;
    guest->limit.fire = on_limit;
    cm_list_append(&listener->strangers, &guest->link);
    listener->stranger_count++;
    cm_timer_start(&manager->loop, &guest->limit, manager->loop.now + HANDSHAKE_LIMIT);
    if (cm_handshake_start(&guest->handshake, manager, fd, local, manager->self.key, false,
                           on_handshake) != CAIRN_OK)
        dismiss(guest, true);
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

static bool make_room(cm_listener *listener)
{
    if (listener->stranger_count < MAX_STRANGERS)
        return true;

    stranger *oldest = CM_OWNER(listener->strangers.next, stranger, link);

    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a stranger leaves the list before it is freed
    if (listener->manager->loop.now < oldest->limit.due - HANDSHAKE_LIMIT + CROWDED_LIMIT)
        return false;
    dismiss(oldest, true);
    return true;
}

static void on_knock(cm_watch *watch, uint32_t events)
{
    door *at = CM_OWNER(watch, door, watch);
    cm_listener *listener = at->listener;

    (void)events;
    for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
        if (!make_room(listener)) {
            pause_accepting(listener);
            return;
        }

        int fd = CM_FD_OPEN(accept4(watch->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC));

        if (fd >= 0) {
            admit(listener, fd, listener->manager->self.local && at == listener->doors);
            continue;
        }
        if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM) {
            cm_set_errno_error("peers must wait, because no connection can be accepted");
            if (!listener->complained)
                cm_say("%s", cairn_last_error());
            listener->complained = true;
            pause_accepting(listener);
        }
        return;
    }
}

/* Listens at `address`, and writes back the port that it got. */
static cairn_status open_door(cm_listener *listener, cm_address *address)
{
    int family = address->any.sa_family, on = 1, off = 0;
    int fd = CM_FD_OPEN(socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    char text[INET6_ADDRSTRLEN];

    if (fd >= 0 && family != AF_UNIX)
        setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    if (fd >= 0 && family == AF_INET6)
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
    if (fd < 0 || bind(fd, &address->any, address->size) < 0 || listen(fd, SOMAXCONN) < 0 ||
        getsockname(fd, &address->any, &address->size) < 0) {
        cm_fd_close(fd);
        return cm_fail_errno("cannot listen on %s, port %u", cm_address_text(address, text),
                             (unsigned)listener->manager->settings.port);
    }
    listener->doors[listener->door_count++] = (door){{on_knock, fd, 0}, listener};
    return CAIRN_OK;
}

static cairn_status open_tcp_door(cm_listener *listener, cm_address address)
{
    cm_manager *manager = listener->manager;
    uint16_t port = manager->self.port ? manager->self.port : (uint16_t)manager->settings.port;

    address = cm_address_with_port(address, port);
    CM_TRY(open_door(listener, &address));
    manager->self.port =
        ntohs(address.any.sa_family == AF_INET ? address.v4.sin_port : address.v6.sin6_port);
    return CAIRN_OK;
}

static cairn_status open_tcp_doors(cm_listener *listener)
{
    cm_contact *self = &listener->manager->self;
    const char *interface = listener->manager->settings.interface;
    cm_address everywhere = {.v4.sin_family = AF_INET, .size = sizeof everywhere.v4};
    size_t opened = 0;

    CM_TRY(cm_contact_find_addresses(self, interface));
    for (size_t i = 0; i < self->address_count; i++) {
        if (interface[0] && open_tcp_door(listener, self->addresses[i]) == CAIRN_OK)
            self->addresses[opened++] = self->addresses[i];
        if (self->addresses[i].any.sa_family == AF_INET6)
            everywhere = (cm_address){.v6.sin6_family = AF_INET6, .size = sizeof everywhere.v6};
    }
    if (!interface[0])
        return open_tcp_door(listener, everywhere);
    self->address_count = opened;
    return opened ? CAIRN_OK : CAIRN_SYSTEM;
}

static cairn_status open_doors(cm_listener *listener)
{
    cm_manager *manager = listener->manager;
    cm_address local = cm_contact_local_address(&manager->self);

    manager->self.port = 0;
    manager->self.local = cm_manager_can_use(manager, true);
    if (manager->self.local)
        CM_TRY(open_door(listener, &local));
    if (cm_manager_can_use(manager, false))
        CM_TRY(open_tcp_doors(listener));
    else
        manager->self.address_count = 0;
    return watch_doors(listener, EPOLLIN);
}

cairn_status cm_manager_listen(cm_manager *manager)
{
    if (manager->listener)
        return CAIRN_OK;
    manager->listener = calloc(1, sizeof *manager->listener);
    if (!manager->listener)
        return cm_fail_memory();
    manager->listener->manager = manager;
    manager->listener->pause.fire = resume_accepting;
    cm_list_init(&manager->listener->strangers);

    cairn_status status = open_doors(manager->listener);

    if (status == CAIRN_OK)
        cm_contact_format(&manager->self, manager->contact);
    else
        cm_manager_stop_listening(manager);
    return status;
}

void cm_manager_stop_listening(cm_manager *manager)
{
    cm_listener *listener = manager->listener;

    if (!listener)
        return;
    cm_list_each (at, &listener->strangers)
        dismiss(CM_OWNER(at, stranger, link), false);
    watch_doors(listener, 0);
    for (size_t i = 0; i < listener->door_count; i++)
        cm_fd_close(listener->doors[i].watch.fd);
    cm_timer_stop(&listener->pause);
    free(listener);
    manager->listener = NULL;
}
