/* Taking in batches, in order. A slot is never kept: what must wait is copied out of it. */
#include "cm/fabric/link.h"

#include <string.h>

static cairn_status malformed(void)
{
    return cm_fail(CAIRN_CORRUPT, "it sent a malformed batch");
}

static cairn_status deliver_landing(fabric_link *link, cm_slice slice)
{
    if (link->trial) {
        fabric_trial_landed(link->trial, slice);
        cm_buffer_release(slice.buffer);
    } else {
        CM_TRY(cm_conn_landed(link->base.conn, slice));
    }
    return fabric_tell(link, FABRIC_LANDED, "", 0);
}

/* The peer may know the verdict first, so all that follows the trial's own push waits for it. */
cairn_status fabric_deliver_held(fabric_link *link)
{
    fabric_record record;
    cm_slice slice;

    for (const char *body; (body = fabric_tape_peek(&link->held, &record));) {
        if (link->trial && (record.kind == FABRIC_FRAME || link->pushes_delivered))
            break;
        if (record.kind == FABRIC_FRAME) {
            CM_TRY(cm_conn_receive(link->base.conn, body, record.size));
            fabric_tape_skip(&link->held, fabric_span(record.size));
            continue;
        }
        if (!fabric_take_landing(link, &slice))
            break;
        link->pushes_delivered++;
        fabric_tape_skip(&link->held, fabric_span(0));
        CM_TRY(deliver_landing(link, slice));
    }
    return CAIRN_OK;
}

static cairn_status take_record(fabric_link *link, fabric_record record, const char *body)
{
    fabric_request request;
    fabric_source source;

    switch (record.kind) {
    case FABRIC_FRAME:
        if (link->trial || fabric_tape_left(&link->held))
            return fabric_tape_add(&link->held, FABRIC_FRAME, body, record.size);
        return cm_conn_receive(link->base.conn, body, record.size);
    case FABRIC_PUSH:
        if (record.size != sizeof source)
            return malformed();
        memcpy(&source, body, sizeof source);
        CM_TRY(fabric_land(link, &source));
        return fabric_tape_add(&link->held, FABRIC_PUSH, "", 0);
    case FABRIC_LANDED:
        return fabric_push_landed(link);
    case FABRIC_ASK_PUSH:
    case FABRIC_ASK_LOAN:
        if (record.size != sizeof request)
            return malformed();
        memcpy(&request, body, sizeof request);
        return fabric_answer(link, record.kind, &request);
    case FABRIC_ANSWER:
        return fabric_take_answer(link, body, record.size);
    case FABRIC_READING:
        return CAIRN_OK;
    default:
        return malformed();
    }
}

static cairn_status take_records(fabric_link *link, const char *data, size_t size)
{
    fabric_record record;

    if (size % 8)
        return malformed();
    for (size_t at = sizeof(fabric_batch); at < size; at += fabric_span(record.size)) {
        memcpy(&record, data + at, sizeof record);
        if (record.size > size - at - sizeof record)
            return malformed();
        CM_TRY(take_record(link, record, data + at + sizeof record));
    }
    link->taken++;
    if (link->taken - link->taken_told >= FABRIC_CREDIT_DUE)
        fabric_send_soon(link);
    return CAIRN_OK;
}

static cairn_status keep_early(fabric_early *early, const char *data, size_t size)
{
    if (early->data)
        return CAIRN_OK;
    *early = (fabric_early){malloc(size), size};
    if (!early->data)
        return cm_fail_memory();
    memcpy(early->data, data, size);
    return CAIRN_OK;
}

static cairn_status take_credit(fabric_link *link, uint32_t credit)
{
    if ((int32_t)(credit - link->credited) <= 0)
        return CAIRN_OK;
    if (credit - link->credited > link->sealed - link->credited)
        return cm_fail(CAIRN_CORRUPT, "it gave credit for more than was sent");
    /* It has taken the copy of a batch that the card has not. */
    if (credit - link->credited > link->posted - link->credited)
        link->posted = credit;
    link->credited = credit;
    fabric_send_soon(link);
    return CAIRN_OK;
}

/* A batch that has been taken already came twice, since its link is closing. */
cairn_status fabric_take_batch(fabric_link *link, const char *data, size_t size)
{
    fabric_batch batch;

    CM_TRY(cm_fault_raise(&link->base.conn->fault));
    memcpy(&batch, data, sizeof batch);
    CM_TRY(take_credit(link, batch.credit));

    int32_t ahead = (int32_t)(batch.number - link->taken);

    if (size == sizeof batch || ahead < 0)
        return CAIRN_OK;
    if (ahead >= FABRIC_SLOTS)
        return cm_fail(CAIRN_CORRUPT, "it sent more batches than it had credit for");
    if (ahead > 0)
        return keep_early(&link->early[batch.number % FABRIC_SLOTS], data, size);

    cairn_status status = take_records(link, data, size);

    for (fabric_early *next;
         status == CAIRN_OK && (next = &link->early[link->taken % FABRIC_SLOTS])->data;) {
        status = take_records(link, next->data, next->size);
        free(next->data);
        next->data = NULL;
    }
    return status;
}
