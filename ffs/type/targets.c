#include "ffs/type/targets.h"

#include "cm/base/array.h"
#include "ffs/type/build.h"
#include "ffs/type/description.h"

typedef struct census {
    cm_map by_id;
    CM_ARRAY(const cairn_type *) waiting;
    CM_ARRAY(ffs_target) targets;
} census;

static int compare_targets(const void *a, const void *b)
{
    return ffs_cell_order(((const ffs_target *)a)->cell, ((const ffs_target *)b)->cell);
}

const ffs_target *ffs_find_target(const cairn_type *type, const ffs_cell *element)
{
    if (type->target_count == 0)
        return NULL;
    return bsearch(&(ffs_target){.cell = element}, type->targets, type->target_count,
                   sizeof *type->targets, compare_targets);
}

/* The last member that starts at `offset` or before. */
static const ffs_member *member_before(const cairn_type *type, size_t offset)
{
    size_t low = 0, high = type->field_count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (type->by_offset[middle]->offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? ffs_member_of(type, type->by_offset[low - 1]) : NULL;
}

bool ffs_cell_holds(const ffs_cell *cell, size_t offset, const ffs_cell *wanted)
{
    while (cell->form <= FFS_RECORD) {
        offset %= cell->size;
        if (ffs_cell_order(cell, wanted) == 0)
            return offset == 0;

        const ffs_member *member =
            cell->form == FFS_RECORD ? member_before(cell->type, offset) : NULL;

        if (!member || offset - member->offset >= member->count * member->cell->size)
            return false;
        offset -= member->offset;
        cell = member->cell;
    }
    return false;
}

static cairn_status meet(census *c, const cairn_type *type)
{
    const cairn_type *known = cm_map_get(&c->by_id, type->id);

    /* The latest is kept, so that the next field of the same type compares no bytes. */
    CM_TRY(cm_map_put(&c->by_id, type->id, (void *)type));
    return known ? ffs_check_same_type(known, type) : CM_PUSH(&c->waiting, type);
}

static cairn_status gather(census *c, const cairn_type *type)
{
    CM_TRY(meet(c, type));
    while (c->waiting.count) {
        type = c->waiting.at[--c->waiting.count];
        for (size_t i = 0; i < type->field_count; i++) {
            if (type->members[i].shape.pointer)
                CM_TRY(CM_PUSH(&c->targets, (ffs_target){.cell = type->members[i].element}));
            if (type->fields[i].type)
                CM_TRY(meet(c, type->fields[i].type));
        }
    }
    return CAIRN_OK;
}

/* It may say yes where a closer look would say no. */
static bool may_enclose(const cairn_type *graph, const ffs_cell *element)
{
    for (size_t i = 0; element->form == FFS_RECORD && i < element->type->field_count; i++) {
        const ffs_cell *cell = element->type->members[i].cell;

        if (cell->form == FFS_RECORD || (cell->form < FFS_RECORD && ffs_find_target(graph, cell)))
            return true;
    }
    return false;
}

static cairn_status keep_targets(ffs_family *family, ffs_target *found, size_t found_count)
{
    size_t count = 0;

    qsort(found, found_count, sizeof *found, compare_targets);
    for (size_t i = 0; i < found_count; i++) {
        if (count == 0 || compare_targets(&found[count - 1], &found[i]) != 0)
            found[count++] = found[i];
    }

    ffs_target *targets = ffs_family_take(family, count, sizeof *targets);

    if (!targets)
        return CAIRN_NO_MEMORY;
    memcpy(targets, found, count * sizeof *targets);
    for (size_t i = 0; i < family->count; i++) {
        family->types[i].targets = targets;
        family->types[i].target_count = count;
    }
    for (size_t i = 0; i < count; i++)
        targets[i].encloses = may_enclose(family->types, targets[i].cell);
    return CAIRN_OK;
}

cairn_status ffs_list_targets(ffs_family *family)
{
    census c = {0};
    cairn_status status = gather(&c, family->types);

    if (status == CAIRN_OK && c.targets.count)
        status = keep_targets(family, c.targets.at, c.targets.count);
    cm_map_free(&c.by_id);
    free(c.waiting.at);
    free(c.targets.at);
    return status;
}
