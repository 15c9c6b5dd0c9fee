/* Drawing a plot from its seed, and directing it. */
#include "test/flexpath/sim/plot.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define PICK(...)                                                                                  \
    ((const int64_t[]){__VA_ARGS__})[sim_random(CM_COUNT(((const int64_t[]){__VA_ARGS__})))]

/* The publisher's patience, and then some. */
#define STALL(self) (5 * (self)->patience / 2)
/* All that was sent this long ago has arrived. */
#define DRAIN(self) (1000 * (self)->weather.latency)

/* Most sides are small, and some have a tree of three levels. */
static int some_ranks(void)
{
    return 1 + (int)sim_random((uint64_t)PICK(1, 3, 3, 7, 7, MAX_SUBSCRIBER_RANKS));
}

static sim_hosts some_hosts(void)
{
    return (sim_hosts){(int)PICK(0, 0, 1, 100), (int)PICK(1, 3, 100)};
}

int plot_count(const plot *self, seat_kind kind)
{
    int count = 0;

    for (int i = 0; i < self->seat_count; i++)
        count += self->seats[i].kind == kind;
    return count;
}

/* About how long the publisher takes if nothing holds it up. */
static cm_time duration(const plot *self)
{
    return (cm_time)(self->script.steps + 1) * self->pace + 50 * self->weather.latency;
}

static void draw_seat(plot *self, seat *place, seat_kind kind, const char *share)
{
    static const char *const flows[] = {"latest", "drop-oldest", "all"};
    const char *flow = flows[sim_random(CM_COUNT(flows))];

    *place = (seat){self, kind, .every = 1, .mishaps = (int)PICK(0, 0, 1, 1, 2, 4)};
    place->wants = (appetite)PICK(EVERYTHING, EVERYTHING, SOME_NAMES, A_BOX);
    place->arrival = sim_one_in(2) ? 0 : sim_random_span(4 * duration(self));
    if (kind == LOSSY && (flow[0] == 'a' || sim_one_in(3)))
        place->every = 2 + sim_random(4);
    if (kind == LOSSY)
        snprintf(place->terms, sizeof place->terms, "flow=%s every=%" PRIu64, flow, place->every);
    else if (kind == NAMED)
        snprintf(place->terms, sizeof place->terms, "subscription=s%td", place - self->seats);
    else if (kind == WORKER)
        snprintf(place->terms, sizeof place->terms, "share=%s", share);
    else if (kind == LOOKER)
        snprintf(place->terms, sizeof place->terms, "look=on");
}

/* In half of all plots the seats are of one kind, since more is promised then. */
static void draw_seats(plot *self)
{
    const char *share = sim_one_in(2) ? "round-robin" : "on-demand";
    seat_kind kind = (seat_kind)PICK(PLAIN, NAMED, WORKER, LOSSY);
    bool mixed = sim_one_in(2);

    self->seat_count = (int)PICK(1, 1, 2, 2, 3, 4, MAX_SEATS);
    for (int i = 0; i < self->seat_count; i++) {
        draw_seat(self, &self->seats[i], kind, share);
        if (mixed)
            kind = (seat_kind)PICK(PLAIN, NAMED, WORKER, WORKER, LOSSY, LOOKER);
    }
    self->expected = sim_one_in(2) ? 1 : (uint64_t)(self->seat_count - plot_count(self, LOOKER));
}

static void draw_script(script *drawn)
{
    drawn->salt = sim_random(UINT64_MAX);
    drawn->ranks = some_ranks();
    drawn->first = (uint64_t)PICK(0, 0, 0, 500);
    drawn->steps = sim_random((uint64_t)PICK(4, 16, 16, MAX_STEPS) + 1);
    drawn->longest = (size_t)PICK(4, 4, 400, 2500, 8000);
    drawn->box_start = sim_random(drawn->longest * (size_t)drawn->ranks / 2);
    drawn->box_length = MAX_SUBSCRIBER_RANKS + sim_random(drawn->longest * (size_t)drawn->ranks);
    drawn->epoch = (uint64_t)PICK(1, 2, 5, 1000);
    drawn->stage = (uint64_t)PICK(1, 4, 1000);
    drawn->late_step = drawn->first + 1 + sim_random(drawn->steps + 1);
}

static void draw(plot *self)
{
    draw_script(&self->script);
    self->budget = (uint64_t)PICK(0, 16 << 10, 128 << 10, 256 << 20);
    self->window = (uint64_t)PICK(4 << 10, 32 << 10, 4 << 20);
    self->patience = PICK(20 * CM_MILLISECOND, 5 * CM_SECOND);
    self->pace = PICK(0, CM_MILLISECOND, 30 * CM_MILLISECOND);
    self->arrival = sim_random_span(10 * CM_MILLISECOND);
    self->keeps = sim_one_in(6);
    self->discards = !self->keeps && sim_one_in(5);
    self->evicts = sim_one_in(8);
    self->stops = (int)PICK(0, 0, 1, 3);
    self->downfall =
        sim_one_in(4) ? (downfall)PICK(KILLED, KILLED, ABORTED, CUT_SHORT) : NO_DOWNFALL;
    self->victim = (int)sim_random((uint64_t)self->script.ranks);
    self->fatal_step = self->script.first + sim_random(self->script.steps + 1);
    self->in_lockstep = self->downfall == NO_DOWNFALL && sim_one_in(2);
    self->log_limit = NO_LOG_LIMIT;
    /* A full log needs somebody who will read it all. */
    if (!self->keeps && !self->evicts && self->downfall != CUT_SHORT && sim_one_in(5))
        self->log_limit = 32 << 10;
    draw_seats(self);
}

