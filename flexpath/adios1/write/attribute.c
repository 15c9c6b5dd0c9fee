/* Defining attributes. One that is defined again is replaced. */
#include "flexpath/adios1/write/group.h"

#include <adios.h>

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

typedef union number {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float single;
    double twice;
    long double extended;
} number;

static bool read_integer(cairn_kind kind, const char *text, char **end, number *out)
{
    size_t bits = 8 * cairn_kind_size(kind);
    uint64_t most = UINT64_MAX >> (64 - bits), value;
    bool fits;

    if (kind < CAIRN_UINT8) {
        int64_t with_sign = strtoll(text, end, 10), limit = (int64_t)(most / 2);

        fits = with_sign <= limit && with_sign >= -limit - 1;
        value = (uint64_t)with_sign;
    } else {
        value = strtoull(text, end, 10);
        fits = value <= most && !strchr(text, '-');
    }
    if (bits == 8)
        out->u8 = (uint8_t)value;
    else if (bits == 16)
        out->u16 = (uint16_t)value;
    else if (bits == 32)
        out->u32 = (uint32_t)value;
    else
        out->u64 = value;
    return fits && errno == 0;
}

/* The program's locale may have another decimal mark. */
static bool read_real(cairn_kind kind, const char *text, char **end, number *out)
{
    locale_t plain = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0);
    long double value;

    if (!plain)
        return false;
    if (kind == CAIRN_FLOAT32)
        value = out->single = strtof_l(text, end, plain);
    else if (kind == CAIRN_FLOAT64)
        value = out->twice = strtod_l(text, end, plain);
    else
        value = out->extended = strtold_l(text, end, plain);

    bool fits = errno == 0 || !isinf(value);

    freelocale(plain);
    return fits;
}

static bool read_number(cairn_kind kind, const char *text, number *out)
{
    char *end;

    memset(out, 0, sizeof *out);
    errno = 0;
    if (kind > CAIRN_LONG_DOUBLE || !(kind <= CAIRN_UINT64 ? read_integer(kind, text, &end, out)
                                                           : read_real(kind, text, &end, out)))
        return false;
    return end > text && end[strspn(end, " \t\r\n")] == '\0';
}

static void free_contents(a1_attribute *attribute)
{
    free(attribute->key);
    free(attribute->moved);
    free(attribute->variable);
    free(attribute->value.data);
}

static a1_attribute *find_or_add(a1_group *group, char *key)
{
    a1_attribute *attribute = a1_tree_find(&group->attribute_tree, key);

    if (attribute) {
        free_contents(attribute);
        return attribute;
    }
    attribute = malloc(sizeof *attribute);
    if (!attribute)
        return NULL;
    *attribute = (a1_attribute){.key = key};
    if (!tsearch(attribute, &group->attribute_tree, a1_compare_keys)) {
        free(attribute);
        return NULL;
    }
    *group->attributes_end = attribute;
    group->attributes_end = &attribute->next;
    return attribute;
}

/* It takes over what `draft` points to. */
static int add(a1_group *group, const char *name, const char *path, a1_attribute draft)
{
    draft.key = a1_join_path(path, name);

    a1_attribute *attribute = draft.key ? find_or_add(group, draft.key) : NULL;

    if (!attribute) {
        free_contents(&draft);
        return a1_no_memory();
    }
    draft.name = draft.key + strlen(draft.key) - strlen(name);
    draft.next = attribute->next;
    draft.changed = a1_tick();
    *attribute = draft;
    return 0;
}

static int add_values(a1_group *group, const char *name, const char *path, cairn_kind kind,
                      size_t count, const void *values)
{
    a1_attribute draft = {.kind = kind, .count = count};

    A1_TRY(a1_bytes_set(&draft.value, values, count * a1_value_size(kind, values)));
    return add(group, name, path, draft);
}

