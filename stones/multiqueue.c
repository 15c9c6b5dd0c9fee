/* The multiqueue stone, whose action sees several events at once. Each queue holds up to `budget`
 * bytes and then stops only its own senders, so that a fast input cannot starve a join. */
#include "stones/multiqueue.h"

#include "stones/define/parcel.h"

#include <stdio.h>

typedef multiqueue_queue queue;

static queue *queue_at(cairn_stone *stone, size_t index)
{
    multiqueue *self = stone->kind == &multiqueue_kind ? stone->body : NULL;

    return self && index < self->count ? &self->queues[index] : NULL;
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
    return which->events.count > 1 && which->bytes >= self->stone->node->settings.budget;
}

static cairn_status rest(multiqueue *self, size_t index, cairn_event *event, const cairn_type *type)
{
    cairn_event *owned;

    CM_TRY(stone_retain_as(self->stone, event, type, &owned));

    queue *into = queue_at(self->stone, index);
    cairn_status status =
        into ? cm_queue_push(&into->events, owned) : cm_fault_raise(&self->stone->fault);

    if (!into || status != CAIRN_OK) {
        event_release(owned);
        return status;
    }
    owned->arrival = self->arrivals++;
    into->bytes += owned->size;
    return CAIRN_OK;
}

static cairn_status add(multiqueue *self, size_t index, cairn_event *event, const cairn_type *type)
{
    cairn_stone *stone = self->stone;

    CM_TRY(rest(self, index, event, type));
    if (self->snippet) {
        multiqueue_run_snippet(stone, self->snippet, index);
        return CAIRN_OK;
    }

    cairn_stone *outer = stone_begin_action(stone);

    self->action(stone, self->arg);
    stone_end_action(stone, outer);
    return CAIRN_OK;
}

cairn_status multiqueue_add(cairn_stone *stone, size_t index, cairn_event *event)
{
    CM_TRY(cm_fault_raise(&stone->fault));
    stone->events_in++;
    return add(stone->body, index, event, NULL);
}

static cairn_status take(cairn_stone *stone, cairn_event *event)
{
    multiqueue *self = stone->body;
    const queue *into = match(self, event->from, event->type);
    char label[128];

    if (!into)
        return cm_fail(CAIRN_WRONG_TYPE, "no queue of %s takes this event of the type \"%s\"",
                       stone_label(stone, label), event->type->name);
    return add(self, (size_t)(into - self->queues), event, into->type);
}

static bool has_room(cairn_stone *stone, uint64_t from, const cairn_type *type)
{
    multiqueue *self = stone->body;
    const queue *into = match(self, from, type);

    return !into || !is_full(self, into);
}

static void describe_delay(cairn_stone *stone, char *out, size_t size)
{
    const multiqueue *self = stone->body;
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
}

/* The queue whose next event is the oldest, given how many of each have been passed over. */
static queue *oldest(const multiqueue *self, const size_t *passed)
{
    queue *found = NULL;
    uint64_t least = UINT64_MAX;

    for (size_t i = 0; i < self->count; i++) {
        uint64_t arrival = multiqueue_arrival(self->stone, i, passed ? passed[i] : 0);

        if (arrival < least) {
            least = arrival;
            found = &self->queues[i];
        }
    }
    return found;
}

static void save(cairn_stone *stone, parcel *out)
{
    const multiqueue *self = stone->body;
    size_t *passed = calloc(self->count, sizeof *passed);

    if (!passed) {
        parcel_keep(out, cm_fail_memory());
        return;
    }
    parcel_put_snippet(out, self->snippet);
    for (const queue *next; (next = oldest(self, passed));) {
        size_t index = (size_t)(next - self->queues);

        parcel_put_number(out, index + 1);
        parcel_put_event(out, cm_queue_at(&next->events, passed[index]++));
    }
    parcel_put_number(out, 0);
    free(passed);
}

static void load(cairn_stone *stone, parcel *in)
{
    multiqueue *self = stone->body;

    parcel_take_snippet(in, self->snippet);
    for (uint64_t number; (number = parcel_take_number(in));) {
        cairn_event *event = parcel_take_event(in, stone->node);

        if (event && number > self->count)
            parcel_keep(in, cm_fail(CAIRN_CORRUPT, "an event is for a queue that there is not"));
        else if (event)
            parcel_keep(in, rest(self, number - 1, event, self->queues[number - 1].type));
        event_release(event);
    }
}

