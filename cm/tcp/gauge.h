/* A link's bandwidth, as its sender can know it. That is measured only while the link is
 * full. While compression keeps the link from filling, the estimate rises instead, until a lighter
 * codec fills it again: so a link that has become faster is noticed. */
#ifndef CM_GAUGE_H
#define CM_GAUGE_H

#include "cm/base/clock.h"

#include <stdbool.h>

/* The kernel's totals for a socket. */
typedef struct tcp_reading {
    cm_time at;
    uint64_t delivered;
    cm_time held; /* by the peer's window */
} tcp_reading;

/* Zeroed, it knows nothing. Rates are in bytes a second. */
typedef struct tcp_gauge {
    double measured, estimate;
    double kept;     /* the share of its raw size that the last chunk had; 0 after a pause */
    cm_time starved; /* since it was last measured */
    bool full;       /* since `last` */
    tcp_reading last, sum;
} tcp_gauge;

/* The socket has refused data. */
void tcp_gauge_full(tcp_gauge *gauge, tcp_reading now);
/* It has taken all that was ready, and then waited this long for the press. */
void tcp_gauge_starved(tcp_gauge *gauge, cm_time span);

static inline void tcp_gauge_idle(tcp_gauge *gauge)
{
    gauge->full = false;
    gauge->kept = 0;
}

#endif
