#include <chr_time.h>

#include <time.h>

static long long nanoseconds_of(struct timespec time)
{
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

void chr_get_time(chr_time *now)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    now->nanoseconds = nanoseconds_of(time);
}

void chr_timer_start(chr_time *timer)
{
    chr_get_time(timer);
}

void chr_timer_stop(chr_time *timer)
{
    chr_time now;

    chr_get_time(&now);
    chr_timer_diff(timer, &now, timer);
}

void chr_timer_sum(chr_time *sum, chr_time *a, chr_time *b)
{
    sum->nanoseconds = a->nanoseconds + b->nanoseconds;
}

void chr_timer_diff(chr_time *difference, chr_time *later, chr_time *earlier)
{
    difference->nanoseconds = later->nanoseconds - earlier->nanoseconds;
}

int chr_timer_eq_zero(chr_time *span)
{
    return span->nanoseconds == 0;
}

double chr_time_to_nanosecs(chr_time *span)
{
    return (double)span->nanoseconds;
}

double chr_time_to_microsecs(chr_time *span)
{
    return chr_time_to_nanosecs(span) / 1e3;
}

double chr_time_to_millisecs(chr_time *span)
{
    return chr_time_to_nanosecs(span) / 1e6;
}

double chr_time_to_secs(chr_time *span)
{
    return chr_time_to_nanosecs(span) / 1e9;
}

double chr_approx_resolution(void)
{
    struct timespec step;

    clock_getres(CLOCK_MONOTONIC, &step);
    return chr_time_to_secs(&(chr_time){nanoseconds_of(step)});
}
