/* Expressions. Operands are evaluated from left to right. */
#include "cod/emit/emitter.h"

#include <inttypes.h>
#include <math.h>

enum {
    LONGEST_TEXT = 200 /* a longer one gets a name, so that the C does not nest deeply */
};

const char *cod_constant_text(cod_emitter *e, const cod_node *constant)
{
    const cod_type *type = constant->type;

    if (cod_is_integer(type) && constant->integer <= INT32_MAX &&
        (type->kind == CAIRN_INT32 || type->kind == CAIRN_INT64))
        return text_of(e, "%" PRIu64 "%s", constant->integer, type == COD_LONG ? "L" : "");
    if (cod_is_integer(type))
        return text_of(e, "((%s)%" PRIu64 "UL)", cod_c_type(type), constant->integer);

    long double value = constant->real;
    const char *sign = signbit(value) ? "-" : "";

    if (!isfinite(value))
        return text_of(e, "((%s)%sc->%s)", cod_c_type(type), sign,
                       isnan(value) ? "nan" : "infinity");
    if (type->kind == CAIRN_LONG_DOUBLE)
        return text_of(e, "(%.40LeL)", value);
    return text_of(e, "(%#.17g%s)", (double)value, type->kind == CAIRN_FLOAT32 ? "f" : "");
}

static void guard_division(cod_emitter *e, const cod_node *node, const char **a, const char **b)
{
    const cod_type *type = node->type;
    cod_site site = {cod_fail_division, node, type};
    bool known = node->b->kind == COD_CONSTANT;

    if (known && node->b->integer != 0 && node->b->integer != UINT64_MAX)
        return;
    *b = cod_declare(e, cod_c_type(type), *b);
    cod_guard(e, text_of(e, "!%s", *b), site, "0", "0");
    if (cod_minimum(type) == 0)
        return;
    *a = cod_name(e, cod_c_type(type), *a);
    cod_guard(e, text_of(e, "%s == -1 && %s < -%" PRIu64, *b, *a, cod_maximum(type)), site, *a, *b);
}

static void guard_shift(cod_emitter *e, const cod_node *node, const char **b)
{
    size_t bits = 8 * node->type->size;

    if (node->b->kind == COD_CONSTANT && node->b->integer < bits)
        return;
    *b = cod_declare(e, "long", *b);
    cod_guard(e, text_of(e, "(unsigned long)%s >= %zu", *b, bits),
              (cod_site){cod_fail_shift, node, node->type}, *b, "0");
}

static const char *emit_binary(cod_emitter *e, const cod_node *node)
{
    cod_code left = cod_emit_value(e, node->a);
    const char *a = node->b->effects ? cod_snapshot(e, node->a->type, left).text : left.text;
    const char *b = cod_emit_value(e, node->b).text;

    if (cod_is_shift(node->operator))
        guard_shift(e, node, &b);
    else if (cod_is_integer(node->type) && strchr("/%", node->operator[0]))
        guard_division(e, node, &a, &b);
    return text_of(e, "(%s %s %s)", a, node->operator, b);
}

void cod_emit_branch(cod_emitter *e, const cod_node *node, bool when, unsigned label)
{
    if (node->kind == COD_CONVERT && node->type->kind == CAIRN_BOOL &&
        cod_is_integer(node->a->type)) {
        cod_emit_branch(e, node->a, when, label);
    } else if (node->kind == COD_UNARY && cod_is(node, "!")) {
        cod_emit_branch(e, node->a, !when, label);
    } else if (node->kind == COD_AND || node->kind == COD_OR) {
        bool decides = node->kind == COD_OR;
        unsigned past = cod_new_label(e);

        cod_emit_branch(e, node->a, decides, decides == when ? label : past);
        cod_emit_branch(e, node->b, when, label);
        cod_label(e, past);
    } else {
        cod_line(e, "if (%s%s) goto l%u;", when ? "" : "!", cod_emit_value(e, node).text, label);
    }
}

