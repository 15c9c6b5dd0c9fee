/* What every transport must do. A test learns its transport's limits from the descriptor, so a new
 * row of the table of transports is tested with no change here. */
#ifndef TEST_CM_CONFORMANCE_SUITE_H
#define TEST_CM_CONFORMANCE_SUITE_H

#include "test/cm/site.h"

/* Each runs its tests over every transport, and returns how many failed. */
int test_messages(const char *only);
int test_loans(const char *only);
int test_streams(const char *only);
int test_malformed_frames(const char *only);

/* The least bulk data that crosses by reference, unless it is needed at once. */
static inline size_t least_lent(const end *side)
{
    const cm_transport *transport = cm_stream_transport(side->stream);

    return CM_MAX(transport->inline_limit, transport->push ? transport->push_limit : 0) + 1;
}

#endif
