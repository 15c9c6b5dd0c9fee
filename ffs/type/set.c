/* Splits the structures of one call into families, which are the strongly connected components of
 * the graph of their names (Tarjan). Each is made after those it leads to, as if given by `.type`,
 * so no id depends on the order of the set or on unrelated members of it. */
#include "ffs/type/build.h"

#include <stdlib.h>

typedef struct search {
    ffs_set *set;
    size_t *order; /* in which each structure was reached, from 1 */
    size_t reached;
    const cairn_structure **stack;
    size_t height;
} search;

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(const cairn_structure *const *)a)->name,
                  (*(const cairn_structure *const *)b)->name);
}

/* Lowers `*earliest` to the first structure on the stack that this one leads back to. */
static cairn_status visit(search *s, const cairn_structure *structure, size_t *earliest)
{
    size_t index = (size_t)(structure - s->set->structures), base = s->height;

    if (s->set->types[index])
        return CAIRN_OK;
    if (s->order[index]) {
        *earliest = CM_MIN(*earliest, s->order[index]);
        return CAIRN_OK;
    }

    size_t lowest = s->order[index] = ++s->reached;

    s->stack[s->height++] = structure;
    for (size_t i = 0; i < structure->field_count; i++) {
        const char *name = structure->fields[i].type_name;
        const cairn_structure *next = name ? cm_map_get_name(&s->set->by_name, name) : NULL;

        if (next)
            CM_TRY(visit(s, next, &lowest));
    }
    *earliest = CM_MIN(*earliest, lowest);
    if (lowest < s->order[index])
        return CAIRN_OK;

    size_t count = s->height - base;

    s->height = base;
    qsort(s->stack + base, count, sizeof *s->stack, compare_names);
    return ffs_family_build(s->set, s->stack + base, count);
}

static cairn_status check_table(const cairn_structure *structure)
{
    if (structure->size == 0 || structure->size > FFS_MAX_SIZE)
        return cm_fail(CAIRN_INVALID, "a structure cannot have a size of %zu", structure->size);
    if (structure->field_count > FFS_MAX_FIELDS)
        return cm_fail(CAIRN_LIMIT, "it has %zu fields, and the limit is %d",
                       structure->field_count, FFS_MAX_FIELDS);
    if (structure->field_count && !structure->fields)
        return cm_fail(CAIRN_INVALID, "its table of %zu fields is NULL", structure->field_count);
    return CAIRN_OK;
}

static cairn_status enrol(ffs_set *set, const cairn_structure *structure)
{
    cairn_status status = ffs_check_name(structure->name);

    if (status != CAIRN_OK)
        return cm_fail(status, "a type %s", cairn_last_error());
    if (cm_map_get_name(&set->by_name, structure->name))
        return cm_fail(CAIRN_INVALID, "type '%s' is described twice", structure->name);
    status = check_table(structure);
    if (status != CAIRN_OK)
        return cm_fail(status, "type '%s': %s", structure->name, cairn_last_error());
    return cm_map_put_name(&set->by_name, structure->name, (void *)structure);
}

static cairn_status build_all(search *s)
{
    ffs_set *set = s->set;
    size_t earliest = 0;

    if (set->count > FFS_MAX_STRUCTURES)
        return cm_fail(CAIRN_LIMIT, "%zu structures are described at once, and the limit is %d",
                       set->count, FFS_MAX_STRUCTURES);
    s->order = calloc(set->count + 1, sizeof *s->order);
    s->stack = calloc(set->count + 1, sizeof *s->stack);
    if (!s->order || !s->stack)
        return cm_fail_memory();
    for (size_t i = 0; i < set->count; i++)
        CM_TRY(enrol(set, &set->structures[i]));
    for (size_t i = 0; i < set->count; i++)
        CM_TRY(visit(s, &set->structures[i], &earliest));
    return CAIRN_OK;
}

cairn_status ffs_set_build(ffs_set *set)
{
    search s = {.set = set};

    for (size_t i = 0; i < set->count; i++)
        set->types[i] = NULL;

    cairn_status status = build_all(&s);

    free(s.order);
    free(s.stack);
    cm_map_free(&set->by_name);
    for (size_t i = 0; status != CAIRN_OK && i < set->count; i++) {
        cairn_type_release(set->types[i]);
        set->types[i] = NULL;
    }
    return status;
}

cairn_status cairn_types_create(const cairn_structure *structures, size_t count, cairn_type **types)
{
    ffs_set set = {FFS_THIS_MACHINE, .structures = structures, .count = count, .types = types};

    if (count)
        CM_NEED(structures && types);
    return ffs_set_build(&set);
}

cairn_status cairn_type_create(const char *name, size_t size, const cairn_field *fields,
                               size_t field_count, cairn_type **type)
{
    if (!type)
        return cm_fail(CAIRN_INVALID, "cairn_type_create needs a place for the type");
    return cairn_types_create(&(cairn_structure){name, size, fields, field_count}, 1, type);
}
