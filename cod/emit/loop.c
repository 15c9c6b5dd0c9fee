/* Takes the checks out of the innermost counted loops.
 *
 * Such a loop is written twice, and runs in stretches. Ahead of a stretch, what no turn changes is
 * worked out, and each index that moves by equal steps is checked at its two ends. If all is well
 * the fast version runs the stretch, with only the remaining checks. If not, the slow one does,
 * with all of them: so a fault is met at the same turn either way, and only if it is really met. */
#include "cod/emit/emitter.h"

#include <inttypes.h>

enum {
    STRETCH = 4096 /* turns */
};

/* Notes which variables change. False if the node has a loop or a jump in or out, or could move or
 * resize an array. */
static bool survey(const cod_node *loop, const cod_node *node, bool in_switch)
{
    for (; node; node = node->next) {
        cod_kind kind = node->kind;
        const cod_node *target = kind == COD_ASSIGN || kind == COD_ZERO ? node->a : NULL;

        if (kind == COD_FOR || kind == COD_DO || kind == COD_LABEL || kind == COD_GOTO ||
            kind == COD_CALL || kind == COD_ALLOCATE || kind == COD_ONCE ||
            (kind == COD_CASE && !in_switch) ||
            (kind == COD_BUILTIN && strchr(node->builtin->signature, 'M')))
            return false;
        if (target && (cod_is_length(target) ||
                       (cod_is_aggregate(target->type) && target->type->has_pointers)))
            return false;
        if (target && target->kind == COD_VARIABLE)
            target->variable->changed_in = loop;
        if (!survey(loop, node->a, in_switch) ||
            !survey(loop, node->b, in_switch || kind == COD_SWITCH) ||
            ((kind == COD_IF || kind == COD_CHOICE) && !survey(loop, node->c, in_switch)))
            return false;
    }
    return true;
}

static bool never_changes(const cod_node *place)
{
    while (place->kind != COD_VARIABLE && (cod_is_place(place) || place->kind == COD_CONVERT))
        place = place->a;
    return place->kind == COD_VARIABLE && place->variable->storage == COD_IN_INPUT;
}

bool cod_stays(const cod_emitter *e, const cod_node *place)
{
    if (place->kind == COD_MEMBER)
        return cod_stays(e, place->a);
    if (place->kind != COD_INDEX)
        return place->kind == COD_VARIABLE;
    return cod_invariant(e, place->b) &&
           (place->a->type->form == COD_ARRAY ? cod_stays(e, place->a)
                                              : cod_invariant(e, place->a));
}

bool cod_invariant(const cod_emitter *e, const cod_node *node)
{
    switch (node->kind) {
    case COD_CONSTANT:
    case COD_LITERAL:
        return true;
    case COD_VARIABLE:
        if (node->variable->storage == COD_IN_REGISTER)
            return node->variable->changed_in != e->fast->node;
        return node->variable->is_param;
    case COD_MEMBER:
    case COD_INDEX:
        return (cod_is_length(node) || never_changes(node)) && cod_stays(e, node);
    case COD_CONVERT:
        if (node->type->form != COD_NUMBER && node->type->form != COD_POINTER)
            return false;
        return node->a->type->form == COD_ARRAY ? cod_stays(e, node->a) : cod_invariant(e, node->a);
    case COD_UNARY:
        return cod_invariant(e, node->a);
    case COD_BINARY:
        return cod_invariant(e, node->a) && cod_invariant(e, node->b);
    case COD_BUILTIN:
        for (const cod_node *next = node->a; next; next = next->next) {
            if (!cod_invariant(e, next))
                return false;
        }
        return !node->builtin->run;
    default:
        return false;
    }
}

static bool widens(const cod_node *node)
{
    return node->kind == COD_CONVERT && cod_is_integer(node->type) &&
           cod_is_integer(node->a->type) &&
           node->type->size >= CM_MAX(node->a->type->size, sizeof(int));
}

static bool is_variable(const cod_node *node, const cod_variable *variable)
{
    while (widens(node))
        node = node->a;
    return node->kind == COD_VARIABLE && node->variable == variable;
}

/* How much the node grows in a turn, unless it wraps; NULL if it is not a multiple of the counter
 * plus something invariant. */
static const char *step_of(cod_emitter *e, const cod_node *node)
{
    if (is_variable(node, e->fast->counter))
        return "1L";
    if (widens(node))
        return step_of(e, node->a);
    if (node->kind != COD_BINARY || !strchr("+-*", node->operator[0]))
        return NULL;

    bool on_left = cod_invariant(e, node->b);
    const char *step =
        on_left || cod_invariant(e, node->a) ? step_of(e, on_left ? node->a : node->b) : NULL;

    if (!step || cod_is(node, "+") || (cod_is(node, "-") && on_left))
        return step;
    return cod_declare(
        e, "long",
        text_of(e, "%s * %s", step,
                cod_is(node, "-") ? "-1" : cod_emit_value(e, on_left ? node->b : node->a).text));
}

static const char *checked_ahead(cod_emitter *e, const cod_node *index, const char *count)
{
    const char *value = cod_declare(e, "long", cod_emit_value(e, index).text);

    cod_guard(e, text_of(e, "(unsigned long)%s >= %s", value, count), (cod_site){0}, NULL, NULL);
    return value;
}

