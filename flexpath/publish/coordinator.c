/* What a publisher rank does when it hears from its tree, from a subscriber, or from its store. */
#include "cm/base/log.h"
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

static fp_welcome welcome_of(const cairn_publisher *publisher)
{
    fp_welcome welcome = {.first = publisher->store->consumed,
                          .end = publisher->store->next,
                          .ranks = (uint32_t)publisher->member.size,
                          .run = publisher->card.run,
                          .stone = publisher->member.stone};

    for (cm_list *at = publisher->feeds.next; at != &publisher->feeds; at = at->next)
        welcome.subscribers += !CM_OWNER(at, fp_feed, in_publisher)->reader->observer;
    return welcome;
}

static cairn_status attach(cairn_publisher *publisher, const fp_signal *signal, fp_feed **feed)
{
    CM_TRY(fp_feed_create(publisher, signal, feed));
    CM_TRY(fp_signal_down(&publisher->member, *signal));
    publisher->joined += !(*feed)->reader->observer;
    if (publisher->phase < FP_SAVING)
        publisher->store->retaining = publisher->joined < publisher->member.settings.subscribers;
    store_tidy(publisher->store);
    return CAIRN_OK;
}

static cairn_status detach(fp_feed *feed)
{
    fp_member *member = &feed->publisher->member;
    fp_signal signal = {.kind = FP_DETACH, .subscriber = feed->id, .step = feed->reader->acked};

    fp_feed_destroy(feed);
    return fp_signal_down(member, signal);
}

/* Only the root chooses where a subscriber starts. The other ranks hear of progress after it does,
 * so they still hold that step when they hear of the subscriber. */
static cairn_status on_join(cairn_publisher *publisher, const fp_signal *join, cairn_stone *from)
{
    fp_member *member = &publisher->member;
    fp_welcome welcome = welcome_of(publisher);
    char label[160];
    fp_feed *feed;

    if (publisher->phase >= FP_SAVING || member->fault.status != CAIRN_OK || !bridge_stream(from)) {
        stone_destroy(from);
        return CAIRN_OK;
    }
    if (publisher->store->keeping)
        welcome.first = CM_MAX(welcome.first, CM_MIN(join->step, welcome.end));
    welcome.subscriber = ++publisher->last_subscriber;
    welcome.contacts = member->contacts.at;
    snprintf(label, sizeof label, "subscriber %" PRIu64 " (%s)", welcome.subscriber,
             cm_stream_peer(bridge_stream(from)));

    fp_signal signal = {.kind = FP_ATTACH,
                        .subscriber = welcome.subscriber,
                        .step = welcome.first,
                        .count = join->count ? welcome.end : FP_NO_END,
                        .text = label};

    cm_stream_set_pool(bridge_stream(from), publisher->pool);
    CM_TRY(fp_send(from, fp_types.welcome, &welcome, NULL, 0));
    CM_TRY(attach(publisher, &signal, &feed));
    feed->subscriber = stone_hold(from);
    return fp_feed_check_end(feed);
}

static cairn_status from_subscriber(cairn_publisher *publisher, const fp_signal *signal,
                                    cairn_stone *from)
{
    fp_feed *feed = fp_feed_find(publisher, signal->subscriber);

    if (feed && feed->subscriber == from) {
        if (signal->kind == FP_PROGRESS && fp_feed_progress(feed, signal->step))
            return CAIRN_OK;
        return detach(feed);
    }
    if (publisher->member.rank == 0 && signal->kind == FP_JOIN)
        return on_join(publisher, signal, from);
    if (publisher->member.rank == 0 && signal->kind == FP_QUERY) {
        fp_welcome answer = welcome_of(publisher);

        return fp_send(from, fp_types.welcome, &answer, NULL, 0);
    }
    return CAIRN_OK;
}

