/* Bringing a node's stones into line with a plan. */
#include "cm/base/log.h"
#include "stones/control.h"
#include "stones/overlay/member.h"
#include "stones/remote/move.h"

#include <stdio.h>

cairn_stone *member_stone(const cairn_overlay *self, const plan_stone *planned)
{
    cairn_stone *stone = cm_map_get(&self->node->identities, planned->identity);

    return stone && stone->recipe ? stone : NULL;
}

static bool writes_outside(const plan_stone *planned)
{
    return planned->recipe->maker->outside && planned->recipe->maker->sink;
}

cairn_status draft_planned(directory *run, const plan_stone *planned, bool takes_over,
                           stone_draft *draft)
{
    const recipe *checked = planned->recipe;
    recipe *from;

    CM_TRY(recipe_create(planned->name, &checked->definition, checked->scope, checked->inputs,
                         checked->input_count, &from));
    from->resuming = writes_outside(planned) ? run && sink_has_begun(run, planned) : takes_over;
    return draft_make(from, draft);
}

/* Whether it takes over from a stone that has run. */
static bool resumes(const cairn_overlay *self, const plan_stone *old, const plan_stone *planned)
{
    node_card card;

    return old && old->recipe->maker == planned->recipe->maker &&
           outline_equal(old->recipe->main, planned->recipe->main) &&
           member_look(self->directory, old->node->name, &card) == CAIRN_OK &&
           card.state != CAIRN_NODE_ABSENT;
}

static cairn_status draft_stones(cairn_overlay *self, bool resuming)
{
    change *next = self->pending;
    size_t count = next->graph->stone_count;

    next->drafts = calloc(count + 1, sizeof *next->drafts);
    next->spent = calloc(count + 1, sizeof *next->spent);
    if (!next->drafts || !next->spent)
        return cm_fail_memory();
    next->draft_count = count;
    for (size_t i = 0; i < count; i++) {
        const plan_stone *planned = &next->graph->stones[i],
                         *old = plan_namesake(self->graph, planned);

        if (!member_has(self, planned) ||
            (old && member_has(self, old) && recipe_equal(old->recipe, planned->recipe)))
            continue;

        bool goes_on = resuming || resumes(self, old, planned);

        CM_TRY(draft_planned(self->starts_run && !self->graph ? NULL : self->directory, planned,
                             goes_on, &next->drafts[i]));
        next->spent[i] = goes_on && planned->recipe->maker->source &&
                         (!old || !member_has(self, old)) &&
                         source_is_spent(self, old ? old->node->name : self->keeper.name, planned);
    }
    return CAIRN_OK;
}

cairn_status change_prepare(cairn_overlay *self, plan_graph *graph, uint64_t version, bool resuming)
{
    cm_fault outcome = {0};

    self->pending = malloc(sizeof *self->pending);
    if (!self->pending) {
        plan_graph_free(graph);
        return cm_fail_memory();
    }
    *self->pending = (change){.version = version, .graph = graph};
    cm_fault_keep(&outcome, draft_stones(self, resuming));
    if (outcome.status != CAIRN_OK)
        change_end(self);
    return cm_fault_hand_over(&outcome);
}

/* The stone stays paused until the change ends. */
static cairn_status pause_for(change *next, cairn_stone *stone)
{
    CM_TRY(CM_PUSH(&next->paused, stone));
    return stone_pause(stone, __builtin_inf());
}

cairn_status change_hold(cairn_overlay *self)
{
    cairn_node *node = self->node;
    cairn_status status = CAIRN_OK;

    if (self->pending->rewires)
        return CAIRN_OK;
    cm_loop_lock(node_loop(node));
    self->pending->rewires = node->loosened = true;
    node->drainers++;
    for (size_t i = 0; i < self->graph->stone_count && status == CAIRN_OK; i++) {
        cairn_stone *stone = member_stone(self, &self->graph->stones[i]);

        if (stone && stone_is_source(stone) && stone->recipe->needs_program)
            stone->gated = true;
        else if (stone && stone_is_source(stone))
            status = pause_for(self->pending, stone);
        else if (stone)
            stone_schedule(stone);
    }
    return cm_loop_return(node_loop(node), status);
}

