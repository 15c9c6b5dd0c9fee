/* A window stone's state, for a move: the queue of each listed group, and then the open panes. */
#include "stones/ready/window.h"

#define FARTHEST_EDGE ((int64_t)(FARTHEST_TIME + 2 * LONGEST_SPAN) * CM_SECOND)

static size_t length_of(const cm_list *list)
{
    size_t length = 0;

    cm_list_each (at, list)
        length++;
    return length;
}

static void put_cell(const window *self, const cell *which, parcel *out)
{
    parcel_put_number(out, (uint64_t)which->start);
    tally_put(out, &which->tally, &self->measures);
    parcel_put_number(out, which->events.count);
    for (size_t i = 0; i < which->events.count; i++) {
        parcel_put_number(out, (uint64_t)which->events.at[i].time);
        parcel_put_record(out, self->input, which->events.at[i].event->record);
    }
}

static void put_key(const group *owner, parcel *out)
{
    parcel_put_bytes(out, owner->entry.key.data, owner->entry.key.size);
}

static void put_group(const window *self, const group *owner, parcel *out)
{
    bool has_open = self->clock == BY_COUNT && owner->open;

    put_key(owner, out);
    parcel_put_number(out, (uint64_t)owner->seen);
    parcel_put_number(out, length_of(&owner->queue));
    cm_list_each (at, &owner->queue)
        put_cell(self, cell_at(at), out);
    parcel_put_number(out, owner->summed);
    tally_put(out, &owner->rest, &self->measures);
    parcel_put_number(out, has_open);
    if (has_open)
        put_cell(self, owner->open, out);
}

void window_save(cairn_stone *stone, parcel *out)
{
    const window *self = stone->body;
    const panes *held = self->panes;

    parcel_put_snippet(out, self->out.snippet);
    parcel_put_number(out, (uint64_t)self->closed);
    parcel_put_number(out, (uint64_t)self->next_end);
    for (size_t i = 0; i < window_input_count(self); i++)
        parcel_put_number(out, (uint64_t)self->reach[i]);
    parcel_put_number(out, length_of(&held->queued));
    cm_list_each (at, &held->queued)
        put_group(self, group_at(at), out);
    parcel_put_number(out, held->open.count);
    for (size_t i = 0; i < held->open.count; i++) {
        parcel_put_number(out, length_of(&held->open.at[i]->cells));
        cm_list_each (at, &held->open.at[i]->cells) {
            put_key(cell_at(at)->group, out);
            put_cell(self, cell_at(at), out);
        }
    }
}

static int64_t take_time(parcel *in, bool may_be_never)
{
    int64_t time = (int64_t)parcel_take_number(in);
    bool fits =
        (time >= -FARTHEST_EDGE && time <= FARTHEST_EDGE) || (may_be_never && time == NEVER);

    return ready_insist(in, fits) ? time : 0;
}

static void *need_memory(parcel *in, void *made)
{
    parcel_keep(in, made ? CAIRN_OK : cm_fail_memory());
    return made;
}

static void take_contents(window *self, cell *into, parcel *in)
{
    tally_take(in, &into->tally, &self->measures);
    for (size_t count = parcel_take_count(in); count > 0; count--) {
        int64_t time = take_time(in, false);
        const void *record = parcel_take_record(in, self->input);
        cairn_event event;

        if (!record)
            return;
        event_init(&event, self->out.stone->node, self->input, record, NULL);
        parcel_keep(in, panes_keep(self->panes, into, &event, time));
        event_return(&event);
    }
}

/* Gives a cell that is new, or else NULL. */
static cell *take_cell(window *self, group *owner, parcel *in)
{
    cell *made = need_memory(in, panes_cell(self->panes, owner, take_time(in, false)));

    if (made && cm_listed(&made->link)) {
        ready_insist(in, false);
        return NULL;
    }
    if (made)
        take_contents(self, made, in);
    return made;
}

static group *take_key(window *self, parcel *in)
{
    ffs_span key;

    key.data = parcel_take_bytes(in, &key.size);
    return ready_insist(in, key_is_valid(&self->key, key))
               ? need_memory(in, panes_group(self->panes, key))
               : NULL;
}

static void take_group(window *self, parcel *in)
{
    group *owner = take_key(self, in);

    if (!owner || !ready_insist(in, !cm_listed(&owner->link)))
        return;
    cm_list_append(&self->panes->queued, &owner->link);
    owner->seen = take_time(in, false);

    size_t length = parcel_take_count(in);
    int64_t end = self->clock == BY_COUNT ? owner->seen : self->next_end - self->step;

    ready_insist(in, length > 0 || self->clock == BY_COUNT);
    for (size_t i = 0; i < length && !in->fault.status; i++) {
        cell *next = take_cell(self, owner, in);

        if (next) {
            ready_insist(in, next->start < end);
            panes_seal(self->panes, next);
        }
    }

    size_t summed = parcel_take_number(in);

    owner->summed = ready_insist(in, summed <= length) ? summed : 0;
    tally_take(in, &owner->rest, &self->measures);
    if (parcel_take_number(in) && ready_insist(in, self->clock == BY_COUNT))
        take_cell(self, owner, in);
}

static void take_open_cell(window *self, parcel *in)
{
    group *owner = ready_insist(in, self->clock != BY_COUNT) ? take_key(self, in) : NULL;
    cell *made = owner ? take_cell(self, owner, in) : NULL;

    if (made)
        parcel_keep(in, panes_file(self->panes, made));
}

void window_load(cairn_stone *stone, parcel *in)
{
    window *self = stone->body;

    parcel_take_snippet(in, self->out.snippet);
    self->closed = take_time(in, true);
    self->next_end = take_time(in, false);
    for (size_t i = 0; i < window_input_count(self); i++)
        self->reach[i] = take_time(in, true);
    for (size_t groups = parcel_take_count(in); groups > 0; groups--)
        take_group(self, in);
    for (size_t open = parcel_take_count(in); open > 0; open--) {
        for (size_t cells = parcel_take_count(in); cells > 0; cells--)
            take_open_cell(self, in);
    }
    stone_schedule(stone);
}
