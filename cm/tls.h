/* Bytes through TLS on a socket. OpenSSL deals in records of 16 KiB; these gather many of them for
 * each system call. This header is for socket.c alone. */
#ifndef CM_TLS_H
#define CM_TLS_H

#include "cm/socket.h"

/* The BIO's data is the cm_socket. NULL if there is no memory. */
struct bio_method_st *cm_tls_bio_method(void);

/* OpenSSL's last error, which is then forgotten. */
const char *cm_tls_reason(void);
/* What an OpenSSL call that did not finish means. `refusal` is the status if TLS itself failed. */
cairn_status cm_tls_outcome(cm_socket *socket, int result, cairn_status refusal, uint32_t *awaits);
/* The same for a system call that moves bytes. */
cairn_status cm_socket_outcome(ssize_t result, size_t *moved);

cairn_status cm_tls_read(cm_socket *socket, char *data, size_t size, size_t *moved);
cairn_status cm_tls_write(cm_socket *socket, const struct iovec *parts, size_t count,
                          size_t *moved);

#endif
