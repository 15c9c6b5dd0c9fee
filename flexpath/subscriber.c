/* The calls by which a subscriber opens, moves from step to step, and closes. */
#include "flexpath/subscribe/subscriber.h"
#include "flexpath/derive/derived.h"
#include "flexpath/derive/orders.h"
#include "flexpath/gateway/query.h"

#include "flexpath/wants/declare.h"

#include <inttypes.h>
#include <stdio.h>

static void destroy(cairn_subscriber *subscriber)
{
    fp_member *member = &subscriber->member;

    if (member->node)
        cm_loop_lock(fp_loop(member));
    fp_search_stop(subscriber);
    fp_redial_stop(&subscriber->remote.redial);
    fp_seek_stop(subscriber);
    cm_timer_stop(&subscriber->parting.timer);
    cm_task_cancel(&subscriber->report_later);
    fp_fields_free(&subscriber->fields);
    fp_subscriber_forget_run(subscriber);
    fp_book_free(subscriber);
    fp_member_close(member);
    cm_queue_free(&subscriber->notices);
    cm_fault_clear(&subscriber->seek.refusal);
    free((void *)subscriber->contacts.at);
    fp_interest_free(&subscriber->interest);
    free(subscriber->declared.at);
    free(subscriber->needs.at);
    free(subscriber);
}

/* Its ranks go by the same terms, or they would not count the same turns. */
static cairn_status agree_on_terms(cairn_subscriber *subscriber, const cairn_group *group)
{
    const fp_member *member = &subscriber->member;
    const cm_settings *settings = &member->settings;
    fp_terms own = {(uint32_t)settings->flow, (uint32_t)settings->share, settings->every,
                    settings->look, ""};
    cairn_status status = fp_terms_make(own, settings->subscription, &own);
    fp_terms root = own;

    if (status == CAIRN_OK && member->gateway && settings->placement == CM_PLACEMENT_OFFLINE)
        status = cm_fail(CAIRN_INVALID,
                         "placement=offline reads a log, and this one's is at another site");
    if (status != CAIRN_OK)
        cm_set_error("cannot subscribe to channel \"%s\": %s", member->name, cairn_last_error());
    CM_TRY(fp_agree(group, status));
    CM_TRY(fp_broadcast(group, &root, sizeof root));
    if (own.flow != root.flow || own.share != root.share || own.every != root.every ||
        own.look != root.look || strcmp(own.name, root.name) != 0)
        status = cm_fail(CAIRN_INVALID,
                         "subscriber ranks 0 and %d of channel \"%s\" differ in the setting flow, "
                         "every, subscription, share or look",
                         member->rank, member->name);
    cm_loop_lock(fp_loop(member));
    subscriber->terms = own;
    return fp_agree(group, cm_loop_return(fp_loop(member), status));
}

cairn_status cairn_subscribe(const char *name, const cairn_group *group, const char *settings,
                             cairn_subscriber **subscriber)
{
    CM_NEED(subscriber);
    return cairn_subscribe_to(name, group, &(cairn_want){.name = "*"}, 1, settings, subscriber);
}

static cairn_status keep_if_open(cairn_subscriber **subscriber, cairn_status status)
{
    cm_fault outcome = {0};

    if (status == CAIRN_OK)
        return status;
    cm_fault_keep(&outcome, status);
    destroy(*subscriber);
    *subscriber = NULL;
    (void)cm_fault_hand_over(&outcome);
    return status;
}

cairn_status fp_subscriber_open(const char *name, const cairn_group *group, const char *settings,
                                cairn_subscriber **subscriber)
{
    cairn_subscriber *made = *subscriber = calloc(1, sizeof *made);

    if (!made)
        return cm_fail_memory();
    made->loss.stuck_at = FP_NO_END;
    cm_list_init(&made->active);
    cm_list_init(&made->book.all);
    cm_list_init(&made->book.retired);
    return keep_if_open(subscriber, fp_member_open(&made->member, &fp_subscriber_role, name, group,
                                                   settings, false, NULL));
}

