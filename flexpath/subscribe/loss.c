/* When a publisher rank is lost, the subscriber's ranks agree on one cause and one last step:
 *
 *     TROUBLE up, from whoever notices; LOSS down, with the first cause that the root heard;
 *     REACH up, with the first step that some rank cannot complete; VERDICT down, with that step.
 *
 * No rank starts a step between LOSS and VERDICT.
 *
 * Publisher ranks also hang up on a subscriber that is dismissed, and word of that may still be on
 * its way. So the root first sends a trouble across, and believes it only when it comes back. */
#include "flexpath/subscribe/subscriber.h"

#include <inttypes.h>

/* What the lost rank sent before it went comes by another way than the news, and may lie unread. */
#define LAST_PARCELS (20 * CM_MILLISECOND)

static cairn_status judge(cairn_subscriber *subscriber, uint64_t end, uint64_t end_step)
{
    /* The error depends on whether the run kept its steps. */
    (void)fp_subscriber_log(subscriber);
    subscriber->loss.judged = true;
    subscriber->loss.end = end;
    subscriber->loss.end_step = end_step;
    fp_seek_advance(subscriber);
    return fp_signal_down(&subscriber->member,
                          (fp_signal){.kind = FP_VERDICT, .step = end, .count = end_step});
}

cairn_status fp_loss_advance(cairn_subscriber *subscriber)
{
    const fp_member *member = &subscriber->member;
    fp_loss *loss = &subscriber->loss;

    if (!loss->measured || loss->passed_up)
        return CAIRN_OK;
    for (int i = 0; i < member->child_count; i++) {
        if (!(loss->answered >> i & 1) && !member->children[i].may_leave)
            return CAIRN_OK;
    }
    loss->passed_up = true;
    if (member->rank == 0)
        return judge(subscriber, loss->reach, fp_subscriber_step_end(subscriber, loss->reach));
    return fp_signal_to(member->parent, (fp_signal){.kind = FP_REACH, .step = loss->reach});
}

static void measure_reach(cm_timer *timer)
{
    cairn_subscriber *subscriber = CM_OWNER(timer, cairn_subscriber, loss.timer);
    fp_loss *loss = &subscriber->loss;

    if (!subscriber->closing) {
        uint64_t own = fp_sources_reach(subscriber, loss->rank);

        loss->reach = CM_MIN(CM_MIN(own, loss->stuck_at), loss->reach);
    }
    loss->measured = true;
    fp_member_break(&subscriber->member, fp_loss_advance(subscriber));
}

static cairn_status begin(cairn_subscriber *subscriber, const fp_signal *trouble)
{
    fp_loss *loss = &subscriber->loss;
    fp_signal news = *trouble;

    if (loss->cause.status != CAIRN_OK)
        return CAIRN_OK;
    if (!subscriber->welcome || news.rank < 0 || news.rank >= subscriber->welcome->ranks ||
        fp_raise(&news) == CAIRN_OK)
        return cm_fail(CAIRN_CORRUPT, "it was told of a loss that cannot be");
    cm_fault_keep(&loss->cause, fp_raise(&news));
    news.kind = FP_LOSS;
    news.text = loss->cause.text;
    loss->reach = subscriber->announced;
    loss->rank = (int)news.rank;
    loss->timer.fire = measure_reach;
    cm_timer_start(fp_loop(&subscriber->member), &loss->timer,
                   cm_now() + (subscriber->welcome->contacts ? LAST_PARCELS : 0));
    return fp_signal_down(&subscriber->member, news);
}

/* A rank that refuses a call, when its publisher is known to be lost, has died. */
cairn_status fp_loss_confirm(cairn_subscriber *subscriber)
{
    const cm_fault *doubt = &subscriber->loss.doubt;
    bool died = doubt->status == CAIRN_UNREACHABLE && !subscriber->publisher;

    if (doubt->status == CAIRN_OK)
        return CAIRN_OK;
    return begin(subscriber, &(fp_signal){.status = died ? CAIRN_PEER_LOST : doubt->status,
                                          .rank = subscriber->loss.doubted,
                                          .text = doubt->text});
}

static cairn_status pass_trouble(cairn_subscriber *subscriber, const fp_signal *trouble)
{
    const fp_member *member = &subscriber->member;
    fp_loss *loss = &subscriber->loss;

    if (member->rank > 0)
        return fp_signal_to(member->parent, *trouble);
    if (loss->doubt.status != CAIRN_OK)
        return CAIRN_OK;
    cm_fault_keep(&loss->doubt, fp_raise(trouble));
    loss->doubted = (int)trouble->rank;
    if (!subscriber->publisher || !subscriber->welcome)
        return fp_loss_confirm(subscriber);
    return fp_signal_to(
        subscriber->publisher,
        (fp_signal){.kind = FP_TROUBLE, .subscriber = subscriber->welcome->subscriber});
}

cairn_status fp_loss_report(cairn_subscriber *subscriber, cairn_status status, int rank)
{
    char text[CM_ERROR_MAX];

    memcpy(text, cairn_last_error(), strlen(cairn_last_error()) + 1);
    return pass_trouble(
        subscriber, &(fp_signal){.kind = FP_TROUBLE, .status = status, .rank = rank, .text = text});
}

cairn_status fp_loss_signal(cairn_subscriber *subscriber, const fp_signal *signal, int child)
{
    fp_loss *loss = &subscriber->loss;

    if (child == FP_NO_CHILD && signal->kind == FP_LOSS)
        return begin(subscriber, signal);
    if (child == FP_NO_CHILD && signal->kind == FP_VERDICT && loss->cause.status != CAIRN_OK)
        return judge(subscriber, signal->step, signal->count);
    if (child != FP_NO_CHILD && signal->kind == FP_TROUBLE)
        return pass_trouble(subscriber, signal);
    if (child != FP_NO_CHILD && signal->kind == FP_REACH) {
        loss->reach = CM_MIN(loss->reach, signal->step);
        loss->answered |= 1U << child;
        return fp_loss_advance(subscriber);
    }
    return CAIRN_OK;
}

cairn_status fp_loss_raise(const cairn_subscriber *subscriber)
{
    const fp_loss *loss = &subscriber->loss;
    cairn_status status = cm_fault_raise(&loss->cause);
    bool kept = subscriber->log && fp_log_is_kept(subscriber->log);
    const char *gone = status == CAIRN_PEER_LOST && !kept
                           ? ", and later steps that were only in its memory are gone"
                           : "";

    if (loss->end_step == 0)
        return cm_fail(status, "%s; no step was whole%s", cairn_last_error(), gone);
    return cm_fail(status, "%s; the last whole step was %" PRIu64 "%s", cairn_last_error(),
                   loss->end_step - 1, gone);
}
