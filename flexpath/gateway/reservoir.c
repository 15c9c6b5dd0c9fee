/* A reservoir's life. It has a thread for as long as some seat is not vacant. With only vacant ones
 * it lies dormant, until a successor comes. */
#include "flexpath/gateway/reservoir.h"

#include "cm/base/log.h"
#include "cm/base/thread.h"
#include "cm/turn.h"

#include <inttypes.h>
#include <stdio.h>

bool fp_reservoir_is_needed(const fp_reservoir *self)
{
    cm_list_each (at, &self->seats) {
        if (!fp_seat_at(at)->vacant)
            return true;
    }
    return false;
}

static bool is_same(const char *one, const char *other)
{
    return strcmp(one ? one : "", other ? other : "") == 0;
}

/* A deployment is for the subscribers behind the seats, who apply it as if it had come straight. */
static cairn_status pass_order(fp_relay *relay, cairn_event *event)
{
    fp_reservoir *self = CM_OWNER(relay, fp_reservoir, relay);
    const fp_order *order = event->record;
    cairn_event *kept;

    for (size_t i = self->orders.count; i-- > 0;) {
        const fp_order *old = ((cairn_event *)cm_queue_at(&self->orders, i))->record;

        if (is_same(old->name, order->name) && is_same(old->audience, order->audience))
            event_release(cm_queue_remove(&self->orders, i));
    }
    CM_TRY(event_retain(event, &kept));
    if (cm_queue_push(&self->orders, kept) != CAIRN_OK) {
        event_release(kept);
        return CAIRN_NO_MEMORY;
    }
    cm_list_each (at, &self->seats) {
        if (fp_seat_at(at)->feed)
            CM_TRY(fp_send(fp_seat_at(at)->feed->subscriber, fp_types.order, order, NULL, 0));
    }
    return CAIRN_OK;
}

/* The source */

/* The last seat's reservoir may not have let go of a name yet. */
static bool name_is_free(void *arg)
{
    const fp_reservoir *self = arg;

    cm_list_each (at, &self->outlet->reservoirs) {
        const fp_reservoir *other = CM_OWNER(at, fp_reservoir, in_outlet);

        if (other != self && other->holds_name && other->stopping && self->terms.name[0] &&
            strcmp(other->terms.name, self->terms.name) == 0)
            return self->stopping;
    }
    return true;
}

static bool has_run(void *arg)
{
    const fp_reservoir *self = arg;

    return self->stopping || self->source->welcome || self->source->member.fault.status != CAIRN_OK;
}

/* The source's gateway then knows this one's successor, and gives it the steps that were in hand.
 */
static void share_ticket(const fp_reservoir *self, cairn_subscriber *source)
{
    const fp_seat *seat = cm_list_empty(&self->seats) ? NULL : fp_seat_at(self->seats.next);

    if (seat && fp_is_dealt(&self->terms) && !seat->wants_new_run)
        memcpy(source->remote.ticket, seat->ticket, sizeof seat->ticket);
}

static cairn_status give_terms(fp_reservoir *self, cairn_subscriber *source)
{
    const fp_outlet *outlet = self->outlet;
    cm_settings *settings = &source->member.settings;

    source->terms = self->terms;
    source->relay = &self->relay;
    settings->look = self->terms.look;
    settings->look_next = self->look_next;
    settings->control = !self->uncontrolled;
    settings->run = self->choice;
    settings->timeout = CM_FOREVER;
    memcpy(source->search.only, self->run, sizeof self->run);
    source->search.resumes = !self->sought;
    source->search.from = self->sought - !!self->sought;
    source->dealt.last = fp_is_lossy(&self->terms) ? self->seen : 0;
    share_ticket(self, source);
    if (outlet->contact)
        CM_TRY(fp_member_aim(&source->member, outlet->contact, outlet->source));
    CM_TRY(fp_append(&source->declared, self->wants.at, self->wants.count));
    return fp_interest_read(&source->interest, self->wants.at, self->wants.count);
}

