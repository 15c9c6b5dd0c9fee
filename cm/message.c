/* Messages as frames, and the choice of how each piece of bulk data crosses. */
#include "cm/conn.h"

#include "cm/base/copy.h"

#include <string.h>
#include <unistd.h>

enum {
    MESSAGE_OVERHEAD = 128, /* what a receiver spends on keeping a message, whatever its size */
    LEAST_IN_FLIGHT = 3,    /* messages, however large they are */
};

/* On a long link, asking for less than this would leave the link idle for much of the time. */
#define LONG_PUSH_LIMIT ((size_t)256 << 20)

static uint64_t cost_of(uint64_t window, uint64_t bytes)
{
    return CM_MIN(bytes + MESSAGE_OVERHEAD, window / LEAST_IN_FLIGHT + 1);
}

static size_t entries_size(size_t count)
{
    return sizeof(cm_frame) + count * sizeof(cm_bulk_entry);
}

static size_t inline_limit(const cm_stream *stream, cm_slice slice)
{
    size_t limit = stream->conn->transport->inline_limit;

    return limit > CM_PRIVATE_LIMIT && (stream->lends_only || cm_grain_of(slice.buffer))
               ? CM_PRIVATE_LIMIT
               : limit;
}

static size_t push_limit(const cm_stream *stream)
{
    if (stream->lends_only)
        return 0;
    return cm_stream_round_trip(stream) ? LONG_PUSH_LIMIT : stream->conn->transport->push_limit;
}

/* Sends one slice on its way, unless it is to be inline. `room` is what the frame can still hold.
 */
static cairn_status dispatch(cm_stream *stream, cm_slice slice, bool needed, size_t room,
                             cm_bulk_entry *entry)
{
    cm_conn *conn = stream->conn;
    const cm_transport *transport = conn->transport;
    cm_counters *counters = &conn->manager->loop.counters;

    *entry = (cm_bulk_entry){.size = slice.size};
    if (slice.size <= inline_limit(stream, slice) && cm_round_up(slice.size, 8) <= room) {
        entry->means = CM_BULK_INLINE;
        return CAIRN_OK;
    }
    if (transport->push && (needed || slice.size <= CM_MAX(push_limit(stream), CM_PRIVATE_LIMIT))) {
        entry->means = CM_BULK_PUSHED;
        counters->bytes_sent += slice.size;
        return transport->push(conn->link, slice);
    }
    entry->means = CM_BULK_LENT;
    counters->bytes_lent += slice.size;
    return cm_loan_make(conn, stream->pool, slice, &entry->token);
}

/* Reserves a frame and writes all of it but the head. A large head is the last slice. */
static cairn_status write_frame(cm_stream *stream, cm_frame header, const cm_slice *bulk,
                                size_t head_size, void **head)
{
    cm_conn *conn = stream->conn;
    cm_bulk_entry entries[CM_MAX_BULK + 1];
    size_t count = header.bulk_count, size = entries_size(count) + head_size;
    char *out;

    conn->draft.bytes = head_size;
    for (size_t i = 0; i < count; i++) {
        bool needed = i < header.needed || (header.kind == CM_FRAME_LARGE && i == count - 1);

        CM_TRY(dispatch(stream, bulk[i], needed, conn->transport->max_frame - size, &entries[i]));
        size += entries[i].means == CM_BULK_INLINE ? cm_round_up(bulk[i].size, 8) : 0;
        conn->draft.bytes += bulk[i].size;
    }
    CM_TRY(cm_conn_reserve(conn, size, &out));
    conn->draft.frame_size = size;
    memcpy(out, &header, sizeof header);
    out += sizeof header;
    for (size_t i = 0; i < count; i++, out += sizeof entries[0])
        memcpy(out, &entries[i], sizeof entries[0]);
    for (size_t i = 0; i < count; i++) {
        size_t span = cm_round_up(bulk[i].size, 8);

        if (entries[i].means == CM_BULK_INLINE && span > 0) {
            memset(out + span - 8, 0, 8);
            cm_copy_out(out, cm_slice_data(bulk[i]), bulk[i].size);
            out += span;
        }
    }
    *head = out;
    return CAIRN_OK;
}

