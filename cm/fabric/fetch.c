/* Reading a peer's memory, for pushes and for gets.
 *
 * A read cannot be called back, so the card only ever writes to a buffer that the read holds. A get
 * into other memory goes piece by piece through buffers that stay in cache, and so can be given up
 * at any time. */
#include "cm/fabric/link.h"

#include <string.h>

enum {
    BOUNCE = 512 << 10,
    BOUNCES = 3, /* on their way at a time */
    LARGEST_READ = 1 << 30,
    COMPANY_READ = 4 << 20, /* a peer that must keep polling is reminded after so much */
};

struct fabric_fetch {
    cm_list in_link, in_unread;
    cm_get *get;      /* NULL for a push */
    cm_slice landing; /* with no buffer if the destination is not one */
    uint64_t number;  /* of the loan or the push */
    size_t offset;    /* in that */
    fabric_source source;
    size_t started, arrived;
    size_t answered; /* where the next answer goes */
    bool bounces;    /* its landing cannot be registered */
    cm_slice copy;   /* of a push, from the socket; its size is what has come */
};

static void free_fetch(fabric_link *link, fabric_fetch *fetch)
{
    cm_list_remove(&fetch->in_link);
    cm_list_remove(&fetch->in_unread);
    cm_buffer_release(fetch->landing.buffer);
    cm_buffer_release(fetch->copy.buffer);
    cm_heap_free(&link->fabric->manager->heap, fetch, sizeof *fetch);
}

static cairn_status add_fetch(fabric_link *link, fabric_source source, fabric_fetch **fetch)
{
    *fetch = cm_heap_alloc(&link->fabric->manager->heap, sizeof **fetch);
    if (!*fetch)
        return cm_fail_memory();
    **fetch = (fabric_fetch){.source = source};
    cm_list_append(&link->fetches, &(*fetch)->in_link);
    cm_list_append(&link->unread, &(*fetch)->in_unread);
    fabric_send_soon(link);
    return CAIRN_OK;
}

cairn_status fabric_get(cm_link *base, const cm_token *token, cm_get *get)
{
    fabric_link *link = fabric_link_of(base);
    fabric_fetch *fetch;

    CM_TRY(add_fetch(link, (fabric_source){get->source.size, token->words[0], token->words[1]},
                     &fetch));
    fetch->get = get;
    fetch->number = token->loan;
    fetch->offset = get->source.offset;
    if (get->holder && get->holder->segment)
        fetch->landing = (cm_slice){cm_buffer_hold(get->holder),
                                    (size_t)(get->destination - get->holder->data), 0};
    fabric_stir(link->fabric);
    return CAIRN_OK;
}

cairn_status fabric_land(fabric_link *link, const fabric_source *source)
{
    fabric_fetch *fetch;
    cm_slice landing;

    if (source->size > CM_MAX_BUFFER || source->size > SIZE_MAX / 2)
        return cm_fail(CAIRN_LIMIT, "it pushed an array that is too large");
    if (link->trial && link->pushes_delivered + link->landings.count == 0)
        CM_TRY(fabric_trial_buffer(link->trial, source->size, &landing));
    else
        CM_TRY(cm_conn_landing(link->base.conn, source->size, &landing));

    cairn_status status = add_fetch(link, *source, &fetch);

    if (status != CAIRN_OK) {
        cm_buffer_release(landing.buffer);
        return status;
    }
    fetch->landing = landing;
    fetch->number = link->pushes_delivered + link->landings.count;
    return cm_queue_push(&link->landings, fetch);
}

static bool is_whole(const fabric_fetch *fetch)
{
    return fetch->arrived == fetch->source.size && !cm_listed(&fetch->in_unread);
}

bool fabric_take_landing(fabric_link *link, cm_slice *slice)
{
    fabric_fetch *oldest = cm_queue_at(&link->landings, 0);

    /* Reads of it may be under way, so it stays until the link goes. */
    if (oldest && oldest->copy.buffer && oldest->copy.size == oldest->source.size) {
        *slice = oldest->copy;
        oldest->copy.buffer = NULL;
        cm_list_remove(&oldest->in_unread);
        cm_queue_pop(&link->landings);
        return true;
    }
    if (!oldest || !is_whole(oldest))
        return false;
    *slice = oldest->landing;
    oldest->landing.buffer = NULL;
    free_fetch(link, cm_queue_pop(&link->landings));
    return true;
}

