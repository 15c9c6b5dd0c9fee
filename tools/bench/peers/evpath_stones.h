/* The part of EVPath's driver that runs in one process. */
#ifndef BENCH_EVPATH_STONES_H
#define BENCH_EVPATH_STONES_H

#include "../harness/task.h"

void bench_evpath_stones(bench_task *task);

#endif
