/* What moving through a record shares with reading from it. */
#ifndef FFS_CURSOR_H
#define FFS_CURSOR_H

#include "cm/base/status.h"

#include <cairn/values.h>

/* Sets an error that reads on from the value's path. */
void ffs_value_error(const cairn_value *value, const char *format, ...) CM_PRINTF(2, 3);
#define ffs_value_fail(status, ...) (ffs_value_error(__VA_ARGS__), (cairn_status)(status))

/* Says what the value is, and that it is not `wanted`. */
void ffs_value_mismatch(const cairn_value *value, const char *wanted);
#define ffs_value_is_not(value, wanted) (ffs_value_mismatch(value, wanted), CAIRN_WRONG_TYPE)

#endif
