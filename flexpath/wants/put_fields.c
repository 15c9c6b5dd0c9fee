/* A record as a step: which types a step can carry, and the putting of their fields. */
#include "flexpath/wants/fields.h"

#include "flexpath/layout.h"
#include "stones/ends/fill.h"

/* What is wrong with a field, or NULL. */
static const char *obstacle(const ffs_member *member)
{
    size_t rank = member->shape.rank;
    cairn_kind kind = member->element->kind;

    if (member->shape.pointer && rank > 0)
        return "an array of pointers";
    if (member->shape.pointer && kind != CAIRN_RECORD)
        return "a pointer to one value that is not a structure";
    if (rank > 0 && kind == CAIRN_RECORD && !member->element->type->flat)
        return "an array of structures that have strings or pointers";
    if (rank > (kind == CAIRN_CHAR) && (kind == CAIRN_STRING || kind == CAIRN_CHAR))
        return "an array of texts";
    for (size_t d = 1; d < rank; d++) {
        if (member->shape.dimensions[d].indirect)
            return "an array with a pointer for each row";
    }
    return NULL;
}

static cairn_status check_fields(const cairn_type *type, const fill_place *within, size_t length)
{
    for (size_t i = 0; i < type->field_count; i++) {
        const cairn_field *field = &type->fields[i];
        fill_place place = {within, field->name, 0};
        size_t longer = length + strlen(field->name) + 1;

        if (obstacle(&type->members[i]))
            return fill_fail(&place, "is %s", obstacle(&type->members[i]));
        if (longer > FP_MAX_NAME)
            return fill_fail(&place, "has too long a name");
        if (fp_is_nested(&type->members[i]))
            CM_TRY(check_fields(field->type, &place, longer));
    }
    return CAIRN_OK;
}

cairn_status fp_check_carried(const cairn_type *type)
{
    if (check_fields(type, NULL, 0) == CAIRN_OK)
        return CAIRN_OK;
    return cm_fail(CAIRN_WRONG_TYPE,
                   "a step cannot carry the type \"%s\", whose %s; a pointer to a structure that "
                   "has it can be carried",
                   type->name, cairn_last_error());
}

static cairn_status put_chars(cairn_publisher *publisher, const char *name, const char *chars,
                              size_t count)
{
    char *text = strndup(count ? chars : "", count);
    cairn_status status = text ? cairn_put_string(publisher, name, text) : cm_fail_memory();

    free(text);
    return status;
}

typedef struct putting {
    cairn_publisher *publisher;
    const char *record;
} putting;

static cairn_status put_field(void *arg, const char *name, const ffs_member *member, size_t offset)
{
    const putting *self = arg;
    cairn_publisher *publisher = self->publisher;
    const char *record = self->record + offset, *at = record + member->offset;
    cairn_kind kind = ffs_stored_kind(member->element);
    size_t shape[FFS_MAX_RANK] = {1};

    for (size_t d = 0; d < member->shape.rank; d++)
        shape[d] = extent_in(record, &member->shape.dimensions[d]);
    if (member->cell->form == FFS_ARRAY || member->shape.pointer || kind == CAIRN_STRING)
        at = pointer_in(at);
    if (member->shape.pointer)
        return at ? cairn_put_record(publisher, name, member->element->type, at) : CAIRN_OK;
    if (kind == CAIRN_RECORD)
        return cairn_put_array(publisher, name,
                               &(cairn_array){.type = member->element->type,
                                              .ndims = member->shape.rank,
                                              .shape = shape},
                               at);
    if (kind == CAIRN_STRING)
        return cairn_put_string(publisher, name, at ? at : "");
    if (kind == CAIRN_CHAR)
        return put_chars(publisher, name, at, shape[0]);
    if (member->shape.rank == 0)
        return cairn_put_value(publisher, name, kind, at);
    return cairn_put(publisher, name, kind, member->shape.rank, shape, NULL, NULL, at);
}

/* `name` has what goes before the fields' names, up to `end`. */
static cairn_status visit_fields(const cairn_type *type, size_t offset, char *name, char *end,
                                 fp_field_visitor *visit, void *arg)
{
    for (size_t i = 0; i < type->field_count; i++) {
        const cairn_field *field = &type->fields[i];
        const ffs_member *member = &type->members[i];
        char *after = stpcpy(end, field->name);

        CM_TRY(fp_is_nested(member) ? visit_fields(field->type, offset + field->offset, name,
                                                   stpcpy(after, "."), visit, arg)
                                    : visit(arg, name, member, offset));
    }
    return CAIRN_OK;
}

cairn_status fp_each_field(const cairn_type *type, fp_field_visitor *visit, void *arg)
{
    char name[FP_MAX_NAME + 1];

    return visit_fields(type, 0, name, name, visit, arg);
}

cairn_status cairn_put_fields(cairn_publisher *publisher, const cairn_type *type,
                              const void *record)
{
    CM_NEED(publisher && type && record);
    CM_TRY(fp_check_carried(type));
    return fp_each_field(type, put_field, &(putting){publisher, record});
}
