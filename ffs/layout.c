#include "ffs/layout.h"

#include "cm/base/status.h"
#include "ffs/kind.h"
#include "ffs/type.h"

#include <stdlib.h>
#include <string.h>

#define refuse(field, format, ...)                                                                 \
    cm_fail(CAIRN_INVALID, "field '%s' " format, (field)->name, ##__VA_ARGS__)

/* Sets an error that reads on from the name of what is named. */
static cairn_status check_name(const char *name)
{
    if (!name || !*name)
        return cm_fail(CAIRN_INVALID, "has no name");
    for (size_t i = 0; name[i]; i++) {
        if ((unsigned char)name[i] < ' ' || name[i] == '\x7f')
            return cm_fail(CAIRN_INVALID, "has a control character in its name");
        if (i == FFS_MAX_NAME)
            return cm_fail(CAIRN_LIMIT, "has a name of more than %d bytes, '%.32s...'",
                           FFS_MAX_NAME, name);
    }
    return CAIRN_OK;
}

static cairn_status check_kind(const cairn_field *field)
{
    if (!cairn_kind_name(field->kind))
        return refuse(field, "has the unknown kind %d", (int)field->kind);
    if (field->kind == CAIRN_RECORD && !field->type)
        return refuse(field, "is a record, but has no type");
    if (field->kind != CAIRN_RECORD && field->type)
        return refuse(field, "has a type, but its kind is %s and not record",
                      cairn_kind_name(field->kind));
    if (field->count && field->length)
        return refuse(field, "has both a count and a length field; an array has one of them");
    if (field->type && field->type->depth >= FFS_MAX_DEPTH)
        return cm_fail(CAIRN_LIMIT, "field '%s' nests types more than %d deep", field->name,
                       FFS_MAX_DEPTH);
    return CAIRN_OK;
}

/* What a field takes of its structure; SIZE_MAX if that overflows. */
static size_t footprint(const cairn_field *field)
{
    size_t bytes;

    if (field->length)
        return sizeof(void *);
    if (__builtin_mul_overflow(ffs_element_size(field), CM_MAX(field->count, 1), &bytes))
        return SIZE_MAX;
    return bytes;
}

static cairn_status check_place(ffs_layout *layout, const cairn_field *field)
{
    size_t alignment = field->length ? _Alignof(void *) : ffs_element_alignment(field);

    if (field->offset > layout->size || footprint(field) > layout->size - field->offset)
        return refuse(field, "(%zu bytes at offset %zu) does not fit in the structure's %zu bytes",
                      footprint(field), field->offset, layout->size);
    if (field->offset % alignment)
        return refuse(field, "is at offset %zu, but must be aligned to %zu bytes", field->offset,
                      alignment);
    if (layout->size % alignment)
        return refuse(field, "is aligned to %zu bytes, so the structure's size cannot be %zu",
                      alignment, layout->size);
    layout->alignment = CM_MAX(layout->alignment, alignment);
    return CAIRN_OK;
}

static cairn_status check_field(ffs_layout *layout, size_t index)
{
    const cairn_field *field = &layout->fields[index];
    cairn_status status = check_name(field->name);

    if (status != CAIRN_OK)
        return cm_fail(status, "the field at index %zu %s", index, cairn_last_error());
    CM_TRY(check_kind(field));
    if (field->type)
        layout->depth = CM_MAX(layout->depth, field->type->depth + 1);
    return check_place(layout, field);
}

static const cairn_field *entry(const void *pointer)
{
    return *(const cairn_field *const *)pointer;
}

static int compare_offsets(const void *a, const void *b)
{
    return (entry(a)->offset > entry(b)->offset) - (entry(a)->offset < entry(b)->offset);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(entry(a)->name, entry(b)->name);
}

/* Leaves `sorted` in order of name. */
static cairn_status check_distinct(const cairn_field **sorted, size_t count)
{
    qsort(sorted, count, sizeof *sorted, compare_offsets);
    for (size_t i = 1; i < count; i++) {
        const cairn_field *before = sorted[i - 1];

        if (before->offset + footprint(before) > sorted[i]->offset)
            return refuse(sorted[i], "at offset %zu overlaps field '%s' (%zu bytes at offset %zu)",
                          sorted[i]->offset, before->name, footprint(before), before->offset);
    }
    qsort(sorted, count, sizeof *sorted, compare_names);
    for (size_t i = 1; i < count; i++) {
        if (compare_names(&sorted[i - 1], &sorted[i]) == 0)
            return refuse(sorted[i], "is declared twice");
    }
    return CAIRN_OK;
}

const cairn_field *ffs_layout_length(const ffs_layout *layout, const cairn_field *array)
{
    const cairn_field *key = &(cairn_field){.name = array->length};
    void *found = bsearch(&key, layout->by_name, layout->field_count, sizeof key, compare_names);

    return found ? entry(found) : NULL;
}

static cairn_status check_length(const ffs_layout *layout, const cairn_field *array)
{
    const cairn_field *length = ffs_layout_length(layout, array);

    if (!length)
        return refuse(array, "takes its length from '%s', but there is no such field",
                      array->length);
    if (!ffs_kind_maximum(length->kind) || length->count || length->length)
        return refuse(array, "takes its length from '%s', which is not a single integer",
                      array->length);
    return CAIRN_OK;
}

static cairn_status check_fields(ffs_layout *layout)
{
    size_t count = layout->field_count;

    if (layout->size == 0 || layout->size > FFS_MAX_SIZE)
        return cm_fail(CAIRN_INVALID, "a structure cannot have a size of %zu", layout->size);
    if (count > FFS_MAX_FIELDS)
        return cm_fail(CAIRN_LIMIT, "it has %zu fields, and the limit is %d", count,
                       FFS_MAX_FIELDS);
    if (count && !layout->fields)
        return cm_fail(CAIRN_INVALID, "its table of %zu fields is NULL", count);
    layout->by_name = calloc(count + 1, sizeof *layout->by_name);
    if (!layout->by_name)
        return cm_fail_memory();
    for (size_t i = 0; i < count; i++) {
        CM_TRY(check_field(layout, i));
        layout->by_name[i] = &layout->fields[i];
    }
    CM_TRY(check_distinct(layout->by_name, count));
    for (size_t i = 0; i < count; i++) {
        if (layout->fields[i].length)
            CM_TRY(check_length(layout, &layout->fields[i]));
    }
    return CAIRN_OK;
}

cairn_status ffs_layout_check(ffs_layout *layout)
{
    cairn_status status = check_name(layout->name);

    if (status != CAIRN_OK)
        return cm_fail(status, "a type %s", cairn_last_error());
    layout->alignment = 1;
    layout->depth = 1;
    status = check_fields(layout);
    if (status != CAIRN_OK)
        return cm_fail(status, "type '%s': %s", layout->name, cairn_last_error());
    return CAIRN_OK;
}

void ffs_layout_clear(ffs_layout *layout)
{
    free(layout->by_name);
    layout->by_name = NULL;
}
