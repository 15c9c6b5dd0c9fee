/* Writing to the socket: frames in a batch, with bulk data gathered between them. */
#include "cm/tcp/tcp.h"

#include <string.h>
#include <sys/epoll.h>

/* A link is busy if frames come sooner than this after a write. They then wait for a batch. */
#define BUSY_GAP (10 * CM_MICROSECOND)

enum {
    MOST_UNANSWERED = 1 << 15,
    FULL_BATCH = TCP_BATCH / 2,
};

bool tcp_output_is_empty(const tcp_output *out)
{
    return out->used == 0 && out->inserts.count == 0;
}

void tcp_output_discard(tcp_output *out)
{
    for (size_t i = out->next_insert; i < out->inserts.count; i++)
        cm_buffer_release(out->inserts.at[i].slice.buffer);
    out->used = out->sent = out->inserts.count = out->next_insert = out->insert_sent = 0;
}

void tcp_gather(tcp_gathering *all, char *data, size_t size)
{
    size_t skipped = CM_MIN(all->skip, size);

    all->skip -= skipped;
    size = CM_MIN(size - skipped, all->most - all->bytes);
    if (size > 0 && all->count < TCP_PARTS_PER_WRITE) {
        all->parts[all->count++] = (struct iovec){data + skipped, size};
        all->bytes += size;
    }
}

void tcp_output_gather(tcp_output *out, tcp_gathering *all)
{
    size_t position = out->sent;

    all->skip = out->insert_sent;
    for (size_t i = out->next_insert;
         i < out->inserts.count && all->count < TCP_PARTS_PER_WRITE && all->bytes < all->most;
         i++) {
        tcp_insert *insert = &out->inserts.at[i];

        tcp_gather(all, out->batch + position, insert->position - position);
        tcp_gather(all, (char *)&insert->lead, insert->lead_size);
        if (insert->from_file)
            return;
        if (insert->slice.buffer)
            tcp_gather(all, cm_slice_data(insert->slice), insert->slice.size);
        position = insert->position;
    }
    tcp_gather(all, out->batch + position, out->used - position);
}

void tcp_output_advance(tcp_output *out, size_t moved)
{
    for (; out->next_insert < out->inserts.count; out->next_insert++) {
        tcp_insert *insert = &out->inserts.at[out->next_insert];
        size_t frames = CM_MIN(moved, insert->position - out->sent);
        size_t rest = insert->lead_size + insert->slice.size - out->insert_sent;

        out->sent += frames;
        moved -= frames;
        if (moved < rest) {
            out->insert_sent += moved;
            return;
        }
        moved -= rest;
        out->insert_sent = 0;
        cm_buffer_release(insert->slice.buffer);
    }
    out->sent += moved;
    out->inserts.count = out->next_insert = 0;
    if (out->sent == out->used)
        out->used = out->sent = 0;
}

static cairn_status write_some(tcp_link *tcp, size_t *moved)
{
    tcp_output *out = &tcp->out;
    tcp_gathering all;

    tcp_gathering_start(&all, 0, TCP_BYTES_PER_WRITE);
    tcp_output_gather(out, &all);
    if (all.count > 0)
        return cm_socket_write(tcp->base.socket, all.parts, all.count, moved);
    if (out->inserts.count == 0)
        return CAIRN_OK;

    const tcp_insert *insert = &out->inserts.at[out->next_insert];
    const cm_segment *segment = insert->slice.buffer->segment;
    size_t done = out->insert_sent - insert->lead_size;

    return cm_socket_write_file(tcp->base.socket, segment->fd,
                                (size_t)(cm_slice_data(insert->slice) - segment->base) + done,
                                CM_MIN(insert->slice.size - done, TCP_BYTES_PER_WRITE), moved);
}

tcp_stretch tcp_output_stretch(const tcp_output *out, size_t enough)
{
    size_t size = 0, position = out->sent, sent = out->insert_sent;

    for (size_t i = out->next_insert; i < out->inserts.count; i++, sent = 0) {
        const tcp_insert *insert = &out->inserts.at[i];
        const cm_grain *grain = cm_grain_of(insert->slice.buffer);
        size_t done = sent - CM_MIN(sent, insert->lead_size);
        cm_slice rest = {insert->slice.buffer, insert->slice.offset + done,
                         insert->slice.size - done};

        size += insert->position - position + insert->lead_size - (sent - done);
        position = insert->position;
        if (grain && size == 0)
            return (tcp_stretch){rest, grain, true};
        size += grain ? 0 : rest.size;
        if (grain || size >= enough)
            return (tcp_stretch){.slice.size = size};
    }
    return (tcp_stretch){.slice.size = size + out->used - position, .is_last = true};
}

size_t tcp_output_copy(tcp_output *out, char *to, size_t size)
{
    tcp_gathering all;

    tcp_gathering_start(&all, 0, size);
    tcp_output_gather(out, &all);
    for (size_t i = 0; i < all.count; to += all.parts[i++].iov_len)
        memcpy(to, all.parts[i].iov_base, all.parts[i].iov_len);
    return all.bytes;
}

static void write_plainly(tcp_link *tcp)
{
    tcp_output *out = &tcp->out;
    size_t moved = 0;

    out->broken = out->broken || write_some(tcp, &moved) != CAIRN_OK;
    if (out->broken)
        tcp_output_discard(out);
    else
        tcp_output_advance(out, moved);
}

