/* Joining an overlay as one of its nodes, and leaving it. */
#include "cm/base/log.h"
#include "cm/base/spelling.h"
#include "cm/base/thread.h"
#include "stones/control.h"
#include "stones/overlay/survey.h"

#include <stdio.h>

#define LEAVING_LIMIT 60.0 /* seconds that a node waits for the lock, to remove the directory */

typedef struct joining {
    survey all;
    const char *node;
    const cairn_overlay_spec *spec;
    cairn_overlay *member;
    bool starts_run;
    node_card before; /* of the process that it replaces */
} joining;

static void free_member(cairn_overlay *self)
{
    neighbours_free(self);
    plan_graph_free(self->graph);
    directory_close(self->directory);
    pthread_mutex_destroy(&self->mutex);
    free((char *)self->keeper.name);
    free(self->lent.at);
    free(self);
}

static cairn_status find_node(const joining *self, const plan_graph *graph, const plan_node **node)
{
    cm_guess guess = {.typed = self->node};
    char hint[96];

    if (!self->node && graph->node_count != 1)
        return cm_fail(CAIRN_INVALID, "%s has %zu nodes, so say which this is", self->all.name,
                       graph->node_count);
    *node = self->node ? cm_map_get_name(&graph->nodes_by_name, self->node) : graph->nodes;
    if (*node)
        return CAIRN_OK;
    for (size_t i = 0; graph->nodes && i < graph->node_count; i++)
        cm_guess_consider(&guess, graph->nodes[i].name, strlen(graph->nodes[i].name));
    return cm_fail(CAIRN_NOT_FOUND, "%s%s has no node \"%s\"%s",
                   self->starts_run ? "" : "as it is running, ", self->all.name, self->node,
                   cm_guess_hint(&guess, hint));
}

static cairn_status need_vacancy(joining *self, const char *node)
{
    if (!self->starts_run)
        CM_TRY(member_look(self->all.directory, node, &self->before));
    if (self->before.state == CAIRN_NODE_RUNNING)
        return cm_fail(CAIRN_IN_USE,
                       "the node \"%s\" of %s is running already, as process %lld on %s", node,
                       self->all.name, (long long)self->before.pid, self->before.host);
    if (self->before.state == CAIRN_NODE_LEFT)
        return cm_fail(CAIRN_IN_USE,
                       "the node \"%s\" has ended its part in this run of %s, which goes on", node,
                       self->all.name);
    return CAIRN_OK;
}

static cairn_status open_node(joining *self, const plan_node *planned)
{
    cairn_overlay *member = self->member;
    cm_settings settings;

    member->keeper = (node_keeper){strdup(planned->name), member_serve, member_part};
    if (!member->keeper.name)
        return cm_fail_memory();
    CM_TRY(cm_settings_read(planned->settings, &settings));
    CM_TRY(cm_settings_apply(self->spec->settings, &settings));
    settings.node.progress = CM_PROGRESS_THREAD;
    CM_TRY(node_open(&settings, &member->node));
    cm_loop_lock(node_loop(member->node));
    node_loop(member->node)->has_onlookers = true;
    member->node->keeper = &member->keeper;
    member->node->host = member->host;
    return cm_loop_return(node_loop(member->node), CAIRN_OK);
}

static cairn_status prepare(joining *self, const cairn_plan *plan)
{
    const plan_node *planned = NULL;
    plan_graph *graph;

    CM_TRY(plan_resolve(plan, self->member->host, &graph));

    cairn_status status = find_node(self, graph, &planned);

    if (status == CAIRN_OK)
        status = need_vacancy(self, planned->name);
    if (status == CAIRN_OK)
        status = open_node(self, planned);
    if (status == CAIRN_OK)
        return change_prepare(self->member, graph, self->starts_run ? 1 : self->all.version,
                              self->before.state == CAIRN_NODE_FAILED);
    plan_graph_free(graph);
    return status;
}

static cairn_status start_run(joining *self)
{
    const cairn_plan *plan = self->spec->plan;
    parcel stored = {0};

    if (self->spec->running_only)
        return cm_fail(CAIRN_NOT_FOUND, "the overlay %s is not running", self->all.name);
    if (!plan)
        CM_TRY(cairn_plan_read(self->all.name, &self->all.plan));
    plan = plan ? plan : self->all.plan;
    self->member->starts_run = true;
    CM_TRY(prepare(self, plan));
    CM_TRY(directory_reset(self->all.directory));
    plan_put(&stored, plan);

    cairn_status status = directory_write_plan(self->all.directory, &stored, 1);

    parcel_clear(&stored);
    return status;
}

static cairn_status join_run(joining *self)
{
    CM_TRY(survey_read_plan(&self->all));
    if (self->all.version == 1 && self->spec->plan && !plan_equal(self->spec->plan, self->all.plan))
        cm_say("%s is running with another plan, which this node takes; deploy this one to change "
               "that",
               self->all.name);
    return prepare(self, self->all.plan);
}

