/* The store's memory, and its choice between waiting and spilling. */
#include "stones/store/store.h"

#include "cm/base/log.h"
#include "cm/base/path.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    LEAST_IN_MEMORY = 2, /* events, however large they are */
    FILES_PER_LOG = 16,
    TOPIC_UNWATCHED = 0,
};

#define FULL_DISK_RETRY CM_SECOND
#define SHORTEST_PAUSE (50 * CM_MICROSECOND)
#define PAUSE_PER_BYTE 1                /* nanosecond */
#define MOST_SAVED (4 * CM_MILLISECOND) /* as long as another process may keep a core */

static cairn_store_reader *reader_at(cm_list *link)
{
    return CM_OWNER(link, cairn_store_reader, in_store);
}

static void remark(store *self, uint64_t topic, const char *format, ...) CM_PRINTF(3, 4);

static void remark(store *self, uint64_t topic, const char *format, ...)
{
    char text[CM_ERROR_MAX];
    va_list args;

    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    if (self->hooks.remark)
        self->hooks.remark(self->hooks.arg, topic, text);
    else
        cm_say("%s", text);
}

static void forget_oldest(store *self)
{
    cairn_event *event = cm_queue_pop(&self->memory);

    cm_list_each (at, &self->readers) {
        if (store_sent_event(reader_at(at), event->number))
            reader_at(at)->pinned += event->size;
    }
    self->bytes -= event->size;
    self->first_in_memory++;
    event_release(event);
}

void store_consume(store *self, uint64_t end)
{
    uint64_t floor = self->consumed = CM_MAX(self->consumed, end);

    cm_list_each (at, &self->readers) {
        if (!reader_at(at)->cut_off)
            floor = CM_MIN(floor, reader_at(at)->acked);
    }
    self->floor = CM_MAX(self->floor, floor);
    while (self->memory.count && self->first_in_memory < self->floor)
        forget_oldest(self);
    if (self->spool.files.count && !self->synced)
        spool_trim(&self->spool, self->floor);
    if (self->stone.first || !cm_list_empty(&self->stone.holders))
        stone_schedule(&self->stone);
}

static void forget_written(store *self)
{
    uint64_t end = self->spool.end;

    cm_list_each (at, &self->readers) {
        if (!reader_at(at)->away)
            end = CM_MIN(end, reader_at(at)->acked);
    }
    while (self->first_in_memory < end)
        forget_oldest(self);
}

void store_tidy(store *self)
{
    uint64_t least = UINT64_MAX;

    if (self->keeping) {
        forget_written(self);
        return;
    }
    cm_list_each (at, &self->readers) {
        if (!reader_at(at)->observer)
            least = CM_MIN(least, reader_at(at)->acked);
    }
    if (self->retaining)
        least = 0;
    else if (least == UINT64_MAX && !self->discarding)
        least = self->next - CM_MIN(self->next, self->reserve);
    store_consume(self, CM_MIN(least, self->next));
}

/* Whether its progress can make room. */
static bool is_awaitable(const cairn_store_reader *reader)
{
    return !reader->observer && !reader->yielding && !reader->away;
}

/* Behind a mark there is taken to be a window, or its slack if that is more. */
static uint64_t first_unsent(const cairn_store_reader *reader)
{
    const store *self = reader->store;

    return reader->is_mark
               ? reader->acked + CM_MAX(reader->slack, store_window(self, self->last_size))
               : reader->sent;
}

/* Whether every reader that is making progress has been sent all the events. */
static bool is_level(void *arg)
{
    const store *self = arg;

    for (cm_list *at = self->readers.next; at != &self->readers; at = at->next) {
        const cairn_store_reader *reader = reader_at(at);

        if (is_awaitable(reader) && !reader->sets_no_pace && first_unsent(reader) < self->next &&
            reader->acked >= self->first_in_memory)
            return false;
    }
    return true;
}

/* Running further ahead of a reader means writing to memory that is cold, or has never been
 * touched, and both sides then slow severalfold. So a sender that is ahead pauses, for no longer
 * than touching new memory for the event would take. It does not pause again for a reader that did
 * nothing in that time, until that has moved. Time that events leave unused is saved, since a quick
 * reader moves in bursts. */
void store_keep_pace(store *self, cm_time timeout)
{
    uint64_t consumed = self->consumed;
    cm_time pause = SHORTEST_PAUSE + (cm_time)self->last_size * PAUSE_PER_BYTE;

    self->may_pause = CM_MIN(self->may_pause, MOST_SAVED) + pause;
    if (self->idle_at == consumed + 1 || timeout < 2 * pause || is_level(self))
        return;

    cm_time start = cm_now(), longest = CM_MIN(self->may_pause, timeout / 2);

    stone_hold(&self->stone);
    if (!cm_loop_pause(node_loop(self->stone.node), is_level, self, longest) &&
        self->consumed == consumed)
        self->idle_at = consumed + 1;
    self->may_pause -= CM_MIN(cm_now() - start, longest);
    stone_release(&self->stone);
}

