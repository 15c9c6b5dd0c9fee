/* The window stone: where each event goes, and when each window closes. Windows start at the
 * multiples of their step. */
#include "stones/ready/window.h"

#include <stdio.h>

#define RETRY (10 * CM_MILLISECOND) /* for a window that may not close on time */

static int64_t round_down(int64_t time, int64_t step)
{
    int64_t past = time % step;

    return time - (past < 0 ? past + step : past);
}

/* Of the earliest window that has this time in it. */
static int64_t first_end(const window *self, int64_t time)
{
    return round_down(time - self->size, self->step) + self->step + self->size;
}

/* Sets `from` and `to`. */
static void find_pane(window *self, int64_t time)
{
    if (time >= self->from && time < self->to)
        return;

    int64_t last_start = round_down(time, self->step), end = first_end(self, time);

    self->from = CM_MAX(last_start, end - self->step);
    self->to = CM_MIN(last_start + self->step, end);
}

/* The end of the next window that has events; INT64_MAX if there is none. */
static int64_t due(const window *self)
{
    const panes *held = self->panes;

    if (!cm_list_empty(&held->queued))
        return self->next_end;
    return held->open.count ? first_end(self, held->open.at[0]->start) : INT64_MAX;
}

static void give_until(window *self, int64_t limit)
{
    for (int64_t end; (end = due(self)) <= limit && end != INT64_MAX;) {
        panes_seal_before(self->panes, end);
        cm_list_each (at, &self->panes->queued) {
            group *owner = group_at(at);

            window_give(self, owner, end - self->size, end);
            panes_evict(self->panes, owner, end - self->size + self->step);
            if (cm_list_empty(&owner->queue))
                panes_unlist(self->panes, owner);
        }
        self->next_end = end + self->step;
    }
}

/* Whether the next window to close has no need of more events before this time. */
static bool is_past(const window *self, int64_t time)
{
    return self->closed == NEVER ? time != NEVER : time >= self->closed + self->step;
}

static void close_until(window *self, int64_t time)
{
    if (!is_past(self, time))
        return;
    self->closed = first_end(self, time) - self->step;
    give_until(self, self->closed);
}

static bool has_ended(const window *self, size_t input)
{
    return self->recipe->input_count && self->out.stone->inputs.at[input].ended;
}

/* Any one, if all have ended. */
static size_t slowest_input(const window *self)
{
    size_t slowest = 0;

    for (size_t i = 1; i < window_input_count(self); i++) {
        if (has_ended(self, slowest) ||
            (!has_ended(self, i) && self->reach[i] < self->reach[slowest]))
            slowest = i;
    }
    return slowest;
}

static void follow_inputs(window *self)
{
    if (!has_ended(self, self->awaited) && !is_past(self, self->reach[self->awaited]))
        return;
    self->awaited = slowest_input(self);
    if (!has_ended(self, self->awaited))
        close_until(self, self->reach[self->awaited]);
}

static cairn_status find_group(window *self, const cairn_event *event, group **found)
{
    ffs_span key;

    CM_TRY(key_of(&self->key, event->record, &self->key_bytes, &key));
    *found = panes_group(self->panes, key);
    return *found ? CAIRN_OK : cm_fail_memory();
}

static cairn_status add(window *self, group *owner, cairn_event *event, int64_t time)
{
    find_pane(self, time);

    cell *into = panes_cell(self->panes, owner, self->from);

    if (!into)
        return cm_fail_memory();
    if (self->clock != BY_COUNT && !cm_listed(&into->link))
        CM_TRY(panes_file(self->panes, into));
    if (self->out.snippet)
        return panes_keep(self->panes, into, event, time);
    return tally_add(&into->tally, &self->measures, event->record, time);
}

static cairn_status take_counted(void *body, cairn_event *event, size_t input)
{
    window *self = body;
    group *owner;

    (void)input;
    CM_TRY(find_group(self, event, &owner));
    if (!cm_listed(&owner->link))
        cm_list_append(&self->panes->queued, &owner->link);
    CM_TRY(add(self, owner, event, owner->seen));
    if (++owner->seen < self->to)
        return CAIRN_OK;
    panes_seal(self->panes, owner->open);

    int64_t start = owner->seen - self->size;

    if (start >= 0 && start % self->step == 0) {
        window_give(self, owner, start, owner->seen);
        panes_evict(self->panes, owner, start + self->step);
    }
    return CAIRN_OK;
}