static cairn_status begin(joining *self)
{
    cairn_overlay *member = self->member;
    const char *contact;

    CM_TRY(cairn_node_contact(member->node, &contact));
    CM_TRY(directory_claim(member->directory, member->keeper.name, contact));
    change_commit(member);
    member->stopping = directory_is_stopping(member->directory);
    cm_loop_lock(node_loop(member->node));
    if (member->stopping)
        member_stop_sources(member, false);
    cm_loop_unlock(node_loop(member->node));
    if (!cm_thread_start(&member->thread, member_keep, member))
        return cm_fail_errno("cannot start a thread");
    return CAIRN_OK;
}

static bool run_goes_on(joining *self)
{
    node_card card;

    return directory_has_running_node(self->all.directory) ||
           (self->spec->resume && self->node &&
            member_look(self->all.directory, self->node, &card) == CAIRN_OK &&
            card.state == CAIRN_NODE_FAILED);
}

static cairn_status join(joining *self)
{
    cairn_overlay *member = self->member;
    cm_fault outcome = {0};

    CM_TRY(survey_lock(&self->all, !self->spec->running_only, CAIRN_WAIT));
    self->starts_run = !run_goes_on(self);
    member->directory = self->all.directory;
    pthread_mutex_lock(&member->mutex);
    cm_fault_keep(&outcome, self->starts_run ? start_run(self) : join_run(self));
    if (outcome.status == CAIRN_OK)
        cm_fault_keep(&outcome, begin(self));
    if (member->pending)
        change_end(member);
    pthread_mutex_unlock(&member->mutex);
    if (outcome.status != CAIRN_OK && self->starts_run)
        directory_remove(member->directory);
    directory_unlock(member->directory);
    self->all.directory = NULL;
    return cm_fault_hand_over(&outcome);
}

cairn_status cairn_overlay_join(const char *name, const char *node, const cairn_overlay_spec *spec,
                                cairn_overlay **overlay)
{
    static const cairn_overlay_spec defaults = {0};
    joining self = {.node = node, .spec = spec ? spec : &defaults};
    cm_fault outcome = {0};

    CM_NEED(name && overlay);
    *overlay = NULL;
    self.member = malloc(sizeof *self.member);
    if (!self.member)
        return cm_fail_memory();
    *self.member = (cairn_overlay){.host = self.spec->host,
                                   .on_node = self.spec->on_node,
                                   .arg = self.spec->arg,
                                   .mutex = PTHREAD_MUTEX_INITIALIZER};

    cairn_status status = survey_open(&self.all, name, self.spec->settings);

    cm_fault_keep(&outcome, survey_close(&self.all, status == CAIRN_OK ? join(&self) : status));
    if (outcome.status == CAIRN_OK) {
        *overlay = self.member;
        return CAIRN_OK;
    }
    if (self.member->node)
        node_close(self.member->node);
    free_member(self.member);
    return cm_fault_hand_over(&outcome);
}

static cairn_status find_source(cairn_overlay *self, const char *name, cairn_stone **stone)
{
    const recipe *from = stone_find(self->node, name, stone) == CAIRN_OK ? (*stone)->recipe : NULL;

    if (!*stone)
        return cm_fail(CAIRN_NOT_FOUND, "this is the node \"%s\", and %s", self->keeper.name,
                       cairn_last_error());
    if (!from || !from->maker->source || !from->needs_program)
        return cm_fail(CAIRN_INVALID, "the stone \"%s\" is not defined with \"source\"", name);
    return CAIRN_OK;
}

static cairn_status lend(cairn_overlay *self, const char *name, cairn_stone **stone,
                         const cairn_type **type)
{
    CM_TRY(find_source(self, name, stone));
    if (type)
        CM_TRY(node_intern(self->node, (*stone)->recipe->gives.at[0], type));
    for (size_t i = 0; i < self->lent.count; i++) {
        if (self->lent.at[i] == *stone)
            return CAIRN_OK;
    }
    CM_TRY(CM_PUSH(&self->lent, *stone));
    stone_hold(*stone);
    return CAIRN_OK;
}

cairn_status cairn_overlay_source(cairn_overlay *overlay, const char *name, cairn_stone **stone,
                                  const cairn_type **type)
{
    CM_NEED(overlay && name && stone);
    CM_TRY(cm_loop_enter(node_loop(overlay->node)));
    return cm_loop_return(node_loop(overlay->node), lend(overlay, name, stone, type));
}

cairn_status cairn_overlay_end(cairn_overlay *overlay, const char *source)
{
    cairn_stone *stone;

    CM_NEED(overlay && source);
    CM_TRY(cm_loop_enter(node_loop(overlay->node)));

    cairn_status status = find_source(overlay, source, &stone);

    if (status == CAIRN_OK)
        stone->kind->stop(stone);
    return cm_loop_return(node_loop(overlay->node), status);
}

