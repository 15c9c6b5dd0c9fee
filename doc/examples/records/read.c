/* Prints a file's last two frames, with a later version of their type. */
#include <cairn/fields.h>
#include <cairn/records.h>

#include <err.h>
#include <stdio.h>

typedef struct frame {
    double energy, pressure;
    int64_t atoms;
} frame;

static void check(cairn_status status)
{
    if (status != CAIRN_OK)
        errx(1, "%s", cairn_last_error());
}

int main(void)
{
    const cairn_field fields[] = {CAIRN_FIELD(frame, energy), CAIRN_FIELD(frame, pressure, "1"),
                                  CAIRN_FIELD(frame, atoms)};
    cairn_record_reader *reader;
    cairn_type *type;
    uint64_t count;

    check(CAIRN_TYPE_CREATE(frame, fields, &type));
    check(cairn_record_reader_open("frames.records", &reader));
    check(cairn_record_count(reader, &count));
    check(cairn_record_seek(reader, count > 2 ? count - 2 : 0));
    for (uint64_t number; (number = cairn_record_position(reader)) < count;) {
        cairn_attribute unit = {.text = "?"};
        const frame *got;

        check(cairn_record_read_as(reader, type, (const void **)&got));
        cairn_attributes_find(cairn_record_attributes(reader), "unit", &unit);
        printf("frame %ju: %jd atoms, %g %s, pressure %g\n", (uintmax_t)number,
               (intmax_t)got->atoms, got->energy, unit.text, got->pressure);
    }
    cairn_record_reader_close(reader);
    cairn_type_release(type);
    return 0;
}
