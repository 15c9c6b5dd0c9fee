/* The conversions that a value may undergo, each of which becomes a node. */
#include "cod/check/checker.h"

cod_node *cod_typed(cod_checker *k, cod_kind kind, size_t at, const cod_type *type, cod_node *a,
                    cod_node *b)
{
    cod_node *node = cod_make(k->unit, kind, at, a, b);

    node->type = type;
    if (k->function)
        k->function->weight++;
    return node;
}

static cod_node *as(cod_checker *k, cod_node *node, const cod_type *type)
{
    return cod_fold(k, cod_typed(k, COD_CONVERT, node->at, type, node, NULL));
}

/* Rows whose length is a member have no size of their own, so a pointer passes through them. */
static cod_node *decayed(cod_checker *k, cod_node *array, bool flat)
{
    const cod_type *element = array->type->element;

    if (cod_leaf(array->type)->form == COD_ARRAY)
        refuse(k, array, "the rows of '%s' lie apart, so take them one at a time",
               named(k, array->type));
    if (flat || !element->size)
        element = cod_leaf(array->type);
    cod_note_pointed_to(k, array);
    return as(k, array, cod_pointer_to(k, element, cod_read_only(k, array) != NULL));
}

cod_node *cod_value(cod_checker *k, cod_node *node)
{
    const cod_type *type = node->type;

    if (type->form == COD_ARRAY)
        return decayed(k, node, false);
    if (type->form == COD_REFERENCE || type->form == COD_STRING)
        return as(k, node, cod_pointer_to(k, type->element, type->read_only));
    if (type->form == COD_VOID)
        refuse(k, node, "this gives no value");
    return node;
}

cod_node *cod_flattened(cod_checker *k, cod_node *node)
{
    if (node->type->form == COD_ARRAY)
        return decayed(k, node, true);
    node = cod_value(k, node);
    if (node->type->form != COD_POINTER || node->type->element->form != COD_ARRAY)
        return node;
    return as(k, node, cod_pointer_to(k, cod_leaf(node->type->element), node->type->read_only));
}

static bool is_null(const cod_node *node)
{
    return node->kind == COD_NULL ||
           (node->kind == COD_CONSTANT && cod_is_integer(node->type) && node->integer == 0);
}

/* NULL if there is no such conversion. */
static cod_node *to_pointer(cod_checker *k, cod_node *node, const cod_type *type)
{
    if (node->type->form == COD_UNTYPED) {
        cod_need_size(k, type->element, node);
        return as(k, node, type);
    }

    /* To EVPath's users, `input` and `output` are pointers as much as they are records. */
    if (node->type->form == COD_RECORD && node->kind == COD_VARIABLE &&
        node->variable->storage >= COD_IN_INPUT)
        node =
            cod_typed(k, COD_ADDRESS, node->at, cod_pointer_to(k, node->type, false), node, NULL);
    node = type->element->form == COD_ARRAY ? cod_value(k, node) : cod_flattened(k, node);
    return node->type->form == COD_POINTER && cod_same_type(node->type->element, type->element)
               ? node
               : NULL;
}

static cod_node *converted(cod_checker *k, cod_node *node, const cod_type *type)
{
    const cod_type *from = node->type;

    if (type->form == COD_NUMBER) {
        if (type->kind == CAIRN_BOOL)
            return cod_truth(k, node);
        return from->form != COD_NUMBER ? NULL : from == type ? node : as(k, node, type);
    }
    if (type->form == COD_RECORD && from->form != COD_ARRAY && from->element &&
        cod_same_type(from->element, type))
        return cod_element_of(k, node->at, node, NULL);
    if (type->form != COD_POINTER && cod_same_type(from, type))
        return node;
    if (cod_is_aggregate(type) || type->form == COD_VOID)
        return NULL;
    if (is_null(node))
        return cod_typed(k, COD_NULL, node->at, type, NULL, NULL);
    if (!type->element)
        return NULL;
    if (type->form == COD_POINTER)
        return to_pointer(k, node, type);
    node = to_pointer(k, node, cod_pointer_to(k, type->element, false));
    return node ? as(k, node, type) : NULL;
}

cod_node *cod_convert(cod_checker *k, cod_node *node, const cod_type *type)
{
    cod_node *result = converted(k, node, type);

    if (!result && node->type->form == COD_VOID)
        refuse(k, node, "this gives no value");
    if (!result) {
        const char *from = named(k, node->type), *to = named(k, type);

        refuse(k, node, "this is '%s', where %s'%s' is needed", from,
               strcmp(from, to) == 0 ? "another type called " : "", to);
    }
    return result;
}

cod_node *cod_truth(cod_checker *k, cod_node *node)
{
    const cod_type *truth = cod_number(CAIRN_BOOL);

    if (node->type->form == COD_ARRAY || node->type->form == COD_VOID)
        node = cod_value(k, node);
    if (node->type->form == COD_RECORD)
        refuse(k, node, "this is '%s', which is neither true nor false", named(k, node->type));
    return node->type == truth ? node : as(k, node, truth);
}

cod_node *cod_whole_number(cod_checker *k, cod_node *node, const char *what)
{
    if (!cod_is_integer(node->type))
        refuse(k, node, "%s must be an integer, and this is '%s'", what, named(k, node->type));
    return cod_convert(k, node, COD_LONG);
}
