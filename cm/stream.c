/* Opening and closing streams, and their credit.
 *
 * Each end sends one CLOSE, unasked or in answer to the other's. A stream leaves its table, so that
 * its id can be used again, when the peer's has come; it is freed when its owner has let go too. */
#include "cm/conn.h"
#include "cm/gate.h"

#include <stdio.h>
#include <string.h>

enum {
    MAX_STREAMS = 1 << 16, /* that each end may have open on one connection */
    MAX_SCALE = 6,
};

typedef struct close_body {
    uint32_t status;
    char why[CM_ERROR_MAX];
} close_body;

static cm_stream **slot_of(cm_conn *conn, uint32_t id)
{
    cm_stream_table *table = &conn->streams[id & 1];

    return id / 2 < table->count ? &table->at[id / 2] : NULL;
}

static cairn_status create(cm_conn *conn, uint32_t id, cm_stream **stream)
{
    cm_stream_table *table = &conn->streams[id & 1];
    /* A guest's streams that have been refused keep their ids for a moment. */
    unsigned most = conn->party ? 2 * CM_GUEST_STREAMS : MAX_STREAMS;

    if (id / 2 >= most)
        return cm_fail(CAIRN_LIMIT, "a connection carries at most %u streams", most);
    if (!table->at || table->count <= id / 2) {
        CM_TRY(cm_array_grow(&table->at, &table->capacity, id / 2 + 1, sizeof(cm_stream *)));
        table->count = table->capacity;
    }
    *stream = calloc(1, sizeof **stream);
    if (!*stream)
        return cm_fail_memory();
    **stream = (cm_stream){.conn = conn, .id = id, .pool = cm_pool_hold(conn->manager->pool)};
    *slot_of(conn, id) = *stream;
    conn->references++;
    return CAIRN_OK;
}

static void destroy(cm_stream *stream)
{
    cm_guest_refund(stream->conn, stream->owed);
    cm_pool_release(stream->pool);
    cm_conn_release(stream->conn);
    free(stream->target);
    free(stream);
}

cm_time cm_stream_round_trip(const cm_stream *stream)
{
    const cm_link *link = stream->conn->link;

    return link && link->round_trip >= CM_LONG_LINK ? link->round_trip : 0;
}

/* On a long link, the window doubles when a third of it is consumed in each round trip. */
static void consider_widening(cm_stream *stream)
{
    cm_time round_trip = cm_stream_round_trip(stream);

    if (!round_trip || stream->peer_scale == MAX_SCALE)
        return;

    cm_time now = cm_now(), span = now - stream->timed_from;

    stream->timed += stream->consumed;
    if (span < round_trip)
        return;
    if (3 * cm_per(stream->timed, span, round_trip) >=
        cm_stream_window(stream, stream->peer_scale)) {
        stream->peer_scale++;
        cm_conn_control(stream->conn, CM_FRAME_WIDEN, stream->id, "", 0);
    }
    stream->timed_from = now;
    stream->timed = 0;
}

static void send_credit(cm_stream *stream)
{
    consider_widening(stream);
    cm_conn_control(stream->conn, CM_FRAME_CREDIT, stream->id, &stream->consumed,
                    sizeof stream->consumed);
    cm_guest_refund(stream->conn, stream->consumed);
    stream->owed -= stream->consumed;
    stream->consumed = 0;
    stream->peer_settling &= stream->owed > 0;
}

void cm_conn_send_ending(cm_conn *conn, cm_frame_kind kind, uint32_t stream, cairn_status status,
                         const char *why)
{
    close_body body = {.status = status};
    int length = snprintf(body.why, sizeof body.why, "%s", why);

    cm_conn_control(conn, kind, stream, &body, sizeof body.status + (size_t)length);
}

cairn_status cm_conn_read_ending(cm_conn *conn, const char *body, size_t size, cairn_status *status)
{
    close_body copy = {0};

    if (size < sizeof copy.status || size >= sizeof copy)
        return cm_fail(CAIRN_CORRUPT, "it closed a stream wrongly");
    memcpy(&copy, body, size);

    bool refused = copy.status != CAIRN_PEER_LOST && copy.status != CAIRN_UNREACHABLE;

    if (copy.status == CAIRN_END || copy.status == CAIRN_OK || copy.status > CAIRN_UNSUPPORTED)
        *status = cm_fail(CAIRN_END, "%s closed its end", conn->peer);
    else
        *status =
            cm_fail(copy.status, "%s %s: %s", conn->peer, refused ? "refused" : "says", copy.why);
    return CAIRN_OK;
}

static void send_close(cm_stream *stream, cairn_status status, const char *why)
{
    if (stream->consumed)
        send_credit(stream);
    cm_conn_send_ending(stream->conn, CM_FRAME_CLOSE, stream->id, status, why);
}

