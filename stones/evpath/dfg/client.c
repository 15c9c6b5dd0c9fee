/* A client: what it offers, joining the master, and shutting down. */
#include "stones/evpath/dfg/dfg.h"

static void clear_offering(const ev_offering *offering)
{
    EVfree_source(offering->source);
    FMfree_struct_list(offering->list);
    free(offering->name);
}

static void free_offers(CManager cm, void *unused)
{
    (void)unused;
    for (size_t i = 0; i < cm->offers->all.count; i++)
        clear_offering(&cm->offers->all.at[i]);
    free(cm->offers->all.at);
    free(cm->offers);
}

static void *offer(CManager cm, ev_offering offering)
{
    ev_lock(cm);

    bool first = !cm->offers && (cm->offers = ev_allocate(sizeof *cm->offers));
    void *all =
        cm->offers && offering.name && EV_PUSH(&cm->offers->all, offering) ? cm->offers : NULL;

    ev_unlock(cm);
    if (first)
        CMadd_shutdown_task(cm, free_offers, NULL, FREE_TASK);
    if (!all)
        clear_offering(&offering);
    return all;
}

EVclient_sources EVclient_register_source(char *name, EVsource source)
{
    if (!source)
        return NULL;
    source->references++;
    return offer(source->cm, (ev_offering){ev_copy_text(name), .source = source});
}

EVclient_sinks EVclient_register_sink_handler(CManager cm, char *name, FMStructDescList list,
                                              EVSimpleHandlerFunc handler, void *data)
{
    return offer(cm, (ev_offering){ev_copy_text(name), NULL, FMcopy_struct_list(list),
                                   (cairn_function *)handler, false, data});
}

EVclient_sinks EVclient_register_raw_sink_handler(CManager cm, char *name, EVRawHandlerFunc handler,
                                                  void *data)
{
    return offer(
        cm, (ev_offering){ev_copy_text(name), NULL, NULL, (cairn_function *)handler, true, data});
}

/* Returns whether it had not ended before. */
static bool end(EVclient client, int result)
{
    ev_lock(client->cm);

    bool first = !client->ended;

    client->result = first ? result : client->result;
    client->ended = true;
    ev_stir(client->cm);
    ev_unlock(client->cm);
    return first;
}

static void on_loss(CManager cm, CMConnection conn, void *client)
{
    (void)conn;
    if (end(client, DFG_STATUS_FAILURE) && !cm->closed)
        ev_say("the graph has failed: its master has gone");
}

static void tell(EVclient client, ev_topic topic, int value)
{
    if (client)
        CMwrite(client->conn, client->to_master, &(ev_note){(int)topic, .value = value});
}

static void on_order(CManager cm, CMConnection conn, void *message, void *arg, attr_list attrs)
{
    const ev_note *note = message;
    EVclient client = arg;

    (void)attrs;
    if (conn != client->conn)
        return;
    if (note->topic == EV_SHUT_DOWN) {
        end(client, note->value);
        return;
    }

    bool built = ev_build(client, note);

    tell(client, EV_DONE, built);
    ev_lock(cm);
    client->ready |= built && note->topic == EV_START;
    ev_stir(cm);
    ev_unlock(cm);
}

static void report(CManager cm, bool reconfigure)
{
    EVclient client = cm->client;
    ev_note note = {EV_REPORT, .value = reconfigure};

    ev_lock(cm);
    note.stones = ev_allocate(client->locals.count * sizeof *note.stones);
    for (; note.stones && (size_t)note.count < client->locals.count; note.count++) {
        const ev_local *local = client->locals.at[note.count];

        note.stones[note.count] = (ev_placed){
            local->index, .attrs = attr_list_to_string(ev_stone_at(cm, local->stone)->attrs)};
    }
    ev_unlock(cm);
    CMwrite(client->conn, client->to_master, &note);
    ev_clear_note(&note);
}

static void free_client(CManager cm, void *client)
{
    (void)cm;
    ev_clear_locals(client);
    free(client);
}

