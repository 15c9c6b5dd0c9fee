/* The table of transports. */
#include "cm/transport.h"

#include "cm/fabric/fabric.h"

#include <stdio.h>

/* A row's index is its bit in the hello, so a row keeps its place within a protocol version. */
static const cm_transport *const table[] = {&cm_shm_transport, &cm_ofi_transport,
                                            &cm_verbs_transport, &cm_tcp_transport};

const cm_transport *cm_transport_at(size_t index)
{
    return index < CM_COUNT(table) ? table[index] : NULL;
}

const cm_transport *cm_transport_choose(uint32_t allowed, bool local)
{
    for (size_t i = 0; i < CM_COUNT(table); i++) {
        if ((allowed >> i & 1) && local == !!(table[i]->capabilities & CM_SAME_HOST))
            return table[i];
    }
    return NULL;
}

uint32_t cm_transport_fabrics(void)
{
    uint32_t bits = 0;

    for (size_t i = 0; i < CM_COUNT(table); i++)
        bits |= table[i]->capabilities & CM_FABRIC ? 1U << i : 0;
    return bits;
}

bool cairn_transport_at(size_t index, cairn_transport_info *info)
{
    const cm_transport *transport = cm_transport_at(index);
    cm_settings settings;

    if (!transport)
        return false;
    *info = (cairn_transport_info){.name = transport->name};
    if (cm_settings_read(NULL, &settings) == CAIRN_OK)
        info->available = transport->probe(&settings.node, info->detail, sizeof info->detail);
    else
        snprintf(info->detail, sizeof info->detail, "%.255s", cairn_last_error());
    if (info->available && (transport->capabilities & CM_FABRIC))
        info->available =
            cm_fabric_examine(transport, &settings.node, info->detail, sizeof info->detail);
    return true;
}
