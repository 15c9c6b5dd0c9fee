/* The records that coordinators send each other, and those that a channel keeps on disk.
 *
 * A subscriber's steps are also counted in turns, which have no gaps whichever steps it is given.
 * For one that gets every step, the two numbers are the same. */
#ifndef FLEXPATH_WIRE_H
#define FLEXPATH_WIRE_H

#include "cm/contact.h"
#include "ffs/type.h"

typedef enum fp_signal_kind {
    /* In either tree. */
    FP_HELLO = 1, /* down: `text` has the contacts of `rank` and those it leads; up: all are in */
    FP_BROKEN,    /* every way: `rank` is lost, with `status` and `text` */
    FP_PROGRESS, /* `subscriber` has finished the turns before `step`. `count` is the round trip, in
                  * nanoseconds, of any long links that this news has crossed. */
    FP_CLOSED,   /* up: this subtree has closed, after from `step` to `count` steps; a publisher's
                  * holds those from `subscriber` on */

    /* Between a subscriber, or someone outside, and the publisher's root. */
    FP_QUERY,     /* asks for a welcome, and joins nothing */
    FP_COUNT,     /* asks for a census; it goes down the publisher's tree as number `count` */
    FP_DEMAND,    /* `subscriber` wants `count` steps in all; it comes up that one's tree too */
    FP_EVICT,     /* sends `subscriber` away, for `text`; it comes up the publisher's tree too */
    FP_DISMISSED, /* back: it is refused or sent away, with `status` and `text`; or FP_EVICT's
                     outcome */
    FP_LEAVING, /* `subscriber` leaves at the turn `step`; with `count`, its subscription does too.
                 * Its `status` is CAIRN_END if it has read all. A gateway answers FP_DONE. */
    FP_GONE,    /* from a gateway: it no longer has the turns before `step` */

    /* To a stager. */
    FP_CALM,   /* on a tap: this rank will go on computing for `count` nanoseconds */
    FP_URGENT, /* up one tree and down the other: a rank waits for the steps before `step` to go */

    /* In the publisher's tree. */
    FP_HELD,   /* up: this subtree holds the steps from `step` on for `subscriber` */
    FP_START,  /* down: `subscriber` starts at `step`; one that looks ends before `count` */
    FP_OFFER,  /* down: the next turn of `subscriber` is `step`, with what was written only once
                * from the step `count` on */
    FP_MOVE,   /* down: the mark `subscriber` needs no step before `step` */
    FP_DETACH, /* down: `subscriber` has left, at the turn `step` */
    FP_FORGET, /* down: the mark `subscriber`, which has no feed, is given up */
    FP_REMARK, /* up: `text` is for the user, once for each topic in `count` */
    FP_FINISH, /* down: save the steps from `step` up to `count`, if `rank` says that a log is left
                */
    FP_SAVED,  /* up: this subtree has done so, with `status` and `text` */
    FP_DONE,   /* down: the run is over, with `status` and `text` */

    /* In a subscriber's tree. */
    FP_TROUBLE, /* up: publisher `rank` cannot be read from, with `status` and `text`; a bare one
                 * goes to the publisher, and comes back */
    FP_LOSS,    /* down: the same, once the root has settled on one cause */
    FP_REACH,   /* up: this subtree can complete the turns before `step` */
    FP_VERDICT, /* down: the turns before `step` are whole, and end before the step `count` */
    FP_SEEK,    /* up: this subtree's ranks seek steps from `step` to `count` */
    FP_SOUGHT,  /* down: start afresh, with a new welcome; or not, for `status` and `text` */
    FP_BEGUN,   /* up: this subtree had begun the turns before `step` when order `count` came */
    FP_CHANGE,  /* down: order `count` holds from the turn `step` */
} fp_signal_kind;

#define FP_NO_END UINT64_MAX

typedef struct fp_signal {
    uint32_t kind;
    uint32_t status;
    int64_t rank;
    uint64_t subscriber;
    uint64_t step;
    uint64_t count;
    const char *text;
} fp_signal;

