/* Takes the checks out of the innermost counted loops.
 *
 * Such a loop is written twice, and runs in stretches. Ahead of a stretch, what no turn changes is
 * worked out, and each index that moves by equal steps is checked at its two ends. If all is well
 * the fast version runs the stretch, with only the remaining checks. If not, the slow one does,
 * with all of them: so a fault is met at the same turn either way, and only if it is really met.
 *
 * Within the fast version, a loop of a few turns is written out, so it does not count as inner. */
#include "cod/emit/emitter.h"

#include <inttypes.h>

enum {
    STRETCH = 4096 /* turns */
};

static bool survey(const cod_node *loop, const cod_node *node, bool in_switch);

/* Whether only its step changes the loop's counter, and its body passes the survey. */
static bool is_simple(const cod_node *loop)
{
    cod_variable *counter = loop->count ? loop->count->counter : NULL;

    if (!counter || counter->storage != COD_IN_REGISTER)
        return false;
    counter->changed_in = NULL;
    return survey(loop, loop->d, false) && counter->changed_in != loop;
}

static bool is_short(const cod_node *node)
{
    return node->kind == COD_FOR && node->count && node->count->turns;
}

/* Notes which variables change. False if the node has a loop, or a jump in or out. */
static bool survey(const cod_node *loop, const cod_node *node, bool in_switch)
{
    for (; node; node = node->next) {
        cod_kind kind = node->kind;
        const cod_node *target = kind == COD_ASSIGN || kind == COD_ZERO ? node->a : NULL;

        if (is_short(node) && is_simple(node) && survey(loop, node->a, false) &&
            survey(loop, node->d, false))
            continue;
        if (kind == COD_FOR || kind == COD_DO || kind == COD_LABEL || kind == COD_GOTO ||
            (kind == COD_CASE && !in_switch))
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
    if (e->fast->node->d->reshapes && !never_changes(place))
        return false;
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
        if (node->type->form == COD_POINTER && e->fast->node->d->reshapes)
            return false;
        if (node->variable->storage == COD_IN_REGISTER)
            return node->variable->changed_in != e->fast->node || node->variable->unrolled;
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

/* How much the node grows in a turn, unless it wraps; NULL if it is not a multiple of the counter
 * plus something invariant. */
static const char *step_of(cod_emitter *e, const cod_node *node)
{
    if (cod_is_variable(node, e->fast->counter))
        return text_of(e, "%" PRId64 "L", e->fast->node->count->step);
    if (cod_widens(node))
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

static void write_out(cod_emitter *e, const cod_node *loop)
{
    const cod_count *count = loop->count;
    const char *counter = cod_variable_code(e, count->counter).text;
    unsigned end = cod_new_label(e);

    for (unsigned value = count->start; value < count->start + count->turns; value++) {
        count->counter->unrolled = text_of(e, "((%s)%u)", cod_c_type(count->counter->type), value);
        cod_emit_loop_body(e, loop, end);
        cod_line(e, "%s++;", counter);
    }
    count->counter->unrolled = NULL;
    cod_label(e, end);
}

/* The turns that are left, or a stretch of them. */
static const char *count_turns(cod_emitter *e, const cod_count *count, const char *from,
                               const char *to)
{
    bool up = count->step > 0, inclusive = count->test->operator[1] == '=';
    const char *more =
        cod_declare(e, "unsigned long",
                    text_of(e, "((unsigned long)%s - %s - %d) / %" PRId64, up ? to : from,
                            up ? from : to, !inclusive, up ? count->step : -count->step));

    return cod_declare(e, "long",
                       text_of(e, "%s < %d ? %s + 1 : %d", more, STRETCH, more, STRETCH));
}

static void emit_fast_version(cod_emitter *e, cod_fast_loop *fast, unsigned end)
{
    const cod_type *type = fast->counter->type;
    const char *counter = cod_variable_code(e, fast->counter).text;
    int64_t step = fast->node->count->step;
    cod_text_buffer *body = &e->program->loop;
    unsigned again = cod_new_label(e);

    /* The counter must not wrap. */
    cod_line(e, "if (RARE(%s(%" PRIu64 "UL - %s) < %s * %" PRId64 ")) goto l%u;",
             step > 0 ? "" : "-", step > 0 ? cod_maximum(type) : (uint64_t)cod_minimum(type),
             counter, fast->turns, imaxabs(step), fast->slow);
    fast->last = cod_declare(e, cod_c_type(type),
                             text_of(e, "%s + (%s - 1) * %" PRId64, counter, fast->turns, step));
    fast->turn = cod_declare(e, "long", "0");
    body->count = 0;
    e->fast = fast;
    cod_emit_loop_body(e, fast->node, end);
    e->fast = NULL;
    cod_charge(e, fast->node, text_of(e, "%s * %zu", fast->turns, fast->node->weight));
    cod_label(e, again);
    cod_write(e, &e->program->functions, body->at, body->count);
    cod_line(e, "%s += %" PRId64 "; if (++%s < %s) goto l%u;", counter, step, fast->turn,
             fast->turns, again);
}

static void emit_versions(cod_emitter *e, cod_fast_loop *fast)
{
    const cod_node *loop = fast->node, *test = loop->count->test;
    const char *slow_turns = cod_declare(e, "long", "0");
    unsigned top = cod_new_label(e), end = cod_new_label(e);

    cod_label(e, top);

    const char *from = cod_emit_value(e, test->a).text;
    const char *to = cod_name(e, cod_c_type(test->a->type), cod_emit_value(e, test->b).text);

    cod_line(e, "if (!(%s %s %s)) goto l%u;", from, test->operator, to, end);
    cod_line(e, "if (RARE(%s)) goto l%u;", slow_turns, fast->slow);
    fast->turns = count_turns(e, loop->count, from, to);
    cod_line(e, "%s = %s;", slow_turns, fast->turns);
    emit_fast_version(e, fast, end);
    cod_line(e, "%s = 0; goto l%u;", slow_turns, top);
    cod_label(e, fast->slow);
    cod_emit_loop_body(e, loop, end);
    cod_emit_statement(e, loop->c);
    cod_charge(e, loop, text_of(e, "%zu", loop->weight));
    cod_line(e, "%s--; goto l%u;", slow_turns, top);
    cod_label(e, end);
}

bool cod_emit_counted_loop(cod_emitter *e, const cod_node *loop)
{
    if (e->fast) {
        write_out(e, loop);
        return true;
    }
    if (is_short(loop) || !is_simple(loop))
        return false;

    cod_fast_loop fast = {loop, loop->count->counter, .slow = cod_new_label(e)};

    loop->count->counter->changed_in = loop;
    e->fast = &fast;

    bool bounded = cod_invariant(e, loop->count->test->b);

    e->fast = NULL;
    if (bounded)
        emit_versions(e, &fast);
    return bounded;
}
