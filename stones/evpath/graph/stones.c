/* The table of stones: making, freeing and linking them. */
#include "stones/evpath/graph/graph.h"

#include <sched.h>

enum {
    MOST_PORTS = 1 << 20
};

bool ev_open_graph(CManager cm)
{
    FMField fields[] = {{"unused", "integer", sizeof(int), 0}, {0}};

    if (!(cm->graph = ev_allocate(sizeof *cm->graph)))
        return false;
    pthread_mutex_init(&cm->graph->compiling, NULL);
    cm->graph->tick =
        ev_type_of((FMStructDescRec[]){{EV_PRIVATE "tick", fields, sizeof(int), NULL}, {0}});
    return cm->graph->tick && ev_open_hangups(cm);
}

ev_stone *ev_find_global(CManager cm, EVstone number)
{
    ev_stone *found = NULL;

    ev_lock(cm);
    for (size_t i = cm->graph->globals.count; !found && i-- > 0;)
        found = cm->graph->globals.at[i]->global_number == number ? cm->graph->globals.at[i] : NULL;
    ev_unlock(cm);
    return found;
}

ev_stone *ev_stone_need(CManager cm, EVstone number)
{
    ev_stone *stone = ev_stone_hold(cm, number);

    if (!stone)
        ev_say("there is no stone %d", number);
    return stone;
}

void ev_undeliverable(ev_stone *stone, const char *why)
{
    if (!atomic_exchange(&stone->complained, true))
        ev_say("events are undeliverable at stone %d: %s", stone->number, why);
}

static void on_knock(cairn_event *event, void *arg)
{
    ev_stone *stone = arg;

    ev_send(stone->cm, stone->number,
            &(ev_parcel){.event = event, .attributes = cairn_event_attributes(event)});
}

/* A sender need not close before it exits. */
static void ignore_hangup(cairn_stone *bridge, cairn_status status, const char *why, void *arg)
{
    (void)bridge, (void)status, (void)why, (void)arg;
}

static bool make_door(ev_stone *stone, EVstone number, cairn_stone **door)
{
    char name[16];

    ev_door_name(number, name);
    if (!ev_check(cairn_terminal_create(stone->cm->node, name, NULL, on_knock, stone, door),
                  "make a stone"))
        return false;
    cairn_stone_on_hangup(*door, ignore_hangup, NULL);
    return ev_check(cairn_stone_set_manner(*door, CAIRN_BY_SERVER), "make a stone");
}

static bool enter_in_table(CManager cm, ev_stone *stone)
{
    ev_graph *graph = cm->graph;
    int number = graph->count;

    if (number == EV_CHUNK * EV_CHUNK)
        return ev_say("a manager can make at most %d stones", number);
    if (number % EV_CHUNK == 0)
        graph->chunks[number / EV_CHUNK] = ev_allocate(EV_CHUNK * sizeof(ev_slot));
    if (!graph->chunks[number / EV_CHUNK])
        return false;
    stone->number = number;
    graph->chunks[number / EV_CHUNK][number % EV_CHUNK] = stone;
    graph->count++;
    return true;
}

EVstone EValloc_stone(CManager cm)
{
    ev_stone *stone = ev_allocate(sizeof *stone);

    if (!stone)
        return -1;
    stone->cm = cm;
    stone->version = 1;
    ev_lock(cm);

    bool entered = enter_in_table(cm, stone);
    bool made =
        entered && (stone->attrs = create_attr_list()) &&
        ev_check(cairn_terminal_create(cm->node, NULL, NULL, ev_dispatch, stone, &stone->front),
                 "make a stone") &&
        ev_check(cairn_stone_set_manner(stone->front, CAIRN_BY_CALLERS | CAIRN_HOARDS),
                 "make a stone") &&
        make_door(stone, stone->number, &stone->door);

    stone->entry = stone->front;
    ev_unlock(cm);
    if (!entered)
        free(stone);
    else if (!made)
        EVfree_stone(cm, stone->number);
    return made ? stone->number : -1;
}

