/* Keeping senders outside a full cycle from filling it further.
 *
 * A full cycle turns because one of its stones, the head, takes more than its window. Until it has
 * dealt with those events, the cycle's stones on this node have room only for what has come round.
 */
#include "stones/stone.h"

#define LOOK_INTERVAL (2 * CM_MILLISECOND)
/* The head may be waiting for a sender that only seems to be outside, as at a join. */
#define LONGEST_STANDSTILL CM_SECOND

typedef struct jam {
    cairn_stone *head;
    uint64_t way_in;      /* the sender that brings events round from another node, or 0 */
    uint64_t until, seen; /* of the head's `events_done` */
    cm_time seen_at;
    cm_timer timer;
} jam;

bool jam_excludes(const cairn_stone *stone, uint64_t from)
{
    const cairn_stone *sender = cm_map_get(&stone->node->identities, from);

    return !(from && from == stone->behind->way_in) && !(sender && sender->behind == stone->behind);
}

void jam_lift(cairn_stone *head)
{
    jam *self = head->jam;

    if (!self)
        return;
    cm_list_each (at, &head->node->stones) {
        cairn_stone *stone = CM_OWNER(at, cairn_stone, in_node);

        if (stone->behind != self)
            continue;
        if (stone->jammed)
            stone_schedule(stone);
        stone->behind = NULL;
        stone->jammed = false;
    }
    cm_timer_stop(&self->timer);
    head->jam = NULL;
    free(self);
}

static void look(cm_timer *timer)
{
    jam *self = CM_OWNER(timer, jam, timer);
    cm_time now = cm_now();

    if (self->seen != self->head->events_done) {
        self->seen = self->head->events_done;
        self->seen_at = now;
    }
    if (self->seen >= self->until || now - self->seen_at > LONGEST_STANDSTILL)
        jam_lift(self->head);
    else
        cm_timer_start(node_loop(self->head->node), timer, now + LOOK_INTERVAL);
}

static void mark_members(jam *self)
{
    cairn_stone *pending = NULL;

    self->head->node->searches++;
    stone_mark(self->head, &pending);
    for (cairn_stone *stone; (stone = pending);) {
        pending = stone->next_to_search;
        stone->behind = self;
        stone_mark_outputs(stone, &pending);
    }
    for (cairn_stone *stone = stone_list_awaited(self->head); stone;
         stone = stone->next_to_search) {
        stone->behind = self;
        stone->jammed = true;
    }
}

void jam_begin(cairn_stone *head, uint64_t way_in)
{
    jam *self = head->jam ? head->jam : calloc(1, sizeof *self);

    if (!self)
        return;
    head->jam = self;
    self->head = head;
    self->way_in = way_in;
    self->until = self->seen = head->events_done;
    for (const cairn_event *event = head->first; event; event = event->next)
        self->until++;
    self->seen_at = cm_now();
    self->timer.fire = look;
    cm_timer_start(node_loop(head->node), &self->timer, self->seen_at + LOOK_INTERVAL);
    mark_members(self);
}
