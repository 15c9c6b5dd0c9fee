/* A link's socket: the sign of life, the bell of a card that has none, and the last batches. */
#include "cm/fabric/link.h"

#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>

/* A peer that is there reads what was pushed sooner than this. */
#define PUSH_GRACE (20 * CM_MILLISECOND)

enum {
    READ_SIZE = 16 << 10,
    COPY_SIZE = 16 << 10,
};

static bool has_unread(const cm_socket *socket)
{
    int bytes = 0;

    return ioctl(socket->fd, FIONREAD, &bytes) == 0 && bytes > 0;
}

/* If the peer has gone, the input will tell that after its last note. That is read first, since a
 * write would make the peer's kernel drop what it has yet to send. */
static cairn_status write_notes(fabric_link *link)
{
    fabric_tape *out = &link->notes_out;
    size_t left = fabric_tape_left(out), moved = 0;

    if (left && (link->mute || !has_unread(link->base.socket))) {
        struct iovec rest = {out->bytes.at + out->start, left};

        link->mute = link->mute || cm_socket_write(link->base.socket, &rest, 1, &moved) != CAIRN_OK;
        fabric_tape_skip(out, link->mute ? left : moved);
    }
    return cm_loop_watch(link->base.loop, &link->watch,
                         EPOLLIN | (fabric_tape_left(out) ? EPOLLOUT : 0));
}

void fabric_note(fabric_link *link, fabric_kind kind, const void *body, size_t size)
{
    cairn_status status = fabric_tape_add(&link->notes_out, kind, body, size);

    fabric_check(link, status == CAIRN_OK ? write_notes(link) : status);
}

static void note_piece(fabric_link *link, fabric_kind kind, const fabric_request *piece,
                       const char *whole)
{
    char note[sizeof *piece + COPY_SIZE];

    memcpy(note, piece, sizeof *piece);
    memcpy(note + sizeof *piece, whole + piece->offset, piece->size);
    fabric_note(link, kind, note, sizeof *piece + piece->size);
}

void fabric_wake_peer(fabric_link *link)
{
    if (link->peer_asleep) {
        link->peer_asleep = false;
        fabric_note(link, FABRIC_RING, "", 0);
    }
}

/* Batches, credit or reads of ours may have crossed its note. */
static void on_asleep(fabric_link *link, uint32_t taken, uint32_t credited)
{
    link->peer_asleep = true;
    if (taken != link->posted || credited != link->taken_told || !cm_list_empty(&link->fetches))
        fabric_wake_peer(link);
}

/* What is urgent must outlive its sender, as it would in a socket or a ring: it may say that a step
 * is finished. The peer uses these bytes only if the batch itself never comes. */
void fabric_make_will(fabric_link *link)
{
    const char *records =
        link->sends[link->sealed % FABRIC_SLOTS].operation.data + sizeof(fabric_batch);

    while (link->willed < link->used && !fabric_tape_left(&link->notes_out)) {
        fabric_request piece = {link->sealed, link->willed,
                                CM_MIN(link->used - link->willed, COPY_SIZE)};

        note_piece(link, FABRIC_WILL, &piece, records);
        link->willed += piece.size;
    }
}

static cairn_status take_will(fabric_link *link, const char *note, size_t size)
{
    fabric_early *will = &link->will;
    fabric_request piece;

    memcpy(&piece, note, sizeof piece);
    if (!will->data && !(will->data = malloc(FABRIC_SLOT)))
        return cm_fail_memory();
    if (piece.offset == 0) {
        memcpy(will->data,
               &(fabric_batch){.number = (uint32_t)piece.number, .credit = link->credited},
               sizeof(fabric_batch));
        will->size = sizeof(fabric_batch);
    }
    if (will->size < sizeof(fabric_batch) || piece.offset != will->size - sizeof(fabric_batch) ||
        piece.size != size - sizeof piece || piece.size > FABRIC_SLOT - will->size)
        return cm_fail(CAIRN_CORRUPT, "it sent a malformed note");
    memcpy(will->data + will->size, note + sizeof piece, piece.size);
    will->size += piece.size;
    return CAIRN_OK;
}

