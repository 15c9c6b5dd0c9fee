/* From a new socket to an agreed transport: TLS proves the key, then each end says hello. */
#ifndef CM_HANDSHAKE_H
#define CM_HANDSHAKE_H

#include "cm/manager.h"
#include "cm/transport.h"

/* The only message that precedes frames. Numbers are in the sender's byte order. */
typedef struct cm_hello {
    char magic[6];
    uint16_t version;
    uint32_t transports;
    uint8_t encrypt;
    uint8_t reduce, codec; /* as in the settings */
    uint8_t codecs;        /* a bit for each that it has */
    uint64_t window;
    int64_t pid;
    char host[72];
} cm_hello;

typedef struct cm_agreement {
    cm_socket *socket;
    const cm_transport *transport; /* NULL if only a fabric will do */
    uint64_t window;
    char peer[112];   /* such as "process 123 on node7" */
    uint32_t fabrics; /* the bits of those to try first; until then, the socket keeps its TLS */
    bool encrypt;     /* either end wants it */
} cm_agreement;

/* Keeps or sheds TLS, as the agreement's transport needs. */
void cm_agreement_ready_socket(const cm_agreement *agreement);

typedef struct cm_handshake cm_handshake;

/* Called once, unless the handshake is cancelled. On CAIRN_OK it takes the agreement's socket. */
typedef void cm_handshake_done(cm_handshake *handshake, cairn_status status,
                               const cm_agreement *agreement);

struct cm_handshake {
    cm_manager *manager;
    cm_handshake_done *done;
    cm_socket *socket; /* NULL unless it is under way */
    cm_watch watch;
    bool connected, authenticated;
    cm_hello theirs;
    size_t sent, received;
};

/* Takes over `fd`, whatever the status. A socket that was dialled may still be connecting. */
cairn_status cm_handshake_start(cm_handshake *handshake, cm_manager *manager, int fd, bool local,
                                const unsigned char *key, bool dialled, cm_handshake_done *done);
void cm_handshake_cancel(cm_handshake *handshake);

#endif
