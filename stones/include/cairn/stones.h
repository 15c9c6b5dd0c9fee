/* Stones route typed events through a graph, in one process or many.
 *
 * A node is one process's part of the graph. Any thread may call on a node and its stones, until
 * it is closed. Actions run on a thread that submits or waits, or else on the node's progress
 * thread; never under a lock of Cairn's, and one at a time for each stone. */
#ifndef CAIRN_STONES_H
#define CAIRN_STONES_H

#include <cairn/snippets.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cairn_node cairn_node;
typedef struct cairn_stone cairn_stone;
typedef struct cairn_event cairn_event;

/* Nodes */

CAIRN_API cairn_status cairn_node_open(const char *settings, cairn_node **node);

/* Drains the node as cairn_node_drain(node, CAIRN_WAIT) does, saves its stores, and frees it with
 * its stones, whatever the status. NULL is ignored. */
CAIRN_API cairn_status cairn_node_close(cairn_node *node);

/* Starts listening, and gives the text by which other nodes reach this one, valid until it closes.
 * The text holds the node's key: whoever has it can send events to every named stone. */
CAIRN_API cairn_status cairn_node_contact(cairn_node *node, const char **contact);

/* Does the node's work on this thread until `done` returns true. `done` is called with no lock
 * held, at the start and after actions have run, which may have been on another thread. */
typedef bool cairn_condition(void *arg);
CAIRN_API cairn_status cairn_node_wait(cairn_node *node, cairn_condition *done, void *arg,
                                       double timeout);

/* Waits until every event submitted so far has been acted on here, rests in a multiqueue or a
 * store, or has been taken in by the node beyond a bridge. Fails, once, if since the last drain an
 * event was undeliverable: no stone took its type, or its bridge was lost. */
CAIRN_API cairn_status cairn_node_drain(cairn_node *node, double timeout);

/* For `progress=manual`, where a node has no thread: call cairn_node_poll once, and then whenever
 * the descriptor is readable. It does the work that is ready and does not wait. */
CAIRN_API int cairn_node_fd(cairn_node *node);
CAIRN_API cairn_status cairn_node_poll(cairn_node *node);

/* Stones. `name` may be NULL; bridges from other nodes can reach only stones that have one. */

/* A terminal stone calls `action` for each event of `type`, or of any type if that is NULL.
 * An event of another type with the same name is converted to `type`, by field name. */
typedef void cairn_action(cairn_event *event, void *arg);
CAIRN_API cairn_status cairn_terminal_create(cairn_node *node, const char *name,
                                             const cairn_type *type, cairn_action *action,
                                             void *arg, cairn_stone **stone);

/* A split stone passes each event to all the stones that it is linked to, without copying it. */
CAIRN_API cairn_status cairn_split_create(cairn_node *node, const char *name, cairn_stone **stone);

/* A bridge stone sends events, in order, to the stone `target` on the node at `contact`. It
 * connects in the background; if that fails, so do submits. Events that the
 * far side sends back go to the stone that the bridge is linked to. */
CAIRN_API cairn_status cairn_bridge_create(cairn_node *node, const char *contact,
                                           const char *target, cairn_stone **stone);

/* A multiqueue stone puts each event in the first queue that matches it, and calls `action`, which
 * looks at the queues, takes what it has used, and emits what it likes. A queue converts as a
 * terminal stone does, unless another has the event's very type. */
typedef struct cairn_queue_spec {
    const cairn_type *type;  /* NULL matches any type */
    const cairn_stone *from; /* the stone that passed the event on; NULL matches any */
} cairn_queue_spec;
typedef void cairn_multiqueue_action(cairn_stone *stone, void *arg);
CAIRN_API cairn_status cairn_multiqueue_create(cairn_node *node, const char *name,
                                               const cairn_queue_spec *queues, size_t queue_count,
                                               cairn_multiqueue_action *action, void *arg,
                                               cairn_stone **stone);
