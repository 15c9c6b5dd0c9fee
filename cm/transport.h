/* What a transport does, and what the core does for it.
 *
 * A transport carries frames, in order, over an authenticated socket or beside it, and gives the
 * peer access to large buffers. The core does the rest: streams, credit, and the choice between
 * copying bytes into a frame, pushing them after it, and lending them.
 *
 * Every operation is called with the loop's lock held, and none blocks. */
#ifndef CM_TRANSPORT_H
#define CM_TRANSPORT_H

#include "cm/buffer.h"
#include "cm/loop.h"
#include "cm/socket.h"

typedef struct cm_conn cm_conn;
typedef struct cm_get cm_get;

/* A transport's side of one connection. It starts the transport's own structure. */
typedef struct cm_link {
    cm_conn *conn;
    cm_loop *loop;
    cm_socket *socket;  /* the core's; it stays open as the sign of life */
    cm_time round_trip; /* the least that has been seen; 0 if the transport does not look */
} cm_link;

/* A link is long from this round trip on. Less would not empty a default window at 10 Gbit/s. */
#define CM_LONG_LINK (2 * CM_MILLISECOND)

/* How the borrower finds a lent buffer. The words are the transport's: a segment and an offset,
 * or a remote key and an address. */
typedef struct cm_token {
    uint64_t loan;
    uint64_t words[2];
} cm_token;

/* Memory that a transport has mapped. It is released when no borrowed buffer lies in it. */
typedef struct cm_borrowing {
    cm_buffer *mapping;
    char *data;
} cm_borrowing;

enum {
    CM_SAME_HOST = 1 << 0, /* it needs a Unix socket; the others need a TCP one */
    CM_ON_SOCKET = 1 << 1, /* data crosses the socket, which therefore stays encrypted */
    CM_MAPS = 1 << 2,      /* a borrower reads the lender's own memory, for as long as it likes */
    CM_FABRIC = 1 << 3,    /* it has no `open`: a link is made by a trial (cm/fabric) */
};

typedef struct cm_transport {
    const char *name;
    unsigned capabilities;
    size_t max_frame;
    size_t inline_limit; /* bulk data up to this size is copied into the frame */
    size_t push_limit;   /* and up to this size, pushed without being asked for */

    /* Whether it may work here. `detail` says what it would use, or why not. */
    bool (*probe)(const cm_node_settings *settings, char *detail, size_t size);

    cairn_status (*open)(const cm_link *base, cm_link **link);
    /* No more frames will come. Returns whether closing now would lose none; it is asked again. */
    bool (*finish)(cm_link *link);
    /* It is called outside the transport's own callbacks. */
    void (*close)(cm_link *link);

    /* Room for a frame, aligned to 8 bytes. After NULL, cm_conn_writable says when to try again. */
    void *(*reserve)(cm_link *link, size_t size);
    void (*commit)(cm_link *link, size_t size);
    /* Sends what was committed. Unless it is urgent, a busy link may linger to fill a batch. */
    void (*flush)(cm_link *link, bool urgent);

    /* Optional. Sends a slice ahead of the next frame; the peer hands it to cm_conn_landed. */
    cairn_status (*push)(cm_link *link, cm_slice slice);
    /* Optional. Fills in the token's words for a slice of a segment, exposing that if need be. */
    cairn_status (*lend)(cm_link *link, cm_slice slice, cm_token *token);
    /* Optional. The segment is about to go, and no loan is in it. */
    void (*forget)(cm_link *link, const cm_segment *segment);

    /* With CM_MAPS: finds lent memory, and gives a reference to its mapping. */
    cairn_status (*map)(cm_link *link, const cm_token *token, size_t size, cm_borrowing *found);
    /* Without: starts reading lent memory. It ends with cm_get_complete, or with the link. */
    cairn_status (*get)(cm_link *link, const cm_token *token, cm_get *get);
} cm_transport;

/* A read of a peer's buffer, as its transport sees it. */
struct cm_get {
    cm_slice source;
    char *destination; /* NULL once its owner has given up: the bytes are then thrown away */
    cm_buffer *holder; /* the destination's buffer, or NULL; whoever holds it may go on writing */
    cm_fault outcome;
    bool complete;
    cm_task *then; /* if its owner sets this, it is deferred on completion */
    cm_list link;  /* the connection's gets, oldest first */
};

/* The table, most preferred first. NULL past the last. */
const cm_transport *cm_transport_at(size_t index);

/* The best of the rows whose bits are in `allowed` for a Unix or a TCP socket, or NULL. */
const cm_transport *cm_transport_choose(uint32_t allowed, bool local);

/* The bits of the rows that are fabrics. */
uint32_t cm_transport_fabrics(void);

extern const cm_transport cm_shm_transport, cm_tcp_transport;

/* What a transport calls. After a failure it stops, and tells cm_conn_fail. */

/* The frame may be unaligned, and may lie in memory that the peer can still write to. */
cairn_status cm_conn_receive(cm_conn *conn, const char *frame, size_t size);
void cm_conn_writable(cm_conn *conn);
/* Ends the connection, with this thread's last error as the reason. */
void cm_conn_fail(cm_conn *conn, cairn_status status);

/* Memory for a pushed slice; and that slice once it is full, whose reference the core takes. */
cairn_status cm_conn_landing(cm_conn *conn, size_t size, cm_slice *slice);
cairn_status cm_conn_landed(cm_conn *conn, cm_slice slice);

/* For a transport that serves gets in software: a part of what was lent, as the peer asks. */
cairn_status cm_conn_find_loan(cm_conn *conn, uint64_t loan, size_t offset, size_t size,
                               cm_slice *slice);
/* The oldest get that is not complete, or NULL. */
cm_get *cm_conn_oldest_get(cm_conn *conn);
void cm_get_complete(cm_get *get, cairn_status status);

#endif