static void wake_at(store *self, cm_time when)
{
    if (!cm_listed(&self->timer.link) || when < self->timer.due)
        cm_timer_start(node_loop(self->stone.node), &self->timer, when);
}

static void on_timer(cm_timer *timer)
{
    store *self = CM_OWNER(timer, store, timer);

    cm_fault_clear(&self->full);
    stone_schedule(&self->stone);
}

static void tell_waiting(cairn_store_reader *reader)
{
    const store_hooks *hooks = &reader->store->hooks;

    if (hooks->waiting)
        hooks->waiting(hooks->arg, reader);
}

void store_stop_waiting(cairn_store_reader *reader)
{
    if (!reader->awaited_since)
        return;
    reader->awaited_for += cm_now() - reader->awaited_since;
    reader->awaited_since = 0;
    tell_waiting(reader);
}

bool store_waits_for(cairn_store_reader *reader, const char *does)
{
    store *self = reader->store;
    cm_time now = cm_now();

    if (reader->stalled || !is_awaitable(reader))
        return false;
    if (!reader->awaited_since) {
        reader->awaited_since = now;
        tell_waiting(reader);
    }
    if (now - reader->awaited_since < self->patience) {
        if (self->patience != CM_FOREVER)
            wake_at(self, cm_after(reader->awaited_since, self->patience));
        return true;
    }
    reader->stalled = true;
    store_stop_waiting(reader);
    /* Stores that have the same reader at the same place share a topic. */
    remark(self, (reader->id << 44) + reader->acked + 1,
           "%s: %s has made no progress for %.3g s, at %s %" PRIu64 "; %s %s.*", self->label,
           reader->label, cm_seconds(self->patience), self->noun, reader->acked, does,
           self->spool.path);
    return false;
}

void store_count_stalled(cairn_store_reader *reader)
{
    if (!is_awaitable(reader))
        return;
    reader->stalled = true;
    store_stop_waiting(reader);
    store_tidy(reader->store);
}

/* The first event that must stay in memory for a reader. One that is catching up from disk lets
 * one more spill for every two that it finishes: it gains, and the senders are not frozen. */
static uint64_t pace_of(const cairn_store_reader *reader)
{
    return CM_MAX(reader->acked, reader->resumed_behind + (reader->acked - reader->resumed_at) / 2);
}

static bool has_room(const store *self)
{
    size_t bytes = self->bytes + self->last_size;

    if (self->memory.count < LEAST_IN_MEMORY)
        return true;
    for (cm_list *at = self->readers.next; at != &self->readers; at = at->next)
        bytes += reader_at(at)->observer ? 0 : reader_at(at)->pinned;
    return bytes <= self->budget;
}

static cairn_status spill_oldest(store *self, bool within_limits)
{
    const cairn_event *oldest = cm_queue_at(&self->memory, 0);

    if (!self->prepared && self->hooks.prepare)
        CM_TRY(self->hooks.prepare(self->hooks.arg));
    self->prepared = true;
    /* The disk keeps room for what is in memory, so that closing can save it. */
    if (within_limits)
        CM_TRY(spool_check_room(&self->spool, oldest->size, self->log_limit, self->bytes));
    CM_TRY(spool_append(&self->spool, oldest, self->log_limit / FILES_PER_LOG));
    node_loop(self->stone.node)->counters.events_spilled++;
    forget_oldest(self);
    return CAIRN_OK;
}

static void cut_off_observers(store *self)
{
    cm_list_each (at, &self->readers) {
        cairn_store_reader *reader = reader_at(at);

        if (reader->cut_off || reader->acked > self->first_in_memory)
            continue;
        reader->cut_off = true;
        if (self->hooks.cut_off)
            self->hooks.cut_off(self->hooks.arg, reader, CAIRN_END);
    }
    store_tidy(self);
}

/* Drops the oldest event in memory if only yielding marks need it, and all that others have passed.
 * Returns whether that has freed any memory. */
static bool drop_unneeded(store *self)
{
    uint64_t oldest = self->first_in_memory, end = self->retaining ? 0 : oldest + 1;

    cm_list_each (at, &self->readers) {
        if (!reader_at(at)->observer && !reader_at(at)->yielding)
            end = CM_MIN(end, reader_at(at)->acked);
    }
    cm_list_each (at, &self->readers) {
        if (reader_at(at)->yielding)
            store_move_mark(reader_at(at), end);
    }
    store_tidy(self);
    return self->first_in_memory > oldest;
}

