/* EVPath's stopwatch. */
#ifndef CHR_TIME_H
#define CHR_TIME_H

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* An instant on the monotonic clock, or a span. */
typedef struct chr_time {
    long long nanoseconds;
} chr_time;

void chr_get_time(chr_time *now);
/* Stopping turns the instant of the start into the span since. */
void chr_timer_start(chr_time *timer);
void chr_timer_stop(chr_time *timer);
void chr_timer_sum(chr_time *sum, chr_time *a, chr_time *b);
void chr_timer_diff(chr_time *difference, chr_time *later, chr_time *earlier);
int chr_timer_eq_zero(chr_time *span);

double chr_time_to_nanosecs(chr_time *span);
double chr_time_to_microsecs(chr_time *span);
double chr_time_to_millisecs(chr_time *span);
double chr_time_to_secs(chr_time *span);
/* In seconds. */
double chr_approx_resolution(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
