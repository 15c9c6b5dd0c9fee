/* Seeking is joining the same run again, at another step:
 *
 *     SEEK up, once every rank of a subtree has asked; the root checks that the step is kept;
 *     SOUGHT down, at which each rank forgets the run; then a welcome, as for a late subscriber.
 *
 * Until SOUGHT a rank goes on as before, since those that it leads may still be reading. Nothing
 * of the old stream can follow SOUGHT down, or SEEK up. */
#include "flexpath/subscribe/subscriber.h"

#include "flexpath/gateway/query.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    OWN_BIT = FP_FANOUT
};

/* The caller closes `*log`, whatever the status. */
static cairn_status open_kept(const char *path, const char *name, const char *run, fp_log **log)
{
    cairn_status status = fp_log_open(path, run, log);

    if (status == CAIRN_NOT_FOUND || (status == CAIRN_OK && !fp_log_is_kept(*log)))
        return cm_fail(CAIRN_NOT_FOUND,
                       "run %s of channel \"%s\" has no kept steps; its publisher needs keep=on",
                       run, name);
    return status;
}

cairn_status fp_kept_steps(const char *path, const char *name, const char *run, uint64_t *first,
                           uint64_t *end)
{
    fp_log *log = NULL;
    cairn_status status = open_kept(path, name, run, &log);

    if (status == CAIRN_OK)
        status = fp_log_extent(log, first, end);
    fp_log_close(log);
    return status;
}

/* A whole step can be sought even if one before it has been lost. */
static cairn_status check_kept(fp_log *log, const char *name, uint64_t step)
{
    uint64_t first, end = 0;
    bool lost = log->card.closed && step >= log->card.first && step < log->card.end;

    if (step >= log->card.first)
        CM_TRY(fp_log_extent_from(log, step, &end));
    if (step < end)
        return CAIRN_OK;
    CM_TRY(fp_log_extent(log, &first, &end));
    if (first == end)
        return cm_fail(CAIRN_NOT_FOUND, "channel \"%s\" has kept no whole step", name);
    return cm_fail(
        CAIRN_NOT_FOUND,
        "channel \"%s\" has kept steps %" PRIu64 " to %" PRIu64 ", so no step %" PRIu64 "%s", name,
        first, end - 1, step, lost ? "; a file of its log is missing or cut short" : "");
}

cairn_status fp_check_kept(const char *path, const char *name, const char *run, uint64_t step)
{
    fp_log *log = NULL;
    cairn_status status = open_kept(path, name, run, &log);

    if (status == CAIRN_OK)
        status = check_kept(log, name, step);
    fp_log_close(log);
    return status;
}

/* The log of a channel at another site is the gateway's to look at. */
static cairn_status ask_gateway(cairn_subscriber *subscriber, fp_query_kind kind, cm_task *then,
                                fp_query **query)
{
    const fp_member *member = &subscriber->member;
    fp_query_spec spec = {member->gateway, member->path, kind, FP_LOOK_LIMIT, true, then};
    parcel asked = fp_query_request(member->name);

    parcel_put_text(&asked, subscriber->welcome->run);
    if (kind == FP_ASK_STEP)
        parcel_put_number(&asked, subscriber->seek.least);
    return fp_query_start(member->node, &spec, &asked, query);
}

static bool has_extent(void *arg)
{
    return fp_query_is_over(((const cairn_subscriber *)arg)->seek.extent);
}

static void describe_extent(void *arg, char *out, size_t size)
{
    const cairn_subscriber *subscriber = arg;

    fp_query_describe(subscriber->seek.extent, subscriber->member.name, out, size);
}

/* The question outlasts a call that times out, so that one with no time to wait gets there. */
cairn_status fp_ask_kept_steps(cairn_subscriber *subscriber, double timeout, uint64_t *first,
                               uint64_t *end)
{
    fp_seek *seek = &subscriber->seek;
    parcel in;

    if (seek->extent_for != subscriber->taken)
        fp_query_drop(&seek->extent);
    seek->extent_for = subscriber->taken;
    if (!seek->extent)
        CM_TRY(ask_gateway(subscriber, FP_ASK_KEPT, NULL, &seek->extent));
    CM_TRY(fp_member_wait(&subscriber->member, has_extent, describe_extent, subscriber, timeout));

    cairn_status status = fp_query_finish(&seek->extent, &in);

    if (status == CAIRN_OK) {
        *first = parcel_take_number(&in);
        *end = parcel_take_number(&in);
    }
    return fp_query_conclude(&in, status);
}

