/* The relay tree, as its publisher keeps it.
 *
 * A relay is told to adopt a subscription, and passes on what it gets from then on. The publisher
 * goes on sending too, until the subscription says that its relay leaves no gap. From then on its
 * mark follows its receipts, so the publisher can always take over again: a subscription drops what
 * it has had already. */
#include "stones/bridge.h"
#include "stones/topics/audience.h"
#include "stones/topics/subscription.h"

#include <string.h>

#define STUCK CM_SECOND            /* without progress, after which the publisher takes over */
#define PROBATION (10 * CM_SECOND) /* before it tries a relay again */

static void order(feed *relay, note said)
{
    cairn_topics *member = relay->audience->member;

    said.id = member->id;
    said.number = relay->id;
    /* If that fails, no receipt comes, and the publisher goes on sending. */
    if (!relay->orders)
        (void)bridge_create(member->node, relay->contact, RELAY_STONE, &relay->orders);
    note_send(member, relay->orders, said);
}

static void take_over(feed *self)
{
    if (self->relay && !self->audience->member->closing)
        order(self->relay, (note){NOTE_DISOWN, .count = self->adoption});
    self->relay = NULL;
    self->relayed = false;
    stone_schedule(&self->stone);
}

static void hand_to(feed *self, feed *relay, cm_time now)
{
    char target[INTAKE_NAME_SIZE];

    self->relay = relay;
    self->adoption = ++self->audience->member->adoptions;
    self->seen_since = now;
    order(relay, (note){NOTE_ADOPT, .count = self->adoption, .name = intake_name(self->id, target),
                        .contact = self->contact});
}

/* Subscribers on the publisher's host use none of its link. */
void relay_join(feed *self)
{
    audience *all = self->audience;

    if (self->pulls || !all->member->node->settings.fan_out ||
        strcmp(bridge_transport(self->bridge)->name, "shm") == 0 ||
        CM_PUSH(&all->tree, self) != CAIRN_OK)
        return;
    self->place = all->tree.count;
    if (relay_tend(all))
        audience_tend_soon(all);
}

void relay_leave(feed *self)
{
    audience *all = self->audience;

    if (!self->place)
        return;
    take_over(self);
    for (size_t i = 0; i < all->tree.count; i++) {
        if (all->tree.at[i]->relay == self) {
            all->tree.at[i]->relay = NULL;
            take_over(all->tree.at[i]);
        }
    }

    feed *last = all->tree.at[--all->tree.count];

    last->place = self->place;
    all->tree.at[self->place - 1] = last;
    stone_destroy(self->orders);
    audience_tend_soon(all);
}

void relay_hear_receipt(feed *self, const note *receipt)
{
    self->relayed |= self->relay && receipt->count == self->adoption;
    store_move_mark(self->mark, CM_MIN(receipt->number, self->audience->store->next));
}

/* Where a relay is itself waiting for another, it is that one's turn first. */
static bool is_stuck(feed *self, cm_time now)
{
    uint64_t at = self->mark->acked;

    if (at != self->seen_at || at == self->audience->store->next ||
        (self->relay->relayed && self->relay->mark->acked <= at)) {
        self->seen_at = at;
        self->seen_since = now;
    }
    return now - self->seen_since >= STUCK;
}

bool relay_tend(audience *self)
{
    size_t fan_out = self->member->node->settings.fan_out;
    cm_time now = cm_now();
    bool has_work = false;

    for (size_t i = 0; fan_out > 0 && i < self->tree.count; i++) {
        feed *child = self->tree.at[i], *due = i < fan_out ? NULL : self->tree.at[i / fan_out - 1];

        if (child->relay && child->relay == due && is_stuck(child, now))
            child->no_relay_until = now + PROBATION;
        if (now < child->no_relay_until)
            due = NULL;
        if (child->relay && child->relay != due)
            take_over(child);
        if (due && !child->relay && !self->member->closing)
            hand_to(child, due, now);
        has_work |= child->relay && child->mark->acked < self->store->next;
    }
    return has_work;
}
