/* The multiqueue stone, whose action sees several events at once. Each queue holds up to `budget`
 * bytes and then stops only its own senders, so that a fast input cannot starve a join. */
#include "stones/multiqueue.h"

#include <stdio.h>

typedef struct queue {
    const cairn_type *type;
    uint64_t from;
    cm_queue events;
    size_t bytes;
    bool owes; /* its newest events keep their credit, because it was full */
} queue;

typedef struct multiqueue {
    cairn_stone stone;
    queue *queues;
    size_t count;
    uint64_t arrivals;
    cairn_multiqueue_action *action;
    void *arg;
} multiqueue;

static const stone_kind kind;

static queue *queue_at(cairn_stone *stone, size_t index)
{
    multiqueue *self = (multiqueue *)stone;

    return stone->kind == &kind && index < self->count ? &self->queues[index] : NULL;
}

static bool admits_sender(const queue *which, uint64_t from)
{
    return !which->from || which->from == from;
}

static bool takes_as_it_is(const queue *which, uint64_t from, const cairn_type *type)
{
    return (!which->type || which->type->id == type->id) && admits_sender(which, from);
}

/* `first` is the first queue that takes the event as it is, or NULL. One ahead of it that would
 * convert comes first, but gives way to any queue of the very type. */
static __attribute__((noinline)) queue *match_by_name(multiqueue *self, uint64_t from,
                                                      const cairn_type *type, queue *first)
{
    queue *end = self->queues + self->count, *stop = first ? first : end, *akin = self->queues;

    while (akin < stop && !(admits_sender(akin, from) && ffs_types_are_akin(akin->type, type)))
        akin++;
    if (akin == stop)
        return first;
    for (queue *next = stop; next < end; next++) {
        if (next->type && takes_as_it_is(next, from, type))
            return next;
    }
    return akin;
}

static inline queue *match(multiqueue *self, uint64_t from, const cairn_type *type)
{
    for (queue *next = self->queues; next < self->queues + self->count; next++) {
        if (takes_as_it_is(next, from, type))
            return next->type || next == self->queues ? next
                                                      : match_by_name(self, from, type, next);
    }
    return match_by_name(self, from, type, NULL);
}

static bool is_full(const multiqueue *self, const queue *which)
{
    return which->events.count > 1 && which->bytes >= self->stone.node->settings.budget;
}

/* Gives an owned event of another type. It is retained first, so that both share its arrays. */
static cairn_status retain_as(cairn_stone *stone, cairn_event *event, const cairn_type *type,
                              cairn_event **owned)
{
    cairn_event *sent, converted;

    CM_TRY(event_retain(event, &sent));

    cairn_status status = stone_convert(stone, sent, type, &converted);

    if (status == CAIRN_OK) {
        status = event_retain(&converted, owned);
        event_return(&converted);
    }
    event_release(sent);
    return status;
}

static cairn_status add(multiqueue *self, size_t index, cairn_event *event, const cairn_type *type)
{
    cairn_event *owned;

    CM_TRY(type && type->id != event->type->id ? retain_as(&self->stone, event, type, &owned)
                                               : event_retain(event, &owned));

    queue *into = queue_at(&self->stone, index);
    cairn_status status =
        into ? cm_queue_push(&into->events, owned) : cm_fault_raise(&self->stone.fault);

    if (!into || status != CAIRN_OK) {
        event_release(owned);
        return status;
    }
    owned->arrival = self->arrivals++;
    into->bytes += owned->size;
    if (is_full(self, into)) {
        owned->credit = event->credit;
        event->credit = 0;
        into->owes = true;
    }

    cairn_stone *outer = stone_begin_action(&self->stone);

    self->action(&self->stone, self->arg);
    stone_end_action(&self->stone, outer);
    return CAIRN_OK;
}

cairn_status multiqueue_add(cairn_stone *stone, size_t index, cairn_event *event)
{
    stone->events_in++;
    return add((multiqueue *)stone, index, event, NULL);
}

static cairn_status take(cairn_stone *stone, cairn_event *event)
{
    multiqueue *self = (multiqueue *)stone;
    const queue *into = match(self, event->from, event->type);
    char label[128];

    if (!into)
        return cm_fail(CAIRN_WRONG_TYPE, "no queue of %s takes this event of the type \"%s\"",
                       stone_label(stone, label), event->type->name);
    return add(self, (size_t)(into - self->queues), event, into->type);
}

