/* What all stones share: a queue, links, and back-pressure. Call it with the node's lock held.
 *
 * An event goes straight through a stone that is free, and waits in the queue of one that is not.
 * A stone that passes an event to a congested one is held: it takes no more until that has room.
 * So congestion travels upstream, to a waiting submit or to a bridge's unpaid credit. */
#ifndef STONES_STONE_H
#define STONES_STONE_H

#include "cm/base/array.h"
#include "stones/event.h"

#include <cairn/actions.h>

struct parcel;

/* A stone that is known to feed another. */
typedef struct stone_input {
    const char *name;
    uint64_t identity;      /* 0 if its events are known only by their type */
    const cairn_type *type; /* NULL if it gives several, or that is not known */
    bool optional;          /* the stone does not wait for it to end */
    bool ended;
} stone_input;

/* How much work a stone has begun, and how much of that is done, in units of its own. */
typedef struct stone_tally {
    uint64_t begun, done;
} stone_tally;

/* A kind of stone. Only `name`, `size`, and `take` or `produce` are needed. */
typedef struct stone_kind {
    const char *name;
    size_t size; /* of its structure, which starts with the cairn_stone */
    size_t max_outputs;
    bool buffers; /* it is congested only once a window of events is queued */

    /* The event is borrowed. It may let go of the lock. */
    cairn_status (*take)(cairn_stone *stone, cairn_event *event);
    /* CAIRN_OK if it can take an event now, CAIRN_TIMED_OUT if later, or else why it cannot. */
    cairn_status (*ready)(cairn_stone *stone);
    /* Whether a sender of such an event may go on; one beyond a bridge gets no credit until then.
     * If room is made outside `take`, schedule the stone. */
    bool (*has_room)(cairn_stone *stone, uint64_t from, const cairn_type *type);
    /* Makes events of its own, each time that it is scheduled and not held. */
    void (*produce)(cairn_stone *stone);
    /* Whether the events that it took have got to where they were going. */
    bool (*settle)(cairn_stone *stone);
    /* For one that may never settle while events keep coming: a drain waits for what is begun. */
    stone_tally (*tally)(cairn_stone *stone);
    /* Completes "waiting for ...", for a stone that is not ready, has no room or is unsettled. */
    void (*describe_delay)(cairn_stone *stone, char *out, size_t size);
    /* For the origin of events: one of them has been dealt with. */
    void (*credit)(cairn_stone *stone, uint64_t credit);
    /* For the origin of events with a claim: the one of this number has been dropped. */
    void (*waive)(cairn_stone *stone, uint8_t claim, uint64_t number);
    cairn_status (*close)(cairn_stone *stone);
    /* For a stand-in: the stone that takes a sender's events in its place. */
    cairn_stone *(*delegate)(cairn_stone *stone, uint64_t from);
    /* For a lane: it passes on the news that its sender has ended. */
    void (*pass_end)(cairn_stone *stone);

    /* The rest are for kinds that can be defined. Their state is in `body`, and their `size` is 0.
     * `close` is called when the stone is destroyed, moved or given another body, and its maker
     * frees the body once that has returned. */

    /* The body has been put in the stone. It keeps the lock. */
    cairn_status (*start)(cairn_stone *stone);
    /* These three are called as `take` is, between two events. One of its inputs has ended. */
    void (*end_input)(cairn_stone *stone, size_t input);
    /* All have, or it is being flushed: it gives what it has held back. More events may come. */
    void (*finish)(cairn_stone *stone);
    /* It is being redefined; `successor` is the new body if that is of the same kind, or else NULL.
     * It hands what it holds to that, or requeues it, or gives it. */
    void (*retire)(cairn_stone *stone, void *successor);
    /* A source is to call stone_finish, once it has given what it has read. It keeps the lock. */
    void (*stop)(cairn_stone *stone);
    /* Whether none of its own threads has an event in hand; pausing waits for that. */
    bool (*at_rest)(cairn_stone *stone);
    /* A kind with these two can move. Saving changes nothing, and keeps the lock. Loading follows
     * `start`, and may let go of it. Both leave their failures in the parcel. */
    void (*save)(cairn_stone *stone, struct parcel *out);
    void (*load)(cairn_stone *stone, struct parcel *in);
    /* Gives its snippets by index, so that their parameters can be set; NULL past the last. */
    cairn_snippet *(*snippet)(cairn_stone *stone, size_t index);
} stone_kind;

struct cairn_stone {
    cairn_node *node;
    const stone_kind *kind;
    char *name;
    uint64_t identity; /* never 0, and the same wherever it moves */
    size_t references;
    cm_list in_node;
    bool destroyed;
    cm_fault fault; /* why it takes no more events */

