/* What goes up a subscriber's tree: how far it has got, and that it wants another step. The root
 * tells the publisher, or else the log. */
#include "flexpath/subscribe/subscriber.h"

/* Ranks that are all told to close do so within this time, each at whatever step it is in. */
#define PARTING CM_SECOND
/* Telling a gateway of a step takes about this long. */
#define QUICK_STEP (10 * CM_MICROSECOND)

static void end_parting(cm_timer *timer)
{
    cairn_subscriber *subscriber = CM_OWNER(timer, cairn_subscriber, parting.timer);

    subscriber->parting.is_over = true;
    fp_member_break(&subscriber->member, fp_subscriber_report(subscriber));
}

void fp_subscriber_note_closing(cairn_subscriber *subscriber)
{
    cm_timer *timer = &subscriber->parting.timer;

    if (timer->fire)
        return;
    timer->fire = end_parting;
    cm_timer_start(fp_loop(&subscriber->member), timer, cm_now() + PARTING);
}

/* A turn is finished when every rank has finished it. A rank that has closed counts until the
 * others have plainly gone on without it: they are well past it, and still want more. A
 * worker may never get far past it, since its group's end waits for that very turn. */
static uint64_t subtree_progress(cairn_subscriber *subscriber)
{
    const fp_member *member = &subscriber->member;
    fp_parting *parting = &subscriber->parting;
    uint64_t all = subscriber->finished, open = subscriber->closing ? FP_NO_END : all;

    for (int i = 0; i < member->child_count; i++) {
        all = CM_MIN(all, subscriber->child_finished[i]);
        if (!member->children[i].may_leave)
            open = CM_MIN(open, subscriber->child_finished[i]);
    }
    if (subscriber->relay)
        return CM_MIN(all, subscriber->relay->held);
    parting->goes_on |= parting->is_over && open == subscriber->announced &&
                        open > all + !fp_is_shared(&subscriber->terms);
    return parting->goes_on && open != FP_NO_END ? open : all;
}

/* A log that cannot be written to is just read again, so failures are let pass. */
static void record(cairn_subscriber *subscriber, uint64_t first, uint64_t end)
{
    fp_log *log = subscriber->log;
    fp_place *place = &subscriber->place;

    if (!log || subscriber->terms.look || fp_is_lossy(&subscriber->terms))
        return;
    if (place->open)
        (void)fp_place_finish(place, first, end);
    if (!subscriber->terms.name[0])
        fp_log_record_progress(log, end);
    else if (place->open && log->card.closed && fp_place_conclude(place, log->card.end))
        fp_log_record_progress(log, log->card.end);
}

static void retire_turns(cairn_subscriber *subscriber, uint64_t count, bool logged)
{
    fp_dealt *dealt = &subscriber->dealt;

    for (; count > 0; count--) {
        uint64_t end = (uintptr_t)cm_queue_pop(&dealt->steps);

        if (end == 0)
            continue;
        dealt->recent[dealt->retired++ % FP_RECENT] = end;
        if (logged)
            record(subscriber, end - 1, end);
    }
}

static cairn_stone *above(const cairn_subscriber *subscriber)
{
    return subscriber->member.rank ? subscriber->member.parent : subscriber->publisher;
}

static cairn_status tell(cairn_subscriber *subscriber, fp_signal signal)
{
    cairn_stone *bridge = above(subscriber);

    if (!bridge && subscriber->replay.active)
        cm_loop_defer(fp_loop(&subscriber->member), &subscriber->replay.task);
    if (!bridge)
        return CAIRN_OK;
    signal.subscriber = subscriber->welcome->subscriber;
    CM_TRY(fp_signal_to(bridge, signal));
    /* If this process is killed next, its successor must not be given a finished step again. */
    if (bridge_stream(bridge))
        cm_stream_hurry(bridge_stream(bridge));
    return CAIRN_OK;
}

cairn_status fp_subscriber_report(cairn_subscriber *subscriber)
{
    uint64_t before = subscriber->reported, progress = subtree_progress(subscriber);
    bool logged = subscriber->member.rank == 0 && !subscriber->publisher;

    if (subscriber->relay && subscriber->replay.active)
        cm_loop_defer(fp_loop(&subscriber->member), &subscriber->replay.task);
    if (!subscriber->welcome || progress <= before || subscriber->member.fault.status != CAIRN_OK)
        return CAIRN_OK;
    subscriber->reported = progress;
    if (fp_is_dealt(&subscriber->terms))
        retire_turns(subscriber, progress - before, logged);
    else if (logged)
        record(subscriber, before, progress);

    cm_time beyond = subscriber->relay ? subscriber->relay->round_trip : 0;

    return tell(subscriber,
                (fp_signal){.kind = FP_PROGRESS, .step = progress, .count = (uint64_t)beyond});
}

static void report_now(cm_task *task)
{
    cairn_subscriber *subscriber = CM_OWNER(task, cairn_subscriber, report_later);

    fp_member_break(&subscriber->member, fp_subscriber_report(subscriber));
}

/* A successor at another site may be given finished steps again in any case, since the link may
 * have been down. So a run of quick steps is reported together, unless the subscription has a name.
 */
