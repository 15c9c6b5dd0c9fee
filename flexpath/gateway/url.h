/* cairn://HOST:PORT/NAME, which names a channel at a gateway. */
#ifndef FLEXPATH_GATEWAY_URL_H
#define FLEXPATH_GATEWAY_URL_H

#include "cm/base/settings.h"
#include "cm/contact.h"

enum {
    FP_MAX_SERVED = 64 /* a name that a gateway serves, with its NUL */
};

/* Whether it starts with "cairn://", in any letter case. */
bool fp_is_url(const char *name);

/* Reads the key that the setting `key` names. `contact` works wherever another does. */
cairn_status fp_url_read(const char *url, const cm_settings *settings, char contact[CM_CONTACT_MAX],
                         char name[FP_MAX_SERVED]);

/* The same for HOST:PORT alone. */
cairn_status fp_site_read(const char *site, const cm_settings *settings,
                          char contact[CM_CONTACT_MAX]);

/* Fails unless a gateway can serve a channel under this name. Such a name is safe in a path. */
cairn_status fp_check_served(const char *name);

#endif
