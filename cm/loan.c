/* Bulk data by reference. The lender holds a buffer until the borrower, which maps it or gets
 * from it, returns the loan. */
#include "cm/conn.h"

#include <string.h>

enum {
    RETURNS_PER_FRAME = 512
};

typedef struct borrowed {
    cm_buffer buffer;
    cm_conn *conn;
    cm_token token;
    cm_buffer *mapping;
} borrowed;

cairn_status cm_loan_make(cm_conn *conn, cm_pool *pool, cm_slice slice, cm_token *token)
{
    if (!conn->free_loan) {
        CM_TRY(CM_PUSH(&conn->loans, (cm_loan){0}));
        conn->free_loan = conn->loans.count;
    }

    cm_loan *loan = &conn->loans.at[conn->free_loan - 1];

    /* A transport that exposes no memory answers gets from wherever the bytes are. */
    if (conn->transport->lend)
        CM_TRY(cm_buffer_hold_shared(pool, slice, &loan->slice));
    else
        loan->slice = (cm_slice){cm_buffer_hold(slice.buffer), slice.offset, slice.size};
    token->loan = conn->free_loan - 1;
    conn->free_loan = loan->next_free;
    return conn->transport->lend ? conn->transport->lend(conn->link, loan->slice, token) : CAIRN_OK;
}

cairn_status cm_conn_find_loan(cm_conn *conn, uint64_t loan, size_t offset, size_t size,
                               cm_slice *slice)
{
    const cm_slice *lent = loan < conn->loans.count ? &conn->loans.at[loan].slice : NULL;

    if (!lent || !lent->buffer || offset > lent->size || size > lent->size - offset)
        return cm_fail(CAIRN_CORRUPT, "it named memory that it has not been lent");
    cm_vigil_note_sending(conn);
    *slice = (cm_slice){lent->buffer, lent->offset + offset, size};
    return CAIRN_OK;
}

cairn_status cm_loans_receive_returns(cm_conn *conn, const char *body, size_t size)
{
    for (size_t at = 0; at + sizeof(uint64_t) <= size; at += sizeof(uint64_t)) {
        uint64_t loan;
        cm_slice lent;

        memcpy(&loan, body + at, sizeof loan);
        CM_TRY(cm_conn_find_loan(conn, loan, 0, 0, &lent));
        conn->loans.at[loan] = (cm_loan){.next_free = conn->free_loan};
        conn->free_loan = loan + 1;
        cm_buffer_release(lent.buffer);
    }
    return CAIRN_OK;
}

void cm_loans_send_returns(cm_conn *conn)
{
    for (size_t at = 0; at < conn->returns.count; at += RETURNS_PER_FRAME)
        cm_conn_control(conn, CM_FRAME_RETURN, 0, conn->returns.at + at,
                        CM_MIN(conn->returns.count - at, RETURNS_PER_FRAME) * sizeof(uint64_t));
    conn->returns.count = 0;
}

static void give_back(cm_buffer *buffer)
{
    borrowed *loan = CM_OWNER(buffer, borrowed, buffer);
    cm_conn *conn = loan->conn;

    if (cm_conn_is_up(conn)) {
        if (CM_PUSH(&conn->returns, loan->token.loan) != CAIRN_OK)
            cm_conn_fail(conn, CAIRN_NO_MEMORY);
        cm_loop_flush_soon(&conn->manager->loop, &conn->flush);
    }
    cm_guest_refund(conn, buffer->capacity + sizeof *loan);
    cm_buffer_release(loan->mapping);
    cm_heap_free(&conn->manager->heap, loan, sizeof *loan);
    cm_conn_release(conn);
}

cairn_status cm_loan_borrow(cm_conn *conn, const cm_token *token, size_t size, cm_slice *slice)
{
    cm_borrowing found = {0};

    CM_TRY(cm_guest_charge(conn, size + sizeof(borrowed)));
    if (conn->transport->capabilities & CM_MAPS)
        CM_TRY(conn->transport->map(conn->link, token, size, &found));

    borrowed *loan = cm_heap_alloc(&conn->manager->heap, sizeof *loan);

    if (!loan) {
        cm_buffer_release(found.mapping);
        return cm_fail_memory();
    }
    *loan = (borrowed){
        .buffer = {.data = found.data, .capacity = size, .references = 1, .destroy = give_back},
        .conn = conn,
        .token = *token,
        .mapping = found.mapping,
    };
    conn->references++;
    *slice = (cm_slice){&loan->buffer, 0, size};
    return CAIRN_OK;
}

static void free_get(cm_get *get)
{
    cm_heap *heap = &CM_OWNER(get->source.buffer, borrowed, buffer)->conn->manager->heap;

    cm_buffer_release(get->source.buffer);
    cm_fault_clear(&get->outcome);
    cm_heap_free(heap, get, sizeof *get);
}

static cairn_status start_get(cm_slice source, void *destination, cm_buffer *holder, cm_get **get)
{
    borrowed *loan = CM_OWNER(source.buffer, borrowed, buffer);
    cm_conn *conn = loan->conn;

    CM_TRY(cm_fault_raise(&conn->fault));
    *get = cm_heap_alloc(&conn->manager->heap, sizeof **get);
    if (!*get)
        return cm_fail_memory();
    **get = (cm_get){.source = source, .destination = destination, .holder = holder};
    cm_buffer_hold(source.buffer);
    cm_list_append(&conn->gets, &(*get)->link);

    cairn_status status = conn->transport->get(conn->link, &loan->token, *get);

    if (status != CAIRN_OK)
        cm_get_complete(*get, status);
    conn->urgent = true;
    cm_loop_flush_soon(&conn->manager->loop, &conn->flush);
    return CAIRN_OK;
}

cairn_status cm_get_start(cm_slice source, void *destination, cm_get **get)
{
    return start_get(source, destination, NULL, get);
}

cairn_status cm_get_start_into(cm_slice source, cm_slice destination, cm_get **get)
{
    return start_get(source, cm_slice_data(destination), destination.buffer, get);
}

cm_get *cm_conn_oldest_get(cm_conn *conn)
{
    return cm_list_empty(&conn->gets) ? NULL : CM_OWNER(conn->gets.next, cm_get, link);
}

void cm_get_complete(cm_get *get, cairn_status status)
{
    cm_list_remove(&get->link);
    cm_fault_keep(&get->outcome, status);
    get->complete = true;
    if (get->then && get->destination)
        cm_loop_defer(&CM_OWNER(get->source.buffer, borrowed, buffer)->conn->manager->loop,
                      get->then);
    if (!get->destination)
        free_get(get);
}

cairn_status cm_get_finish(cm_get *get)
{
    if (!get->complete) {
        get->destination = NULL;
        return CAIRN_TIMED_OUT;
    }

    cairn_status status = cm_fault_raise(&get->outcome);

    free_get(get);
    return status;
}

void cm_loans_end(cm_conn *conn)
{
    cm_list_each (at, &conn->gets)
        cm_get_complete(CM_OWNER(at, cm_get, link), cm_fault_raise(&conn->fault));
    while (conn->landed.count)
        cm_buffer_release(cm_queue_pop(&conn->landed));
    for (size_t i = 0; i < conn->loans.count; i++) {
        cm_buffer *lent = conn->loans.at[i].slice.buffer;

        if (lent && lent->segment)
            cm_buffer_write_off(lent);
        cm_buffer_release(lent);
    }
    conn->loans.count = 0;
}