static cairn_status declare_and_search(const cairn_group *group, const cairn_want *wants,
                                       size_t count, cairn_subscriber **subscriber)
{
    cairn_subscriber *made = *subscriber;

    CM_TRY(keep_if_open(subscriber, agree_on_terms(made, group)));
    CM_TRY(keep_if_open(subscriber,
                        fp_declare(group, wants, count, &made->interest, &made->declared)));
    cm_loop_lock(fp_loop(&made->member));
    if (made->member.rank == 0)
        fp_search_start(made);
    cm_loop_unlock(fp_loop(&made->member));
    return CAIRN_OK;
}

cairn_status cairn_subscribe_to(const char *name, const cairn_group *group, const cairn_want *wants,
                                size_t count, const char *settings, cairn_subscriber **subscriber)
{
    CM_NEED(subscriber);
    CM_TRY(fp_subscriber_open(name, group, settings, subscriber));
    return declare_and_search(group, wants, count, subscriber);
}

cairn_status fp_subscribe_as_stager(const char *name, const cairn_group *group,
                                    const char *settings, cairn_subscriber **subscriber)
{
    CM_TRY(fp_subscriber_open(name, group, settings, subscriber));
    (*subscriber)->is_stager = true;
    return declare_and_search(group, &(cairn_want){.name = "*"}, 1, subscriber);
}

/* A step that could not be read is not finished, so it stays for a successor. */
void fp_subscriber_finish(cairn_subscriber *subscriber)
{
    fp_member *member = &subscriber->member;
    bool counts = subscriber->in_step && subscriber->loss.stuck_at == FP_NO_END;

    subscriber->in_step = false;
    fp_book_finish_step(subscriber);
    if (subscriber->fields.arena.used > 0)
        fp_fields_finish_step(&subscriber->fields);
    if (!counts)
        return;
    subscriber->finished = subscriber->turn + 1;
    fp_member_break(member, fp_sources_finish_step(subscriber));
    fp_subscriber_report_step(subscriber);
}

bool fp_subscriber_has_news(const cairn_subscriber *subscriber)
{
    if (subscriber->member.fault.status != CAIRN_OK)
        return true;
    if (!fp_orders_are_agreed(subscriber))
        return false;
    if (subscriber->loss.cause.status != CAIRN_OK || subscriber->loss.stuck_at != FP_NO_END)
        return subscriber->loss.judged;
    return subscriber->notices.count > 0;
}

static bool has_news(void *arg)
{
    return fp_subscriber_has_news(arg);
}

static void describe_wait(void *arg, char *out, size_t size)
{
    const cairn_subscriber *subscriber = arg;
    const fp_member *member = &subscriber->member;

    if (fp_redial_describe(subscriber, &subscriber->remote.redial, out, size))
        return;
    if (!subscriber->welcome)
        fp_search_describe(subscriber, out, size);
    else if (subscriber->loss.cause.status != CAIRN_OK)
        snprintf(out, size,
                 "the other subscriber ranks of channel \"%s\" to agree on its last step",
                 member->name);
    else if (!fp_orders_are_agreed(subscriber))
        snprintf(
            out, size,
            "the other subscriber ranks of channel \"%s\" to agree on when a deployment counts",
            member->name);
    else if (fp_is_shared(&subscriber->terms))
        snprintf(out, size, "a step of channel \"%s\", or for the other workers to finish theirs",
                 member->name);
    else
        snprintf(out, size, "step %" PRIu64 " of channel \"%s\"%s",
                 fp_is_lossy(&subscriber->terms)
                     ? fp_choose_step(&subscriber->terms,
                                      CM_MAX(subscriber->dealt.last, subscriber->welcome->first), 0)
                     : subscriber->announced,
                 member->name,
                 member->size > 1 ? ", or for this subscriber's other ranks to catch up" : "");
}

