/* Goes down the links. What reaches a stone shapes its recipe, which says what it gives.
 *
 * A cycle is gone round until nothing changes. Sets of types only grow, and a recipe sees each as
 * one type or as several, so that ends soon. */
#include "stones/overlay/plan/checker.h"

#include "ffs/converters.h"
#include "ffs/type.h"

static bool has(const recipe_types *set, const cairn_type *type)
{
    for (size_t i = 0; i < set->count; i++) {
        if (type && set->at[i] ? set->at[i]->id == type->id : set->at[i] == type)
            return true;
    }
    return false;
}

/* The recipe that a type came from may be made anew, so the checker holds it. */
static cairn_status add(checker *c, recipe_types *set, const cairn_type *type)
{
    if (has(set, type))
        return CAIRN_OK;
    if (type && !cm_map_get(&c->types, type->id)) {
        CM_TRY(cm_map_put(&c->types, type->id, (void *)type));
        ffs_type_hold(type);
    }
    return CM_PUSH(set, type ? cm_map_get(&c->types, type->id) : NULL);
}

static cairn_status add_all(checker *c, recipe_types *set, const recipe_types *more)
{
    for (size_t i = 0; i < more->count; i++)
        CM_TRY(add(c, set, more->at[i]));
    return CAIRN_OK;
}

/* The type that events of `type` are taken as: itself, or else another version; or else NULL. */
static const cairn_type *version_in(const recipe_types *set, const cairn_type *type)
{
    if (has(set, type))
        return type;
    for (size_t i = 0; i < set->count; i++) {
        if (set->at[i] && ffs_types_are_akin(set->at[i], type))
            return set->at[i];
    }
    return NULL;
}

static bool takes_any(const recipe *made)
{
    return made->takes.count == 0 || has(&made->takes, NULL);
}

bool chooses_port(const outline *definition)
{
    const outline *actions = outline_get(definition, "actions");
    bool chooses = outline_get(definition, "router") || outline_get(definition, "multiqueue");

    for (size_t i = 0; i < outline_length(actions); i++)
        chooses |= chooses_port(outline_at(actions, i));
    return chooses;
}

static const recipe_types *carried(const checker *c, const edge *link)
{
    const finding *from = finding_of(c, link->from);

    return link->link->errors ? &from->arriving : &from->given;
}

static bool is_vague(const checker *c, const edge *link)
{
    const finding *from = finding_of(c, link->from);

    return link->link->errors ? from->given_vaguely : from->gives_vaguely;
}

static const cairn_type *only_type(const recipe_types *set)
{
    return set->count == 1 ? set->at[0] : NULL;
}

typedef CM_ARRAY(stone_input) stone_inputs;

/* What has yet to come round a cycle is supposed to be like what has come. */
static cairn_status list_inputs(checker *c, const vertex *stone, stone_inputs *inputs)
{
    const finding *self = finding_of(c, stone);
    size_t first_mark = c->marks + 1;

    for (const edge *link = stone->inputs; link; link = link->next_input) {
        finding *from = finding_of(c, link->from);
        const plan_stone *feeder = stone_of(c, link->from);
        bool pending = edge_in_cycle(link) && carried(c, link)->count == 0;
        stone_input input = {feeder->name, feeder->identity,
                             only_type(pending ? &self->arriving : carried(c, link)),
                             .optional = edge_in_cycle(link) ||
                                         (from->endless && !link->from->inputs && !self->endless)};
        size_t index = from->mark - first_mark;

        if (index >= inputs->count) {
            from->mark = ++c->marks;
            CM_TRY(CM_PUSH(inputs, input));
        } else if (inputs->at[index].type != input.type) {
            inputs->at[index].type = NULL;
        }
    }
    return CAIRN_OK;
}

static cairn_status make_recipe(checker *c, const vertex *stone)
{
    finding *self = finding_of(c, stone);
    recipe **made = &stone_of(c, stone)->recipe;
    stone_inputs inputs = {0};
    cairn_status status =
        self->maker && self->maker->source ? CAIRN_OK : list_inputs(c, stone, &inputs);

    recipe_free(*made);
    *made = NULL;
    if (status == CAIRN_OK)
        status = recipe_create(name_of(stone), &self->definition, c->graph->scope, inputs.at,
                               inputs.count, made);
    if (status == CAIRN_OK)
        status = recipe_check(*made);
    free(inputs.at);
    cm_fault_clear(&self->fault);
    cm_fault_keep(&self->fault, status);
    return status == CAIRN_NO_MEMORY ? status : CAIRN_OK;
}

/* Events of no known type can only be those that it passes. */
static cairn_status pass_on(checker *c, finding *self, const recipe *made, const cairn_type *type)
{
    if (!type)
        return add_all(c, &self->given, &made->passes);

    const cairn_type *taken = version_in(&made->takes, type);
    bool passed = taken ? has(&made->passes, taken) : has(&made->passes, NULL);

    return passed ? add(c, &self->given, type) : CAIRN_OK;
}

static cairn_status work_out_given(checker *c, const vertex *stone)
{
    finding *self = finding_of(c, stone);
    const recipe *made = stone_of(c, stone)->recipe;

    if (!made)
        return CAIRN_OK;
    if (self->fault.status != CAIRN_OK && (has(&made->gives, NULL) || stone->cycle))
        return CAIRN_OK;
    CM_TRY(add_all(c, &self->given, &made->gives));
    for (size_t i = 0; i < self->arriving.count; i++)
        CM_TRY(pass_on(c, self, made, self->arriving.at[i]));
    return CAIRN_OK;
}

