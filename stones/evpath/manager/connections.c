/* A connection is a bridge to the peer's inbox, which replies over it. The structure of one that
 * has closed stays until the manager goes, since programs hold it without a reference. */
#include "stones/evpath/manager/manager.h"

#define INBOX "messages"

typedef struct ev_closer {
    struct ev_closer *next;
    CMCloseHandlerFunc handler;
    void *data;
} ev_closer;

/* With the lock held. */
static CMConnection add(CManager cm, const char *contact)
{
    CMConnection conn = ev_allocate(sizeof *conn);

    if (!conn || !EV_PUSH(&cm->connections, conn)) {
        free(conn);
        return NULL;
    }
    *conn = (struct _CMConnection){cm, .contact = ev_contact_list(contact), .references = 1};
    return conn;
}

static CMConnection find(CManager cm, const cairn_stone *bridge)
{
    for (size_t i = cm->connections.count; i-- > 0;) {
        if (cm->connections.at[i]->bridge == bridge)
            return cm->connections.at[i];
    }
    return NULL;
}

/* Lets go of the lock, and of the bridge if the connection has no more use for it. */
static void unlock_and_tidy(CMConnection conn)
{
    struct _CMConnection spent = {0};

    if (conn->closed && !conn->writers) {
        spent = *conn;
        conn->bridge = NULL;
        conn->anchor = NULL;
    }
    ev_unlock(conn->cm);
    cairn_stone_destroy(spent.bridge);
    cairn_event_release(spent.anchor);
}

static void shut(CManager cm, void *arg)
{
    CMConnection conn = arg;

    ev_lock(cm);

    ev_closer *closer = conn->closers;

    conn->closers = NULL;
    conn->closed = true;
    ev_fail_conditions(conn);
    unlock_and_tidy(conn);
    for (ev_closer *next; closer; closer = next) {
        next = closer->next;
        closer->handler(cm, conn, closer->data);
        free(closer);
    }
}

static void on_message(cairn_event *event, void *arg)
{
    CManager cm = arg;
    cairn_stone *origin = cairn_event_origin(event);

    if (cm->deaf || !origin)
        return;
    ev_lock(cm);

    CMConnection conn = find(cm, origin);
    bool greets = cairn_type_id(cairn_event_type(event)) == cairn_type_id(cm->hello->type);

    if (!conn && greets && (conn = add(cm, NULL))) {
        conn->closed = !ev_check(cairn_event_keep(event, &conn->anchor), "accept a connection");
        conn->bridge = conn->closed ? NULL : origin;
    }
    ev_unlock(cm);
    if (!conn || greets)
        return;
    ev_post_message(conn, event);
    /* So that its handler runs before those of events that came after it. */
    cairn_node_wake(cm->node);
}

static void on_hangup(cairn_stone *bridge, cairn_status status, const char *why, void *arg)
{
    CManager cm = arg;

    (void)status, (void)why;
    if (cm->deaf)
        return;
    ev_lock(cm);

    CMConnection conn = find(cm, bridge);

    ev_unlock(cm);
    if (conn)
        ev_post(cm, shut, conn, NULL);
}

bool ev_open_inbox(CManager cm)
{
    FMField fields[] = {{"version", "integer", sizeof(int), 0}, {0}};

    if (!(cm->hello = CMregister_simple_format(cm, EV_PRIVATE "hello", fields, sizeof(int))) ||
        !ev_check(cairn_terminal_create(cm->node, INBOX, NULL, on_message, cm, &cm->inbox),
                  "make a manager"))
        return false;
    cairn_stone_on_hangup(cm->inbox, on_hangup, cm);
    return ev_check(cairn_stone_set_manner(cm->inbox, CAIRN_BY_SERVER), "make a manager");
}

static cairn_stone *begin_writing(CMConnection conn)
{
    ev_lock(conn->cm);

    cairn_stone *bridge = conn->closed ? NULL : conn->bridge;

    conn->writers++;
    ev_unlock(conn->cm);
    return bridge;
}

static void end_writing(CMConnection conn)
{
    ev_lock(conn->cm);
    conn->writers--;
    unlock_and_tidy(conn);
}

cairn_status ev_write(CMConnection conn, const ev_parcel *parcel)
{
    cairn_stone *bridge = begin_writing(conn);
    cairn_status status = bridge ? ev_give(conn->cm, bridge, parcel) : CAIRN_END;

    if (status != CAIRN_OK && status != CAIRN_END && status != CAIRN_PEER_LOST)
        ev_check(status, "write to a connection");
    end_writing(conn);
    return status;
}

