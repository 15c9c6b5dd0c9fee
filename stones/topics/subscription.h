/* A subscriber's side. The intake takes events as they come, from publishers and relays, and passes
 * each on once: to the subscriptions that it relays for, and to the queue of its own. An event's
 * sender has its credit back when the listener has run. */
#ifndef STONES_TOPICS_SUBSCRIPTION_H
#define STONES_TOPICS_SUBSCRIPTION_H

#include "stones/topics/member.h"

enum {
    INTAKE_NAME_SIZE = 32
};

struct cairn_subscription {
    cairn_stone stone; /* the number of each event in its queue is when that expires */
    cairn_topics *member;
    uint64_t id;
    char *pattern, *filter_source;
    cairn_snippet *filter; /* for publishers that do not run it */
    bool complained;
    cairn_listener *listener;
    void *arg;
    cairn_delivery delivery;
    cm_list in_ready, in_pulling;
    cm_timer expiry;

    /* intake.c */
    cairn_stone *intake;
    cm_map sources; /* by publisher */
    cm_timer chores;
};

/* subscription.c */

/* Takes over an owned event. */
void subscription_enqueue(cairn_subscription *self, cairn_event *event, cm_time expires);
/* Whether this thread is in one of the member's listeners. */
bool subscription_is_listening(const cairn_topics *member);

/* intake.c */

const char *intake_name(uint64_t subscription, char out[INTAKE_NAME_SIZE]);
cairn_status intake_open(cairn_subscription *self);
void intake_close(cairn_subscription *self);
/* Asks for a batch from each publisher that owes none. */
void intake_ask(cairn_subscription *self);

#endif
