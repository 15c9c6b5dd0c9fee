/* An order counts from the earliest turn that no rank has begun, however many have been announced:
 *
 *     the order down, at which each rank stops beginning turns;
 *     BEGUN up, with the first turn that a subtree has not begun; CHANGE down, with the latest.
 *
 * One that comes before any notice needs no agreement. */
#include "flexpath/derive/orders.h"

#include "ffs/file.h"

static cairn_status agree(cairn_subscriber *subscriber, fp_pending *pending, uint64_t turn)
{
    pending->turn = turn;
    pending->agreed = true;
    return fp_signal_down(&subscriber->member,
                          (fp_signal){.kind = FP_CHANGE, .step = turn, .count = pending->number});
}

static bool is_answered(const fp_member *member, const fp_pending *pending)
{
    for (int i = 0; i < member->child_count; i++) {
        if (!(pending->answered >> i & 1) && !member->children[i].may_leave)
            return false;
    }
    return true;
}

cairn_status fp_orders_advance(cairn_subscriber *subscriber)
{
    const fp_member *member = &subscriber->member;

    for (size_t i = 0; i < subscriber->book.pending.count; i++) {
        fp_pending *next = &subscriber->book.pending.at[i];
        fp_signal begun = {.kind = FP_BEGUN, .step = next->turn, .count = next->number};

        if (next->passed_up || !is_answered(member, next))
            continue;
        next->passed_up = true;
        CM_TRY(member->rank ? fp_signal_to(member->parent, begun)
                            : agree(subscriber, next, next->turn));
    }
    return CAIRN_OK;
}

static uint64_t first_unbegun(const cairn_subscriber *subscriber)
{
    const cairn_event *next =
        subscriber->notices.count ? cm_queue_at(&subscriber->notices, 0) : NULL;

    return next ? ((const fp_notice *)next->record)->turn : subscriber->announced;
}

cairn_status fp_orders_take(cairn_subscriber *subscriber, cairn_event *event)
{
    fp_member *member = &subscriber->member;
    fp_book *book = &subscriber->book;

    if (!subscriber->welcome)
        return cm_fail(CAIRN_CORRUPT, "a derivation was deployed before its welcome");
    if (member->rank == 0 && !member->settings.control)
        return CAIRN_OK;
    if (subscriber->relay)
        return subscriber->relay->order(subscriber->relay, event);

    bool early = subscriber->announced == subscriber->welcome->first;
    fp_pending next = {++book->orders, first_unbegun(subscriber), .passed_up = early,
                       .agreed = early};

    CM_TRY(CM_RESERVE(&book->pending, 1));
    CM_TRY(event_retain(event, &next.order));
    book->pending.at[book->pending.count++] = next;
    CM_TRY(fp_send_down(member, fp_types.order, event->record));
    return early ? CAIRN_OK : fp_orders_advance(subscriber);
}

/* After a seek, there may still be word of an order that has been forgotten. */
cairn_status fp_orders_signal(cairn_subscriber *subscriber, const fp_signal *signal, int child)
{
    fp_book *book = &subscriber->book;
    uint64_t index = book->pending.count ? signal->count - book->pending.at->number : 0;
    fp_pending *pending = index < book->pending.count ? &book->pending.at[index] : NULL;

    if (!pending || pending->agreed)
        return CAIRN_OK;
    if (child == FP_NO_CHILD)
        return agree(subscriber, pending, signal->step);
    pending->turn = CM_MAX(pending->turn, signal->step);
    pending->answered |= 1U << child;
    return fp_orders_advance(subscriber);
}

/* A log that is not kept is the rest of the live stream. A kept one is a record of what was put,
 * except to those that go on from where they were in the run. */
static cairn_status take_saved(cairn_subscriber *subscriber, cairn_record_reader *reader)
{
    const char *name = subscriber->terms.name;
    bool goes_on = !fp_log_is_kept(subscriber->log) || subscriber->search.was_live;
    const cairn_type *type;
    const void *record;
    cairn_status status;

    while ((status = cairn_record_read(reader, &type, &record)) == CAIRN_OK) {
        if (type->id != fp_types.order->id || ffs_file_is_foreign(reader))
            return cm_fail(CAIRN_UNSUPPORTED,
                           "it is from a later release of Cairn, or no channel's");

        const fp_order *order = record;
        bool is_for_it = !order->audience || strcmp(order->audience, name) == 0;

        if (order->kind == FP_ORDER_LAST)
            return CAIRN_OK;
        if (order->kind == FP_ORDER_HEIR)
            goes_on |= is_for_it;
        else if (goes_on && is_for_it)
            CM_TRY(fp_subscriber_take(subscriber, fp_types.order, order));
    }
    return status == CAIRN_END ? cm_fail(CAIRN_CORRUPT, "it is cut short") : status;
}

cairn_status fp_orders_read_log(cairn_subscriber *subscriber)
{
    const fp_log *log = subscriber->log;
    cairn_record_reader *reader;
    char path[PATH_MAX];

    if (!subscriber->member.settings.control)
        return CAIRN_OK;
    CM_TRY(cm_path(path, "%s" FP_DEPLOYMENTS_FILE, fp_log_last_run(log)->folder));

    cairn_status status = ffs_file_open_at(log->dir, path, &reader);

    if (status == CAIRN_NOT_FOUND)
        return CAIRN_OK;
    if (status == CAIRN_OK) {
        status = take_saved(subscriber, reader);
        cairn_record_reader_close(reader);
    }
    if (status == CAIRN_OK)
        return status;
    return cm_fail(status == CAIRN_END ? CAIRN_CORRUPT : status,
                   "cannot read %s/%s: %s; with control=off the steps are read as they were put",
                   log->path, path, cairn_last_error());
}
