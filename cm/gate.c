#include "cm/gate.h"

#include "cm/conn.h"

#include <string.h>

#define ROUND CM_SECOND

enum {
    /* So many more connections are kept for the moment that it takes to say why they must go. */
    LEAVING = 32,
};

/* The connections that have one key. */
struct cm_party {
    cm_gate *gate;
    uint64_t id;
    cm_list in_gate, conns;
    size_t conn_count;
    uint64_t held;
};

#define CONN_AT(at) CM_OWNER(at, cm_conn, in_party)

static void tell(const cm_conn *conn, cm_gate_news news)
{
    cm_gate *gate = conn->party->gate;

    gate->handlers->tell(gate, news, conn->party->id, conn->peer);
}

static void send_away(cm_conn *conn, cairn_status status)
{
    cm_fault why = {0};

    if (conn->dismissed)
        return;
    cm_fault_keep(&why, status);
    tell(conn, CM_GUEST_REFUSED);
    cm_conn_dismiss(conn, cm_fault_hand_over(&why));
}

static void do_round(cm_timer *timer)
{
    cm_gate *gate = CM_OWNER(timer, cm_gate, round);

    cm_list_each (in_gate, &gate->parties) {
        cm_party *party = CM_OWNER(in_gate, cm_party, in_gate);
        cm_fault verdict = {0};

        cm_fault_keep(&verdict, gate->handlers->check_key(gate, party->id));
        cm_list_each (at, &party->conns) {
            if (cm_fault_raise(&verdict) == CAIRN_DENIED)
                send_away(CONN_AT(at), CAIRN_DENIED);
        }
        cm_fault_clear(&verdict);
    }
    if (!cm_list_empty(&gate->parties))
        cm_timer_start(&gate->manager->loop, timer, cm_now() + ROUND);
}

void cm_gate_init(cm_gate *gate, cm_manager *manager, const cm_gate_handlers *handlers)
{
    *gate = (cm_gate){.manager = manager, .handlers = handlers, .round.fire = do_round};
    cm_list_init(&gate->parties);
}

static cairn_status join(cm_gate *gate, uint64_t id, cm_conn *conn)
{
    cm_party *party = NULL;

    cm_list_each (at, &gate->parties) {
        if (CM_OWNER(at, cm_party, in_gate)->id == id)
            party = CM_OWNER(at, cm_party, in_gate);
    }
    if (!party) {
        party = malloc(sizeof *party);
        if (!party)
            return cm_fail_memory();
        *party = (cm_party){.gate = gate, .id = id};
        cm_list_init(&party->conns);
        cm_list_append(&gate->parties, &party->in_gate);
    }
    conn->party = party;
    conn->bounded = true;
    party->conn_count++;
    cm_list_append(&party->conns, &conn->in_party);
    if (!cm_listed(&gate->round.link))
        cm_timer_start(&gate->manager->loop, &gate->round, cm_now() + ROUND);
    return CAIRN_OK;
}

static void unbind(cm_conn *conn)
{
    cm_guest_refund(conn, conn->charged);
    conn->bounded = false;
}

static void part(cm_conn *conn)
{
    cm_party *party = conn->party;

    unbind(conn);
    conn->party = NULL;
    conn->takes_streams = false;
    cm_list_remove(&conn->in_party);
    if (--party->conn_count == 0) {
        cm_list_remove(&party->in_gate);
        free(party);
    }
}

void cm_gate_close(cm_gate *gate)
{
    cm_list_each (at, &gate->manager->conns) {
        cm_conn *conn = CM_OWNER(at, cm_conn, in_manager);

        if (conn->party && conn->party->gate == gate) {
            part(conn);
            cm_set_error("the gateway is stopping");
            cm_conn_dismiss(conn, CAIRN_PEER_LOST);
        }
    }
    cm_timer_stop(&gate->round);
}

void cm_guest_admit(cm_gate *gate, uint64_t id, cm_conn *conn)
{
    cairn_status status = join(gate, id, conn);

    if (status != CAIRN_OK) {
        cm_conn_fail(conn, status);
        return;
    }

    size_t count = conn->party->conn_count;

    status = count > CM_GUEST_CONNECTIONS
                 ? cm_fail(CAIRN_LIMIT, "one key may have at most %d connections to a gateway",
                           CM_GUEST_CONNECTIONS)
                 : gate->handlers->check_key(gate, id);
    if (status == CAIRN_OK)
        tell(conn, CM_GUEST_CAME);
    else
        send_away(conn, status);
    if (count > CM_GUEST_CONNECTIONS + LEAVING)
        cm_conn_fail(conn, status);
}

