/* What a subscriber rank does when it hears from its tree or from the publisher. */
#include "ffs/hash.h"
#include "flexpath/derive/derived.h"
#include "flexpath/derive/orders.h"

#include <inttypes.h>

static cairn_subscriber *subscriber_of(fp_member *member)
{
    return CM_OWNER(member, cairn_subscriber, member);
}

fp_log *fp_subscriber_log(cairn_subscriber *subscriber)
{
    if (!subscriber->log && !subscriber->member.gateway)
        (void)fp_log_open(subscriber->member.path, subscriber->welcome->run, &subscriber->log);
    return subscriber->log;
}

void fp_subscriber_forget_run(cairn_subscriber *subscriber)
{
    fp_replay_free(subscriber);
    fp_book_forget_run(subscriber);
    fp_sources_close(subscriber);
    fp_drop(&subscriber->publisher);
    while (subscriber->notices.count)
        event_release(cm_queue_pop(&subscriber->notices));
    event_release(subscriber->welcome_event);
    fp_place_close(&subscriber->place);
    cm_queue_free(&subscriber->dealt.steps);
    fp_log_close(subscriber->log);
    fp_catalog_free(&subscriber->catalog);
    cm_fault_clear(&subscriber->loss.doubt);
    cm_timer_stop(&subscriber->loss.timer);
    cm_fault_clear(&subscriber->loss.cause);
    cm_list_init(&subscriber->active);
    subscriber->replay = (fp_replay){0};
    subscriber->sources = NULL;
    subscriber->welcome_event = NULL;
    subscriber->welcome = NULL;
    subscriber->contacts.count = 0;
    subscriber->log = NULL;
    subscriber->catalog = (fp_catalog){0};
    subscriber->loss = (fp_loss){.stuck_at = FP_NO_END};
    subscriber->ended = subscriber->in_log = false;
    subscriber->seen = 0;
}

static cairn_status index_contacts(cairn_subscriber *subscriber, const fp_welcome *welcome)
{
    const char *line = welcome->contacts, *end;

    for (size_t left = welcome->contacts_size; line && (end = memchr(line, '\n', left));) {
        CM_TRY(CM_PUSH(&subscriber->contacts, line));
        left -= (size_t)(end + 1 - line);
        line = end + 1;
    }
    if (!welcome->run || !welcome->stone || welcome->ranks == 0 || welcome->ranks > FP_MAX_RANKS ||
        (line && subscriber->contacts.count != welcome->ranks))
        return cm_fail(CAIRN_CORRUPT, "the publisher's welcome is malformed");
    return CAIRN_OK;
}

static cairn_status take_welcome(cairn_subscriber *subscriber, cairn_event *event)
{
    fp_member *member = &subscriber->member;

    if (subscriber->welcome_event)
        return cm_fail(CAIRN_CORRUPT, "it was welcomed twice");
    CM_TRY(event_retain(event, &subscriber->welcome_event));

    const fp_welcome *welcome = subscriber->welcome_event->record;

    CM_TRY(index_contacts(subscriber, welcome));
    subscriber->sources = calloc(welcome->ranks, sizeof(fp_source *));
    if (!subscriber->sources)
        return cm_fail_memory();
    subscriber->welcome = welcome;
    if (welcome->is_over && member->rank == 0)
        fp_search_say_is_over(member, welcome);
    subscriber->announced = subscriber->finished = subscriber->reported = welcome->first;
    for (int i = 0; i < member->child_count; i++)
        subscriber->child_finished[i] = welcome->first;
    fp_search_stop(subscriber);
    fp_seek_advance(subscriber);
    CM_TRY(fp_send_down(member, fp_types.welcome, welcome));
    CM_TRY(fp_subscriber_demand(subscriber, 0));
    return welcome->contacts && welcome->ranks == 1 && member->size == 1
               ? fp_source_prime(subscriber, 0)
               : CAIRN_OK;
}

static cairn_status note_dealt(fp_dealt *dealt, const fp_notice *notice)
{
    CM_TRY(cm_queue_push(&dealt->steps, CM_AS_POINTER(notice->dropped ? 0 : notice->step + 1)));
    dealt->last = notice->step + 1;
    if (!notice->dropped) {
        dealt->given++;
        dealt->seen = CM_MAX(dealt->seen, dealt->last);
    }
    return CAIRN_OK;
}

