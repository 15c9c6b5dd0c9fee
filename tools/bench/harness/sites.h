/* The two sites of the wan suite: network namespaces that sites.py has made, and joined only to
 * each other. A trial starts in the near one, and its subscribers move to the far one. */
#ifndef BENCH_SITES_H
#define BENCH_SITES_H

#include "trial.h"

/* Fails unless there are such sites, since their addresses mean nothing anywhere else. */
void bench_enter_site(const bench_rank *rank);
/* Of one end of the case's link; or loopback, if it has none. */
const char *bench_address(const bench_case *test, bool far);

static inline bool bench_is_long(const bench_case *test)
{
    return test->link && test->link != BENCH_OPEN;
}

/* Keeps a publisher from making a backlog that would take long to drain. */
void bench_hold_back(const bench_rank *rank);

#endif
