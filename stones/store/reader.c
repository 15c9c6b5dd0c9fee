/* A store's readers. Each is a stone of its own, so that its target's congestion holds only it. */
#include "stones/store/store.h"

#include "cm/base/log.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    LEAST_IN_WINDOW = 2,
    LEAST_COST = 2 << 10, /* of an event in the window, which bounds their count */
    EVENTS_PER_RUN = 256,
};

static size_t cost_of(const cairn_event *event)
{
    return CM_MAX(event->size, LEAST_COST);
}

uint64_t store_reach(const cairn_store_reader *reader)
{
    return CM_MAX(reader->reach, reader->stone.node->settings.node.window);
}

uint64_t store_window(const store *self, size_t size)
{
    return CM_MAX(self->stone.node->settings.node.window / CM_MAX(size, LEAST_COST),
                  LEAST_IN_WINDOW);
}

uint64_t store_widest_window(const store *self, size_t size)
{
    uint64_t widest = store_window(self, size);

    cm_list_each (at, &self->readers) {
        uint64_t reach = CM_OWNER(at, cairn_store_reader, in_store)->reach;

        widest = CM_MAX(widest, reach / CM_MAX(size, LEAST_COST));
    }
    return widest;
}

cairn_event *store_sent_event(const cairn_store_reader *reader, uint64_t number)
{
    return cm_queue_at(&reader->window, number - reader->acked);
}

static bool can_send(const cairn_store_reader *reader)
{
    const store *from = reader->store;

    if (!from || reader->cut_off || reader->is_mark || reader->sent >= from->next)
        return false;
    return reader->window.count < LEAST_IN_WINDOW || reader->window_cost < store_reach(reader);
}

cairn_status store_fetch(store *self, spool_cursor *cursor, uint64_t number, cairn_event **event)
{
    if (number < self->origin && self->recall)
        return self->recall(self->hooks.arg, number, event);
    if (number < self->first_in_memory) {
        cairn_status status =
            spool_read(cursor, &self->spool, number, self->stone.node, self->pool, SIZE_MAX, event);

        return status == CAIRN_OK ? status
                                  : cm_fail(status == CAIRN_END ? CAIRN_CORRUPT : status,
                                            "%s cannot read back %s %" PRIu64 ": %s", self->label,
                                            self->noun, number, cairn_last_error());
    }
    if (cursor->reader)
        spool_cursor_close(cursor);
    return event_retain(cm_queue_at(&self->memory, number - self->first_in_memory), event);
}

static cairn_status add_to_window(cairn_store_reader *reader)
{
    bool on_disk = reader->sent < reader->store->first_in_memory;
    cairn_event *event;

    CM_TRY(store_fetch(reader->store, &reader->cursor, reader->sent, &event));
    if (cm_queue_push(&reader->window, event) != CAIRN_OK) {
        event_release(event);
        return CAIRN_NO_MEMORY;
    }
    event->waived = false;
    reader->window_cost += cost_of(event);
    reader->pinned += on_disk ? event->size : 0;
    reader->sent++;
    return CAIRN_OK;
}

static void cut_off(cairn_store_reader *reader, cairn_status status)
{
    store *from = reader->store;

    reader->cut_off = true;
    if (from->hooks.cut_off)
        from->hooks.cut_off(from->hooks.arg, reader, status);
    else
        stone_undeliverable(&reader->stone, status, 1);
}

/* The target's action may acknowledge the event or detach the reader, so it gets a reference of
 * its own. An event that its target refuses stays unacknowledged. */
static void send_newest(cairn_store_reader *reader)
{
    cairn_event borrowed = event_borrow(store_sent_event(reader, reader->sent - 1));

    borrowed.claim = !reader->store->hooks.arg;
    borrowed.origin = borrowed.claim ? &reader->stone : NULL;
    stone_emit(&reader->stone, &borrowed);
    event_return(&borrowed);
}

static bool is_stuck(const cairn_store_reader *reader)
{
    return reader->store && !reader->cut_off && reader->sent < reader->store->next &&
           !can_send(reader);
}

/* A store with hooks has an owner that knows better what its readers wait for. */
static void keep_watch(cairn_store_reader *reader)
{
    if (!is_stuck(reader) || reader->store->hooks.arg || reader->store->patience == CM_FOREVER ||
        reader->said_stuck || cm_listed(&reader->watch.link))
        return;
    reader->watched_at = reader->acked;
    cm_timer_start(node_loop(reader->stone.node), &reader->watch,
                   cm_after(cm_now(), reader->store->patience));
}

static void on_watch(cm_timer *timer)
{
    cairn_store_reader *reader = CM_OWNER(timer, cairn_store_reader, watch);

    reader->said_stuck = is_stuck(reader) && reader->acked == reader->watched_at;
    if (reader->said_stuck)
        cm_say("%s: %s has waited %.3g s for event %" PRIu64 " to be acknowledged, and sends no "
               "more until it is",
               reader->store->label, reader->label, cm_seconds(reader->store->patience),
               reader->acked);
    keep_watch(reader);
}

static void produce(cairn_stone *stone)
{
    cairn_store_reader *reader = (cairn_store_reader *)stone;
    int turns = EVENTS_PER_RUN;

    if (stone->busy)
        return;
    stone->busy = true;
    for (; turns > 0 && can_send(reader) && cm_list_empty(&stone->holds); turns--) {
        cairn_status status = add_to_window(reader);

        if (status == CAIRN_OK)
            send_newest(reader);
        else
            cut_off(reader, status);
    }
    stone->busy = false;
    if (turns == 0)
        stone_schedule(stone);
    keep_watch(reader);
}

