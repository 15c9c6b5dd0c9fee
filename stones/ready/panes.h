/* What a window stone holds.
 *
 * Time is cut into panes wherever a window starts or ends, so an event goes to one pane however
 * many windows it is in. A cell is one key's share of a pane. When the first window that has a pane
 * closes, the pane's cells are sealed: each joins its key's queue, which is then what is in the
 * window. In a window of events, a key's time is how many events it has had. */
#ifndef STONES_PANES_H
#define STONES_PANES_H

#include "stones/event.h"
#include "stones/ready/keys.h"
#include "stones/ready/tally.h"

typedef struct kept_event {
    cairn_event *event;
    int64_t time;
    size_t order; /* of arrival in its cell */
} kept_event;

typedef struct cell {
    keyed entry; /* by its group and its start */
    struct group *group;
    int64_t start;
    cm_list link; /* in its pane, and then in its group's queue */
    CM_ARRAY(kept_event) events;
    tally tally;
    partial partials[];
} cell;

/* A queue's first `summed` cells each have the tally of themselves and those after them, up to
 * there, and `rest` is that of the others. So a window's tally is one merge. When none is left they
 * are all summed anew, which each cell undergoes once. */
typedef struct group {
    keyed entry;
    cm_list link;  /* among those with a queue; in windows of events, among all */
    cm_list queue; /* the oldest first */
    size_t summed;
    size_t cell_count;
    cell *open; /* the unsealed cell that was used last, or NULL */
    int64_t seen;
    tally rest;
    partial partials[];
} group;

typedef struct pane {
    int64_t start;
    cm_list cells;
} pane;

typedef struct panes {
    const measure_list *measures;
    key_table groups, cells;
    cm_list queued;
    cm_map open_by_start;
    CM_ARRAY(pane *) open; /* a heap, with the earliest at the top */
    size_t event_bytes;
} panes;

/* NULL if there is no memory, here and below. */
panes *panes_create(cm_heap *heap, const measure_list *measures);
/* NULL is ignored. */
void panes_free(panes *self);

static inline size_t panes_bytes(const panes *self)
{
    return self->groups.bytes + self->cells.bytes + self->event_bytes +
           self->open.count * (sizeof(pane) + 4 * sizeof(cm_map_entry));
}

/* These find one or make one. A group goes with its last cell, unless it is listed. */
group *panes_group(panes *self, ffs_span key);
cell *panes_cell(panes *self, group *owner, int64_t start);
/* Puts a new cell in the open pane with its start, or else frees it. */
cairn_status panes_file(panes *self, cell *which);
cairn_status panes_keep(panes *self, cell *into, cairn_event *event, int64_t time);

/* Seals the cells of the open panes that start before `end`. */
void panes_seal_before(panes *self, int64_t end);
void panes_seal(panes *self, cell *which);
/* Takes the cells that start before `start` off a queue. */
void panes_evict(panes *self, group *owner, int64_t start);
/* Takes a group off the list, with its queue. */
void panes_unlist(panes *self, group *owner);
/* Fills in the tally of a queue. */
void panes_total(const panes *self, const group *owner, tally *total);

static inline cell *cell_at(cm_list *link)
{
    return CM_OWNER(link, cell, link);
}

static inline group *group_at(cm_list *link)
{
    return CM_OWNER(link, group, link);
}

#endif
