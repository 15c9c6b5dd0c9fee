/* A group for the processes of a stager, which need no MPI: rank 0 leaves a card beside the
 * channel, and the others call it. These are called without the lock. */
#ifndef FLEXPATH_STAGE_CREW_H
#define FLEXPATH_STAGE_CREW_H

#include "flexpath/member.h"

typedef struct fp_crew {
    cairn_group group;
    fp_member member; /* only its node, settings, coordinator and fault are used */
    cairn_type *type;
    struct fp_mate *mates; /* on rank 0, by rank; elsewhere, only rank 0 */
    int present;
    const char *channel;
} fp_crew;

/* Waits for all the ranks. The crew must not move, and is to be closed whatever the status. */
cairn_status fp_crew_open(fp_crew *self, const char *channel, const cm_settings *settings, int rank,
                          int size);
void fp_crew_close(fp_crew *self);

#endif
