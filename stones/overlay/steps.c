/* What a node of an overlay does for whoever deploys, and for the other nodes. */
#include "cm/base/log.h"
#include "stones/control.h"
#include "stones/overlay/member.h"
#include "stones/remote/move.h"

#include <stdio.h>

static cairn_overlay *member_of(const node_keeper *keeper)
{
    return CM_OWNER(keeper, cairn_overlay, keeper);
}

/* Of a deployment that was undone; it needs the mutex. */
static const plan_stone *find_misplaced(cairn_overlay *self, bool only_guests)
{
    const plan_stone *found = NULL;

    cm_loop_lock(node_loop(self->node));
    for (size_t i = 0; i < self->graph->stone_count && !self->node->closing; i++) {
        const plan_stone *planned = &self->graph->stones[i];
        bool is_here = member_stone(self, planned) != NULL;

        if (member_has(self, planned) ? !is_here && !only_guests : is_here)
            found = planned;
    }
    cm_loop_unlock(node_loop(self->node));
    return found;
}

static cairn_status prepare(cairn_overlay *self, request *asked)
{
    uint64_t version = parcel_take_number(&asked->in);
    cairn_plan *plan = plan_take(&asked->in);
    plan_graph *graph = NULL;
    cairn_status status = plan ? plan_resolve(plan, self->host, &graph) : parcel_status(&asked->in);

    cairn_plan_free(plan);
    CM_TRY(status);
    pthread_mutex_lock(&self->mutex);
    const plan_stone *misplaced = find_misplaced(self, false);

    if (self->pending)
        status = cm_fail(CAIRN_IN_USE, "it has yet to finish with an earlier deployment");
    else if (misplaced)
        status =
            cm_fail(CAIRN_IN_USE,
                    "the stone \"%s\" has yet to get back to \"%s\", after a deployment that was "
                    "undone; it can once the stones that it feeds are running",
                    misplaced->name, misplaced->node->name);
    else if (self->over || self->dismissed || self->stopping)
        status = cm_fail(CAIRN_NOT_FOUND, "the overlay is ending");
    if (status == CAIRN_OK)
        status = change_prepare(self, graph, version, false);
    else
        plan_graph_free(graph);
    if (status == CAIRN_OK)
        self->pending->leader = asked->session;
    pthread_mutex_unlock(&self->mutex);
    return status;
}

/* It has no mutex, since it may wait for the keeper to find a node. */
static cairn_status move(cairn_overlay *self, const char *name, const char *contact, double timeout)
{
    cm_loop *loop = node_loop(self->node);
    cairn_stone *stone;

    if (!name || !contact)
        return cm_fail(CAIRN_CORRUPT, "a request is malformed");
    cm_loop_lock(loop);

    cairn_status status = stone_find(self->node, name, &stone);

    if (status == CAIRN_OK)
        status = stone_move(stone, contact, timeout);
    return cm_loop_return(loop, status);
}

/* A stone that came for a deployment that has failed, with its home's card. */
static bool find_stray(cairn_overlay *self, char name[CM_MAX_TARGET], node_card *home)
{
    pthread_mutex_lock(&self->mutex);

    const plan_stone *found = self->pending ? NULL : find_misplaced(self, true);

    if (found) {
        snprintf(name, CM_MAX_TARGET, "%s", found->name);
        member_look(self->directory, found->node->name, home);
    }
    pthread_mutex_unlock(&self->mutex);
    return found;
}

/* Whoever replaces its home builds it anew, so only its queue goes there. */
static void abandon(cairn_overlay *self, const char *name)
{
    cairn_stone *stone;

    cm_say("the stone \"%s\" cannot go back to its node, and loses its state: %s", name,
           cairn_last_error());
    cm_loop_lock(node_loop(self->node));
    if (stone_find(self->node, name, &stone) == CAIRN_OK) {
        if (stone_pause(stone, __builtin_inf()) == CAIRN_OK)
            stone_leave(stone, &(whereabouts){0});
        stone_resume(stone);
    }
    cm_loop_unlock(node_loop(self->node));
}

static void send_strays_home(cairn_overlay *self)
{
    const bool *given_up = cm_loop_stand_by(&self->node->closing);
    char name[CM_MAX_TARGET];
    node_card home;

    while (find_stray(self, name, &home)) {
        cairn_status status = home.state == CAIRN_NODE_RUNNING
                                  ? move(self, name, home.contact, __builtin_inf())
                                  : cm_fail(CAIRN_PEER_LOST, "that is not running");

        if (status != CAIRN_OK)
            abandon(self, name);
    }
    cm_loop_stand_by(given_up);
}

static bool is_in_force(cairn_overlay *self, uint64_t version)
{
    uint64_t stored = 0;
    parcel plan;

    directory_read_plan(self->directory, &plan, &stored);
    parcel_clear(&plan);
    return stored == version;
}

static void conclude(cairn_overlay *self, const session *leader)
{
    pthread_mutex_lock(&self->mutex);

    change *next = self->pending && self->pending->leader == leader ? self->pending : NULL;

    if (next && !next->committed && is_in_force(self, next->version))
        change_commit(self);
    if (next)
        change_end(self);
    pthread_mutex_unlock(&self->mutex);
    if (next)
        send_strays_home(self);
}

/* A leader that is only cut off may still write its plan, until it lets go of the directory. */
void member_part(const node_keeper *keeper, const session *ended)
{
    cairn_overlay *self = member_of(keeper);
    directory *own = NULL;

    pthread_mutex_lock(&self->mutex);

    bool is_undecided = self->pending && self->pending->leader == ended &&
                        !self->pending->committed && !self->dismissed;

    pthread_mutex_unlock(&self->mutex);
    if (is_undecided && directory_open_again(self->directory, &own) == CAIRN_OK)
        directory_lock(own, self->node->manager.contact, false, __builtin_inf());
    directory_close(own);
    conclude(self, ended);
}

static cairn_status advance(cairn_overlay *self, const session *leader, step what)
{
    cairn_status status = CAIRN_OK;

    pthread_mutex_lock(&self->mutex);
    if (!self->pending || self->pending->leader != leader || self->pending->committed)
        status = cm_fail(CAIRN_INVALID, "it has no deployment prepared");
    else if (what == STEP_HOLD)
        status = change_hold(self);
    else
        change_commit(self);
    pthread_mutex_unlock(&self->mutex);
    return status;
}

cairn_status member_serve(const node_keeper *keeper, request *asked)
{
    cairn_overlay *self = member_of(keeper);
    uint64_t what = parcel_take_number(&asked->in);
    const char *name;

    switch (what) {
    case STEP_STIR:
        cm_loop_lock(node_loop(self->node));
        node_stir(self->node);
        return cm_loop_return(node_loop(self->node), CAIRN_OK);
    case STEP_PULSE:
        return pulse_give(self, asked);
    case STEP_PREPARE:
        return prepare(self, asked);
    case STEP_HOLD:
    case STEP_COMMIT:
        return advance(self, asked->session, (step)what);
    case STEP_MOVE:
        name = parcel_take_text(&asked->in);
        return move(self, name, parcel_take_text(&asked->in), asked->heading.timeout);
    case STEP_CONCLUDE:
        conclude(self, asked->session);
        return CAIRN_OK;
    default:
        return cm_fail(CAIRN_UNSUPPORTED, "the far node does not know that request");
    }
}
