#include "cm/contact.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <inttypes.h>
#include <net/if.h>
#include <openssl/crypto.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#define SCHEME "cairn1"
#define FAR_SCHEME SCHEME "-far/"
#define BACK_SCHEME SCHEME "-back/"

enum {
    FIELD_SCHEME,
    FIELD_ID,
    FIELD_HOST,
    FIELD_PLACE,
    FIELD_LOCAL,
    FIELD_PORT,
    FIELD_ADDRESSES,
    FIELD_KEY,
    FIELDS,
};

cairn_status cm_random(void *out, size_t size)
{
    return getentropy(out, size) == 0 ? CAIRN_OK : cm_fail_errno("cannot get random bytes");
}

/* The place only chooses which addresses to try. A Unix socket that answers is the proof. */
static uint64_t find_place(const char *host)
{
    char boot[64] = "";
    struct stat network = {0};
    int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);

    if (fd < 0 || read(fd, boot, sizeof boot - 1) <= 0)
        snprintf(boot, sizeof boot, "%.63s", host);
    if (fd >= 0)
        close(fd);
    stat("/proc/thread-self/ns/net", &network);
    return XXH3_64bits_withSeed(boot, strlen(boot), network.st_ino);
}

cairn_status cm_contact_init(cm_contact *contact)
{
    *contact = (cm_contact){0};
    gethostname(contact->host, sizeof contact->host - 1);
    for (char *c = contact->host; *c; c++) {
        if (!isalnum((unsigned char)*c) && *c != '.' && *c != '-')
            *c = '_';
    }
    contact->place = find_place(contact->host);
    CM_TRY(cm_random(&contact->id, sizeof contact->id));
    return cm_random(contact->key, sizeof contact->key);
}

bool cm_address_is_loopback(const cm_address *address)
{
    if (address->any.sa_family == AF_INET)
        return ntohl(address->v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
    return IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr) ||
           (IN6_IS_ADDR_V4MAPPED(&address->v6.sin6_addr) &&
            address->v6.sin6_addr.s6_addr[12] == IN_LOOPBACKNET);
}

static bool usable(const struct ifaddrs *entry, cm_address *address)
{
    int family = entry->ifa_addr ? entry->ifa_addr->sa_family : AF_UNSPEC;

    if (!(entry->ifa_flags & IFF_UP) || (family != AF_INET && family != AF_INET6))
        return false;
    *address = (cm_address){.size = family == AF_INET ? sizeof address->v4 : sizeof address->v6};
    memcpy(&address->any, entry->ifa_addr, address->size);
    return family == AF_INET || !IN6_IS_ADDR_LINKLOCAL(&address->v6.sin6_addr);
}

cairn_status cm_contact_find_addresses(cm_contact *contact, const char *interface)
{
    cm_address address, loopback = {0};
    struct ifaddrs *entries;

    if (getifaddrs(&entries) < 0)
        return cm_fail_errno("cannot list the network interfaces");
    contact->address_count = 0;
    for (const struct ifaddrs *entry = entries; entry; entry = entry->ifa_next) {
        if ((interface[0] && strcmp(entry->ifa_name, interface) != 0) || !usable(entry, &address))
            continue;
        if (cm_address_is_loopback(&address))
            loopback = loopback.size ? loopback : address;
        else if (contact->address_count < CM_MAX_ADDRESSES - 1)
            contact->addresses[contact->address_count++] = address;
    }
    freeifaddrs(entries);
    if (loopback.size)
        contact->addresses[contact->address_count++] = loopback;
    if (contact->address_count > 0)
        return CAIRN_OK;
    if (interface[0])
        return cm_fail(CAIRN_NOT_FOUND,
                       "there is no interface \"%s\" that is up and has an address", interface);
    return cm_fail(CAIRN_NOT_FOUND, "no network interface is up");
}

cm_address cm_contact_local_address(const cm_contact *contact)
{
    cm_address address = {.local.sun_family = AF_UNIX};
    /* A name that starts with NUL is abstract: it leaves nothing behind in the file system. */
    int length = snprintf(address.local.sun_path + 1, sizeof address.local.sun_path - 1,
                          "cairn-%016" PRIx64, contact->id);

    address.size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
    return address;
}

cm_address cm_address_with_port(cm_address address, uint16_t port)
{
    if (address.any.sa_family == AF_INET)
        address.v4.sin_port = htons(port);
    else
        address.v6.sin6_port = htons(port);
    return address;
}

uint16_t cm_address_port(const cm_address *address)
{
    return ntohs(address->any.sa_family == AF_INET ? address->v4.sin_port : address->v6.sin6_port);
}

const char *cm_address_text(const cm_address *address, char out[INET6_ADDRSTRLEN])
{
    if (address->any.sa_family == AF_INET)
        return inet_ntop(AF_INET, &address->v4.sin_addr, out, INET6_ADDRSTRLEN);
    if (address->any.sa_family == AF_INET6 && IN6_IS_ADDR_V4MAPPED(&address->v6.sin6_addr))
        return inet_ntop(AF_INET, &address->v6.sin6_addr.s6_addr[12], out, INET6_ADDRSTRLEN);
    if (address->any.sa_family == AF_INET6)
        return inet_ntop(AF_INET6, &address->v6.sin6_addr, out, INET6_ADDRSTRLEN);
    return "the Unix socket";
}

