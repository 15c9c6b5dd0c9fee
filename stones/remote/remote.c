/* Users' calls on another process's stones. A remote has a node of its own, with no thread. */
#include "stones/define/recipe.h"
#include "stones/remote/session.h"
#include "stones/report/draft.h"

struct cairn_remote {
    cairn_node *node;
    caller *caller;
};

cairn_status node_open_for_calls(const char *settings, cairn_node **node)
{
    cm_settings parsed;

    CM_TRY(cm_settings_read(settings, &parsed));
    parsed.node.progress = CM_PROGRESS_MANUAL;
    parsed.node.port = 0;
    return node_open(&parsed, node);
}

cairn_status cairn_remote_open(const char *contact, const char *settings, cairn_remote **remote)
{
    cm_fault outcome = {0};
    cairn_node *node;

    CM_NEED(contact && remote);
    *remote = NULL;
    CM_TRY(node_open_for_calls(settings, &node));

    cairn_remote *self = calloc(1, sizeof *self);

    cm_loop_lock(node_loop(node));
    cm_fault_keep(&outcome, self ? caller_open(node, contact, &self->caller) : cm_fail_memory());
    cm_loop_unlock(node_loop(node));
    if (self && outcome.status == CAIRN_OK) {
        self->node = node;
        *remote = self;
    } else {
        node_close(node);
        free(self);
    }
    return cm_fault_hand_over(&outcome);
}

void cairn_remote_close(cairn_remote *remote)
{
    if (!remote || cm_loop_enter(node_loop(remote->node)) != CAIRN_OK)
        return;
    caller_close(remote->caller);
    cm_loop_unlock(node_loop(remote->node));
    node_close(remote->node);
    free(remote);
}

static cairn_status ask(cairn_remote *self, verb what, parcel body, double timeout)
{
    cm_loop *loop = node_loop(self->node);
    cairn_status status = cm_loop_enter(loop);

    if (status == CAIRN_OK)
        status = cm_loop_return(loop, caller_ask(self->caller, what, &body, NULL, timeout));
    parcel_clear(&body);
    return status;
}

static parcel naming(const char *stone)
{
    parcel body = {0};

    request_put_stone(&body, stone, 0);
    return body;
}

static parcel naming_both(const char *stone, const char *other)
{
    parcel body = naming(stone);

    request_put_stone(&body, other, 0);
    return body;
}

static parcel with_text(parcel body, const char *text)
{
    parcel_put_text(&body, text);
    return body;
}

/* Takes over the recipe. */
static cairn_status send_recipe(cairn_remote *self, verb what, recipe *from)
{
    parcel body = what == VERB_REDEFINE ? naming(from->name) : (parcel){0};

    recipe_put(&body, from);
    recipe_free(from);
    return ask(self, what, body, CAIRN_WAIT);
}

cairn_status cairn_remote_create(cairn_remote *remote, const char *stone,
                                 const cairn_action_spec *actions, size_t count)
{
    recipe *from;

    CM_NEED(remote && stone && actions);
    CM_TRY(recipe_from_specs(stone, actions, count, &from));
    return send_recipe(remote, VERB_DEFINE, from);
}

cairn_status cairn_remote_replace(cairn_remote *remote, const char *stone,
                                  const cairn_action_spec *actions, size_t count)
{
    recipe *from;

    CM_NEED(remote && stone && actions);
    CM_TRY(recipe_from_specs(stone, actions, count, &from));
    return send_recipe(remote, VERB_REDEFINE, from);
}

cairn_status cairn_remote_define(cairn_remote *remote, const char *stone, const char *definition,
                                 const cairn_host *host)
{
    recipe *from;

    CM_NEED(remote && stone && definition);
    CM_TRY(recipe_parse(stone, definition, host, &from));
    return send_recipe(remote, VERB_DEFINE, from);
}

cairn_status cairn_remote_redefine(cairn_remote *remote, const char *stone, const char *definition,
                                   const cairn_host *host)
{
    recipe *from;

    CM_NEED(remote && stone && definition);
    CM_TRY(recipe_parse(stone, definition, host, &from));
    return send_recipe(remote, VERB_REDEFINE, from);
}

