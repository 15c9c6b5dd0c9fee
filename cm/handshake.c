#include "cm/handshake.h"

#include <byteswap.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#define MAGIC "cairn"

enum {
    PROTOCOL_VERSION = 6
};

void cm_handshake_cancel(cm_handshake *handshake)
{
    if (!handshake->socket)
        return;
    cm_loop_watch(&handshake->manager->loop, &handshake->watch, 0);
    cm_socket_destroy(handshake->socket);
    handshake->socket = NULL;
}

static cairn_status check_connected(cm_handshake *handshake)
{
    int error = 0;
    socklen_t size = sizeof error;
    char text[128];

    getsockopt(handshake->socket->fd, SOL_SOCKET, SO_ERROR, &error, &size);
    if (error)
        return cm_fail(CAIRN_UNREACHABLE, "%s", strerror_r(error, text, sizeof text));
    handshake->connected = true;
    return CAIRN_OK;
}

/* A far link is encrypted TCP, whatever the settings of either end. */
static uint32_t transports_for(const cm_handshake *handshake)
{
    uint32_t tcp = 1;

    for (size_t i = 0; cm_transport_at(i) != &cm_tcp_transport; i++)
        tcp <<= 1;
    return handshake->socket->far ? tcp : handshake->manager->transports;
}

static unsigned codecs_of(const cm_manager *manager)
{
    return manager->press.packer ? manager->press.packer->codecs : 0;
}

static uint8_t reduce_of(const cm_manager *manager)
{
    return manager->settings.codec == CM_CODEC_OFF ? CM_REDUCE_OFF
                                                   : (uint8_t)manager->settings.reduce;
}

static uint8_t forced_codec(const cm_manager *manager)
{
    return manager->settings.codec == CM_CODEC_OFF ? 0 : (uint8_t)manager->settings.codec;
}

/* An end that has said off counts for more than one that has said auto. */
static cairn_status agree_on_codecs(const cm_manager *manager, const cm_hello *theirs,
                                    cm_socket *socket)
{
    uint8_t ours = reduce_of(manager);
    bool refused = ours == CM_REDUCE_OFF || theirs->reduce == CM_REDUCE_OFF;
    bool asked = ours == CM_REDUCE_AUTO || theirs->reduce == CM_REDUCE_AUTO || socket->far;

    socket->codec = theirs->codec ? theirs->codec : forced_codec(manager);
    socket->codecs = codecs_of(manager) & theirs->codecs;
    socket->reduces = socket->codec || (asked && !refused);
    if (socket->local || !socket->codec ||
        (socket->codec <= CM_MAX_CODECS && socket->codecs >> socket->codec & 1))
        return CAIRN_OK;
    return cm_fail(CAIRN_UNSUPPORTED, "the setting codec names one that an end was built without");
}

static cairn_status exchange_hellos(cm_handshake *handshake, uint32_t *awaits)
{
    const cm_manager *manager = handshake->manager;
    cm_hello ours = {MAGIC,
                     PROTOCOL_VERSION,
                     transports_for(handshake),
                     (uint8_t)manager->settings.encrypt,
                     reduce_of(manager),
                     forced_codec(manager),
                     (uint8_t)codecs_of(manager),
                     manager->settings.window,
                     getpid(),
                     ""};
    struct iovec rest = {(char *)&ours + handshake->sent, sizeof ours - handshake->sent};
    size_t moved;

    memcpy(ours.host, manager->self.host, sizeof manager->self.host);
    if (rest.iov_len > 0) {
        CM_TRY(cm_socket_write(handshake->socket, &rest, 1, &moved));
        handshake->sent += moved;
    }
    if (handshake->received < sizeof ours) {
        CM_TRY(cm_socket_read(handshake->socket, (char *)&handshake->theirs + handshake->received,
                              sizeof ours - handshake->received, &moved));
        handshake->received += moved;
    }
    *awaits = (handshake->sent < sizeof ours ? EPOLLOUT : 0) |
              (handshake->received < sizeof ours ? EPOLLIN : 0);
    return CAIRN_OK;
}

void cm_agreement_ready_socket(const cm_agreement *agreement)
{
    if ((agreement->transport->capabilities & CM_ON_SOCKET) && agreement->encrypt)
        cm_socket_keep_tls(agreement->socket);
    else
        cm_socket_shed_tls(agreement->socket);
}

/* An end that forces no transport tries a fabric that the other forces, even if it would not have
 * chosen it. That is how the cairn command reaches such a job. */
static uint32_t insisted_on(uint32_t one, uint32_t other)
{
    return __builtin_popcount(one) == 1 && __builtin_popcount(other) > 1
               ? one & cm_transport_fabrics()
               : 0;
}

