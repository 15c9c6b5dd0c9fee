/* A gate lets in guests from other sites, each with one of many keys. Their streams go to the
 * gate's owner, and never to the manager's acceptor. Call everything with the loop's lock held. */
#ifndef CM_GATE_H
#define CM_GATE_H

#include "cm/stream.h"

/* What the guests with one key may take, together. */
enum {
    CM_GUEST_CONNECTIONS = 512,
    CM_GUEST_STREAMS = 4096,
    CM_GUEST_MEMORY = 256 << 20, /* received and not yet dealt with, or queued and not being read */
};

#define CM_SOURCE_AWAY "the source is not connected to this gateway at present"

typedef struct cm_gate cm_gate;

typedef enum cm_gate_news {
    CM_GUEST_CAME,
    CM_GUEST_LEFT,    /* this and the rest have their reason in the thread's last error */
    CM_GUEST_REFUSED, /* it named a key */
    CM_STRANGER_DROPPED,
} cm_gate_news;

typedef struct cm_gate_handlers {
    /* CAIRN_NOT_FOUND if there is no such key. A revoked one is found, so that its holder can be
     * told. */
    cairn_status (*find_key)(cm_gate *gate, uint64_t id, unsigned char secret[CM_KEY_SIZE]);
    /* Asked as a guest comes, and each second that it stays. CAIRN_DENIED sends it away. */
    cairn_status (*check_key)(cm_gate *gate, uint64_t id);
    /* As a cm_acceptor. */
    cairn_status (*accept)(cm_gate *gate, uint64_t id, cm_stream *stream, const char *target);
    void (*tell)(cm_gate *gate, cm_gate_news news, uint64_t id, const char *peer);
} cm_gate_handlers;

struct cm_gate {
    cm_manager *manager;
    const cm_gate_handlers *handlers;
    cm_listener *listener;
    uint16_t port;
    cm_list parties;
    cm_timer round;
};

void cm_gate_init(cm_gate *gate, cm_manager *manager, const cm_gate_handlers *handlers);
/* Ends the guests' connections, once what was sent is on its way. No handler is called after this,
 * and the gate must not be listening. */
void cm_gate_close(cm_gate *gate);

/* Listens on all addresses, or those of the setting `interface`. Port 0 takes any free one. */
cairn_status cm_gate_listen(cm_gate *gate, uint16_t port);
void cm_gate_stop_listening(cm_gate *gate);

/* Opens a stream to a far contact, which is a guest with that key for as long as the connection
 * lasts. */
cairn_status cm_gate_call(cm_gate *gate, const char *contact, const char *target,
                          const cm_stream_handlers *handlers, void *owner, cm_stream **stream);

/* Makes the connection of a guest's stream the one that its key's CM_BACK contact leads over, and
 * ends any that was. What comes on it was asked for, and so does not count as the key's memory. */
void cm_gate_turn_back(cm_stream *stream);

#endif
