/* What the subcommands for overlays share. */
#ifndef TOOL_OVERLAYS_H
#define TOOL_OVERLAYS_H

#include <cairn/overlay.h>

/* Seconds after which a node that has not answered is silent. */
#define PATIENCE 2.0

/* Seconds on the monotonic clock. */
double seconds_now(void);
void pause_for(double seconds);
/* The value of the option just read: seconds, or a number with a unit such as ms or min. */
double take_seconds(const char *command, const char *option);
/* The one operand that must follow the options. */
const char *take_operand(int argc, char **argv, const char *what);

/* Prints the library's last error with its lines, after `who` unless that is NULL. Returns
 * EXIT_FAILURE. */
int complain_of_library(const char *who);

/* Reads and checks an overlay file. If it has mistakes, it prints them all and returns NULL. */
cairn_plan *read_sound_plan(const char *path);
/* The same, for a report on it. */
cairn_report *report_file(const char *path);

/* The caller frees the text. */
char *text_of_report(const cairn_report *report, cairn_report_form form);
void print_report(const cairn_report *report, cairn_report_form form);

/* NULL if there is none of that name. */
const cairn_node_report *find_node(const cairn_report *report, const char *name);
bool node_lives(const cairn_node_report *node);

#endif
