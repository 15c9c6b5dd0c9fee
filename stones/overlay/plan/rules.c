/* What must hold of the links, whatever their types. */
#include "stones/overlay/plan/checker.h"

static void loosen(checker *c, const char *name)
{
    const vertex *stone = wiring_find(&c->wiring, name);

    if (stone)
        finding_of(c, stone)->loose = true;
}

/* The stones that a bad link was meant to join are not blamed for the want of it. */
static cairn_status check_end(checker *c, const char *name, const outline_place *at,
                              const char *other)
{
    if (wiring_find(&c->wiring, name))
        return CAIRN_OK;
    loosen(c, other);
    if (cm_map_get_name(&c->missing, name))
        return CAIRN_OK;
    CM_TRY(cm_map_put_name(&c->missing, name, (void *)name));

    cm_guess guess = plan_missing(&c->plan->stones.map, "stone", name, at);

    loosen(c, guess.best);
    return checker_note(c, CAIRN_INVALID);
}

cairn_status check_link_ends(checker *c)
{
    for (size_t i = 0; i < c->plan->links.count; i++) {
        const plan_link *link = &c->plan->links.at[i];

        CM_TRY(check_end(c, link->from, &link->from_at, link->to));
        CM_TRY(check_end(c, link->to, &link->to_at, link->from));
    }
    return CAIRN_OK;
}

static const char *kind_of(const finding *stone)
{
    return stone->maker->keys[0].name;
}

/* NULL unless it has passed its check. */
static const recipe *sound_recipe(const checker *c, const vertex *stone)
{
    return finding_of(c, stone)->fault.status == CAIRN_OK ? stone_of(c, stone)->recipe : NULL;
}

static bool gives_events(const recipe *made)
{
    return !made->maker->sink && made->gives.count + made->passes.count > 0;
}

static cairn_status check_output(checker *c, const edge *link, size_t mark)
{
    const finding *from = finding_of(c, link->from);
    const recipe *made = sound_recipe(c, link->from);
    bool repeated = finding_of(c, link->to)->mark == mark;

    finding_of(c, link->to)->mark = mark;
    if (from->maker && (from->maker->sink || (made && !gives_events(made))))
        return outline_fail(&link->link->from_at,
                            "the %s stone \"%s\" gives no events, so no link can start at it",
                            kind_of(from), name_of(link->from));
    if (repeated && !chooses_port(link->from->definition))
        return outline_fail(&link->link->to_at,
                            "\"%s\" is already linked to \"%s\", which would get each event twice",
                            name_of(link->from), name_of(link->to));
    return CAIRN_OK;
}

static cairn_status check_outputs(checker *c, const vertex *stone)
{
    const recipe *made = sound_recipe(c, stone);
    const edge *errors = NULL;
    size_t mark = ++c->marks, count = 0;

    for (const edge *link = stone->outputs; link; link = link->next_output) {
        if (!link->link->errors) {
            count++;
            CM_TRY(checker_note(c, check_output(c, link, mark)));
        } else if (errors) {
            CM_TRY(checker_blame(c, &link->link->to_at,
                                 "\"%s\" has one error output, and that is \"%s\"; link it to a "
                                 "split stone to have more",
                                 name_of(stone), name_of(errors->to)));
        } else {
            errors = link;
        }
    }
    if (count == 0 && made && gives_events(made) && !finding_of(c, stone)->loose)
        return checker_blame(
            c, &stone->definition->key_at,
            "\"%s\" gives events, but is linked to nothing; add a link such as \"%s -> NEXT\"",
            name_of(stone), name_of(stone));
    return CAIRN_OK;
}

static cairn_status check_inputs(checker *c, const vertex *stone)
{
    const finding *self = finding_of(c, stone);

    if (!self->maker)
        return CAIRN_OK;
    for (const edge *link = stone->inputs; link && self->maker->source; link = link->next_input)
        CM_TRY(checker_blame(c, &link->link->to_at,
                             "the %s stone \"%s\" is a source, so no link can end at it",
                             kind_of(self), name_of(stone)));
    if (!self->maker->source && !stone->inputs && !self->loose)
        return checker_blame(
            c, &stone->definition->key_at,
            "\"%s\" has no input, and is not a source; add a link such as \"SOURCE -> %s\"",
            name_of(stone), name_of(stone));
    if (self->maker->flushes && stone->cycle)
        return checker_blame(c, &stone->definition->key_at,
                             "the %s stone \"%s\" holds events back until its inputs end, so it "
                             "cannot be in a cycle",
                             kind_of(self), name_of(stone));
    return CAIRN_OK;
}

/* Any other stone that no source reaches is fed by such a cycle, or by a stone with no input. */
static cairn_status check_cycle_is_fed(checker *c, size_t first, size_t end)
{
    const vertex *stone = c->wiring.order[first];
    bool fed = !stone->cycle;

    for (size_t i = first; i < end; i++) {
        fed |= c->findings[i].loose || !c->findings[i].maker || c->findings[i].maker->source;
        for (const edge *link = c->wiring.order[i]->inputs; link; link = link->next_input)
            fed |= !edge_in_cycle(link);
    }
    return fed ? CAIRN_OK
               : checker_blame(c, &stone->definition->key_at,
                               "\"%s\" is in a cycle that no source reaches", name_of(stone));
}

cairn_status check_shape(checker *c)
{
    for (size_t first = 0, end; first < c->wiring.count; first = end) {
        end = wiring_group_end(&c->wiring, first);
        CM_TRY(check_cycle_is_fed(c, first, end));
        for (size_t i = first; i < end; i++) {
            CM_TRY(check_inputs(c, c->wiring.order[i]));
            CM_TRY(check_outputs(c, c->wiring.order[i]));
        }
    }
    return CAIRN_OK;
}
