/* The master: who has joined, the steps of a deployment, and shutting down. */
#include "stones/evpath/dfg/dfg.h"

static void lock(EVmaster master)
{
    pthread_mutex_lock(&master->lock);
}

static void unlock(EVmaster master)
{
    pthread_mutex_unlock(&master->lock);
}

static void shut_down(EVmaster master, int result)
{
    master->ended = true;
    for (size_t i = 0; i < master->members.count; i++) {
        if (master->members.at[i].conn)
            CMwrite(master->members.at[i].conn, master->to_clients,
                    &(ev_note){EV_SHUT_DOWN, .value = result});
    }
}

static void shut_down_if_agreed(EVmaster master)
{
    bool any = false;
    int result = DFG_STATUS_SUCCESS;

    for (size_t i = 0; i < master->members.count; i++) {
        const ev_member *next = &master->members.at[i];

        if (!next->ready)
            return;
        any |= next->has_result;
        result |= next->result;
    }
    if (any && !master->ended)
        shut_down(master, result);
}

static void clear_plans(EVmaster master)
{
    while (master->plans.count)
        ev_clear_note(&master->plans.at[--master->plans.count]);
    master->step = 0;
}

/* Returns whether a deployment has begun. */
static bool begin_deployment(EVmaster master)
{
    for (size_t i = 0; i < master->members.count; i++) {
        if (!master->members.at[i].conn)
            return false;
    }
    master->changed = false;
    for (size_t i = 0; i < master->members.count; i++) {
        if (!EV_RESERVE(&master->plans, i + 1) ||
            !ev_plan_for(master, (int)i, &master->plans.at[master->plans.count++])) {
            shut_down(master, DFG_STATUS_FAILURE);
            return false;
        }
    }
    return true;
}

static bool awaits_any(EVmaster master)
{
    for (size_t i = 0; i < master->members.count; i++) {
        if (master->members.at[i].awaited)
            return true;
    }
    return false;
}

static void advance(EVmaster master)
{
    while (!master->ended && !awaits_any(master)) {
        if (master->step == EV_START)
            clear_plans(master);
        if (!master->step && !(master->changed && begin_deployment(master)))
            return;
        master->step = master->step ? master->step + 1 : EV_MAKE;
        for (size_t i = 0; i < master->plans.count; i++) {
            master->plans.at[i].topic = (int)master->step;
            master->members.at[i].awaited = !master->members.at[i].lost;
        }
        for (size_t i = 0; i < master->plans.count; i++)
            CMwrite(master->members.at[i].conn, master->to_clients, &master->plans.at[i]);
    }
}

static void consider(CManager cm, void *master)
{
    (void)cm;
    lock(master);
    advance(master);
    unlock(master);
}

void ev_master_consider(EVmaster master)
{
    ev_post(master->cm, consider, master, NULL);
}

static ev_member *member_at(EVmaster master, CMConnection conn)
{
    for (size_t i = 0; i < master->members.count; i++) {
        if (master->members.at[i].conn == conn)
            return &master->members.at[i];
    }
    return NULL;
}

/* Returns the global number of one of its stones that had a link to it, or -1. */
static EVstone unlink_from(EVmaster master, int member)
{
    EVdfg dfg = &master->graph;
    EVstone found = -1;

    for (size_t i = 0; i < dfg->stones.count; i++) {
        EVdfg_stone from = dfg->stones.at[i];

        for (size_t port = 0; port < from->links.count; port++) {
            int to = from->links.at[port];

            if (to >= 0 && from->member != member && dfg->stones.at[to]->member == member) {
                from->links.at[port] = -1;
                found = ev_global_number(to);
            }
        }
    }
    return found;
}

/* With no handler to repair the graph, a client that had yet to finish fails it. */
static void on_loss(CManager cm, CMConnection conn, void *arg)
{
    EVmaster master = arg;

    lock(master);

    ev_member *member = master->ended || cm->closed ? NULL : member_at(master, conn);

    if (member) {
        char *name = member->canonical ? member->canonical : member->name;
        EVmasterFailHandlerFunc handler = master->on_fail;

        ev_say("the master has lost the client \"%s\"", name);
        if (!handler && !member->ready)
            shut_down(master, DFG_STATUS_FAILURE);
        member->lost = member->ready = true;
        member->awaited = false;
        if (handler) {
            EVstone stone = unlink_from(master, (int)(member - master->members.at));

            unlock(master);
            handler(&master->graph, name, stone);
            lock(master);
        }
        shut_down_if_agreed(master);
        advance(master);
    }
    unlock(master);
}

static ev_member *seat_for(EVmaster master, const char *name)
{
    for (size_t i = 0; i < master->members.count; i++) {
        if (!master->members.at[i].conn && strcmp(master->members.at[i].name, name) == 0)
            return &master->members.at[i];
    }

    ev_member made = {.name = master->on_join ? ev_copy_text(name) : NULL};

    if (made.name && EV_PUSH(&master->members, made))
        return &master->members.at[master->members.count - 1];
    free(made.name);
    return NULL;
}

