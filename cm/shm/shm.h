/* The shared-memory transport. Frames go through a ring each way, and a borrower maps the
 * lender's segments. The Unix socket carries notes: descriptors, and wake-up calls. */
#ifndef CM_SHM_H
#define CM_SHM_H

#include "cm/shm/ring.h"
#include "cm/transport.h"

enum {
    SHM_MAX_SEGMENTS = 1 << 16
};

typedef enum shm_note_kind {
    SHM_WAKE,
    SHM_RING,    /* with a descriptor */
    SHM_SEGMENT, /* with a descriptor */
    SHM_FORGET,
    SHM_NOTE_KINDS,
} shm_note_kind;

typedef struct shm_note {
    uint32_t word; /* the kind, and above that a slot in the sender's table of segments */
    int fd;
} shm_note;

typedef struct shm_link {
    cm_link base;
    cm_poller poller;
    cm_watch watch;
    cm_segment own_ring;
    ring out, in;
    uint64_t published;
    bool needs_room, hung_up;
    CM_ARRAY(shm_note) unsent; /* frames wait for these, since they may name the segments */
    CM_ARRAY(const cm_segment *) exposed;
    CM_ARRAY(cm_buffer *) mapped;
} shm_link;

/* Sends a note, now or when the socket has room. `fd` is -1, or stays open until then. */
cairn_status shm_post_note(shm_link *shm, shm_note_kind kind, size_t slot, int fd);
cairn_status shm_send_notes(shm_link *shm);
void shm_send_wake(shm_link *shm);
/* Obeys the notes that have come, and sets `hung_up` if the peer has gone. */
cairn_status shm_read_notes(shm_link *shm);

#endif
