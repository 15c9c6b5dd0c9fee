/* Learning how long a process's computing phases last, from its hints. Nothing here has a clock or
 * a lock. */
#ifndef FLEXPATH_STAGE_PHASES_H
#define FLEXPATH_STAGE_PHASES_H

#include "cm/base/clock.h"

#include <cairn/stage.h>

/* A shorter phase is not worth telling a stager of. */
#define FP_SHORTEST_CALM (2 * CM_MILLISECOND)

enum {
    FP_PHASES = 256,
    FP_PHASE_MEMORY = 4,
};

typedef struct fp_phase_record {
    uint64_t key;
    cm_time lengths[FP_PHASE_MEMORY];
    size_t count;
} fp_phase_record;

/* The phase that is going on. */
typedef struct fp_calm {
    cm_time since; /* 0 unless it is computing */
    cm_time expected;
} fp_calm;

/* Zeroed, it has heard nothing. */
typedef struct fp_phases {
    fp_phase_record records[FP_PHASES];
    bool iterates;
    uint64_t ordinal; /* of the next phase: in its iteration, or else since the last long one */
    uint64_t keys[2]; /* of this one: by its site and ordinal, and by its site alone */
    fp_calm calm;
} fp_phases;

void fp_phases_hear(fp_phases *phases, cairn_phase phase, const void *site, cm_time now);

/* For how long it can be counted on to go on. */
cm_time fp_calm_left(fp_calm calm, cm_time now);

#endif
