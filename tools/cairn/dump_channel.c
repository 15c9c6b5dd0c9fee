#include "dump.h"

#include "overlays.h"
#include "show.h"
#include "text.h"

#include <cairn/arrays.h>
#include <cairn/manage.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char *const form_names[] = {
    [CAIRN_GLOBAL_ARRAY] = "global array",
    [CAIRN_RANK_ARRAY] = "per-rank array",
    [CAIRN_VALUE] = "value",
    [CAIRN_ATTRIBUTE] = "attribute",
};

static json_t *extents_of(size_t ndims, const size_t *extents)
{
    json_t *list = json_array();

    for (size_t d = 0; d < ndims; d++)
        json_array_append_new(list, count_of(extents[d]));
    return list;
}

/* For people it is one line of text. In JSON it has its "fields", and any "targets". */
static json_t *record_of(const style *how, const cairn_type *type, const void *record)
{
    cairn_value value = cairn_value_of(type, record);
    size_t size;
    char *text;
    display d = {.out = begin_text(&text, &size), .how = *how};

    fputs(how->json ? "{\"fields\": " : "", d.out);
    show_record(&d, &value);
    show_targets(&d, ", \"targets\": ");
    fputs(how->json ? "}" : "", d.out);
    links_free(&d.links);
    end_text(d.out);

    char *end = text;

    for (const char *next = text; next < text + size; next++) {
        if (*next != '\n')
            *end++ = *next;
    }
    size = (size_t)(end - text);

    json_t *shown =
        how->json ? json_loadb(text, size, JSON_ALLOW_NUL, NULL) : string_of_bytes(text, size);

    free(text);
    return shown ? shown : json_null();
}

/* Reads the elements that a selection has, and shows them as the first of `total`. */
static cairn_status read_elements(const dump *job, cairn_subscriber *in,
                                  const cairn_variable *array, cairn_selection selection,
                                  size_t total, json_t **elements)
{
    cairn_view *view = NULL;
    const void *data = NULL;
    cairn_status status = CAIRN_OK;

    selection.kind = array->kind;
    if (array->kind == CAIRN_RECORD)
        status = cairn_inquire_type(in, array->name, &selection.type);
    if (status == CAIRN_OK && selection.type && selection.in_block && array->ndims == 0)
        status = cairn_get_record(in, array->name, selection.block, NULL, &data);
    else if (status == CAIRN_OK)
        status = cairn_view_selection(in, array->name, &selection, &view);
    if (status != CAIRN_OK)
        return status;
    data = view ? cairn_view_data(view) : data;
    if (selection.type) {
        json_t *records = json_array();

        for (size_t i = 0; i < shown_of(&job->how, total); i++)
            json_array_append_new(
                records, record_of(&job->how, selection.type,
                                   (const char *)data + i * cairn_type_size(selection.type)));
        *elements = list_of(&job->how, records, total);
    } else {
        *elements = numbers_of(&job->how, array->kind, data, total);
    }
    cairn_view_release(view);
    return CAIRN_OK;
}

/* Reads only the box that holds the elements to be shown. Returns NULL if that cannot be had, as
 * when the blocks leave a hole in it. */
static json_t *read_array(const dump *job, cairn_subscriber *in, const cairn_variable *array)
{
    size_t start[CAIRN_MAX_DIMS] = {0}, count[CAIRN_MAX_DIMS], total = 1;
    cairn_selection box = {.ndims = array->ndims, .start = start, .count = count};
    size_t needed = job->how.limit;
    json_t *elements;

    for (size_t d = array->ndims; d-- > 0;) {
        if (array->shape[d] == 0)
            return list_of(&job->how, json_array(), 0);
        if (__builtin_mul_overflow(total, array->shape[d], &total))
            return NULL;
        count[d] = needed < array->shape[d] ? needed : array->shape[d];
        needed = (needed - 1) / count[d] + 1;
    }
    return read_elements(job, in, array, box, total, &elements) == CAIRN_OK ? elements : NULL;
}

static cairn_status add_blocks(const dump *job, cairn_subscriber *in, const cairn_variable *array,
                               json_t *description)
{
    json_t *blocks = json_array();

    json_object_set_new(description, "blocks", blocks);
    for (size_t i = 0; i < shown_of(&job->how, array->block_count); i++) {
        cairn_block block;
        json_t *elements;
        cairn_status status = cairn_inquire_block(in, array->name, i, &block);

        if (status == CAIRN_OK)
            status = read_elements(job, in, array, (cairn_selection){.in_block = true, .block = i},
                                   block.elements, &elements);
        if (status != CAIRN_OK)
            return status;
        json_array_append_new(blocks,
                              json_pack("{si so so so}", "rank", block.rank, "start",
                                        extents_of(array->ndims, block.start), "count",
                                        extents_of(array->ndims, block.count), "data", elements));
    }
    return CAIRN_OK;
}

