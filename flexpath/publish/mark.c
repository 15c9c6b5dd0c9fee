/* Marks: the place of each subscription in a rank's store. */
#include "flexpath/publish/publisher.h"

#include <inttypes.h>
#include <stdio.h>

fp_mark *fp_mark_find(cairn_publisher *publisher, uint64_t id)
{
    cm_list_each (at, &publisher->marks) {
        if (fp_mark_at(at)->id == id)
            return fp_mark_at(at);
    }
    return NULL;
}

fp_mark *fp_mark_named(cairn_publisher *publisher, const char *name)
{
    cm_list_each (at, &publisher->marks) {
        if (name[0] && strcmp(fp_mark_at(at)->terms.name, name) == 0)
            return fp_mark_at(at);
    }
    return NULL;
}

void fp_feed_label(const fp_feed *feed, cairn_store_reader *place)
{
    const fp_terms *terms = &feed->mark->terms;

    place->id = fp_is_shared(terms) ? feed->mark->id : feed->id;
    if (fp_is_shared(terms))
        snprintf(place->label, sizeof place->label, "the group of workers \"%s\"", terms->name);
    else
        snprintf(place->label, sizeof place->label, "subscriber %" PRIu64 " (%.40s%s%.80s)",
                 feed->id, terms->name, terms->name[0] ? ", " : "", feed->peer);
}

/* A publisher that discards has only the steps that it begins from now on for a newcomer. */
static uint64_t oldest_for(const cairn_publisher *publisher, const fp_terms *terms)
{
    return publisher->store->discarding && !terms->look ? publisher->step + publisher->in_step
                                                        : publisher->store->consumed;
}

static cairn_status create(cairn_publisher *publisher, const fp_join *join, fp_mark **made)
{
    fp_terms terms = {join->flow, join->share, join->every, join->look, ""};
    cairn_store_reader *place;

    CM_TRY(fp_terms_make(terms, join->subscription, &terms));
    CM_TRY(store_mark(publisher->store, oldest_for(publisher, &terms), &place));

    fp_mark *mark = *made = malloc(sizeof *mark);

    if (!mark) {
        stone_destroy(&place->stone);
        return cm_fail_memory();
    }
    *mark = (fp_mark){publisher, .id = join->mark, .terms = terms, .place = place,
                      .deck.end = FP_NO_END};
    place->yielding = fp_is_lossy(&terms);
    cm_list_append(&publisher->marks, &mark->in_publisher);
    return CAIRN_OK;
}

/* Workers that declare different wants are taken to want everything. */
static cairn_status take_wants(fp_mark *mark, const fp_join *join)
{
    fp_bytes *wants = &mark->wants;

    if (wants->count == join->wants_size &&
        (!wants->count || memcmp(wants->at, join->wants, wants->count) == 0))
        return CAIRN_OK;
    wants->count = 0;
    return mark->feeds > 1 ? CAIRN_OK : fp_append(wants, join->wants, join->wants_size);
}

cairn_status fp_mark_enter(cairn_publisher *publisher, const fp_join *join, fp_mark **entered)
{
    fp_mark *mark = fp_mark_find(publisher, join->mark);

    if (!mark)
        CM_TRY(create(publisher, join, &mark));
    if (!mark->place)
        return cm_fail(CAIRN_CORRUPT, "a subscription was joined twice");
    if (mark->feeds++ == 0)
        store_set_away(mark->place, mark->terms.look);
    mark->place->slack = FP_WORKER_HAND * mark->feeds;
    mark->uncontrolled = join->uncontrolled;
    publisher->marks_version++;
    *entered = mark;
    return take_wants(mark, join);
}

void fp_mark_move(fp_mark *mark, uint64_t step)
{
    store_move_mark(mark->place, step);
    cm_list_each (at, &mark->publisher->feeds) {
        if (fp_feed_at(at)->mark == mark)
            fp_watch_progress(fp_feed_at(at));
    }
}

cairn_status fp_mark_leave(fp_feed *feed)
{
    fp_mark *mark = feed->mark;

    if (--mark->feeds > 0) {
        fp_deal_soon(mark);
        return CAIRN_OK;
    }

    cairn_status status =
        !mark->terms.name[0] || mark->place
            ? CAIRN_OK
            : store_mark(feed->publisher->store, feed->reader->acked, &mark->place);

    if (!mark->terms.name[0] || status != CAIRN_OK) {
        fp_mark_destroy(mark);
        return status;
    }
    mark->place->id = mark->id;
    snprintf(mark->place->label, sizeof mark->place->label,
             "the subscription \"%s\", which is away,", mark->terms.name);
    store_set_away(mark->place, true);
    return CAIRN_OK;
}

void fp_mark_destroy(fp_mark *mark)
{
    mark->publisher->marks_version++;
    cm_list_remove(&mark->in_publisher);
    if (mark->place)
        stone_destroy(&mark->place->stone);
    fp_place_close(&mark->ledger);
    cm_task_cancel(&mark->deal);
    cm_timer_stop(&mark->deck.timer);
    cm_queue_free(&mark->deck.states);
    free(mark->wants.at);
    free(mark);
}
