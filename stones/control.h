/* Holding a stone still, to change it while events flow. Call these with the node's lock held. */
#ifndef STONES_CONTROL_H
#define STONES_CONTROL_H

#include "stones/stone.h"

/* Lets the stone start nothing more, and waits for the event in hand to pass. From an action it
 * does not wait, since two could wait for each other. Whatever the status, stone_resume must
 * follow; the stone is not freed before that. */
cairn_status stone_pause(cairn_stone *stone, double timeout);
void stone_resume(cairn_stone *stone);

void stone_freeze(cairn_stone *stone);
void stone_thaw(cairn_stone *stone);
/* As cairn_stone_drain. */
cairn_status stone_drain(cairn_stone *stone, double timeout);

/* The stone is paused. Every snippet of it that has the parameter takes the value, or none does.
 * NULL is its default. */
cairn_status stone_set(cairn_stone *stone, const char *name, const char *value);
/* Notes whether it must wait for a parameter. */
void stone_check_params(cairn_stone *stone);

/* One timeout, as users give it, for several waits. */
typedef struct deadline {
    cm_time due;
} deadline;

static inline deadline deadline_in(const cairn_node *node, double timeout)
{
    return (deadline){cm_after(cm_now(), cm_timeout(timeout, node->settings.timeout))};
}

static inline double deadline_left(deadline limit)
{
    return limit.due == CM_FOREVER ? __builtin_inf() : cm_seconds(CM_MAX(limit.due - cm_now(), 0));
}

/* closing.c */

/* Thaws and drains the node, with what its windows hold back and what its moved stones have yet to
 * give. */
cairn_status node_run_dry(cairn_node *node);

#endif
