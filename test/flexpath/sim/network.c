/* Packets and connections, in the place of cm/dial.c and cm/listen.c. */
#include "test/flexpath/sim/network.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

enum {
    PACKETS_PER_HICCUP = 200,
    HICCUP = 100, /* latencies */
    PORT = 40000,
};

sim_packet *sim_packet_create(sim_handler *handle, const void *data, size_t size)
{
    sim_packet *packet = sim_alloc(sizeof *packet + size);

    *packet = (sim_packet){.handle = handle, .size = size};
    if (data)
        memcpy(packet->data, data, size);
    return packet;
}

static void destroy(sim_packet *packet)
{
    cm_list_remove(&packet->in_inbox);
    cm_buffer_release(packet->held);
    free(packet);
}

static sim_packet *packet_at(const cm_list *link)
{
    return CM_OWNER(link, sim_packet, in_inbox);
}

static void post(sim_end *to, sim_packet *packet)
{
    cm_list *inbox = &to->process->inbox, *next = inbox;
    cm_time most = sim_one_in(PACKETS_PER_HICCUP) ? HICCUP * world.weather.latency : to->latency;
    cm_time arrival = sim_now() + to->latency + sim_random_span(most);

    packet->to = to;
    packet->arrival = to->last_arrival = CM_MAX(to->last_arrival, arrival);
    while (next->prev != inbox && packet_at(next->prev)->arrival > packet->arrival)
        next = next->prev;
    cm_list_append(next, &packet->in_inbox);
    world.fingerprint = world.fingerprint * 1000003 + (uint64_t)packet->arrival + packet->size +
                        (uint64_t)to->process->id;
    sim_reschedule(to->process);
}

void sim_send(sim_end *from, sim_packet *packet)
{
    if (from->peer)
        post(from->peer, packet);
    else
        destroy(packet);
}

cm_time sim_next_arrival(const sim_process *process)
{
    return cm_list_empty(&process->inbox) ? CM_FOREVER : packet_at(process->inbox.next)->arrival;
}

/* Our own peers never break the protocol, so that is a failure of the run. */
static void handle(sim_packet *packet)
{
    cm_conn *conn = packet->to->link.conn;

    if (conn && conn->fault.status != CAIRN_OK)
        return;

    cairn_status status = packet->handle(packet->to, packet);

    if (status == CAIRN_CORRUPT)
        sim_fail("a peer has broken the protocol: %s", cairn_last_error());
    if (status != CAIRN_OK && conn)
        cm_conn_fail(conn, status);
}

bool sim_receive(void)
{
    sim_process *self = world.current;
    cm_time now = self->clock;
    bool any = false;

    for (; sim_next_arrival(self) <= now; any = true) {
        sim_packet *packet = packet_at(cm_list_pop(&self->inbox));

        handle(packet);
        destroy(packet);
    }
    return any;
}

static cairn_status on_hangup(sim_end *at, sim_packet *packet)
{
    (void)packet;
    if (at->link.conn && at->link.conn->dial)
        return cm_fail(CAIRN_UNREACHABLE, "cannot connect (Connection refused)");
    return cm_fail(CAIRN_PEER_LOST, "the connection was closed");
}

static void hang_up(sim_end *end)
{
    sim_send(end, sim_packet_create(on_hangup, NULL, 0));
    if (end->peer)
        end->peer->peer = NULL;
    end->peer = NULL;
}

void sim_close(sim_end *end)
{
    hang_up(end);
    cm_list_each (at, &end->process->inbox) {
        if (packet_at(at)->to == end)
            destroy(packet_at(at));
    }
    while (end->lent.count)
        cm_buffer_release(cm_queue_pop(&end->lent));
    cm_queue_free(&end->lent);
    cm_list_remove(&end->in_process);
    free(end->reserved);
    free(end);
}

void sim_cut_off(sim_process *process)
{
    cm_list_each (at, &process->ends) {
        sim_end *end = CM_OWNER(at, sim_end, in_process);

        hang_up(end);
        post(end, sim_packet_create(on_hangup, NULL, 0));
    }
}

