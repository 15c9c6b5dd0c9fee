/* Defining variables, and working out their dimensions. */
#include "flexpath/adios1/write/group.h"

#include <adios.h>

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_WORDS = CAIRN_MAX_DIMS + 1 /* one may be time */
};

typedef struct word_list {
    char *text;
    const char *words[MAX_WORDS];
    size_t count;
} word_list;

typedef struct dimension_lists {
    word_list counts, shape, starts;
} dimension_lists;

static int split(const char *name, const char *text, word_list *list)
{
    char *rest = list->text = strdup(text ? text : "");

    if (!rest)
        return a1_no_memory();
    while (rest) {
        const char *word = a1_trim(strsep(&rest, ","));

        if (*word && list->count == MAX_WORDS)
            return a1_fail(err_invalid_dimension, "\"%s\" has more than %d dimensions", name,
                           CAIRN_MAX_DIMS);
        if (*word)
            list->words[list->count++] = word;
    }
    return 0;
}

static void drop(word_list *list, size_t index)
{
    for (list->count--; index < list->count; index++)
        list->words[index] = list->words[index + 1];
}

static size_t index_of(const word_list *list, const char *word)
{
    size_t index = 0;

    while (index < list->count && strcasecmp(list->words[index], word) != 0)
        index++;
    return index;
}

/* The global bounds may name time too, leave it out, or hold a number in its place. */
static void drop_time(dimension_lists *lists, const char *time_index)
{
    size_t with_time = lists->counts.count, at = index_of(&lists->counts, time_index);
    size_t in_shape = index_of(&lists->shape, time_index);
    size_t in_starts = index_of(&lists->starts, time_index);
    bool shape_has_it = in_shape < lists->shape.count;

    if (at == with_time)
        return;
    drop(&lists->counts, at);
    if (!shape_has_it && lists->shape.count == with_time &&
        strcmp(lists->shape.words[with_time - 1], "0") != 0) {
        shape_has_it = true;
        in_shape = at;
    }
    if (shape_has_it)
        drop(&lists->shape, in_shape);
    if (in_starts < lists->starts.count)
        drop(&lists->starts, in_starts);
    else if (shape_has_it && lists->starts.count == with_time && in_shape < with_time)
        drop(&lists->starts, in_shape);
}

static bool is_integer(cairn_kind kind)
{
    return kind >= CAIRN_INT8 && kind <= CAIRN_UINT64;
}

/* False if it is negative. */
static bool to_size(cairn_kind kind, const void *value, size_t *size)
{
    size_t bytes = cairn_kind_size(kind);

    *size = bytes == 1   ? *(const uint8_t *)value
            : bytes == 2 ? *(const uint16_t *)value
            : bytes == 4 ? *(const uint32_t *)value
                         : *(const uint64_t *)value;
    return kind >= CAIRN_UINT8 || *size >> (8 * bytes - 1) == 0;
}

static int read_extent(const a1_variable *array, const char *word, a1_extent *extent)
{
    const a1_group *group = array->group;
    const a1_attribute *attribute = NULL;

    if (word[strspn(word, "0123456789")] == '\0') {
        errno = 0;
        extent->number = strtoull(word, NULL, 10);
        return errno ? a1_fail(err_invalid_dimension, "the dimension %s of \"%s\" is too large",
                               word, array->key)
                     : 0;
    }
    extent->scalar = a1_tree_find_path(&group->variable_tree, word);
    if (!extent->scalar)
        attribute = a1_tree_find_path(&group->attribute_tree, word);
    if (attribute && attribute->variable)
        extent->scalar = a1_tree_find(&group->variable_tree, attribute->variable);
    if (!extent->scalar && !attribute)
        return a1_fail(err_invalid_dimension,
                       "the dimension \"%s\" of \"%s\" is not a number, or a variable or an "
                       "attribute that the group \"%s\" defines before it",
                       word, array->key, group->name);
    if (extent->scalar ? extent->scalar->form == A1_SCALAR && is_integer(extent->scalar->kind)
                       : is_integer(attribute->kind) && !attribute->texts && attribute->count > 0 &&
                             to_size(attribute->kind, attribute->value.data, &extent->number))
        return 0;
    return a1_fail(err_invalid_var_as_dimension,
                   "the dimension \"%s\" of \"%s\" is not one integer of 0 or more", word,
                   array->key);
}

