/* A seat: what comes from one remote subscriber, and what becomes of its place when it goes. Its
 * door lets through only what a reader may say. */
#include "cm/base/log.h"
#include "flexpath/gateway/reservoir.h"
#include "flexpath/reduce/inquiry.h"

#include <inttypes.h>
#include <stdio.h>

/* A subscriber that loses nothing by being given up is waited for no longer than this. */
#define SHORT_LINGER (30 * CM_SECOND)

static bool is_served(const fp_seat *seat)
{
    return seat->answered && seat->reservoir->ready;
}

static void hang_up(fp_seat *seat)
{
    if (seat->feed)
        fp_drop(&seat->feed->subscriber);
    fp_drop(&seat->root);
    event_release(seat->call);
    seat->call = NULL;
}

void fp_seat_destroy(fp_seat *seat)
{
    fp_mark *mark = seat->feed ? seat->feed->mark : NULL;

    hang_up(seat);
    fp_seat_close_feed(seat);
    if (mark)
        (void)fp_forget(mark);
    stone_destroy(seat->door);
    cm_timer_stop(&seat->linger);
    cm_task_cancel(&seat->task);
    cm_list_remove(&seat->in_reservoir);
    cm_list_remove(&seat->in_outlet);
    seat->outlet->seat_count--;
    free(seat);
}

static bool has_read_all(const fp_seat *seat)
{
    return seat->reservoir->ended && fp_seat_position(seat) >= seat->reservoir->end;
}

static bool has_attached_neighbour(const fp_seat *seat)
{
    cm_list_each (at, &seat->reservoir->seats) {
        if (fp_seat_at(at) != seat && fp_seat_at(at)->root)
            return true;
    }
    return false;
}

bool fp_seat_has_straggler(const fp_seat *seat)
{
    cm_list_each (at, &seat->reservoir->seats) {
        const fp_seat *other = fp_seat_at(at);

        if (other->has_place && !other->vacant && !other->name[0] &&
            fp_seat_position(other) < fp_seat_position(seat))
            return true;
    }
    return false;
}

static bool is_overtaken(const fp_seat *seat)
{
    cm_list_each (at, &seat->reservoir->seats) {
        const fp_seat *other = fp_seat_at(at);

        if ((other->vacant || !other->name[0]) && fp_seat_position(other) > fp_seat_position(seat))
            return true;
    }
    return false;
}

/* As at any publisher, steps stay for a successor only if nobody else is there to read on. */
static bool is_left_to_successor(const fp_seat *seat)
{
    const fp_reservoir *reservoir = seat->reservoir;

    return seat->has_place && !fp_is_stateless(reservoir) && !is_overtaken(seat) &&
           (!has_read_all(seat) || fp_seat_has_straggler(seat)) &&
           (!reservoir->kept || seat->name[0]) && !has_attached_neighbour(seat);
}

static void remove_useless_seats(const fp_reservoir *reservoir)
{
    cm_list_each (at, &reservoir->seats) {
        fp_seat *seat = fp_seat_at(at);

        if (seat->vacant &&
            (is_overtaken(seat) || (has_read_all(seat) && !fp_seat_has_straggler(seat))))
            fp_seat_destroy(seat);
    }
}

/* The last seat stays on disk until the channel has been told. A gateway that is killed before then
 * would otherwise leave a subscription there that nobody ever ends. */
void fp_seat_vacate(fp_seat *seat)
{
    fp_reservoir *reservoir = seat->reservoir;

    if (reservoir)
        (void)fp_state_save(reservoir);
    if (reservoir && is_left_to_successor(seat)) {
        hang_up(seat);
        cm_timer_stop(&seat->linger);
        if (seat->feed)
            fp_taps_close(seat->feed);
        seat->vacant = true;
        seat->answered = seat->leaving = false;
    } else {
        fp_seat_destroy(seat);
    }
    if (!reservoir)
        return;
    if (reservoir->ready)
        fp_pump_report(reservoir);
    if (!reservoir->holds_name || fp_reservoir_is_needed(reservoir))
        (void)fp_state_save(reservoir);
    (void)fp_reservoir_review(reservoir);
}

