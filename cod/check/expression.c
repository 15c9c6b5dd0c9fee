/* Gives each expression its type. */
#include "cod/check/checker.h"
#include "cod/frame.h"

static bool orders(const cod_node *syntax)
{
    return syntax->kind == COD_BINARY && cod_is_comparison(syntax->operator) &&
           strchr("<>", syntax->operator[0]);
}

cod_node *cod_use(cod_checker *k, size_t at, cod_variable *variable)
{
    cod_node *node = cod_typed(k, COD_VARIABLE, at, variable->type, NULL, NULL);

    node->variable = variable;
    return node;
}

static void refuse_bare_field(cod_checker *k, const cod_node *syntax)
{
    const cod_frame *frame = k->unit->frame;
    const char *name = syntax->token->text;

    for (size_t i = 0; frame && i < frame->alias_count; i++) {
        const cod_alias *alias = &frame->aliases[i];

        if (alias->record && cairn_type_field(alias->record, name))
            refuse(k, syntax, "'%s' is not declared; did you mean '%s.%s'?", name, alias->name,
                   name);
    }
    if (k->unit->input && cod_find_member(k->unit->input, name))
        refuse(k, syntax, "'%s' is not declared; did you mean 'input.%s'?", name, name);
}

static cod_node *check_name(cod_checker *k, const cod_node *syntax)
{
    const char *name = syntax->token->text;
    const cod_symbol *symbol = cod_find(k, name);
    cod_node *node = symbol ? NULL : cod_standard_constant(k, syntax);
    cm_guess guess = {.typed = name};

    if (node)
        return node;
    if (!symbol && (strcmp(name, "input") == 0 || strcmp(name, "output") == 0))
        refuse(k, syntax, "this snippet has been given no type for its %s", name);
    if (!symbol) {
        refuse_bare_field(k, syntax);
        cod_guess_symbols(k, &guess);
        refuse(k, syntax, "'%s' is not declared%s", name, cm_guess_source_hint(&guess));
    }
    if (symbol->variable && symbol->variable->owner && symbol->variable->owner != k->function &&
        !(symbol->value && symbol->value->kind == COD_CONSTANT))
        refuse(k, syntax, "a function cannot see the variable '%s'; pass it, or make it static",
               name);
    if (symbol->value) {
        node = cod_allocate(k->unit, sizeof *node);
        *node = *symbol->value;
        node->at = syntax->at;
        node->next = NULL;
        return node;
    }
    if (!symbol->variable)
        refuse(k, syntax, "'%s' is a %s, not a value", name, symbol->type ? "type" : "function");

    return cod_use(k, syntax->at, symbol->variable);
}

cod_member *cod_need_member(cod_checker *k, const cod_type *record, const cod_node *name)
{
    cod_member *member = cod_find_member(record, name->token->text);
    cm_guess guess = {.typed = name->token->text};
    const char *all = "";

    if (member)
        return member;
    cod_need_size(k, record, name);
    for (size_t i = 0; i < record->member_count; i++) {
        cm_guess_consider(&guess, record->members[i].name, strlen(record->members[i].name));
        if (i <= 8)
            all = cod_format(k->unit, "%s%s%.24s", all, i ? ", " : "; it has ",
                             i < 8 ? record->members[i].name : "...");
    }
    refuse(k, name, "'%s' has no field '%s'%s", named(k, record), guess.typed,
           guess.best[0] ? cm_guess_source_hint(&guess) : all);
}

cod_node *cod_member_of(cod_checker *k, size_t at, cod_node *record, cod_member *member)
{
    cod_node *node = cod_typed(k, COD_MEMBER, at, member->type, record, NULL);

    node->member = member;
    return node;
}

/* `.` and `->` are one operator, which follows a pointer if it meets one. */
static cod_node *check_member(cod_checker *k, const cod_node *syntax)
{
    cod_node *record = cod_check(k, syntax->a);
    const cod_type *type = record->type;

    if (type->form == COD_POINTER || type->form == COD_REFERENCE)
        record = cod_element_of(k, syntax->at, record, NULL);
    if (record->type->form != COD_RECORD)
        refuse(k, syntax, "'%s' has no fields%s", named(k, type),
               type->form == COD_ARRAY ? "; is an index missing?" : "");
    return cod_member_of(k, syntax->at, record, cod_need_member(k, record->type, syntax));
}

