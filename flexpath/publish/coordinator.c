/* What a publisher rank does when it hears from its tree, from a subscriber, or from its store. */
#include "cm/base/log.h"
#include "flexpath/derive/deploy.h"
#include "flexpath/log.h"
#include "flexpath/publish/publisher.h"

#include <inttypes.h>
#include <stdio.h>

static cairn_publisher *publisher_of(fp_member *member)
{
    return CM_OWNER(member, cairn_publisher, member);
}

void fp_publisher_remark(void *arg, uint64_t topic, const char *text)
{
    cairn_publisher *publisher = arg;

    if (publisher->member.parent) {
        (void)fp_signal_to(publisher->member.parent,
                           (fp_signal){.kind = FP_REMARK, .count = topic, .text = text});
    } else if (text && !cm_map_get(&publisher->topics, topic)) {
        (void)cm_map_put(&publisher->topics, topic, publisher);
        cm_say("%s", text);
    }
}

static cairn_status leave_for_good(fp_feed *feed)
{
    cairn_publisher *publisher = feed->publisher;
    uint64_t id = feed->mark->id;

    CM_TRY(fp_detach(feed));

    fp_mark *mark = fp_mark_find(publisher, id);

    return mark && publisher->phase < FP_SAVING ? fp_forget(mark) : CAIRN_OK;
}

/* A subscriber that says what cannot be is detached. */
static cairn_status from_subscriber(fp_feed *feed, const fp_signal *signal)
{
    if (signal->kind == FP_PROGRESS)
        feed->beyond = signal->count;
    if (feed->started && signal->kind == FP_PROGRESS &&
        fp_feed_progress(feed, signal->step) == CAIRN_OK)
        return CAIRN_OK;
    if (signal->kind == FP_TROUBLE)
        return fp_signal_to(feed->subscriber, (fp_signal){.kind = FP_TROUBLE});
    if (signal->kind == FP_LEAVING && signal->count)
        return leave_for_good(feed);
    if (signal->kind != FP_DEMAND)
        return fp_detach(feed);
    feed->hand.demanded = CM_MAX(feed->hand.demanded, signal->count);
    fp_deal_soon(feed->mark);
    return CAIRN_OK;
}

static cairn_status evict_for(cairn_publisher *publisher, const fp_signal *order, cairn_stone *from)
{
    cairn_status status =
        publisher->member.settings.control
            ? fp_check_subscriber(publisher, order->subscriber)
            : cm_fail(CAIRN_DENIED, "the publisher of channel \"%s\" has control=off",
                      publisher->member.name);

    if (status == CAIRN_OK)
        CM_TRY(fp_evict(publisher, order->subscriber, order->text));
    return fp_dismiss(from, status);
}

static cairn_status from_outside(cairn_publisher *publisher, const fp_signal *signal,
                                 cairn_stone *from)
{
    fp_feed *feed = fp_feed_find(publisher, signal->subscriber);

    if (feed && feed->subscriber == from)
        return from_subscriber(feed, signal);
    if (publisher->member.rank > 0)
        return CAIRN_OK;
    if (signal->kind == FP_COUNT)
        return fp_count_start(publisher, 0, from);
    if (signal->kind == FP_EVICT)
        return evict_for(publisher, signal, from);
    if (signal->kind != FP_QUERY)
        return CAIRN_OK;

    fp_welcome answer = fp_publisher_welcome(publisher);

    return fp_send(from, fp_types.welcome, &answer, NULL, 0);
}

static cairn_status about_mark(fp_mark *mark, const fp_signal *signal)
{
    if (!mark || !mark->place)
        return cm_fail(CAIRN_CORRUPT, "its parent told of a subscription that it does not have");
    if (signal->kind == FP_FORGET)
        return fp_forget(mark);
    fp_mark_move(mark, signal->step);
    return fp_signal_down(&mark->publisher->member, *signal);
}

