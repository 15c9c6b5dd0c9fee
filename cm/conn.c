/* A connection's life, and the way of frames in and out of it. */
#include "cm/conn.h"

#include "cm/base/log.h"
#include "cm/fabric/fabric.h"
#include "cm/gate.h"

#include <stdio.h>
#include <string.h>

/* How long a closing connection waits for a peer to take what was sent, and how often it looks. */
#define FINISH_LIMIT CM_SECOND
#define FINISH_POLL CM_MILLISECOND
#define FAREWELL_LIMIT (500 * CM_MILLISECOND)

void cm_conn_release(cm_conn *conn)
{
    if (--conn->references > 0)
        return;
    cm_fault_clear(&conn->fault);
    free(conn->streams[0].at);
    free(conn->streams[1].at);
    free(conn->backlog.at);
    free(conn->loans.at);
    free(conn->returns.at);
    cm_queue_free(&conn->landed);
    free(conn);
}

static void tear_down(cm_task *task)
{
    cm_conn *conn = CM_OWNER(task, cm_conn, teardown);

    cm_dial_cancel(conn);
    cm_trial_cancel(conn);
    if (conn->link) {
        cm_socket *socket = conn->link->socket;

        conn->transport->close(conn->link);
        conn->link = NULL;
        cm_socket_destroy(socket);
    }
    cm_timer_stop(&conn->finish_timer);
    cm_task_cancel(&conn->flush);
    cm_list_remove(&conn->in_manager);
    if (conn->party)
        cm_guest_leave(conn);
    cm_loans_end(conn);
    cm_streams_end(conn);
    cm_conn_release(conn);
}

void cm_conn_fail(cm_conn *conn, cairn_status status)
{
    if (conn->fault.status != CAIRN_OK)
        return;
    if (conn->link)
        cm_set_error("lost %s: %s", conn->peer, cairn_last_error());
    cm_fault_keep(&conn->fault, status);
    cm_loop_defer(&conn->manager->loop, &conn->teardown);
}

cairn_status cm_conn_reserve_in_backlog(cm_conn *conn, size_t size, char **frame)
{
    size_t span = sizeof size + cm_round_up(size, 8);

    CM_TRY(cm_guest_charge(conn, span));
    CM_TRY(CM_RESERVE(&conn->backlog, span));
    memcpy(conn->backlog.at + conn->backlog.count, &size, sizeof size);
    *frame = conn->backlog.at + conn->backlog.count + sizeof size;
    conn->backlog.count += span;
    return CAIRN_OK;
}

void cm_conn_writable(cm_conn *conn)
{
    if (!conn->backlog.count || !cm_conn_is_up(conn))
        return;
    cm_loop_flush_soon(&conn->manager->loop, &conn->flush);
    while (conn->backlog_sent < conn->backlog.count) {
        const char *next = conn->backlog.at + conn->backlog_sent;
        size_t size;

        memcpy(&size, next, sizeof size);

        void *frame = conn->transport->reserve(conn->link, size);

        if (!frame)
            return;
        memcpy(frame, next + sizeof size, size);
        conn->transport->commit(conn->link, size);
        conn->backlog_sent += sizeof size + cm_round_up(size, 8);
    }
    cm_guest_refund(conn, conn->backlog.count);
    conn->backlog.count = conn->backlog_sent = 0;
    cm_streams_wake(conn);
}

void cm_conn_control(cm_conn *conn, cm_frame_kind kind, uint32_t stream, const void *body,
                     size_t size)
{
    cm_frame header = {.kind = (uint8_t)kind, .stream = stream};
    char *frame;

    if (!cm_conn_is_up(conn))
        return;

    cairn_status status = cm_conn_reserve(conn, sizeof header + size, &frame);

    if (status != CAIRN_OK) {
        cm_conn_fail(conn, status);
        return;
    }
    memcpy(frame, &header, sizeof header);
    memcpy(frame + sizeof header, body, size);
    cm_conn_commit(conn, sizeof header + size);
    conn->urgent = true;
}

static void flush(cm_task *task)
{
    cm_conn *conn = CM_OWNER(task, cm_conn, flush);

    if (conn->returns.count) {
        cm_loans_send_returns(conn);
        cm_task_cancel(task);
    }

    bool urgent = conn->urgent;

    conn->urgent = false;
    if (!cm_conn_is_up(conn))
        return;
    cm_vigil_note_sending(conn);
    conn->transport->flush(conn->link, urgent);
}

