/* Declarations of variables and of names for types. */
#include "cod/check/checker.h"

cod_variable *cod_new_variable(cod_checker *k, const char *name, const cod_type *type)
{
    cod_variable *variable = cod_allocate(k->unit, sizeof *variable);

    *variable = (cod_variable){name, type, .number = k->unit->variable_count++};
    return variable;
}

void cod_settle(cod_checker *k, cod_variable *variable, cod_storage storage, size_t at)
{
    cod_unit *unit = k->unit;
    size_t *size = storage == COD_IN_STATE ? &unit->state_size : &k->function->frame_size;
    cod_variable **list = storage == COD_IN_STATE ? &unit->statics : &k->function->variables;

    if (!variable->owner) {
        variable->next = *list;
        *list = variable;
        variable->owner = storage == COD_IN_STATE ? NULL : k->function;
    }
    variable->storage = storage;
    if (storage == COD_IN_REGISTER)
        return;
    variable->offset = cm_round_up(*size, variable->type->alignment);
    *size = variable->offset + variable->type->size;
    if (*size > COD_MAX_OBJECT)
        cod_mistake(unit, at, "the variables are too large");
}

cod_node *cod_temporary(cod_checker *k, size_t at, const cod_type *type, cod_storage storage)
{
    cod_variable *variable = cod_new_variable(k, "", type);

    cod_settle(k, variable, storage, at);
    return cod_use(k, at, variable);
}

static const cod_type *static_type(cod_checker *k, const cod_declarator *d, bool is_param)
{
    const cod_type *type = d->type;
    bool is_text = type->form == COD_POINTER && cod_is_character(type->element);

    if (is_param && !is_text && type->form != COD_NUMBER)
        refuse(k, d->name, "a parameter is a number or a string");
    if ((type->form == COD_POINTER && !is_text) || d->unsized || cod_holds_references(type))
        refuse(k, d->name,
               "a static variable outlives the call, so it can hold no pointer and has a fixed "
               "size; it may be a structure with arrays, as in 'struct { int n; double x[n]; }'");
    return cod_stored(k, type, d->name);
}

static bool stores_constants(const cod_node *step)
{
    while (step && (step->b->kind == COD_CONSTANT || step->b->kind == COD_LITERAL ||
                    step->b->kind == COD_NULL ||
                    (step->b->kind == COD_CONVERT && step->b->a->kind == COD_LITERAL)))
        step = step->next;
    return !step;
}

/* Constants are in place before any statement runs. Anything else is stored when it is first met.
 */
static cod_node *initialise_static(cod_checker *k, cod_node *place, cod_node *initialiser)
{
    cod_node *steps = cod_initialise(k, (cod_list){0}, place, initialiser).first;
    bool constant = stores_constants(steps);

    if (steps && constant && !cod_is_aggregate(place->type) && steps->b->kind != COD_CONVERT) {
        place->variable->preset = steps->b;
        return NULL;
    }
    if (place->variable->is_param)
        refuse(k, initialiser, "a parameter's default must be a constant");

    cod_node *once =
        cod_make(k->unit, COD_ONCE, place->at, cod_temporary(k, place->at, COD_INT, COD_IN_STATE),
                 cod_make(k->unit, COD_BLOCK, place->at, steps, NULL));

    if (!constant)
        return once;
    once->next = k->unit->preamble;
    k->unit->preamble = once;
    return NULL;
}

static void need_new_param(cod_checker *k, const cod_node *name)
{
    const char *key = cod_format(k->unit, "param %s", name->token->text);

    if (cm_map_get_name(&k->unit->labels, key))
        refuse(k, name, "there is already a parameter '%s'", name->token->text);
    cod_require(k->unit, cm_map_put_name(&k->unit->labels, key, k));
}

static cod_list initialise_local(cod_checker *k, cod_list statements, cod_node *place,
                                 cod_node *initialiser)
{
    if (!initialiser || (cod_is_aggregate(place->type) && initialiser->kind == COD_BRACES) ||
        (initialiser->kind == COD_BRACES && !initialiser->a)) {
        cod_node *zero = cod_make(k->unit, COD_ZERO, place->at, place, NULL);

        zero->effects = true;
        zero->reshapes = cod_is_aggregate(place->type) && place->type->has_pointers;

        statements = cod_append(statements, zero);
    }
    return initialiser ? cod_initialise(k, statements, place, initialiser) : statements;
}

static void give_count(cod_checker *k, cod_declarator *d, cod_node *initialiser)
{
    size_t count = initialiser ? cod_count_initialised(k, d->type, initialiser) : 0;

    if (count == 0 || !(d->type = cod_array_of(k, d->type, count, NULL, false)))
        refuse(k, d->name, "the array needs a count, or initial values in braces");
    d->unsized = false;
}