/* Bulk data may be on its way already, so a frame that cannot follow it ends the connection. */
static cairn_status start_frame(cm_stream *stream, cm_frame_kind kind, const cm_slice *bulk,
                                size_t count, size_t needed, size_t head_size, void **head)
{
    cm_frame header = {(uint8_t)kind, (uint8_t)count, (uint8_t)needed, stream->scale, stream->id};
    cairn_status status = write_frame(stream, header, bulk, head_size, head);

    if (status != CAIRN_OK)
        cm_conn_fail(stream->conn, status);
    return status;
}

static cairn_status start_plain_frame(cm_stream *stream, size_t size, void **head)
{
    cm_conn *conn = stream->conn;
    cm_frame header = {.kind = CM_FRAME_MESSAGE, .scale = stream->scale, .stream = stream->id};
    char *out;

    CM_TRY(cm_conn_reserve(conn, sizeof header + size, &out));
    conn->draft.bytes = size;
    conn->draft.frame_size = sizeof header + size;
    memcpy(out, &header, sizeof header);
    *head = out + sizeof header;
    return CAIRN_OK;
}

cairn_status cm_stream_begin(cm_stream *stream, size_t size, const cm_slice *bulk,
                             size_t bulk_count, size_t needed, void **head)
{
    cm_conn *conn = stream->conn;
    cm_draft *draft = &conn->draft;

    CM_TRY(cm_fault_raise(&conn->fault));
    if (!stream->accepted || stream->ended)
        return cm_fail(CAIRN_PEER_LOST, "the stream to %s is not open", conn->peer);
    if (bulk_count == 0 && entries_size(0) + size <= conn->transport->max_frame)
        return start_plain_frame(stream, size, head);
    if (bulk_count > CM_MAX_BULK)
        return cm_fail(CAIRN_LIMIT, "a message carries at most %d arrays", CM_MAX_BULK);
    if (entries_size(bulk_count) + size <= conn->transport->max_frame)
        return start_frame(stream, CM_FRAME_MESSAGE, bulk, bulk_count, needed, size, head);

    CM_TRY(cm_buffer_alloc(stream->pool, size, &draft->large_head));
    for (size_t i = 0; i < bulk_count; i++)
        draft->bulk[i] = bulk[i];
    draft->bulk[bulk_count] = draft->large_head;
    draft->bulk_count = bulk_count + 1;
    draft->needed = needed;
    *head = cm_slice_data(draft->large_head);
    return CAIRN_OK;
}

cairn_status cm_stream_send(cm_stream *stream)
{
    cm_conn *conn = stream->conn;
    cm_draft *draft = &conn->draft;
    cm_counters *counters = &conn->manager->loop.counters;

    if (draft->large_head.buffer) {
        void *unused;
        cairn_status status = start_frame(stream, CM_FRAME_LARGE, draft->bulk, draft->bulk_count,
                                          draft->needed, 0, &unused);

        cm_buffer_release(draft->large_head.buffer);
        draft->large_head.buffer = NULL;
        CM_TRY(status);
    }
    cm_conn_commit(conn, draft->frame_size);
    stream->in_flight += cost_of(cm_stream_window(stream, stream->scale), draft->bytes);
    counters->messages_sent++;
    counters->bytes_sent += draft->frame_size;
    return CAIRN_OK;
}

typedef struct cursor {
    const char *at;
    size_t left;
} cursor;

static cairn_status take_bulk(cm_conn *conn, const cm_bulk_entry *entry, cursor *rest,
                              cm_slice *slice)
{
    size_t size = entry->size, span = cm_round_up(size, 8);

    if (entry->means == CM_BULK_LENT)
        return cm_loan_borrow(conn, &entry->token, size, slice);
    if (entry->means == CM_BULK_INLINE && span <= rest->left) {
        CM_TRY(cm_conn_landing(conn, size, slice));
        memcpy(cm_slice_data(*slice), rest->at, size);
        *rest = (cursor){rest->at + span, rest->left - span};
        return CAIRN_OK;
    }

    const cm_buffer *landed = cm_queue_at(&conn->landed, 0);

    if (entry->means != CM_BULK_PUSHED || !landed || landed->capacity < size)
        return cm_fail(CAIRN_CORRUPT, "it sent a message without its bulk data");
    *slice = (cm_slice){cm_queue_pop(&conn->landed), 0, size};
    return CAIRN_OK;
}

