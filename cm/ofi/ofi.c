/* The endpoint, and the module's calls. */
#include "cm/ofi/ofi.h"

#include "cm/base/list.h"

#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    QUEUE_SIZE = 4096,
    ENTRIES_PER_POLL = 16,
};

_Static_assert(sizeof(struct fi_context2) <= offsetof(cm_operation, data),
               "an operation starts with room for the provider");

typedef struct ofi_device {
    cm_device base;
    struct fi_info *info;
    struct fid_fabric *fabric;
    struct fid_domain *domain;
    struct fid_av *addresses;
    struct fid_cq *queue;
    struct fid_ep *endpoint;
    bool has_failed;
    cm_list peers;
    cm_list stuck; /* regions that cannot be closed before their endpoint */
} ofi_device;

typedef struct ofi_peer {
    cm_peer base;
    cm_list link;
    fi_addr_t address;
    unsigned char name[CM_DEVICE_ADDRESS_MAX + 1];
} ofi_peer;

typedef struct ofi_region {
    cm_region base;
    struct fid_mr *registration;
    void *descriptor;
    cm_list link;
} ofi_region;

/* A host may exit with a node open, whose thread then outlives libfabric's own destructor. */
static atomic_bool exiting;

__attribute__((destructor)) static void stop_all(void)
{
    exiting = true;
}

static ofi_device *ofi_of(cm_device *device)
{
    return CM_OWNER(device, ofi_device, base);
}

static bool succeeds(ofi_device *self, const char *call, ssize_t result)
{
    if (result < 0)
        snprintf(self->base.error, sizeof self->base.error, "%s: %s", call,
                 fi_strerror((int)-result));
    return result >= 0;
}

#define CALL(self, function, ...) succeeds(self, #function, function(__VA_ARGS__))
#define CLOSE(object)                                                                              \
    ((object) && fi_close(&(object)->fid) == 0 ? (void)((object) = NULL) : (void)0)

/* The queue has no descriptor to wait on, so peers ring. cxi, efa and psm2 may offer none, that of
 * net is always readable, and the others pay for theirs with system calls on every message. */
static bool open_endpoint(ofi_device *self)
{
    struct fi_info *info = self->info;
    struct fi_av_attr table = {.type = info->domain_attr->av_type};
    struct fi_cq_attr queue = {
        .size = QUEUE_SIZE, .format = FI_CQ_FORMAT_MSG, .wait_obj = FI_WAIT_NONE};
    cm_device *device = &self->base;

    device->address_size = sizeof device->address;
    device->max_send = device->max_read = info->ep_attr->max_msg_size;
    device->shares_receives = true;
    device->needs_local_regions = info->domain_attr->mr_mode & FI_MR_LOCAL;
    device->serves_reads_in_poll = true;
    return CALL(self, fi_fabric, info->fabric_attr, &self->fabric, NULL) &&
           CALL(self, fi_domain, self->fabric, info, &self->domain, NULL) &&
           CALL(self, fi_av_open, self->domain, &table, &self->addresses, NULL) &&
           CALL(self, fi_cq_open, self->domain, &queue, &self->queue, NULL) &&
           CALL(self, fi_endpoint, self->domain, info, &self->endpoint, NULL) &&
           CALL(self, fi_ep_bind, self->endpoint, &self->addresses->fid, 0) &&
           CALL(self, fi_ep_bind, self->endpoint, &self->queue->fid, FI_TRANSMIT | FI_RECV) &&
           CALL(self, fi_enable, self->endpoint) &&
           CALL(self, fi_getname, &self->endpoint->fid, device->address, &device->address_size);
}

/* With FI_MR_ENDPOINT this may fail until the regions have gone; closing tries again. */
static void ofi_stop(cm_device *device)
{
    if (!exiting)
        CLOSE(ofi_of(device)->endpoint);
}

static void ofi_close(cm_device *device)
{
    ofi_device *self = ofi_of(device);

    if (exiting)
        return;
    CLOSE(self->endpoint);
    cm_list_each (at, &self->stuck) {
        ofi_region *region = CM_OWNER(at, ofi_region, link);

        CLOSE(region->registration);
        free(region);
    }
    CLOSE(self->queue);
    CLOSE(self->addresses);
    CLOSE(self->domain);
    CLOSE(self->fabric);
    fi_freeinfo(self->info);
    free(self);
}

