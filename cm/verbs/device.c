/* Opening a card, its completion queues, and registering memory. */
#include "cm/verbs/verbs.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum {
    /* A failing connection completes every entry, whether that was asked for or not. */
    COMPLETIONS_PER_PEER = VERBS_SEND_DEPTH + CM_PEER_RECEIVES,
    FIRST_QUEUE_PEERS = 16,
    WANTED_INLINE = 220, /* with its header, four of the 64-byte blocks that queues are made of */
    BACKLOG = 1024,
};

bool verbs_say(char error[CM_DEVICE_ERROR_MAX], const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(error, CM_DEVICE_ERROR_MAX, format, arguments);
    va_end(arguments);
    return false;
}

bool verbs_say_errno(char error[CM_DEVICE_ERROR_MAX], const char *format, ...)
{
    int number = errno;
    char what[CM_DEVICE_ERROR_MAX], scratch[64];
    const char *cause = strerror_r(number, scratch, sizeof scratch);
    struct rlimit limit;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    if ((number == ENOMEM || number == EPERM) && getrlimit(RLIMIT_MEMLOCK, &limit) == 0 &&
        limit.rlim_cur != RLIM_INFINITY)
        return verbs_say(error, "%s: %s; ulimit -l allows only %llu KiB of locked memory", what,
                         cause, (unsigned long long)limit.rlim_cur >> 10);
    return verbs_say(error, "%s: %s", what, cause);
}

/* Not every card can resize a queue, so more peers get a further one, four times as large. */
verbs_queue *verbs_take_vacancy(verbs_device *device)
{
    size_t peers = FIRST_QUEUE_PEERS, most = device->max_completions / COMPLETIONS_PER_PEER;

    for (size_t i = 0; i < device->queue_count; i++, peers = CM_MIN(4 * peers, most)) {
        if (device->queues[i].vacancies > 0) {
            device->queues[i].vacancies--;
            return &device->queues[i];
        }
    }
    if (device->queue_count == VERBS_MAX_QUEUES || most == 0) {
        verbs_say(device->base.error, "the card's completion queues have no room for another peer");
        return NULL;
    }
    peers = CM_MIN(peers, most);

    verbs_queue *queue = &device->queues[device->queue_count];

    queue->cq = ibv_create_cq(device->context, (int)(peers * COMPLETIONS_PER_PEER), queue,
                              device->wakeups, 0);
    if (!queue->cq) {
        verbs_say_errno(device->base.error, "cannot make a completion queue for %zu peers", peers);
        return NULL;
    }
    /* The device may be asleep already, and so not be armed again. */
    queue->armed = ibv_req_notify_cq(queue->cq, 0) == 0;
    queue->vacancies = peers - 1;
    device->queue_count++;
    return queue;
}

static bool read_limits(verbs_device *device, char error[CM_DEVICE_ERROR_MAX])
{
    const char *name = ibv_get_device_name(device->context->device);
    struct ibv_device_attr card;
    struct ibv_port_attr port;

    if ((errno = ibv_query_device(device->context, &card)) ||
        (errno = ibv_query_port(device->context, device->listener->port_num, &port)))
        return verbs_say_errno(error, "cannot query %s", name);

    int reads = CM_MIN(card.max_qp_rd_atom, card.max_qp_init_rd_atom);

    if (reads < 1 || card.max_qp_wr < VERBS_SEND_DEPTH)
        return verbs_say(error, "%s cannot read over reliable connections", name);
    device->address.reads = (uint8_t)CM_MIN(reads, CM_PEER_READS);
    device->max_completions = (size_t)card.max_cqe;
    device->max_inline = WANTED_INLINE;
    device->iwarp = device->context->device->transport_type == IBV_TRANSPORT_IWARP;
    device->base.max_send = device->base.max_read = CM_MIN(port.max_msg_sz, (uint32_t)1 << 30);
    device->base.needs_local_regions = true;
    return true;
}

static bool start_listening(verbs_device *device, char error[CM_DEVICE_ERROR_MAX])
{
    const struct rdma_addr *bound = &device->listener->route.addr;
    verbs_address *address = &device->address;

    device->initial.qp_state = IBV_QPS_INIT;
    if (rdma_init_qp_attr(device->listener, &device->initial, &device->initial_mask) < 0 ||
        rdma_listen(device->listener, BACKLOG) < 0)
        return verbs_say_errno(error, "cannot listen with rdma_cm");
    address->port = rdma_get_src_port(device->listener);
    address->version = bound->src_addr.sa_family == AF_INET ? 4 : 6;
    if (address->version == 4)
        memcpy(address->ip, &bound->src_sin.sin_addr, sizeof bound->src_sin.sin_addr);
    else
        memcpy(address->ip, &bound->src_sin6.sin6_addr, sizeof bound->src_sin6.sin6_addr);
    memcpy(device->base.address, address, sizeof *address);
    device->base.address_size = sizeof *address;
    return true;
}

