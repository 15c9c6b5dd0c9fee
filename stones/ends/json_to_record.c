/* Reading a line as a record. */
#include "cm/base/spelling.h"
#include "ffs/kind.h"
#include "stones/ends/fill.h"
#include "stones/ends/json.h"
#include "stones/ends/json_parse.h"

#include <ctype.h>
#include <strings.h>

typedef struct reading {
    const line_reader *reader;
    bool escaped;
} reading;

/* One field of a structure. */
typedef struct slot {
    const reading *line;
    filling *structure;
    const ffs_member *member;
    size_t text_at; /* the dimension along which its chars are a text, or SIZE_MAX */
    size_t longest; /* of those texts */
} slot;

static cairn_status read_structure(const reading *line, const fill_place *place,
                                   const cairn_type *type, json_t *object, char *record);

static void say_unwanted(const fill_place *place, const json_t *value, const char *wanted)
{
    char shown[LINE_SHOWN];

    fill_error(place, "is %s, and not %s%s", line_show(value, shown), wanted,
               json_is_null(value) ? "; a field with a default takes that for null" : "");
}

#define refuse(...) (say_unwanted(__VA_ARGS__), CAIRN_WRONG_TYPE)

/* Copies a text to the arena, with a NUL after it. */
static cairn_status keep_text(const reading *line, const char *from, size_t size, ffs_span *text)
{
    char *kept = cm_arena_text(line->reader->arena, from, size), *out = kept;

    if (!kept)
        return cm_fail_memory();
    *text = (ffs_span){kept, size};
    if (!line->escaped)
        return CAIRN_OK;
    for (const unsigned char *in = (const void *)from, *end = in + size; in < end; in++) {
        if (end - in >= 4 && in[0] == '\\' && in[1] == 'x' && isxdigit(in[2]) && isxdigit(in[3])) {
            *out++ = (char)strtol((char[]){(char)in[2], (char)in[3], '\0'}, NULL, 16);
            in += 3;
        } else {
            *out++ = (char)*in;
        }
    }
    *out = '\0';
    text->size = (size_t)(out - kept);
    return CAIRN_OK;
}

static cairn_status read_text(const reading *line, const fill_place *place, const json_t *value,
                              ffs_span *text)
{
    if (!json_is_string(value))
        return refuse(place, value, "a string");
    return keep_text(line, json_string_value(value), json_string_length(value), text);
}

static cairn_status read_string(const reading *line, const fill_place *place, const json_t *value,
                                void *at)
{
    ffs_span text;

    CM_TRY(read_text(line, place, value, &text));
    if (strlen(text.data) != text.size)
        return refuse(place, value, "a string with no NUL in it");
    memcpy(at, &text.data, sizeof text.data);
    return CAIRN_OK;
}

static cairn_status read_chars(const reading *line, const fill_place *place, const json_t *value,
                               size_t room, char *at)
{
    char shown[LINE_SHOWN];
    ffs_span text;

    CM_TRY(read_text(line, place, value, &text));
    if (text.size > room)
        return fill_fail(place, "is %s, which does not fit in char[%zu]", line_show(value, shown),
                         room);
    if (text.size > 0)
        memcpy(at, text.data, text.size);
    return CAIRN_OK;
}

static bool number_for(cairn_kind kind, const json_t *value, ffs_number *number)
{
    ffs_number imaginary;

    if (kind == CAIRN_BOOL && json_is_boolean(value)) {
        *number = ffs_integer(CAIRN_UINT8, json_is_true(value));
        return true;
    }
    if (!ffs_kind_is_complex(kind) || json_array_size(value) != 2)
        return line_number(value, kind, number);
    if (!line_number(json_array_get(value, 0), kind, number) ||
        !line_number(json_array_get(value, 1), kind, &imaginary))
        return false;
    number->imaginary = imaginary.real;
    number->too_large |= imaginary.too_large;
    return true;
}

