#include "stones/ends/fill.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    ABSENT,
    IMPLIED, /* a length whose arrays were given, though none may have been long enough to tell it
              */
    GIVEN,
};

const char *fill_path(const fill_place *place, char *out, size_t size)
{
    char *start = out + size - 1;

    *start = '\0';
    for (; place; place = place->within) {
        char step[FFS_MAX_NAME + 2];
        int length =
            place->name ? snprintf(step, sizeof step, "%s%s", place->within ? "." : "", place->name)
                        : snprintf(step, sizeof step, "[%zu]", place->index);

        if (length + 3 > start - out)
            return memset(start - 3, '.', 3);
        start = memcpy(start - length, step, (size_t)length);
    }
    return start;
}

void fill_error(const fill_place *place, const char *format, ...)
{
    char path[FFS_MAX_NAME + 8], rest[CM_ERROR_MAX];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(rest, sizeof rest, format, arguments);
    va_end(arguments);
    if (place)
        cm_set_error("field \"%s\" %s", fill_path(place, path, sizeof path), rest);
    else
        cm_set_error("the record %s", rest);
}

size_t extent_in(const char *record, const cairn_dimension *dimension)
{
    const cairn_field *field = dimension->length;

    if (!field)
        return dimension->count;

    ffs_number length = ffs_load_integer(field->kind, record + field->offset, false);

    return length.negative ? 0 : (size_t)length.magnitude;
}

size_t cells_in(const char *record, const ffs_cell *array)
{
    size_t count = 1;

    for (size_t d = 0; d < array->rank; d++)
        count = ffs_times(count, extent_in(record, &array->dimensions[d]));
    return count;
}

cairn_status fill_take(const filling *self, const fill_place *place, size_t count, size_t size,
                       char **memory)
{
    size_t bytes = ffs_times(count, size);

    *memory = NULL;
    if (bytes == 0)
        return CAIRN_OK;
    if (bytes >= self->most - CM_MIN(self->most, self->arena->used))
        return fill_fail(place, "takes the record over the limit of %zu MiB", self->most >> 20);
    *memory = cm_arena_take(self->arena, bytes + 1);
    if (!*memory)
        return cm_fail_memory();
    memset(*memory, 0, bytes + 1);
    return CAIRN_OK;
}

cairn_status fill_begin(filling *self)
{
    return fill_take(self, self->place, self->type->field_count, 1, (char **)&self->progress);
}

const cairn_field *fill_next(const filling *self, size_t *cursor)
{
    size_t count = self->type->field_count;

    while (*cursor < 2 * count) {
        bool arrays = *cursor >= count;
        size_t i = (*cursor)++ - (arrays ? count : 0);

        if ((self->type->members[i].shape.rank > 0) == arrays)
            return &self->type->fields[i];
    }
    return NULL;
}

static uint8_t *progress_of(const filling *self, const cairn_field *field)
{
    return &self->progress[field - self->type->fields];
}

void fill_given(filling *self, const cairn_field *field)
{
    const cairn_shape *shape = &ffs_member_of(self->type, field)->shape;

    *progress_of(self, field) = GIVEN;
    for (size_t d = 0; d < shape->rank; d++) {
        if (!fill_knows(self, &shape->dimensions[d]))
            *progress_of(self, shape->dimensions[d].length) = IMPLIED;
    }
}

bool fill_knows(const filling *self, const cairn_dimension *dimension)
{
    return !dimension->length || *progress_of(self, dimension->length) == GIVEN;
}

