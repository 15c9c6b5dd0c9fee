/* Audiences and their feeds: who is sent what, and when. */
#include "stones/topics/audience.h"

#include "cm/base/log.h"
#include "cm/base/path.h"
#include "stones/bridge.h"
#include "stones/topics/subscription.h"

#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define TEND_PERIOD (10 * CM_MILLISECOND)
#define RECHECK_PAUSE CM_SECOND

enum {
    EVENTS_PER_RUN = 256
};

static feed *feed_at(cm_list *link)
{
    return CM_OWNER(link, feed, in_audience);
}

/* Sending */

static bool may_send(const feed *self, uint64_t number)
{
    return !self->relayed && !stone_is_held(&self->stone) &&
           (!self->pulls || number < self->granted);
}

static void send_event(feed *self, cairn_event *event)
{
    cairn_topic_counts *counts = &self->audience->member->counts;

    if (stone_deliver(self->bridge, event, &self->stone) == CAIRN_OK) {
        counts->sent++;
        return;
    }
    counts->abandoned++;
    if (self->bridge->fault.status == CAIRN_OK)
        cm_say("%s misses an event: %s", self->mark->label, cairn_last_error());
}

static void end_batch_if_done(feed *self)
{
    if (!self->granted || self->mark->acked < self->granted)
        return;
    self->granted = 0;
    note_send(self->audience->member, self->bridge, (note){.kind = NOTE_BATCH_END});
}

/* Returns whether the feed is past the event, which it has sent or found to have expired. */
static bool pass(feed *self, uint64_t number, cm_time now)
{
    audience *all = self->audience;
    bool sends = may_send(self, number);
    cairn_event *event;

    if (!sends && (!all->has_mortals || self->relayed ||
                   (self->peeked == number + 1 && now < self->peeked_expiry)))
        return false;
    if (store_fetch(all->store, &self->cursor, number, &event) != CAIRN_OK) {
        cm_say("%s; %s misses it", cairn_last_error(), self->mark->label);
        all->member->counts.abandoned++;
        return true;
    }
    self->peeked = number + 1;
    self->peeked_expiry = ((const posting *)event->record)->expires;

    bool has_expired = now >= self->peeked_expiry;

    all->member->counts.expired += has_expired;
    if (sends && !has_expired) {
        cairn_event borrowed = event_borrow(event);

        send_event(self, &borrowed);
        event_return(&borrowed);
    }
    event_release(event);
    return sends || has_expired;
}

static void advance(cairn_stone *stone)
{
    feed *self = (feed *)stone;
    uint64_t first = self->mark->acked, number = first;
    uint64_t end = CM_MIN(self->audience->store->next, first + EVENTS_PER_RUN);
    cm_time now = self->audience->has_mortals ? cm_now() : 0;

    while (number < end && pass(self, number, now))
        number++;
    store_move_mark(self->mark, number);
    end_batch_if_done(self);
    if (number == first + EVENTS_PER_RUN)
        cm_loop_defer(node_loop(stone->node), &self->audience->tend);
}

static const stone_kind feed_kind = {
    .name = "feed",
    .size = sizeof(feed),
    .produce = advance,
};

static void tend(cm_task *task)
{
    audience *self = CM_OWNER(task, audience, tend);

    cm_list_each (at, &self->feeds)
        advance(&feed_at(at)->stone);

    bool has_events = self->store->consumed < self->store->next || self->member->closing;

    if (relay_tend(self) || (self->has_mortals && has_events))
        audience_tend_soon(self);
}

static void on_timer(cm_timer *timer)
{
    audience *self = CM_OWNER(timer, audience, timer);

    cm_loop_defer(member_loop(self->member), &self->tend);
}

void audience_tend_soon(audience *self)
{
    if (!cm_listed(&self->timer.link))
        cm_timer_start(member_loop(self->member), &self->timer, cm_now() + TEND_PERIOD);
}

