/* The kinds of text that the checker is given. */
#include "cod/check/checker.h"
#include "cod/host.h"

void cod_check_snippet(cod_unit *unit, void *spec)
{
    cod_checker k = {.unit = unit};

    cod_give_names(&k, spec);

    cod_node *tree = cod_parse(unit);

    unit->body = cod_allocate(unit, sizeof *unit->body);
    *unit->body = (cod_function){"the snippet", tree, .result = COD_LONG};
    cod_enter(&k);
    cod_check_body(&k, unit->body, tree);
    for (const cod_function *next = unit->functions; next; next = next->next) {
        if (next->called && !next->body)
            refuse(&k, next->syntax, "'%s' is never defined, and the host does not offer it",
                   next->name);
    }
    for (const cod_node *item = tree->a; item; item = item->next) {
        if (item->kind != COD_DEFINITION)
            return;
    }
    cod_mistake(unit, tree->a ? tree->a->at : 0,
                tree->a ? "nothing calls this function; a snippet's statements stand outside any"
                        : "the snippet is empty");
}

void cod_check_syntax(cod_unit *unit, void *spec)
{
    cod_checker k = {.unit = unit};

    unit->lacks_types = true;
    cod_give_names(&k, spec);
    cod_parse(unit);
}

static bool is_plain(const cod_type *type)
{
    return type->form == COD_NUMBER && type->kind != CAIRN_LONG_DOUBLE;
}

/* The host's function must not be able to break what the checks rely on. */
static void need_native_signature(cod_checker *k, const cod_function *function)
{
    const cod_type *result = function->result;

    if (result->form != COD_VOID && !is_plain(result) &&
        !(result->form == COD_POINTER && cod_is_character(result->element)))
        refuse(k, function->syntax, "a host's function cannot return '%s'", named(k, result));
    for (size_t i = 0; i < function->parameter_count; i++) {
        const cod_type *type = function->parameters[i]->type;
        size_t counter = function->native->count_parameters[i];
        bool counted = counter || function->native->counts[i];

        if (counter && !cod_is_integer(function->parameters[counter - 1]->type))
            refuse(k, function->syntax, "the count of parameter %zu is not an integer", i + 1);

        if (is_plain(type))
            continue;
        if (type->form != COD_POINTER || !type->element->size)
            refuse(k, function->syntax, "a host's function cannot take '%s'", named(k, type));
        if (!type->read_only && type->element->has_pointers)
            refuse(k, function->syntax, "'%s' holds pointers, so parameter %zu must point to const",
                   named(k, type->element), i + 1);
        if (!counted && type->element->form == COD_NUMBER &&
            !(type->read_only && cod_is_character(type->element)))
            refuse(k, function->syntax,
                   "parameter %zu must say how many elements it needs, as in 'double x[n]' or "
                   "'double x[1]'; a string is 'const char *'",
                   i + 1);
    }
}

void cod_check_prototypes(cod_unit *unit, void *host)
{
    cod_checker k = {.unit = unit};

    cod_give_names(&k, &(cairn_snippet_spec){.host = host});
    cod_enter(&k);
    for (const cod_node *item = cod_parse(unit)->a; item; item = item->next) {
        if (item->kind == COD_BLOCK && !item->a)
            continue;
        if (item->kind != COD_DECLARATION)
            refuse(&k, item, "this is not the prototype of a function");

        cod_specifiers specifiers = cod_specify(&k, item->a);

        for (const cod_node *next = item->b; next; next = next->next) {
            cod_declarator d = cod_derive(&k, &specifiers, next->a, NULL);

            if (!d.function || next->b || specifiers.is_typedef)
                refuse(&k, next, "this is not the prototype of a function");
            cod_declare_native(&k, &d);
            need_native_signature(&k, unit->functions);
        }
    }
}

const cod_node *cod_check_value(cod_unit *unit, const cod_type *type)
{
    cod_checker k = {.unit = unit};
    cod_node *syntax = cod_parse(unit)->a;
    cod_node *value =
        syntax && !syntax->next && (syntax->kind < COD_BLOCK || syntax->kind == COD_NAME)
            ? cod_check(&k, syntax)
            : NULL;

    if (!value || value->kind != COD_CONSTANT)
        cod_mistake(unit, 0, "this is not a number");

    if (cod_is_real(type) && cod_is_integer(value->type) && strchr(unit->source.text, '/'))
        cod_mistake(unit, 0, "this divides integers, and drops the remainder; write 1.0 / 2");

    cod_node *result = cod_convert(&k, value, type);

    if (result->kind != COD_CONSTANT || !cod_keeps_value(value, result))
        cod_mistake(unit, 0, "this does not fit in '%s'", named(&k, type));
    return result;
}