static cairn_status end_of_stream(const cairn_subscriber *subscriber, const fp_notice *notice)
{
    if (notice->uneven && subscriber->member.gateway) {
        char text[CM_ERROR_MAX];

        snprintf(text, sizeof text, "%.*s", (int)CM_MIN(notice->values_size, sizeof text),
                 notice->values_size ? notice->values : "");
        return fp_raise(&(fp_signal){.status = notice->uneven, .text = text});
    }
    if (notice->uneven)
        return cm_fail(CAIRN_PEER_LOST,
                       "publisher rank %u of channel \"%s\" closed after %" PRIu64
                       " steps, while others went on; only those steps are whole",
                       notice->short_rank, subscriber->member.name, notice->step);
    return cm_fail(CAIRN_END, "channel \"%s\" has ended", subscriber->member.name);
}

/* A worker misses no step that went to another. */
static uint64_t count_missed(const cairn_subscriber *subscriber, uint64_t step)
{
    const fp_welcome *welcome = subscriber->welcome;
    uint64_t had = welcome->resumed || subscriber->seek.has_moved ? welcome->first : 0;

    if (fp_is_shared(&subscriber->terms))
        return subscriber->seen ? 0 : welcome->first - had;
    return step - CM_MIN(step, subscriber->seen ? subscriber->seen : had);
}

/* The catalog starts afresh for a worker that is given an earlier step. */
static cairn_status enter_turn(cairn_subscriber *subscriber, const fp_notice *notice)
{
    if (subscriber->seen && notice->step < subscriber->step) {
        fp_catalog_free(&subscriber->catalog);
        subscriber->catalog = (fp_catalog){0};
    }
    CM_TRY(fp_catalog_apply(&subscriber->catalog, subscriber->welcome->ranks, &subscriber->interest,
                            notice));
    CM_TRY(fp_book_enter_turn(subscriber, notice));
    if (!notice->subscriber && !subscriber->in_log)
        fp_sources_turn_to_log(subscriber);
    subscriber->turn = notice->turn;
    subscriber->in_step = true;
    if (notice->dropped)
        return CAIRN_OK;
    subscriber->step = notice->step;
    subscriber->since = CM_MIN(subscriber->seen, notice->step);
    subscriber->missed = count_missed(subscriber, notice->step);
    subscriber->seen = CM_MAX(subscriber->seen, notice->step + 1);
    subscriber->taken++;
    return CAIRN_OK;
}

static cairn_status next_turn(cairn_subscriber *subscriber, double timeout)
{
    fp_member *member = &subscriber->member;
    const fp_loss *loss = &subscriber->loss;

    fp_subscriber_finish(subscriber);
    if (fp_demands(&subscriber->terms))
        fp_member_break(member, fp_subscriber_demand(subscriber, subscriber->taken + 1));
    if (has_news(subscriber))
        cm_loop_attend(fp_loop(member));
    CM_TRY(fp_member_wait(member, has_news, describe_wait, subscriber, timeout));
    CM_TRY(cm_fault_raise(&member->fault));
    if (loss->judged && (subscriber->finished >= loss->end || loss->stuck_at != FP_NO_END ||
                         !subscriber->notices.count))
        return fp_loss_raise(subscriber);

    const cairn_event *event = cm_queue_at(&subscriber->notices, 0);
    const fp_notice *notice = event->record;

    if (notice->ended)
        return end_of_stream(subscriber, notice);
    fp_member_break(member, enter_turn(subscriber, notice));
    event_release(cm_queue_pop(&subscriber->notices));
    return cm_fault_raise(&member->fault);
}

/* It goes through empty turns, which share the timeout. */
cairn_status fp_subscriber_next(cairn_subscriber *subscriber, double timeout)
{
    uint64_t taken = subscriber->taken;
    cm_time limit = cm_timeout(timeout, subscriber->member.settings.timeout);
    cm_time due = fp_is_lossy(&subscriber->terms) ? cm_after(cm_now(), limit) : CM_FOREVER;

    CM_TRY(next_turn(subscriber, timeout));
    while (subscriber->taken == taken)
        CM_TRY(next_turn(subscriber,
                         due == CM_FOREVER ? timeout : cm_seconds(CM_MAX(due - cm_now(), 0))));
    return CAIRN_OK;
}

