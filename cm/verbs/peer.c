/* Making and ending connections. */
#include "cm/verbs/verbs.h"

#include <stdlib.h>
#include <string.h>

enum {
    RESOLVE_MILLISECONDS = 2000,
    RETRIES = 7,            /* the most, for a packet that is not acknowledged */
    LEAST_ACK_TIMEOUT = 18, /* 4.096 us << 18: about a second between those */
    RNR_FOR_EVER = 7,       /* a peer that has no receive posted is slow, and not dead */
    RNR_PAUSE = 12,         /* 0.64 ms, where rdma_cm would have 655 */
    REJECTED_NO_LISTENER = 8,
};

void verbs_fail_peer(verbs_device *device, verbs_peer *peer, const char *why)
{
    if (peer->state >= VERBS_FAILED)
        return;
    peer->state = VERBS_FAILED;
    verbs_say(peer->why, "%s", why);
    cm_list_append(&device->troubled, &peer->in_troubled);
}

static void fail_call(verbs_device *device, verbs_peer *peer, const char *what)
{
    char why[CM_DEVICE_ERROR_MAX];

    verbs_say_errno(why, "%s", what);
    verbs_fail_peer(device, peer, why);
}

/* No call tells how much a card can send inline, except by refusing more. */
static bool make_queue_pair(verbs_device *device, verbs_peer *peer)
{
    for (uint32_t size = device->max_inline; !peer->qp; size /= 2) {
        struct ibv_qp_init_attr wanted = {.qp_context = peer,
                                          .qp_type = IBV_QPT_RC,
                                          .send_cq = peer->queue->cq,
                                          .recv_cq = peer->queue->cq,
                                          .cap = {.max_send_wr = VERBS_SEND_DEPTH,
                                                  .max_recv_wr = CM_PEER_RECEIVES,
                                                  .max_send_sge = 1,
                                                  .max_recv_sge = 1,
                                                  .max_inline_data = size}};

        if ((peer->qp = ibv_create_qp(device->domain, &wanted)))
            device->max_inline = size;
        else if (size == 0)
            return verbs_say_errno(device->base.error, "cannot make a queue pair");
    }

    struct ibv_qp_attr initial = device->initial;

    if ((errno = ibv_modify_qp(peer->qp, &initial, device->initial_mask)))
        return verbs_say_errno(device->base.error, "cannot set up a queue pair");
    return true;
}

/* rdma_cm knows the path and the sequence numbers. */
static bool start_queue_pair(const verbs_device *device, verbs_peer *peer)
{
    static const enum ibv_qp_state states[] = {IBV_QPS_INIT, IBV_QPS_RTR, IBV_QPS_RTS};

    for (size_t i = 0; i < CM_COUNT(states); i++) {
        struct ibv_qp_attr next = {.qp_state = states[i]};
        int mask;

        if (rdma_init_qp_attr(peer->id, &next, &mask) < 0)
            return false;
        if (!device->iwarp)
            next.qp_access_flags = IBV_ACCESS_REMOTE_READ;
        next.max_rd_atomic = next.max_dest_rd_atomic = peer->reads;
        next.timeout = CM_MAX(next.timeout, LEAST_ACK_TIMEOUT);
        next.min_rnr_timer = RNR_PAUSE;
        if ((errno = ibv_modify_qp(peer->qp, &next, mask)))
            return false;
    }
    return true;
}

static struct rdma_conn_param terms_of(const verbs_peer *peer)
{
    return (struct rdma_conn_param){.responder_resources = peer->reads,
                                    .initiator_depth = peer->reads,
                                    .flow_control = 1,
                                    .retry_count = RETRIES,
                                    .rnr_retry_count = RNR_FOR_EVER,
                                    .qp_num = peer->qp->qp_num};
}

static struct sockaddr *unpack(const verbs_address *address, uint16_t port, struct rdma_addr *out)
{
    if (address->version == 4) {
        out->src_sin = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = port};
        memcpy(&out->src_sin.sin_addr, address->ip, sizeof out->src_sin.sin_addr);
    } else {
        out->src_sin6 = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = port};
        memcpy(&out->src_sin6.sin6_addr, address->ip, sizeof out->src_sin6.sin6_addr);
    }
    return &out->src_addr;
}

