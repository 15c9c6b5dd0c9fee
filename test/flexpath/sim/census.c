#include "test/flexpath/sim/census.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    RANKS_PER_HOST = 16,
    BLOCK_LENGTH = 64,
    SETTLING_STEPS = 2, /* after which a selection is known to repeat */
    STEADY_STEPS = 4,
};

/* Each has a second to itself, at whose end the network is quiet and the counts are read. */
typedef enum phase {
    OPENING,
    FIRST_STEP,
    SETTLING,
    STEADY,
    CLOSING,
} phase;

static const int steps_in[CLOSING] = {0, 1, SETTLING_STEPS, STEADY_STEPS};

typedef struct survey {
    census *counts;
    cm_time start;
    sim_job *publisher, *subscriber;
    sim_traffic (*before)[SIM_ROUTES]; /* by rank, with the publisher's first */
} survey;

static void must(cairn_status status)
{
    if (status != CAIRN_OK)
        sim_fail("%s", cairn_last_error());
}

static void await_phase(const survey *self, phase next, cm_time lead)
{
    cm_time left = self->start + next * CM_SECOND - lead - sim_now();

    if (left < 0)
        sim_fail("phase %d has taken over a second", next - 1);
    sim_sleep(left);
}

static void put_step(cairn_publisher *out, const cairn_group *group, int64_t step)
{
    size_t count = BLOCK_LENGTH, start = count * (size_t)group->rank;
    size_t shape = count * (size_t)group->size;
    int64_t cells[BLOCK_LENGTH];

    for (size_t i = 0; i < count; i++)
        cells[i] = (int64_t)(start + i) + step;
    must(cairn_begin_step(out, CAIRN_WAIT));
    must(cairn_put(out, "field", CAIRN_INT64, 1, &shape, &start, &count, cells));
    must(cairn_put_value(out, "time", CAIRN_INT64, &step));
    must(cairn_end_step(out));
}

static void publish(const cairn_group *group, void *arg)
{
    cairn_publisher *out;
    int64_t step = 0;

    must(cairn_publish("census", group, NULL, &out));
    for (phase now = FIRST_STEP; now < CLOSING; now++) {
        await_phase(arg, now, 0);
        for (int i = 0; i < steps_in[now]; i++) {
            put_step(out, group, step++);
            sim_sleep(CM_SECOND / (2 * steps_in[now]));
        }
    }
    await_phase(arg, CLOSING, 0);
    must(cairn_publisher_close(out));
}

static void subscribe(const cairn_group *group, void *arg)
{
    const census *counts = ((const survey *)arg)->counts;
    size_t count = BLOCK_LENGTH * (size_t)(counts->publishers / group->size);
    size_t start = count * (size_t)group->rank;
    int64_t *cells = malloc(count * sizeof *cells), step = 0, time;
    cairn_subscriber *in;
    cairn_status status;

    must(cells ? cairn_subscribe("census", group, NULL, &in) : cm_fail_memory());
    for (; (status = cairn_next_step(in, CAIRN_WAIT)) == CAIRN_OK; step++) {
        must(cairn_get(in, "field", CAIRN_INT64, 1, &start, &count, cells));
        must(cairn_get_value(in, "time", CAIRN_INT64, &time));
        for (size_t i = 0; i < count; i++) {
            if (cells[i] != (int64_t)(start + i) + step || time != step)
                sim_fail("step %" PRId64 " is wrong at %zu", step, start + i);
        }
    }
    if (status != CAIRN_END || step != 1 + SETTLING_STEPS + STEADY_STEPS)
        sim_fail("after %" PRId64 " steps: %s", step, cairn_last_error());
    must(cairn_subscriber_close(in));
    free(cells);
}

static sim_traffic traffic_of(const survey *self, int who, sim_route route)
{
    int publishers = self->counts->publishers;

    return who < publishers ? sim_traffic_of(self->publisher, who, route)
                            : sim_traffic_of(self->subscriber, who - publishers, route);
}

