/* Giving stones their actions. */
#include "stones/evpath/graph/graph.h"

void ev_free_action(ev_action *action)
{
    if (!action)
        return;
    if (action->kind == EV_STORE && action->holder)
        ev_clear_store(action);
    cairn_stone_destroy(action->holder);
    ev_free_labels(action);
    cairn_snippet_free(action->code.snippet);
    for (size_t i = 0; i < action->inputs.count; i++)
        cairn_type_release(action->inputs.at[i]);
    cairn_type_release(action->output);
    if (action->target_cm)
        ev_manager_release(action->target_cm);
    free(action->inputs.at);
    free(action->ports.to.at);
    free(action->source);
    free(action);
}

EVaction ev_add_action(CManager cm, EVstone number, ev_action *action)
{
    ev_stone *stone = action ? ev_stone_need(cm, number) : NULL;
    EVaction index = -1;

    ev_lock(cm);
    if (stone && EV_PUSH(&stone->actions, action)) {
        action->stone = stone;
        index = (EVaction)stone->actions.count - 1;
        stone->version++;
    }
    ev_unlock(cm);
    if (index < 0)
        ev_free_action(action);
    ev_stone_release(stone);
    return index;
}

ev_action *ev_action_need(CManager cm, EVstone stone_id, EVaction index, ev_kind kind)
{
    ev_stone *stone = ev_stone_need(cm, stone_id);

    if (!stone)
        return NULL;
    ev_lock(cm);

    ev_action *action = (size_t)index < stone->actions.count ? stone->actions.at[index] : NULL;

    ev_unlock(cm);
    if (action && action->kind == kind)
        return action;
    ev_say("stone %d has no action %d of the kind that this call is for", stone_id, index);
    ev_stone_release(stone);
    return NULL;
}

static EVaction add_handler(CManager cm, EVstone stone, FMStructDescList list, ev_action like)
{
    cairn_type *type = list ? ev_type_of(list) : NULL;
    bool good = like.handler ? type || !list : ev_say("a stone's handler is NULL");
    ev_action *action = good ? ev_copy(&like, sizeof like) : NULL;

    if (action && EV_PUSH(&action->inputs, type))
        return ev_add_action(cm, stone, action);
    cairn_type_release(type);
    free(action);
    return -1;
}

EVaction EVassoc_terminal_action(CManager cm, EVstone stone, FMStructDescList list,
                                 EVSimpleHandlerFunc handler, void *data)
{
    return add_handler(
        cm, stone, list,
        (ev_action){EV_TERMINAL, .handler = (cairn_function *)handler, .data = data});
}

EVaction EVassoc_raw_terminal_action(CManager cm, EVstone stone, EVRawHandlerFunc handler,
                                     void *data)
{
    return add_handler(
        cm, stone, NULL,
        (ev_action){EV_RAW_TERMINAL, .handler = (cairn_function *)handler, .data = data});
}

EVaction EVassoc_filter_action(CManager cm, EVstone stone, FMStructDescList list,
                               EVSimpleHandlerFunc handler, EVstone output, void *data)
{
    return add_handler(cm, stone, list,
                       (ev_action){EV_HANDLER_FILTER, .handler = (cairn_function *)handler,
                                   .data = data, .target = output});
}

EVaction EVassoc_split_action(CManager cm, EVstone stone, EVstone *outputs)
{
    EVaction index =
        ev_add_action(cm, stone, ev_copy(&(ev_action){.kind = EV_SPLIT}, sizeof(ev_action)));

    for (; index >= 0 && outputs && *outputs != -1; outputs++)
        EVstone_add_split_target(cm, stone, *outputs);
    return index;
}

EVaction EVassoc_immediate_action(CManager cm, EVstone stone, char *spec, void *unused)
{
    (void)unused;
    return ev_add_action(cm, stone, ev_read_spec(spec));
}

EVaction EVassoc_multi_action(CManager cm, EVstone stone, char *spec, void *unused)
{
    return EVassoc_immediate_action(cm, stone, spec, unused);
}

