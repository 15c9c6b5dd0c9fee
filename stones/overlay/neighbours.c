/* What a node knows of the others that it depends on, and what it says of them. */
#include "cm/base/log.h"
#include "stones/overlay/member.h"

#include <inttypes.h>

cairn_status member_look(directory *from, const char *node, node_card *card)
{
    CM_TRY(directory_look(from, node, card));
    if (card->state == CAIRN_NODE_LEFT && !card->done)
        *card = (node_card){.state = CAIRN_NODE_ABSENT};
    return CAIRN_OK;
}

static neighbour *find(cairn_overlay *self, const char *name)
{
    neighbour *found = cm_map_get_name(&self->neighbours, name);
    size_t size = strlen(name) + 1;

    if (found || !(found = calloc(1, sizeof *found + size)))
        return found;
    found->unmet_at = cm_now();
    if (cm_map_put_name(&self->neighbours, memcpy(found->name, name, size), found) == CAIRN_OK)
        return found;
    free(found);
    return NULL;
}

static void note_change(neighbour *other, const node_card *card)
{
    const node_card *before = &other->card;
    bool is_another = strcmp(before->contact, card->contact) != 0;

    if (card->state == CAIRN_NODE_FAILED && (before->state != card->state || is_another))
        cm_say("the node \"%s\" has failed: process %" PRId64
               " on %s is gone; the overlay waits for "
               "it to be started again",
               other->name, card->pid, card->host);
    else if (is_another && before->state != CAIRN_NODE_ABSENT && card->state != CAIRN_NODE_ABSENT)
        cm_say("the node \"%s\" has been replaced, by process %" PRId64 " on %s", other->name,
               card->pid, card->host);
    other->has_news |= is_another || before->state != card->state;
    other->card = *card;
}

const node_card *neighbour_card(cairn_overlay *self, const char *name, uint64_t round)
{
    neighbour *other = find(self, name);
    node_card card;

    if (!other || other->round == round)
        return other ? &other->card : NULL;
    other->round = round;
    if (member_look(self->directory, name, &card) == CAIRN_OK)
        note_change(other, &card);
    if (other->card.state == CAIRN_NODE_ABSENT && other->unmet_at &&
        cm_now() - other->unmet_at >= self->node->settings.patience) {
        cm_say("waiting %.3g s so far for the node \"%s\" to join",
               cm_seconds(cm_now() - other->unmet_at), name);
        other->unmet_at = 0;
    }
    return &other->card;
}

/* Only the keeper changes the map, and this is the keeper. */
void neighbours_tell(cairn_overlay *self)
{
    size_t cursor = 0;

    for (neighbour *other; self->on_node && (other = cm_map_next(&self->neighbours, &cursor));) {
        if (!other->has_news)
            continue;
        other->has_news = false;
        pthread_mutex_unlock(&self->mutex);
        self->on_node(other->name, other->card.state, self->arg);
        pthread_mutex_lock(&self->mutex);
    }
}

void neighbours_free(cairn_overlay *self)
{
    size_t cursor = 0;

    for (neighbour *other; (other = cm_map_next(&self->neighbours, &cursor));)
        free(other);
    cm_map_free(&self->neighbours);
}
