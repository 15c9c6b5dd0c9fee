/* Finding cards. rdma_cm calls by IP address, so a card is a network interface that has one. */
#include "cm/verbs/verbs.h"

#include <ifaddrs.h>
#include <limits.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const kinds[] = {"InfiniBand", "RoCE", "iWARP"}; /* the best first */

bool verbs_port_is_up(struct ibv_context *context, uint8_t port, char error[CM_DEVICE_ERROR_MAX])
{
    const char *name = ibv_get_device_name(context->device);
    struct ibv_port_attr facts;

    if ((errno = ibv_query_port(context, port, &facts)))
        return verbs_say_errno(error, "cannot query port %u of %s", port, name);
    if (facts.state == IBV_PORT_INIT)
        return verbs_say(error, "no subnet manager has set up port %u of %s", port, name);
    return facts.state == IBV_PORT_ACTIVE || verbs_say(error, "port %u of %s is down", port, name);
}

static bool can_be_called(const struct ifaddrs *entry, int family)
{
    const struct sockaddr *address = entry->ifa_addr;

    return address && address->sa_family == family && !(entry->ifa_flags & IFF_LOOPBACK) &&
           (family == AF_INET ||
            !IN6_IS_ADDR_LINKLOCAL(&((const struct sockaddr_in6 *)address)->sin6_addr));
}

/* IPv4 is preferred, since peers must agree. */
static struct sockaddr *address_of(const struct ifaddrs *entries, const char *interface)
{
    static const int families[] = {AF_INET, AF_INET6};

    for (size_t i = 0; i < CM_COUNT(families); i++) {
        for (const struct ifaddrs *entry = entries; entry; entry = entry->ifa_next) {
            if (strcmp(entry->ifa_name, interface) == 0 && can_be_called(entry, families[i]))
                return entry->ifa_addr;
        }
    }
    return NULL;
}

/* NULL, with errno set, unless a card has the address. */
static struct rdma_cm_id *bind_to(struct rdma_event_channel *events, struct sockaddr *address)
{
    struct rdma_cm_id *id;
    int error = ENODEV;

    if (rdma_create_id(events, &id, NULL, RDMA_PS_TCP) < 0)
        return NULL;
    if (address && rdma_bind_addr(id, address) < 0)
        error = errno;
    else if (id->verbs)
        return id;
    rdma_destroy_id(id);
    errno = error;
    return NULL;
}

static bool is_running(const struct ifaddrs *entries, const char *interface)
{
    while (entries && strcmp(entries->ifa_name, interface) != 0)
        entries = entries->ifa_next;
    return entries && entries->ifa_flags & IFF_RUNNING;
}

struct rdma_cm_id *verbs_bind(struct rdma_event_channel *events, const cm_card *card,
                              char error[CM_DEVICE_ERROR_MAX])
{
    char interface[IF_NAMESIZE];
    struct rdma_cm_id *id = NULL;
    struct ifaddrs *entries;

    if (!if_indextoname((unsigned)card->which, interface) || getifaddrs(&entries) < 0) {
        verbs_say_errno(error, "cannot find the interface of %s", card->name);
        return NULL;
    }
    if (!is_running(entries, interface))
        verbs_say(error, "the link of %s (%s) is down", card->name, interface);
    else if (!(id = bind_to(events, address_of(entries, interface))))
        verbs_say_errno(error, "cannot bind to the address of %s", card->name);
    freeifaddrs(entries);
    return id;
}

static void describe(const struct rdma_cm_id *id, cm_card *card)
{
    struct ibv_device *device = id->verbs->device;
    struct ibv_port_attr port = {0};
    char link[IBV_SYSFS_PATH_MAX + 8], path[PATH_MAX];

    ibv_query_port(id->verbs, id->port_num, &port);
    snprintf(card->kind, sizeof card->kind, "%s",
             kinds[device->transport_type == IBV_TRANSPORT_IWARP
                       ? 2
                       : port.link_layer == IBV_LINK_LAYER_ETHERNET]);
    snprintf(card->name, sizeof card->name, "%s", ibv_get_device_name(device));
    snprintf(link, sizeof link, "%s/device", device->ibdev_path);
    if (realpath(link, path) && strchr(strrchr(path, '/'), ':'))
        snprintf(card->pci, sizeof card->pci, "%.15s", strrchr(path, '/') + 1);
}

