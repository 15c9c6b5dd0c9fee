#include "cm/tcp/gauge.h"

#include <math.h>

/* Acknowledgements come in lumps, so a measure takes some time and some bytes, or a long time. */
#define SHORTEST (10 * CM_MILLISECOND)
#define LONGEST (200 * CM_MILLISECOND)
#define FEWEST_BYTES (512 << 10)

#define DOUBLING (100 * CM_MILLISECOND)
#define GRACE (20 * CM_MILLISECOND) /* a link starves for a moment at the start of any step */
#define FASTEST 1e11

/* The less that compression saves, the less it costs to find out that the link needs it. */
static void rise(tcp_gauge *gauge, cm_time span)
{
    double saved = fmax(1 - gauge->kept, 0.1), doubling = (double)DOUBLING * saved * saved;

    gauge->estimate = fmin(gauge->estimate * exp2(fmin((double)span / doubling, 1)), FASTEST);
}

void tcp_gauge_full(tcp_gauge *gauge, tcp_reading now)
{
    tcp_reading *sum = &gauge->sum;

    if (gauge->full) {
        sum->at += now.at - gauge->last.at;
        sum->delivered += now.delivered - gauge->last.delivered;
        sum->held += now.held - gauge->last.held;
    }
    gauge->full = true;
    gauge->last = now;
    if (sum->at < (sum->delivered < FEWEST_BYTES ? LONGEST : SHORTEST) || sum->delivered == 0)
        return;
    gauge->measured = (double)sum->delivered / cm_seconds(sum->at);

    /* A peer that is busy expanding hides how much more the link could carry. */
    if (gauge->kept < 1 && sum->held > sum->at / 2) {
        rise(gauge, sum->at);
        gauge->estimate = fmax(gauge->estimate, gauge->measured);
    } else {
        gauge->estimate = gauge->measured;
        gauge->starved = 0;
    }
    *sum = (tcp_reading){0};
}

void tcp_gauge_starved(tcp_gauge *gauge, cm_time span)
{
    gauge->full = false;
    gauge->starved += span;
    if (gauge->starved > GRACE)
        rise(gauge, span);
}
