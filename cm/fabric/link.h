/* A node's card, and its links. This header is for cm/fabric alone.
 *
 * A link sends batches of records, each from a slot that it keeps until the peer has given credit
 * for it. Bulk data is read by its receiver, or else copied through the slots if either end cannot
 * register it. The socket carries notes, and its end is the end of the link. */
#ifndef CM_FABRIC_LINK_H
#define CM_FABRIC_LINK_H

#include "cm/base/map.h"
#include "cm/conn.h"
#include "cm/fabric/fabric.h"
#include "cm/fabric/module.h"

enum {
    FABRIC_SLOT = 64 << 10,       /* the largest */
    FABRIC_SMALL_SLOT = 16 << 10, /* for verbs, where each link locks its own receives as well */
    FABRIC_SLOTS = 8,
    FABRIC_CREDIT_DUE = FABRIC_SLOTS / 2, /* so at most two bare credits are ever on their way */
    FABRIC_COMPLETIONS = 16,
};

_Static_assert(FABRIC_SLOTS + 2 <= CM_PEER_RECEIVES && FABRIC_SLOTS + 1 <= CM_PEER_SENDS,
               "a module has room for what a link posts");

/* A message that is only this is a bare credit, and has no number. */
typedef struct fabric_batch {
    uint64_t cookie; /* the receiver chose it at random, and sent it over the socket */
    uint32_t number;
    uint32_t credit; /* how many batches the sender has taken in */
} fabric_batch;

typedef enum fabric_kind {
    /* In a batch, each padded to 8 bytes. */
    FABRIC_FRAME = 1,
    FABRIC_PUSH,     /* a fabric_source; later frames wait until it has been read */
    FABRIC_LANDED,   /* the oldest push has been read */
    FABRIC_ASK_PUSH, /* a fabric_request, for bytes that cannot be read */
    FABRIC_ASK_LOAN,
    FABRIC_ANSWER,  /* the next bytes for the oldest request */
    FABRIC_READING, /* keep polling, since reads of your memory need that */
    /* On the socket. */
    FABRIC_ASLEEP, /* counts of batches taken in, and credited; ring on sending or reading */
    FABRIC_RING,
    FABRIC_COPY,      /* a batch without credit, from a link that is closing */
    FABRIC_PUSH_COPY, /* likewise a fabric_request, and those bytes of a push that is unread */
    FABRIC_WILL,      /* a fabric_request, and those bytes of a batch that waits for credit */
} fabric_kind;

typedef struct fabric_record {
    uint32_t size;
    uint32_t kind;
} fabric_record;

#define FABRIC_HEADERS (sizeof(fabric_batch) + sizeof(fabric_record))
#define FABRIC_UNREGISTERED UINT64_MAX /* in the place of an address */

typedef struct fabric_source {
    uint64_t size, key, address;
} fabric_source;

typedef struct fabric_request {
    uint64_t number, offset, size;
} fabric_request;

/* Records one after another, of which those before `start` are done with. */
typedef struct fabric_tape {
    CM_ARRAY(char) bytes;
    size_t start;
} fabric_tape;

typedef struct fabric_link fabric_link;
typedef struct fabric_fetch fabric_fetch;

typedef enum fabric_job_kind {
    FABRIC_SEND,
    FABRIC_RECEIVE,
    FABRIC_READ,
} fabric_job_kind;

typedef struct fabric_job {
    cm_operation operation;
    fabric_job_kind kind;
    fabric_link *link; /* NULL for a receive that is shared */
    bool posted;
} fabric_job;

typedef struct fabric_read {
    fabric_job job;
    fabric_fetch *fetch;
    size_t offset;     /* in the fetch */
    cm_buffer *target; /* what the card writes to; NULL while this is free */
} fabric_read;

/* A batch that has overtaken another. */
typedef struct fabric_early {
    char *data;
    size_t size;
} fabric_early;

/* Memory for slots. */
typedef struct fabric_slab {
    char *data;
    size_t size;
    cm_region *region;
} fabric_slab;

typedef struct fabric_watch {
    cm_watch watch;
    struct cm_fabric *fabric;
} fabric_watch;

