/* Turning a plan into a graph, and finding its mistakes on the way. */
#ifndef STONES_PLAN_CHECKER_H
#define STONES_PLAN_CHECKER_H

#include "stones/overlay/plan/wiring.h"

typedef struct mistakes {
    const cairn_plan *plan;
    cairn_mistake_visitor *found;
    void *arg;
    CM_ARRAY(char *) texts;
    cm_fault first;
} mistakes;

/* What is known of a stone while it is checked. A NULL among types is those that are not known. */
typedef struct finding {
    const stone_maker *maker; /* NULL if its kind is not known */
    outline definition;
    bool expanded; /* the definition is fit for a recipe */
    recipe_types arriving, given;
    cm_fault fault; /* of its latest recipe */
    bool waiting;   /* to be tried again, in a cycle */
    bool endless;
    /* So that one mistake does not cause others: a link of its own may be missing; and a mistake
     * before it, or in it, hides what it is given, or gives. */
    bool loose, given_vaguely, gives_vaguely;
    size_t mark; /* scratch, for finding repeats among a stone's links */
} finding;

typedef struct checker {
    const cairn_plan *plan;
    wiring wiring;
    plan_graph *graph;
    finding *findings;
    cm_map types;   /* by id, it holds all that are in findings */
    cm_map missing; /* the names in links that no stone has */
    cm_arena arena;
    size_t marks; /* that have been used */
    mistakes mistakes;
} checker;

/* Findings and the graph's stones are in the wiring's order. */
static inline finding *finding_of(const checker *c, const vertex *stone)
{
    return &c->findings[stone->position];
}

static inline plan_stone *stone_of(const checker *c, const vertex *stone)
{
    return &c->graph->stones[stone->position];
}

static inline const char *name_of(const vertex *stone)
{
    return stone->definition->key;
}

/* mistakes.c */

/* Takes the last error as a mistake, unless `status` is CAIRN_OK. It fails if the check is to stop:
 * at the first mistake if nobody wants the rest, or after too many. */
cairn_status mistakes_note(mistakes *self, cairn_status status);
#define checker_note(c, status) mistakes_note(&(c)->mistakes, status)
#define checker_blame(c, ...) checker_note(c, outline_fail(__VA_ARGS__))
/* Fails with the first mistake, or else with `status`, and clears them. */
cairn_status mistakes_finish(mistakes *self, cairn_status status);

/* The parts of an error that starts "name:line:column: error: ". */
typedef struct placed_error {
    char name[256], message[CM_ERROR_MAX];
    size_t line, column;
    bool has_caret;
} placed_error;

bool placed_error_read(const char *error, placed_error *parts);

/* declarations.c: gives the graph its scope, unless the types or functions have a mistake. */
cairn_status check_declarations(checker *c, const cairn_host *host);

/* typing.c: makes the recipes, and works out the types on every link. */
cairn_status check_recipes(checker *c);
/* Reports the failures that were put down to other mistakes, if there have been none. */
cairn_status check_excused(checker *c);
/* Whether a stone says which of its outputs each event goes to. */
bool chooses_port(const outline *definition);

/* rules.c */

cairn_status check_link_ends(checker *c);
/* It follows check_recipes, as check_outside does. */
cairn_status check_shape(checker *c);

/* outside.c: standard input and output, and paths. */
cairn_status check_outside(checker *c);

#endif