static bool seek_is_answered(void *arg)
{
    const cairn_subscriber *subscriber = arg;

    return subscriber->member.fault.status != CAIRN_OK ||
           (subscriber->seek.answered &&
            (subscriber->seek.refusal.status != CAIRN_OK || has_news(arg)));
}

static void describe_seek(void *arg, char *out, size_t size)
{
    const cairn_subscriber *subscriber = arg;

    if (!subscriber->welcome || subscriber->seek.answered)
        describe_wait(arg, out, size);
    else if (subscriber->seek.check)
        fp_query_describe(subscriber->seek.check, subscriber->member.name, out, size);
    else
        snprintf(out, size, "the other subscriber ranks of channel \"%s\" to seek step %" PRIu64,
                 subscriber->member.name, subscriber->seek.step);
}

static cairn_status complete_seek(cairn_subscriber *subscriber, double timeout)
{
    CM_TRY(
        fp_member_wait(&subscriber->member, seek_is_answered, describe_seek, subscriber, timeout));
    subscriber->seek.unfinished = false;
    CM_TRY(cm_fault_raise(&subscriber->member.fault));
    CM_TRY(cm_fault_raise(&subscriber->seek.refusal));
    return fp_subscriber_next(subscriber, timeout);
}

static cairn_status seek_step(cairn_subscriber *subscriber, uint64_t step, double timeout)
{
    fp_seek *seek = &subscriber->seek;

    if (fp_is_dealt(&subscriber->terms))
        return cm_fail(CAIRN_INVALID,
                       "a subscriber of channel \"%s\" with flow, every or share is given its "
                       "steps, and cannot seek",
                       subscriber->member.name);
    if (seek->unfinished && seek->step != step)
        return cm_fail(CAIRN_INVALID,
                       "the seek to step %" PRIu64 " of channel \"%s\" must be completed first",
                       seek->step, subscriber->member.name);
    if (!seek->unfinished) {
        fp_subscriber_finish(subscriber);
        fp_member_break(&subscriber->member, fp_subscriber_report(subscriber));
        seek->unfinished = true;
        seek->step = step;
        fp_seek_ask(subscriber, step);
    }
    return complete_seek(subscriber, timeout);
}

cairn_status cairn_seek_step(cairn_subscriber *subscriber, uint64_t step, double timeout)
{
    CM_NEED(subscriber);
    CM_TRY(cm_loop_enter(fp_loop(&subscriber->member)));
    return cm_loop_return(fp_loop(&subscriber->member), seek_step(subscriber, step, timeout));
}

static bool has_run(void *arg)
{
    const cairn_subscriber *subscriber = arg;

    return subscriber->member.fault.status != CAIRN_OK || subscriber->welcome;
}

static cairn_status await_run(cairn_subscriber *subscriber, double timeout, char *run, size_t size)
{
    CM_TRY(fp_member_wait(&subscriber->member, has_run, describe_wait, subscriber, timeout));
    CM_TRY(cm_fault_raise(&subscriber->member.fault));
    snprintf(run, size, "%s", subscriber->welcome->run);
    return CAIRN_OK;
}

static cairn_status ask_kept_steps(cairn_subscriber *subscriber, double timeout, uint64_t *first,
                                   uint64_t *end)
{
    cm_time due = cm_after(cm_now(), cm_timeout(timeout, subscriber->member.settings.timeout));

    CM_TRY(fp_member_wait(&subscriber->member, has_run, describe_wait, subscriber, timeout));
    CM_TRY(cm_fault_raise(&subscriber->member.fault));
    return fp_ask_kept_steps(subscriber,
                             due == CM_FOREVER ? timeout : cm_seconds(CM_MAX(due - cm_now(), 0)),
                             first, end);
}

