#include "cm/socket.h"

#include "cm/base/fd.h"
#include "cm/base/sigpipe.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <pthread.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/sendfile.h>

#define IDENTITY "cairn"

enum {
    READ_AHEAD = 128 << 10,
    /* A host that vanishes is noticed after 30 s of silence. The kernel answers these probes, so
     * a peer that is only busy or stopped is not taken for dead. */
    KEEPALIVE_IDLE = 10,
    KEEPALIVE_INTERVAL = 5,
    KEEPALIVE_PROBES = 4,
};

static pthread_once_t once = PTHREAD_ONCE_INIT;
static SSL_CTX *context;
static BIO_METHOD *quiet_socket;

static bool would_block(void)
{
    return errno == EAGAIN || errno == EINTR;
}

/* OpenSSL's own socket BIO would raise SIGPIPE. */
static int bio_write(BIO *bio, const char *data, int size)
{
    const cm_socket *socket = BIO_get_data(bio);
    ssize_t sent = send(socket->fd, data, (size_t)size, MSG_NOSIGNAL);

    BIO_clear_retry_flags(bio);
    if (sent < 0 && would_block())
        BIO_set_retry_write(bio);
    return (int)sent;
}

static int bio_read(BIO *bio, char *data, int size)
{
    const cm_socket *socket = BIO_get_data(bio);
    ssize_t got = recv(socket->fd, data, (size_t)size, 0);

    BIO_clear_retry_flags(bio);
    if (got < 0 && would_block())
        BIO_set_retry_read(bio);
    return (int)got;
}

static long bio_control(BIO *bio, int command, long number, void *pointer)
{
    (void)bio;
    (void)number;
    (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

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
    quiet_socket = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "cairn socket");
    context = quiet_socket ? SSL_CTX_new(TLS_method()) : NULL;
    if (!context)
        return;
    BIO_meth_set_write(quiet_socket, bio_write);
    BIO_meth_set_read(quiet_socket, bio_read);
    BIO_meth_set_ctrl(quiet_socket, bio_control);
    SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION);
    SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256");
    SSL_CTX_set_num_tickets(context, 0);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    SSL_CTX_set_default_read_buffer_len(context, READ_AHEAD);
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
    free(socket);
}

static const char *tls_reason(void)
{
    const char *reason = ERR_reason_error_string(ERR_peek_error());

    ERR_clear_error();
    return reason ? reason : "no reason given";
}

cairn_status cm_socket_start_tls(cm_socket *socket, const unsigned char *key, bool dialled)
{
    pthread_once(&once, set_up_tls);
    socket->tls = context ? SSL_new(context) : NULL;

    BIO *bio = socket->tls ? BIO_new(quiet_socket) : NULL;

    if (!bio)
        return cm_fail(CAIRN_SYSTEM, "cannot set up TLS: %s", tls_reason());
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

/* What an OpenSSL call that did not finish means. `refusal` is the status if TLS itself failed. */
static cairn_status tls_outcome(cm_socket *socket, int result, cairn_status refusal,
                                uint32_t *awaits)
{
    int error = SSL_get_error(socket->tls, result);

    *awaits = error == SSL_ERROR_WANT_READ ? EPOLLIN : error == SSL_ERROR_WANT_WRITE ? EPOLLOUT : 0;
    if (*awaits)
        return CAIRN_OK;
    if (error == SSL_ERROR_SSL)
        return cm_fail(refusal, "%s (TLS: %s)", cairn_status_text(refusal), tls_reason());
    ERR_clear_error();
    return cm_fail(CAIRN_PEER_LOST, "the connection was closed");
}

cairn_status cm_socket_authenticate(cm_socket *socket, uint32_t *awaits)
{
    ERR_clear_error();

    int result = SSL_do_handshake(socket->tls);

    if (result != 1)
        return tls_outcome(socket, result, CAIRN_DENIED, awaits);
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

void cm_socket_keep_tls(cm_socket *socket)
{
    SSL_set_read_ahead(socket->tls, 1);
}

static cairn_status plain_outcome(ssize_t result, size_t *moved)
{
    *moved = result > 0 ? (size_t)result : 0;
    if (result > 0 || (result < 0 && would_block()))
        return CAIRN_OK;
    if (result == 0 || errno == ECONNRESET || errno == EPIPE)
        return cm_fail(CAIRN_PEER_LOST, "the connection was closed");
    cm_set_errno_error("the connection failed");
    return CAIRN_PEER_LOST;
}

cairn_status cm_socket_read(cm_socket *socket, void *data, size_t size, size_t *moved)
{
    uint32_t awaits;

    if (!socket->tls)
        return plain_outcome(recv(socket->fd, data, size, 0), moved);
    *moved = 0;
    ERR_clear_error();
    if (SSL_read_ex(socket->tls, data, size, moved))
        return CAIRN_OK;
    return tls_outcome(socket, 0, CAIRN_CORRUPT, &awaits);
}

cairn_status cm_socket_write(cm_socket *socket, const struct iovec *parts, size_t count,
                             size_t *moved)
{
    struct msghdr message = {.msg_iov = (struct iovec *)parts, .msg_iovlen = count};
    uint32_t awaits;

    if (!socket->tls)
        return plain_outcome(sendmsg(socket->fd, &message, MSG_NOSIGNAL), moved);
    *moved = 0;
    ERR_clear_error();
    for (size_t i = 0; i < count; i++) {
        for (size_t done = 0, sent; done < parts[i].iov_len; done += sent, *moved += sent) {
            if (!SSL_write_ex(socket->tls, (char *)parts[i].iov_base + done,
                              parts[i].iov_len - done, &sent))
                return tls_outcome(socket, 0, CAIRN_PEER_LOST, &awaits);
        }
    }
    return CAIRN_OK;
}

cairn_status cm_socket_write_file(cm_socket *socket, int fd, size_t offset, size_t size,
                                  size_t *moved)
{
    cm_sigpipe guard;

    cm_sigpipe_hold(&guard);

    ssize_t sent = sendfile(socket->fd, fd, &(off_t){(off_t)offset}, size);

    cm_sigpipe_release(&guard, sent != (ssize_t)size);
    return plain_outcome(sent, moved);
}

bool cm_socket_has_input(const cm_socket *socket)
{
    return socket->tls && SSL_has_pending(socket->tls);
}
