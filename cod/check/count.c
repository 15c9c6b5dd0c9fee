/* Recognises the loops that count, for the emitter to take their checks out. */
#include "cod/check/checker.h"

enum {
    LARGEST_STEP = 1 << 20,
    FEW_TURNS = 8,
    HEAVIEST_UNROLLED = 600,
};

/* How much `i++`, `i -= 2` or `i = i + 1` adds to an int or a long; 0 for any other statement. */
static int64_t step_of(const cod_node *step)
{
    if (!step || step->kind != COD_ASSIGN || step->a->kind != COD_VARIABLE)
        return 0;

    const cod_node *sum = step->b;

    if (sum->kind != COD_BINARY || !strchr("+-", sum->operator[0]) || !cod_is_integer(sum->type) ||
        sum->b->kind != COD_CONSTANT || sum->b->integer - 1 >= LARGEST_STEP ||
        (sum->a != step->d && !cod_is_variable(sum->a, step->a->variable)))
        return 0;
    return cod_is(sum, "+") ? (int64_t)sum->b->integer : -(int64_t)sum->b->integer;
}

/* `while (...) { ...; i++; }` is a `for` loop, unless it has a `continue`. */
static void move_step(cod_node *loop)
{
    cod_node **last = &loop->d->a;

    if (loop->c || loop->d->kind != COD_BLOCK || !*last)
        return;
    while ((*last)->next)
        last = &(*last)->next;
    if (step_of(*last)) {
        loop->c = *last;
        *last = NULL;
    }
}

/* Of a loop such as `for (d = 0; d < 3; d++)`; 0 for any other. */
static unsigned few_turns(const cod_node *loop, cod_count *count)
{
    const cod_node *start = loop->a && loop->a->kind == COD_BLOCK ? loop->a->a : loop->a;
    const cod_node *bound = count->test->b;

    if (!start || start->next || start->kind != COD_ASSIGN || count->step != 1 ||
        !cod_is_variable(start->a, count->counter) || start->b->kind != COD_CONSTANT ||
        bound->kind != COD_CONSTANT || bound->integer > FEW_TURNS ||
        start->b->integer > bound->integer)
        return 0;
    count->start = (unsigned)start->b->integer;
    return (unsigned)bound->integer - count->start + cod_is(count->test, "<=");
}

void cod_recognise_count(cod_checker *k, cod_node *loop, bool continues)
{
    const cod_node *test = loop->b && loop->b->kind == COD_CONVERT ? loop->b->a : NULL;

    if (loop->kind != COD_FOR || !test || test->kind != COD_BINARY || cod_is_shift(test->operator))
        return;
    if (!continues)
        move_step(loop);

    int64_t step = step_of(loop->c);
    cod_variable *counter = step ? loop->c->a->variable : NULL;

    if (!counter || test->operator[0] !=(step > 0 ? '<' : '>') ||
        !cod_is_variable(test->a, counter))
        return;

    cod_count *count = cod_allocate(k->unit, sizeof *count);

    *count = (cod_count){counter, test, .step = step};
    count->turns = few_turns(loop, count);
    if (count->turns * loop->weight > HEAVIEST_UNROLLED)
        count->turns = 0;
    k->function->weight += count->turns * loop->weight;
    loop->count = count;
}
