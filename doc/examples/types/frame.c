#include <cairn/codec.h>

#include <err.h>
#include <stdio.h>

typedef struct atom {
    double position[3];
    const char *element;
} atom;

typedef struct frame {
    int32_t count;
    atom *atoms;
} frame;

int main(void)
{
    cairn_field atom_fields[] = {
        {"position", CAIRN_FLOAT64, offsetof(atom, position), .count = 3},
        {"element", CAIRN_STRING, .offset = offsetof(atom, element)},
    };
    cairn_type *atom_type, *frame_type;

    if (cairn_type_create("atom", sizeof(atom), atom_fields, 2, &atom_type) != CAIRN_OK)
        errx(1, "%s", cairn_last_error());

    cairn_field frame_fields[] = {
        {"count", CAIRN_INT32, .offset = offsetof(frame, count)},
        {"atoms", CAIRN_RECORD, offsetof(frame, atoms), .length = "count", .type = atom_type},
    };

    if (cairn_type_create("frame", sizeof(frame), frame_fields, 2, &frame_type) != CAIRN_OK)
        errx(1, "%s", cairn_last_error());
    cairn_type_release(atom_type); /* frame_type keeps it alive */

    frame sent = {2, (atom[]){{{0, 0, 0}, "C"}, {{0, 0, 1.13}, "O"}}};
    _Alignas(16) char buffer[256];
    size_t size;

    if (cairn_encode(frame_type, &sent, buffer, sizeof buffer, &size) != CAIRN_OK ||
        cairn_decode(frame_type, buffer, size) != CAIRN_OK)
        errx(1, "%s", cairn_last_error());

    const frame *got = (const frame *)buffer;

    printf("%s is at %g\n", got->atoms[1].element, got->atoms[1].position[2]);
    cairn_type_release(frame_type);
    return 0;
}
