/* A subscriber rank. Its root finds the run, and passes the run's notices down the tree, from the
 * publisher's root or else from the log; progress goes back up. Each rank gets blocks for itself,
 * from sources: the publisher ranks that own them.
 *
 * Everything here is called with the node's lock held, unless it says otherwise. */
#ifndef FLEXPATH_SUBSCRIBER_H
#define FLEXPATH_SUBSCRIBER_H

#include "flexpath/log.h"
#include "flexpath/member.h"
#include "flexpath/place.h"
#include "flexpath/subscribe/catalog.h"
#include "flexpath/terms.h"
#include "flexpath/wants/fields.h"

/* The root's search for a run. */
typedef struct fp_search {
    cm_timer timer;
    cm_time started;
    fp_card card;         /* of the run that is being tried, or was last */
    bool stale;           /* that run is dead */
    cm_fault unreached;   /* why it did not answer, though it seemed alive */
    char passed_over[32]; /* with run=next: the run that was over before the search began */
    char unclosed[32];    /* a run whose kept log was seen, with no sign of its publisher */
    char only[32];        /* after a seek: the one run that will do, */
    uint64_t from;        /* the step to start at, */
    uint64_t former;      /* and the number that the publisher knew it by */
    bool resumes;         /* there was no seek: it takes up that run where its terms say */
    bool was_live;        /* it has read that run from its publisher */
    char hint[256];       /* what there is in place of a run to read */
} fp_search;

/* The pauses between tries to reach a gateway. */
typedef struct fp_redial {
    cm_timer timer;
    cm_time pause;
    cm_fault why; /* the last try failed, or the link dropped; until the gateway is heard from */
} fp_redial;

/* The root's dealings with a gateway. */
typedef struct fp_remote {
    char ticket[17]; /* by which the gateway knows it when it calls again */
    fp_redial redial;
    uint64_t first_layouts;
    bool leaving, has_left;
} fp_remote;

/* What a subscriber has that passes its steps on. */
typedef struct fp_relay {
    uint64_t held; /* the publisher is not told that this turn is finished, nor any later one */
    cairn_status (*order)(struct fp_relay *relay, cairn_event *order);
    cm_time round_trip; /* to the furthest of those that it passes them to */
} fp_relay;

/* The root's making of notices from the log. */
typedef struct fp_replay {
    bool active;
    cm_task task;
    spool_cursor *cursors; /* by rank */
    fp_told *told;
    fp_joiner joiner;
    uint64_t first, end; /* the steps that the log has, for a subscriber that is dealt them */
    cm_fault cause; /* why the live stream stopped, in case the log does not go on to its end */
    int rank;
} fp_replay;

/* The agreement on which step is the last, when a publisher rank is lost. */
typedef struct fp_loss {
    cm_fault doubt; /* on the root: a trouble that the publisher has yet to answer, */
    int doubted;    /* and the rank that it is with */
    cm_fault cause;
    uint64_t stuck_at; /* the turn that this rank could not read, or FP_NO_END */
    uint64_t reach;
    unsigned answered; /* a bit for each child */
    int rank;          /* that is lost */
    cm_timer timer;    /* runs until this rank has measured its own reach */
    bool measured, passed_up, judged;
    uint64_t end,
        end_step; /* once it is judged: the turns, and the steps, before these are whole */
} fp_loss;

/* What follows the first closing of this rank or a child. */
typedef struct fp_parting {
    cm_timer timer;
    bool is_over; /* ranks that are still open were not told to close with it */
    bool goes_on; /* and are no longer held back by it */
} fp_parting;

/* The agreement on a step to go to. */
typedef struct fp_seek {
    cm_task task;
    unsigned asked;       /* a bit for each child that has, and the next for this rank */
    uint64_t least, most; /* of the steps that they asked for */
    bool passed_up;
    bool answered; /* the caller's seek has been granted, or else has this refusal */
    cm_fault refusal;
    bool has_moved;         /* some seek has been granted */
    struct fp_query *check; /* the root's, to a gateway: whether the step is kept */

    /* The caller's alone. */
    bool unfinished;
    uint64_t step;
    struct fp_query *extent; /* of the kept steps, from a call that timed out, */
    uint64_t extent_for;     /* when it had taken this many steps */
} fp_seek;

enum {
    FP_RECENT = 4 /* more than a worker has in hand */
};

/* The account of a subscriber that does not get every step. A step is noted as one more than its
 * number, and an empty turn as 0. */
typedef struct fp_dealt {
    cm_queue steps;             /* for each turn that is announced, and not reported finished */
    uint64_t recent[FP_RECENT]; /* the last that were, in a ring */
    uint64_t retired;           /* how many were */
    uint64_t given, demanded, asked; /* counts of steps: announced, wanted, and asked for above */
    uint64_t last, seen;             /* the step last announced; and the latest */
} fp_dealt;

