/* Filling slots with records, and posting them. */
#include "cm/fabric/link.h"

#include <string.h>

/* A link is busy if frames come sooner than this after a post. They then wait for a batch. */
#define BUSY_GAP (2 * CM_MICROSECOND)

enum {
    LEAST_ANSWER = 4 << 10
};

static fabric_job *open_slot(fabric_link *link)
{
    return &link->sends[link->sealed % FABRIC_SLOTS];
}

static bool post(fabric_link *link, fabric_job *job)
{
    cm_fabric *fabric = link->fabric;

    if (link->fault.status != CAIRN_OK)
        return false;
    memcpy(job->operation.data + offsetof(fabric_batch, credit), &link->taken, sizeof link->taken);
    if (!fabric_account(fabric, job,
                        fabric->driver->send(fabric->device, link->peer, &job->operation)))
        return false;
    link->taken_told = link->taken;
    fabric_wake_peer(link);
    return true;
}

static void post_sealed(fabric_link *link)
{
    while (link->posted != link->sealed && post(link, &link->sends[link->posted % FABRIC_SLOTS]))
        link->posted++;
}

static void write_header(const fabric_link *link, fabric_job *job, size_t size)
{
    fabric_batch header = {link->peer_cookie, link->sealed, link->taken};

    memcpy(job->operation.data, &header, sizeof header);
    job->operation.size = sizeof header + size;
}

void fabric_seal(fabric_link *link)
{
    if (link->used == 0)
        return;
    write_header(link, open_slot(link), link->used);
    link->sealed++;
    link->used = link->willed = 0;
    post_sealed(link);
    link->last_post = cm_now();
}

/* Where the body of the next record goes, or NULL if there is no slot for it. */
static char *make_room(fabric_link *link, size_t size)
{
    size_t span = fabric_span(size);

    if (sizeof(fabric_batch) + link->used + span > fabric_slot(link->fabric))
        fabric_seal(link);
    if (link->sealed - link->credited >= FABRIC_SLOTS || open_slot(link)->posted)
        return NULL;

    char *record = open_slot(link)->operation.data + sizeof(fabric_batch) + link->used;

    memset(record + span - 8, 0, 8);
    return record + sizeof(fabric_record);
}

static void add_record(fabric_link *link, fabric_kind kind, size_t size)
{
    fabric_record record = {(uint32_t)size, kind};

    memcpy(open_slot(link)->operation.data + sizeof(fabric_batch) + link->used, &record,
           sizeof record);
    link->used += fabric_span(size);
}

static bool write_record(fabric_link *link, fabric_kind kind, const char *body, size_t size)
{
    char *out = make_room(link, size);

    if (out) {
        memcpy(out, body, size);
        add_record(link, kind, size);
    }
    return out != NULL;
}

/* Returns whether they have all gone. */
static bool write_unsent(fabric_link *link)
{
    fabric_record record;

    for (const char *body; (body = fabric_tape_peek(&link->unsent, &record));) {
        if (!write_record(link, record.kind, body, record.size))
            return false;
        fabric_tape_skip(&link->unsent, fabric_span(record.size));
    }
    return true;
}

static void drop_slice(fabric_link *link, cm_slice *slice)
{
    cm_buffer_release(slice->buffer);
    cm_heap_free(&link->fabric->manager->heap, slice, sizeof *slice);
}

/* The queue takes the reference, whatever the status. */
static cairn_status queue_slice(fabric_link *link, cm_queue *queue, cm_slice slice)
{
    cm_slice *kept = cm_heap_alloc(&link->fabric->manager->heap, sizeof *kept);

    if (!kept) {
        cm_buffer_release(slice.buffer);
        return cm_fail_memory();
    }
    *kept = slice;

    cairn_status status = cm_queue_push(queue, kept);

    if (status != CAIRN_OK)
        drop_slice(link, kept);
    return status;
}

static void write_answers(fabric_link *link)
{
    size_t most = link->fabric->transport->max_frame;

    for (cm_slice *rest; (rest = cm_queue_at(&link->answers, 0));) {
        size_t room = link->used + LEAST_ANSWER < most ? most - link->used : most;
        size_t size = CM_MIN(rest->size, room);

        if (!write_record(link, FABRIC_ANSWER, cm_slice_data(*rest), size))
            return;
        rest->offset += size;
        rest->size -= size;
        if (rest->size == 0)
            drop_slice(link, cm_queue_pop(&link->answers));
    }
}

/* The last slot stays open until there is credit, so that frames gather in it. */
static void send_batch(fabric_link *link)
{
    cm_task_cancel(&link->send_later);
    if (link->sealed - link->credited < FABRIC_SLOTS - 1)
        fabric_seal(link);
}

static void on_send_later(cm_task *task)
{
    send_batch(CM_OWNER(task, fabric_link, send_later));
}

