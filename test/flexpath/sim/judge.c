/* The model: what a channel promises, whatever befalls it. */
#include "test/flexpath/sim/plot.h"

#include <inttypes.h>
#include <string.h>

/* It has room for all the steps, and so for all that is written only once. */
#define AMPLE_BUDGET (64 << 20)
/* It has room for all their notices, and all the parcels that go in frames. */
#define AMPLE_LINK (128 << 10)

static bool has_had(const visit *guest, size_t index, uint64_t step)
{
    for (size_t i = 0; i < index; i++) {
        if (guest->turns[i].step == step)
            return true;
    }
    return false;
}

static bool is_in_order(const visit *guest, size_t index, uint64_t step)
{
    if (guest->seat->kind == WORKER || index == 0)
        return !has_had(guest, index, step);

    uint64_t last = guest->turns[index - 1].step;

    return guest->seat->kind == LOSSY ? step > last : step == last + 1;
}

/* A subscription that goes on where it stopped has missed nothing. */
static bool counts_missed(const visit *guest, size_t index, const cairn_step_info *step)
{
    seat_kind kind = guest->seat->kind;

    if (index > 0)
        return step->missed ==
               (kind == WORKER ? 0 : step->number - guest->turns[index - 1].step - 1);
    if (kind == WORKER)
        return step->missed <= step->number;
    return step->missed == step->number || (kind == NAMED && step->missed == 0);
}

void judge_turn(visit *guest, size_t index, const cairn_step_info *step, bool was_sought)
{
    const plot *self = guest->seat->plot;
    turn *agreed = &guest->turns[index];

    if (step->number < self->script.first || step->number >= plot_end(self) ||
        step->number % guest->seat->every != 0 ||
        (was_sought ? step->number != guest->sought : !is_in_order(guest, index, step->number)))
        sim_fail("it is given step %" PRIu64 " out of turn", step->number);
    if (was_sought ? step->missed != 0 : !counts_missed(guest, index, step))
        sim_fail("it is told that it missed %" PRIu64 " before step %" PRIu64, step->missed,
                 step->number);
    if (guest->turn_count == 0) {
        guest->is_owed_all = judge_is_owed_all(guest);
        guest->is_from_log = strcmp(step->transport, "log") == 0;
    }
    if (index == guest->turn_count) {
        *agreed =
            (turn){step->number, step->missed, step->variable_count, was_sought, sim_now(), 0};
        guest->turn_count++;
    }
    if (agreed->step != step->number || agreed->missed != step->missed ||
        agreed->was_sought != was_sought || agreed->variables != step->variable_count)
        sim_fail("its step %" PRIu64 " is not what another rank had as step %" PRIu64, step->number,
                 agreed->step);
}

void judge_heritage(const visit *guest, uint64_t step, const reading *reader)
{
    const plot *self = guest->seat->plot;

    if (self->has_fallen || self->discards || sim_is_ghost())
        return;
    if (!reader->has_mesh)
        sim_fail("it has not been given the mesh by step %" PRIu64, step);
    if (!reader->has_late && step >= self->script.late_step && self->budget >= AMPLE_BUDGET)
        sim_fail("it has not been given \"late\" by step %" PRIu64, step);
}

/* Whoever comes after one that has left may be taken for its successor. */
bool judge_is_owed_all(const visit *guest)
{
    const plot *self = guest->seat->plot;
    uint64_t comers = 0;

    for (const visit *other = self->visits; other < self->visits + self->visit_count; other++) {
        if (other->seat->kind != LOOKER &&
            (other->killed || other->superseded || other->signalled || other->stay != SIZE_MAX))
            return false;
        comers += other->seat->kind != LOOKER;
    }
    return guest->seat->kind <= NAMED && comers <= self->expected && !self->discards &&
           !self->evicts && guest->seek_turn > 0;
}

static _Noreturn void blame(const visit *guest, int rank, const char *fault)
{
    const ending *own = &guest->endings[rank];

    sim_fail("%s rank %d %s, after %zu steps (%s: %s)", guest->name, rank, fault, own->turns,
             cairn_status_text(own->status), own->why);
}