static cairn_status make_room(store *self)
{
    bool watched = false, missed = self->retaining, waits = false;

    if (drop_unneeded(self))
        return CAIRN_OK;

    if (self->first_in_memory < self->consumed) {
        cut_off_observers(self);
        return CAIRN_OK;
    }
    cm_list_each (at, &self->readers) {
        cairn_store_reader *reader = reader_at(at);

        watched |= is_awaitable(reader);
        missed |= reader->away;
        if (pace_of(reader) <= self->first_in_memory)
            waits |= store_waits_for(reader, "the writer goes on, and spills to");
    }
    if (waits || (watched && self->full.status != CAIRN_OK))
        return CAIRN_TIMED_OUT;

    cairn_status status = spill_oldest(self, true);

    cm_fault_clear(&self->full);
    if (status != CAIRN_OK) {
        cm_set_error("%s has no room for another %s: %s", self->label, self->noun,
                     cairn_last_error());
        cm_fault_keep(&self->full, status);
        wake_at(self, cm_now() + FULL_DISK_RETRY);
        return watched ? CAIRN_TIMED_OUT : status;
    }
    if ((!watched || missed) && !self->said_unwatched) {
        self->said_unwatched = true;
        remark(self, TOPIC_UNWATCHED,
               "%s: its budget of %" PRIu64 " bytes is full of %ss that wait to be read, so it "
               "keeps the oldest in %s.*",
               self->label, self->budget, self->noun, self->spool.path);
    }
    return CAIRN_OK;
}

cairn_status store_write_out(store *self)
{
    while (self->spool.end < self->next) {
        CM_TRY(spool_append(&self->spool,
                            cm_queue_at(&self->memory, self->spool.end - self->first_in_memory),
                            self->log_limit / FILES_PER_LOG));
    }
    forget_written(self);
    return CAIRN_OK;
}

/* No reader frees room on the disk, so there is nothing to wait for. */
static cairn_status make_room_to_keep(store *self)
{
    cairn_status status = store_write_out(self);

    if (status == CAIRN_OK)
        status = spool_check_room(&self->spool, self->last_size, self->log_limit, self->last_size);
    if (status != CAIRN_OK)
        return cm_fail(status, "%s has no room to keep another %s: %s", self->label, self->noun,
                       cairn_last_error());
    while (!has_room(self))
        forget_oldest(self);
    return CAIRN_OK;
}

static cairn_status keep_to_queue_limit(store *self)
{
    bool waits = false;

    cm_list_each (at, &self->readers) {
        cairn_store_reader *reader = reader_at(at);

        if (self->next <= reader->acked + self->queue_limit)
            continue;
        if (reader->yielding)
            store_move_mark(reader, self->next - self->queue_limit);
        waits |= store_waits_for(reader, "the writer goes on past queue_limit, and may spill to");
    }
    return waits ? CAIRN_TIMED_OUT : CAIRN_OK;
}

static cairn_status ready(cairn_stone *stone)
{
    store *self = (store *)stone;

    if (self->keeping)
        return make_room_to_keep(self);
    if (self->queue_limit)
        CM_TRY(keep_to_queue_limit(self));
    while (!has_room(self))
        CM_TRY(make_room(self));
    return CAIRN_OK;
}

static cairn_status take(cairn_stone *stone, cairn_event *event)
{
    store *self = (store *)stone;
    cairn_event *owned;

    CM_TRY(event_retain(event, &owned));

    cairn_status status =
        stone->destroyed ? cm_fault_raise(&stone->fault) : cm_queue_push(&self->memory, owned);

    if (status != CAIRN_OK) {
        event_release(owned);
        return status;
    }
    owned->number = self->next++;
    self->last_size = owned->size;
    self->bytes += owned->size;
    cm_list_each (at, &self->readers) {
        if (!reader_at(at)->is_mark)
            stone_schedule(&reader_at(at)->stone);
    }
    return CAIRN_OK;
}

void store_start_at(store *self, uint64_t first)
{
    self->floor = self->consumed = self->first_in_memory = self->next = self->spool.end = first;
    self->origin = first;
}

void store_take_over(store *self, spool *left, uint64_t first, uint64_t end)
{
    store_start_at(self, end);
    self->floor = self->consumed = self->origin = first;
    self->prepared = true;
    spool_take_over(&self->spool, left);
}

void store_reach_back(store *self, uint64_t first, store_recall *recall)
{
    self->floor = self->consumed = first;
    self->recall = recall;
}

