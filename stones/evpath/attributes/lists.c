/* Making, changing and reading attribute lists. */
#include "stones/evpath/attributes/attributes.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

attr_list create_attr_list(void)
{
    attr_list list = ev_allocate(sizeof *list);

    if (list)
        atomic_init(&list->references, 1);
    return list;
}

attr_list add_ref_attr_list(attr_list list)
{
    if (list)
        list->references++;
    return list;
}

int attr_list_ref_count(attr_list list)
{
    return list ? list->references : 0;
}

static void clear(const ev_attribute *attribute)
{
    if (attribute->type == Attr_String)
        free(attribute->text);
    else if (attribute->type == Attr_Opaque)
        free(attribute->opaque.buffer);
    else if (attribute->type == Attr_List)
        free_attr_list(attribute->list);
}

void free_attr_list(attr_list list)
{
    if (!list || --list->references > 0)
        return;
    for (size_t i = 0; i < list->items.count; i++)
        clear(&list->items.at[i]);
    cairn_attributes_free(list->translation);
    free(list->items.at);
    free(list);
}

int attr_count(attr_list list)
{
    return list ? (int)list->items.count : 0;
}

ev_attribute *ev_find_attribute(attr_list list, atom_t atom)
{
    for (int i = 0; i < attr_count(list); i++) {
        if (list->items.at[i].atom == atom)
            return &list->items.at[i];
    }
    return NULL;
}

/* A program may set the very string or buffer that it got from the list. */
static bool shares_memory(const ev_attribute *a, const ev_attribute *b)
{
    return a->type == b->type && ((a->type == Attr_String && a->text == b->text) ||
                                  (a->type == Attr_Opaque && a->opaque.buffer == b->opaque.buffer));
}

bool ev_put_attribute(attr_list list, ev_attribute attribute)
{
    ev_attribute *old = ev_find_attribute(list, attribute.atom);

    if (old) {
        if (!shares_memory(old, &attribute))
            clear(old);
        *old = attribute;
    } else if (!list || !EV_PUSH(&list->items, attribute)) {
        clear(&attribute);
        return false;
    }
    atomic_store_explicit(&list->translated, false, memory_order_relaxed);
    return true;
}

static ev_attribute duplicate(ev_attribute attribute)
{
    if (attribute.type == Attr_String)
        attribute.text = ev_copy_text(attribute.text);
    else if (attribute.type == Attr_List)
        add_ref_attr_list(attribute.list);
    else if (attribute.type == Attr_Opaque &&
             !(attribute.opaque.buffer =
                   ev_copy(attribute.opaque.buffer, (size_t)attribute.opaque.length)))
        attribute.opaque.length = 0;
    return attribute;
}

void attr_merge_lists(attr_list into, attr_list from)
{
    for (int i = 0; into != from && i < attr_count(from); i++)
        ev_put_attribute(into, duplicate(from->items.at[i]));
}

attr_list attr_join_lists(attr_list first, attr_list second)
{
    attr_list joined = create_attr_list();

    attr_merge_lists(joined, first);
    for (int i = 0; i < attr_count(second); i++) {
        if (!ev_find_attribute(first, second->items.at[i].atom))
            ev_put_attribute(joined, duplicate(second->items.at[i]));
    }
    return joined;
}

attr_list attr_add_list(attr_list first, attr_list second)
{
    return attr_join_lists(first, second);
}

attr_list attr_copy_list(attr_list list)
{
    return attr_join_lists(list, NULL);
}

static bool are_equal(const ev_attribute *a, const ev_attribute *b)
{
    ev_bytes one = {0}, other = {0};

    ev_pack_value(&one, a, 0);
    ev_pack_value(&other, b, 0);

    bool equal = a->type == b->type && !one.failed && !other.failed && one.count == other.count &&
                 (one.count == 0 || memcmp(one.at, other.at, one.count) == 0);

    free(one.at);
    free(other.at);
    return equal;
}

int attr_list_subset(attr_list part, attr_list whole)
{
    for (int i = 0; i < attr_count(part); i++) {
        const ev_attribute *found = ev_find_attribute(whole, part->items.at[i].atom);

        if (!found || !are_equal(found, &part->items.at[i]))
            return 0;
    }
    return 1;
}

int set_attr(attr_list list, atom_t name, attr_value_type type, attr_value value)
{
    ev_attribute made = {name, type, .integer = value};
    float single;

    if (type == Attr_Int4 || type == Attr_Atom) {
        made.integer = (int)value;
    } else if (type == Attr_Float4) {
        memcpy(&single, &value, sizeof single);
        made.real = single;
    } else if (type == Attr_Opaque || type <= Attr_Undefined || type > Attr_Float4) {
        return ev_say("set_attr takes no value of the type %d", type);
    }
    return ev_put_attribute(list, made);
}

int set_int_attr(attr_list list, atom_t name, int value)
{
    return set_attr(list, name, Attr_Int4, value);
}

int set_long_attr(attr_list list, atom_t name, ssize_t value)
{
    return set_attr(list, name, Attr_Int8, value);
}

int set_float_attr(attr_list list, atom_t name, double value)
{
    return ev_put_attribute(list, (ev_attribute){name, Attr_Float4, .real = (float)value});
}

int set_double_attr(attr_list list, atom_t name, double value)
{
    return ev_put_attribute(list, (ev_attribute){name, Attr_Float8, .real = value});
}