static bool has_room(cairn_stone *stone, uint64_t from, const cairn_type *type)
{
    multiqueue *self = (multiqueue *)stone;
    const queue *into = match(self, from, type);

    return !into || !is_full(self, into);
}

static void describe_delay(cairn_stone *stone, char *out, size_t size)
{
    const multiqueue *self = (multiqueue *)stone;
    size_t fullest = 0;
    char label[128];

    for (size_t i = 1; i < self->count; i++)
        fullest = self->queues[i].bytes > self->queues[fullest].bytes ? i : fullest;
    snprintf(out, size, "%s to discard some of the %zu events in its queue %zu",
             stone_label(stone, label), self->queues[fullest].events.count, fullest);
}

cairn_event *multiqueue_peek(cairn_stone *stone, size_t index, size_t position)
{
    const queue *from = queue_at(stone, index);

    return from ? cm_queue_at(&from->events, position) : NULL;
}

uint64_t multiqueue_arrival(cairn_stone *stone, size_t index, size_t position)
{
    const cairn_event *event = multiqueue_peek(stone, index, position);

    return event ? event->arrival : UINT64_MAX;
}

void multiqueue_discard(cairn_stone *stone, size_t index, size_t position)
{
    queue *from = queue_at(stone, index);

    if (!from || position >= from->events.count)
        return;

    cairn_event *event = cm_queue_remove(&from->events, position);

    from->bytes -= event->size;
    event_release(event);
    if (from->owes && !is_full((multiqueue *)stone, from)) {
        for (size_t i = 0; i < from->events.count; i++)
            event_pay(cm_queue_at(&from->events, i));
        from->owes = false;
    }
}

static cairn_status close_queues(cairn_stone *stone)
{
    multiqueue *self = (multiqueue *)stone;

    for (queue *next = self->queues; next < self->queues + self->count; next++) {
        while (next->events.count)
            event_release(cm_queue_pop(&next->events));
        cm_queue_free(&next->events);
    }
    free(self->queues);
    self->queues = NULL;
    self->count = 0;
    return CAIRN_OK;
}

static const stone_kind kind = {
    .name = "multiqueue",
    .size = sizeof(multiqueue),
    .max_outputs = SIZE_MAX,
    .buffers = true,
    .take = take,
    .has_room = has_room,
    .describe_delay = describe_delay,
    .close = close_queues,
};

cairn_status multiqueue_create(cairn_node *node, const char *name, const cairn_queue_spec *specs,
                               size_t count, cairn_multiqueue_action *action, void *arg,
                               cairn_stone **stone)
{
    queue *queues = calloc(count, sizeof *queues);
    cairn_status status = queues ? CAIRN_OK : cm_fail_memory();

    for (size_t i = 0; status == CAIRN_OK && specs && i < count; i++) {
        queues[i].from = specs[i].from ? specs[i].from->identity : 0;
        if (specs[i].type)
            status = node_intern(node, specs[i].type, &queues[i].type);
    }
    if (status == CAIRN_OK)
        status = stone_create(node, &kind, name, stone);
    if (status != CAIRN_OK) {
        free(queues);
        return status;
    }

    multiqueue *self = (multiqueue *)*stone;

    self->queues = queues;
    self->count = count;
    self->action = action;
    self->arg = arg;
    return CAIRN_OK;
}

cairn_status cairn_multiqueue_create(cairn_node *node, const char *name,
                                     const cairn_queue_spec *queues, size_t queue_count,
                                     cairn_multiqueue_action *action, void *arg,
                                     cairn_stone **stone)
{
    CM_NEED(node && queues && action && stone);
    if (queue_count == 0)
        return cm_fail(CAIRN_INVALID, "a multiqueue stone needs at least one queue");
    CM_TRY(cm_loop_enter(node_loop(node)));
    return cm_loop_return(node_loop(node),
                          multiqueue_create(node, name, queues, queue_count, action, arg, stone));
}

/* Only the stone's action changes its queues, so the action reads them without the lock. */
size_t cairn_queue_length(cairn_stone *stone, size_t index)
{
    const queue *which = queue_at(stone, index);

    return which ? which->events.count : 0;
}

cairn_event *cairn_queue_peek(cairn_stone *stone, size_t index, size_t position)
{
    return multiqueue_peek(stone, index, position);
}

void cairn_queue_discard(cairn_stone *stone, size_t index, size_t position)
{
    if (cm_loop_enter(node_loop(stone->node)) != CAIRN_OK)
        return;
    multiqueue_discard(stone, index, position);
    cm_loop_unlock(node_loop(stone->node));
}
