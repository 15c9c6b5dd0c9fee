/* What we ask of a provider, and which of those that offer it we prefer. */
#include "cm/ofi/ofi.h"

#include <rdma/fi_errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* The most preferred first. Any other may be plain TCP underneath, and is used only on request. */
static const char *const on_hardware[] = {"cxi", "efa",   "opx",           "psm2", "psm",
                                          "gni", "verbs", "verbs;ofi_rxm", "psm3"};
static const char *const on_sockets[] = {"net", "tcp", "tcp;ofi_rxm"};

static struct fi_info *ask(const cm_card_wish *wish, char error[CM_DEVICE_ERROR_MAX])
{
    struct fi_info *hints = fi_allocinfo(), *found = NULL;
    uint32_t version = FI_VERSION(FI_MAJOR_VERSION, FI_MINOR_VERSION);
    int result = -FI_ENOMEM;

    if (hints) {
        hints->caps = FI_MSG | FI_SEND | FI_RECV | FI_RMA | FI_READ | FI_REMOTE_READ;
        hints->mode = FI_CONTEXT | FI_CONTEXT2;
        hints->ep_attr->type = FI_EP_RDM;
        hints->domain_attr->threading = FI_THREAD_DOMAIN;
        hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
        hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
        hints->domain_attr->mr_mode =
            FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;
        if (wish->provider[0])
            hints->fabric_attr->prov_name = strdup(wish->provider);
        result = fi_getinfo(version < fi_version() ? version : fi_version(), NULL, NULL, 0, hints,
                            &found);
        fi_freeinfo(hints);
    }
    if (result != 0)
        snprintf(error, CM_DEVICE_ERROR_MAX,
                 "libfabric has no provider%s%s with reliable messages and RDMA reads here (%s)",
                 wish->provider[0] ? " " : "", wish->provider,
                 result == -FI_ENODATA ? "`fi_info -t FI_EP_RDM -c FI_RMA` lists those it has"
                                       : fi_strerror(-result));
    return result == 0 ? found : NULL;
}

static size_t index_in(const char *const *names, size_t count, const char *name)
{
    size_t index = 0;

    while (index < count && strcmp(names[index], name) != 0)
        index++;
    return index;
}

static bool is_hardware(const struct fi_info *info)
{
    const char *provider = info->fabric_attr->prov_name;
    char path[128];

    /* This one also runs over sockets, on any network interface. */
    if (strcmp(provider, "psm3") == 0) {
        snprintf(path, sizeof path, "/sys/class/infiniband/%s", info->domain_attr->name);
        return access(path, F_OK) == 0;
    }
    return index_in(on_hardware, COUNT(on_hardware), provider) < COUNT(on_hardware);
}

static bool is_on_interface(const struct fi_info *info, const char *interface)
{
    bool has_one = info->addr_format == FI_SOCKADDR || info->addr_format == FI_SOCKADDR_IN ||
                   info->addr_format == FI_SOCKADDR_IN6;

    return !interface[0] || !has_one || strcmp(info->domain_attr->name, interface) == 0;
}

/* Lower is better; SIZE_MAX will not do. */
static size_t rank_of(const struct fi_info *info, const cm_card_wish *wish)
{
    const char *provider = info->fabric_attr->prov_name;

    /* libfabric's shm installs signal handlers, and reaches no peer that ours does not. */
    if (!provider || !info->domain_attr->name || strcmp(provider, "shm") == 0)
        return SIZE_MAX;
    if (is_hardware(info))
        return index_in(on_hardware, COUNT(on_hardware), provider);

    size_t index = index_in(on_sockets, COUNT(on_sockets), provider);

    if (!wish->forced || !is_on_interface(info, wish->interface) ||
        (index == COUNT(on_sockets) && !wish->provider[0]))
        return SIZE_MAX;
    return COUNT(on_hardware) + index;
}

static cm_card card_of(const struct fi_info *info)
{
    const struct fi_bus_attr *bus = info->nic ? info->nic->bus_attr : NULL;
    cm_card card = {.which = info->addr_format};

    snprintf(card.kind, sizeof card.kind, "%s", info->fabric_attr->prov_name);
    snprintf(card.name, sizeof card.name, "%s", info->domain_attr->name);
    if (bus && bus->bus_type == FI_BUS_PCI)
        snprintf(card.pci, sizeof card.pci, "%04x:%02x:%02x.%x", bus->attr.pci.domain_id,
                 bus->attr.pci.bus_id, bus->attr.pci.device_id, bus->attr.pci.function_id);
    return card;
}

size_t ofi_list(const cm_card_wish *wish, cm_card *cards, char error[CM_DEVICE_ERROR_MAX])
{
    struct fi_info *all = ask(wish, error);
    size_t best = SIZE_MAX, count = 0;

    if (!all)
        return 0;
    for (const struct fi_info *info = all; info; info = info->next) {
        size_t rank = rank_of(info, wish), same = 0;

        if (rank < best) {
            best = rank;
            count = 0;
        }
        /* Network interfaces are not alike, as cards are: libfabric lists the best one first. */
        if (rank != best || rank == SIZE_MAX || count == (is_hardware(info) ? CM_MAX_CARDS : 1))
            continue;
        cards[count] = card_of(info);
        while (strcmp(cards[same].name, cards[count].name) != 0)
            same++;
        count += same == count;
    }
    fi_freeinfo(all);
    if (count == 0 && strcmp(wish->provider, "shm") == 0)
        snprintf(error, CM_DEVICE_ERROR_MAX,
                 "libfabric's provider shm is never used, since it installs signal handlers; use "
                 "transport=shm");
    else if (count == 0 && wish->forced)
        snprintf(error, CM_DEVICE_ERROR_MAX, "libfabric has no suitable provider%s%s",
                 wish->interface[0] ? " on " : "", wish->interface);
    else if (count == 0)
        snprintf(error, CM_DEVICE_ERROR_MAX,
                 "libfabric offers no fabric hardware, and its other providers do not encrypt");
    return count;
}

struct fi_info *ofi_describe(const cm_card_wish *wish, const cm_card *card,
                             char error[CM_DEVICE_ERROR_MAX])
{
    struct fi_info *all = ask(wish, error), *found = NULL;

    for (const struct fi_info *info = all; info && !found; info = info->next) {
        if (rank_of(info, wish) == SIZE_MAX)
            continue;

        cm_card listed = card_of(info);

        if (strcmp(listed.kind, card->kind) == 0 && strcmp(listed.name, card->name) == 0 &&
            listed.which == card->which)
            found = fi_dupinfo(info);
    }
    if (all && !found)
        snprintf(error, CM_DEVICE_ERROR_MAX, "%s is no longer listed", card->name);
    if (all)
        fi_freeinfo(all);
    return found;
}