    /* Its queue and its action: flow.c. */
    cairn_event *first, *last;
    size_t queued_bytes;
    cm_task task;
    bool busy;
    cairn_event *current; /* what its action has been given */
    const void *runner;   /* the thread, while it is busy */
    unsigned pauses;      /* it starts nothing while there are any; being frozen is one */
    bool frozen;
    uint8_t manner; /* which threads it acts on: serving.c */
    bool trusted;   /* it is of the layer above: its actions keep the lock, and never block */
    void *context;
    ffs_converters *converters; /* they last until it is freed, since an action may be using one */
    uint64_t events_in, events_out, events_failed;
    uint64_t events_done; /* with hangups and ends */

    /* Its links. */
    CM_ARRAY(cairn_stone *) outputs;
    cairn_stone *errors;
    cm_list feeders; /* the bridges that other nodes have made to it; they go when it goes */
    cm_list in_feeders;
    uint64_t searched; /* by the search of the graph that has this number */
    cairn_stone *next_to_search;

    /* Back-pressure: pressure.c and jam.c. */
    cm_list holds;   /* what it waits for */
    cm_list holders; /* who waits for it */
    cm_list debts;   /* credit that it keeps until it has room */
    bool congested;
    const cairn_type *awaited_type; /* of a submit that waits for room */
    cairn_stone *awaited;           /* an output that must drain, so that it can be relinked */
    unsigned awaiters;              /* those that wait so for it */
    cm_time held_since, stalled;
    struct jam *jam;    /* of a full cycle, if it is the head of that */
    struct jam *behind; /* one whose head leads to it */
    bool jammed;        /* it is in that cycle */

    /* Its body: define/. */
    struct recipe *recipe; /* NULL unless it was defined */
    void *body;
    void (*free_body)(void *body);
    struct spent_body *spent; /* one that was in its action when it was taken out */
    bool body_kept;
    bool lacks_value; /* for a parameter */

    /* The end of its stream: ending.c. */
    CM_ARRAY(stone_input) inputs;
    bool sealed;         /* it is a source, and takes no more submits */
    bool ended;          /* it has finished, and has told its outputs so */
    bool in_cycle;       /* so the end of its inputs is not yet its own */
    uint64_t flushed_at; /* `events_in`, when it last finished */

    /* Other nodes: remote/. */
    bool by_peer;       /* a peer made it, so this program has no handle on it */
    bool moving;        /* its queue is being sent on */
    uint64_t moves;     /* how many times it has moved */
    cairn_stone *owner; /* of a lane */

    /* Waiting for the program: serving.c. */
    cm_list in_agenda;
    size_t tickets;

    /* For its overlay. */
    bool gated;      /* submits wait, while the overlay drains */
    bool bottomless; /* it holds nobody back, since all that it has is about to be discarded */
    bool cleared;    /* it is a source that has ended, and what it gave has left the node */
    uint64_t watched_progress;
    cm_time watched_since;

    /* What users are told: notices.c and errors.c. */
    cairn_hangup_action *on_hangup;
    cairn_congestion_action *on_congestion;
    void *hangup_arg, *congestion_arg;
    cm_list in_changed;
    bool told_congested;
    bool complained, diverted; /* it has said that events are undeliverable, or go to `errors` */
    char *last_error;
};

/* The stone's structure is zeroed. Its maker's reference is given up by stone_destroy. */
cairn_status stone_create(cairn_node *node, const stone_kind *kind, const char *name,
                          cairn_stone **stone);
/* The same for a kind that has a body, which it takes over even if it fails. */
cairn_status stone_create_with(cairn_node *node, const stone_kind *kind, const char *name,
                               void *body, void (*free_body)(void *), cairn_stone **stone);
/* It may be called more than once, and on NULL. */
cairn_status stone_destroy(cairn_stone *stone);
/* The same once no other thread is in its action. It may let go of the lock. */
cairn_status stone_destroy_when_idle(cairn_stone *stone);
cairn_status stone_link(cairn_stone *from, cairn_stone *to);
cairn_status stone_need_same_node(const cairn_stone *from, const cairn_stone *to);
/* Fails if it has been destroyed, or has moved to another node. */
cairn_status stone_need_here(const cairn_stone *stone);
/* Takes away its outputs, and that for errors. */
void stone_unlink(cairn_stone *stone);
void stone_link_errors(cairn_stone *stone, cairn_stone *to);
cairn_status stone_set_name(cairn_stone *stone, const char *name);
cairn_status stone_set_identity(cairn_stone *stone, uint64_t identity);
/* CAIRN_NOT_FOUND suggests a spelling. */
cairn_status stone_find(cairn_node *node, const char *name, cairn_stone **stone);
/* Frees its body and its recipe, once it is out of its action. Its kind has closed. */
void stone_drop_body(cairn_stone *stone);
void stone_free_spent(cairn_stone *stone);
/* For a kind that closes while its threads are in its body, and again when they have left it. */
void stone_keep_body(cairn_stone *stone, bool kept);
/* Whether no other thread is in its action. */
bool stone_out_of_action(void *stone);
/* For a kind's describe_delay, if its events wait for its first link. */
void stone_describe_passing(cairn_stone *stone, char *out, size_t size);
/* The `take` of a kind that only gives events. */
cairn_status stone_take_none(cairn_stone *stone, cairn_event *event);
void stone_free(cairn_stone *stone);

