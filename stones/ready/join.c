/* The join stone: which events match, and which never can.
 *
 * Each key that has events waiting has a bucket, with a queue for each input. Only the first of
 * each queue is ever looked at. */
#include "stones/ready/join.h"

#include "cm/base/log.h"

#include <stdio.h>

typedef struct bucket {
    keyed entry;
    cm_list queues[];
} bucket;

typedef struct waiter {
    cairn_event *event;
    side *side;
    bucket *bucket;
    cm_list in_bucket, in_side;
    uint64_t arrival;
    int64_t from, until; /* it matches those whose `from` is no later than its `until` */
    size_t bytes;
} waiter;

static bool has_any(const bucket *which, size_t input)
{
    return !cm_list_empty(&which->queues[input]);
}

/* Of a queue that has any. */
static waiter *first_in(const bucket *which, size_t input)
{
    return CM_OWNER(which->queues[input].next, waiter, in_bucket);
}

static waiter *oldest_of(const side *which)
{
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a waiter leaves the list before it is freed
    return which->count ? CM_OWNER(which->waiting.next, waiter, in_side) : NULL;
}

/* Its bucket stays, even if that is now empty. */
static void dismiss(join *self, waiter *which)
{
    cm_list_remove(&which->in_bucket);
    cm_list_remove(&which->in_side);
    which->side->count--;
    which->side->bytes -= which->bytes;
    if (which == self->arriving)
        self->arriving = NULL;
    else
        event_release(which->event);
    cm_heap_free(self->buckets.heap, which, sizeof *which);
}

/* The reason is the name of the other input, with some words before and after it. */
static void give_up(join *self, waiter *which, const char *before, const side *other,
                    const char *after)
{
    char label[128];

    if (which->side->is_table) {
        /* It is there only in case it is needed. */
    } else if (self->drops) {
        self->out.stone->events_failed++;
    } else {
        cm_set_error("%s has no match for an event from \"%s\": %s\"%s\"%s",
                     stone_label(self->out.stone, label), which->side->name, before, other->name,
                     after);
        stone_reject(self->out.stone, which->event, CAIRN_NOT_FOUND);
    }
    dismiss(self, which);
}

static void match(join *self, bucket *which)
{
    for (size_t i = 0; i < self->side_count; i++)
        self->sides[i].matched = first_in(which, i)->event;

    cairn_status status = join_give(self);
    cm_fault fault = {0};
    char label[128];

    if (status != CAIRN_OK)
        cm_fault_keep(&fault, cm_fail(status, "%s gives nothing for a match: %s",
                                      stone_label(self->out.stone, label), cairn_last_error()));
    for (size_t i = 0; i < self->side_count; i++) {
        if (self->sides[i].is_table)
            continue;
        if (status != CAIRN_OK)
            stone_reject(self->out.stone, self->sides[i].matched, cm_fault_raise(&fault));
        dismiss(self, first_in(which, i));
    }
    if (status != CAIRN_OK)
        cm_fault_clear(&fault);
}

static bool has_ended(const join *self, size_t input)
{
    const cairn_stone *stone = self->out.stone;

    return input < stone->inputs.count && stone->inputs.at[input].ended &&
           (self->sides[input].is_table || !self->early.count);
}

/* One that is to be read first, and has not ended; or NULL. */
static const side *awaited_table(const join *self)
{
    for (size_t i = 0; self->has_firsts && i < self->side_count; i++) {
        if (self->sides[i].goes_first && !has_ended(self, i))
            return &self->sides[i];
    }
    return NULL;
}

/* Matches or gives up some of the first events in a bucket, and returns whether it has. An empty
 * bucket is freed. */
static bool settle_first(join *self, bucket *which)
{
    waiter *earliest = NULL;
    size_t ended = SIZE_MAX, ahead = 0;
    int64_t latest = INT64_MIN;
    bool whole = true;

    for (size_t i = 0; i < self->side_count; i++) {
        waiter *first = has_any(which, i) ? first_in(which, i) : NULL;
        int64_t next = first ? first->from : self->sides[i].reach;

        whole &= first != NULL;
        if (first && (!earliest || first->until < earliest->until))
            earliest = first;
        if (!first && has_ended(self, i))
            ended = i;
        if (next > latest) {
            latest = next;
            ahead = i;
        }
    }
    if (!earliest)
        key_table_remove(&self->buckets, &which->entry);
    else if (ended != SIZE_MAX)
        give_up(self, earliest, "", &self->sides[ended], " has ended");
    else if (latest > earliest->until)
        give_up(self, earliest, "the time of ", &self->sides[ahead],
                " is more than \"within\" past it");
    else if (whole)
        match(self, which);
    else
        return false;
    return earliest != NULL;
}

