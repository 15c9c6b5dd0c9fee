/* Subscriptions, and running their listeners. */
#include "stones/topics/subscription.h"

#include "cm/base/log.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define RECOUNT_PAUSE (50 * CM_MILLISECOND)

/* What a listener is given. */
typedef struct shown {
    cairn_message message;
    cairn_event *event;
} shown;

/* A listener that this thread is in. */
typedef struct listening {
    const cairn_topics *member;
    struct listening *outer;
    bool ends_turn;
} listening;

static _Thread_local listening *innermost;

bool subscription_is_listening(const cairn_topics *member)
{
    const listening *at = innermost;

    while (at && at->member != member)
        at = at->outer;
    return at != NULL;
}

/* Listening */

void cairn_topics_break(void)
{
    if (innermost)
        innermost->ends_turn = true;
}

static bool has_expired(const cairn_event *event)
{
    return (cm_time)event->number != CM_FOREVER && cm_now() >= (cm_time)event->number;
}

/* One that runs in cairn_topics_process is no action, so it may wait. Returns whether that
 * call may go on. */
static bool run_listener(cairn_subscription *self, cairn_event *event)
{
    cairn_stone *stone = &self->stone;
    cairn_topics *member = self->member;
    shown given = {((const posting *)event->record)->message, event};
    listening now = {member, .outer = innermost};
    cairn_stone *outer = NULL;

    if (has_expired(event)) {
        member->counts.expired++;
        return true;
    }
    innermost = &now;
    if (self->delivery == CAIRN_ON_ARRIVAL)
        outer = stone_begin_action(stone);
    else
        cm_loop_unlock(member_loop(member));
    self->listener(&given.message, self->arg);
    if (self->delivery == CAIRN_ON_ARRIVAL)
        stone_end_action(stone, outer);
    else
        cm_loop_lock(member_loop(member));
    innermost = now.outer;
    member->counts.processed++;
    return !now.ends_turn;
}

static cairn_status take(cairn_stone *stone, cairn_event *event)
{
    run_listener((cairn_subscription *)stone, event);
    return CAIRN_OK;
}

static cairn_status ready(cairn_stone *stone)
{
    return ((cairn_subscription *)stone)->delivery == CAIRN_ON_ARRIVAL ? CAIRN_OK : CAIRN_TIMED_OUT;
}

static void watch_expiry(cairn_subscription *self)
{
    const cairn_event *first = self->stone.first;

    if (first && (cm_time)first->number != CM_FOREVER && !cm_listed(&self->expiry.link))
        cm_timer_start(member_loop(self->member), &self->expiry, (cm_time)first->number);
}

static void expire(cm_timer *timer)
{
    cairn_subscription *self = CM_OWNER(timer, cairn_subscription, expiry);

    for (; self->stone.first && has_expired(self->stone.first); self->member->counts.expired++)
        event_release(stone_dequeue(&self->stone));
    watch_expiry(self);
}

static void list_if_ready(cairn_subscription *self)
{
    if (self->stone.first && self->delivery != CAIRN_ON_ARRIVAL && !self->stone.busy &&
        !cm_listed(&self->in_ready))
        cm_list_append(&self->member->ready, &self->in_ready);
}

void subscription_enqueue(cairn_subscription *self, cairn_event *event, cm_time expires)
{
    event->number = (uint64_t)CM_MAX(expires, 0);
    stone_enqueue(&self->stone, event);
    list_if_ready(self);
    watch_expiry(self);
}

/* It leaves the events that come meanwhile, so that a busy stream lets the call return. */
static bool run_queued(cairn_subscription *self)
{
    cairn_stone *stone = stone_hold(&self->stone);
    bool goes_on = true;

    stone_begin_giving(stone);
    for (size_t left = stone->queued_bytes;
         goes_on && left > 0 && stone->first && !stone->fault.status;) {
        cairn_event *event = stone_dequeue(stone);

        left -= CM_MIN(left, event->size);
        goes_on = run_listener(self, event);
        event_release(event);
    }
    stone_end_giving(stone);
    if (!stone->destroyed) {
        list_if_ready(self);
        watch_expiry(self);
    }
    stone_release(stone);
    return goes_on;
}

typedef struct turn {
    cairn_topics *member;
    uint64_t processed;
} turn;

