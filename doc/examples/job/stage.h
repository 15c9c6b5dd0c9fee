/* The loop of a parallel program in the middle of a pipeline. */
#ifndef EXAMPLE_STAGE_H
#define EXAMPLE_STAGE_H

#include <cairn/channel.h>

/* Reads the current step of `in`, and publishes what comes of it. */
typedef void stage_step(cairn_subscriber *in, cairn_publisher *out, void *arg);

/* Publishes the channel `to`, calls `step` for each step of `in`, closes both, and returns the exit
 * status. If the publisher of `in` dies, the subscribers of `to` get an error too. */
int run_stage(cairn_subscriber *in, const char *to, stage_step *step, void *arg);

#endif
