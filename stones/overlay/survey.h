/* A running overlay as any process sees it: its plan, its nodes' cards, and calls to them. */
#ifndef STONES_SURVEY_H
#define STONES_SURVEY_H

#include "stones/overlay/member.h"

typedef struct survey {
    const char *name;
    cairn_node *node; /* for its calls */
    directory *directory;
    cairn_plan *plan;
    plan_graph *graph;
    uint64_t version;
    node_card *cards; /* by node of the graph */
    caller **callers; /* likewise; NULL for one that is not running */
} survey;

/* None of these has a lock. Close it afterwards, whatever the status. */
cairn_status survey_open(survey *self, const char *name, const char *settings);
cairn_status survey_lock(survey *self, bool create, double timeout);
cairn_status survey_read_plan(survey *self);
/* Reads the plan and the cards, anew. CAIRN_NOT_FOUND if no node is running. */
cairn_status survey_take(survey *self);
cairn_status survey_call(survey *self);
/* Returns `status`, and keeps its error. */
cairn_status survey_close(survey *self, cairn_status status);

/* NULL if the plan in force has no such node. */
const node_card *survey_card(const survey *self, const char *node);
caller *survey_caller(const survey *self, const plan_node *node);

#endif
