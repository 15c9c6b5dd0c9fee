#include "dump.h"

#include "text.h"

#include <stdlib.h>
#include <string.h>

static json_t *fields_of(dump *job, const cairn_type *type, const char *record, bool outermost);

static const void *pointer_at(const char *address)
{
    const void *pointer;

    memcpy(&pointer, address, sizeof pointer);
    return pointer;
}

static size_t element_size(const cairn_field *field)
{
    if (field->kind == CAIRN_RECORD)
        return cairn_type_size(field->type);
    return field->kind == CAIRN_STRING ? sizeof(char *) : cairn_kind_size(field->kind);
}

static json_t *element_of(dump *job, const cairn_field *field, const char *element)
{
    if (field->kind == CAIRN_RECORD)
        return fields_of(job, field->type, element, false);
    if (field->kind == CAIRN_STRING)
        return text_of(&job->how, pointer_at(element));
    return number_of(field->kind, element);
}

/* The value of the integer field that holds a dynamic array's length. */
static size_t length_named(const char *name, const cairn_type *type, const char *record)
{
    size_t count;
    const cairn_field *field = cairn_type_fields(type, &count);

    while (strcmp(field->name, name) != 0)
        field++;
    json_t *number = number_of(field->kind, record + field->offset);
    size_t length = (size_t)json_integer_value(number);

    json_decref(number);
    return length;
}

static json_t *value_of(dump *job, const cairn_field *field, const cairn_type *type,
                        const char *record)
{
    const char *at = record + field->offset;

    if (!field->length && field->count == 0)
        return element_of(job, field, at);
    size_t total = field->length ? length_named(field->length, type, record) : field->count;
    const char *elements = field->length ? pointer_at(at) : at;
    json_t *values = json_array();

    for (size_t i = 0; i < shown_of(&job->how, total); i++)
        json_array_append_new(values, element_of(job, field, elements + i * element_size(field)));
    return list_of(&job->how, values, total);
}

static json_t *declaration_of(const cairn_field *field)
{
    const char *kind =
        field->kind == CAIRN_RECORD ? cairn_type_name(field->type) : cairn_kind_name(field->kind);

    if (field->length)
        return string_of("%s[%s]", kind, field->length);
    return field->count ? string_of("%s[%zu]", kind, field->count) : string_of("%s", kind);
}

static json_t *fields_of(dump *job, const cairn_type *type, const char *record, bool outermost)
{
    size_t count;
    const cairn_field *fields = cairn_type_fields(type, &count);
    json_t *object = json_object();

    for (const cairn_field *field = fields; field < fields + count; field++) {
        if (outermost && !dump_wants(job, field->name))
            continue;
        json_t *key = string_of("%s", field->name);

        json_object_set_new(object, json_string_value(key),
                            job->list_only ? declaration_of(field)
                                           : value_of(job, field, type, record));
        json_decref(key);
    }
    return object;
}

static void print_record(json_t *record)
{
    const char *name;
    json_t *value;

    print_line("record %" JSON_INTEGER_FORMAT " of type %s",
               json_integer_value(json_object_get(record, "record")),
               json_string_value(json_object_get(record, "type")));
    json_object_foreach (json_object_get(record, "fields"), name, value) {
        char *text = render(value);

        print_line("  %s: %s", name, text);
        free(text);
    }
}

int dump_records(dump *job, cairn_record_reader *reader, const char *path)
{
    cairn_status status = CAIRN_OK;

    for (uint64_t number = 0; status == CAIRN_OK && number <= job->last; number++) {
        const cairn_type *type;
        const void *record;

        status = cairn_record_read(reader, &type, &record);
        if (status == CAIRN_OK && number >= job->first)
            dump_item(job,
                      json_pack("{so so so}", "record", count_of(number), "type",
                                string_of("%s", cairn_type_name(type)), "fields",
                                fields_of(job, type, record, true)),
                      print_record);
    }
    return dump_conclude(job, status == CAIRN_END ? CAIRN_OK : status, path, "record");
}
