/* Overlays at other sites, which have cairn:// names. The layer above knows how to reach them. */
#ifndef STONES_FAR_H
#define STONES_FAR_H

#include <cairn/overlay.h>

/* They stand for the public calls. */
typedef struct overlay_far {
    cairn_status (*report)(const char *url, cairn_report **report, double timeout);
    cairn_status (*plan)(const char *url, cairn_plan **plan);
    cairn_status (*deploy)(const char *url, const cairn_plan *plan, cairn_change_visitor *changed,
                           void *arg, double timeout);
} overlay_far;

/* For the layer above, while the library loads. */
void overlay_far_register(const overlay_far *far);
/* NULL unless it is a cairn:// name, and that has been done. */
const overlay_far *overlay_far_for(const char *name);

#endif
