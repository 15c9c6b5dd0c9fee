/* Operations on constants. They are all done here, since TinyCC would do those on floating-point
 * numbers in another precision. */
#include "cod/check/checker.h"

#include <math.h>

cod_node *cod_integer(cod_checker *k, size_t at, const cod_type *type, uint64_t value)
{
    cod_node *node = cod_typed(k, COD_CONSTANT, at, type, NULL, NULL);

    node->integer = cod_wrap(type, value);
    return node;
}

cod_node *cod_real(cod_checker *k, size_t at, const cod_type *type, long double value)
{
    cod_node *node = cod_typed(k, COD_CONSTANT, at, type, NULL, NULL);

    node->real = type->kind == CAIRN_FLOAT32   ? (float)value
                 : type->kind == CAIRN_FLOAT64 ? (double)value
                                               : value;
    return node;
}

/* A long double holds every integer of 64 bits. */
static long double exactly(const cod_node *constant)
{
    if (cod_is_real(constant->type))
        return constant->real;
    return cod_minimum(constant->type) < 0 ? (long double)(int64_t)constant->integer
                                           : (long double)constant->integer;
}

bool cod_keeps_value(const cod_node *before, const cod_node *after)
{
    if (cod_is_real(after->type))
        return isinf(after->real) == isinf(exactly(before));
    return exactly(before) == exactly(after);
}

static cod_node *fold_conversion(cod_checker *k, cod_node *node)
{
    const cod_type *to = node->type;
    long double value = exactly(node->a);

    if (cod_is_real(to))
        return cod_real(k, node->at, to, value);
    if (to->kind == CAIRN_BOOL)
        return cod_integer(k, node->at, to, value != 0);
    if (cod_is_integer(node->a->type))
        return cod_integer(k, node->at, to, node->a->integer);
    value = truncl(value);
    if (!(value >= (long double)cod_minimum(to) && value <= (long double)cod_maximum(to)))
        return node;
    return cod_integer(k, node->at, to, value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value);
}

static cod_node *fold_unary(cod_checker *k, const cod_node *node)
{
    const cod_node *a = node->a;

    if (cod_is_real(node->type))
        return cod_real(k, node->at, node->type, -a->real);
    return cod_integer(k, node->at, node->type,
                       cod_is(node, "-")   ? -a->integer
                       : cod_is(node, "~") ? ~a->integer
                                           : !a->integer);
}

static cod_node *fold_comparison(cod_checker *k, const cod_node *node)
{
    long double a = exactly(node->a), b = exactly(node->b);
    int relation = a < b ? '<' : a > b ? '>' : a == b ? '=' : '?';

    return cod_integer(k, node->at, node->type,
                       cod_is(node, "!=") ? a != b : strchr(node->operator, relation) != NULL);
}

#define ARITHMETIC(operator, a, b)                                                                 \
    ((operator) == '+'   ? (a) + (b)                                                               \
     : (operator) == '-' ? (a) - (b)                                                               \
     : (operator) == '*' ? (a) * (b)                                                               \
                         : (a) / (b))

static cod_node *fold_real(cod_checker *k, const cod_node *node)
{
    long double a = node->a->real, b = node->b->real;
    char operator= node->operator[0];

    /* A double has enough digits that rounding a float's result twice does no harm. */
    return cod_real(k, node->at, node->type,
                    node->type->kind == CAIRN_LONG_DOUBLE
                        ? ARITHMETIC(operator, a, b)
                        : ARITHMETIC(operator,(double) a, (double)b));
}

static bool fold_integers(const cod_type *type, char operator, uint64_t a, uint64_t b,
                          uint64_t *result)
{
    bool is_signed = cod_minimum(type) < 0;

    if (operator== '/' || operator== '%') {
        if (b == 0 || (is_signed && (int64_t)a == cod_minimum(type) && (int64_t)b == -1))
            return false;
        *result = is_signed ? (uint64_t)((int64_t)a / (int64_t)b) : a / b;
        *result = operator== '/' ? *result : a - * result * b;
    } else if (operator== '<' || operator== '>') {
        if (b >= 8 * type->size)
            return false;
        *result = operator== '<' ? a << b : is_signed ? (uint64_t)((int64_t)a >> b) : a>> b;
    } else if (strchr("&|^", operator)) {
        *result = operator== '&' ? a & b : operator== '|' ? a | b : a ^ b;
    } else {
        *result = operator== '+' ? a + b : operator== '-' ? a - b : a * b;
    }
    return true;
}

static cod_node *fold_binary(cod_checker *k, cod_node *node)
{
    uint64_t result;

    if (cod_is_comparison(node->operator))
        return fold_comparison(k, node);
    if (cod_is_real(node->type))
        return fold_real(k, node);
    if (!fold_integers(node->type, node->operator[0], node->a->integer, node->b->integer, &result))
        return node;
    return cod_integer(k, node->at, node->type, result);
}

cod_node *cod_fold(cod_checker *k, cod_node *node)
{
    if (node->type->form != COD_NUMBER || node->a->kind != COD_CONSTANT)
        return node;
    if (node->kind == COD_CONVERT)
        return fold_conversion(k, node);
    if (node->kind == COD_UNARY)
        return fold_unary(k, node);
    if (node->b->kind != COD_CONSTANT)
        return node;
    if (node->kind == COD_BINARY)
        return fold_binary(k, node);
    if (node->kind == COD_CHOICE)
        return node->c->kind != COD_CONSTANT ? node : node->a->integer ? node->b : node->c;
    return cod_integer(k, node->at, COD_INT,
                       node->kind == COD_AND ? node->a->integer && node->b->integer
                                             : node->a->integer || node->b->integer);
}
