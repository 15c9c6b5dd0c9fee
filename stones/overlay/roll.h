/* A roll call: asking nodes whether they live, when their locks do not tell. A question stays open
 * until it is answered, however long its asker waits. Any number of threads may ask at once. */
#ifndef STONES_ROLL_H
#define STONES_ROLL_H

#include "stones/node.h"

typedef struct roll {
    cm_settings settings;
    pthread_mutex_t opening;
    cairn_node *node; /* opened for the first question; its lock guards the questions */
    cm_map questions; /* by the id in a contact */
} roll;

void roll_init(roll *self, const cm_settings *settings);
void roll_close(roll *self);

/* CAIRN_OK if the node lives, CAIRN_UNREACHABLE if no connection to it can be made, and
 * CAIRN_TIMED_OUT if there is no telling yet. It waits until the question is `patience` old. An
 * answer is good for a few seconds. */
cairn_status roll_ask(roll *self, const char *contact, cm_time patience);

#endif