static bool has_work(void *arg)
{
    const turn *now = arg;

    return !cm_list_empty(&now->member->ready) || now->member->counts.processed != now->processed;
}

static void describe_work(void *arg, char *out, size_t size)
{
    const cairn_topics *member = ((const turn *)arg)->member;
    size_t cursor = 0;
    const cairn_subscription *one = cm_map_next(&member->subscriptions, &cursor);

    if (member->subscriptions.count == 1)
        snprintf(out, size, "an event for \"%s\" of the topics \"%s\", from its %zu publishers",
                 one->pattern, member->name, one->sources.count);
    else
        snprintf(out, size, "an event for any of %zu subscriptions to the topics \"%s\"",
                 member->subscriptions.count, member->name);
}

static cairn_status process(cairn_topics *member, double timeout)
{
    turn now = {member, member->counts.processed};
    cm_wait wait = {has_work,
                    describe_work,
                    &now,
                    .timeout = cm_timeout(timeout, member->node->settings.timeout),
                    .patience = member->node->settings.patience,
                    .interruptible = true};

    /* All the events that a turn finds may have expired. */
    while (member->counts.processed == now.processed) {
        cm_list_each (at, &member->pulling)
            intake_ask(CM_OWNER(at, cairn_subscription, in_pulling));
        member->waiters++;

        cairn_status status = cm_loop_wait(member_loop(member), &wait);

        member->waiters--;
        CM_TRY(status);
        for (size_t i = member->subscriptions.count; i > 0 && !cm_list_empty(&member->ready); i--) {
            if (!run_queued(CM_OWNER(cm_list_pop(&member->ready), cairn_subscription, in_ready)))
                break;
        }
    }
    return CAIRN_OK;
}

cairn_status cairn_topics_process(cairn_topics *topics, double timeout)
{
    CM_NEED(topics);
    CM_TRY(member_enter_to_wait(topics, __func__));
    return cm_loop_return(member_loop(topics), process(topics, timeout));
}

cairn_status cairn_message_keep(const cairn_message *message, const cairn_message **kept)
{
    CM_NEED(message && kept);

    shown *copy = malloc(sizeof *copy);
    cairn_status status =
        copy ? cairn_event_keep(((const shown *)message)->event, &copy->event) : cm_fail_memory();

    if (status != CAIRN_OK) {
        free(copy);
        return status;
    }
    copy->message = *message;
    *kept = &copy->message;
    return CAIRN_OK;
}

void cairn_message_release(const cairn_message *kept)
{
    if (kept)
        cairn_event_release(((const shown *)kept)->event);
    free((void *)kept);
}

/* Coming and going */

static cairn_status close_stone(cairn_stone *stone)
{
    cairn_subscription *self = (cairn_subscription *)stone;
    cairn_topics *member = self->member;

    note_send(member, member->registry, (note){NOTE_UNSUBSCRIBE, .id = self->id});
    cm_map_remove(&member->subscriptions, self->id);
    intake_close(self);
    cm_list_remove(&self->in_ready);
    cm_list_remove(&self->in_pulling);
    cm_timer_stop(&self->expiry);
    cairn_snippet_free(self->filter);
    free(self->filter_source);
    free(self->pattern);
    return CAIRN_OK;
}

static const stone_kind kind = {
    .name = "subscription",
    .size = sizeof(cairn_subscription),
    .take = take,
    .ready = ready,
    .close = close_stone,
};

static void register_one(const cairn_subscription *self)
{
    note_send(self->member, self->member->registry,
              (note){NOTE_SUBSCRIBE, self->delivery == CAIRN_PULL, self->id, .name = self->pattern,
                     .filter = self->filter_source});
}

void subscriptions_register(cairn_topics *member)
{
    size_t cursor = 0;

    for (const cairn_subscription *self; (self = cm_map_next(&member->subscriptions, &cursor));)
        register_one(self);
}

void subscriptions_free(cairn_topics *member)
{
    size_t cursor = 0;

    while (member->subscriptions.count) {
        cairn_subscription *self = cm_map_next(&member->subscriptions, &cursor);

        if (self)
            stone_destroy_when_idle(&self->stone);
        else
            cursor = 0;
    }
    cm_map_free(&member->subscriptions);
}