static cairn_status check_step(cairn_subscriber *subscriber)
{
    fp_seek *seek = &subscriber->seek;
    const fp_member *member = &subscriber->member;

    if (seek->check)
        return fp_query_finish(&seek->check, NULL);
    if (seek->least != seek->most)
        return cm_fail(CAIRN_INVALID,
                       "the ranks of a subscriber of channel \"%s\" must seek one step, not both "
                       "%" PRIu64 " and %" PRIu64,
                       member->name, seek->least, seek->most);
    return fp_check_kept(member->path, member->name, subscriber->welcome->run, seek->least);
}

/* A refusal's reason is this thread's last error. */
static cairn_status answer(cairn_subscriber *subscriber, cairn_status status)
{
    fp_seek *seek = &subscriber->seek;

    cm_fault_clear(&seek->refusal);
    cm_fault_keep(&seek->refusal, status);
    seek->asked = 0;
    seek->passed_up = false;
    seek->answered = true;
    if (status == CAIRN_OK) {
        seek->has_moved = true;
        fp_subscriber_forget_run(subscriber);
    }
    return fp_signal_down(
        &subscriber->member,
        (fp_signal){.kind = FP_SOUGHT, .status = status, .text = seek->refusal.text});
}

static cairn_status decide(cairn_subscriber *subscriber)
{
    fp_search *search = &subscriber->search;
    cairn_status status = check_step(subscriber);

    if (status != CAIRN_OK)
        return answer(subscriber, status);
    snprintf(search->only, sizeof search->only, "%s", subscriber->welcome->run);
    search->former = subscriber->welcome->subscriber;
    search->was_live |= subscriber->welcome->contacts != NULL;
    search->from = subscriber->seek.least;
    if (subscriber->member.gateway)
        CM_TRY(fp_subscriber_tell_leaving(subscriber));
    CM_TRY(answer(subscriber, CAIRN_OK));
    fp_search_resume(subscriber);
    return CAIRN_OK;
}

/* A rank that has closed is not waited for. An agreement on a loss is let finish, so that none of
 * its signals is left on the way. */
static bool is_ready(const cairn_subscriber *subscriber)
{
    const fp_member *member = &subscriber->member;
    const fp_seek *seek = &subscriber->seek;

    for (int i = 0; i < member->child_count; i++) {
        if (!(seek->asked >> i & 1) && !member->children[i].may_leave)
            return false;
    }
    return seek->asked && !seek->passed_up && (seek->asked >> OWN_BIT & 1 || subscriber->closing) &&
           subscriber->welcome && member->fault.status == CAIRN_OK &&
           (subscriber->loss.cause.status == CAIRN_OK || subscriber->loss.judged);
}

static void run(cm_task *task)
{
    cairn_subscriber *subscriber = CM_OWNER(task, cairn_subscriber, seek.task);
    fp_member *member = &subscriber->member;
    fp_seek *seek = &subscriber->seek;
    fp_signal wish = {.kind = FP_SEEK, .step = seek->least, .count = seek->most};

    if (!is_ready(subscriber) || (seek->check && !fp_query_is_over(seek->check)))
        return;
    if (member->rank == 0 && member->gateway && !seek->check && seek->least == seek->most) {
        fp_member_break(member, ask_gateway(subscriber, FP_ASK_STEP, task, &seek->check));
        return;
    }
    seek->passed_up = true;
    fp_member_break(member, member->rank ? fp_signal_to(member->parent, wish) : decide(subscriber));
}

void fp_seek_advance(cairn_subscriber *subscriber)
{
    subscriber->seek.task.run = run;
    if (subscriber->seek.asked)
        cm_loop_defer(fp_loop(&subscriber->member), &subscriber->seek.task);
}

void fp_seek_stop(cairn_subscriber *subscriber)
{
    fp_query_drop(&subscriber->seek.check);
    fp_query_drop(&subscriber->seek.extent);
    cm_task_cancel(&subscriber->seek.task);
}

static void count_wish(cairn_subscriber *subscriber, int bit, uint64_t least, uint64_t most)
{
    fp_seek *seek = &subscriber->seek;

    seek->least = seek->asked ? CM_MIN(seek->least, least) : least;
    seek->most = seek->asked ? CM_MAX(seek->most, most) : most;
    seek->asked |= 1U << bit;
    fp_seek_advance(subscriber);
}

void fp_seek_ask(cairn_subscriber *subscriber, uint64_t step)
{
    subscriber->seek.answered = false;
    count_wish(subscriber, OWN_BIT, step, step);
}

cairn_status fp_seek_signal(cairn_subscriber *subscriber, const fp_signal *signal, int child)
{
    if (child != FP_NO_CHILD && signal->kind == FP_SEEK)
        count_wish(subscriber, child, signal->step, signal->count);
    else if (child == FP_NO_CHILD && signal->kind == FP_SOUGHT && subscriber->seek.passed_up)
        return answer(subscriber, fp_raise(signal));
    return CAIRN_OK;
}