void fp_seat_dismiss(fp_seat *seat, cairn_status status)
{
    fp_outlet *outlet = seat->outlet;
    fp_dismissal *noted = &outlet->dismissals[outlet->dismissed++ % CM_COUNT(outlet->dismissals)];

    memcpy(noted->ticket, seat->ticket, sizeof noted->ticket);
    memcpy(noted->key, seat->key, sizeof noted->key);
    noted->status = status;
    snprintf(noted->text, sizeof noted->text, "%s", cairn_last_error());
    if (seat->root)
        cm_say("channel \"%s\": %s is turned away: %s", seat->outlet->source, seat->peer,
               cairn_last_error());
    (void)fp_dismiss(seat->root, status);
    fp_seat_vacate(seat);
}

static bool keeps_its_place(const fp_seat *seat)
{
    return seat->name[0] && seat->has_place && !fp_is_stateless(seat->reservoir) &&
           !has_read_all(seat);
}

/* A far gateway's name is only for taking up its place after a restart. It may never come back. */
static bool is_far_gateway(const fp_seat *seat)
{
    size_t lead = strlen(FP_OWN_NAME);

    return strncmp(seat->name, FP_OWN_NAME, lead) == 0 && fp_is_id(seat->name + lead, "");
}

static void on_linger(cm_timer *timer)
{
    fp_seat *seat = CM_OWNER(timer, fp_seat, linger);
    fp_reservoir *reservoir = seat->reservoir;
    char rest[PATH_MAX + 64] = "";

    if (is_left_to_successor(seat) && fp_state_has_steps(reservoir))
        snprintf(rest, sizeof rest, "; steps wait for a successor in %s/%s" FP_LOG_SUFFIX,
                 seat->outlet->directory, reservoir->id);
    cm_say("channel \"%s\": a remote subscriber has not come back, and is given up at step "
           "%" PRIu64 "%s",
           seat->outlet->source, fp_seat_position(seat), rest);
    reservoir->anonymous |= is_far_gateway(seat) && !fp_is_shared(&reservoir->terms);

    bool stays = reservoir->running;

    fp_seat_vacate(seat);
    if (stays)
        remove_useless_seats(reservoir);
}

void fp_seat_await(fp_seat *seat, cm_time longest)
{
    cm_time linger = CM_MIN(longest, seat->outlet->settings.linger);
    cm_time due = cm_after(cm_now(), fp_is_stateless(seat->reservoir) ? CM_MIN(linger, SHORT_LINGER)
                                                                      : linger);

    if ((!keeps_its_place(seat) || is_far_gateway(seat)) && !seat->vacant && due != CM_FOREVER &&
        (!cm_listed(&seat->linger.link) || due < seat->linger.due))
        cm_timer_start(fp_outlet_loop(seat->outlet), &seat->linger, due);
}

static void leave(fp_seat *seat)
{
    if (seat->has_place)
        cm_say("channel \"%s\": %s has left", seat->outlet->source, seat->peer);
    (void)fp_signal_to(seat->root, (fp_signal){.kind = FP_DONE});
    if (seat->forgets && seat->reservoir && !fp_is_shared(&seat->reservoir->terms))
        seat->reservoir->anonymous = true;
    if (seat->forgets || !keeps_its_place(seat)) {
        fp_seat_vacate(seat);
        return;
    }
    hang_up(seat);
    fp_taps_close(seat->feed);
    seat->leaving = false;
    (void)fp_state_save(seat->reservoir);
    fp_seat_await(seat, CM_FOREVER);
}

/* After a restart, its subscriber may have finished turns that have yet to come again. */
static cairn_status pass_progress(fp_seat *seat)
{
    uint64_t finished = CM_MIN(seat->finished, fp_feed_announced(seat->feed));

    if (finished <= fp_feed_finished(seat->feed))
        return CAIRN_OK;
    CM_TRY(fp_feed_progress(seat->feed, finished));
    fp_pump_report(seat->reservoir);
    if (seat->finished > finished || seat->leaving || seat->reservoir->ended)
        fp_seat_tend(seat);
    return CAIRN_OK;
}

/* Its subscriber first gets the steps that are still here. */
static cairn_status check_nothing_is_lost(const fp_seat *seat)
{
    const fp_reservoir *reservoir = seat->reservoir;

    if (!reservoir->ended || fp_feed_finished(seat->feed) < reservoir->end ||
        seat->feed->news_from <= CM_MAX(reservoir->end, seat->finished))
        return CAIRN_OK;
    CM_TRY(cm_fault_raise(&reservoir->ending));
    return cm_fail(CAIRN_PEER_LOST,
                   "the run ended while the gateway was down, without its step %" PRIu64,
                   CM_MAX(reservoir->end, seat->finished));
}

