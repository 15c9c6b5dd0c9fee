/* What a node does for each request. */
#include "stones/bridge.h"
#include "stones/control.h"
#include "stones/define/recipe.h"
#include "stones/remote/move.h"
#include "stones/report/draft.h"

/* A request, with the stones that it has named. They are held until it has been served. */
typedef struct errand {
    request *asked;
    parcel *in;
    double timeout;
    cairn_stone *stone, *other;
} errand;

static cairn_status take_stone(errand *self, cairn_stone **stone)
{
    cairn_node *node = self->asked->node;
    const char *name = parcel_take_text(self->in);
    uint64_t identity = parcel_take_number(self->in);
    cairn_status status = CAIRN_OK;

    CM_TRY(parcel_status(self->in));
    if (!name && !identity)
        return CAIRN_OK;
    cm_loop_lock(node_loop(node));
    if (name && stone_find(node, name, stone) != CAIRN_OK)
        status = cm_fail(CAIRN_NOT_FOUND, "the far node%s", cairn_last_error() + strlen("it"));
    else if (!name && !(*stone = cm_map_get(&node->identities, identity)))
        status = cm_fail(CAIRN_NOT_FOUND, "the far node no longer has that stone");
    else
        stone_hold(*stone);
    return cm_loop_return(node_loop(node), status);
}

static cairn_status take_text(errand *self, const char **text)
{
    *text = parcel_take_text(self->in);
    return *text ? CAIRN_OK : cm_fail(CAIRN_CORRUPT, "a request is malformed");
}

static cairn_status report(errand *self)
{
    cairn_report *made;

    CM_TRY(cairn_report_node(self->asked->node, &made));
    report_put(&self->asked->out, made);
    cairn_report_free(made);
    return CAIRN_OK;
}

static cairn_status see_through(errand *self)
{
    cm_loop *loop = node_loop(self->stone->node);

    cm_loop_lock(loop);
    return cm_loop_return(loop, stone_see_through(self->stone, self->timeout));
}

static cairn_status watch(errand *self)
{
    cm_loop_lock(node_loop(self->asked->node));
    session_watch(self->asked->session);
    return cm_loop_return(node_loop(self->asked->node), CAIRN_OK);
}

static cairn_status ask_keeper(errand *self)
{
    const node_keeper *keeper = self->asked->node->keeper;

    return keeper ? keeper->serve(keeper, self->asked)
                  : cm_fail(CAIRN_NOT_FOUND, "the far node is not part of an overlay");
}

static cairn_status freeze(errand *self)
{
    return cairn_stone_freeze(self->stone, self->timeout);
}

static cairn_status thaw(errand *self)
{
    return cairn_stone_thaw(self->stone);
}

static cairn_status drain(errand *self)
{
    return cairn_stone_drain(self->stone, self->timeout);
}

static cairn_status flush(errand *self)
{
    return cairn_stone_flush(self->stone, self->timeout);
}

static cairn_status arrive(errand *self)
{
    return stone_arrive(self->asked);
}

static cairn_status rouse(errand *self)
{
    cairn_stone *stone = self->stone;
    cairn_status status = CAIRN_OK;

    cm_loop_lock(node_loop(stone->node));
    if (!stone->destroyed && stand_in_of(stone))
        status = stand_in_thaw(stone, self->timeout);
    else
        stone_thaw(stone);
    return cm_loop_return(node_loop(stone->node), status);
}

static cairn_status collect(errand *self)
{
    cairn_stone *stone = self->stone;
    cm_loop *loop = node_loop(stone->node);
    cairn_status status = cairn_stone_flush(stone, self->timeout);
    uint64_t events = 0;

    cm_loop_lock(loop);
    if (!stone->destroyed && stand_in_of(stone)) {
        status = stand_in_collect(stone, self->timeout, &events);
    } else if (status == CAIRN_OK) {
        events = stone->events_in;
        status = stone_await_delivery(stone, self->timeout);
    }
    parcel_put_number(&self->asked->out, events);
    return cm_loop_return(loop, status);
}

static cairn_status move(errand *self)
{
    cairn_stone *stone = self->stone;
    const char *contact = parcel_take_text(self->in);

    cm_loop_lock(node_loop(stone->node));

    cairn_status status = stone_move(stone, contact, self->timeout);

    if (status == CAIRN_OK && !stone->destroyed)
        parcel_put_number(&self->asked->out,
                          stand_in_of(stone) ? stand_in_of(stone)->where.moves : stone->moves);
    return cm_loop_return(node_loop(stone->node), status);
}