static void settle(join *self, bucket *which)
{
    while (settle_first(self, which))
        continue;
}

/* Gives up an input's oldest events, as far as one that may yet match. */
static void expire(join *self, const side *which)
{
    for (size_t before = SIZE_MAX; which->count && which->count < before;) {
        before = which->count;
        settle(self, oldest_of(which)->bucket);
    }
}

/* Settles every bucket, in the order of their events. */
static void sweep(join *self)
{
    for (side *next = self->sides; next < self->sides + self->side_count; next++) {
        /* A bucket that has been settled stays as it is, so the last event that was left is safe.
         */
        for (cm_list *left = &next->waiting; left->next != &next->waiting;) {
            size_t before = next->count;

            settle(self, CM_OWNER(left->next, waiter, in_side)->bucket);
            left = next->count == before ? left->next : left;
        }
    }
}

static bool is_full(const join *self, const side *which)
{
    return which->count > 1 && which->bytes >= self->out.stone->node->settings.budget;
}

/* The oldest event of all, if every input that could bring a match is waiting for room. */
static waiter *blockage(const join *self)
{
    waiter *oldest = NULL;

    for (size_t i = 0; i < self->side_count; i++) {
        const side *next = &self->sides[i];

        if (has_ended(self, i))
            continue;
        if (next->is_table || !is_full(self, next))
            return NULL;
        if (!oldest || oldest_of(next)->arrival < oldest->arrival)
            oldest = oldest_of(next);
    }
    return oldest;
}

static void make_room(join *self)
{
    for (waiter *oldest; (oldest = blockage(self));) {
        bucket *from = oldest->bucket;

        give_up(self, oldest, "the budget is full for ", oldest->side, " and every other input");
        settle(self, from);
    }
}

static void keep_to_budget(join *self, side *which)
{
    char label[128];

    while (which->is_table && is_full(self, which)) {
        waiter *oldest = oldest_of(which);
        bucket *from = oldest->bucket;

        cm_set_error("%s drops the oldest key of \"%s\", whose budget is full",
                     stone_label(self->out.stone, label), which->name);
        stone_reject(self->out.stone, oldest->event, CAIRN_LIMIT);
        dismiss(self, oldest);
        settle(self, from);
    }
    make_room(self);
    if (!self->warned && is_full(self, which)) {
        self->warned = true;
        cm_say("the input \"%s\" of %s waits, since its events with no match yet fill the budget",
               which->name, stone_label(self->out.stone, label));
    }
}

/* Queues a borrowed event, as the one that is arriving. */
static cairn_status admit(join *self, side *into, cairn_event *event, instant when)
{
    ffs_span key;
    bool added;

    CM_TRY(key_of(&into->key, event->record, &self->key_bytes, &key));

    waiter *made = cm_heap_alloc(self->buckets.heap, sizeof *made);
    bucket *found = made ? key_table_enter(&self->buckets, key, &added) : NULL;

    if (!found) {
        free(made);
        return cm_fail_memory();
    }
    for (size_t i = 0; added && i < self->side_count; i++)
        cm_list_init(&found->queues[i]);
    made->event = event;
    made->side = into;
    made->bucket = found;
    made->arrival = self->arrivals++;
    made->from = when.time - when.doubt;
    made->until = when.time + when.doubt + self->within;
    made->bytes = 0;
    cm_list_append(&found->queues[into - self->sides], &made->in_bucket);
    cm_list_append(&into->waiting, &made->in_side);
    into->count++;
    self->arriving = made;
    return CAIRN_OK;
}

static cairn_status retain_arriving(join *self)
{
    waiter *kept = self->arriving;
    bucket *home = kept->bucket;
    cairn_event *owned;
    cairn_status status = event_retain(kept->event, &owned);

    if (status != CAIRN_OK) {
        dismiss(self, kept);
        settle(self, home);
        return status;
    }
    kept->event = owned;
    kept->bytes = owned->size + sizeof *kept + self->buckets.entry_size + home->entry.key.size;
    kept->side->bytes += kept->bytes;
    self->arriving = NULL;
    return CAIRN_OK;
}

static cairn_status read_time(const join *self, const side *from, const cairn_event *event,
                              instant *when)
{
    *when = (instant){0};
    return self->timed ? field_instant(&from->time, event->record, when) : CAIRN_OK;
}