static bool passes_filter(audience *self, const cairn_message *message)
{
    char why[CM_ERROR_MAX];
    bool passes;

    if (filter_apply(self->filter, message, &passes) == CAIRN_OK || self->complained)
        return passes;
    self->complained = true;
    snprintf(why, sizeof why, "%s", cairn_last_error());
    cm_list_each (at, &self->feeds)
        note_send(self->member, feed_at(at)->bridge, (note){NOTE_COMPLAINT, .name = why});
    return passes;
}

static bool all_take_it_now(audience *self)
{
    if (self->store->consumed < self->store->next)
        return false;
    cm_list_each (at, &self->feeds) {
        if (!may_send(feed_at(at), self->store->next))
            return false;
    }
    return true;
}

cairn_status audience_take(audience *self, cairn_event *event)
{
    const posting *post = event->record;

    if (self->filter && !passes_filter(self, &post->message))
        return CAIRN_OK;
    self->has_mortals |= post->expires != CM_FOREVER;
    self->last_expiry = CM_MAX(self->last_expiry, post->expires);
    if (all_take_it_now(self)) {
        event->number = store_skip(self->store);
        cm_list_each (at, &self->feeds) {
            send_event(feed_at(at), event);
            end_batch_if_done(feed_at(at));
        }
        return CAIRN_OK;
    }

    CM_TRY(store_add(self->store, event));
    cm_list_each (at, &self->feeds) {
        if (may_send(feed_at(at), feed_at(at)->mark->acked))
            stone_schedule(&feed_at(at)->stone);
    }
    if (self->has_mortals || self->tree.count)
        audience_tend_soon(self);
    return CAIRN_OK;
}

/* Coming and going */

bool audience_has_answered(audience *self)
{
    cm_list_each (at, &self->feeds) {
        if (!feed_at(at)->ready && cm_now() < feed_at(at)->answer_due)
            return false;
    }
    return true;
}

static void free_audience(audience *self)
{
    if (cm_map_get_name(&self->member->audiences, self->key) == self)
        cm_map_remove_name(&self->member->audiences, self->key);
    topics_detach(self);
    names_remove(&self->item);
    if (self->store) {
        store_consume(self->store, self->store->next);
        stone_destroy(&self->store->stone);
    }
    cm_timer_stop(&self->timer);
    cm_task_cancel(&self->tend);
    cairn_snippet_free(self->filter);
    free(self->tree.at);
    free(self->key);
    free(self);
}

/* The names say whose they are, so that those of a process that was killed can be cleared. */
static cairn_status name_spill_files(const cairn_topics *member, char out[PATH_MAX])
{
    return cm_path(out, "%s.%016" PRIx64 ".", member->path, member->node->manager.self.place);
}

static cairn_status make_store(audience *self)
{
    cairn_topics *member = self->member;
    char lead[PATH_MAX], path[PATH_MAX];

    CM_TRY(name_spill_files(member, lead));
    CM_TRY(cm_path(path, "%s%d.%08" PRIx32 ".%" PRIu64, lead, getpid(), (uint32_t)member->id,
                   ++member->stores_made));
    CM_TRY(store_create(member->node, NULL, path, &member->node->settings, &self->store));
    self->store->hooks.arg = self;
    self->store->queue_limit = 0;
    snprintf(self->store->label, sizeof self->store->label, "the publisher for \"%.120s\"",
             self->pattern);
    return CAIRN_OK;
}

static cairn_status set_up(audience *self, const char *filter)
{
    cairn_topics *member = self->member;

    self->unfiltered =
        filter[0] && (!member->node->settings.control ||
                      filter_compile(member->host, filter, member->settings, &self->filter));
    CM_TRY(make_store(self));
    CM_TRY(cm_map_put_name(&member->audiences, self->key, self));
    CM_TRY(names_add(&member->audience_tree, self->pattern, &self->item));
    topics_attach(self);
    return CAIRN_OK;
}