static visit *start_visit(seat *place, bool leaves)
{
    plot *self = place->plot;
    visit *guest = &self->visits[self->visit_count++];

    *guest = (visit){place, .stay = SIZE_MAX, .seek_turn = SIZE_MAX};
    guest->ranks = some_ranks();
    guest->pace = PICK(0, CM_MILLISECOND, 30 * CM_MILLISECOND);
    guest->restless = sim_one_in(3);
    guest->finish_last = sim_one_in(2);
    if (self->keeps && place->kind == PLAIN && sim_one_in(2)) {
        guest->seek_turn = sim_random(self->script.steps + 1);
        guest->sought = self->script.first + sim_random(self->script.steps + 1);
    }
    if (leaves)
        guest->stay = sim_random(self->script.steps / 2 + 1);
    snprintf(guest->name, sizeof guest->name, "visit %td.%d", place - self->seats,
             self->visit_count - 1);
    guest->job = sim_start(guest->name, guest->ranks, some_hosts(), act_subscriber, guest);
    return guest;
}

/* Sleeps until a moment at random in the visit: while it opens, or near one of its turns. */
static void await_moment(const visit *guest)
{
    const plot *self = guest->seat->plot;
    size_t turns = sim_random(self->script.steps / 2 + 1);

    for (cm_time nap = 0; guest->turn_count < turns && !sim_has_ended(guest->job);) {
        nap += nap / 8 + self->weather.latency;
        sim_sleep(nap);
    }
    sim_sleep(sim_random_span(guest->pace + 20 * self->weather.latency));
}

static void stall(visit *guest)
{
    await_moment(guest);
    guest->stalled = true;
    sim_stop(guest->job, (int)sim_random((uint64_t)guest->ranks),
             sim_one_in(2) ? STALL(guest->seat->plot) : sim_random_span(CM_SECOND));
}

static void kill_ranks(visit *guest)
{
    int victim = (int)sim_random((uint64_t)guest->ranks);
    bool all = sim_one_in(3);

    await_moment(guest);
    for (int rank = 0; rank < guest->ranks; rank++) {
        if (all || rank == victim)
            guest->killed |= sim_kill(guest->job, rank);
    }
}

/* Its successor comes while it is still there. */
static void supersede(visit *guest)
{
    stall(guest);
    if (guest->turn_count == 0)
        return;
    guest->superseded = true;

    visit *successor = start_visit(guest->seat, false);

    successor->superseded = true;
    sim_finish(successor->job);
}

typedef enum mishap {
    NO_MISHAP,
    LEAVING,
    DEATH,
    RIVAL,
    SIGNAL,
} mishap;

static void host_visit(seat *place, mishap fate)
{
    const plot *self = place->plot;
    visit *guest = start_visit(place, fate == LEAVING);

    guest->heeds_signals = fate == SIGNAL && self->stops == 0;
    if (guest->heeds_signals) {
        await_moment(guest);
        guest->signalled = true;
    } else if (sim_one_in(3)) {
        stall(guest);
    }
    if (fate == DEATH)
        kill_ranks(guest);
    if (fate == RIVAL && place->kind == NAMED)
        supersede(guest);
    sim_finish(guest->job);
    if (fate == LEAVING && sim_one_in(2))
        return;
    sim_sleep(fate == DEATH ? 0 : DRAIN(self));
    guest->is_settled = guest->is_from_log || (self->stops == 0 && !self->is_closing);
}

static void usher(const cairn_group *group, void *arg)
{
    seat *place = arg;

    (void)group;
    sim_sleep(place->arrival);
    for (int i = 0; i < place->mishaps; i++) {
        host_visit(place, (mishap)PICK(LEAVING, LEAVING, DEATH, DEATH, RIVAL, SIGNAL));
        sim_sleep(sim_random_span(duration(place->plot)));
    }
    host_visit(place, NO_MISHAP);
}

static void trouble_publisher(plot *self)
{
    for (int i = 0; i < self->stops; i++) {
        sim_sleep(sim_random_span(duration(self)));
        sim_stop(self->publisher, (int)sim_random((uint64_t)self->script.ranks),
                 sim_random_span(STALL(self)));
    }
    if (self->downfall != KILLED)
        return;
    sim_sleep(sim_random_span(4 * duration(self)) + sim_random_span(4 * duration(self)));

    bool all = sim_one_in(4);

    for (int rank = 0; rank < self->script.ranks; rank++) {
        if (all || rank == self->victim)
            self->has_fallen |= sim_kill(self->publisher, rank);
    }
}

/* In the end each seat that loses nothing is visited once more, for whatever is left in the log. */
static void direct(void *arg)
{
    plot *self = arg;

    draw(self);
    for (seat *place = self->seats; place < self->seats + self->seat_count; place++)
        place->usher = sim_start("usher", 1, (sim_hosts){0, 1}, usher, place);
    sim_sleep(self->arrival);
    self->publisher = sim_start("publisher", self->script.ranks, some_hosts(), act_publisher, self);
    trouble_publisher(self);
    sim_finish(self->publisher);
    for (seat *place = self->seats; place < self->seats + self->seat_count; place++)
        sim_finish(place->usher);
    for (seat *place = self->seats; place < self->seats + self->seat_count; place++) {
        if (place->kind < LOSSY)
            sim_finish(start_visit(place, false)->job);
    }
    judge_run(self);
}

sim_outcome plot_play(uint64_t seed, bool trace)
{
    static const cm_time latencies[] = {10 * CM_MICROSECOND, 100 * CM_MICROSECOND, CM_MILLISECOND};
    static const size_t capacities[] = {2 << 10, 16 << 10, 128 << 10};
    static plot self;

    self = (plot){.weather = {seed, latencies[seed % 3], capacities[seed / 3 % 3],
                              .preempt = seed % 2, .trace = trace}};
    return sim_run(&self.weather, direct, &self);
}
