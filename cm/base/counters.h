/* What a node counts. */
#ifndef CM_COUNTERS_H
#define CM_COUNTERS_H

#include <stdint.h>

#define CM_COUNTERS(X)                                                                             \
    X(connections_made)                                                                            \
    X(connections_refused)                                                                         \
    X(messages_sent)                                                                               \
    X(messages_received)                                                                           \
    X(bytes_sent)                                                                                  \
    X(bytes_received)                                                                              \
    X(bytes_lent)                                                                                  \
    X(bytes_before_codec)                                                                          \
    X(bytes_after_codec)                                                                           \
    X(types_sent)                                                                                  \
    X(types_received)                                                                              \
    X(events_undeliverable)                                                                        \
    X(events_spilled)                                                                              \
    X(snippet_faults)                                                                              \
    X(segments_made)                                                                               \
    X(sleeps)

typedef struct cm_counters {
#define CM_COUNTER_MEMBER(name) uint64_t name;
    CM_COUNTERS(CM_COUNTER_MEMBER)
#undef CM_COUNTER_MEMBER
} cm_counters;

#endif
