/* The connection manager: a loop, the sockets that it listens on, and its connections. */
#ifndef CM_MANAGER_H
#define CM_MANAGER_H

#include "cm/buffer.h"
#include "cm/contact.h"
#include "cm/heap.h"
#include "cm/press.h"

typedef struct cm_stream cm_stream;
typedef struct cm_listener cm_listener;

/* A peer has opened a stream to `target`. To take it, call cm_stream_accept and return CAIRN_OK;
 * any other status, with its sentence, goes back to the peer. */
typedef cairn_status cm_acceptor(cm_manager *manager, cm_stream *stream, const char *target);

struct cm_manager {
    cm_loop loop;
    cm_node_settings settings;
    uint32_t transports; /* a bit for each row of the table that is allowed, and may work here */
    cm_acceptor *accept;
    cm_heap heap;
    cm_pool *pool;
    cm_press press;
    cm_contact self;
    char contact[CM_CONTACT_MAX]; /* empty until it listens */
    cm_listener *listener;
    cm_list conns;
    cm_timer vigil;
    cm_list fabrics; /* the cards that have been wanted */
};

/* These three are called without the lock. Closing gives connections a moment to send what they
 * hold, and needs every stream closed. Destroying needs every buffer released. */
cairn_status cm_manager_init(cm_manager *manager, const cm_node_settings *settings,
                             cm_acceptor *accept);
void cm_manager_close(cm_manager *manager);
void cm_manager_destroy(cm_manager *manager);

/* Starts listening, unless it does already, and fills in `contact`. */
cairn_status cm_manager_listen(cm_manager *manager);
void cm_manager_stop_listening(cm_manager *manager);

/* Whether some allowed transport runs beside a Unix socket, or else a TCP one. */
bool cm_manager_can_use(const cm_manager *manager, bool local);

/* Tells every transport that a segment is about to go. */
void cm_manager_forget(cm_manager *manager, const cm_segment *segment);

#endif