static sim_end *create_end(sim_process *process, const sim_process *other, cm_time latency)
{
    sim_end *end = sim_alloc(sizeof *end);
    sim_route route = other && other->job == process->job ? SIM_WITHIN : SIM_ACROSS;

    *end = (sim_end){.process = process, .traffic = &process->traffic[route], .latency = latency};
    cm_list_append(&process->ends, &end->in_process);
    return end;
}

/* What each end of a new connection tells the other. */
typedef struct hello {
    const sim_process *process;
    uint32_t transports;
    uint64_t window;
} hello;

static void say_hello(sim_end *end, const cm_manager *manager, sim_handler *hear)
{
    hello own = {end->process, manager->transports, manager->settings.window};

    sim_send(end, sim_packet_create(hear, &own, sizeof own));
}

static cm_agreement agree(sim_end *end, const cm_manager *manager, const sim_packet *packet)
{
    sim_socket *socket = sim_alloc(sizeof *socket);
    hello theirs;

    memcpy(&theirs, packet->data, sizeof theirs);

    uint32_t shared = manager->transports & theirs.transports;
    bool local = theirs.process->host == end->process->host && cm_transport_choose(shared, true);
    cm_agreement agreement = {&socket->base, cm_transport_choose(shared, local),
                              .window = CM_MIN(manager->settings.window, theirs.window)};

    if (!agreement.transport)
        sim_fail("it shares no transport with its peer");
    *socket = (sim_socket){{.fd = -1, .local = local}, end};
    snprintf(agreement.peer, sizeof agreement.peer, "%s rank %d", theirs.process->job->name,
             theirs.process->group.rank);
    end->traffic->connections++;
    return agreement;
}

static cairn_status on_answer(sim_end *at, sim_packet *packet)
{
    cm_conn *conn = at->link.conn;
    cm_agreement agreement = agree(at, conn->manager, packet);

    conn->dial = NULL;
    cm_conn_start(conn, &agreement);
    return CAIRN_OK;
}

static cairn_status on_knock(sim_end *at, sim_packet *packet)
{
    cm_manager *manager = at->process->listener;
    cm_agreement agreement = agree(at, manager, packet);

    say_hello(at, manager, on_answer);
    return cm_conn_accept(manager, &agreement);
}

cairn_status cm_dial_start(cm_conn *conn, const cm_contact *peer)
{
    sim_process *self = world.current, *other = cm_map_get(&world.listeners, peer->id);
    cm_time latency = sim_random_span(world.weather.latency);
    sim_end *end = create_end(self, other, latency);

    end->link.conn = conn;
    conn->dial = (cm_dial *)(void *)end;
    if (other && other->life == SIM_ALIVE && self->life == SIM_ALIVE) {
        end->peer = create_end(other, self, latency);
        end->peer->peer = end;
        say_hello(end, conn->manager, on_knock);
    } else {
        post(end, sim_packet_create(on_hangup, NULL, 0));
    }
    return CAIRN_OK;
}

void cm_dial_cancel(cm_conn *conn)
{
    if (conn->dial)
        sim_close((sim_end *)(void *)conn->dial);
    conn->dial = NULL;
}

/* The contact is as long as a cluster's would be. */
cairn_status cm_manager_listen(cm_manager *manager)
{
    sim_process *self = world.current;
    cm_contact *contact = &manager->self;

    if (self->listener)
        return CAIRN_OK;
    snprintf(contact->host, sizeof contact->host, "node%05d", self->host);
    contact->port = PORT;
    contact->address_count = 1;
    contact->addresses[0].v4 = (struct sockaddr_in){
        .sin_family = AF_INET, .sin_addr.s_addr = htonl((10U << 24) + (uint32_t)self->host)};
    cm_contact_format(contact, manager->contact);
    self->listener = manager;
    return cm_map_put(&world.listeners, contact->id, self);
}

void cm_manager_stop_listening(cm_manager *manager)
{
    sim_process *self = world.current;

    cm_map_remove(&world.listeners, manager->self.id);
    self->listener = NULL;
    cm_list_each (at, &self->ends) {
        if (!CM_OWNER(at, sim_end, in_process)->link.conn)
            sim_close(CM_OWNER(at, sim_end, in_process));
    }
}
