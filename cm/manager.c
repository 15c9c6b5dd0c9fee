#include "cm/manager.h"

#include "cm/conn.h"
#include "cm/fabric/fabric.h"

#include <stdio.h>
#include <string.h>

/* The pool for events keeps this many windows of memory warm. */
enum {
    POOLED_WINDOWS = 16
};

#define SMALLEST_WINDOW ((uint64_t)4 << 10)
#define LARGEST_WINDOW ((uint64_t)1 << 36)

static cairn_status choose_transports(cm_manager *manager)
{
    uint64_t forced = manager->settings.transport;
    char name[16], detail[256] = "this build of Cairn does not have it";
    const cm_transport *transport;

    cm_settings_transport_name(forced, name);
    for (size_t i = 0; (transport = cm_transport_at(i)); i++) {
        if ((forced == CM_TRANSPORT_AUTO || strcmp(name, transport->name) == 0) &&
            transport->probe(&manager->settings, detail, sizeof detail))
            manager->transports |= 1U << i;
    }
    if (!manager->transports)
        return cm_fail(CAIRN_UNSUPPORTED, "transport=%s cannot be had: %s", name, detail);
    return CAIRN_OK;
}

bool cm_manager_can_use(const cm_manager *manager, bool local)
{
    return cm_transport_choose(manager->transports, local) != NULL;
}

/* A fabric that is forced is opened at once, so that its failure is the node's. */
static cairn_status require_fabric(cm_manager *manager)
{
    const cm_transport *forced = cm_transport_choose(manager->transports, false);
    cm_fault fault = {0};

    if (manager->settings.transport == CM_TRANSPORT_AUTO || !forced ||
        !(forced->capabilities & CM_FABRIC) || cm_fabric_require(manager, forced) == CAIRN_OK)
        return CAIRN_OK;
    cm_fault_keep(&fault, cm_fail(CAIRN_UNSUPPORTED, "transport=%s cannot be had: %s", forced->name,
                                  cairn_last_error()));
    cm_manager_close(manager);
    cm_manager_destroy(manager);
    return cm_fault_hand_over(&fault);
}

cairn_status cm_manager_init(cm_manager *manager, const cm_node_settings *settings,
                             cm_acceptor *accept)
{
    if (settings->window < SMALLEST_WINDOW || settings->window > LARGEST_WINDOW)
        return cm_fail(CAIRN_INVALID, "the setting window takes a size from 4KiB to 64GiB");
    if (settings->silence < CM_SHORTEST_SILENCE || settings->silence > CM_LONGEST_SILENCE)
        return cm_fail(CAIRN_INVALID, "the setting silence takes a time from 2s to 1h");
    memset(manager, 0, sizeof *manager);
    manager->settings = *settings;
    manager->accept = accept;
    cm_list_init(&manager->conns);
    cm_press_init(&manager->press, &manager->loop);
    cm_list_init(&manager->fabrics);
    CM_TRY(cm_contact_init(&manager->self));
    if (settings->interface[0])
        CM_TRY(cm_contact_find_addresses(&manager->self, settings->interface));
    CM_TRY(choose_transports(manager));
    CM_TRY(cm_pool_create(manager, POOLED_WINDOWS * settings->window, &manager->pool));

    cairn_status status = cm_loop_init(&manager->loop, settings);

    if (status != CAIRN_OK) {
        cm_pool_release(manager->pool);
        return status;
    }
    return require_fabric(manager);
}

static bool all_closed(void *arg)
{
    const cm_manager *manager = arg;

    return cm_list_empty(&manager->conns);
}

void cm_manager_close(cm_manager *manager)
{
    cm_loop_stop(&manager->loop);
    cm_loop_lock(&manager->loop);
    cm_manager_stop_listening(manager);
    cm_list_each (at, &manager->conns)
        cm_conn_finish(CM_OWNER(at, cm_conn, in_manager));
    /* Each connection limits how long it takes to close. */
    cm_loop_pause(&manager->loop, all_closed, manager, CM_FOREVER);
    cm_press_close(&manager->press);
    cm_timer_stop(&manager->vigil);
    cm_fabrics_close(manager);
    cm_pool_release(manager->pool);
    manager->pool = NULL;
    cm_loop_unlock(&manager->loop);
}

void cm_manager_destroy(cm_manager *manager)
{
    cm_heap_empty(&manager->heap);
    cm_loop_destroy(&manager->loop);
}

void cm_manager_forget(cm_manager *manager, const cm_segment *segment)
{
    cm_list_each (at, &manager->conns) {
        cm_conn *conn = CM_OWNER(at, cm_conn, in_manager);

        if (conn->link && conn->transport->forget)
            conn->transport->forget(conn->link, segment);
    }
}
