/* A type and a record as a machine with 4-byte pointers describes and encodes them:
 *
 *     struct reading { int32_t count; char *unit; uint16_t *values; } = {2, "K", {1, 258}}; */
#ifndef TEST_FFS_READING_H
#define TEST_FFS_READING_H

#include "ffs/type.h"

#define BYTES(text) ((ffs_span){text, sizeof(text) - 1})

#define READING_DESCRIPTION(order)                                                                 \
    BYTES("\1" order "\4reading\0\14\0\3"                                                          \
          "count\0\0\3\0"                                                                          \
          "unit\0\4\16\0"                                                                          \
          "values\0\10\6\2count\0")

#define LITTLE_DESCRIPTION READING_DESCRIPTION("\1")
#define BIG_DESCRIPTION READING_DESCRIPTION("\2")
#define LITTLE_READING BYTES("\2\0\0\0\2\0\0\0\0\0\0\0\0\0\0\0K\0\0\0\0\0\0\0\1\0\2\1\0\0\0\0")
#define BIG_READING BYTES("\0\0\0\2\0\0\0\2\0\0\0\0\0\0\0\0K\0\0\0\0\0\0\0\0\1\1\2\0\0\0\0")

/* The same structure here. */
typedef struct reading {
    int32_t count;
    char *unit;
    uint16_t *values;
} reading;

static inline bool is_the_reading(const cairn_type *type, const void *record)
{
    const reading *got = record;

    return !type->foreign && type->size == sizeof *got && got->count == 2 && got->unit[0] == 'K' &&
           got->unit[1] == 0 && got->values[0] == 1 && got->values[1] == 258;
}

#endif
