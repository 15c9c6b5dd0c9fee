/* Feeds: how one subscriber hears of steps. */
#include "flexpath/publish/publisher.h"
#include "stones/multiqueue.h"

#include <stdio.h>

#define LONGEST_ROUND_TRIP ((uint64_t)10 * CM_SECOND)

enum {
    OWN_QUEUE = 0
};

fp_feed *fp_feed_find(cairn_publisher *publisher, uint64_t id)
{
    return cm_map_get(&publisher->feeds_by_id, id);
}

uint64_t fp_feed_finished(const fp_feed *feed)
{
    return feed->reader ? feed->reader->acked : feed->hand.finished;
}

uint64_t fp_feed_announced(const fp_feed *feed)
{
    return feed->reader ? CM_MIN(feed->reader->sent, feed->limit)
                        : feed->hand.finished + feed->hand.parts.count;
}

cairn_event *fp_feed_part(const fp_feed *feed, uint64_t turn)
{
    if (!feed->reader)
        return cm_queue_at(&feed->hand.parts, turn - feed->hand.finished);
    return turn == feed->first && feed->first_part ? feed->first_part
                                                   : store_sent_event(feed->reader, turn);
}

static const fp_notice *head_of(const fp_feed *feed, size_t queue)
{
    const cairn_event *head = multiqueue_peek(feed->join, queue, 0);

    return head ? head->record : NULL;
}

/* If any rank has ended, the stream has: a step that only the others published is not whole. */
static cairn_status join_heads(fp_feed *feed, size_t queues, fp_notice *joined)
{
    bool stepped = false;

    *joined = (fp_notice){
        .subscriber = feed->id, .turn = head_of(feed, OWN_QUEUE)->turn, .step = FP_NO_END};
    fp_joiner_reset(&feed->joiner);
    for (size_t i = 0; i < queues; i++) {
        const fp_notice *head = head_of(feed, i);

        if (head->turn != joined->turn)
            return cm_fail(CAIRN_CORRUPT, "its children's notices are out of step");
        if (head->ended && !joined->ended)
            joined->short_rank = head->short_rank;
        joined->ended |= head->ended;
        joined->step = CM_MIN(joined->step, head->step);
        joined->dropped = CM_MAX(joined->dropped, head->dropped);
        joined->largest = CM_MAX(joined->largest, head->largest);
        stepped |= !head->ended || head->uneven;
        CM_TRY(fp_joiner_add_notice(&feed->joiner, head));
    }
    joined->uneven = joined->ended && stepped && !feed->mark->terms.look;
    return joined->ended ? CAIRN_OK : fp_joiner_finish(&feed->joiner, joined);
}

static cairn_status pass_on(fp_feed *feed)
{
    const fp_member *member = &feed->publisher->member;
    size_t queues = 1 + (size_t)member->child_count;
    fp_notice joined;

    for (size_t i = 0; i < queues; i++) {
        if (!head_of(feed, i))
            return CAIRN_OK;
    }
    if (queues == 1)
        joined = *head_of(feed, OWN_QUEUE);
    else
        CM_TRY(join_heads(feed, queues, &joined));
    feed->joined_end = joined.ended;
    feed->join->events_out++;
    if (feed->hand.offering)
        fp_deal_answered(feed, &joined);
    CM_TRY(fp_send(member->rank ? member->parent : feed->subscriber, fp_types.notice, &joined, NULL,
                   0));
    for (size_t i = 0; i < queues; i++)
        multiqueue_discard(feed->join, i, 0);
    return CAIRN_OK;
}

/* One notice has come, so at most one step has become whole. */
static void on_notice(cairn_stone *join, void *arg)
{
    fp_feed *feed = arg;

    (void)join;
    fp_member_break(&feed->publisher->member, pass_on(feed));
}

static cairn_status add_notice(fp_feed *feed, size_t queue, cairn_event *notice)
{
    return feed->joined_end ? CAIRN_OK : multiqueue_add(feed->join, queue, notice);
}

cairn_status fp_feed_add_notice(fp_feed *feed, int child, cairn_event *notice)
{
    return add_notice(feed, 1 + (size_t)child, notice);
}

static cairn_status add_own_notice(fp_feed *feed, const fp_notice *notice)
{
    cairn_event event = {.node = feed->join->node, .type = fp_types.notice, .record = notice};
    cairn_status status = add_notice(feed, OWN_QUEUE, &event);

    event_return(&event);
    return status;
}

/* Parcels go first, so that they are there when their notice is. */
cairn_status fp_feed_announce(fp_feed *feed, fp_notice notice)
{
    const cairn_event *part = notice.ended ? NULL : fp_feed_part(feed, notice.turn);
    uint32_t rank = (uint32_t)feed->publisher->member.rank;

    notice.subscriber = feed->id;
    notice.short_rank = rank;
    feed->own_end = notice.ended;
    if (part) {
        notice.largest = (uint32_t)CM_MIN(part->size >> 10, UINT32_MAX);
        if (feed->staged)
            fp_herald_look(feed, false);
        fp_taps_push(feed);
        fp_joiner_reset(&feed->joiner);
        CM_TRY(fp_joiner_add_part(&feed->joiner, part, rank, &feed->told));
        CM_TRY(fp_joiner_finish(&feed->joiner, &notice));
    }
    return add_own_notice(feed, &notice);
}