static bool has_later_run(const fp_outlet *outlet)
{
    fp_log *log = NULL;
    fp_card card;
    bool found = fp_contact_read(outlet->source, &card) == CAIRN_OK ||
                 fp_log_open(outlet->source, NULL, &log) == CAIRN_OK;

    fp_log_close(log);
    return found;
}

/* A run that has left nothing, not even its contact record, has closed with nothing unread; unless
 * a later one has taken its name, and so removed the signs of a death. */
static cairn_status note_run_is_over(fp_reservoir *self, cairn_status status)
{
    if (status != CAIRN_NOT_FOUND || !self->run[0] ||
        !(self->is_known || fp_is_dealt(&self->terms)))
        return status;
    if (self->source->search.stale || self->outlet->contact)
        cm_fault_keep(&self->ending,
                      cm_fail(CAIRN_PEER_LOST,
                              "the publisher of run %s of channel \"%s\" has gone, and so have the "
                              "steps that were only in its memory",
                              self->run, self->outlet->source));
    else if (has_later_run(self->outlet))
        cm_fault_keep(&self->ending,
                      cm_fail(CAIRN_PEER_LOST,
                              "run %s of channel \"%s\" was followed by another while the gateway "
                              "was down; if it died, its last steps are gone",
                              self->run, self->outlet->source));
    self->ended = true;
    self->end = 0;
    fp_reservoir_close_source(self);
    return CAIRN_OK;
}

static cairn_status open_source(fp_reservoir *self)
{
    const fp_outlet *outlet = self->outlet;
    cm_loop *loop = fp_outlet_loop(outlet);
    cairn_subscriber *source;

    cm_loop_pause(loop, name_is_free, self, CM_FOREVER);
    cm_loop_unlock(loop);

    cairn_status status = fp_subscriber_open(outlet->source, NULL, outlet->settings_text, &source);

    cm_loop_lock(loop);
    CM_TRY(status);
    self->source = source;
    self->holds_name = true;
    self->relay = (fp_relay){.held = FP_NO_END, .order = pass_order};
    CM_TRY(give_terms(self, source));
    fp_search_start(source);
    cm_loop_pause(loop, has_run, self, CM_FOREVER);
    if (!source->welcome)
        return note_run_is_over(self, cm_fault_raise(&source->member.fault));
    snprintf(self->run, sizeof self->run, "%s", source->welcome->run);
    self->kept = source->welcome->kept;
    self->resumed = source->welcome->resumed && !self->anonymous;
    self->writers = CM_MAX(source->welcome->ranks, source->welcome->writers);
    return CAIRN_OK;
}

void fp_reservoir_close_source(fp_reservoir *self)
{
    cm_loop *loop = fp_outlet_loop(self->outlet);
    cairn_subscriber *source = self->source;

    if (!source)
        return;
    source->forgets = self->anonymous && (self->is_settled || !fp_reservoir_is_needed(self));
    source->member.interrupted = false;
    self->source = NULL;
    cm_loop_unlock(loop);
    (void)cairn_subscriber_close(source);
    cm_loop_lock(loop);
    self->holds_name = false;
}

/* The publisher */

static cairn_status read_heritage(fp_reservoir *self, fp_log *log, uint64_t first, uint64_t end)
{
    cairn_node *node = self->outlet->node;
    cairn_event *last = NULL, *before = NULL;
    spool_cursor cursor = {0};

    if (end - first > 1)
        (void)fp_log_read(log, &cursor, 0, end - 2, end - 2, false, node, &before);

    cairn_status status = fp_log_read(log, &cursor, 0, end - 1, 0, true, node, &last);

    if (status == CAIRN_OK)
        status = fp_heritage_adopt(&self->publisher->heritage, last, before);
    self->has_heritage = true;
    event_release(last);
    event_release(before);
    spool_cursor_close(&cursor);
    return status;
}

