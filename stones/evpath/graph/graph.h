/* One of EVPath's stones is two of Cairn's. Its *front* has the queue, and chooses an action for
 * each event. Its *door* has a name, takes events from other managers, and passes them to the front
 * on the server's thread. A bridge stone has a bridge too, which local events enter directly. */
#ifndef EVPATH_GRAPH_H
#define EVPATH_GRAPH_H

#include "stones/evpath/manager/manager.h"

enum {
    EV_CHUNK = 4096, /* stones in one part of the table, and parts in it */
    EV_FREED = 1 << 30,
};

typedef enum ev_kind {
    EV_FILTER = 'f', /* these four are letters of a spec */
    EV_ROUTER = 'r',
    EV_TRANSFORM = 't',
    EV_MULTI = 'm',
    EV_TERMINAL = 1,
    EV_RAW_TERMINAL,
    EV_HANDLER_FILTER,
    EV_SPLIT,
    EV_STORE,
    EV_BRIDGE,
    EV_THREAD_BRIDGE,
    EV_CONGESTION,
} ev_kind;

/* A copy of a stone's outputs, for one of Cairn's actions. */
typedef struct ev_ports {
    unsigned version;
    EV_ARRAY(EVstone) to;
} ev_ports;

/* A compiled snippet, or a function from a library. */
typedef struct ev_code {
    bool tried, uses_stone_attrs, uses_output_attrs, delays;
    cairn_snippet *snippet;
    cairn_function *function;
} ev_code;

typedef struct ev_action {
    ev_kind kind;
    struct ev_stone *stone;
    EV_ARRAY(cairn_type *) inputs; /* a NULL type takes any event */
    cairn_type *output;
    cairn_function *handler;
    void *data;
    EVstone target;
    CManager target_cm;
    char *source;
    ev_code code;
    cairn_stone *holder; /* a store's frozen shelf, or a multiqueue */
    ev_ports ports;      /* of that multiqueue */
    void *labels;        /* a tree of the lists that its snippet has asked for */
    atomic_int stored, limit, sending;
} ev_action;

/* What a stone does with events of one type. */
typedef struct ev_route {
    uint64_t type;
    unsigned version;
    ev_action *action;
    const cairn_type *as; /* NULL if they need no conversion */
    cairn_converter *converter;
    ev_code code; /* a filter or a router is compiled for the event's own type */
    bool is_tick, complained;
} ev_route;

typedef struct ev_stone {
    CManager cm;
    EVstone number;
    atomic_uint users;   /* with EV_FREED; the last takes it down */
    atomic_uint version; /* of its actions and outputs */
    atomic_bool ended, gone, complained, stalled;
    cairn_stone *front, *door, *global_door;
    cairn_stone *_Atomic entry; /* where local events go; NULL until a bridge has dialled */
    cairn_stone *_Atomic bridge;

    /* The manager's lock guards these. */
    EV_ARRAY(ev_action *) actions;
    EV_ARRAY(EVstone) outputs;
    attr_list attrs;
    char *contact; /* of a bridge stone */
    EVstone target, global_number;
    bool frozen;
    bool waits_for_repair; /* it freezes if its bridge is lost */
    uint64_t ticker;
    struct ev_retry *retries;
    char *answer; /* the text that its snippet last got from another stone */

    /* These belong to the front's action. */
    EV_ARRAY(ev_route) routes;
    ev_route *last_route;
    ev_ports ports;
} ev_stone;

typedef ev_stone *_Atomic ev_slot;

typedef struct ev_graph {
    ev_slot *_Atomic chunks[EV_CHUNK];
    atomic_int count;
    atomic_bool complained;
    EV_ARRAY(ev_stone *) globals;
    cairn_stone *hangups;
    cairn_type *tick;
    EVStoneCloseHandlerFunc on_close;
    void *close_data;
    void (*report)(CManager cm, bool reconfigure); /* EVdfg's */

    pthread_mutex_t compiling; /* guards the host */
    cairn_host *host;
} ev_graph;

struct _EVSource {
    CManager cm;
    _Atomic EVstone stone;
    atomic_int references;
    FMFormat format;
    EVFreeFunction release;
    void *data;
};

/* stones.c. A stone's structure stays until its manager goes, so its number is always safe. */

bool ev_open_graph(CManager cm);
void ev_close_doors(CManager cm);
void ev_flush_graph(CManager cm);
void ev_close_graph(CManager cm);
void ev_free_graph(CManager cm);

