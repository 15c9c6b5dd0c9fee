/* What `cairn deploy` has in common for an overlay and for a channel. */
#ifndef TOOL_DEPLOY_H
#define TOOL_DEPLOY_H

#include <cairn/base.h>

#include <jansson.h>

extern const char deploy_help[];

typedef struct deploy_report {
    bool json;
    json_t *changes, *errors;
} deploy_report;

/* These two free `text`. */
void note_change(deploy_report *report, char *text);
cairn_status note_failure(deploy_report *report, cairn_status status, char *text);

/* Whether the call has an option that only a channel takes, or has none and names one. */
bool is_for_channel(int argc, char **argv);
cairn_status deploy_to_channel(int argc, char **argv, deploy_report *report);

#endif