/* Gives the next window as far as it goes, if it has events that no window has had yet. */
static void finish_counted(window *self, group *owner)
{
    int64_t end = CM_MAX(first_end(self, owner->seen - 1), self->size);

    if (owner->open)
        panes_seal(self->panes, owner->open);
    if (end > owner->seen && !cm_list_empty(&owner->queue))
        window_give(self, owner, end - self->size, owner->seen);
    panes_unlist(self->panes, owner);
}

/* It never goes back, though the clock may. */
static int64_t time_of_day(const window *self)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return CM_MAX(now.tv_sec * CM_SECOND + now.tv_nsec, self->closed);
}

static void set_alarm(window *self, cm_time least)
{
    int64_t end = due(self), now = time_of_day(self);

    if (end != INT64_MAX && !self->out.stone->destroyed)
        cm_timer_start(node_loop(self->out.stone->node), &self->alarm,
                       cm_now() + (end > now ? end - now : least));
}

static void ring(cm_timer *alarm)
{
    stone_schedule(CM_OWNER(alarm, window, alarm)->out.stone);
}

static void produce(cairn_stone *stone)
{
    window *self = stone->body;

    if (self->clock != BY_ARRIVAL)
        return;
    if (!stone->node->drainers && !stone->busy && stone_may_give(stone) &&
        due(self) <= time_of_day(self)) {
        stone_begin_giving(stone);
        close_until(self, time_of_day(self));
        set_alarm(self, 0);
        stone_end_giving(stone);
    } else {
        set_alarm(self, RETRY);
    }
}

static cairn_status take_arrival(void *body, cairn_event *event, size_t input)
{
    window *self = body;
    int64_t now = time_of_day(self);
    group *owner;

    (void)input;
    close_until(self, now);
    CM_TRY(find_group(self, event, &owner));

    cairn_status status = add(self, owner, event, now);

    if (!cm_listed(&self->alarm.link))
        set_alarm(self, 0);
    return status;
}

/* 0.3 is a little less than three tenths, so an edge that the field cannot tell from the time is
 * what was meant. */
static cairn_status read_time(window *self, const cairn_event *event, instant *when)
{
    CM_TRY(field_instant(&self->time, event->record, when));
    find_pane(self, when->time);

    int64_t short_by = self->to - when->time;

    if (short_by <= when->doubt && short_by < when->time - self->from)
        when->time = self->to;
    if (when->time >= self->closed)
        return CAIRN_OK;
    return cm_fail(CAIRN_LIMIT,
                   "an event at %.15Lg is too late, since the windows up to %.15Lg have closed; "
                   "\"lateness\" keeps them open for longer",
                   seconds_of(when->time), seconds_of(self->closed));
}

static cairn_status take_timed(void *body, cairn_event *event, size_t input)
{
    window *self = body;
    instant when;
    group *owner;
    cairn_status status = read_time(self, event, &when);

    if (status != CAIRN_OK)
        return ready_reject(self->out.stone, event, status);
    CM_TRY(find_group(self, event, &owner));
    CM_TRY(add(self, owner, event, when.time));

    int64_t reach = when.time - CM_MAX(self->lateness - when.doubt, 0);

    if (input != SIZE_MAX && reach > self->reach[input])
        self->reach[input] = reach;
    follow_inputs(self);
    return CAIRN_OK;
}

static size_t input_of(const window *self, uint64_t from, const cairn_type *type)
{
    return self->recipe->input_count ? stone_input_of(self->out.stone, from, type) : 0;
}

static cairn_status take(cairn_stone *stone, cairn_event *event)
{
    static ready_action *const actions[] = {
        [BY_COUNT] = take_counted, [BY_ARRIVAL] = take_arrival, [BY_FIELD] = take_timed};
    window *self = stone->body;

    return ready_take(stone, event, self->input, actions[self->clock],
                      self->clock == BY_FIELD ? input_of(self, event->from, event->type) : 0);
}

