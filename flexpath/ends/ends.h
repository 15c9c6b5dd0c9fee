/* The stones by which an overlay subscribes and publishes, and how a record lies in a step. */
#ifndef FLEXPATH_ENDS_H
#define FLEXPATH_ENDS_H

#include "stones/define/recipe.h"

#include <cairn/channel.h>

extern const stone_maker fp_publish_maker, fp_subscribe_maker;

typedef CM_ARRAY(cairn_view *) fp_views;

/* CAIRN_WRONG_TYPE, naming the field, if a step cannot carry such a record. */
cairn_status fp_check_carried(const cairn_type *type);
/* These two are for types that have passed that check. */
cairn_status fp_put_record(cairn_publisher *publisher, const cairn_type *type, const void *record);
/* The record is in `arena`, in the step, and in the views that it adds, which the caller releases
 * whatever the status. CAIRN_WRONG_TYPE if the step is no such record. */
cairn_status fp_get_record(cairn_subscriber *subscriber, const cairn_type *type, cm_arena *arena,
                           fp_views *views, const void **record);

#endif
