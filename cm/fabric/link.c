/* The life of a link, and the transports' descriptors. */
#include "cm/fabric/link.h"

/* A card that fails has mostly lost its peer, whose last batches are then on the socket. */
#define LAST_WORDS CM_SECOND

enum {
    CREDIT_ROOM = 4 << 10, /* after the slots, for a bare credit */
    PUSH_LIMIT = 1 << 20,
};

void fabric_check(fabric_link *link, cairn_status status)
{
    if (status != CAIRN_OK && link->trial)
        fabric_trial_fail(link->trial, status);
    else if (status != CAIRN_OK)
        cm_conn_fail(link->base.conn, status);
}

static void give_up(cm_timer *timer)
{
    fabric_link *link = CM_OWNER(timer, fabric_link, last_words);

    fabric_check(link, cm_fault_raise(&link->fault));
}

void fabric_link_break(fabric_link *link)
{
    const cm_fabric *fabric = link->fabric;

    if (link->closed || link->fault.status != CAIRN_OK)
        return;
    cm_fault_keep(&link->fault, cm_fail(CAIRN_PEER_LOST, "%s failed: %s", fabric->opening.card.name,
                                        fabric->device->error));
    cm_timer_start(link->base.loop, &link->last_words, cm_now() + (link->trial ? 0 : LAST_WORDS));
}

size_t fabric_link_memory(const cm_fabric *fabric)
{
    size_t slots = FABRIC_SLOTS + (fabric->device->shares_receives ? 0 : CM_PEER_RECEIVES);

    return slots * fabric_slot(fabric) + CREDIT_ROOM;
}

static cairn_status equip(fabric_link *link)
{
    cm_fabric *fabric = link->fabric;

    CM_TRY(fabric_slab_make(fabric, fabric_link_memory(fabric), &link->slab));
    fabric_output_init(link, link->slab.data + link->slab.size - CREDIT_ROOM);
    CM_TRY(cm_random(&link->cookie, sizeof link->cookie));
    return cm_map_put(&fabric->by_cookie, link->cookie, link);
}

cairn_status fabric_link_create(cm_fabric *fabric, const cm_link *base, cm_trial *trial,
                                fabric_link **link)
{
    fabric_link *made = calloc(1, sizeof *made);

    if (!made)
        return cm_fail_memory();
    made->base = *base;
    made->fabric = fabric;
    made->trial = trial;
    made->last_words.fire = give_up;
    cm_list_init(&made->fetches);
    cm_list_init(&made->unread);
    cm_list_append(&fabric->links, &made->in_fabric);
    fabric->trials++;

    cairn_status status = equip(made);

    if (status == CAIRN_OK)
        *link = made;
    else
        fabric_link_close(&made->base);
    return status;
}

cairn_status fabric_link_connect(fabric_link *link, const cm_meeting *meeting)
{
    cm_fabric *fabric = link->fabric;

    link->peer = fabric->driver->connect(fabric->device, meeting);
    if (!link->peer)
        return cm_fail(CAIRN_UNREACHABLE, "%s cannot connect: %s", fabric->opening.card.name,
                       fabric->device->error);
    link->peer->owner = link;
    if (!fabric->device->shares_receives)
        fabric_post_receives(fabric, link, link->receives, CM_PEER_RECEIVES,
                             link->slab.data + FABRIC_SLOTS * fabric_slot(fabric),
                             link->slab.region);
    fabric_stir(fabric);
    return CAIRN_OK;
}

cairn_status fabric_link_prove(fabric_link *link)
{
    link->trial = NULL;
    link->fabric->trials--;
    fabric_stir(link->fabric);
    CM_TRY(fabric_notes_start(link));
    return fabric_deliver_held(link);
}

static size_t count_awaited(const fabric_link *link)
{
    size_t count = link->posted_jobs;

    for (size_t i = 0; i < CM_PEER_RECEIVES; i++)
        count -= link->receives[i].posted;
    return count;
}

void fabric_link_close(cm_link *base)
{
    fabric_link *link = fabric_link_of(base);
    cm_fabric *fabric = link->fabric;

    link->closed = true;
    fabric->parted = cm_now();
    fabric->trials -= link->trial != NULL;
    fabric->awaited -= count_awaited(link);
    cm_map_remove(&fabric->by_cookie, link->cookie);
    cm_loop_watch(base->loop, &link->watch, 0);
    cm_timer_stop(&link->last_words);
    if (link->peer && fabric->driver->disconnect)
        fabric->driver->disconnect(fabric->device, link->peer);
    fabric_output_discard(link);
    fabric_fetches_discard(link);
    for (size_t i = 0; i < FABRIC_SLOTS; i++)
        free(link->early[i].data);
    free(link->will.data);
    free(link->held.bytes.at);
    free(link->notes_in.bytes.at);
    free(link->notes_out.bytes.at);
    cm_fault_clear(&link->fault);
    cm_list_remove(&link->in_fabric);
    cm_list_append(&fabric->closed, &link->in_fabric);
    fabric_stir(fabric);
}

void fabric_link_release(fabric_link *link)
{
    if (link->peer)
        link->fabric->driver->release(link->fabric->device, link->peer);
    fabric_slab_unpin(link->fabric, &link->slab);
}

void fabric_link_free(fabric_link *link)
{
    for (size_t i = 0; i < CM_PEER_READS; i++)
        cm_buffer_release(link->reads[i].target);
    fabric_slab_free(&link->slab);
    cm_list_remove(&link->in_fabric);
    free(link);
}

#define FABRIC_TRANSPORT(module, slot)                                                             \
    static bool probe_##module(const cm_node_settings *settings, char *detail, size_t size)        \
    {                                                                                              \
        return cm_module_is_wanted(#module, settings, detail, size);                               \
    }                                                                                              \
    const cm_transport cm_##module##_transport = {                                                 \
        .name = #module,                                                                           \
        .capabilities = CM_FABRIC,                                                                 \
        .max_frame = (slot)-FABRIC_HEADERS,                                                        \
        .inline_limit = (slot) - (slot) / 8,                                                       \
        .push_limit = PUSH_LIMIT,                                                                  \
        .probe = probe_##module,                                                                   \
        .finish = fabric_finish,                                                                   \
        .close = fabric_link_close,                                                                \
        .reserve = fabric_reserve,                                                                 \
        .commit = fabric_commit,                                                                   \
        .flush = fabric_flush,                                                                     \
        .push = fabric_push,                                                                       \
        .lend = fabric_lend,                                                                       \
        .get = fabric_get,                                                                         \
    }

FABRIC_TRANSPORT(ofi, FABRIC_SLOT);
FABRIC_TRANSPORT(verbs, FABRIC_SMALL_SLOT);
