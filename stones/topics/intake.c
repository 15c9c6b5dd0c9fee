/* What reaches a subscription from its publishers and relays, and what it relays in turn. */
#include "cm/base/log.h"
#include "stones/bridge.h"
#include "stones/topics/subscription.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define CHORE_PAUSE (5 * CM_MILLISECOND)
#define LONGEST_HOLD (2 * CM_SECOND) /* by a child; its publisher will have taken over by then */

enum {
    EVENTS_PER_RECEIPT = 64
};

typedef struct child {
    uint64_t adoption;
    cairn_stone *bridge;
} child;

/* One publisher's stream. */
typedef struct source {
    uint64_t publisher;
    cairn_stone *bridge;
    uint64_t next;
    cm_time lead; /* of our clock over its: the least that any of its stamps has shown */
    bool unfiltered, asked, complete;
    uint64_t adoption; /* the latest whose relay leaves no gap */
    unsigned unreceipted;
    CM_ARRAY(child) children;
} source;

/* The context of a bridge to the intake. */
typedef struct inflow {
    uint64_t publisher;
    uint64_t adoption; /* 0 from the publisher itself */
    bool has_no_gap;
} inflow;

const char *intake_name(uint64_t subscription, char out[INTAKE_NAME_SIZE])
{
    snprintf(out, INTAKE_NAME_SIZE, "intake.%016" PRIx64, subscription);
    return out;
}

static void drop_child(source *from, size_t index)
{
    stone_destroy(from->children.at[index].bridge);
    from->children.at[index] = from->children.at[--from->children.count];
}

static void free_source(source *old)
{
    while (old && old->children.count)
        drop_child(old, 0);
    if (old)
        free(old->children.at);
    free(old);
}

static void send_receipt(const cairn_subscription *self, source *from)
{
    from->unreceipted = 0;
    note_send(self->member, from->bridge,
              (note){NOTE_RECEIVED, .number = from->next, .count = from->adoption});
}

static void do_chores_soon(cairn_subscription *self)
{
    if (!cm_listed(&self->chores.link))
        cm_timer_start(member_loop(self->member), &self->chores, cm_now() + CHORE_PAUSE);
}

static void do_chores(cm_timer *timer)
{
    cairn_subscription *self = CM_OWNER(timer, cairn_subscription, chores);
    bool is_held = stone_is_held(self->intake);
    bool gives_up = is_held && cm_now() - self->intake->held_since >= LONGEST_HOLD;
    size_t cursor = 0;

    for (source *from; (from = cm_map_next(&self->sources, &cursor));) {
        if (from->unreceipted)
            send_receipt(self, from);
        for (size_t i = from->children.count; gives_up && i-- > 0;) {
            if (from->children.at[i].bridge->congested)
                drop_child(from, i);
        }
    }
    if (is_held)
        do_chores_soon(self);
}

/* Messages */

static void relay(cairn_subscription *self, const source *from, const cairn_event *event)
{
    for (size_t i = 0; i < from->children.count; i++) {
        cairn_event borrowed = event_borrow(event);

        self->member->counts.relayed +=
            stone_deliver(from->children.at[i].bridge, &borrowed, self->intake) == CAIRN_OK;
        event_return(&borrowed);
    }
    if (stone_is_held(self->intake))
        do_chores_soon(self);
}

static void complain(cairn_subscription *self, const char *why)
{
    if (!self->complained)
        cm_say("the filter of a subscription to \"%s\" has failed, so such events pass: %.*s",
               self->pattern, (int)strcspn(why, "\n"), why);
    self->complained = true;
}

static cairn_status accept_message(cairn_subscription *self, source *from, cairn_event *event)
{
    const posting *post = event->record;
    cm_time expires = CM_FOREVER;
    cairn_event *owned;
    bool passes = true;

    self->member->counts.missed += event->number - from->next;
    from->next = event->number + 1;
    if (from->children.count)
        relay(self, from, event);
    if (from->unfiltered && self->filter && filter_apply(self->filter, &post->message, &passes))
        complain(self, cairn_last_error());
    if (!passes)
        return CAIRN_OK;
    if (post->expires != CM_FOREVER) {
        from->lead = CM_MIN(from->lead, cm_now() - post->born);
        if (__builtin_add_overflow(post->expires, from->lead, &expires))
            expires = CM_FOREVER;
    }
    CM_TRY(event_retain(event, &owned));
    owned->credit = event->credit;
    event->credit = 0;
    subscription_enqueue(self, owned, expires);
    return CAIRN_OK;
}

/* Returns whether a relay that has come to `number` can be relied on from now. */
static bool check_relay(const cairn_subscription *self, source *from, inflow *in, uint64_t number)
{
    if (in->has_no_gap || number > from->next)
        return in->has_no_gap;
    from->adoption = CM_MAX(from->adoption, in->adoption);
    send_receipt(self, from);
    return in->has_no_gap = true;
}

static cairn_status take_message(cairn_subscription *self, source *from, inflow *in,
                                 cairn_event *event)
{
    const posting *post = event->record;

    if (!message_is_sound(&post->message) || post->born < 0)
        return cm_fail(CAIRN_CORRUPT, "it is malformed");
    if (in->adoption && !check_relay(self, from, in, event->number))
        return CAIRN_OK;
    if (event->number >= from->next)
        CM_TRY(accept_message(self, from, event));
    if (in->adoption && ++from->unreceipted == EVENTS_PER_RECEIPT)
        send_receipt(self, from);
    else if (in->adoption)
        do_chores_soon(self);
    return CAIRN_OK;
}

/* Notes */

