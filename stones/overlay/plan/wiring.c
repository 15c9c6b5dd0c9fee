#include "stones/overlay/plan/wiring.h"

#define UNORDERED SIZE_MAX

/* Tarjan's search for cycles. It goes up the links, and so finishes a stone's feeders before it. */
typedef struct visit {
    size_t number, lowest; /* from 1 */
    const edge *next;
    vertex *caller, *below; /* on the path of the search, and on the stack of unfinished stones */
    bool finished;
} visit;

typedef struct search {
    wiring *wiring;
    visit *visits;
    vertex *top;
    size_t visited, ordered, cycles;
} search;

vertex *wiring_find(const wiring *self, const char *name)
{
    const outline *definition = plan_table_get(&self->plan->stones, name);

    return definition ? &self->vertices[definition - self->plan->stones.map.items] : NULL;
}

size_t wiring_group_end(const wiring *self, size_t first)
{
    size_t cycle = self->order[first]->cycle, end = first + 1;

    while (cycle && end < self->count && self->order[end]->cycle == cycle)
        end++;
    return end;
}

const char *named_node(const outline *definition)
{
    const outline *node = outline_get(definition, "node");

    return node && node->text[0] ? node->text : NULL;
}

static void connect_all(wiring *self)
{
    const plan_links *links = &self->plan->links;

    for (size_t i = links->count; i-- > 0;) {
        vertex *from = wiring_find(self, links->at[i].from),
               *to = wiring_find(self, links->at[i].to);

        if (!from || !to)
            continue;
        self->edges[i] = (edge){&links->at[i], from, to, to->inputs, from->outputs};
        from->outputs = to->inputs = &self->edges[i];
    }
}

static visit *visit_of(const search *s, const vertex *stone)
{
    return &s->visits[stone - s->wiring->vertices];
}

static void put_next(search *s, vertex *stone)
{
    stone->position = s->ordered++;
    s->wiring->order[stone->position] = stone;
}

static bool has_input(const vertex *stone, bool in_cycle)
{
    const edge *input = stone->inputs;

    while (input && edge_in_cycle(input) != in_cycle)
        input = input->next_input;
    return input;
}

/* The stones on the stack, down to `last`, can all reach each other. Each is put after a feeder. */
static void finish_group(search *s, vertex *last)
{
    vertex *rest = visit_of(s, last)->below;
    size_t first = s->ordered;

    for (vertex *stone = s->top; stone != rest; stone = visit_of(s, stone)->below) {
        visit_of(s, stone)->finished = true;
        stone->cycle = s->cycles + 1;
    }
    if (has_input(last, true))
        s->cycles++;
    else
        last->cycle = 0;
    for (; s->top != rest; s->top = visit_of(s, s->top)->below) {
        if (has_input(s->top, false))
            put_next(s, s->top);
    }
    if (s->ordered == first)
        put_next(s, last);
    for (size_t i = first; i < s->ordered; i++) {
        for (edge *output = s->wiring->order[i]->outputs; output; output = output->next_output) {
            if (edge_in_cycle(output) && output->to->position == UNORDERED)
                put_next(s, output->to);
        }
    }
}

static vertex *enter(search *s, vertex *stone, vertex *caller)
{
    s->visited++;
    *visit_of(s, stone) = (visit){s->visited, s->visited, stone->inputs, caller, s->top, false};
    return s->top = stone;
}

static void search_from(search *s, vertex *start)
{
    for (vertex *stone = enter(s, start, NULL); stone;) {
        visit *here = visit_of(s, stone);
        const visit *feeder = here->next ? visit_of(s, here->next->from) : NULL;

        if (!feeder) {
            if (here->lowest == here->number)
                finish_group(s, stone);
            stone = here->caller;
        } else if (!feeder->number) {
            stone = enter(s, here->next->from, stone);
        } else {
            if (!feeder->finished)
                here->lowest = CM_MIN(here->lowest, feeder->lowest);
            here->next = here->next->next_input;
        }
    }
}

static cairn_status put_in_order(wiring *self)
{
    search s = {self, .visits = calloc(self->count + 1, sizeof(visit))};

    if (!s.visits)
        return cm_fail_memory();
    for (size_t i = 0; i < self->count; i++) {
        if (!s.visits[i].number)
            search_from(&s, &self->vertices[i]);
    }
    free(s.visits);
    return CAIRN_OK;
}

/* In a cycle, the first input may be waiting for this very stone to be placed. */
static void place(vertex *stone, const char *first_node)
{
    for (const edge *input = stone->inputs; input && !stone->node; input = input->next_input)
        stone->node = input->from->node;
    if (!stone->node)
        stone->node = first_node;
}

cairn_status wiring_make(const cairn_plan *plan, wiring *made)
{
    const outline *stones = &plan->stones.map;

    *made = (wiring){plan, calloc(stones->count + 1, sizeof(vertex)),
                     calloc(plan->links.count + 1, sizeof(edge)),
                     calloc(stones->count + 1, sizeof(vertex *)), stones->count};
    if (!made->vertices || !made->edges || !made->order)
        return cm_fail_memory();
    for (size_t i = 0; i < stones->count; i++)
        made->vertices[i] = (vertex){&stones->items[i], .node = named_node(&stones->items[i]),
                                     .position = UNORDERED};
    connect_all(made);
    CM_TRY(put_in_order(made));
    for (size_t i = 0; i < made->count; i++)
        place(made->order[i], plan_nodes(plan)->items[0].key);
    return CAIRN_OK;
}

void wiring_clear(wiring *self)
{
    free(self->vertices);
    free(self->edges);
    free(self->order);
}