/* Cards on no bus are emulated, and come last. */
static size_t place_of(const cm_card *card)
{
    size_t place = 0;

    while (place + 1 < CM_COUNT(kinds) && strcmp(kinds[place], card->kind) != 0)
        place++;
    return place + (card->pci[0] ? 0 : CM_COUNT(kinds));
}

static void insert(const cm_card *card, cm_card *cards, size_t count)
{
    for (; count > 0 && place_of(&cards[count - 1]) > place_of(card); count--)
        cards[count] = cards[count - 1];
    cards[count] = *card;
}

/* rdma_cm cannot say whose an interface is while that is down. */
static bool find_owner(struct ibv_device **devices, const char *interface, cm_card *card)
{
    for (; *devices; devices++) {
        char path[PATH_MAX], parent[IF_NAMESIZE + 1] = "";

        snprintf(path, sizeof path, "%s/parent", (*devices)->ibdev_path);

        FILE *emulated = fopen(path, "re");

        if (emulated && fgets(parent, sizeof parent, emulated))
            parent[strcspn(parent, "\n")] = '\0';
        if (emulated)
            fclose(emulated);
        snprintf(path, sizeof path, "%s/device/net/%s", (*devices)->ibdev_path, interface);
        if (strcmp(parent, interface) == 0 || access(path, F_OK) == 0) {
            snprintf(card->name, sizeof card->name, "%s", ibv_get_device_name(*devices));
            return true;
        }
    }
    return false;
}

/* Only those of the best kind are listed, so that all ranks agree.
 *
 * A card that has an address was meant to work. If none does, one is listed all the same, so that
 * the user hears why it does not open. */
static size_t find_cards(struct rdma_event_channel *events, struct ibv_device **devices,
                         const struct ifaddrs *entries, const char *only, cm_card *cards)
{
    cm_card down = {0};
    size_t count = 0;

    for (const struct ifaddrs *at = entries; at && count < CM_MAX_CARDS; at = at->ifa_next) {
        if ((*only && strcmp(at->ifa_name, only) != 0) || !at->ifa_addr ||
            at->ifa_addr != address_of(entries, at->ifa_name))
            continue;

        cm_card card = {.which = if_nametoindex(at->ifa_name)};
        struct rdma_cm_id *id = at->ifa_flags & IFF_RUNNING ? bind_to(events, at->ifa_addr) : NULL;

        if (id) {
            describe(id, &card);
            insert(&card, cards, count++);
            rdma_destroy_id(id);
        } else if (find_owner(devices, at->ifa_name, &card)) {
            down = card;
        }
    }
    while (count > 0 && place_of(&cards[count - 1]) > place_of(cards))
        count--;
    if (count == 0 && down.name[0])
        cards[count++] = down;
    return count;
}

size_t verbs_list(const cm_card_wish *wish, cm_card *cards, char error[CM_DEVICE_ERROR_MAX])
{
    struct ibv_device **devices = ibv_get_device_list(NULL);
    struct rdma_event_channel *events = NULL;
    struct ifaddrs *entries;
    size_t count = 0;

    if (!devices || !*devices) {
        verbs_say(error, "libibverbs finds no RDMA card");
    } else if (!(events = rdma_create_event_channel())) {
        verbs_say_errno(error, "cannot open rdma_cm, which needs the kernel module rdma_ucm");
    } else if (getifaddrs(&entries) < 0) {
        verbs_say_errno(error, "cannot list the network interfaces");
    } else {
        if (*wish->interface)
            verbs_say(error, "the interface %s is not an RDMA card's", wish->interface);
        else
            verbs_say(error, "no RDMA card has an IP address; InfiniBand needs IPoIB for that");
        count = find_cards(events, devices, entries, wish->interface, cards);
        freeifaddrs(entries);
    }
    if (events)
        rdma_destroy_event_channel(events);
    if (devices)
        ibv_free_device_list(devices);
    return count;
}