cairn_status fabric_take_push_copy(fabric_link *link, const char *note, size_t size)
{
    fabric_request piece;

    memcpy(&piece, note, sizeof piece);
    if (piece.number < link->pushes_delivered)
        return CAIRN_OK;

    uint64_t index = piece.number - link->pushes_delivered;
    fabric_fetch *fetch = index < link->landings.count ? cm_queue_at(&link->landings, index) : NULL;

    if (!fetch || piece.size != size - sizeof piece || piece.offset != fetch->copy.size ||
        piece.size > fetch->source.size - piece.offset)
        return cm_fail(CAIRN_CORRUPT, "it copied what it had not pushed");
    if (!fetch->copy.buffer)
        CM_TRY(cm_conn_landing(link->base.conn, fetch->source.size, &fetch->copy));
    memcpy(cm_slice_data(fetch->copy) + piece.offset, note + sizeof piece, piece.size);
    fetch->copy.size = piece.offset + piece.size;
    return fabric_deliver_held(link);
}

static cairn_status count_arrival(fabric_link *link, fabric_fetch *fetch, size_t size)
{
    cm_get *get = fetch->get;

    fetch->arrived += size;
    if (!is_whole(fetch))
        return CAIRN_OK;
    if (!get)
        return fabric_deliver_held(link);
    free_fetch(link, fetch);
    cm_get_complete(get, CAIRN_OK);
    return CAIRN_OK;
}

/* NULL for a get that has been given up. */
static char *destination_of(const fabric_fetch *fetch)
{
    return fetch->get ? fetch->get->destination : cm_slice_data(fetch->landing);
}

static void copy_in(fabric_link *link, fabric_fetch *fetch, size_t at, const char *data,
                    size_t size)
{
    char *destination = destination_of(fetch);

    if (destination && destination + at != data)
        memcpy(destination + at, data, size);
    if (fetch->get)
        link->base.loop->counters.bytes_received += size;
}

static cairn_status ask_for_rest(fabric_link *link, fabric_fetch *fetch)
{
    fabric_request request = {fetch->number, fetch->offset + fetch->started,
                              fetch->source.size - fetch->started};

    fetch->answered = fetch->started;
    cm_list_remove(&fetch->in_unread);
    CM_TRY(cm_queue_push(&link->asked, fetch));
    return fabric_tell(link, fetch->get ? FABRIC_ASK_LOAN : FABRIC_ASK_PUSH, &request,
                       sizeof request);
}

cairn_status fabric_take_answer(fabric_link *link, const char *data, size_t size)
{
    fabric_fetch *fetch = cm_queue_at(&link->asked, 0);

    if (!fetch || size > fetch->source.size - fetch->answered)
        return cm_fail(CAIRN_CORRUPT, "it answered what was not asked");
    copy_in(link, fetch, fetch->answered, data, size);
    fetch->answered += size;
    if (fetch->answered == fetch->source.size)
        cm_queue_pop(&link->asked);
    return count_arrival(link, fetch, size);
}

static bool is_direct(const fabric_link *link, const fabric_fetch *fetch)
{
    return fetch->landing.buffer && !fetch->bounces &&
           (fetch->landing.buffer->segment || !link->fabric->device->needs_local_regions);
}

