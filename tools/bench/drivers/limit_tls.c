/* A bare TLS stream, with Cairn's cipher. Many records share each system call. */
#include "limit.h"

#include <openssl/ssl.h>
#include <string.h>

enum {
    BUFFER = 256 << 10,
    KEY_SIZE = 32,
};

static unsigned find_key(SSL *tls, const char *identity, unsigned char *key, unsigned room)
{
    (void)tls, (void)identity, (void)room;
    memset(key, 1, KEY_SIZE);
    return KEY_SIZE;
}

static unsigned offer_key(SSL *tls, const char *hint, char *identity, unsigned identity_room,
                          unsigned char *key, unsigned room)
{
    snprintf(identity, identity_room, "bench");
    return find_key(tls, hint, key, room);
}

SSL *bench_tls_open(int socket, bool dialled)
{
    SSL_CTX *context = SSL_CTX_new(TLS_method());
    BIO *buffer = BIO_new(BIO_f_buffer());

    bench_require(context && buffer && BIO_set_buffer_size(buffer, BUFFER), "set up TLS");
    SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION);
    SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256");
    SSL_CTX_set_num_tickets(context, 0);
    SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF);
    SSL_CTX_set_psk_client_callback(context, offer_key);
    SSL_CTX_set_psk_server_callback(context, find_key);

    SSL *tls = SSL_new(context);

    bench_require(tls, "set up TLS");
    BIO_push(buffer, BIO_new_socket(socket, BIO_NOCLOSE));
    SSL_set_bio(tls, buffer, buffer);
    bench_require((dialled ? SSL_connect : SSL_accept)(tls) == 1, "shake hands");
    return tls;
}

void bench_tls_write(SSL *tls, const void *data, size_t size)
{
    bench_require(SSL_write_ex(tls, data, size, &(size_t){0}) && BIO_flush(SSL_get_wbio(tls)) > 0,
                  "send");
}

size_t bench_tls_read(SSL *tls, void *data, size_t size)
{
    size_t taken = 0, got;

    while (taken < size && SSL_read_ex(tls, (char *)data + taken, size - taken, &got))
        taken += got;
    return taken;
}
