#include "signals.h"

#include "../overlays.h"
#include "../text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* timeout(1) and batch systems signal a process and then its group. So that this counts once, the
 * first signal takes in all that follow it within so many seconds. */
#define SAME_SIGNAL 0.05
#define SIGDRAIN SIGRTMIN

static int first_signal;
static void (*on_second_signal)(void);

sigset_t stopping_signals(void)
{
    struct sigaction hangup;
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGDRAIN);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaddset(&signals, SIGHUP);
    return signals;
}

void block_stopping_signals(void)
{
    sigset_t signals = stopping_signals();

    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    /* Having nowhere to write a message is no reason for a node to die. */
    signal(SIGPIPE, SIG_IGN);
}

pthread_t start_thread(void *(*run)(void *), void *arg)
{
    pthread_t thread;
    int error = pthread_create(&thread, NULL, run, arg);

    if (error != 0)
        exit(complain("cannot start a thread: %s", strerror(error)));
    return thread;
}

static void *count(void *unused)
{
    sigset_t signals = stopping_signals();
    int received;

    (void)unused;
    sigwait(&signals, &received);
    pause_for(SAME_SIGNAL);
    while (sigtimedwait(&signals, NULL, &(struct timespec){0}) > 0)
        continue;
    complain("draining; interrupt again to quit at once");
    eventfd_write(first_signal, 1);

    do
        sigwait(&signals, &received);
    while (received != SIGINT && received != SIGTERM);
    on_second_signal();
    complain("quit without draining; events that were on their way are lost");
    _exit(EXIT_FAILURE);
}

int count_signals(void (*before_quitting)(void))
{
    if ((first_signal = eventfd(0, EFD_CLOEXEC)) < 0)
        exit(complain("cannot watch for signals: %s", strerror(errno)));
    on_second_signal = before_quitting;
    block_stopping_signals();
    pthread_detach(start_thread(count, NULL));
    return first_signal;
}

void ask_to_drain(void)
{
    kill(getpid(), SIGDRAIN);
}