static cairn_status from_parent(cairn_publisher *publisher, const fp_signal *signal)
{
    fp_feed *feed = fp_feed_find(publisher, signal->subscriber);

    switch (signal->kind) {
    case FP_ATTACH:
        CM_TRY(attach(publisher, signal, &feed));
        return fp_feed_check_end(feed);
    case FP_PROGRESS:
    case FP_DETACH:
        if (feed && !fp_feed_progress(feed, signal->step))
            return cm_fail(CAIRN_CORRUPT, "its parent told of a step that it has not published");
        return feed && signal->kind == FP_DETACH ? detach(feed) : CAIRN_OK;
    default:
        return fp_publisher_closing_signal(publisher, signal, FP_NO_CHILD);
    }
}

static cairn_status on_signal(fp_member *member, const fp_signal *signal, cairn_stone *from)
{
    cairn_publisher *publisher = publisher_of(member);
    int child = fp_child_at(member, from);

    if (from == member->parent)
        return from_parent(publisher, signal);
    if (child == FP_NO_CHILD)
        return from_subscriber(publisher, signal, from);
    if (signal->kind != FP_REMARK)
        return fp_publisher_closing_signal(publisher, signal, child);
    fp_publisher_remark(publisher, signal->count, signal->text);
    return CAIRN_OK;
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
    return CAIRN_OK;
}

static void on_hangup(fp_member *member, cairn_stone *bridge, cairn_status status)
{
    cairn_publisher *publisher = publisher_of(member);

    cm_list_each (at, &publisher->feeds) {
        fp_feed *feed = CM_OWNER(at, fp_feed, in_publisher);

        if (feed->subscriber != bridge)
            continue;
        if (status != CAIRN_END && !feed->reader->observer &&
            (!feed->joined_end || feed->reader->acked < publisher->store->next))
            cm_say("channel \"%s\": %s has gone, at step %" PRIu64 "; the publisher carries on",
                   member->name, feed->reader->label, feed->reader->acked);
        fp_member_break(member, detach(feed));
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
        (void)fp_signal_to(CM_OWNER(at, fp_feed, in_publisher)->subscriber,
                           bad_news(&member->fault, member->lost_rank));
}

const fp_role fp_publisher_role = {"publisher", on_signal, on_event, on_hangup, on_broken};

static cairn_status prepare_log(void *arg)
{
    const cairn_publisher *publisher = arg;

    return fp_log_create(publisher->member.path, &publisher->card);
}

static void on_cut_off(void *arg, cairn_store_reader *reader, cairn_status status)
{
    cairn_publisher *publisher = arg;
    fp_feed *feed = fp_feed_find(publisher, reader->id);

    if (status == CAIRN_END) {
        feed->limit = CM_MIN(feed->limit, reader->sent);
        status = fp_feed_check_end(feed);
    }
    fp_member_break(&publisher->member, status);
}

cairn_status fp_publisher_start(fp_member *member)
{
    cairn_publisher *publisher = publisher_of(member);
    char path[PATH_MAX];

    CM_TRY(cm_pool_create(&member->node->manager, member->settings.budget, &publisher->pool));
    CM_TRY(cm_path(path, "%s" FP_LOG_SUFFIX "/%d", member->path, member->rank));
    CM_TRY(store_create(member->node, NULL, path, &member->settings, &publisher->store));

    store *steps = publisher->store;

    steps->hooks = (store_hooks){prepare_log, fp_publisher_remark, on_cut_off, publisher};
    steps->noun = "step";
    steps->spool.sharers = (uint64_t)member->size;
    steps->retaining = member->settings.subscribers > 0;
    steps->keeping = member->settings.keep;
    publisher->step = publisher->heritage.first_step = member->settings.first_step;
    store_start_at(steps, publisher->step);
    snprintf(steps->label, sizeof steps->label, "channel \"%.140s\"", member->name);
    cm_pool_release(steps->pool);
    steps->pool = cm_pool_hold(publisher->pool);
    publisher->draft.node = member->node;
    publisher->draft.pool = publisher->pool;
    return CAIRN_OK;
}
