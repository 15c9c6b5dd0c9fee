/* C's operators, with the conversions of their operands. */
#include "cod/builtin.h"
#include "cod/check/checker.h"

static cod_node *operation(cod_checker *k, size_t at, const char *operator, const cod_type * type,
                           cod_node *a, cod_node *b)
{
    cod_node *node = cod_typed(k, b ? COD_BINARY : COD_UNARY, at, type, a, b);

    node->operator= operator;
    return cod_fold(k, node);
}

static void need_number(cod_checker *k, size_t at, const char *operator, const cod_node * operand)
{
    const cod_type *type = operand->type;
    bool whole = strchr("%&|^~", operator[0]) || cod_is_shift(operator);

    if (type->element && strchr("+-", operator[0]))
        cod_mistake(k->unit, at,
                    "snippets have no pointer arithmetic; use an index, as in p[i] or &p[i]");
    if (type->form != COD_NUMBER || (whole && cod_is_real(type)))
        cod_mistake(k->unit, at, "'%s' takes %s, and is given '%s'", operator,
                    whole ? "integers" : "numbers", named(k, type));
}

cod_node *cod_unary(cod_checker *k, const cod_node *syntax, cod_node *a)
{
    if (cod_is(syntax, "!"))
        return operation(k, syntax->at, "!", COD_INT, cod_truth(k, a), NULL);
    need_number(k, syntax->at, syntax->operator, a);

    const cod_type *type = cod_promoted(a->type);

    a = cod_convert(k, a, type);
    if (cod_is(syntax, "+"))
        return cod_fold(k, cod_typed(k, COD_CONVERT, syntax->at, type, a, NULL));
    return operation(k, syntax->at, syntax->operator, type, a, NULL);
}

static bool is_text(const cod_type *type)
{
    return type->element && cod_is_character(type->element);
}

/* The type to which both sides of a comparison or of a choice are converted. */
static const cod_type *meeting_type(cod_checker *k, cod_node *a, cod_node *b)
{
    if (a->type->form == COD_NUMBER && b->type->form == COD_NUMBER)
        return cod_common(a->type, b->type);

    cod_node *typed = a->type->form == COD_NUMBER || a->kind == COD_NULL ||
                              (a->type->form == COD_UNTYPED && b->type->element)
                          ? b
                          : a;

    if (typed->type->form == COD_ARRAY || (typed->type->element && a->type->form != b->type->form))
        return cod_value(k, typed)->type;
    return typed->type;
}

static cod_node *compare_addresses(cod_checker *k, size_t at, const char *operator, cod_node * a,
                                   cod_node *b)
{
    const cod_type *type = meeting_type(k, a, b);

    if (is_text(a->type) && is_text(b->type)) {
        cod_node *texts[] = {a, b};

        return cod_binary(k, at, operator, cod_call_builtin(k, at, &cod_compare_texts, texts, 2),
                          cod_integer(k, at, COD_INT, 0));
    }
    if (type->form == COD_RECORD || type->form == COD_VOID || !strchr("=!", operator[0]))
        cod_mistake(k->unit, at, "'%s' cannot compare '%s'", operator, named(k, type));
    a = cod_convert(k, a, type);
    return operation(k, at, operator, COD_INT, a, cod_convert(k, b, type));
}

cod_node *cod_binary(cod_checker *k, size_t at, const char *operator, cod_node * a, cod_node *b)
{
    bool compares = cod_is_comparison(operator);

    if (compares && (a->type->form != COD_NUMBER || b->type->form != COD_NUMBER))
        return compare_addresses(k, at, operator, a, b);
    need_number(k, at, operator, a);
    need_number(k, at, operator, b);

    bool shifts = cod_is_shift(operator);
    const cod_type *type = shifts ? cod_promoted(a->type) : cod_common(a->type, b->type);

    a = cod_convert(k, a, type);
    b = cod_convert(k, b, shifts ? COD_LONG : type);
    return operation(k, at, operator, compares ? COD_INT : type, a, b);
}

cod_node *cod_choice(cod_checker *k, size_t at, cod_node *condition, cod_node *a, cod_node *b)
{
    const cod_type *type = meeting_type(k, a, b);

    if (type->form != COD_VOID) {
        a = cod_convert(k, a, type);
        b = cod_convert(k, b, type);
    }

    cod_node *node = cod_typed(k, COD_CHOICE, at, type, cod_truth(k, condition), a);

    node->c = cod_adopt(k->unit, node, b);
    return cod_fold(k, node);
}
