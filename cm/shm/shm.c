/* The shared-memory transport's descriptor. */
#include "cm/shm/shm.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>

enum {
    BYTES_PER_POLL = RING_BYTES / 4, /* the writer hears of room at least this often */
    /* Added to the slot in the first token for a segment, whose note may still be unread. */
    FIRST_LOAN = SHM_MAX_SEGMENTS,
};

static shm_link *shm_of(cm_link *link)
{
    return CM_OWNER(link, shm_link, base);
}

static void check(shm_link *shm, cairn_status status)
{
    if (status != CAIRN_OK)
        cm_conn_fail(shm->base.conn, status);
}

/* The peer says that it is asleep before it looks for work, and we leave work before we look at
 * that. So one of us sees the other, or else the peer does when it looks again. */
static void wake_peer(shm_link *shm)
{
    atomic_uint *asleep = shm->in.memory ? &shm->in.memory->writer_asleep : NULL;

    if (!asleep || (atomic_load(asleep) && atomic_exchange(asleep, 0)))
        shm_send_wake(shm);
}

static bool has_frames(shm_link *shm)
{
    if (shm->in.tail == shm->in.head && shm->in.memory)
        shm->in.head = atomic_load(&shm->in.memory->head);
    return shm->in.tail != shm->in.head;
}

static bool has_new_room(shm_link *shm)
{
    return shm->needs_room && atomic_load(&shm->out.memory->tail) != shm->out.tail;
}

static cairn_status read_frames(shm_link *shm)
{
    ring *in = &shm->in;

    for (uint64_t start = in->tail; in->tail != in->head && in->tail - start < BYTES_PER_POLL;) {
        const char *frame;
        size_t size;

        CM_TRY(ring_take(in, &frame, &size));
        if (frame)
            CM_TRY(cm_conn_receive(shm->base.conn, frame, size));
    }
    atomic_store(&in->memory->tail, in->tail);
    if (atomic_load(&in->memory->writer_needs_room))
        wake_peer(shm);
    return CAIRN_OK;
}

static bool shm_poll(cm_poller *poller)
{
    shm_link *shm = CM_OWNER(poller, shm_link, poller);
    bool frames = has_frames(shm), room = has_new_room(shm);

    if (frames)
        check(shm, read_frames(shm));
    if (room) {
        shm->needs_room = false;
        atomic_store_explicit(&shm->out.memory->writer_needs_room, 0, memory_order_relaxed);
        cm_conn_writable(shm->base.conn);
    }
    return frames || room;
}

static bool shm_doze(cm_poller *poller, bool asleep)
{
    shm_link *shm = CM_OWNER(poller, shm_link, poller);

    if (atomic_exchange(&shm->out.memory->writer_asleep, asleep) < asleep)
        cm_loop_look_again(shm->base.loop);
    return has_frames(shm) || has_new_room(shm);
}

static cairn_status serve_socket(shm_link *shm, uint32_t events)
{
    if (events & EPOLLOUT) {
        CM_TRY(shm_send_notes(shm));
        cm_conn_writable(shm->base.conn);
    }
    CM_TRY(shm_read_notes(shm));
    if (!shm->hung_up)
        return CAIRN_OK;
    /* What the peer wrote before it went is still in its ring. */
    for (size_t i = 0; i <= RING_BYTES / BYTES_PER_POLL + 1 && has_frames(shm); i++)
        CM_TRY(read_frames(shm));
    return cm_fail(CAIRN_PEER_LOST, "the connection was closed");
}

static void on_socket(cm_watch *watch, uint32_t events)
{
    shm_link *shm = CM_OWNER(watch, shm_link, watch);

    check(shm, serve_socket(shm, events));
}

static void *shm_reserve(cm_link *link, size_t size)
{
    shm_link *shm = shm_of(link);

    if (shm->unsent.count)
        return NULL;

    void *frame = ring_reserve(&shm->out, size);

    if (!frame && !shm->needs_room) {
        shm->needs_room = true;
        atomic_store(&shm->out.memory->writer_needs_room, 1);
        frame = ring_reserve(&shm->out, size);
    }
    return frame;
}

static void shm_commit(cm_link *link, size_t size)
{
    ring_commit(&shm_of(link)->out, size);
}

static void shm_flush(cm_link *link, bool urgent)
{
    shm_link *shm = shm_of(link);

    (void)urgent;
    if (shm->published == shm->out.head)
        return;
    shm->published = shm->out.head;
    atomic_store_explicit(&shm->out.memory->head, shm->published, memory_order_release);
    wake_peer(shm);
}

/* The slot that holds `segment`, or the count of slots. */
static size_t find_exposed(const shm_link *shm, const cm_segment *segment)
{
    size_t slot = 0;

    while (slot < shm->exposed.count && shm->exposed.at[slot] != segment)
        slot++;
    return slot;
}

