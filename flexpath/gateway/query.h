/* Questions to a gateway about something that it serves, from someone who does not join that. Each
 * has a stream of its own, which carries one request and one reply, as a session's does. */
#ifndef FLEXPATH_GATEWAY_QUERY_H
#define FLEXPATH_GATEWAY_QUERY_H

#include "cm/base/settings.h"
#include "stones/define/parcel.h"
#include "stones/node.h"

/* What follows the name in such a stream's target. It says which right the question needs, so that
 * a gateway which passes it on need not read it. */
#define FP_ASK_WORD "ask"
#define FP_DEPLOY_WORD "deploy"

/* Seconds that a gateway gives a question, at most; and those that only look. */
#define FP_ERRAND_LIMIT 60.0
#define FP_LOOK_LIMIT 5.0

/* The numbers cross between sites, and never change. */
typedef enum fp_query_kind {
    FP_ASK_KEPT = 1, /* a run; back come its first kept step, and the end of those */
    FP_ASK_STEP,     /* a run and a step; it fails unless that is kept */
    FP_ASK_INFO,     /* back comes a cairn_channel_info */
    FP_ASK_CENSUS,   /* back come the run, its ranks, and an fp_census */
    FP_ASK_ORDER,    /* an fp_order; back comes an fp_receipt */
    FP_ASK_REPORT,   /* of an overlay; back comes a cairn_report */
    FP_ASK_PLAN,     /* back come the version and the plan that are in force */
    FP_ASK_DEPLOY,   /* a plan's basis, and the plan; back come the changes, and then no text */
    FP_QUERY_KINDS,
} fp_query_kind;

static inline bool fp_query_deploys(fp_query_kind kind)
{
    return kind == FP_ASK_ORDER || kind == FP_ASK_PLAN || kind == FP_ASK_DEPLOY;
}

/* A request starts with the name that its asker knows, for messages. */
static inline parcel fp_query_request(const char *name)
{
    parcel made = {0};

    parcel_put_text(&made, name);
    return made;
}

typedef struct fp_query_spec {
    const char *contact, *served;
    fp_query_kind kind;
    double timeout; /* the gateway's */
    bool persists;  /* it dials again for as long as the gateway cannot be reached */
    cm_task *then;  /* unless NULL, it is deferred when the query is over */
} fp_query_spec;

typedef struct fp_query fp_query;

/* These need the node's lock, and never block. The first takes the request, even if it fails. */
cairn_status fp_query_start(cairn_node *node, const fp_query_spec *spec, parcel *asked,
                            fp_query **query);
bool fp_query_is_over(const fp_query *query);
/* Completes the sentence "waiting for ...". */
void fp_query_describe(const fp_query *query, const char *name, char *out, size_t size);
/* Frees one that is over, and gives its outcome. The caller clears `answer`, which may be NULL. */
cairn_status fp_query_finish(fp_query **query, parcel *answer);
/* It may be NULL already. */
void fp_query_drop(fp_query **query);

/* Asks the gateway of a cairn:// name, and waits, without a lock. `settings` may be NULL for the
 * environment's. It takes the request; the caller clears `answer`, whatever the status. */
cairn_status fp_ask_gateway(const char *url, const cm_settings *settings, fp_query_kind kind,
                            double timeout, parcel *asked, parcel *answer);

/* Clears an answer that has been read. Gives `status`, or else what went wrong in reading. */
cairn_status fp_query_conclude(parcel *answer, cairn_status status);

#endif