void cm_guest_leave(cm_conn *conn)
{
    cm_fault_raise(&conn->fault);
    if (!conn->dismissed && !conn->dialled)
        tell(conn, CM_GUEST_LEFT);
    part(conn);
}

cairn_status cm_guest_accept(cm_stream *stream, const char *target)
{
    cm_party *party = stream->conn->party;
    size_t streams = 0;

    if (!party)
        return cm_fail(CAIRN_DENIED, "it takes no streams from another site");
    cm_list_each (at, &party->conns)
        streams += CONN_AT(at)->bounded ? CONN_AT(at)->open_streams : 0;
    if (streams >= CM_GUEST_STREAMS || stream->conn->open_streams >= CM_GUEST_STREAMS)
        return cm_fail(CAIRN_LIMIT, "one key may have at most %d streams to a gateway",
                       CM_GUEST_STREAMS);
    return party->gate->handlers->accept(party->gate, party->id, stream, target);
}

cairn_status cm_guest_charge(cm_conn *conn, uint64_t bytes)
{
    if (!conn->bounded)
        return CAIRN_OK;
    if (bytes > CM_GUEST_MEMORY - conn->party->held)
        return cm_fail(CAIRN_LIMIT, "one key may take at most %d MiB of a gateway's memory",
                       CM_GUEST_MEMORY >> 20);
    conn->party->held += bytes;
    conn->charged += bytes;
    return CAIRN_OK;
}

void cm_guest_refund(cm_conn *conn, uint64_t bytes)
{
    if (!conn->bounded)
        return;
    bytes = CM_MIN(bytes, conn->charged);
    conn->party->held -= bytes;
    conn->charged -= bytes;
}

/* A buffer that counts against a key until it is released. */
typedef struct metered {
    cm_buffer buffer;
    cm_buffer *memory;
    cm_conn *conn;
} metered;

static uint64_t price_of(size_t size)
{
    return size + CM_BUFFER_OVERHEAD + sizeof(metered);
}

static void release_metered(cm_buffer *buffer)
{
    metered *self = CM_OWNER(buffer, metered, buffer);

    cm_guest_refund(self->conn, price_of(buffer->capacity));
    cm_buffer_release(self->memory);
    cm_conn_release(self->conn);
    free(self);
}

cairn_status cm_guest_alloc(cm_conn *conn, size_t size, cm_slice *slice)
{
    CM_TRY(cm_guest_charge(conn, price_of(size)));

    metered *made = malloc(sizeof *made);
    cairn_status status =
        made ? cm_buffer_alloc(conn->manager->pool, size, slice) : cm_fail_memory();

    if (status != CAIRN_OK) {
        cm_guest_refund(conn, price_of(size));
        free(made);
        return status;
    }
    *made = (metered){{.data = cm_slice_data(*slice),
                       .capacity = size,
                       .references = 1,
                       .destroy = release_metered},
                      slice->buffer,
                      conn};
    conn->references++;
    *slice = (cm_slice){&made->buffer, 0, size};
    return CAIRN_OK;
}

cairn_status cm_gate_call(cm_gate *gate, const char *contact, const char *target,
                          const cm_stream_handlers *handlers, void *owner, cm_stream **stream)
{
    cm_contact far;
    cm_conn *conn;

    CM_TRY(cm_contact_parse(contact, &far));
    CM_TRY(cm_conn_dial(gate->manager, &far, &conn));

    cairn_status status = join(gate, far.id, conn);

    if (status == CAIRN_OK)
        status = cm_stream_open_on(conn, target, handlers, owner, stream);
    if (status != CAIRN_OK)
        cm_conn_fail(conn, status);
    return status;
}

void cm_gate_turn_back(cm_stream *stream)
{
    cm_conn *conn = stream->conn;

    cm_list_each (at, &conn->party->conns) {
        if (CONN_AT(at) != conn && CONN_AT(at)->takes_streams)
            cm_conn_fail(CONN_AT(at), cm_fail(CAIRN_PEER_LOST, "a new connection took its place"));
    }
    unbind(conn);
    conn->takes_streams = true;
    conn->contact = (cm_contact){.reach = CM_BACK, .id = conn->party->id};
}