static cairn_status link_stone(cairn_overlay *self, cairn_stone *stone, const plan_stone *planned)
{
    cairn_stone *output = NULL;

    stone_unlink(stone);
    for (size_t port = 0; port < planned->output_count; port++) {
        const plan_stone *target = planned->outputs[port];

        CM_TRY(stand_in_find(self->node, target->identity, target->name, &output));
        CM_TRY(stone_link(stone, output));
    }
    if (planned->errors) {
        CM_TRY(
            stand_in_find(self->node, planned->errors->identity, planned->errors->name, &output));
        stone_link_errors(stone, output);
    }
    stone->in_cycle = planned->cycle != 0;
    return CAIRN_OK;
}

/* It starts as a stand-in, which others here may be linked to already. */
static cairn_status raise_stone(cairn_overlay *self, cairn_stone *stone, const plan_stone *planned,
                                stone_draft *draft)
{
    stand_in_end(stone);
    CM_TRY(stone_install(stone, draft));
    if (!stone->name)
        CM_TRY(stone_set_name(stone, planned->name));
    return link_stone(self, stone, planned);
}

static cairn_status set_params(cairn_stone *stone, const recipe *old, const recipe *next)
{
    const outline *params = recipe_get(next, "params"), *before = recipe_get(old, "params");

    for (size_t i = 0; before && i < before->count; i++) {
        if (!outline_get(params, before->items[i].key))
            CM_TRY(stone_set(stone, before->items[i].key, NULL));
    }
    for (size_t i = 0; params && i < params->count; i++)
        CM_TRY(stone_set(stone, params->items[i].key, params->items[i].text));
    return CAIRN_OK;
}

static bool is_touched(const cairn_overlay *self, const plan_stone *planned)
{
    const plan_stone *old = plan_namesake(self->graph, planned);

    return self->pending->rewires || !old || !recipe_equal(old->recipe, planned->recipe) ||
           plan_params_differ(old, planned);
}

/* It is relinked first, since a body that is retired may give what it holds. */
static cairn_status update_stone(cairn_overlay *self, cairn_stone *stone, const plan_stone *planned,
                                 stone_draft *draft)
{
    const plan_stone *old = plan_namesake(self->graph, planned);
    const recipe *wanted = planned->recipe;
    bool is_same = old && recipe_equal(old->recipe, wanted);

    if (self->pending->rewires) {
        stone->ended &= is_same && stone_is_source(stone);
        CM_TRY(stone_set_inputs(stone, wanted->inputs, wanted->input_count));
        CM_TRY(link_stone(self, stone, planned));
    }
    if (is_same)
        return set_params(stone, old->recipe, wanted);
    stone->sealed = false;
    return draft->recipe ? stone_redefine(stone, draft) : CAIRN_OK;
}

static cairn_status build_stone(cairn_overlay *self, size_t index)
{
    change *next = self->pending;
    const plan_stone *planned = &next->graph->stones[index];
    stone_draft *draft = &next->drafts[index];
    cairn_stone *stone;

    CM_TRY(stand_in_find(self->node, planned->identity, planned->name, &stone));
    if (!stand_in_of(stone))
        return is_touched(self, planned) ? update_stone(self, stone, planned, draft) : CAIRN_OK;
    if (!draft->recipe)
        return CAIRN_OK;
    CM_TRY(raise_stone(self, stone, planned, draft));
    if (next->spent[index])
        stone->kind->stop(stone);
    else if (stone->recipe->resuming && stone->recipe->rereads)
        cm_say("the source \"%s\" reads its file again from the start, so events will be repeated",
               stone->name);
    return pause_for(next, stone);
}

void member_note_leftovers(cairn_stone *stone)
{
    size_t count = 0;

    for (size_t i = 0; stone->recipe && i < stone->recipe->takes.count; i++)
        count += cairn_queue_length(stone, i);
    if (count)
        cm_say("the multiqueue \"%s\" ends with %zu events that its snippet has not discarded",
               stone->name, count);
}

