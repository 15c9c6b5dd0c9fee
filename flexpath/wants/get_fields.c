/* A step as a record: each field is filled from the variable of its name. */
#include "flexpath/wants/fields.h"

#include "ffs/convert/loops.h"
#include "flexpath/derive/derived.h"
#include "flexpath/wants/bounds.h"
#include "stones/ends/fill.h"

#include <float.h>

typedef struct getting {
    cairn_subscriber *subscriber;
    fp_fields *held;
    char name[FP_MAX_NAME + 8];
} getting;

/* A variable's numbers, wherever they are. */
typedef struct numbers {
    cairn_kind kind;
    size_t ndims, shape[CAIRN_MAX_DIMS], count;
    const char *data;
} numbers;

static const char *name_of(getting *self, const fill_place *place)
{
    return fill_path(place, self->name, sizeof self->name);
}

/* The blocks of a per-rank array follow each other along the first dimension. */
static cairn_status join_shapes(getting *self, const fill_place *place,
                                const cairn_variable *variable, numbers *found)
{
    cairn_block block;
    fp_array *array;

    CM_TRY(fp_find_array(self->subscriber, variable->name, &array));
    CM_TRY(fp_check_blocks(self->subscriber, array));
    for (size_t i = 0; i < variable->block_count; i++) {
        CM_TRY(cairn_inquire_block(self->subscriber, variable->name, i, &block));
        if (block.elements == 0)
            continue;
        for (size_t d = 1; d < variable->ndims; d++) {
            if (found->shape[0] > 0 && found->shape[d] != block.count[d])
                return fill_fail(place, "is a per-rank array whose blocks have unlike shapes");
            found->shape[d] = block.count[d];
        }
        found->shape[0] += variable->ndims ? block.count[0] : 1;
    }
    found->ndims = CM_MAX(variable->ndims, 1);
    return CAIRN_OK;
}

static cairn_status measure(getting *self, const fill_place *place, const cairn_variable *variable,
                            numbers *found)
{
    *found = (numbers){variable->kind, variable->ndims, .count = 1, .data = variable->value};
    if (variable->form == CAIRN_RANK_ARRAY)
        CM_TRY(join_shapes(self, place, variable, found));
    for (size_t d = 0; d < found->ndims; d++) {
        found->shape[d] = variable->shape ? variable->shape[d] : found->shape[d];
        found->count = ffs_times(found->count, found->shape[d]);
    }
    return CAIRN_OK;
}

static cairn_status fetch(getting *self, const filling *structure, const fill_place *place,
                          const cairn_variable *variable, numbers *found)
{
    size_t size = cairn_kind_size(variable->kind);
    cairn_block block;
    cairn_view *view;
    char *at;

    if (found->data || found->count == 0)
        return CAIRN_OK;
    if (variable->form == CAIRN_GLOBAL_ARRAY) {
        CM_TRY(CM_RESERVE(&self->held->views, 1));
        CM_TRY(cairn_view_box(self->subscriber, variable->name, variable->kind, variable->ndims,
                              NULL, NULL, &view));
        self->held->views.at[self->held->views.count++] = view;
        found->data = cairn_view_data(view);
        return CAIRN_OK;
    }
    CM_TRY(fill_take(structure, place, found->count, size, &at));
    found->data = at;
    for (size_t i = 0; i < variable->block_count; i++, at += block.elements * size) {
        CM_TRY(cairn_inquire_block(self->subscriber, variable->name, i, &block));
        CM_TRY(cairn_get_block(self->subscriber, variable->name, variable->kind, i, at));
    }
    return CAIRN_OK;
}

/* A field of one dimension takes any array, row after row. */
static cairn_status match_shape(filling *structure, const fill_place *place,
                                const cairn_shape *shape, const numbers *found)
{
    if (shape->rank == 0 && found->count != 1)
        return fill_fail(place, "is one number, and the step has an array of %zu", found->count);
    if (shape->rank == 1)
        return fill_extent(structure, place, shape->dimensions, found->count);
    if (shape->rank > 1 && shape->rank != found->ndims)
        return fill_fail(place, "has %zu dimensions, and the step's has %zu", shape->rank,
                         found->ndims);
    for (size_t d = 0; d < shape->rank; d++)
        CM_TRY(fill_extent(structure, place, &shape->dimensions[d], found->shape[d]));
    return CAIRN_OK;
}