void CMadd_stone_to_global_lookup(CManager cm, int stone_id, int global_number)
{
    ev_stone *stone = ev_stone_need(cm, stone_id);

    ev_lock(cm);
    if (stone && (global_number >= -1 || stone->global_door))
        ev_say("a stone has one global number, whose highest bit is set");
    else if (stone && make_door(stone, global_number, &stone->global_door) &&
             EV_PUSH(&cm->graph->globals, stone))
        stone->global_number = global_number;
    ev_unlock(cm);
    ev_stone_release(stone);
}

void ev_free_actions(ev_stone *stone)
{
    for (size_t i = 0; i < stone->routes.count; i++) {
        cairn_converter_free(stone->routes.at[i].converter);
        cairn_snippet_free(stone->routes.at[i].code.snippet);
    }
    for (size_t i = 0; i < stone->actions.count; i++)
        ev_free_action(stone->actions.at[i]);
    ev_lock(stone->cm);
    free_attr_list(stone->attrs);
    stone->attrs = NULL;
    ev_unlock(stone->cm);
    free(stone->routes.at);
    free(stone->actions.at);
    free(stone->outputs.at);
    free(stone->ports.to.at);
    free(stone->contact);
    free(stone->answer);
    stone->gone = true;
}

static void close_doors(ev_stone *stone)
{
    ev_lock(stone->cm);

    cairn_stone *doors[] = {stone->door, stone->global_door};

    stone->door = stone->global_door = NULL;
    ev_unlock(stone->cm);
    cairn_stone_destroy(doors[0]);
    cairn_stone_destroy(doors[1]);
}

/* Destroying one of Cairn's stones waits for its action, unless that is on this thread. */
void ev_take_down(ev_stone *stone)
{
    ev_frame *acting = NULL;

    if (atomic_exchange(&stone->ended, true))
        return;
    close_doors(stone);
    cairn_stone_destroy(stone->front);
    cairn_stone_destroy(atomic_exchange(&stone->bridge, NULL));
    ev_cancel(stone->cm, stone->ticker);
    ev_clear_retries(stone);
    for (ev_frame *frame = ev_innermost; frame; frame = frame->outer)
        acting = frame->stone == stone ? frame : acting;
    if (acting)
        acting->frees_stone = true;
    else
        ev_free_actions(stone);
}

static void flush(ev_stone *stone)
{
    if (stone && stone->bridge)
        ev_flush_bridge(stone->cm, stone->bridge);
}

void EVfree_stone(CManager cm, EVstone stone_id)
{
    ev_stone *stone = ev_stone_need(cm, stone_id);
    cairn_stone_info info;

    if (!stone)
        return;
    cairn_stone_inspect(stone->bridge ? stone->bridge : cm->graph->hangups, &info);
    if (info.queued_bytes)
        flush(stone);
    stone->users |= EV_FREED;
    ev_stone_release(stone);
}

int EVdestroy_stone(CManager cm, EVstone stone)
{
    if (EVdrain_stone(cm, stone) < 0)
        return -1;
    EVfree_stone(cm, stone);
    return 1;
}

static void for_each_stone(CManager cm, void (*visit)(ev_stone *stone))
{
    for (EVstone i = 0; cm->graph && i < cm->graph->count; i++) {
        ev_stone *stone = ev_stone_hold(cm, i);

        if (stone)
            visit(stone);
        ev_stone_release(stone);
    }
}

void ev_flush_graph(CManager cm)
{
    for_each_stone(cm, flush);
}

static void mark_freed(ev_stone *stone)
{
    stone->users |= EV_FREED;
}

/* A thread bridge may be waiting at a door, until it sees that the manager has closed. */
static void close_doors_when_free(ev_stone *stone)
{
    while (stone->users > 1)
        sched_yield();
    close_doors(stone);
}

void ev_close_doors(CManager cm)
{
    for_each_stone(cm, close_doors_when_free);
}

void ev_close_graph(CManager cm)
{
    for_each_stone(cm, mark_freed);
    for (EVstone i = 0; cm->graph && i < cm->graph->count; i++) {
        while (!ev_stone_at(cm, i)->gone)
            sched_yield();
    }
}

