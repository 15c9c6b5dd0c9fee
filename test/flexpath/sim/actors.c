/* The programs that a plot's ranks run. */
#include "test/flexpath/sim/plot.h"

#include <cairn/monitor.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Seconds in which a subscriber looks for a run more than once. */
#define SEARCH 0.25

enum {
    FRUITLESS_SEARCHES = 3, /* after which no run is to be found */
    EVICTIONS_PER_RUN = 2,
};

/* Many waits time out, and are tried again. */
static double some_timeout(cm_time waited)
{
    return cm_seconds(waited / 2 + sim_random_span(CM_SECOND));
}

static void note_progress(cm_time since)
{
    if (sim_now() - since > LONGEST_WAIT && !sim_is_ghost())
        sim_fail("it hangs: %s", cairn_last_error());
}

static cairn_status begin_step(const plot *self, cairn_publisher *out)
{
    int lossless = plot_count(self, PLAIN) + plot_count(self, NAMED) + plot_count(self, WORKER);
    cm_time start = sim_now();
    cairn_status status;

    if (lossless == 0 && self->log_limit == NO_LOG_LIMIT)
        return cairn_begin_step(out, 0);
    do {
        note_progress(start);
        status = cairn_begin_step(out, some_timeout(sim_now() - start));
        if (status == CAIRN_LIMIT && self->log_limit < NO_LOG_LIMIT) {
            sim_sleep(sim_random_span(CM_SECOND));
            status = CAIRN_TIMED_OUT;
        }
    } while (status == CAIRN_TIMED_OUT && !sim_is_ghost());
    return status;
}

static cairn_status evict(const plot *self, cairn_publisher *out)
{
    uint64_t id = 1 + sim_random((uint64_t)self->visit_count + 1);

    sim_note("evicts subscriber %" PRIu64, id);

    cairn_status status = cairn_evict(out, id, "it is in the way");

    return status == CAIRN_NOT_FOUND ? CAIRN_OK : status;
}

static cairn_status publish_step(plot *self, cairn_publisher *out, const cairn_group *group,
                                 uint64_t step)
{
    uint64_t chances = self->script.steps * (uint64_t)group->size;

    sim_sleep(sim_random_span(self->pace));
    if (self->in_lockstep)
        group->broadcast(group->context, &(char){0}, 1);
    if (self->evicts && sim_random(chances) < EVICTIONS_PER_RUN)
        CM_TRY(evict(self, out));
    CM_TRY(begin_step(self, out));
    CM_TRY(script_put(&self->script, out, group->rank, step));
    sim_sleep(sim_random_span(self->pace / 4));
    sim_note("publishes step %" PRIu64, step);
    return cairn_end_step(out);
}

static void expect_of_publisher(const plot *self, cairn_status status)
{
    if (status != CAIRN_OK && !sim_is_ghost() &&
        (!self->has_fallen || status == CAIRN_TIMED_OUT || status == CAIRN_CORRUPT))
        sim_fail("%s: %s", cairn_status_text(status), cairn_last_error());
}

void act_publisher(const cairn_group *group, void *arg)
{
    plot *self = arg;
    bool quits = group->rank == self->victim && self->downfall > KILLED;
    uint64_t end = quits ? self->fatal_step : plot_end(self);
    cairn_publisher *out;
    char settings[256];

    snprintf(settings, sizeof settings,
             "budget=%" PRIu64 " log_limit=%" PRIu64 " window=%" PRIu64 " subscribers=%" PRIu64
             " first_step=%" PRIu64 " patience=%gs timeout=%gs keep=%s unwatched=%s",
             self->budget, self->log_limit, self->window, self->expected, self->script.first,
             cm_seconds(self->patience), cm_seconds(LONGEST_WAIT), self->keeps ? "on" : "off",
             self->discards ? "discard" : "keep");
    if (group->rank == 0)
        sim_note("%d ranks, %" PRIu64 " steps, %s", group->size, self->script.steps, settings);

    cairn_status status = cairn_publish(CHANNEL, group, settings, &out);

    for (uint64_t step = self->script.first; step < end && !status && !sim_is_ghost(); step++)
        status = publish_step(self, out, group, step);
    expect_of_publisher(self, status);
    sim_sleep(sim_random_span(self->pace));
    self->is_closing = true;
    self->has_fallen |= quits;
    sim_note("%s", quits && self->downfall == ABORTED ? "aborts" : "closes");
    expect_of_publisher(self, quits && self->downfall == ABORTED
                                  ? cairn_publisher_abort(out, "its solver has diverged")
                                  : cairn_publisher_close(out));
    sim_note("has closed");
}