/* The same with a snippet as its action, which must outlive the stone and serve no other. The
 * queues are those that it was compiled with; `from` is NULL, or has a stone or NULL for each. An
 * event that makes the snippet fail is undeliverable, and that call has no other effect on events.
 */
CAIRN_API cairn_status cairn_multiqueue_create_snippet(cairn_node *node, const char *name,
                                                       cairn_snippet *snippet,
                                                       const cairn_stone *const *from,
                                                       cairn_stone **stone);
/* These are for the stone's action. Index 0 is the oldest event; past the end is NULL. */
CAIRN_API size_t cairn_queue_length(cairn_stone *stone, size_t queue);
CAIRN_API cairn_event *cairn_queue_peek(cairn_stone *stone, size_t queue, size_t index);
/* How many events had come to any of the queues before that one; UINT64_MAX past the end. */
CAIRN_API uint64_t cairn_queue_arrival(cairn_stone *stone, size_t queue, size_t index);
CAIRN_API void cairn_queue_discard(cairn_stone *stone, size_t queue, size_t index);

/* A store stone numbers its events from 0, and keeps each until every reader has acknowledged it;
 * with no reader, it keeps them all. Past its `budget` it makes senders wait for its readers. For
 * a reader that makes no progress within `patience`, or for none, it spills to record files named
 * `path`.NUMBER. What is unacknowledged when the store is destroyed is saved there. */
typedef struct cairn_store_reader cairn_store_reader;
CAIRN_API cairn_status cairn_store_create(cairn_node *node, const char *name, const char *path,
                                          const char *settings, cairn_stone **stone);
/* Sends `target` the events that are still kept, and all later ones, at most `window` bytes (but
 * at least two events) ahead of its acknowledgements. `*reader` is set before any is sent. */
CAIRN_API cairn_status cairn_store_attach(cairn_stone *store, cairn_stone *target,
                                          cairn_store_reader **reader);
/* Acknowledges the event with this cairn_event_number, and all before it. */
CAIRN_API cairn_status cairn_store_ack(cairn_store_reader *reader, uint64_t number);
/* Frees a reader. If it was the last, the next one starts at what it did not acknowledge.
 * Destroying a store frees its readers too. */
CAIRN_API void cairn_store_detach(cairn_store_reader *reader);

/* Adds an output to a split, multiqueue, action or timer stone, or sets the one output of a bridge.
 */
CAIRN_API cairn_status cairn_link(cairn_stone *from, cairn_stone *to);

/* Calls `action` when a bridge that feeds `stone` has ended, after that bridge's last event.
 * `status` is CAIRN_END if the far side closed it, and `why` is a sentence. Without an action,
 * any other ending is reported on stderr. */
typedef void cairn_hangup_action(cairn_stone *bridge, cairn_status status, const char *why,
                                 void *arg);
CAIRN_API void cairn_stone_on_hangup(cairn_stone *stone, cairn_hangup_action *action, void *arg);

/* Frees a stone, once its action has returned. Events still queued in it are undeliverable, so
 * drain first. The status is that of saving a store. NULL is ignored. */
CAIRN_API cairn_status cairn_stone_destroy(cairn_stone *stone);

/* Events */

/* Gives a record to a stone. The record is the caller's again when the call returns. While the
 * stone or any after it is congested, here or beyond a bridge, the call waits. From an action it
 * never waits: that action's stone gets no more events until there is room. */
CAIRN_API cairn_status cairn_submit(cairn_stone *stone, const cairn_type *type, const void *record,
                                    double timeout);
/* The same for an event, without copying its large arrays again. One that was converted goes on
 * as it was sent, with the fields that this stone does not know. */
CAIRN_API cairn_status cairn_forward(cairn_stone *stone, cairn_event *event, double timeout);
/* From a multiqueue's action: gives a record to every stone that it is linked to. */
CAIRN_API cairn_status cairn_emit(cairn_stone *stone, const cairn_type *type, const void *record);

