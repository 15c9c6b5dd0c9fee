/* Filling in a record from named values that come from outside, such as JSON's or a step's. */
#ifndef STONES_ENDS_FILL_H
#define STONES_ENDS_FILL_H

#include "cm/base/arena.h"
#include "ffs/attributes.h"
#include "ffs/number.h"

/* A field, or with no name an element, within another. NULL is the record itself. */
typedef struct fill_place {
    const struct fill_place *within;
    const char *name;
    size_t index;
} fill_place;

/* Such as "atoms[3].charge". One that is too long loses its start. Returns a part of `out`. */
const char *fill_path(const fill_place *place, char *out, size_t size);
/* Sets the error: field "PATH" ... */
void fill_error(const fill_place *place, const char *format, ...) CM_PRINTF(2, 3);
#define fill_fail(...) (fill_error(__VA_ARGS__), CAIRN_WRONG_TYPE)

/* One structure. */
typedef struct filling {
    cm_arena *arena;
    size_t most; /* bytes that the arena may come to hold */
    const fill_place *place;
    const cairn_type *type;
    char *record;      /* zeroed */
    uint8_t *progress; /* of each field */
} filling;

/* The members before `progress` have been set. */
cairn_status fill_begin(filling *self);
/* From a `*cursor` of 0, gives the fields in the order to fill them in, and then NULL. Arrays come
 * last, so that their lengths are known if they are given at all. */
const cairn_field *fill_next(const filling *self, size_t *cursor);
/* Zeroed room for `count` elements of `size` bytes, and a NUL; NULL for none. */
cairn_status fill_take(const filling *self, const fill_place *place, size_t count, size_t size,
                       char **memory);

/* The field has its value. The lengths that it names are then not missed. */
void fill_given(filling *self, const cairn_field *field);
/* Whether a dimension is fixed, or its length has been given or found. */
bool fill_knows(const filling *self, const cairn_dimension *dimension);
/* An array has `count` elements along a dimension: checks that, or sets the length field. */
cairn_status fill_extent(filling *self, const fill_place *place, const cairn_dimension *dimension,
                         size_t count);
/* Gives their defaults to the fields that have no value. If one has none, it is `*missing`, and the
 * status is CAIRN_NOT_FOUND with no sentence. */
cairn_status fill_end(filling *self, const cairn_field **missing);

/* Copies a list to the arena. An empty one becomes NULL. */
cairn_status fill_keep_attributes(cm_arena *arena, const cairn_attributes *list,
                                  const cairn_attributes **kept);

/* What a length field in `record` says, with 0 for a negative one; or else the fixed count. */
size_t extent_in(const char *record, const cairn_dimension *dimension);
/* How many cells an array's pointer leads to; SIZE_MAX if that overflows. */
size_t cells_in(const char *record, const ffs_cell *array);

static inline const char *pointer_in(const void *at)
{
    const char *pointer;

    memcpy(&pointer, at, sizeof pointer);
    return pointer;
}

#endif
