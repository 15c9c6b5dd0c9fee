#include "cm/socket.h"

#include "cm/base/fd.h"
#include "cm/base/sigpipe.h"
#include "cm/tls.h"

#include <inttypes.h>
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
    ID_DIGITS = 16,
    /* Linux 6.15 has this option, for the longest pause between probes of a full window. */
    OPTION_RTO_MAX_MS = 44,
    LONGEST_RTO = 120,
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
    static _Thread_local char id[ID_DIGITS + 1];
    const cm_socket *socket = SSL_get_app_data(tls);

    (void)digest;
    snprintf(id, sizeof id, "%016" PRIx64, socket->key_id);
    *identity = (const unsigned char *)(socket->far ? id : IDENTITY);
    *size = strlen((const char *)*identity);
    *session = session_for(tls);
    return *session != NULL;
}

static cairn_status look_up(cm_socket *socket, const unsigned char *identity, size_t size)
{
    char text[ID_DIGITS + 1] = "";

    memcpy(text, identity, CM_MIN(size, ID_DIGITS));
    if (!socket->far)
        return size == strlen(IDENTITY) && strcmp(text, IDENTITY) == 0 ? CAIRN_OK : CAIRN_NOT_FOUND;
    if (size != ID_DIGITS || strspn(text, "0123456789abcdef") != ID_DIGITS || !socket->find_key)
        return CAIRN_NOT_FOUND;

    cm_key_finder *find = socket->find_key;

    /* A caller gets one look-up, however many identities it lists. */
    socket->find_key = NULL;
    return find(socket->finder_arg, strtoull(text, NULL, 16), socket->key);
}

/* With no session and no certificate, the caller is told of a failed handshake; and if this fails,
 * of an internal error. */
static int find_key(SSL *tls, const unsigned char *identity, size_t size, SSL_SESSION **session)
{
    cairn_status status = look_up(SSL_get_app_data(tls), identity, size);

    *session = status == CAIRN_OK ? session_for(tls) : NULL;
    return *session || status == CAIRN_NOT_FOUND;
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
    if (!local)
        set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
    /* Loopback has no congestion, and an algorithm that paces packets nearly halves its speed. */
    if (!local && getsockname(fd, &own.any, &own.size) == 0 && cm_address_is_loopback(&own))
        setsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, "reno", strlen("reno"));
    return CAIRN_OK;
}

void cm_socket_bear_silence(cm_socket *socket, cm_time silence, bool in_handshake)
{
    int fd = socket->fd, seconds = (int)(silence / CM_SECOND);
    int idle = CM_MAX(seconds / 3, 1), interval = CM_MAX(seconds / 7, 1);

    if (socket->local)
        return;
    socket->silence = silence;
    set_option(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, in_handshake ? seconds * 1000 : 0);
    if (!in_handshake) {
        set_option(fd, IPPROTO_TCP, OPTION_RTO_MAX_MS, CM_MIN(idle, LONGEST_RTO) * 1000);
        return;
    }
    set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, idle);
    set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, interval);
    set_option(fd, IPPROTO_TCP, TCP_KEEPCNT, (seconds - idle) / interval);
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

void cm_socket_call_gate(cm_socket *socket, uint64_t key_id)
{
    socket->far = true;
    socket->key_id = key_id;
}

void cm_socket_keep_gate(cm_socket *socket, cm_key_finder *find, void *arg)
{
    socket->far = true;
    socket->find_key = find;
    socket->finder_arg = arg;
}

/* All that a gate can say to a caller that it does not trust is one of TLS's alerts. */
static cairn_status explain_alert(const cm_socket *socket, int reason)
{
    switch (reason) {
    case SSL_R_SSLV3_ALERT_HANDSHAKE_FAILURE:
        return cm_fail(CAIRN_DENIED, "the key %016" PRIx64 " is unknown there", socket->key_id);
    case SSL_R_SSLV3_ALERT_ILLEGAL_PARAMETER:
    case SSL_R_TLSV1_ALERT_DECRYPT_ERROR:
        return cm_fail(CAIRN_DENIED,
                       "the key %016" PRIx64 " is wrong: its secret is not the one that was issued",
                       socket->key_id);
    case SSL_R_TLSV1_ALERT_INTERNAL_ERROR:
        return cm_fail(CAIRN_UNREACHABLE, "it cannot check the key just now");
    case SSL_R_WRONG_VERSION_NUMBER:
    case SSL_R_PACKET_LENGTH_TOO_LONG:
    case SSL_R_CERTIFICATE_VERIFY_FAILED:
        return cm_fail(CAIRN_UNSUPPORTED, "what answers there is not a Cairn gateway");
    default:
        return cm_fail(CAIRN_UNREACHABLE, "the handshake failed, with TLS's reason %d", reason);
    }
}

cairn_status cm_socket_authenticate(cm_socket *socket, uint32_t *awaits)
{
    ERR_clear_error();

    int result = SSL_do_handshake(socket->tls);

    if (result != 1) {
        int reason = ERR_GET_REASON(ERR_peek_error());
        cairn_status status = cm_tls_outcome(socket, result, CAIRN_DENIED, awaits);
        bool is_guest = socket->far && !SSL_is_server(socket->tls);

        return status == CAIRN_DENIED && is_guest ? explain_alert(socket, reason) : status;
    }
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
