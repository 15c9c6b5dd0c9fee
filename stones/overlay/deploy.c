/* Leading the nodes of an overlay from one plan to the next.
 *
 * Every node compiles its part. If links or types change, the sources pause and the overlay drains.
 * Stones move. Writing the plan is the moment of no return: before it a failure undoes all but
 * a flush, and after it every node commits, even if this process dies. */
#include "cm/base/log.h"
#include "stones/control.h"
#include "stones/overlay/difference.h"
#include "stones/overlay/far.h"

#include <stdio.h>

#define GRACE 2.0 /* seconds beyond the timeout, for answers and for tidying up */
#define LONGEST_PAUSE (50 * CM_MILLISECOND)

typedef struct deployment {
    survey all;
    const cairn_plan *plan;
    plan_graph *next;
    deadline limit;
    cairn_change_visitor *changed;
    void *arg;
} deployment;

static cairn_status blame(const plan_node *node, cairn_status status)
{
    return status == CAIRN_OK
               ? CAIRN_OK
               : cm_fail(status, "on the node \"%s\": %s", node->name, cairn_last_error());
}

/* Asks every running node at once, and hears them all. */
static cairn_status take_step(deployment *self, step what, double timeout)
{
    const survey *all = &self->all;
    deadline limit = deadline_in(all->node, timeout);
    cm_fault outcome = {0};

    for (size_t i = 0; i < all->graph->node_count; i++) {
        parcel asked = {0};

        if (!all->callers[i])
            continue;
        parcel_put_number(&asked, what);
        if (what == STEP_PREPARE) {
            parcel_put_number(&asked, all->version + 1);
            plan_put(&asked, self->plan);
        }
        cm_fault_keep(&outcome, blame(&all->graph->nodes[i],
                                      caller_send(all->callers[i], VERB_KEEPER, &asked, timeout)));
    }
    for (size_t i = 0; i < all->graph->node_count; i++) {
        if (all->callers[i])
            cm_fault_keep(&outcome,
                          blame(&all->graph->nodes[i],
                                caller_await(all->callers[i], NULL, deadline_left(limit))));
    }
    return cm_fault_hand_over(&outcome);
}

static cairn_status move_stones(deployment *self)
{
    const survey *all = &self->all;

    for (size_t i = 0; i < self->next->stone_count; i++) {
        const plan_stone *stone = &self->next->stones[i], *old = plan_namesake(all->graph, stone);
        parcel asked = {0};

        if (!difference_moves(all, old, stone))
            continue;
        parcel_put_number(&asked, STEP_MOVE);
        parcel_put_text(&asked, stone->name);
        parcel_put_text(&asked, survey_card(all, stone->node->name)->contact);

        cairn_status status = caller_ask(survey_caller(all, old->node), VERB_KEEPER, &asked, NULL,
                                         deadline_left(self->limit));

        if (status != CAIRN_OK)
            return cm_fail(status, "cannot move \"%s\" to \"%s\": %s", stone->name,
                           stone->node->name, cairn_last_error());
    }
    return CAIRN_OK;
}

static bool never(void *unused)
{
    (void)unused;
    return false;
}

static cairn_status drain(deployment *self, uint64_t of)
{
    const survey *all = &self->all;
    cm_time start = cm_now();
    bool has_spoken = false;

    for (pulse before = {0};;) {
        pulse felt = {.idle = true, .why = "the overlay to go quiet"};

        CM_TRY(pulse_take(all->callers, all->graph->node_count, of,
                          deadline_left(self->limit) + GRACE, &felt));
        if (felt.idle && before.idle && felt.activity == before.activity)
            return CAIRN_OK;
        if (deadline_left(self->limit) == 0 && (!felt.idle || before.idle))
            return cm_fail(
                CAIRN_TIMED_OUT,
                "this change needs the overlay to drain, and it is still waiting for %s; "
                "nothing has changed",
                felt.why);
        if (!has_spoken && (has_spoken = cm_now() - start >= all->node->settings.patience))
            cm_say("the overlay is to drain first, and is waiting for %s", felt.why);
        if (!felt.idle)
            cm_loop_pause(node_loop(all->node), never, NULL,
                          CM_MIN((cm_now() - start) / 4, LONGEST_PAUSE));
        before = felt;
    }
}

/* What a stone holds back must come out while the stones that take it are still there. */
static bool needs_flush(const plan_stone *old, const plan_stone *next)
{
    const recipe_types *gave = &old->recipe->gives, *gives = next ? &next->recipe->gives : NULL;

    if (!old->recipe->kind->finish || old->recipe->maker->source)
        return false;
    return !next || (old->recipe->maker->flushes &&
                     !(gives->count == 1 && gives->at[0] && gives->at[0]->id == gave->at[0]->id));
}