static void shrink_window(cairn_store_reader *reader)
{
    cairn_event *event = cm_queue_pop(&reader->window);

    if (event->number < reader->store->first_in_memory)
        reader->pinned -= event->size;
    reader->window_cost -= cost_of(event);
    event_release(event);
}

static void start_catching_up(cairn_store_reader *reader)
{
    reader->resumed_at = reader->acked;
    reader->resumed_behind = reader->store->first_in_memory;
    reader->stalled = false;
}

static bool is_waived(const cairn_store_reader *reader, uint64_t number)
{
    const cairn_event *event = store_sent_event(reader, number);

    return event && event->waived;
}

static void note_progress(cairn_store_reader *reader)
{
    reader->said_stuck = false;
    if (reader->stalled)
        start_catching_up(reader);
    store_stop_waiting(reader);
    cm_fault_clear(&reader->store->full);
    store_tidy(reader->store);
}

void store_move_mark(cairn_store_reader *mark, uint64_t end)
{
    if (end <= mark->acked)
        return;
    mark->acked = mark->sent = end;
    note_progress(mark);
}

void store_set_away(cairn_store_reader *mark, bool away)
{
    mark->away = away;
    start_catching_up(mark);
    note_progress(mark);
}

/* A window that is the limit triples with each round trip, and keeps the link full while TCP
 * repairs a loss. One that is too wide narrows slowly, so that it is still there for a writer's
 * next burst. */
static void fit_window(cairn_store_reader *reader, uint64_t cost)
{
    const store *from = reader->store;
    cm_time now = cm_now(), span = now - reader->timed_from;

    reader->timed += cost;
    if (span < reader->round_trip)
        return;

    uint64_t needed = 3 * cm_per(reader->timed, span, reader->round_trip) + from->last_size;

    reader->reach = CM_MIN(CM_MAX(needed, reader->reach / 8 * 7), from->budget / 4 * 3);
    reader->timed_from = now;
    reader->timed = 0;
}

void store_ack(cairn_store_reader *reader, uint64_t end)
{
    size_t before = reader->window_cost;

    if (end <= reader->acked)
        return;
    for (; reader->acked < end || is_waived(reader, reader->acked); reader->acked++)
        shrink_window(reader);
    if (reader->round_trip)
        fit_window(reader, before - reader->window_cost);
    note_progress(reader);
    if (can_send(reader))
        stone_schedule(&reader->stone);
    else
        keep_watch(reader);
}

static void waive(cairn_stone *stone, uint8_t claim, uint64_t number)
{
    cairn_store_reader *reader = (cairn_store_reader *)stone;
    cairn_event *event = store_sent_event(reader, number);

    (void)claim;
    if (event)
        event->waived = true;
    if (event && number == reader->acked)
        store_ack(reader, number + 1);
}

static cairn_status detach(cairn_stone *stone)
{
    cairn_store_reader *reader = (cairn_store_reader *)stone;

    while (reader->window.count)
        shrink_window(reader);
    cm_timer_stop(&reader->watch);
    cm_queue_free(&reader->window);
    spool_cursor_close(&reader->cursor);
    cm_list_remove(&reader->in_store);
    store_tidy(reader->store);
    reader->store = NULL;
    return CAIRN_OK;
}

static const stone_kind kind = {
    .name = "store reader",
    .size = sizeof(cairn_store_reader),
    .max_outputs = 1,
    .produce = produce,
    .waive = waive,
    .close = detach,
};

static cairn_status add_reader(store *self, uint64_t first, cairn_store_reader **reader)
{
    cairn_stone *stone;

    if (first < self->floor)
        return cm_fail(CAIRN_NOT_FOUND, "%s does not have %s %" PRIu64, self->label, self->noun,
                       first);
    CM_TRY(stone_create(self->stone.node, &kind, NULL, &stone));

    cairn_store_reader *made = *reader = (cairn_store_reader *)stone;

    made->store = self;
    made->id = ++self->attached;
    made->watch.fire = on_watch;
    made->acked = made->sent = first;
    start_catching_up(made);
    cm_list_append(&self->readers, &made->in_store);
    return CAIRN_OK;
}

cairn_status store_mark(store *self, uint64_t first, cairn_store_reader **mark)
{
    CM_TRY(add_reader(self, first, mark));
    (*mark)->is_mark = true;
    return CAIRN_OK;
}

cairn_status store_attach(store *self, cairn_stone *target, uint64_t first, bool observer,
                          cairn_store_reader **reader)
{
    cairn_store_reader *made;
    cm_fault outcome = {0};
    char label[128];

    CM_TRY(add_reader(self, first, &made));
    made->observer = observer;
    snprintf(made->label, sizeof made->label, "the reader for %s", stone_label(target, label));
    cm_fault_keep(&outcome, stone_link(&made->stone, target));
    if (outcome.status == CAIRN_OK)
        *reader = made;
    else
        stone_destroy(&made->stone);
    return cm_fault_hand_over(&outcome);
}

cairn_status cairn_store_ack(cairn_store_reader *reader, uint64_t number)
{
    CM_NEED(reader);

    cm_loop *loop = node_loop(reader->stone.node);

    CM_TRY(cm_loop_enter(loop));
    if (number >= reader->sent || !reader->store)
        return cm_loop_return(
            loop,
            cm_fail(CAIRN_INVALID, "event %" PRIu64 " has not been sent to this reader", number));
    store_ack(reader, number + 1);
    return cm_loop_return(loop, CAIRN_OK);
}

void cairn_store_detach(cairn_store_reader *reader)
{
    cm_loop *loop = reader ? node_loop(reader->stone.node) : NULL;

    if (!loop || cm_loop_enter(loop) != CAIRN_OK)
        return;
    stone_destroy(&reader->stone);
    cm_loop_unlock(loop);
}