/* Returns NULL for an array that must be read by block. */
static json_t *read_data(const dump *job, cairn_subscriber *in, const cairn_variable *variable)
{
    if (variable->form == CAIRN_RANK_ARRAY)
        return NULL;
    if (variable->form == CAIRN_GLOBAL_ARRAY)
        return read_array(job, in, variable);
    if (variable->kind == CAIRN_STRING)
        return text_of(&job->how, variable->value, variable->value ? strlen(variable->value) : 0);
    if (variable->ndims == 0)
        return number_of(variable->kind, variable->value);
    return numbers_of(&job->how, variable->kind, variable->value, variable->shape[0]);
}

static void add_type(const cairn_type *type, json_t *description)
{
    json_t *names = json_array();
    size_t count;
    const cairn_field *fields = cairn_type_fields(type, &count);

    for (size_t i = 0; i < count; i++)
        json_array_append_new(names, string_of("%s", fields[i].name));
    json_object_set_new(description, "type", string_of("%s", cairn_type_name(type)));
    json_object_set_new(description, "fields", names);
}

static cairn_status add_variable(const dump *job, cairn_subscriber *in,
                                 const cairn_variable *variable, json_t *variables)
{
    json_t *description =
        json_pack("{so ss ss}", "name", string_of("%s", variable->name), "form",
                  form_names[variable->form], "kind", cairn_kind_name(variable->kind));

    const cairn_type *type;

    json_array_append_new(variables, description);
    if (variable->kind == CAIRN_RECORD && cairn_inquire_type(in, variable->name, &type) == CAIRN_OK)
        add_type(type, description);
    if (variable->form != CAIRN_RANK_ARRAY && variable->ndims > 0)
        json_object_set_new(description, "shape", extents_of(variable->ndims, variable->shape));
    if (variable->form == CAIRN_GLOBAL_ARRAY || variable->form == CAIRN_RANK_ARRAY)
        json_object_set_new(description, "block_count", count_of(variable->block_count));
    if (job->list_only)
        return CAIRN_OK;
    json_t *data = read_data(job, in, variable);

    if (!data)
        return add_blocks(job, in, variable, description);
    json_object_set_new(description, "data", data);
    return CAIRN_OK;
}

/* Prints the members of `object` that it has, each after its label. Labels and keys alternate. */
static void print_members(json_t *object, const char *const *layout)
{
    char *line = format_text("%s", "");

    for (; *layout; layout += 2) {
        json_t *member = json_object_get(object, layout[1]);

        if (member) {
            char *text = render(member), *longer = format_text("%s%s%s", line, layout[0], text);

            free(text);
            free(line);
            line = longer;
        }
    }
    print_line("%s", line);
    free(line);
}

static void print_variable(json_t *variable)
{
    json_t *blocks = json_object_get(variable, "blocks"), *block;
    size_t total = (size_t)json_integer_value(json_object_get(variable, "block_count")), i;

    print_members(variable, (const char *[]){"  ", "name", ": ", "kind", " ", "type", " ", "form",
                                             " ", "shape", ", fields ", "fields", ", blocks ",
                                             "block_count", " = ", "data", NULL});
    json_array_foreach (blocks, i, block)
        print_members(block, (const char *[]){"    rank ", "rank", ", start ", "start", ", count ",
                                              "count", " = ", "data", NULL});
    if (blocks && json_array_size(blocks) < total)
        print_line("    ... %zu more", total - json_array_size(blocks));
}

static void print_step(json_t *step)
{
    json_t *variable;
    size_t i;

    print_members(step,
                  (const char *[]){"step ", "step", " of run ", "run", ", ranks ", "ranks", NULL});
    json_array_foreach (json_object_get(step, "variables"), i, variable)
        print_variable(variable);
}

static void print_record_cell(json_t *record)
{
    char *text = render(record);

    print_cell(text, strlen(text));
    free(text);
}

/* A row has one element, so that variables of any shapes share the columns. */
static void print_rows(json_t *step, json_t *variable, const char *block, json_t *data)
{
    json_t *name = json_object_get(variable, "name"), *values = json_object_get(data, "values");
    bool is_text = strcmp(json_string_value(json_object_get(variable, "kind")), "string") == 0;

    for (size_t i = 0; i < (values ? json_array_size(values) : 1); i++) {
        json_t *value = values ? json_array_get(values, i) : data;

        write_value(stdout, json_object_get(step, "step"), false);
        putchar(',');
        print_cell(json_string_value(name), json_string_length(name));
        printf(values ? ",%s,%zu," : ",%s,,", block, i);
        if (is_text && json_is_string(value))
            print_cell(json_string_value(value), json_string_length(value));
        else if (json_is_object(value))
            print_record_cell(value);
        else if (!is_text)
            write_value(stdout, json_is_array(value) ? json_array_get(value, 0) : value, false);
        putchar(',');
        if (json_is_array(value))
            write_value(stdout, json_array_get(value, 1), false);
        putchar('\n');
    }
}