cod_node *cod_element_of(cod_checker *k, size_t at, cod_node *array, cod_node *index)
{
    const cod_type *type = array->type;

    if (!index && type->form == COD_RECORD && array->kind == COD_VARIABLE &&
        array->variable->storage >= COD_IN_INPUT)
        return array;
    if (!type->element)
        cod_mistake(k->unit, at, "'%s' is neither an array nor a pointer", named(k, type));
    if (type->form != COD_ARRAY)
        array = cod_value(k, array);
    index = index ? cod_whole_number(k, index, "an index") : cod_integer(k, at, COD_LONG, 0);

    cod_node *node = cod_typed(k, COD_INDEX, at, type->element, array, index);

    if (type->form != COD_ARRAY)
        cod_need_size(k, type->element, node);
    return node;
}

static cod_node *check_cast(cod_checker *k, const cod_node *syntax)
{
    const cod_type *type = cod_read_type_name(k, syntax->b);
    cod_node *value = cod_check(k, syntax->a);

    if (type->form == COD_VOID)
        return cod_typed(k, COD_CONVERT, syntax->at, type, value, NULL);
    if (cod_is_aggregate(type))
        refuse(k, syntax, "a value cannot be cast to '%s'", named(k, type));
    value = cod_convert(k, value, type);
    if (cod_is_place(value))
        value = cod_typed(k, COD_CONVERT, syntax->at, value->type, value, NULL);
    return value;
}

static cod_node *check_sizeof(cod_checker *k, const cod_node *syntax)
{
    const cod_node *value = syntax->a ? cod_check(k, syntax->a) : NULL;
    const cod_type *type = value ? value->type : cod_read_type_name(k, syntax->b);

    if (value && value->kind == COD_LITERAL)
        return cod_integer(k, syntax->at, COD_SIZE, value->token->size + 1);
    if (type->indirect)
        refuse(k, syntax, "this array's size is not a constant; length() gives its elements");
    cod_need_size(k, type, syntax);
    return cod_integer(k, syntax->at, COD_SIZE, type->size);
}

static cod_node *check_literal(cod_checker *k, const cod_node *syntax)
{
    const ffs_token *token = syntax->token;

    if (syntax->kind == COD_LITERAL) {
        cod_node *node = cod_typed(k, COD_LITERAL, syntax->at, &cod_string, NULL, NULL);

        node->token = token;
        return node;
    }

    const cod_type *type = cod_number(token->kind);

    return cod_is_real(type) ? cod_real(k, syntax->at, type, token->real)
                             : cod_integer(k, syntax->at, type, token->integer);
}

static cod_node *check_operation(cod_checker *k, const cod_node *syntax)
{
    cod_node *a = cod_check(k, syntax->a), *b = syntax->b ? cod_check(k, syntax->b) : NULL;

    switch (syntax->kind) {
    case COD_INDEX:
        return cod_element_of(k, syntax->at, a, b);
    case COD_UNARY:
        return cod_unary(k, syntax, a);
    case COD_BINARY:
        if (orders(syntax) && orders(syntax->a) && !syntax->a->in_parentheses)
            refuse(k, syntax,
                   "this compares the 0 or 1 of another comparison; write a < x && x < b");
        return cod_binary(k, syntax->at, syntax->operator, a, b);
    case COD_CHOICE:
        return cod_choice(k, syntax->at, a, b, cod_check(k, syntax->c));
    case COD_COMMA:
        b = b && b->type->form == COD_ARRAY ? cod_value(k, b) : b;
        return cod_typed(k, COD_COMMA, syntax->at, b ? b->type : &cod_void, a, b);
    default:
        a = cod_truth(k, a);
        return cod_fold(k, cod_typed(k, syntax->kind, syntax->at, COD_INT, a, cod_truth(k, b)));
    }
}

cod_node *cod_check(cod_checker *k, cod_node *node)
{
    switch (node->kind) {
    case COD_CONSTANT:
    case COD_LITERAL:
        return check_literal(k, node);
    case COD_NAME:
        return check_name(k, node);
    case COD_MEMBER:
        return check_member(k, node);
    case COD_ADDRESS:
        return cod_check_address(k, node);
    case COD_ASSIGN:
    case COD_UPDATE:
        return cod_check_assignment(k, node);
    case COD_CALL:
        return cod_check_call(k, node);
    case COD_CAST:
        return check_cast(k, node);
    case COD_SIZEOF:
        return check_sizeof(k, node);
    default:
        return check_operation(k, node);
    }
}

cod_node *cod_check_constant(cod_checker *k, cod_node *node, const char *what)
{
    cod_node *value = cod_whole_number(k, cod_check(k, node), what);

    if (value->kind != COD_CONSTANT)
        refuse(k, node, "%s must be a constant", what);
    return value;
}