/* The key is the filter, a space and the pattern, which has none. */
static cairn_status find_audience(cairn_topics *member, const note *subscription, audience **found)
{
    char *key;

    CM_TRY(names_check(subscription->name, true));
    if (asprintf(&key, "%s %s", subscription->filter, subscription->name) < 0)
        return cm_fail_memory();
    *found = cm_map_get_name(&member->audiences, key);

    audience *made = *found ? NULL : malloc(sizeof *made);

    if (!made) {
        free(key);
        return *found ? CAIRN_OK : cm_fail_memory();
    }
    *made = (audience){.member = member,
                       .key = key,
                       .pattern = strrchr(key, ' ') + 1,
                       .timer.fire = on_timer,
                       .tend.run = tend};
    cm_list_init(&made->feeds);

    cairn_status status = set_up(made, subscription->filter);

    if (status == CAIRN_OK)
        *found = made;
    else
        free_audience(made);
    return status;
}

static void drop_feed(feed *self)
{
    audience *all = self->audience;

    relay_leave(self);
    cm_map_remove(&all->member->feeds, self->id);
    cm_list_remove(&self->in_audience);
    if (self->mark) {
        all->member->counts.abandoned += all->store->next - self->mark->acked;
        stone_destroy(&self->mark->stone);
    }
    if (self->bridge)
        self->bridge->context = NULL;
    stone_destroy(self->bridge);
    spool_cursor_close(&self->cursor);
    free(self->contact);
    stone_destroy(&self->stone);
    if (--all->feed_count == 0)
        free_audience(all);
}

static cairn_status connect_feed(feed *self, const char *contact)
{
    audience *all = self->audience;
    cairn_topics *member = all->member;
    char target[INTAKE_NAME_SIZE];

    if (!(self->contact = strdup(contact)))
        return cm_fail_memory();
    CM_TRY(cm_map_put(&member->feeds, self->id, self));
    CM_TRY(store_mark(all->store, all->store->next, &self->mark));
    CM_TRY(note_bridge_create(member->feed_desk, contact, intake_name(self->id, target),
                              &self->bridge));
    self->bridge->context = self;
    snprintf(self->mark->label, sizeof self->mark->label, "a new subscriber");
    self->answer_due = cm_now() + ANSWER_TIME;
    note_send(member, self->bridge,
              (note){NOTE_HELLO, all->unfiltered, member->id, all->store->next,
                     .count = (uint64_t)cm_now()});
    return CAIRN_OK;
}

static cairn_status add_feed(cairn_topics *member, const note *subscription)
{
    cairn_stone *stone;
    audience *all;
    cm_fault outcome = {0};

    CM_TRY(find_audience(member, subscription, &all));
    if (stone_create(member->node, &feed_kind, NULL, &stone) != CAIRN_OK) {
        if (all->feed_count == 0)
            free_audience(all);
        return cm_fail_memory();
    }

    feed *made = (feed *)stone;

    made->audience = all;
    made->id = subscription->id;
    made->pulls = subscription->flag;
    cm_list_append(&all->feeds, &made->in_audience);
    all->feed_count++;
    cm_fault_keep(&outcome, connect_feed(made, subscription->contact));
    if (outcome.status != CAIRN_OK)
        drop_feed(made);
    return cm_fault_hand_over(&outcome);
}

void audiences_introduce(cairn_topics *member, const note *subscription)
{
    if (!cm_map_get(&member->feeds, subscription->id) && add_feed(member, subscription) != CAIRN_OK)
        cm_say("a subscription to \"%s\" gets no events from this process: %s", subscription->name,
               cairn_last_error());
}

/* What subscriptions say */

static void on_note(cairn_event *event, void *arg)
{
    note said = note_of(arg, event);
    feed *self = said.kind != NOTE_NONE ? event->origin->context : NULL;

    if (!self)
        return;
    if (said.kind == NOTE_READY && !self->ready) {
        self->ready = true;
        snprintf(self->mark->label, sizeof self->mark->label, "the subscriber in %s", said.name);
        relay_join(self);
    } else if (said.kind == NOTE_ASK) {
        self->granted = CM_MAX(self->audience->store->next, self->mark->acked + 1);
        stone_schedule(&self->stone);
    } else if (said.kind == NOTE_RECEIVED) {
        relay_hear_receipt(self, &said);
    }
}

static void recheck(cm_timer *timer)
{
    cairn_topics *member = CM_OWNER(timer, cairn_topics, recheck);

    while (member->cut_off.count)
        note_send(member, member->registry,
                  (note){NOTE_RECHECK, .id = member->cut_off.at[--member->cut_off.count]});
}

