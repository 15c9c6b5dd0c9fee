/* Finding a fabric's module, and opening a card with it. */
#ifndef CM_FABRIC_MODULE_H
#define CM_FABRIC_MODULE_H

#include "cm/base/settings.h"
#include "cm/base/status.h"
#include "cm/fabric/device.h"

#include <pthread.h>

/* Loading takes a quarter of a second, so it has a thread of its own. */
typedef struct cm_opening {
    const char *name; /* the transport's */
    const cm_node_settings *settings;
    bool for_peer; /* a peer forces it, and our settings do not */
    int bell;      /* an eventfd that is rung at the end, or -1 */
    pthread_t thread;

    const cm_driver *driver;
    cm_device *device; /* NULL if it failed */
    cm_card card;      /* with no name if none was listed */
    char error[CM_DEVICE_ERROR_MAX];
} cm_opening;

/* Whether the module is worth loading, found without loading it. If not, `detail` says why. */
bool cm_module_is_wanted(const char *name, const cm_node_settings *settings, char *detail,
                         size_t size);

/* The outcome may be read after the second, which waits for it. */
cairn_status cm_opening_start(cm_opening *opening);
void cm_opening_finish(cm_opening *opening);

#endif
