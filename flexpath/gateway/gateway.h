/* A gateway's parts. It is one node, whose lock guards them all. */
#ifndef FLEXPATH_GATEWAY_GATEWAY_H
#define FLEXPATH_GATEWAY_GATEWAY_H

#include "cm/gate.h"
#include "flexpath/gateway/errand.h"
#include "flexpath/gateway/keys.h"
#include "flexpath/gateway/outlet.h"
#include "stones/node.h"
#include "stones/overlay/plan.h"

typedef struct fp_served {
    char name[FP_MAX_SERVED];
    bool is_far;        /* it comes from another gateway, by this one's key */
    char *path;         /* absolute; NULL if it is far */
    fp_outlet *outlet;  /* or else it is an overlay, */
    fp_errands overlay; /* which only answers questions */
} fp_served;

/* Each kind of line has its own allowance, so that a flood of one hides no other. */
typedef enum fp_topic {
    FP_SAY_SOURCE,
    FP_SAY_GUESTS,
    FP_SAY_REFUSALS,
    FP_SAY_STRANGERS,
    FP_TOPICS,
} fp_topic;

typedef struct fp_reporter {
    void (*report)(const char *line, void *arg);
    void *arg;
    cm_loop *loop;
    uint64_t lines[FP_TOPICS]; /* in this period, said or not */
    cm_timer period;
} fp_reporter;

/* The end that dials out, at the source. */
typedef struct fp_outcall {
    char contact[CM_CONTACT_MAX], target[32];
    cm_stream *stream;
    bool answered;
    cm_timer redial;
    cm_time backoff, answered_at;
    char last_failure[CM_ERROR_MAX];
} fp_outcall;

/* The end that is dialled. */
typedef struct fp_meeting {
    char contact[CM_CONTACT_MAX]; /* empty unless the gateway meets a source */
    cm_stream *source;
    char source_run[32];
    cm_fault denial; /* with which the last source left */
    cm_list relays;
} fp_meeting;

struct cairn_gateway {
    cairn_node *node;
    cm_gate gate;
    char state[PATH_MAX];
    int claim;
    CM_ARRAY(fp_served *) served;
    fp_key key;      /* the one that it was given */
    bool admits_key; /* that one too, to what comes by it */
    fp_reporter reporter;
    fp_outcall call;
    fp_meeting meeting;
};

/* gate.c */

extern const cm_gate_handlers fp_gate_handlers;

/* gateway_report.c */

void fp_report(fp_reporter *reporter, fp_topic topic, const char *format, ...) CM_PRINTF(3, 4);
/* Ends the period, and says how many lines were left out. */
void fp_report_sum_up(fp_reporter *reporter);

/* meet.c */

#define FP_SOURCE_TARGET "\x02source "

cairn_status fp_outcall_start(cairn_gateway *gateway);
void fp_outcall_stop(cairn_gateway *gateway);

/* These two are acceptors: of the stream that a source keeps open, and of one to pass on to it. */
cairn_status fp_meeting_welcome(cairn_gateway *gateway, cm_stream *stream, const char *run);
cairn_status fp_meeting_pass_on(cairn_gateway *gateway, cm_stream *stream, const char *target);
void fp_meeting_close(cairn_gateway *gateway);

/* overlays.c */

/* Gives the plan in force, or else that in the file; or NULL if `path` stands for a channel. */
cairn_status fp_find_overlay(const char *path, plan_graph **graph);
/* The channel's absolute path; NULL for a stone of another kind. */
const char *fp_published_by(const plan_stone *stone);
/* For absolute paths. */
bool fp_is_same_channel(const char *one, const char *other);

/* meet_relay.c */

/* Accepts `stream`, and joins it to a new one to `target` at `contact`, until either ends. */
cairn_status fp_relay_start(cm_manager *manager, cm_list *relays, cm_stream *stream,
                            const char *contact, const char *target);
void fp_relays_close(cm_list *relays);

#endif
