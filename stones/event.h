/* Events. Everything here is called with the node's lock held.
 *
 * An event that a caller submits is borrowed: it lives on the stack and points at the caller's
 * record. Whoever needs it for longer retains it, and gets an owned event. The first retain copies
 * the record into a body, which later ones share.
 *
 * A converted event shows a stone's action the stone's own version of a type. It never leaves that
 * stone: what is passed on is its source, the event as it was sent. */
#ifndef STONES_EVENT_H
#define STONES_EVENT_H

#include "ffs/attributes.h"
#include "ffs/codec.h"
#include "ffs/converters.h"
#include "stones/node.h"

struct cairn_event {
    cairn_node *node;
    const cairn_type *type; /* NULL for a sender's end; or a hangup, whose record is a cm_fault */
    const void *record;
    const cairn_attributes *attributes; /* NULL, and never empty, if it has none */
    uint64_t number;
    cairn_stone *origin; /* an owned event holds a reference to it */
    uint64_t from;       /* the identity of the stone that passed it on, or 0 */

    /* The buffers of the record's large arrays, and then attachments: bytes that travel with the
     * record without being part of it, and that a receiver may fetch later or never. */
    const cm_slice *slices;
    uint16_t array_count, slice_count;
    bool may_unlock; /* its submitter holds no pointers into the node, so copies need no lock */
    bool converted;
    /* Not 0 for the only copy of an event whose acknowledgement a store's reader awaits. If it is
     * dropped, its origin is told so with this number; that is the reader, or a bridge from it. */
    uint8_t claim;
    bool waived; /* in a reader's window: it was dropped, so nobody will acknowledge it */

    cairn_event *body;
    cairn_event
        *source; /* what it was converted from; or what holds the record, if its body does not */
    size_t references; /* of a body */
    size_t block;      /* the size of an owned event's allocation */
    size_t size;       /* all the memory that its body holds */
    uint64_t credit;   /* that its origin is owed once it has been dealt with */
    union {
        cairn_event *next; /* in a stone's queue */
        uint64_t arrival;  /* in a multiqueue */
    };
};

/* Makes a borrowed event. It is cleared in two halves because gcc clears the whole, or an
 * initialiser, with a string instruction that takes longer than a pass through a stone. */
static inline void event_init(cairn_event *event, cairn_node *node, const cairn_type *type,
                              const void *record, const cairn_attributes *attributes)
{
    memset(event, 0, sizeof *event / 2);
    memset((char *)event + sizeof *event / 2, 0, sizeof *event / 2);
    event->node = node;
    event->type = type;
    event->record = record;
    event->attributes = attributes;
}

static inline void event_set_slices(cairn_event *event, const cm_slice *slices, size_t array_count,
                                    size_t slice_count)
{
    event->slices = slices;
    event->array_count = (uint16_t)array_count;
    event->slice_count = (uint16_t)slice_count;
}

static inline bool event_is_hangup(const cairn_event *event)
{
    return !event->type && event->origin;
}

static inline size_t event_attachment_count(const cairn_event *event)
{
    return (size_t)event->slice_count - event->array_count;
}

static inline const cm_slice *event_attachments(const cairn_event *event)
{
    return event->slices + event->array_count;
}

/* Makes an owned event from a borrowed one that is not trusted: its attributes are unchecked, and
 * its record is an encoding of `size` bytes. A foreign type becomes its native twin;
 * CAIRN_WRONG_TYPE if a value does not fit that. */
cairn_status event_decode(const cairn_event *encoded, size_t size, ffs_converters **converters,
                          cairn_event **event);
/* Gives a borrowed event that shows `sent`, for as long as that lasts, as a converted record. */
cairn_event event_converted(cairn_event *sent, const cairn_type *type, const void *record);
/* Makes the event that says that `bridge` has ended, from this thread's last error. */
cairn_status event_hangup(cairn_stone *bridge, cairn_status status, cairn_event **event);

/* Makes the event that says that a sender will give no more. */
cairn_status event_end(cairn_node *node, uint64_t from, cairn_event **event);

/* It lets go of the lock for a large copy, if the event allows that. */
cairn_status event_retain(cairn_event *event, cairn_event **owned);
/* Frees an owned event, and pays its credit. NULL is ignored. */
void event_release(cairn_event *event);
void event_pay(cairn_event *event);
/* The event goes no further, by the choice or the failure of an action. */
void event_waive(const cairn_event *event);
/* Gives a borrowed event with which to pass any event on, as it was sent. Its attributes may then
 * be replaced. It has no claim, since there may be more such copies. */
cairn_event event_borrow(const cairn_event *event);
/* Ends a borrowed event. */
void event_return(cairn_event *borrowed);

/* Finds the part of one of the event's buffers that holds `array`. */
bool event_find_array(const cairn_event *event, ffs_span array, cm_slice *slice);

#endif