static cm_device *ofi_open(const cm_card_wish *wish, const cm_card *card,
                           char error[CM_DEVICE_ERROR_MAX])
{
    ofi_device *self = calloc(1, sizeof *self);

    snprintf(error, CM_DEVICE_ERROR_MAX, "out of memory");
    if (!self || !(self->info = ofi_describe(wish, card, error))) {
        free(self);
        return NULL;
    }
    cm_list_init(&self->peers);
    cm_list_init(&self->stuck);
    if (open_endpoint(self))
        return &self->base;
    snprintf(error, CM_DEVICE_ERROR_MAX, "%.30s on %.30s does not open (%.100s)", card->kind,
             card->name, self->base.error);
    ofi_close(&self->base);
    return NULL;
}

static void ofi_unpin(cm_device *device, cm_region *base)
{
    ofi_region *region = CM_OWNER(base, ofi_region, base);

    if (!exiting)
        CLOSE(region->registration);
    if (region->registration)
        cm_list_append(&ofi_of(device)->stuck, &region->link);
    else
        free(region);
}

static bool enable_region(ofi_device *self, struct fid_mr *registration)
{
    return !(self->info->domain_attr->mr_mode & FI_MR_ENDPOINT) ||
           (CALL(self, fi_mr_bind, registration, &self->endpoint->fid, 0) &&
            CALL(self, fi_mr_enable, registration));
}

static cm_region *ofi_pin(cm_device *device, void *data, size_t size, bool exposed, uint64_t key)
{
    ofi_device *self = ofi_of(device);
    const struct fi_domain_attr *domain = self->info->domain_attr;
    uint64_t access = FI_SEND | FI_RECV | FI_READ | (exposed ? FI_REMOTE_READ : 0);
    ofi_region *region = exiting ? NULL : calloc(1, sizeof *region);

    if (domain->mr_key_size < sizeof key)
        key &= ((uint64_t)1 << 8 * domain->mr_key_size) - 1;
    if (!succeeds(self, "calloc", region ? 0 : -FI_ENOMEM) ||
        !CALL(self, fi_mr_reg, self->domain, data, size, access, 0, key, 0, &region->registration,
              NULL)) {
        free(region);
        return NULL;
    }
    if (!enable_region(self, region->registration)) {
        ofi_unpin(device, &region->base);
        return NULL;
    }
    region->base.key = fi_mr_key(region->registration);
    region->base.address = domain->mr_mode & FI_MR_VIRT_ADDR ? (uintptr_t)data : 0;
    region->descriptor = fi_mr_desc(region->registration);
    return &region->base;
}

/* Providers differ over an address that is inserted twice, so peers share it. */
static const ofi_peer *twin_of(const ofi_device *self, const ofi_peer *peer)
{
    cm_list_each (at, &self->peers) {
        const ofi_peer *other = CM_OWNER(at, ofi_peer, link);

        if (memcmp(other->name, peer->name, sizeof peer->name) == 0)
            return other;
    }
    return NULL;
}

static cm_peer *ofi_connect(cm_device *device, const cm_meeting *meeting)
{
    ofi_device *self = ofi_of(device);
    bool fits = self->info->addr_format == FI_ADDR_STR
                    ? meeting->address_size <= CM_DEVICE_ADDRESS_MAX
                    : meeting->address_size == device->address_size;
    ofi_peer *peer = fits && !exiting ? calloc(1, sizeof *peer) : NULL;

    if (!peer) {
        snprintf(device->error, sizeof device->error, "%s",
                 fits ? "out of memory" : "the peer's address is of another kind");
        return NULL;
    }
    memcpy(peer->name, meeting->address, meeting->address_size);

    const ofi_peer *twin = twin_of(self, peer);
    int inserted = twin ? 1 : fi_av_insert(self->addresses, peer->name, 1, &peer->address, 0, NULL);

    if (!succeeds(self, "fi_av_insert", inserted ? inserted : -FI_EADDRNOTAVAIL)) {
        free(peer);
        return NULL;
    }
    if (twin)
        peer->address = twin->address;
    cm_list_append(&self->peers, &peer->link);
    return &peer->base;
}

