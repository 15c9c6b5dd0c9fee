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

static cairn_status draft_stone(const plan_stone *planned, bool resuming, stone_draft *draft)
{
    const recipe *checked = planned->recipe;
    recipe *from;

    CM_TRY(recipe_create(planned->name, &checked->definition, checked->scope, checked->inputs,
                         checked->input_count, &from));
    from->resuming = resuming;
    return draft_make(from, draft);
}

/* A sink that is to write what an earlier one of this run has written goes on after that. */
static bool resumes(const cairn_overlay *self, const plan_stone *old, const plan_stone *planned)
{
    node_card card;

    return old && old->recipe->maker == planned->recipe->maker &&
           outline_equal(old->recipe->main, planned->recipe->main) &&
           member_look(self->directory, old->node->name, &card) == CAIRN_OK &&
           card.state != CAIRN_NODE_ABSENT;
}

cairn_status change_prepare(cairn_overlay *self, plan_graph *graph, uint64_t version, bool resuming)
{
    change *next = calloc(1, sizeof *next);
    cairn_status status = CAIRN_OK;

    if (!next || !(next->drafts = calloc(graph->stone_count + 1, sizeof(stone_draft)))) {
        free(next);
        plan_graph_free(graph);
        return cm_fail_memory();
    }
    next->graph = graph;
    next->version = version;
    next->draft_count = graph->stone_count;
    self->pending = next;
    for (size_t i = 0; i < graph->stone_count && status == CAIRN_OK; i++) {
        const plan_stone *planned = &graph->stones[i], *old = plan_namesake(self->graph, planned);

        if (member_has(self, planned) &&
            !(old && member_has(self, old) && recipe_equal(old->recipe, planned->recipe)))
            status =
                draft_stone(planned, resuming || resumes(self, old, planned), &next->drafts[i]);
    }
    if (status == CAIRN_OK)
        return CAIRN_OK;

    cm_fault why = {0};

    cm_fault_keep(&why, status);
    change_end(self);
    return cm_fault_hand_over(&why);
}

/* The stone stays paused until the change ends. */
static cairn_status pause_for(change *next, cairn_stone *stone)
{
    CM_TRY(CM_PUSH(&next->paused, stone));
    return stone_pause(stone, __builtin_inf());
}

static bool is_source(const cairn_stone *stone)
{
    return stone->recipe && stone->recipe->maker->source;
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

        if (stone && is_source(stone))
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
    const outline *params = recipe_get(next, "params");

    for (size_t i = 0; params && i < params->count; i++) {
        const outline *item = &params->items[i];
        const outline *before = outline_get(recipe_get(old, "params"), item->key);

        if (!before || !outline_equal(before, item))
            CM_TRY(stone_set(stone, item->key, item->text));
    }
    return CAIRN_OK;
}

static cairn_status update_stone(cairn_overlay *self, const plan_stone *planned, stone_draft *draft)
{
    change *next = self->pending;
    const plan_stone *old = plan_namesake(self->graph, planned);
    const recipe *wanted = planned->recipe;
    bool is_same = old && recipe_equal(old->recipe, wanted);
    cairn_stone *stone;

    CM_TRY(stand_in_find(self->node, planned->identity, planned->name, &stone));
    if (stand_in_of(stone))
        return draft->recipe ? raise_stone(self, stone, planned, draft) : CAIRN_OK;
    if (is_same && !next->rewires && !plan_params_differ(old, planned))
        return CAIRN_OK;
    CM_TRY(pause_for(next, stone));
    if (next->rewires) {
        stone->ended &= is_same && is_source(stone);
        CM_TRY(stone_set_inputs(stone, wanted->inputs, wanted->input_count));
    }
    if (is_same) {
        CM_TRY(set_params(stone, old->recipe, wanted));
    } else if (draft->recipe) {
        CM_TRY(stone_redefine(stone, draft));
        stone->sealed = false;
    }
    return next->rewires ? link_stone(self, stone, planned) : CAIRN_OK;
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

    cm_loop_lock(node_loop(self->node));
    if (next->rewires)
        take_down(self, graph);
    for (size_t i = 0; i < graph->stone_count; i++) {
        const plan_stone *planned = &graph->stones[i];

        if (!member_has(self, planned))
            continue;

        bool is_new = !member_stone(self, planned);

        note_failure(self, planned, update_stone(self, planned, &next->drafts[i]));
        if (is_new && member_stone(self, planned))
            note_failure(self, planned, pause_for(next, member_stone(self, planned)));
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
    }
    for (size_t i = 0; i < ended->paused.count; i++) {
        cairn_stone *stone = ended->paused.at[i];

        if (ended->committed && ended->rewires && stone->ended)
            stone_announce_end(stone);
        stone_resume(stone);
    }
    for (size_t i = 0; i < ended->draft_count; i++)
        draft_clear(&ended->drafts[i]);
    node_stir(node);
    cm_loop_unlock(node_loop(node));
    plan_graph_free(ended->graph);
    free(ended->paused.at);
    free(ended->drafts);
    free(ended);
    self->pending = NULL;
}

void member_rebuild(cairn_overlay *self, const plan_stone *planned)
{
    stone_draft draft = {0};
    cairn_status status = draft_stone(planned, true, &draft);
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

static void feel(cairn_stone *stone, pulse *out)
{
    out->activity += stone->events_done + stone->events_out;
    if (is_source(stone) && stone->pauses ? !stone->busy : stone_settle(stone))
        return;
    if (out->idle || stone->first)
        stone_describe_delay(stone, out->why, sizeof out->why);
    out->idle = false;
}

static void feel_cycle(cairn_overlay *self, size_t cycle, pulse *out)
{
    for (size_t i = 0; i < self->graph->stone_count; i++) {
        cairn_stone *stone = member_stone(self, &self->graph->stones[i]);

        if (!stone || self->graph->stones[i].cycle != cycle)
            continue;
        out->idle &= stone_inputs_ended(stone) && !self->pending;
        feel(stone, out);
        for (size_t k = 0; k <= stone->outputs.count; k++) {
            const cairn_stone *output =
                k < stone->outputs.count ? stone->outputs.at[k] : stone->errors;
            cairn_stone *lane = output ? stand_in_lane(output, stone->identity) : NULL;

            if (lane)
                feel(lane, out);
        }
    }
}

void member_pulse(cairn_overlay *self, uint64_t cycle, pulse *out)
{
    *out = (pulse){.idle = true};
    for (size_t i = 0; cycle && i < self->graph->stone_count; i++) {
        if (self->graph->stones[i].identity == cycle)
            feel_cycle(self, self->graph->stones[i].cycle, out);
    }
    if (cycle)
        return;
    cm_list_each (at, &self->node->stones)
        feel(CM_OWNER(at, cairn_stone, in_node), out);
}
