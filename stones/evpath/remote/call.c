/* Making remote calls. One that creates a stone with an action is several. */
#include "stones/evpath/remote/remote.h"

#include <revpath.h>

/* It frees the call's text, and gives the answer's if `text` is not NULL. */
static int ask_for(CMConnection conn, ev_call call, char **text)
{
    ev_answer answer = {.result = -1};

    if (conn && (call.condition = ev_expect_answer(conn, &answer)) >= 0) {
        if (!CMwrite(conn, conn->cm->call, &call))
            ev_give_answer(conn, &(ev_answer){call.condition, -1, "its connection has closed"});
        if (CMCondition_wait(conn->cm, call.condition) != 1)
            ev_say("a remote call has failed: its connection has closed");
    }
    if (answer.result < 0 && answer.text)
        ev_say("a remote call has failed: %s", answer.text);
    if (text && answer.result >= 0)
        *text = answer.text;
    else
        free(answer.text);
    free(call.text);
    return answer.result;
}

static int ask(CMConnection conn, ev_verb verb, EVstone stone, int first, int second, char *text)
{
    return ask_for(conn, (ev_call){(int)verb, stone, first, second, 0, text}, NULL);
}

EVstone REValloc_stone(CMConnection conn)
{
    return ask(conn, EV_DO_ALLOC, 0, 0, 0, NULL);
}

void REVfree_stone(CMConnection conn, EVstone stone)
{
    ask(conn, EV_DO_FREE, stone, 0, 0, NULL);
}

int REVdestroy_stone(CMConnection conn, EVstone stone)
{
    return ask(conn, EV_DO_DESTROY, stone, 0, 0, NULL);
}

EVaction REVassoc_terminal_action(CMConnection conn, EVstone stone, FMStructDescList list,
                                  char *handler)
{
    return ask(conn, EV_DO_TERMINAL, stone, 0, 0, create_filter_action_spec(list, handler));
}

EVaction REVassoc_filter_action(CMConnection conn, EVstone stone, FMStructDescList list,
                                char *handler, EVstone output)
{
    return ask(conn, EV_DO_FILTER, stone, output, 0, create_filter_action_spec(list, handler));
}

static EVaction add_outputs(CMConnection conn, EVstone stone, EVaction action,
                            const EVstone *outputs)
{
    for (; action >= 0 && outputs && *outputs != -1; outputs++)
        action = REVaction_add_split_target(conn, stone, action, *outputs) < 0 ? -1 : action;
    return action;
}

EVaction REVassoc_split_action(CMConnection conn, EVstone stone, EVstone *outputs)
{
    return add_outputs(conn, stone, ask(conn, EV_DO_SPLIT, stone, 0, 0, NULL), outputs);
}

EVaction REVassoc_bridge_action(CMConnection conn, EVstone stone, attr_list contact, EVstone target)
{
    return ask(conn, EV_DO_BRIDGE, stone, target, 0, attr_list_to_string(contact));
}

EVaction REVassoc_store_action(CMConnection conn, EVstone stone, EVstone output, int limit)
{
    return ask(conn, EV_DO_STORE, stone, output, limit, NULL);
}

EVaction REVassoc_immediate_action(CMConnection conn, EVstone stone, char *spec)
{
    return ask(conn, EV_DO_SPEC, stone, 0, 0, ev_copy_text(spec));
}

EVaction REVassoc_multi_action(CMConnection conn, EVstone stone, char *spec)
{
    return REVassoc_immediate_action(conn, stone, spec);
}

static EVstone kept_if(CMConnection conn, EVstone stone, EVaction action)
{
    if (action < 0 && stone >= 0)
        REVfree_stone(conn, stone);
    return action < 0 ? -1 : stone;
}

EVstone REVcreate_terminal_action(CMConnection conn, FMStructDescList list, char *handler)
{
    EVstone stone = REValloc_stone(conn);

    return kept_if(conn, stone, REVassoc_terminal_action(conn, stone, list, handler));
}

EVstone REVcreate_split_action(CMConnection conn, EVstone *outputs)
{
    EVstone stone = REValloc_stone(conn);

    return kept_if(conn, stone, REVassoc_split_action(conn, stone, outputs));
}