uint64_t store_skip(store *self)
{
    self->floor = self->consumed = self->first_in_memory = ++self->next;
    cm_list_each (at, &self->readers)
        reader_at(at)->acked = reader_at(at)->sent = self->next;
    return self->next - 1;
}

cairn_status store_add(store *self, cairn_event *event)
{
    self->stone.events_in++;
    CM_TRY(take(&self->stone, event));
    if (self->discarding || self->reserve != CM_STEP_AUTO)
        store_tidy(self);
    return CAIRN_OK;
}

static void describe_delay(cairn_stone *stone, char *out, size_t size)
{
    store *self = (store *)stone;
    const cairn_store_reader *slowest = NULL;

    cm_list_each (at, &self->readers) {
        if (!reader_at(at)->observer && !reader_at(at)->yielding &&
            (!slowest || reader_at(at)->acked < slowest->acked))
            slowest = reader_at(at);
    }
    snprintf(out, size, "room in %s, until %s finishes %s %" PRIu64 "%s%s", self->label,
             slowest ? slowest->label : "a reader", self->noun,
             slowest ? slowest->acked : self->floor, self->full.text ? "; " : "",
             self->full.text ? self->full.text : "");
}

cairn_status store_spill(store *self)
{
    return spill_oldest(self, true);
}

cairn_status store_save(store *self)
{
    if (self->keeping)
        return store_write_out(self);
    while (self->memory.count)
        CM_TRY(spill_oldest(self, false));
    return CAIRN_OK;
}

cairn_status store_sync(store *self)
{
    cm_loop *loop = node_loop(self->stone.node);

    self->synced = true;
    cm_loop_unlock(loop);

    cairn_status status = spool_sync(&self->spool);

    cm_loop_lock(loop);
    return status;
}

/* A store with hooks is saved by its owner. */
static cairn_status close_store(cairn_stone *stone)
{
    store *self = (store *)stone;
    cairn_status status = CAIRN_OK;

    self->retaining = true;
    while (!cm_list_empty(&self->readers))
        stone_destroy(&reader_at(self->readers.next)->stone);
    if (!self->hooks.arg && (status = store_save(self)) == CAIRN_OK)
        status = spool_sync(&self->spool);
    while (self->memory.count)
        forget_oldest(self);
    cm_queue_free(&self->memory);
    cm_timer_stop(&self->timer);
    cm_fault_clear(&self->full);
    spool_close(&self->spool);
    cm_pool_release(self->pool);
    return status;
}

static const stone_kind kind = {
    .name = "store",
    .size = sizeof(store),
    .take = take,
    .ready = ready,
    .describe_delay = describe_delay,
    .close = close_store,
};

cairn_status store_create(cairn_node *node, const char *name, const char *path,
                          const cm_settings *settings, store **made)
{
    cairn_stone *stone;
    char *absolute;

    CM_TRY(cm_path_absolute(path, &absolute));

    cairn_status status = stone_create(node, &kind, name, &stone);

    if (status != CAIRN_OK) {
        free(absolute);
        return status;
    }

    store *self = *made = (store *)stone;

    stone_label(stone, self->label);
    self->noun = "event";
    self->budget = settings->budget;
    self->queue_limit = settings->queue_limit;
    self->reserve = CM_STEP_AUTO;
    self->log_limit = settings->log_limit;
    self->patience = settings->patience;
    self->pool = cm_pool_hold(node->manager.pool);
    self->spool = (spool){.dir = AT_FDCWD, .path = absolute, .sharers = 1};
    self->timer.fire = on_timer;
    cm_list_init(&self->readers);
    return CAIRN_OK;
}

cairn_status cairn_store_create(cairn_node *node, const char *name, const char *path,
                                const char *settings, cairn_stone **stone)
{
    CM_NEED(node && path && stone);

    cm_settings own = node->settings;
    store *made;

    CM_TRY(cm_settings_apply(settings, &own));
    CM_TRY(spool_check_unused(path));
    CM_TRY(cm_loop_enter(node_loop(node)));

    cairn_status status = store_create(node, name, path, &own, &made);

    if (status == CAIRN_OK)
        *stone = &made->stone;
    return cm_loop_return(node_loop(node), status);
}

cairn_status cairn_store_attach(cairn_stone *stone, cairn_stone *target,
                                cairn_store_reader **reader)
{
    char label[128];

    CM_NEED(stone && target && reader);
    if (stone->kind != &kind)
        return cm_fail(CAIRN_INVALID, "%s is not a store", stone_label(stone, label));
    CM_TRY(cm_loop_enter(node_loop(stone->node)));

    store *self = (store *)stone;

    return cm_loop_return(node_loop(stone->node),
                          store_attach(self, target, self->consumed, false, reader));
}
