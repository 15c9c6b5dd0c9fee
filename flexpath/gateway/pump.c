/* A reservoir's work while it runs: taking steps, and writing to the log those that wait.
 *
 * The log is written only for a far site that is slower than the log would be. One that is faster
 * would gain nothing from it, and would lose the time. Nor is it written for steps that are only on
 * their way over a long link. */
#include "cm/base/log.h"
#include "flexpath/gateway/reservoir.h"

#include <inttypes.h>

/* What it costs to write a step to the log and read it back. */
#define COST_PER_STEP (4 * CM_MICROSECOND)
#define COST_PER_BYTE 2 /* nanoseconds */

#define SHORTEST_LOOK (10 * CM_MILLISECOND)
#define LONGEST_WRITING CM_MILLISECOND /* with the lock held, unless one step takes longer */
#define FULL_PAUSE (100 * CM_MILLISECOND)

/* It may always have work, and the threads that compress need the lock to hand theirs in. */
#define BETWEEN_GIVING_WAY (500 * CM_MICROSECOND)

enum {
    STEPS_PER_LOOK = 4,
    WINDOWS_IN_MEMORY = 2,
};

static store *store_of(const fp_reservoir *self)
{
    return self->publisher->store;
}

static bool is_demanded(const fp_reservoir *self)
{
    return !fp_demands(&self->terms) || store_of(self)->next < self->demanded;
}

static cm_time longest_round_trip(const fp_reservoir *self)
{
    cm_time longest = 0;

    cm_list_each (at, &self->seats) {
        if (fp_seat_at(at)->feed)
            longest = CM_MAX(longest, fp_feed_round_trip(fp_seat_at(at)->feed));
    }
    return longest;
}

void fp_pump_report(fp_reservoir *self)
{
    cairn_subscriber *source = self->source;

    while (self->owed.count > store_of(self)->memory.count)
        cm_queue_pop(&self->owed);
    self->relay.held = self->owed.count ? (uintptr_t)cm_queue_at(&self->owed, 0) : FP_NO_END;
    self->relay.round_trip = longest_round_trip(self);
    if (!source)
        return;
    fp_member_break(&source->member, fp_subscriber_report(source));
    if (fp_demands(&self->terms) && is_demanded(self))
        fp_member_break(&source->member, fp_subscriber_demand(source, source->taken + 1));
}

/* Pace */

/* A log that is read here, or that the channel keeps, holds nobody up. */
static bool has_use_for_log(const fp_reservoir *self)
{
    return !fp_is_stateless(self) && self->source &&
           (self->outlet->contact || self->source->publisher);
}

static cm_time cost_of_step(const fp_reservoir *self)
{
    return COST_PER_STEP + (cm_time)store_of(self)->last_size * COST_PER_BYTE;
}

static void look_later(fp_reservoir *self)
{
    fp_pace *pace = &self->pace;

    pace->since = cm_now();
    pace->spent = 0;
    pace->consumed = store_of(self)->consumed;
    pace->taken = store_of(self)->next;
    cm_timer_start(fp_outlet_loop(self->outlet), &pace->timer,
                   pace->since + CM_MAX(SHORTEST_LOOK, STEPS_PER_LOOK * cost_of_step(self)) +
                       self->relay.round_trip * 3 / 2);
}

static void look(cm_timer *timer)
{
    fp_reservoir *self = CM_OWNER(timer, fp_reservoir, pace.timer);
    fp_pace *pace = &self->pace;
    const store *steps = store_of(self);
    cm_time finished = (cm_time)(steps->consumed - pace->consumed);

    pace->moving = finished > 0;
    pace->spilling = steps->consumed < pace->taken && has_use_for_log(self) &&
                     finished * cost_of_step(self) < cm_now() - pace->since - pace->spent;
    if (steps->memory.count && has_use_for_log(self))
        look_later(self);
}

static bool must_spill(const fp_reservoir *self)
{
    return self->pace.spilling && store_of(self)->memory.count &&
           fp_outlet_loop(self->outlet)->now >= self->pace.rest_until;
}