static cairn_status convert(const fill_place *place, const ffs_member *member, const numbers *found,
                            char *to)
{
    ffs_cell from = {FFS_NUMBER, found->kind, .digits = LDBL_MANT_DIG,
                     .size = cairn_kind_size(found->kind)};
    const ffs_cell *element = member->element;
    cairn_kind kind = ffs_stored_kind(element);
    ffs_loop *loop = ffs_loop_between(found->kind, kind);
    char text[FFS_NUMBER_TEXT];

    if (found->count == 0 || (loop && loop(to, found->data, found->count)))
        return CAIRN_OK;
    for (size_t i = 0; i < found->count; i++) {
        ffs_number number = ffs_load_number(&from, found->data + i * from.size, false);
        fill_place within = {place, NULL, i};

        if (!ffs_store_number(kind, number, to + i * element->size))
            return fill_fail(member->shape.rank ? &within : place,
                             "is %s, which does not fit in %s",
                             ffs_number_text(found->kind, number, text), cairn_kind_name(kind));
    }
    return CAIRN_OK;
}

static cairn_status get_numbers(getting *self, filling *structure, const fill_place *place,
                                const ffs_member *member, const cairn_variable *variable)
{
    char *at = structure->record + member->offset, *converted;
    numbers found;

    CM_TRY(measure(self, place, variable, &found));
    CM_TRY(match_shape(structure, place, &member->shape, &found));
    CM_TRY(fetch(self, structure, place, variable, &found));
    if (member->cell->form != FFS_ARRAY)
        return convert(place, member, &found, at);
    if (found.kind == ffs_stored_kind(member->element)) {
        memcpy(at, &found.data, sizeof found.data);
        return CAIRN_OK;
    }
    CM_TRY(fill_take(structure, place, found.count, member->element->size, &converted));
    memcpy(at, &converted, sizeof converted);
    return convert(place, member, &found, converted);
}

/* Only the fields that the member's own type has are fetched. */
static cairn_status get_records(getting *self, filling *structure, const fill_place *place,
                                const ffs_member *member, const cairn_variable *variable)
{
    cairn_selection all = {.type = member->element->type,
                           .ndims = variable->ndims,
                           .in_block = variable->form == CAIRN_RANK_ARRAY};
    char *at = structure->record + member->offset, *to = at;
    cairn_block block;
    numbers found;

    CM_TRY(measure(self, place, variable, &found));
    CM_TRY(match_shape(structure, place, &member->shape, &found));
    if (member->cell->form == FFS_ARRAY) {
        CM_TRY(fill_take(structure, place, found.count, all.type->size, &to));
        memcpy(at, &to, sizeof to);
    }
    if (!all.in_block)
        return cairn_get_selection(self->subscriber, variable->name, &all, to);
    for (; found.count > 0 && all.block < variable->block_count; all.block++) {
        CM_TRY(cairn_inquire_block(self->subscriber, variable->name, all.block, &block));
        CM_TRY(cairn_get_selection(self->subscriber, variable->name, &all, to));
        to += block.elements * all.type->size;
    }
    return CAIRN_OK;
}

/* If several ranks have put one, the lowest rank's counts, as with a value. */
static cairn_status get_pointer(getting *self, filling *structure, const ffs_member *member,
                                const cairn_variable *variable)
{
    const void *target;

    CM_TRY(cairn_get_record(self->subscriber, variable->name, 0, member->element->type, &target));
    memcpy(structure->record + member->offset, &target, sizeof target);
    return CAIRN_OK;
}

static cairn_status get_chars(filling *structure, const fill_place *place, const ffs_member *member,
                              const char *text)
{
    const cairn_dimension *along = member->shape.rank ? member->shape.dimensions : NULL;
    char *at = structure->record + member->offset, *chars = at;
    size_t length = strlen(text);

    if (along && !fill_knows(structure, along))
        CM_TRY(fill_extent(structure, place, along, length));

    size_t room = along ? extent_in(structure->record, along) : 1;

    if (length > room)
        return fill_fail(place, "is \"%.60s\", which does not fit in char[%zu]", text, room);
    if (member->cell->form == FFS_ARRAY) {
        CM_TRY(fill_take(structure, place, room, 1, &chars));
        memcpy(at, &chars, sizeof chars);
    }
    if (length > 0)
        strncpy(chars, text, room);
    return CAIRN_OK;
}

