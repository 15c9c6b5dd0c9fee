/* What the two halves of `cairn dump` share. An item is a channel's step, or a file's record. */
#ifndef TOOL_DUMP_H
#define TOOL_DUMP_H

#include "values.h"

#include <cairn/records.h>

typedef struct wanted_name {
    const char *name;
    bool seen;
    char hint[256]; /* at why it was not found */
} wanted_name;

typedef struct dump {
    style how; /* CSV is made from JSON values */
    bool csv, list_only, types_only;
    const char *type;  /* a name or an id, or NULL for all */
    const char *range; /* as the user wrote it, or NULL for all items */
    uint64_t first, last;
    wanted_name *names; /* of variables or fields; with none, all are wanted */
    size_t name_count;
    wanted_name rows; /* the array whose elements are a table's rows, if it has a name */
    double wait;      /* seconds, for a step of a live channel that holds none */
    uint64_t read, printed;
    bool met_step, left_out; /* any at all; and a variable that could not be had */
} dump;

bool dump_wants(dump *job, const char *name);

/* Keeps the library's suggestion, just after it has failed to find the name. */
void dump_note_hint(wanted_name *wanted);

void dump_begin_item(dump *job);

/* Ends the output after reading gave `status`. It fails for that, or if something that was asked
 * for by number or by name was not there. It returns an exit status, as the next two do. */
int dump_conclude(const dump *job, cairn_status status, const char *source, const char *item);

int dump_channel(dump *job, const char *name);
int dump_records(dump *job, cairn_record_reader *reader, const char *path);

#endif