static bool start_call(verbs_device *device, verbs_peer *peer, const verbs_address *theirs)
{
    struct rdma_addr from, to;

    peer->state = VERBS_CONNECTING;
    if (rdma_create_id(device->events, &peer->id, peer, RDMA_PS_TCP) < 0 ||
        rdma_resolve_addr(peer->id, unpack(&device->address, 0, &from),
                          unpack(theirs, theirs->port, &to), RESOLVE_MILLISECONDS) < 0)
        return verbs_say_errno(device->base.error, "cannot reach the address of the peer's card");
    return true;
}

static bool read_address(verbs_device *device, const cm_meeting *meeting, verbs_address *theirs)
{
    if (meeting->address_size == sizeof *theirs)
        memcpy(theirs, meeting->address, sizeof *theirs);
    if ((theirs->version != 4 && theirs->version != 6) || !theirs->reads || !theirs->port)
        return verbs_say(device->base.error, "the address of the peer's card is malformed");
    if (theirs->version != device->address.version)
        return verbs_say(device->base.error, "this card has an IPv%u address, and the peer's IPv%u",
                         device->address.version, theirs->version);
    return true;
}

cm_peer *verbs_connect(cm_device *base, const cm_meeting *meeting)
{
    verbs_device *device = verbs_device_of(base);
    verbs_address theirs = {0};

    if (!read_address(device, meeting, &theirs) ||
        !verbs_port_is_up(device->context, device->listener->port_num, base->error))
        return NULL;

    verbs_peer *peer = calloc(1, sizeof *peer);

    if (!peer) {
        verbs_say(base->error, "out of memory");
        return NULL;
    }
    cm_list_init(&peer->operations);
    cm_list_append(&device->peers, &peer->in_device);
    memcpy(peer->secret, meeting->secret, sizeof peer->secret);
    peer->reads = CM_MIN(theirs.reads, device->address.reads);
    if ((peer->queue = verbs_take_vacancy(device)) && make_queue_pair(device, peer) &&
        (!meeting->calls || start_call(device, peer, &theirs)))
        return &peer->base;
    verbs_release(base, &peer->base);
    return NULL;
}

/* Once its queue pair is gone, the card touches none of a peer's operations. Giving them back
 * ourselves does not depend on a card that may have failed. */
void verbs_disconnect(cm_device *base, cm_peer *gone)
{
    verbs_peer *peer = verbs_peer_of(gone);

    if (peer->state == VERBS_CLOSED)
        return;
    if (peer->id)
        rdma_disconnect(peer->id);
    if (peer->qp)
        ibv_destroy_qp(peer->qp);
    if (peer->id)
        rdma_destroy_id(peer->id);
    peer->id = NULL;
    peer->qp = NULL;
    if (peer->state != VERBS_FAILED)
        verbs_say(peer->why, "the connection was closed");
    peer->state = VERBS_CLOSED;
    if (!cm_listed(&peer->in_troubled))
        cm_list_append(&verbs_device_of(base)->troubled, &peer->in_troubled);
}

void verbs_release(cm_device *base, cm_peer *gone)
{
    verbs_peer *peer = verbs_peer_of(gone);

    verbs_disconnect(base, gone);
    if (peer->queue)
        peer->queue->vacancies++;
    cm_list_remove(&peer->in_troubled);
    cm_list_remove(&peer->in_device);
    free(peer);
}

/* It takes as long wherever the difference is. */
static bool knows_secret(const verbs_peer *peer, const struct rdma_conn_param *call)
{
    const volatile unsigned char *given = call->private_data;
    unsigned difference = 0;

    if (call->private_data_len < sizeof peer->secret)
        return false;
    for (size_t i = 0; i < sizeof peer->secret; i++)
        difference |= given[i] ^ peer->secret[i];
    return difference == 0;
}