static void join(EVmaster master, CMConnection conn, const ev_note *note)
{
    ev_member *member =
        note->name && note->contact && !master->ended ? seat_for(master, note->name) : NULL;
    EVmasterJoinHandlerFunc handler = master->on_join;

    if (!member) {
        ev_say("the master has no place for a client \"%s\"", note->name ? note->name : "");
        CMwrite(conn, master->to_clients, &(ev_note){EV_SHUT_DOWN, .value = DFG_STATUS_FAILURE});
        return;
    }

    char *name = member->name;

    member->conn = conn;
    member->contact = ev_copy_text(note->contact);
    CMconn_register_close_handler(conn, on_loss, master);
    if (handler) {
        unlock(master);
        handler(master, name, NULL, NULL);
        lock(master);
    }
}

static void take_report(EVmaster master, const ev_note *note)
{
    EVmasterReconfigHandlerFunc handler = note->value ? master->on_reconfigure : NULL;

    for (const ev_placed *next = note->stones; next < note->stones + note->count; next++) {
        if ((size_t)next->stone < master->graph.stones.count) {
            EVdfg_stone stone = master->graph.stones.at[next->stone];

            free_attr_list(stone->attrs);
            stone->attrs = attr_list_from_string(next->attrs);
        }
    }
    if (handler) {
        unlock(master);
        handler(&master->graph);
        lock(master);
    }
}

static void hear_member(EVmaster master, ev_member *member, const ev_note *note)
{
    if (note->topic == EV_DONE) {
        member->awaited = false;
        if (!note->value) {
            ev_say("the client \"%s\" could not build its part of the graph", member->name);
            shut_down(master, DFG_STATUS_FAILURE);
        }
    } else if (note->topic == EV_FORCE) {
        shut_down(master, note->value);
    } else if (note->topic == EV_REPORT) {
        take_report(master, note);
    } else if (note->topic == EV_READY || note->topic == EV_RESULT) {
        member->ready = true;
        member->has_result |= note->topic == EV_RESULT;
        member->result |= note->value;
        shut_down_if_agreed(master);
    }
}

void ev_master_hear(CManager cm, CMConnection conn, void *message, void *arg, attr_list attrs)
{
    const ev_note *note = message;
    EVmaster master = arg;

    (void)cm, (void)attrs;
    lock(master);

    ev_member *member = member_at(master, conn);

    if (!member && note->topic == EV_JOIN)
        join(master, conn, note);
    else if (member && !master->ended)
        hear_member(master, member, note);
    unlock(master);
    ev_master_consider(master);
}

static void free_master(CManager cm, void *arg)
{
    EVmaster master = arg;

    (void)cm;
    clear_plans(master);
    ev_clear_layout(&master->graph);
    for (size_t i = 0; i < master->members.count; i++) {
        free(master->members.at[i].name);
        free(master->members.at[i].canonical);
        free(master->members.at[i].contact);
    }
    pthread_mutex_destroy(&master->lock);
    free(master->members.at);
    free(master->plans.at);
    free(master);
}

EVmaster EVmaster_create(CManager cm)
{
    if (cm->master) {
        ev_say("a manager has at most one master");
        return NULL;
    }

    EVmaster master = CMlisten(cm) ? ev_allocate(sizeof *master) : NULL;

    if (!master)
        return NULL;
    *master = (struct _EVmaster){cm, PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
                                 ev_note_format(cm, false), .graph.master = master};
    CMadd_shutdown_task(cm, free_master, master, FREE_TASK);
    CMregister_handler(ev_note_format(cm, true), ev_master_hear, master);
    return cm->master = master;
}

char *EVmaster_get_contact_list(EVmaster master)
{
    attr_list list = CMget_contact_list(master->cm);
    char *text = attr_list_to_string(list);

    free_attr_list(list);
    return text;
}

void EVmaster_register_node_list(EVmaster master, char **names)
{
    lock(master);
    for (; names && *names; names++) {
        ev_member made = {.name = ev_copy_text(*names)};

        if (made.name && !EV_PUSH(&master->members, made))
            free(made.name);
    }
    unlock(master);
}

void EVmaster_node_join_handler(EVmaster master, EVmasterJoinHandlerFunc handler)
{
    lock(master);
    master->on_join = handler;
    unlock(master);
}

void EVmaster_node_fail_handler(EVmaster master, EVmasterFailHandlerFunc handler)
{
    lock(master);
    master->on_fail = handler;
    unlock(master);
}

void EVmaster_node_reconfig_handler(EVmaster master, EVmasterReconfigHandlerFunc handler)
{
    lock(master);
    master->on_reconfigure = handler;
    unlock(master);
}

/* Clients may share a name, so the very pointer counts first, and then the latest with the text. */
int EVmaster_assign_canonical_name(EVmaster master, char *given, char *canonical)
{
    ev_member *found = NULL;

    lock(master);
    for (size_t i = 0; given && i < master->members.count && !(found && found->name == given); i++)
        found = strcmp(master->members.at[i].name, given) == 0 ? &master->members.at[i] : found;
    if (found) {
        free(found->canonical);
        found->canonical = ev_copy_text(canonical);
    }
    unlock(master);
    return found || ev_say("the master knows no client \"%s\"", given ? given : "");
}