static cairn_status need_own_thread(const cairn_overlay *self)
{
    CM_TRY(cm_loop_check_owner(node_loop(self->node)));
    if (stone_acting(self->node) || pthread_equal(self->thread, pthread_self()))
        return cm_fail(CAIRN_INVALID, "a handler or a callback cannot wait for its own overlay");
    return CAIRN_OK;
}

/* An overlay may well run for ever, so it is the keeper that says when something is amiss. */
cairn_status cairn_overlay_wait(cairn_overlay *overlay, double timeout)
{
    CM_NEED(overlay);
    CM_TRY(need_own_thread(overlay));

    cm_loop *loop = node_loop(overlay->node);
    deadline limit = deadline_in(overlay->node, timeout);
    cm_wait wait = {.interruptible = true, .start = cm_now()};

    cm_loop_lock(loop);
    while (!overlay->over && !wait.interrupted && cm_now() < limit.due) {
        cm_loop_await(loop, &overlay->ended, CM_MIN(limit.due, cm_wait_next_check(&wait)));
        cm_wait_check(loop, &wait);
    }
    return cm_loop_return(
        loop, overlay->over ? CAIRN_OK : cm_fail(CAIRN_TIMED_OUT, "the overlay is still running"));
}

static bool is_done(void *member)
{
    return ((const cairn_overlay *)member)->done;
}

static void describe(void *member, char *out, size_t size)
{
    cairn_node *node = ((cairn_overlay *)member)->node;

    if (!node_is_drained(node)) {
        node_describe_drain(node, out, size);
        return;
    }
    snprintf(out, size, "the stones of this node to end");
    cm_list_each (at, &node->stones) {
        const cairn_stone *stone = CM_OWNER(at, cairn_stone, in_node);

        for (size_t i = 0; i < stone->inputs.count && !stone->ended; i++) {
            if (!stone->inputs.at[i].ended) {
                snprintf(out, size, "the stone \"%s\", which feeds \"%s\", to end",
                         stone->inputs.at[i].name, stone->name);
                return;
            }
        }
    }
}

/* Returns with the keeper gone. A deployment may begin until the last moment, and undo an end. */
static cairn_status await_end(cairn_overlay *self)
{
    static const bool never = false;
    const bool *given_up = cm_loop_stand_by(&never);
    deadline limit = deadline_in(self->node, CAIRN_WAIT);
    cm_loop *loop = node_loop(self->node);
    cm_fault outcome = {0};

    for (bool leaves = false; !leaves;) {
        pthread_mutex_lock(&self->mutex);
        cm_loop_lock(loop);
        self->done &= !self->pending;
        leaves = self->dismissed = self->done || outcome.status != CAIRN_OK;
        member_stop_sources(self, true);
        node_stir(self->node);
        pthread_mutex_unlock(&self->mutex);
        if (!leaves)
            cm_fault_keep(&outcome,
                          node_wait(self->node, is_done, describe, self, deadline_left(limit)));
        cm_loop_unlock(loop);
    }
    cm_loop_stand_by(given_up);
    pthread_join(self->thread, NULL);
    return cm_fault_hand_over(&outcome);
}

/* A node that has not ended is left to count as failed. The last to go removes the directory. */
static void sign_out(cairn_overlay *self, const char *contact)
{
    if (!cm_map_get_name(&self->graph->nodes_by_name, self->keeper.name))
        directory_mark_done(self->directory, 0);
    if (directory_mark_left(self->directory) != CAIRN_OK ||
        directory_lock(self->directory, contact, false, LEAVING_LIMIT) != CAIRN_OK)
        return;
    if (!directory_has_running_node(self->directory))
        directory_remove(self->directory);
    directory_unlock(self->directory);
}

cairn_status cairn_overlay_leave(cairn_overlay *overlay)
{
    cm_fault outcome = {0};

    if (!overlay || cm_loop_check_owner(node_loop(overlay->node)) != CAIRN_OK)
        return CAIRN_OK;
    CM_TRY(need_own_thread(overlay));
    cm_fault_keep(&outcome, await_end(overlay));

    bool has_ended = outcome.status == CAIRN_OK;

    if (has_ended)
        sign_out(overlay, overlay->node->manager.contact);
    cm_loop_lock(node_loop(overlay->node));
    for (size_t i = 0; i < overlay->lent.count; i++)
        stone_release(overlay->lent.at[i]);
    cm_list_each (at, &overlay->node->stones)
        member_note_leftovers(CM_OWNER(at, cairn_stone, in_node));
    if (!has_ended)
        overlay->node->settings.timeout = 0;
    uint64_t lost = node_loop(overlay->node)->counters.events_undeliverable;

    cm_loop_unlock(node_loop(overlay->node));

    cairn_status status = cairn_node_close(overlay->node);

    if (status != CAIRN_OK && lost > 1)
        cm_set_error("up to %llu events were undeliverable; the first: %s",
                     (unsigned long long)lost, cairn_last_error());
    cm_fault_keep(&outcome, status);
    free_member(overlay);
    return cm_fault_hand_over(&outcome);
}
