/* What the library says to its user: one line on stderr, or a call of the user's handler. */
#ifndef CM_LOG_H
#define CM_LOG_H

#include "cm/base/status.h"

void cm_say(const char *format, ...) CM_PRINTF(1, 2) __attribute__((cold));

#endif
