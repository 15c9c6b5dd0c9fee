/* Notes on the Unix socket. */
#include "cm/shm/shm.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>

typedef union fd_control {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
} fd_control;

/* Returns false if the socket is full. A peer that has gone is noticed when its end is read. */
static bool try_note(shm_link *shm, shm_note note)
{
    fd_control control = {.bytes = ""};
    struct iovec part = {&note.word, sizeof note.word};
    struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};

    if (note.fd >= 0) {
        control.header.cmsg_len = CMSG_LEN(sizeof note.fd);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&control.header), &note.fd, sizeof note.fd);
        message.msg_control = &control;
        message.msg_controllen = sizeof control;
    }
    if (sendmsg(shm->watch.fd, &message, MSG_NOSIGNAL) >= 0 || errno == EPIPE ||
        errno == ECONNRESET)
        return true;
    if (errno != EAGAIN)
        cm_conn_fail(shm->base.conn, cm_fail_errno("cannot pass shared memory to it"));
    return false;
}

cairn_status shm_send_notes(shm_link *shm)
{
    size_t sent = 0;

    while (sent < shm->unsent.count && try_note(shm, shm->unsent.at[sent]))
        sent++;
    shm->unsent.count -= sent;
    memmove(shm->unsent.at, shm->unsent.at + sent, shm->unsent.count * sizeof(shm_note));
    return cm_loop_watch(shm->base.loop, &shm->watch, EPOLLIN | (shm->unsent.count ? EPOLLOUT : 0));
}

cairn_status shm_post_note(shm_link *shm, shm_note_kind kind, size_t slot, int fd)
{
    CM_TRY(CM_PUSH(&shm->unsent, (shm_note){(uint32_t)(slot * SHM_NOTE_KINDS + kind), fd}));
    return shm_send_notes(shm);
}

/* A socket too full for this will wake the peer anyway. */
void shm_send_wake(shm_link *shm)
{
    try_note(shm, (shm_note){SHM_WAKE, -1});
}

static void unmap(cm_buffer *mapping)
{
    munmap(mapping->data, mapping->capacity);
    free(mapping);
}

/* With no descriptor, the slot is only emptied. */
static cairn_status take_segment(shm_link *shm, size_t slot, int fd)
{
    cm_buffer made = {.references = 1, .destroy = unmap};

    while (shm->mapped.count <= slot)
        CM_TRY(CM_PUSH(&shm->mapped, NULL));
    cm_buffer_release(shm->mapped.at[slot]);
    shm->mapped.at[slot] = NULL;
    if (fd < 0)
        return CAIRN_OK;
    CM_TRY(cm_segment_map(fd, PROT_READ, &made.data, &made.capacity));
    shm->mapped.at[slot] = malloc(sizeof made);
    if (!shm->mapped.at[slot]) {
        munmap(made.data, made.capacity);
        return cm_fail_memory();
    }
    *shm->mapped.at[slot] = made;
    return CAIRN_OK;
}

static cairn_status take_ring(shm_link *shm, int fd)
{
    char *base;
    size_t size;

    CM_TRY(cm_segment_map(fd, PROT_READ | PROT_WRITE, &base, &size));
    if (size != RING_SEGMENT || shm->in.memory) {
        munmap(base, size);
        return cm_fail(CAIRN_CORRUPT, "it offered a ring that does not fit");
    }
    shm->in.memory = (ring_memory *)(void *)base;
    return CAIRN_OK;
}

static cairn_status obey(shm_link *shm, shm_note note)
{
    shm_note_kind kind = note.word % SHM_NOTE_KINDS;
    size_t slot = note.word / SHM_NOTE_KINDS;

    if (slot >= SHM_MAX_SEGMENTS || (note.fd >= 0) != (kind == SHM_RING || kind == SHM_SEGMENT))
        return cm_fail(CAIRN_CORRUPT, "it sent a malformed note");
    if (kind == SHM_WAKE)
        return CAIRN_OK;
    return kind == SHM_RING ? take_ring(shm, note.fd) : take_segment(shm, slot, note.fd);
}

cairn_status shm_read_notes(shm_link *shm)
{
    for (;;) {
        shm_note note = {0, -1};
        fd_control control = {.bytes = ""};
        struct iovec part = {&note.word, sizeof note.word};
        struct msghdr message = {.msg_iov = &part,
                                 .msg_iovlen = 1,
                                 .msg_control = &control,
                                 .msg_controllen = CMSG_LEN(sizeof note.fd)};

        cm_fd_begin();

        ssize_t size = recvmsg(shm->watch.fd, &message, MSG_CMSG_CLOEXEC);

        if (size > 0 && CMSG_FIRSTHDR(&message) && control.header.cmsg_type == SCM_RIGHTS)
            memcpy(&note.fd, CMSG_DATA(&control.header), sizeof note.fd);
        note.fd = cm_fd_end(note.fd);
        /* A reset is reported once, ahead of notes that are still to be read. */
        if (size < 0 && errno == ECONNRESET)
            continue;
        if (size <= 0) {
            shm->hung_up |= size == 0 || errno != EAGAIN;
            return CAIRN_OK;
        }

        cairn_status status = message.msg_flags & MSG_CTRUNC
                                  ? cm_fail(CAIRN_LIMIT, "this process has too many open files")
                                  : obey(shm, note);

        cm_fd_close(note.fd);
        CM_TRY(status);
    }
}