/* Nothing more will come from the peer. The reason is this thread's last error. */
static void end(cm_stream *stream, cairn_status status)
{
    *slot_of(stream->conn, stream->id) = NULL;
    stream->ended = true;
    if (stream->handlers)
        stream->handlers->ended(stream->owner, status);
    else
        destroy(stream);
}

static void announce(cm_stream *stream)
{
    cm_conn_control(stream->conn, CM_FRAME_OPEN, stream->id, stream->target,
                    strlen(stream->target));
    free(stream->target);
    stream->target = NULL;
}

void cm_stream_accept(cm_stream *stream, const cm_stream_handlers *handlers, void *owner)
{
    stream->handlers = handlers;
    stream->owner = owner;
    stream->conn->open_streams++;
}

cairn_status cm_stream_open(cm_manager *manager, const char *contact, const char *target,
                            const cm_stream_handlers *handlers, void *owner, cm_stream **stream)
{
    cm_contact peer;
    cm_conn *conn;

    if (strlen(target) >= CM_MAX_TARGET)
        return cm_fail(CAIRN_LIMIT, "the name \"%.32s...\" is over the limit of %d bytes", target,
                       CM_MAX_TARGET - 1);
    CM_TRY(cm_contact_parse(contact, &peer));
    CM_TRY(cm_conn_to(manager, &peer, &conn));
    return cm_stream_open_on(conn, target, handlers, owner, stream);
}

cairn_status cm_stream_open_on(cm_conn *conn, const char *target,
                               const cm_stream_handlers *handlers, void *owner, cm_stream **stream)
{
    uint32_t id;

    for (id = conn->dialled; slot_of(conn, id) && *slot_of(conn, id);)
        id += 2;
    CM_TRY(create(conn, id, stream));
    (*stream)->target = strdup(target);
    if (!(*stream)->target) {
        end(*stream, CAIRN_NO_MEMORY);
        return cm_fail_memory();
    }
    cm_stream_accept(*stream, handlers, owner);
    if (cm_conn_is_up(conn))
        announce(*stream);
    return CAIRN_OK;
}

void cm_stream_close_with(cm_stream *stream, cairn_status status)
{
    cm_conn *conn = stream->conn;

    stream->handlers = NULL;
    if (--conn->open_streams == 0 && conn->dialled)
        cm_conn_finish(conn);
    if (stream->ended)
        destroy(stream);
    else if (stream->target)
        end(stream, CAIRN_END);
    else
        send_close(stream, status, status == CAIRN_END ? "" : cairn_last_error());
}

void cm_stream_close(cm_stream *stream)
{
    cm_stream_close_with(stream, CAIRN_END);
}

void cm_stream_set_owner(cm_stream *stream, void *owner)
{
    stream->owner = owner;
}

void cm_stream_lend_only(cm_stream *stream)
{
    stream->lends_only = true;
}

bool cm_stream_reduces(const cm_stream *stream)
{
    const cm_conn *conn = stream->conn;

    return cm_conn_is_up(conn) && (conn->transport->capabilities & CM_ON_SOCKET) &&
           conn->link->socket->reduces;
}

void cm_stream_set_pool(cm_stream *stream, cm_pool *pool)
{
    cm_pool_hold(pool);
    cm_pool_release(stream->pool);
    stream->pool = pool;
}

bool cm_stream_has_credit(const cm_stream *stream)
{
    return stream->accepted && !stream->ended &&
           stream->in_flight < cm_stream_window(stream, stream->scale) &&
           cm_conn_is_up(stream->conn);
}

bool cm_stream_ready(const cm_stream *stream)
{
    return cm_stream_has_credit(stream) && !stream->conn->backlog.count;
}

void cm_stream_hurry(cm_stream *stream)
{
    if (!cm_conn_is_up(stream->conn))
        return;
    stream->conn->urgent = true;
    cm_loop_flush_soon(&stream->conn->manager->loop, &stream->conn->flush);
}

void cm_stream_consume(cm_stream *stream, uint64_t cost)
{
    stream->consumed += cost;
    if (!stream->ended && (stream->consumed >= stream->conn->window / 8 ||
                           (stream->peer_settling && stream->consumed == stream->owed)))
        send_credit(stream);
}

void cm_stream_confirm(cm_stream *stream)
{
    if (!stream->ended && stream->consumed)
        send_credit(stream);
}

bool cm_stream_settle(cm_stream *stream)
{
    if (stream->in_flight && !stream->settling && !stream->ended) {
        stream->settling = true;
        cm_conn_control(stream->conn, CM_FRAME_SETTLE, stream->id, "", 0);
    }
    return stream->in_flight == 0;
}

uint64_t cm_stream_sent(const cm_stream *stream)
{
    return stream->credited + stream->in_flight;
}