/* Finds memory for the next piece, and registers it if the card needs that. */
static cairn_status aim(fabric_link *link, fabric_fetch *fetch, fabric_read *read)
{
    cm_fabric *fabric = link->fabric;
    bool direct = is_direct(link, fetch);
    size_t size = CM_MIN(fetch->source.size - fetch->started, direct ? LARGEST_READ : BOUNCE);
    cm_slice target = {fetch->landing.buffer, fetch->landing.offset + fetch->started, 0};
    cm_region *region = NULL;

    size = CM_MIN(size, fabric->device->max_read);
    if (link->peer_needs_company)
        size = CM_MIN(size, COMPANY_READ);
    if (direct)
        cm_buffer_hold(target.buffer);
    else
        CM_TRY(cm_buffer_alloc_shared(fabric->manager->pool, size, &target));

    cairn_status status = fabric->device->needs_local_regions
                              ? fabric_pin(fabric, target.buffer, false, &region)
                              : CAIRN_OK;

    if (status != CAIRN_OK) {
        cm_buffer_release(target.buffer);
        return status;
    }
    *read = (fabric_read){.job = {{.data = cm_slice_data(target), .size = size, .region = region},
                                  .kind = FABRIC_READ,
                                  .link = link},
                          .fetch = fetch,
                          .offset = fetch->started,
                          .target = target.buffer};
    return CAIRN_OK;
}

static void let_go(fabric_read *read)
{
    cm_buffer_release(read->target);
    read->target = NULL;
}

static fabric_read *free_read(fabric_link *link, const fabric_fetch *fetch)
{
    fabric_read *found = NULL;
    size_t bytes = 0;

    for (fabric_read *read = link->reads; read < link->reads + CM_PEER_READS; read++) {
        if (read->target)
            bytes += read->job.operation.size;
        else
            found = read;
    }
    return is_direct(link, fetch) || bytes < (size_t)BOUNCES * BOUNCE ? found : NULL;
}

/* `*full` says that the card, or the link, has no room for it. */
static cairn_status post_piece(fabric_link *link, fabric_fetch *fetch, bool *full)
{
    cm_fabric *fabric = link->fabric;
    fabric_read *read = free_read(link, fetch);

    *full = !read;
    if (!read)
        return CAIRN_OK;

    cairn_status status = aim(link, fetch, read);

    if (status != CAIRN_OK) {
        CM_TRY(fabric_do_without_pin(link, status));
        if (!is_direct(link, fetch))
            return ask_for_rest(link, fetch);
        fetch->bounces = true;
        return CAIRN_OK;
    }
    *full = !fabric_account(
        fabric, &read->job,
        fabric->driver->read(fabric->device, link->peer, &read->job.operation, fetch->source.key,
                             fetch->source.address + fetch->offset + fetch->started));
    if (*full) {
        let_go(read);
        return CAIRN_OK;
    }
    fetch->started += read->job.operation.size;
    if (fetch->started == fetch->source.size)
        cm_list_remove(&fetch->in_unread);
    fabric_wake_peer(link);
    if (link->peer_needs_company && !link->trial && !fabric_tape_left(&link->unsent))
        return fabric_tell(link, FABRIC_READING, "", 0);
    return CAIRN_OK;
}

cairn_status fabric_post_reads(fabric_link *link)
{
    for (bool full = false; !full && !cm_list_empty(&link->unread) && !link->fault.status;) {
        fabric_fetch *fetch = CM_OWNER(link->unread.next, fabric_fetch, in_unread);
        // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): one that is freed has left the list
        size_t left = fetch->source.size - fetch->started;

        if (left == 0 || !destination_of(fetch)) {
            cm_list_remove(&fetch->in_unread);
            CM_TRY(count_arrival(link, fetch, left));
        } else if (fetch->source.address == FABRIC_UNREGISTERED) {
            CM_TRY(ask_for_rest(link, fetch));
        } else {
            CM_TRY(post_piece(link, fetch, &full));
        }
    }
    return CAIRN_OK;
}

cairn_status fabric_read_ended(fabric_read *read, bool failed)
{
    fabric_link *link = read->job.link;
    size_t size = read->job.operation.size;

    if (!failed)
        copy_in(link, read->fetch, read->offset, read->job.operation.data, size);
    let_go(read);
    return failed ? CAIRN_OK : count_arrival(link, read->fetch, size);
}

void fabric_fetches_discard(fabric_link *link)
{
    cm_list_each (at, &link->fetches)
        free_fetch(link, CM_OWNER(at, fabric_fetch, in_link));
    cm_queue_free(&link->landings);
    cm_queue_free(&link->asked);
}
