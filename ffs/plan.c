#include "ffs/plan.h"

#include "cm/base/status.h"
#include "ffs/codec.h"
#include "ffs/kind.h"

#include <stdlib.h>

static const ffs_slot lone_string = {.form = FFS_SLOT_STRING};
static const ffs_plan string_plan = {&lone_string, &lone_string + 1};

static const ffs_plan *element_plan(const cairn_field *field)
{
    if (field->kind == CAIRN_STRING)
        return &string_plan;
    return field->type && !field->type->flat ? &field->type->plan : NULL;
}

static bool holds_pointers(const cairn_field *field)
{
    return field->length || element_plan(field);
}

static ffs_slot make_slot(const ffs_layout *layout, const cairn_field *field)
{
    ffs_slot slot = {.form = FFS_SLOT_EMBEDDED,
                     .offset = field->offset,
                     .count = CM_MAX(field->count, 1),
                     .element_size = ffs_element_size(field),
                     .elements = element_plan(field),
                     .name = field->name};

    if (field->length) {
        const cairn_field *length = ffs_layout_length(layout, field);

        slot.form = FFS_SLOT_ARRAY;
        slot.length_offset = length->offset;
        slot.length_size = (uint8_t)cairn_kind_size(length->kind);
        slot.is_signed = length->kind <= CAIRN_INT64;
        slot.count = CM_MIN(ffs_kind_maximum(length->kind), FFS_MAX_SIZE / slot.element_size);
        slot.numbers = cairn_kind_size(field->kind) != 0;
        /* By size, which every machine agrees on, and which also covers _Alignas(16). */
        slot.wide = slot.element_size % FFS_ALIGNMENT == 0 ? FFS_WORD : 0;
    } else if (field->kind == CAIRN_STRING && slot.count == 1) {
        slot.form = FFS_SLOT_STRING;
    }
    return slot;
}

cairn_status ffs_plan_build(const ffs_layout *layout, const cairn_field *fields, ffs_plan *plan)
{
    size_t count = 0;

    *plan = (ffs_plan){0};
    for (size_t i = 0; i < layout->field_count; i++)
        count += holds_pointers(&fields[i]);
    if (count == 0)
        return CAIRN_OK;

    ffs_slot *next = calloc(count, sizeof *next);

    if (!next)
        return cm_fail_memory();
    *plan = (ffs_plan){next, next + count};
    for (size_t i = 0; i < layout->field_count; i++) {
        if (holds_pointers(&fields[i]))
            *next++ = make_slot(layout, &fields[i]);
    }
    return CAIRN_OK;
}

void ffs_plan_clear(ffs_plan *plan)
{
    free((void *)plan->slots);
    *plan = (ffs_plan){0};
}
