#include "cm/base/fd.h"

#include "cm/base/status.h"

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

unsigned cm_fork_generation;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool *tracked; /* by descriptor */
static size_t capacity;

static void hold(void)
{
    pthread_mutex_lock(&lock);
}

static void let_go(void)
{
    pthread_mutex_unlock(&lock);
}

static void close_all_in_child(void)
{
    for (size_t fd = 0; fd < capacity; fd++) {
        if (tracked[fd])
            close((int)fd);
        tracked[fd] = false;
    }
    cm_fork_generation++;
    let_go();
}

static void watch_forks(void)
{
    pthread_atfork(hold, let_go, close_all_in_child);
}

static bool track(size_t fd)
{
    if (fd >= capacity) {
        size_t wanted = 2 * fd + 64;
        bool *grown = realloc(tracked, wanted);

        if (!grown)
            return false;
        memset(grown + capacity, 0, wanted - capacity);
        tracked = grown;
        capacity = wanted;
    }
    tracked[fd] = true;
    return true;
}

void cm_fd_begin(void)
{
    pthread_once(&once, watch_forks);
    hold();
}

int cm_fd_end(int fd)
{
    if (fd >= 0 && !track((size_t)fd)) {
        close(fd);
        errno = ENOMEM;
        fd = -1;
    }
    let_go();
    return fd;
}

int cm_fd_pair(int type, int ends[2])
{
    cm_fd_begin();

    int result = socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends);

    if (result == 0 &&
        !(track((size_t)CM_MAX(ends[0], ends[1])) && track((size_t)CM_MIN(ends[0], ends[1])))) {
        close(ends[0]);
        close(ends[1]);
        errno = ENOMEM;
        result = -1;
    }
    let_go();
    return result;
}

void cm_fd_close(int fd)
{
    int error = errno;

    if (fd < 0)
        return;
    hold();
    if ((size_t)fd < capacity && tracked[fd]) {
        tracked[fd] = false;
        close(fd);
    }
    let_go();
    errno = error;
}
