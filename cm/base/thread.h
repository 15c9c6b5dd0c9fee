/* The threads that Cairn starts. */
#ifndef CM_THREAD_H
#define CM_THREAD_H

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* The host's signals never land on the thread. Returns false, with errno set, if it cannot start.
 */
static inline bool cm_thread_start(pthread_t *thread, void *(*run)(void *), void *arg)
{
    sigset_t all, before;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);

    int error = pthread_create(thread, NULL, run, arg);

    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!error)
        pthread_setname_np(*thread, "cairn");
    errno = error;
    return !error;
}

#endif