/* Word of its dismissal, or of the end of a run that had no step for it, cannot reach one that is
 * stopped behind a full link, or wait for it. */
static bool may_be_left_in_the_dark(const visit *guest)
{
    const plot *self = guest->seat->plot;

    return guest->stalled && (guest->superseded || self->evicts || guest->turn_count == 0) &&
           (self->weather.link_capacity < AMPLE_LINK || self->window < AMPLE_LINK);
}

/* What was discarded before it came is not there for it, unless it has a subscription to itself. */
static bool may_lack_data(const visit *guest)
{
    return guest->seat->plot->discards && (guest->is_from_log || guest->seat->kind == WORKER);
}

static bool may_end_with(const visit *guest, cairn_status status)
{
    const plot *self = guest->seat->plot;
    bool looks = guest->seat->kind == LOOKER;

    switch (status) {
    case CAIRN_OK:
        return true;
    case CAIRN_END:
        return self->downfall != ABORTED || looks;
    case CAIRN_TIMED_OUT:
        return guest->found_no_run || guest->signalled;
    case CAIRN_PEER_LOST:
        return guest->killed || self->has_fallen || may_be_left_in_the_dark(guest);
    case CAIRN_CORRUPT:
        return may_be_left_in_the_dark(guest) && guest->seat->kind >= WORKER;
    case CAIRN_SYSTEM:
        return guest->killed && guest->turn_count == 0;
    case CAIRN_UNREACHABLE:
        return self->has_fallen || ((guest->killed || looks) && guest->turn_count == 0);
    case CAIRN_EVICTED:
        return self->evicts || guest->superseded;
    case CAIRN_IN_USE:
        return guest->superseded;
    case CAIRN_NOT_FOUND:
        return looks || may_lack_data(guest);
    default:
        return false;
    }
}

/* The step after the last that every publisher rank has published. */
static uint64_t whole_end(const plot *self)
{
    return self->downfall > KILLED ? self->fatal_step : plot_end(self);
}

/* Where later steps were published, the last whole one, or the last that divides by `every`, may
 * be dropped as the oldest, or come before a log that is left for others. */
static bool has_had_last_step(const visit *guest, size_t turns)
{
    const seat *place = guest->seat;

    if (place->kind == LOSSY && place->plot->downfall == CUT_SHORT)
        return true;
    if (place->every > 1 && (place->plot->budget < AMPLE_BUDGET ||
                             plot_count(place->plot, LOSSY) < place->plot->seat_count))
        return true;
    return turns == 0 || place->kind == WORKER || place->kind == LOOKER ||
           guest->turns[turns - 1].step + place->every >= whole_end(place->plot);
}

static void judge_ending(const visit *guest, int rank)
{
    const ending *own = &guest->endings[rank], *first = guest->endings;

    if (!may_end_with(guest, own->status))
        blame(guest, rank, "has ended wrongly");
    if (own->status == CAIRN_END &&
        (own->turns != guest->turn_count || !has_had_last_step(guest, own->turns)))
        blame(guest, rank, "was told of the end too soon");
    while (first->status != own->status)
        first++;
    if (own->status == CAIRN_PEER_LOST && !guest->killed && !may_be_left_in_the_dark(guest) &&
        strcmp(first->why, own->why) != 0)
        blame(guest, rank, "has another error than an earlier rank");
}

static void judge_visit(const visit *guest)
{
    const plot *self = guest->seat->plot;

    for (int rank = 0; rank < guest->ranks; rank++)
        judge_ending(guest, rank);
    if (guest->is_owed_all && !self->has_fallen && self->script.steps > 0 &&
        (guest->turn_count == 0 || guest->turns[0].step != self->script.first))
        blame(guest, 0, "was not given the first step");
}

/* What has become of each step, in some of the visits. */
typedef struct ledger {
    uint64_t first_given;
    bool lacked_data;
    bool finished[MAX_STEPS];
    const visit *settled_by[MAX_STEPS];
    cm_time settled_from[MAX_STEPS];
} ledger;

