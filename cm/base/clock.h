/* Time, in nanoseconds on the monotonic clock. */
#ifndef CM_CLOCK_H
#define CM_CLOCK_H

#include <stdint.h>
#include <time.h>

typedef int64_t cm_time;

#define CM_MICROSECOND ((cm_time)1000)
#define CM_MILLISECOND (1000 * CM_MICROSECOND)
#define CM_SECOND (1000 * CM_MILLISECOND)
#define CM_FOREVER INT64_MAX

static inline cm_time cm_read_clock(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * CM_SECOND + now.tv_nsec;
}

static inline cm_time cm_now(void)
{
    return cm_read_clock(CLOCK_MONOTONIC);
}

/* What this thread has used. */
static inline cm_time cm_processor_time(void)
{
    return cm_read_clock(CLOCK_THREAD_CPUTIME_ID);
}

static inline cm_time cm_after(cm_time start, cm_time span)
{
    return span >= CM_FOREVER - start ? CM_FOREVER : start + span;
}

static inline double cm_seconds(cm_time span)
{
    return (double)span / (double)CM_SECOND;
}

/* A user's timeout; a negative one means `fallback`. */
static inline cm_time cm_timeout(double seconds, cm_time fallback)
{
    if (seconds < 0)
        return fallback;
    return seconds < 9e9 ? (cm_time)(seconds * (double)CM_SECOND) : CM_FOREVER;
}

static inline struct timespec cm_timespec(cm_time time)
{
    return (struct timespec){.tv_sec = time / CM_SECOND, .tv_nsec = time % CM_SECOND};
}

/* How much comes in `interval`, if `amount` came in `span`. */
static inline uint64_t cm_per(uint64_t amount, cm_time span, cm_time interval)
{
    return (uint64_t)((double)amount * (double)interval / (double)span);
}

#endif
