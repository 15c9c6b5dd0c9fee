/* Events that rest in the queue of a frozen stone: one that the program froze, or a store's shelf.
 */
#include "stones/evpath/graph/graph.h"

#define DRAIN_LIMIT 10.0
#define DRAIN_LOOK 0.002

static void send_kept(CManager cm, EVstone to, cairn_event *kept)
{
    ev_send(cm, to, &(ev_parcel){.event = kept, .attributes = cairn_event_attributes(kept)});
    cairn_event_release(kept);
}

static int set_frozen(CManager cm, EVstone number, bool frozen)
{
    ev_stone *stone = ev_stone_need(cm, number);

    if (!stone)
        return -1;

    bool done = ev_check(frozen ? cairn_stone_freeze(stone->front, INFINITY)
                                : cairn_stone_thaw(stone->front),
                         "freeze or unfreeze a stone");

    ev_lock(cm);
    if (done && (stone->frozen = frozen))
        stone->entry = stone->front;
    ev_unlock(cm);
    ev_stone_release(stone);
    return done ? 1 : -1;
}

int EVfreeze_stone(CManager cm, EVstone stone)
{
    return set_frozen(cm, stone, true);
}

int EVunfreeze_stone(CManager cm, EVstone stone)
{
    return set_frozen(cm, stone, false);
}

static bool is_empty(const ev_stone *stone, bool *frozen)
{
    cairn_stone_info front, bridge = {0};

    cairn_stone_inspect(stone->front, &front);
    if (stone->bridge)
        cairn_stone_inspect(stone->bridge, &bridge);
    *frozen = front.frozen && front.queued_bytes;
    return !front.queued_bytes && !bridge.queued_bytes;
}

int EVdrain_stone(CManager cm, EVstone stone_id)
{
    double until = ev_now() + DRAIN_LIMIT;
    bool empty = false, frozen = false;

    ev_visit(cm);

    ev_stone *stone = ev_stone_need(cm, stone_id);

    while (stone && !(empty = is_empty(stone, &frozen)) && !frozen && !cm->closed &&
           ev_now() < until)
        ev_wait(cm, NULL, NULL, ev_now() + DRAIN_LOOK, NULL);
    ev_stone_release(stone);
    ev_depart(cm);
    return stone ? empty : -1;
}

typedef EV_ARRAY(cairn_event *) event_list;

/* Returns false if there is no such stone. */
static bool take_all(CManager cm, EVstone number, event_list *events)
{
    ev_stone *stone = ev_stone_need(cm, number);
    cairn_stone_info front;

    if (!stone)
        return false;
    cairn_stone_inspect(stone->front, &front);
    if (!front.frozen)
        cairn_stone_freeze(stone->front, INFINITY);
    while (EV_RESERVE(events, events->count + 1) &&
           cairn_stone_take(stone->front, &events->at[events->count]) == CAIRN_OK)
        events->count++;
    if (!front.frozen)
        cairn_stone_thaw(stone->front);
    ev_stone_release(stone);
    return true;
}

int EVtransfer_events(CManager cm, EVstone from, EVstone to)
{
    ev_stone *target = ev_stone_need(cm, to);
    event_list events = {0};
    bool found = target && take_all(cm, from, &events);

    for (size_t i = 0; i < events.count; i++)
        send_kept(cm, to, events.at[i]);
    free(events.at);
    ev_stone_release(target);
    return found ? (int)events.count : -1;
}

/* The block starts with room for the entries, whose buffers are offsets until it stops moving. */
EVevent_list EVextract_stone_events(CManager cm, EVstone stone)
{
    ev_bytes block = {0}, one = {0};
    event_list events = {0};

    block.failed = !take_all(cm, stone, &events);
    for (size_t i = 0; i <= events.count; i++)
        ev_append(&block, &(struct buf_entry){(size_t)-1, NULL}, sizeof(struct buf_entry));
    for (size_t i = 0; i < events.count; i++) {
        cairn_event *next = events.at[i];

        block.failed |= !ev_encode(cairn_event_type(next), cairn_event_record(next), true, &one);
        ev_append(&block, one.at, one.count);
        ev_append(&block, (char[EV_ALIGNMENT]){0}, -one.count % EV_ALIGNMENT);
        if (!block.failed)
            ((EVevent_list)block.at)[i].length = one.count;
        cairn_event_release(next);
    }

    EVevent_list list = (EVevent_list)ev_finish_text(&block);
    char *at = list ? (char *)(list + events.count + 1) : NULL;

    for (size_t i = 0; list && i < events.count; i++) {
        list[i].buffer = at;
        at += list[i].length + -list[i].length % EV_ALIGNMENT;
    }
    free(one.at);
    free(events.at);
    return list;
}