typedef struct fp_source fp_source;

/* What a publisher rank has told a stager of its phases. */
typedef struct fp_heard_calm {
    bool is_hinted;
    cm_time until; /* when its latest computing phase ends, or ended */
} fp_heard_calm;

/* A piece of a block that a call needs. */
typedef struct fp_need {
    const fp_block *block;
    const uint64_t *key;
    const size_t *where; /* in the selection: a start and a count, or each point's number */
    unsigned asked;      /* on which of its source's bridges, counting from 1 */
    bool settled;        /* its derivation's source has nothing more to say of it */
    bool whole;          /* `data` holds the block, and not the packed piece */
    cm_slice data;       /* a reference, once it is found; it may have to be fetched from there */
    cm_get *get;
} fp_need;

typedef CM_ARRAY(fp_need) fp_needs;

/* An order from the publisher, and the turn from which it counts. */
typedef struct fp_pending {
    uint64_t number; /* among all that the subscriber has had */
    uint64_t turn;   /* until it is agreed, the first that this subtree has not begun */
    cairn_event *order;
    unsigned answered; /* a bit for each child */
    bool passed_up, agreed;
} fp_pending;

/* Whose a derivation is. Of those with one name, the last of these counts. */
typedef enum fp_author {
    FP_DEPLOYED_FOR_ALL,
    FP_OWN,
    FP_DEPLOYED_FOR_IT,
    FP_ASKED, /* a query */
    FP_AUTHORS,
} fp_author;

/* This rank's derivations. All but the orders are the caller's. */
typedef struct fp_book {
    CM_ARRAY(fp_pending) pending;
    uint64_t orders;
    cm_list all, retired;
    cm_map names[FP_AUTHORS];
    CM_ARRAY(const char *) listing; /* of the step's variables; empty until it is asked for */
    bool has_sought;                /* since the last turn */
    bool has_remarked;              /* that a gateway would not run one */
    uint64_t runs;
    cm_arena answers; /* to this step's queries */
} fp_book;

struct cairn_subscriber {
    fp_member member;
    fp_terms terms;
    bool is_stager;
    uint64_t urgent_before; /* for that: its publisher is waiting for the steps before this */

    cairn_event *welcome_event;
    const fp_welcome *welcome;       /* NULL until a run has been found */
    CM_ARRAY(const char *) contacts; /* by publisher rank, into the welcome */
    fp_log *log;
    cm_queue notices;
    uint64_t announced; /* the turn after the last that has been noticed */
    fp_dealt dealt;
    bool ended;
    fp_loss loss;
    fp_seek seek;

    uint64_t finished, reported;
    uint64_t child_finished[FP_FANOUT];
    bool closing;
    fp_parting parting;
    cm_time finished_at; /* of the last step that had another waiting behind it */
    cm_task report_later;

    fp_source **sources; /* by publisher rank */
    cm_list active;      /* the same, without the gaps */

    /* On the root. */
    fp_search search;
    cairn_stone *publisher;
    fp_remote remote;
    fp_relay *relay;
    bool forgets; /* its subscription leaves with it */
    fp_replay replay;
    fp_place place;
    fp_bytes declared; /* its ranks' wants; empty if they want everything */

    /* The caller's alone. */
    bool in_step;
    bool in_log; /* it has come to the turns that were announced from the log */
    uint64_t turn, step;
    uint64_t since; /* the step has what was written only once from this step on */
    uint64_t missed;
    uint64_t taken, seen; /* how many steps it has had; and one more than the latest */
    fp_interest interest; /* this rank's own */
    fp_catalog catalog;
    fp_fields fields;
    fp_needs needs;
    fp_book book;
};

/* subscriber.c */

/* Without the lock: opens one that has yet to declare its wants and start its search. */
cairn_status fp_subscriber_open(const char *name, const cairn_group *group, const char *settings,
                                cairn_subscriber **subscriber);
/* Without the lock: as cairn_subscribe, for one that is lent every part and reads when it likes. */
cairn_status fp_subscribe_as_stager(const char *name, const cairn_group *group,
                                    const char *settings, cairn_subscriber **subscriber);
/* Whether the next call would find a turn or an end without waiting. */
bool fp_subscriber_has_news(const cairn_subscriber *subscriber);
/* As cairn_next_step and cairn_finish_step. */
cairn_status fp_subscriber_next(cairn_subscriber *subscriber, double timeout);
void fp_subscriber_finish(cairn_subscriber *subscriber);