uint64_t cm_stream_credited(const cm_stream *stream)
{
    return stream->credited;
}

const cm_transport *cm_stream_transport(const cm_stream *stream)
{
    return stream->conn->transport;
}

const char *cm_stream_why(const cm_stream *stream)
{
    return stream->conn->why;
}

const char *cm_stream_peer(const cm_stream *stream)
{
    return stream->conn->peer;
}

bool cm_stream_is_far(const cm_stream *stream)
{
    return stream->conn->far;
}

cairn_status cm_stream_alloc(cm_stream *stream, size_t size, cm_slice *slice)
{
    return cm_conn_landing(stream->conn, size, slice);
}

static cairn_status on_open(cm_conn *conn, uint32_t id, const char *body, size_t size)
{
    char target[CM_MAX_TARGET] = "";
    cm_stream *stream;

    if ((id & 1) == conn->dialled || size >= sizeof target || !conn->manager->pool)
        return cm_fail(CAIRN_CORRUPT, "it opened a stream wrongly");
    memcpy(target, body, size);
    CM_TRY(create(conn, id, &stream));
    stream->accepted = true;

    cairn_status status = conn->far ? cm_guest_accept(stream, target)
                                    : conn->manager->accept(conn->manager, stream, target);

    if (status == CAIRN_OK)
        send_credit(stream);
    else
        send_close(stream, status, cairn_last_error());
    return CAIRN_OK;
}

static cairn_status on_credit(cm_stream *stream, const char *body, size_t size)
{
    uint64_t credit = UINT64_MAX;

    if (size == sizeof credit)
        memcpy(&credit, body, sizeof credit);
    if (credit > stream->in_flight)
        return cm_fail(CAIRN_CORRUPT, "it gave credit for more than it was sent");
    stream->in_flight -= credit;
    stream->credited += credit;
    stream->settling = false;
    stream->accepted = true;
    if (stream->handlers)
        stream->handlers->ready(stream->owner);
    return CAIRN_OK;
}

/* Credit follows. */
static cairn_status on_widen(cm_stream *stream)
{
    if (stream->scale == MAX_SCALE)
        return cm_fail(CAIRN_CORRUPT, "it widened a window too often");
    stream->scale++;
    return CAIRN_OK;
}

static void on_settle(cm_stream *stream)
{
    stream->peer_settling = stream->owed > 0;
    if (stream->handlers && stream->consumed)
        send_credit(stream);
}

static cairn_status on_close(cm_stream *stream, const char *body, size_t size)
{
    cairn_status status;

    CM_TRY(cm_conn_read_ending(stream->conn, body, size, &status));
    if (stream->handlers)
        send_close(stream, CAIRN_END, "");
    end(stream, status);
    return CAIRN_OK;
}

cairn_status cm_streams_receive(cm_conn *conn, cm_frame frame, const char *body, size_t size)
{
    cm_stream **slot = slot_of(conn, frame.stream);
    cm_stream *stream = slot ? *slot : NULL;

    if (!stream != (frame.kind == CM_FRAME_OPEN))
        return cm_fail(CAIRN_CORRUPT, "it sent a frame for the wrong stream");
    switch (frame.kind) {
    case CM_FRAME_MESSAGE:
    case CM_FRAME_LARGE:
        return cm_message_receive(stream, frame, body, size);
    case CM_FRAME_OPEN:
        return on_open(conn, frame.stream, body, size);
    case CM_FRAME_CREDIT:
        return on_credit(stream, body, size);
    case CM_FRAME_WIDEN:
        return on_widen(stream);
    case CM_FRAME_SETTLE:
        on_settle(stream);
        return CAIRN_OK;
    case CM_FRAME_CLOSE:
        return on_close(stream, body, size);
    default:
        return cm_fail(CAIRN_CORRUPT, "it sent a frame of the unknown kind %d", frame.kind);
    }
}

/* `visit` may open and close streams. */
static void each_stream(cm_conn *conn, void (*visit)(cm_stream *stream))
{
    for (cm_stream_table *table = conn->streams; table < conn->streams + 2; table++) {
        for (size_t i = 0; i < table->count; i++) {
            if (table->at[i])
                visit(table->at[i]);
        }
    }
}

static void wake(cm_stream *stream)
{
    if (stream->handlers)
        stream->handlers->ready(stream->owner);
}

static void lose(cm_stream *stream)
{
    end(stream, cm_fault_raise(&stream->conn->fault));
}

void cm_streams_announce(cm_conn *conn)
{
    each_stream(conn, announce);
}

void cm_streams_wake(cm_conn *conn)
{
    each_stream(conn, wake);
}

void cm_streams_end(cm_conn *conn)
{
    each_stream(conn, lose);
}
