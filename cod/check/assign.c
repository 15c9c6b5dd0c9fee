/* Expressions that write to a place, or lead to one. */
#include "cod/check/checker.h"

const cod_node *cod_root_of(const cod_node *place)
{
    while (place->kind == COD_MEMBER ||
           (place->kind == COD_INDEX && place->a->type->form == COD_ARRAY))
        place = place->a;
    return place;
}

const char *cod_read_only(cod_checker *k, const cod_node *place)
{
    place = cod_root_of(place);
    if (place->kind == COD_INDEX)
        return place->a->type->read_only ? "what this points to is read-only" : NULL;
    if (place->kind != COD_VARIABLE)
        return "this is a value, not a variable";
    if (!place->variable->read_only)
        return NULL;
    return cod_format(k->unit, "'%s' is %s", place->variable->name,
                      place->variable->is_param ? "a parameter, which only the host sets"
                                                : "read-only");
}

static bool lies_in(const cod_node *node, cod_storage storage)
{
    return node->kind == COD_VARIABLE && node->variable->storage == storage;
}

static void note_altered(cod_checker *k, const cod_node *place)
{
    for (const cod_node *root = cod_root_of(place); place != root; place = place->a) {
        if (place->kind != COD_MEMBER)
            continue;

        const cod_type *record = place->a->type;

        place->member->altered = true;
        k->unit->resizes |= place->member->is_length;
        for (size_t i = 0; place->member->is_length && i < record->member_count; i++)
            record->members[i].altered |= cod_sized_by(record->members[i].type, place->member);
    }
}

void cod_note_pointed_to(cod_checker *k, const cod_node *place)
{
    if (k->only_reading || lies_in(cod_root_of(place), COD_IN_INPUT))
        return;
    k->unit->points_in = true;
    note_altered(k, place);
}

static bool is_field_of(const cod_node *place, cod_storage storage)
{
    return place->kind == COD_MEMBER ? is_field_of(place->a, storage) : lies_in(place, storage);
}

static cod_copying copying_of(const cod_node *place, const cod_node *value)
{
    if (value->kind == COD_CALL)
        return COD_HANDED_OVER;
    if (place->type->has_references &&
        (lies_in(place, COD_IN_OUTPUT) ||
         (is_field_of(place, COD_IN_OUTPUT) && is_field_of(value, COD_IN_INPUT))))
        return COD_WHOLE_GRAPH;
    return COD_WITH_ARRAYS;
}

cod_node *cod_store(cod_checker *k, size_t at, cod_node *place, cod_node *value)
{
    const cod_type *type = place->type;

    if (type->form == COD_ARRAY) {
        if (cod_leaf(type)->form == COD_ARRAY)
            refuse(k, place, "the rows of '%s' lie apart, so assign them one at a time",
                   named(k, type));
        k->unit->points_in |= value->type->form == COD_POINTER; /* its memory may be taken over */
        k->only_reading = true;
        value = cod_convert(k, value, cod_pointer_to(k, cod_leaf(type), false));
        k->only_reading = false;
    } else {
        value = cod_convert(k, value, type);
    }

    cod_node *node = cod_typed(k, COD_ASSIGN, at, type, place, value);

    note_altered(k, place);
    node->copying = copying_of(place, value);
    k->unit->copies_graphs |= node->copying == COD_WHOLE_GRAPH;
    node->type = type->form == COD_ARRAY ? &cod_void : type;
    node->effects = true;
    node->reshapes |= cod_is_length(place) || (cod_is_aggregate(type) && type->has_pointers);
    k->unit->reshapes |= node->reshapes;
    return node;
}

static cod_node *writable_place(cod_checker *k, cod_node *syntax)
{
    cod_node *place = cod_check(k, syntax);
    const char *why = cod_read_only(k, place);

    if (why && syntax->kind == COD_NAME && place->kind == COD_CONSTANT)
        why = cod_format(k->unit, "'%s' is a constant", syntax->token->text);
    if (why)
        refuse(k, syntax, "%s, so it cannot be assigned to", why);
    return place;
}

cod_node *cod_check_assignment(cod_checker *k, const cod_node *syntax)
{
    cod_node *place = writable_place(k, syntax->a);
    cod_node *operand =
        syntax->b ? cod_check(k, syntax->b) : cod_integer(k, syntax->at, COD_INT, 1);

    if (syntax->kind == COD_ASSIGN)
        return cod_store(k, syntax->at, place, operand);

    const char *operator=
        cod_format(k->unit, "%.*s", (int)syntax->token->size - 1, syntax->operator);
    cod_node *old = cod_typed(k, COD_STAND_IN, syntax->at, place->type, NULL, NULL);
    cod_node *right = operand->kind == COD_CONSTANT
                          ? operand
                          : cod_typed(k, COD_STAND_IN, operand->at, operand->type, operand, NULL);
    cod_node *node =
        cod_store(k, syntax->at, place, cod_binary(k, syntax->at, operator, old, right));

    node->c = right;
    node->d = old;
    node->postfix = syntax->postfix;
    return node;
}

cod_node *cod_check_address(cod_checker *k, const cod_node *syntax)
{
    cod_node *place = cod_check(k, syntax->a);
    const cod_type *type = place->type;

    if (!cod_is_place(place))
        refuse(k, syntax, "this is a value, which has no address");
    if (type->form == COD_ARRAY)
        return cod_flattened(k, place);
    if (cod_is_length(place))
        refuse(k, syntax,
               "the length of an array has no address, since only assignment may change it");
    if (place->kind == COD_VARIABLE && place->variable->storage == COD_IN_REGISTER) {
        if (type->form != COD_NUMBER)
            refuse(k, syntax, "a variable of type '%s' has no address", named(k, type));
        cod_settle(k, place->variable, COD_IN_FRAME, syntax->at);
    }
    cod_note_pointed_to(k, place);
    return cod_typed(k, COD_ADDRESS, syntax->at,
                     cod_pointer_to(k, type, cod_read_only(k, place) != NULL), place, NULL);
}