static void ask(const cairn_subscription *self, source *from)
{
    if (!from->asked)
        note_send(self->member, from->bridge, (note){.kind = NOTE_ASK});
    from->asked = true;
}

static void ask_if_awaited(const cairn_subscription *self, source *from)
{
    if (self->delivery == CAIRN_PULL && self->member->waiters && !self->stone.first)
        ask(self, from);
}

void intake_ask(cairn_subscription *self)
{
    size_t cursor = 0;

    for (source *from; (from = cm_map_next(&self->sources, &cursor));)
        ask(self, from);
}

/* A publisher may come back before its old bridge is known to have ended. */
static cairn_status add_source(cairn_subscription *self, cairn_stone *bridge, const note *hello)
{
    source *made = malloc(sizeof *made);
    char who[128];

    free_source(cm_map_remove(&self->sources, hello->id));
    if (!made || cm_map_put(&self->sources, hello->id, made) != CAIRN_OK) {
        free(made);
        return cm_fail_memory();
    }
    *made = (source){hello->id, bridge, hello->number,
                     cm_now() - (cm_time)(hello->count & INT64_MAX), .unfiltered = hello->flag};
    note_send(self->member, bridge, (note){NOTE_READY, .name = member_who(self->member, who)});
    ask_if_awaited(self, made);
    return CAIRN_OK;
}

static cairn_status greet(cairn_subscription *self, cairn_stone *bridge, const note *hello)
{
    inflow *in = bridge->context = malloc(sizeof *in);
    source *from = cm_map_get(&self->sources, hello->id);

    if (!in)
        return cm_fail_memory();
    *in = (inflow){hello->id, .adoption = hello->kind == NOTE_RELAY_HELLO ? hello->count : 0};
    if (!in->adoption)
        return add_source(self, bridge, hello);
    if (from)
        check_relay(self, from, in, hello->number);
    return CAIRN_OK;
}

static cairn_status hear(cairn_subscription *self, cairn_event *event)
{
    inflow *in = event->origin->context;
    source *from = in ? cm_map_get(&self->sources, in->publisher) : NULL;

    if (from && !in->adoption && from->bridge != event->origin)
        return CAIRN_OK;
    if (event->type->id == self->member->posting_type->id)
        return from ? take_message(self, from, in, event) : CAIRN_OK;

    note said = note_of(self->member, event);

    if (!in && (said.kind == NOTE_HELLO || said.kind == NOTE_RELAY_HELLO))
        return greet(self, event->origin, &said);
    if (said.kind == NOTE_NONE)
        return cm_fail(CAIRN_WRONG_TYPE, "it is from another release, or kind of machine");
    if (said.kind == NOTE_COMPLAINT)
        complain(self, said.name);
    if (said.kind == NOTE_GOODBYE && from)
        from->complete = true;
    if (said.kind == NOTE_BATCH_END && from) {
        from->asked = false;
        ask_if_awaited(self, from);
    }
    return CAIRN_OK;
}

static void on_event(cairn_event *event, void *arg)
{
    cairn_subscription *self = arg;

    if (event->origin && hear(self, event) != CAIRN_OK)
        cm_say("a subscription to \"%s\" cannot take an event: %s", self->pattern,
               cairn_last_error());
}

static void on_hangup(cairn_stone *bridge, cairn_status status, const char *why, void *arg)
{
    cairn_subscription *self = arg;
    inflow *in = bridge->context;
    const source *from = in ? cm_map_get(&self->sources, in->publisher) : NULL;

    if (from && from->bridge == bridge) {
        self->member->counts.publishers_lost += !from->complete;
        if (!from->complete)
            cm_say("a subscription to \"%s\" has lost a publisher, and what that had not sent: %s",
                   self->pattern, status == CAIRN_END ? "it has closed without waiting" : why);
        free_source(cm_map_remove(&self->sources, in->publisher));
    }
    bridge->context = NULL;
    free(in);
}

void intake_hear_publisher(cairn_event *event, void *arg)
{
    cairn_topics *member = arg;
    note said = note_of(member, event);
    const cairn_subscription *self = cm_map_get(&member->subscriptions, said.number);
    source *from = self ? cm_map_get(&self->sources, said.id) : NULL;
    child made = {.adoption = said.count};

    for (size_t i = 0; from && said.kind == NOTE_DISOWN && i < from->children.count; i++) {
        if (from->children.at[i].adoption == said.count)
            drop_child(from, i);
    }
    if (!from || said.kind != NOTE_ADOPT || CM_RESERVE(&from->children, 1) != CAIRN_OK ||
        bridge_create(member->node, said.contact, said.name, &made.bridge) != CAIRN_OK)
        return;
    from->children.at[from->children.count++] = made;
    note_send(member, made.bridge,
              (note){NOTE_RELAY_HELLO, .id = said.id, .number = from->next, .count = said.count});
}

cairn_status intake_open(cairn_subscription *self)
{
    char name[INTAKE_NAME_SIZE];

    self->chores.fire = do_chores;
    return note_desk_create(self->member->node, intake_name(self->id, name), on_event, on_hangup,
                            self, &self->intake);
}

void intake_close(cairn_subscription *self)
{
    size_t cursor = 0;

    if (!self->intake)
        return;
    for (source *from; (from = cm_map_next(&self->sources, &cursor));)
        free_source(from);
    cm_map_free(&self->sources);
    cm_list_each (at, &self->intake->feeders)
        free(CM_OWNER(at, cairn_stone, in_feeders)->context);
    cm_timer_stop(&self->chores);
    stone_destroy(self->intake);
    self->intake = NULL;
}
