/* A peer's program runs one trial and prints its figure: PROGRAM SUITE CASE SECONDS [WORD]...
 * It is the harness, one peer's driver, and the `main` of either forked.c or launched.c. The words
 * are the driver's tuning. */
#ifndef BENCH_PEER_H
#define BENCH_PEER_H

#include "../harness/trial.h"

extern const bench_driver bench_peer;

bench_trial bench_peer_trial(int argc, char **argv);
const char *bench_peer_word(const bench_rank *rank, size_t index);

#endif