/* From a subscriber's root to the publisher's, which fills in the last three and sends it down. */
typedef struct fp_join {
    uint64_t sought; /* one more than a kept step to start at, or 0 */
    uint64_t former; /* and then the number that it had */
    uint32_t look, ranks;
    uint32_t flow, share; /* as in the settings */
    uint32_t look_next;
    uint32_t uncontrolled; /* it has control=off, and takes no deployment */
    uint64_t staged;       /* it is a stager, so nothing crosses until it reads it */
    uint64_t every;
    uint64_t not_before;      /* a step, for one that skips steps and has had some already */
    const char *subscription; /* NULL if it has no name */
    uint64_t wants_size;
    const char *wants;
    uint64_t subscriber, mark;
    const char *peer;
} fp_join;

/* A join at a gateway, which is sent again whenever the link has dropped. */
typedef struct fp_call {
    fp_join join;
    const char *run; /* the only one that will do, or NULL */
    uint64_t choice; /* its setting `run` */

    /* Once it has been welcomed: how far it has got. */
    uint64_t again, kept;
    uint64_t first, finished, announced; /* turns */
    uint64_t demanded;                   /* as in an fp_dealt */
    uint64_t first_layouts;              /* a hash of those in its first notice */
} fp_call;

/* The answer to a join, which goes on down the subscriber's tree. */
typedef struct fp_welcome {
    uint64_t subscriber;
    uint64_t first, end; /* the steps that are held */
    uint32_t ranks;
    uint32_t subscribers;
    uint32_t kept;    /* the run keeps its steps */
    uint32_t writers; /* from a gateway, which is one rank: how many the publisher has */
    uint64_t resumed; /* its subscription has had the steps before `first` */
    uint64_t suggest; /* the publisher's setting */
    uint64_t is_over; /* from a gateway, to a newcomer: the run has no publisher any more */
    const char *run;
    const char *stone; /* with ".RANK" after it, the name of each rank's coordinator */
    /* A line for each rank; NULL if the run is read from its log. It is no string, so that each
     * subscriber rank can keep it, and pass it on, without a copy. */
    uint64_t contacts_size;
    const char *contacts;
    const char *transport; /* between the two roots, as the subscriber's root fills it in */
} fp_welcome;

/* That a step is whole in some range of ranks, or that their stream has ended before it. */
typedef struct fp_notice {
    uint64_t subscriber; /* 0 if it was made from the log */
    uint64_t turn, step;
    uint32_t ended;
    uint32_t short_rank; /* a rank that ended */
    uint32_t uneven;     /* other ranks published more */
    uint32_t largest;    /* the KiB in a rank's part, at most */
    /* Not 0 if a rank has dropped the step, and has none before this one. The turn is then empty,
     * but what it tells of layouts and attributes stands. */
    uint64_t dropped;
    /* In a gateway's notice of the end, `uneven` is the status with which its source failed, and
     * `values` the sentence. */
    uint64_t layouts_size, values_size;
    const char *layouts; /* of the ranks whose layout has changed, each after an fp_layout_lead */
    const char *values;  /* entries: this step's values, and attributes that have changed */
} fp_notice;

enum {
    /* For a request's `standing`: it only says that the turn's derivation is awaited. */
    FP_AWAITED = 2
};

/* Asks a publisher rank for pieces of its blocks. */
typedef struct fp_request {
    uint64_t subscriber;
    uint64_t turn;
    uint64_t standing; /* they are wanted in every turn from this on, in place of earlier wants */
    uint64_t key_words;
    const uint64_t *keys;
} fp_request;

enum {
    FP_PARCEL_WHOLE = 1 << 0,     /* the attachments are the part's chunks */
    FP_PARCEL_PUSHED = 1 << 1,    /* it answers a standing request */
    FP_PARCEL_STREAMING = 1 << 2, /* every later part will come whole, unasked */
};

typedef struct fp_parcel {
    uint64_t turn;
    uint64_t flags;
    uint64_t piece_words;
    const uint64_t *pieces; /* each is an fp_listed */
} fp_parcel;

/* The answer to FP_COUNT, for some range of ranks. */
typedef struct fp_census {
    uint64_t number;
    uint64_t partial, step, memory_bytes, log_bytes; /* as in a cairn_channel_report */
    uint64_t rows_size;
    const char *rows;
} fp_census;

