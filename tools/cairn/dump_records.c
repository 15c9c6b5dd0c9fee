#include "dump.h"

#include "census.h"
#include "csv.h"
#include "text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define ID "%016" PRIx64

enum {
    MOST_CHOICES = 8
};

typedef struct record_dump {
    dump *job;
    cairn_record_reader *reader;
    const char *path;
    display display;
    census all, chosen; /* the types in the range, and those that the options let through */
    bool has_type;      /* that --type asks for */
    bool has_attributes;
    uint64_t number; /* of the record last read */
    cairn_value record;
} record_dump;

static bool is_wanted_type(const dump *job, const cairn_type *type)
{
    char id[17];

    if (!job->type || strcmp(job->type, cairn_type_name(type)) == 0)
        return true;
    snprintf(id, sizeof id, ID, cairn_type_id(type));
    return strcmp(job->type, id) == 0;
}

static bool choose(record_dump *r)
{
    dump *job = r->job;
    bool is_new = census_add(&r->all, r->record.type), has_field = job->name_count == 0;

    if (!is_wanted_type(job, r->record.type))
        return false;
    r->has_type = true;
    for (wanted_name *wanted = job->names; wanted < job->names + job->name_count; wanted++) {
        if (cairn_type_field(r->record.type, wanted->name))
            has_field = wanted->seen = true;
        else if (is_new && cairn_value_find(&r->record, wanted->name, &(cairn_value){0}))
            dump_note_hint(wanted);
    }
    if (has_field && is_new)
        census_add(&r->chosen, r->record.type);
    return has_field;
}

/* Reads the range, and calls `take` for each record that the options let through. */
static cairn_status read_range(record_dump *r, void (*take)(record_dump *r))
{
    cairn_status status = cairn_record_seek(r->reader, r->job->first);

    for (uint64_t number = r->job->first; status == CAIRN_OK && number <= r->job->last; number++) {
        const cairn_type *type;
        const void *record;

        if ((status = cairn_record_read(r->reader, &type, &record)) != CAIRN_OK)
            break;
        r->job->read++;
        r->number = number;
        r->record = cairn_value_of(type, record);
        if (choose(r))
            take(r);
    }
    return status;
}

/* From an `*index` of 0, gives each field that is wanted, and then NULL. */
static const cairn_field *next_field(record_dump *r, size_t *index, cairn_value *value)
{
    size_t count;
    const cairn_field *fields = cairn_type_fields(r->record.type, &count);

    while (*index < count) {
        size_t i = (*index)++;

        if (dump_wants(r->job, fields[i].name) &&
            cairn_value_field(&r->record, i, value) == CAIRN_OK)
            return &fields[i];
    }
    return NULL;
}

static void begin_record(record_dump *r)
{
    display *d = &r->display;
    cairn_value value;

    dump_begin_item(r->job);
    d->linked = false;
    links_begin(&d->links, &r->record);
    for (size_t i = 0; !r->job->list_only && next_field(r, &i, &value);)
        d->linked |= links_survey(&d->links, &value);
}

static json_t *declaration_of(const cairn_field *field)
{
    const char *kind = field->type ? cairn_type_name(field->type) : cairn_kind_name(field->kind);

    if (field->length)
        return string_of("%s[%s]", kind, field->length);
    if (field->count)
        return string_of("%s[%zu]", kind, field->count);
    return string_of("%s%s", kind, field->shape ? field->shape : "");
}

static void print_lines(record_dump *r)
{
    const cairn_attributes *attributes = cairn_record_attributes(r->reader);
    display *d = &r->display;
    const cairn_field *field;
    cairn_value value;

    begin_record(r);
    printf("record %" PRIu64 " of type ", r->number);
    show_name(d, cairn_type_name(r->record.type));
    if (attributes && !r->job->list_only) {
        fputs(", attributes ", stdout);
        show_attributes(d, attributes);
    }
    putchar('\n');
    for (size_t i = 0; (field = next_field(r, &i, &value));) {
        fputs("  ", stdout);
        show_name(d, field->name);
        if (r->job->list_only) {
            json_t *declaration = declaration_of(field);

            print_line(": %s", json_string_value(declaration));
            json_decref(declaration);
        } else {
            fputs(": ", stdout);
            show_value(d, &value);
            putchar('\n');
        }
    }
    show_targets(d, "");
}

static void print_object(record_dump *r)
{
    const cairn_attributes *attributes = cairn_record_attributes(r->reader);
    display *d = &r->display;
    const cairn_field *field;
    cairn_value value;

    begin_record(r);
    printf("{\"record\": %" PRIu64 ", \"type\": ", r->number);
    show_name(d, cairn_type_name(r->record.type));
    if (attributes && !r->job->list_only) {
        fputs(", \"attributes\": ", stdout);
        show_attributes(d, attributes);
    }
    fputs(", \"fields\": {", stdout);
    for (size_t i = 0, shown = 0; (field = next_field(r, &i, &value)); shown++) {
        fputs(shown ? ", " : "", stdout);
        show_name(d, field->name);
        fputs(": ", stdout);
        if (r->job->list_only)
            write_json(stdout, declaration_of(field), 0);
        else
            show_value(d, &value);
    }
    putchar('}');
    show_targets(d, ", \"targets\": ");
    puts("}");
}

