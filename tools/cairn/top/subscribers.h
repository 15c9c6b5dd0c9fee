/* What `cairn top` makes of reports on a channel. */
#ifndef TOOL_TOP_SUBSCRIBERS_H
#define TOOL_TOP_SUBSCRIBERS_H

#include "view.h"

/* Adds one line of title, and the table of subscribers. It takes `before` as lay_out_view does. */
void lay_out_subscribers(sheet *s, const char *name, const sample *now, const sample *before);
void print_channel_json(const char *name, const cairn_channel_report *report);
void print_channel_metrics(const char *name, const cairn_channel_report *report);

#endif
