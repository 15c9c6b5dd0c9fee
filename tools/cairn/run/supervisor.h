/* Starting nodes, and looking after them until the overlay ends. */
#ifndef TOOL_RUN_SUPERVISOR_H
#define TOOL_RUN_SUPERVISOR_H

#include <cairn/report.h>

typedef struct run_spec {
    const char *file, *overlay;
    unsigned restarts; /* of each node */
    bool late;         /* the overlay is running already */
    bool in_charge;    /* it starts the nodes that deployments add, and stays to the end */
    bool all_or_none;  /* it stops the overlay if one of its nodes cannot begin */
    const cairn_report *report;
    const cairn_node_report **nodes; /* those of the report that it starts */
    size_t node_count;
} run_spec;

/* Returns the exit status. */
int supervise(const run_spec *spec);

#endif
