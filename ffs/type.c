#include "ffs/type.h"

#include "cm/base/status.h"
#include "ffs/description.h"
#include "ffs/hash.h"

#include <stdlib.h>

static char *keep_name(char **room, const char *name)
{
    char *kept = *room;

    *room = stpcpy(kept, name) + 1;
    return kept;
}

/* A type, its fields and their names are one allocation. */
static cairn_type *copy_layout(const ffs_layout *layout)
{
    size_t count = layout->field_count;
    size_t text = strlen(layout->name) + 1;

    for (size_t i = 0; i < count; i++)
        text += strlen(layout->fields[i].name) + 1;

    cairn_type *type = calloc(1, sizeof *type + count * sizeof(cairn_field) + text);

    if (!type)
        return NULL;

    cairn_field *fields = (cairn_field *)(type + 1);
    char *room = (char *)(fields + count);

    for (size_t i = 0; i < count; i++) {
        fields[i] = layout->fields[i];
        fields[i].name = keep_name(&room, fields[i].name);
        if (fields[i].type)
            ffs_type_hold(fields[i].type);
    }
    for (size_t i = 0; i < count; i++) {
        if (fields[i].length)
            fields[i].length = fields[ffs_layout_length(layout, &fields[i]) - layout->fields].name;
    }
    atomic_init(&type->references, 1);
    type->name = keep_name(&room, layout->name);
    type->size = layout->size;
    type->alignment = layout->alignment;
    type->depth = layout->depth;
    type->fields = fields;
    type->field_count = count;
    return type;
}

static cairn_status build(const ffs_layout *layout, cairn_type **built)
{
    cairn_type *type = copy_layout(layout);

    if (!type)
        return cm_fail_memory();

    cairn_status status = ffs_describe(layout, &type->description);

    if (status == CAIRN_OK)
        status = ffs_plan_build(layout, type->fields, &type->plan);
    if (status != CAIRN_OK) {
        cairn_type_release(type);
        return status;
    }
    type->id = ffs_hash(type->description.data, type->description.size);
    type->flat = !type->plan.slots;
    *built = type;
    return CAIRN_OK;
}

cairn_status cairn_type_create(const char *name, size_t size, const cairn_field *fields,
                               size_t field_count, cairn_type **type)
{
    ffs_layout layout = {.name = name, .size = size, .fields = fields, .field_count = field_count};

    if (!type)
        return cm_fail(CAIRN_INVALID, "cairn_type_create needs a place for the type");
    *type = NULL;

    cairn_status status = ffs_layout_check(&layout);

    if (status == CAIRN_OK)
        status = build(&layout, type);
    ffs_layout_clear(&layout);
    return status;
}

cairn_type *ffs_type_hold(const cairn_type *type)
{
    cairn_type *held = (cairn_type *)type;

    atomic_fetch_add_explicit(&held->references, 1, memory_order_relaxed);
    return held;
}

void cairn_type_release(cairn_type *type)
{
    if (!type || atomic_fetch_sub_explicit(&type->references, 1, memory_order_acq_rel) != 1)
        return;
    for (size_t i = 0; i < type->field_count; i++)
        cairn_type_release((cairn_type *)type->fields[i].type);
    ffs_plan_clear(&type->plan);
    free((void *)type->description.data);
    free(type);
}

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

const cairn_field *cairn_type_fields(const cairn_type *type, size_t *count)
{
    if (count)
        *count = type->field_count;
    return type->fields;
}
