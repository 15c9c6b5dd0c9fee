/* A report while it is being written as text. */
#ifndef STONES_REPORT_PAGE_H
#define STONES_REPORT_PAGE_H

#include "cm/base/map.h"

#include <cairn/report.h>

#include <stdio.h>

typedef struct report_page {
    const cairn_report *report;
    cm_map nodes; /* by name */
    FILE *out;    /* in memory, and tested for failure at the end */
} report_page;

cairn_status report_write_json(report_page *page);
cairn_status report_write_prometheus(report_page *page);
cairn_status report_write_dot(report_page *page);

/* Whether the stone's numbers are its own, and not the zeros of a node that gave no answer. */
bool report_has_counts(const report_page *page, const cairn_stone_report *stone);
/* The nearest number of seconds that every form can hold. */
double report_seconds(double seconds);

/* Writes text for the inside of a quoted string. `escapes` has pairs, of a character and what
 * stands for it, and then NULL. Each byte of any other control character, and of what is not UTF-8,
 * becomes \xNN, with what stands for a backslash. */
void report_write_escaped(FILE *out, const char *text, const char *const *escapes);

#endif