/* coordinator.c */

extern const fp_role fp_subscriber_role;
/* Takes a welcome, an order or a notice, and passes it on down the tree. */
cairn_status fp_subscriber_take(cairn_subscriber *subscriber, const cairn_type *type,
                                const void *record);

/* The log of this run, or NULL. */
fp_log *fp_subscriber_log(cairn_subscriber *subscriber);

/* Lets go of the run, and is as it was before any welcome. */
void fp_subscriber_forget_run(cairn_subscriber *subscriber);

/* progress.c */

/* Passes on how far this subtree has got; and that it wants `count` steps in all. */
cairn_status fp_subscriber_report(cairn_subscriber *subscriber);
/* The same after a step, which may wait for a moment for the steps behind it. */
void fp_subscriber_report_step(cairn_subscriber *subscriber);
/* On the root: tells the publisher that it leaves, and whether its subscription does. */
cairn_status fp_subscriber_tell_leaving(cairn_subscriber *subscriber);
/* This rank, or a child with all that it leads, has closed. */
void fp_subscriber_note_closing(cairn_subscriber *subscriber);
cairn_status fp_subscriber_demand(cairn_subscriber *subscriber, uint64_t count);
/* On the root: opens its named subscription's place in the log. */
cairn_status fp_subscriber_open_place(cairn_subscriber *subscriber, uint64_t first);
/* On the root: from now on progress is recorded in the log, if the publisher has left one. */
void fp_subscriber_turn_to_log(cairn_subscriber *subscriber);
/* One more than the latest step of the turns before `turn`, or 0. */
uint64_t fp_subscriber_step_end(const cairn_subscriber *subscriber, uint64_t turn);
/* The first unfinished turn for which the log lacks publisher `rank`'s part. */
uint64_t fp_subscriber_logged_reach(cairn_subscriber *subscriber, int rank);

/* seek.c */

/* Asks for a step on this rank's behalf. */
void fp_seek_ask(cairn_subscriber *subscriber, uint64_t step);
/* `child` is FP_NO_CHILD for a signal from the parent. */
cairn_status fp_seek_signal(cairn_subscriber *subscriber, const fp_signal *signal, int child);
/* Something that a seek may be waiting for has happened. */
void fp_seek_advance(cairn_subscriber *subscriber);
void fp_seek_stop(cairn_subscriber *subscriber);
/* These two look at the disk, and need no lock. CAIRN_NOT_FOUND if the run keeps no steps, or not
 * that one. `name` is for messages. */
cairn_status fp_kept_steps(const char *path, const char *name, const char *run, uint64_t *first,
                           uint64_t *end);
cairn_status fp_check_kept(const char *path, const char *name, const char *run, uint64_t step);
/* The first of them, for a subscriber that a gateway has welcomed. It waits. */
cairn_status fp_ask_kept_steps(cairn_subscriber *subscriber, double timeout, uint64_t *first,
                               uint64_t *end);

/* search.c */

/* The join that it sends. */
fp_join fp_search_join(const cairn_subscriber *subscriber);
void fp_search_start(cairn_subscriber *subscriber);
/* Searches again, for the run that `only` names. */
void fp_search_resume(cairn_subscriber *subscriber);
/* The bridge to the run that was being tried has ended. */
void fp_search_hangup(cairn_subscriber *subscriber, cairn_status status);
void fp_search_describe(const cairn_subscriber *subscriber, char *out, size_t size);
void fp_search_say_is_over(const fp_member *member, const fp_welcome *welcome);
void fp_search_stop(cairn_subscriber *subscriber);

/* remote.c */

/* Takes the end of a bridge to a gateway, with this thread's last error. The timer fires when it is
 * time to try again; or else the subscriber has failed. */
void fp_redial_later(cairn_subscriber *subscriber, fp_redial *redial, cairn_status status);
void fp_redial_stop(fp_redial *redial);
/* Returns false, and writes nothing, unless the link is down. */
bool fp_redial_describe(const cairn_subscriber *subscriber, const fp_redial *redial, char *out,
                        size_t size);
/* On the root: calls the gateway as a new subscriber; calls again after a hangup; and takes leave,
 * which waits a few seconds at most. */
void fp_remote_start(cairn_subscriber *subscriber);
void fp_remote_hangup(cairn_subscriber *subscriber, cairn_status status);
cairn_status fp_remote_leave(cairn_subscriber *subscriber);

/* replay.c */

/* Goes on from the log. If that does not finish the run, `status`, with this thread's last error,
 * is the loss of publisher `rank`. */
void fp_replay_start(cairn_subscriber *subscriber, cairn_status status, int rank);
void fp_replay_free(cairn_subscriber *subscriber);

