#include "cm/tls.h"

#include "cm/base/array.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <string.h>
#include <sys/epoll.h>

enum {
    RECORD = SSL3_RT_MAX_PLAIN_LENGTH,
    SEALED_RECORD = SSL3_RT_MAX_PACKET_SIZE,
    /* What is encrypted for one system call is still in the cache when the kernel copies it. */
    BUFFER = 16 * SEALED_RECORD,
};

/* OpenSSL's own reading ahead moves all that it holds for every record. */
struct cm_records {
    size_t start, end;   /* of `in`: received, and not yet given to OpenSSL */
    size_t sent, sealed; /* of `out` */
    size_t taken;        /* bytes of the writer's that are in `out` */
    char joint[RECORD];  /* for parts that share a record */
    char in[BUFFER], out[BUFFER];
};

static bool would_block(void)
{
    return errno == EAGAIN || errno == EINTR;
}

cairn_status cm_socket_outcome(ssize_t result, size_t *moved)
{
    *moved = result > 0 ? (size_t)result : 0;
    if (result > 0 || (result < 0 && would_block()))
        return CAIRN_OK;
    if (result == 0 || errno == ECONNRESET || errno == EPIPE)
        return cm_fail(CAIRN_PEER_LOST, "the connection was closed");
    cm_set_errno_error("the connection failed");
    return CAIRN_PEER_LOST;
}

static ssize_t or_again(size_t size)
{
    if (size > 0)
        return (ssize_t)size;
    errno = EAGAIN;
    return -1;
}

static ssize_t keep_sealed(cm_records *records, const char *data, size_t size)
{
    size = CM_MIN(size, BUFFER - records->sealed);
    memcpy(records->out + records->sealed, data, size);
    records->sealed += size;
    return or_again(size);
}

static ssize_t give_received(cm_records *records, char *data, size_t size)
{
    size = CM_MIN(size, records->end - records->start);
    memcpy(data, records->in + records->start, size);
    records->start += size;
    return or_again(size);
}

/* OpenSSL's own socket BIO would raise SIGPIPE. */
static int bio_write(BIO *bio, const char *data, int size)
{
    const cm_socket *socket = BIO_get_data(bio);
    ssize_t sent = socket->records ? keep_sealed(socket->records, data, (size_t)size)
                                   : send(socket->fd, data, (size_t)size, MSG_NOSIGNAL);

    BIO_clear_retry_flags(bio);
    if (sent < 0 && would_block())
        BIO_set_retry_write(bio);
    return (int)sent;
}

static int bio_read(BIO *bio, char *data, int size)
{
    const cm_socket *socket = BIO_get_data(bio);
    ssize_t got = socket->records ? give_received(socket->records, data, (size_t)size)
                                  : recv(socket->fd, data, (size_t)size, 0);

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

BIO_METHOD *cm_tls_bio_method(void)
{
    BIO_METHOD *method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "cairn socket");

    if (method) {
        BIO_meth_set_write(method, bio_write);
        BIO_meth_set_read(method, bio_read);
        BIO_meth_set_ctrl(method, bio_control);
    }
    return method;
}

const char *cm_tls_reason(void)
{
    const char *reason = ERR_reason_error_string(ERR_peek_error());

    ERR_clear_error();
    return reason ? reason : "no reason given";
}

cairn_status cm_tls_outcome(cm_socket *socket, int result, cairn_status refusal, uint32_t *awaits)
{
    int error = SSL_get_error(socket->tls, result);

    *awaits = error == SSL_ERROR_WANT_READ ? EPOLLIN : error == SSL_ERROR_WANT_WRITE ? EPOLLOUT : 0;
    if (*awaits)
        return CAIRN_OK;
    if (error == SSL_ERROR_SSL)
        return cm_fail(refusal, "%s (TLS: %s)", cairn_status_text(refusal), cm_tls_reason());
    ERR_clear_error();
    return cm_fail(CAIRN_PEER_LOST, "the connection was closed");
}

/* Without the memory, it goes on a record at a time. */
void cm_socket_keep_tls(cm_socket *socket)
{
    socket->records = malloc(sizeof *socket->records);
    if (socket->records)
        memset(socket->records, 0, offsetof(cm_records, joint));
}