static cairn_status read_number(const fill_place *place, cairn_kind kind, const json_t *value,
                                void *at)
{
    char shown[LINE_SHOWN];
    ffs_number number;

    if (!number_for(kind, value, &number))
        return refuse(place, value,
                      kind == CAIRN_BOOL          ? "true or false"
                      : ffs_kind_is_complex(kind) ? "a number or a pair of numbers"
                                                  : "a number");
    if (ffs_store_number(kind, number, at))
        return CAIRN_OK;
    number.rounded = false;
    if (ffs_store_number(kind, number, at))
        return fill_fail(place,
                         "is %s, which may have been rounded; write all its digits, with no "
                         "point",
                         line_show(value, shown));
    return fill_fail(place, "is %s, which does not fit in %s", line_show(value, shown),
                     cairn_kind_name(kind));
}

static cairn_status read_enum(const reading *line, const fill_place *place, const cairn_type *type,
                              const json_t *value, char *at)
{
    cm_guess guess = {0};
    char shown[LINE_SHOWN];

    if (!json_is_string(value))
        return read_number(place, type->kind, value, at);
    CM_TRY(read_string(line, place, value, &guess.typed));

    const cairn_enumerator *named = ffs_enumerator_named(type, guess.typed);

    if (named) {
        ffs_store_bits(at, type->size, (uint64_t)named->value);
        return CAIRN_OK;
    }
    if (line_number(value, type->kind, &(ffs_number){0}))
        return read_number(place, type->kind, value, at);
    for (size_t i = 0; i < type->enumerator_count; i++)
        cm_guess_consider(&guess, type->enumerators[i].name, strlen(type->enumerators[i].name));
    return fill_fail(place, "is %s, which is no name in %s%s", line_show(value, shown), type->name,
                     cm_guess_hint(&guess, guess.hint));
}

static cairn_status read_element(const slot *field, const fill_place *place, const ffs_cell *cell,
                                 json_t *value, char *at)
{
    char *target;

    if (json_is_null(value) && (cell->form == FFS_POINTER || cell->form == FFS_STRING))
        return CAIRN_OK;
    if (cell->form == FFS_POINTER) {
        CM_TRY(fill_take(field->structure, place, 1, cell->inner->size, &target));
        memcpy(at, &target, sizeof target);
        return read_element(field, place, cell->inner, value, target);
    }
    if (cell->form == FFS_STRING)
        return read_string(field->line, place, value, at);
    if (cell->form == FFS_RECORD && value && !json_is_object(value))
        return refuse(place, value, "an object");
    if (cell->form == FFS_RECORD)
        return read_structure(field->line, place, cell->type, value, at);
    if (cell->kind == CAIRN_CHAR)
        return read_chars(field->line, place, value, 1, at);
    if (cell->kind == CAIRN_ENUM)
        return read_enum(field->line, place, cell->type, value, at);
    return read_number(place, cell->kind, value, at);
}

/* Checks the lists along dimension `d` and within, so that memory is taken only for what is there.
 */
static cairn_status measure(slot *field, const fill_place *place, size_t d, const json_t *value)
{
    const cairn_shape *shape = &field->member->shape;
    ffs_span text;

    if (d == field->text_at) {
        CM_TRY(read_text(field->line, place, value, &text));
        field->longest = CM_MAX(field->longest, text.size);
        return CAIRN_OK;
    }
    if (!json_is_array(value) && !(json_is_null(value) && shape->dimensions[d].length))
        return refuse(place, value, "a list");
    CM_TRY(fill_extent(field->structure, place, &shape->dimensions[d], json_array_size(value)));
    for (size_t i = 0; d + 1 < shape->rank && i < json_array_size(value); i++)
        CM_TRY(measure(field, &(fill_place){place, NULL, i}, d + 1, json_array_get(value, i)));
    return CAIRN_OK;
}

static cairn_status read_cells(const slot *field, const fill_place *place, const ffs_cell *cell,
                               size_t d, json_t *value, char **at);