/* Adds what a rank has spent on a route in each step of this phase, and its connections. */
static void add_cost(const survey *self, int who, sim_route route, int steps, census_cost *cost)
{
    sim_traffic now = traffic_of(self, who, route), before = self->before[who][route];

    cost->messages += (double)(now.messages - before.messages) / steps;
    cost->bytes += (double)(now.bytes - before.bytes) / steps;
    cost->connections += (double)now.connections;
}

static census_cost cost_at(const survey *self, int who, int steps)
{
    census_cost cost = {0};

    for (sim_route route = 0; route < SIM_ROUTES; route++)
        add_cost(self, who, route, steps, &cost);
    return cost;
}

/* All that the last publisher rank exchanges with the subscriber is its one block. */
static census_cost cost_of_a_block(const survey *self, int steps)
{
    census_cost cost = {0};

    add_cost(self, self->counts->publishers - 1, SIM_ACROSS, steps, &cost);
    return cost;
}

static census_cost busiest(const survey *self, int steps)
{
    const census *counts = self->counts;
    census_cost most = {0}, block = cost_of_a_block(self, steps);

    for (int who = 0; who < counts->publishers + counts->subscribers; who++) {
        int blocks = who < counts->publishers ? 1 : counts->publishers / counts->subscribers;
        census_cost own = cost_at(self, who, steps);

        most.messages = CM_MAX(most.messages, own.messages - blocks * block.messages);
        most.bytes = CM_MAX(most.bytes, own.bytes - blocks * block.bytes);
        most.connections = CM_MAX(most.connections, own.connections - blocks * block.connections);
    }
    return most;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_bytes(const survey *self, int ranks)
{
    double *bytes = malloc((size_t)ranks * sizeof *bytes);

    must(bytes ? CAIRN_OK : cm_fail_memory());
    for (int who = 0; who < ranks; who++)
        bytes[who] = cost_at(self, who, 1).bytes;
    qsort(bytes, (size_t)ranks, sizeof *bytes, compare);

    double median = bytes[ranks / 2];

    free(bytes);
    return median;
}

static void read_counts(survey *self, phase ended)
{
    census *counts = self->counts;
    int ranks = counts->publishers + counts->subscribers;

    if (ended == OPENING) {
        counts->opening = busiest(self, 1);
        counts->median_opening_bytes = median_bytes(self, ranks);
    } else if (ended == FIRST_STEP) {
        counts->first_step = busiest(self, 1);
    } else if (ended == STEADY) {
        counts->step = busiest(self, STEADY_STEPS);
        counts->block = cost_of_a_block(self, STEADY_STEPS);
    }
    for (int who = 0; who < ranks; who++) {
        for (sim_route route = 0; route < SIM_ROUTES; route++)
            self->before[who][route] = traffic_of(self, who, route);
    }
}

static void direct(void *arg)
{
    survey *self = arg;
    int publishers = self->counts->publishers, subscribers = self->counts->subscribers;

    self->start = sim_now();
    self->publisher =
        sim_start("publisher", publishers, (sim_hosts){0, RANKS_PER_HOST}, publish, self);
    self->subscriber =
        sim_start("subscriber", subscribers, (sim_hosts){publishers, 1}, subscribe, self);
    for (phase now = OPENING; now < CLOSING; now++) {
        await_phase(self, now + 1, CM_MILLISECOND);
        read_counts(self, now);
    }
    sim_finish(self->publisher);
    sim_finish(self->subscriber);
}

const char *census_take(census *counts)
{
    static const sim_weather calm = {.latency = 20 * CM_MICROSECOND, .link_capacity = 128 << 10};
    size_t ranks = (size_t)counts->publishers + (size_t)counts->subscribers;
    survey self = {.counts = counts, .before = calloc(ranks, sizeof *self.before)};
    const char *failure = self.before ? sim_run(&calm, direct, &self).failure : "out of memory";

    counts->block_size = BLOCK_LENGTH * sizeof(int64_t);
    free(self.before);
    return failure;
}