int set_string_attr(attr_list list, atom_t name, char *value)
{
    return ev_put_attribute(list, (ev_attribute){name, Attr_String, .text = value});
}

int set_opaque_attr(attr_list list, atom_t name, int length, char *buffer)
{
    if (length < 0 || (length > 0 && !buffer))
        return ev_say("an opaque attribute of %d bytes needs a buffer that has them", length);
    return ev_put_attribute(list, (ev_attribute){name, Attr_Opaque, .opaque = {length, buffer}});
}

#define LIST(...) __VA_ARGS__
#define ADD_AND_REPLACE(kind, parameters, ...)                                                     \
    int add_##kind(attr_list list, atom_t name, LIST parameters)                                   \
    {                                                                                              \
        return set_##kind(list, name, __VA_ARGS__);                                                \
    }                                                                                              \
    int replace_##kind(attr_list list, atom_t name, LIST parameters)                               \
    {                                                                                              \
        return ev_find_attribute(list, name) && set_##kind(list, name, __VA_ARGS__);               \
    }

ADD_AND_REPLACE(attr, (attr_value_type type, attr_value value), type, value)
ADD_AND_REPLACE(int_attr, (int value), value)
ADD_AND_REPLACE(long_attr, (long value), value)
ADD_AND_REPLACE(float_attr, (double value), value)
ADD_AND_REPLACE(double_attr, (double value), value)
ADD_AND_REPLACE(string_attr, (char *value), value)
ADD_AND_REPLACE(opaque_attr, (int length, char *buffer), length, buffer)

static attr_value value_of(ev_attribute *attribute)
{
    attr_value bits = 0;

    if (attribute->type == Attr_Opaque)
        return (intptr_t)&attribute->opaque;
    if (attribute->type != Attr_Float4)
        return attribute->integer;
    memcpy(&bits, &(float){(float)attribute->real}, sizeof(float));
    return bits;
}

/* Programs give it the address of an int. */
int query_attr(attr_list list, atom_t name, attr_value_type *type, attr_value *value)
{
    ev_attribute *found = ev_find_attribute(list, name);

    if (found && type)
        *type = found->type;
    if (found && value && found->type == Attr_Int4)
        memcpy((void *)value, &(int){(int)found->integer}, sizeof(int));
    else if (found && value)
        *value = value_of(found);
    return found != NULL;
}

int get_double_attr(attr_list list, atom_t name, double *value)
{
    const ev_attribute *found = ev_find_attribute(list, name);

    if (!found || !(ev_is_integer(found->type) || ev_is_real(found->type)))
        return 0;
    *value = ev_is_real(found->type) ? found->real : (double)found->integer;
    return 1;
}

int get_float_attr(attr_list list, atom_t name, float *value)
{
    double wide;

    if (!get_double_attr(list, name, &wide))
        return 0;
    *value = (float)wide;
    return 1;
}

int get_long_attr(attr_list list, atom_t name, ssize_t *value)
{
    const ev_attribute *found = ev_find_attribute(list, name);

    if (found && ev_is_integer(found->type))
        *value = found->integer;
    else if (found && ev_is_real(found->type) && fabs(found->real) < 0x1p63)
        *value = (ssize_t)found->real;
    else
        return 0;
    return 1;
}

int get_int_attr(attr_list list, atom_t name, int *value)
{
    ssize_t wide;

    if (!get_long_attr(list, name, &wide))
        return 0;
    *value = (int)wide;
    return 1;
}

int get_string_attr(attr_list list, atom_t name, char **value)
{
    const ev_attribute *found = ev_find_attribute(list, name);

    if (!found || found->type != Attr_String)
        return 0;
    *value = found->text;
    return 1;
}

int get_opaque_attr(attr_list list, atom_t name, int *length, char **buffer)
{
    const ev_attribute *found = ev_find_attribute(list, name);

    if (!found || found->type != Attr_Opaque)
        return 0;
    *length = found->opaque.length;
    *buffer = found->opaque.buffer;
    return 1;
}

int get_attr_id(attr_list list, int index, atom_t *name)
{
    if (index < 0 || index >= attr_count(list))
        return 0;
    *name = list->items.at[index].atom;
    return 1;
}

int get_attr(attr_list list, int index, atom_t *name, attr_value_type *type, attr_value *value)
{
    if (!get_attr_id(list, index, name))
        return 0;
    *type = list->items.at[index].type;
    *value = value_of(&list->items.at[index]);
    return 1;
}

static void dump(FILE *file, attr_list list, int depth)
{
    char spare[EV_ATOM_TEXT];

    for (int i = 0; i < attr_count(list) && depth < EV_LIST_DEPTH; i++) {
        const ev_attribute *next = &list->items.at[i];

        fprintf(file, "%*s%s =", 4 * depth, "", ev_atom_name(next->atom, spare));
        if (ev_is_integer(next->type))
            fprintf(file, " %" PRId64, next->integer);
        else if (ev_is_real(next->type))
            fprintf(file, " %g", next->real);
        else if (next->type == Attr_String)
            fprintf(file, " \"%s\"", next->text ? next->text : "");
        else if (next->type == Attr_Opaque)
            fprintf(file, " %d bytes", next->opaque.length);
        fputc('\n', file);
        if (next->type == Attr_List)
            dump(file, next->list, depth + 1);
    }
}

void fdump_attr_list(void *file, attr_list list)
{
    dump(file, list, 0);
}

void dump_attr_list(attr_list list)
{
    dump(stdout, list, 0);
}