cairn_status fill_extent(filling *self, const fill_place *place, const cairn_dimension *dimension,
                         size_t count)
{
    const cairn_field *length = dimension->length;
    const char *plural = count == 1 ? "" : "s";

    if (!length && count != dimension->count)
        return fill_fail(place, "has %zu element%s, and takes %zu", count, plural,
                         dimension->count);
    if (!length)
        return CAIRN_OK;
    if (fill_knows(self, dimension) && extent_in(self->record, dimension) != count)
        return fill_fail(place, "has %zu element%s, but \"%s\" is %zu", count, plural, length->name,
                         extent_in(self->record, dimension));
    if (fill_knows(self, dimension))
        return CAIRN_OK;
    *progress_of(self, length) = GIVEN;
    if (!ffs_store_number(length->kind, ffs_integer(CAIRN_UINT64, count),
                          self->record + length->offset))
        return fill_fail(place, "has %zu elements, which is too many for the %s \"%s\"", count,
                         cairn_kind_name(length->kind), length->name);
    return CAIRN_OK;
}

static cairn_status check_lengths(const filling *self, const ffs_member *member)
{
    for (size_t d = 0; d < member->shape.rank; d++) {
        const cairn_field *field = member->shape.dimensions[d].length;

        if (field && ffs_load_integer(field->kind, self->record + field->offset, false).negative)
            return fill_fail(&(fill_place){self->place, field->name, 0},
                             "is negative, and is the length of \"%s\"", member->cell->name);
    }
    return CAIRN_OK;
}

static cairn_status repeat(const filling *self, const ffs_cell *cell, size_t count,
                           const void *value, char *at)
{
    for (; count > 0; count--, at += cell->size) {
        char *cells;

        if (cell->form != FFS_ARRAY) {
            memcpy(at, value, cell->size);
            continue;
        }

        size_t inner = cells_in(self->record, cell);

        CM_TRY(fill_take(self, &(fill_place){self->place, cell->name, 0}, inner, cell->inner->size,
                         &cells));
        memcpy(at, &cells, sizeof cells);
        if (cells)
            CM_TRY(repeat(self, cell->inner, inner, value, cells));
    }
    return CAIRN_OK;
}

/* A length is missed only for want of its array, so that is the field to name. */
static const cairn_field *to_blame(const filling *self, const cairn_field *absent)
{
    for (size_t i = 0; i < self->type->field_count; i++) {
        const ffs_member *member = &self->type->members[i];

        for (size_t d = 0; d < member->shape.rank && !member->fallback.count; d++) {
            if (member->shape.dimensions[d].length == absent)
                return &self->type->fields[i];
        }
    }
    return absent;
}

static cairn_status fall_back(filling *self, const cairn_field *field, const cairn_field **missing)
{
    const ffs_member *member = ffs_member_of(self->type, field);
    const ffs_fallback *fallback = &member->fallback;
    char *at = self->record + field->offset;

    if (fallback->list) {
        memcpy(at, fallback->values, fallback->count * member->cell->size);
        return CAIRN_OK;
    }
    if (fallback->count)
        return repeat(self, member->cell, member->count, fallback->values, at);
    if (member->cell->form == FFS_POINTER)
        return CAIRN_OK;
    *missing = to_blame(self, field);
    return CAIRN_NOT_FOUND;
}

cairn_status fill_end(filling *self, const cairn_field **missing)
{
    size_t cursor = 0;

    for (const cairn_field *field; (field = fill_next(self, &cursor));) {
        CM_TRY(check_lengths(self, ffs_member_of(self->type, field)));
        if (*progress_of(self, field) == ABSENT)
            CM_TRY(fall_back(self, field, missing));
    }
    return CAIRN_OK;
}

cairn_status fill_keep_attributes(cm_arena *arena, const cairn_attributes *list,
                                  const cairn_attributes **kept)
{
    *kept = NULL;
    if (!ffs_attributes_if_any(list))
        return CAIRN_OK;

    cairn_attributes *copy = cm_arena_take(arena, sizeof *copy + list->size);

    if (!copy)
        return cm_fail_memory();
    *copy = (cairn_attributes){memcpy(copy + 1, list->bytes, list->size), list->size, 0};
    *kept = copy;
    return CAIRN_OK;
}