/* CAIRN_NOT_FOUND is a subscription that was closed while it was being introduced. */
static void on_hangup(cairn_stone *bridge, cairn_status status, const char *why, void *arg)
{
    cairn_topics *member = arg;
    feed *self = bridge->context;

    if (!self)
        return;
    if (status != CAIRN_END && status != CAIRN_NOT_FOUND)
        cm_say("a subscription to \"%s\" gets no more events: %s", self->audience->pattern, why);
    /* Perhaps only the link has gone. */
    if (status != CAIRN_END && self->ready && CM_PUSH(&member->cut_off, self->id) == CAIRN_OK)
        cm_timer_start(member_loop(member), &member->recheck, cm_now() + RECHECK_PAUSE);
    drop_feed(self);
}

static void clear_spill_files(const cairn_topics *member)
{
    char lead[PATH_MAX], pattern[2 * PATH_MAX + 2], *end = pattern;
    glob_t found;

    if (name_spill_files(member, lead) != CAIRN_OK)
        return;
    for (const char *at = lead; *at; at++) {
        if (strchr("*?[\\", *at))
            *end++ = '\\';
        *end++ = *at;
    }
    memcpy(end, "*", 2);
    if (glob(pattern, GLOB_NOSORT, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        long pid = strtol(found.gl_pathv[i] + strlen(lead), NULL, 10);

        if (pid > 0 && kill((pid_t)pid, 0) != 0 && errno == ESRCH)
            unlink(found.gl_pathv[i]);
    }
    globfree(&found);
}

cairn_status audiences_open(cairn_topics *member)
{
    member->recheck.fire = recheck;
    clear_spill_files(member);
    return note_desk_create(member->node, NULL, on_note, on_hangup, member, &member->feed_desk);
}

/* Closing */

static bool owes_events(const feed *self)
{
    const audience *all = self->audience;

    return self->mark->acked < all->store->next && cm_now() < all->last_expiry;
}

static feed *find_unfinished(const cairn_topics *member)
{
    cm_time now = cm_now();
    size_t cursor = 0;
    feed *found = NULL;

    /* Each is asked, so that they settle side by side. */
    for (feed *self; (self = cm_map_next(&member->feeds, &cursor));) {
        if (owes_events(self) || (now < self->audience->last_expiry && !stone_settle(self->bridge)))
            found = self;
    }
    return found;
}

static bool all_have_finished(void *member)
{
    return !find_unfinished(member);
}

static void describe_unfinished(void *member, char *out, size_t size)
{
    const feed *self = find_unfinished(member);

    snprintf(out, size, "%s to process the events for \"%s\"",
             self ? self->mark->label : "subscribers", self ? self->audience->pattern : "**");
}

cairn_status audiences_drain(cairn_topics *member)
{
    size_t cursor = 0;

    for (audience *self; (self = cm_map_next(&member->audiences, &cursor));)
        audience_tend_soon(self);
    return node_wait(member->node, all_have_finished, describe_unfinished, member, CAIRN_WAIT);
}

uint64_t audiences_count_waiting(const cairn_topics *member)
{
    uint64_t count = 0;
    size_t cursor = 0;

    for (const feed *self; (self = cm_map_next(&member->feeds, &cursor));)
        count += self->audience->store->next - self->mark->acked;
    return count;
}

void audiences_free(cairn_topics *member)
{
    cm_list feeds;
    size_t cursor = 0;

    cm_list_init(&feeds);
    for (feed *self; (self = cm_map_next(&member->feeds, &cursor));) {
        cm_list_remove(&self->in_audience);
        cm_list_append(&feeds, &self->in_audience);
    }
    cm_list_each (at, &feeds) {
        feed *self = feed_at(at);

        if (!owes_events(self))
            note_send(member, self->bridge, (note){.kind = NOTE_GOODBYE});
        drop_feed(self);
    }
    cm_timer_stop(&member->recheck);
    cm_map_free(&member->feeds);
    cm_map_free(&member->audiences);
    free(member->cut_off.at);
}
