/* Signals that stop an overlay: the first drains it, and the second quits at once. */
#ifndef TOOL_RUN_SIGNALS_H
#define TOOL_RUN_SIGNALS_H

#include <pthread.h>
#include <signal.h>

/* SIGINT and SIGTERM, and SIGHUP unless that is ignored, as nohup has it. */
sigset_t stopping_signals(void);
/* Threads and children that start afterwards keep the block; the library's threads have one. */
void block_stopping_signals(void);

/* Returns a descriptor that becomes readable at the first signal. At the second it calls
 * `before_quitting`, on another thread, and exits. */
int count_signals(void (*before_quitting)(void));
/* Stands for the first signal, and never for the second. */
void ask_to_drain(void);

/* It exits if it cannot. */
pthread_t start_thread(void *(*run)(void *), void *arg);

#endif
