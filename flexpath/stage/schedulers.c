/* The schedulers of DataStager. Each is a row that a user's could be. */
#include "flexpath/stage/dispatch.h"

#include <math.h>

/* A phase may end early, and what has been asked for cannot be called back; so only this many
 * seconds' worth is on its way. */
#define MOST_AHEAD 0.006
#define CAUTION 0.8 /* of the rate */

#define BURST 0.01 /* seconds of a limited rate that may go at once */

enum {
    LEAST_READ = 32 << 10,
    FIRST_READ = 128 << 10, /* while the rate is not known */
};

/* A rank that is never calm for long enough is better drained now than when its buffer is full. */
static size_t allow_in_calm(void *arg, const cairn_read *read, const cairn_traffic *traffic,
                            double *retry)
{
    const fp_dispatcher *self = arg;

    if (isinf(read->calm) || read->restless >= self->patience)
        return read->size;
    *retry = fmin(*retry, traffic->now + self->patience - read->restless);
    if (traffic->rate == 0)
        return read->calm > 0 && traffic->reads < 2 ? FIRST_READ : 0;

    double ahead = fmax(traffic->rate * MOST_AHEAD, 2 * FIRST_READ), out = (double)traffic->bytes;
    double size = fmin(fmin(ahead / 3, ahead - out), read->calm * traffic->rate * CAUTION - out);

    return size >= fmin(LEAST_READ, (double)read->size) ? (size_t)size : 0;
}

// NOLINTBEGIN(readability-non-const-parameter): the interface lets each write to `retry`.
static size_t allow_in_order(void *arg, const cairn_read *read, const cairn_traffic *traffic,
                             double *retry)
{
    (void)arg, (void)traffic, (void)retry;
    return read->is_in_order ? read->size : 0;
}

static size_t allow_few(void *arg, const cairn_read *read, const cairn_traffic *traffic,
                        double *retry)
{
    (void)retry;
    return traffic->reads < ((const fp_dispatcher *)arg)->most_reads ? read->size : 0;
}
// NOLINTEND(readability-non-const-parameter)

static size_t allow_at_rate(void *arg, const cairn_read *read, const cairn_traffic *traffic,
                            double *retry)
{
    const fp_dispatcher *self = arg;

    if (traffic->now >= self->paid_until)
        return (size_t)fmin(ceil(self->most_rate * BURST), (double)read->size);
    *retry = fmin(*retry, self->paid_until);
    return 0;
}

static void pay(void *arg, const cairn_read *read, const cairn_traffic *traffic)
{
    fp_dispatcher *self = arg;

    self->paid_until =
        fmax(self->paid_until, traffic->now - BURST) + (double)read->size / self->most_rate;
}

static double by_channel(void *arg, const cairn_read *read)
{
    (void)arg;
    return read->priority;
}

cairn_status fp_stack_schedulers(fp_dispatcher *self, const cairn_staging *staging)
{
    const struct {
        bool wanted;
        cairn_scheduler scheduler;
    } table[] = {
        {staging->in_order || staging->order_by, {"in-order", .allow = allow_in_order}},
        {staging->most_reads > 0, {"reads", allow_few, .arg = self}},
        {staging->most_rate > 0, {"rate", allow_at_rate, .started = pay, .arg = self}},
        {staging->phase_aware, {"phase-aware", allow_in_calm, .arg = self}},
        {true, {"priority", .priority = by_channel}},
    };

    self->most_reads = staging->most_reads;
    self->most_rate = staging->most_rate;
    for (size_t i = 0; i < CM_COUNT(table); i++) {
        if (table[i].wanted)
            CM_TRY(CM_PUSH(&self->stack, table[i].scheduler));
    }
    for (size_t i = 0; i < staging->scheduler_count; i++)
        CM_TRY(CM_PUSH(&self->stack, staging->schedulers[i]));
    return CAIRN_OK;
}
