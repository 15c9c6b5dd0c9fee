#include "links.h"

#include "text.h"

#include <search.h>
#include <stdlib.h>

/* A structure and its first member share an address. */
static int compare_targets(const void *first, const void *second)
{
    const target *a = first, *b = second;

    if (a->address != b->address)
        return (uintptr_t)a->address < (uintptr_t)b->address ? -1 : 1;

    uint64_t x = a->type ? cairn_type_id(a->type) : a->kind;
    uint64_t y = b->type ? cairn_type_id(b->type) : b->kind;

    return (x > y) - (x < y);
}

static target *enter(void **tree, const cairn_value *value)
{
    target key = {.address = value->address, .kind = value->kind, .type = value->type};
    target **found = tsearch(&key, tree, compare_targets);

    if (!found)
        out_of_memory();
    if (*found == &key) {
        *found = allocate(sizeof key);
        **found = key;
    }
    return *found;
}

/* Whether a value of this type can hold a pointer, or nest without a limit. A type counts as having
 * pointers until it is cleared, which finds those that hold themselves. */
static bool links_possible(links *l, const cairn_type *type)
{
    target *known = enter(&l->types, &(cairn_value){.type = type});
    size_t count;
    const cairn_field *fields = cairn_type_fields(type, &count);

    if (known->surveyed)
        return known->pointers > 0;
    known->surveyed = true;
    known->pointers = 1;
    for (size_t i = 0; i < count; i++) {
        if (cairn_field_shape(type, &fields[i])->pointer ||
            (fields[i].kind == CAIRN_RECORD && links_possible(l, fields[i].type)))
            return true;
    }
    known->pointers = 0;
    return false;
}

void links_begin(links *l, const cairn_value *record)
{
    tdestroy(l->targets, free);
    l->targets = NULL;
    l->shown = l->last = enter(&l->targets, record);
    l->last->surveyed = l->last->numbered = true;
}

static void survey_value(links *l, const cairn_value *value)
{
    cairn_value element;

    for (size_t d = 0; d < value->rank; d++) {
        if (cairn_value_extent(value, d) == 0)
            return;
    }
    for (size_t i = 0, length = cairn_value_extent(value, 0); i < length; i++) {
        if (cairn_value_element(value, i, &element) == CAIRN_OK)
            survey_value(l, &element);
    }
    if (value->rank > 0 || !value->address)
        return;

    target *found = enter(&l->targets, value);

    found->pointers += value->pointer;
    if (value->kind == CAIRN_RECORD && !found->surveyed) {
        found->surveyed = true;
        found->next = l->unsurveyed;
        l->unsurveyed = found;
    }
}

static bool survey_field(links *l, const cairn_value *field)
{
    bool possible =
        field->pointer || (field->kind == CAIRN_RECORD && links_possible(l, field->type));

    if (possible)
        survey_value(l, field);
    return possible;
}

bool links_survey(links *l, const cairn_value *field)
{
    bool possible = survey_field(l, field);

    while (l->unsurveyed) {
        cairn_value structure = cairn_value_of(l->unsurveyed->type, l->unsurveyed->address), member;
        size_t count;

        l->unsurveyed = l->unsurveyed->next;
        cairn_type_fields(structure.type, &count);
        for (size_t i = 0; i < count && cairn_value_field(&structure, i, &member) == CAIRN_OK; i++)
            survey_field(l, &member);
    }
    return possible;
}

void links_free(links *l)
{
    tdestroy(l->targets, free);
    tdestroy(l->types, free);
}

size_t links_pointers_to(links *l, const cairn_value *value)
{
    target key = {.address = value->address, .kind = value->kind, .type = value->type};
    target **found = tfind(&key, &l->targets, compare_targets);

    return found ? (*found)->pointers : 0;
}

size_t links_number(links *l, const cairn_value *value)
{
    target *found = enter(&l->targets, value);

    if (!found->numbered) {
        found->numbered = true;
        found->number = l->last->number + 1;
        l->last = l->last->next = found;
    }
    return found->number;
}

bool links_next(links *l, cairn_value *value, size_t *number)
{
    if (l->shown == l->last)
        return false;
    l->shown = l->shown->next;
    *value = (cairn_value){l->shown->kind, l->shown->type, .address = l->shown->address};
    *number = l->shown->number;
    return true;
}
