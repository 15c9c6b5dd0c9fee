/* Reading from the socket: frames into a buffer, and bulk data straight to where it belongs. */
#include "cm/tcp/tcp.h"

#include <string.h>

enum {
    BULK_PER_TURN = 1 << 20,
    MOST_PER_TURN = 2 * BULK_PER_TURN,
    /* Frames are acted on a bufferful at a time, while they are in cache. */
    FRAMES_PER_TURN = TCP_INPUT / 2,
    /* Bulk data tends to follow bulk data, and what is read with the frames is copied twice. */
    READ_AFTER_BULK = 4 << 10,
};

/* Where the next bulk byte goes; NULL if its get has been given up. */
static char *bulk_destination(tcp_link *tcp)
{
    char *start = tcp->in.bulk.kind == TCP_PUSH ? cm_slice_data(tcp->in.landing)
                                                : cm_conn_oldest_get(tcp->base.conn)->destination;

    return start ? start + tcp->in.bulk_read : NULL;
}

static cairn_status count_bulk(tcp_link *tcp, size_t size)
{
    tcp_input *in = &tcp->in;
    cm_slice landed = in->landing;

    in->bulk_read += size;
    if (in->bulk_read < in->bulk.size)
        return CAIRN_OK;
    in->bulk.kind = 0;
    in->landing.buffer = NULL;
    in->follows_bulk = true;
    if (landed.buffer)
        return cm_conn_landed(tcp->base.conn, landed);
    cm_get_complete(cm_conn_oldest_get(tcp->base.conn), CAIRN_OK);
    return CAIRN_OK;
}

static cairn_status begin_bulk(tcp_link *tcp, tcp_header header)
{
    const cm_get *get = cm_conn_oldest_get(tcp->base.conn);

    if (header.kind == TCP_PUSH)
        CM_TRY(cm_conn_landing(tcp->base.conn, header.size, &tcp->in.landing));
    else if (!get || get->source.size != header.size)
        return cm_fail(CAIRN_CORRUPT, "it sent data that nobody asked for");
    tcp->in.bulk = header;
    tcp->in.bulk_read = 0;
    return count_bulk(tcp, 0);
}

/* Deals with the start of the buffered input. `*used` is 0 if more must be read first. */
static cairn_status parse(tcp_link *tcp, const char *at, size_t size, size_t *used)
{
    tcp_input *in = &tcp->in;
    tcp_request request;
    tcp_header header;

    *used = 0;
    if (in->bulk.kind) {
        char *destination = bulk_destination(tcp);

        *used = CM_MIN(size, (size_t)in->bulk.size - in->bulk_read);
        if (destination)
            memcpy(destination, at, *used);
        return count_bulk(tcp, *used);
    }
    if (size < sizeof header)
        return CAIRN_OK;
    memcpy(&header, at, sizeof header);
    if (header.kind == TCP_PUSH || header.kind == TCP_ANSWER) {
        *used = sizeof header;
        return begin_bulk(tcp, header);
    }
    if ((header.kind == TCP_PING || header.kind == TCP_PONG) && header.size == 0) {
        *used = sizeof header;
        return header.kind == TCP_PING ? tcp_hear_ping(tcp) : tcp_hear_pong(tcp);
    }
    if (header.kind == TCP_GET ? header.size != sizeof request
                               : header.kind != TCP_FRAME || header.size > TCP_MAX_FRAME)
        return cm_fail(CAIRN_CORRUPT, "it sent a malformed record");
    if (size < sizeof header + cm_round_up(header.size, 8))
        return CAIRN_OK;
    *used = sizeof header + cm_round_up(header.size, 8);
    if (header.kind == TCP_FRAME)
        return cm_conn_receive(tcp->base.conn, at + sizeof header, header.size);
    memcpy(&request, at + sizeof header, sizeof request);
    return tcp_answer(tcp, &request);
}

static cairn_status parse_all(tcp_link *tcp)
{
    tcp_input *in = &tcp->in;

    for (size_t used = 1; used > 0 && in->start < in->end; in->start += used)
        CM_TRY(parse(tcp, in->bytes + in->start, in->end - in->start, &used));
    if (in->start == in->end || in->start + sizeof(tcp_header) + TCP_MAX_FRAME > TCP_INPUT) {
        memmove(in->bytes, in->bytes + in->start, in->end - in->start);
        in->end -= in->start;
        in->start = 0;
    }
    return CAIRN_OK;
}

static cairn_status read_bytes(tcp_link *tcp, char *data, size_t size, size_t most, size_t *moved)
{
    return tcp->unpacking ? tcp_unpacking_read(tcp->unpacking, data, size, most, moved)
                          : cm_socket_read(tcp->base.socket, data, size, moved);
}

static bool holds_input(const tcp_link *tcp)
{
    return cm_socket_has_input(tcp->base.socket) ||
           (tcp->unpacking && tcp_unpacking_has_input(tcp->unpacking));
}

/* `*asked` is how much it tried to read. */
static cairn_status read_once(tcp_link *tcp, size_t *asked, size_t *moved)
{
    tcp_input *in = &tcp->in;
    char *destination = in->bulk.kind ? bulk_destination(tcp) : NULL;

    if (destination) {
        size_t left = (size_t)in->bulk.size - in->bulk_read;

        *asked = CM_MIN(left, BULK_PER_TURN);
        CM_TRY(read_bytes(tcp, destination, *asked, left, moved));
        return count_bulk(tcp, *moved);
    }
    *asked = CM_MIN(TCP_INPUT - in->end, in->follows_bulk ? READ_AFTER_BULK : TCP_INPUT);
    CM_TRY(read_bytes(tcp, in->bytes + in->end, *asked, *asked, moved));
    in->follows_bulk &= *moved < *asked;
    in->end += *moved;
    return parse_all(tcp);
}

static void read_later(cm_timer *timer)
{
    tcp_read(CM_OWNER(timer, tcp_link, in.read_later));
}

/* What has left the kernel may expand a thousandfold, and epoll will not tell of it. */
static cairn_status read_for_a_turn(tcp_link *tcp)
{
    for (size_t total = 0; total < MOST_PER_TURN;) {
        size_t asked, moved;

        CM_TRY(read_once(tcp, &asked, &moved));
        total += moved;

        bool enough =
            moved < asked || total >= (tcp->in.bulk.kind ? BULK_PER_TURN : FRAMES_PER_TURN);

        if (enough && !holds_input(tcp))
            return CAIRN_OK;
    }
    tcp->in.read_later.fire = read_later;
    cm_timer_start(tcp->base.loop, &tcp->in.read_later, cm_now() + 1);
    return CAIRN_OK;
}

void tcp_read(tcp_link *tcp)
{
    cairn_status status = tcp->in.failed ? CAIRN_OK : read_for_a_turn(tcp);

    tcp->in.failed |= status != CAIRN_OK;
    if (status != CAIRN_OK)
        cm_conn_fail(tcp->base.conn, status);
}
