/* Closing a publisher, in two waves through its tree:
 *
 *     CLOSED up, when every rank has published its last step; the root lets subscribers finish;
 *     FINISH down, with the steps that are unread; each rank saves its parts of them;
 *     SAVED up; the root seals the log and gives up the name;
 *     DONE down, with the status for all.
 *
 * If the publisher breaks on the way, each rank saves what it has, and the log stays unsealed. */
#include "cm/base/log.h"
#include "flexpath/derive/deploy.h"
#include "flexpath/log.h"
#include "flexpath/publish/publisher.h"

#include <inttypes.h>
#include <stdio.h>

static void count_steps(fp_closing *closing, uint64_t fewest, uint64_t most)
{
    closing->fewest = CM_MIN(closing->fewest, fewest);
    closing->most = CM_MAX(closing->most, most);
}

static cairn_status start_saving(cairn_publisher *publisher)
{
    const fp_closing *closing = &publisher->closing;

    publisher->phase = FP_SAVING;
    publisher->store->retaining = true;
    return fp_signal_down(&publisher->member, (fp_signal){.kind = FP_FINISH,
                                                          .rank = closing->leaves_log,
                                                          .step = closing->first_unread,
                                                          .count = closing->end});
}

static fp_signal outcome_signal(const cairn_publisher *publisher, fp_signal_kind kind)
{
    const cm_fault *outcome = &publisher->closing.outcome;

    return (fp_signal){.kind = kind, .status = outcome->status, .text = outcome->text};
}

static cairn_status be_done(cairn_publisher *publisher)
{
    fp_member *member = &publisher->member;

    publisher->phase = FP_OVER;
    member->parent_may_leave = true;
    for (int i = 0; i < member->child_count; i++)
        member->children[i].may_leave = true;
    return fp_signal_down(member, outcome_signal(publisher, FP_DONE));
}

cairn_status fp_publisher_closing_signal(cairn_publisher *publisher, const fp_signal *signal,
                                         int child)
{
    fp_closing *closing = &publisher->closing;

    if (child != FP_NO_CHILD && signal->kind == FP_CLOSED) {
        count_steps(closing, signal->step, signal->count);
        closing->floor = CM_MAX(closing->floor, signal->subscriber);
        closing->closed |= 1U << child;
    } else if (child != FP_NO_CHILD && signal->kind == FP_SAVED) {
        cm_fault_keep(&closing->outcome, fp_raise(signal));
        closing->saved |= 1U << child;
    } else if (child == FP_NO_CHILD && signal->kind == FP_FINISH) {
        closing->leaves_log = signal->rank;
        closing->first_unread = signal->step;
        closing->end = signal->count;
        return start_saving(publisher);
    } else if (child == FP_NO_CHILD && signal->kind == FP_DONE) {
        cm_fault_keep(&closing->outcome, fp_raise(signal));
        return be_done(publisher);
    }
    return CAIRN_OK;
}

/* What closing waits for: children to do something, or else the parent to reach a phase. */
typedef struct stage {
    cairn_publisher *publisher;
    const unsigned *children;
    fp_phase phase;
    const char *deed;
} stage;

/* The rank that is awaited, or -1. */
static int awaited_rank(const stage *now)
{
    const fp_member *member = &now->publisher->member;

    if (!now->children)
        return now->publisher->phase < now->phase ? 0 : -1;
    for (int i = 0; i < member->child_count; i++) {
        if (!(*now->children >> i & 1))
            return member->children[i].rank;
    }
    return -1;
}

static bool stage_is_over(void *arg)
{
    const stage *now = arg;

    return now->publisher->member.fault.status != CAIRN_OK || awaited_rank(now) < 0;
}

static void describe_stage(void *arg, char *out, size_t size)
{
    const stage *now = arg;

    snprintf(out, size, "publisher rank %d of channel \"%s\"%s to %s", awaited_rank(now),
             now->publisher->member.name, now->children ? ", or a rank that it leads," : "",
             now->deed);
}

/* The root may spend a whole timeout on other ranks and one more on subscribers. */
static cairn_status await(stage now)
{
    fp_member *member = &now.publisher->member;
    double timeout = now.children ? CAIRN_WAIT : 3 * cm_seconds(member->settings.timeout) + 1;

    fp_member_break(member, fp_member_wait(member, stage_is_over, describe_stage, &now, timeout));
    return awaited_rank(&now) < 0 ? CAIRN_OK : cm_fault_raise(&member->fault);
}

static cairn_status agree_on_unread(cairn_publisher *publisher)
{
    fp_member *member = &publisher->member;
    fp_closing *closing = &publisher->closing;

    count_steps(closing, publisher->store->next, publisher->store->next);
    CM_TRY(fp_feeds_advance(publisher));
    /* The root will count on this rank's still having all that it says it has. */
    closing->floor = CM_MAX(closing->floor, publisher->store->floor);
    publisher->store->retaining |= member->rank > 0;
    CM_TRY(await((stage){publisher, &closing->closed, 0, "close"}));
    if (member->rank > 0) {
        CM_TRY(fp_signal_to(member->parent, (fp_signal){.kind = FP_CLOSED,
                                                        .subscriber = closing->floor,
                                                        .step = closing->fewest,
                                                        .count = closing->most}));
        return await((stage){publisher, NULL, FP_SAVING,
                             "see every rank closed and every subscriber finished"});
    }
    CM_TRY(fp_await_subscribers_done(publisher));
    return start_saving(publisher);
}