cairn_status cairn_kept_steps(cairn_subscriber *subscriber, double timeout, uint64_t *first,
                              uint64_t *end)
{
    char run[sizeof subscriber->search.only];

    CM_NEED(subscriber && first && end);
    CM_TRY(cm_loop_enter(fp_loop(&subscriber->member)));
    if (subscriber->member.gateway)
        return cm_loop_return(fp_loop(&subscriber->member),
                              ask_kept_steps(subscriber, timeout, first, end));
    CM_TRY(cm_loop_return(fp_loop(&subscriber->member),
                          await_run(subscriber, timeout, run, sizeof run)));
    return fp_kept_steps(subscriber->member.path, subscriber->member.name, run, first, end);
}

cairn_status cairn_next_step(cairn_subscriber *subscriber, double timeout)
{
    CM_NEED(subscriber);
    CM_TRY(cm_loop_enter(fp_loop(&subscriber->member)));
    return cm_loop_return(fp_loop(&subscriber->member),
                          subscriber->seek.unfinished ? complete_seek(subscriber, timeout)
                                                      : fp_subscriber_next(subscriber, timeout));
}

cairn_status cairn_finish_step(cairn_subscriber *subscriber)
{
    CM_NEED(subscriber);
    CM_TRY(fp_check_in_step(subscriber));
    CM_TRY(cm_loop_enter(fp_loop(&subscriber->member)));
    fp_subscriber_finish(subscriber);
    return cm_loop_return(fp_loop(&subscriber->member), cm_fault_raise(&subscriber->member.fault));
}

static int open_child(const fp_member *member)
{
    for (int i = 0; i < member->child_count; i++) {
        if (!member->children[i].may_leave)
            return member->children[i].rank;
    }
    return FP_NO_CHILD;
}

static bool children_have_closed(void *arg)
{
    const fp_member *member = arg;

    return member->fault.status != CAIRN_OK || open_child(member) == FP_NO_CHILD;
}

static void describe_children(void *arg, char *out, size_t size)
{
    const fp_member *member = arg;

    snprintf(out, size, "subscriber rank %d of channel \"%s\", or a rank that it leads, to close",
             open_child(member), member->name);
}

static bool parent_is_told(void *arg)
{
    const fp_member *member = arg;
    const cm_stream *stream = bridge_stream(member->parent);

    return !stream || (!member->parent->first && cm_stream_ready(stream));
}

static void describe_parent(void *arg, char *out, size_t size)
{
    const fp_member *member = arg;

    snprintf(out, size, "subscriber rank %d of channel \"%s\" to make room for word of our closing",
             member->parent_rank, member->name);
}

/* A rank stays until its children have closed, since their notices come through it; and until its
 * own word is on its way, without which its parent would take it for dead. */
static cairn_status leave(cairn_subscriber *subscriber)
{
    fp_member *member = &subscriber->member;

    subscriber->closing = true;
    fp_subscriber_note_closing(subscriber);
    fp_seek_advance(subscriber);
    CM_TRY(fp_subscriber_report(subscriber));
    CM_TRY(fp_member_wait(member, children_have_closed, describe_children, member, CAIRN_WAIT));
    if (member->rank == 0 && member->gateway)
        return fp_remote_leave(subscriber);
    if (subscriber->forgets)
        return fp_subscriber_tell_leaving(subscriber);
    member->parent_may_leave = true;
    CM_TRY(
        fp_signal_to(member->parent, (fp_signal){.kind = FP_CLOSED, .step = subscriber->reported}));
    return fp_member_wait(member, parent_is_told, describe_parent, member, CAIRN_WAIT);
}

cairn_status cairn_subscriber_close(cairn_subscriber *subscriber)
{
    cm_fault outcome = {0};

    if (!subscriber || cm_loop_enter(fp_loop(&subscriber->member)) != CAIRN_OK)
        return CAIRN_OK;
    cm_fault_keep(&outcome, leave(subscriber));
    cm_loop_unlock(fp_loop(&subscriber->member));
    destroy(subscriber);
    return cm_fault_hand_over(&outcome);
}

cairn_node *cairn_subscriber_node(cairn_subscriber *subscriber)
{
    return subscriber->member.node;
}