/* An end that allows several has forced none. */
static const char *setting_of(uint32_t transports)
{
    const cm_transport *only = __builtin_popcount(transports) == 1
                                   ? cm_transport_at((size_t)__builtin_ctz(transports))
                                   : NULL;

    return only ? only->name : "auto";
}

/* Both ends have both hellos, and so reach the same agreement. */
static cairn_status agree(cm_handshake *handshake, cm_agreement *agreement)
{
    const cm_manager *manager = handshake->manager;
    const cm_hello *theirs = &handshake->theirs;
    cm_socket *socket = handshake->socket;

    if (memcmp(theirs->magic, MAGIC, sizeof MAGIC) != 0)
        return cm_fail(CAIRN_UNSUPPORTED, "the peer does not speak Cairn's protocol");
    if (theirs->version > bswap_16(theirs->version))
        return cm_fail(CAIRN_UNSUPPORTED, "the peer has the other byte order; records can cross "
                                          "between such machines in a record file");
    if (theirs->version != PROTOCOL_VERSION)
        return cm_fail(CAIRN_UNSUPPORTED,
                       "the peer has version %d of Cairn's protocol, and this process has %d",
                       theirs->version, PROTOCOL_VERSION);
    if (theirs->window < 1024)
        return cm_fail(CAIRN_CORRUPT, "the peer offered no window");

    uint32_t ours = transports_for(handshake), fabrics = cm_transport_fabrics();
    uint32_t shared = (ours & theirs->transports) | insisted_on(ours, theirs->transports) |
                      insisted_on(theirs->transports, ours);

    agreement->fabrics = socket->local ? 0 : shared & fabrics;
    agreement->transport = cm_transport_choose(shared & ~fabrics, socket->local);
    if (!agreement->transport && !agreement->fabrics)
        return cm_fail(CAIRN_UNSUPPORTED,
                       "the two ends allow no transport in common: this one has transport=%s, and "
                       "the other transport=%s",
                       setting_of(ours), setting_of(theirs->transports));
    CM_TRY(agree_on_codecs(manager, theirs, socket));
    agreement->encrypt = manager->settings.encrypt || theirs->encrypt || socket->far;
    agreement->socket = socket;
    cm_socket_bear_silence(socket, manager->settings.silence, false);
    if (!agreement->fabrics)
        cm_agreement_ready_socket(agreement);
    agreement->window = CM_MIN(manager->settings.window, theirs->window);
    snprintf(agreement->peer, sizeof agreement->peer, "process %" PRId64 " on %.64s", theirs->pid,
             theirs->host);
    return CAIRN_OK;
}

static cairn_status advance(cm_handshake *handshake, cm_agreement *agreement)
{
    uint32_t awaits = 0;

    if (!handshake->connected)
        CM_TRY(check_connected(handshake));
    if (!handshake->authenticated)
        CM_TRY(cm_socket_authenticate(handshake->socket, &awaits));
    if (!awaits) {
        handshake->authenticated = true;
        CM_TRY(exchange_hellos(handshake, &awaits));
    }
    CM_TRY(cm_loop_watch(&handshake->manager->loop, &handshake->watch, awaits));
    return awaits ? CAIRN_OK : agree(handshake, agreement);
}

static void on_ready(cm_watch *watch, uint32_t events)
{
    cm_handshake *handshake = CM_OWNER(watch, cm_handshake, watch);
    cm_agreement agreement = {0};
    cairn_status status = advance(handshake, &agreement);

    (void)events;
    if (status != CAIRN_OK) {
        cm_handshake_cancel(handshake);
        handshake->done(handshake, status, NULL);
    } else if (agreement.socket) {
        handshake->socket = NULL;
        handshake->done(handshake, CAIRN_OK, &agreement);
    }
}

cairn_status cm_handshake_start(cm_handshake *handshake, cm_manager *manager, int fd, bool local,
                                const unsigned char *key, bool dialled, cm_handshake_done *done)
{
    *handshake = (cm_handshake){
        .manager = manager, .done = done, .watch = {on_ready, fd, 0}, .connected = !dialled};
    CM_TRY(cm_socket_create(fd, local, &handshake->socket));
    cm_socket_bear_silence(handshake->socket, manager->settings.silence, true);

    cairn_status status = cm_socket_start_tls(handshake->socket, key, dialled);

    if (status == CAIRN_OK)
        status = cm_loop_watch(&manager->loop, &handshake->watch, dialled ? EPOLLOUT : EPOLLIN);
    if (status != CAIRN_OK)
        cm_handshake_cancel(handshake);
    return status;
}