void ev_free_graph(CManager cm)
{
    ev_graph *graph = cm->graph;

    if (!graph)
        return;
    for (EVstone i = 0; i < graph->count; i++)
        free(ev_stone_at(cm, i));
    for (size_t i = 0; i < EV_CHUNK && graph->chunks[i]; i++)
        free((void *)graph->chunks[i]);
    cairn_host_free(graph->host);
    cairn_type_release(graph->tick);
    pthread_mutex_destroy(&graph->compiling);
    free(graph->globals.at);
    free(graph);
}

/* A port of -1 is the one after the last. */
static int set_output(CManager cm, EVstone number, int port, EVstone output)
{
    ev_stone *stone = ev_stone_need(cm, number);

    if (!stone)
        return -1;
    ev_lock(cm);

    size_t index = port < 0 ? stone->outputs.count : (size_t)port;
    bool room = EV_RESERVE(&stone->outputs, index + 1);

    while (room && stone->outputs.count <= index)
        stone->outputs.at[stone->outputs.count++] = -1;
    if (room)
        stone->outputs.at[index] = output;
    stone->version++;
    ev_unlock(cm);
    ev_stone_release(stone);
    return room ? 1 : -1;
}

int EVstone_set_output(CManager cm, EVstone stone, int port, EVstone output)
{
    if (port >= 0 && port < MOST_PORTS)
        return set_output(cm, stone, port, output);
    ev_say("a stone's ports go from 0 to %d, and %d is not one", MOST_PORTS - 1, port);
    return -1;
}

int EVaction_set_output(CManager cm, EVstone stone, EVaction action, int port, EVstone output)
{
    (void)action;
    return EVstone_set_output(cm, stone, port, output);
}

int EVaction_add_split_target(CManager cm, EVstone stone, EVaction action, EVstone output)
{
    (void)action;
    return set_output(cm, stone, -1, output);
}

void EVstone_add_split_target(CManager cm, EVstone stone, EVstone output)
{
    set_output(cm, stone, -1, output);
}

void EVstone_remove_split_target(CManager cm, EVstone stone_id, EVstone output)
{
    ev_stone *stone = ev_stone_need(cm, stone_id);

    ev_lock(cm);
    for (size_t i = 0; stone && i < stone->outputs.count; i++) {
        if (stone->outputs.at[i] == output) {
            EV_REMOVE(&stone->outputs, i);
            stone->version++;
            break;
        }
    }
    ev_unlock(cm);
    ev_stone_release(stone);
}

void EVaction_remove_split_target(CManager cm, EVstone stone, EVaction action, EVstone output)
{
    (void)action;
    EVstone_remove_split_target(cm, stone, output);
}

attr_list EVextract_attr_list(CManager cm, EVstone stone_id)
{
    ev_stone *stone = ev_stone_need(cm, stone_id);
    cairn_stone_info info;

    if (!stone)
        return NULL;
    ev_lock(cm);

    attr_list list = stone->attrs;

    if (stone->bridge) {
        cairn_stone_inspect(stone->bridge, &info);
        set_int_attr(list, attr_atom_from_string("EV_EVENT_COUNT"), (int)info.events_in);
    }
    ev_unlock(cm);
    ev_stone_release(stone);
    return list;
}

void EVset_attr_list(CManager cm, EVstone stone_id, attr_list list)
{
    ev_stone *stone = ev_stone_need(cm, stone_id);

    if (!stone)
        return;
    list = list ? add_ref_attr_list(list) : create_attr_list();
    ev_lock(cm);
    free_attr_list(stone->attrs);
    stone->attrs = list;
    ev_unlock(cm);
    ev_stone_release(stone);
}

EVstone EVexecuting_stone(CManager cm)
{
    const ev_frame *frame = ev_innermost;

    while (frame && frame->cm != cm)
        frame = frame->outer;
    return frame && frame->stone ? frame->stone->number : -1;
}