static cairn_status set(errand *self)
{
    const char *name, *value;

    CM_TRY(take_text(self, &name));
    CM_TRY(take_text(self, &value));
    return cairn_stone_set(self->stone, name, value);
}

static cairn_status define(errand *self)
{
    cairn_node *node = self->asked->node;
    recipe *from = recipe_take(self->in, node_host(node));
    cairn_stone *stone;

    if (!from)
        return parcel_status(self->in);
    from->by_peer = true;
    return self->stone ? recipe_redefine(self->stone, from) : recipe_define(node, from, &stone);
}

static cairn_status make_bridge(errand *self)
{
    cairn_node *node = self->asked->node;
    const char *name, *contact, *target;
    cm_fault outcome = {0};
    cairn_stone *stone = NULL;

    CM_TRY(take_text(self, &name));
    CM_TRY(take_text(self, &contact));
    CM_TRY(take_text(self, &target));
    cm_loop_lock(node_loop(node));
    cm_fault_keep(&outcome, bridge_create(node, contact, target, &stone));
    if (stone) {
        stone->by_peer = true;
        cm_fault_keep(&outcome, stone_set_name(stone, name));
    }
    if (outcome.status != CAIRN_OK)
        stone_destroy(stone);
    cm_loop_unlock(node_loop(node));
    return cm_fault_hand_over(&outcome);
}

static cairn_status destroy(errand *self)
{
    if (!self->stone->by_peer)
        return cm_fail(CAIRN_DENIED, "the far program made that stone, so only it can destroy it");
    return cairn_stone_destroy(self->stone);
}

static cairn_status link_to(errand *self)
{
    return cairn_link(self->stone, self->other);
}

static cairn_status link_errors(errand *self)
{
    return cairn_link_errors(self->stone, self->other);
}

static cairn_status relink(errand *self)
{
    return cairn_relink(self->stone, parcel_take_number(self->in), self->other, self->timeout);
}

static const struct {
    cairn_status (*serve)(errand *self);
    int stones; /* that it names first */
} verbs[VERB_COUNT] = {
    [VERB_REPORT] = {report, 0},
    [VERB_SEE_THROUGH] = {see_through, 1},
    [VERB_WATCH] = {watch, 0},
    [VERB_KEEPER] = {ask_keeper, 0},
    [VERB_FREEZE] = {freeze, 1},
    [VERB_THAW] = {thaw, 1},
    [VERB_DRAIN] = {drain, 1},
    [VERB_FLUSH] = {flush, 1},
    [VERB_ARRIVE] = {arrive, 0},
    [VERB_ROUSE] = {rouse, 1},
    [VERB_COLLECT] = {collect, 1},
    [VERB_MOVE] = {move, 1},
    [VERB_SET] = {set, 1},
    [VERB_DEFINE] = {define, 0},
    [VERB_REDEFINE] = {define, 1},
    [VERB_BRIDGE] = {make_bridge, 0},
    [VERB_DESTROY] = {destroy, 1},
    [VERB_LINK] = {link_to, 2},
    [VERB_LINK_ERRORS] = {link_errors, 2},
    [VERB_RELINK] = {relink, 2},
};

static cairn_status serve(errand *self, uint64_t what)
{
    const cairn_node *node = self->asked->node;

    if (what >= VERB_COUNT || !(self->timeout >= 0))
        return cm_fail(CAIRN_UNSUPPORTED, "the far node does not know that request");
    if (node->keeper && what > VERB_ARRIVE)
        return cm_fail(CAIRN_DENIED, "the node \"%s\" is part of an overlay; deploy that change",
                       node->keeper->name);
    if (!node->keeper && !node->settings.control && what > VERB_WATCH)
        return cm_fail(CAIRN_DENIED, "the far node has control=off");
    if (verbs[what].stones > 0)
        CM_TRY(take_stone(self, &self->stone));
    if (verbs[what].stones > 1)
        CM_TRY(take_stone(self, &self->other));
    if (verbs[what].stones > 0 && !self->stone)
        return cm_fail(CAIRN_CORRUPT, "a request names no stone");
    return verbs[what].serve(self);
}

cairn_status verb_serve(request *asked)
{
    errand self = {asked, &asked->in, asked->heading.timeout, NULL, NULL};
    cm_fault outcome = {0};

    cm_fault_keep(&outcome, serve(&self, asked->heading.what));
    cm_loop_lock(node_loop(asked->node));
    stone_release(self.stone);
    stone_release(self.other);
    cm_loop_unlock(node_loop(asked->node));
    return cm_fault_hand_over(&outcome);
}
