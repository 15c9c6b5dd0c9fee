#include "ffs/kind.h"
#include "ffs/number.h"
#include "ffs/type/build.h"
#include "ffs/type/description.h"

#include <inttypes.h>
#include <stdlib.h>

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(const cairn_enumerator *const *)a)->name,
                  (*(const cairn_enumerator *const *)b)->name);
}

const cairn_enumerator *ffs_enumerator_named(const cairn_type *type, const char *name)
{
    const cairn_enumerator *key = &(cairn_enumerator){.name = name};
    const cairn_enumerator **found =
        bsearch(&key, type->enumerators_by_name, type->enumerator_count, sizeof key, compare_names);

    return found ? *found : NULL;
}

static cairn_status copy_enumerator(cairn_type *type, cairn_enumerator given,
                                    cairn_enumerator *copy)
{
    cairn_status status = ffs_check_name(given.name);
    cairn_kind sign = type->kind == CAIRN_UINT64 ? CAIRN_UINT64 : CAIRN_INT64;
    uint64_t stored;

    if (status != CAIRN_OK)
        return cm_fail(status, "the enumerator at index %td %s", copy - type->enumerators,
                       cairn_last_error());
    if (!ffs_store_number(type->kind, ffs_integer(sign, (uint64_t)given.value), &stored))
        return cm_fail(CAIRN_INVALID, "'%s' is %" PRId64 ", which does not fit in %s", given.name,
                       given.value, cairn_kind_name(type->kind));
    *copy = (cairn_enumerator){ffs_family_text(type->family, given.name), given.value};
    return copy->name ? CAIRN_OK : CAIRN_NO_MEMORY;
}

static cairn_status copy_enumerators(cairn_type *type, const cairn_enumerator *given, size_t count)
{
    if (!ffs_kind_maximum(type->kind))
        return cm_fail(CAIRN_INVALID, "it must be stored as an integer kind");
    if (count > FFS_MAX_FIELDS)
        return cm_fail(CAIRN_LIMIT, "it has %zu enumerators, and the limit is %d", count,
                       FFS_MAX_FIELDS);
    if (count && !given)
        return cm_fail(CAIRN_INVALID, "its table of %zu enumerators is NULL", count);

    cairn_enumerator *copies = ffs_family_take(type->family, count, sizeof *copies);
    const cairn_enumerator **sorted = ffs_family_take(type->family, count, sizeof *sorted);

    if (!copies || !sorted)
        return CAIRN_NO_MEMORY;
    type->enumerators = copies;
    type->enumerators_by_name = sorted;
    type->enumerator_count = count;
    for (size_t i = 0; i < count; i++) {
        CM_TRY(copy_enumerator(type, given[i], &copies[i]));
        sorted[i] = &copies[i];
    }
    qsort(sorted, count, sizeof *sorted, compare_names);
    for (size_t i = 1; i < count; i++) {
        if (compare_names(&sorted[i - 1], &sorted[i]) == 0)
            return cm_fail(CAIRN_INVALID, "'%s' is declared twice", sorted[i]->name);
    }
    return CAIRN_OK;
}

static cairn_status fill(cairn_type *type, const char *name, const cairn_enumerator *enumerators,
                         size_t count)
{
    cairn_status status = ffs_check_name(name);
    cairn_type *native;

    if (status != CAIRN_OK)
        return cm_fail(status, "an enum %s", cairn_last_error());
    CM_TRY(ffs_name_type(type, name));
    status = copy_enumerators(type, enumerators, count);
    if (status != CAIRN_OK)
        return cm_fail(status, "enum '%s': %s", name, cairn_last_error());
    type->size = ffs_kind_bytes(type->kind);
    type->alignment = ffs_element_alignment(&(cairn_field){.kind = type->kind});
    type->depth = 1;
    if (type->foreign) {
        CM_TRY(cairn_enum_create(name, type->kind, enumerators, count, &native));
        type->family->twin = type->native = native;
    }
    return ffs_describe(type->family);
}

cairn_status ffs_enum_build(ffs_machine machine, const char *name, cairn_kind kind,
                            const cairn_enumerator *enumerators, size_t count, cairn_type **type)
{
    ffs_family *family = ffs_family_create(1, machine);

    *type = NULL;
    if (!family)
        return cm_fail_memory();
    family->types->kind = kind;

    cairn_status status = fill(family->types, name, enumerators, count);

    if (status == CAIRN_OK)
        *type = family->types;
    else
        cairn_type_release(family->types);
    return status;
}

cairn_status cairn_enum_create(const char *name, cairn_kind kind,
                               const cairn_enumerator *enumerators, size_t count, cairn_type **type)
{
    CM_NEED(type);
    return ffs_enum_build(FFS_THIS_MACHINE, name, kind, enumerators, count, type);
}
