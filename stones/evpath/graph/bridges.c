/* Bridge stones, to other processes and to other managers of this one. */
#include "stones/evpath/graph/graph.h"

/* Seconds between looks at a bridge that is connecting. */
#define FIRST_LOOK 50e-6
#define LAST_LOOK 0.02

void ev_door_name(EVstone number, char out[16])
{
    snprintf(out, 16, "%d", number);
}

/* Otherwise its first event would wait in it, and a later one might overtake that on another. */
static void await_answer(const ev_stone *stone, cairn_stone *bridge)
{
    double start = ev_now(), silence = EV_PATIENCE;

    while (!cairn_stone_has_room(bridge)) {
        double waited = ev_now() - start;

        if (waited >= silence) {
            ev_say("waiting %.3g s so far for the peer of the bridge stone %d to answer", silence,
                   stone->number);
            silence *= EV_RARER;
        }
        ev_pause(stone->cm, fmin(FIRST_LOOK + waited / 8, LAST_LOOK));
    }
}

cairn_stone *ev_dial(ev_stone *stone)
{
    CManager cm = stone->cm;
    cairn_stone *bridge = NULL;
    char name[16];

    ev_lock(cm);
    ev_door_name(stone->target, name);
    if (!stone->bridge && stone->contact) {
        if (cairn_bridge_create(cm->node, stone->contact, name, &bridge) != CAIRN_OK ||
            cairn_link(bridge, cm->graph->hangups) != CAIRN_OK)
            ev_undeliverable(stone, cairn_last_error());
        stone->bridge = bridge;
    }
    if (!stone->entry)
        stone->entry = stone->bridge;

    cairn_stone *entry = stone->contact ? stone->bridge : stone->front;

    ev_unlock(cm);
    if (bridge)
        await_answer(stone, bridge);
    return entry;
}

bool ev_await_repair(ev_stone *stone)
{
    ev_lock(stone->cm);

    bool waits = stone->waits_for_repair;

    ev_unlock(stone->cm);
    return waits && EVfreeze_stone(stone->cm, stone->number) == 1;
}

static void tell_loss(CManager cm, void *arg)
{
    ev_stone *stone = ev_stone_hold(cm, ((ev_stone *)arg)->number);

    if (!stone)
        return;
    ev_await_repair(stone);
    ev_lock(cm);

    EVStoneCloseHandlerFunc handler = cm->graph->on_close;
    void *data = cm->graph->close_data;

    ev_unlock(cm);
    if (handler)
        handler(cm, ev_closed_connection(cm, stone->contact), stone->number, data);
    ev_stone_release(stone);
}

static void on_hangup(cairn_stone *bridge, cairn_status status, const char *why, void *arg)
{
    CManager cm = arg;

    (void)status, (void)why;
    for (EVstone i = 0; !cm->closed && i < cm->graph->count; i++) {
        if (ev_stone_at(cm, i)->bridge == bridge)
            ev_post(cm, tell_loss, ev_stone_at(cm, i), NULL);
    }
}

static void on_reply(cairn_event *event, void *arg)
{
    (void)arg;
    ev_say("a reply of the format \"%s\" is dropped: a bridge stone takes none",
           cairn_type_name(cairn_event_type(event)));
}

bool ev_open_hangups(CManager cm)
{
    if (!ev_check(cairn_terminal_create(cm->node, NULL, NULL, on_reply, cm, &cm->graph->hangups),
                  "make a manager"))
        return false;
    cairn_stone_on_hangup(cm->graph->hangups, on_hangup, cm);
    return true;
}

void EVregister_close_handler(CManager cm, EVStoneCloseHandlerFunc handler, void *data)
{
    ev_lock(cm);
    cm->graph->on_close = handler;
    cm->graph->close_data = data;
    ev_unlock(cm);
}

/* Events bypass the front only if none can be in it, since they would overtake those. */
EVaction EVassoc_bridge_action(CManager cm, EVstone stone_id, attr_list contact, EVstone target)
{
    const char *text = ev_contact_of(contact);
    ev_stone *stone = text ? ev_stone_need(cm, stone_id) : NULL;
    cairn_stone_info front;
    bool set = false;

    if (!stone)
        return -1;
    ev_lock(cm);
    if (stone->contact)
        ev_say("stone %d is a bridge already", stone_id);
    else if ((set = (stone->contact = ev_copy_text(text)) != NULL))
        stone->target = target;
    cairn_stone_inspect(stone->front, &front);
    if (set && !stone->frozen && !front.queued_bytes)
        stone->entry = NULL;
    ev_unlock(cm);
    ev_stone_release(stone);
    return ev_add_action(cm, stone_id,
                         set ? ev_copy(&(ev_action){.kind = EV_BRIDGE}, sizeof(ev_action)) : NULL);
}

EVaction EVassoc_thread_bridge_action(CManager cm, EVstone stone, CManager target_cm,
                                      EVstone target)
{
    ev_action *action = ev_copy(&(ev_action){EV_THREAD_BRIDGE, .target = target}, sizeof *action);

    if (action && target_cm && target_cm != cm)
        (action->target_cm = target_cm)->references++;
    return ev_add_action(cm, stone, action);
}