static cairn_status shm_lend(cm_link *link, cm_slice slice, cm_token *token)
{
    shm_link *shm = shm_of(link);
    const cm_segment *segment = slice.buffer->segment;
    size_t slot = find_exposed(shm, segment);
    bool first = slot == shm->exposed.count;

    if (first) {
        slot = find_exposed(shm, NULL);
        if (slot == shm->exposed.count)
            CM_TRY(CM_PUSH(&shm->exposed, NULL));
        shm->exposed.at[slot] = segment;
        CM_TRY(shm_post_note(shm, SHM_SEGMENT, slot, segment->fd));
    }
    token->words[0] = slot + (first ? FIRST_LOAN : 0);
    token->words[1] = (uint64_t)(cm_slice_data(slice) - segment->base);
    return CAIRN_OK;
}

static void shm_forget(cm_link *link, const cm_segment *segment)
{
    shm_link *shm = shm_of(link);
    size_t slot = find_exposed(shm, segment);

    if (slot < shm->exposed.count) {
        shm->exposed.at[slot] = NULL;
        check(shm, shm_post_note(shm, SHM_FORGET, slot, -1));
    }
}

static cairn_status shm_map(cm_link *link, const cm_token *token, size_t size, cm_borrowing *found)
{
    shm_link *shm = shm_of(link);
    uint64_t slot = token->words[0] % FIRST_LOAN, offset = token->words[1];

    if (token->words[0] >= FIRST_LOAN)
        CM_TRY(shm_read_notes(shm));

    cm_buffer *mapping = slot < shm->mapped.count ? shm->mapped.at[slot] : NULL;

    if (!mapping || offset > mapping->capacity || size > mapping->capacity - offset)
        return cm_fail(CAIRN_CORRUPT, "it lent memory outside its segments");
    *found = (cm_borrowing){cm_buffer_hold(mapping), mapping->data + offset};
    return CAIRN_OK;
}

static bool shm_finish(cm_link *link)
{
    return shm_of(link)->unsent.count == 0;
}

static void shm_close(cm_link *link)
{
    shm_link *shm = shm_of(link);

    cm_loop_watch(link->loop, &shm->watch, 0);
    cm_list_remove(&shm->poller.link);
    for (size_t i = 0; i < shm->mapped.count; i++)
        cm_buffer_release(shm->mapped.at[i]);
    if (shm->in.memory)
        munmap(shm->in.memory, RING_SEGMENT);
    cm_segment_destroy(&shm->own_ring);
    free(shm->mapped.at);
    free(shm->exposed.at);
    free(shm->unsent.at);
    free(shm);
}

static cairn_status shm_start(const cm_link *base, cm_link **link)
{
    cm_segment own_ring;

    CM_TRY(cm_segment_init(&own_ring, RING_SEGMENT));

    shm_link *shm = malloc(sizeof *shm);

    if (!shm) {
        cm_segment_destroy(&own_ring);
        return cm_fail_memory();
    }
    *shm = (shm_link){.base = *base,
                      .poller = {.poll = shm_poll, .doze = shm_doze},
                      .watch = {on_socket, base->socket->fd, 0},
                      .own_ring = own_ring,
                      .out.memory = (ring_memory *)(void *)own_ring.base};

    cairn_status status = shm_post_note(shm, SHM_RING, 0, own_ring.fd);

    if (status != CAIRN_OK) {
        shm_close(&shm->base);
        return status;
    }
    if (!shm->unsent.count) {
        cm_fd_close(shm->own_ring.fd);
        shm->own_ring.fd = -1;
    }
    cm_loop_add_poller(base->loop, &shm->poller);
    *link = &shm->base;
    return CAIRN_OK;
}

static bool shm_probe(const cm_node_settings *settings, char *detail, size_t size)
{
    cm_segment trial;
    bool works = cm_segment_init(&trial, RING_SEGMENT) == CAIRN_OK;

    (void)settings;
    if (works)
        cm_segment_destroy(&trial);
    snprintf(detail, size, "%s",
             works ? "sealed memfd segments, between processes on this host" : cairn_last_error());
    return works;
}

const cm_transport cm_shm_transport = {
    .name = "shm",
    .capabilities = CM_SAME_HOST | CM_MAPS,
    .max_frame = RING_MAX_FRAME,
    .inline_limit = CM_PRIVATE_LIMIT,
    .probe = shm_probe,
    .open = shm_start,
    .finish = shm_finish,
    .close = shm_close,
    .reserve = shm_reserve,
    .commit = shm_commit,
    .flush = shm_flush,
    .lend = shm_lend,
    .forget = shm_forget,
    .map = shm_map,
};