/* The steps in the log are of use only if the channel's follow them with no gap. */
static cairn_status take_over_log(fp_reservoir *self, fp_log *log, bool *taken)
{
    cairn_publisher *publisher = self->publisher;
    uint64_t first, end;

    CM_TRY(fp_log_extent(log, &first, &end));
    cm_list_each (at, &self->seats) {
        fp_seat *seat = fp_seat_at(at);
        uint64_t position;

        if (fp_place_peek(log->dir, seat->ticket, &position))
            seat->start = CM_MAX(seat->start, position);
    }
    *taken = first < end && (!self->source || self->source->welcome->first <= end);
    if (!*taken)
        return CAIRN_OK;
    if (self->is_settled && end < self->end)
        cm_fault_keep(&self->ending,
                      cm_fail(CAIRN_CORRUPT, "the gateway's log %s is cut short, at step %" PRIu64,
                              log->path, end));
    CM_TRY(fp_publisher_aim(publisher, publisher->member.path, end));
    CM_TRY(read_heritage(self, log, first, end));
    CM_TRY(fp_run_list(log, fp_log_last_run(log)));
    store_take_over(publisher->store, fp_log_last_run(log)->spools, first, end);
    self->seen = end;
    return CAIRN_OK;
}

static cairn_status start_store(fp_reservoir *self)
{
    cairn_publisher *publisher = self->publisher;
    const char *path = publisher->member.path;
    fp_log *log = NULL;
    bool taken = false;
    cairn_status status = fp_log_open(path, NULL, &log);

    if (status == CAIRN_OK)
        status = take_over_log(self, log, &taken);
    fp_log_close(log);
    if (taken || (status != CAIRN_OK && status != CAIRN_NOT_FOUND))
        return status;
    (void)fp_log_remove(path);
    if (!fp_is_dealt(&self->terms))
        self->seen = 0;
    if (!fp_is_dealt(&self->terms) || !self->is_known)
        self->first = self->source ? self->source->welcome->first : self->end;
    return fp_publisher_aim(publisher, path, self->first);
}

static cairn_status open_publisher(fp_reservoir *self)
{
    const fp_outlet *outlet = self->outlet;
    cm_loop *loop = fp_outlet_loop(outlet);
    cairn_publisher *publisher;
    char path[PATH_MAX];

    CM_TRY(fp_state_channel(self, path));
    cm_loop_unlock(loop);

    cairn_status status = fp_publisher_open_private(path, outlet->settings_text, &publisher);

    cm_loop_lock(loop);
    CM_TRY(status);
    self->publisher = publisher;
    self->copier = (fp_copier){self->source, .pool = publisher->pool};
    CM_TRY(fp_card_init(&publisher->card, 1));
    memcpy(publisher->card.run, self->run, sizeof self->run);
    CM_TRY(start_store(self));
    publisher->card.first = publisher->card.end = publisher->store->consumed;
    /* Subscribers that share it are waited for once, as at any publisher. */
    if (!outlet->contact || self->is_known || self->sought || fp_is_stateless(self))
        publisher->member.settings.subscribers = 0;
    publisher->store->retaining = true;
    return CAIRN_OK;
}

static cairn_status open_all(fp_reservoir *self)
{
    if (!self->is_settled)
        CM_TRY(open_source(self));
    if (self->stopping)
        return CAIRN_OK;
    CM_TRY(open_publisher(self));
    cm_list_each (at, &self->seats) {
        if (fp_seat_at(at)->has_place)
            CM_TRY(fp_seat_open_feed(fp_seat_at(at)));
        fp_seat_tend(fp_seat_at(at));
    }
    self->publisher->store->retaining = !self->is_known;
    store_tidy(self->publisher->store);
    self->starts_midway |= self->is_known;
    self->is_known = true;
    self->sought = fp_is_stateless(self) ? self->sought : 0;
    if (self->ended)
        fp_pump_end(self, CAIRN_END);
    self->ready = !self->stopping;
    return CAIRN_OK;
}