static cairn_status about_feed(fp_feed *feed, const fp_signal *signal)
{
    if (!feed)
        return CAIRN_OK;
    if (signal->kind == FP_START)
        return fp_join_start(feed, signal->step, signal->count);
    if (signal->kind == FP_OFFER)
        return fp_hand_offer(feed, signal->step, signal->count);
    if (signal->kind == FP_PROGRESS)
        feed->beyond = signal->count;
    CM_TRY(fp_feed_progress(feed, signal->step));
    return signal->kind == FP_DETACH ? fp_detach(feed) : CAIRN_OK;
}

static cairn_status from_parent(cairn_publisher *publisher, const fp_signal *signal)
{
    switch (signal->kind) {
    case FP_START:
    case FP_OFFER:
    case FP_PROGRESS:
    case FP_DETACH:
        return about_feed(fp_feed_find(publisher, signal->subscriber), signal);
    case FP_COUNT:
        return fp_count_start(publisher, signal->count, NULL);
    case FP_MOVE:
    case FP_FORGET:
        return about_mark(fp_mark_find(publisher, signal->subscriber), signal);
    default:
        return fp_publisher_closing_signal(publisher, signal, FP_NO_CHILD);
    }
}

static cairn_status from_child(cairn_publisher *publisher, const fp_signal *signal, int child)
{
    fp_feed *feed;

    switch (signal->kind) {
    case FP_HELD:
        feed = fp_feed_find(publisher, signal->subscriber);
        return feed ? fp_join_held(feed, child, signal->step) : CAIRN_OK;
    case FP_URGENT:
        feed = fp_feed_find(publisher, signal->subscriber);
        return feed ? fp_herald_urge(feed, signal->step) : CAIRN_OK;
    case FP_EVICT:
        return fp_evict(publisher, signal->subscriber, signal->text);
    case FP_REMARK:
        fp_publisher_remark(publisher, signal->count, signal->text);
        return CAIRN_OK;
    default:
        return fp_publisher_closing_signal(publisher, signal, child);
    }
}

static cairn_status on_signal(fp_member *member, const fp_signal *signal, cairn_stone *from)
{
    cairn_publisher *publisher = publisher_of(member);
    int child = fp_child_at(member, from);

    if (from == member->parent)
        return from_parent(publisher, signal);
    return child == FP_NO_CHILD ? from_outside(publisher, signal, from)
                                : from_child(publisher, signal, child);
}

static void take_order(cairn_publisher *publisher, const fp_order *order, cairn_stone *from)
{
    fp_feed *feed = fp_feed_find(publisher, order->subscriber);
    cairn_status status = order->kind != FP_ORDER_TAP && publisher->member.rank == 0
                              ? fp_deployments_obey(publisher, order, from)
                          : feed ? fp_tap_derive(feed, from, order)
                                 : CAIRN_NOT_FOUND;

    if (status != CAIRN_OK)
        fp_tap_close(from);
}

static cairn_status on_event(fp_member *member, cairn_event *event)
{
    cairn_publisher *publisher = publisher_of(member);
    int child = fp_child_at(member, event->origin);

    if (event->type->id == fp_types.notice->id && child != FP_NO_CHILD) {
        fp_feed *feed = fp_feed_find(publisher, ((const fp_notice *)event->record)->subscriber);

        return feed ? fp_feed_add_notice(feed, child, event) : CAIRN_OK;
    }
    if (event->type->id == fp_types.request->id) {
        const fp_request *request = event->record;
        fp_feed *feed = fp_feed_find(publisher, request->subscriber);

        /* Whatever goes wrong with a request, only the subscriber that made it is the worse. */
        if (!feed || fp_tap_request(feed, event->origin, request) != CAIRN_OK)
            fp_tap_close(event->origin);
    }
    if (event->type->id == fp_types.census->id && child != FP_NO_CHILD)
        return fp_count_add(publisher, child, event->record);
    if (event->type->id == fp_types.order->id)
        take_order(publisher, event->record, event->origin);
    if (event->type->id == fp_types.join->id)
        return fp_join_take(publisher, event->record, event->origin);
    return CAIRN_OK;
}

