/* A report while it is being put together. Zeroed, a draft is empty. */
#ifndef STONES_REPORT_DRAFT_H
#define STONES_REPORT_DRAFT_H

#include "cm/base/arena.h"
#include "stones/define/parcel.h"

#include <cairn/report.h>

/* The first failure is kept for report_finish. */
typedef struct report_draft {
    cm_arena arena;
    CM_ARRAY(cairn_node_report) nodes;
    CM_ARRAY(cairn_stone_report) stones;
    CM_ARRAY(cairn_link_report) links;
    CM_ARRAY(cairn_counter_report) counters;
    cairn_status status;
} report_draft;

/* These copy the texts, and take NULL for an empty one. */
void report_add_node(report_draft *draft, cairn_node_report node);
void report_add_stone(report_draft *draft, cairn_stone_report stone);
void report_add_link(report_draft *draft, cairn_link_report link);
void report_add_counter(report_draft *draft, cairn_counter_report counter);
/* Gives it the time, and clears the draft, whatever the status. */
cairn_status report_finish(report_draft *draft, const char *name, uint64_t version,
                           cairn_report **report);

void report_put(parcel *out, const cairn_report *report);
/* For cairn_report_free; NULL if it fails. */
cairn_report *report_take(parcel *in);

#endif