static cairn_status save_parts(cairn_publisher *publisher)
{
    publisher->store->retaining = true;
    CM_TRY(store_save(publisher->store));
    if (publisher->store->spool.files.count == 0)
        return CAIRN_OK;
    CM_TRY(fp_publisher_save_heritage(publisher));
    CM_TRY(store_sync(publisher->store));
    return publisher->phase < FP_SAVING ? fp_deployments_save(publisher) : CAIRN_OK;
}

static cairn_status save(cairn_publisher *publisher)
{
    const fp_closing *closing = &publisher->closing;

    if (publisher->store->keeping)
        return save_parts(publisher);
    cm_list_each (at, &publisher->marks) {
        if (fp_is_lossy(&fp_mark_at(at)->terms))
            store_move_mark(fp_mark_at(at)->place, closing->first_unread);
    }
    store_consume(publisher->store, CM_MIN(closing->first_unread, publisher->store->next));
    if (!closing->leaves_log) {
        spool_trim(&publisher->store->spool, UINT64_MAX);
        return CAIRN_OK;
    }
    CM_TRY(fp_log_create(publisher->member.path, &publisher->card));
    CM_TRY(fp_publisher_save_heritage(publisher));
    CM_TRY(save_parts(publisher));
    return fp_save_hands(publisher);
}

static cairn_status seal(cairn_publisher *publisher)
{
    const fp_member *member = &publisher->member;
    const fp_closing *closing = &publisher->closing;
    fp_card card = publisher->card;

    if (!closing->leaves_log) {
        cairn_status status = fp_log_remove(member->path);

        return status == CAIRN_NOT_FOUND ? CAIRN_OK : status;
    }
    card.closed = true;
    card.first = publisher->store->keeping ? card.first : closing->first_unread;
    card.end = closing->end;
    card.readers = publisher->store->keeping ? FP_KEPT : closing->readers;
    CM_TRY(fp_ledgers_seal(publisher));
    CM_TRY(fp_deployments_save(publisher));
    CM_TRY(fp_log_seal(publisher->log_name, &card));
    if (card.readers != FP_KEPT && card.readers > 0)
        cm_say("channel \"%s\" has closed with steps %" PRIu64 " to %" PRIu64
               " unread; they are in %s" FP_LOG_SUFFIX,
               member->name, card.first, card.end - 1, member->path);
    return CAIRN_OK;
}

static cairn_status conclude(cairn_publisher *publisher)
{
    fp_member *member = &publisher->member;
    fp_closing *closing = &publisher->closing;
    cairn_status status = save(publisher);

    if (status != CAIRN_OK) {
        cm_set_error("publisher rank %d of channel \"%s\" cannot save its %s steps: %s",
                     member->rank, member->name, publisher->store->keeping ? "kept" : "unread",
                     cairn_last_error());
        cm_fault_keep(&closing->outcome, status);
    }
    CM_TRY(await((stage){publisher, &closing->saved, 0, "save its unread steps"}));
    if (member->rank > 0) {
        CM_TRY(fp_signal_to(member->parent, outcome_signal(publisher, FP_SAVED)));
        return await((stage){publisher, NULL, FP_OVER, "finish closing"});
    }
    if (closing->outcome.status == CAIRN_OK)
        cm_fault_keep(&closing->outcome, seal(publisher));
    if (closing->fewest != closing->most)
        cm_fault_keep(&closing->outcome,
                      cm_fail(CAIRN_INVALID,
                              "the ranks of channel \"%s\" published from %" PRIu64 " to %" PRIu64
                              " steps; only those that all of them published are whole",
                              member->name, closing->fewest, closing->most));
    fp_contact_give_up(member->path, publisher->claim);
    publisher->claim = -1;
    return be_done(publisher);
}

cairn_status fp_publisher_finish(cairn_publisher *publisher)
{
    cm_fault *outcome = &publisher->closing.outcome;

    publisher->phase = FP_CLOSING;

    cairn_status status = cm_fault_raise(&publisher->member.fault);

    if (status == CAIRN_OK)
        status = agree_on_unread(publisher);
    if (status == CAIRN_OK) {
        cm_fault_keep(outcome, conclude(publisher));
    } else {
        cm_fault_keep(outcome, status);
        (void)save_parts(publisher);
    }
    return cm_fault_raise(outcome);
}

/* The steps are saved first, so that subscribers find them when they hear. */
cairn_status fp_publisher_give_up(cairn_publisher *publisher, const char *reason)
{
    fp_member *member = &publisher->member;
    cm_fault outcome = {0};

    cm_fault_keep(&outcome, save_parts(publisher));
    fp_member_fail(
        member,
        cm_fail(CAIRN_PEER_LOST, "publisher rank %d of channel \"%s\" has given up (%s)%s",
                member->rank, member->name, reason,
                outcome.status == CAIRN_OK ? ", and left its unread steps in the log" : ""));
    return cm_fault_hand_over(&outcome);
}
