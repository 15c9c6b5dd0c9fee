/* Stones that act only on the program's threads. Such a stone is scheduled like any other, but
 * whoever runs its task only puts it on one of the node's two agendas. The server goes by tickets
 * first, and by its agenda for stones that could not act when their tickets came up. */
#include "cm/turn.h"
#include "stones/bridge.h"
#include "stones/control.h"

#include <sys/epoll.h>

enum {
    RESERVED = CAIRN_BY_CALLERS | CAIRN_BY_SERVER,
    BACKLOG_PER_TURN = 1024, /* events */
};

static void call_server(cairn_node *node)
{
    cm_condition_broadcast(&node->serving.standing_by);
}

static void put_on_agenda(cm_task *task)
{
    cairn_stone *stone = CM_OWNER(task, cairn_stone, task);
    node_serving *serving = &stone->node->serving;

    if (stone->manner & CAIRN_BY_CALLERS)
        cm_list_remove(&stone->in_agenda);
    /* It then runs no action, and only lets its senders go on. */
    if (stone->pauses || (!stone->first && !stone->kind->produce)) {
        stone_run(task);
    } else if (!cm_listed(&stone->in_agenda)) {
        cm_list_append(stone->manner & CAIRN_BY_SERVER ? &serving->servers : &serving->callers,
                       &stone->in_agenda);
        call_server(stone->node);
    }
}

static bool run_next(cm_list *agenda)
{
    cm_list *link = cm_list_pop(agenda);

    if (!link)
        return false;

    cairn_stone *stone = stone_hold(CM_OWNER(link, cairn_stone, in_agenda));

    stone_run(&stone->task);
    if (stone->manner & CAIRN_BY_CALLERS && stone->first && !stone->pauses &&
        stone_is_held(stone) && !cm_listed(link)) {
        cm_list_append(&stone->node->serving.held, link);
        stone->node->serving.behind = true;
    }
    stone_release(stone);
    return true;
}

void node_catch_up(cairn_node *node)
{
    while (cm_loop_run_tasks(node_loop(node)) || run_next(&node->serving.callers))
        continue;
}

static bool can_catch_up(void *arg)
{
    const node_serving *serving = arg;

    return cm_list_empty(&serving->held) || !cm_list_empty(&serving->callers);
}

static void describe_held(void *arg, char *out, size_t size)
{
    const node_serving *serving = arg;

    stone_describe_delay(CM_OWNER(serving->held.next, cairn_stone, in_agenda), out, size);
}

static cairn_status await_held(cairn_node *node, double timeout)
{
    deadline limit = deadline_in(node, timeout);

    for (node_catch_up(node); !cm_list_empty(&node->serving.held); node_catch_up(node))
        CM_TRY(node_wait(node, can_catch_up, describe_held, &node->serving, deadline_left(limit)));
    node->serving.behind = false;
    return CAIRN_OK;
}

cairn_status cairn_node_catch_up(cairn_node *node, double timeout)
{
    CM_NEED(node);
    if (!atomic_load_explicit(&node->serving.behind, memory_order_relaxed) || stone_acting(node))
        return CAIRN_OK;
    CM_TRY(cm_loop_enter(node_loop(node)));
    return cm_loop_return(node_loop(node), await_held(node, timeout));
}

void stone_set_manner(cairn_stone *stone, unsigned manner)
{
    stone->manner = (uint8_t)manner;
    stone->task.run = manner & RESERVED ? put_on_agenda : stone_run;
    stone->node->serving.used |= manner != 0;
    if (cm_listed(&stone->in_agenda) || stone->congested) {
        cm_list_remove(&stone->in_agenda);
        stone_schedule(stone);
    }
}

cairn_status cairn_stone_set_manner(cairn_stone *stone, unsigned manner)
{
    CM_NEED(stone);
    if (manner & ~(unsigned)(RESERVED | CAIRN_HOARDS) || (manner & RESERVED) == RESERVED)
        return cm_fail(CAIRN_INVALID, "%u is not a manner of a stone", manner);
    CM_TRY(cm_loop_enter(node_loop(stone->node)));

    cairn_status status = stone_need_here(stone);

    if (status == CAIRN_OK && !stone->node->closing)
        stone_set_manner(stone, manner);
    return cm_loop_return(node_loop(stone->node), status);
}

void stone_take_ticket(cairn_stone *stone)
{
    if (cm_queue_push(&stone->node->serving.tickets, stone) == CAIRN_OK)
        stone_hold(stone)->tickets++;
}

void node_clear_tickets(cairn_node *node)
{
    while (node->serving.tickets.count)
        stone_release(cm_queue_pop(&node->serving.tickets));
    cm_queue_free(&node->serving.tickets);
}

static bool has_work(void *arg)
{
    const node_serving *serving = arg;

    return serving->woken || serving->readable || serving->tickets.count ||
           !cm_list_empty(&serving->servers) || !cm_list_empty(&serving->callers);
}

/* The descriptor is not watched again until its action has had the chance to read it. */
static void on_readable(cm_watch *watch, uint32_t events)
{
    cairn_node *node = CM_OWNER(watch, cairn_node, serving.watch);

    (void)events;
    cm_loop_watch(node_loop(node), watch, 0);
    node->serving.readable = true;
    call_server(node);
}

static cairn_status run_watch_action(cairn_node *node)
{
    node_serving *serving = &node->serving;

    serving->readable = false;
    cm_loop_unlock(node_loop(node));
    serving->action(serving->arg);
    cm_loop_lock(node_loop(node));
    return cm_loop_watch(node_loop(node), &serving->watch, EPOLLIN);
}

