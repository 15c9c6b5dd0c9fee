#include "show.h"

#include "text.h"

#include <stdlib.h>
#include <string.h>

enum {
    DEEPEST = 24,   /* lists and structures around a structure, before it becomes a target */
    MOST_EMPTY = 64 /* lists in an array that has no elements; they cost a file nothing */
};

static void show(display *d, const cairn_value *value, size_t depth);

size_t list_rank(const cairn_value *value)
{
    return value->rank - (value->rank > 0 && value->kind == CAIRN_CHAR && !value->pointer);
}

json_t *scalar_of(const style *how, const cairn_value *value, bool *is_text)
{
    const char *text;
    size_t size;

    *is_text = true;
    if ((value->kind == CAIRN_STRING || value->kind == CAIRN_CHAR) &&
        cairn_value_text(value, NULL, &text, &size) == CAIRN_OK)
        return text_of(how, text, size);
    if (value->kind == CAIRN_ENUM && cairn_value_enumerator(value, NULL, &text) == CAIRN_OK) {
        char *name = how->json ? NULL : quote_name(text);
        json_t *string = string_of("%s", name ? name : text);

        free(name);
        return string;
    }
    *is_text = false;
    return number_of(value->type ? cairn_type_kind(value->type) : value->kind, value->address);
}

static void put(display *d, json_t *value)
{
    write_value(d->out, value, d->how.json);
    json_decref(value);
}

void show_name(display *d, const char *name)
{
    if (d->how.json) {
        put(d, string_of_bytes(name, strlen(name)));
        return;
    }
    char *quoted = quote_name(name);

    fputs(quoted, d->out);
    free(quoted);
}

static void begin_member(display *d, size_t index, const char *name)
{
    fputs(index ? ", " : "", d->out);
    show_name(d, name);
    fputs(d->how.json ? ": " : " = ", d->out);
}

/* A structure's fields, or one element of any other kind. */
static void show_contents(display *d, const cairn_value *value, size_t depth)
{
    cairn_value field;
    size_t count;
    bool is_text;

    if (value->kind != CAIRN_RECORD) {
        put(d, scalar_of(&d->how, value, &is_text));
        return;
    }
    const cairn_field *fields = cairn_type_fields(value->type, &count);

    fputc('{', d->out);
    for (size_t i = 0; i < count && cairn_value_field(value, i, &field) == CAIRN_OK; i++) {
        begin_member(d, i, fields[i].name);
        show(d, &field, depth + 1);
    }
    fputc('}', d->out);
}

static bool is_vast_and_empty(const cairn_value *array)
{
    size_t lists = 1;

    for (size_t i = 0; i < array->rank; i++) {
        if (cairn_value_extent(array, i) == 0)
            return lists > MOST_EMPTY;
        if (__builtin_mul_overflow(lists, cairn_value_extent(array, i), &lists))
            return true;
    }
    return false;
}

static void show_list(display *d, const cairn_value *array, size_t depth)
{
    size_t length = cairn_value_extent(array, 0);
    size_t shown = is_vast_and_empty(array) ? 0 : shown_of(&d->how, length);
    cairn_value element;

    fputc('[', d->out);
    for (size_t i = 0; i < shown; i++) {
        fputs(i ? ", " : "", d->out);
        if (cairn_value_element(array, i, &element) != CAIRN_OK)
            fputs("null", d->out);
        else if (list_rank(&element) > 0)
            show_list(d, &element, depth + 1);
        else
            show(d, &element, depth + 1);
    }
    if (shown < length && !d->how.json)
        fprintf(d->out, "%s... %zu more", shown ? ", " : "", length - shown);
    fputc(']', d->out);
}

static void show_array(display *d, const cairn_value *array, size_t depth)
{
    if (!d->how.json || d->bare_lists) {
        show_list(d, array, depth);
        return;
    }
    json_t *shape = json_array();
    size_t elements = 1;

    for (size_t i = 0; i < list_rank(array); i++) {
        json_array_append_new(shape, count_of(cairn_value_extent(array, i)));
        elements *= cairn_value_extent(array, i);
    }
    fputs("{\"elements\": ", d->out);
    put(d, count_of(elements));
    if (list_rank(array) > 1) {
        fputs(", \"shape\": ", d->out);
        put(d, json_incref(shape));
    }
    fputs(", \"values\": ", d->out);
    show_list(d, array, depth + 1);
    fputc('}', d->out);
    json_decref(shape);
}

/* A structure that is pointed to is always a target; anything else only if it is shared. */
static bool is_target(display *d, const cairn_value *value, size_t depth)
{
    if (!d->linked)
        return false;
    if (value->kind == CAIRN_RECORD)
        return depth > DEEPEST || links_pointers_to(&d->links, value) > 0;
    return value->pointer && links_pointers_to(&d->links, value) > 1;
}

static void show(display *d, const cairn_value *value, size_t depth)
{
    if (list_rank(value) > 0)
        show_array(d, value, depth);
    else if (value->pointer && !value->address)
        fputs("null", d->out);
    else if (is_target(d, value, depth))
        fprintf(d->out, d->how.json ? "{\"$ref\": %zu}" : "#%zu", links_number(&d->links, value));
    else
        show_contents(d, value, depth);
}

void show_value(display *d, const cairn_value *value)
{
    show(d, value, 0);
}

void show_record(display *d, const cairn_value *record)
{
    cairn_value field;
    size_t count;

    cairn_type_fields(record->type, &count);
    links_begin(&d->links, record);
    d->linked = false;
    for (size_t i = 0; i < count && cairn_value_field(record, i, &field) == CAIRN_OK; i++)
        d->linked |= links_survey(&d->links, &field);
    show_contents(d, record, 0);
}

void show_attributes(display *d, const cairn_attributes *attributes)
{
    cairn_attribute next;

    fputc('{', d->out);
    for (size_t i = 0; cairn_attributes_at(attributes, i, &next); i++) {
        begin_member(d, i, next.name);
        if (next.kind == CAIRN_STRING)
            put(d, text_of(&d->how, next.text, strlen(next.text)));
        else
            put(d, number_of(next.kind,
                             next.kind == CAIRN_INT64 ? (const void *)&next.integer : &next.real));
    }
    fputc('}', d->out);
}

void show_targets(display *d, const char *opening)
{
    cairn_value value;
    size_t number = 0;

    while (links_next(&d->links, &value, &number)) {
        if (d->how.json)
            fprintf(d->out, "%s%s", number == 1 ? opening : "", number == 1 ? "{" : ", ");
        if (number > d->how.limit) {
            fputs(d->how.json ? "\"more\": true" : "  ... more targets\n", d->out);
            break;
        }
        fprintf(d->out, d->how.json ? "\"%zu\": " : "  #%zu: ", number);
        show_contents(d, &value, 0);
        fputs(d->how.json ? "" : "\n", d->out);
    }
    if (d->how.json && number > 0)
        fputc('}', d->out);
}