static cairn_status get_variable(getting *self, filling *structure, const fill_place *place,
                                 const ffs_member *member, const cairn_variable *variable)
{
    const ffs_cell *element = member->element;
    bool is_text = element->kind == CAIRN_STRING || element->kind == CAIRN_CHAR;

    if ((variable->kind == CAIRN_RECORD) != (element->kind == CAIRN_RECORD))
        return fill_fail(place, "is of kind %s, and the step has it as %s",
                         cairn_kind_name(element->kind), cairn_kind_name(variable->kind));
    if (member->shape.pointer)
        return get_pointer(self, structure, member, variable);
    if (element->kind == CAIRN_RECORD)
        return get_records(self, structure, place, member, variable);
    if (variable->kind == CAIRN_STRING && !is_text)
        return fill_fail(place, "is \"%.60s\", and not a number", (const char *)variable->value);
    if (variable->kind != CAIRN_STRING && is_text)
        return fill_fail(place, "is text, and the step has it as %s",
                         cairn_kind_name(variable->kind));
    if (element->kind == CAIRN_CHAR)
        return get_chars(structure, place, member, variable->value);
    if (element->kind != CAIRN_STRING)
        return get_numbers(self, structure, place, member, variable);
    memcpy(structure->record + member->offset, &variable->value, sizeof variable->value);
    return CAIRN_OK;
}

static cairn_status get_structure(getting *self, const fill_place *place, const cairn_type *type,
                                  char *record);

static cairn_status get_field(getting *self, filling *structure, const cairn_field *field)
{
    const ffs_member *member = ffs_member_of(structure->type, field);
    fill_place place = {structure->place, field->name, 0};
    cairn_variable variable;
    bool lacks;

    if (fp_is_nested(member)) {
        fill_given(structure, field);
        return get_structure(self, &place, field->type, structure->record + field->offset);
    }

    const char *name = name_of(self, &place);

    /* A default must not pass for a variable that was not asked for, or cannot be derived. */
    CM_TRY(fp_listing_lacks(self->subscriber, name, &lacks));
    if (!lacks)
        CM_TRY(cairn_inquire(self->subscriber, name, &variable));
    else if (!place.within && strcmp(name, "step") == 0)
        variable =
            (cairn_variable){name, CAIRN_VALUE, CAIRN_UINT64, .value = &self->subscriber->step};
    else
        return CAIRN_OK;
    CM_TRY(get_variable(self, structure, &place, member, &variable));
    fill_given(structure, field);
    return CAIRN_OK;
}

static cairn_status get_structure(getting *self, const fill_place *place, const cairn_type *type,
                                  char *record)
{
    filling structure = {&self->held->arena, SIZE_MAX, place, type, record, NULL};
    const cairn_field *missing;
    size_t cursor = 0;

    CM_TRY(fill_begin(&structure));
    for (const cairn_field *field; (field = fill_next(&structure, &cursor));)
        CM_TRY(get_field(self, &structure, field));

    cairn_status status = fill_end(&structure, &missing);

    if (status != CAIRN_NOT_FOUND)
        return status;

    fill_place lacking = {place, missing->name, 0};

    /* For its sentence, which suggests a spelling. */
    (void)cairn_inquire(self->subscriber, name_of(self, &lacking), &(cairn_variable){0});
    return fill_fail(&lacking, "has no default, and %s", cairn_last_error());
}

cairn_status cairn_get_fields(cairn_subscriber *subscriber, const cairn_type *type, void *record)
{
    CM_NEED(subscriber && type && record);
    CM_TRY(fp_check_in_step(subscriber));
    CM_TRY(fp_check_carried(type));

    getting self = {subscriber, .held = &subscriber->fields};
    char *made = cm_arena_take(&self.held->arena, type->size);

    if (!made)
        return cm_fail_memory();

    cairn_status status = get_structure(&self, NULL, type, memset(made, 0, type->size));

    if (status == CAIRN_OK)
        memcpy(record, made, type->size);
    /* Ranks that disagree about an array, or leave a part of it out, spoil only this step. */
    return status == CAIRN_INVALID || status == CAIRN_NOT_FOUND ? CAIRN_WRONG_TYPE : status;
}

void fp_fields_finish_step(fp_fields *fields)
{
    while (fields->views.count > 0)
        fp_view_drop(fields->views.at[--fields->views.count]);
    cm_arena_reset(&fields->arena);
}

void fp_fields_free(fp_fields *fields)
{
    fp_fields_finish_step(fields);
    free((void *)fields->views.at);
    cm_arena_free(&fields->arena);
}
