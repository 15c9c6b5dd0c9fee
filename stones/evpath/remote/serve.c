/* Carrying out the calls of peers. */
#include "stones/evpath/remote/remote.h"

bool ev_allows_control(void)
{
    cairn_setting_info setting;

    for (size_t i = 0; cairn_setting_at(i, &setting); i++) {
        if (strcmp(setting.name, "control") == 0)
            return strcasecmp(setting.value, "on") == 0;
    }
    return false;
}

char *ev_attrs_text(CManager cm, EVstone stone_id)
{
    ev_stone *stone = ev_stone_need(cm, stone_id);

    ev_lock(cm);

    char *text = stone ? attr_list_to_string(stone->attrs) : NULL;

    ev_unlock(cm);
    ev_stone_release(stone);
    return text;
}

/* The spec has the format, and the handler's name in place of code. */
static EVaction add_handler(CManager cm, const ev_call *call)
{
    ev_action *action = ev_read_spec(call->text);

    if (action && !(action->handler = ev_find_function(action->source))) {
        ev_free_action(action);
        return -1;
    }
    if (action) {
        action->kind = call->verb == EV_DO_TERMINAL ? EV_TERMINAL : EV_HANDLER_FILTER;
        action->target = call->first;
    }
    return ev_add_action(cm, call->stone, action);
}

static int use_list(CManager cm, const ev_call *call)
{
    attr_list list = attr_list_from_string(call->text);
    int result = 1;

    if (call->verb == EV_DO_BRIDGE)
        result = EVassoc_bridge_action(cm, call->stone, list, call->first);
    else
        EVset_attr_list(cm, call->stone, list);
    free_attr_list(list);
    return result;
}

static int carry_out(CManager cm, const ev_call *call, char **text)
{
    EVstone stone = call->stone;

    switch ((ev_verb)call->verb) {
    case EV_DO_ALLOC:
        return EValloc_stone(cm);
    case EV_DO_FREE:
        return EVfree_stone(cm, stone), 1;
    case EV_DO_DESTROY:
        return EVdestroy_stone(cm, stone);
    case EV_DO_TERMINAL:
    case EV_DO_FILTER:
        return add_handler(cm, call);
    case EV_DO_SPLIT:
        return EVassoc_split_action(cm, stone, NULL);
    case EV_DO_BRIDGE:
    case EV_DO_SET_ATTRS:
        return use_list(cm, call);
    case EV_DO_STORE:
        return EVassoc_store_action(cm, stone, call->first, call->second);
    case EV_DO_SPEC:
        return EVassoc_immediate_action(cm, stone, call->text, NULL);
    case EV_DO_AUTO:
        return EVenable_auto_stone(cm, stone, call->first, call->second), 1;
    case EV_DO_SET_OUTPUT:
        return EVstone_set_output(cm, stone, call->first, call->second);
    case EV_DO_ADD_OUTPUT:
        return EVaction_add_split_target(cm, stone, 0, call->first);
    case EV_DO_REMOVE_OUTPUT:
        return EVstone_remove_split_target(cm, stone, call->first), 1;
    case EV_DO_CLEAR_STORED:
        return EVclear_stored(cm, stone, call->first), 1;
    case EV_DO_FREEZE:
        return EVfreeze_stone(cm, stone);
    case EV_DO_UNFREEZE:
        return EVunfreeze_stone(cm, stone);
    case EV_DO_DRAIN:
        return EVdrain_stone(cm, stone);
    case EV_DO_TRANSFER:
        return EVtransfer_events(cm, stone, call->first);
    case EV_DO_STALL:
        return EVstall_stone(cm, stone), 1;
    case EV_DO_UNSTALL:
        return EVunstall_stone(cm, stone), 1;
    case EV_DO_GET_ATTRS:
        return (*text = ev_attrs_text(cm, stone)) ? 1 : -1;
    }
    return -1;
}

static void on_call(CManager cm, CMConnection conn, void *message, void *data, attr_list attrs)
{
    const ev_call *call = message;
    ev_answer answer = {call->condition, -1, NULL};

    (void)data, (void)attrs;
    if (ev_allows_control())
        answer.result = carry_out(cm, call, &answer.text);
    else
        answer.text = ev_copy_text("its process has CAIRN_CONTROL=off");
    CMwrite(conn, cm->answer, &answer);
    free(answer.text);
}

static void on_answer(CManager cm, CMConnection conn, void *message, void *data, attr_list attrs)
{
    (void)cm, (void)data, (void)attrs;
    ev_give_answer(conn, message);
}

bool ev_open_remote_calls(CManager cm)
{
    FMField call[] = {EV_INT_FIELD(ev_call, verb),
                      EV_INT_FIELD(ev_call, stone),
                      EV_INT_FIELD(ev_call, first),
                      EV_INT_FIELD(ev_call, second),
                      EV_INT_FIELD(ev_call, condition),
                      EV_TEXT_FIELD(ev_call, text),
                      {0}};
    FMField answer[] = {EV_INT_FIELD(ev_answer, condition),
                        EV_INT_FIELD(ev_answer, result),
                        EV_TEXT_FIELD(ev_answer, text),
                        {0}};

    cm->call = CMregister_simple_format(cm, EV_PRIVATE "call", call, sizeof(ev_call));
    cm->answer = CMregister_simple_format(cm, EV_PRIVATE "answer", answer, sizeof(ev_answer));
    CMregister_handler(cm->call, on_call, NULL);
    CMregister_handler(cm->answer, on_answer, NULL);
    return cm->call && cm->answer;
}