static void remark_on_log(fp_reservoir *self, cairn_status status)
{
    fp_pace *pace = &self->pace;
    const store *steps = store_of(self);

    if (status != CAIRN_OK && !pace->said_full)
        cm_say("channel \"%s\" now waits for its remote subscriber, at step %" PRIu64 ": %s",
               self->outlet->source, steps->consumed, cairn_last_error());
    else if (!pace->said_spilling && steps->spool.bytes > self->outlet->settings.budget)
        cm_say("channel \"%s\": a remote subscriber is %" PRIu64 " steps behind; they are in %s.*",
               self->outlet->source, steps->next - steps->consumed, steps->spool.path);
    pace->said_full |= status != CAIRN_OK;
    pace->said_spilling |= steps->spool.bytes > self->outlet->settings.budget;
}

/* A later gateway takes what was written only once from the log, which must have that before it
 * has the steps that follow. */
static cairn_status save_heritage(fp_reservoir *self)
{
    cairn_publisher *publisher = self->publisher;

    CM_TRY(fp_log_create(publisher->log_name, &publisher->card));
    return fp_publisher_save_heritage(publisher);
}

/* The steps get at least as long as the heritage has had. The links get as long as the disk has
 * had, if they are being used. */
static void spill(fp_reservoir *self)
{
    fp_pace *pace = &self->pace;
    cm_time start = cm_now();
    cairn_status status = save_heritage(self);
    cm_time now = cm_now(), until = now + CM_MAX(LONGEST_WRITING, now - start);

    for (; status == CAIRN_OK && store_of(self)->memory.count && now < until; now = cm_now())
        status = store_spill(store_of(self));
    remark_on_log(self, status);
    pace->spent += now - start;
    pace->rest_until = now + (status != CAIRN_OK ? FULL_PAUSE : pace->moving ? now - start : 0);
}

/* Taking steps */

void fp_pump_end(fp_reservoir *self, cairn_status status)
{
    cairn_publisher *publisher = self->publisher;

    if (status != CAIRN_END)
        cm_fault_keep(&self->ending, status);
    cm_fault_keep(&publisher->ending, cm_fault_raise(&self->ending));
    self->ended = true;
    self->end = publisher->store->next;
    publisher->phase = FP_CLOSING;
    fp_member_break(&publisher->member, fp_feeds_advance(publisher));
    cm_list_each (at, &self->seats)
        fp_seat_tend(fp_seat_at(at));
}

static bool can_take(const fp_reservoir *self)
{
    const store *steps = store_of(self);

    return !self->ended && !(self->is_drained && self->owed.count) &&
           fp_subscriber_has_news(self->source) && is_demanded(self) &&
           steps->memory.count < WINDOWS_IN_MEMORY * store_widest_window(steps, steps->last_size);
}

/* What the first step has inherited is for every seat that starts later too. */
static cairn_status adopt_heritage(fp_reservoir *self)
{
    fp_copier once = {self->source, .pool = self->publisher->pool};
    cairn_event *inherited = NULL;
    cm_fault outcome = {0};

    self->has_heritage = true;
    cm_fault_keep(&outcome, fp_copy_step(&once, 0, false, 0, &inherited));
    if (outcome.status == CAIRN_OK)
        cm_fault_keep(&outcome, fp_heritage_adopt(&self->publisher->heritage, inherited, NULL));
    event_release(inherited);
    fp_copier_free(&once);
    return cm_fault_hand_over(&outcome);
}

/* A subscriber that is dealt its steps is given what it has missed with each. After a restart that
 * is all that was put only once, since it may have been in steps that were given up. */
