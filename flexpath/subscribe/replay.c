/* The root's making of notices from the log, just as a publisher's feeds would have made them. */
#include "flexpath/subscribe/subscriber.h"

enum {
    STEPS_AHEAD = 16 /* of the slowest rank */
};

static cairn_status add_rank(cairn_subscriber *subscriber, int rank, uint64_t step, uint64_t since)
{
    fp_replay *replay = &subscriber->replay;
    cairn_event *part;

    CM_TRY(fp_log_read(subscriber->log, &replay->cursors[rank], rank, step, since, false,
                       subscriber->member.node, &part));

    cairn_status status =
        fp_joiner_add_part(&replay->joiner, part, (uint64_t)rank, &replay->told[rank]);

    event_release(part);
    return status;
}

/* One that looked at a live run has seen what there was, unless the rest of that was kept. */
static bool has_seen_enough(const cairn_subscriber *subscriber)
{
    const fp_welcome *welcome = subscriber->welcome;

    return subscriber->member.settings.look && welcome->contacts &&
           (!subscriber->log || !fp_log_is_kept(subscriber->log) ||
            subscriber->announced >= welcome->end);
}

/* Gives FP_NO_END if there is no step left for it. A live run that breaks off has not said what its
 * other workers have, so they take no more. */
static cairn_status choose_dealt(cairn_subscriber *subscriber, uint64_t *step)
{
    fp_replay *replay = &subscriber->replay;
    const fp_dealt *dealt = &subscriber->dealt;

    if (!replay->end)
        CM_TRY(fp_log_range(subscriber->log, &replay->first, &replay->end));
    if (fp_is_lossy(&subscriber->terms))
        *step = fp_choose_step(&subscriber->terms, CM_MAX(dealt->last, replay->first), replay->end);
    else if (!subscriber->place.open ||
             (subscriber->welcome->contacts && !subscriber->log->card.closed) ||
             fp_place_claim(&subscriber->place, replay->end, &dealt->steps,
                            !subscriber->welcome->contacts, step) != CAIRN_OK)
        *step = FP_NO_END;
    *step = *step < replay->end ? *step : FP_NO_END;
    return CAIRN_OK;
}

static cairn_status announce(cairn_subscriber *subscriber, fp_notice notice)
{
    fp_replay *replay = &subscriber->replay;
    uint32_t ranks = subscriber->welcome->ranks;
    uint64_t seen = fp_is_dealt(&subscriber->terms)            ? subscriber->dealt.seen
                    : notice.step > subscriber->welcome->first ? notice.step
                                                               : 0;

    if (!replay->cursors)
        CM_TRY(fp_interest_read(&replay->joiner.interest, subscriber->declared.at,
                                subscriber->declared.count));
    if (!replay->cursors)
        replay->cursors = calloc(ranks, sizeof *replay->cursors);
    if (!replay->told)
        replay->told = calloc(ranks, sizeof *replay->told);
    if (!replay->cursors || !replay->told)
        return cm_fail_memory();
    if (notice.step < subscriber->dealt.last)
        memset(replay->told, 0, ranks * sizeof *replay->told);
    fp_joiner_reset(&replay->joiner);
    for (uint32_t rank = 0; rank < ranks; rank++)
        CM_TRY(add_rank(subscriber, (int)rank, notice.step, CM_MIN(seen, notice.step)));
    CM_TRY(fp_joiner_finish(&replay->joiner, &notice));
    return fp_subscriber_take(subscriber, fp_types.notice, &notice);
}

/* CAIRN_END if the log of a run that did not close has no more whole steps. */
static cairn_status announce_next(cairn_subscriber *subscriber)
{
    const fp_log *log = subscriber->log;
    bool usable = log && log->card.ranks == subscriber->welcome->ranks;
    fp_notice notice = {.turn = subscriber->announced, .step = subscriber->announced};

    if (usable && fp_is_dealt(&subscriber->terms))
        CM_TRY(choose_dealt(subscriber, &notice.step));
    notice.ended =
        (log && log->card.closed && notice.step >= log->card.end) || has_seen_enough(subscriber);
    if (notice.ended)
        return fp_subscriber_take(subscriber, fp_types.notice, &notice);
    return usable && notice.step != FP_NO_END ? announce(subscriber, notice) : CAIRN_END;
}

static bool wants_more(const cairn_subscriber *subscriber)
{
    uint64_t slowest = subscriber->relay ? subscriber->finished : subscriber->reported;

    return !subscriber->ended && subscriber->loss.cause.status == CAIRN_OK &&
           subscriber->member.fault.status == CAIRN_OK &&
           subscriber->announced < slowest + STEPS_AHEAD &&
           (!fp_demands(&subscriber->terms) ||
            subscriber->dealt.given < subscriber->dealt.demanded);
}

static void run(cm_task *task)
{
    cairn_subscriber *subscriber = CM_OWNER(task, cairn_subscriber, replay.task);
    fp_replay *replay = &subscriber->replay;
    cairn_status status = CAIRN_OK;

    while (status == CAIRN_OK && wants_more(subscriber))
        status = announce_next(subscriber);
    if (status == CAIRN_OK)
        return;
    if (status == CAIRN_END)
        status = cm_fault_raise(&replay->cause);
    else
        cm_set_error("channel \"%s\" cannot be read further: %s", subscriber->member.name,
                     cairn_last_error());
    fp_member_break(&subscriber->member, fp_loss_report(subscriber, status, replay->rank));
}

void fp_replay_start(cairn_subscriber *subscriber, cairn_status status, int rank)
{
    fp_replay *replay = &subscriber->replay;

    cm_fault_keep(&replay->cause, status);
    replay->rank = rank;
    replay->active = true;
    replay->task.run = run;
    cm_loop_defer(fp_loop(&subscriber->member), &replay->task);
}

void fp_replay_free(cairn_subscriber *subscriber)
{
    fp_replay *replay = &subscriber->replay;

    cm_task_cancel(&replay->task);
    for (uint32_t rank = 0; replay->cursors && rank < subscriber->welcome->ranks; rank++)
        spool_cursor_close(&replay->cursors[rank]);
    free(replay->cursors);
    free(replay->told);
    fp_joiner_free(&replay->joiner);
    cm_fault_clear(&replay->cause);
}