static cairn_status take_from(void *body, cairn_event *event, size_t input)
{
    join *self = body;
    side *from = &self->sides[input];
    instant when;
    cairn_status status = read_time(self, from, event, &when);

    if (status != CAIRN_OK)
        return ready_reject(self->out.stone, event, status);
    CM_TRY(admit(self, from, event, when));

    waiter *newest = self->arriving, *first = first_in(newest->bucket, input);
    bucket *home = newest->bucket;

    if (self->timed)
        from->reach = CM_MAX(from->reach, newest->from - self->lateness);
    if (from->is_table && first != newest)
        dismiss(self, first->from > newest->from ? newest : first);
    settle(self, home);
    if (self->arriving)
        CM_TRY(retain_arriving(self));
    for (size_t i = 0; self->timed && i < self->side_count; i++)
        expire(self, &self->sides[i]);
    if (is_full(self, from))
        keep_to_budget(self, from);
    return CAIRN_OK;
}

static cairn_status keep_early(join *self, cairn_event *event)
{
    cairn_event *owned;

    CM_TRY(event_retain(event, &owned));
    if (cm_queue_push(&self->early, owned) != CAIRN_OK) {
        event_release(owned);
        return CAIRN_NO_MEMORY;
    }
    self->early_bytes += owned->size;
    return CAIRN_OK;
}

static cairn_event *pop_early(join *self)
{
    cairn_event *event = cm_queue_pop(&self->early);

    self->early_bytes -= event ? event->size : 0;
    return event;
}

/* Each stays in the queue until it has been taken, so that its input does not seem to have ended.
 */
static void take_early(join *self)
{
    cairn_stone *stone = self->out.stone;

    for (cairn_event *event; !stone->destroyed && (event = cm_queue_at(&self->early, 0));) {
        size_t input = stone_input_of(stone, event->from, event->type);
        cairn_status status =
            input < self->side_count
                ? ready_take(stone, event, self->sides[input].type, take_from, input)
                : cm_fail(CAIRN_WRONG_TYPE, "this event is from no input of the join");

        if (status != CAIRN_OK)
            stone_reject(stone, event, status);
        event_release(pop_early(self));
    }
}

static void end_input(cairn_stone *stone, size_t input)
{
    join *self = stone->body;

    (void)input;
    if (!awaited_table(self))
        take_early(self);
    sweep(self);
    make_room(self);
    stone_schedule(stone);
}

static cairn_status take(cairn_stone *stone, cairn_event *event)
{
    join *self = stone->body;
    size_t input = stone_input_of(stone, event->from, event->type);
    char label[128];

    if (input >= self->side_count)
        return cm_fail(CAIRN_WRONG_TYPE, "this event of the type \"%s\" is from no input of %s",
                       event->type->name, stone_label(stone, label));
    if (!self->sides[input].is_table && awaited_table(self))
        return keep_early(self, event);
    return ready_take(stone, event, self->sides[input].type, take_from, input);
}

static bool has_room(cairn_stone *stone, uint64_t from, const cairn_type *type)
{
    const join *self = stone->body;
    size_t input = stone_input_of(stone, from, type);

    return input >= self->side_count ||
           (!is_full(self, &self->sides[input]) &&
            (self->sides[input].is_table || self->early_bytes < stone->node->settings.node.window));
}

static void describe_delay(cairn_stone *stone, char *out, size_t size)
{
    const join *self = stone->body;
    char label[128];

    stone_describe_passing(stone, out, size);
    if (awaited_table(self))
        snprintf(out, size, "%s to have all of the table \"%s\"", stone_label(stone, label),
                 awaited_table(self)->name);
    for (const side *next = self->sides; next < self->sides + self->side_count; next++) {
        if (is_full(self, next))
            snprintf(out, size, "%s to match some of the %zu events that it holds from \"%s\"",
                     stone_label(stone, label), next->count, next->name);
    }
}

/* Tables stay, since more events may come. */
static void finish(cairn_stone *stone)
{
    join *self = stone->body;

    take_early(self);
    for (const side *next = self->sides; next < self->sides + self->side_count; next++) {
        while (next->count && !next->is_table) {
            bucket *home = oldest_of(next)->bucket;
            size_t missing = 0;

            while (missing + 1 < self->side_count && has_any(home, missing))
                missing++;
            give_up(self, oldest_of(next), "none came from ", &self->sides[missing],
                    " before it finished");
            settle(self, home);
        }
    }
}