static cairn_status on_farewell(cm_conn *conn, const char *body, size_t size)
{
    cairn_status status;

    CM_TRY(cm_conn_read_ending(conn, body, size, &status));
    cm_fault_keep(&conn->fault, status == CAIRN_END ? CAIRN_PEER_LOST : status);
    cm_loop_defer(&conn->manager->loop, &conn->teardown);
    return conn->fault.status;
}

cairn_status cm_conn_receive(cm_conn *conn, const char *frame, size_t size)
{
    cm_frame header;

    if (conn->fault.status != CAIRN_OK)
        return cm_fault_raise(&conn->fault);
    if (size < sizeof header)
        return cm_fail(CAIRN_CORRUPT, "it sent a frame of only %zu bytes", size);
    conn->manager->loop.counters.bytes_received += size;
    memcpy(&header, frame, sizeof header);
    if (conn->dismissed)
        return CAIRN_OK;
    if (header.kind == CM_FRAME_BEAT)
        return cm_vigil_receive_beat(conn, frame + sizeof header, size - sizeof header);
    if (header.kind == CM_FRAME_FAREWELL && conn->far)
        return on_farewell(conn, frame + sizeof header, size - sizeof header);
    if (header.kind == CM_FRAME_RETURN)
        return cm_loans_receive_returns(conn, frame + sizeof header, size - sizeof header);
    return cm_streams_receive(conn, header, frame + sizeof header, size - sizeof header);
}

static void try_to_finish(cm_timer *timer)
{
    cm_conn *conn = CM_OWNER(timer, cm_conn, finish_timer);
    cm_time now = cm_now();

    if (cm_conn_is_up(conn) && now < conn->finish_by) {
        cm_loans_send_returns(conn);
        conn->transport->flush(conn->link, true);
        if (conn->backlog.count || !conn->transport->finish(conn->link)) {
            cm_timer_start(&conn->manager->loop, timer, now + FINISH_POLL);
            return;
        }
    }
    cm_conn_fail(conn, cm_fail(CAIRN_PEER_LOST, "the connection was closed"));
}

void cm_conn_finish(cm_conn *conn)
{
    if (conn->finishing || conn->fault.status != CAIRN_OK)
        return;
    conn->finishing = true;
    conn->finish_by = cm_now() + FINISH_LIMIT;
    cm_timer_start(&conn->manager->loop, &conn->finish_timer, 0);
}

/* The peer hangs up when it has read this. Closing first could reset the link before it had. */
void cm_conn_dismiss(cm_conn *conn, cairn_status status)
{
    if (!cm_conn_is_up(conn))
        cm_conn_fail(conn, status);
    if (conn->dismissed || !cm_conn_is_up(conn))
        return;
    cm_conn_send_ending(conn, CM_FRAME_FAREWELL, 0, status, cairn_last_error());
    conn->dismissed = conn->finishing = true;
    conn->finish_by = cm_now() + FAREWELL_LIMIT;
    cm_timer_start(&conn->manager->loop, &conn->finish_timer, conn->finish_by);
}

static cairn_status create(cm_manager *manager, cm_conn **conn)
{
    cm_conn *made = calloc(1, sizeof *made);

    if (!made)
        return cm_fail_memory();
    made->manager = manager;
    made->references = 1;
    made->flush.run = flush;
    made->teardown.run = tear_down;
    made->finish_timer.fire = try_to_finish;
    cm_list_init(&made->gets);
    cm_list_append(&manager->conns, &made->in_manager);
    *conn = made;
    return CAIRN_OK;
}

void cm_conn_adopt(cm_conn *conn, const cm_transport *transport, cm_link *link)
{
    bool encrypted = (transport->capabilities & CM_ON_SOCKET) && link->socket->tls;

    conn->transport = transport;
    conn->link = link;
    conn->manager->loop.counters.connections_made++;
    if (conn->manager->settings.verbose)
        cm_say("using %s%s with %s, because %s", encrypted ? "encrypted " : "", transport->name,
               conn->peer, conn->why);
    cm_vigil_start(conn);
    cm_streams_announce(conn);
}

