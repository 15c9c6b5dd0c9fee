/* Parcels: bytes that carry a request, a plan or a stone's state to another process. They are taken
 * out in the order that they were put in, and are not trusted.
 *
 * The first failure is kept, and later calls do nothing or give zeros, so one test at the end will
 * do. Zeroed, a parcel is empty. */
#ifndef STONES_PARCEL_H
#define STONES_PARCEL_H

#include "cm/base/array.h"

#include <cairn/stones.h>

typedef struct parcel {
    CM_ARRAY(char) bytes;
    size_t taken;
    CM_ARRAY(cairn_type *) types; /* each is described once */
    cm_fault fault;
} parcel;

void parcel_clear(parcel *self);
/* Keeps `status` with the last error, as its own failure. Returns whether all is still well. */
bool parcel_keep(parcel *self, cairn_status status);

static inline cairn_status parcel_status(const parcel *self)
{
    return cm_fault_raise(&self->fault);
}

void parcel_put_number(parcel *out, uint64_t number);
void parcel_put_bytes(parcel *out, const void *bytes, size_t size);
/* These two take NULL. */
void parcel_put_text(parcel *out, const char *text);
void parcel_put_type(parcel *out, const cairn_type *type);
void parcel_put_record(parcel *out, const cairn_type *type, const void *record);
/* As it was sent, with its attributes, number and sender. */
void parcel_put_event(parcel *out, const cairn_event *event);
/* Its static variables, parameters and stone_attrs. NULL is ignored, here and in taking. */
void parcel_put_snippet(parcel *out, const cairn_snippet *snippet);

/* What these give lasts as long as the parcel. */
uint64_t parcel_take_number(parcel *in);
/* A number of things that are yet to be taken; it fails if the parcel is too short for them. */
size_t parcel_take_count(parcel *in);
const void *parcel_take_bytes(parcel *in, size_t *size);
/* Copies bytes, which must be exactly `size`. */
void parcel_take_exactly(parcel *in, void *bytes, size_t size);
const char *parcel_take_text(parcel *in);
const cairn_type *parcel_take_type(parcel *in);
/* NULL if it fails, as it does if the record is of another type. */
const void *parcel_take_record(parcel *in, const cairn_type *type);
/* An owned event, or NULL. It needs the node's lock. */
cairn_event *parcel_take_event(parcel *in, cairn_node *node);
/* Into a snippet that was compiled from the same text and types. */
void parcel_take_snippet(parcel *in, cairn_snippet *snippet);

#endif
