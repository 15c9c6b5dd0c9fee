/* Lays out the fields of foreign structures as this machine's C compiler would. */
#include "cm/base/array.h"
#include "ffs/kind.h"
#include "ffs/type/build.h"

typedef struct twins {
    const ffs_family *family;
    cairn_structure structures[FFS_MAX_FAMILY]; /* a size of 0 until each is laid out */
    size_t alignments[FFS_MAX_FAMILY];
    cairn_type *types[FFS_MAX_FAMILY];
} twins;

static cairn_status lay_out(twins *t, size_t index);

/* Gives `field`, a copy of a foreign one, its native type, and finds what one cell of it takes. */
static cairn_status measure_cell(twins *t, cairn_field *field, const ffs_member *member,
                                 size_t *size, size_t *alignment)
{
    const cairn_type *inner = field->type;

    if (inner && inner->family == t->family) {
        field->type_name = inner->name;
        field->type = NULL;
    } else if (inner) {
        field->type = inner->native;
    }
    if (member->cell == member->element && field->type_name) {
        size_t index = (size_t)(inner - t->family->types);

        CM_TRY(lay_out(t, index));
        *size = t->structures[index].size;
        *alignment = t->alignments[index];
    } else {
        *size = member->cell == member->element ? ffs_element_size(field) : sizeof(void *);
        *alignment = ffs_field_alignment(field, member);
    }
    return CAIRN_OK;
}

static cairn_status lay_out(twins *t, size_t index)
{
    const cairn_type *type = &t->family->types[index];
    size_t end = 0, widest = 1, size, alignment;

    if (t->structures[index].size)
        return CAIRN_OK;

    cairn_field *fields = calloc(type->field_count + 1, sizeof *fields);

    if (!fields)
        return cm_fail_memory();
    t->structures[index] = (cairn_structure){type->name, 0, fields, type->field_count};
    for (size_t i = 0; i < type->field_count; i++) {
        const ffs_member *member = ffs_member_of(type, type->by_offset[i]);
        cairn_field *field = &fields[member - type->members];

        *field = *type->by_offset[i];
        CM_TRY(measure_cell(t, field, member, &size, &alignment));
        field->offset = cm_round_up(end, alignment);
        size = ffs_times(size, member->count);
        if (size > FFS_MAX_SIZE || field->offset + size > FFS_MAX_SIZE)
            return cm_fail(CAIRN_LIMIT, "type '%s' is too large for this machine", type->name);
        end = field->offset + size;
        widest = CM_MAX(widest, alignment);
    }
    t->structures[index].size = cm_round_up(CM_MAX(end, 1), widest);
    t->alignments[index] = widest;
    return CAIRN_OK;
}

static cairn_status make_twins(twins *t, ffs_family *family)
{
    for (size_t i = 0; i < family->count; i++)
        CM_TRY(lay_out(t, i));
    CM_TRY(cairn_types_create(t->structures, family->count, t->types));
    family->twin = ffs_type_hold(t->types[0]);
    for (size_t i = 0; i < family->count; i++) {
        family->types[i].native = t->types[i];
        cairn_type_release(t->types[i]);
    }
    return CAIRN_OK;
}

cairn_status ffs_make_native(ffs_family *family)
{
    twins *t = calloc(1, sizeof *t);

    if (!t)
        return cm_fail_memory();
    t->family = family;

    cairn_status status = make_twins(t, family);

    for (size_t i = 0; i < family->count; i++)
        free((void *)t->structures[i].fields);
    free(t);
    return status;
}