static void close_all(fp_reservoir *self)
{
    cm_loop *loop = fp_outlet_loop(self->outlet);
    cairn_publisher *publisher = self->publisher;

    fp_reservoir_interrupt(self);
    cm_timer_stop(&self->pace.timer);
    if (publisher) {
        publisher->store->retaining = true;
        fp_pump_report(self);
    }
    cm_list_each (at, &self->seats)
        fp_seat_close_feed(fp_seat_at(at));
    fp_copier_free(&self->copier);
    self->publisher = NULL;
    fp_reservoir_close_source(self);
    cm_loop_unlock(loop);
    if (publisher)
        fp_publisher_destroy(publisher);
    cm_loop_lock(loop);
    while (self->orders.count)
        event_release(cm_queue_pop(&self->orders));
    cm_queue_free(&self->owed);
    self->owed = (cm_queue){0};
    self->pace = (fp_pace){0};
    self->has_heritage = self->is_drained = false;
    self->ended = self->is_settled;
    if (!self->ended)
        cm_fault_clear(&self->ending);
}

/* The thread */

static void dismiss_all(fp_reservoir *self, cairn_status status)
{
    cm_fault why = {0};

    cm_fault_keep(&why, status);
    cm_list_each (at, &self->seats) {
        if (!fp_seat_at(at)->vacant)
            fp_seat_dismiss(fp_seat_at(at), cm_fault_raise(&why));
    }
    cm_fault_clear(&why);
}

static void serve(fp_reservoir *self)
{
    self->stopping = false;

    cairn_status status = open_all(self);

    if (status == CAIRN_OK && self->ready)
        status = fp_pump(self);
    if (status != CAIRN_OK)
        dismiss_all(self, status);
    close_all(self);
    if (!cm_list_empty(&self->seats) && fp_state_save(self) != CAIRN_OK)
        cm_say("%s", cairn_last_error());
}

static void *run(void *arg)
{
    fp_reservoir *self = arg;
    fp_outlet *outlet = self->outlet;
    cm_loop *loop = fp_outlet_loop(outlet);

    fp_node_impose(outlet->node);
    cm_loop_lock(loop);
    while (fp_reservoir_is_needed(self) && !outlet->closing)
        serve(self);
    self->running = false;
    (void)fp_reservoir_review(self);

    pthread_t before = outlet->last;
    bool joins = outlet->has_last;

    outlet->last = pthread_self();
    outlet->has_last = true;
    outlet->threads--;
    cm_loop_unlock(loop);
    if (joins)
        pthread_join(before, NULL);
    return NULL;
}

void fp_reservoir_interrupt(fp_reservoir *self)
{
    if (self->source && !self->stopping)
        self->source->member.interrupted = true;
    self->stopping = true;
    self->ready = false;
    /* Its thread may be asleep, on a loop where nothing more will happen. */
    cm_loop_wake_waiters(fp_outlet_loop(self->outlet));
}

cairn_status fp_reservoir_review(fp_reservoir *self)
{
    bool needed = fp_reservoir_is_needed(self) && !self->outlet->closing;
    pthread_t thread;

    if (self->running && !needed) {
        fp_reservoir_interrupt(self);
    } else if (!self->running && needed) {
        if (!cm_thread_start(&thread, run, self))
            return cm_fail_errno("the gateway cannot start a thread");
        self->running = true;
        self->outlet->threads++;
    } else if (!self->running && cm_list_empty(&self->seats)) {
        fp_state_remove(self);
        fp_reservoir_destroy(self);
    } else if (!self->running && self->is_past && !self->outlet->closing) {
        fp_state_set_aside(self);
        fp_reservoir_destroy(self);
    }
    return CAIRN_OK;
}

cairn_status fp_reservoir_create(fp_outlet *outlet, const char *id, fp_reservoir **reservoir)
{
    fp_reservoir *self = *reservoir = calloc(1, sizeof *self);

    if (!self)
        return cm_fail_memory();
    self->outlet = outlet;
    self->terms.every = 1;
    snprintf(self->id, sizeof self->id, "%s", id);
    cm_list_init(&self->seats);
    cm_list_append(&outlet->reservoirs, &self->in_outlet);
    outlet->reservoir_count++;
    return CAIRN_OK;
}

void fp_reservoir_destroy(fp_reservoir *self)
{
    cm_list_each (at, &self->seats)
        fp_seat_destroy(fp_seat_at(at));
    cm_list_remove(&self->in_outlet);
    self->outlet->reservoir_count--;
    cm_queue_free(&self->orders);
    cm_fault_clear(&self->ending);
    free(self->wants.at);
    free(self);
}