static bool is_in_quick_run(cairn_subscriber *subscriber)
{
    cm_time before = subscriber->finished_at;

    if (!subscriber->member.gateway || subscriber->terms.name[0] || !subscriber->notices.count)
        return false;
    subscriber->finished_at = cm_now();
    return subscriber->finished_at - before < QUICK_STEP;
}

void fp_subscriber_report_step(cairn_subscriber *subscriber)
{
    subscriber->report_later.run = report_now;
    if (is_in_quick_run(subscriber))
        cm_loop_linger(fp_loop(&subscriber->member), &subscriber->report_later);
    else
        report_now(&subscriber->report_later);
}

cairn_status fp_subscriber_tell_leaving(cairn_subscriber *subscriber)
{
    bool has_met_end = subscriber->ended && subscriber->reported == subscriber->announced;

    return fp_signal_to(
        subscriber->publisher,
        (fp_signal){.kind = FP_LEAVING,
                    .status = has_met_end ? CAIRN_END : CAIRN_OK,
                    .subscriber = subscriber->welcome ? subscriber->welcome->subscriber : 0,
                    .step = subscriber->reported,
                    .count = subscriber->forgets});
}

/* The quickest rank asks for all, so that asking is no barrier. */
cairn_status fp_subscriber_demand(cairn_subscriber *subscriber, uint64_t count)
{
    fp_dealt *dealt = &subscriber->dealt;

    dealt->demanded = CM_MAX(dealt->demanded, count);
    if (!subscriber->welcome || subscriber->ended ||
        dealt->demanded <= CM_MAX(dealt->asked, dealt->given))
        return CAIRN_OK;
    dealt->asked = dealt->demanded;
    return tell(subscriber, (fp_signal){.kind = FP_DEMAND, .count = dealt->demanded});
}

/* The publisher may have closed before it heard of the last steps that were finished. */
static void take_place_over(cairn_subscriber *subscriber)
{
    const fp_dealt *dealt = &subscriber->dealt;

    if (!fp_is_shared(&subscriber->terms)) {
        record(subscriber, subscriber->place.first, subscriber->reported);
        return;
    }
    for (size_t i = 0; i < dealt->steps.count; i++)
        fp_place_hold(&subscriber->place, (uintptr_t)cm_queue_at(&dealt->steps, i) - 1);
    for (size_t i = 0; i < CM_MIN(dealt->retired, FP_RECENT); i++)
        record(subscriber, dealt->recent[i] - 1, dealt->recent[i]);
}

cairn_status fp_subscriber_open_place(cairn_subscriber *subscriber, uint64_t first)
{
    const fp_terms *terms = &subscriber->terms;

    return fp_place_open(subscriber->log->dir, terms->name, first, fp_is_shared(terms),
                         &subscriber->place);
}

/* A publisher that closes leaves every subscription its steps, and its place if it has a name. */
static bool was_left_out(const cairn_subscriber *subscriber, const fp_log *log)
{
    const fp_terms *terms = &subscriber->terms;

    return log->card.closed &&
           ((terms->name[0] && !fp_place_peek(log->dir, terms->name, &(uint64_t){0})) ||
            (!fp_is_shared(terms) && subscriber->reported < log->card.first));
}

void fp_subscriber_turn_to_log(cairn_subscriber *subscriber)
{
    const fp_terms *terms = &subscriber->terms;
    fp_log *log = fp_subscriber_log(subscriber);

    if (!log || terms->look || fp_is_lossy(terms))
        return;
    if (was_left_out(subscriber, log)) {
        fp_member_fail(&subscriber->member,
                       cm_fail(CAIRN_EVICTED,
                               "this subscriber has lost channel \"%s\": it was evicted or taken "
                               "over while it was stopped, and the publisher has since closed",
                               subscriber->member.name));
        return;
    }
    if (!terms->name[0] && log->card.closed)
        fp_log_resume(log, 0);
    if (terms->name[0] && fp_subscriber_open_place(subscriber, log->card.first) == CAIRN_OK)
        take_place_over(subscriber);
}

uint64_t fp_subscriber_step_end(const cairn_subscriber *subscriber, uint64_t turn)
{
    const fp_dealt *dealt = &subscriber->dealt;
    uint64_t end = dealt->retired ? dealt->recent[(dealt->retired - 1) % FP_RECENT] : 0;

    if (!fp_is_dealt(&subscriber->terms))
        return turn;
    for (size_t i = 0; i < dealt->steps.count && subscriber->reported + i < turn; i++)
        end = CM_MAX(end, (uintptr_t)cm_queue_at(&dealt->steps, i));
    return end;
}

uint64_t fp_subscriber_logged_reach(cairn_subscriber *subscriber, int rank)
{
    fp_log *log = fp_subscriber_log(subscriber);
    uint64_t end =
        log && log->card.ranks == subscriber->welcome->ranks ? fp_log_rank_end(log, rank) : 0;
    uint64_t reach = subscriber->finished;

    if (!fp_is_dealt(&subscriber->terms))
        return CM_MAX(reach, end);
    while (reach < subscriber->announced &&
           (uintptr_t)cm_queue_at(&subscriber->dealt.steps, reach - subscriber->reported) <= end)
        reach++;
    return reach;
}