/* loss.c */

/* This rank cannot read from publisher `rank`, for the reason in this thread's last error. */
cairn_status fp_loss_report(cairn_subscriber *subscriber, cairn_status status, int rank);
/* On the root: the publisher has answered a trouble, or has gone. */
cairn_status fp_loss_confirm(cairn_subscriber *subscriber);
/* `child` is FP_NO_CHILD for a signal from the parent. */
cairn_status fp_loss_signal(cairn_subscriber *subscriber, const fp_signal *signal, int child);
/* Answers the parent, if every child has now answered or left. */
cairn_status fp_loss_advance(cairn_subscriber *subscriber);
/* The error, which is the same on every rank, once the loss is judged. */
cairn_status fp_loss_raise(const cairn_subscriber *subscriber);

/* source.c */

/* Finds each need's data, asking for what has not come. It waits. */
cairn_status fp_sources_gather(cairn_subscriber *subscriber, fp_need *needs, size_t count);
/* The same from the sources of a derivation, which are opened with `order` into a table by rank. A
 * need is left with no data if the derivation has failed or its source has gone. */
cairn_status fp_sources_gather_from(cairn_subscriber *subscriber, fp_source **table,
                                    const fp_order *order, fp_need *needs, size_t count);
/* A need with this key waits only for its source's result. */
extern const uint64_t fp_no_piece[FP_KEY_LEAD];
/* What a derivation's source has said of the current turn, or NULL. */
const fp_result *fp_source_result(const fp_source *source);
/* Fails if its publisher rank has declined to run the derivation. */
cairn_status fp_source_refusal(const fp_source *source);
void fp_source_signal(cairn_stone *bridge, const fp_signal *signal);
fp_heard_calm fp_source_calm(const cairn_subscriber *subscriber, int rank);
/* Lets go of the rank's part of this step, if that was read from the log. */
void fp_source_drop_logged(cairn_subscriber *subscriber, int rank);
/* NULL is ignored. */
void fp_source_close(fp_source *source);
/* Has a publisher rank send its parts ahead, if it can lend them. */
cairn_status fp_source_prime(cairn_subscriber *subscriber, int rank);
cairn_status fp_source_parcel(cairn_subscriber *subscriber, cairn_event *event);
void fp_source_hangup(cairn_stone *bridge, cairn_status status);
/* The turns from now on were announced from the log. What a publisher rank has sent for one of them
 * may be of another step, or have another heritage, so none of it is used. */
void fp_sources_turn_to_log(cairn_subscriber *subscriber);
/* The current step is finished: drops its parcels, and asks ahead for what repeats. */
cairn_status fp_sources_finish_step(cairn_subscriber *subscriber);
/* The first step that this rank cannot complete, now that publisher `rank` is lost. */
uint64_t fp_sources_reach(cairn_subscriber *subscriber, int rank);
void fp_sources_close(cairn_subscriber *subscriber);

/* read.c */

/* Gathers needs, and brings their data to this process. It waits. Drop them, whatever the status.
 */
cairn_status fp_fetch_needs(cairn_subscriber *subscriber, fp_needs *needs);
void fp_drop_needs(fp_needs *needs);
/* Releases a view of a subscriber that is still open. */
void fp_view_drop(cairn_view *view);

/* inquire.c: these need no lock. */

cairn_status fp_check_in_step(const cairn_subscriber *subscriber);
/* Fails for a name that the catalog lacks, or that is not of the form that `wanted` names. */
cairn_status fp_fail_not_found(const cairn_subscriber *subscriber, const char *name,
                               const char *wanted);
/* Fails unless the array's ranks agree on what it is. */
cairn_status fp_check_agreed(const fp_array *array);
/* Finds an array of the current step, whose ranks agree on what it is. */
cairn_status fp_find_array(cairn_subscriber *subscriber, const char *name, fp_array **array);
cairn_status fp_block_at(const cairn_subscriber *subscriber, const fp_array *array, size_t index,
                         const fp_block **block);
/* CAIRN_WRONG_TYPE unless the variable holds this kind. */
cairn_status fp_check_kind(const fp_entry *entry, cairn_kind kind);

/* records.c: these need no lock. */

cairn_status fp_find_type(const cairn_subscriber *subscriber, const fp_array *array,
                          const fp_entry *entry, const cairn_type **type);
/* The converter is valid until the next call. */
cairn_status fp_find_converter(cairn_subscriber *subscriber, const char *name,
                               const cairn_type *from, const cairn_type *to,
                               cairn_converter **converter);
/* Puts a variable's name in front of this thread's last error. */
cairn_status fp_fail_reading(cairn_status status, const char *name);

#endif
