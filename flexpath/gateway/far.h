/* What the calls that look at a channel, or steer an overlay, do with a cairn:// name. */
#ifndef FLEXPATH_GATEWAY_FAR_H
#define FLEXPATH_GATEWAY_FAR_H

#include "flexpath/card.h"
#include "stones/overlay/far.h"

#include <cairn/manage.h>

/* As cairn_channel_inspect. */
cairn_status fp_far_inspect(const char *url, cairn_channel_info *info);
/* As fp_channel_ask. The card gets only its run and its ranks. */
cairn_status fp_far_ask(const char *url, fp_card *card, const fp_question *question);

extern const overlay_far fp_far_overlays;

#endif
