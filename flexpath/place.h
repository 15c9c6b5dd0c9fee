/* How far a named subscription has got in a log: the file place.NAME there. After a line with a
 * step, it has a byte for each step from that one on. A worker locks a step's byte while it has the
 * step, so the kernel frees the steps of one that dies. */
#ifndef FLEXPATH_PLACE_H
#define FLEXPATH_PLACE_H

#include "cm/base/array.h"

#define FP_PLACE_PREFIX "place."

typedef enum fp_step_state {
    FP_STEP_FREE = 0,
    FP_STEP_DEALT = 'd', /* a worker had it when the publisher closed */
    FP_STEP_FINISHED = 'f',
} fp_step_state;

typedef struct fp_place {
    bool open;
    int fd;
    uint64_t base;  /* the step of its first byte */
    uint64_t first; /* all before this are finished */
    uint64_t next;  /* where the search for a free step goes on */
} fp_place;

/* For the publisher. `log` is the directory's path, and `states` are those from `first` on. It
 * leaves the place open, with no lock. */
cairn_status fp_place_save(const char *log, const char *name, uint64_t first,
                           const cm_queue *states, fp_place *place);
/* Adds the states from `first` on to `states`, as far as any step is finished. */
cairn_status fp_place_load(int log, const char *name, uint64_t first, cm_queue *states);

/* These two take the directory. The first gives false if the subscription has no place there. */
bool fp_place_peek(int log, const char *name, uint64_t *first_unfinished);
bool fp_places_reach(int log, uint64_t end);

/* The steps from `step` on are about to be written anew, so no subscription has finished them. */
cairn_status fp_places_cut(int log, uint64_t step);

/* Opens the place, or makes it at `first`. CAIRN_IN_USE if another subscriber has it open, unless
 * both are workers. */
cairn_status fp_place_open(int log, const char *name, uint64_t first, bool shared, fp_place *place);
/* For one that has it alone, and has sought `step`: just the steps before that are finished. */
cairn_status fp_place_move(fp_place *place, uint64_t step);
void fp_place_close(fp_place *place);

/* Takes a step before `end` that is not finished and that no worker has; CAIRN_END if there is
 * none. `own` has one more than each step that this worker has, and `orphans` says whether to take
 * those that were dealt. */
cairn_status fp_place_claim(fp_place *place, uint64_t end, const cm_queue *own, bool orphans,
                            uint64_t *step);
/* Takes a step that was dealt to this worker. */
void fp_place_hold(const fp_place *place, uint64_t step);
cairn_status fp_place_finish(const fp_place *place, uint64_t first, uint64_t end);
/* Whether all the steps before `end` are finished, and nobody has been told so before. */
bool fp_place_conclude(fp_place *place, uint64_t end);

#endif