/* Returns whether a peer has taken the call's id. */
static bool answer(verbs_device *device, const struct rdma_cm_event *call)
{
    cm_list_each (at, &device->peers) {
        verbs_peer *peer = CM_OWNER(at, verbs_peer, in_device);

        if (peer->state != VERBS_WAITING || !knows_secret(peer, &call->param.conn))
            continue;

        struct rdma_conn_param terms = terms_of(peer);

        peer->state = VERBS_CONNECTING;
        peer->id = call->id;
        peer->id->context = peer;
        if (call->id->verbs != device->listener->verbs)
            verbs_fail_peer(device, peer, "the peer's call came in through another card");
        else if (!start_queue_pair(device, peer) || rdma_accept(peer->id, &terms) < 0)
            fail_call(device, peer, "cannot accept the peer's call");
        return true;
    }
    rdma_reject(call->id, NULL, 0);
    return false;
}

static void ring(verbs_device *device, verbs_peer *peer)
{
    struct rdma_conn_param terms = terms_of(peer);

    terms.private_data = peer->secret;
    terms.private_data_len = sizeof peer->secret;
    if (peer->id->verbs != device->listener->verbs)
        verbs_fail_peer(device, peer, "the route to the peer leads through another card");
    else if (rdma_connect(peer->id, &terms) < 0)
        fail_call(device, peer, "cannot call the peer's card");
}

static void fail_by_event(verbs_device *device, verbs_peer *peer, const struct rdma_cm_event *event)
{
    const char *what = "the call to the peer's card failed";
    char why[CM_DEVICE_ERROR_MAX];

    if (event->event == RDMA_CM_EVENT_ADDR_ERROR)
        what = "the address of the peer's card cannot be reached from this one";
    else if (event->event == RDMA_CM_EVENT_ROUTE_ERROR)
        what = "the fabric has no route to the peer";
    else if (event->event == RDMA_CM_EVENT_UNREACHABLE)
        what = "the peer's card does not answer";
    else if (event->event == RDMA_CM_EVENT_REJECTED && event->status == REJECTED_NO_LISTENER)
        what = "nothing listens at the address of the peer's card";
    else if (event->event == RDMA_CM_EVENT_REJECTED)
        what = "the peer refused the call";
    errno = -event->status;
    if (event->status < 0)
        verbs_say_errno(why, "%s", what);
    else
        verbs_say(why, "%s (%s, reason %d)", what, rdma_event_str(event->event), event->status);
    verbs_fail_peer(device, peer, why);
}

static void advance(verbs_device *device, verbs_peer *peer, const struct rdma_cm_event *event)
{
    switch (event->event) {
    case RDMA_CM_EVENT_ADDR_RESOLVED:
        if (rdma_resolve_route(peer->id, RESOLVE_MILLISECONDS) < 0)
            fail_call(device, peer, "cannot look for a route to the peer");
        break;
    case RDMA_CM_EVENT_ROUTE_RESOLVED:
        ring(device, peer);
        break;
    case RDMA_CM_EVENT_CONNECT_RESPONSE: /* an iWARP card does this step itself */
        if (start_queue_pair(device, peer) && rdma_establish(peer->id) == 0)
            peer->state = VERBS_READY;
        else
            fail_call(device, peer, "cannot complete the call to the peer's card");
        break;
    case RDMA_CM_EVENT_ESTABLISHED:
        peer->state = VERBS_READY;
        break;
    case RDMA_CM_EVENT_DISCONNECTED:
        verbs_fail_peer(device, peer, "the peer closed the connection");
        break;
    case RDMA_CM_EVENT_ADDR_CHANGE: /* the connection keeps its path, for as long as that works */
    case RDMA_CM_EVENT_TIMEWAIT_EXIT:
        break;
    default:
        fail_by_event(device, peer, event);
    }
}

void verbs_take_connection_events(verbs_device *device)
{
    struct rdma_cm_event *event;

    while (rdma_get_cm_event(device->events, &event) == 0) {
        verbs_peer *peer = event->id->context;
        struct rdma_cm_id *refused = NULL;

        if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST)
            refused = answer(device, event) ? NULL : event->id;
        else if (event->event == RDMA_CM_EVENT_DEVICE_REMOVAL)
            device->fatal = "the card has been removed";
        else if (peer && peer->state < VERBS_FAILED)
            advance(device, peer, event);
        /* Destroying an id waits for its events to be acknowledged. */
        rdma_ack_cm_event(event);
        if (refused)
            rdma_destroy_id(refused);
    }
}
