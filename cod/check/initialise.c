/* Turns initial values, in braces or not, into assignments to a place that is all zeros. */
#include "cod/check/checker.h"

typedef struct filling {
    cod_checker *k;
    cod_list statements;
    cod_node *next;    /* of the values in the present braces */
    cod_node *checked; /* `next`, if it has been checked to see whether it is a whole record */
} filling;

static void fill(filling *f, cod_node *place);

static size_t part_count(const cod_type *type)
{
    return type->form == COD_ARRAY ? type->count : type->member_count;
}

static cod_node *part_of(filling *f, cod_node *place, size_t index)
{
    size_t at = f->next->at;

    if (place->type->form == COD_RECORD)
        return cod_member_of(f->k, at, place, &place->type->members[index]);
    return cod_element_of(f->k, at, place, cod_integer(f->k, at, COD_LONG, index));
}

static size_t designated_part(cod_checker *k, const cod_type *type, const cod_node *designator)
{
    if (type->form != (designator->b ? COD_ARRAY : COD_RECORD))
        refuse(k, designator, "this is no part of '%s'", named(k, type));
    if (designator->b)
        return cod_check_constant(k, designator->b, "an index")->integer;
    return (size_t)(cod_need_member(k, type, designator) - type->members);
}

/* As in `char s[] = {"text"};`. */
static bool is_text_in_braces(const cod_type *element, const cod_node *braces)
{
    return braces->kind == COD_BRACES && braces->a && braces->a->kind == COD_LITERAL &&
           cod_is_character(element);
}

static void fill_from_braces(filling *f, cod_node *place)
{
    const cod_type *type = place->type;
    bool whole = !cod_is_aggregate(type) || type->indirect ||
                 (type->element && is_text_in_braces(type->element, f->next));
    cod_node *after = f->next->next;

    f->next = f->next->a;
    for (size_t part = 0; f->next; part++) {
        cod_node *item = f->next;

        if (item->kind == COD_DESIGNATED) {
            part = designated_part(f->k, type, item);
            f->next = item->a;
        }
        if (part >= (whole ? 1 : part_count(type)))
            refuse(f->k, item, "'%s' has no room for this value", named(f->k, type));
        fill(f, whole ? place : part_of(f, place, part));
        if (item->kind == COD_DESIGNATED)
            f->next = item->next;
    }
    f->next = after;
}

static bool takes_whole(const cod_type *type, const cod_type *given)
{
    if (type->form == COD_RECORD)
        return cod_same_type(type, given);
    return type->form != COD_ARRAY || type->indirect ||
           (given->form == COD_STRING && cod_is_character(type->element));
}

/* As in C, the braces of an inner array or record may be left out. */
static void fill(filling *f, cod_node *place)
{
    if (f->next->kind == COD_BRACES) {
        fill_from_braces(f, place);
        return;
    }
    if (!f->checked)
        f->checked = cod_check(f->k, f->next);
    if (takes_whole(place->type, f->checked->type) || !part_count(place->type)) {
        f->statements = cod_append(f->statements, cod_store(f->k, f->next->at, place, f->checked));
        f->next = f->next->next;
        f->checked = NULL;
        return;
    }
    for (size_t part = 0;
         part < part_count(place->type) && f->next && f->next->kind != COD_DESIGNATED; part++)
        fill(f, part_of(f, place, part));
}

cod_list cod_initialise(cod_checker *k, cod_list statements, cod_node *place, cod_node *syntax)
{
    filling f = {k, statements, .next = syntax};

    if (syntax->kind != COD_BRACES)
        return cod_append(statements, cod_store(k, syntax->at, place, cod_check(k, syntax)));
    fill_from_braces(&f, place);
    return f.statements;
}

size_t cod_count_initialised(cod_checker *k, const cod_type *element, cod_node *syntax)
{
    size_t count = 0, part = 0;

    if (is_text_in_braces(element, syntax))
        syntax = syntax->a;
    if (syntax->kind == COD_LITERAL)
        return syntax->token->size + 1;
    for (cod_node *item = syntax->kind == COD_BRACES ? syntax->a : NULL; item; item = item->next) {
        if (item->kind == COD_DESIGNATED && item->b)
            part = cod_check_constant(k, item->b, "an index")->integer;
        else if (cod_is_aggregate(element) && item->kind != COD_BRACES &&
                 item->kind != COD_DESIGNATED && !takes_whole(element, cod_check(k, item)->type))
            refuse(k, item, "where the count is left out, each element needs braces of its own");
        part++;
        count = CM_MAX(count, part);
    }
    return count;
}