static cod_list declare_variable(cod_checker *k, cod_list statements, const cod_specifiers *s,
                                 cod_declarator *d, cod_node *initialiser)
{
    bool lasts = s->is_static || s->is_param;

    if (s->is_extern)
        refuse(k, d->name, "a snippet cannot reach the host's variables; declare it with 'param'");
    if (d->unsized && (initialiser || !lasts))
        give_count(k, d, initialiser);
    if (d->type->form == COD_UNTYPED)
        refuse(k, d->name, "a pointer needs the type of what it points to");
    cod_need_size(k, d->type, d->name);

    const cod_type *type = lasts ? static_type(k, d, s->is_param) : d->type;
    cod_variable *variable = cod_new_variable(k, d->name->token->text, type);
    cod_symbol *symbol = cod_define(k, variable->name, d->name);
    cod_node *place = cod_use(k, d->name->at, variable);

    symbol->variable = variable;
    variable->is_param = s->is_param;
    if (s->is_param)
        need_new_param(k, d->name);
    cod_settle(k, variable,
               lasts                    ? COD_IN_STATE
               : cod_is_aggregate(type) ? COD_IN_FRAME
                                        : COD_IN_REGISTER,
               place->at);
    if (!lasts)
        statements = initialise_local(k, statements, place, initialiser);
    else if (initialiser)
        statements = cod_append(statements, initialise_static(k, place, initialiser));
    variable->read_only = d->is_const || s->is_param;

    /* `const int n = 3;` can size an array, and functions can see it. */
    if (d->is_const && !s->is_param && type->form == COD_NUMBER) {
        const cod_node *value = lasts             ? variable->preset
                                : statements.last ? statements.last->b
                                                  : NULL;

        symbol->value = value && value->kind == COD_CONSTANT ? value : NULL;
    }
    return statements;
}

static bool is_zeros(const cod_node *initialiser)
{
    const cod_node *first = initialiser->a;

    if (initialiser->kind == COD_BRACES)
        return !first || (!first->next && is_zeros(first));
    return initialiser->kind == COD_CONSTANT &&
           strspn(initialiser->token->text, "0.") == initialiser->token->size;
}

static cod_list declare_varying(cod_checker *k, cod_list statements, const cod_declarator *d,
                                cod_node *initialiser)
{
    const char *name = d->name->token->text;
    size_t count = d->holder->member_count, at = d->name->at;
    cod_member *members = d->holder->members;

    if (initialiser && !is_zeros(initialiser))
        refuse(k, initialiser,
               "an array whose count is variable cannot have initial values; it starts as zeros");
    ((cod_type *)d->type)->is_variable = true;
    members[count] = (cod_member){name, count * sizeof(long), .type = d->type};
    *d->holder = (cod_type){COD_RECORD,
                            .size = (count + 1) * sizeof(long),
                            .alignment = sizeof(long),
                            .has_pointers = true,
                            .name = name,
                            .members = members,
                            .member_count = count + 1};

    cod_node *holder = cod_temporary(k, at, d->holder, COD_IN_FRAME);
    cod_symbol *symbol = cod_define(k, name, d->name);

    statements = initialise_local(k, statements, holder, NULL);
    while (count--) {
        cod_node *length = cod_member_of(k, d->counts[count]->at, holder, &members[count]);

        statements = cod_append(statements, cod_store(k, at, length, d->counts[count]));
    }
    holder->variable->name = name;
    holder->variable->read_only = d->is_const;
    symbol->variable = holder->variable;
    symbol->value = cod_member_of(k, at, holder, &members[d->holder->member_count - 1]);
    return statements;
}

cod_node *cod_check_declaration(cod_checker *k, const cod_node *syntax)
{
    cod_specifiers specifiers = cod_specify(k, syntax->a);
    cod_list statements = {0};

    specifiers.is_local = !specifiers.is_static && !specifiers.is_param && !specifiers.is_extern &&
                          !specifiers.is_typedef;
    for (const cod_node *next = syntax->b; next; next = next->next) {
        cod_declarator d = cod_derive(k, &specifiers, next->a, NULL);
        const cod_symbol *earlier = cod_find(k, d.name->token->text);

        if ((specifiers.is_typedef || d.function) && next->b)
            refuse(k, next->b, "only a variable has an initial value");
        if (specifiers.is_typedef && (d.function || d.unsized))
            refuse(k, d.name, "a typedef cannot name a function, or an array with no fixed count");
        if (d.function)
            cod_declare_function(k, &d);
        else if (d.holder)
            statements = declare_varying(k, statements, &d, next->b);
        else if (!specifiers.is_typedef)
            statements = declare_variable(k, statements, &specifiers, &d, next->b);
        else if (!earlier || earlier->type != d.type)
            cod_define(k, d.name->token->text, d.name)->type = d.type;
    }
    return cod_make(k->unit, COD_BLOCK, syntax->at, statements.first, NULL);
}