static waiter *oldest_of_all(const join *self)
{
    waiter *oldest = NULL;

    for (size_t i = 0; i < self->side_count; i++) {
        waiter *next = oldest_of(&self->sides[i]);

        if (next && (!oldest || next->arrival < oldest->arrival))
            oldest = next;
    }
    return oldest;
}

static bool has_table(const join *self, const char *name)
{
    for (size_t i = 0; self && i < self->side_count; i++) {
        if (self->sides[i].is_table && strcmp(self->sides[i].name, name) == 0)
            return true;
    }
    return false;
}

/* What waits is taken again, as it was sent. A table's events may have been used, so they go only
 * to a table. */
static void retire(cairn_stone *stone, void *successor)
{
    join *self = stone->body, *heir = successor;
    cairn_event *first = NULL, **last = &first;

    for (waiter *next; (next = oldest_of_all(self)); dismiss(self, next)) {
        if (next->side->is_table && !has_table(heir, next->side->name))
            continue;

        cairn_status status = event_retain(cairn_event_original(next->event), last);

        if (status != CAIRN_OK) {
            stone_reject(stone, next->event, status);
            *last = NULL;
            continue;
        }
        (*last)->from = next->event->from;
        last = &(*last)->next;
        *last = NULL;
    }
    while ((*last = pop_early(self)))
        last = &(*last)->next;
    stone_requeue(stone, first);
}

static void save(cairn_stone *stone, parcel *out)
{
    const join *self = stone->body;

    parcel_put_snippet(out, self->out.snippet);
    for (const side *next = self->sides; next < self->sides + self->side_count; next++) {
        parcel_put_number(out, (uint64_t)next->reach);
        parcel_put_number(out, next->count);
        cm_list_each (at, &next->waiting) {
            parcel_put_number(out, CM_OWNER(at, waiter, in_side)->arrival);
            parcel_put_event(out, CM_OWNER(at, waiter, in_side)->event);
        }
    }
    parcel_put_number(out, self->arrivals);
    parcel_put_number(out, self->early.count);
    for (size_t i = 0; i < self->early.count; i++)
        parcel_put_event(out, cm_queue_at(&self->early, i));
}

static cairn_status restore(void *body, cairn_event *event, size_t input)
{
    join *self = body;
    instant when;

    CM_TRY(read_time(self, &self->sides[input], event, &when));
    CM_TRY(admit(self, &self->sides[input], event, when));
    return retain_arriving(self);
}

static void load(cairn_stone *stone, parcel *in)
{
    join *self = stone->body;

    parcel_take_snippet(in, self->out.snippet);
    for (size_t i = 0; i < self->side_count; i++) {
        self->sides[i].reach = (int64_t)parcel_take_number(in);
        for (size_t count = parcel_take_count(in); count > 0; count--) {
            self->arrivals = parcel_take_number(in);

            cairn_event *event = parcel_take_event(in, stone->node);

            if (event)
                parcel_keep(in, ready_take(stone, event, self->sides[i].type, restore, i));
            event_release(event);
        }
    }
    self->arrivals = parcel_take_number(in);
    for (size_t count = parcel_take_count(in); count > 0; count--) {
        cairn_event *event = parcel_take_event(in, stone->node);

        if (event)
            parcel_keep(in, keep_early(self, event));
        event_release(event);
    }
}

static cairn_status start(cairn_stone *stone)
{
    join *self = stone->body;

    self->out.stone = stone;
    self->buckets.heap = &stone->node->manager.heap;
    self->buckets.entry_size = sizeof(bucket) + self->side_count * sizeof(cm_list);
    return CAIRN_OK;
}

void join_empty(join *self)
{
    for (size_t i = 0; i < self->side_count; i++) {
        cm_list_each (at, &self->sides[i].waiting)
            dismiss(self, CM_OWNER(at, waiter, in_side));
    }
    while (self->early.count)
        event_release(pop_early(self));
    cm_queue_free(&self->early);
    key_table_clear(&self->buckets);
}

const stone_kind join_kind = {
    .name = "join",
    .max_outputs = SIZE_MAX,
    .buffers = true,
    .take = take,
    .ready = outlet_ready,
    .has_room = has_room,
    .describe_delay = describe_delay,
    .start = start,
    .end_input = end_input,
    .finish = finish,
    .retire = retire,
    .save = save,
    .load = load,
    .snippet = outlet_snippet,
};
