/* Subscribers' coming and going. Ranks may hold different steps, so joining takes a round trip:
 *
 *     the join down, at which each rank marks the oldest step that it has for the subscriber;
 *     HELD up, with the latest of those; then the welcome across, and START down. */
#include "flexpath/derive/deploy.h"
#include "flexpath/publish/publisher.h"

#include <inttypes.h>
#include <stdio.h>

fp_welcome fp_publisher_welcome(const cairn_publisher *publisher)
{
    fp_welcome welcome = {.first = publisher->store->consumed,
                          .end = publisher->store->next,
                          .ranks = (uint32_t)publisher->member.size,
                          .kept = publisher->store->keeping,
                          .suggest = publisher->member.settings.suggest,
                          .run = publisher->card.run,
                          .stone = publisher->member.stone};

    cm_list_each (at, &publisher->feeds)
        welcome.subscribers += fp_feed_at(at)->started && !fp_feed_at(at)->mark->terms.look;
    return welcome;
}

cairn_status fp_join_start(fp_feed *feed, uint64_t first, uint64_t limit)
{
    fp_mark *mark = feed->mark;
    fp_signal start = {.kind = FP_START, .subscriber = feed->id, .step = first, .count = limit};

    if (feed->started)
        return cm_fail(CAIRN_CORRUPT, "a subscriber was started twice");
    CM_TRY(fp_signal_down(&feed->publisher->member, start));
    feed->started = true;
    feed->first = feed->hand.finished = first;
    feed->limit = limit;
    if (!mark->started) {
        store_move_mark(mark->place, first);
        mark->deck.first = first;
        CM_TRY(fp_deal_resume(mark));
    }
    mark->started = true;
    fp_watch_note(feed, CAIRN_JOINED);
    if (!fp_is_dealt(&mark->terms))
        CM_TRY(fp_feed_attach(feed));
    fp_ledgers_follow_log(feed->publisher);
    fp_ledger_open(mark);
    fp_deal_soon(mark);
    return CAIRN_OK;
}

/* One that is hung up on while the publisher closes looks for the log. */
static cairn_status welcome(fp_feed *feed)
{
    cairn_publisher *publisher = feed->publisher;
    fp_welcome answer = fp_publisher_welcome(publisher);

    if (publisher->phase >= FP_SAVING)
        return fp_detach(feed);

    uint64_t place = feed->mark->started ? 0 : fp_append_place(publisher, feed->mark->terms.name);

    answer.first = CM_MAX(feed->first, place);
    if (feed->sought && publisher->store->keeping)
        answer.first = CM_MAX(publisher->store->consumed, CM_MIN(feed->sought - 1, answer.end));
    answer.end = CM_MAX(answer.end, answer.first + feed->look_next);
    answer.subscriber = feed->id;
    answer.resumed = feed->mark->started || place > 0;
    answer.contacts = publisher->member.contacts.at;
    answer.contacts_size = publisher->member.contacts.count;
    CM_TRY(fp_send(feed->subscriber, fp_types.welcome, &answer, NULL, 0));
    CM_TRY(fp_deployments_tell(feed));
    return fp_join_start(feed, answer.first, feed->mark->terms.look ? answer.end : FP_NO_END);
}

static cairn_status pass_up(fp_feed *feed)
{
    const fp_member *member = &feed->publisher->member;

    if (feed->held != (1U << member->child_count) - 1)
        return CAIRN_OK;
    if (member->rank == 0)
        return welcome(feed);
    return fp_signal_to(member->parent,
                        (fp_signal){.kind = FP_HELD, .subscriber = feed->id, .step = feed->first});
}

cairn_status fp_join_held(fp_feed *feed, int child, uint64_t step)
{
    if (feed->held >> child & 1)
        return cm_fail(CAIRN_CORRUPT, "a rank answered one join twice");
    feed->held |= 1U << child;
    feed->first = CM_MAX(feed->first, step);
    return pass_up(feed);
}

/* A subscriber that comes back under its name has been counted already. */
static cairn_status hold(cairn_publisher *publisher, const fp_join *join, cairn_stone *subscriber)
{
    const cm_settings *settings = &publisher->member.settings;
    store *steps = publisher->store;
    fp_feed *feed;

    CM_TRY(fp_feed_create(publisher, join, &feed));
    feed->subscriber = subscriber ? stone_hold(subscriber) : NULL;
    CM_TRY(fp_send_down(&publisher->member, fp_types.join, join));
    publisher->joined += !join->look && (join->mark == join->subscriber || join->share);
    if (publisher->phase < (publisher->member.rank == 0 ? FP_SAVING : FP_CLOSING))
        steps->retaining = publisher->joined < settings->subscribers && !steps->discarding;
    store_tidy(steps);
    cm_list_each (at, &publisher->marks)
        fp_deal_soon(fp_mark_at(at));
    return pass_up(feed);
}

