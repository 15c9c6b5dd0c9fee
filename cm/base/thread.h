/* The threads that Cairn starts. */
#ifndef CM_THREAD_H
#define CM_THREAD_H

#include "cm/base/cpus.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* The host's signals never land on the thread, and it may run on all of the job's CPUs even if the
 * caller is pinned to one. Returns false, with errno set, if it cannot start. */
static inline bool cm_thread_start(pthread_t *thread, void *(*run)(void *), void *arg)
{
    sigset_t all, before;
    pthread_attr_t placed;
    cpu_set_t cpus;

    pthread_attr_init(&placed);
    if (cm_job_cpus(&cpus))
        pthread_attr_setaffinity_np(&placed, sizeof cpus, &cpus);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);

    int error = pthread_create(thread, &placed, run, arg);

    if (error) /* a sandbox may forbid setting CPUs */
        error = pthread_create(thread, NULL, run, arg);
    pthread_attr_destroy(&placed);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!error)
        pthread_setname_np(*thread, "cairn");
    errno = error;
    return !error;
}

#endif