static cairn_status take_notice(cairn_subscriber *subscriber, cairn_event *event)
{
    const fp_notice *notice = event->record;
    cairn_event *kept;

    /* A gateway tells of the end again when it is called again. */
    if (subscriber->loss.cause.status != CAIRN_OK || (subscriber->ended && notice->ended))
        return CAIRN_OK;
    if (!subscriber->welcome || subscriber->ended || notice->turn != subscriber->announced)
        return cm_fail(CAIRN_CORRUPT, "step %" PRIu64 " was announced out of turn", notice->step);
    if (subscriber->member.gateway && notice->turn == subscriber->welcome->first)
        subscriber->remote.first_layouts = ffs_hash(notice->layouts, notice->layouts_size);
    if (fp_is_dealt(&subscriber->terms) && !notice->ended)
        CM_TRY(note_dealt(&subscriber->dealt, notice));
    CM_TRY(event_retain(event, &kept));
    if (cm_queue_push(&subscriber->notices, kept) != CAIRN_OK) {
        event_release(kept);
        return CAIRN_NO_MEMORY;
    }
    subscriber->ended = notice->ended;
    subscriber->announced += !notice->ended;
    return fp_send_down(&subscriber->member, fp_types.notice, notice);
}

cairn_status fp_subscriber_take(cairn_subscriber *subscriber, const cairn_type *type,
                                const void *record)
{
    cairn_event event = {.node = subscriber->member.node, .type = type, .record = record};
    cairn_status status = type == fp_types.welcome ? take_welcome(subscriber, &event)
                          : type == fp_types.order ? fp_orders_take(subscriber, &event)
                                                   : take_notice(subscriber, &event);

    event_return(&event);
    return status;
}

/* The live stream has stopped. Its publisher may have left the rest in the log. */
static void lose_publisher(cairn_subscriber *subscriber, cairn_status status, int rank)
{
    cm_fault cause = {0};

    cm_fault_keep(&cause, status);
    fp_drop(&subscriber->publisher);
    fp_subscriber_turn_to_log(subscriber);
    if (!subscriber->ended)
        fp_replay_start(subscriber, cm_fault_raise(&cause), rank);
    cm_fault_clear(&cause);
    fp_member_break(&subscriber->member, fp_loss_confirm(subscriber));
}

static cairn_status from_child(cairn_subscriber *subscriber, const fp_signal *signal, int child)
{
    if (signal->kind == FP_DEMAND)
        return fp_subscriber_demand(subscriber, signal->count);
    if (signal->kind != FP_PROGRESS && signal->kind != FP_CLOSED)
        return fp_loss_signal(subscriber, signal, child);
    /* One that gives up on a seek and closes may tell of the steps before that. */
    if (signal->step <= subscriber->announced)
        subscriber->child_finished[child] = CM_MAX(subscriber->child_finished[child], signal->step);
    else if (!subscriber->seek.has_moved)
        return cm_fail(CAIRN_CORRUPT, "a rank finished a step that had not been announced");
    if (signal->kind == FP_CLOSED) {
        subscriber->member.children[child].may_leave = true;
        fp_subscriber_note_closing(subscriber);
        fp_seek_advance(subscriber);
        CM_TRY(fp_loss_advance(subscriber));
        CM_TRY(fp_orders_advance(subscriber));
    }
    return fp_subscriber_report(subscriber);
}

static cairn_status from_publisher(cairn_subscriber *subscriber, const fp_signal *signal)
{
    fp_member *member = &subscriber->member;
    const fp_welcome *welcome = subscriber->welcome;
    cairn_status status = fp_raise(signal);

    subscriber->remote.has_left |= signal->kind == FP_DONE;
    if (status == CAIRN_OK)
        return signal->kind == FP_TROUBLE ? fp_loss_confirm(subscriber) : CAIRN_OK;
    if (signal->kind == FP_DISMISSED || !welcome || member->gateway)
        fp_member_fail(member, cm_fail(status, "%s channel \"%s\": %s",
                                       welcome ? "this subscriber has lost" : "cannot subscribe to",
                                       member->name, cairn_last_error()));
    else if (signal->kind == FP_BROKEN && signal->rank >= 0 && signal->rank < welcome->ranks)
        lose_publisher(subscriber, CAIRN_PEER_LOST, (int)signal->rank);
    return CAIRN_OK;
}