cairn_status fp_feed_check_end(fp_feed *feed)
{
    const cairn_publisher *publisher = feed->publisher;
    uint64_t end = publisher->phase == FP_PUBLISHING ? feed->limit
                                                     : CM_MIN(feed->limit, publisher->store->next);
    const cm_fault *ending = &publisher->ending;

    if (publisher->phase != FP_PUBLISHING)
        CM_TRY(fp_herald_urge(feed, FP_NO_END));
    if (feed->own_end || feed->reader->sent < end)
        return CAIRN_OK;
    return fp_feed_announce(feed,
                            (fp_notice){.turn = CM_MAX(end, CM_MAX(feed->first, feed->news_from)),
                                        .step = end,
                                        .ended = true,
                                        .uneven = ending->status,
                                        .values_size = ending->text ? strlen(ending->text) : 0,
                                        .values = ending->text});
}

cairn_status fp_feeds_advance(cairn_publisher *publisher)
{
    cm_list_each (at, &publisher->feeds) {
        fp_feed *feed = fp_feed_at(at);

        if (feed->started && !feed->reader)
            CM_TRY(fp_hand_advance(feed));
        else if (feed->started && publisher->phase != FP_PUBLISHING)
            CM_TRY(fp_feed_check_end(feed));
    }
    return CAIRN_OK;
}

cairn_status fp_feed_inherit(fp_feed *feed, cairn_event *part, uint64_t since, cairn_event **merged)
{
    cairn_publisher *publisher = feed->publisher;
    cairn_event *heritage;

    *merged = NULL;
    if (publisher->earlier && part->number < publisher->store->origin && since < part->number)
        return fp_publisher_recall(publisher, part->number, since, merged);
    CM_TRY(fp_heritage_part(&publisher->heritage, since, part->number, part->node, publisher->pool,
                            &heritage));
    if (!heritage)
        return CAIRN_OK;

    cairn_status status = fp_part_inherit(part, heritage, since, publisher->pool, merged);

    event_release(heritage);
    return status;
}

static void evict(cm_task *task)
{
    fp_feed *feed = CM_OWNER(task, fp_feed, eviction);
    cairn_publisher *publisher = feed->publisher;

    fp_member_break(&publisher->member, fp_evict(publisher, feed->id, feed->unreadable.text));
}

cairn_status fp_feed_fail(fp_feed *feed, cairn_status status)
{
    if (!feed->publisher->store->keeping)
        return status;
    cm_fault_keep(&feed->unreadable, status);
    feed->own_end = true;
    feed->eviction.run = evict;
    cm_loop_defer(fp_loop(&feed->publisher->member), &feed->eviction);
    return CAIRN_OK;
}

/* A gateway's parts are numbered by turn, and a worker's steps may go back, at which its catalog
 * starts afresh. */
static cairn_status announce_turn(fp_feed *feed, uint64_t turn)
{
    uint64_t step = fp_part_of(fp_feed_part(feed, turn))->step;

    if (step < feed->last_step)
        feed->told = (fp_told){0};
    feed->last_step = step;
    if (turn >= feed->news_from)
        return fp_feed_announce(feed, (fp_notice){.turn = turn, .step = step});
    fp_taps_push(feed);
    return CAIRN_OK;
}

cairn_status fp_feed_repeat(fp_feed *feed, uint64_t turn)
{
    feed->told = (fp_told){0};
    feed->own_end = feed->joined_end = false;
    for (feed->news_from = turn; turn < fp_feed_announced(feed); turn++)
        CM_TRY(announce_turn(feed, turn));
    return fp_feed_check_end(feed);
}

static cairn_status take_part(fp_feed *feed, cairn_event *part)
{
    if (feed->own_end)
        return CAIRN_OK;

    cairn_status status = part->number == feed->first && !feed->heirless
                              ? fp_feed_inherit(feed, part, 0, &feed->first_part)
                              : CAIRN_OK;

    if (status != CAIRN_OK)
        return fp_feed_fail(feed, status);
    if (part->number < fp_feed_announced(feed))
        CM_TRY(announce_turn(feed, part->number));
    return fp_feed_check_end(feed);
}

static void on_part(cairn_event *part, void *arg)
{
    fp_feed *feed = arg;

    fp_member_break(&feed->publisher->member, take_part(feed, part));
}

