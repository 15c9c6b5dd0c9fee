/* The graph as the master lays it out. */
#include "stones/evpath/dfg/dfg.h"

enum {
    MOST_PORTS = 1 << 20
};

static void lock(EVdfg dfg)
{
    pthread_mutex_lock(&dfg->master->lock);
}

static void unlock(EVdfg dfg)
{
    pthread_mutex_unlock(&dfg->master->lock);
}

/* Locks the graph, unless the stone is NULL. */
static bool enter(EVdfg_stone stone)
{
    if (stone)
        lock(stone->dfg);
    return stone || ev_say("an EVdfg stone is NULL");
}

EVdfg EVdfg_create(EVmaster master)
{
    return master ? &master->graph : NULL;
}

void EVdfg_realize(EVdfg dfg)
{
    lock(dfg);
    dfg->master->changed = true;
    unlock(dfg);
    ev_master_consider(dfg->master);
}

static void add_action(EVdfg_stone stone, const char *lead, const char *text)
{
    char *action = text ? ev_format("%s%s", lead, text) : NULL;

    if (action && enter(stone)) {
        action = EV_PUSH(&stone->actions, action) ? NULL : action;
        unlock(stone->dfg);
    }
    free(action);
}

static EVdfg_stone create(EVdfg dfg, const char *lead, const char *text)
{
    EVdfg_stone stone = ev_allocate(sizeof *stone);

    lock(dfg);
    if (stone && EV_PUSH(&dfg->stones, stone)) {
        *stone = (struct _EVdfg_stone){dfg, (int)dfg->stones.count - 1, -1, .seconds = -1};
        add_action(stone, lead, text);
    } else {
        free(stone);
        stone = NULL;
    }
    unlock(dfg);
    return stone;
}

EVdfg_stone EVdfg_create_stone(EVdfg dfg, char *spec)
{
    return create(dfg, "", spec);
}

EVdfg_stone EVdfg_create_source_stone(EVdfg dfg, char *source)
{
    return create(dfg, EV_SOURCE, source);
}

EVdfg_stone EVdfg_create_sink_stone(EVdfg dfg, char *sink)
{
    return create(dfg, EV_SINK, sink);
}

void EVdfg_add_action(EVdfg_stone stone, char *spec)
{
    add_action(stone, "", spec);
}

void EVdfg_add_sink_action(EVdfg_stone stone, char *sink)
{
    add_action(stone, EV_SINK, sink);
}

void EVdfg_enable_auto_stone(EVdfg_stone stone, int seconds, int microseconds)
{
    if (!enter(stone))
        return;
    stone->seconds = seconds < 0 ? 0 : seconds;
    stone->microseconds = microseconds;
    unlock(stone->dfg);
}

/* A canonical name comes first, since many clients may have joined under one name. */
int EVdfg_assign_node(EVdfg_stone stone, char *name)
{
    if (!name || !enter(stone))
        return 0;

    EVmaster master = stone->dfg->master;
    int found = -1, best = 1;

    for (size_t i = 0; i < master->members.count; i++) {
        const ev_member *next = &master->members.at[i];
        int rank = next->canonical && strcmp(next->canonical, name) == 0
                       ? 2
                       : strcmp(next->name, name) == 0;

        if (rank >= best && !next->lost) {
            best = rank;
            found = (int)i;
        }
    }
    stone->member = found < 0 ? stone->member : found;
    unlock(stone->dfg);
    return found >= 0 || ev_say("the master knows no client \"%s\"", name);
}

void EVdfg_link_port(EVdfg_stone from, int port, EVdfg_stone to)
{
    if (!to || port < 0 || port >= MOST_PORTS) {
        ev_say("a link needs two stones, and a port from 0 to %d", MOST_PORTS - 1);
    } else if (enter(from)) {
        while (from->links.count <= (size_t)port && EV_PUSH(&from->links, -1))
            continue;
        if ((size_t)port < from->links.count)
            from->links.at[port] = to->index;
        unlock(from->dfg);
    }
}

static int port_to(EVdfg_stone from, int index)
{
    size_t port = 0;

    while (port < from->links.count && from->links.at[port] != index)
        port++;
    return (int)port;
}

void EVdfg_link_dest(EVdfg_stone from, EVdfg_stone to)
{
    if (!enter(from))
        return;
    EVdfg_link_port(from, port_to(from, -1), to);
    unlock(from->dfg);
}

