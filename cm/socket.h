/* A non-blocking stream socket, under TLS 1.3 with a pre-shared key until that is shed. */
#ifndef CM_SOCKET_H
#define CM_SOCKET_H

#include "cm/base/clock.h"
#include "cm/contact.h"

#include <sys/uio.h>

typedef struct cm_records cm_records;

#define CM_SHORTEST_SILENCE (2 * CM_SECOND)
#define CM_LONGEST_SILENCE (3600 * CM_SECOND)

/* Gives the key that a caller has named. CAIRN_NOT_FOUND if there is none. */
typedef cairn_status cm_key_finder(void *arg, uint64_t id, unsigned char key[CM_KEY_SIZE]);

typedef struct cm_socket {
    int fd;
    bool local; /* it is a Unix socket, which alone proves that the peer is on this host */
    struct ssl_st *tls;
    cm_records *records; /* once TLS is kept */
    bool reduces;        /* it carries chunks, which may be compressed; the same at both ends */
    unsigned codecs;     /* a bit for each that both ends have */
    size_t codec;        /* that is forced on what this end sends, or 0 */
    unsigned char key[CM_KEY_SIZE];
    cm_time silence; /* how long its link may be cut; 0 if it has none */
    bool far;        /* one end is a gate */
    uint64_t key_id;
    cm_key_finder *find_key;
    void *finder_arg;
} cm_socket;

/* Takes over `fd`, whatever the status. */
cairn_status cm_socket_create(int fd, bool local, cm_socket **socket);
/* NULL is ignored. */
void cm_socket_destroy(cm_socket *socket);

cairn_status cm_socket_start_tls(cm_socket *socket, const unsigned char *key, bool dialled);

/* Before the handshake, these make it the guest's end of a far connection, or the gate's. */
void cm_socket_call_gate(cm_socket *socket, uint64_t key_id);
void cm_socket_keep_gate(cm_socket *socket, cm_key_finder *find_key, void *arg);

/* Has the kernel end a TCP connection whose link is cut for this long while it is idle. During a
 * handshake, when no window can be full, it is also to do so while data is on its way. */
void cm_socket_bear_silence(cm_socket *socket, cm_time silence, bool in_handshake);

/* Goes on with the handshake. `*awaits` is the epoll events that it needs next, or 0 once the peer
 * has proved that it holds the key. CAIRN_DENIED if it does not; CAIRN_PEER_LOST if it hung up. */
cairn_status cm_socket_authenticate(cm_socket *socket, uint32_t *awaits);

/* Both ends choose one of these at the same point, with nothing unread. */
void cm_socket_shed_tls(cm_socket *socket);
void cm_socket_keep_tls(cm_socket *socket);

/* These move what they can without blocking, which may be nothing. CAIRN_PEER_LOST at the end of
 * the input. All that a write did not take must start the next write. */
cairn_status cm_socket_read(cm_socket *socket, void *data, size_t size, size_t *moved);
cairn_status cm_socket_write(cm_socket *socket, const struct iovec *parts, size_t count,
                             size_t *moved);

/* The same for a socket with no TLS, without a copy: the kernel reads the file's pages until the
 * peer has received them, so they must not change before then. */
cairn_status cm_socket_write_file(cm_socket *socket, int fd, size_t offset, size_t size,
                                  size_t *moved);

/* Ends the output. Returns whether the peer's kernel has it all; closing before then may lose some.
 */
bool cm_socket_finish(cm_socket *socket);

/* Whether input has left the kernel but has not been read, so that epoll will not tell of it. */
bool cm_socket_has_input(const cm_socket *socket);

#endif