static EVclient join(CManager cm, char *name, CMConnection conn, EVmaster local)
{
    EVclient client = conn && CMlisten(cm) ? ev_allocate(sizeof *client) : NULL;

    if (!client)
        return NULL;
    *client = (struct _EVclient){cm, conn, .to_master = ev_note_format(cm, true)};
    cm->client = client;
    cm->graph->report = report;
    CMadd_shutdown_task(cm, free_client, client, FREE_TASK);
    CMregister_handler(ev_note_format(cm, false), on_order, client);
    CMconn_register_close_handler(conn, on_loss, client);

    attr_list contact = CMget_contact_list(cm);
    ev_note note = {EV_JOIN, .name = name, .contact = attr_list_to_string(contact)};

    /* Programs count on the master's own client being the first to join. */
    if (local)
        ev_master_hear(cm, conn, &note, local, NULL);
    else
        CMwrite(conn, client->to_master, &note);
    free_attr_list(contact);
    free(note.contact);
    return client;
}

static bool may_join(CManager cm)
{
    return !cm->client || ev_say("a manager has at most one client");
}

EVclient EVclient_assoc(CManager cm, char *name, char *master_contact, EVclient_sources sources,
                        EVclient_sinks sinks)
{
    attr_list contact = may_join(cm) ? attr_list_from_string(master_contact) : NULL;
    CMConnection conn = contact ? CMinitiate_conn(cm, contact) : NULL;

    (void)sources, (void)sinks;
    free_attr_list(contact);
    return join(cm, name, conn, NULL);
}

EVclient EVclient_assoc_local(CManager cm, char *name, EVmaster master, EVclient_sources sources,
                              EVclient_sinks sinks)
{
    if (master && master->cm == cm)
        return may_join(cm) ? join(cm, name, ev_loop_connection(cm), master) : NULL;

    char *contact = master ? EVmaster_get_contact_list(master) : NULL;
    EVclient client = EVclient_assoc(cm, name, contact, sources, sinks);

    free(contact);
    return client;
}

static bool has_ended(void *client)
{
    return ((EVclient)client)->ended;
}

static bool is_ready_or_ended(void *client)
{
    return ((EVclient)client)->ready || has_ended(client);
}

/* Waits, unless `done` is NULL, and gives a copy of the client's state. */
static struct _EVclient look(EVclient client, ev_test *done, const char *what)
{
    struct _EVclient seen = {.ended = true, .result = DFG_STATUS_FAILURE};

    if (!client)
        return seen;
    ev_visit(client->cm);
    if (done)
        ev_wait(client->cm, done, client, INFINITY, what);
    ev_lock(client->cm);
    seen = *client;
    ev_unlock(seen.cm);
    ev_depart(seen.cm);
    return seen;
}

int EVclient_ready_wait(EVclient client)
{
    return look(client, is_ready_or_ended,
                "the master to deploy the graph, which it does once all clients have joined")
        .ready;
}

int EVclient_source_active(EVsource source)
{
    return source && source->stone != DFG_SOURCE;
}

unsigned int EVclient_active_sink_count(EVclient client)
{
    return look(client, NULL, NULL).sinks;
}

int EVclient_test_for_shutdown(EVclient client)
{
    return look(client, NULL, NULL).ended;
}

int EVclient_wait_for_shutdown(EVclient client)
{
    struct _EVclient seen = look(client, has_ended, "every client of the graph to shut down");

    return seen.ended ? seen.result : DFG_STATUS_FAILURE;
}

void EVclient_ready_for_shutdown(EVclient client)
{
    tell(client, EV_READY, 0);
}

int EVclient_shutdown(EVclient client, int result)
{
    tell(client, EV_RESULT, result);
    return EVclient_wait_for_shutdown(client);
}

int EVclient_force_shutdown(EVclient client, int result)
{
    tell(client, EV_FORCE, result);
    return EVclient_wait_for_shutdown(client);
}
