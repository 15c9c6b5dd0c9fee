/* A client makes its stones match the master's plan. A stone that the plan no longer has stays, to
 * pass on what is on its way to it. */
#include "stones/evpath/dfg/dfg.h"

/* Where a port leads. It has a bridge stone of its own if that is another client. */
typedef struct ev_port_link {
    int to;
    char *contact;
    EVstone bridge;
} ev_port_link;

static ev_local *find_local(EVclient client, int index)
{
    for (size_t i = 0; i < client->locals.count; i++) {
        if (client->locals.at[i]->index == index)
            return client->locals.at[i];
    }
    return NULL;
}

static const char *after(const char *action, const char *lead)
{
    return action && strncmp(action, lead, strlen(lead)) == 0 ? action + strlen(lead) : NULL;
}

static bool find_offering(CManager cm, const char *name, bool source, ev_offering *found)
{
    bool there = false;

    ev_lock(cm);
    for (size_t i = 0; cm->offers && i < cm->offers->all.count; i++) {
        const ev_offering *next = &cm->offers->all.at[i];

        if ((next->source != NULL) == source && strcmp(next->name, name) == 0) {
            *found = *next;
            there = true;
        }
    }
    ev_unlock(cm);
    if (!there)
        ev_say("the graph needs a %s \"%s\", which this client has not registered",
               source ? "source" : "sink", name);
    return there;
}

static bool add_action(EVclient client, EVstone stone, char *action)
{
    CManager cm = client->cm;
    ev_offering sink = {0};

    if (after(action, EV_SOURCE))
        return find_offering(cm, after(action, EV_SOURCE), true, &sink) &&
               EVassoc_split_action(cm, stone, NULL) >= 0;
    if (!after(action, EV_SINK))
        return EVassoc_immediate_action(cm, stone, action, NULL) >= 0;
    if (!find_offering(cm, after(action, EV_SINK), false, &sink))
        return false;
    ev_lock(cm);
    client->sinks++;
    ev_unlock(cm);
    return (sink.raw
                ? EVassoc_raw_terminal_action(cm, stone, (EVRawHandlerFunc)sink.handler, sink.data)
                : EVassoc_terminal_action(cm, stone, sink.list, (EVSimpleHandlerFunc)sink.handler,
                                          sink.data)) >= 0;
}

static EVstone make_bridge(CManager cm, const ev_link *link, bool repairs)
{
    attr_list contact = attr_list_from_string(link->contact);
    EVstone bridge = EVcreate_bridge_action(cm, contact, ev_global_number(link->stone));

    free_attr_list(contact);
    if (bridge >= 0) {
        ev_lock(cm);
        ev_stone_at(cm, bridge)->waits_for_repair = repairs;
        ev_unlock(cm);
    }
    return bridge;
}

static bool leads_to(const ev_port_link *port, const ev_link *link)
{
    return port->to == link->stone &&
           strcmp(port->contact ? port->contact : "", link->contact ? link->contact : "") == 0;
}

/* What a lost bridge has kept goes the new way, ahead of later events as far as it can. */
static bool set_port(EVclient client, ev_local *local, int index, const ev_link *link, bool repairs)
{
    CManager cm = client->cm;
    ev_port_link *port = &local->ports.at[index], old = *port;
    const ev_local *target = link->contact ? NULL : find_local(client, link->stone);
    EVstone output = target ? target->stone : link->contact ? make_bridge(cm, link, repairs) : -1;
    bool transfers = old.bridge >= 0 && output >= 0;

    *port = (ev_port_link){link->stone, ev_copy_text(link->contact), target ? -1 : output};
    if (transfers)
        EVtransfer_events(cm, old.bridge, output);
    EVstone_set_output(cm, local->stone, index, output);
    if (transfers)
        EVtransfer_events(cm, old.bridge, output);
    if (old.bridge >= 0)
        EVfree_stone(cm, old.bridge);
    free(old.contact);
    return output >= 0 || link->stone < 0;
}

