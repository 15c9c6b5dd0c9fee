/* The stones by which an overlay subscribes and publishes. */
#ifndef FLEXPATH_ENDS_H
#define FLEXPATH_ENDS_H

#include "stones/define/recipe.h"

extern const stone_maker fp_publish_maker, fp_subscribe_maker;

#endif
