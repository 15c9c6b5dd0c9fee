/* Posting operations, and collecting their completions. */
#include "cm/verbs/verbs.h"

#include <poll.h>

/* What an operation's scratch holds while it is posted. */
typedef struct __attribute__((may_alias)) work {
    cm_list in_peer;
    verbs_peer *peer;
    size_t serial; /* its place in the send queue, from 1; or 0 for a receive */
} work;

_Static_assert(sizeof(work) <= offsetof(cm_operation, data), "it fits in the scratch");

static cm_outcome keep(verbs_peer *peer, cm_operation *operation, size_t serial)
{
    work *posted = (work *)operation;

    *posted = (work){.peer = peer, .serial = serial};
    cm_list_append(&peer->operations, &posted->in_peer);
    return CM_POSTED;
}

static struct ibv_sge span_of(const cm_operation *operation)
{
    return (struct ibv_sge){.addr = (uintptr_t)operation->data,
                            .length = (uint32_t)operation->size,
                            .lkey = CM_OWNER(operation->region, verbs_region, base)->local->lkey};
}

static cm_outcome refuse(cm_device *base, int error, const char *what)
{
    errno = error;
    verbs_say_errno(base->error, "cannot post a %s", what);
    return CM_REFUSED;
}

/* A peer that has failed keeps what it is given, so that messages which came first are not lost
 * behind a refusal. */
static cm_outcome post(cm_device *base, verbs_peer *peer, cm_operation *operation,
                       struct ibv_send_wr *request)
{
    struct ibv_sge span = span_of(operation);
    bool signalled = request->send_flags & IBV_SEND_SIGNALED;
    struct ibv_send_wr *bad;

    if (peer->state >= VERBS_FAILED)
        return keep(peer, operation, peer->posted);
    if (peer->state != VERBS_READY || peer->posted - peer->retired == VERBS_SEND_DEPTH)
        return CM_BUSY;
    request->wr_id = signalled ? (uintptr_t)operation : 0;
    request->sg_list = &span;
    request->num_sge = span.length > 0; /* to some cards, a length of 0 means 2 GiB */

    int error = ibv_post_send(peer->qp, request, &bad);

    request->sg_list = NULL;
    if (error)
        return refuse(base, error, request->opcode == IBV_WR_SEND ? "send" : "read");
    peer->posted++;
    if (!signalled)
        return CM_SENT;
    peer->signalled = peer->posted;
    return keep(peer, operation, peer->posted);
}

cm_outcome verbs_send(cm_device *base, cm_peer *to, cm_operation *operation)
{
    verbs_peer *peer = verbs_peer_of(to);
    struct ibv_send_wr request = {.opcode = IBV_WR_SEND};

    if (operation->size <= verbs_device_of(base)->max_inline)
        request.send_flags = IBV_SEND_INLINE;
    if (!request.send_flags || peer->posted + 1 - peer->signalled == VERBS_SIGNAL_EVERY)
        request.send_flags |= IBV_SEND_SIGNALED;
    return post(base, peer, operation, &request);
}

cm_outcome verbs_read(cm_device *base, cm_peer *from, cm_operation *operation, uint64_t key,
                      uint64_t address)
{
    struct ibv_send_wr request = {.opcode = IBV_WR_RDMA_READ,
                                  .send_flags = IBV_SEND_SIGNALED,
                                  .wr.rdma = {.remote_addr = address, .rkey = (uint32_t)key}};

    return post(base, verbs_peer_of(from), operation, &request);
}

cm_outcome verbs_receive(cm_device *base, cm_peer *from, cm_operation *operation)
{
    verbs_peer *peer = verbs_peer_of(from);
    struct ibv_sge span = span_of(operation);
    struct ibv_recv_wr request = {.wr_id = (uintptr_t)operation, .sg_list = &span, .num_sge = 1};
    struct ibv_recv_wr *bad;
    int error = peer->state < VERBS_FAILED ? ibv_post_recv(peer->qp, &request, &bad) : 0;

    return error ? refuse(base, error, "receive") : keep(peer, operation, 0);
}

static const char *meaning_of(enum ibv_wc_status status)
{
    switch (status) {
    case IBV_WC_RETRY_EXC_ERR:
        return "the peer's card stopped answering: its process or host is gone, or a link is down";
    case IBV_WC_REM_ACCESS_ERR:
        return "the peer's card refused a read of memory that is not registered there";
    case IBV_WC_REM_INV_REQ_ERR:
    case IBV_WC_REM_OP_ERR:
        return "the peer's card could not carry out a request";
    case IBV_WC_LOC_LEN_ERR:
        return "a message was too long";
    case IBV_WC_WR_FLUSH_ERR:
        return "the connection broke";
    default:
        return "the card reported an error";
    }
}

/* A send that asked for no completion has one if it fails, and only its queue pair says whose. */
static verbs_peer *find_peer(verbs_device *device, uint32_t number)
{
    cm_list_each (at, &device->peers) {
        verbs_peer *peer = CM_OWNER(at, verbs_peer, in_device);

        if (peer->qp && peer->qp->qp_num == number)
            return peer;
    }
    return NULL;
}

static cm_completion failure(verbs_device *device, verbs_peer *peer, work *undone)
{
    verbs_say(device->base.error, "%s", peer->why);
    return (cm_completion){
        .operation = (cm_operation *)undone, .peer = &peer->base, .failed = true};
}

