/* The in-process transports, in the place of cm/shm and cm/tcp: one maps what is lent, and one
 * pushes, or lends and gets. Their limits are low, so that small arrays go by every means. */
#include "test/flexpath/sim/network.h"

#include <string.h>

enum {
    MAX_FRAME = 32 << 10,
    INLINE_LIMIT = 2 << 10,
    PUSH_LIMIT = 16 << 10,
    LARGE_PUSH = 256 << 10,
};

static sim_end *end_of(cm_link *link)
{
    return CM_OWNER(link, sim_end, link);
}

static void count(sim_end *end, uint64_t messages, uint64_t bytes)
{
    for (sim_end *side = end; side; side = side == end ? end->peer : NULL) {
        side->traffic->messages += messages;
        side->traffic->bytes += bytes;
    }
}

static void send_counted(sim_end *end, sim_packet *packet)
{
    count(end, 1, packet->size);
    sim_send(end, packet);
}

static bool probe(const cm_node_settings *settings, char *detail, size_t size)
{
    (void)settings, (void)detail, (void)size;
    return true;
}

static cairn_status open_link(const cm_link *base, cm_link **link)
{
    *link = &CM_OWNER(base->socket, sim_socket, base)->end->link;
    **link = *base;
    return CAIRN_OK;
}

/* What was committed is on its way already, and arrives whatever becomes of its sender. */
static bool finish(cm_link *link)
{
    (void)link;
    return true;
}

static void flush(cm_link *link, bool urgent)
{
    (void)link, (void)urgent;
}

static void close_link(cm_link *link)
{
    sim_close(end_of(link));
}

static cairn_status on_room(sim_end *at, sim_packet *packet)
{
    (void)packet;
    cm_conn_writable(at->link.conn);
    return CAIRN_OK;
}

static cairn_status on_frame(sim_end *at, sim_packet *packet)
{
    if (at->peer) {
        at->peer->unread -= packet->size;
        if (at->peer->blocked)
            sim_send(at, sim_packet_create(on_room, NULL, 0));
        at->peer->blocked = false;
    }
    return cm_conn_receive(at->link.conn, packet->data, packet->size);
}

static void *reserve(cm_link *link, size_t size)
{
    sim_end *end = end_of(link);

    if (end->unread > 0 && end->unread + size > world.weather.link_capacity) {
        end->blocked = true;
        return NULL;
    }
    free(end->reserved);
    end->reserved = sim_packet_create(on_frame, NULL, size);
    return end->reserved->data;
}

static void commit(cm_link *link, size_t size)
{
    sim_end *end = end_of(link);

    end->unread += end->reserved->size = size;
    send_counted(end, end->reserved);
    end->reserved = NULL;
}

/* Loans that are mapped */

static cairn_status on_segment(sim_end *at, sim_packet *packet)
{
    return cm_queue_push(&at->lent, cm_buffer_hold(packet->held));
}

static cairn_status lend(cm_link *link, cm_slice slice, cm_token *token)
{
    sim_packet *packet = sim_packet_create(on_segment, NULL, 0);

    packet->held = sim_segment_hold(slice.buffer->segment);
    token->words[0] = (uint64_t)(cm_slice_data(slice) - packet->held->data);
    count(end_of(link), 0, slice.size);
    sim_send(end_of(link), packet);
    return CAIRN_OK;
}

static cairn_status map(cm_link *link, const cm_token *token, size_t size, cm_borrowing *found)
{
    cm_buffer *segment = cm_queue_pop(&end_of(link)->lent);

    if (!segment || token->words[0] + size > segment->capacity)
        return cm_fail(CAIRN_CORRUPT, "it named memory that it has not lent");
    *found = (cm_borrowing){segment, segment->data + token->words[0]};
    return CAIRN_OK;
}

/* Pushes, and loans that are got */

static cairn_status on_push(sim_end *at, sim_packet *packet)
{
    cm_slice slice;

    CM_TRY(cm_conn_landing(at->link.conn, packet->size, &slice));
    memcpy(cm_slice_data(slice), packet->data, packet->size);
    return cm_conn_landed(at->link.conn, slice);
}

/* A thousand ranks may be sent the same megabytes, and copies would fill this one machine. */
typedef struct large_push {
    int original;
    size_t size;
} large_push;

static cairn_status on_large_push(sim_end *at, sim_packet *packet)
{
    large_push pushed;
    cm_slice slice;

    memcpy(&pushed, packet->data, sizeof pushed);
    CM_TRY(cm_conn_landing(at->link.conn, pushed.size, &slice));
    sim_map_original(pushed.original, cm_slice_data(slice), pushed.size);
    return cm_conn_landed(at->link.conn, slice);
}

static sim_packet *pack(cm_slice slice)
{
    if (slice.size < LARGE_PUSH)
        return sim_packet_create(on_push, cm_slice_data(slice), slice.size);

    large_push pushed = {sim_original_of(cm_slice_data(slice), slice.size), slice.size};

    return sim_packet_create(on_large_push, &pushed, sizeof pushed);
}

static cairn_status push(cm_link *link, cm_slice slice)
{
    count(end_of(link), 0, slice.size);
    sim_send(end_of(link), pack(slice));
    return CAIRN_OK;
}

typedef struct request {
    uint64_t loan, offset, size;
} request;

static cairn_status on_answer(sim_end *at, sim_packet *packet)
{
    cm_get *oldest = cm_conn_oldest_get(at->link.conn);

    if (!oldest || oldest->source.size != packet->size)
        return cm_fail(CAIRN_CORRUPT, "it answered what was not asked");
    if (oldest->destination)
        memcpy(oldest->destination, packet->data, packet->size);
    cm_get_complete(oldest, CAIRN_OK);
    return CAIRN_OK;
}

static cairn_status on_get(sim_end *at, sim_packet *packet)
{
    request asked;
    cm_slice slice;

    memcpy(&asked, packet->data, sizeof asked);
    CM_TRY(cm_conn_find_loan(at->link.conn, asked.loan, asked.offset, asked.size, &slice));
    send_counted(at, sim_packet_create(on_answer, cm_slice_data(slice), slice.size));
    return CAIRN_OK;
}

static cairn_status get(cm_link *link, const cm_token *token, cm_get *wanted)
{
    request asked = {token->loan, wanted->source.offset, wanted->source.size};

    send_counted(end_of(link), sim_packet_create(on_get, &asked, sizeof asked));
    return CAIRN_OK;
}

#define SHARED_BY_BOTH                                                                             \
    .max_frame = MAX_FRAME, .inline_limit = INLINE_LIMIT, .probe = probe, .open = open_link,       \
    .finish = finish, .close = close_link, .reserve = reserve, .commit = commit, .flush = flush

const cm_transport cm_shm_transport = {.name = "shm",
                                       .capabilities = CM_SAME_HOST | CM_MAPS,
                                       .lend = lend,
                                       .map = map,
                                       SHARED_BY_BOTH};

const cm_transport cm_tcp_transport = {.name = "tcp",
                                       .capabilities = CM_ON_SOCKET,
                                       .push_limit = PUSH_LIMIT,
                                       .push = push,
                                       .get = get,
                                       SHARED_BY_BOTH};