typedef struct greeting {
    const cairn_subscription *self;
    uint64_t publishers;
} greeting;

static bool all_have_greeted(void *arg)
{
    const greeting *awaited = arg;

    return awaited->self->stone.destroyed || awaited->self->sources.count >= awaited->publishers;
}

/* It counts them again and again, since some may leave meanwhile. */
static cairn_status await_publishers(cairn_subscription *self, const char *pattern, double timeout)
{
    cairn_topics *member = self->member;
    cm_time start = cm_now(), limit = cm_timeout(timeout, member->node->settings.timeout),
            since = 0;
    greeting awaited = {.self = self};

    for (cm_time now = start;; now = cm_now()) {
        CM_TRY(registry_count(member, pattern, cm_seconds(CM_MAX(limit - (now - start), 0)),
                              &awaited.publishers));
        since = since ? since : cm_now();
        if (cm_loop_pause(member_loop(member), all_have_greeted, &awaited, RECOUNT_PAUSE))
            return CAIRN_OK;
        if (cm_now() - start >= limit)
            return cm_fail(CAIRN_TIMED_OUT,
                           "only %zu of the %" PRIu64 " publishers for \"%s\" "
                           "have answered in time",
                           self->sources.count, awaited.publishers, pattern);
        if (cm_now() - since >= member->node->settings.patience) {
            cm_say("only %zu of the %" PRIu64 " publishers for \"%s\" have answered; the others' "
                   "events come from when they do",
                   self->sources.count, awaited.publishers, pattern);
            return CAIRN_OK;
        }
    }
}

static cairn_status start(cairn_subscription *self, const cairn_subscription_spec *spec,
                          double timeout)
{
    self->pattern = strdup(spec->pattern);
    self->filter_source = strdup(spec->filter ? spec->filter : "");
    if (!self->pattern || !self->filter_source)
        return cm_fail_memory();
    CM_TRY(cm_map_put(&self->member->subscriptions, self->id, self));
    CM_TRY(intake_open(self));
    if (self->delivery == CAIRN_PULL)
        cm_list_append(&self->member->pulling, &self->in_pulling);
    register_one(self);
    return await_publishers(self, spec->pattern, timeout);
}

/* It takes over the filter. */
static cairn_status subscribe(cairn_topics *member, const cairn_subscription_spec *spec,
                              cairn_snippet *filter, double timeout, cairn_subscription **made)
{
    cm_fault outcome = {0};
    cairn_stone *stone;

    if (stone_create(member->node, &kind, NULL, &stone) != CAIRN_OK) {
        cairn_snippet_free(filter);
        return cm_fail_memory();
    }

    cairn_subscription *self = *made = (cairn_subscription *)stone_hold(stone);

    self->member = member;
    self->id = stone->identity;
    self->filter = filter;
    self->listener = spec->listener;
    self->arg = spec->arg;
    self->delivery = spec->delivery;
    self->expiry.fire = expire;
    cm_fault_keep(&outcome, start(self, spec, timeout));
    if (outcome.status != CAIRN_OK) {
        stone_destroy_when_idle(stone);
        *made = NULL;
    }
    stone_release(stone);
    return cm_fault_hand_over(&outcome);
}

cairn_status cairn_topics_subscribe(cairn_topics *topics, const cairn_subscription_spec *spec,
                                    double timeout, cairn_subscription **subscription)
{
    cairn_snippet *filter = NULL;

    CM_NEED(topics && spec && spec->pattern && spec->listener && subscription);
    *subscription = NULL;
    CM_TRY(names_check(spec->pattern, true));
    if ((unsigned)spec->delivery > CAIRN_ON_ARRIVAL)
        return cm_fail(CAIRN_INVALID, "%d is not a way of delivery", spec->delivery);
    if (spec->filter && spec->filter[0])
        CM_TRY(filter_compile(topics->host, spec->filter, topics->settings, &filter));

    cairn_status status = member_enter_to_wait(topics, __func__);

    if (status != CAIRN_OK) {
        cairn_snippet_free(filter);
        return status;
    }
    return cm_loop_return(member_loop(topics),
                          subscribe(topics, spec, filter, timeout, subscription));
}

void cairn_subscription_close(cairn_subscription *subscription)
{
    (void)cairn_stone_destroy(subscription ? &subscription->stone : NULL);
}
