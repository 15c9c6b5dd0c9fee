/* Copies a table of fields, and checks that it describes a structure that C could have laid out. */
#include "ffs/kind.h"
#include "ffs/type/build.h"

#include <stdlib.h>

cairn_status ffs_check_name(const char *name)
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

cairn_status ffs_name_type(cairn_type *type, const char *name)
{
    type->name = ffs_family_text(type->family, name);
    return type->name ? CAIRN_OK : CAIRN_NO_MEMORY;
}

static cairn_status find_type(const ffs_set *set, cairn_field *field)
{
    if (!field->type_name)
        return CAIRN_OK;
    if (field->type)
        return ffs_refuse(field, "has both a type and a type name; it needs one of them");

    const cairn_structure *structure = cm_map_get_name(&set->by_name, field->type_name);

    if (!structure)
        return ffs_refuse(field, "names the type '%s', which this call does not describe",
                          field->type_name);
    field->type = set->types[structure - set->structures];
    field->type_name = NULL;
    return CAIRN_OK;
}

static cairn_status check_kind(const cairn_field *field)
{
    bool is_record = field->kind == CAIRN_RECORD, typed = is_record || field->kind == CAIRN_ENUM;
    const char *what = is_record ? "a record" : "an enum";

    if (!cairn_kind_name(field->kind))
        return ffs_refuse(field, "has the unknown kind %d", (int)field->kind);
    if (typed && !field->type)
        return ffs_refuse(field, "is %s, but has no type", what);
    if (!typed && field->type)
        return ffs_refuse(field, "has a type, but its kind is %s and not record or enum",
                          cairn_kind_name(field->kind));
    if (typed && is_record != (field->type->kind == CAIRN_RECORD))
        return ffs_refuse(field, "is %s, but its type '%s' is not", what, field->type->name);
    return CAIRN_OK;
}

static cairn_status check_inner(const ffs_set *set, const cairn_field *field)
{
    const cairn_type *inner = field->type;

    if (inner->depth >= FFS_MAX_DEPTH)
        return cm_fail(CAIRN_LIMIT, "field '%s' nests types more than %d deep", field->name,
                       FFS_MAX_DEPTH);
    if ((inner->foreign && !set->described) || inner->machine.swapped != set->machine.swapped ||
        inner->machine.word != set->machine.word)
        return ffs_refuse(field, "has the type '%s', which is from another kind of machine",
                          inner->name);
    return CAIRN_OK;
}

/* Its shape, length and fallback stay the caller's until they are read. */
static cairn_status copy_field(const ffs_set *set, cairn_type *type, cairn_field field,
                               cairn_field *copy)
{
    cairn_status status = ffs_check_name(field.name);

    if (status != CAIRN_OK)
        return cm_fail(status, "the field at index %td %s", copy - type->fields,
                       cairn_last_error());
    CM_TRY(find_type(set, &field));
    CM_TRY(check_kind(&field));
    if (field.type)
        CM_TRY(check_inner(set, &field));
    field.name = ffs_family_text(type->family, field.name);
    if (!field.name)
        return CAIRN_NO_MEMORY;
    if (field.type && field.type->family != type->family)
        ffs_type_hold(field.type);
    *copy = field;
    return CAIRN_OK;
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

static cairn_status sort_fields(cairn_type *type)
{
    size_t count = type->field_count;

    type->by_name = ffs_family_take(type->family, 2 * count, sizeof *type->by_name);
    if (!type->by_name)
        return CAIRN_NO_MEMORY;
    type->by_offset = type->by_name + count;
    for (size_t i = 0; i < count; i++)
        type->by_name[i] = type->by_offset[i] = &type->fields[i];
    qsort(type->by_offset, count, sizeof *type->by_offset, compare_offsets);
    qsort(type->by_name, count, sizeof *type->by_name, compare_names);
    for (size_t i = 1; i < count; i++) {
        if (compare_names(&type->by_name[i - 1], &type->by_name[i]) == 0)
            return ffs_refuse(type->by_name[i], "is declared twice");
    }
    return CAIRN_OK;
}

/* Once every field has its shape in its shortest spelling. */
static cairn_status check_lengths(const cairn_field *field, const cairn_shape *shape)
{
    for (size_t i = 0; i < shape->rank; i++) {
        const cairn_field *length = shape->dimensions[i].length;

        if (length &&
            (!ffs_kind_maximum(length->kind) || length->count || length->length || length->shape))
            return ffs_refuse(field, "takes its length from '%s', which is not a single integer",
                              length->name);
    }
    return CAIRN_OK;
}

cairn_status ffs_read_fields(const ffs_set *set, const cairn_structure *structure, cairn_type *type)
{
    size_t count = structure->field_count;
    cairn_field *fields = ffs_family_take(type->family, count, sizeof *fields);
    ffs_member *members = ffs_family_take(type->family, count, sizeof *members);

    if (!fields || !members)
        return CAIRN_NO_MEMORY;
    type->fields = fields;
    type->members = members;
    type->field_count = count;
    for (size_t i = 0; i < count; i++)
        CM_TRY(copy_field(set, type, structure->fields[i], &fields[i]));
    CM_TRY(sort_fields(type));
    for (size_t i = 0; i < count; i++) {
        CM_TRY(ffs_read_shape(type, &fields[i], &members[i]));
        if (fields[i].fallback)
            CM_TRY(ffs_read_fallback(type, &fields[i], &members[i]));
    }
    for (size_t i = 0; i < count; i++)
        CM_TRY(check_lengths(&fields[i], &members[i].shape));
    return CAIRN_OK;
}

/* What a field takes of its structure; SIZE_MAX if that overflows. */
static size_t footprint(const cairn_type *type, const cairn_field *field)
{
    const ffs_member *member = ffs_member_of(type, field);

    return ffs_times(member->count, member->cell->size);
}

static cairn_status check_place(cairn_type *type, const cairn_field *field)
{
    size_t bytes = footprint(type, field);

    /* Other machines have rules of their own, and their records are read at any alignment. */
    size_t alignment = type->foreign ? 1 : ffs_field_alignment(field, ffs_member_of(type, field));

    if (field->offset > type->size || bytes > type->size - field->offset)
        return ffs_refuse(field,
                          "(%zu bytes at offset %zu) does not fit in the structure's %zu bytes",
                          bytes, field->offset, type->size);
    if (field->offset % alignment)
        return ffs_refuse(field, "is at offset %zu, but must be aligned to %zu bytes",
                          field->offset, alignment);
    if (type->size % alignment)
        return ffs_refuse(field, "is aligned to %zu bytes, so the structure's size cannot be %zu",
                          alignment, type->size);
    type->alignment = CM_MAX(type->alignment, alignment);
    return CAIRN_OK;
}

size_t ffs_field_alignment(const cairn_field *field, const ffs_member *member)
{
    return member->cell == member->element ? ffs_element_alignment(field) : _Alignof(void *);
}

cairn_status ffs_check_places(cairn_type *type)
{
    type->alignment = 1;
    for (size_t i = 0; i < type->field_count; i++)
        CM_TRY(check_place(type, &type->fields[i]));
    for (size_t i = 1; i < type->field_count; i++) {
        const cairn_field *before = type->by_offset[i - 1], *field = type->by_offset[i];

        if (before->offset + footprint(type, before) > field->offset)
            return ffs_refuse(field, "at offset %zu overlaps field '%s' (%zu bytes at offset %zu)",
                              field->offset, before->name, footprint(type, before), before->offset);
    }
    return CAIRN_OK;
}