static void call_tickets(node_serving *serving)
{
    cairn_stone *stone;

    for (size_t count = serving->tickets.count;
         count > 0 && !serving->woken && (stone = cm_queue_pop(&serving->tickets)); count--) {
        stone->tickets--;
        stone_run_for(stone, 1);
        stone_release(stone);
    }
}

/* It stops at an event that has a ticket. */
static void run_backlog(cairn_stone *stone)
{
    uint64_t done = stone_hold(stone)->events_done;

    for (int i = 0; i < BACKLOG_PER_TURN && !stone->tickets && stone->events_done == done++; i++)
        stone_run_for(stone, 1);
    stone_release(stone);
}

/* What comes meanwhile waits for the next call, so that a call ends even if a stream does not. */
static cairn_status run_ready(cairn_node *node)
{
    node_serving *serving = &node->serving;
    size_t count = 0;

    serving->woken = false;
    call_tickets(serving);
    cm_loop_run_tasks(node_loop(node));
    for (const cm_list *at = serving->servers.next; at != &serving->servers; at = at->next)
        count++;
    for (cm_list *link; count > 0 && (link = cm_list_pop(&serving->servers)); count--)
        run_backlog(CM_OWNER(link, cairn_stone, in_agenda));
    node_catch_up(node);
    return serving->readable ? run_watch_action(node) : CAIRN_OK;
}

cairn_status cairn_node_serve(cairn_node *node, double timeout)
{
    CM_NEED(node);
    CM_TRY(cm_loop_enter(node_loop(node)));

    cm_wait wait = {.done = has_work,
                    .arg = &node->serving,
                    .timeout = cm_timeout(timeout, node->settings.timeout),
                    .patience = CM_FOREVER,
                    .interruptible = true};

    if (has_work(&node->serving))
        cm_loop_attend(node_loop(node));

    cairn_status status = cm_loop_wait(node_loop(node), &wait);

    return cm_loop_return(node_loop(node), status == CAIRN_OK ? run_ready(node) : status);
}

cairn_status cairn_node_stand_by(cairn_node *node, double timeout)
{
    CM_NEED(node);
    if (node->settings.node.progress == CM_PROGRESS_MANUAL)
        return cm_fail(CAIRN_INVALID, "a node with progress=manual has no thread to do its work");
    CM_TRY(cm_loop_enter(node_loop(node)));

    cm_time until = cm_after(cm_now(), cm_timeout(timeout, node->settings.timeout));

    while (!has_work(&node->serving) && cm_now() < until)
        cm_loop_await(node_loop(node), &node->serving.standing_by, until);
    return cm_loop_return(node_loop(node), has_work(&node->serving) ? CAIRN_OK : CAIRN_TIMED_OUT);
}

void cairn_node_wake(cairn_node *node)
{
    if (!node || cm_loop_enter(node_loop(node)) != CAIRN_OK)
        return;
    node->serving.woken = true;
    call_server(node);
    cm_loop_unlock(node_loop(node));
}

cairn_status cairn_node_watch(cairn_node *node, int fd, cairn_watch_action *action, void *arg)
{
    CM_NEED(node && action);
    CM_TRY(cm_loop_enter(node_loop(node)));

    node_serving *serving = &node->serving;

    if (serving->action)
        return cm_loop_return(node_loop(node),
                              cm_fail(CAIRN_IN_USE, "the node already watches a descriptor"));
    serving->watch = (cm_watch){.ready = on_readable, .fd = fd};

    cairn_status status = cm_loop_watch(node_loop(node), &serving->watch, EPOLLIN);

    serving->action = status == CAIRN_OK ? action : NULL;
    serving->arg = arg;
    return cm_loop_return(node_loop(node), status);
}

void cairn_node_confirm(cairn_node *node)
{
    if (!node || cm_loop_enter(node_loop(node)) != CAIRN_OK)
        return;
    cm_list_each (at, &node->stones) {
        cm_stream *stream = bridge_stream(CM_OWNER(at, cairn_stone, in_node));

        if (stream)
            cm_stream_confirm(stream);
    }
    cm_loop_flush(node_loop(node));
    cm_loop_hurry(node_loop(node));
    cm_loop_unlock(node_loop(node));
}

bool cairn_stone_has_room(cairn_stone *stone)
{
    if (!stone || cm_loop_enter(node_loop(stone->node)) != CAIRN_OK)
        return false;

    bool room = stone_has_room(stone_taker(stone, 0));

    cm_loop_unlock(node_loop(stone->node));
    return room;
}

static cairn_status take(cairn_stone *stone, cairn_event **kept)
{
    char label[128];

    if (!stone->frozen)
        return cm_fail(CAIRN_INVALID, "%s is not frozen", stone_label(stone, label));

    /* Hangups and ends stay, for the stone to hear when it thaws. */
    cairn_event *before = NULL, *event = stone->first;

    for (; event && !event->type; event = event->next)
        before = event;
    if (!event)
        return cm_fail(CAIRN_END, "%s has no event in its queue", stone_label(stone, label));
    *(before ? &before->next : &stone->first) = event->next;
    if (stone->last == event)
        stone->last = before;
    stone->queued_bytes -= event->size;
    stone->events_done++;
    stone->node->references++;
    event_pay(event);
    stone_schedule(stone);
    *kept = event;
    return CAIRN_OK;
}

cairn_status cairn_stone_take(cairn_stone *stone, cairn_event **kept)
{
    CM_NEED(stone && kept);
    CM_TRY(cm_loop_enter(node_loop(stone->node)));
    return cm_loop_return(node_loop(stone->node), take(stone, kept));
}