static int read_dimension(a1_variable *array, const dimension_lists *lists, size_t index)
{
    size_t place = array->group->fortran ? array->ndims - 1 - index : index;
    a1_dimension *dimension = &array->dimensions[place];
    const char *shape = index < lists->shape.count ? lists->shape.words[index] : "0";

    A1_TRY(read_extent(array, lists->counts.words[index], &dimension->count));
    if (strcasecmp(shape, "JoinedDim") == 0 || strcasecmp(shape, "joined") == 0) {
        array->form = A1_JOINED;
        return place == 0 ? 0
                          : a1_fail(err_operation_not_supported,
                                    "\"%s\" can be joined only along its slowest dimension, the %s",
                                    array->key, array->group->fortran ? "last" : "first");
    }
    A1_TRY(read_extent(array, shape, &dimension->shape));
    if (array->form == A1_LOCAL && (dimension->shape.scalar || dimension->shape.number))
        array->form = A1_GLOBAL;
    if (index >= lists->starts.count)
        return 0;
    return read_extent(array, lists->starts.words[index], &dimension->start);
}

static void free_variable(a1_variable *variable)
{
    free(variable->key);
    free(variable->moved);
    free(variable->spelling);
    free(variable->value.data);
    free(variable->lent.data);
    free(variable);
}

/* Of several with one key, which adios_write_byid tells apart, the name stays with the first. */
static int complete(a1_variable *variable, const a1_definition *definition,
                    const dimension_lists *lists)
{
    a1_group *group = variable->group;

    variable->key = a1_join_path(definition->path, definition->name);
    if (!variable->key)
        return a1_no_memory();
    variable->name = variable->key + strlen(variable->key) - strlen(definition->name);
    for (size_t i = 0; i < variable->ndims; i++)
        A1_TRY(read_dimension(variable, lists, i));
    if (!tsearch(variable, &group->variable_tree, a1_compare_keys))
        return a1_no_memory();
    *group->variables_end = variable;
    group->variables_end = &variable->next;
    return 0;
}

static int define(a1_group *group, const a1_definition *definition, dimension_lists *lists,
                  a1_variable **variable)
{
    A1_TRY(split(definition->name, definition->counts, &lists->counts));
    A1_TRY(split(definition->name, definition->shape, &lists->shape));
    A1_TRY(split(definition->name, definition->starts, &lists->starts));
    drop_time(lists, group->time_index);

    size_t ndims = lists->counts.count;

    if (ndims > CAIRN_MAX_DIMS)
        return a1_fail(err_invalid_dimension, "\"%s\" has more than %d dimensions",
                       definition->name, CAIRN_MAX_DIMS);

    a1_variable *made = calloc(1, sizeof *made + ndims * sizeof made->dimensions[0]);

    if (!made)
        return a1_no_memory();
    made->group = group;
    made->kind = a1_kind_of(definition->type);
    made->form = ndims ? A1_LOCAL : A1_SCALAR;
    made->ndims = ndims;

    int code = complete(made, definition, lists);

    if (code)
        free_variable(made);
    else
        *variable = made;
    return code;
}

int a1_variable_define(a1_group *group, const a1_definition *definition, a1_variable **variable)
{
    dimension_lists lists = {0};

    *variable = NULL;
    if (!definition->name || !definition->name[0])
        return a1_fail(err_invalid_varname, "a variable of the group \"%s\" has no name",
                       group->name);
    if (!a1_kind_of(definition->type))
        return a1_fail(err_invalid_type_attr, "%d is not a type that the variable \"%s\" can have",
                       definition->type, definition->name);

    int code = define(group, definition, &lists, variable);

    free(lists.counts.text);
    free(lists.shape.text);
    free(lists.starts.text);
    return code;
}