static cairn_event *take_stored(ev_action *store)
{
    cairn_event *kept;

    if (cairn_stone_take(store->holder, &kept) != CAIRN_OK)
        return NULL;
    store->stored--;
    return kept;
}

static void send_down_to(ev_action *store, int limit)
{
    for (cairn_event *kept; limit >= 0 && store->stored > limit && (kept = take_stored(store));)
        send_kept(store->stone->cm, store->target, kept);
}

void ev_store(ev_action *store, cairn_event *event)
{
    store->stored++;
    if (cairn_forward(store->holder, event, 0) != CAIRN_OK) {
        store->stored--;
        ev_undeliverable(store->stone, cairn_last_error());
    }
    send_down_to(store, store->limit);
}

void ev_clear_store(ev_action *store)
{
    for (cairn_event *kept; (kept = take_stored(store));)
        cairn_event_release(kept);
}

static void never_called(cairn_event *event, void *arg)
{
    (void)event, (void)arg;
}

EVaction EVassoc_store_action(CManager cm, EVstone stone, EVstone output, int limit)
{
    ev_action *store =
        ev_copy(&(ev_action){EV_STORE, .target = output, .limit = limit}, sizeof *store);

    if (store &&
        ev_check(cairn_terminal_create(cm->node, NULL, NULL, never_called, NULL, &store->holder),
                 "make a store") &&
        ev_check(cairn_stone_set_manner(store->holder, CAIRN_HOARDS), "make a store") &&
        ev_check(cairn_stone_freeze(store->holder, 0), "make a store"))
        return ev_add_action(cm, stone, store);
    ev_free_action(store);
    return -1;
}

typedef enum errand {
    COUNT,
    IS_SENDING,
    SET_LIMIT,
    CLEAR,
    SEND,
    START_SENDING,
    FINISH_SENDING,
} errand;

static void finish_sending(CManager cm, void *arg);

static int visit_store(CManager cm, EVstone stone, EVaction index, errand what, int limit)
{
    ev_action *store = ev_action_need(cm, stone, index, EV_STORE);

    if (!store)
        return -1;
    if (what == SET_LIMIT)
        store->limit = limit;
    if (what == CLEAR)
        ev_clear_store(store);
    if (what == SET_LIMIT || what == SEND || what == FINISH_SENDING)
        send_down_to(store, limit);
    if (what == FINISH_SENDING)
        store->sending = false;
    if (what == START_SENDING && !atomic_exchange(&store->sending, true))
        ev_post(cm, finish_sending, ev_copy((int[]){stone, index}, 2 * sizeof(int)), free);

    int answer = what == IS_SENDING ? store->sending : store->stored;

    ev_stone_release(store->stone);
    return answer;
}

static void finish_sending(CManager cm, void *arg)
{
    const int *which = arg;

    if (which)
        visit_store(cm, which[0], which[1], FINISH_SENDING, 0);
}

int EVstore_count(CManager cm, EVstone stone, EVaction store)
{
    return visit_store(cm, stone, store, COUNT, 0);
}

int EVstore_is_sending(CManager cm, EVstone stone, EVaction store)
{
    return visit_store(cm, stone, store, IS_SENDING, 0);
}

void EVset_store_limit(CManager cm, EVstone stone, EVaction store, int limit)
{
    visit_store(cm, stone, store, SET_LIMIT, limit);
}

void EVclear_stored(CManager cm, EVstone stone, EVaction store)
{
    visit_store(cm, stone, store, CLEAR, 0);
}

void EVsend_stored(CManager cm, EVstone stone, EVaction store)
{
    visit_store(cm, stone, store, SEND, 0);
}

void EVstore_start_send(CManager cm, EVstone stone, EVaction store)
{
    visit_store(cm, stone, store, START_SENDING, 0);
}
