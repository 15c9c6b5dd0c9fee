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
    bool has_attributes, has_targets, has_rows;
    json_t *headings; /* of each part that any record has, by its name */
    bool damaged, second_pass;
    uint64_t number; /* of the record last read */
    cairn_value record;
    cairn_value rows, row; /* the array that --rows names, and one of its elements */
} record_dump;

/* A field of a record, or what a path leads to. */
typedef struct part {
    const char *name;
    const cairn_field *field;
    bool found;
    cairn_value value;
} part;

static bool is_wanted_type(const dump *job, const cairn_type *type)
{
    char id[17];

    if (!job->type || strcmp(job->type, cairn_type_name(type)) == 0)
        return true;
    snprintf(id, sizeof id, ID, cairn_type_id(type));
    return strcmp(job->type, id) == 0;
}

static bool find(const cairn_value *from, const char *path, wanted_name *wanted, cairn_value *value)
{
    cairn_status status = cairn_value_find(from, path, value);

    wanted->seen |= status == CAIRN_OK;
    if (wanted->seen)
        return status == CAIRN_OK;
    dump_note_hint(wanted);
    if (!wanted->hint[0] && strpbrk(wanted->name, ".["))
        snprintf(wanted->hint, sizeof wanted->hint, "; %s%s", cairn_last_error(),
                 strstr(cairn_last_error(), "is an array of") ? "; give an index, or use --rows"
                                                              : "");
    return false;
}

/* With --rows p, the paths "p" and "p.x" start from a row; this gives their rest, or else NULL. */
static const char *within_row(const dump *job, const char *path)
{
    size_t length = job->rows.name ? strlen(job->rows.name) : 0;

    if (!length || strncmp(path, job->rows.name, length) != 0 || !strchr(".", path[length]))
        return NULL;
    return path + length + (path[length] == '.');
}

/* From an `*index` of 0, gives the fields that are wanted, and then the paths. */
static bool next_part(record_dump *r, size_t *index, part *next)
{
    size_t count;
    const cairn_field *fields = cairn_type_fields(r->record.type, &count);

    while (*index < count) {
        size_t i = (*index)++;

        if (within_row(r->job, fields[i].name) || !dump_wants(r->job, fields[i].name))
            continue;
        *next = (part){.name = fields[i].name, .field = &fields[i]};
        next->found = cairn_value_field(&r->record, i, &next->value) == CAIRN_OK;
        return true;
    }
    while (*index - count < r->job->name_count) {
        wanted_name *wanted = &r->job->names[(*index)++ - count];
        const char *rest = within_row(r->job, wanted->name);

        if (!rest && cairn_type_field(r->record.type, wanted->name))
            continue;
        *next = (part){.name = wanted->name};
        next->found = rest ? r->row.kind && find(&r->row, rest, wanted, &next->value)
                           : find(&r->record, wanted->name, wanted, &next->value);
        return true;
    }
    return false;
}

static bool next_found(record_dump *r, size_t *index, part *next)
{
    while (next_part(r, index, next))
        if (next->found)
            return true;
    return false;
}

/* Without --rows, a record is one row. */
static bool move_to_row(record_dump *r, size_t row)
{
    if (!r->job->rows.name)
        return row == 0;
    return row < cairn_value_extent(&r->rows, 0) &&
           cairn_value_element(&r->rows, row, &r->row) == CAIRN_OK;
}

static bool choose(record_dump *r)
{
    dump *job = r->job;

    census_add(&r->all, r->record.type);
    if (!is_wanted_type(job, r->record.type))
        return false;
    r->has_type = true;
    r->row = (cairn_value){0};

    bool chosen = job->name_count == 0;
    part next;

    if (job->rows.name)
        chosen = find(&r->record, job->rows.name, &job->rows, &r->rows) && r->rows.rank > 0;
    else
        for (size_t i = 0; job->name_count > 0 && next_found(r, &i, &next);)
            chosen = true;
    if (chosen)
        census_add(&r->chosen, r->record.type);
    return chosen;
}

static void report_damage(record_dump *r)
{
    if (!r->second_pass)
        complain("at record %" PRIu64 ": %s", r->number, cairn_last_error());
    r->damaged = true;
}

/* Damage on the way to a record may be no part of it, and then a seek gets past. */
static cairn_status read_record(record_dump *r)
{
    const cairn_type *type = NULL;
    const void *record = NULL;
    cairn_status status = cairn_record_position(r->reader) == r->number
                              ? CAIRN_OK
                              : cairn_record_seek(r->reader, r->number);

    if (status == CAIRN_OK)
        status = cairn_record_read(r->reader, &type, &record);
    if (status == CAIRN_CORRUPT) {
        report_damage(r);
        if (cairn_record_seek(r->reader, r->number) == CAIRN_OK)
            status = cairn_record_read(r->reader, &type, &record);
    }
    r->record = cairn_value_of(type, record);
    return status;
}

/* Reads the range, and calls `take` for each whole record that the options let through. */
static cairn_status read_range(record_dump *r, void (*take)(record_dump *r))
{
    for (r->number = r->job->first; r->number <= r->job->last; r->number++) {
        cairn_status status = read_record(r);
        uint64_t count;

        if (status != CAIRN_OK && status != CAIRN_CORRUPT)
            return status;
        r->job->read++;
        if (status == CAIRN_OK && choose(r))
            take(r);
        if (status == CAIRN_CORRUPT) {
            (void)cairn_record_count(r->reader, &count);
            if (r->number >= count)
                break;
        }
    }
    return CAIRN_OK;
}