static const char *emit_logical(cod_emitter *e, const cod_node *node)
{
    const char *result = cod_declare(e, "int", "0");
    unsigned past = cod_new_label(e);

    cod_emit_branch(e, node, false, past);
    cod_line(e, "%s = 1;", result);
    cod_label(e, past);
    return result;
}

static cod_code emit_choice(cod_emitter *e, const cod_node *node)
{
    const cod_type *type = node->type;
    unsigned otherwise = cod_new_label(e), past = cod_new_label(e);
    cod_code result = {0};

    if (type->form != COD_VOID)
        result.text = cod_declare(e, cod_c_type(type), "0");
    if (type->form == COD_POINTER || type->form == COD_UNTYPED)
        result.count = cod_declare(e, "long", "0");
    if (result.count || type->form == COD_RECORD || type->form == COD_REFERENCE)
        result.writable = cod_declare(e, "long", "0");
    cod_emit_branch(e, node->a, false, otherwise);
    cod_set(e, result, cod_emit_value(e, node->b));
    cod_line(e, "goto l%u;", past);
    cod_label(e, otherwise);
    cod_set(e, result, cod_emit_value(e, node->c));
    cod_label(e, past);
    return result;
}

static const char *emit_literal(cod_emitter *e, const cod_node *node)
{
    cod_require(e->unit, CM_PUSH(&e->program->literals, node->token->text));
    return text_of(e, "(c->literals[%zu])", e->program->literals.count - 1);
}

static cod_code emit(cod_emitter *e, const cod_node *node)
{
    switch (node->kind) {
    case COD_CONSTANT:
        return (cod_code){.text = cod_constant_text(e, node)};
    case COD_LITERAL:
        return (cod_code){.text = emit_literal(e, node)};
    case COD_NULL:
        return (cod_code){"((char *)0)", "0", "0"};
    case COD_ADDRESS:
        return cod_emit_address(e, node->a);
    case COD_CONVERT:
        return cod_emit_conversion(e, node);
    case COD_UNARY:
        return (cod_code){
            .text = text_of(e, "(%s%s)", node->operator, cod_emit_value(e, node->a).text)};
    case COD_BINARY:
        return (cod_code){.text = emit_binary(e, node)};
    case COD_AND:
    case COD_OR:
        return (cod_code){.text = emit_logical(e, node)};
    case COD_CHOICE:
        return emit_choice(e, node);
    case COD_COMMA:
        cod_emit_statement(e, node->a);
        return cod_emit_value(e, node->b);
    case COD_ASSIGN:
        return cod_emit_assignment(e, node, true);
    case COD_STAND_IN:
        return *node->bound;
    case COD_CALL:
        return cod_emit_call(e, node);
    case COD_BUILTIN:
        return cod_emit_builtin(e, node);
    default:
        return cod_load(e, node, cod_emit_place(e, node));
    }
}

/* Whether a floating-point value needs a name, to be kept from a compiler's mistakes. TinyCC loses
 * track of two long doubles on the x87's stack, and rounds twice where it finds both operands
 * constant. gcc 12 takes 0.0 - x for -x if it sees that x is not -0.0. */
static bool misleads(const cod_node *node)
{
    return cod_is_long_double(node->type) || node->kind == COD_COMMA ||
           (node->kind == COD_CONVERT && cod_is_integer(node->a->type)) ||
           (node->kind == COD_CONSTANT && node->real == 0);
}

cod_code cod_emit_value(cod_emitter *e, const cod_node *node)
{
    bool ahead = cod_in_fast_loop(e) && node->kind != COD_CONSTANT && cod_invariant(e, node);

    if (ahead)
        e->fast->ahead = true;

    cod_code code = emit(e, node);

    if (ahead || (code.text && strlen(code.text) > LONGEST_TEXT))
        code = cod_snapshot(e, node->type, code);
    if (cod_is_real(node->type) && misleads(node))
        code.text = cod_name(e, cod_c_type(node->type), code.text);
    if (ahead)
        e->fast->ahead = false;
    return code;
}