void fabric_send(fabric_link *link)
{
    if (!link->peer)
        return;
    post_sealed(link);
    fabric_check(link, fabric_post_reads(link));

    bool due = fabric_tape_left(&link->unsent) || link->answers.count ||
               !cm_listed(&link->send_later.link);

    if (write_unsent(link)) {
        cm_conn_writable(link->base.conn);
        write_answers(link);
    }
    if (due)
        send_batch(link);
    if (link->taken - link->taken_told >= FABRIC_CREDIT_DUE && !link->bare_credit.posted) {
        write_header(link, &link->bare_credit, 0);
        post(link, &link->bare_credit);
    }
}

static void on_send_soon(cm_task *task)
{
    fabric_send(CM_OWNER(task, fabric_link, send_soon));
}

void fabric_send_soon(fabric_link *link)
{
    cm_loop_flush_soon(link->base.loop, &link->send_soon);
}

void *fabric_reserve(cm_link *base, size_t size)
{
    fabric_link *link = fabric_link_of(base);

    if (fabric_tape_left(&link->unsent) && !write_unsent(link))
        return NULL;
    return make_room(link, size);
}

void fabric_commit(cm_link *base, size_t size)
{
    add_record(fabric_link_of(base), FABRIC_FRAME, size);
}

void fabric_flush(cm_link *base, bool urgent)
{
    fabric_link *link = fabric_link_of(base);

    if (link->used == 0 || (!urgent && cm_listed(&link->send_later.link)))
        return;
    if (urgent || cm_now() - link->last_post >= BUSY_GAP)
        send_batch(link);
    else
        cm_loop_linger(base->loop, &link->send_later);
    if (urgent && link->used > link->willed)
        fabric_make_will(link);
}

cairn_status fabric_tell(fabric_link *link, fabric_kind kind, const void *body, size_t size)
{
    cm_task_cancel(&link->send_later);
    fabric_send_soon(link);
    return fabric_tape_add(&link->unsent, kind, body, size);
}

cairn_status fabric_push(cm_link *base, cm_slice slice)
{
    fabric_link *link = fabric_link_of(base);
    fabric_source source;
    cm_slice held;

    CM_TRY(cm_buffer_hold_shared(link->fabric->manager->pool, slice, &held));
    CM_TRY(queue_slice(link, &link->pushes, held));
    CM_TRY(fabric_expose(link, held, &source));
    return fabric_tell(link, FABRIC_PUSH, &source, sizeof source);
}

cairn_status fabric_push_landed(fabric_link *link)
{
    if (link->pushes.count == 0)
        return cm_fail(CAIRN_CORRUPT, "it has read more than was pushed");
    drop_slice(link, cm_queue_pop(&link->pushes));
    link->pushes_landed++;
    return CAIRN_OK;
}

cairn_status fabric_lend(cm_link *base, cm_slice slice, cm_token *token)
{
    fabric_source source;

    CM_TRY(fabric_expose(fabric_link_of(base), slice, &source));
    token->words[0] = source.key;
    token->words[1] = source.address;
    return CAIRN_OK;
}

cairn_status fabric_answer(fabric_link *link, fabric_kind kind, const fabric_request *request)
{
    uint64_t index = request->number - link->pushes_landed;
    const cm_slice *pushed = index < link->pushes.count ? cm_queue_at(&link->pushes, index) : NULL;
    cm_slice slice;

    if (kind == FABRIC_ASK_LOAN)
        CM_TRY(cm_conn_find_loan(link->base.conn, request->number, request->offset, request->size,
                                 &slice));
    else if (pushed && request->offset <= pushed->size &&
             request->size <= pushed->size - request->offset)
        slice = (cm_slice){pushed->buffer, pushed->offset + request->offset, request->size};
    else
        return cm_fail(CAIRN_CORRUPT, "it asked for more than was pushed");
    cm_buffer_hold(slice.buffer);
    fabric_send_soon(link);
    return queue_slice(link, &link->answers, slice);
}

static fabric_job send_from(fabric_link *link, char *data)
{
    return (fabric_job){{.data = data, .region = link->slab.region}, FABRIC_SEND, link, false};
}

void fabric_output_init(fabric_link *link, char *credit_room)
{
    for (size_t i = 0; i < FABRIC_SLOTS; i++)
        link->sends[i] = send_from(link, link->slab.data + i * fabric_slot(link->fabric));
    link->bare_credit = send_from(link, credit_room);
    link->send_soon.run = on_send_soon;
    link->send_later.run = on_send_later;
}

void fabric_output_discard(fabric_link *link)
{
    cm_task_cancel(&link->send_soon);
    cm_task_cancel(&link->send_later);
    for (cm_slice *pushed; (pushed = cm_queue_pop(&link->pushes));) {
        cm_buffer_write_off(pushed->buffer);
        drop_slice(link, pushed);
    }
    while (link->answers.count)
        drop_slice(link, cm_queue_pop(&link->answers));
    cm_queue_free(&link->pushes);
    cm_queue_free(&link->answers);
    free(link->unsent.bytes.at);
}
