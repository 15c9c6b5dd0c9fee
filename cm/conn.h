/* Connections, and the frames on them. This header is for cm alone. */
#ifndef CM_CONN_H
#define CM_CONN_H

#include "cm/base/array.h"
#include "cm/handshake.h"
#include "cm/stream.h"

typedef struct cm_dial cm_dial;
typedef struct cm_gate cm_gate;
typedef struct cm_party cm_party;
typedef struct cm_trial cm_trial;

typedef enum cm_frame_kind {
    CM_FRAME_OPEN = 1, /* the target's name */
    CM_FRAME_CREDIT,   /* a count of bytes; the first one accepts the stream */
    CM_FRAME_SETTLE,   /* asks for credit without delay */
    CM_FRAME_CLOSE,    /* a status and a sentence */
    CM_FRAME_RETURN,   /* numbers of loans */
    CM_FRAME_MESSAGE,  /* bulk entries, inline bulk data, and the head */
    CM_FRAME_LARGE,    /* the same, with the head as one more bulk entry */
    CM_FRAME_BEAT,     /* how often the sender wants to hear something */
    CM_FRAME_FAREWELL, /* a status and a sentence, for the whole connection */
    CM_FRAME_WIDEN,    /* nothing; the stream's window doubles */
} cm_frame_kind;

typedef struct cm_frame {
    uint8_t kind;
    uint8_t bulk_count;
    uint8_t needed;
    uint8_t scale;   /* how many times the sender's window had doubled */
    uint32_t stream; /* twice its index among the opener's streams, plus 1 if that end dialled */
} cm_frame;

typedef enum cm_bulk_means {
    CM_BULK_INLINE = 1,
    CM_BULK_PUSHED,
    CM_BULK_LENT,
} cm_bulk_means;

typedef struct cm_bulk_entry {
    uint64_t size : 56;
    uint64_t means : 8;
    cm_token token;
} cm_bulk_entry;

typedef struct cm_loan {
    cm_slice slice; /* no buffer while the slot is free */
    size_t next_free;
} cm_loan;

/* The message between cm_stream_begin and cm_stream_send. */
typedef struct cm_draft {
    size_t frame_size;
    uint64_t bytes;
    cm_slice large_head;
    cm_slice bulk[CM_MAX_BULK + 1]; /* kept only while a large head is being written */
    size_t bulk_count, needed;
} cm_draft;

typedef CM_ARRAY(cm_stream *) cm_stream_table;

struct cm_conn {
    cm_manager *manager;
    cm_list in_manager;
    size_t references; /* the manager's, and one for each stream and borrowed buffer */
    char peer[112];

    bool dialled;
    cm_contact contact; /* whom we dialled */
    cm_dial *dial;
    cm_trial *trial;

    const cm_transport *transport;
    char why[CM_WHY_MAX]; /* it is that one */
    cm_link *link;        /* NULL before the handshake, and after the end */
    uint64_t window;
    bool finishing;
    cm_time finish_by;
    cm_timer finish_timer;
    cm_fault fault;
    cm_task teardown;

    bool far;
    bool dismissed;                  /* it has been sent a farewell, and is no longer listened to */
    bool watched, has_sent, suspect; /* for the vigil */
    cm_time beat;

    cm_party *party; /* if the peer is a guest: all that have its key */
    cm_list in_party;
    bool bounded, takes_streams;
    uint64_t charged;

    cm_stream_table streams[2]; /* by whether the end that dialled opened them */
    size_t open_streams;

    cm_task flush;
    bool urgent;
    CM_ARRAY(char) backlog; /* frames that the transport had no room for, each after its size */
    size_t backlog_sent;
    bool reserved_in_backlog;
    cm_draft draft;

    CM_ARRAY(cm_loan) loans;
    size_t free_loan; /* one more than the first free slot, or 0 */
    CM_ARRAY(uint64_t) returns;
    cm_queue landed;
    cm_list gets;
};

struct cm_stream {
    cm_conn *conn;
    uint32_t id;
    const cm_stream_handlers *handlers; /* NULL once its owner has closed it */
    void *owner;
    cm_pool *pool;
    char *target; /* until it has been announced */
    bool accepted, ended;
    bool lends_only;
    uint64_t in_flight; /* sent, and not yet credited */
    uint64_t credited;
    uint64_t owed, consumed; /* received, and not yet credited; and how much of that could be */
    bool settling, peer_settling;

    uint8_t scale, peer_scale; /* how many times the window has doubled, for each sender */
    cm_time timed_from;
    uint64_t timed; /* credit given since then */
};

static inline uint64_t cm_stream_window(const cm_stream *stream, unsigned scale)
{
    return stream->conn->window << scale;
}

/* conn.c */

