#include "ffs/codec.h"
#include "ffs/kind.h"
#include "ffs/type/build.h"

static const ffs_slot lone_string = {.form = FFS_SLOT_STRING};
static const ffs_plan string_plan = {&lone_string, &lone_string + 1};
const ffs_plan ffs_bool_plan;

static bool can_plan(const ffs_member *member)
{
    const ffs_cell *cell = member->cell;

    if (cell->form == FFS_ARRAY && member->shape.rank == 1)
        cell = cell->inner;
    return cell == member->element && (cell->form != FFS_RECORD || cell->type->planned);
}

static const ffs_plan *element_plan(const ffs_cell *element)
{
    if (element->inert)
        return NULL;
    if (element->form == FFS_RECORD)
        return &element->type->plan;
    return element->form == FFS_STRING ? &string_plan : &ffs_bool_plan;
}

static ffs_slot make_slot(const ffs_member *member)
{
    const ffs_cell *element = member->element;
    ffs_slot slot = {.offset = member->offset,
                     .count = member->count,
                     .element_size = element->size,
                     .elements = element_plan(element),
                     .pointers = !ffs_cell_is_flat(element),
                     .name = element->name};

    if (member->cell->form == FFS_ARRAY) {
        const cairn_field *length = member->shape.dimensions->length;

        slot.form = FFS_SLOT_ARRAY;
        slot.length_offset = length->offset;
        slot.length_size = (uint8_t)cairn_kind_size(length->kind);
        slot.is_signed = ffs_kind_is_signed(length->kind);
        slot.count = CM_MIN(ffs_kind_maximum(length->kind), FFS_MAX_SIZE / slot.element_size);
        slot.numbers = element->form == FFS_NUMBER;
        slot.wide = ffs_wide(slot.element_size);
    } else if (element->form == FFS_STRING && slot.count == 1) {
        slot.form = FFS_SLOT_STRING;
    } else {
        slot.form = slot.pointers ? FFS_SLOT_EMBEDDED : FFS_SLOT_BOOLS;
    }
    return slot;
}

cairn_status ffs_plan_build(cairn_type *type)
{
    size_t count = 0;

    if (type->foreign || type->graph)
        return CAIRN_OK;
    for (; type->active[count]; count++) {
        if (!can_plan(type->active[count]))
            return CAIRN_OK;
    }

    ffs_slot *slots = ffs_family_take(type->family, count, sizeof *slots);

    if (!slots)
        return CAIRN_NO_MEMORY;
    for (size_t i = 0; i < count; i++)
        slots[i] = make_slot(type->active[i]);
    type->plan = (ffs_plan){slots, slots + count};
    type->planned = true;
    return CAIRN_OK;
}