static void print_step_rows(json_t *step)
{
    json_t *variable, *block;
    char number[24];
    size_t i, b;

    json_array_foreach (json_object_get(step, "variables"), i, variable) {
        if (json_object_get(variable, "data"))
            print_rows(step, variable, "", json_object_get(variable, "data"));
        json_array_foreach (json_object_get(variable, "blocks"), b, block) {
            snprintf(number, sizeof number, "%zu", b);
            print_rows(step, variable, number, json_object_get(block, "data"));
        }
    }
}

static void print_item(dump *job, json_t *step)
{
    if (job->csv && job->printed == 0)
        puts("step,variable,block,index,value,imaginary");
    dump_begin_item(job);
    if (job->csv)
        print_step_rows(step);
    else if (job->how.json)
        print_json(json_incref(step), 0);
    else
        print_step(step);
    json_decref(step);
}

static cairn_status dump_step(dump *job, cairn_subscriber *in, const cairn_step_info *step)
{
    json_t *variables = json_array();

    for (size_t i = 0; i < step->variable_count; i++) {
        cairn_variable variable = {0};
        cairn_status status = cairn_inquire_at(in, i, &variable);

        if (variable.name && !dump_wants(job, variable.name))
            continue;

        /* A derivation that cannot be had says nothing about the step's other variables. */
        bool is_alone = status != CAIRN_OK && variable.name;
        size_t before = json_array_size(variables);

        if (status == CAIRN_OK)
            status = add_variable(job, in, &variable, variables);
        if (is_alone || status == CAIRN_FAULT) {
            complain_of_library(NULL);
            json_array_remove(variables, before);
            job->left_out = true;
        } else if (status != CAIRN_OK) {
            json_decref(variables);
            return status;
        }
    }
    job->read++;
    for (wanted_name *wanted = job->names; wanted < job->names + job->name_count; wanted++) {
        if (!wanted->seen && cairn_inquire(in, wanted->name, &(cairn_variable){0}) != CAIRN_OK)
            dump_note_hint(wanted);
    }
    if (job->name_count == 0 || json_array_size(variables) > 0)
        print_item(job, json_pack("{so so si sO}", "step", count_of(step->number), "run",
                                  string_of("%s", step->run), "ranks", step->publisher_ranks,
                                  "variables", variables));
    json_decref(variables);
    return CAIRN_OK;
}

/* What was put only once, such as a mesh, is in that step alone. */
static void note_earlier(dump *job, cairn_subscriber *in, uint64_t step)
{
    for (wanted_name *wanted = job->names; wanted < job->names + job->name_count; wanted++) {
        if (cairn_inquire(in, wanted->name, &(cairn_variable){0}) == CAIRN_OK)
            snprintf(wanted->hint, sizeof wanted->hint, "; try --step %" PRIu64 ", which has it",
                     step);
    }
}

static cairn_status dump_steps(dump *job, cairn_subscriber *in, double timeout)
{
    cairn_step_info step;
    cairn_status status;

    do {
        status = cairn_next_step(in, job->met_step ? CAIRN_WAIT : timeout);
        job->met_step |= status == CAIRN_OK;
        if (status == CAIRN_OK)
            status = cairn_inquire_step(in, &step);
        if (status == CAIRN_OK && step.number < job->first)
            note_earlier(job, in, step.number);
        else if (status == CAIRN_OK && step.number <= job->last)
            status = dump_step(job, in, &step);
    } while (status == CAIRN_OK && step.number < job->last);
    return status == CAIRN_END ? CAIRN_OK : status;
}

/* It replaces `*in`, which the caller closes once it has no more use for the last error. */
static cairn_status look(dump *job, const char *name, const char *settings, double timeout,
                         cairn_subscriber **in)
{
    cairn_subscriber_close(*in);

    cairn_status status = cairn_subscribe(name, NULL, settings, in);

    return status == CAIRN_OK ? dump_steps(job, *in, timeout) : status;
}

/* A publisher holds no step if its subscribers keep up, or if it discards. It may close meanwhile.
 */
static cairn_status look_at_next(dump *job, const char *name, cairn_subscriber **in)
{
    cairn_channel_info info;

    if (cairn_channel_inspect(name, &info) != CAIRN_OK || info.state != CAIRN_CHANNEL_LIVE)
        return CAIRN_OK;

    cairn_status status = look(job, name, "look=on look_next=on", job->wait, in);

    if (job->met_step || (status != CAIRN_TIMED_OUT && status != CAIRN_NOT_FOUND))
        return status;
    if (status == CAIRN_TIMED_OUT)
        complain("%s published no step in %g s; --wait sets that time", name, job->wait);
    return CAIRN_OK;
}

int dump_channel(dump *job, const char *name)
{
    if (job->type || job->types_only)
        return complain("%s is a channel, and only a record file has types to choose; try --list",
                        name);

    cairn_subscriber *in = NULL;
    cairn_status status = look(job, name, "look=on", CAIRN_WAIT, &in);

    if (status == CAIRN_OK && !job->met_step)
        status = look_at_next(job, name, &in);

    int result = dump_conclude(job, status, name, "step");

    /* One who only looks has nothing to lose in closing. */
    cairn_subscriber_close(in);
    return result;
}
