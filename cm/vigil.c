/* Noticing that a TCP link has been cut in silence.
 *
 * The kernel's keep-alives watch an idle link. While data is on its way they do not, so this looks
 * for data or window probes that go unanswered. The peer's kernel answers both, so a peer that is
 * only busy or stopped is not taken for dead.
 *
 * A far link may pass through a tunnel, whose near end answers for a link that is cut. So both ends
 * send beats, and the end that dialled, which can dial again, gives up when it hears nothing. */
#include "cm/conn.h"

#include <linux/sockios.h>
#include <linux/tcp.h>
#include <string.h>
#include <sys/ioctl.h>

#define SHORTEST_BEAT (CM_SHORTEST_SILENCE / BEATS)

enum {
    BEATS = 3, /* in one silence */
    LOOKS = 15,
};

typedef struct vitals {
    cm_time since_answer, since_data, since_sending;
    bool awaits_answer, has_output, has_input;
} vitals;

static vitals take_vitals(const cm_conn *conn)
{
    int fd = conn->link->socket->fd, unsent = 0, unread = 0;
    struct tcp_info info = {0};
    socklen_t size = sizeof info;

    getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &size);
    ioctl(fd, SIOCOUTQ, &unsent);
    ioctl(fd, SIOCINQ, &unread);
    return (vitals){
        .since_answer = CM_MIN(info.tcpi_last_ack_recv, info.tcpi_last_data_recv) * CM_MILLISECOND,
        .since_data = info.tcpi_last_data_recv * CM_MILLISECOND,
        .since_sending = info.tcpi_last_data_sent * CM_MILLISECOND,
        .awaits_answer = info.tcpi_unacked > 0 || (unsent > 0 && info.tcpi_probes >= 2),
        .has_output = unsent > 0 || conn->backlog.count > 0,
        .has_input = unread > 0,
    };
}

static cm_time silence_of(const cm_conn *conn)
{
    return conn->link->socket->silence;
}

static void beat(cm_conn *conn)
{
    cm_conn_control(conn, CM_FRAME_BEAT, 0, &conn->beat, sizeof conn->beat);
}

/* Returns how soon the connection must be looked at again. */
static cm_time look_at(cm_conn *conn)
{
    cm_time silence = silence_of(conn), tick = silence / LOOKS, limit = silence - 2 * tick;
    vitals now = take_vitals(conn);
    bool listens = conn->far && conn->dialled, busy = conn->has_sent || now.has_output;
    bool cut = now.awaits_answer && now.since_answer >= limit;
    bool mute = listens && !now.has_input && now.since_data >= limit;

    /* It takes two looks, since this process may itself have been stopped until a moment ago. */
    if (conn->suspect && (cut || mute))
        cm_conn_fail(conn, cm_fail(CAIRN_PEER_LOST, "nothing has come from it for %.0f s",
                                   cm_seconds(cut ? now.since_answer : now.since_data)));
    conn->suspect = cut || mute;
    conn->has_sent = false;
    if (!conn->far)
        return busy ? tick : CM_FOREVER;

    cm_time slack = conn->beat / 4, to_beat = conn->beat - now.since_sending;

    if (to_beat <= slack && !now.has_output && !conn->finishing)
        beat(conn);

    cm_time next = to_beat <= slack ? conn->beat : to_beat;

    if (now.has_output || conn->suspect)
        return CM_MIN(next, tick);
    return CM_MIN(next, CM_MAX(limit - (listens ? now.since_data : now.since_answer), tick));
}

static void look_around(cm_timer *timer)
{
    cm_manager *manager = CM_OWNER(timer, cm_manager, vigil);
    cm_time next = CM_FOREVER;

    cm_list_each (at, &manager->conns) {
        cm_conn *conn = CM_OWNER(at, cm_conn, in_manager);

        if (!cm_conn_is_up(conn) || !silence_of(conn) || !(conn->far || conn->watched))
            continue;

        cm_time span = look_at(conn);

        conn->watched = span != CM_FOREVER;
        next = CM_MIN(next, span);
    }
    if (next != CM_FOREVER)
        cm_timer_start(&manager->loop, timer, cm_now() + next);
}

static void look_within(cm_manager *manager, cm_time span)
{
    cm_time due = cm_now() + span;

    manager->vigil.fire = look_around;
    if (!cm_listed(&manager->vigil.link) || due < manager->vigil.due)
        cm_timer_start(&manager->loop, &manager->vigil, due);
}

void cm_vigil_watch(cm_conn *conn)
{
    conn->watched = true;
    if (silence_of(conn))
        look_within(conn->manager, silence_of(conn) / LOOKS);
}

void cm_vigil_start(cm_conn *conn)
{
    conn->beat = silence_of(conn) / BEATS;
    if (conn->far)
        beat(conn);
}

cairn_status cm_vigil_receive_beat(cm_conn *conn, const char *body, size_t size)
{
    cm_time wanted = 0;

    if (size == sizeof wanted)
        memcpy(&wanted, body, sizeof wanted);
    if (!conn->far || wanted < SHORTEST_BEAT)
        return cm_fail(CAIRN_CORRUPT, "it sent a malformed beat");
    if (wanted < conn->beat) {
        conn->beat = wanted;
        look_within(conn->manager, 0);
    }
    return CAIRN_OK;
}

bool cm_stream_is_heard(const cm_stream *stream)
{
    const cm_conn *conn = stream->conn;

    return cm_conn_is_up(conn) && take_vitals(conn).since_data < silence_of(conn);
}
