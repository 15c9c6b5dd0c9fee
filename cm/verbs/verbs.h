/* The verbs module: reliable connections, which rdma_cm sets up over InfiniBand, RoCE or iWARP.
 *
 * librdmacm's contexts are shared by the whole process, with their asynchronous events. So a device
 * opens one of its own, and takes its queue pairs through their states itself. */
#ifndef CM_VERBS_H
#define CM_VERBS_H

#include "cm/base/list.h"
#include "cm/base/status.h"
#include "cm/fabric/device.h"

#include <infiniband/verbs.h>
#include <rdma/rdma_cma.h>

enum {
    /* A send that is copied into the queue asks for no completion, but for one in this many. */
    VERBS_SIGNAL_EVERY = 12,
    VERBS_SEND_DEPTH = CM_PEER_SENDS + CM_PEER_READS + VERBS_SIGNAL_EVERY,
    VERBS_MAX_QUEUES = 32,
    VERBS_BATCH = 16,
};

/* What a device tells its peers. */
typedef struct verbs_address {
    uint8_t version; /* of IP */
    uint8_t reads;   /* how many it can have under way on a connection, in each direction */
    uint16_t port;   /* in network order */
    uint8_t ip[16];
} verbs_address;

/* A completion queue, with room for all that its peers can post. */
typedef struct verbs_queue {
    struct ibv_cq *cq;
    size_t vacancies; /* for peers */
    bool armed;
} verbs_queue;

typedef struct verbs_device {
    cm_device base;
    verbs_address address;
    struct ibv_context *context;
    struct ibv_pd *domain;
    struct ibv_comp_channel *wakeups;
    struct rdma_event_channel *events;
    struct rdma_cm_id *listener;
    struct ibv_qp_attr initial; /* takes a new queue pair to where receives can be posted */
    int initial_mask;
    bool iwarp;
    uint32_t max_inline;
    size_t max_completions;

    verbs_queue queues[VERBS_MAX_QUEUES];
    size_t queue_count, queue_turn;
    struct ibv_wc batch[VERBS_BATCH];
    size_t batch_next, batch_count;

    cm_list peers;
    cm_list troubled;  /* peers with a failure to report, or operations to give back */
    const char *fatal; /* why the whole device has failed, until that is reported */
} verbs_device;

typedef enum verbs_state {
    VERBS_WAITING, /* for its call */
    VERBS_CONNECTING,
    VERBS_READY,
    VERBS_FAILED,
    VERBS_CLOSED,
} verbs_state;

typedef struct verbs_peer {
    cm_peer base;
    cm_list in_device, in_troubled;
    verbs_state state;
    struct rdma_cm_id *id;
    struct ibv_qp *qp;
    verbs_queue *queue;
    cm_list operations; /* those whose completions have not been given */
    /* These count the send queue's entries. A completion frees all up to its own. */
    size_t posted, signalled, retired;
    uint8_t reads;
    unsigned char secret[16];
    char why[CM_DEVICE_ERROR_MAX]; /* the first failure, of which any others are effects */
} verbs_peer;

typedef struct verbs_region {
    cm_region base;
    struct ibv_mr *local, *exposed; /* they may be the same */
} verbs_region;

static inline verbs_device *verbs_device_of(cm_device *device)
{
    return CM_OWNER(device, verbs_device, base);
}

static inline verbs_peer *verbs_peer_of(cm_peer *peer)
{
    return CM_OWNER(peer, verbs_peer, base);
}

/* These write a sentence, and return false. The second adds errno, and the limit on locked memory
 * if that may be the cause. */
bool verbs_say(char error[CM_DEVICE_ERROR_MAX], const char *format, ...) CM_PRINTF(2, 3);
bool verbs_say_errno(char error[CM_DEVICE_ERROR_MAX], const char *format, ...) CM_PRINTF(2, 3);

/* cards.c */
size_t verbs_list(const cm_card_wish *wish, cm_card *cards, char error[CM_DEVICE_ERROR_MAX]);
/* Gives an id that is bound to the card's address, and a free port. */
struct rdma_cm_id *verbs_bind(struct rdma_event_channel *events, const cm_card *card,
                              char error[CM_DEVICE_ERROR_MAX]);
bool verbs_port_is_up(struct ibv_context *context, uint8_t port, char error[CM_DEVICE_ERROR_MAX]);

/* device.c. Takes a vacancy in a completion queue; NULL if there can be none. */
verbs_queue *verbs_take_vacancy(verbs_device *device);

/* peer.c */
cm_peer *verbs_connect(cm_device *base, const cm_meeting *meeting);
void verbs_disconnect(cm_device *base, cm_peer *gone);
void verbs_release(cm_device *base, cm_peer *gone);
void verbs_fail_peer(verbs_device *device, verbs_peer *peer, const char *why);
void verbs_take_connection_events(verbs_device *device);

/* work.c */
cm_outcome verbs_send(cm_device *base, cm_peer *to, cm_operation *operation);
cm_outcome verbs_receive(cm_device *base, cm_peer *from, cm_operation *operation);
cm_outcome verbs_read(cm_device *base, cm_peer *from, cm_operation *operation, uint64_t key,
                      uint64_t address);
size_t verbs_poll(cm_device *base, cm_completion *completions, size_t room, bool woken);
bool verbs_arm(cm_device *base);

#endif
