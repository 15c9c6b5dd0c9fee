/* What each rank does with the root's offers. A step that it has taken into a feed's hand stays
 * there, whatever the store drops. */
#include "flexpath/publish/publisher.h"

/* The hand takes over the part, which may be NULL. */
static cairn_status take(fp_feed *feed, cairn_event *part)
{
    cairn_event *merged = NULL;
    cairn_status status = part ? fp_feed_inherit(feed, part, feed->hand.since, &merged) : CAIRN_OK;

    if (merged) {
        event_release(part);
        part = merged;
    }
    if (status == CAIRN_OK)
        status = cm_queue_push(&feed->hand.parts, part);
    if (status != CAIRN_OK)
        event_release(part);
    return status;
}

/* A lossy subscriber's mark goes on to a step that is only awaited once it has finished the rest.
 * Otherwise the last step would be gone from a log that the subscriber has yet to need. */
static void pass_skipped(fp_feed *feed)
{
    const fp_hand *hand = &feed->hand;

    if (fp_is_lossy(&feed->mark->terms) &&
        (hand->step < feed->publisher->store->next || hand->parts.count == 0))
        store_move_mark(feed->mark->place, hand->step);
}

static cairn_status answer(fp_feed *feed)
{
    const cairn_publisher *publisher = feed->publisher;
    store *steps = publisher->store;
    fp_hand *hand = &feed->hand;
    fp_notice notice = {.turn = fp_feed_announced(feed), .step = hand->step};
    cairn_event *part = NULL;
    cairn_status status = CAIRN_OK;

    pass_skipped(feed);
    if (hand->step >= steps->next && publisher->phase == FP_PUBLISHING)
        return CAIRN_OK;
    hand->awaited = false;
    hand->missed = hand->step < steps->floor;
    if (hand->step >= steps->next) {
        notice.ended = true;
        notice.step = steps->next;
        return fp_feed_announce(feed, notice);
    }
    if (hand->missed)
        notice.dropped = feed->mark->place->acked;
    else
        status = store_fetch(steps, &hand->cursor, hand->step, &part);
    if (status == CAIRN_OK)
        status = take(feed, part);
    return status == CAIRN_OK ? fp_feed_announce(feed, notice) : fp_feed_fail(feed, status);
}

/* An earlier step is told of in full, since attributes are otherwise told of as they change. */
cairn_status fp_hand_offer(fp_feed *feed, uint64_t step, uint64_t since)
{
    fp_hand *hand = &feed->hand;
    fp_signal offer = {.kind = FP_OFFER, .subscriber = feed->id, .step = step, .count = since};

    if (!feed->started || feed->reader || hand->awaited)
        return cm_fail(CAIRN_CORRUPT, "a step was offered out of turn");
    CM_TRY(fp_signal_down(&feed->publisher->member, offer));
    if (step < hand->step)
        feed->told = (fp_told){0};
    if (fp_is_lossy(&feed->mark->terms))
        hand->skipped += step - (hand->offers++ ? hand->step + 1 : feed->first);
    hand->step = step;
    hand->since = since;
    hand->awaited = true;
    return answer(feed);
}

/* Filling the budget with steps that nobody will read would only cool the publisher's caches. A few
 * are kept, since an offer takes time to come; all are, once one has come too late. */
static void keep_recent(fp_feed *feed)
{
    const store *steps = feed->publisher->store;
    uint64_t kept = store_window(steps, steps->last_size);
    uint64_t latest = fp_choose_step(&feed->mark->terms, 0, steps->next);

    if (!feed->hand.missed && steps->next > kept)
        store_move_mark(feed->mark->place, CM_MIN(steps->next - kept, latest));
}

cairn_status fp_hand_advance(fp_feed *feed)
{
    if (feed->hand.awaited)
        CM_TRY(answer(feed));
    if (feed->mark->terms.flow == CM_FLOW_LATEST)
        keep_recent(feed);
    store_tidy(feed->publisher->store);
    fp_deal_soon(feed->mark);
    return CAIRN_OK;
}

cairn_status fp_hand_finish(fp_feed *feed, uint64_t finished)
{
    fp_hand *hand = &feed->hand;
    fp_mark *mark = feed->mark;

    while (hand->finished < finished) {
        cairn_event *part = cm_queue_pop(&hand->parts);
        uint64_t end = part ? part->number + 1 : 0;

        hand->finished++;
        hand->done += end > 0;
        hand->reached = CM_MAX(hand->reached, end);
        event_release(part);
        if (fp_is_lossy(&mark->terms))
            store_move_mark(mark->place, end);
        else if (feed->subscriber && end)
            CM_TRY(fp_deal_finished(mark, end - 1));
    }
    pass_skipped(feed);
    fp_deal_soon(mark);
    return CAIRN_OK;
}

void fp_hand_free(fp_feed *feed)
{
    fp_hand *hand = &feed->hand;

    while (hand->parts.count) {
        cairn_event *part = cm_queue_pop(&hand->parts);

        if (part && feed->subscriber && fp_is_shared(&feed->mark->terms))
            fp_deal_returned(feed->mark, part->number);
        event_release(part);
    }
    cm_queue_free(&hand->parts);
    spool_cursor_close(&hand->cursor);
}
