/* Prototypes and definitions of functions. */
#include "cod/check/checker.h"
#include "cod/host.h"

static bool is_named(const cod_node *parameter, const cod_node *name)
{
    return parameter->b && parameter->b->kind == COD_NAME &&
           strcmp(parameter->b->token->text, name->token->text) == 0;
}

/* Takes the name out of `x[n]` if it is a parameter's, which unlike in C may be a later one.
 * Gives its place among them, from 1, or else 0. */
static uint8_t take_count_parameter(const cod_node *parameters, cod_node *declarator)
{
    size_t place = 1;

    while (declarator && declarator->a && declarator->a->kind != COD_NAME)
        declarator = declarator->a;
    if (!declarator || declarator->kind != COD_ARRAY_OF || !declarator->b ||
        declarator->b->kind != COD_NAME)
        return 0;
    for (; parameters && place <= COD_MAX_ARGUMENTS; parameters = parameters->next, place++) {
        if (is_named(parameters, declarator->b)) {
            declarator->b = NULL;
            return (uint8_t)place;
        }
    }
    return 0;
}

static void add_parameter(cod_checker *k, cod_function *function, const cod_node *all,
                          const cod_node *syntax)
{
    cod_native *native = (cod_native *)function->native;
    uint8_t count_parameter = take_count_parameter(all, syntax->b);
    cod_specifiers specifiers = cod_specify(k, syntax->a);
    cod_declarator d = cod_derive(k, &specifiers, syntax->b, NULL);
    bool is_array = d.unsized || d.type->form == COD_ARRAY;

    if (d.type->form == COD_VOID && !d.name && !syntax->next && !function->parameter_count)
        return;
    if (d.function || d.type->form == COD_UNTYPED)
        refuse(k, syntax, "a parameter cannot be a function or 'void *'");
    if (function->parameter_count == COD_MAX_ARGUMENTS)
        refuse(k, syntax, "a function has at most %d parameters", COD_MAX_ARGUMENTS);
    if (is_array && native) {
        native->counts[function->parameter_count] = d.unsized ? 0 : d.type->count;
        native->count_parameters[function->parameter_count] = count_parameter;
        if (d.unsized && !count_parameter)
            refuse(k, syntax, "an array needs a count: a constant, or the name of a parameter");
    }
    if (is_array)
        d.type = cod_pointer_to(k, d.unsized ? d.type : d.type->element, d.is_const);
    cod_need_size(k, d.type, syntax);

    cod_variable *parameter = cod_new_variable(k, d.name ? d.name->token->text : "", d.type);

    parameter->read_only = d.is_const && !is_array;
    cod_settle(k, parameter, d.type->form == COD_RECORD ? COD_IN_FRAME : COD_IN_REGISTER,
               syntax->at);
    if (d.name)
        cod_define(k, parameter->name, d.name)->variable = parameter;
    function->parameters[function->parameter_count++] = parameter;
}

/* Enters the scope of the parameters. */
static void read_signature(cod_checker *k, cod_function *function, const cod_declarator *d)
{
    if (d->type->form == COD_ARRAY || d->type->form == COD_UNTYPED)
        refuse(k, d->name, "a function cannot return '%s'", named(k, d->type));
    if (d->type->form != COD_VOID)
        cod_need_size(k, d->type, d->name);
    function->name = d->name->token->text;
    function->syntax = d->name;
    function->result = d->type;
    function->parameters = cod_allocate(k->unit, COD_MAX_ARGUMENTS * sizeof *function->parameters);
    function->parameter_count = 0;
    k->function = function;
    cod_enter(k);
    for (const cod_node *next = d->function->b; next; next = next->next)
        add_parameter(k, function, d->function->b, next);
}

static void need_same_signature(cod_checker *k, const cod_function *a, const cod_function *b)
{
    bool same = cod_same_type(a->result, b->result) && a->parameter_count == b->parameter_count;

    for (size_t i = 0; same && i < a->parameter_count; i++)
        same = cod_same_type(a->parameters[i]->type, b->parameters[i]->type);
    if (!same)
        refuse(k, a->syntax, "this is not how '%s' is declared %s", a->name,
               b->native ? "by the host" : "above");
}

static cod_function *enlist(cod_checker *k, const cod_node *name)
{
    cod_function *function = cod_allocate(k->unit, sizeof *function);

    function->number = ++k->unit->function_count;
    function->next = k->unit->functions;
    k->unit->functions = function;
    cod_define(k, name->token->text, name)->function = function;
    return function;
}

void cod_declare_native(cod_checker *k, const cod_declarator *declarator)
{
    cod_function *function = enlist(k, declarator->name);
    cod_native *native = cod_allocate(k->unit, sizeof *native);

    native->declaration = function;
    function->native = native;
    read_signature(k, function, declarator);
    cod_leave(k);
    k->function = NULL;
}

/* A prototype of a function that is known only has to agree with it. */
void cod_declare_function(cod_checker *k, const cod_declarator *declarator)
{
    const char *name = declarator->name->token->text;
    const cairn_host *host = k->unit->host;
    const cod_native *native = host ? cm_map_get_name(&host->natives, name) : NULL;
    const cod_symbol *symbol = cod_find(k, name);
    const cod_function *known = symbol ? symbol->function : native ? native->declaration : NULL;
    cod_function *outer = k->function;
    cod_function *read = known ? cod_allocate(k->unit, sizeof *read) : enlist(k, declarator->name);

    read_signature(k, read, declarator);
    cod_leave(k);
    k->function = outer;
    if (known)
        need_same_signature(k, read, known);
}

void cod_check_body(cod_checker *k, cod_function *function, const cod_node *block)
{
    cod_checker outer = *k;

    k->function = function;
    k->gotos = k->in_switch = NULL;
    k->in_loop = false;
    function->body = cod_check_items(k, block);
    cod_resolve_gotos(k);
    outer.newest = k->newest;
    *k = outer;
}

void cod_check_definition(cod_checker *k, const cod_node *syntax)
{
    cod_specifiers specifiers = cod_specify(k, syntax->a);
    cod_declarator d = cod_derive(k, &specifiers, syntax->b, NULL);
    const cod_symbol *symbol = cod_find(k, d.name->token->text);
    cod_function *outer = k->function, *function = symbol ? symbol->function : NULL;

    if (!d.function)
        refuse(k, syntax->c, "expected '=' or ';' before '{'");
    if (outer != k->unit->body)
        refuse(k, d.name, "a function cannot be defined inside another; is a '}' missing?");
    if (!function || function->body)
        function = enlist(k, d.name);

    cod_function prototype = *function;

    function->variables = NULL;
    function->frame_size = 0;
    read_signature(k, function, &d);
    if (prototype.result)
        need_same_signature(k, function, &prototype);
    cod_check_body(k, function, syntax->c);
    cod_leave(k);
    k->function = outer;
}