static bool any_needs_flush(const deployment *self)
{
    const plan_graph *old = self->all.graph;

    for (const plan_stone *stone = old->stones; stone < old->stones + old->stone_count; stone++) {
        if (needs_flush(stone, plan_namesake(self->next, stone)) && !stone->recipe->maker->sink &&
            survey_caller(&self->all, stone->node))
            return true;
    }
    return false;
}

/* What has been flushed cannot be taken back, so from here on the deployment does not time out. */
static cairn_status flush_stones(deployment *self)
{
    const survey *all = &self->all;

    for (size_t i = 0; i < all->graph->stone_count; i++) {
        const plan_stone *old = &all->graph->stones[i], *next = plan_namesake(self->next, old);
        const plan_node *node = old->node;
        parcel asked = {0};

        if (next && difference_moves(all, old, next))
            node = cm_map_get_name(&all->graph->nodes_by_name, next->node->name);
        if (!needs_flush(old, next) || !survey_caller(all, node))
            continue;
        if (!old->recipe->maker->sink)
            self->limit.due = CM_FOREVER;
        request_put_stone(&asked, old->name, 0);
        CM_TRY(blame(node, caller_ask(survey_caller(all, node), VERB_FLUSH, &asked, NULL,
                                      deadline_left(self->limit))));
        CM_TRY(drain(self, PULSE_ALL));
    }
    return CAIRN_OK;
}

/* What is flushed must be able to get through. */
static cairn_status need_all_running(const deployment *self)
{
    const plan_graph *old = self->all.graph;

    for (const plan_stone *stone = old->stones; stone < old->stones + old->stone_count; stone++) {
        cairn_node_state state = survey_card(&self->all, stone->node->name)->state;

        if (state != CAIRN_NODE_RUNNING && state != CAIRN_NODE_LEFT &&
            !stone->recipe->maker->source && plan_namesake(self->next, stone))
            return cm_fail(
                CAIRN_UNREACHABLE,
                "this change flushes a window or a join, so the node \"%s\" must be running",
                stone->node->name);
    }
    return CAIRN_OK;
}

static cairn_status approach(deployment *self)
{
    bool rewires = difference_rewires(self->all.graph, self->next);
    bool flushes = rewires && any_needs_flush(self);
    parcel stored = {0};

    if (flushes)
        CM_TRY(need_all_running(self));
    CM_TRY(take_step(self, STEP_PREPARE, deadline_left(self->limit)));
    if (rewires) {
        CM_TRY(take_step(self, STEP_HOLD, deadline_left(self->limit)));
        CM_TRY(drain(self, flushes ? PULSE_ALL_THAWED : PULSE_ALL));
    }
    CM_TRY(move_stones(self));
    if (rewires) {
        CM_TRY(drain(self, PULSE_ALL));
        CM_TRY(flush_stones(self));
    }
    plan_put(&stored, self->plan);

    cairn_status status = directory_write_plan(self->all.directory, &stored, self->all.version + 1);

    parcel_clear(&stored);
    return status;
}

/* The directory is locked, and has been surveyed. */
static cairn_status lead(deployment *self)
{
    cm_loop *loop = node_loop(self->all.node);
    cm_fault outcome = {0};

    CM_TRY(survey_call(&self->all));
    cm_loop_lock(loop);
    cm_fault_keep(&outcome, approach(self));

    bool in_force = outcome.status == CAIRN_OK;
    cairn_status status =
        in_force ? take_step(self, STEP_COMMIT, deadline_left(self->limit) + GRACE) : CAIRN_OK;

    if (status != CAIRN_OK)
        cm_fault_keep(&outcome,
                      cm_fail(status, "the plan is in force, but has yet to take effect %s",
                              cairn_last_error()));
    take_step(self, STEP_CONCLUDE, in_force ? deadline_left(self->limit) + GRACE : GRACE);
    cm_loop_unlock(loop);
    directory_unlock(self->all.directory);
    if (in_force && self->changed)
        difference_tell(&self->all, self->next, self->changed, self->arg);
    return cm_fault_hand_over(&outcome);
}

static cairn_status look(deployment *self)
{
    CM_TRY(survey_lock(&self->all, false, deadline_left(self->limit)));
    return survey_take(&self->all);
}

/* A node that a stone is to move to, and that is not running; or NULL. */
static const plan_node *find_missing_host(const deployment *self)
{
    for (size_t i = 0; i < self->next->stone_count; i++) {
        const plan_stone *stone = &self->next->stones[i];
        const node_card *card = survey_card(&self->all, stone->node->name);

        if (difference_moves(&self->all, plan_namesake(self->all.graph, stone), stone) &&
            (!card || card->state != CAIRN_NODE_RUNNING))
            return stone->node;
    }
    return NULL;
}

