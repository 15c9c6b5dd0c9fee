/* Cairn's own drivers, written as a user would write them. Their tuning is a settings string. */
#ifndef BENCH_CAIRN_H
#define BENCH_CAIRN_H

#include "../harness/samples.h"
#include "../harness/trial.h"

#include <cairn/channel.h>

extern const bench_driver bench_cairn_channel, bench_cairn_events, bench_cairn_topics;
extern const bench_driver bench_cairn_records, bench_cairn_snippets, bench_cairn_stones;

static inline void bench_must(cairn_status status)
{
    if (status != CAIRN_OK)
        bench_fail("%s: %s", cairn_status_text(status), cairn_last_error());
}

/* Fails unless the data took the transport that the case is about. */
void bench_expect_transport(const bench_rank *rank, const char *transport);

/* It lasts as long as the process. */
cairn_type *bench_type(const bench_layout layout);

/* Every rank calls these. The first gives a subscriber the channel's name; its key is "far.key". */
const char *bench_open_gateway(bench_rank *rank);
void bench_close_gateway(bench_rank *rank);

/* The ranks of this rank's side. */
cairn_group bench_group(bench_rank *rank);

#endif
