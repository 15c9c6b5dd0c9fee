/* Statements. Every way back to earlier code costs fuel. */
#include "cod/emit/emitter.h"

static void emit_if(cod_emitter *e, const cod_node *node)
{
    unsigned otherwise = cod_new_label(e), past = cod_new_label(e);

    cod_emit_branch(e, node->a, false, otherwise);
    cod_emit_statement(e, node->b);
    if (node->c)
        cod_line(e, "goto l%u;", past);
    cod_label(e, otherwise);
    if (node->c) {
        cod_emit_statement(e, node->c);
        cod_label(e, past);
    }
}

void cod_emit_loop_body(cod_emitter *e, const cod_node *loop, unsigned end)
{
    unsigned on_break = e->on_break, on_continue = e->on_continue, next = cod_new_label(e);

    e->on_break = end;
    e->on_continue = next;
    cod_emit_statement(e, loop->d);
    cod_label(e, next);
    e->on_break = on_break;
    e->on_continue = on_continue;
}

static void emit_loop(cod_emitter *e, const cod_node *node)
{
    unsigned top = cod_new_label(e), end = cod_new_label(e);

    cod_emit_statement(e, node->a);
    if (cod_emit_counted_loop(e, node))
        return;
    cod_label(e, top);
    if (node->kind == COD_FOR && node->b)
        cod_emit_branch(e, node->b, false, end);
    cod_emit_loop_body(e, node, end);
    cod_emit_statement(e, node->c);
    if (node->kind == COD_DO)
        cod_emit_branch(e, node->b, false, end);
    cod_charge(e, node, text_of(e, "%zu", node->weight));
    cod_line(e, "goto l%u;", top);
    cod_label(e, end);
}

/* The body of a counted loop is written twice, so each case gets a new label each time. */
static void emit_switch(cod_emitter *e, const cod_node *node)
{
    unsigned on_break = e->on_break, end = cod_new_label(e), otherwise = end;

    cod_line(e, "switch (%s) {", cod_emit_value(e, node->a).text);
    for (cod_node *next = node->c; next; next = next->c) {
        next->number = cod_new_label(e);
        if (next->a)
            cod_line(e, "case %s: goto l%u;", cod_constant_text(e, next->a), next->number);
        else
            otherwise = next->number;
    }
    cod_line(e, "} goto l%u;", otherwise);
    e->on_break = end;
    cod_emit_statement(e, node->b);
    e->on_break = on_break;
    cod_label(e, end);
}

static void emit_return(cod_emitter *e, const cod_node *node)
{
    if (node->a) {
        const cod_type *type = e->function->result;
        cod_code value = cod_emit_value(e, node->a);

        if (type->form == COD_RECORD)
            cod_store_at(e, node, type, "room", value);
        else
            cod_set(e, cod_result_code(type), value);
    }
    cod_line(e, "goto l%u;", e->on_return);
}

static void emit_once(cod_emitter *e, const cod_node *node)
{
    const char *done = cod_emit_value(e, node->a).text;
    unsigned past = cod_new_label(e);

    cod_line(e, "if (%s) goto l%u;", done, past);
    cod_emit_statement(e, node->b);
    cod_line(e, "%s = 1;", done);
    cod_label(e, past);
}

void cod_emit_statement(cod_emitter *e, const cod_node *node)
{
    if (!node)
        return;
    switch (node->kind) {
    case COD_BLOCK:
        for (const cod_node *next = node->a; next; next = next->next)
            cod_emit_statement(e, next);
        break;
    case COD_IF:
        emit_if(e, node);
        break;
    case COD_FOR:
    case COD_DO:
        emit_loop(e, node);
        break;
    case COD_SWITCH:
        emit_switch(e, node);
        break;
    case COD_CASE:
    case COD_LABEL:
        cod_label(e, node->number);
        break;
    case COD_GOTO:
        cod_charge(e, node, text_of(e, "%zu", e->function->weight));
        cod_line(e, "goto l%u;", node->c->number);
        break;
    case COD_BREAK:
    case COD_CONTINUE:
        cod_line(e, "goto l%u;", node->kind == COD_BREAK ? e->on_break : e->on_continue);
        break;
    case COD_RETURN:
        emit_return(e, node);
        break;
    case COD_ONCE:
        emit_once(e, node);
        break;
    case COD_ZERO:
        cod_emit_zero(e, node);
        break;
    case COD_ASSIGN:
        cod_emit_assignment(e, node, false);
        break;
    default:
        cod_emit_value(e, node);
    }
}