const char *cm_contact_where(const cm_contact *contact, char out[CM_WHERE_MAX])
{
    bool v6 = strchr(contact->name, ':') != NULL;

    if (contact->reach == CM_FAR)
        snprintf(out, CM_WHERE_MAX, "%s%.80s%s:%u", v6 ? "[" : "", contact->name, v6 ? "]" : "",
                 contact->port);
    else if (contact->port)
        snprintf(out, CM_WHERE_MAX, "%s, port %u", contact->host, contact->port);
    else
        snprintf(out, CM_WHERE_MAX, "%s", contact->host);
    return out;
}

void cm_contact_format(const cm_contact *contact, char out[CM_CONTACT_MAX])
{
    char text[INET6_ADDRSTRLEN];
    char *end = out + CM_CONTACT_MAX;

    if (contact->reach == CM_BACK) {
        snprintf(out, CM_CONTACT_MAX, BACK_SCHEME "%016" PRIx64, contact->id);
        return;
    }
    if (contact->reach == CM_FAR)
        out += snprintf(out, CM_CONTACT_MAX, FAR_SCHEME "%016" PRIx64 "/%s/%u", contact->id,
                        contact->name, contact->port);
    else
        out += snprintf(out, CM_CONTACT_MAX, SCHEME "/%016" PRIx64 "/%s/%016" PRIx64 "/%d/%u/",
                        contact->id, contact->host, contact->place, contact->local, contact->port);
    for (size_t i = 0; i < contact->address_count; i++)
        out += snprintf(out, (size_t)(end - out), "%s%s", i ? "," : "",
                        cm_address_text(&contact->addresses[i], text));
    *out++ = '/';
    OPENSSL_buf2hexstr_ex(out, (size_t)(end - out), NULL, contact->key, CM_KEY_SIZE, '\0');
}

static bool parse_number(const char *text, int base, uint64_t most, uint64_t *value)
{
    char *rest;

    *value = strtoull(text, &rest, base);
    return isxdigit((unsigned char)text[0]) && !*rest && *value <= most;
}

static bool parse_addresses(char *list, cm_contact *contact)
{
    for (char *text; list && list[0] && (text = strsep(&list, ","));) {
        if (contact->address_count == CM_MAX_ADDRESSES)
            return false;

        cm_address *address = &contact->addresses[contact->address_count++];
        bool v6 = strchr(text, ':') != NULL;

        address->any.sa_family = v6 ? AF_INET6 : AF_INET;
        address->size = v6 ? sizeof address->v6 : sizeof address->v4;
        if (inet_pton(address->any.sa_family, text,
                      v6 ? (void *)&address->v6.sin6_addr : (void *)&address->v4.sin_addr) != 1)
            return false;
    }
    return true;
}

static bool parse_key(const char *text, cm_contact *contact)
{
    size_t size;

    return OPENSSL_hexstr2buf_ex(contact->key, CM_KEY_SIZE, &size, text, '\0') &&
           size == CM_KEY_SIZE;
}

static bool split(char *text, char **fields, size_t count)
{
    for (size_t i = 0; i < count; i++)
        fields[i] = strsep(&text, "/");
    return fields[count - 1] && !text;
}

static bool parse_far(char *text, cm_contact *contact)
{
    char *fields[4];
    uint64_t port;

    if (!split(text, fields, CM_COUNT(fields)) ||
        !parse_number(fields[0], 16, UINT64_MAX, &contact->id) ||
        strlen(fields[1]) >= sizeof contact->name ||
        !parse_number(fields[2], 10, UINT16_MAX, &port))
        return false;
    snprintf(contact->name, sizeof contact->name, "%s", fields[1]);
    contact->reach = CM_FAR;
    contact->port = (uint16_t)port;
    return parse_key(fields[3], contact);
}

static bool parse_any(char *text, cm_contact *contact)
{
    char *fields[FIELDS];
    uint64_t local, port;

    if (strncmp(text, FAR_SCHEME, strlen(FAR_SCHEME)) == 0)
        return parse_far(text + strlen(FAR_SCHEME), contact);
    if (strncmp(text, BACK_SCHEME, strlen(BACK_SCHEME)) == 0) {
        contact->reach = CM_BACK;
        return parse_number(text + strlen(BACK_SCHEME), 16, UINT64_MAX, &contact->id);
    }
    if (!split(text, fields, FIELDS) || strcmp(fields[FIELD_SCHEME], SCHEME) != 0 ||
        !parse_number(fields[FIELD_ID], 16, UINT64_MAX, &contact->id) ||
        !parse_number(fields[FIELD_PLACE], 16, UINT64_MAX, &contact->place) ||
        !parse_number(fields[FIELD_LOCAL], 10, 1, &local) ||
        !parse_number(fields[FIELD_PORT], 10, UINT16_MAX, &port) ||
        !parse_addresses(fields[FIELD_ADDRESSES], contact))
        return false;
    snprintf(contact->host, sizeof contact->host, "%s", fields[FIELD_HOST]);
    contact->local = local;
    contact->port = (uint16_t)port;
    return parse_key(fields[FIELD_KEY], contact);
}

cairn_status cm_contact_parse(const char *text, cm_contact *contact)
{
    char copy[CM_CONTACT_MAX];

    /* It may come straight from a line of a file, with a byte order mark and a line ending. */
    text += strspn(text, " \t\r\n\xef\xbb\xbf");
    snprintf(copy, sizeof copy, "%.*s", (int)CM_MIN(strcspn(text, " \t\r\n"), sizeof copy), text);
    *contact = (cm_contact){0};
    if (!parse_any(copy, contact))
        return cm_fail(CAIRN_INVALID, "\"%.24s...\" is not a whole contact of a Cairn node", copy);
    return CAIRN_OK;
}
