/* Calls. */
#include "cod/emit/emitter.h"
#include "cod/host.h"

static cod_code *emit_arguments(cod_emitter *e, const cod_node *call)
{
    size_t count = 0, last_effect = 0;

    for (const cod_node *next = call->a; next; next = next->next, count++)
        last_effect = next->effects ? count : last_effect;

    cod_code *codes = cod_allocate(e->unit, count * sizeof *codes);

    count = 0;
    for (const cod_node *next = call->a; next; next = next->next, count++) {
        codes[count] = cod_emit_value(e, next);
        if (count < last_effect)
            codes[count] = cod_snapshot(e, next->type, codes[count]);
    }
    return codes;
}

static cod_code invoke(cod_emitter *e, const cod_node *call, cod_runner *run)
{
    const cod_code *codes = emit_arguments(e, call);
    size_t count = 0;

    for (const cod_node *next = call->a; next; next = next->next, count++)
        cod_pass(e, count, next->type, codes[count]);
    return cod_invoke(e, (cod_site){run, call, call->a ? call->a->type->element : NULL},
                      call->type);
}

cod_code cod_emit_call(cod_emitter *e, const cod_node *node)
{
    const cod_type *type = node->type;

    if (node->function->native && !node->function->native->address)
        cod_mistake(e->unit, node->at, "the host has declared '%s', but does not offer it",
                    node->function->name);
    if (node->function->native)
        return invoke(e, node, cod_run_native);

    const cod_code *code = emit_arguments(e, node);
    const char *room = node->b ? cod_emit_place(e, node->b).address : NULL;
    const char *call =
        text_of(e, "f%u(c%s%s", node->function->number, room ? ", " : "", room ? room : "");
    cod_code result = {room, .writable = room ? "1" : NULL};

    for (const cod_node *next = node->a; next; next = next->next, code++) {
        call = next->type->form == COD_POINTER
                   ? text_of(e, "%s, %s, %s, %s", call, code->text, code->count, code->writable)
                   : text_of(e, "%s, %s", call, code->text);
    }
    cod_line(e, "c->fuel = fuel;");
    if (cod_returns_directly(type))
        result.text = cod_declare(e, cod_c_type(type), text_of(e, "%s)", call));
    else
        cod_line(e, "%s);", call);
    cod_line(e, "fuel = c->fuel;");
    return type->form == COD_POINTER ? cod_take_result(e, type) : result;
}

static const char *call_directly(cod_emitter *e, const cod_node *node, const cod_code *code)
{
    const cod_builtin *builtin = node->builtin;
    const char *call = text_of(e, builtin->exact ? "(EXACT(%s)" : "(%s", builtin->name);
    size_t known = 0;

    while (known < e->program->imports.count && e->program->imports.at[known] != builtin)
        known++;
    if (known == e->program->imports.count)
        cod_require(e->unit, CM_PUSH(&e->program->imports, builtin));
    for (const cod_node *next = node->a; next; next = next->next, code++)
        call = text_of(e, "%s%s%s", call, next == node->a ? "(" : ", ", code->text);
    return text_of(e, "%s))", call);
}

static const char *fill_formula(cod_emitter *e, const cod_node *node, cod_code *codes)
{
    const char *text = "", *rest = node->builtin->formula;
    size_t count = 0;

    for (const cod_node *next = node->a; next; next = next->next, count++) {
        codes[count].text = next->type->form == COD_POINTER
                                ? codes[count].count
                                : cod_declare(e, cod_c_type(next->type), codes[count].text);
    }
    for (const char *mark; (mark = strchr(rest, '$')); rest = mark + 2)
        text = text_of(e, "%s%.*s%s", text, (int)(mark - rest), rest, codes[mark[1] - '1'].text);
    return text_of(e, "((%s)(%s%s))", cod_c_type(node->type), text, rest);
}

cod_code cod_emit_builtin(cod_emitter *e, const cod_node *node)
{
    const cod_builtin *builtin = node->builtin;

    if (builtin->run)
        return invoke(e, node, builtin->run);

    cod_code *codes = emit_arguments(e, node);

    return (cod_code){.text = builtin->calls ? call_directly(e, node, codes)
                                             : fill_formula(e, node, codes)};
}
