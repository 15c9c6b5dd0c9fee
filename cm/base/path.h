/* Paths and directories. */
#ifndef CM_PATH_H
#define CM_PATH_H

#include "cm/base/status.h"

#include <limits.h>

/* Formats a path, and fails if it is too long. */
cairn_status cm_path(char out[PATH_MAX], const char *format, ...) CM_PRINTF(2, 3);

/* Gives a path, to be freed, that means the same after the host has changed directory. */
cairn_status cm_path_absolute(const char *path, char **absolute);

/* The directory that an absolute path lies in. */
const char *cm_path_parent(const char *path, char out[PATH_MAX]);

/* Puts a file's contents, or a directory's entries, on stable storage. */
cairn_status cm_path_sync(const char *path);

#endif