cairn_status fp_dismiss(cairn_stone *subscriber, cairn_status status)
{
    char text[CM_ERROR_MAX];

    snprintf(text, sizeof text, "%s", cairn_last_error());
    return fp_signal_to(subscriber,
                        (fp_signal){.kind = FP_DISMISSED, .status = status, .text = text});
}

static cairn_status check_terms(cairn_publisher *publisher, const fp_join *join, fp_mark **mark)
{

    fp_terms terms = {join->flow, join->share, join->every, join->look, ""};
    fp_interest interest = {0};

    CM_TRY(fp_interest_read(&interest, join->wants, join->wants_size));
    fp_interest_free(&interest);
    CM_TRY(fp_terms_make(terms, join->subscription, &terms));
    *mark = fp_mark_named(publisher, terms.name);
    if (*mark && (*mark)->terms.share != terms.share)
        return cm_fail(
            CAIRN_IN_USE, "the subscription \"%s\" has share=%s, and this subscriber has share=%s",
            terms.name, fp_is_shared(&(*mark)->terms) ? fp_flow_name(&(*mark)->terms) : "off",
            fp_is_shared(&terms) ? fp_flow_name(&terms) : "off");
    return CAIRN_OK;
}

/* The one before may be stopped, or on a host that has gone without a word. */
static cairn_status take_over(fp_mark *mark, const char *peer)
{
    cm_list_each (at, &mark->publisher->feeds) {
        fp_feed *feed = fp_feed_at(at);

        if (feed->mark != mark)
            continue;
        CM_TRY(fp_dismiss(feed->subscriber,
                          cm_fail(CAIRN_EVICTED, "%s has taken over the subscription \"%s\"", peer,
                                  mark->terms.name)));
        return fp_detach(feed);
    }
    return CAIRN_OK;
}

static cairn_status admit(cairn_publisher *publisher, fp_join join, cairn_stone *from)
{
    fp_mark *mark;

    if (publisher->claiming || publisher->phase >= FP_SAVING ||
        publisher->member.fault.status != CAIRN_OK || !bridge_stream(from)) {
        stone_destroy(from);
        return CAIRN_OK;
    }

    cairn_status status = check_terms(publisher, &join, &mark);

    if (status != CAIRN_OK)
        return fp_dismiss(from, status);
    join.peer = cm_stream_peer(bridge_stream(from));
    join.subscriber = ++publisher->last_subscriber;
    fp_deployments_renumber(publisher, join.former, join.subscriber);
    join.mark = mark ? mark->id : join.subscriber;
    cm_stream_set_pool(bridge_stream(from), publisher->pool);
    if (mark && !fp_is_shared(&mark->terms))
        CM_TRY(take_over(mark, join.peer));
    return hold(publisher, &join, from);
}

cairn_status fp_join_take(cairn_publisher *publisher, const fp_join *join, cairn_stone *from)
{
    if (publisher->member.rank == 0)
        return admit(publisher, *join, from);
    return from == publisher->member.parent ? hold(publisher, join, NULL) : CAIRN_OK;
}

cairn_status fp_detach(fp_feed *feed)
{
    fp_member *member = &feed->publisher->member;
    fp_signal signal = {.kind = FP_DETACH, .subscriber = feed->id, .step = fp_feed_finished(feed)};

    fp_watch_note(feed, CAIRN_LEFT);
    CM_TRY(fp_feed_destroy(feed));
    return fp_signal_down(member, signal);
}

cairn_status fp_forget(fp_mark *mark)
{
    fp_member *member = &mark->publisher->member;
    fp_signal signal = {.kind = FP_FORGET, .subscriber = mark->id};

    if (mark->feeds > 0)
        return CAIRN_OK;
    fp_ledger_remove(mark);
    fp_mark_destroy(mark);
    return fp_signal_down(member, signal);
}

/* Whoever is evicted is no longer waited for, so a subscription that is left with nobody goes. */
cairn_status fp_evict(cairn_publisher *publisher, uint64_t id, const char *reason)
{
    if (publisher->member.rank > 0)
        return fp_signal_to(publisher->member.parent,
                            (fp_signal){.kind = FP_EVICT, .subscriber = id, .text = reason});
    if (publisher->phase >= FP_SAVING)
        return CAIRN_OK;

    fp_feed *feed = fp_feed_find(publisher, id);

    if (feed) {
        bool explained = reason && reason[0];

        id = feed->mark->id;
        CM_TRY(
            fp_dismiss(feed->subscriber, cm_fail(CAIRN_EVICTED, "it was evicted%s%s",
                                                 explained ? ": " : "", explained ? reason : "")));
        CM_TRY(fp_detach(feed));
    }

    fp_mark *mark = fp_mark_find(publisher, id);

    return mark ? fp_forget(mark) : CAIRN_OK;
}
