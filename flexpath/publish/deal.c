/* The root's choice of steps for subscribers that do not get them all. Each has one offer at a time
 * on its way, so the root knows of a step that some rank has dropped before it chooses the next. */
#include "flexpath/place.h"
#include "flexpath/publish/publisher.h"

static bool is_closing(const fp_mark *mark)
{
    return mark->publisher->phase != FP_PUBLISHING;
}

static bool is_idle(const fp_feed *feed, const fp_mark *mark)
{
    return feed->mark == mark && feed->started && !feed->hand.offering && !feed->joined_end;
}

static bool has_room(const fp_feed *feed)
{
    const fp_terms *terms = &feed->mark->terms;
    const fp_hand *hand = &feed->hand;
    uint64_t limit = feed->publisher->store->queue_limit;

    if (limit && hand->parts.count >= limit)
        return false;
    if (fp_demands(terms) && terms->share != CM_SHARE_ROUND_ROBIN && hand->given >= hand->demanded)
        return false;
    return hand->parts.count < (fp_is_shared(terms)
                                    ? FP_WORKER_HAND
                                    : store_window(feed->publisher->store, hand->cost));
}

static cairn_status offer(fp_feed *feed, uint64_t step)
{
    feed->hand.offering = true;
    return fp_hand_offer(feed, step, CM_MIN(feed->hand.seen, step));
}

void fp_deal_answered(fp_feed *feed, const fp_notice *notice)
{
    fp_hand *hand = &feed->hand;

    hand->offering = false;
    hand->cost = (size_t)notice->largest << 10;
    hand->from = CM_MAX(notice->step + 1, notice->dropped);
    if (notice->ended) {
        feed->mark->deck.end = CM_MIN(feed->mark->deck.end, notice->step);
    } else if (notice->dropped) {
        void **own = cm_queue_slot(&hand->parts, hand->parts.count - 1);

        event_release(*own);
        *own = NULL;
        hand->skipped++;
    } else {
        hand->given++;
        hand->seen = CM_MAX(hand->seen, notice->step + 1);
    }
    fp_deal_soon(feed->mark);
}

/* A step that is not published yet is offered too: each rank answers when it has it, or closes. */
static cairn_status deal_lossy(fp_feed *feed)
{
    const fp_mark *mark = feed->mark;
    uint64_t end = mark->publisher->store->next;

    while (is_idle(feed, mark)) {
        uint64_t from = CM_MAX(CM_MAX(feed->first, feed->hand.from), mark->place->acked);
        uint64_t step = fp_choose_step(&mark->terms, from, end);

        if (!has_room(feed) && (step < end || !is_closing(mark)))
            break;
        CM_TRY(offer(feed, step));
    }
    return CAIRN_OK;
}

static void set_state(fp_deck *deck, uint64_t step, fp_step_state state)
{
    *cm_queue_slot(&deck->states, step - deck->first) = CM_AS_POINTER(state);
}

/* The offer that ends a stream may name a step that was never dealt. */
static bool is_dealt(const fp_deck *deck, uint64_t step)
{
    return cm_queue_at(&deck->states, step - deck->first) == CM_AS_POINTER(FP_STEP_DEALT);
}

static uint64_t first_free(const fp_deck *deck)
{
    size_t at = deck->returned ? 0 : deck->states.count;

    while (cm_queue_at(&deck->states, at) != CM_AS_POINTER(FP_STEP_FREE))
        at++;
    return deck->first + at;
}

/* Round-robin waits for the worker whose turn it is, for as long as the store would. */
static fp_feed *next_worker(fp_mark *mark)
{
    bool strict = mark->terms.share == CM_SHARE_ROUND_ROBIN;
    fp_feed *first = NULL, *next = NULL;

    cm_list_each (at, &mark->publisher->feeds) {
        fp_feed *feed = fp_feed_at(at);
        bool awaited = strict && feed->mark == mark && !feed->joined_end && !feed->hand.passed_over;

        if (!awaited && !(is_idle(feed, mark) && has_room(feed)))
            continue;
        first = first ? first : feed;
        next = next || feed->id <= mark->deck.last_worker ? next : feed;
    }
    return next ? next : first;
}

/* Whether more workers are expected, whose share must not go to the first that come. */
static bool is_mustering(const fp_mark *mark)
{
    const cairn_publisher *publisher = mark->publisher;

    return mark->terms.share == CM_SHARE_ROUND_ROBIN && !mark->deck.mustered &&
           publisher->joined < publisher->member.settings.subscribers;
}

