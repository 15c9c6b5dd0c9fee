/* Putting variables and attributes in an output's step, as the dialect has them. */
#include "flexpath/adios1/marks.h"
#include "flexpath/adios1/write/output.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define GROUP DIALECT_OWN "group/" /* and its name: the key of a group's note */

/* What an output remembers of a name. Several definitions may share one. */
typedef struct note {
    char *key;
    uint64_t tick;  /* when it was last put */
    size_t blocks;  /* of a scalar, in that step */
    a1_bytes first; /* the value of the first of those */
    cairn_kind kind;
    bool is_texts; /* an attribute with that trait */
} note;

static void free_note(void *item)
{
    note *old = item;

    free(old->key);
    free(old->first.data);
    free(old);
}

void a1_put_forget(a1_output *output)
{
    tdestroy(output->notes, free_note);
    free(output->mark.data);
    free(output->last_mark.data);
}

static note *note_of(a1_output *output, const char *name)
{
    note *found = a1_tree_find(&output->notes, name);

    if (found)
        return found;
    found = calloc(1, sizeof *found);
    if (found && (found->key = strdup(name)) && tsearch(found, &output->notes, a1_compare_keys))
        return found;
    if (found)
        free_note(found);
    return NULL;
}

static int check(cairn_status status, const char *call)
{
    if (status == CAIRN_OK)
        return 0;
    return a1_fail_cairn(status == CAIRN_NO_MEMORY ? err_no_memory : err_invalid_data, call);
}

static int put_block_of_scalar(a1_output *output, const char *name, cairn_kind kind,
                               const void *value)
{
    return check(dialect_put_block_of_scalar(output->publisher, name, kind, value), "adios_write");
}

/* A lone rank's first value becomes a block only when a second follows. */
static int put_scalar(a1_output *output, const char *name, cairn_kind kind, const void *value)
{
    note *scalar = note_of(output, name);

    if (!scalar)
        return a1_no_memory();
    if (scalar->tick != output->opened) {
        A1_TRY(a1_bytes_set(&scalar->first, value, a1_value_size(kind, value)));
        A1_TRY(check(kind == CAIRN_STRING ? cairn_put_string(output->publisher, name, value)
                                          : cairn_put_value(output->publisher, name, kind, value),
                     "adios_write"));
        scalar->tick = output->opened;
        scalar->kind = kind;
        scalar->blocks = 0;
    } else if (kind != scalar->kind) {
        return a1_fail(err_invalid_data, "\"%s\" has been written in this step with another type",
                       name);
    }
    if (++scalar->blocks == 2 && output->ranks == 1)
        A1_TRY(put_block_of_scalar(output, name, kind, scalar->first.data));
    if (scalar->blocks == 1 && output->ranks == 1)
        return 0;
    return put_block_of_scalar(output, name, kind, value);
}

/* ADIOS takes a block with data, in an array whose global sizes are all 0, as a local one. */
static bool has_place(const a1_block *block, size_t ndims)
{
    for (size_t i = 0; i < ndims; i++) {
        if (block->shape[i] > 0 || block->count[i] == 0)
            return true;
    }
    return false;
}

static int put_array(a1_output *output, const a1_variable *variable, const void *data)
{
    a1_block block;
    cairn_array array = {.kind = variable->kind,
                         .ndims = variable->ndims,
                         .count = block.count,
                         .joined = variable->form == A1_JOINED};

    if (variable->kind == CAIRN_STRING)
        return a1_fail(err_operation_not_supported,
                       "\"%s\" is a string with dimensions; make it an array of bytes",
                       variable->key);
    A1_TRY(a1_variable_locate(variable, &block));
    if (variable->form == A1_GLOBAL && has_place(&block, variable->ndims)) {
        array.shape = block.shape;
        array.start = block.start;
    }
    return check(cairn_put_array(output->publisher, a1_variable_path(variable), &array, data),
                 "adios_write");
}

