/* Stones that filter, transform and route events, and changes to a graph while events flow. */
#ifndef CAIRN_ACTIONS_H
#define CAIRN_ACTIONS_H

#include <cairn/stones.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What a stone does with the value that its function or snippet gives for an event. */
typedef enum cairn_action_kind {
    CAIRN_FILTER = 1, /* passes the event to every output, unless the value is 0 */
    CAIRN_TRANSFORM,  /* the same, for the output record in its place */
    CAIRN_ROUTER,     /* passes it to the output of that number, or to none if it is negative */
    CAIRN_TERMINAL,   /* passes nothing on */
} cairn_action_kind;

/* `*outcome` starts with the value 1, no output, and the event's attributes. What the function puts
 * there must last until it is next called. It runs as any action does, with no lock held. */
typedef cairn_status cairn_event_function(cairn_event *event, cairn_outcome *outcome, void *arg);
/* For such a function to return: the event fails with CAIRN_FAULT, and `reason` is in the error. */
CAIRN_API cairn_status cairn_outcome_fail(cairn_outcome *outcome, const char *reason);

/* An action has a function or a snippet. The stone copies what it needs, except the host. */
typedef struct cairn_action_spec {
    cairn_action_kind kind;
    const cairn_type *input;  /* it takes every version of this type; NULL takes any event */
    const cairn_type *output; /* of a transform */
    cairn_event_function *function;
    void *arg;
    const char *source;
    const char *name; /* of the snippet, for messages; by default the stone's */
    const cairn_host *host;
    const char *settings; /* for the snippet, over the environment's */
    size_t
        workers; /* threads of its own that the stone is to have; the most that any action asks */
} cairn_action_spec;

/* Makes a stone that gives each event to one of its actions: the one with the event's very type, or
 * else the first with a type of that name, or else the first with none. cairn_link adds outputs. */
CAIRN_API cairn_status cairn_stone_create(cairn_node *node, const char *name,
                                          const cairn_action_spec *actions, size_t count,
                                          cairn_stone **stone);
/* Gives such a stone other actions, between two events. If that fails, nothing has changed. When it
 * returns, the old ones are no longer running, unless it was called from an action. */
CAIRN_API cairn_status cairn_stone_replace(cairn_stone *stone, const cairn_action_spec *actions,
                                           size_t count);
/* Sets a parameter, between two events, in each of the stone's snippets that has it. An action may
 * not call this, nor drain or relink. */
CAIRN_API cairn_status cairn_stone_set(cairn_stone *stone, const char *name, const char *value);

/* Definitions are the text that describes one stone in an overlay file, such as
 * "{window: 100, input: reading, output: total, compute: {sum: sum(value)}}". They give the
 * ready-made joins and windows. The types and functions that they name are those of `host`, which
 * must outlive the stone; NULL is the node's. */
CAIRN_API cairn_status cairn_stone_define(cairn_node *node, const char *name,
                                          const char *definition, const cairn_host *host,
                                          cairn_stone **stone);
/* Gives another definition, of any kind, to a stone that has one or has actions. It is otherwise as
 * cairn_stone_replace. Events that the stone holds go on under the new one. */
CAIRN_API cairn_status cairn_stone_redefine(cairn_stone *stone, const char *definition,
                                            const cairn_host *host);
/* Lets definitions use a C function as an action, as in "filter: {function: NAME}". */
CAIRN_API cairn_status cairn_host_add_action(cairn_host *host, const char *name,
                                             cairn_event_function *function, void *arg);
/* The host for definitions that have none, and for stones that peers make or move here. It must
 * outlive the node. */
CAIRN_API cairn_status cairn_node_set_host(cairn_node *node, const cairn_host *host);

/* A timer stone gives its outputs a tick every `period` seconds, from when it is first linked.
 * While one of them has a queue, or the node drains, it gives none, and their numbers are passed
 * over. */
typedef struct cairn_tick {
    uint64_t number; /* how many periods have passed */
    double time;     /* in seconds since 1970 */
} cairn_tick;

CAIRN_API cairn_status cairn_timer_create(cairn_node *node, const char *name, double period,
                                          cairn_stone **stone);
/* Describes cairn_tick. The caller releases the type. */
CAIRN_API cairn_status cairn_tick_type(cairn_type **type);

/* Sends `to` the events that `stone` cannot take or whose action fails, as they were sent, with the
 * reason in the attribute "cairn.error". They are then not undeliverable. NULL undoes it. */
CAIRN_API cairn_status cairn_link_errors(cairn_stone *stone, cairn_stone *to);

/* Calls `action` when the stone has begun to hold its senders back, and again when it has caught
 * up. It runs as an action does. A spell that is over before it could be told is passed over. */
typedef void cairn_congestion_action(cairn_stone *stone, bool congested, void *arg);
CAIRN_API void cairn_stone_on_congestion(cairn_stone *stone, cairn_congestion_action *action,
                                         void *arg);
/* Calls `action` for each bridge, in either direction, whose peer died or could not be reached. */
typedef void cairn_peer_action(const char *peer, const char *why, void *arg);
CAIRN_API void cairn_node_on_peer_lost(cairn_node *node, cairn_peer_action *action, void *arg);

/* A frozen stone keeps its events queued, and its senders soon wait. Except from an action,
 * freezing waits for the event in hand to pass. Closing the node thaws every stone. */
CAIRN_API cairn_status cairn_stone_freeze(cairn_stone *stone, double timeout);
CAIRN_API cairn_status cairn_stone_thaw(cairn_stone *stone);
/* Waits until the stone has dealt with every event that it has been given so far. */
CAIRN_API cairn_status cairn_stone_drain(cairn_stone *stone, double timeout);

/* Drains it, and has a window or a join give what it holds back, as it does when its node closes.
 */
CAIRN_API cairn_status cairn_stone_flush(cairn_stone *stone, double timeout);

/* Moves a stone that has a definition or snippets to the node at `contact`, with its queue and its
 * state; NULL brings it here. Its links hold, and this handle goes on taking events for it. If that
 * fails, the stone stays where it was. */
CAIRN_API cairn_status cairn_stone_move(cairn_stone *stone, const char *contact, double timeout);

/* Makes `to` the stone's output `port`, once the one that it replaces has drained; meanwhile the
 * stone waits. So no event overtakes another where the two paths meet at the next stone. If it
 * times out, nothing has changed. */
CAIRN_API cairn_status cairn_relink(cairn_stone *from, size_t port, cairn_stone *to,
                                    double timeout);

#ifdef __cplusplus
}
#endif
#endif
