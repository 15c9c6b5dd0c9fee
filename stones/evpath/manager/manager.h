/* A manager is a node whose stones act only on the program's threads. One thread at a time, the
 * server, handles what comes from the network, and runs tasks.
 *
 * The manager's lock guards its lists. No handler runs under it, and nothing waits under it. */
#ifndef EVPATH_MANAGER_H
#define EVPATH_MANAGER_H

#include "stones/evpath/attributes/attributes.h"
#include "stones/evpath/formats/formats.h"

#include <cairn/serving.h>
#include <evpath.h>

#include <math.h>
#include <pthread.h>

typedef struct ev_task ev_task;

typedef struct ev_callback {
    CMPollFunc run;
    void *data;
    int kind;
} ev_callback;

/* Memory for a handler's own copy of an event. */
typedef struct ev_room {
    size_t capacity;
    _Alignas(EV_ALIGNMENT) char bytes[];
} ev_room;

/* What a handler has been given, and what keeps that alive. */
typedef struct ev_holding {
    const void *record;
    size_t size;
    cairn_event *event;
    cairn_converter *converter;
    void *memory;
    ev_room *copy;
    struct ev_loan *loan;
} ev_holding;

struct _CManager {
    cairn_node *node;
    atomic_int references; /* to its memory: its own, and those of thread bridges */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    pid_t process;
    CManager next; /* of those that are open */
    FMContext formats;
    char *contact; /* NULL until it listens */
    bool names_transport;

    /* serving.c */
    atomic_bool closed, close_pending;
    unsigned visitors; /* threads that wait in it */
    bool has_server, dedicated, forked;
    pthread_t server, thread;

    /* tasks.c */
    ev_task *timed, *posted, *last_posted;
    uint64_t last_task;
    EV_ARRAY(ev_callback) polls, farewells;
    EV_ARRAY(struct ev_watch *) watches;
    int epoll;

    /* conditions.c */
    EV_ARRAY(struct ev_condition *) conditions;
    int last_condition;

    /* connections.c and messages.c */
    cairn_stone *inbox;
    atomic_bool deaf; /* it drops messages, so that two that close do not wait for each other */
    EV_ARRAY(CMConnection) connections;
    EV_ARRAY(CMFormat) message_formats;
    CMFormat hello, call, answer;
    CMUnregCMHandler on_unknown;

    EV_ARRAY(ev_holding) taken;
    ev_room *_Atomic spare_room; /* reused, since touching new pages costs more than the copy */
    struct ev_graph *graph;
    struct ev_dfg_offers *offers;
    struct _EVmaster *master;
    struct _EVclient *client;
};

static inline void ev_lock(CManager cm)
{
    pthread_mutex_lock(&cm->lock);
}

static inline void ev_unlock(CManager cm)
{
    pthread_mutex_unlock(&cm->lock);
}

/* What this thread is in the middle of, innermost first: a stone's action, a handler or a task. */
typedef struct ev_frame {
    struct ev_frame *outer;
    CManager cm;
    struct ev_stone *stone;       /* NULL unless it is a stone's action */
    struct ev_delivery *delivery; /* while a handler runs */
    bool frees_stone;             /* which was freed during the action */
    bool reports, reconfigures;   /* its snippet has asked EVdfg to */
} ev_frame;

extern EV_THREAD_LOCAL ev_frame *ev_innermost;

static inline void ev_enter(ev_frame *frame, CManager cm, struct ev_stone *stone)
{
    *frame = (ev_frame){ev_innermost, cm, stone, NULL, false, false, false};
    ev_innermost = frame;
}

static inline void ev_leave(const ev_frame *frame)
{
    ev_innermost = frame->outer;
}

/* manager.c */

bool ev_is_within(CManager cm);
/* Closes a manager that has been asked to close, unless a thread is still in it. */
void ev_close_if_idle(CManager cm);
void ev_manager_release(CManager cm);
/* Cairn's contact in a contact list; or NULL, which it says. */
const char *ev_contact_of(attr_list list);
attr_list ev_contact_list(const char *contact);
/* Waits until what a bridge has been given has reached its peer. */
void ev_flush_bridge(CManager cm, cairn_stone *bridge);

/* serving.c */

/* Seconds before a wait speaks, and the factor by which it then does so more rarely. */
#define EV_PATIENCE 5.0
#define EV_RARER 12

/* Waits until `done`, which is called with the lock held and may be NULL, and serves meanwhile if
 * this thread may. It is false if the time has come or the manager closes. Unless `what` is NULL,
 * a long wait says that. The manager may be gone afterwards, unless the caller is a visitor. */
typedef bool ev_test(void *arg);
bool ev_wait(CManager cm, ev_test *done, void *arg, double until, const char *what);
/* Moves bytes for a while, and runs no handler. */
void ev_pause(CManager cm, double seconds);
void ev_visit(CManager cm);
void ev_depart(CManager cm);
/* With the lock held: waits look again at what they wait for. */
void ev_stir(CManager cm);

/* An event to give to one of Cairn's stones: a record of a type, or else `event`. */
typedef struct ev_parcel {
    const cairn_type *type;
    const void *record;
    cairn_event *event;
    const cairn_attributes *attributes;
} ev_parcel;

static inline cairn_status ev_try_to_give(cairn_stone *to, const ev_parcel *parcel, double timeout)
{
    return parcel->event
               ? cairn_forward_with(to, parcel->event, parcel->attributes, timeout)
               : cairn_submit_with(to, parcel->type, parcel->record, parcel->attributes, timeout);
}

