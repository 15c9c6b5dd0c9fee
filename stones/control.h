/* Holding a stone still, to change it while events flow. Call these with the node's lock held. */
#ifndef STONES_CONTROL_H
#define STONES_CONTROL_H

#include "stones/stone.h"

/* Lets the stone start nothing more, and waits for the event in hand to pass. From an action it
 * does not wait, since two could wait for each other. Whatever the status, stone_resume must
 * follow; the stone is not freed before that. */
cairn_status stone_pause(cairn_stone *stone, double timeout);
void stone_resume(cairn_stone *stone);

void stone_thaw(cairn_stone *stone);

#endif