int CMConnection_write_would_block(CMConnection conn)
{
    cairn_stone *bridge = begin_writing(conn);
    bool blocks = bridge && !cairn_stone_has_room(bridge);

    end_writing(conn);
    return blocks;
}

CMConnection CMinitiate_conn(CManager cm, attr_list contact)
{
    const char *text = ev_contact_of(contact);

    ev_lock(cm);

    CMConnection conn = text ? add(cm, text) : NULL;
    bool made = conn &&
                ev_check(cairn_bridge_create(cm->node, text, INBOX, &conn->bridge), "connect") &&
                ev_check(cairn_link(conn->bridge, cm->inbox), "connect");

    if (made)
        conn->dialled = true;
    ev_unlock(cm);
    if (made && CMwrite(conn, cm->hello, &(int){1}))
        return conn;
    if (conn)
        shut(cm, conn);
    return NULL;
}

CMConnection CMget_conn(CManager cm, attr_list contact)
{
    const char *text = ev_contact_of(contact);
    CMConnection conn = NULL;

    ev_lock(cm);
    for (size_t i = 0; text && !conn && i < cm->connections.count; i++) {
        CMConnection next = cm->connections.at[i];

        if (next->dialled && !next->closed && strcmp(ev_contact_of(next->contact), text) == 0)
            (conn = next)->references++;
    }
    ev_unlock(cm);
    return conn || !text ? conn : CMinitiate_conn(cm, contact);
}

CMConnection CMget_indexed_conn(CManager cm, int index)
{
    CMConnection found = NULL;

    ev_lock(cm);
    for (size_t i = 0; !found && i < cm->connections.count; i++)
        found = !cm->connections.at[i]->closed && index-- == 0 ? cm->connections.at[i] : NULL;
    ev_unlock(cm);
    return found;
}

CMConnection ev_closed_connection(CManager cm, const char *contact)
{
    ev_lock(cm);

    CMConnection conn = add(cm, contact);

    if (conn)
        conn->closed = true;
    ev_unlock(cm);
    return conn;
}

static void on_own_message(cairn_event *event, void *conn)
{
    ev_post_message(conn, event);
}

CMConnection ev_loop_connection(CManager cm)
{
    ev_lock(cm);

    CMConnection conn = add(cm, NULL);

    if (conn)
        conn->closed = !ev_check(
            cairn_terminal_create(cm->node, NULL, NULL, on_own_message, conn, &conn->bridge),
            "connect");
    ev_unlock(cm);
    return conn;
}

void CMConnection_add_reference(CMConnection conn)
{
    ev_lock(conn->cm);
    conn->references++;
    ev_unlock(conn->cm);
}

static void flush(CMConnection conn)
{
    cairn_stone *bridge = begin_writing(conn);

    if (bridge)
        ev_flush_bridge(conn->cm, bridge);
    end_writing(conn);
}

void CMConnection_dereference(CMConnection conn)
{
    if (!conn)
        return;
    ev_lock(conn->cm);

    bool last = --conn->references == 0;

    ev_unlock(conn->cm);
    if (last) {
        flush(conn);
        shut(conn->cm, conn);
    }
}

void CMConnection_close(CMConnection conn)
{
    CMConnection_dereference(conn);
}

void CMconn_register_close_handler(CMConnection conn, CMCloseHandlerFunc handler, void *data)
{
    ev_closer *closer = conn && handler ? ev_allocate(sizeof *closer) : NULL;

    if (!closer)
        return;
    *closer = (ev_closer){NULL, handler, data};
    ev_lock(conn->cm);

    ev_closer **last = &conn->closers;
    bool late = conn->closed;

    while (*last)
        last = &(*last)->next;
    *last = closer;
    ev_unlock(conn->cm);
    if (late)
        ev_post(conn->cm, shut, conn, NULL);
}

attr_list CMConnection_get_attrs(CMConnection conn)
{
    return conn->contact;
}

static CMConnection connection_at(CManager cm, size_t index)
{
    ev_lock(cm);

    CMConnection conn = index < cm->connections.count ? cm->connections.at[index] : NULL;

    ev_unlock(cm);
    return conn;
}

void ev_flush_connections(CManager cm)
{
    CMConnection conn;

    for (size_t i = 0; (conn = connection_at(cm, i)); i++)
        flush(conn);
}

void ev_close_connections(CManager cm)
{
    CMConnection conn;

    for (size_t i = 0; (conn = connection_at(cm, i)); i++)
        shut(cm, conn);
}

void ev_free_connections(CManager cm)
{
    for (size_t i = 0; i < cm->connections.count; i++) {
        free_attr_list(cm->connections.at[i]->contact);
        free(cm->connections.at[i]);
    }
    free(cm->connections.at);
}