static void begin_record(record_dump *r)
{
    display *d = &r->display;
    part next;

    dump_begin_item(r->job);
    links_begin(&d->links, &r->record);
    d->linked = r->job->rows.name && r->has_targets && links_survey(&d->links, &r->rows);
    for (size_t i = 0; !r->job->list_only && next_found(r, &i, &next);)
        d->linked |= links_survey(&d->links, &next.value);
}

static json_t *declaration_of(const part *p)
{
    const cairn_field *field = p->field;
    const char *kind =
        p->value.type ? cairn_type_name(p->value.type) : cairn_kind_name(p->value.kind);

    if (!field)
        return string_of("%s%.*s%s", kind, 2 * (int)p->value.rank, "[][][][][][][][]",
                         p->value.pointer ? "*" : "");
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
    part next;

    begin_record(r);
    printf("record %" PRIu64 " of type ", r->number);
    show_name(d, cairn_type_name(r->record.type));
    if (attributes && !r->job->list_only) {
        fputs(", attributes ", stdout);
        show_attributes(d, attributes);
    }
    putchar('\n');
    for (size_t i = 0; next_found(r, &i, &next);) {
        fputs("  ", stdout);
        show_name(d, next.name);
        if (r->job->list_only) {
            json_t *declaration = declaration_of(&next);

            print_line(": %s", json_string_value(declaration));
            json_decref(declaration);
        } else {
            fputs(": ", stdout);
            show_value(d, &next.value);
            putchar('\n');
        }
    }
    show_targets(d, "");
}

static void print_object(record_dump *r)
{
    const cairn_attributes *attributes = cairn_record_attributes(r->reader);
    display *d = &r->display;
    part next;

    begin_record(r);
    printf("{\"record\": %" PRIu64 ", \"type\": ", r->number);
    show_name(d, cairn_type_name(r->record.type));
    if (attributes && !r->job->list_only) {
        fputs(", \"attributes\": ", stdout);
        show_attributes(d, attributes);
    }
    fputs(", \"fields\": {", stdout);
    for (size_t i = 0, shown = 0; next_found(r, &i, &next); shown++) {
        fputs(shown ? ", " : "", stdout);
        show_name(d, next.name);
        fputs(": ", stdout);
        if (r->job->list_only)
            write_json(stdout, declaration_of(&next), 0);
        else
            show_value(d, &next.value);
    }
    putchar('}');
    show_targets(d, ", \"targets\": ");
    puts("}");
}

static void print_headings(record_dump *r)
{
    json_t *heading;
    part next;
    size_t n;

    printf("\"_record\"%s", r->job->rows.name ? ",\"_index\"" : "");
    for (size_t i = 0; next_part(r, &i, &next);) {
        json_array_foreach (json_object_get(r->headings, next.name), n, heading) {
            putchar(',');
            print_cell(json_string_value(heading), json_string_length(heading));
        }
    }
    printf("%s%s\n", r->has_targets ? ",\"_targets\"" : "",
           r->has_attributes ? ",\"_attributes\"" : "");
}

static void print_row(record_dump *r, size_t row)
{
    const cairn_attributes *attributes = cairn_record_attributes(r->reader);
    display *d = &r->display;
    part next;

    printf("%" PRIu64, r->number);
    if (r->job->rows.name)
        printf(",%zu", row);
    for (size_t i = 0; next_part(r, &i, &next);) {
        if (next.found)
            csv_cells(d, &next.value);
        else
            for (size_t n = json_array_size(json_object_get(r->headings, next.name)); n > 0; n--)
                putchar(',');
    }
    if (r->has_targets) {
        csv_begin_json(d);
        if (row + 1 >= cairn_value_extent(&r->rows, 0))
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

static void print_record_rows(record_dump *r)
{
    begin_record(r);
    if (r->job->printed == 1)
        print_headings(r);
    for (size_t row = 0; move_to_row(r, row); row++)
        print_row(r, row);
}

/* A path may lead nowhere in the first record, so a first pass finds the columns. */
static void note_columns(record_dump *r)
{
    part next;

    r->has_attributes |= cairn_record_attributes(r->reader) != NULL;
    for (size_t row = 0; r->job->csv && move_to_row(r, row); row++) {
        r->has_rows = true;
        for (size_t i = 0; next_found(r, &i, &next);) {
            if (json_object_get(r->headings, next.name))
                continue;
            json_object_set_new_nocheck(r->headings, next.name,
                                        csv_headings(next.name, &next.value));
            r->has_targets |= links_survey(&r->display.links, &next.value);
        }
    }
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
        r->job->last = r->number - 1;
    r->second_pass = true;

    cairn_status status = read_range(r, print_record_rows);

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
    cairn_status status = read_range(r, job->csv || job->types_only ? note_columns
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
    else if (job->rows.name && r->chosen.count == 0 && (status == CAIRN_OK || status == CAIRN_END))
        return complain("no record that was read from %s has an array \"%s\"%s", r->path,
                        job->rows.name, job->rows.hint);
    /* Where every array is empty, no name can have been seen. */
    if (job->rows.name && !r->has_rows)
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

    r.headings = json_object();

    int result = print_all(&r);

    json_decref(r.headings);
    links_free(&r.display.links);
    census_free(&r.all);
    census_free(&r.chosen);
    return r.damaged ? EXIT_FAILURE : result;
}