/* The same three, for an event with these attributes and no others. The list may be NULL, and is
 * the caller's again when the call returns. */
CAIRN_API cairn_status cairn_submit_with(cairn_stone *stone, const cairn_type *type,
                                         const void *record, const cairn_attributes *attributes,
                                         double timeout);
CAIRN_API cairn_status cairn_forward_with(cairn_stone *stone, cairn_event *event,
                                          const cairn_attributes *attributes, double timeout);
CAIRN_API cairn_status cairn_emit_with(cairn_stone *stone, const cairn_type *type,
                                       const void *record, const cairn_attributes *attributes);

/* An event, and the record in it, are read-only, and valid until the action returns. */
CAIRN_API const void *cairn_event_record(const cairn_event *event);
CAIRN_API const cairn_type *cairn_event_type(const cairn_event *event);
/* NULL if it has none. */
CAIRN_API const cairn_attributes *cairn_event_attributes(const cairn_event *event);
/* The event as it was sent, if it was converted; or else itself. It is valid as long as `event`. */
CAIRN_API cairn_event *cairn_event_original(cairn_event *event);
/* Whether a large array of its record is a peer's memory, or is held by another event or a peer. */
CAIRN_API bool cairn_event_shares_arrays(const cairn_event *event);
/* The number that a store gave it. */
CAIRN_API uint64_t cairn_event_number(const cairn_event *event);
/* The bridge that it came over, to which a reply can be submitted; NULL if it is from this node.
 * The node owns a bridge that another node made, and frees it after its hangup. */
CAIRN_API cairn_stone *cairn_event_origin(const cairn_event *event);
/* Gives an event with the same contents that is valid until it is released, on any thread, even
 * after the node has closed. */
CAIRN_API cairn_status cairn_event_keep(cairn_event *event, cairn_event **kept);
CAIRN_API void cairn_event_release(cairn_event *kept);

/* Shareable memory for a large array. A submitted record's array that starts at `*data` is passed
 * on without a copy, so do not write to it after that. Free it at any time before the node closes:
 * the memory is reused when its last reader has finished. */
CAIRN_API cairn_status cairn_buffer_alloc(cairn_node *node, size_t size, void **data);
CAIRN_API void cairn_buffer_free(cairn_node *node, void *data);

/* Watching */

typedef struct cairn_stone_info {
    char name[64]; /* cut to fit; empty if it has none */
    const char *kind;
    const char *transport; /* of a connected bridge, or NULL */
    uint64_t events_in;
    uint64_t events_out; /* for a bridge: those that came from the far side */
    uint64_t queued_bytes;
    uint64_t events_failed; /* of a type that it does not take, or in its action */
    bool frozen;
} cairn_stone_info;

CAIRN_API void cairn_stone_inspect(cairn_stone *stone, cairn_stone_info *info);
/* Describes the node's stone `index`, counted from 0. Returns false past the last. */
CAIRN_API bool cairn_node_stone_at(cairn_node *node, size_t index, cairn_stone_info *info);
/* Reads the node's counter `index`, counted from 0. Returns false past the last. */
CAIRN_API bool cairn_node_counter_at(cairn_node *node, size_t index, const char **name,
                                     uint64_t *value);

typedef struct cairn_codec_info {
    const char *name;    /* as the setting `codec` takes it */
    const char *version; /* of its library */
    const char *help;
} cairn_codec_info;

/* Describes codec `index`, counted from 0. Returns false past the last. */
CAIRN_API bool cairn_codec_at(size_t index, cairn_codec_info *info);

/* Writes a line for each of the last 8 choices of a codec that the node's links, or their peers,
 * have made, oldest first, with the figures behind it. They fit in 4 KiB. Returns how many there
 * have been in all. */
CAIRN_API size_t cairn_explain_reduction(cairn_node *node, char *text, size_t size);

#ifdef __cplusplus
}
#endif
#endif
