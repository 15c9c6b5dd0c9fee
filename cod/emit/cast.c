/* Conversions. */
#include "cod/emit/emitter.h"

/* C leaves it undefined what a number becomes in an integer type that cannot hold it. */
static const char *guard_range(cod_emitter *e, const cod_node *node, const char *value)
{
    const cod_type *from = node->a->type, *to = node->type;
    const char *result = value = cod_name(e, cod_c_type(from), value), *outside;

    if (to->size < sizeof(long) && from->kind != CAIRN_LONG_DOUBLE) {
        result = cod_declare(e, "long", text_of(e, "TRUNCATED(%s)", value));
        outside = text_of(e, "%s != (%s)%s", result, cod_c_type(to), result);
    } else {
        cod_node below = {COD_CONSTANT, .type = from}, above = below;
        long double least = (long double)cod_minimum(to);

        above.real = (long double)cod_maximum(to) + 1;
        below.real = from->kind == CAIRN_LONG_DOUBLE || least == 0 ? least - 1 : least;
        outside = text_of(e, "!(%s %s %s && %s < %s)", value, below.real == least ? ">=" : ">",
                          cod_constant_text(e, &below), value, cod_constant_text(e, &above));
    }
    cod_guard(e, outside, (cod_site){cod_fail_range, node, to},
              text_of(e, "%s != %s", value, value), "0");
    return result;
}

static cod_code to_number(cod_emitter *e, const cod_node *node, const char *value)
{
    if (node->type->kind == CAIRN_BOOL)
        return (cod_code){.text = text_of(e, "(%s != 0)", value)};
    if (cod_is_integer(node->type) && cod_is_real(node->a->type))
        value = guard_range(e, node, value);

    /* TinyCC would round it to a double first, unless it goes to an unsigned long. */
    if (cod_is_integer(node->type) && cod_is_long_double(node->a->type))
        value = cod_declare(
            e, "unsigned long",
            text_of(e, "%s < 0 ? -(unsigned long)-%s : (unsigned long)%s", value, value, value));

    /* TinyCC would keep all of the sign of a char that becomes an unsigned short. */
    if (node->a->type->size < node->type->size && node->type->size < sizeof(int))
        value = text_of(e, "(int)%s", value);
    return (cod_code){.text = text_of(e, "((%s)%s)", cod_c_type(node->type), value)};
}

static cod_code from_reference(cod_emitter *e, cod_code reference)
{
    const char *at = cod_name(e, "char *", reference.text);
    bool in_input = strcmp(reference.writable, "0") == 0;

    return (cod_code){at, text_of(e, "(%s != 0)", at),
                      in_input ? "0"
                               : text_of(e, "(%s && c->owns(c, %s))", reference.writable, at)};
}

static cod_code to_pointer(cod_emitter *e, const cod_node *node, cod_code value)
{
    const cod_node *a = node->a;
    size_t size = node->type->element->size;

    if (a->type->form == COD_REFERENCE)
        return from_reference(e, value);
    if (a->kind == COD_LITERAL)
        return (cod_code){value.text, text_of(e, "%uL", a->token->size + 1), "0"};
    if (a->type->form == COD_STRING) {
        cod_pass(e, 0, a->type, value);
        return cod_invoke(e, (cod_site){cod_run_measure, .node = node}, node->type);
    }
    if (a->type->form == COD_UNTYPED)
        value.count = text_of(e, "(%s / %zuL)", value.count, size);
    else if (a->type->element->size != size)
        value.count = text_of(e, "(%s * %zuL)", value.count, a->type->element->size / size);
    return value;
}

cod_code cod_emit_conversion(cod_emitter *e, const cod_node *node)
{
    const cod_type *from = node->a->type, *to = node->type;

    if (to->form == COD_VOID) {
        cod_emit_statement(e, node->a);
        return (cod_code){0};
    }
    if (from->form == COD_ARRAY)
        return cod_emit_decay(e, node->a, to->element);

    cod_code value = cod_emit_value(e, node->a);

    if (to->form == COD_NUMBER)
        return to_number(e, node, value.text);
    if (to->form == COD_POINTER)
        return to_pointer(e, node, value);
    if (from->form != COD_POINTER)
        return value;
    if (to->form == COD_REFERENCE)
        return (cod_code){text_of(e, "(%s ? %s : 0)", value.count, value.text), .writable = "1"};
    cod_pass(e, 0, from, value);
    return cod_invoke(e, (cod_site){cod_run_intern, .node = node}, to);
}