/* Reads the list along dimension `d` into the cells at `*at`, and moves that past them. */
static cairn_status read_list(const slot *field, const fill_place *place, const ffs_cell *cell,
                              size_t d, json_t *list, char **at)
{
    size_t count = extent_in(field->structure->record, &field->member->shape.dimensions[d]);

    if (d == field->text_at) {
        CM_TRY(read_chars(field->line, place, list, count, *at));
        *at = count ? *at + count : *at;
        return CAIRN_OK;
    }
    for (size_t i = 0; i < count; i++)
        CM_TRY(read_cells(field, &(fill_place){place, NULL, i}, cell, d + 1,
                          json_array_get(list, i), at));
    return CAIRN_OK;
}

/* The same for what lies within the first `d` dimensions, which may be one element. */
static cairn_status read_cells(const slot *field, const fill_place *place, const ffs_cell *cell,
                               size_t d, json_t *value, char **at)
{
    const cairn_shape *shape = &field->member->shape;
    char *here = *at, *cells;

    if (d < shape->rank && !shape->dimensions[d].indirect)
        return read_list(field, place, cell, d, value, at);
    *at += cell->size;
    if (d == shape->rank)
        return read_element(field, place, cell, value, here);
    CM_TRY(fill_take(field->structure, place, cells_in(field->structure->record, cell),
                     cell->inner->size, &cells));
    memcpy(here, &cells, sizeof cells);
    return read_list(field, place, cell->inner, d, value, &cells);
}

static cairn_status measure_field(slot *field, const fill_place *place, json_t **value)
{
    const cairn_shape *shape = &field->member->shape;
    const cairn_dimension *last = &shape->dimensions[shape->rank - 1];

    /* As `cairn dump` shows an array. */
    if (json_object_get(*value, "elements") && json_object_get(*value, "values"))
        *value = json_object_get(*value, "values");
    if (field->member->element->kind == CAIRN_CHAR && !shape->pointer)
        field->text_at = shape->rank - 1;
    CM_TRY(measure(field, place, 0, *value));
    if (field->longest > 0 && !fill_knows(field->structure, last))
        return fill_extent(field->structure, place, last, field->longest);
    return CAIRN_OK;
}

/* `value` is NULL if the object has no such key. A null is the same, where there is a default. */
static bool is_left_out(const ffs_member *member, const json_t *value)
{
    ffs_form form = member->cell->form;

    if (!value)
        return form != FFS_RECORD || member->shape.rank > 0;
    return json_is_null(value) && member->fallback.count && form != FFS_STRING && form != FFS_ARRAY;
}

static cairn_status read_field(const reading *line, filling *structure, const cairn_field *field,
                               json_t *value)
{
    slot self = {line, structure, ffs_member_of(structure->type, field), SIZE_MAX, 0};
    fill_place place = {structure->place, field->name, 0};
    char *at = structure->record + field->offset;

    if (is_left_out(self.member, value))
        return CAIRN_OK;
    if (self.member->shape.rank > 0)
        CM_TRY(measure_field(&self, &place, &value));
    fill_given(structure, field);
    return read_cells(&self, &place, self.member->cell, 0, value, &at);
}

/* Being lenient, it still refuses a key that is a missing field in other letter case. */
static cairn_status check_key(const reading *line, const filling *structure, json_t *object,
                              const char *key)
{
    const cairn_type *type = structure->type;
    cm_guess guess = {.typed = key};
    bool refused = !line->reader->lenient;
    char shown[LINE_SHOWN];

    if (cairn_type_field(type, key) ||
        (!structure->place && (!strcmp(key, LINE_ATTRIBUTES) || !strcmp(key, LINE_ESCAPED))))
        return CAIRN_OK;
    for (size_t i = 0; i < type->field_count && !refused; i++)
        refused = !strcasecmp(key, type->fields[i].name) &&
                  !json_object_get(object, type->fields[i].name);
    if (!refused)
        return CAIRN_OK;
    for (size_t i = 0; i < type->field_count; i++) {
        if (!json_object_get(object, type->fields[i].name))
            cm_guess_consider(&guess, type->fields[i].name, strlen(type->fields[i].name));
    }

    json_t *name = json_string(key);

    line_show(name, shown);
    json_decref(name);
    return fill_fail(structure->place, "has the key %s, which is no field of %s%s", shown,
                     type->name,
                     *guess.best ? cm_guess_hint(&guess, guess.hint)
                                 : "; \"unknown: ignore\" passes over such keys");
}

