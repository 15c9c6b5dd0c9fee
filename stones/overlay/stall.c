/* Saying so when a stone has events and makes no progress. An overlay has no caller that waits for
 * it, and would otherwise stand still without a word. */
#include "cm/base/log.h"
#include "stones/overlay/member.h"

static bool has_work(cairn_stone *stone)
{
    return stone->first || stone->busy || stone_is_held(stone) ||
           (stone->kind->at_rest && !stone->recipe->maker->source && !stone->kind->at_rest(stone));
}

/* Stones that were idle at the last look do not count, so one long stall stands out among them. */
void member_watch_for_stalls(cairn_overlay *self)
{
    cairn_node *node = self->node;
    cairn_stone *longest = NULL;
    cm_time now = cm_now();

    cm_list_each (at, &node->stones) {
        cairn_stone *stone = CM_OWNER(at, cairn_stone, in_node);
        uint64_t progress = stone->events_done + stone->events_out + 1;

        if (!has_work(stone) || self->pending) {
            stone->watched_progress = 0;
        } else if (stone->watched_progress != progress) {
            stone->watched_progress = progress;
            stone->watched_since = now;
        } else if (!longest || stone->watched_since < longest->watched_since) {
            longest = stone;
        }
    }
    if (!longest || longest->watched_since != self->stall_began) {
        self->stall_began = longest ? longest->watched_since : 0;
        self->next_remark = node->settings.patience;
    }
    if (!longest || now - self->stall_began < self->next_remark)
        return;

    char what[CM_ERROR_MAX];

    stone_describe_delay(longest, what, sizeof what);
    cm_say("waiting %.3g s so far for %s", cm_seconds(now - self->stall_began), what);
    self->next_remark = 12 * (now - self->stall_began);
}
