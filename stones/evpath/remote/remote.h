/* A remote call is a message, and its answer another. */
#ifndef EVPATH_REMOTE_H
#define EVPATH_REMOTE_H

#include "stones/evpath/graph/graph.h"

/* These cross the wire, so new ones go last. */
typedef enum ev_verb {
    EV_DO_ALLOC,
    EV_DO_FREE,
    EV_DO_DESTROY,
    EV_DO_TERMINAL,
    EV_DO_FILTER,
    EV_DO_SPLIT,
    EV_DO_BRIDGE,
    EV_DO_STORE,
    EV_DO_SPEC,
    EV_DO_AUTO,
    EV_DO_SET_OUTPUT,
    EV_DO_ADD_OUTPUT,
    EV_DO_REMOVE_OUTPUT,
    EV_DO_CLEAR_STORED,
    EV_DO_FREEZE,
    EV_DO_UNFREEZE,
    EV_DO_DRAIN,
    EV_DO_TRANSFER,
    EV_DO_STALL,
    EV_DO_UNSTALL,
    EV_DO_GET_ATTRS,
    EV_DO_SET_ATTRS,
} ev_verb;

typedef struct ev_call {
    int verb, stone, first, second, condition;
    char *text;
} ev_call;

/* Whether the environment lets peers change this process's stones. */
bool ev_allows_control(void);
/* A copy of a stone's attributes as text, or NULL. */
char *ev_attrs_text(CManager cm, EVstone stone);

#endif