/* The root can tell that it has found no run by what it says that it waits for. */
static cairn_status next_step(visit *guest, cairn_subscriber *in, int rank, bool seeks)
{
    const plot *self = guest->seat->plot;
    cm_time start = sim_now();

    if (seeks)
        sim_note("seeks step %" PRIu64, guest->sought);
    for (int searches = 0;; note_progress(start)) {
        bool is_over = self->publisher && sim_has_ended(self->publisher);
        double timeout = is_over || guest->heeds_signals ? SEARCH : some_timeout(sim_now() - start);
        cairn_status status =
            seeks ? cairn_seek_step(in, guest->sought, timeout) : cairn_next_step(in, timeout);

        if (status != CAIRN_TIMED_OUT || sim_is_ghost() || guest->signalled)
            return status;
        searches += rank == 0 && is_over && strstr(cairn_last_error(), "to write");
        if (searches == FRUITLESS_SEARCHES) {
            guest->is_owed_all = judge_is_owed_all(guest);
            guest->found_no_run = true;
        }
        if (guest->found_no_run)
            return status;
    }
}

/* After a seek that is refused, it goes on from where it was. */
static cairn_status read_step(visit *guest, cairn_subscriber *in, size_t index, reading *reader)
{
    bool seeks = index == guest->seek_turn;
    cairn_status status = next_step(guest, in, reader->rank, seeks);
    cairn_step_info step;

    if (seeks && status == CAIRN_NOT_FOUND) {
        seeks = false;
        status = next_step(guest, in, reader->rank, seeks);
    }
    CM_TRY(sim_is_ghost() ? CAIRN_END : status);
    CM_TRY(cairn_inquire_step(in, &step));
    sim_note("has step %" PRIu64 " by %s", step.number, step.transport);
    judge_turn(guest, index, &step, seeks);
    sim_sleep(sim_random_span(guest->pace));
    CM_TRY(script_check(&guest->seat->plot->script, in, step.number, reader));
    judge_heritage(guest, step.number, reader);
    sim_sleep(sim_random_span(guest->pace));
    return CAIRN_OK;
}

/* A step is finished by the call for the next, unless by a call of its own. */
static cairn_status follow(visit *guest, cairn_subscriber *in, reading *reader, size_t *turns)
{
    while (!sim_is_ghost() && !guest->signalled) {
        bool is_last = *turns == guest->stay;

        CM_TRY(read_step(guest, in, *turns, reader));
        if (is_last && !guest->finish_last)
            break;
        guest->turns[(*turns)++].finishers++;
        if (is_last || guest->signalled || sim_one_in(2))
            CM_TRY(cairn_finish_step(in));
        if (is_last)
            break;
    }
    return CAIRN_OK;
}

void act_subscriber(const cairn_group *group, void *arg)
{
    visit *guest = arg;
    ending *own = &guest->endings[group->rank];
    reading reader = {group->rank, group->size, guest->seat->wants, .restless = guest->restless};
    cairn_subscriber *in;
    char settings[256];

    snprintf(settings, sizeof settings, "%s timeout=%gs", guest->seat->terms,
             cm_seconds(LONGEST_WAIT));
    if (group->rank == 0)
        sim_note("%d ranks, %s, appetite %d", group->size, settings, reader.wants);
    own->status = script_subscribe(&guest->seat->plot->script, group, &reader, settings, &in);
    if (own->status == CAIRN_OK)
        own->status = follow(guest, in, &reader, &own->turns);
    snprintf(own->why, sizeof own->why, "%s", own->status ? cairn_last_error() : "it left");
    sim_note("closes: %s", own->why);
    if (cairn_subscriber_close(in) != CAIRN_OK && !sim_is_ghost())
        sim_fail("cannot close: %s", cairn_last_error());
}
