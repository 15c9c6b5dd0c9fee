/* Paths and directories. */
#ifndef CM_PATH_H
#define CM_PATH_H

#include "cm/base/status.h"

#include <limits.h>
#include <stdbool.h>

#define CM_URL_SCHEME "cairn://"

/* Whether a name starts with that, in any letter case, and so is no path. */
bool cm_is_url(const char *name);
/* Fails if it does. */
cairn_status cm_need_path(const char *name);

/* Formats a path, and fails if it is too long. */
cairn_status cm_path(char out[PATH_MAX], const char *format, ...) CM_PRINTF(2, 3);

/* Gives a path, to be freed, that means the same after the host has changed directory. It
 * refuses a cairn:// name. */
cairn_status cm_path_absolute(const char *path, char **absolute);

/* The directory that an absolute path lies in. */
const char *cm_path_parent(const char *path, char out[PATH_MAX]);

/* Puts a file's contents, or a directory's entries, on stable storage. */
cairn_status cm_path_sync(const char *path);

#endif