EVaction EVassoc_congestion_action(CManager cm, EVstone stone, char *spec, void *unused)
{
    ev_action *action = ev_read_spec(spec);

    (void)unused;
    if (action)
        action->kind = EV_CONGESTION;
    return ev_add_action(cm, stone, action);
}

static EVstone kept_if(CManager cm, EVstone stone, EVaction action)
{
    if (action < 0 && stone >= 0)
        EVfree_stone(cm, stone);
    return action < 0 ? -1 : stone;
}

EVstone EVcreate_terminal_action(CManager cm, FMStructDescList list, EVSimpleHandlerFunc handler,
                                 void *data)
{
    EVstone stone = EValloc_stone(cm);

    return kept_if(cm, stone, EVassoc_terminal_action(cm, stone, list, handler, data));
}

EVstone EVcreate_split_action(CManager cm, EVstone *outputs)
{
    EVstone stone = EValloc_stone(cm);

    return kept_if(cm, stone, EVassoc_split_action(cm, stone, outputs));
}

EVstone EVcreate_bridge_action(CManager cm, attr_list contact, EVstone target)
{
    EVstone stone = EValloc_stone(cm);

    return kept_if(cm, stone, EVassoc_bridge_action(cm, stone, contact, target));
}

EVstone EVcreate_thread_bridge_action(CManager cm, CManager target_cm, EVstone target)
{
    EVstone stone = EValloc_stone(cm);

    return kept_if(cm, stone, EVassoc_thread_bridge_action(cm, stone, target_cm, target));
}

EVstone EVcreate_store_action(CManager cm, EVstone output, int limit)
{
    EVstone stone = EValloc_stone(cm);

    return kept_if(cm, stone, EVassoc_store_action(cm, stone, output, limit));
}

EVstone EVcreate_immediate_action(CManager cm, char *spec, EVstone *outputs)
{
    EVstone stone = EValloc_stone(cm);

    stone = kept_if(cm, stone, EVassoc_immediate_action(cm, stone, spec, NULL));
    for (; stone >= 0 && outputs && *outputs != -1; outputs++)
        EVstone_add_split_target(cm, stone, *outputs);
    return stone;
}

EVstone EVcreate_stone_action(CManager cm, char *spec)
{
    return spec ? EVcreate_immediate_action(cm, spec, NULL) : EVcreate_split_action(cm, NULL);
}

EVstone EVcreate_auto_stone(CManager cm, int seconds, int microseconds, char *spec, EVstone output)
{
    EVstone stone = EVcreate_immediate_action(cm, spec, (EVstone[]){output, -1});

    if (stone >= 0)
        EVenable_auto_stone(cm, stone, seconds, microseconds);
    return stone;
}

static const char *kind_name(ev_kind kind)
{
    static const char *const names[] = {
        [EV_FILTER] = "filter",         [EV_ROUTER] = "router",
        [EV_TRANSFORM] = "transform",   [EV_MULTI] = "multityped",
        [EV_TERMINAL] = "terminal",     [EV_RAW_TERMINAL] = "raw terminal",
        [EV_HANDLER_FILTER] = "filter", [EV_SPLIT] = "split",
        [EV_STORE] = "store",           [EV_BRIDGE] = "bridge",
        [EV_CONGESTION] = "congestion", [EV_THREAD_BRIDGE] = "thread bridge",
    };

    return names[kind];
}

void EVdump_stone(CManager cm, EVstone stone_id)
{
    ev_stone *stone = ev_stone_need(cm, stone_id);

    if (!stone)
        return;
    ev_lock(cm);
    printf("stone %d%s, outputs:", stone_id, stone->frozen ? ", frozen" : "");
    for (size_t i = 0; i < stone->outputs.count; i++)
        printf(" %d", stone->outputs.at[i]);
    for (size_t i = 0; i < stone->actions.count; i++) {
        const ev_action *action = stone->actions.at[i];

        printf("\n    action %zu: %s", i, kind_name(action->kind));
        for (size_t j = 0; j < action->inputs.count; j++)
            printf(" %s", action->inputs.at[j] ? cairn_type_name(action->inputs.at[j]) : "(any)");
    }
    putchar('\n');
    dump_attr_list(stone->attrs);
    ev_unlock(cm);
    ev_stone_release(stone);
}
