/* What bridges and lanes share: events and notes on a stream. Call it with the node's lock held. */
#ifndef STONES_WIRE_H
#define STONES_WIRE_H

#include "stones/stone.h"

/* Messages that are no events, and wait for no credit. Those from the end on are for lanes. */
typedef enum wire_note {
    WIRE_DESCRIPTION,
    WIRE_PROBE,
    WIRE_WAIVE,
    WIRE_END,
    WIRE_FORGIVE, /* give credit for what has arrived, though it has not been acted on */
    WIRE_GO,
    WIRE_HOLD,
    WIRE_HELD,
    WIRE_MOVED,
} wire_note;

/* Who is to be told if an event is dropped beyond the wire, and by what number of its own. */
typedef struct claimant {
    cairn_stone *origin;
    uint8_t claim;
} claimant;

typedef struct wire {
    cairn_stone stone;
    cm_stream *stream;
    const cm_transport *transport;
    cm_map described;
    uint64_t last_described;
    uint64_t sender;     /* the identity that its events come from, if that is not its own */
    uint64_t late_bytes; /* that have come since the node began to close */
    uint64_t note_bytes; /* the cost of all the notes that it has sent */

    CM_ARRAY(claimant) claimants; /* an event crosses with its index here, plus 1, as its claim */

    cm_timer probe_timer;
    cm_time probe_after;
    uint64_t probed_at;            /* `events_in`, when the timer was set */
    uint64_t own_probe, top_probe; /* the last that it made; the greatest that it has sent */
    unsigned backlog;              /* of the queue that last led a probe to it */
} wire;

/* NULL if there is none, or it has been destroyed. */
static inline cairn_stone *wire_output(const wire *self)
{
    const cairn_stone *stone = &self->stone;

    return stone->outputs.count && !stone->outputs.at[0]->destroyed ? stone->outputs.at[0] : NULL;
}

static inline uint64_t wire_sender(const wire *self)
{
    return self->sender ? self->sender : self->stone.identity;
}

/* For a stone_kind. */
cairn_status wire_take(cairn_stone *stone, cairn_event *event);
cairn_status wire_ready(cairn_stone *stone);
bool wire_settle(cairn_stone *stone);
stone_tally wire_tally(cairn_stone *stone);
void wire_credit(cairn_stone *stone, uint64_t amount);
void wire_waive(cairn_stone *stone, uint8_t claim, uint64_t number);

/* Makes the end of a stream that another node has opened to `output`. It goes when that does. */
cairn_status wire_accept(const stone_kind *kind, const cm_stream_handlers *handlers,
                         cm_stream *stream, cairn_stone *output, wire **made);
/* Closes the stream, if it has one. It can be given another. */
void wire_hang_up(wire *self);

cairn_status wire_send_note(wire *self, wire_note note, const void *body, size_t size);
/* The body is not to be trusted, nor read twice. */
typedef cairn_status wire_note_handler(wire *self, wire_note note, ffs_span body);
/* For a stream's handler. `on_note` may be NULL. */
cairn_status wire_receive(wire *self, const cm_message *message, wire_note_handler *on_note);
/* Whether this message is more than a node that closes will take from one sender. A sender that is
 * faster than the node would otherwise keep it from ever closing. */
bool wire_outstays(wire *self, const cm_message *message);

/* cycles.c */

cairn_status wire_hear_probe(wire *self, ffs_span body);

#endif
