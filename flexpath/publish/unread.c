/* What a closing publisher owes its subscribers: the time to finish, and else a log. */
#include "flexpath/log.h"
#include "flexpath/publish/publisher.h"

#include <inttypes.h>
#include <stdio.h>

/* For those that never slow the publisher. It is long enough that most then leave no log. */
#define LOSSY_GRACE CM_SECOND

/* Each is asked, so that the patience for all of them runs at once. */
static const fp_feed *unfinished_feed(cairn_publisher *publisher)
{
    const fp_feed *found = NULL;

    cm_list_each (at, &publisher->feeds) {
        const fp_feed *feed = fp_feed_at(at);
        cairn_store_reader *place = fp_feed_place(feed);

        if (feed->mark->terms.look || place->yielding)
            continue;
        if (place->acked < publisher->closing.fewest
                ? store_waits_for(place, "the publisher closes, and leaves the rest in")
                : !feed->joined_end)
            found = feed;
    }
    return found;
}

static bool lossless_are_done(void *arg)
{
    cairn_publisher *publisher = arg;

    return publisher->member.fault.status != CAIRN_OK || !unfinished_feed(publisher);
}

static void describe_subscriber(void *arg, char *out, size_t size)
{
    cairn_publisher *publisher = arg;
    const fp_feed *feed = unfinished_feed(publisher);

    snprintf(out, size, "%s to finish channel \"%s\"; it is at step %" PRIu64 " of %" PRIu64,
             feed ? fp_feed_place(feed)->label : "a subscriber", publisher->member.name,
             feed ? fp_feed_place(feed)->acked : 0, publisher->closing.fewest);
}

static bool lossy_are_done(void *arg)
{
    const cairn_publisher *publisher = arg;

    cm_list_each (at, &publisher->feeds) {
        const fp_feed *feed = fp_feed_at(at);

        if (fp_is_lossy(&feed->mark->terms) && (!feed->joined_end || feed->hand.parts.count))
            return false;
    }
    return true;
}

static bool has_been_joined(void *arg)
{
    const cairn_publisher *publisher = arg;

    return publisher->joined > 0;
}

/* A log that only lossy subscribers need is owed to nobody, so it counts as read from the start. */
static void settle(cairn_publisher *publisher)
{
    const store *steps = publisher->store;
    fp_closing *closing = &publisher->closing;
    uint64_t end = closing->end = closing->fewest, owed = end, wanted = end;
    bool watched = false;

    cm_list_each (at, &publisher->marks) {
        const fp_terms *terms = &fp_mark_at(at)->terms;
        uint64_t place = fp_mark_position(fp_mark_at(at));

        watched |= !terms->look;
        if (fp_is_lossy(terms)) {
            wanted = CM_MIN(wanted, fp_choose_step(terms, place, end));
        } else if (!terms->look && place < end) {
            owed = CM_MIN(owed, place);
            closing->readers++;
        }
    }
    if (steps->retaining)
        closing->readers += publisher->member.settings.subscribers - publisher->joined;
    else if (!watched)
        closing->readers = 1;
    if (steps->retaining || steps->keeping || !watched)
        owed = steps->consumed;
    if (owed >= end)
        closing->readers = 0;
    closing->first_unread = CM_MIN(CM_MAX(owed < end ? owed : wanted, closing->floor), end);
    closing->leaves_log = steps->keeping || owed < end || !lossy_are_done(publisher);
}

cairn_status fp_await_subscribers_done(cairn_publisher *publisher)
{
    fp_member *member = &publisher->member;
    cm_time grace =
        CM_MIN(CM_MIN(member->settings.patience, member->settings.timeout), LOSSY_GRACE);
    cm_time start = cm_now();

    /* A run with no steps leaves no log, so this is a waiting subscriber's one chance to hear of
     * it. */
    if (publisher->closing.fewest == publisher->heritage.first_step)
        cm_loop_pause(fp_loop(member), has_been_joined, publisher, 3 * FP_LONGEST_PAUSE / 2);
    /* After a timeout, what subscribers have not finished is simply unread. */
    (void)fp_member_wait(member, lossless_are_done, describe_subscriber, publisher, CAIRN_WAIT);
    grace -= cm_now() - start;
    if (grace > 0)
        cm_loop_pause(fp_loop(member), lossy_are_done, publisher, grace);
    CM_TRY(cm_fault_raise(&member->fault));
    settle(publisher);
    return CAIRN_OK;
}

/* The part in some hand that has the least number from `from` up to `end`, or NULL. */
static const cairn_event *least_in_hand(cairn_publisher *publisher, uint64_t from, uint64_t end)
{
    const cairn_event *least = NULL;

    cm_list_each (at, &publisher->feeds) {
        const cm_queue *parts = &fp_feed_at(at)->hand.parts;

        for (size_t i = 0; i < parts->count; i++) {
            const cairn_event *part = cm_queue_at(parts, i);

            if (part && part->number >= from && part->number < (least ? least->number : end))
                least = part;
        }
    }
    return least;
}

cairn_status fp_save_hands(cairn_publisher *publisher)
{
    const spool *saved = &publisher->store->spool;
    uint64_t end = saved->files.count ? saved->files.at[0].first : FP_NO_END;
    const cairn_event *part = least_in_hand(publisher, 0, end);

    if (!part)
        return CAIRN_OK;
    CM_TRY(fp_log_create(publisher->member.path, &publisher->card));

    spool earlier = {.dir = saved->dir, .path = strdup(saved->path), .sharers = 1};
    cairn_status status = earlier.path ? CAIRN_OK : cm_fail_memory();

    for (; part && status == CAIRN_OK; part = least_in_hand(publisher, part->number + 1, end))
        status = spool_append(&earlier, part, UINT64_MAX);
    spool_close(&earlier);
    return status;
}
