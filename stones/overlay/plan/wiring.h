/* A plan's stones in the order of their links, each on a node. It needs no types, and passes over
 * links to stones that do not exist. */
#ifndef STONES_PLAN_WIRING_H
#define STONES_PLAN_WIRING_H

#include "stones/overlay/plan/parts.h"

typedef struct edge {
    const plan_link *link;
    struct vertex *from, *to;
    struct edge *next_input, *next_output;
} edge;

typedef struct vertex {
    const outline *definition; /* its key is the stone's name */
    edge *inputs, *outputs;    /* in the order that they were written, with those for errors */
    const char *node;
    size_t cycle;
    size_t position; /* in the order */
} vertex;

typedef struct wiring {
    const cairn_plan *plan;
    vertex *vertices; /* as the plan has them */
    edge *edges;
    vertex *
        *order; /* the stones of a cycle are together, starting with those that it is entered by */
    size_t count;
} wiring;

/* Clear it afterwards, whatever the status. */
cairn_status wiring_make(const cairn_plan *plan, wiring *made);
void wiring_clear(wiring *self);

/* NULL if there is no such stone. */
vertex *wiring_find(const wiring *self, const char *name);
/* The position after the cycle, or the lone stone, that starts at `first`. */
size_t wiring_group_end(const wiring *self, size_t first);

static inline bool edge_in_cycle(const edge *self)
{
    return self->from->cycle && self->from->cycle == self->to->cycle;
}

/* The node that a definition names, or NULL. */
const char *named_node(const outline *definition);

#endif