/* Puts in force the plan of the survey, which has been changed in its nodes alone. */
static cairn_status deploy_nodes(deployment *self)
{
    deployment interim = *self;

    interim.plan = self->all.plan;
    CM_TRY(plan_resolve(interim.plan, NULL, &interim.next));

    cairn_status status = lead(&interim);

    self->all = interim.all;
    plan_graph_free(interim.next);
    return status;
}

/* A node can join only once it is in the plan, so new ones go into that ahead of their stones. */
static cairn_status await_hosts(deployment *self, bool *has_added)
{
    cm_time start = cm_now();
    bool has_spoken = false;

    for (const plan_node *host; (host = find_missing_host(self));) {
        uint64_t version = self->all.version;

        if (deadline_left(self->limit) == 0)
            return cm_fail(CAIRN_TIMED_OUT,
                           "the node \"%s\" is not running, so no stone can move to it",
                           host->name);
        if (!has_spoken && (has_spoken = cm_now() - start >= self->all.node->settings.patience))
            cm_say("waiting for the node \"%s\" to be started, so that stones can move to it",
                   host->name);
        if (!survey_card(&self->all, host->name)) {
            CM_TRY(cairn_plan_add_node(self->all.plan, host->name, host->settings));
            CM_TRY(deploy_nodes(self));
            *has_added = true;
            version++;
        }
        directory_unlock(self->all.directory);
        cm_loop_lock(node_loop(self->all.node));
        cm_loop_pause(node_loop(self->all.node), never, NULL, LONGEST_PAUSE);
        cm_loop_unlock(node_loop(self->all.node));
        CM_TRY(look(self));
        if (self->all.version != version) {
            *has_added = false;
            return cm_fail(CAIRN_IN_USE, "another deployment came in between");
        }
    }
    return CAIRN_OK;
}

static void withdraw_nodes(deployment *self, cairn_plan **original)
{
    directory_unlock(self->all.directory);
    self->limit = deadline_in(self->all.node, GRACE);
    if (look(self) != CAIRN_OK)
        return;
    cairn_plan_free(self->all.plan);
    self->all.plan = *original;
    *original = NULL;
    deploy_nodes(self);
}

/* A node that cannot build its stones when it comes would hold up all that feeds them. */
static cairn_status try_for_the_absent(deployment *self)
{
    for (size_t i = 0; i < self->next->stone_count; i++) {
        const plan_stone *stone = &self->next->stones[i],
                         *old = plan_namesake(self->all.graph, stone);
        const node_card *card = survey_card(&self->all, stone->node->name);
        stone_draft draft;

        if ((card && card->state == CAIRN_NODE_RUNNING) || !stone->recipe->maker->outside ||
            (old && recipe_equal(old->recipe, stone->recipe)))
            continue;

        cairn_status status = draft_planned(self->all.directory, stone, false, &draft);

        if (status != CAIRN_OK)
            return cm_fail(status,
                           "%s; if that is not so where the node \"%s\" runs, start it first",
                           cairn_last_error(), stone->node->name);
        draft_clear(&draft);
    }
    return CAIRN_OK;
}

static cairn_status deploy(deployment *self)
{
    cm_fault outcome = {0};
    bool has_added = false;
    parcel copy = {0};

    CM_TRY(plan_resolve(self->plan, NULL, &self->next));
    CM_TRY(look(self));
    if (plan_basis(self->plan) && plan_basis(self->plan) != self->all.version)
        return cm_fail(CAIRN_IN_USE, "another plan has been deployed since this one was read");
    if (plan_equal(self->plan, self->all.plan))
        return CAIRN_OK;
    CM_TRY(difference_check(&self->all, self->next));
    CM_TRY(try_for_the_absent(self));
    plan_put(&copy, self->all.plan);
    cm_fault_keep(&outcome, await_hosts(self, &has_added));

    uint64_t version = self->all.version;

    if (outcome.status == CAIRN_OK)
        cm_fault_keep(&outcome, lead(self));
    if (outcome.status != CAIRN_OK && has_added && survey_read_plan(&self->all) == CAIRN_OK &&
        self->all.version == version) {
        cairn_plan *original = plan_take(&copy);

        if (original)
            withdraw_nodes(self, &original);
        cairn_plan_free(original);
    }
    parcel_clear(&copy);
    return cm_fault_hand_over(&outcome);
}

cairn_status cairn_overlay_deploy(const char *name, const cairn_plan *plan,
                                  cairn_change_visitor *changed, void *arg, double timeout)
{
    deployment self = {.plan = plan, .changed = changed, .arg = arg};

    CM_NEED(name && plan);
    if (overlay_far_for(name))
        return overlay_far_for(name)->deploy(name, plan, changed, arg, timeout);

    cairn_status status = survey_open(&self.all, name, NULL);

    if (status == CAIRN_OK) {
        self.limit = deadline_in(self.all.node, timeout);
        status = deploy(&self);
    }
    status = survey_close(&self.all, status);
    plan_graph_free(self.next);
    return status;
}