cairn_status cairn_remote_bridge(cairn_remote *remote, const char *stone, const char *contact,
                                 const char *target)
{
    CM_NEED(remote && stone && contact && target);
    return ask(remote, VERB_BRIDGE,
               with_text(with_text(with_text((parcel){0}, stone), contact), target), CAIRN_WAIT);
}

cairn_status cairn_remote_destroy(cairn_remote *remote, const char *stone)
{
    CM_NEED(remote && stone);
    return ask(remote, VERB_DESTROY, naming(stone), CAIRN_WAIT);
}

cairn_status cairn_remote_link(cairn_remote *remote, const char *from, const char *to)
{
    CM_NEED(remote && from && to);
    return ask(remote, VERB_LINK, naming_both(from, to), CAIRN_WAIT);
}

cairn_status cairn_remote_link_errors(cairn_remote *remote, const char *stone, const char *to)
{
    CM_NEED(remote && stone);
    return ask(remote, VERB_LINK_ERRORS, naming_both(stone, to), CAIRN_WAIT);
}

cairn_status cairn_remote_relink(cairn_remote *remote, const char *from, size_t port,
                                 const char *to, double timeout)
{
    CM_NEED(remote && from && to);

    parcel body = naming_both(from, to);

    parcel_put_number(&body, port);
    return ask(remote, VERB_RELINK, body, timeout);
}

cairn_status cairn_remote_set(cairn_remote *remote, const char *stone, const char *name,
                              const char *value)
{
    CM_NEED(remote && stone && name && value);
    return ask(remote, VERB_SET, with_text(with_text(naming(stone), name), value), CAIRN_WAIT);
}

cairn_status cairn_remote_freeze(cairn_remote *remote, const char *stone, double timeout)
{
    CM_NEED(remote && stone);
    return ask(remote, VERB_FREEZE, naming(stone), timeout);
}

cairn_status cairn_remote_thaw(cairn_remote *remote, const char *stone)
{
    CM_NEED(remote && stone);
    return ask(remote, VERB_THAW, naming(stone), CAIRN_WAIT);
}

cairn_status cairn_remote_drain(cairn_remote *remote, const char *stone, double timeout)
{
    CM_NEED(remote && stone);
    return ask(remote, VERB_DRAIN, naming(stone), timeout);
}

cairn_status cairn_remote_flush(cairn_remote *remote, const char *stone, double timeout)
{
    CM_NEED(remote && stone);
    return ask(remote, VERB_FLUSH, naming(stone), timeout);
}

cairn_status cairn_remote_move(cairn_remote *remote, const char *stone, const char *contact,
                               double timeout)
{
    CM_NEED(remote && stone);
    return ask(remote, VERB_MOVE, with_text(naming(stone), contact), timeout);
}

cairn_status cairn_remote_watch(cairn_remote *remote)
{
    CM_NEED(remote);
    return ask(remote, VERB_WATCH, (parcel){0}, CAIRN_WAIT);
}

cairn_status cairn_remote_next(cairn_remote *remote, cairn_notice *notice, double timeout)
{
    CM_NEED(remote && notice);

    cm_loop *loop = node_loop(remote->node);

    CM_TRY(cm_loop_enter(loop));
    return cm_loop_return(loop, caller_next_notice(remote->caller, notice, timeout));
}

cairn_status caller_await_report(caller *self, cairn_report **report, double timeout)
{
    parcel answer;

    *report = NULL;
    CM_TRY(caller_await(self, &answer, timeout));
    *report = report_take(&answer);

    cairn_status status = parcel_status(&answer);

    parcel_clear(&answer);
    return status;
}

cairn_status cairn_report_remote(cairn_remote *remote, cairn_report **report, double timeout)
{
    CM_NEED(remote && report);

    cm_loop *loop = node_loop(remote->node);

    CM_TRY(cm_loop_enter(loop));

    cairn_status status = caller_send(remote->caller, VERB_REPORT, NULL, 0);

    if (status == CAIRN_OK)
        status = caller_await_report(remote->caller, report, timeout);
    return cm_loop_return(loop, status);
}
