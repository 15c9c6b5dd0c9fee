/* Keeps a write that has no MSG_NOSIGNAL from killing the host, without touching its handlers. */
#ifndef CM_SIGPIPE_H
#define CM_SIGPIPE_H

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <time.h>

typedef struct cm_sigpipe {
    sigset_t only, before;
} cm_sigpipe;

static inline void cm_sigpipe_hold(cm_sigpipe *guard)
{
    sigemptyset(&guard->only);
    sigaddset(&guard->only, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &guard->only, &guard->before);
}

/* `fell_short` says that the write did not complete, and so may have raised the signal. */
static inline void cm_sigpipe_release(cm_sigpipe *guard, bool fell_short)
{
    int error = errno;

    if (!sigismember(&guard->before, SIGPIPE)) {
        if (fell_short)
            sigtimedwait(&guard->only, NULL, &(struct timespec){0});
        pthread_sigmask(SIG_SETMASK, &guard->before, NULL);
    }
    errno = error;
}

#endif