static void ofi_release(cm_device *device, cm_peer *base)
{
    ofi_device *self = ofi_of(device);
    ofi_peer *peer = CM_OWNER(base, ofi_peer, base);

    cm_list_remove(&peer->link);
    if (self->endpoint && !exiting && !twin_of(self, peer))
        fi_av_remove(self->addresses, &peer->address, 1, 0);
    free(peer);
}

static void *descriptor_of(const cm_operation *operation)
{
    return operation->region ? CM_OWNER(operation->region, ofi_region, base)->descriptor : NULL;
}

static fi_addr_t address_of(const cm_peer *peer)
{
    return CM_OWNER(peer, ofi_peer, base)->address;
}

static cm_outcome outcome_of(ofi_device *self, const char *call, ssize_t result, cm_outcome good)
{
    return result == -FI_EAGAIN ? CM_BUSY : succeeds(self, call, result) ? good : CM_REFUSED;
}

#define POST(self, good, function, ...)                                                            \
    (exiting ? CM_BUSY : outcome_of(self, #function, function((self)->endpoint, __VA_ARGS__), good))

static cm_outcome ofi_send(cm_device *device, cm_peer *peer, cm_operation *operation)
{
    ofi_device *self = ofi_of(device);

    if (operation->size <= self->info->tx_attr->inject_size)
        return POST(self, CM_SENT, fi_inject, operation->data, operation->size, address_of(peer));
    return POST(self, CM_POSTED, fi_send, operation->data, operation->size,
                descriptor_of(operation), address_of(peer), operation);
}

static cm_outcome ofi_receive(cm_device *device, cm_peer *peer, cm_operation *operation)
{
    (void)peer;
    return POST(ofi_of(device), CM_POSTED, fi_recv, operation->data, operation->size,
                descriptor_of(operation), FI_ADDR_UNSPEC, operation);
}

static cm_outcome ofi_read(cm_device *device, cm_peer *peer, cm_operation *operation, uint64_t key,
                           uint64_t address)
{
    return POST(ofi_of(device), CM_POSTED, fi_read, operation->data, operation->size,
                descriptor_of(operation), address_of(peer), address, key, operation);
}

/* An error with no context is that of an injected message, whose peer the socket will show gone. */
static size_t read_error(ofi_device *self, cm_completion *completion)
{
    struct fi_cq_err_entry entry = {0};

    if (fi_cq_readerr(self->queue, &entry, 0) != 1 || !entry.op_context)
        return 0;
    snprintf(self->base.error, sizeof self->base.error, "%s", fi_strerror(abs(entry.err)));
    *completion = (cm_completion){.operation = entry.op_context, .failed = true};
    return 1;
}

static size_t ofi_poll(cm_device *device, cm_completion *completions, size_t room, bool woken)
{
    ofi_device *self = ofi_of(device);
    struct fi_cq_msg_entry entries[ENTRIES_PER_POLL];
    size_t count = 0;

    (void)woken;
    if (exiting || self->has_failed)
        return 0;

    ssize_t got =
        fi_cq_read(self->queue, entries, room < ENTRIES_PER_POLL ? room : ENTRIES_PER_POLL);

    if (got == -FI_EAVAIL)
        return read_error(self, completions);
    if (got != -FI_EAGAIN && got != -FI_EINTR && !succeeds(self, "fi_cq_read", got)) {
        self->has_failed = true;
        completions[count++] = (cm_completion){.failed = true};
    }
    for (ssize_t i = 0; i < got; i++) {
        if (entries[i].op_context)
            completions[count++] =
                (cm_completion){.operation = entries[i].op_context, .size = entries[i].len};
    }
    return count;
}

CM_DRIVER = {
    .version = CM_DRIVER_VERSION,
    .list = ofi_list,
    .open = ofi_open,
    .stop = ofi_stop,
    .close = ofi_close,
    .pin = ofi_pin,
    .unpin = ofi_unpin,
    .connect = ofi_connect,
    .release = ofi_release,
    .send = ofi_send,
    .receive = ofi_receive,
    .read = ofi_read,
    .poll = ofi_poll,
};
