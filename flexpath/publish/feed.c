/* Feeds: how one subscriber hears of steps. */
#include "flexpath/publish/publisher.h"
#include "stones/multiqueue.h"

#include <stdio.h>

enum {
    OWN_QUEUE = 0
};

fp_feed *fp_feed_find(cairn_publisher *publisher, uint64_t id)
{
    cm_list_each (at, &publisher->feeds) {
        if (CM_OWNER(at, fp_feed, in_publisher)->id == id)
            return CM_OWNER(at, fp_feed, in_publisher);
    }
    return NULL;
}

uint64_t fp_feed_finished(const fp_feed *feed)
{
    return feed->reader->acked;
}

uint64_t fp_feed_announced(const fp_feed *feed)
{
    return CM_MIN(feed->reader->sent, feed->limit);
}

cairn_event *fp_feed_part(const fp_feed *feed, uint64_t step)
{
    return step == feed->first && feed->first_part ? feed->first_part
                                                   : store_sent_event(feed->reader, step);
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

    *joined = (fp_notice){.subscriber = feed->id, .step = head_of(feed, OWN_QUEUE)->step};
    fp_joiner_reset(&feed->joiner);
    for (size_t i = 0; i < queues; i++) {
        const fp_notice *head = head_of(feed, i);

        if (head->step != joined->step)
            return cm_fail(CAIRN_CORRUPT, "its children's notices are out of step");
        if (head->ended && !joined->ended)
            joined->short_rank = head->short_rank;
        joined->ended |= head->ended;
        stepped |= !head->ended || head->uneven;
        CM_TRY(fp_joiner_add_notice(&feed->joiner, head));
    }
    joined->uneven = joined->ended && stepped && !feed->reader->observer;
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

cairn_status fp_feed_check_end(fp_feed *feed)
{
    const cairn_publisher *publisher = feed->publisher;
    uint64_t end = publisher->phase == FP_PUBLISHING ? feed->limit
                                                     : CM_MIN(feed->limit, publisher->store->next);

    if (feed->own_end || feed->reader->sent < end)
        return CAIRN_OK;
    feed->own_end = true;
    return add_own_notice(feed, &(fp_notice){.subscriber = feed->id,
                                             .step = end,
                                             .ended = true,
                                             .short_rank = (uint32_t)publisher->member.rank});
}

static cairn_status inherit(fp_feed *feed, cairn_event *part)
{
    cairn_publisher *publisher = feed->publisher;
    cairn_event *heritage;

    CM_TRY(fp_heritage_part(&publisher->heritage, part->node, publisher->pool, &heritage));

    cairn_status status =
        heritage ? fp_part_inherit(part, heritage, 0, publisher->pool, &feed->first_part)
                 : CAIRN_OK;

    event_release(heritage);
    return status;
}

/* Parcels go first, so that they are there when their notice is. */
static cairn_status announce(fp_feed *feed, cairn_event *part)
{
    fp_notice notice = {.subscriber = feed->id, .step = part->number};

    if (feed->own_end)
        return CAIRN_OK;
    if (notice.step == feed->first && notice.step > 0)
        CM_TRY(inherit(feed, part));
    fp_taps_push(feed);
    fp_joiner_reset(&feed->joiner);
    CM_TRY(fp_joiner_add_part(&feed->joiner, fp_feed_part(feed, notice.step),
                              (uint64_t)feed->publisher->member.rank, &feed->told));
    CM_TRY(fp_joiner_finish(&feed->joiner, &notice));
    CM_TRY(add_own_notice(feed, &notice));
    return fp_feed_check_end(feed);
}

static void on_part(cairn_event *part, void *arg)
{
    fp_feed *feed = arg;

    fp_member_break(&feed->publisher->member, announce(feed, part));
}

static void relay_progress(cm_task *task)
{
    fp_feed *feed = CM_OWNER(task, fp_feed, relay);
    fp_member *member = &feed->publisher->member;
    fp_signal progress = {.kind = FP_PROGRESS, .subscriber = feed->id, .step = feed->reader->acked};

    fp_member_break(member, fp_signal_down(member, progress));
}

bool fp_feed_progress(fp_feed *feed, uint64_t finished)
{
    const fp_member *member = &feed->publisher->member;

    if (finished > feed->reader->sent)
        return false;
    if (finished > feed->first) {
        event_release(feed->first_part);
        feed->first_part = NULL;
    }
    store_ack(feed->reader, finished);
    if (member->child_count)
        cm_loop_defer(fp_loop(member), &feed->relay);
    return true;
}

void fp_feed_destroy(fp_feed *feed)
{
    fp_taps_close(feed);
    if (feed->reader)
        stone_destroy(&feed->reader->stone);
    stone_destroy(feed->sink);
    stone_destroy(feed->join);
    fp_drop(&feed->subscriber);
    event_release(feed->first_part);
    fp_joiner_free(&feed->joiner);
    cm_task_cancel(&feed->relay);
    cm_list_remove(&feed->in_publisher);
    free(feed);
}

static cairn_status make_stones(fp_feed *feed, const fp_signal *attach)
{
    cairn_publisher *publisher = feed->publisher;
    const fp_member *member = &publisher->member;

    CM_TRY(terminal_create(member->node, NULL, fp_types.part, on_part, feed, &feed->sink));
    CM_TRY(multiqueue_create(member->node, NULL, NULL, 1 + (size_t)member->child_count, on_notice,
                             feed, &feed->join));
    feed->sink->trusted = feed->join->trusted = true;
    CM_TRY(store_attach(publisher->store, feed->sink, feed->first, feed->limit != FP_NO_END,
                        &feed->reader));
    feed->reader->id = feed->id;
    snprintf(feed->reader->label, sizeof feed->reader->label, "%s",
             attach->text ? attach->text : "");
    return CAIRN_OK;
}

cairn_status fp_feed_create(cairn_publisher *publisher, const fp_signal *attach, fp_feed **feed)
{
    fp_feed *made = malloc(sizeof *made);

    if (!made)
        return cm_fail_memory();
    *made = (fp_feed){.publisher = publisher,
                      .id = attach->subscriber,
                      .first = attach->step,
                      .limit = attach->count,
                      .relay.run = relay_progress};
    cm_list_init(&made->taps);
    cm_list_append(&publisher->feeds, &made->in_publisher);

    cairn_status status = make_stones(made, attach);

    if (status == CAIRN_OK)
        *feed = made;
    else
        fp_feed_destroy(made);
    return status;
}