/* A new subscription is on disk before the channel hears of it, so that a later gateway has its
 * name. */
static cairn_status place(fp_seat *seat)
{
    CM_TRY(fp_outlet_place(seat));
    return seat->reservoir->is_known ? CAIRN_OK : fp_state_save(seat->reservoir);
}

static cairn_status advance(fp_seat *seat)
{
    if (seat->call && seat->reservoir && seat->reservoir->ready)
        CM_TRY(fp_seat_answer(seat));
    if (seat->call && !seat->reservoir)
        CM_TRY(place(seat));
    if (!is_served(seat))
        return seat->call ? fp_reservoir_review(seat->reservoir) : CAIRN_OK;
    CM_TRY(pass_progress(seat));
    return check_nothing_is_lost(seat);
}

/* Whether the channel has been told of all that its subscriber has finished. One that met the end
 * before a restart must not leave a place for a successor. */
static bool has_caught_up(const fp_seat *seat)
{
    const fp_reservoir *reservoir = seat->reservoir;

    return is_served(seat) && !seat->call &&
           (reservoir->ended || !seat->has_met_end || fp_is_stateless(reservoir)) &&
           fp_feed_finished(seat->feed) >=
               CM_MIN(seat->finished, reservoir->ended ? reservoir->end : FP_NO_END);
}

static void tend(cm_task *task)
{
    fp_seat *seat = CM_OWNER(task, fp_seat, task);
    bool is_awaited = seat->root || cm_listed(&seat->linger.link);
    bool is_passing = !seat->has_place && (seat->leaving || !is_awaited);
    cairn_status status = is_passing ? CAIRN_OK : advance(seat);

    if (status != CAIRN_OK)
        fp_seat_dismiss(seat, status);
    else if (is_passing || (seat->leaving && has_caught_up(seat)))
        leave(seat);
    else if (!is_awaited)
        fp_seat_await(seat, CM_FOREVER);
}

void fp_seat_tend(fp_seat *seat)
{
    cm_loop_defer(fp_outlet_loop(seat->outlet), &seat->task);
}

/* The door */

static cairn_status take_signal(fp_seat *seat, const fp_signal *signal)
{
    fp_reservoir *reservoir = seat->reservoir;

    if (signal->kind == FP_PROGRESS || signal->kind == FP_LEAVING)
        seat->finished = CM_MAX(seat->finished, signal->step);
    if (signal->kind == FP_PROGRESS && seat->feed)
        seat->feed->beyond = signal->count;
    if (signal->kind == FP_DEMAND)
        seat->demanded = CM_MAX(seat->demanded, signal->count);
    if (signal->kind == FP_LEAVING) {
        seat->leaving = true;
        seat->forgets = signal->count;
        seat->has_met_end = signal->status == CAIRN_END;
        fp_seat_tend(seat);
    }
    if (!is_served(seat))
        return CAIRN_OK;
    if (signal->kind != FP_DEMAND)
        return pass_progress(seat);
    reservoir->demanded = seat->first + seat->demanded;
    fp_pump_report(reservoir);
    return CAIRN_OK;
}

static cairn_status take_call(fp_seat *seat, cairn_event *event)
{
    if (seat->call)
        return cm_fail(CAIRN_CORRUPT, "it called twice");
    CM_TRY(event_retain(event, &seat->call));
    seat->vacant = false;
    seat->demanded = 0;
    cm_timer_stop(&seat->linger);
    fp_seat_tend(seat);
    return CAIRN_OK;
}

/* A tap that is ahead of its feed is hung up on, and dials again. */
static cairn_status take_request(fp_seat *seat, cairn_stone *bridge, const fp_request *request)
{
    fp_feed *feed = seat->feed;

    if (request->turn < feed->first && fp_is_dealt(&seat->reservoir->terms)) {
        CM_TRY(fp_signal_to(bridge, (fp_signal){.kind = FP_GONE, .step = feed->first}));
        if (request->standing == FP_AWAITED)
            return CAIRN_OK;
    }
    if (request->standing != true && request->turn >= fp_feed_announced(feed))
        return CAIRN_NOT_FOUND;
    return fp_tap_request(feed, bridge, request);
}