/* A derivation's parcel. Its pieces are those of a derived part. */
typedef struct fp_result {
    fp_parcel parcel;
    uint64_t status; /* with `text`, why there is no such part in this turn */
    const char *text;
    uint64_t size_count;   /* 0 in an answer to a request for pieces */
    const uint64_t *sizes; /* for each block: its rows, or the bytes of its record */
    uint64_t took, worked; /* nanoseconds: on the clock, and of a processor */
} fp_result;

typedef enum fp_order_kind {
    FP_ORDER_TAP = 1, /* first on a bridge from `subscriber`: its requests are for this */
    FP_ORDER_TRY,     /* to the publisher's root: asks whether it would be deployed */
    FP_ORDER_DEPLOY,  /* to that root, and from there to each subscriber and down its tree */
    FP_ORDER_HEIR,    /* in a log, first: the subscription `audience` was in the run */
    FP_ORDER_LAST,    /* in a log: the file is whole */
} fp_order_kind;

enum {
    FP_ORDER_OUTPUT = 1 << 0, /* the type is that of an output record, and not of elements */
    FP_ORDER_TRANSPOSE = 1 << 1,
    FP_ORDER_WHOLE = 1 << 2,
    FP_ORDER_BY_BLOCK = 1 << 3,
    /* For a tap: where in the publisher it runs, if that is not just on some thread. */
    FP_ORDER_INLINE = 1 << 4,
    FP_ORDER_HELPER = 1 << 5,
};

/* A derivation on its way. With no `from`, it is the removal of `name`. Logs store these, so they
 * never change. */
typedef struct fp_order {
    uint32_t kind, flags;
    uint32_t element, place;
    uint64_t subscriber;
    const char *audience; /* a subscriber's number or subscription; NULL for all */
    const char *name, *from, *with, *where, *snippet, *snippet_name, *function;
    uint64_t type_size;
    const char *type; /* its description */
} fp_order;

/* The root's answer to an order. That to a trial has its last step's entries, as a notice would. */
typedef struct fp_receipt {
    uint64_t status;
    const char *text;
    uint64_t layouts_size, values_size;
    const char *layouts, *values;
} fp_receipt;

/* One rank's share of a step. This and the card are stored, so they never change. */
typedef struct fp_part {
    uint64_t step;
    uint64_t layout_version; /* equal in two parts of a rank only if the layouts are; 0 never is */
    uint64_t attributes_version; /* one more than the last step that put an attribute */
    uint64_t values_size;
    const char *values;
} fp_part;

enum {
    FP_PART_LAYOUT,
    FP_PART_ATTRIBUTES,
    FP_PART_CHUNKS, /* the attachments from here on, end to end, hold its blocks */
    FP_MAX_CHUNKS = 60,
};

/* A kept log has this for its readers from the start, so it never counts as read. */
#define FP_KEPT UINT64_MAX

/* Says which run a contact record or a log belongs to. */
typedef struct fp_card {
    char run[32];
    char host[72];
    int64_t pid;
    int64_t started;
    uint64_t ranks;
    /* In a log, once its run has closed. */
    uint64_t closed;
    uint64_t first, end;
    uint64_t readers; /* how many must read it to its end before it counts as read; or FP_KEPT */
    /* In a contact record. */
    char stone[32];
    char contact[640];
} fp_card;

_Static_assert(sizeof((fp_card *)0)->contact >= CM_CONTACT_MAX, "a contact fits on a card");

typedef struct fp_type_set {
    cairn_type *signal, *join, *welcome, *notice, *request, *parcel, *census, *part, *card;
    cairn_type *result, *order, *receipt, *call;
} fp_type_set;

/* For the fields of these and other records. */
#define FP_FIELD(type, member, as)                                                                 \
    {                                                                                              \
        .name = #member, .kind = (as), .offset = offsetof(type, member)                            \
    }
#define FP_WORD(type, member) FP_FIELD(type, member, CAIRN_UINT64)
#define FP_ARRAY(type, member, as, size)                                                           \
    {                                                                                              \
        .name = #member, .kind = (as), .offset = offsetof(type, member), .length = #size           \
    }

/* They never change once fp_types_init has succeeded. */
extern fp_type_set fp_types;
cairn_status fp_types_init(void);

#endif
