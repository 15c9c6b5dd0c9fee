/* Keeping a cycle that crosses nodes from stopping when all its windows are full.
 *
 * A wire that has had no credit for a while sends a probe, which is passed along whatever its
 * events wait for. If it comes back, the last node gives credit for events that it has only queued,
 * and the cycle turns again. A wire passes on only probes greater than any that it has sent, so a
 * search crosses each once, and ends. */
#include "stones/wire.h"

#include <stdlib.h>

#define FIRST_PROBE (2 * CM_MILLISECOND)
#define RAREST_PROBE CM_SECOND

enum {
    ROUND_BITS = 40 /* of a probe; the rest tell its makers apart */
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
    uint64_t round = (uint64_t)1 << (64 - ROUND_BITS);

    if (!lacks_credit(self))
        return;
    if (self->probed_at != self->stone.events_in) {
        watch(self, FIRST_PROBE);
        return;
    }
    self->own_probe = (self->top_probe / round + 1) * round + self->stone.identity % round;
    send_probe(self, self->own_probe);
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

/* A cycle that waits for a relink can turn only if that node makes the room, so it sends its own.
 */
static void pass_on(wire *ahead, uint64_t probe)
{
    if (!ahead->stone.awaiters) {
        send_probe(ahead, probe);
        return;
    }
    ahead->top_probe = probe;
    if (!cm_listed(&ahead->probe_timer.link) || ahead->probe_after > FIRST_PROBE)
        watch(ahead, FIRST_PROBE);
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
    bool came_round = false;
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
    for (cairn_stone *next = stone_list_awaited(output); next; next = next->next_to_search) {
        wire *ahead = next->kind->take == wire_take ? (wire *)next : NULL;

        if (!ahead || !lacks_credit(ahead))
            continue;
        if (probe == ahead->own_probe)
            came_round = true;
        else if (probe > ahead->top_probe)
            pass_on(ahead, probe);
    }
    if (came_round)
        make_room(self, output);
    return CAIRN_OK;
}
