/* A subscription's terms: which steps it gets, and whether its place is kept while it is away. */
#ifndef FLEXPATH_TERMS_H
#define FLEXPATH_TERMS_H

#include "cm/base/settings.h"

enum {
    FP_WORKER_HAND = 2 /* steps that a worker may have; more would not be shared out evenly */
};

typedef struct fp_terms {
    uint32_t flow, share; /* as in the settings */
    uint64_t every;
    bool look;
    cm_setting_text name; /* empty if it has none */
} fp_terms;

/* `name` may be NULL. It refuses terms that contradict each other. */
cairn_status fp_terms_make(fp_terms terms, const char *name, fp_terms *made);

static inline bool fp_is_lossy(const fp_terms *terms)
{
    return terms->flow != CM_FLOW_ALL || terms->every > 1;
}

static inline bool fp_is_shared(const fp_terms *terms)
{
    return terms->share != CM_SHARE_OFF;
}

/* Whether its steps are chosen for it one by one, so that its turns are not their numbers. */
static inline bool fp_is_dealt(const fp_terms *terms)
{
    return fp_is_lossy(terms) || fp_is_shared(terms);
}

/* Whether it asks for each step. Only a log makes a round-robin worker wait for that. */
static inline bool fp_demands(const fp_terms *terms)
{
    return terms->flow == CM_FLOW_LATEST || fp_is_shared(terms);
}

/* The value of its setting share or else flow; or "look". */
const char *fp_flow_name(const fp_terms *terms);

/* The next step for a lossy subscriber, when those from `from` up to `end` are to be had. It may
 * be a later one. */
uint64_t fp_choose_step(const fp_terms *terms, uint64_t from, uint64_t end);

#endif
