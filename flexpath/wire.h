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
    FP_HELLO = 1, /* up: `rank` is here */
    FP_BROKEN,    /* every way: `rank` is lost, with `status` and `text` */
    FP_PROGRESS,  /* `subscriber` has finished the steps before `step` */
    FP_CLOSED,    /* up: this subtree has closed, after from `step` to `count` steps */

    /* From a subscriber's root to the publisher's. */
    FP_JOIN,  /* `count` is 1 if it only looks; `step` is a kept step to start at, or 0 */
    FP_QUERY, /* asks for a welcome, and joins nothing */

    /* In the publisher's tree. */
    FP_ATTACH, /* down: `subscriber` starts at `step`; one that looks ends before `count` */
    FP_DETACH, /* down: `subscriber` has left, at `step` */
    FP_REMARK, /* up: `text` is for the user, once for each topic in `count` */
    FP_FINISH, /* down: save the steps from `step` up to `count` */
    FP_SAVED,  /* up: this subtree has done so, with `status` and `text` */
    FP_DONE,   /* down: the run is over, with `status` and `text` */

    /* In a subscriber's tree. */
    FP_TROUBLE, /* up: publisher `rank` cannot be read from, with `status` and `text` */
    FP_LOSS,    /* down: the same, once the root has settled on one cause */
    FP_REACH,   /* up: this subtree can complete the steps before `step` */
    FP_VERDICT, /* down: the steps before `step` are whole, and the last */
    FP_SEEK,    /* up: this subtree's ranks seek steps from `step` to `count` */
    FP_SOUGHT,  /* down: start afresh, with a new welcome; or not, for `status` and `text` */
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

/* The answer to a join, which goes on down the subscriber's tree. */
typedef struct fp_welcome {
    uint64_t subscriber;
    uint64_t first, end; /* the steps that are held */
    uint32_t ranks;
    uint32_t subscribers;
    const char *run;
    const char *stone;     /* with ".RANK" after it, the name of each rank's coordinator */
    const char *contacts;  /* a line for each rank; NULL if the run is read from its log */
    const char *transport; /* between the two roots, as the subscriber's root fills it in */
} fp_welcome;

/* That a step is whole in some range of ranks, or that their stream has ended before it. */
typedef struct fp_notice {
    uint64_t subscriber;
    uint64_t step;
    uint32_t ended;
    uint32_t short_rank; /* a rank that ended */
    uint32_t uneven;     /* other ranks published more */
    uint32_t unused;
    uint64_t layouts_size, values_size;
    const char *layouts; /* of the ranks whose layout has changed, each after an fp_layout_lead */
    const char *values;  /* entries: this step's values, and attributes that have changed */
} fp_notice;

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
    const uint64_t *pieces; /* each is a key, and then an offset into the attachments */
} fp_parcel;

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
    cairn_type *signal, *welcome, *notice, *request, *parcel, *part, *card;
} fp_type_set;

/* They never change once fp_types_init has succeeded. */
extern fp_type_set fp_types;
cairn_status fp_types_init(void);

#endif
