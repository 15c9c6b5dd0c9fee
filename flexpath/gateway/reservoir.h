/* What is behind an outlet. Each remote subscriber has a seat, which outlasts its link, at a
 * reservoir:
 *
 *     channel --> source, a subscriber --> publisher, of one rank --> feed --> seat ==> far site
 *                                          (its log is the gateway's)
 *
 * The source tells the channel that a step is finished only once the far site has finished it, or
 * the log has it. So a gateway that is killed loses nothing, and the next goes on from that log and
 * from the channel.
 *
 * Everything here is called with the node's lock held, unless it says otherwise. */
#ifndef FLEXPATH_GATEWAY_RESERVOIR_H
#define FLEXPATH_GATEWAY_RESERVOIR_H

#include "flexpath/copy.h"
#include "flexpath/gateway/errand.h"
#include "flexpath/gateway/outlet.h"
#include "flexpath/publish/publisher.h"

enum {
    FP_ID_SIZE = 17 /* of a ticket, a key's id or a reservoir's folder, with its NUL */
};

/* With a reservoir's id after it, this names a subscription that was given no name. */
#define FP_OWN_NAME "gateway-"

/* Why a seat was turned away, in case its link dropped before it heard. */
typedef struct fp_dismissal {
    char ticket[FP_ID_SIZE], key[FP_ID_SIZE];
    cairn_status status;
    char text[CM_ERROR_MAX];
} fp_dismissal;

struct fp_outlet {
    cairn_node *node;
    char *source, *contact, *directory;
    const char *state;   /* the gateway's, with its keys */
    char *settings_text; /* for its sources and publishers */
    cm_settings settings;
    cm_list seats, reservoirs; /* oldest first */
    size_t seat_count, reservoir_count;
    fp_errands errands;
    fp_dismissal dismissals[8]; /* a ring of the latest */
    size_t dismissed;
    bool closing;

    size_t threads;
    bool has_last;
    pthread_t last; /* the thread that ended last, which the next one joins */
};

/* The choice between waiting for the far site and writing the log. */
typedef struct fp_pace {
    cm_timer timer;
    cm_time since, spent;     /* when it last looked; and how long it has been writing since */
    uint64_t consumed, taken; /* by then */
    bool spilling, moving;
    cm_time rest_until;
    bool said_spilling, said_full;
} fp_pace;

typedef struct fp_reservoir {
    fp_outlet *outlet;
    cm_list in_outlet, seats;
    char id[FP_ID_SIZE];

    /* What it asks of the channel. */
    fp_terms terms;
    bool anonymous; /* the name in those is of our own making, and goes when the last seat does */
    fp_bytes wants;
    bool uncontrolled, look_next;
    uint64_t choice, sought;
    bool starts_midway;

    /* What it knows of the run. */
    char run[32];
    bool is_known; /* it, or a subscriber that it takes over, has been part of that run */
    bool is_past;  /* a later run has been seen, so it takes no newcomer */
    bool kept, resumed;
    uint32_t writers;
    uint64_t first; /* turn */
    uint64_t seen;  /* steps before this are not passed on */
    bool ended;
    uint64_t end;
    cm_fault ending;
    bool is_settled; /* it has ended, and the channel holds nothing more for it */

    /* While its thread runs. */
    bool running, ready, stopping;
    cairn_subscriber *source;
    bool holds_name; /* until that has closed */
    cairn_publisher *publisher;
    fp_relay relay;
    fp_copier copier;
    bool has_heritage;
    bool is_drained; /* a worker's source has no more steps, which the worker has yet to be told */
    cm_queue owed;   /* for each turn that is only in memory, the source's turn */
    cm_queue orders; /* the last for each name and audience */
    uint64_t demanded; /* the turns before this */
    fp_pace pace;
} fp_reservoir;

typedef struct fp_seat {
    fp_outlet *outlet;
    fp_reservoir *reservoir; /* NULL until it has called */
    cm_list in_outlet, in_reservoir;
    char ticket[FP_ID_SIZE];
    char key[FP_ID_SIZE]; /* empty once that is known to be revoked */
    cm_setting_text name; /* of its subscription */
    bool may_deploy;
    char peer[112];

    cairn_stone *door;  /* where its bridges lead */
    cairn_stone *root;  /* the bridge from its subscriber's root; NULL while that is away */
    cairn_event *call;  /* that has yet to be answered */
    bool has_place;     /* it has had a feed, */
    uint64_t start;     /* and the next one starts at this turn */
    bool wants_new_run; /* it has found the last one read to its end */
    fp_feed *feed;
    bool answered;     /* since that was made */
    bool resumed;      /* its subscription had a place before it came */
    uint64_t first;    /* its subscriber's first turn, */
    uint64_t finished; /* and the first that it has not finished, which may be beyond the feed's */
    uint64_t demanded; /* a count of steps */
    bool leaving, forgets, has_met_end;
    bool vacant; /* its subscriber has gone for good, and a successor may come */
    cm_timer linger;
    cm_task task;
} fp_seat;

