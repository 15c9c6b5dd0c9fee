/* The memory and lifetime of a family, and the order of the steps that make its types. */
#include "ffs/type/build.h"
#include "ffs/type/description.h"

#include <stdlib.h>

typedef struct ffs_block {
    struct ffs_block *older;
    max_align_t data[];
} ffs_block;

ffs_family *ffs_family_create(size_t count, ffs_machine machine)
{
    ffs_family *family = calloc(1, sizeof *family + count * sizeof *family->types);

    if (!family)
        return NULL;
    atomic_init(&family->references, count);
    family->count = count;
    for (cairn_type *type = family->types; type < family->types + count; type++) {
        type->family = family;
        type->machine = machine;
        type->foreign = ffs_machine_is_foreign(machine);
        type->native = type;
    }
    return family;
}

void *ffs_family_take(ffs_family *family, size_t count, size_t size)
{
    ffs_block *block = calloc(1, sizeof *block + count * size);

    if (!block) {
        (void)cm_fail_memory();
        return NULL;
    }
    block->older = family->blocks;
    family->blocks = block;
    return block->data;
}

const char *ffs_family_text(ffs_family *family, const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = ffs_family_take(family, size, 1);

    return copy ? memcpy(copy, text, size) : NULL;
}

cairn_type *ffs_type_hold(const cairn_type *type)
{
    atomic_fetch_add_explicit(&type->family->references, 1, memory_order_relaxed);
    return (cairn_type *)type;
}

void cairn_type_release(cairn_type *type)
{
    ffs_family *family = type ? type->family : NULL;

    if (!family || atomic_fetch_sub_explicit(&family->references, 1, memory_order_acq_rel) != 1)
        return;
    for (type = family->types; type < family->types + family->count; type++) {
        for (size_t i = 0; i < type->field_count; i++) {
            const cairn_type *held = type->fields[i].type;

            if (held && held->family != family)
                cairn_type_release((cairn_type *)held);
        }
    }
    cairn_type_release((cairn_type *)family->twin);
    for (ffs_block *block = family->blocks, *older; block; block = older) {
        older = block->older;
        free(block);
    }
    free(family);
}

static cairn_status blame(const cairn_type *type, cairn_status status)
{
    if (status == CAIRN_OK)
        return status;
    return cm_fail(status, "type '%s': %s", type->name, cairn_last_error());
}

/* What any type of a family leads to, they all do. Returns the deepest type outside it. */
static size_t share_traits(ffs_family *family)
{
    bool cyclic = false, graph = false, foreign = family->types->foreign;
    size_t depth = 0;

    for (cairn_type *type = family->types; type < family->types + family->count; type++) {
        for (size_t i = 0; i < type->field_count; i++) {
            const cairn_type *inner = type->fields[i].type;

            graph |= type->members[i].shape.pointer || (inner && inner->graph);
            cyclic |= inner && inner->family == family;
            foreign |= inner && inner->foreign;
            depth = CM_MAX(depth, inner ? inner->depth : 0);
        }
    }
    for (cairn_type *type = family->types; type < family->types + family->count; type++) {
        type->cyclic = cyclic;
        type->graph = graph || cyclic;
        type->foreign = foreign;
    }
    return depth;
}

static cairn_status list_active(cairn_type *type)
{
    size_t count = 0;
    bool flat = true;

    type->active = ffs_family_take(type->family, type->field_count + 1, sizeof *type->active);
    if (!type->active)
        return CAIRN_NO_MEMORY;
    for (size_t i = 0; i < type->field_count; i++) {
        const ffs_cell *cell = type->members[i].cell;

        flat &= ffs_cell_is_flat(cell);
        type->owns |= cell->form == FFS_STRING || cell->form == FFS_ARRAY ||
                      (cell->form == FFS_RECORD && cell->type->owns);
        if (!cell->inert)
            type->active[count++] = &type->members[i];
    }
    type->flat = flat;
    type->inert = flat && count == 0;
    return CAIRN_OK;
}

/* Finishes a type's layout, after those of its family that lie within it. */
static cairn_status settle(cairn_type *type, size_t outside_depth)
{
    size_t depth = outside_depth + 1;

    if (type->depth)
        return CAIRN_OK;
    type->depth = SIZE_MAX;
    for (size_t i = 0; i < type->field_count; i++) {
        const cairn_field *field = &type->fields[i];
        cairn_type *inner = (cairn_type *)field->type;

        if (type->members[i].cell->form != FFS_RECORD || inner->family != type->family)
            continue;
        if (inner->depth == SIZE_MAX)
            return blame(type, ffs_refuse(field,
                                          "would put '%s' within itself; give it the shape \"*\" "
                                          "or a length",
                                          inner->name));
        CM_TRY(settle(inner, outside_depth));
        depth = CM_MAX(depth, inner->depth + 1);
    }
    if (depth > FFS_MAX_DEPTH)
        return blame(type, cm_fail(CAIRN_LIMIT, "it nests types more than %d deep", FFS_MAX_DEPTH));
    type->depth = depth;
    CM_TRY(blame(type, ffs_check_places(type)));
    return list_active(type);
}

static cairn_status finish(ffs_family *family)
{
    size_t outside_depth = share_traits(family), depth = 0;

    for (size_t i = 0; i < family->count; i++) {
        CM_TRY(settle(&family->types[i], outside_depth));
        depth = CM_MAX(depth, family->types[i].depth);
    }
    if (family->types->foreign)
        CM_TRY(ffs_make_native(family));
    for (size_t i = 0; i < family->count; i++)
        family->types[i].depth = depth;
    CM_TRY(ffs_describe(family));
    if (family->types->graph)
        CM_TRY(ffs_list_targets(family));
    return ffs_plan_build(family->types);
}

cairn_status ffs_family_build(ffs_set *set, const cairn_structure *const *structures, size_t count)
{
    if (count > FFS_MAX_FAMILY)
        return cm_fail(CAIRN_LIMIT,
                       "type '%s' is one of %zu that lead to each other, and the limit is %d",
                       structures[0]->name, count, FFS_MAX_FAMILY);

    ffs_family *family = ffs_family_create(count, set->machine);

    if (!family)
        return cm_fail_memory();
    for (size_t i = 0; i < count; i++) {
        family->types[i].kind = CAIRN_RECORD;
        family->types[i].size = structures[i]->size;
        set->types[structures[i] - set->structures] = &family->types[i];
    }
    for (size_t i = 0; i < count; i++)
        CM_TRY(ffs_name_type(&family->types[i], structures[i]->name));
    for (size_t i = 0; i < count; i++)
        CM_TRY(blame(&family->types[i], ffs_read_fields(set, structures[i], &family->types[i])));
    return finish(family);
}