typedef struct cm_fabric {
    cm_manager *manager;
    const cm_transport *transport;
    cm_list in_manager;

    cm_opening opening;
    cm_watch opened;
    cm_list waiting; /* tasks to run when it is no longer opening */
    bool is_opening;
    cm_fault fault;
    const cm_driver *driver;
    cm_device *device; /* NULL unless it is open */

    cm_list links, closed; /* a closed link stays until the card has let go of its memory */
    cm_map by_cookie;
    fabric_slab inbox;
    fabric_job *receives;
    size_t receive_count;

    cm_poller poller;
    fabric_watch watches[CM_DEVICE_FDS];
    cm_completion ready[FABRIC_COMPLETIONS]; /* found while falling asleep */
    size_t ready_count;
    cm_timer nap;
    cm_time active; /* when there was last a sign of work */
    cm_time parted; /* when a link last closed */
    size_t awaited; /* sends and reads of open links that are posted */
    size_t trials;  /* links that are not yet proved */
    bool refused;   /* the card was busy, so something is to be posted again */
    bool has_dozed; /* and has not been given work since */

    cm_map pins;
    cm_list graves;
    cm_timer grave_timer;
    size_t too_large; /* no buffer of this size is registered before `pin_again` */
    cm_time pin_again;

    bool has_worked, has_failed, said_copying;
} cm_fabric;

struct fabric_link {
    cm_link base;
    cm_fabric *fabric;
    cm_list in_fabric;
    cm_peer *peer;
    size_t posted_jobs;
    bool closed;
    cm_fault fault; /* the card's; nothing more is posted */
    cm_timer last_words;
    cm_trial *trial; /* NULL once it is proved */
    uint64_t cookie, peer_cookie;
    bool peer_needs_company; /* it wants FABRIC_READING */

    fabric_slab slab;
    fabric_job sends[FABRIC_SLOTS], bare_credit, receives[CM_PEER_RECEIVES];
    /* Counts of batches, each no more than the next. The one after the sealed is being filled. */
    uint32_t credited, posted, sealed;
    uint32_t copied;     /* to the socket */
    size_t used, willed; /* bytes of records in that one; and how many are in its will */
    cm_time last_post;
    cm_task send_soon, send_later;
    fabric_tape unsent; /* records that go before any further frame */
    cm_queue pushes;    /* slices that the peer has yet to read */
    uint64_t pushes_landed;
    fabric_request next_copy; /* of a push, to the socket */
    cm_time copy_from;
    cm_queue answers; /* slices that it has asked for */

    uint32_t taken, taken_told;
    fabric_early early[FABRIC_SLOTS];
    fabric_early will; /* what is known of a batch, in case its sender dies */
    fabric_tape held;  /* frames that wait, and the pushes that they wait for */
    uint64_t pushes_delivered;
    cm_list fetches, unread; /* all; and those with reads still to post */
    cm_queue landings, asked;
    fabric_read reads[CM_PEER_READS];

    cm_watch watch;
    fabric_tape notes_out, notes_in;
    bool said_asleep, peer_asleep, mute;
};

static inline fabric_link *fabric_link_of(cm_link *link)
{
    return CM_OWNER(link, fabric_link, base);
}

static inline size_t fabric_slot(const cm_fabric *fabric)
{
    return fabric->transport->max_frame + FABRIC_HEADERS;
}

static inline size_t fabric_span(size_t size)
{
    return sizeof(fabric_record) + cm_round_up(size, 8);
}

static inline size_t fabric_tape_left(const fabric_tape *tape)
{
    return tape->bytes.count - tape->start;
}

/* tape.c */

cairn_status fabric_tape_add(fabric_tape *tape, fabric_kind kind, const void *body, size_t size);
/* The body of the first record, or NULL unless all of it is there. */
const char *fabric_tape_peek(const fabric_tape *tape, fabric_record *record);
void fabric_tape_skip(fabric_tape *tape, size_t size);

/* fabric.c */

/* The manager's card for a transport. It may be opening still, or have failed. */
cairn_status fabric_find(cm_manager *manager, const cm_transport *transport, bool for_peer,
                         cm_fabric **fabric);

/* poll.c */

cairn_status fabric_start_polling(cm_fabric *self);
void fabric_stop_polling(cm_fabric *self);
/* Takes in what has already arrived. */
void fabric_drain(cm_fabric *self);
/* Whoever sleeps must look again at how to be woken. */
void fabric_stir(cm_fabric *self);
/* Keeps account of an attempt to post a job, and returns whether the card took it. */
bool fabric_account(cm_fabric *self, fabric_job *job, cm_outcome outcome);
/* Makes receives of the slots from `data` on, and posts them. */
void fabric_post_receives(cm_fabric *self, fabric_link *link, fabric_job *jobs, size_t count,
                          char *data, cm_region *region);

