/* Answering a seat's call: where a newcomer starts, and what one that calls again has missed. */
#include "cm/base/log.h"
#include "ffs/hash.h"
#include "flexpath/gateway/reservoir.h"

#include <inttypes.h>

/* A subscriber that is only cut off, and not dead, is back by then if its successor got through. */
#define SUCCEEDED_LINGER (60 * CM_SECOND)

uint64_t fp_seat_position(const fp_seat *seat)
{
    return CM_MAX(seat->feed ? fp_feed_finished(seat->feed) : seat->start, seat->finished);
}

bool fp_seat_may_follow(const fp_seat *seat, const fp_seat *other)
{
    return !other->key[0] || strcmp(seat->key, other->key) == 0;
}

bool fp_seats_share_a_name(const fp_seat *seat, const fp_seat *other)
{
    return seat != other && seat->name[0] && strcmp(seat->name, other->name) == 0 &&
           fp_seat_may_follow(seat, other);
}

/* Its mark has the ticket for a name, so the log has its place. */
cairn_status fp_seat_open_feed(fp_seat *seat)
{
    const fp_reservoir *reservoir = seat->reservoir;
    cairn_publisher *publisher = reservoir->publisher;
    uint64_t id = ++publisher->last_subscriber;
    fp_join join = {.every = 1, .subscription = seat->ticket, .subscriber = id, .mark = id};
    fp_feed *feed;

    CM_TRY(fp_feed_create(publisher, &join, &feed));
    CM_TRY(fp_join_start(feed, CM_MAX(seat->start, feed->first), FP_NO_END));
    seat->feed = feed;
    seat->has_place = true;
    return CAIRN_OK;
}

/* A subscriber that is attached is hung up on, and calls again. */
void fp_seat_close_feed(fp_seat *seat)
{
    if (!seat->feed)
        return;

    bool was_attached = seat->feed->subscriber;

    seat->start = fp_seat_position(seat);
    (void)fp_feed_destroy(seat->feed);
    seat->feed = NULL;
    seat->answered = false;
    if (was_attached) {
        fp_drop(&seat->root);
        fp_seat_await(seat, CM_FOREVER);
    }
}

/* The seat with its name; or, if nobody is attached, the one without a name that got furthest. */
static fp_seat *find_predecessor(const fp_seat *seat)
{
    fp_seat *found = NULL;
    bool is_deserted = !seat->reservoir->kept;

    cm_list_each (at, &seat->reservoir->seats) {
        fp_seat *other = fp_seat_at(at);

        if (!other->feed)
            continue;
        if (fp_seats_share_a_name(seat, other))
            return other;
        is_deserted &= !other->root;
        if ((!other->name[0] || other->vacant) &&
            (!found || fp_seat_position(other) > fp_seat_position(found)))
            found = other;
    }
    return is_deserted ? found : NULL;
}

/* One that seems to be dead keeps its place a little longer, in case it is not. */
static void displace_others(const fp_seat *seat, bool succeeds)
{
    cm_list_each (at, &seat->reservoir->seats) {
        fp_seat *other = fp_seat_at(at);
        bool is_namesake = other->feed && fp_seats_share_a_name(seat, other);

        if (is_namesake)
            (void)fp_dismiss(other->root,
                             cm_fail(CAIRN_EVICTED, "%s has taken over the subscription \"%s\"",
                                     seat->peer, seat->name));
        if (is_namesake || (other->vacant && (seat->feed || !fp_seat_has_straggler(other))))
            fp_seat_destroy(other);
        else if (succeeds && other->has_place && !other->root)
            fp_seat_await(other, SUCCEEDED_LINGER);
    }
}

static cairn_status move_to_new_run(fp_seat *seat)
{
    fp_reservoir *reservoir = seat->reservoir;

    displace_others(seat, true);
    seat->wants_new_run = true;
    seat->start = 0;
    fp_seat_join(seat, NULL);
    (void)fp_state_save(reservoir);
    return fp_reservoir_review(reservoir);
}

/* Subscribers that declare different wants have a reservoir each, and are counted together. */
static void count_arrival(fp_reservoir *reservoir)
{
    const cm_list *all = &reservoir->outlet->reservoirs;
    uint64_t joined = 0;

    reservoir->publisher->joined++;
    cm_list_each (at, all) {
        const fp_reservoir *other = CM_OWNER(at, fp_reservoir, in_outlet);

        if (other->ready && strcmp(other->run, reservoir->run) == 0 && !other->terms.look)
            joined += other->publisher->joined;
    }
    cm_list_each (at, all) {
        fp_reservoir *other = CM_OWNER(at, fp_reservoir, in_outlet);
        cairn_publisher *publisher = other->publisher;

        if (!other->ready || !publisher->joined || joined < publisher->member.settings.subscribers)
            continue;
        publisher->store->retaining = false;
        store_tidy(publisher->store);
        fp_pump_report(other);
    }
}

static cairn_status admit(fp_seat *seat, const fp_call *call)
{
    fp_reservoir *reservoir = seat->reservoir;
    cairn_publisher *publisher = reservoir->publisher;
    const fp_seat *before = find_predecessor(seat);

    seat->start = before ? fp_seat_position(before) : publisher->store->consumed;
    seat->resumed = reservoir->resumed || (before && fp_seats_share_a_name(seat, before));
    if (reservoir->ended && seat->start >= reservoir->end && !call->run)
        return move_to_new_run(seat);
    CM_TRY(fp_seat_open_feed(seat));
    displace_others(seat, before);
    count_arrival(reservoir);
    return fp_state_save(reservoir);
}