void cm_conn_open(cm_conn *conn, const cm_agreement *agreement)
{
    cm_link base = {.conn = conn, .loop = &conn->manager->loop, .socket = agreement->socket}, *link;
    cairn_status status = agreement->transport->open(&base, &link);

    if (status == CAIRN_OK) {
        cm_conn_adopt(conn, agreement->transport, link);
    } else {
        cm_socket_destroy(agreement->socket);
        cm_conn_fail(conn, status);
    }
}

static const char *why_no_trial(const cm_manager *manager, const cm_socket *socket)
{
    if (socket->local)
        return "it is on this host";
    if (socket->far)
        return "a link to a gateway is always that";
    if (manager->settings.transport != CM_TRANSPORT_AUTO)
        return "the transport setting asks for it";
    if (manager->transports & cm_transport_fabrics())
        return "the other end offers no fabric that this one has";
    return "it is on another host or network, or allows nothing else, and there is no fabric here";
}

void cm_conn_start(cm_conn *conn, const cm_agreement *agreement)
{
    conn->far = agreement->socket->far;
    if (!conn->far || !conn->dialled)
        memcpy(conn->peer, agreement->peer, sizeof conn->peer);
    conn->window = agreement->window;
    if (agreement->fabrics) {
        cm_trial_start(conn, agreement);
        return;
    }
    snprintf(conn->why, sizeof conn->why, "%s", why_no_trial(conn->manager, agreement->socket));
    cm_conn_open(conn, agreement);
}

static cairn_status take_in(cm_manager *manager, const cm_agreement *agreement, cm_conn **conn)
{
    cairn_status status = create(manager, conn);

    if (status == CAIRN_OK)
        cm_conn_start(*conn, agreement);
    else
        cm_socket_destroy(agreement->socket);
    return status;
}

cairn_status cm_conn_accept(cm_manager *manager, const cm_agreement *agreement)
{
    cm_conn *conn;

    return take_in(manager, agreement, &conn);
}

cairn_status cm_conn_accept_guest(cm_gate *gate, uint64_t key_id, const cm_agreement *agreement)
{
    cm_conn *conn;

    CM_TRY(take_in(gate->manager, agreement, &conn));
    cm_guest_admit(gate, key_id, conn);
    return CAIRN_OK;
}

cairn_status cm_conn_dial(cm_manager *manager, const cm_contact *contact, cm_conn **conn)
{
    char where[CM_WHERE_MAX];

    CM_TRY(create(manager, conn));
    (*conn)->dialled = true;
    (*conn)->far = contact->reach != CM_NEAR;
    (*conn)->contact = *contact;
    if (contact->reach == CM_BACK) {
        snprintf((*conn)->peer, sizeof(*conn)->peer, "the source");
        cm_conn_fail(*conn, cm_fail(CAIRN_UNREACHABLE, CM_SOURCE_AWAY));
        return CAIRN_OK;
    }
    if (contact->reach == CM_FAR)
        snprintf((*conn)->peer, sizeof(*conn)->peer, "the gateway at %s",
                 cm_contact_where(contact, where));
    else
        snprintf((*conn)->peer, sizeof(*conn)->peer, "a process on %s", contact->host);

    cairn_status status = cm_dial_start(*conn, contact);

    if (status != CAIRN_OK)
        cm_conn_fail(*conn, status);
    return status;
}

static bool leads_to(const cm_conn *conn, const cm_contact *contact)
{
    const cm_contact *own = &conn->contact;

    if (conn->finishing || conn->fault.status != CAIRN_OK || own->reach != contact->reach ||
        own->id != contact->id)
        return false;
    if (contact->reach == CM_BACK)
        return conn->takes_streams;
    if (contact->reach == CM_FAR &&
        (conn->party || own->port != contact->port || strcmp(own->name, contact->name) != 0))
        return false;
    return conn->dialled && memcmp(own->key, contact->key, CM_KEY_SIZE) == 0;
}

cairn_status cm_conn_to(cm_manager *manager, const cm_contact *contact, cm_conn **conn)
{
    cm_list_each (at, &manager->conns) {
        *conn = CM_OWNER(at, cm_conn, in_manager);
        if (leads_to(*conn, contact))
            return CAIRN_OK;
    }
    return cm_conn_dial(manager, contact, conn);
}
