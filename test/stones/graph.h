/* Parts for graphs under test: two types, a sender, and a terminal that checks what it gets. */
#ifndef TEST_STONES_GRAPH_H
#define TEST_STONES_GRAPH_H

#include "test/cm/solo.h"

#include <cairn/stones.h>

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum {
    MAX_SOURCES = 8
};

/* Each source numbers its samples from 0, and their bytes are the pattern of that number. */
typedef struct sample {
    uint64_t source, index, size;
    const char *bytes;
} sample;

const cairn_type *sample_type(void);
/* A flat type: one uint64_t. */
const cairn_type *tick_type(void);

cairn_node *open_node(const char *settings);
const char *contact_of(cairn_node *node);
cairn_stone *new_split(cairn_node *node, const char *name);
cairn_stone *new_bridge(cairn_node *from, cairn_node *to, const char *target);
cairn_stone_info inspect(cairn_stone *stone);

cairn_status try_sample(cairn_stone *stone, size_t source, size_t index, size_t size,
                        double timeout);
/* Submits source 0's samples from `first` up to `end`. */
void submit_samples(cairn_stone *stone, size_t first, size_t end, size_t size);
/* Submits from `first` on until the stone has no room for a moment; returns the next index. */
size_t submit_until_full(cairn_stone *stone, size_t first, size_t size);
/* Runs MAX_SOURCES threads that each submit `count` samples of mixed sizes. */
void submit_from_threads(cairn_stone *stone, size_t count);

/* A terminal that fails the test unless each source's samples come whole, in order, and one at a
 * time. Zeroed, it only checks and counts. */
typedef struct sink {
    cairn_action *then; /* is called with each event, and with this sink */
    void *arg;
    atomic_bool blocked; /* its action waits until this is cleared */

    cairn_node *node;
    cairn_stone *stone;
    atomic_size_t count;
    atomic_bool acting;
    uint64_t next[MAX_SOURCES];
    const void *last_bytes;

    atomic_size_t hangups;
    size_t count_at_hangup;
    cairn_status ending;
    char why[1024];
} sink;

cairn_stone *sink_open(sink *self, cairn_node *node, const char *name);
/* Does the node's work until the count has reached `least`. */
void await_count(cairn_node *node, atomic_size_t *count, size_t least);
/* Waits for a sink's count, which must then be exact. */
void expect_samples(sink *self, size_t count);
/* For `then`: keeps the event in `*arg`, in place of the one before. */
void keep_latest(cairn_event *event, void *arg);

/* Two nodes, and a bridge from the near one to the sink "end" on the far one. */
typedef struct span {
    cairn_node *near, *far;
    cairn_stone *bridge;
    sink end;
} span;

void span_open(span *self, const char *settings);
void span_close(span *self);

#endif