/* After the last comes that for errors, or NULL. */
static inline cairn_stone *stone_output_at(const cairn_stone *stone, size_t index)
{
    return index < stone->outputs.count ? stone->outputs.at[index] : stone->errors;
}

static inline cairn_stone *stone_hold(cairn_stone *stone)
{
    stone->references++;
    return stone;
}

static inline void stone_release(cairn_stone *stone)
{
    if (stone && --stone->references == 0)
        stone_free(stone);
}

const char *stone_kind_name(const cairn_stone *stone);
/* Such as `the split stone "fan"`. */
const char *stone_label(const cairn_stone *stone, char out[128]);

/* flow.c */

/* Gives a borrowed event to a stone, whatever its congestion; `from`, unless NULL, is then held.
 * The stone's action may run, so cm's callbacks give events only to bridges and trusted stones. */
cairn_status stone_deliver(cairn_stone *stone, cairn_event *event, cairn_stone *from);
/* The same for a record, with attachments. */
cairn_status stone_send(cairn_stone *stone, const cairn_type *type, const void *record,
                        const cm_slice *attachments, size_t count);
/* Delivers to every output. One that fails does not stop the others. */
void stone_emit(cairn_stone *stone, cairn_event *event);
/* Delivers to one output; they count from 0, in the order of linking. It fails, and counts nothing,
 * only if there is no such output. What the output refuses is undeliverable. */
cairn_status stone_emit_to(cairn_stone *stone, size_t port, cairn_event *event);
/* Takes over an owned event, to be acted on later. */
void stone_enqueue(cairn_stone *stone, cairn_event *event);
/* Takes the oldest queued event, or gives NULL. */
cairn_event *stone_dequeue(cairn_stone *stone);

/* The stone may have become ready, or have room. */
void stone_schedule(cairn_stone *stone);
void stone_run(cm_task *task);
/* The same for at most so many events. */
void stone_run_for(cairn_stone *stone, int turns);
bool stone_settle(cairn_stone *stone);

/* For a stone's `take`, with an event whose type is not `type`: gives a borrowed event that has
 * been converted to it, which the stone must end with event_return before it converts another. It
 * lets go of the lock. CAIRN_WRONG_TYPE if the types have different names, or a value does not
 * fit. */
cairn_status stone_convert(cairn_stone *stone, cairn_event *event, const cairn_type *type,
                           cairn_event *converted);

/* The same, but gives an owned event, and takes one that has the type, or a NULL type, as it is. */
cairn_status stone_retain_as(cairn_stone *stone, cairn_event *event, const cairn_type *type,
                             cairn_event **owned);

/* Brackets a call of a user's code, which runs without the lock unless the stone is trusted. */
cairn_stone *stone_begin_action(cairn_stone *stone);
void stone_end_action(cairn_stone *stone, cairn_stone *outer);
/* The stone of this node whose action this thread is in, or NULL. */
cairn_stone *stone_acting(const cairn_node *node);

/* Puts owned events, which are chained by `next`, ahead of those in the queue. */
void stone_requeue(cairn_stone *stone, cairn_event *first);

/* For `produce` and for a source's own thread, which give events only while this is true. The
 * stone is scheduled when that may have become so. */
bool stone_may_give(const cairn_stone *stone);
/* They bracket that giving, so that a pause waits for it. */
void stone_begin_giving(cairn_stone *stone);
void stone_end_giving(cairn_stone *stone);
/* The same for what a change makes a stone give. On a thread that stands by, such as a session's,
 * those events are only queued. */
void stone_begin_change(cairn_stone *stone);
void stone_end_change(cairn_stone *stone);

/* pressure.c */

static inline bool stone_is_held(const cairn_stone *stone)
{
    return !cm_list_empty(&stone->holds);
}

static inline cairn_status stone_ready(cairn_stone *stone)
{
    if (stone->lacks_value)
        return CAIRN_TIMED_OUT;
    return stone->kind->ready ? stone->kind->ready(stone) : CAIRN_OK;
}

