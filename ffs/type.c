/* What a type tells about itself. The files in type/ make types. */
#include "ffs/type.h"

#include "cm/base/status.h"

#include <cairn/codec.h>

#include <stdlib.h>

uint64_t cairn_type_id(const cairn_type *type)
{
    return type->id;
}

const char *cairn_type_name(const cairn_type *type)
{
    return type->name;
}

size_t cairn_type_size(const cairn_type *type)
{
    return type->size;
}

cairn_kind cairn_type_kind(const cairn_type *type)
{
    return type->kind;
}

const cairn_field *cairn_type_fields(const cairn_type *type, size_t *count)
{
    if (count)
        *count = type->field_count;
    return type->fields;
}

static int compare_to_field(const void *name, const void *entry)
{
    return strcmp(name, (*(const cairn_field *const *)entry)->name);
}

const cairn_field *cairn_type_field(const cairn_type *type, const char *name)
{
    if (!name || type->field_count == 0)
        return NULL;

    const cairn_field **found =
        bsearch(name, type->by_name, type->field_count, sizeof *found, compare_to_field);

    return found ? *found : NULL;
}

const cairn_enumerator *cairn_type_enumerators(const cairn_type *type, size_t *count)
{
    if (count)
        *count = type->enumerator_count;
    return type->enumerators;
}

const cairn_shape *cairn_field_shape(const cairn_type *type, const cairn_field *field)
{
    /* A copy of a field, or a row of the table that the type was made from, is found by name. */
    if ((uintptr_t)field - (uintptr_t)type->fields >= type->field_count * sizeof *field)
        field = field ? cairn_type_field(type, field->name) : NULL;
    return field ? &ffs_member_of(type, field)->shape : NULL;
}

const void *cairn_type_description(const cairn_type *type, size_t *size)
{
    if (size)
        *size = type->description.size;
    return type->description.data;
}

cairn_status cairn_type_from_description(const void *description, size_t size, cairn_type **type)
{
    CM_NEED(type);
    *type = NULL;
    CM_NEED(description);
    return ffs_type_parse((ffs_span){description, size}, type);
}
