#include <cairn/codec.h>

#include <err.h>
#include <stdio.h>

typedef struct old_reading {
    int32_t sensor;
    float value;
} old_reading;

typedef struct reading {
    double value;
    const char *unit;
    uint8_t sensor;
} reading;

static const cairn_field old_fields[] = {
    {"sensor", CAIRN_INT32, .offset = offsetof(old_reading, sensor)},
    {"value", CAIRN_FLOAT32, .offset = offsetof(old_reading, value)},
};
static const cairn_field fields[] = {
    {"value", CAIRN_FLOAT64, .offset = offsetof(reading, value)},
    {"unit", CAIRN_STRING, offsetof(reading, unit), .fallback = "K"},
    {"sensor", CAIRN_UINT8, .offset = offsetof(reading, sensor)},
};

int main(void)
{
    old_reading sent[] = {{7, 293.5f}, {300, 280}};
    cairn_type *from, *to;
    cairn_converter *converter;

    if (cairn_type_create("reading", sizeof(old_reading), old_fields, 2, &from) != CAIRN_OK ||
        cairn_type_create("reading", sizeof(reading), fields, 3, &to) != CAIRN_OK ||
        cairn_converter_create(from, to, &converter) != CAIRN_OK)
        errx(1, "%s", cairn_last_error());

    for (int i = 0; i < 2; i++) {
        const void *converted;
        cairn_status status = cairn_convert(converter, &sent[i], &converted);
        const reading *got = converted;

        if (status == CAIRN_OK)
            printf("sensor %d: %g %s\n", got->sensor, got->value, got->unit);
        else
            puts(cairn_last_error());
    }
    cairn_converter_free(converter);
    cairn_type_release(from);
    cairn_type_release(to);
    return 0;
}
