/* What a gateway says. Anyone can knock at its port, so each topic has only so many lines. */
#include "flexpath/gateway/gateway.h"

#include "cm/base/log.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#define PERIOD (60 * CM_SECOND)

static const struct {
    uint64_t allowance;
    const char *about;
} topics[FP_TOPICS] = {
    [FP_SAY_SOURCE] = {100, "the link between the sites"},
    [FP_SAY_GUESTS] = {200, "comings and goings"},
    [FP_SAY_REFUSALS] = {30, "refusals"},
    [FP_SAY_STRANGERS] = {3, "connections that proved no key"},
};

static void say(const fp_reporter *reporter, const char *line)
{
    if (reporter->report)
        reporter->report(line, reporter->arg);
    else
        cm_say("%s", line);
}

void fp_report_sum_up(fp_reporter *reporter)
{
    char line[128];

    cm_timer_stop(&reporter->period);
    for (size_t i = 0; i < FP_TOPICS; i++) {
        if (reporter->lines[i] > topics[i].allowance) {
            snprintf(line, sizeof line, "left out %" PRIu64 " more lines about %s",
                     reporter->lines[i] - topics[i].allowance, topics[i].about);
            say(reporter, line);
        }
        reporter->lines[i] = 0;
    }
}

static void end_period(cm_timer *timer)
{
    fp_report_sum_up(CM_OWNER(timer, fp_reporter, period));
}

void fp_report(fp_reporter *reporter, fp_topic topic, const char *format, ...)
{
    char line[2 * CM_ERROR_MAX];
    va_list args;

    reporter->period.fire = end_period;
    if (!cm_listed(&reporter->period.link))
        cm_timer_start(reporter->loop, &reporter->period, cm_now() + PERIOD);
    if (++reporter->lines[topic] > topics[topic].allowance)
        return;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    /* Guests choose some of these words. */
    for (char *c = line; *c; c++) {
        if ((unsigned char)*c < ' ')
            *c = '?';
    }
    say(reporter, line);
}