static void on_timer(cm_timer *timer)
{
    fp_mark *mark = CM_OWNER(timer, fp_mark, deck.timer);
    fp_feed *awaited = next_worker(mark);

    if (is_mustering(mark))
        mark->deck.mustered = true;
    else if (awaited)
        awaited->hand.passed_over = true;
    fp_deal_soon(mark);
}

static void be_patient(fp_mark *mark)
{
    const fp_member *member = &mark->publisher->member;

    mark->deck.timer.fire = on_timer;
    if (member->settings.patience != CM_FOREVER && !cm_listed(&mark->deck.timer.link))
        cm_timer_start(fp_loop(member), &mark->deck.timer,
                       cm_after(cm_now(), member->settings.patience));
}

static cairn_status deal_steps(fp_mark *mark, uint64_t end)
{
    fp_deck *deck = &mark->deck;
    fp_feed *worker;

    for (uint64_t step; (step = first_free(deck)) < end && (worker = next_worker(mark));) {
        if (is_mustering(mark) || !is_idle(worker, mark) || !has_room(worker)) {
            be_patient(mark);
            break;
        }
        if (step == deck->first + deck->states.count)
            CM_TRY(cm_queue_push(&deck->states, NULL));
        else
            deck->returned--;
        set_state(deck, step, FP_STEP_DEALT);
        cm_timer_stop(&deck->timer);
        deck->last_worker = worker->id;
        worker->hand.passed_over = false;
        CM_TRY(offer(worker, step));
    }
    return CAIRN_OK;
}

/* No worker hears of the end before every step is finished, since another may yet die. */
static cairn_status deal_shared(fp_mark *mark)
{
    uint64_t end = CM_MIN(mark->publisher->store->next, mark->deck.end);

    CM_TRY(deal_steps(mark, end));
    cm_list_each (at, &mark->publisher->feeds) {
        if (mark->deck.first >= end && (is_closing(mark) || end == mark->deck.end) &&
            is_idle(fp_feed_at(at), mark))
            CM_TRY(offer(fp_feed_at(at), end));
    }
    return CAIRN_OK;
}

static cairn_status deal(fp_mark *mark)
{
    cairn_publisher *publisher = mark->publisher;

    if (!mark->started || publisher->phase >= FP_SAVING ||
        publisher->member.fault.status != CAIRN_OK)
        return CAIRN_OK;
    if (fp_is_shared(&mark->terms))
        return deal_shared(mark);

    fp_feed *feed = fp_feed_find(publisher, mark->id);

    return feed ? deal_lossy(feed) : CAIRN_OK;
}

static void run(cm_task *task)
{
    fp_mark *mark = CM_OWNER(task, fp_mark, deal);

    fp_member_break(&mark->publisher->member, deal(mark));
}

cairn_status fp_deal_resume(fp_mark *mark)
{
    const cairn_publisher *publisher = mark->publisher;
    fp_deck *deck = &mark->deck;

    if (publisher->member.rank > 0 || !publisher->earlier || !fp_is_shared(&mark->terms))
        return CAIRN_OK;
    CM_TRY(fp_place_load(publisher->earlier->dir, mark->terms.name, deck->first, &deck->states));
    for (size_t i = 0; i < deck->states.count; i++)
        deck->returned += cm_queue_at(&deck->states, i) == CM_AS_POINTER(FP_STEP_FREE);
    return CAIRN_OK;
}

void fp_deal_soon(fp_mark *mark)
{
    const fp_member *member = &mark->publisher->member;

    mark->deal.run = run;
    if (member->rank == 0 && fp_is_dealt(&mark->terms))
        cm_loop_defer(fp_loop(member), &mark->deal);
}

cairn_status fp_deal_finished(fp_mark *mark, uint64_t step)
{
    fp_deck *deck = &mark->deck;

    if (!is_dealt(deck, step))
        return CAIRN_OK;
    set_state(deck, step, FP_STEP_FINISHED);
    fp_ledger_note(mark, step, step + 1);
    if (step != deck->first)
        return CAIRN_OK;
    for (; cm_queue_at(&deck->states, 0) == CM_AS_POINTER(FP_STEP_FINISHED); deck->first++)
        cm_queue_pop(&deck->states);
    fp_mark_move(mark, deck->first);
    return fp_signal_down(
        &mark->publisher->member,
        (fp_signal){.kind = FP_MOVE, .subscriber = mark->id, .step = deck->first});
}

void fp_deal_returned(fp_mark *mark, uint64_t step)
{
    if (!is_dealt(&mark->deck, step))
        return;
    set_state(&mark->deck, step, FP_STEP_FREE);
    mark->deck.returned++;
}
