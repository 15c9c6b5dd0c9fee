/* A rank's figures for each of its subscribers. */
#include "flexpath/publish/publisher.h"

#include <inttypes.h>
#include <stdio.h>

static uint64_t less(uint64_t from, uint64_t by)
{
    return from - CM_MIN(from, by);
}

static cairn_subscriber_status status_of(const fp_mark *mark, const cairn_store_reader *place)
{
    const fp_terms *terms = &mark->terms;
    cm_time now = place->awaited_since ? cm_now() - place->awaited_since : 0;
    cairn_subscriber_status status;

    /* It crosses the wire as it lies, padding and all. */
    memset(&status, 0, sizeof status);
    status.id = mark->id;
    status.state = CAIRN_SUBSCRIBER_AWAY;
    status.every = terms->every;
    status.lag = less(mark->publisher->store->next, place->acked);
    status.stalled_seconds = cm_seconds(place->awaited_for + now);
    snprintf(status.subscription, sizeof status.subscription, "%s", terms->name);
    snprintf(status.flow, sizeof status.flow, "%s", fp_flow_name(terms));
    return status;
}

cairn_subscriber_status fp_feed_status(const fp_feed *feed)
{
    const cairn_store_reader *place = fp_feed_place(feed);
    const cm_stream *stream = bridge_stream(feed->subscriber);
    const fp_hand *hand = &feed->hand;
    uint64_t end = feed->publisher->store->next;
    cairn_subscriber_status status = status_of(feed->mark, place);

    status.id = feed->id;
    status.state = !feed->started    ? CAIRN_SUBSCRIBER_JOINING
                   : place->stalled  ? CAIRN_SUBSCRIBER_STALLED
                   : feed->congested ? CAIRN_SUBSCRIBER_CONGESTED
                                     : CAIRN_SUBSCRIBER_READING;
    status.ranks = (int)feed->ranks;
    status.finished = feed->reader ? place->acked - feed->first : hand->done;
    status.queued = less(fp_feed_announced(feed), fp_feed_finished(feed));
    status.bytes = feed->bytes;
    snprintf(status.peer, sizeof status.peer, "%s", feed->peer);
    if (stream && cm_stream_transport(stream)) {
        snprintf(status.transport, sizeof status.transport, "%s",
                 cm_stream_transport(stream)->name);
        snprintf(status.why, sizeof status.why, "%s", cm_stream_why(stream));
    }
    if (fp_is_lossy(&feed->mark->terms)) {
        status.lag = less(end, CM_MAX(feed->first, hand->reached));
        status.missed = less(hand->skipped, less(hand->step, end));
    }
    return status;
}

static int by_id(const void *a, const void *b)
{
    const cairn_subscriber_status *one = a, *other = b;

    return (one->id > other->id) - (one->id < other->id);
}

cairn_status fp_own_census(cairn_publisher *publisher, fp_statuses *rows, fp_census *census)
{
    const store *steps = publisher->store;

    rows->count = 0;
    cm_list_each (at, &publisher->feeds)
        CM_TRY(CM_PUSH(rows, fp_feed_status(fp_feed_at(at))));
    cm_list_each (at, &publisher->marks) {
        if (fp_mark_at(at)->feeds == 0)
            CM_TRY(CM_PUSH(rows, status_of(fp_mark_at(at), fp_mark_at(at)->place)));
    }
    if (rows->count > 1)
        qsort(rows->at, rows->count, sizeof *rows->at, by_id);
    *census = (fp_census){.step = steps->next,
                          .memory_bytes = steps->bytes,
                          .log_bytes = steps->spool.bytes,
                          .rows_size = rows->count * sizeof *rows->at,
                          .rows = (const char *)rows->at};
    return CAIRN_OK;
}

cairn_status cairn_report_publisher(cairn_publisher *publisher, cairn_channel_report **report)
{
    fp_statuses rows = {0};
    fp_census census;

    CM_NEED(publisher && report);
    *report = NULL;
    CM_TRY(cm_loop_enter(fp_loop(&publisher->member)));

    cairn_status status = fp_own_census(publisher, &rows, &census);

    if (status == CAIRN_OK)
        status = fp_census_report(&census, &publisher->card, report);
    free(rows.at);
    return cm_loop_return(fp_loop(&publisher->member), status);
}

cairn_status fp_check_subscriber(cairn_publisher *publisher, uint64_t id)
{
    const fp_mark *mark = fp_mark_find(publisher, id);

    if (!fp_feed_find(publisher, id) && (!mark || mark->feeds > 0))
        return cm_fail(CAIRN_NOT_FOUND, "channel \"%s\" has no subscriber %" PRIu64,
                       publisher->member.name, id);
    return CAIRN_OK;
}

cairn_status cairn_evict(cairn_publisher *publisher, uint64_t id, const char *reason)
{
    CM_NEED(publisher);
    CM_TRY(cm_loop_enter(fp_loop(&publisher->member)));

    cairn_status status = fp_check_subscriber(publisher, id);

    if (status == CAIRN_OK)
        status = fp_evict(publisher, id, reason);
    return cm_loop_return(fp_loop(&publisher->member), status);
}