void a1_variables_free(a1_group *group)
{
    a1_tree_forget(&group->variable_tree);
    while (group->variables) {
        a1_variable *first = group->variables;

        group->variables = first->next;
        free_variable(first);
    }
    group->variables_end = &group->variables;
}

static a1_variable *from_handle(int64_t handle)
{
    return (a1_variable *)(intptr_t)handle; // NOLINT(performance-no-int-to-ptr): ADIOS's ids
}

a1_variable *a1_variable_by_id(int64_t handle, const char *call)
{
    adios_errno = 0;
    if (!handle)
        a1_fail(err_invalid_varid, "%s was not given a variable from adios_define_var", call);
    return from_handle(handle);
}

const char *a1_variable_path(const a1_variable *variable)
{
    return variable->moved ? variable->moved : variable->key;
}

bool a1_variable_is_written(const a1_variable *scalar)
{
    return scalar->written == scalar->group->round;
}

size_t a1_value_size(cairn_kind kind, const void *value)
{
    return kind == CAIRN_STRING ? strlen(value) + 1 : cairn_kind_size(kind);
}

static int evaluate(const a1_variable *array, a1_extent extent, size_t *size)
{
    const a1_variable *scalar = extent.scalar;

    *size = extent.number;
    if (scalar && !a1_variable_is_written(scalar))
        return a1_fail(err_invalid_var_as_dimension,
                       "\"%s\" needs its dimension \"%s\" to be written first, after adios_open",
                       array->key, scalar->key);
    if (scalar && !to_size(scalar->kind, scalar->value.data, size))
        return a1_fail(err_invalid_dimension, "the dimension \"%s\" of \"%s\" is negative",
                       scalar->key, array->key);
    return 0;
}

int a1_variable_locate(const a1_variable *variable, a1_block *block)
{
    for (size_t i = 0; i < variable->ndims; i++) {
        A1_TRY(evaluate(variable, variable->dimensions[i].count, &block->count[i]));
        if (variable->form != A1_GLOBAL)
            continue;
        A1_TRY(evaluate(variable, variable->dimensions[i].shape, &block->shape[i]));
        A1_TRY(evaluate(variable, variable->dimensions[i].start, &block->start[i]));
    }
    return 0;
}

int64_t adios_define_var(int64_t group, const char *name, const char *path,
                         enum ADIOS_DATATYPES type, const char *dimensions,
                         const char *global_dimensions, const char *offsets)
{
    a1_definition definition = {name, path, type, dimensions, global_dimensions, offsets};
    a1_group *found = a1_group_of(group, __func__);
    a1_variable *made = NULL;

    if (found)
        a1_variable_define(found, &definition, &made);
    return (intptr_t)made;
}

int adios_delete_vardefs(int64_t group)
{
    a1_group *found = a1_group_of(group, __func__);

    if (found)
        a1_variables_free(found);
    return adios_errno;
}

uint64_t adios_expected_var_size(int64_t variable)
{
    const a1_variable *found = a1_variable_by_id(variable, __func__);

    if (!found)
        return 0;
    if (found->kind == CAIRN_STRING)
        return a1_variable_is_written(found) ? found->value.size - 1 : 0;

    uint64_t bytes = cairn_kind_size(found->kind);

    for (size_t i = 0, count; i < found->ndims; i++) {
        if (evaluate(found, found->dimensions[i].count, &count))
            return 0;
        bytes *= count;
    }
    return bytes;
}

enum ADIOS_DATATYPES cairn_adios_type_of_id(int64_t variable)
{
    return variable ? a1_type_of(from_handle(variable)->kind) : adios_unknown;
}
