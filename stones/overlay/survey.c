#include "stones/overlay/survey.h"

cairn_status survey_open(survey *self, const char *name, const char *settings)
{
    *self = (survey){.name = name};
    CM_TRY(node_open_for_calls(settings, &self->node));
    return directory_open(name, &self->node->settings, &self->directory);
}

cairn_status survey_lock(survey *self, bool create, double timeout)
{
    const char *contact;

    CM_TRY(cairn_node_contact(self->node, &contact));
    return directory_lock(self->directory, contact, create, timeout);
}

static void forget(survey *self)
{
    if (self->callers) {
        cm_loop_lock(node_loop(self->node));
        for (size_t i = 0; i < self->graph->node_count; i++)
            caller_close(self->callers[i]);
        cm_loop_unlock(node_loop(self->node));
    }
    free(self->callers);
    free(self->cards);
    plan_graph_free(self->graph);
    cairn_plan_free(self->plan);
    *self = (survey){self->name, self->node, .directory = self->directory};
}

cairn_status survey_read_plan(survey *self)
{
    parcel stored;

    forget(self);

    cairn_status status = directory_read_plan(self->directory, &stored, &self->version);

    if (status == CAIRN_OK && !(self->plan = plan_take(&stored)))
        status = parcel_status(&stored);
    parcel_clear(&stored);
    return status;
}

cairn_status survey_take(survey *self)
{
    bool is_running = false;

    CM_TRY(survey_read_plan(self));
    CM_TRY(plan_resolve(self->plan, NULL, &self->graph));
    self->cards = calloc(self->graph->node_count, sizeof *self->cards);
    if (!self->cards)
        return cm_fail_memory();
    for (size_t i = 0; i < self->graph->node_count; i++) {
        CM_TRY(member_look(self->directory, self->graph->nodes[i].name, &self->cards[i]));
        is_running |= self->cards[i].state == CAIRN_NODE_RUNNING;
    }
    return is_running ? CAIRN_OK
                      : cm_fail(CAIRN_NOT_FOUND, "the overlay %s is not running", self->name);
}

cairn_status survey_call(survey *self)
{
    cairn_status status = CAIRN_OK;

    self->callers = calloc(self->graph->node_count, sizeof(caller *));
    if (!self->callers)
        return cm_fail_memory();
    cm_loop_lock(node_loop(self->node));
    for (size_t i = 0; i < self->graph->node_count && status == CAIRN_OK; i++) {
        if (self->cards[i].state == CAIRN_NODE_RUNNING &&
            (status = caller_open(self->node, self->cards[i].contact, &self->callers[i])) !=
                CAIRN_OK)
            cm_set_error("cannot reach the node \"%s\": %s", self->graph->nodes[i].name,
                         cairn_last_error());
    }
    return cm_loop_return(node_loop(self->node), status);
}

cairn_status survey_close(survey *self, cairn_status status)
{
    cm_fault outcome = {0};

    cm_fault_keep(&outcome, status);
    forget(self);
    directory_close(self->directory);
    if (self->node)
        node_close(self->node);
    return cm_fault_hand_over(&outcome);
}

const node_card *survey_card(const survey *self, const char *node)
{
    const plan_node *found = cm_map_get_name(&self->graph->nodes_by_name, node);

    return found ? &self->cards[found - self->graph->nodes] : NULL;
}

caller *survey_caller(const survey *self, const plan_node *node)
{
    return self->callers[node - self->graph->nodes];
}