int EVdfg_unlink_port(EVdfg_stone from, int port)
{
    if (!enter(from))
        return 0;

    bool linked = (size_t)port < from->links.count && from->links.at[port] >= 0;

    if (linked)
        from->links.at[port] = -1;
    unlock(from->dfg);
    return linked;
}

int EVdfg_unlink_dest(EVdfg_stone from, EVdfg_stone to)
{
    if (!to || !enter(from))
        return 0;

    int linked = EVdfg_unlink_port(from, port_to(from, to->index));

    unlock(from->dfg);
    return linked;
}

void EVdfg_set_attr_list(EVdfg_stone stone, attr_list list)
{
    if (!enter(stone))
        return;
    add_ref_attr_list(list);
    free_attr_list(stone->attrs);
    stone->attrs = list;
    stone->attrs_version++;
    unlock(stone->dfg);
}

attr_list EVdfg_get_attr_list(EVdfg_stone stone)
{
    if (!enter(stone))
        return NULL;

    attr_list list = add_ref_attr_list(stone->attrs);

    unlock(stone->dfg);
    return list;
}

void EVdfg_dump_graph(EVdfg_state_type which, EVdfg dfg)
{
    lock(dfg);
    puts("digraph {");
    for (size_t i = 0; i < dfg->stones.count; i++) {
        EVdfg_stone stone = dfg->stones.at[i];
        __typeof__(&stone->links) links =
            which == EVdfgDeployed ? &stone->deployed_links : &stone->links;

        if (which == EVdfgDeployed && !stone->deployed)
            continue;
        printf("    %zu [label=\"%zu on %s\"];\n", i, i,
               stone->member < 0 ? "no client" : dfg->master->members.at[stone->member].name);
        for (size_t port = 0; port < links->count; port++) {
            if (links->at[port] >= 0)
                printf("    %zu -> %d [label=%zu];\n", i, links->at[port], port);
        }
    }
    puts("}");
    unlock(dfg);
}

static bool place(EVmaster master, EVdfg_stone stone, ev_placed *out)
{
    *out = (ev_placed){stone->index,
                       stone->seconds,
                       stone->microseconds,
                       stone->attrs_version,
                       (int)stone->actions.count,
                       (int)stone->links.count,
                       attr_list_to_string(stone->attrs),
                       ev_allocate(stone->actions.count * sizeof(char *)),
                       ev_allocate(stone->links.count * sizeof(ev_link))};
    if (!out->actions || !out->links || !EV_RESERVE(&stone->deployed_links, stone->links.count))
        return false;
    for (size_t i = 0; i < stone->actions.count; i++)
        out->actions[i] = stone->actions.at[i];
    for (size_t i = 0; i < stone->links.count; i++) {
        int to = stone->deployed_links.at[i] = stone->links.at[i];
        int host = to < 0 ? stone->member : master->graph.stones.at[to]->member;

        if (host < 0)
            return ev_say("the graph's stone %d is linked to stone %d, which is on no client",
                          stone->index, to);
        out->links[i] =
            (ev_link){to, host == stone->member ? NULL : master->members.at[host].contact};
    }
    stone->deployed_links.count = stone->links.count;
    return stone->deployed = true;
}

bool ev_plan_for(EVmaster master, int member, ev_note *plan)
{
    EVdfg dfg = &master->graph;
    size_t count = 0;

    for (size_t i = 0; i < dfg->stones.count; i++)
        count += dfg->stones.at[i]->member == member;
    *plan = (ev_note){.value = master->on_fail != NULL,
                      .stones = ev_allocate(count * sizeof(ev_placed))};
    for (size_t i = 0; plan->stones && i < dfg->stones.count; i++) {
        if (dfg->stones.at[i]->member == member &&
            !place(master, dfg->stones.at[i], &plan->stones[plan->count++]))
            return false;
    }
    return plan->stones != NULL;
}

void ev_clear_layout(EVdfg dfg)
{
    for (size_t i = 0; i < dfg->stones.count; i++) {
        EVdfg_stone stone = dfg->stones.at[i];

        for (size_t j = 0; j < stone->actions.count; j++)
            free(stone->actions.at[j]);
        free_attr_list(stone->attrs);
        free(stone->actions.at);
        free(stone->links.at);
        free(stone->deployed_links.at);
        free(stone);
    }
    free(dfg->stones.at);
}
