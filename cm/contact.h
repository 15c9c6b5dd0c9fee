/* A contact says where a node listens, and holds the key to it. As text it is
 * cairn1/ID/HOST/PLACE/LOCAL/PORT/ADDRESS,ADDRESS/KEY. That of a gate at another site is
 * cairn1-far/ID/NAME/PORT/KEY, and that of whoever has called in with a key is cairn1-back/ID. */
#ifndef CM_CONTACT_H
#define CM_CONTACT_H

#include "cm/base/status.h"

#include <netinet/in.h>
#include <sys/un.h>

enum {
    CM_CONTACT_MAX = 640, /* with its NUL */
    CM_WHERE_MAX = 96,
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

typedef enum cm_reach {
    CM_NEAR, /* a node */
    CM_FAR,  /* a gate */
    CM_BACK, /* a guest that takes streams, over the connection that it dialled */
} cm_reach;

typedef struct cm_contact {
    cm_reach reach;
    uint64_t id;    /* the node's, or else the key's */
    char name[256]; /* a gate's host, which is resolved at each dial */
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

/* Such as "node7" or "[::1]:7000", for messages. */
const char *cm_contact_where(const cm_contact *contact, char out[CM_WHERE_MAX]);

cm_address cm_contact_local_address(const cm_contact *contact);
cm_address cm_address_with_port(cm_address address, uint16_t port);
uint16_t cm_address_port(const cm_address *address);
bool cm_address_is_loopback(const cm_address *address);
const char *cm_address_text(const cm_address *address, char out[INET6_ADDRSTRLEN]);

cairn_status cm_random(void *out, size_t size);

#endif
