#include "frame.h"

#include <cairn/fields.h>
#include <cairn/records.h>

#include <err.h>

static void check(cairn_status status)
{
    if (status != CAIRN_OK)
        errx(1, "%s", cairn_last_error());
}

int main(void)
{
    cairn_type *phase_type, *atom_type, *frame_type;

    cairn_enumerator phases[] = {CAIRN_ENUMERATOR(SOLID), CAIRN_ENUMERATOR(LIQUID)};
    check(CAIRN_ENUM_CREATE(phase, phases, &phase_type));

    cairn_field atom_fields[] = {
        CAIRN_ARRAY_FIELD(atom, position),
        CAIRN_FIELD(atom, element),
        CAIRN_POINTER_FIELD(atom, bond, "atom"),
    };
    check(CAIRN_TYPE_CREATE(atom, atom_fields, &atom_type));

    cairn_field frame_fields[] = {
        CAIRN_FIELD(frame, dt, "0.5"),
        CAIRN_FIELD(frame, phase, phase_type),
        CAIRN_FIELD(frame, count),
        CAIRN_DYNAMIC_FIELD(frame, atoms, count, atom_type),
    };
    check(CAIRN_TYPE_CREATE(frame, frame_fields, &frame_type));

    atom atoms[] = {{{0, 0, 0}, "Na", &atoms[1]}, {{2.36, 0, 0}, "Cl", &atoms[0]}};
    cairn_record_writer *writer;

    check(cairn_record_writer_open("frames", &writer));
    check(cairn_record_write(writer, frame_type, &(frame){0.25, SOLID, 2, atoms}));
    check(cairn_record_writer_close(writer));
    cairn_type_release(frame_type);
    cairn_type_release(atom_type);
    cairn_type_release(phase_type);
}