/* pins.c */

cairn_status fabric_slab_make(cm_fabric *self, size_t size, fabric_slab *slab);
void fabric_slab_unpin(cm_fabric *self, fabric_slab *slab);
void fabric_slab_free(fabric_slab *slab);
/* The registration of a buffer in a segment, which lasts as long as its pages. */
cairn_status fabric_pin(cm_fabric *self, cm_buffer *buffer, bool exposed, cm_region **region);
/* After that has failed: says so once, and goes on. Only a trial cannot. */
cairn_status fabric_do_without_pin(fabric_link *link, cairn_status status);
/* How a peer reads a slice of a segment. */
cairn_status fabric_expose(fabric_link *link, cm_slice slice, fabric_source *source);
void fabric_unpin_all(cm_fabric *self);

/* link.c */

/* The size of its slab. */
size_t fabric_link_memory(const cm_fabric *fabric);
/* A link starts on trial, and leaves the socket alone until it is proved. */
cairn_status fabric_link_create(cm_fabric *fabric, const cm_link *base, cm_trial *trial,
                                fabric_link **link);
cairn_status fabric_link_connect(fabric_link *link, const cm_meeting *meeting);
cairn_status fabric_link_prove(fabric_link *link);
void fabric_link_close(cm_link *base);
/* These two finish off a closed link. */
void fabric_link_release(fabric_link *link);
void fabric_link_free(fabric_link *link);
/* Ends the link, or its trial, unless the status is CAIRN_OK. */
void fabric_check(fabric_link *link, cairn_status status);
/* The card has failed at something of this link's, and its `error` says how. */
void fabric_link_break(fabric_link *link);

/* notes.c */

cairn_status fabric_notes_start(fabric_link *link);
void fabric_note(fabric_link *link, fabric_kind kind, const void *body, size_t size);
/* Called on giving the peer work. */
void fabric_wake_peer(fabric_link *link);
/* The open batch is urgent, and has no credit. */
void fabric_make_will(fabric_link *link);
bool fabric_finish(cm_link *base);

/* output.c */

void fabric_output_init(fabric_link *link, char *credit_room);
void fabric_output_discard(fabric_link *link);
void *fabric_reserve(cm_link *base, size_t size);
void fabric_commit(cm_link *base, size_t size);
void fabric_flush(cm_link *base, bool urgent);
cairn_status fabric_push(cm_link *base, cm_slice slice);
cairn_status fabric_lend(cm_link *base, cm_slice slice, cm_token *token);
/* Sends a record ahead of the next frame. */
cairn_status fabric_tell(fabric_link *link, fabric_kind kind, const void *body, size_t size);
cairn_status fabric_answer(fabric_link *link, fabric_kind kind, const fabric_request *request);
cairn_status fabric_push_landed(fabric_link *link);
void fabric_seal(fabric_link *link);
/* Posts all that can be posted: at once, or before the lock is let go. */
void fabric_send(fabric_link *link);
void fabric_send_soon(fabric_link *link);

/* input.c */

/* The batch has at least its header. */
cairn_status fabric_take_batch(fabric_link *link, const char *data, size_t size);
/* Delivers the frames that need wait no longer. */
cairn_status fabric_deliver_held(fabric_link *link);

/* fetch.c */

cairn_status fabric_get(cm_link *base, const cm_token *token, cm_get *get);
cairn_status fabric_land(fabric_link *link, const fabric_source *source);
/* Gives the oldest push, with its reference, if it has all arrived. */
bool fabric_take_landing(fabric_link *link, cm_slice *slice);
cairn_status fabric_post_reads(fabric_link *link);
cairn_status fabric_read_ended(fabric_read *read, bool failed);
cairn_status fabric_take_answer(fabric_link *link, const char *data, size_t size);
cairn_status fabric_take_push_copy(fabric_link *link, const char *note, size_t size);
void fabric_fetches_discard(fabric_link *link);

/* trial.c. None closes the link before it returns. */

cairn_status fabric_trial_buffer(cm_trial *self, size_t size, cm_slice *slice);
void fabric_trial_landed(cm_trial *self, cm_slice slice);
void fabric_trial_fail(cm_trial *self, cairn_status status);

#endif
