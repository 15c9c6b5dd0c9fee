/* The numbers and texts in a record that a definition names. */
#ifndef STONES_FIELD_H
#define STONES_FIELD_H

#include "ffs/number.h"
#include "stones/define/outline.h"

typedef struct field {
    const char *path;
    size_t offset;
    cairn_kind kind; /* an enum's is its integer's; CAIRN_CHAR is an array of `size` characters */
    size_t size;
} field;

/* `path` is such as "pos.x" or "v[2]", and must outlive the field. Errors point `at` it. */
cairn_status field_find(const cairn_type *type, const char *path, const outline_place *at,
                        field *found);
/* The same for a path that is an item, and must lead to a number. */
cairn_status field_find_number(const cairn_type *type, const outline *item, field *found);

static inline bool field_is_text(const field *self)
{
    return self->kind == CAIRN_STRING || self->kind == CAIRN_CHAR;
}

static inline bool field_is_real(const field *self)
{
    return self->kind >= CAIRN_FLOAT32 && self->kind <= CAIRN_LONG_DOUBLE;
}

/* Of records of one type. */
static inline bool field_equal(const field *a, const field *b)
{
    return a->offset == b->offset && a->kind == b->kind && a->size == b->size;
}

ffs_number field_number(const field *self, const void *record);
/* A long double holds every integer of 64 bits. */
long double field_real(const field *self, const void *record);
/* It need not end with a NUL. A null string has no data. */
ffs_span field_text(const field *self, const void *record);

/* These fail if the value does not fit. A string is pointed to, and not copied. */
cairn_status field_set_number(const field *self, void *record, ffs_number number);
cairn_status field_set_text(const field *self, void *record, const char *text);

/* Times are whole nanoseconds, so that steps such as 0.1 s are exact. With these limits, in
 * seconds, a time and three spans add up without overflow. */
#define FARTHEST_TIME 8e9
#define LONGEST_SPAN 3e8

typedef struct instant {
    int64_t time;
    int64_t doubt; /* how far the field's precision may have moved it */
} instant;

cairn_status field_instant(const field *self, const void *record, instant *read);
/* Leaves `*span` alone if `item` is NULL. */
cairn_status span_read(const outline *item, int64_t *span);

static inline long double seconds_of(int64_t time)
{
    return (long double)time / 1e9L;
}

#endif
