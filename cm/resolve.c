/* A thread asks, and answers through a socket. So the two share no memory, and cancelling need not
 * wait for a name server. */
#include "cm/resolve.h"

#include "cm/base/thread.h"

#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>

typedef struct question {
    int fd;
    char name[];
} question;

typedef struct answer {
    int error;
    size_t count;
    cm_address addresses[CM_MAX_ADDRESSES];
} answer;

/* The families take turns, so that one that does not work delays the other by just one try. */
static void take_turns(const struct addrinfo *first, answer *found)
{
    const struct addrinfo *next[] = {first, first};

    for (int turn = 0; (next[0] || next[1]) && found->count < CM_MAX_ADDRESSES; turn = !turn) {
        const struct addrinfo *at = next[turn];

        while (at && (at->ai_family != first->ai_family) != turn)
            at = at->ai_next;
        next[turn] = at ? at->ai_next : NULL;
        if (at && at->ai_addrlen <= sizeof(struct sockaddr_in6)) {
            found->addresses[found->count].size = at->ai_addrlen;
            memcpy(&found->addresses[found->count++].v6, at->ai_addr, at->ai_addrlen);
        }
    }
}

static void *ask(void *arg)
{
    question *asked = arg;
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM}, *list = NULL;
    answer found;

    memset(&found, 0, sizeof found);
    found.error = getaddrinfo(asked->name, NULL, &hints, &list);
    if (!found.error) {
        take_turns(list, &found);
        freeaddrinfo(list);
    }

    int fd = asked->fd;

    free(asked);
    send(fd, &found, sizeof found, MSG_NOSIGNAL);
    cm_fd_close(fd);
    return NULL;
}

static void on_answer(cm_watch *watch, uint32_t events)
{
    cm_resolver *resolver = CM_OWNER(watch, cm_resolver, watch);
    answer found;

    (void)events;
    if (recv(watch->fd, &found, sizeof found, 0) != sizeof found)
        found = (answer){.error = EAI_AGAIN};
    cm_resolver_cancel(resolver);
    resolver->done(resolver,
                   found.error ? cm_fail(CAIRN_UNREACHABLE, "its address cannot be found: %s",
                                         gai_strerror(found.error))
                               : CAIRN_OK,
                   found.addresses, found.count);
}

/* Takes over `fd`, whatever the status. */
static cairn_status start_asking(int fd, const char *name)
{
    question *asked = malloc(sizeof *asked + strlen(name) + 1);
    pthread_t thread;

    if (asked) {
        asked->fd = fd;
        memcpy(asked->name, name, strlen(name) + 1);
    }
    if (asked && cm_thread_start(&thread, ask, asked)) {
        pthread_detach(thread);
        return CAIRN_OK;
    }

    cairn_status status = cm_fail_errno("cannot start a thread");

    free(asked);
    cm_fd_close(fd);
    return status;
}

cairn_status cm_resolver_start(cm_resolver *resolver, cm_loop *loop, const char *name,
                               cm_resolved *done)
{
    int ends[2] = {-1, -1};

    if (cm_fd_pair(SOCK_SEQPACKET | SOCK_NONBLOCK, ends) < 0)
        return cm_fail_errno("cannot make a socket");
    *resolver = (cm_resolver){loop, {on_answer, ends[0], 0}, done};

    cairn_status status = start_asking(ends[1], name);

    if (status == CAIRN_OK)
        status = cm_loop_watch(loop, &resolver->watch, EPOLLIN);
    if (status != CAIRN_OK)
        cm_resolver_cancel(resolver);
    return status;
}

void cm_resolver_cancel(cm_resolver *resolver)
{
    if (!resolver->loop)
        return;
    cm_loop_watch(resolver->loop, &resolver->watch, 0);
    cm_fd_close(resolver->watch.fd);
    resolver->loop = NULL;
}