/* If both ends are in range and as far apart as the steps make them, nothing has wrapped. */
static const char *range_ahead(cod_emitter *e, const cod_node *index, const char *count)
{
    cod_fast_loop *loop = e->fast;
    const char *step = step_of(e, index);

    if (!step)
        return NULL;

    const char *first = checked_ahead(e, index, count);

    loop->at_last = true;

    const char *last = checked_ahead(e, index, count);

    loop->at_last = false;
    cod_guard(e,
              text_of(e, "%s - %s != %s * (%s - 1) || (unsigned long)%s + (1L << 40) > 1L << 41",
                      last, first, step, loop->turns, step),
              (cod_site){0}, NULL, NULL);
    return strcmp(step, "1L") ? text_of(e, "(%s + %s * %s)", first, loop->turn, step)
                              : text_of(e, "(%s + %s)", first, loop->turn);
}

const char *cod_index_ahead(cod_emitter *e, const cod_node *index, const char *count)
{
    e->fast->ahead = true;

    const char *text =
        cod_invariant(e, index) ? checked_ahead(e, index, count) : range_ahead(e, index, count);

    e->fast->ahead = false;
    return text;
}

/* The variable of `i++`, `i += 1` or `i = i + 1`, if it is an int or larger. */
static cod_variable *counter_of(const cod_node *step)
{
    if (!step || step->kind != COD_ASSIGN || step->a->kind != COD_VARIABLE)
        return NULL;

    cod_variable *counter = step->a->variable;
    const cod_node *sum = step->b;
    bool adds_one = sum->kind == COD_BINARY && cod_is(sum, "+") && sum->b->kind == COD_CONSTANT &&
                    cod_is_integer(sum->type) && sum->b->integer == 1 &&
                    (sum->a == step->d || is_variable(sum->a, counter));

    return adds_one && counter->storage == COD_IN_REGISTER ? counter : NULL;
}

/* The loop's `i < n` or `i <= n`, if it can have a fast version. */
static const cod_node *find_test(cod_emitter *e, const cod_node *loop, cod_variable *counter)
{
    const cod_node *test = counter && loop->b && loop->b->kind == COD_CONVERT ? loop->b->a : NULL;

    if (!test || test->kind != COD_BINARY || !(cod_is(test, "<") || cod_is(test, "<=")) ||
        !is_variable(test->a, counter) || !survey(loop, loop->d, false) ||
        counter->changed_in == loop)
        return NULL;
    counter->changed_in = loop;
    return cod_invariant(e, test->b) ? test : NULL;
}

static void emit_fast_version(cod_emitter *e, cod_fast_loop *fast, unsigned end)
{
    const cod_type *type = fast->counter->type;
    const char *counter = cod_variable_code(e, fast->counter).text;
    cod_text_buffer *body = &e->program->loop;
    unsigned again = cod_new_label(e);

    cod_line(e, "if (RARE(%s > (%s)(%" PRIu64 "UL - %s))) goto l%u;", counter, cod_c_type(type),
             cod_maximum(type), fast->turns, fast->slow);
    fast->last = cod_declare(e, cod_c_type(type), text_of(e, "%s + %s - 1", counter, fast->turns));
    fast->turn = cod_declare(e, "long", "0");
    body->count = 0;
    e->fast = fast;
    cod_emit_loop_body(e, fast->node, end);
    e->fast = NULL;
    cod_charge(e, fast->node, text_of(e, "%s * %zu", fast->turns, fast->node->weight));
    cod_label(e, again);
    cod_write(e, &e->program->functions, body->at, body->count);
    cod_line(e, "%s++; if (++%s < %s) goto l%u;", counter, fast->turn, fast->turns, again);
}

bool cod_emit_counted_loop(cod_emitter *e, const cod_node *loop)
{
    cod_variable *counter = counter_of(loop->c);
    cod_fast_loop fast = {loop, counter, .slow = cod_new_label(e)};

    e->fast = &fast;

    const cod_node *test = find_test(e, loop, counter);

    e->fast = NULL;
    if (!test)
        return false;

    const char *type = cod_c_type(test->a->type), *slow_turns = cod_declare(e, "long", "0");
    unsigned top = cod_new_label(e), end = cod_new_label(e);

    cod_label(e, top);

    const char *from = cod_emit_value(e, test->a).text;
    const char *to = cod_name(e, type, cod_emit_value(e, test->b).text);

    cod_line(e, "if (!(%s %s %s)) goto l%u;", from, test->operator, to, end);
    cod_line(e, "if (RARE(%s)) goto l%u;", slow_turns, fast.slow);

    const char *left =
        cod_declare(e, "unsigned long", text_of(e, "(unsigned long)%s - %s", to, from));

    fast.turns = cod_declare(e, "long",
                             text_of(e, "%s = %s < %d ? %s + %d : %d", slow_turns, left, STRETCH,
                                     left, cod_is(test, "<="), STRETCH));
    emit_fast_version(e, &fast, end);
    cod_line(e, "%s = 0; goto l%u;", slow_turns, top);
    cod_label(e, fast.slow);
    cod_emit_loop_body(e, loop, end);
    cod_emit_statement(e, loop->c);
    cod_charge(e, loop, text_of(e, "%zu", loop->weight));
    cod_line(e, "%s--; goto l%u;", slow_turns, top);
    cod_label(e, end);
    return true;
}