static int add_texts(a1_group *group, const char *name, const char *path, size_t count,
                     const char *const *texts)
{
    a1_attribute draft = {.kind = CAIRN_UINT8, .texts = true};

    for (size_t i = 0; i < count; i++) {
        if (!texts[i])
            return a1_fail(err_invalid_value_attr, "text %zu of the attribute \"%s\" is NULL", i,
                           name);
        draft.count += strlen(texts[i]) + 1;
    }
    A1_TRY(a1_bytes_reserve(&draft.value, draft.count));

    char *end = draft.value.data;

    for (size_t i = 0; i < count; i++)
        end = stpcpy(end, texts[i]) + 1;
    return add(group, name, path, draft);
}

static int add_reference(a1_group *group, const char *name, const char *path, const char *variable)
{
    const a1_variable *found = a1_tree_find_path(&group->variable_tree, variable);

    if (!found || found->form != A1_SCALAR)
        return a1_fail(err_invalid_varname,
                       "the attribute \"%s\" stands for \"%s\", which is not a scalar that the "
                       "group \"%s\" defines before it",
                       name, variable, group->name);

    a1_attribute draft = {.variable = strdup(found->key)};

    return draft.variable ? add(group, name, path, draft) : a1_no_memory();
}

static int check_name(const a1_group *group, const char *name)
{
    if (name && name[0])
        return 0;
    a1_fail(err_invalid_attrname, "an attribute of the group \"%s\" has no name", group->name);
    return err_invalid_attrname;
}

static int refuse_type(const char *name, enum ADIOS_DATATYPES type)
{
    return a1_fail(err_invalid_type_attr, "%d is not a type that the attribute \"%s\" can have",
                   type, name);
}

int a1_attribute_define(a1_group *group, const char *name, const char *path,
                        enum ADIOS_DATATYPES type, const char *text, const char *variable)
{
    cairn_kind kind = a1_kind_of(type);
    number value;

    A1_TRY(check_name(group, name));
    if (variable && variable[0] && (!text || !text[0]))
        return add_reference(group, name, path, variable);
    if (!text)
        return a1_fail(err_invalid_value_attr, "the attribute \"%s\" needs a value or a var", name);
    if (!kind)
        return refuse_type(name, type);
    if (kind == CAIRN_STRING)
        return add_values(group, name, path, kind, 1, text);
    if (!read_number(kind, text, &value))
        return a1_fail(err_invalid_value_attr, "the attribute \"%s\" cannot hold \"%s\" as %s",
                       name, text, cairn_kind_name(kind));
    return add_values(group, name, path, kind, 1, &value);
}

void a1_attributes_free(a1_group *group)
{
    a1_tree_forget(&group->attribute_tree);
    while (group->attributes) {
        a1_attribute *first = group->attributes;

        group->attributes = first->next;
        free_contents(first);
        free(first);
    }
    group->attributes_end = &group->attributes;
}

int adios_define_attribute(int64_t group, const char *name, const char *path,
                           enum ADIOS_DATATYPES type, const char *value, const char *var)
{
    a1_group *found = a1_group_of(group, __func__);

    return found ? a1_attribute_define(found, name, path, type, value, var) : adios_errno;
}

int adios_define_attribute_byvalue(int64_t group, const char *name, const char *path,
                                   enum ADIOS_DATATYPES type, int count, const void *values)
{
    a1_group *found = a1_group_of(group, __func__);
    cairn_kind kind = a1_kind_of(type);

    if (!found)
        return adios_errno;
    A1_TRY(check_name(found, name));
    if (!values || (count < 1 && kind != CAIRN_STRING))
        return a1_fail(err_invalid_value_attr, "the attribute \"%s\" needs a value at least", name);
    if (type == adios_string_array)
        return add_texts(found, name, path, (size_t)count, (const char *const *)values);
    if (!kind)
        return refuse_type(name, type);
    return add_values(found, name, path, kind, kind == CAIRN_STRING ? 1 : (size_t)count, values);
}

int adios_delete_attrdefs(int64_t group)
{
    a1_group *found = a1_group_of(group, __func__);

    if (found)
        a1_attributes_free(found);
    return adios_errno;
}