static void print_row(record_dump *r)
{
    const cairn_attributes *attributes = cairn_record_attributes(r->reader);
    display *d = &r->display;
    const cairn_field *field;
    cairn_value value;

    begin_record(r);
    if (r->job->printed == 1) {
        fputs("\"_record\"", stdout);
        for (size_t i = 0; (field = next_field(r, &i, &value));)
            csv_headings(field->name, cairn_field_shape(r->record.type, field), &value);
        printf("%s%s\n", d->linked ? ",\"_targets\"" : "",
               r->has_attributes ? ",\"_attributes\"" : "");
    }
    printf("%" PRIu64, r->number);
    for (size_t i = 0; (field = next_field(r, &i, &value));)
        csv_cells(d, cairn_field_shape(r->record.type, field), &value);
    if (d->linked) {
        csv_begin_json(d);
        show_targets(d, "");
        csv_end_json(d);
    }
    if (r->has_attributes) {
        csv_begin_json(d);
        if (attributes)
            show_attributes(d, attributes);
        csv_end_json(d);
    }
    putchar('\n');
}

static void note_attributes(record_dump *r)
{
    r->has_attributes |= cairn_record_attributes(r->reader) != NULL;
}

static int refuse_mixture(const record_dump *r)
{
    complain("%s has records of %zu types, and a table has one; choose its name or id with --type:",
             r->path, r->chosen.count);
    for (size_t i = 0; i < r->chosen.count && i < MOST_CHOICES; i++)
        complain("  " ID " %s", cairn_type_id(r->chosen.types[i]),
                 cairn_type_name(r->chosen.types[i]));
    return EXIT_FAILURE;
}

/* The second pass stops where the first did, since a live writer may have added another type. */
static cairn_status print_rows(record_dump *r, cairn_status first_pass)
{
    if (r->chosen.count == 0)
        return first_pass;
    if (first_pass == CAIRN_OK || first_pass == CAIRN_END)
        r->job->last = r->number;

    cairn_status status = read_range(r, print_row);

    return status == CAIRN_OK ? first_pass : status;
}

static cairn_status print_types(const record_dump *r)
{
    cairn_schema *schema;
    char *text = NULL;
    cairn_status status = cairn_schema_create(r->chosen.types, r->chosen.count, &schema);

    if (status == CAIRN_OK)
        status = cairn_schema_text(schema, &text);
    cairn_schema_free(schema);
    if (status != CAIRN_OK)
        return status;
    json_t *types = json_array();

    for (size_t i = 0; i < r->chosen.count; i++) {
        const cairn_type *type = r->chosen.types[i];

        json_array_append_new(types,
                              json_pack("{so so}", "name", string_of("%s", cairn_type_name(type)),
                                        "id", string_of(ID, cairn_type_id(type))));
        if (!r->job->how.json)
            print_line("// %s has the id " ID, cairn_type_name(type), cairn_type_id(type));
    }
    if (r->job->how.json)
        print_json(json_pack("{sO ss}", "types", types, "text", text), 0);
    else
        printf("%s%s", *text ? "\n" : "", text);
    json_decref(types);
    free(text);
    return CAIRN_OK;
}

static int refuse_type(const record_dump *r)
{
    wanted_name wanted = {0};
    cairn_schema *schema;
    const cairn_type *type;

    if (cairn_schema_create(r->all.types, r->all.count, &schema) == CAIRN_OK &&
        cairn_schema_find(schema, r->job->type, &type) != CAIRN_OK)
        dump_note_hint(&wanted);
    cairn_schema_free(schema);
    return complain("no record that was read from %s has the type \"%s\"%s", r->path, r->job->type,
                    wanted.hint);
}

static int print_all(record_dump *r)
{
    dump *job = r->job;
    cairn_status status = read_range(r, job->csv || job->types_only ? note_attributes
                                        : job->how.json             ? print_object
                                                                    : print_lines);
    uint64_t torn = status == CAIRN_END ? cairn_record_torn(r->reader) : 0;

    if (job->csv && r->chosen.count > 1)
        return refuse_mixture(r);
    if (job->csv)
        status = print_rows(r, status);
    if (job->types_only) {
        cairn_status printed = print_types(r);

        status = printed == CAIRN_OK ? status : printed;
    }
    if (job->type && !r->has_type)
        job->name_count = 0;

    int result = dump_conclude(job, status == CAIRN_END ? CAIRN_OK : status, r->path, "record");

    if (torn > 0)
        complain("%s ends in %" PRIu64 " bytes of an unfinished record, from a crash or a writer "
                 "that is still at work",
                 r->path, torn);
    return result == EXIT_SUCCESS && job->type && !r->has_type ? refuse_type(r) : result;
}

int dump_records(dump *job, cairn_record_reader *reader, const char *path)
{
    record_dump r = {job, reader, path, .display = {stdout, job->how, .bare_lists = job->csv}};
    int result = print_all(&r);

    links_free(&r.display.links);
    census_free(&r.all);
    census_free(&r.chosen);
    return result;
}