static bool update(EVclient client, ev_local *local, const ev_placed *placed, bool repairs)
{
    bool good = true;

    if (local->attrs_version != placed->attrs_version) {
        attr_list list = attr_list_from_string(placed->attrs);

        EVset_attr_list(client->cm, local->stone, list);
        free_attr_list(list);
        local->attrs_version = placed->attrs_version;
    }
    while (good && local->action_count < placed->action_count)
        good = add_action(client, local->stone, placed->actions[local->action_count++]);
    for (int i = 0; good && i < placed->link_count; i++) {
        good =
            (size_t)i < local->ports.count || EV_PUSH(&local->ports, (ev_port_link){-1, NULL, -1});
        if (good && !leads_to(&local->ports.at[i], &placed->links[i]))
            good = set_port(client, local, i, &placed->links[i], repairs);
    }
    return good;
}

static bool make(EVclient client, const ev_placed *placed)
{
    CManager cm = client->cm;
    ev_local *local = placed->stone >= 0 ? ev_allocate(sizeof *local) : NULL;
    EVstone stone = placed->action_count ? EValloc_stone(cm) : EVcreate_split_action(cm, NULL);

    ev_lock(cm);

    bool made = local && stone >= 0 && EV_PUSH(&client->locals, local);

    if (made)
        *local = (ev_local){placed->stone, .seconds = -1, .stone = stone};
    ev_unlock(cm);
    if (made)
        CMadd_stone_to_global_lookup(cm, stone, ev_global_number(placed->stone));
    else
        free(local);
    return made;
}

static void start(EVclient client, ev_local *local, const ev_placed *placed)
{
    ev_offering offering;

    for (int i = 0; i < placed->action_count; i++) {
        const char *name = after(placed->actions[i], EV_SOURCE);

        if (name && find_offering(client->cm, name, true, &offering))
            offering.source->stone = local->stone;
    }
    if (placed->seconds != local->seconds || placed->microseconds != local->microseconds)
        EVenable_auto_stone(client->cm, local->stone, local->seconds = placed->seconds,
                            local->microseconds = placed->microseconds);
}

static void stop_those_that_left(EVclient client, const ev_note *plan)
{
    for (size_t i = 0; i < client->locals.count; i++) {
        ev_local *local = client->locals.at[i];
        int at = 0;

        while (at < plan->count && plan->stones[at].stone != local->index)
            at++;
        if (at == plan->count && local->seconds >= 0) {
            ev_cancel(client->cm, ev_stone_at(client->cm, local->stone)->ticker);
            local->seconds = -1;
        }
    }
}

bool ev_build(EVclient client, const ev_note *plan)
{
    size_t older = client->locals.count;
    bool good = true;

    for (int i = 0; good && plan->topic == EV_MAKE && i < plan->count; i++)
        good = find_local(client, plan->stones[i].stone) || make(client, &plan->stones[i]);
    for (int i = 0; good && i < plan->count; i++) {
        const ev_placed *placed = &plan->stones[i];
        ev_local *local = find_local(client, placed->stone);
        bool is_new = false;

        for (size_t j = older; j < client->locals.count; j++)
            is_new |= client->locals.at[j] == local;
        if (!local)
            good = false;
        else if (plan->topic == EV_START)
            start(client, local, placed);
        else if (plan->topic == EV_LINK || is_new)
            good = update(client, local, placed, plan->value);
    }
    if (plan->topic == EV_START)
        stop_those_that_left(client, plan);
    return good;
}

void ev_clear_locals(EVclient client)
{
    for (size_t i = 0; i < client->locals.count; i++) {
        ev_local *local = client->locals.at[i];

        for (size_t j = 0; j < local->ports.count; j++)
            free(local->ports.at[j].contact);
        free(local->ports.at);
        free(local);
    }
    free(client->locals.at);
}