static bool set_up(verbs_device *device, const cm_card *card, char error[CM_DEVICE_ERROR_MAX])
{
    /* Before Linux 5.12, a fork can take the pages of a queue away from the card. This fails if the
     * program has registered memory already, and forking is then its own risk. */
    if (ibv_is_fork_initialized() == IBV_FORK_DISABLED)
        ibv_fork_init();
    if (!(device->events = rdma_create_event_channel()))
        return verbs_say_errno(error, "cannot open rdma_cm");
    if (!(device->listener = verbs_bind(device->events, card, error)))
        return false;
    if (!(device->context = ibv_open_device(device->listener->verbs->device)) ||
        !(device->domain = ibv_alloc_pd(device->context)) ||
        !(device->wakeups = ibv_create_comp_channel(device->context)))
        return verbs_say_errno(error, "cannot open %s", card->name);

    const int fds[] = {device->wakeups->fd, device->events->fd, device->context->async_fd};

    for (size_t i = 0; i < CM_COUNT(fds); i++) {
        if (fcntl(fds[i], F_SETFL, fcntl(fds[i], F_GETFL) | O_NONBLOCK) < 0)
            return verbs_say_errno(error, "cannot set up the descriptors of %s", card->name);
        device->base.fds[device->base.fd_count++] = fds[i];
    }
    return verbs_port_is_up(device->context, device->listener->port_num, error) &&
           read_limits(device, error) && start_listening(device, error);
}

static void close_device(cm_device *base)
{
    verbs_device *device = verbs_device_of(base);

    if (device->listener)
        rdma_destroy_id(device->listener);
    if (device->events)
        rdma_destroy_event_channel(device->events);
    for (size_t i = 0; i < device->queue_count; i++)
        ibv_destroy_cq(device->queues[i].cq);
    if (device->wakeups)
        ibv_destroy_comp_channel(device->wakeups);
    if (device->domain)
        ibv_dealloc_pd(device->domain);
    if (device->context)
        ibv_close_device(device->context);
    free(device);
}

static cm_device *open_device(const cm_card_wish *wish, const cm_card *card,
                              char error[CM_DEVICE_ERROR_MAX])
{
    verbs_device *device = calloc(1, sizeof *device);

    (void)wish;
    if (!device) {
        verbs_say(error, "out of memory");
        return NULL;
    }
    cm_list_init(&device->peers);
    cm_list_init(&device->troubled);
    if (set_up(device, card, error))
        return &device->base;
    close_device(&device->base);
    return NULL;
}

static void unpin(cm_device *base, cm_region *pinned)
{
    verbs_region *region = CM_OWNER(pinned, verbs_region, base);

    (void)base;
    if (region->exposed && region->exposed != region->local)
        ibv_dereg_mr(region->exposed);
    if (region->local)
        ibv_dereg_mr(region->local);
    free(region);
}

/* iWARP answers a read with a write, so there the key that peers are given is a second one. */
static bool register_region(verbs_device *device, verbs_region *region, void *data, size_t size,
                            bool exposed)
{
    unsigned access = IBV_ACCESS_LOCAL_WRITE;

    if (device->iwarp)
        access |= IBV_ACCESS_REMOTE_WRITE;
    else if (exposed)
        access |= IBV_ACCESS_REMOTE_READ;
    region->local = ibv_reg_mr(device->domain, data, size, access);
    if (!region->local || !exposed)
        return region->local;
    region->exposed = device->iwarp ? ibv_reg_mr(device->domain, data, size, IBV_ACCESS_REMOTE_READ)
                                    : region->local;
    return region->exposed;
}

static cm_region *pin(cm_device *base, void *data, size_t size, bool exposed, uint64_t key)
{
    verbs_region *region = calloc(1, sizeof *region);

    (void)key;
    if (!region || !register_region(verbs_device_of(base), region, data, size, exposed)) {
        char scratch[64];

        verbs_say(base->error, "%s", strerror_r(errno, scratch, sizeof scratch));
        if (region)
            unpin(base, &region->base);
        return NULL;
    }
    if (exposed)
        region->base = (cm_region){.key = region->exposed->rkey, .address = (uintptr_t)data};
    return &region->base;
}

CM_DRIVER = {
    .version = CM_DRIVER_VERSION,
    .list = verbs_list,
    .open = open_device,
    .close = close_device,
    .pin = pin,
    .unpin = unpin,
    .connect = verbs_connect,
    .disconnect = verbs_disconnect,
    .release = verbs_release,
    .send = verbs_send,
    .receive = verbs_receive,
    .read = verbs_read,
    .poll = verbs_poll,
    .arm = verbs_arm,
};