static void mourn(const fp_feed *feed)
{
    const cairn_publisher *publisher = feed->publisher;
    const cairn_store_reader *place = fp_feed_place(feed);

    if (feed->mark->terms.look || (feed->joined_end && place->acked >= publisher->store->next))
        return;
    if (fp_is_shared(&feed->mark->terms))
        cm_say("channel \"%s\": worker %" PRIu64 " (%s) has gone; its unfinished steps are for the "
               "others",
               publisher->member.name, feed->id, feed->peer);
    else
        cm_say("channel \"%s\": %s has gone, at step %" PRIu64 "; the publisher carries on",
               publisher->member.name, place->label, place->acked);
}

static void on_hangup(fp_member *member, cairn_stone *bridge, cairn_status status)
{
    cm_list_each (at, &publisher_of(member)->feeds) {
        fp_feed *feed = fp_feed_at(at);

        if (feed->subscriber != bridge)
            continue;
        if (status != CAIRN_END)
            mourn(feed);
        fp_member_break(member, fp_detach(feed));
    }
    fp_tap_close(bridge);
}

static fp_signal bad_news(const cm_fault *fault, int rank)
{
    return (fp_signal){
        .kind = FP_BROKEN, .status = fault->status, .rank = rank, .text = fault->text};
}

static void on_broken(fp_member *member)
{
    cm_list_each (at, &publisher_of(member)->feeds)
        (void)fp_signal_to(fp_feed_at(at)->subscriber, bad_news(&member->fault, member->lost_rank));
}

const fp_role fp_publisher_role = {"publisher", on_signal, on_event, on_hangup, on_broken, false};

static cairn_status prepare_log(void *arg)
{
    const cairn_publisher *publisher = arg;

    return fp_log_create(publisher->log_name, &publisher->card);
}

static void on_cut_off(void *arg, cairn_store_reader *reader, cairn_status status)
{
    cairn_publisher *publisher = arg;
    fp_feed *feed = fp_feed_find(publisher, reader->id);

    /* Closing removes the files that only those who look still need. */
    if (status == CAIRN_END || (reader->observer && publisher->phase >= FP_SAVING)) {
        feed->limit = CM_MIN(feed->limit, reader->sent);
        status = fp_feed_check_end(feed);
    } else {
        status = fp_feed_fail(feed, status);
    }
    fp_member_break(&publisher->member, status);
}

cairn_status fp_publisher_aim(cairn_publisher *publisher, const char *log_name, uint64_t first_step)
{
    spool *files = &publisher->store->spool;
    char path[PATH_MAX];

    CM_TRY(cm_path(path, "%s" FP_LOG_SUFFIX "/%d", log_name, publisher->member.rank));
    free(publisher->log_name);
    free(files->path);
    publisher->log_name = strdup(log_name);
    files->path = strdup(path);
    publisher->step = publisher->heritage.first_step = first_step;
    store_start_at(publisher->store, first_step);
    return publisher->log_name && files->path ? CAIRN_OK : cm_fail_memory();
}

cairn_status fp_publisher_start(fp_member *member)
{
    cairn_publisher *publisher = publisher_of(member);
    uint64_t first = member->settings.first_step;

    member->settings.keep |= member->settings.append;
    CM_TRY(cm_pool_create(&member->node->manager, member->settings.budget, &publisher->pool));
    CM_TRY(store_create(member->node, NULL, member->path, &member->settings, &publisher->store));

    store *steps = publisher->store;

    steps->hooks =
        (store_hooks){prepare_log, fp_publisher_remark, on_cut_off, fp_watch_waiting, publisher};
    steps->noun = "step";
    steps->spool.sharers = (uint64_t)member->size;
    steps->discarding = member->settings.unwatched == CM_UNWATCHED_DISCARD;
    steps->reserve = member->settings.reserve;
    steps->retaining = member->settings.subscribers > 0 && !steps->discarding;
    steps->keeping = member->settings.keep;
    snprintf(steps->label, sizeof steps->label, "channel \"%.140s\"", member->name);
    cm_pool_release(steps->pool);
    steps->pool = cm_pool_hold(publisher->pool);
    publisher->draft.node = member->node;
    publisher->draft.pool = publisher->pool;
    return fp_publisher_aim(publisher, member->path, first == CM_STEP_AUTO ? 0 : first);
}