static cairn_status store_step(fp_reservoir *self)
{
    store *steps = store_of(self);
    bool dealt = fp_is_dealt(&self->terms);
    cairn_event *part;

    if (!dealt && !self->has_heritage)
        CM_TRY(adopt_heritage(self));
    CM_TRY(fp_copy_step(&self->copier, steps->next, true, dealt ? 0 : FP_NO_END, &part));

    cairn_status status = cm_queue_push(&self->owed, CM_AS_POINTER(self->source->turn));

    self->pace.spilling &= steps->consumed < steps->next;
    if (status == CAIRN_OK)
        status = dealt ? store_add(steps, part) : fp_publisher_store(self->publisher, part);
    event_release(part);
    store_tidy(steps);
    if (!cm_listed(&self->pace.timer.link) && has_use_for_log(self))
        look_later(self);
    return status;
}

static void take(fp_reservoir *self)
{
    cairn_subscriber *source = self->source;
    cairn_status status = fp_subscriber_next(source, 0);

    if (status == CAIRN_OK && source->step >= self->seen) {
        status = store_step(self);
        /* A restart of the source's gateway has given the step up. */
        if (status == CAIRN_NOT_FOUND && self->outlet->contact && fp_is_dealt(&self->terms))
            status = CAIRN_OK;
    }
    if (status == CAIRN_OK) {
        fp_pump_report(self);
        fp_subscriber_finish(source);
    } else if (status == CAIRN_END && fp_is_shared(&self->terms) && self->owed.count) {
        /* After a restart, the steps that it has in hand may be dealt to it again. */
        self->is_drained = true;
    } else if (status != CAIRN_TIMED_OUT && !self->stopping) {
        fp_pump_end(self, status);
    }
}

/* The channel has nothing more for it, so the log is all that there is. */
static cairn_status settle(fp_reservoir *self)
{
    cm_loop *loop = fp_outlet_loop(self->outlet);
    const spool *all = &store_of(self)->spool;

    self->is_settled = true;
    CM_TRY(fp_state_save(self));
    fp_reservoir_close_source(self);

    /* Files go from the front while the lock is let go. */
    for (size_t done = 0; done < all->files.count; done++) {
        spool_file file = all->files.at[all->files.count - 1 - done];
        spool one = {.dir = all->dir, .path = all->path, .files = {&file, 1, 1}};

        cm_loop_unlock(loop);
        (void)spool_sync(&one);
        cm_loop_lock(loop);
    }
    return CAIRN_OK;
}

static bool can_settle(const fp_reservoir *self)
{
    return self->ended && !self->is_settled && self->owed.count == 0;
}

static bool has_work(void *arg)
{
    const fp_reservoir *self = arg;

    return self->stopping || self->publisher->member.fault.status != CAIRN_OK || can_take(self) ||
           must_spill(self) || can_settle(self);
}

static void tend_seats(fp_reservoir *self)
{
    cm_list_each (at, &self->seats) {
        fp_seat *seat = fp_seat_at(at);

        if (seat->call || (seat->feed && seat->finished > fp_feed_finished(seat->feed)))
            fp_seat_tend(seat);
    }
}

cairn_status fp_pump(fp_reservoir *self)
{
    cm_loop *loop = fp_outlet_loop(self->outlet);
    cairn_publisher *publisher = self->publisher;
    const fp_pace *pace = &self->pace;
    cm_time gave_way = 0;

    self->pace.timer.fire = look;
    for (cm_loop_run_tasks(loop); !self->stopping; cm_loop_attend(loop)) {
        CM_TRY(cm_fault_raise(&publisher->member.fault));
        if (must_spill(self))
            spill(self);
        else if (can_take(self))
            take(self);
        else if (can_settle(self))
            CM_TRY(settle(self));
        if (publisher->logging || publisher->store->spool.files.count)
            fp_publisher_follow_log(publisher);
        fp_pump_report(self);
        tend_seats(self);
        cm_loop_run_tasks(loop);
        if (loop->now - gave_way >= BETWEEN_GIVING_WAY) {
            cm_loop_relax(loop, 0);
            gave_way = loop->now;
        }
        cm_loop_pause(loop, has_work, self,
                      pace->rest_until > loop->now ? pace->rest_until - loop->now : CM_FOREVER);
    }
    return CAIRN_OK;
}
