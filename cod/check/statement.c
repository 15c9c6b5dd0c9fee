/* Statements, and the jumps between them. */
#include "cod/check/checker.h"

static cod_node *like(cod_checker *k, const cod_node *syntax, cod_node *a, cod_node *b)
{
    cod_node *node = cod_typed(k, syntax->kind, syntax->at, &cod_void, a, b);

    node->token = syntax->token;
    return node;
}

static cod_node *check_condition(cod_checker *k, cod_node *syntax)
{
    return syntax ? cod_truth(k, cod_check(k, syntax)) : NULL;
}

cod_node *cod_check_items(cod_checker *k, const cod_node *block)
{
    cod_list statements = {0};

    for (cod_node *next = block->a; next; next = next->next)
        statements = cod_append(statements, cod_check_statement(k, next));
    return like(k, block, statements.first, NULL);
}

static cod_node *check_if(cod_checker *k, const cod_node *syntax)
{
    cod_node *condition = check_condition(k, syntax->a);
    cod_node *node = like(k, syntax, condition, cod_check_statement(k, syntax->b));

    node->c = cod_adopt(k->unit, node, cod_check_statement(k, syntax->c));
    return node;
}

static cod_node *check_loop(cod_checker *k, const cod_node *syntax)
{
    bool in_loop = k->in_loop, continues = k->continues;

    cod_enter(k);

    cod_node *start = cod_check_statement(k, syntax->a);
    size_t weight = k->function->weight;
    cod_node *node = like(k, syntax, start, check_condition(k, syntax->b));

    node->c = cod_adopt(k->unit, node, cod_check_statement(k, syntax->c));
    k->in_loop = k->function->repeats = true;
    k->continues = false;
    node->d = cod_adopt(k->unit, node, cod_check_statement(k, syntax->d));
    k->in_loop = in_loop;
    node->weight = k->function->weight - weight;
    cod_recognise_count(k, node, k->continues);
    k->continues = continues;
    cod_leave(k);
    return node;
}

static int compare_cases(const void *a, const void *b)
{
    const cod_node *first = *(const cod_node *const *)a, *second = *(const cod_node *const *)b;

    if (!first->a || !second->a)
        return !first->a - !second->a;
    return (first->a->integer > second->a->integer) - (first->a->integer < second->a->integer);
}

static void need_distinct_cases(cod_checker *k, const cod_node *node)
{
    size_t count = 0;

    for (const cod_node *next = node->c; next; next = next->c)
        count++;

    const cod_node **cases = cod_allocate(k->unit, count * sizeof *cases);

    count = 0;
    for (const cod_node *next = node->c; next; next = next->c)
        cases[count++] = next;
    qsort(cases, count, sizeof *cases, compare_cases);
    for (size_t i = 1; i < count; i++) {
        if (compare_cases(&cases[i - 1], &cases[i]) == 0)
            cod_mistake(k->unit, CM_MAX(cases[i - 1]->at, cases[i]->at),
                        "the switch already has this case");
    }
}

static cod_node *check_switch(cod_checker *k, const cod_node *syntax)
{
    cod_node *value = cod_check(k, syntax->a), *outer = k->in_switch;
    cod_node *node = like(k, syntax, cod_whole_number(k, value, "what a switch tests"), NULL);

    node->type = cod_promoted(value->type);
    k->in_switch = node;
    node->b = cod_adopt(k->unit, node, cod_check_statement(k, syntax->b));
    k->in_switch = outer;
    need_distinct_cases(k, node);
    return node;
}

static cod_node *check_case(cod_checker *k, const cod_node *syntax)
{
    if (!k->in_switch)
        refuse(k, syntax, "'%s' is not inside a switch", syntax->token->text);

    cod_node *node =
        like(k, syntax, syntax->a ? cod_check_constant(k, syntax->a, "a case") : NULL, NULL);

    if (node->a)
        node->a->integer = cod_wrap(k->in_switch->type, node->a->integer);
    k->function->has_labels = true;
    node->c = k->in_switch->c;
    return k->in_switch->c = node;
}