static inline cairn_stone *stone_taker(cairn_stone *stone, uint64_t from)
{
    return stone->kind->delegate ? stone->kind->delegate(stone, from) : stone;
}

/* CAIRN_OK if a sender may go on, CAIRN_TIMED_OUT if it should wait, or else why it cannot. */
cairn_status stone_admits(cairn_stone *stone, uint64_t from, const cairn_type *type);
/* Whether its own queue would not make a sender wait. */
bool stone_has_room(cairn_stone *stone);
/* `holder` has given `target` an event, and waits if there is no room for another. */
void stone_check_room(cairn_stone *holder, cairn_stone *target, const cairn_event *event);
/* Keeps the credit of an event that it has dealt with, if its sender is to wait. */
void stone_withhold_credit(cairn_stone *stone, cairn_event *event);
/* Pays a bridge for all its events that are here, so that it can send more. */
void stone_forgive(cairn_stone *stone, const cairn_stone *origin);
/* Lets go on those of its senders that have room now, or all of them. */
void stone_ease(cairn_stone *stone);
void stone_drop_holds(cairn_stone *stone);
/* Lets go on those of its senders for which `waiter` waits. */
void stone_ease_for(cairn_stone *stone, cairn_stone *waiter);
/* Chains, by `next_to_search`, the stone and all that it waits for, however indirectly. */
cairn_stone *stone_list_awaited(cairn_stone *stone);
/* Describes the stone at the head of the congestion that delays this one. */
void stone_describe_delay(cairn_stone *stone, char *out, size_t size);

/* For the search that has the node's number: these put a stone, or each of its outputs, on a chain
 * unless it has been there. A stone that is NULL or destroyed is ignored. */
void stone_mark(cairn_stone *stone, cairn_stone **pending);
void stone_mark_outputs(const cairn_stone *stone, cairn_stone **pending);

/* serving.c */

void stone_set_manner(cairn_stone *stone, unsigned manner);
/* Notes that an event has come, so that the server takes all stones' events in that order. */
void stone_take_ticket(cairn_stone *stone);

/* jam.c */

/* `head` has more than its window, so that a cycle can turn. */
void jam_begin(cairn_stone *head, uint64_t way_in);
void jam_lift(cairn_stone *head);
/* Whether a stone that is jammed has no room for this sender. */
bool jam_excludes(const cairn_stone *stone, uint64_t from);

/* notices.c */

void stone_set_congested(cairn_stone *stone, bool congested);

/* ending.c */

/* It copies them. None has ended. */
cairn_status stone_set_inputs(cairn_stone *stone, const stone_input *inputs, size_t count);
/* The index of the input that an event came from, or else of the first that is known only by a type
 * of that name; SIZE_MAX if there is none. */
size_t stone_input_of(const cairn_stone *stone, uint64_t from, const cairn_type *type);
/* Tells a stone, after the events that it has been given, that the sender has ended. */
void stone_send_end(cairn_stone *stone, uint64_t from);
void stone_hear_end(cairn_stone *stone, uint64_t from);
/* Tells its outputs, perhaps again. */
void stone_announce_end(cairn_stone *stone);
/* Whether every input has ended that it waits for. */
bool stone_inputs_ended(const cairn_stone *stone);
/* Whether this is a tick that it has no use for, now that it has ended. */
bool stone_ignores(const cairn_stone *stone, const cairn_event *event);
/* Has a stone that is paused or in its action give what it holds back. */
void stone_flush(cairn_stone *stone);

/* Has the stone's kind finish, and tells its outputs that it has ended. It is for a source, or for
 * a stone that is paused or in its action. */
void stone_finish(cairn_stone *stone);

/* errors.c */

/* Counts events that went nowhere, for the reason in this thread's last error. */
void stone_undeliverable(cairn_stone *stone, cairn_status status, uint64_t events);

/* The event goes to the error output, or else is undeliverable, for this thread's last error. */
void stone_reject(cairn_stone *stone, const cairn_event *event, cairn_status status);
/* A source or a sink cannot go on, for this thread's last error. That is said, its node's next
 * drain fails, and its overlay stops. */
void stone_break(cairn_stone *stone, cairn_status status);

/* Counts an event that has failed, for the reason in this thread's last error, and returns whether
 * the stone's error output has taken it. */
bool stone_divert(cairn_stone *stone, const cairn_event *event);
/* Counts the failure of a snippet, and makes its error fit for a message. */
cairn_status stone_snippet_failed(cairn_stone *stone, cairn_status status);

/* The kinds that need no header of their own. */

cairn_status terminal_create(cairn_node *node, const char *name, const cairn_type *type,
                             cairn_action *action, void *arg, cairn_stone **stone);

#endif