/* Fills in the message, which has `bulk_count` slices to release whatever the status. */
static cairn_status read_frame(cm_stream *stream, cm_frame frame, cursor body, cm_slice *bulk,
                               cm_message *message)
{
    cm_conn *conn = stream->conn;
    size_t table = frame.bulk_count * sizeof(cm_bulk_entry);
    bool large = frame.kind == CM_FRAME_LARGE;
    uint64_t bytes = 0;

    if (frame.bulk_count > CM_MAX_BULK + large || frame.needed + large > frame.bulk_count ||
        table > body.left || frame.scale > stream->peer_scale)
        return cm_fail(CAIRN_CORRUPT, "it sent a malformed message");

    cursor rest = {body.at + table, body.left - table};

    for (size_t i = 0; i < frame.bulk_count; i++) {
        cm_bulk_entry entry;

        memcpy(&entry, body.at + i * sizeof entry, sizeof entry);
        CM_TRY(take_bulk(conn, &entry, &rest, &bulk[i]));
        message->bulk_count++;
        bytes += bulk[i].size;
        if (!bulk[i].buffer->data && (i < frame.needed || (large && i + 1 == frame.bulk_count)))
            return cm_fail(CAIRN_CORRUPT, "it held back data that its message needs");
    }
    message->head = large ? cm_slice_data(bulk[frame.bulk_count - 1]) : rest.at;
    message->size = large ? bulk[frame.bulk_count - 1].size : rest.left;
    message->cost = cost_of(cm_stream_window(stream, frame.scale), bytes + rest.left);
    return CAIRN_OK;
}

cairn_status cm_message_receive(cm_stream *stream, cm_frame frame, const char *body, size_t size)
{
    cm_conn *conn = stream->conn;
    cm_slice bulk[CM_MAX_BULK + 1];
    cm_message message = {.bulk = bulk, .needed = frame.needed};
    cairn_status status = read_frame(stream, frame, (cursor){body, size}, bulk, &message);
    size_t held = message.bulk_count;

    if (status == CAIRN_OK && stream->owed > 2 * cm_stream_window(stream, stream->peer_scale))
        status = cm_fail(CAIRN_CORRUPT, "it sent far more than it had credit for");
    if (status == CAIRN_OK && stream->handlers && conn->bounded)
        status = cm_guest_charge(conn, message.cost);
    if (status == CAIRN_OK && stream->handlers) {
        conn->manager->loop.counters.messages_received++;
        stream->owed += message.cost;
        message.bulk_count -= frame.kind == CM_FRAME_LARGE;
        status = stream->handlers->message(stream->owner, &message);
    }
    for (size_t i = 0; i < held; i++)
        cm_buffer_release(bulk[i].buffer);
    return status;
}

cairn_status cm_conn_landing(cm_conn *conn, size_t size, cm_slice *slice)
{
    if (size > CM_HUGE_PAGE &&
        size / (size_t)sysconf(_SC_PAGESIZE) > (size_t)sysconf(_SC_PHYS_PAGES))
        return cm_fail(CAIRN_LIMIT, "it sent an array of %zu bytes, more than this host's memory",
                       size);
    return conn->bounded ? cm_guest_alloc(conn, size, slice)
                         : cm_buffer_alloc(conn->manager->pool, size, slice);
}

cairn_status cm_conn_landed(cm_conn *conn, cm_slice slice)
{
    cairn_status status = cm_queue_push(&conn->landed, slice.buffer);

    conn->manager->loop.counters.bytes_received += slice.size;

    if (status != CAIRN_OK)
        cm_buffer_release(slice.buffer);
    return status;
}
