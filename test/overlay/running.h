/* Overlays under test. The node "near" submits numbered events to the source "in", and the handler
 * "out" checks them, wherever it is. Each node is a process, and so is whatever steers. */
#ifndef TEST_OVERLAY_RUNNING_H
#define TEST_OVERLAY_RUNNING_H

#include "test/support/ranks.h"

#include <cairn/overlay.h>

#include <stdatomic.h>

#define OVERLAY "o.yaml"
#define TYPES "types: 'struct item { long index, count, version; };'\n"

typedef struct item {
    long index, count, version;
} item;

typedef struct ledger {
    atomic_long allowed, total; /* "near" submits up to the one, and ends at the other */
    atomic_long sent, received;
    atomic_long next;    /* the index that "out" expects */
    atomic_long version; /* of the last event */
    atomic_long changes; /* of version, from one event to the next */
    atomic_bool counted; /* each event's count must be its index */
    atomic_bool any_order, gaps, blocked;
    atomic_int failures; /* that nodes have been told of */
} ledger;

extern ledger *books;

/* Writes the overlay's file, and starts the books. */
void write_overlay(const char *text, long total);

/* It runs until the overlay is over, and must then leave with CAIRN_OK. */
job *start_node(const char *name);
job *start_node_ending(const char *name, cairn_status status);
/* Waits until that many nodes have joined, in all. */
void await_joins(int count);
/* Lets "near" go on to `count`, and waits for "out" to get that far. */
void pour_until(long count);

/* Runs a function in a process of its own. */
void steer(void (*run)(void));
/* These are for that process. The first gives the sentences on what has changed. */
const char *deploy_text(const char *text, cairn_status status, double timeout);
void deploy_and_free(cairn_plan *plan);
cairn_plan *plan_in_force(void);
/* Valid until the next call. */
const cairn_stone_report *report_on(const char *stone);
cairn_node_state state_of(const char *node);

#endif
