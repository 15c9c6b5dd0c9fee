/* Keeping a cycle that crosses nodes from stopping when all its windows are full.
 *
 * A wire that has had no credit for a while sends a probe, which is passed along whatever its
 * events wait for. If it comes back, the last node gives credit for events that it has only queued,
 * and the cycle turns again. A wire passes on only probes greater than any that it has sent, so a
 * search crosses each once, and ends.
 *
 * The node with the least backlog of such events makes the room. A node refuses senders outside the
 * cycle only while it has a backlog itself, so if another could take ever more, they would never
 * have to wait. */
#include "stones/wire.h"

#include <stdlib.h>

#define FIRST_PROBE (2 * CM_MILLISECOND)
#define RAREST_PROBE CM_SECOND

/* From the top, a probe has a round, its maker's backlog, and bits that tell makers apart. */
enum {
    MAKERS = 1 << 20,
    BACKLOGS = 1 << 4,
    ROUND = BACKLOGS * MAKERS,
};

/* A relink waits for all of it. */
static bool lacks_credit(const wire *self)
{
    return self->stream && self->transport &&
           (self->stone.awaiters || !cm_stream_has_credit(self->stream));
}

static void on_timer(cm_timer *timer);

static void send_probe(wire *self, uint64_t probe)
{
    self->top_probe = probe;
    wire_send_note(self, WIRE_PROBE, &probe, sizeof probe);
}

static void make_probe(wire *self)
{
    uint64_t backlog = self->stone.awaiters ? 0 : self->backlog;

    self->own_probe =
        (self->top_probe / ROUND + 1) * ROUND + backlog * MAKERS + self->stone.identity % MAKERS;
    send_probe(self, self->own_probe);
}

static unsigned backlog_of_maker(uint64_t probe)
{
    return (unsigned)(probe / MAKERS % BACKLOGS);
}

/* In windows, rounded up. The events that have not been paid for are one, whatever their size. */
static unsigned backlog_at(const wire *self, const cairn_stone *output)
{
    size_t paid = 0, unpaid = 0;

    for (const cairn_event *event = output->first; event; event = event->next) {
        if (event->origin == &self->stone && event->type)
            *(event->credit > 1 ? &unpaid : &paid) += 1;
    }
    unpaid = CM_MAX(unpaid, 1);
    return (unsigned)CM_MIN((paid + unpaid - 1) / unpaid, BACKLOGS - 1);
}

static void watch(wire *self, cm_time span)
{
    self->probe_timer.fire = on_timer;
    self->probe_after = CM_MIN(span, RAREST_PROBE);
    self->probed_at = self->stone.events_in;
    cm_timer_start(node_loop(self->stone.node), &self->probe_timer, cm_now() + self->probe_after);
}

static void on_timer(cm_timer *timer)
{
    wire *self = CM_OWNER(timer, wire, probe_timer);

    if (!lacks_credit(self))
        return;
    if (self->probed_at != self->stone.events_in) {
        watch(self, FIRST_PROBE);
        return;
    }
    make_probe(self);
    watch(self, 2 * self->probe_after);
}

cairn_status wire_ready(cairn_stone *stone)
{
    wire *self = (wire *)stone;

    if (self->stream && cm_stream_ready(self->stream))
        return CAIRN_OK;
    if (!stone->node->quiet && lacks_credit(self) &&
        (!cm_listed(&self->probe_timer.link) ||
         (self->probe_after > FIRST_PROBE && self->probed_at != stone->events_in)))
        watch(self, FIRST_PROBE);
    return CAIRN_TIMED_OUT;
}

/* A node that should make the room itself sends its own probe instead. A cycle that waits for a
 * relink can turn only if that node does. */
static void pass_on(wire *ahead, uint64_t probe, unsigned backlog)
{
    ahead->top_probe = probe;
    if (ahead->stone.awaiters) {
        if (!cm_listed(&ahead->probe_timer.link) || ahead->probe_after > FIRST_PROBE)
            watch(ahead, FIRST_PROBE);
    } else if (backlog < backlog_of_maker(probe)) {
        ahead->backlog = backlog;
        make_probe(ahead);
    } else {
        send_probe(ahead, probe);
    }
}

/* Only a probe that comes back shows which queue is the cycle's. If it gave too small a backlog,
 * a node with less may have passed it on, so another goes round. */
static bool has_won(wire *ahead, unsigned backlog)
{
    ahead->backlog = backlog;
    if (ahead->stone.awaiters || backlog <= backlog_of_maker(ahead->own_probe))
        return true;
    make_probe(ahead);
    return false;
}

/* The last event keeps a byte of its credit, so that the sender can tell when it has passed. */
static void make_room(wire *self, cairn_stone *output)
{
    cairn_event *last = NULL;

    for (cairn_event *event = output->first; event; event = event->next)
        last = event->origin == &self->stone && event->credit ? event : last;
    if (last)
        last->credit--;
    stone_forgive(output, &self->stone);
    if (last)
        last->credit = 1;
    jam_begin(output, wire_sender(self));
}

cairn_status wire_hear_probe(wire *self, ffs_span body)
{
    cairn_stone *output = wire_output(self);
    bool won = false;
    uint64_t probe;

    if (body.size != sizeof probe)
        return cm_fail(CAIRN_CORRUPT, "it sent a malformed probe");
    memcpy(&probe, body.data, sizeof probe);
    if (!output)
        return CAIRN_OK;
    output = stone_taker(output, wire_sender(self));
    if (output->first) {
        stone_set_congested(output, true);
        stone_schedule(output);
    }

    unsigned backlog = backlog_at(self, output);

    for (cairn_stone *next = stone_list_awaited(output); next; next = next->next_to_search) {
        wire *ahead = next->kind->take == wire_take ? (wire *)next : NULL;

        if (!ahead || !lacks_credit(ahead))
            continue;
        if (probe == ahead->own_probe)
            won |= has_won(ahead, backlog);
        else if (probe > ahead->top_probe)
            pass_on(ahead, probe, backlog);
    }
    if (won)
        make_room(self, output);
    return CAIRN_OK;
}