ev_stone *ev_find_global(CManager cm, EVstone number);
void ev_take_down(ev_stone *stone);
void ev_free_actions(ev_stone *stone);

static inline ev_stone *ev_stone_at(CManager cm, EVstone number)
{
    if (number < 0)
        return ev_find_global(cm, number);
    if (number >= atomic_load_explicit(&cm->graph->count, memory_order_acquire))
        return NULL;
    return cm->graph->chunks[number / EV_CHUNK][number % EV_CHUNK];
}

static inline void ev_stone_release(ev_stone *stone)
{
    if (stone && --stone->users == EV_FREED)
        ev_take_down(stone);
}

/* NULL if there is none, or it has been freed. The second says so. */
static inline ev_stone *ev_stone_hold(CManager cm, EVstone number)
{
    ev_stone *stone = ev_stone_at(cm, number);

    if (!stone || !(stone->users++ & EV_FREED))
        return stone;
    ev_stone_release(stone);
    return NULL;
}

ev_stone *ev_stone_need(CManager cm, EVstone number);
/* Says, once for each stone, that events go nowhere. */
void ev_undeliverable(ev_stone *stone, const char *why);

/* submit.c */

/* Gives an event to a stone, and says if that fails. */
void ev_send(CManager cm, EVstone number, const ev_parcel *parcel);
void ev_send_to(ev_stone *stone, const ev_parcel *parcel);
/* The same for a record that a snippet or a library's function has made. */
void ev_send_offer(CManager cm, EVstone number, const cairn_type *type, ev_offer *offer);
void ev_clear_retries(ev_stone *stone);

/* actions.c */

/* It takes over the action, which is from ev_allocate. */
EVaction ev_add_action(CManager cm, EVstone number, ev_action *action);
void ev_free_action(ev_action *action);
/* It holds the action's stone. NULL, which it says, unless there is one of that kind. */
ev_action *ev_action_need(CManager cm, EVstone stone, EVaction index, ev_kind kind);

/* dispatch.c */

cairn_action ev_dispatch;
void ev_refresh_ports(ev_stone *stone, ev_ports *ports);
/* The stone at a port, or -1, which it says. */
EVstone ev_port(ev_stone *stone, ev_ports *ports, size_t port);
void ev_end_action(ev_frame *frame);

static inline size_t ev_port_count(ev_stone *stone, ev_ports *ports)
{
    if (ports->version != atomic_load_explicit(&stone->version, memory_order_acquire))
        ev_refresh_ports(stone, ports);
    return ports->to.count;
}

/* bridges.c */

bool ev_open_hangups(CManager cm);
/* Gives its bridge, or NULL, which it says; or the front of a stone that was still being made. */
cairn_stone *ev_dial(ev_stone *stone);
/* Whether a stone whose bridge has failed now keeps its events. */
bool ev_await_repair(ev_stone *stone);
void ev_door_name(EVstone number, char out[16]);

/* holding.c */

void ev_store(ev_action *store, cairn_event *event);
void ev_clear_store(ev_action *store);

/* specs.c */

/* NULL, which it says, if the text is not a spec. */
ev_action *ev_read_spec(const char *spec);

/* code.c */

/* It compiles once, and returns whether there is code. `input` and `output` may be NULL. */
bool ev_compile(ev_action *action, ev_code *code, const cairn_type *input);
/* Says why it fails. */
bool ev_run(ev_action *action, ev_code *code, const void *input, const cairn_attributes *attributes,
            const cairn_surroundings *surroundings, cairn_outcome *outcome,
            const cairn_effect **effects);
void ev_emit(ev_action *action, const ev_code *code, ev_ports *ports, const cairn_effect *effect);

/* multi.c */

void ev_give_to_queues(ev_action *action, cairn_event *event);
void ev_free_labels(ev_action *action);

/* dialect.c */

/* Gives text to be freed, and notes in `code` what it uses. */
char *ev_translate_snippet(const char *source, ev_code *code);
/* The start of the next token, past spaces and comments. `*length` is 0 at the end. */
const char *ev_next_token(const char *at, size_t *length);
bool ev_token_is(const char *token, size_t length, const char *word);

#define EV_DELAY EV_PRIVATE "delay"

/* host.c */

/* With `compiling` held. */
cairn_host *ev_host(CManager cm);

/* metrics.c */

cairn_status ev_offer_metrics(cairn_host *host);

/* libraries.c */

/* For "dll:PATH:FUNCTION", or the bare name of one in this process. NULL, which it says. */
cairn_function *ev_find_function(const char *text);

#endif