/* With no object, every field is missing. */
static cairn_status read_structure(const reading *line, const fill_place *place,
                                   const cairn_type *type, json_t *object, char *record)
{
    filling structure = {line->reader->arena, LINE_MOST_RECORD_BYTES, place, type, record, NULL};
    const cairn_field *missing;
    size_t cursor = 0, used = 0;

    CM_TRY(fill_begin(&structure));
    for (const cairn_field *field; (field = fill_next(&structure, &cursor));) {
        json_t *value = json_object_get(object, field->name);

        used += value != NULL;
        CM_TRY(read_field(line, &structure, field, value));
    }
    for (void *at = used < json_object_size(object) ? json_object_iter(object) : NULL; at;
         at = json_object_iter_next(object, at))
        CM_TRY(check_key(line, &structure, object, json_object_iter_key(at)));

    cairn_status status = fill_end(&structure, &missing);

    if (status == CAIRN_NOT_FOUND)
        return fill_fail(&(fill_place){place, missing->name, 0}, "is missing, and has no default");
    return status;
}

static cairn_status read_attribute(const reading *line, const char *key, const json_t *value,
                                   cairn_attributes *list)
{
    fill_place place = {NULL, LINE_ATTRIBUTES, 0};
    const char *text;
    ffs_span name;
    double real;

    CM_TRY(keep_text(line, key, strlen(key), &name));
    if (json_is_string(value)) {
        CM_TRY(read_string(line, &place, value, &text));
        return cairn_attributes_set_text(list, name.data, text);
    }

    ffs_number number;
    int64_t integer;

    if (line_number(value, CAIRN_INT64, &number) && number.integer &&
        ffs_store_number(CAIRN_INT64, number, &integer))
        return cairn_attributes_set_integer(list, name.data, integer);
    CM_TRY(read_number(&place, CAIRN_FLOAT64, value, &real));
    return cairn_attributes_set_real(list, name.data, real);
}

static cairn_status read_attributes(const reading *line, json_t *object,
                                    const cairn_attributes **attributes)
{
    cairn_attributes *list;
    cairn_status status = CAIRN_OK;

    if (!json_is_object(object))
        return refuse(&(fill_place){NULL, LINE_ATTRIBUTES, 0}, object, "an object");
    CM_TRY(cairn_attributes_create(NULL, &list));
    for (void *at = json_object_iter(object); at && status == CAIRN_OK;
         at = json_object_iter_next(object, at))
        status = read_attribute(line, json_object_iter_key(at), json_object_iter_value(at), list);
    if (status == CAIRN_OK)
        status = fill_keep_attributes(line->reader->arena, list, attributes);
    cairn_attributes_free(list);
    return status == CAIRN_OK || status == CAIRN_NO_MEMORY ? status : CAIRN_WRONG_TYPE;
}

static cairn_status read_line(const line_reader *reader, json_t *object, const void **record,
                              const cairn_attributes **attributes)
{
    reading line = {reader, json_is_true(json_object_get(object, LINE_ESCAPED))};
    json_t *labels = json_object_get(object, LINE_ATTRIBUTES);
    char *made = cm_arena_take(reader->arena, reader->type->size);

    if (!made)
        return cm_fail_memory();
    *record = memset(made, 0, reader->type->size);
    *attributes = NULL;
    CM_TRY(read_structure(&line, NULL, reader->type, object, made));
    return labels ? read_attributes(&line, labels, attributes) : CAIRN_OK;
}

cairn_status line_to_record(const line_reader *reader, const char *line, size_t size,
                            const void **record, const cairn_attributes **attributes)
{
    json_t *object;

    CM_TRY(line_parse(line, size, &object));

    cairn_status status = read_line(reader, object, record, attributes);

    json_decref(object);
    return status;
}
