/* How a plan differs from the one that is in force. */
#ifndef STONES_DIFFERENCE_H
#define STONES_DIFFERENCE_H

#include "stones/overlay/survey.h"

/* Whether stones come or go, or links or the types on them change. The overlay must drain for that.
 */
bool difference_rewires(const plan_graph *old, const plan_graph *next);
/* Whether the stone takes its queue and state to another node, and is not just built there. */
bool difference_moves(const survey *all, const plan_stone *old, const plan_stone *next);
/* Refuses what would repeat or lose events. */
cairn_status difference_check(const survey *all, const plan_graph *next);
void difference_tell(const survey *all, const plan_graph *next, cairn_change_visitor *changed,
                     void *arg);

#endif