static bool has_same_queues(const multiqueue *self, const multiqueue *other)
{
    for (size_t i = 0; other && i < self->count && i < other->count; i++) {
        const queue *a = &self->queues[i], *b = &other->queues[i];

        if (a->from != b->from || (a->type ? a->type->id : 0) != (b->type ? b->type->id : 0))
            return false;
    }
    return other && other->count == self->count;
}

/* Events go on resting if they can, since the snippet has seen them. Otherwise they come again. */
static void retire(cairn_stone *stone, void *successor)
{
    multiqueue *self = stone->body, *heir = successor;
    cairn_event *first = NULL, **last = &first;

    if (has_same_queues(self, heir)) {
        queue *empty = heir->queues;

        heir->queues = self->queues;
        heir->arrivals = self->arrivals;
        self->queues = empty;
    }
    for (const queue *next; (next = oldest(self, NULL));) {
        cairn_event *event = cm_queue_at(&next->events, 0);
        cairn_status status = event_retain(cairn_event_original(event), last);

        if (status == CAIRN_OK)
            last = &(*last)->next;
        else
            stone_undeliverable(stone, status, 1);
        multiqueue_discard(stone, (size_t)(next - self->queues), 0);
    }
    *last = NULL;
    stone_requeue(stone, first);
}

static cairn_snippet *snippet_at(cairn_stone *stone, size_t index)
{
    const multiqueue *self = stone->body;

    return index == 0 && self->owns_snippet ? self->snippet : NULL;
}

static cairn_status start(cairn_stone *stone)
{
    multiqueue *self = stone->body;

    self->stone = stone;
    for (queue *next = self->queues; next < self->queues + self->count; next++) {
        if (next->type)
            CM_TRY(node_intern(stone->node, next->type, &next->type));
    }
    return CAIRN_OK;
}

static cairn_status close_queues(cairn_stone *stone)
{
    multiqueue *self = stone->body;

    for (queue *next = self->queues; next < self->queues + self->count; next++) {
        while (next->events.count)
            event_release(cm_queue_pop(&next->events));
        cm_queue_free(&next->events);
    }
    self->count = 0;
    return CAIRN_OK;
}

const stone_kind multiqueue_kind = {
    .name = "multiqueue",
    .max_outputs = SIZE_MAX,
    .buffers = true,
    .take = take,
    .has_room = has_room,
    .describe_delay = describe_delay,
    .close = close_queues,
    .start = start,
    .retire = retire,
    .save = save,
    .load = load,
    .snippet = snippet_at,
};

cairn_status multiqueue_make(size_t count, multiqueue **made)
{
    *made = calloc(1, sizeof **made);
    if (!*made || !((*made)->queues = calloc(count, sizeof(queue))))
        return cm_fail_memory();
    (*made)->count = count;
    return CAIRN_OK;
}

void multiqueue_free(void *body)
{
    multiqueue *self = body;

    if (self->owns_snippet)
        cairn_snippet_free(self->snippet);
    free(self->queues);
    free(self);
}

cairn_status multiqueue_create(cairn_node *node, const char *name, const cairn_queue_spec *specs,
                               size_t count, cairn_multiqueue_action *action, void *arg,
                               cairn_stone **stone)
{
    multiqueue *self;
    cairn_status status = multiqueue_make(count, &self);

    if (status != CAIRN_OK) {
        free(self);
        return status;
    }
    for (size_t i = 0; specs && i < count; i++)
        self->queues[i] =
            (queue){specs[i].type, .from = specs[i].from ? specs[i].from->identity : 0};
    self->action = action;
    self->arg = arg;
    return stone_create_with(node, &multiqueue_kind, name, self, multiqueue_free, stone);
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

uint64_t cairn_queue_arrival(cairn_stone *stone, size_t index, size_t position)
{
    return multiqueue_arrival(stone, index, position);
}

void cairn_queue_discard(cairn_stone *stone, size_t index, size_t position)
{
    if (cm_loop_enter(node_loop(stone->node)) != CAIRN_OK)
        return;
    multiqueue_discard(stone, index, position);
    cm_loop_unlock(node_loop(stone->node));
}