static cairn_status write_in_chunks(tcp_link *tcp)
{
    tcp_output *out = &tcp->out;
    uint64_t enough = tcp->given.crossed + TCP_BYTES_PER_WRITE;

    for (bool refused = false; !out->broken;) {
        CM_TRY(tcp_packing_fill(tcp->packing));
        if (refused || tcp->given.crossed >= enough || !tcp_packing_can_write(tcp->packing))
            return CAIRN_OK;
        out->broken = tcp_packing_write(tcp->packing, &refused) != CAIRN_OK;
    }
    tcp_output_discard(out);
    tcp_packing_discard(tcp->packing);
    return CAIRN_OK;
}

void tcp_write(tcp_link *tcp)
{
    tcp_output *out = &tcp->out;
    cairn_status status = CAIRN_OK;

    cm_task_cancel(&out->write_later);
    if (tcp->packing)
        status = write_in_chunks(tcp);
    else
        write_plainly(tcp);
    out->last_write = cm_now();
    out->blocked = !tcp_output_is_empty(out);

    bool needs_room = tcp->packing ? tcp_packing_can_write(tcp->packing) : out->blocked;

    if (status == CAIRN_OK)
        status = cm_loop_watch(tcp->base.loop, &tcp->watch, EPOLLIN | (needs_room ? EPOLLOUT : 0));
    if (status != CAIRN_OK)
        cm_conn_fail(tcp->base.conn, status);
    else if (!out->blocked)
        cm_conn_writable(tcp->base.conn);
}

void tcp_flush(cm_link *link, bool urgent)
{
    tcp_link *tcp = tcp_of(link);
    tcp_output *out = &tcp->out;
    bool due = urgent || out->inserts.count || out->used >= FULL_BATCH;

    if (out->blocked || tcp_output_is_empty(out) || (!due && cm_listed(&out->write_later.link)))
        return;
    if (due || cm_now() - out->last_write >= BUSY_GAP)
        tcp_write(tcp);
    else
        cm_loop_linger(link->loop, &out->write_later);
}

static size_t span_of(size_t size)
{
    return sizeof(tcp_header) + cm_round_up(size, 8);
}

void *tcp_reserve(cm_link *link, size_t size)
{
    tcp_output *out = &tcp_of(link)->out;
    size_t span = span_of(size);

    if (out->used + span > TCP_BATCH)
        return NULL;
    memset(out->batch + out->used + span - 8, 0, 8);
    return out->batch + out->used + sizeof(tcp_header);
}

void tcp_commit(cm_link *link, size_t size)
{
    tcp_output *out = &tcp_of(link)->out;
    tcp_header header = {size, TCP_FRAME};

    memcpy(out->batch + out->used, &header, sizeof header);
    out->used += span_of(size);
}

static cairn_status insert_bulk(tcp_output *out, tcp_record_kind kind, cm_slice slice,
                                bool from_file)
{
    tcp_insert insert = {
        out->used, {.header = {slice.size, kind}}, sizeof(tcp_header), slice, from_file};

    CM_TRY(CM_PUSH(&out->inserts, insert));
    cm_buffer_hold(slice.buffer);
    return CAIRN_OK;
}

cairn_status tcp_push(cm_link *link, cm_slice slice)
{
    return insert_bulk(&tcp_of(link)->out, TCP_PUSH, slice, false);
}

cairn_status tcp_get(cm_link *link, const cm_token *token, cm_get *get)
{
    tcp_output *out = &tcp_of(link)->out;
    tcp_request request = {token->loan, get->source.offset, get->source.size};
    tcp_insert insert = {.position = out->used,
                         .lead = {{sizeof request, TCP_GET}, request},
                         .lead_size = sizeof insert.lead};

    return CM_PUSH(&out->inserts, insert);
}

static void write_soon(tcp_link *tcp)
{
    cm_task_cancel(&tcp->out.write_later);
    cm_loop_flush_soon(tcp->base.loop, &tcp->out.write_later);
}

cairn_status tcp_send_empty(tcp_link *tcp, tcp_record_kind kind)
{
    tcp_insert insert = {
        .position = tcp->out.used, .lead.header.kind = kind, .lead_size = sizeof(tcp_header)};

    write_soon(tcp);
    return CM_PUSH(&tcp->out.inserts, insert);
}

cairn_status tcp_answer(tcp_link *tcp, const tcp_request *request)
{
    cm_slice slice;

    if (tcp->base.socket->far && tcp->out.inserts.count - tcp->out.next_insert > MOST_UNANSWERED)
        return cm_fail(CAIRN_LIMIT, "it asks for data and does not read the answers");
    CM_TRY(
        cm_conn_find_loan(tcp->base.conn, request->loan, request->offset, request->size, &slice));
    bool is_plain = !tcp->base.socket->tls && !tcp->packing;

    /* A loan is not returned until its gets are complete, so its pages stay as they are. */
    CM_TRY(insert_bulk(&tcp->out, TCP_ANSWER, slice,
                       is_plain && slice.buffer->segment && slice.size > 0));
    write_soon(tcp);
    return CAIRN_OK;
}
