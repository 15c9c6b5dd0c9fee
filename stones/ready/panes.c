#include "stones/ready/panes.h"

panes *panes_create(cm_heap *heap, const measure_list *measures)
{
    panes *self = calloc(1, sizeof *self);
    size_t partials = measures->count * sizeof(partial);

    if (!self)
        return NULL;
    self->measures = measures;
    self->groups = (key_table){heap, .entry_size = sizeof(group) + partials};
    self->cells = (key_table){heap, .entry_size = sizeof(cell) + partials};
    cm_list_init(&self->queued);
    return self;
}

void panes_free(panes *self)
{
    if (!self)
        return;
    panes_seal_before(self, INT64_MAX);
    while (!cm_list_empty(&self->queued))
        panes_unlist(self, group_at(self->queued.next));
    key_table_clear(&self->cells);
    key_table_clear(&self->groups);
    cm_map_free(&self->open_by_start);
    free(self->open.at);
    free(self);
}

group *panes_group(panes *self, ffs_span key)
{
    bool added;
    group *found = key_table_enter(&self->groups, key, &added);

    if (found && added) {
        cm_list_init(&found->queue);
        found->rest.of = found->partials;
    }
    return found;
}

static void free_if_idle(panes *self, group *owner)
{
    if (!owner->cell_count && !cm_listed(&owner->link))
        key_table_remove(&self->groups, &owner->entry);
}

cell *panes_cell(panes *self, group *owner, int64_t start)
{
    if (owner->open && owner->open->start == start)
        return owner->open;

    uint64_t key[] = {(uintptr_t)owner, (uint64_t)start};
    bool added;
    cell *found = key_table_enter(&self->cells, (ffs_span){key, sizeof key}, &added);

    if (!found) {
        free_if_idle(self, owner);
        return NULL;
    }
    found->group = owner;
    found->start = start;
    found->tally.of = found->partials;
    owner->cell_count += added;
    return owner->open = found;
}

static size_t bytes_of(const cairn_event *kept)
{
    return kept->size + sizeof(kept_event);
}

static void free_cell(panes *self, cell *which)
{
    for (size_t i = 0; i < which->events.count; i++) {
        self->event_bytes -= bytes_of(which->events.at[i].event);
        event_release(which->events.at[i].event);
    }
    free(which->events.at);
    tally_clear(&which->tally, self->measures);
    cm_list_remove(&which->link);
    if (which->group->open == which)
        which->group->open = NULL;
    which->group->cell_count--;
    key_table_remove(&self->cells, &which->entry);
}

cairn_status panes_keep(panes *self, cell *into, cairn_event *event, int64_t time)
{
    cairn_event *owned;

    CM_TRY(CM_RESERVE(&into->events, 1));
    CM_TRY(event_retain(event, &owned));
    into->events.at[into->events.count] = (kept_event){owned, time, into->events.count};
    into->events.count++;
    self->event_bytes += bytes_of(owned);
    return CAIRN_OK;
}

static pane *open_pane(panes *self, int64_t start)
{
    pane *made = CM_RESERVE(&self->open, 1) == CAIRN_OK ? malloc(sizeof *made) : NULL;

    if (!made || cm_map_put(&self->open_by_start, (uint64_t)start, made) != CAIRN_OK) {
        free(made);
        return NULL;
    }
    made->start = start;
    cm_list_init(&made->cells);

    size_t at = self->open.count++;

    for (; at > 0 && self->open.at[(at - 1) / 2]->start > start; at = (at - 1) / 2)
        self->open.at[at] = self->open.at[(at - 1) / 2];
    return self->open.at[at] = made;
}

static pane *take_earliest(panes *self)
{
    pane **heap = self->open.at, *earliest = heap[0], *last = heap[--self->open.count];
    size_t at = 0;

    for (size_t child; (child = 2 * at + 1) < self->open.count; at = child) {
        child += child + 1 < self->open.count && heap[child + 1]->start < heap[child]->start;
        if (heap[child]->start >= last->start)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    cm_map_remove(&self->open_by_start, (uint64_t)earliest->start);
    return earliest;
}

cairn_status panes_file(panes *self, cell *which)
{
    pane *into = cm_map_get(&self->open_by_start, (uint64_t)which->start);
    group *owner = which->group;

    if (into || (into = open_pane(self, which->start))) {
        cm_list_append(&into->cells, &which->link);
        return CAIRN_OK;
    }
    free_cell(self, which);
    free_if_idle(self, owner);
    return cm_fail_memory();
}

static int compare_times(const void *a, const void *b)
{
    const kept_event *first = a, *second = b;

    if (first->time != second->time)
        return first->time < second->time ? -1 : 1;
    return (first->order > second->order) - (first->order < second->order);
}

static void sort_events(cell *which)
{
    for (size_t i = 1; i < which->events.count; i++) {
        if (which->events.at[i].time < which->events.at[i - 1].time) {
            qsort(which->events.at, which->events.count, sizeof(kept_event), compare_times);
            return;
        }
    }
}

void panes_seal(panes *self, cell *which)
{
    group *owner = which->group;

    sort_events(which);
    cm_list_remove(&which->link);
    cm_list_append(&owner->queue, &which->link);
    tally_merge(&owner->rest, self->measures, &which->tally);
    if (owner->open == which)
        owner->open = NULL;
    if (!cm_listed(&owner->link))
        cm_list_append(&self->queued, &owner->link);
}

void panes_seal_before(panes *self, int64_t end)
{
    while (self->open.count && self->open.at[0]->start < end) {
        pane *earliest = take_earliest(self);

        cm_list_each (at, &earliest->cells)
            panes_seal(self, cell_at(at));
        free(earliest);
    }
}

static void sum_queue(const panes *self, group *owner)
{
    for (cm_list *at = owner->queue.prev; at != &owner->queue; at = at->prev) {
        if (owner->summed++)
            tally_merge(&cell_at(at)->tally, self->measures, &cell_at(at->next)->tally);
    }
    owner->rest.count = 0;
}

void panes_evict(panes *self, group *owner, int64_t start)
{
    cm_list_each (at, &owner->queue) {
        if (cell_at(at)->start >= start)
            break;
        if (!owner->summed)
            sum_queue(self, owner);
        owner->summed--;
        free_cell(self, cell_at(at));
    }
}

void panes_unlist(panes *self, group *owner)
{
    if (owner->open && !cm_listed(&owner->open->link))
        free_cell(self, owner->open);
    panes_evict(self, owner, INT64_MAX);
    cm_list_remove(&owner->link);
    free_if_idle(self, owner);
}

void panes_total(const panes *self, const group *owner, tally *total)
{
    total->count = 0;
    if (owner->summed)
        tally_merge(total, self->measures, &cell_at(owner->queue.next)->tally);
    tally_merge(total, self->measures, &owner->rest);
}
