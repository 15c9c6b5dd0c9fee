/* A contact says where a node listens, and holds the key to it. As text it is
 * cairn1/ID/HOST/PLACE/LOCAL/PORT/ADDRESS,ADDRESS/KEY. */
#ifndef CM_CONTACT_H
#define CM_CONTACT_H

#include "cm/base/status.h"

#include <netinet/in.h>
#include <sys/un.h>

enum {
    CM_CONTACT_MAX = 640, /* with its NUL */
    CM_KEY_SIZE = 32,
    CM_MAX_ADDRESSES = 8,
};

typedef struct cm_address {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_un local;
    };
    socklen_t size;
} cm_address;

typedef struct cm_contact {
    uint64_t id;
    char host[65];  /* only for messages */
    uint64_t place; /* the same for processes that share a kernel and a network namespace */
    bool local;     /* it listens on the Unix socket that is named after its id */
    uint16_t port;  /* 0 if it does not listen on TCP */
    size_t address_count;
    cm_address addresses[CM_MAX_ADDRESSES];
    unsigned char key[CM_KEY_SIZE];
} cm_contact;

/* Makes a new identity on this host, which listens nowhere yet. */
cairn_status cm_contact_init(cm_contact *contact);

/* Lists this host's addresses, loopback last; only those of `interface` unless that is empty. */
cairn_status cm_contact_find_addresses(cm_contact *contact, const char *interface);

void cm_contact_format(const cm_contact *contact, char out[CM_CONTACT_MAX]);
cairn_status cm_contact_parse(const char *text, cm_contact *contact);

cm_address cm_contact_local_address(const cm_contact *contact);
cm_address cm_address_with_port(cm_address address, uint16_t port);
bool cm_address_is_loopback(const cm_address *address);
const char *cm_address_text(const cm_address *address, char out[INET6_ADDRSTRLEN]);

cairn_status cm_random(void *out, size_t size);

#endif
