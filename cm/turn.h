/* One turn of the loop, for those who drive it: waiting callers and the progress thread. */
#ifndef CM_TURN_H
#define CM_TURN_H

#include "cm/loop.h"

/* Does what is ready, and returns whether there was anything. */
bool cm_loop_turn(cm_loop *loop);

void cm_loop_flush(cm_loop *loop);

/* Sends what was lingering, and returns whether there was anything. */
bool cm_loop_hurry(cm_loop *loop);

/* Whether to poll on, `idle` after the last turn that had work, for at most `span`. */
bool cm_loop_may_spin(const cm_loop *loop, cm_time idle, cm_time span);

/* Tells peers whether to wake us. Returns whether there is work already. */
bool cm_loop_doze(cm_loop *loop, bool asleep);

/* Lets go of the lock until there is work, the sleeper is rung, or `until`. */
void cm_loop_sleep(cm_loop *loop, cm_sleeper *sleeper, cm_time until);

/* The alarm has gone off. */
void cm_loop_fire_timers(cm_loop *loop);

/* Wakes waiters, so that they look again at what they wait for. */
void cm_loop_wake_waiters(cm_loop *loop);

cairn_status cm_progress_start(cm_loop *loop);

/* kernel.c, which also has cm_loop_watch and cm_loop_destroy */

cairn_status cm_loop_open_descriptors(cm_loop *loop);
/* Serves the watches that are ready, and returns whether there were any. */
bool cm_loop_poll_watches(cm_loop *loop);
/* Sets the alarm for `alarm_due`. */
void cm_loop_arm(cm_loop *loop);

/* Called without the lock. It returns early if a watch is ready or the sleeper is rung. */
void cm_sleeper_sleep(const cm_sleeper *sleeper, const cm_loop *loop, cm_time span);
void cm_sleeper_ring(cm_sleeper *sleeper);
void cm_sleeper_reset(cm_sleeper *sleeper);

#endif
