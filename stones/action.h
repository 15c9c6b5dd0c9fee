/* Actions that filter, transform and route, each for the events of one type. */
#ifndef STONES_ACTION_H
#define STONES_ACTION_H

#include "stones/define/recipe.h"

enum {
    MAX_ACTIONS = 1024,
    MAX_WORKERS = 256,
};

typedef struct action {
    cairn_action_kind kind;
    const cairn_type *input, *output;
    cairn_event_function *function;
    void *arg;
    cairn_snippet **snippets; /* one for each thread that may run it at once; or NULL */
} action;

/* The body of a stone of either kind. */
typedef struct action_table {
    action *actions;
    size_t count;
    size_t workers; /* 0 if it has none */
    CM_ARRAY(cairn_snippet *) snippets;
    bool passes_on;
    struct crew *crew;
} action_table;

extern const stone_kind action_kind, crew_kind;

/* Finds the action for an event, and refuses a record that is not valid. */
cairn_status action_choose(cairn_stone *stone, const cairn_event *event, const action **chosen);
/* It lets go of the lock. */
cairn_status action_call(cairn_stone *stone, const action *chosen, size_t worker,
                         cairn_event *event, cairn_outcome *outcome);

/* Whether there is something to pass on. */
static inline bool action_gives(const action *chosen, int64_t value)
{
    return chosen->kind == CAIRN_ROUTER ? value >= 0 : value && chosen->kind != CAIRN_TERMINAL;
}

/* For an event of which it gives nothing. A terminal action may yet acknowledge it. */
static inline void action_drop(const action *chosen, const cairn_event *event)
{
    if (event->claim && chosen->kind != CAIRN_TERMINAL)
        event_waive(event);
}

/* Makes the borrowed event to pass on, which lasts until the action is next called. */
cairn_status action_result(const action *chosen, const cairn_event *event,
                           const cairn_outcome *outcome, cairn_event *result);
cairn_status action_emit(cairn_stone *stone, const action *chosen, int64_t value,
                         cairn_event *result);

/* These are parts of both kinds. */
cairn_status action_ready(cairn_stone *stone);
void action_save(cairn_stone *stone, parcel *out);
void action_load(cairn_stone *stone, parcel *in);
cairn_snippet *action_snippet(cairn_stone *stone, size_t index);

#endif
