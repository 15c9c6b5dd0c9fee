/* The gateway's end of queries. Each is an errand, which waits its turn for a thread. */
#ifndef FLEXPATH_GATEWAY_ERRAND_H
#define FLEXPATH_GATEWAY_ERRAND_H

#include "flexpath/gateway/outlet.h"
#include "flexpath/gateway/query.h"

/* The errands about one thing that is served. Its texts are its owner's. */
typedef struct fp_errands {
    cairn_node *node;
    const char *source;  /* an absolute path; or a name at the gateway with this */
    const char *contact; /* which they are then passed on to */
    bool is_overlay;

    cm_list waiting, running, relays;
} fp_errands;

/* These are called with the node's lock held. */

void fp_errands_init(fp_errands *self, cairn_node *node, const char *source, const char *contact,
                     bool is_overlay);
bool fp_is_errand(const char *rest);
/* As fp_outlet_accept. */
cairn_status fp_errands_accept(fp_errands *self, cm_stream *stream, const char *rest,
                               const fp_guest *guest);
/* Waits for those that have begun. Zeroed ones are ignored. */
void fp_errands_close(fp_errands *self);

/* One of them, on its thread, which has no lock. */
typedef struct fp_errand_job {
    const char *path; /* of the channel or the overlay */
    const char *name; /* as its asker knows it */
    cm_settings settings;
    double timeout;
    parcel in, out;
} fp_errand_job;

/* far_channel.c and far_overlay.c, which have the asking ends too. */
cairn_status fp_answer_kept(fp_errand_job *job);
cairn_status fp_answer_step(fp_errand_job *job);
cairn_status fp_answer_info(fp_errand_job *job);
cairn_status fp_answer_census(fp_errand_job *job);
cairn_status fp_answer_order(fp_errand_job *job);
cairn_status fp_answer_report(fp_errand_job *job);
cairn_status fp_answer_plan(fp_errand_job *job);
cairn_status fp_answer_deploy(fp_errand_job *job);

#endif