static cairn_status take_order(fp_seat *seat, cairn_stone *bridge, const fp_order *order)
{
    if (order->kind != FP_ORDER_TAP)
        return CAIRN_INVALID;
    if (seat->may_deploy ||
        (!order->where && !order->snippet && (!order->function || fp_is_inquiry(order->function))))
        return fp_tap_derive(seat->feed, bridge, order);
    (void)fp_dismiss(bridge, cm_fail(CAIRN_DENIED,
                                     "this key may only read, and so cannot run a filter or a "
                                     "snippet at the gateway; that takes one made with --deploy"));
    return CAIRN_DENIED;
}

static cairn_status from_root(fp_seat *seat, cairn_event *event)
{
    if (event->type->id == fp_types.signal->id)
        return take_signal(seat, event->record);
    if (event->type->id == fp_types.call->id)
        return take_call(seat, event);
    return cm_fail(CAIRN_UNSUPPORTED, "it has another version of Cairn's protocol");
}

static cairn_status from_rank(fp_seat *seat, cairn_event *event)
{
    if (is_served(seat) && event->type->id == fp_types.request->id)
        return take_request(seat, event->origin, event->record);
    if (is_served(seat) && event->type->id == fp_types.order->id)
        return take_order(seat, event->origin, event->record);
    return CAIRN_INVALID;
}

static void lose_root(fp_seat *seat)
{
    if (seat->feed && seat->feed->subscriber && !seat->leaving && !seat->outlet->closing)
        cm_say("channel \"%s\": %s is cut off or has died, at step %" PRIu64 "; its place is kept",
               seat->outlet->source, seat->peer, fp_seat_position(seat));
    hang_up(seat);
    fp_seat_tend(seat);
}

static void on_event(cairn_event *event, void *arg)
{
    fp_seat *seat = arg;
    cairn_status status;

    if (event->origin->destroyed)
        return;
    if (event->origin != seat->root) {
        if (from_rank(seat, event) != CAIRN_OK)
            fp_tap_close(event->origin);
    } else if ((status = from_root(seat, event)) != CAIRN_OK) {
        (void)fp_dismiss(seat->root, status);
        lose_root(seat);
    }
}

static void on_hangup(cairn_stone *bridge, cairn_status status, const char *why, void *arg)
{
    fp_seat *seat = arg;

    (void)status;
    (void)why;
    if (bridge == seat->root)
        lose_root(seat);
    else if (!bridge->destroyed)
        fp_tap_close(bridge);
}

/* The bridge before may have ended at the far end only. */
cairn_status fp_seat_accept(fp_seat *seat, cm_stream *stream, bool from_root)
{
    cairn_stone *bridge;

    if (!from_root && !is_served(seat))
        return cm_fail(CAIRN_UNREACHABLE, "the gateway has yet to hear from subscriber rank 0");
    CM_TRY(bridge_accept_for(seat->door, stream, &bridge));
    if (!from_root)
        return CAIRN_OK;
    hang_up(seat);
    seat->root = stone_hold(bridge);
    snprintf(seat->peer, sizeof seat->peer, "%s", cm_stream_peer(stream));
    return CAIRN_OK;
}

void fp_seat_join(fp_seat *seat, fp_reservoir *reservoir)
{
    cm_list_remove(&seat->in_reservoir);
    seat->reservoir = reservoir;
    if (reservoir)
        cm_list_append(&reservoir->seats, &seat->in_reservoir);
}

cairn_status fp_seat_create(fp_outlet *outlet, const char *ticket, const char *key, fp_seat **seat)
{
    fp_seat *made = *seat = calloc(1, sizeof *made);

    if (!made)
        return cm_fail_memory();

    cairn_status status = terminal_create(outlet->node, NULL, NULL, on_event, made, &made->door);

    if (status != CAIRN_OK) {
        free(made);
        return status;
    }
    made->door->trusted = true;
    made->door->on_hangup = on_hangup;
    made->door->hangup_arg = made;
    made->outlet = outlet;
    made->task.run = tend;
    made->linger.fire = on_linger;
    snprintf(made->ticket, sizeof made->ticket, "%s", ticket);
    snprintf(made->key, sizeof made->key, "%s", key);
    cm_list_append(&outlet->seats, &made->in_outlet);
    outlet->seat_count++;
    return CAIRN_OK;
}
