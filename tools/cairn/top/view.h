/* What `cairn top` makes of two reports. */
#ifndef TOOL_TOP_VIEW_H
#define TOOL_TOP_VIEW_H

#include "sheet.h"

#include <cairn/monitor.h>
#include <cairn/report.h>

typedef struct sample {
    cairn_report *report;          /* of an overlay or a node */
    cairn_channel_report *channel; /* or else of a channel */
    double time;                   /* when it was asked for, on the monotonic clock */
} sample;

/* Adds one line of title, the tables of stones and nodes, and the stones' errors and waits.
 * `before` may have no report, and then there are no rates. Counts are short if the sheet has a
 * width. */
void lay_out_view(sheet *s, const sample *now, const sample *before);

#endif