/* The publisher may then have closed before word of its last steps came. */
static bool may_be_held_up(const visit *guest)
{
    const plot *self = guest->seat->plot;

    return guest->stalled || self->stops > 0 || self->patience < CM_SECOND;
}

static bool is_settled(const visit *guest)
{
    if (guest->killed || guest->superseded || guest->signalled)
        return false;
    if (guest->is_settled || guest->endings[0].status != CAIRN_END)
        return guest->is_settled;
    return guest->seat->kind == WORKER || !may_be_held_up(guest);
}

/* With `place` NULL, any visit that loses nothing counts. */
static bool counts_for(const visit *guest, const seat *place)
{
    if (!place)
        return guest->seat->kind < LOSSY;
    return guest->seat == place || (place->kind == WORKER && guest->seat->kind == WORKER);
}

static ledger tally(const plot *self, const seat *place)
{
    ledger book = {.first_given = plot_end(self)};

    for (const visit *guest = self->visits; guest < self->visits + self->visit_count; guest++) {
        if (!counts_for(guest, place))
            continue;
        for (int rank = 0; rank < guest->ranks; rank++)
            book.lacked_data |= guest->endings[rank].status == CAIRN_NOT_FOUND;
        for (size_t i = 0; i < guest->turn_count; i++) {
            const turn *given = &guest->turns[i];
            size_t at = given->step - self->script.first;

            book.first_given = CM_MIN(book.first_given, given->step);
            book.finished[at] |= given->finishers == guest->ranks;
            if (given->finishers == guest->ranks && is_settled(guest) &&
                (!book.settled_by[at] || given->given_at < book.settled_from[at])) {
                book.settled_by[at] = guest;
                book.settled_from[at] = given->given_at;
            }
        }
    }
    return book;
}

static void judge_losses(const plot *self, const ledger *book, uint64_t from, const char *whose)
{
    for (uint64_t step = from; step < plot_end(self); step++) {
        if (!book->finished[step - self->script.first])
            sim_fail("step %" PRIu64 " is lost to %s", step, whose);
    }
}

/* A worker that starts from the log cannot tell one that was held up from one that has died. */
static bool is_taken_for_dead(const visit *guest, const visit *by)
{
    return guest->seat->kind == WORKER && may_be_held_up(guest) && !guest->is_from_log &&
           by->is_from_log;
}

static bool may_repeat(const visit *guest, const visit *finisher)
{
    return guest == finisher || guest->superseded || is_taken_for_dead(guest, finisher) ||
           is_taken_for_dead(finisher, guest);
}

static void judge_repeats(const plot *self, const ledger *book, const seat *place)
{
    for (const visit *guest = self->visits; guest < self->visits + self->visit_count; guest++) {
        for (size_t i = 0; i < guest->turn_count && counts_for(guest, place); i++) {
            const turn *given = &guest->turns[i];
            size_t at = given->step - self->script.first;

            if (book->settled_by[at] && given->given_at > book->settled_from[at] &&
                !may_repeat(guest, book->settled_by[at]))
                sim_fail("%s is given step %" PRIu64 ", which %s has finished", guest->name,
                         given->step, book->settled_by[at]->name);
        }
    }
}

/* A subscriber that is alone has its place kept as one with a name does. */
static bool has_a_place(const seat *place)
{
    const plot *self = place->plot;

    if (place->kind != PLAIN)
        return place->kind < LOSSY;
    return self->seat_count - plot_count(self, LOOKER) == 1 && !self->keeps && !self->discards;
}

void judge_run(const plot *self)
{
    for (int i = 0; i < self->visit_count; i++)
        judge_visit(&self->visits[i]);
    if (self->has_fallen)
        return;
    if (plot_count(self, LOSSY) == 0 && !self->discards && !self->keeps) {
        ledger all = tally(self, NULL);

        judge_losses(self, &all, self->script.first, "every subscriber");
    }
    for (const seat *place = self->seats; place < self->seats + self->seat_count; place++) {
        ledger own = tally(self, place);

        if (!has_a_place(place) || self->evicts || own.lacked_data)
            continue;
        judge_losses(self, &own, own.first_given, place->terms);
        judge_repeats(self, &own, place);
    }
}