static bool is_full(const window *self)
{
    return self->clock == BY_FIELD &&
           panes_bytes(self->panes) >= self->out.stone->node->settings.budget;
}

static bool has_room(cairn_stone *stone, uint64_t from, const cairn_type *type)
{
    const window *self = stone->body;
    size_t input = is_full(self) ? input_of(self, from, type) : SIZE_MAX;

    return input == SIZE_MAX || !is_past(self, self->reach[input]) || input == slowest_input(self);
}

static void describe_delay(cairn_stone *stone, char *out, size_t size)
{
    const window *self = stone->body;
    size_t slowest = slowest_input(self);
    char label[128];

    stone_describe_passing(stone, out, size);
    if (stone->outputs.count && is_full(self) && slowest < stone->inputs.count)
        snprintf(out, size, "the input \"%s\" of %s to catch up, since its budget is full",
                 stone->inputs.at[slowest].name, stone_label(stone, label));
}

static void end_input(cairn_stone *stone, size_t input)
{
    (void)input;
    follow_inputs(stone->body);
    stone_schedule(stone);
}

static void finish(cairn_stone *stone)
{
    window *self = stone->body;

    if (self->clock != BY_COUNT)
        give_until(self, INT64_MAX);
    cm_list_each (at, &self->panes->queued)
        finish_counted(self, group_at(at));
}

static bool same_clock(const window *a, const window *b)
{
    return a->clock == b->clock && a->input->id == b->input->id && field_equal(&a->time, &b->time);
}

static bool same_cells(const window *a, const window *b)
{
    bool same = same_clock(a, b) && a->size == b->size && a->step == b->step &&
                !a->out.snippet == !b->out.snippet && a->key.count == b->key.count &&
                a->measures.count == b->measures.count;

    for (size_t i = 0; same && i < a->key.count; i++)
        same = field_equal(&a->key.at[i], &b->key.at[i]);
    for (size_t i = 0; same && i < a->measures.count; i++)
        same = a->measures.at[i].kind == b->measures.at[i].kind &&
               field_equal(&a->measures.at[i].of, &b->measures.at[i].of);
    return same;
}

static void pass_reach(const window *self, window *heir)
{
    for (size_t i = 0; i < window_input_count(self); i++) {
        for (size_t j = 0; self->reach[i] != NEVER && j < window_input_count(heir); j++) {
            if (strcmp(self->recipe->input_count ? self->recipe->inputs[i].name : "",
                       heir->recipe->input_count ? heir->recipe->inputs[j].name : "") == 0)
                heir->reach[j] = self->reach[i] + self->lateness - heir->lateness;
        }
    }
}

static void retire(cairn_stone *stone, void *successor)
{
    window *self = stone->body, *heir = successor;

    if (heir && same_clock(self, heir) && self->closed != NEVER)
        heir->closed = first_end(heir, self->closed) - heir->step;
    if (heir && same_clock(self, heir))
        pass_reach(self, heir);
    if (!heir || !same_cells(self, heir)) {
        finish(stone);
        return;
    }

    heir->next_end = self->next_end;
    heir->panes = self->panes;
    heir->panes->measures = &heir->measures;
    self->panes = NULL;
}

static cairn_status start(cairn_stone *stone)
{
    window *self = stone->body;

    self->out.stone = stone;
    self->alarm.fire = ring;
    if (!self->panes)
        self->panes = panes_create(&stone->node->manager.heap, &self->measures);
    return self->panes ? CAIRN_OK : cm_fail_memory();
}

static cairn_status close_window(cairn_stone *stone)
{
    cm_timer_stop(&((window *)stone->body)->alarm);
    return CAIRN_OK;
}

const stone_kind window_kind = {
    .name = "window",
    .max_outputs = SIZE_MAX,
    .buffers = true,
    .take = take,
    .ready = outlet_ready,
    .has_room = has_room,
    .produce = produce,
    .describe_delay = describe_delay,
    .close = close_window,
    .start = start,
    .end_input = end_input,
    .finish = finish,
    .retire = retire,
    .save = window_save,
    .load = window_load,
    .snippet = outlet_snippet,
};
