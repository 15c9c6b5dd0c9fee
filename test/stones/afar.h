/* Nodes in other processes, which only do what they are asked. */
#ifndef TEST_STONES_AFAR_H
#define TEST_STONES_AFAR_H

#include "test/stones/graph.h"

#include <cairn/remote.h>

/* Passes on each sample while its own count agrees with the sample's index. */
#define COUNTING "static uint64_t next; return input.index == next++;"
#define COUNTER "{input: sample, filter: '" COUNTING "'}"
#define ALL "{input: sample, filter: 'return 1;'}"

typedef struct peer {
    job *process;
    const char *settings;
    char contact[1024];
    atomic_bool up, dismissed;
    cairn_status closed;
} peer;

/* Call it before this process has threads. The node's host is that of new_host(false). */
peer *peer_start(const char *settings);
/* Has it close its node, and gives the status of that. */
cairn_status peer_finish(peer *self);

/* It has the types of graph.h and `struct total { uint64_t n; }`, and the function `twice`; and if
 * it is `rich`, the function `thrice`. */
cairn_host *new_host(bool rich);
/* `output` may be NULL. */
cairn_stone *define(cairn_node *node, const char *name, const char *definition,
                    cairn_stone *output);
cairn_remote *open_remote(const char *contact);
/* The far stone's numbers, and its kind; its other texts are NULL. The kind is empty if there is
 * none of that name, and lasts until the next call. */
cairn_stone_report look_up(cairn_remote *remote, const char *stone);

/* This process's node, with a sink, and two other processes. */
typedef struct world {
    peer *a, *b;
    cairn_host *host;
    cairn_node *home;
    sink end;
} world;

void open_world(world *self, const char *settings);
/* The sink must then have had that many. A peer that has gone already is NULL. */
void close_world(world *self, size_t samples);

/* A thread that submits one source's samples, as far as `allowed` lets it. */
typedef struct pump {
    cairn_stone *stone;
    size_t source, count, size;
    atomic_size_t allowed, sent;
    pthread_t thread;
} pump;

void pump_start(pump *self);
/* Allows the rest, and waits for that. */
void pump_finish(pump *self);

#endif