bool cm_socket_has_input(const cm_socket *socket)
{
    const cm_records *records = socket->records;

    return socket->tls && ((records && records->start < records->end) || SSL_pending(socket->tls));
}

static cairn_status open_record(cm_socket *socket, char *data, size_t size, size_t *opened)
{
    uint32_t awaits;

    *opened = 0;
    if (SSL_read_ex(socket->tls, data, size, opened))
        return CAIRN_OK;
    return cm_tls_outcome(socket, 0, CAIRN_CORRUPT, &awaits);
}

static cairn_status open_received(cm_socket *socket, char *data, size_t size, size_t *moved)
{
    for (size_t opened = 1; opened && *moved < size && cm_socket_has_input(socket);
         *moved += opened)
        CM_TRY(open_record(socket, data + *moved, size - *moved, &opened));
    return CAIRN_OK;
}

/* The socket is asked only by a call that has nothing, so its end comes after all its data. */
cairn_status cm_tls_read(cm_socket *socket, char *data, size_t size, size_t *moved)
{
    cm_records *records = socket->records;

    *moved = 0;
    ERR_clear_error();
    if (!records)
        return open_record(socket, data, size, moved);
    CM_TRY(open_received(socket, data, size, moved));
    if (*moved > 0)
        return CAIRN_OK;
    if (records->start < records->end)
        return cm_fail(CAIRN_CORRUPT, "it keeps asking TLS for answers, and reads none");
    records->start = 0;
    CM_TRY(cm_socket_outcome(recv(socket->fd, records->in, BUFFER, 0), &records->end));
    return open_received(socket, data, size, moved);
}

typedef struct cursor {
    const struct iovec *part, *end;
    size_t offset;
} cursor;

static void skip(cursor *at, size_t size)
{
    for (at->offset += size; at->part < at->end && at->offset >= at->part->iov_len; at->part++)
        at->offset -= at->part->iov_len;
}

/* Gives the next record's bytes, where they lie if they can. */
static struct iovec next_record(cursor at, cm_records *records)
{
    struct iovec next = {(char *)at.part->iov_base + at.offset,
                         CM_MIN(at.part->iov_len - at.offset, RECORD)};
    size_t size = 0;

    if (!records || next.iov_len == RECORD || at.part + 1 == at.end)
        return next;
    while (size < RECORD && at.part < at.end) {
        size_t more = CM_MIN(at.part->iov_len - at.offset, RECORD - size);

        memcpy(records->joint + size, (char *)at.part->iov_base + at.offset, more);
        size += more;
        skip(&at, more);
    }
    return (struct iovec){records->joint, size};
}

static cairn_status seal(cm_socket *socket, cursor *at, size_t *taken)
{
    cm_records *records = socket->records;
    uint32_t awaits;

    while (at->part < at->end && (!records || records->sealed + SEALED_RECORD <= BUFFER)) {
        struct iovec next = next_record(*at, records);
        size_t size;

        if (!SSL_write_ex(socket->tls, next.iov_base, next.iov_len, &size))
            return cm_tls_outcome(socket, 0, CAIRN_PEER_LOST, &awaits);
        skip(at, size);
        *taken += size;
    }
    return CAIRN_OK;
}

/* Bytes count as moved once all their records are with the kernel, so none is left behind here. */
cairn_status cm_tls_write(cm_socket *socket, const struct iovec *parts, size_t count, size_t *moved)
{
    cm_records *records = socket->records;
    cursor at = {parts, parts + count, 0};
    size_t sent;

    *moved = 0;
    ERR_clear_error();
    skip(&at, records ? records->taken : 0);
    if (!records)
        return seal(socket, &at, moved);
    do {
        if (records->taken == 0)
            CM_TRY(seal(socket, &at, &records->taken));
        if (records->sealed == 0)
            return CAIRN_OK;
        CM_TRY(cm_socket_outcome(send(socket->fd, records->out + records->sent,
                                      records->sealed - records->sent, MSG_NOSIGNAL),
                                 &sent));
        records->sent += sent;
        if (records->sent < records->sealed)
            return CAIRN_OK;
        *moved += records->taken;
        records->sent = records->sealed = records->taken = 0;
    } while (at.part < at.end);
    return CAIRN_OK;
}