/* Requests name blocks by their places in the layout, so a first step that is still being read must
 * have inherited just what it did before the gateway was restarted. */
static bool is_in_first_step(const fp_seat *seat, const fp_call *call)
{
    return call->again && !seat->answered && call->finished == call->first &&
           call->announced > call->first && call->first == seat->feed->first;
}

static cairn_status check_first_step(const fp_seat *seat, const fp_call *call)
{
    fp_joiner *joiner = &seat->feed->joiner;

    fp_joiner_reset(joiner);
    CM_TRY(fp_joiner_add_part(joiner, fp_feed_part(seat->feed, call->first), 0, &(fp_told){0}));
    if (ffs_hash(joiner->layouts.at, joiner->layouts.count) == call->first_layouts)
        return CAIRN_OK;
    return cm_fail(CAIRN_PEER_LOST,
                   "its gateway was restarted during its first step, and some of what that step "
                   "had inherited has been written again since; subscribe afresh");
}

static cairn_status take_wants(fp_feed *feed, const fp_join *join)
{
    fp_interest_free(&feed->joiner.interest);
    feed->joiner.interest = (fp_interest){0};
    return fp_interest_read(&feed->joiner.interest, join->wants, join->wants_size);
}

static bool is_over(const fp_reservoir *reservoir)
{
    const fp_welcome *heard = reservoir->source ? reservoir->source->welcome : NULL;

    return reservoir->ended || (heard && (heard->is_over || !heard->contacts));
}

static cairn_status welcome(fp_seat *seat, const fp_call *call)
{
    fp_reservoir *reservoir = seat->reservoir;
    fp_feed *feed = seat->feed;
    fp_welcome record = {.subscriber = feed->id,
                         .first = seat->first,
                         .end = reservoir->publisher->store->next,
                         .ranks = 1,
                         .kept = reservoir->kept,
                         .writers = reservoir->writers,
                         .resumed = seat->resumed,
                         .is_over = !call->run && !reservoir->terms.look && is_over(reservoir),
                         .run = reservoir->run,
                         .stone = seat->ticket,
                         .contacts_size = 1,
                         .contacts = "\n"};

    feed->subscriber = stone_hold(seat->root);
    CM_TRY(fp_send(seat->root, fp_types.welcome, &record, NULL, 0));
    for (size_t i = 0; i < reservoir->orders.count; i++) {
        const cairn_event *order = cm_queue_at(&reservoir->orders, i);

        CM_TRY(fp_send(seat->root, fp_types.order, order->record, NULL, 0));
    }
    return fp_feed_repeat(feed, call->again ? call->announced : fp_feed_finished(feed));
}

static cairn_status attach(fp_seat *seat, const fp_call *call)
{
    fp_reservoir *reservoir = seat->reservoir;
    fp_feed *feed = seat->feed;
    bool dealt = fp_is_dealt(&reservoir->terms);
    uint64_t needed = dealt ? call->announced : CM_MAX(call->finished, seat->finished);

    if (call->again && call->announced < call->finished)
        return cm_fail(CAIRN_CORRUPT, "its call is malformed");
    if (call->again && needed < fp_feed_finished(feed))
        return cm_fail(CAIRN_EVICTED,
                       "it was away for too long, and the gateway no longer has steps %" PRIu64
                       " to %" PRIu64,
                       needed, fp_feed_finished(feed) - 1);
    /* A far gateway that was restarted counts afresh, from the steps that it had in hand. */
    seat->first = call->again ? call->first : dealt ? fp_feed_finished(feed) : feed->first;
    seat->finished = CM_MAX(seat->finished, call->finished);
    seat->demanded = CM_MAX(seat->demanded, call->demanded);
    seat->answered = true;
    feed->heirless = seat->first != feed->first;
    if (feed->heirless) {
        event_release(feed->first_part);
        feed->first_part = NULL;
    }
    cm_say("channel \"%s\": %s %s at step %" PRIu64, seat->outlet->source, seat->peer,
           call->again ? "is back," : "has subscribed,",
           call->again ? call->finished : seat->first);
    reservoir->demanded = seat->first + seat->demanded;
    fp_pump_report(reservoir);
    return welcome(seat, call);
}

cairn_status fp_seat_answer(fp_seat *seat)
{
    const fp_call *call = seat->call->record;

    if (!seat->feed)
        CM_TRY(admit(seat, call));
    if (!seat->feed)
        return CAIRN_OK;
    if (!seat->answered)
        CM_TRY(take_wants(seat->feed, &call->join));
    if (is_in_first_step(seat, call) && fp_feed_part(seat->feed, call->first)) {
        CM_TRY(check_first_step(seat, call));
    } else if (is_in_first_step(seat, call) && !seat->reservoir->ended) {
        return CAIRN_OK;
    }
    if (seat->feed->subscriber)
        return cm_fail(CAIRN_CORRUPT, "it called twice");
    CM_TRY(attach(seat, call));
    event_release(seat->call);
    seat->call = NULL;
    return CAIRN_OK;
}