cm_time fp_feed_round_trip(const fp_feed *feed)
{
    const cm_stream *stream = bridge_stream(feed->subscriber);

    return (cm_time)CM_MIN(feed->beyond, LONGEST_ROUND_TRIP) +
           (stream ? cm_stream_round_trip(stream) : 0);
}

static void relay_progress(cm_task *task)
{
    fp_feed *feed = CM_OWNER(task, fp_feed, relay);
    fp_member *member = &feed->publisher->member;
    fp_signal progress = {.kind = FP_PROGRESS,
                          .subscriber = feed->id,
                          .step = fp_feed_finished(feed),
                          .count = (uint64_t)fp_feed_round_trip(feed)};

    fp_member_break(member, fp_signal_down(member, progress));
}

static cairn_status finish_turns(fp_feed *feed, uint64_t finished)
{
    const fp_member *member = &feed->publisher->member;

    if (finished > (feed->reader ? feed->reader->sent : fp_feed_announced(feed)))
        return cm_fail(CAIRN_CORRUPT, "it was told of a step that it has not announced");
    if (member->child_count)
        cm_loop_defer(fp_loop(member), &feed->relay);
    if (!feed->reader)
        return fp_hand_finish(feed, finished);
    if (finished > feed->first) {
        event_release(feed->first_part);
        feed->first_part = NULL;
    }
    fp_ledger_note(feed->mark, feed->reader->acked, finished);
    feed->reader->round_trip = fp_feed_round_trip(feed);
    store_ack(feed->reader, finished);
    if (feed->congested)
        fp_watch_progress(feed);
    return CAIRN_OK;
}

cairn_status fp_feed_progress(fp_feed *feed, uint64_t finished)
{
    CM_TRY(finish_turns(feed, finished));
    if (feed->publisher->workshop)
        fp_taps_progress(feed);
    return CAIRN_OK;
}

cairn_status fp_feed_destroy(fp_feed *feed)
{
    fp_herald_stop(feed);
    fp_taps_close(feed);
    fp_hand_free(feed);
    cm_list_remove(&feed->in_publisher);
    cm_map_remove(&feed->publisher->feeds_by_id, feed->id);

    cairn_status status = feed->mark ? fp_mark_leave(feed) : CAIRN_OK;

    if (feed->reader)
        stone_destroy(&feed->reader->stone);
    stone_destroy(feed->sink);
    stone_destroy(feed->join);
    fp_drop(&feed->subscriber);
    event_release(feed->first_part);
    fp_joiner_free(&feed->joiner);
    cm_task_cancel(&feed->relay);
    cm_task_cancel(&feed->eviction);
    cm_fault_clear(&feed->unreadable);
    free(feed);
    return status;
}

cairn_status fp_feed_attach(fp_feed *feed)
{
    cairn_publisher *publisher = feed->publisher;
    fp_mark *mark = feed->mark;

    CM_TRY(
        terminal_create(publisher->member.node, NULL, fp_types.part, on_part, feed, &feed->sink));
    feed->sink->trusted = true;
    CM_TRY(
        store_attach(publisher->store, feed->sink, feed->first, mark->terms.look, &feed->reader));
    feed->reader->sets_no_pace = feed->staged;
    fp_feed_label(feed, feed->reader);
    stone_destroy(&mark->place->stone);
    mark->place = NULL;
    return fp_feed_check_end(feed);
}

static cairn_status prepare(fp_feed *feed, const fp_join *join)
{
    const fp_member *member = &feed->publisher->member;

    CM_TRY(cm_map_put(&feed->publisher->feeds_by_id, feed->id, feed));
    CM_TRY(multiqueue_create(member->node, NULL, NULL, 1 + (size_t)member->child_count, on_notice,
                             feed, &feed->join));
    feed->join->trusted = true;
    CM_TRY(fp_interest_read(&feed->joiner.interest, join->wants, join->wants_size));
    CM_TRY(fp_mark_enter(feed->publisher, join, &feed->mark));
    feed->first = feed->mark->place->acked;
    snprintf(feed->peer, sizeof feed->peer, "%s", join->peer ? join->peer : "");
    fp_feed_label(feed, feed->mark->place);
    return CAIRN_OK;
}

cairn_status fp_feed_create(cairn_publisher *publisher, const fp_join *join, fp_feed **feed)
{
    fp_feed *made = malloc(sizeof *made);

    if (!made)
        return cm_fail_memory();
    *made = (fp_feed){.publisher = publisher,
                      .id = join->subscriber,
                      .ranks = join->ranks,
                      .uncontrolled = join->uncontrolled,
                      .staged = join->staged,
                      .sought = join->sought,
                      .look_next = join->look && join->look_next,
                      .hand.from = join->not_before,
                      .relay.run = relay_progress};
    cm_list_init(&made->taps);
    cm_list_append(&publisher->feeds, &made->in_publisher);

    cairn_status status = prepare(made, join);

    if (status == CAIRN_OK)
        *feed = made;
    else
        (void)fp_feed_destroy(made);
    return status;
}