/* Returns whether the entry is of an operation. */
static bool complete(verbs_device *device, const struct ibv_wc *entry, cm_completion *out)
{
    work *done = (work *)(uintptr_t)entry->wr_id; /* NOLINT(performance-no-int-to-ptr) */
    verbs_peer *peer = done ? done->peer : find_peer(device, entry->qp_num);

    if (!peer)
        return false;
    if (entry->status != IBV_WC_SUCCESS) {
        char why[CM_DEVICE_ERROR_MAX];

        verbs_say(why, "%s (%s, vendor's code %#x)", meaning_of(entry->status),
                  ibv_wc_status_str(entry->status), entry->vendor_err);
        verbs_fail_peer(device, peer, why);
    }
    if (!done)
        return false;
    cm_list_remove(&done->in_peer);
    if (entry->status != IBV_WC_SUCCESS) {
        *out = failure(device, peer, done);
        return true;
    }
    if (done->serial)
        peer->retired = done->serial;
    else if (peer->state == VERBS_CONNECTING) /* a message can overtake the end of the call */
        peer->state = VERBS_READY;
    *out = (cm_completion){.operation = (cm_operation *)done,
                           .peer = &peer->base,
                           .size = done->serial ? 0 : entry->byte_len};
    return true;
}

static bool refill(verbs_device *device)
{
    device->batch_next = device->batch_count = 0;
    for (size_t i = 0; i < device->queue_count && device->batch_count == 0; i++) {
        if (++device->queue_turn >= device->queue_count)
            device->queue_turn = 0;

        int count = ibv_poll_cq(device->queues[device->queue_turn].cq, VERBS_BATCH, device->batch);

        if (count < 0)
            device->fatal = "the card's completion queue cannot be read";
        else
            device->batch_count = (size_t)count;
    }
    return device->batch_count > 0;
}

/* It is called when the queues are empty, so a failure follows all that arrived before it, and no
 * entry is left that points to an operation which is given back here. */
static bool report_trouble(verbs_device *device, cm_completion *out)
{
    if (device->fatal) {
        verbs_say(device->base.error, "%s", device->fatal);
        device->fatal = NULL;
        *out = (cm_completion){.failed = true};
        return true;
    }
    while (!cm_list_empty(&device->troubled)) {
        verbs_peer *peer = CM_OWNER(device->troubled.next, verbs_peer, in_troubled);
        cm_list *undone = peer->state == VERBS_CLOSED ? cm_list_pop(&peer->operations) : NULL;

        if (!undone)
            cm_list_remove(&peer->in_troubled);
        if (undone || peer->state == VERBS_FAILED) {
            *out = failure(device, peer, (work *)undone);
            return true;
        }
    }
    return false;
}

static void take_card_event(verbs_device *device, const struct ibv_async_event *event)
{
    verbs_peer *peer;

    switch (event->event_type) {
    case IBV_EVENT_COMM_EST:
        peer = event->element.qp->qp_context;
        if (peer->id)
            rdma_notify(peer->id, IBV_EVENT_COMM_EST);
        break;
    case IBV_EVENT_QP_ACCESS_ERR:
        verbs_fail_peer(device, event->element.qp->qp_context,
                        "the peer asked for memory that it was not lent");
        break;
    case IBV_EVENT_QP_REQ_ERR:
    case IBV_EVENT_QP_FATAL:
        verbs_fail_peer(device, event->element.qp->qp_context,
                        "the card ended the connection, after a request that it could not serve");
        break;
    case IBV_EVENT_CQ_ERR:
        device->fatal = "the card's completion queue has failed";
        break;
    case IBV_EVENT_DEVICE_FATAL:
        device->fatal = "the card has failed";
        break;
    default: /* a port that goes down may be back before the retries run out */
        break;
    }
}

static void take_events(verbs_device *device)
{
    struct pollfd fds[] = {{device->wakeups->fd, POLLIN, 0},
                           {device->events->fd, POLLIN, 0},
                           {device->context->async_fd, POLLIN, 0}};
    struct ibv_async_event event;
    struct ibv_cq *cq;
    void *queue;

    poll(fds, CM_COUNT(fds), 0);
    while (fds[0].revents && ibv_get_cq_event(device->wakeups, &cq, &queue) == 0) {
        ibv_ack_cq_events(cq, 1);
        ((verbs_queue *)queue)->armed = false;
    }
    if (fds[1].revents)
        verbs_take_connection_events(device);
    while (fds[2].revents && ibv_get_async_event(device->context, &event) == 0) {
        take_card_event(device, &event);
        ibv_ack_async_event(&event);
    }
}

size_t verbs_poll(cm_device *base, cm_completion *completions, size_t room, bool woken)
{
    verbs_device *device = verbs_device_of(base);
    size_t count = 0;

    if (woken)
        take_events(device);
    while (count < room && (count == 0 || !completions[count - 1].failed)) {
        if (device->batch_next == device->batch_count && !refill(device))
            return count + report_trouble(device, &completions[count]);
        count += complete(device, &device->batch[device->batch_next++], &completions[count]);
    }
    return count;
}

bool verbs_arm(cm_device *base)
{
    verbs_device *device = verbs_device_of(base);

    for (size_t i = 0; i < device->queue_count; i++) {
        verbs_queue *queue = &device->queues[i];

        if (!queue->armed && ibv_req_notify_cq(queue->cq, 0) != 0)
            device->fatal = "the card cannot be asked to wake us";
        queue->armed = true;
    }
    return device->batch_next == device->batch_count && cm_list_empty(&device->troubled) &&
           !device->fatal;
}