/* One that has found no room in this time serves the network, since the peer may be waiting too. */
#define EV_FIRST_TRY 0.005
/* With no parcel, it waits for the stones that are held to pass their events on. */
cairn_status ev_insist(CManager cm, cairn_stone *to, const ev_parcel *parcel);

static inline cairn_status ev_give(CManager cm, cairn_stone *to, const ev_parcel *parcel)
{
    cairn_status status = ev_try_to_give(to, parcel, EV_FIRST_TRY);

    return status == CAIRN_TIMED_OUT ? ev_insist(cm, to, parcel) : status;
}

/* What local handlers have submitted is on its way when this returns, as it is in EVPath. */
static inline void ev_catch_up(CManager cm)
{
    if (cairn_node_catch_up(cm->node, EV_FIRST_TRY) == CAIRN_TIMED_OUT)
        ev_insist(cm, NULL, NULL);
}

/* tasks.c. A task's `end`, if it has one, gets its data once it will not run again. */

typedef void ev_end(void *data);
/* Has the server run it, after those that were posted before. */
void ev_post(CManager cm, CMPollFunc run, void *data, ev_end *end);
/* Gives its number, or 0. A negative period is none. */
uint64_t ev_schedule(CManager cm, double delay, double period, CMPollFunc run, void *data,
                     ev_end *end);
void ev_cancel(CManager cm, uint64_t number);
/* With the lock held: when the next is due. */
double ev_next_task(CManager cm);
void ev_run_tasks(CManager cm);
void ev_run_farewells(CManager cm, int kind);
void ev_clear_tasks(CManager cm);

static inline double ev_seconds(long seconds, long microseconds)
{
    return fmax((double)seconds + (double)microseconds / 1e6, 0);
}

/* conditions.c */

/* A call's answer. Only the connection that its condition depends on can give it. */
typedef struct ev_answer {
    int condition, result;
    char *text;
} ev_answer;

int ev_expect_answer(CMConnection conn, ev_answer *answer);
void ev_give_answer(CMConnection conn, const ev_answer *answer);
/* With the lock held. */
void ev_fail_conditions(CMConnection conn);
void ev_clear_conditions(CManager cm);

/* deliveries.c */

/* A record that its submitter is to get back. */
typedef struct ev_loan {
    atomic_int references;
    EVFreeFunction release;
    void *record, *data;
} ev_loan;

/* What this thread is submitting, so that local handlers get the very record and list. */
typedef struct ev_offer {
    struct ev_offer *outer;
    const void *record;
    const cairn_attributes *attributes;
    attr_list list;
    EVFreeFunction release;
    void *data;
    ev_loan *loan;  /* once a handler has taken it */
    bool transient; /* it is a snippet's, and so cannot be taken */
} ev_offer;

extern EV_THREAD_LOCAL ev_offer *ev_offered;

static inline void ev_begin_offer(ev_offer *offer)
{
    offer->outer = ev_offered;
    ev_offered = offer;
}

void ev_return_loan(ev_loan *loan);

static inline void ev_end_offer(const ev_offer *offer)
{
    ev_offered = offer->outer;
    if (offer->loan)
        ev_return_loan(offer->loan);
    else if (offer->release)
        offer->release((void *)offer->record, offer->data);
}

/* An event as a handler sees it. A handler that takes it takes the converter and the memory. */
typedef struct ev_delivery {
    cairn_event *event;
    const void *record;
    size_t size;
    cairn_converter **converter;
    void *memory;
    ev_room *copy; /* of an event whose arrays were not its own, since handlers write to them */
    attr_list list;
    bool owns_list, owns_event;
} ev_delivery;

/* Shows only the event's attributes. */
void ev_begin_bare_delivery(ev_delivery *delivery, cairn_event *event, cairn_converter **converter);
/* Shows its record too, writable, as `type` or else as it is. `*converter` is made if it is needed.
 * End it whatever the status. */
cairn_status ev_begin_delivery(CManager cm, ev_delivery *delivery, cairn_event *event,
                               const cairn_type *type, cairn_converter **converter);
void ev_end_delivery(CManager cm, ev_delivery *delivery);
void ev_return_all(CManager cm);

/* connections.c and messages.c */

struct _CMConnection {
    CManager cm;
    cairn_stone *bridge; /* NULL once it has closed and nobody writes */
    cairn_event *anchor; /* keeps alive a bridge that the peer made */
    attr_list contact;
    int references, writers;
    bool closed, dialled;
    struct ev_closer *closers;
};

struct _CMFormat {
    CManager cm;
    cairn_type *type;
    FMStructDescList given;
    CMHandlerFunc handler;
    void *data;
    cairn_converter *spare; /* from the type that came last */
    uint64_t spare_from;
};

bool ev_open_inbox(CManager cm);
/* A connection that has closed, to stand for a bridge stone's. */
CMConnection ev_closed_connection(CManager cm, const char *contact);
/* One whose messages come back to it. */
CMConnection ev_loop_connection(CManager cm);
/* Has the server give the event to its format's handler. */
void ev_post_message(CMConnection conn, cairn_event *event);
cairn_status ev_write(CMConnection conn, const ev_parcel *parcel);
void ev_flush_connections(CManager cm);
void ev_close_connections(CManager cm);
void ev_free_connections(CManager cm);
void ev_free_formats(CManager cm);

/* remote/serve.c */

bool ev_open_remote_calls(CManager cm);

#endif