static cairn_status try_stone(checker *c, const vertex *stone)
{
    finding *self = finding_of(c, stone);

    if (!stone->inputs)
        CM_TRY(add(c, &self->arriving, NULL));
    for (const edge *link = stone->inputs; link; link = link->next_input)
        CM_TRY(add_all(c, &self->arriving, carried(c, link)));
    if (self->expanded)
        CM_TRY(make_recipe(c, stone));
    return work_out_given(c, stone);
}

static cairn_status wake(checker *c, cm_queue *queue, vertex *stone)
{
    if (finding_of(c, stone)->waiting)
        return CAIRN_OK;
    finding_of(c, stone)->waiting = true;
    return cm_queue_push(queue, stone);
}

static cairn_status settle(checker *c, cm_queue *queue, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        CM_TRY(wake(c, queue, c->wiring.order[i]));
    for (const vertex *stone; (stone = cm_queue_pop(queue));) {
        finding *self = finding_of(c, stone);
        size_t known = self->arriving.count + self->given.count;

        self->waiting = false;
        CM_TRY(try_stone(c, stone));
        if (self->arriving.count + self->given.count == known)
            continue;
        for (const edge *link = stone->outputs; link; link = link->next_output) {
            if (edge_in_cycle(link))
                CM_TRY(wake(c, queue, link->to));
        }
    }
    return CAIRN_OK;
}

/* A group is endless if all that feeds it is. */
static void find_endless(checker *c, size_t first, size_t end)
{
    bool endless = true;

    for (size_t i = first; i < end; i++) {
        for (const edge *link = c->wiring.order[i]->inputs; link; link = link->next_input)
            endless &= edge_in_cycle(link) || finding_of(c, link->from)->endless;
    }
    for (size_t i = first; i < end; i++)
        c->findings[i].endless = endless;
}

static cairn_status check_type(const edge *link, const recipe *made, const cairn_type *type)
{
    const cairn_type *taken = type ? version_in(&made->takes, type) : NULL;
    cairn_converter *converter;

    if (!type || (taken ? taken == type : takes_any(made)))
        return CAIRN_OK;
    if (!taken)
        return outline_fail(
            &link->link->to_at, "\"%s%s\" gives the type \"%s\", but \"%s\" takes \"%s\"%s",
            name_of(link->from), link->link->errors ? ".errors" : "", type->name, name_of(link->to),
            made->takes.at[0]->name, made->takes.count > 1 ? " and others, not that" : "");
    if (cairn_converter_create(type, taken, &converter) != CAIRN_OK)
        return outline_fail(&link->link->to_at,
                            "\"%s\" gives a version of \"%s\" that \"%s\" cannot take: %s",
                            name_of(link->from), type->name, name_of(link->to), cairn_last_error());
    cairn_converter_free(converter);
    return CAIRN_OK;
}

/* A feeder that chooses ports may keep any type from this link, though hardly all. */
static cairn_status check_link(const checker *c, const edge *link, const recipe *made)
{
    const recipe_types *types = carried(c, link);
    bool one_will_do = !link->link->errors && chooses_port(link->from->definition);
    cairn_status status = CAIRN_OK;

    for (size_t i = 0; i < types->count; i++) {
        status = check_type(link, made, types->at[i]);
        if ((status == CAIRN_OK) == one_will_do)
            break;
    }
    return status;
}

/* A snippet cannot say why its stone gave it no type. */
static cairn_status raise_fault(const finding *self)
{
    cairn_status status = cm_fault_raise(&self->fault);
    const char *error = cairn_last_error(), *end = strchr(error, '\n');

    if (status == CAIRN_OK || !end || !strstr(error, "no type for its input") ||
        only_type(&self->arriving))
        return status;
    return cm_fail(
        status, "%.*s, since %s; give the stone \"input: TYPE\"%s", (int)(end - error), error,
        self->arriving.count > 1 ? "several types reach it" : "what reaches it is not known", end);
}

/* A stone that fails for want of its input's type is not to blame for that. */
static cairn_status judge(checker *c, const vertex *stone)
{
    finding *self = finding_of(c, stone);
    const recipe *made = stone_of(c, stone)->recipe;
    bool source = self->maker && self->maker->source, failed = self->fault.status != CAIRN_OK;

    self->given_vaguely = !source && (!stone->inputs || self->loose);
    for (const edge *link = stone->inputs; link && !source; link = link->next_input)
        self->given_vaguely |=
            is_vague(c, link) ||
            (carried(c, link)->count == 0 && (!edge_in_cycle(link) || self->arriving.count == 0));
    self->gives_vaguely = !made || (failed && self->given.count == 0) ||
                          (self->given_vaguely && has(&made->passes, NULL));
    if (!stone->inputs)
        self->endless = made && made->endless;
    if (!made || !self->given_vaguely || outline_get(&self->definition, "input"))
        CM_TRY(checker_note(c, raise_fault(self)));
    for (const edge *link = stone->inputs; link && made && !source; link = link->next_input)
        CM_TRY(checker_note(c, check_link(c, link, made)));
    return CAIRN_OK;
}

cairn_status check_recipes(checker *c)
{
    cm_queue queue = {0};
    cairn_status status = CAIRN_OK;

    for (size_t first = 0, end; status == CAIRN_OK && first < c->wiring.count; first = end) {
        end = wiring_group_end(&c->wiring, first);
        find_endless(c, first, end);
        status = settle(c, &queue, first, end);
        for (size_t i = first; status == CAIRN_OK && i < end; i++)
            status = judge(c, c->wiring.order[i]);
    }
    cm_queue_free(&queue);
    return status;
}

cairn_status check_excused(checker *c)
{
    for (size_t i = 0; c->mistakes.first.status == CAIRN_OK && i < c->wiring.count; i++)
        CM_TRY(checker_note(c, raise_fault(&c->findings[i])));
    return CAIRN_OK;
}
