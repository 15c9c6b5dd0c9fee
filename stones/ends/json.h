/* Records as lines of JSON, in the form that doc/sources.md sets out. */
#ifndef STONES_ENDS_JSON_H
#define STONES_ENDS_JSON_H

#include "cm/base/arena.h"
#include "cm/base/array.h"
#include "ffs/attributes.h"

enum {
    LINE_MOST_BYTES = 64 << 20,
    LINE_MOST_DEPTH = 1000,           /* of lists and objects */
    LINE_MOST_RECORD_BYTES = 1 << 30, /* with all that it points to */
};

/* The keys that are no fields. */
#define LINE_ATTRIBUTES "$attributes"
#define LINE_ESCAPED "$escaped" /* in this line's strings, \xNN is one byte */
#define LINE_NUMBER "$number"   /* the one key of an object that stands for a number */

typedef CM_ARRAY(char) line_bytes;

static inline cairn_status line_append(line_bytes *out, const char *bytes, size_t size)
{
    CM_TRY(CM_RESERVE(out, size));
    if (out->at)
        memcpy(out->at + out->count, bytes, size);
    out->count += size;
    return CAIRN_OK;
}

/* Adds a line, with its newline, or else nothing. The record is valid. CAIRN_WRONG_TYPE if it is
 * too large or deep, or has a cycle. */
cairn_status line_from_record(const cairn_type *type, const void *record,
                              const cairn_attributes *attributes, line_bytes *out);

typedef struct line_reader {
    const cairn_type *type;
    bool lenient; /* keys that name no field are passed over */
    cm_arena *arena;
} line_reader;

/* What it gives is in the arena; the attributes are NULL if there are none. CAIRN_WRONG_TYPE,
 * naming the field and the value, if the line is no such record. */
cairn_status line_to_record(const line_reader *reader, const char *line, size_t size,
                            const void **record, const cairn_attributes **attributes);

#endif