static const char *label_name(cod_checker *k, const cod_node *node)
{
    return cod_format(k->unit, "%s: %u", node->token->text, k->function->number);
}

static cod_node *check_label(cod_checker *k, const cod_node *syntax)
{
    cod_node *node = like(k, syntax, NULL, NULL);
    const char *name = label_name(k, node);

    if (cm_map_get_name(&k->unit->labels, name))
        refuse(k, node, "there is already a label '%s'", node->token->text);
    cod_require(k->unit, cm_map_put_name(&k->unit->labels, name, node));
    k->function->has_labels = true;
    node->number = ++k->unit->label_count;
    return node;
}

void cod_resolve_gotos(cod_checker *k)
{
    for (cod_node *next = k->gotos; next; next = next->d) {
        next->c = cm_map_get_name(&k->unit->labels, label_name(k, next));
        if (!next->c)
            refuse(k, next, "there is no label '%s'", next->token->text);
    }
}

static cod_node *check_jump(cod_checker *k, const cod_node *syntax)
{
    cod_node *node = like(k, syntax, NULL, NULL);

    k->continues |= node->kind == COD_CONTINUE;
    if (node->kind == COD_GOTO) {
        k->function->repeats = true;
        node->d = k->gotos;
        k->gotos = node;
    } else if (!k->in_loop && (node->kind == COD_CONTINUE || !k->in_switch)) {
        refuse(k, node, "'%s' is not inside a loop", node->token->text);
    }
    return node;
}

static void need_lasting(cod_checker *k, const cod_node *value)
{
    bool points = value->kind == COD_ADDRESS ||
                  (value->kind == COD_CONVERT && value->a->type->form == COD_ARRAY);
    const cod_node *root = points ? cod_root_of(value->a) : value;

    if (points && root->kind == COD_VARIABLE && root->variable->storage == COD_IN_FRAME)
        refuse(k, value,
               "this points into '%s', which ends with the function; use malloc or strdup",
               root->variable->name);
}

static cod_node *check_return(cod_checker *k, const cod_node *syntax)
{
    const cod_function *function = k->function;
    bool gives = function->result->form != COD_VOID;

    if (syntax->a ? !gives : gives && function != k->unit->body)
        refuse(k, syntax, "'%s' returns %s", function->name,
               gives ? "a value, and this gives none" : "nothing");
    if (!syntax->a)
        return like(k, syntax, NULL, NULL);

    cod_node *value = cod_convert(k, cod_check(k, syntax->a), function->result);
    cod_node *node = like(k, syntax, value, NULL);

    need_lasting(k, value);
    if (value->kind == COD_CALL ||
        (value->kind == COD_VARIABLE && value->variable->storage == COD_IN_FRAME))
        node->copying = COD_HANDED_OVER;
    return node;
}

static cod_node *check_block(cod_checker *k, const cod_node *syntax)
{
    cod_enter(k);

    cod_node *node = cod_check_items(k, syntax);

    cod_leave(k);
    return node;
}

cod_node *cod_check_statement(cod_checker *k, cod_node *syntax)
{
    if (!syntax)
        return NULL;
    switch (syntax->kind) {
    case COD_BLOCK:
        return check_block(k, syntax);
    case COD_DECLARATION:
        return cod_check_declaration(k, syntax);
    case COD_DEFINITION:
        cod_check_definition(k, syntax);
        return NULL;
    case COD_IF:
        return check_if(k, syntax);
    case COD_FOR:
    case COD_DO:
        return check_loop(k, syntax);
    case COD_SWITCH:
        return check_switch(k, syntax);
    case COD_CASE:
        return check_case(k, syntax);
    case COD_LABEL:
        return check_label(k, syntax);
    case COD_GOTO:
    case COD_BREAK:
    case COD_CONTINUE:
        return check_jump(k, syntax);
    case COD_RETURN:
        return check_return(k, syntax);
    default:
        return cod_check(k, syntax);
    }
}
