#include "cm/socket.h"

#include "cm/base/fd.h"
#include "cm/base/sigpipe.h"
#include "cm/tls.h"

#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <pthread.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>

#define IDENTITY "cairn"

enum {
    /* A host that vanishes is noticed after 30 s of silence. The kernel answers these probes, so
     * a peer that is only busy or stopped is not taken for dead. */
    KEEPALIVE_IDLE = 10,
    KEEPALIVE_INTERVAL = 5,
    KEEPALIVE_PROBES = 4,
};

static pthread_once_t once = PTHREAD_ONCE_INIT;
static SSL_CTX *context;
static BIO_METHOD *quiet_socket;

static SSL_SESSION *session_for(SSL *tls)
{
    static const unsigned char aes_128_gcm[] = {0x13, 0x01};
    const cm_socket *socket = SSL_get_app_data(tls);
    SSL_SESSION *session = SSL_SESSION_new();

    if (session && SSL_SESSION_set1_master_key(session, socket->key, CM_KEY_SIZE) &&
        SSL_SESSION_set_cipher(session, SSL_CIPHER_find(tls, aes_128_gcm)) &&
        SSL_SESSION_set_protocol_version(session, TLS1_3_VERSION))
        return session;
    SSL_SESSION_free(session);
    return NULL;
}

static int offer_key(SSL *tls, const EVP_MD *digest, const unsigned char **identity, size_t *size,
                     SSL_SESSION **session)
{
    (void)digest;
    *identity = (const unsigned char *)IDENTITY;
    *size = strlen(IDENTITY);
    *session = session_for(tls);
    return *session != NULL;
}

static int find_key(SSL *tls, const unsigned char *identity, size_t size, SSL_SESSION **session)
{
    bool ours = size == strlen(IDENTITY) && memcmp(identity, IDENTITY, size) == 0;

    *session = ours ? session_for(tls) : NULL;
    return *session != NULL;
}

static void set_up_tls(void)
{
    /* The host may exit while a progress thread is in a handshake. */
    OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, NULL);
    quiet_socket = cm_tls_bio_method();
    context = quiet_socket ? SSL_CTX_new(TLS_method()) : NULL;
    if (!context)
        return;
    SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION);
    SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256");
    SSL_CTX_set_num_tickets(context, 0);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    SSL_CTX_set_psk_use_session_callback(context, offer_key);
    SSL_CTX_set_psk_find_session_callback(context, find_key);
}

static void set_option(int fd, int level, int name, int value)
{
    setsockopt(fd, level, name, &value, sizeof value);
}

cairn_status cm_socket_create(int fd, bool local, cm_socket **socket)
{
    cm_address own = {.size = sizeof own.local};

    *socket = calloc(1, sizeof **socket);
    if (!*socket) {
        cm_fd_close(fd);
        return cm_fail_memory();
    }
    **socket = (cm_socket){.fd = fd, .local = local};
    if (!local) {
        set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
        set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
        set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_IDLE);
        set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, KEEPALIVE_INTERVAL);
        set_option(fd, IPPROTO_TCP, TCP_KEEPCNT, KEEPALIVE_PROBES);
    }
    /* Loopback has no congestion, and an algorithm that paces packets nearly halves its speed. */
    if (!local && getsockname(fd, &own.any, &own.size) == 0 && cm_address_is_loopback(&own))
        setsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, "reno", strlen("reno"));
    return CAIRN_OK;
}

void cm_socket_destroy(cm_socket *socket)
{
    if (!socket)
        return;
    SSL_free(socket->tls);
    cm_fd_close(socket->fd);
    free(socket->records);
    free(socket);
}

cairn_status cm_socket_start_tls(cm_socket *socket, const unsigned char *key, bool dialled)
{
    pthread_once(&once, set_up_tls);
    socket->tls = context ? SSL_new(context) : NULL;

    BIO *bio = socket->tls ? BIO_new(quiet_socket) : NULL;

    if (!bio)
        return cm_fail(CAIRN_SYSTEM, "cannot set up TLS: %s", cm_tls_reason());
    memcpy(socket->key, key, CM_KEY_SIZE);
    BIO_set_data(bio, socket);
    BIO_set_init(bio, 1);
    SSL_set_bio(socket->tls, bio, bio);
    SSL_set_app_data(socket->tls, socket);
    if (dialled) {
        /* No certificate is trusted, so only the key can finish the handshake. */
        SSL_set_verify(socket->tls, SSL_VERIFY_PEER, NULL);
        SSL_set_connect_state(socket->tls);
    } else {
        SSL_set_accept_state(socket->tls);
    }
    return CAIRN_OK;
}

cairn_status cm_socket_authenticate(cm_socket *socket, uint32_t *awaits)
{
    ERR_clear_error();

    int result = SSL_do_handshake(socket->tls);

    if (result != 1)
        return cm_tls_outcome(socket, result, CAIRN_DENIED, awaits);
    *awaits = 0;
    if (!SSL_session_reused(socket->tls))
        return cm_fail(CAIRN_DENIED, "the peer did not use the key");
    return CAIRN_OK;
}

void cm_socket_shed_tls(cm_socket *socket)
{
    SSL_free(socket->tls);
    socket->tls = NULL;
}

cairn_status cm_socket_read(cm_socket *socket, void *data, size_t size, size_t *moved)
{
    return socket->tls ? cm_tls_read(socket, data, size, moved)
                       : cm_socket_outcome(recv(socket->fd, data, size, 0), moved);
}

cairn_status cm_socket_write(cm_socket *socket, const struct iovec *parts, size_t count,
                             size_t *moved)
{
    struct msghdr message = {.msg_iov = (struct iovec *)parts, .msg_iovlen = count};

    return socket->tls ? cm_tls_write(socket, parts, count, moved)
                       : cm_socket_outcome(sendmsg(socket->fd, &message, MSG_NOSIGNAL), moved);
}

cairn_status cm_socket_write_file(cm_socket *socket, int fd, size_t offset, size_t size,
                                  size_t *moved)
{
    cm_sigpipe guard;

    cm_sigpipe_hold(&guard);

    ssize_t sent = sendfile(socket->fd, fd, &(off_t){(off_t)offset}, size);

    cm_sigpipe_release(&guard, sent != (ssize_t)size);
    return cm_socket_outcome(sent, moved);
}

/* Closing a socket that has unread input resets it, and drops what the peer has yet to receive. */
bool cm_socket_finish(cm_socket *socket)
{
    int unacknowledged = 0;

    ioctl(socket->fd, SIOCOUTQ, &unacknowledged);
    shutdown(socket->fd, SHUT_WR);
    return unacknowledged == 0;
}
