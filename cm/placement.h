/* Where memory and the progress thread go, and which card is used, within the job's CPUs.
 * All of it is advice: nothing here fails. */
#ifndef CM_PLACEMENT_H
#define CM_PLACEMENT_H

#include "cm/fabric/device.h"
#include "cm/loop.h"

/* A new segment prefers the NUMA nodes of the job's CPUs, unless the user has set a policy. */
void cm_place_memory(void *base, size_t size);

/* Fills `order` with the cards' indexes, the nearest first. The ranks of a host take equally near
 * cards in turn. */
void cm_rank_cards(const cm_card *cards, size_t count, size_t *order);

/* Keeps the progress thread to those of the job's CPUs that are in the card's package, if any. */
void cm_place_progress(cm_loop *loop, const cm_card *card);

#endif
