/* Records that wait in memory. */
#include "cm/fabric/link.h"

#include <string.h>

cairn_status fabric_tape_add(fabric_tape *tape, fabric_kind kind, const void *body, size_t size)
{
    fabric_record record = {(uint32_t)size, kind};
    size_t span = fabric_span(size);

    CM_TRY(CM_RESERVE(&tape->bytes, span));

    char *out = tape->bytes.at + tape->bytes.count;

    memset(out + span - 8, 0, 8);
    memcpy(out, &record, sizeof record);
    memcpy(out + sizeof record, body, size);
    tape->bytes.count += span;
    return CAIRN_OK;
}

const char *fabric_tape_peek(const fabric_tape *tape, fabric_record *record)
{
    size_t left = fabric_tape_left(tape);

    *record = (fabric_record){0};
    if (left < sizeof *record)
        return NULL;
    memcpy(record, tape->bytes.at + tape->start, sizeof *record);
    if (record->size > FABRIC_SLOT || fabric_span(record->size) > left)
        return NULL;
    return tape->bytes.at + tape->start + sizeof *record;
}

void fabric_tape_skip(fabric_tape *tape, size_t size)
{
    tape->start += size;

    size_t left = fabric_tape_left(tape);

    if (left <= tape->start) {
        memmove(tape->bytes.at, tape->bytes.at + tape->start, left);
        tape->bytes.count = left;
        tape->start = 0;
    }
}
