/* Publishing one channel's steps as another's, which is what recording and replaying both are. */
#ifndef TOOL_RELAY_H
#define TOOL_RELAY_H

#include <stdint.h>

typedef struct relay {
    const char *from, *from_settings;
    const char *to, *to_settings;
    uint64_t most; /* steps */
    double rate;   /* steps a second, or 0 for as fast as they come */
} relay;

/* Returns the exit status. The first SIGINT or SIGTERM ends it after a whole step. */
int relay_steps(const relay *job);

#endif