static cairn_status take_note(fabric_link *link, fabric_record note, const char *body)
{
    uint32_t counts[2];

    link->mute |= note.kind == FABRIC_COPY || note.kind == FABRIC_PUSH_COPY;
    if (note.kind == FABRIC_ASLEEP && note.size == sizeof counts) {
        memcpy(counts, body, sizeof counts);
        on_asleep(link, counts[0], counts[1]);
    } else if (note.kind == FABRIC_RING) {
        link->said_asleep = false;
        link->fabric->active = cm_now();
    } else if (note.kind == FABRIC_COPY && note.size >= sizeof(fabric_batch)) {
        return fabric_take_batch(link, body, note.size);
    } else if (note.kind == FABRIC_PUSH_COPY && note.size >= sizeof(fabric_request)) {
        return fabric_take_push_copy(link, body, note.size);
    } else if (note.kind == FABRIC_WILL && note.size >= sizeof(fabric_request)) {
        return take_will(link, body, note.size);
    } else {
        return cm_fail(CAIRN_CORRUPT, "it sent a malformed note");
    }
    return CAIRN_OK;
}

static cairn_status take_notes(fabric_link *link)
{
    fabric_record note;

    for (const char *body; (body = fabric_tape_peek(&link->notes_in, &note));) {
        CM_TRY(take_note(link, note, body));
        fabric_tape_skip(&link->notes_in, fabric_span(note.size));
    }
    return note.size > FABRIC_SLOT ? cm_fail(CAIRN_CORRUPT, "it sent a malformed note") : CAIRN_OK;
}

static cairn_status read_notes(fabric_link *link)
{
    fabric_tape *in = &link->notes_in;
    size_t moved;

    do {
        cm_fault end = {0};

        CM_TRY(CM_RESERVE(&in->bytes, READ_SIZE));
        cm_fault_keep(&end, cm_socket_read(link->base.socket, in->bytes.at + in->bytes.count,
                                           READ_SIZE, &moved));
        if (end.status != CAIRN_OK) {
            /* What a peer sent before it was killed is still with the card. */
            fabric_drain(link->fabric);
            /* It may stop in the middle of a record, which is then not taken. */
            if (link->will.size)
                (void)fabric_take_batch(link, link->will.data, link->will.size);
            return cm_fault_hand_over(&end);
        }
        in->bytes.count += moved;
        CM_TRY(take_notes(link));
    } while (cm_socket_has_input(link->base.socket) && moved);
    return CAIRN_OK;
}

static void on_socket(cm_watch *watch, uint32_t events)
{
    fabric_link *link = CM_OWNER(watch, fabric_link, watch);

    if (events & ~(uint32_t)EPOLLOUT)
        fabric_check(link, read_notes(link));
    if (events & EPOLLOUT)
        fabric_check(link, write_notes(link));
}

cairn_status fabric_notes_start(fabric_link *link)
{
    link->watch = (cm_watch){on_socket, link->base.socket->fd, 0};
    return write_notes(link);
}

/* Returns whether every push has been read or copied. */
static bool copy_pushes(fabric_link *link)
{
    fabric_request *next = &link->next_copy;

    if (!link->copy_from)
        link->copy_from = cm_now() + PUSH_GRACE;
    if (next->number < link->pushes_landed)
        *next = (fabric_request){.number = link->pushes_landed};
    while (next->number - link->pushes_landed < link->pushes.count) {
        const cm_slice *pushed = cm_queue_at(&link->pushes, next->number - link->pushes_landed);

        if (cm_now() < link->copy_from || fabric_tape_left(&link->notes_out))
            return false;
        next->size = CM_MIN(pushed->size - next->offset, COPY_SIZE);
        note_piece(link, FABRIC_PUSH_COPY, next, cm_slice_data(*pushed));
        next->offset += next->size;
        if (next->offset == pushed->size)
            *next = (fabric_request){.number = next->number + 1};
    }
    return true;
}

/* Cards differ in what survives their closing, and the peer may not look for a long time. So the
 * batches that have no credit, and pushes that are unread, go again on the socket, where the kernel
 * keeps them. */
bool fabric_finish(cm_link *base)
{
    fabric_link *link = fabric_link_of(base);

    fabric_send(link);
    fabric_seal(link);
    if (link->sealed - link->copied > link->sealed - link->credited)
        link->copied = link->credited;
    for (; link->copied != link->sealed; link->copied++) {
        const cm_operation *batch = &link->sends[link->copied % FABRIC_SLOTS].operation;

        fabric_note(link, FABRIC_COPY, batch->data, batch->size);
    }
    if (fabric_tape_left(&link->unsent) || !copy_pushes(link) || fabric_tape_left(&link->notes_out))
        return false;
    link->mute = true;
    return cm_socket_finish(base->socket);
}
