/* The event that the sensor and the monitor share. */
#include <cairn/stones.h>

#include <err.h>

typedef struct reading {
    int32_t step, count;
    double *values;
} reading;

static void check(cairn_status status)
{
    if (status != CAIRN_OK)
        errx(1, "%s", cairn_last_error());
}

static cairn_type *describe_reading(void)
{
    const cairn_field fields[] = {
        {"step", CAIRN_INT32, .offset = offsetof(reading, step)},
        {"count", CAIRN_INT32, .offset = offsetof(reading, count)},
        {"values", CAIRN_FLOAT64, offsetof(reading, values), .length = "count"},
    };
    cairn_type *type;

    check(cairn_type_create("reading", sizeof(reading), fields, 3, &type));
    return type;
}