/* The overlay has drained, so no lane has an event; and what they know of ends no longer holds. */
static void take_down(cairn_overlay *self, const plan_graph *graph)
{
    CM_ARRAY(cairn_stone *) doomed = {0};

    cm_list_each (at, &self->node->stones) {
        cairn_stone *stone = CM_OWNER(at, cairn_stone, in_node);
        const char *name = stand_in_of(stone) ? stand_in_of(stone)->label : stone->name;

        if ((stone->owner || (name && !cm_map_get_name(&graph->stones_by_name, name))) &&
            CM_PUSH(&doomed, stone) == CAIRN_OK)
            stone_hold(stone);
    }
    for (size_t i = 0; i < doomed.count; i++) {
        doomed.at[i]->sealed = doomed.at[i]->gated;
        member_note_leftovers(doomed.at[i]);
        stone_destroy(doomed.at[i]);
        stone_release(doomed.at[i]);
    }
    free(doomed.at);
}

static void note_failure(cairn_overlay *self, const plan_stone *planned, cairn_status status)
{
    cairn_stone *stone = cm_map_get(&self->node->identities, planned->identity);

    if (status != CAIRN_OK && stone)
        stone_break(stone, cm_fail(status, "the stone \"%s\" cannot start: %s", planned->name,
                                   cairn_last_error()));
}

void change_commit(cairn_overlay *self)
{
    static const bool never = false;
    const bool *given_up = cm_loop_stand_by(&never);
    change *next = self->pending;
    plan_graph *graph = next->graph;
    const plan_stone *end = graph->stones + graph->stone_count;

    for (size_t i = 0; i < graph->stone_count; i++) {
        if (next->drafts[i].recipe && writes_outside(&graph->stones[i]))
            sink_record_beginning(self->directory, &graph->stones[i]);
    }
    cm_loop_lock(node_loop(self->node));
    for (const plan_stone *planned = graph->stones; planned < end; planned++) {
        cairn_stone *stone = member_stone(self, planned);

        if (stone && is_touched(self, planned))
            note_failure(self, planned, pause_for(next, stone));
    }
    if (next->rewires)
        take_down(self, graph);
    self->node->version = next->version;
    for (const plan_stone *planned = graph->stones; planned < end; planned++) {
        if (member_has(self, planned))
            note_failure(self, planned, build_stone(self, (size_t)(planned - graph->stones)));
    }
    next->graph = self->graph;
    next->committed = true;
    self->graph = graph;
    self->version = next->version;
    self->finished = 0;
    self->done = false;
    cm_loop_unlock(node_loop(self->node));
    cm_loop_stand_by(given_up);
}

void change_end(cairn_overlay *self)
{
    change *ended = self->pending;
    cairn_node *node = self->node;

    cm_loop_lock(node_loop(node));
    if (ended->rewires) {
        node->loosened = false;
        node->drainers--;
        cm_list_each (at, &node->stones) {
            cairn_stone *stone = CM_OWNER(at, cairn_stone, in_node);

            stone->bottomless = stone->gated = false;
            stone_schedule(stone);
        }
    }
    for (size_t i = 0; i < ended->paused.count; i++)
        stone_resume(ended->paused.at[i]);
    for (size_t i = 0; i < ended->draft_count; i++)
        draft_clear(&ended->drafts[i]);
    node_stir(node);
    cm_loop_unlock(node_loop(node));
    plan_graph_free(ended->graph);
    free(ended->paused.at);
    free(ended->drafts);
    free(ended->spent);
    free(ended);
    self->pending = NULL;
}

void member_rebuild(cairn_overlay *self, const plan_stone *planned)
{
    stone_draft draft = {0};
    cairn_status status = draft_planned(self->directory, planned, true, &draft);
    cairn_stone *stone;

    cm_loop_lock(node_loop(self->node));
    if (status == CAIRN_OK)
        status = stand_in_find(self->node, planned->identity, planned->name, &stone);
    if (status == CAIRN_OK && stand_in_of(stone))
        status = raise_stone(self, stone, planned, &draft);
    note_failure(self, planned, status);
    draft_clear(&draft);
    cm_loop_unlock(node_loop(self->node));
}

void member_stop_sources(cairn_overlay *self, bool only_the_programs)
{
    for (size_t i = 0; i < self->graph->stone_count; i++) {
        cairn_stone *stone = member_stone(self, &self->graph->stones[i]);

        if (stone && !only_the_programs)
            stone_thaw(stone);
        if (stone && stone->kind->stop && !stone->ended &&
            (!only_the_programs || stone->recipe->needs_program || stone->recipe->endless))
            stone->kind->stop(stone);
    }
}