static cairn_status on_signal(fp_member *member, const fp_signal *signal, cairn_stone *from)
{
    cairn_subscriber *subscriber = subscriber_of(member);
    int child = fp_child_at(member, from);

    if (from->context) {
        fp_source_signal(from, signal);
        return CAIRN_OK;
    }
    if (signal->kind == FP_URGENT) {
        subscriber->urgent_before = CM_MAX(subscriber->urgent_before, signal->step);
        return child == FP_NO_CHILD ? fp_signal_down(member, *signal) : CAIRN_OK;
    }
    if ((signal->kind == FP_SEEK || signal->kind == FP_SOUGHT) &&
        (child != FP_NO_CHILD || from == member->parent))
        return fp_seek_signal(subscriber, signal, child);
    if ((signal->kind == FP_BEGUN && child != FP_NO_CHILD) ||
        (signal->kind == FP_CHANGE && from == member->parent))
        return fp_orders_signal(subscriber, signal, child);
    if (child != FP_NO_CHILD)
        return from_child(subscriber, signal, child);
    if (from == member->parent)
        return fp_loss_signal(subscriber, signal, FP_NO_CHILD);
    return from == subscriber->publisher ? from_publisher(subscriber, signal) : CAIRN_OK;
}

static cairn_status on_event(fp_member *member, cairn_event *event)
{
    cairn_subscriber *subscriber = subscriber_of(member);
    uint64_t type = event->type->id;

    if (event->origin->context)
        return fp_source_parcel(subscriber, event);
    if (event->origin != (member->rank ? member->parent : subscriber->publisher))
        return CAIRN_OK;
    if (type == fp_types.notice->id)
        return take_notice(subscriber, event);
    if (type == fp_types.order->id)
        return fp_orders_take(subscriber, event);
    if (type != fp_types.welcome->id)
        return cm_fail(CAIRN_UNSUPPORTED, "its publisher has another version of Cairn's protocol");
    if (member->rank > 0)
        return take_welcome(subscriber, event);

    fp_welcome welcome = *(const fp_welcome *)event->record;

    fp_redial_stop(&subscriber->remote.redial);
    if (member->gateway && subscriber->welcome)
        return CAIRN_OK;
    if (member->gateway && (welcome.ranks != 1 || !welcome.contacts))
        return cm_fail(CAIRN_CORRUPT, "the gateway's welcome is malformed");
    welcome.transport = bridge_transport(event->origin)->name;
    return fp_subscriber_take(subscriber, fp_types.welcome, &welcome);
}

static void on_hangup(fp_member *member, cairn_stone *bridge, cairn_status status)
{
    cairn_subscriber *subscriber = subscriber_of(member);

    if (bridge->context)
        fp_source_hangup(bridge, status);
    else if (bridge == subscriber->publisher && member->gateway)
        fp_remote_hangup(subscriber, status);
    else if (bridge == subscriber->publisher && !subscriber->welcome)
        fp_search_hangup(subscriber, status);
    else if (bridge == subscriber->publisher)
        lose_publisher(subscriber,
                       cm_fail(CAIRN_PEER_LOST, "publisher rank 0 of channel \"%s\" has died (%s)",
                               member->name, cairn_last_error()),
                       0);
}

/* Leaving lets the publisher go on, and a successor start at the first unfinished step. */
static void on_broken(fp_member *member)
{
    cairn_subscriber *subscriber = subscriber_of(member);

    fp_search_stop(subscriber);
    fp_redial_stop(&subscriber->remote.redial);
    fp_drop(&subscriber->publisher);
    fp_place_close(&subscriber->place);
}

const fp_role fp_subscriber_role = {"subscriber", on_signal, on_event, on_hangup, on_broken, true};
