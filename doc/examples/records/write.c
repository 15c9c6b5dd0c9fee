/* Adds three frames to a file each time that it runs. */
#include <cairn/fields.h>
#include <cairn/records.h>

#include <err.h>

typedef struct frame {
    int32_t atoms;
    float energy;
} frame;

static void check(cairn_status status)
{
    if (status != CAIRN_OK)
        errx(1, "%s", cairn_last_error());
}

int main(void)
{
    const cairn_field fields[] = {CAIRN_FIELD(frame, atoms), CAIRN_FIELD(frame, energy)};
    cairn_record_writer *writer;
    cairn_attributes *attributes;
    cairn_type *type;

    check(CAIRN_TYPE_CREATE(frame, fields, &type));
    check(cairn_attributes_create(NULL, &attributes));
    check(cairn_attributes_set_text(attributes, "unit", "eV"));
    check(cairn_record_writer_append("frames.records", &writer));
    for (int i = 1; i <= 3; i++)
        check(
            cairn_record_write_with(writer, type, &(frame){100 * i, -0.5f * (float)i}, attributes));
    check(cairn_record_writer_close(writer));
    cairn_attributes_free(attributes);
    cairn_type_release(type);
    return 0;
}
