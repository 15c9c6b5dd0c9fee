/* Reports: how the stones of a node or an overlay are doing, as structures or as text. */
#ifndef CAIRN_REPORT_H
#define CAIRN_REPORT_H

#include <cairn/stones.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum cairn_node_state {
    CAIRN_NODE_ABSENT, /* it has not joined */
    CAIRN_NODE_RUNNING,
    CAIRN_NODE_SILENT, /* it lives, but did not answer */
    CAIRN_NODE_FAILED,
    CAIRN_NODE_LEFT, /* after all its stones had ended */
} cairn_node_state;

/* No text in a report is NULL. */
typedef struct cairn_node_report {
    const char *name; /* outside an overlay, "HOST:PID" */
    int32_t state;    /* a cairn_node_state */
    const char *host;
    int64_t pid;
    bool program; /* a user's program runs it */
    bool reads_stdin;
} cairn_node_report;

typedef struct cairn_stone_report {
    const char *name; /* one that has none is given "#NUMBER" */
    const char *node;
    const char *kind;
    uint64_t events_in, events_out, events_failed; /* they move with the stone */
    uint64_t queued_events, queued_bytes;
    double stalled_seconds;  /* for which it has waited for room after it, in all */
    const char *waiting_for; /* empty unless it is waiting */
    const char *last_error;
    bool frozen, ended;
} cairn_stone_report;

typedef struct cairn_link_report {
    const char *from, *to;
    uint64_t port;
    bool errors;           /* it is the error output */
    const char *transport; /* empty within a node, and until it has connected */
    const char *why;       /* it is that one */
} cairn_link_report;

typedef struct cairn_counter_report {
    const char *node, *name;
    uint64_t value;
} cairn_counter_report;

typedef struct cairn_report {
    const char *name;
    double time;      /* in seconds since 1970 */
    uint64_t version; /* 1 for a running overlay, and one more for each deployment; or else 0 */
    uint64_t node_count, stone_count, link_count, counter_count;
    cairn_node_report *nodes;
    cairn_stone_report *stones; /* those of a node that gave no answer have only zeros */
    cairn_link_report *links;
    cairn_counter_report *counters;
} cairn_report;

CAIRN_API cairn_status cairn_report_node(cairn_node *node, cairn_report **report);
/* NULL is ignored. */
CAIRN_API void cairn_report_free(cairn_report *report);

typedef enum cairn_report_form {
    CAIRN_REPORT_JSON, /* on one line */
    CAIRN_REPORT_PROMETHEUS,
    CAIRN_REPORT_DOT,
} cairn_report_form;

/* The caller frees the text. */
CAIRN_API cairn_status cairn_report_text(const cairn_report *report, cairn_report_form form,
                                         char **text);
/* A word such as "running". */
CAIRN_API const char *cairn_node_state_name(cairn_node_state state);

#ifdef __cplusplus
}
#endif
#endif