/* A connection to `contact`, new or shared. It is the manager's. */
cairn_status cm_conn_to(cm_manager *manager, const cm_contact *contact, cm_conn **conn);
/* The same, but new, and not shared with anything that came before. */
cairn_status cm_conn_dial(cm_manager *manager, const cm_contact *contact, cm_conn **conn);
/* These three take the agreement's socket. */
cairn_status cm_conn_accept_guest(cm_gate *gate, uint64_t key_id, const cm_agreement *agreement);
cairn_status cm_conn_accept(cm_manager *manager, const cm_agreement *agreement);
void cm_conn_start(cm_conn *conn, const cm_agreement *agreement);
/* A trial of fabrics ends with one of these, and has said why. */
void cm_conn_open(cm_conn *conn, const cm_agreement *agreement);
void cm_conn_adopt(cm_conn *conn, const cm_transport *transport, cm_link *link);
/* Ends the connection once what was sent is on its way. */
void cm_conn_finish(cm_conn *conn);
/* Tells a far peer why its connection ends: the status, and this thread's last error. */
void cm_conn_dismiss(cm_conn *conn, cairn_status status);
void cm_conn_release(cm_conn *conn);

static inline bool cm_conn_is_up(const cm_conn *conn)
{
    return conn->link && conn->fault.status == CAIRN_OK;
}

cairn_status cm_conn_reserve_in_backlog(cm_conn *conn, size_t size, char **frame);

/* Room for a frame on a connection that is up. */
static inline cairn_status cm_conn_reserve(cm_conn *conn, size_t size, char **frame)
{
    *frame = conn->backlog.count ? NULL : conn->transport->reserve(conn->link, size);
    conn->reserved_in_backlog = !*frame;
    return *frame ? CAIRN_OK : cm_conn_reserve_in_backlog(conn, size, frame);
}

static inline void cm_conn_commit(cm_conn *conn, size_t size)
{
    if (!conn->reserved_in_backlog)
        conn->transport->commit(conn->link, size);
    cm_loop_flush_soon(&conn->manager->loop, &conn->flush);
}

/* Sends a frame that needs no credit. If that fails, so does the connection. */
void cm_conn_control(cm_conn *conn, cm_frame_kind kind, uint32_t stream, const void *body,
                     size_t size);

/* dial.c */

cairn_status cm_dial_start(cm_conn *conn, const cm_contact *peer);
void cm_dial_cancel(cm_conn *conn);

/* gate.c */

void cm_guest_admit(cm_gate *gate, uint64_t key_id, cm_conn *conn);
void cm_guest_leave(cm_conn *conn);
/* The acceptor of every far connection. */
cairn_status cm_guest_accept(cm_stream *stream, const char *target);
/* These count memory against the key of a connection that is bounded. */
cairn_status cm_guest_charge(cm_conn *conn, uint64_t bytes);
void cm_guest_refund(cm_conn *conn, uint64_t bytes);
cairn_status cm_guest_alloc(cm_conn *conn, size_t size, cm_slice *slice);

/* vigil.c */

void cm_vigil_start(cm_conn *conn);
void cm_vigil_watch(cm_conn *conn);
cairn_status cm_vigil_receive_beat(cm_conn *conn, const char *body, size_t size);

/* Data is about to cross a connection that is up, which keep-alives then no longer watch. */
static inline void cm_vigil_note_sending(cm_conn *conn)
{
    conn->has_sent = true;
    if (!conn->watched)
        cm_vigil_watch(conn);
}

/* stream.c */

cairn_status cm_stream_open_on(cm_conn *conn, const char *target,
                               const cm_stream_handlers *handlers, void *owner, cm_stream **stream);
/* Sends a CLOSE or a FAREWELL; and reads one, as a failure that names the peer. */
void cm_conn_send_ending(cm_conn *conn, cm_frame_kind kind, uint32_t stream, cairn_status status,
                         const char *why);
cairn_status cm_conn_read_ending(cm_conn *conn, const char *body, size_t size,
                                 cairn_status *status);

/* Handles a frame that belongs to a stream. */
cairn_status cm_streams_receive(cm_conn *conn, cm_frame frame, const char *body, size_t size);
void cm_streams_announce(cm_conn *conn);
void cm_streams_wake(cm_conn *conn);
void cm_streams_end(cm_conn *conn);

/* message.c */

cairn_status cm_message_receive(cm_stream *stream, cm_frame frame, const char *body, size_t size);

/* loan.c */

cairn_status cm_loan_make(cm_conn *conn, cm_pool *pool, cm_slice slice, cm_token *token);
cairn_status cm_loan_borrow(cm_conn *conn, const cm_token *token, size_t size, cm_slice *slice);
void cm_loans_send_returns(cm_conn *conn);
cairn_status cm_loans_receive_returns(cm_conn *conn, const char *body, size_t size);
void cm_loans_end(cm_conn *conn);

#endif