int a1_put_begin(a1_output *output, const a1_group *group, bool is_update)
{
    A1_TRY(a1_bytes_set(&output->mark, group->name, strlen(group->name) + 1));
    if (!is_update)
        return 0;
    return check(cairn_put_value(output->publisher, A1_UPDATE_MARK, CAIRN_UINT8, &(uint8_t){1}),
                 "adios_open");
}

static int add_to_mark(a1_output *output, const char *name)
{
    size_t end = output->mark.size, size = strlen(name) + 1;

    A1_TRY(a1_bytes_reserve(&output->mark, end + size));

    char *text = output->mark.data;

    text[end - 1] = '\n';
    memcpy(text + end, name, size);
    return 0;
}

int a1_put_variable(a1_output *output, a1_variable *variable, const void *data)
{
    if (output->rank == 0 && variable->marked != output->opened)
        A1_TRY(add_to_mark(output, a1_variable_path(variable)));
    variable->marked = output->opened;
    if (variable->form != A1_SCALAR)
        return put_array(output, variable, data);
    if (!data)
        return a1_fail(err_invalid_data, "adios_write was given NULL for \"%s\"", variable->key);
    A1_TRY(a1_bytes_set(&variable->value, data, a1_value_size(variable->kind, data)));
    variable->written = variable->group->round;
    return put_scalar(output, a1_variable_path(variable), variable->kind, data);
}

static const char *path_of(const a1_attribute *attribute)
{
    return attribute->moved ? attribute->moved : attribute->key;
}

static int put_reference(a1_output *output, const a1_group *group, const a1_attribute *attribute)
{
    const a1_variable *scalar = a1_tree_find(&group->variable_tree, attribute->variable);

    if (!scalar || !a1_variable_is_written(scalar))
        return 0;
    return check(cairn_put_attribute(output->publisher, path_of(attribute), scalar->kind, 1,
                                     scalar->value.data),
                 "adios_close");
}

static int put_constant(a1_output *output, const a1_attribute *attribute)
{
    const char *name = path_of(attribute);
    note *known = note_of(output, name);

    if (!known)
        return a1_no_memory();
    A1_TRY(check(cairn_put_attribute(output->publisher, name, attribute->kind, attribute->count,
                                     attribute->value.data),
                 "adios_close"));
    if (known->is_texts == attribute->texts)
        return 0;
    known->is_texts = attribute->texts;
    return check(dialect_put_trait(output->publisher, name,
                                   attribute->texts ? DIALECT_TEXTS : DIALECT_PLAIN),
                 "adios_close");
}

/* A list that is too long for an attribute is left out, and readers then have their own order. */
static int put_mark(a1_output *output, const a1_group *group)
{
    for (const a1_attribute *at = group->attributes; at; at = at->next)
        A1_TRY(add_to_mark(output, path_of(at)));

    a1_bytes mark = output->mark, last = output->last_mark;

    if (mark.size == last.size && memcmp(mark.data, last.data, mark.size) == 0)
        return 0;
    output->last_mark = mark;
    output->mark = last;
    if (cairn_put_attribute(output->publisher, A1_GROUP_MARK, CAIRN_STRING, 1, mark.data) ==
        CAIRN_OK)
        return 0;
    return check(
        cairn_put_attribute(output->publisher, A1_GROUP_MARK, CAIRN_STRING, 1, group->name),
        "adios_close");
}

/* Ranks that define an attribute alike put it in the same step, so the lowest rank's counts. */
int a1_put_attributes(a1_output *output, const a1_group *group)
{
    char key[1024];

    snprintf(key, sizeof key, GROUP "%s", group->name);

    note *known = note_of(output, key);

    if (!known)
        return a1_no_memory();

    int code = output->rank == 0 ? put_mark(output, group) : 0;

    for (const a1_attribute *at = group->attributes; at; at = at->next) {
        int put = at->variable                ? put_reference(output, group, at)
                  : at->changed > known->tick ? put_constant(output, at)
                                              : 0;

        code = put ? put : code;
    }
    known->tick = a1_tick();
    return code;
}