EVstone REVcreate_bridge_action(CMConnection conn, attr_list contact, EVstone target)
{
    EVstone stone = REValloc_stone(conn);

    return kept_if(conn, stone, REVassoc_bridge_action(conn, stone, contact, target));
}

EVstone REVcreate_store_action(CMConnection conn, EVstone output, int limit)
{
    EVstone stone = REValloc_stone(conn);

    return kept_if(conn, stone, REVassoc_store_action(conn, stone, output, limit));
}

EVstone REVcreate_immediate_action(CMConnection conn, char *spec, EVstone *outputs)
{
    EVstone stone = REValloc_stone(conn);

    return kept_if(conn, stone,
                   add_outputs(conn, stone, REVassoc_immediate_action(conn, stone, spec), outputs));
}

EVstone REVcreate_stone_action(CMConnection conn, char *spec)
{
    return spec ? REVcreate_immediate_action(conn, spec, NULL) : REVcreate_split_action(conn, NULL);
}

EVstone REVcreate_auto_stone(CMConnection conn, int seconds, int microseconds, char *spec,
                             EVstone output)
{
    EVstone stone = REVcreate_immediate_action(conn, spec, (EVstone[]){output, -1});

    if (stone >= 0)
        REVenable_auto_stone(conn, stone, seconds, microseconds);
    return stone;
}

void REVenable_auto_stone(CMConnection conn, EVstone stone, int seconds, int microseconds)
{
    ask(conn, EV_DO_AUTO, stone, seconds, microseconds, NULL);
}

int REVstone_set_output(CMConnection conn, EVstone stone, int port, EVstone output)
{
    return ask(conn, EV_DO_SET_OUTPUT, stone, port, output, NULL);
}

int REVaction_set_output(CMConnection conn, EVstone stone, EVaction action, int port,
                         EVstone output)
{
    (void)action;
    return REVstone_set_output(conn, stone, port, output);
}

int REVaction_add_split_target(CMConnection conn, EVstone stone, EVaction action, EVstone output)
{
    (void)action;
    return ask(conn, EV_DO_ADD_OUTPUT, stone, output, 0, NULL);
}

void REVstone_add_split_target(CMConnection conn, EVstone stone, EVstone output)
{
    REVaction_add_split_target(conn, stone, 0, output);
}

void REVstone_remove_split_target(CMConnection conn, EVstone stone, EVstone output)
{
    ask(conn, EV_DO_REMOVE_OUTPUT, stone, output, 0, NULL);
}

void REVaction_remove_split_target(CMConnection conn, EVstone stone, EVaction action,
                                   EVstone output)
{
    (void)action;
    REVstone_remove_split_target(conn, stone, output);
}

void REVclear_stored(CMConnection conn, EVstone stone, EVaction store)
{
    ask(conn, EV_DO_CLEAR_STORED, stone, store, 0, NULL);
}

int REVfreeze_stone(CMConnection conn, EVstone stone)
{
    return ask(conn, EV_DO_FREEZE, stone, 0, 0, NULL);
}

int REVunfreeze_stone(CMConnection conn, EVstone stone)
{
    return ask(conn, EV_DO_UNFREEZE, stone, 0, 0, NULL);
}

int REVdrain_stone(CMConnection conn, EVstone stone)
{
    return ask(conn, EV_DO_DRAIN, stone, 0, 0, NULL);
}

int REVtransfer_events(CMConnection conn, EVstone from, EVstone to)
{
    return ask(conn, EV_DO_TRANSFER, from, to, 0, NULL);
}

void REVstall_stone(CMConnection conn, EVstone stone)
{
    ask(conn, EV_DO_STALL, stone, 0, 0, NULL);
}

void REVunstall_stone(CMConnection conn, EVstone stone)
{
    ask(conn, EV_DO_UNSTALL, stone, 0, 0, NULL);
}

attr_list REVextract_attr_list(CMConnection conn, EVstone stone)
{
    char *text = NULL;

    ask_for(conn, (ev_call){EV_DO_GET_ATTRS, .stone = stone}, &text);

    attr_list list = attr_list_from_string(text);

    free(text);
    return list;
}

void REVset_attr_list(CMConnection conn, EVstone stone, attr_list list)
{
    ask(conn, EV_DO_SET_ATTRS, stone, 0, 0, attr_list_to_string(list));
}