/* Whether `text` is an id and then just `suffix`. */
static inline bool fp_is_id(const char *text, const char *suffix)
{
    return strspn(text, "0123456789abcdef") == FP_ID_SIZE - 1 &&
           strcmp(text + FP_ID_SIZE - 1, suffix) == 0;
}

static inline fp_seat *fp_seat_at(cm_list *link)
{
    return CM_OWNER(link, fp_seat, in_reservoir);
}

static inline cm_loop *fp_outlet_loop(const fp_outlet *outlet)
{
    return node_loop(outlet->node);
}

/* Whether it needs nothing on disk: its subscriber may miss steps, or the channel keeps them. */
static inline bool fp_is_stateless(const fp_reservoir *self)
{
    return fp_is_dealt(&self->terms) || self->terms.look || (self->kept && !self->outlet->contact);
}

/* outlet.c */

/* Finds a reservoir for a seat that has called, or makes one. */
cairn_status fp_outlet_place(fp_seat *seat);

/* seat.c */

cairn_status fp_seat_create(fp_outlet *outlet, const char *ticket, const char *key, fp_seat **seat);
/* Takes a stream from its subscriber's root, or from any rank for data. */
cairn_status fp_seat_accept(fp_seat *seat, cm_stream *stream, bool from_root);
void fp_seat_join(fp_seat *seat, fp_reservoir *reservoir);
/* Its subscriber is not attached. It is given up after a while, unless it has a name. */
void fp_seat_await(fp_seat *seat, cm_time longest);
/* Does whatever it has waited to do, soon. */
void fp_seat_tend(fp_seat *seat);
/* Tells its subscriber of `status`, with this thread's last error, and gives it up. */
void fp_seat_dismiss(fp_seat *seat, cairn_status status);
/* Whether an unnamed subscriber that may yet come back is behind it. A newcomer must not start
 * there. */
bool fp_seat_has_straggler(const fp_seat *seat);
/* Gives it up. It stays for a successor if that is of use. */
void fp_seat_vacate(fp_seat *seat);
void fp_seat_destroy(fp_seat *seat);

/* answer.c */

/* Gives a seat a feed, from its `start` on; and takes that away. */
cairn_status fp_seat_open_feed(fp_seat *seat);
void fp_seat_close_feed(fp_seat *seat);
/* The first turn that its subscriber is not known to have finished. */
uint64_t fp_seat_position(const fp_seat *seat);
/* Whether the key of `seat` may take up the place of `other`. */
bool fp_seat_may_follow(const fp_seat *seat, const fp_seat *other);
bool fp_seats_share_a_name(const fp_seat *seat, const fp_seat *other);
/* Answers its call, if it can be answered now. Its reservoir is ready. */
cairn_status fp_seat_answer(fp_seat *seat);

/* reservoir.c */

cairn_status fp_reservoir_create(fp_outlet *outlet, const char *id, fp_reservoir **reservoir);
/* Whether some seat is not vacant. */
bool fp_reservoir_is_needed(const fp_reservoir *self);
/* Its seats have changed: starts its thread or stops it, as they need. */
cairn_status fp_reservoir_review(fp_reservoir *self);
/* Its thread lets go of the channel, and takes it up again if seats need it. */
void fp_reservoir_interrupt(fp_reservoir *self);
/* For one with no thread. It leaves the disk as it is. */
void fp_reservoir_destroy(fp_reservoir *self);
/* Lets go of the lock. */
void fp_reservoir_close_source(fp_reservoir *self);

/* pump.c */

/* Takes steps from the source, and writes the log, until it is stopping. It waits. */
cairn_status fp_pump(fp_reservoir *self);
/* The source has no more steps, for `status` and this thread's last error. */
void fp_pump_end(fp_reservoir *self, cairn_status status);
/* Tells the channel what is no longer needed, and what is. */
void fp_pump_report(fp_reservoir *self);

/* state.c */

/* The channel whose log is the reservoir's. */
cairn_status fp_state_channel(const fp_reservoir *self, char path[PATH_MAX]);
/* Writes what a later gateway needs to know, unless it is stateless. */
cairn_status fp_state_save(const fp_reservoir *self);
/* Makes the reservoirs and seats that the outlet's directory tells of. */
cairn_status fp_state_load(fp_outlet *outlet);
bool fp_state_has_steps(const fp_reservoir *self);
/* These two are for one with no thread. The second leaves any steps, and says where. */
void fp_state_remove(const fp_reservoir *self);
void fp_state_set_aside(const fp_reservoir *self);

#endif
