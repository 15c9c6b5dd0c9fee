/* The store stone, for the layer above. Call these with the node's lock held.
 *
 * Its events are numbered. The oldest may be on disk, and the newest are in memory:
 *
 *     floor <= consumed, and floor ... on disk ... first_in_memory ... in memory ... next
 *
 * One that is `keeping` consumes nothing and waits for nobody. Its owner has it write each event
 * out as it comes, so its memory only saves readers a trip to the disk.
 */
#ifndef STONES_STORE_H
#define STONES_STORE_H

#include "stones/stone.h"
#include "stones/store/spool.h"

/* What its owner is told. Each is optional, and keeps the lock. */
typedef struct store_hooks {
    /* The store is about to write its first file. */
    cairn_status (*prepare)(void *arg);
    /* A sentence for the user. Those with the same topic say the same thing. */
    void (*remark)(void *arg, uint64_t topic, const char *text);
    /* A reader will send no more: it was an observer and fell behind, or the disk failed it. */
    void (*cut_off)(void *arg, cairn_store_reader *reader, cairn_status status);
    /* The store has begun or ceased to wait for a reader, or has given up on it. */
    void (*waiting)(void *arg, cairn_store_reader *reader);
    void *arg;
} store_hooks;

/* Gives an owned event from before the store's own first. `arg` is that of the hooks. */
typedef cairn_status store_recall(void *arg, uint64_t number, cairn_event **event);

typedef struct store {
    cairn_stone stone;
    store_hooks hooks;
    char label[160]; /* for messages, with the name of its events */
    const char *noun;
    uint64_t budget, log_limit;
    uint64_t queue_limit; /* events that a reader may be behind, unless 0 */
    uint64_t reserve;     /* events that it keeps for no reader, unless CM_STEP_AUTO */
    cm_time patience;
    cm_pool *pool; /* for attachments that are read back */

    uint64_t floor;    /* the oldest event that it keeps */
    uint64_t consumed; /* all before this are acknowledged by every reader but observers */
    uint64_t first_in_memory, next;
    uint64_t origin; /* its own first; any before that are recalled */
    store_recall *recall;
    bool retaining; /* nothing is consumed, because more readers are expected */
    bool keeping;
    bool discarding; /* what no reader needs is consumed, even if there is no reader */
    cm_queue memory;
    size_t bytes;
    size_t last_size; /* of the newest event, and so the guess for the next */
    spool spool;

    uint64_t idle_at;  /* one more than what was consumed, when a pause last saw no progress */
    cm_time may_pause; /* how long its sender may wait for a reader to draw level */

    cm_list readers;
    uint64_t attached; /* counts them all */
    cm_timer timer;    /* for looking again at what it waits for */
    cm_fault full;     /* why it cannot spill */
    bool prepared, said_unwatched, synced;
} store;

struct cairn_store_reader {
    cairn_stone stone;
    store *store;
    cm_list in_store;
    uint64_t id;
    char label[160];
    bool observer; /* it consumes nothing, and nobody waits for it */
    bool cut_off;
    bool sets_no_pace; /* it lags on purpose, so the sender does not pause for it */
    bool is_mark;      /* it is sent nothing, and only holds a place */
    bool yielding;     /* a mark that is moved on, where another would be waited for */
    bool away;         /* a mark that nobody is behind now, so there is nobody to wait for */

    uint64_t slack; /* of a mark: the events that those behind it can have in hand */

    uint64_t acked, sent; /* the first event that is not */
    cm_queue window;      /* the events between the two */
    size_t window_cost;
    /* Its owner may say how long acknowledgements are on their way. The window then holds what is
     * acknowledged in three times that, if that is more than the setting. */
    cm_time round_trip, timed_from;
    uint64_t timed, reach; /* the cost acknowledged since then; and the window that that asks for */
    size_t pinned;         /* bytes in the window that the store's memory no longer counts */
    spool_cursor cursor;

    cm_timer watch;      /* runs while its window is full */
    uint64_t watched_at; /* `acked`, when that was set */
    bool said_stuck;     /* since it last made progress */

    cm_time awaited_since; /* 0 unless the store is waiting for it */
    cm_time awaited_for;   /* in all, before that */
    bool stalled;
    /* Where it was, and where memory began, when it last started to catch up from disk. */
    uint64_t resumed_at, resumed_behind;
};

cairn_status store_create(cairn_node *node, const char *name, const char *path,
                          const cm_settings *settings, store **made);

/* For a new store, whose events are then numbered from `first`. */
void store_start_at(store *self, uint64_t first);
/* For a new store, at whose path an earlier one left the events from `first` up to `end` in the
 * files that `left` lists. It goes on after them, and takes the list. */
void store_take_over(store *self, spool *left, uint64_t first, uint64_t end);
/* For a new store that is keeping: its readers also get the events from `first` up to its own. */
void store_reach_back(store *self, uint64_t first, store_recall *recall);

/* Takes a borrowed event, for an owner that has waited for room already. */
cairn_status store_add(store *self, cairn_event *event);
/* For a store that holds nothing and has only marks, whose owner deals with an event itself. Gives
 * the event's number. */
uint64_t store_skip(store *self);

/* Adds a reader that starts at `first`, which the store keeps or has yet to get. It is sent nothing
 * before the lock is let go. stone_destroy detaches it. */
cairn_status store_attach(store *self, cairn_stone *target, uint64_t first, bool observer,
                          cairn_store_reader **reader);
/* Acknowledges the events before `end`, which have been sent. */
void store_ack(cairn_store_reader *reader, uint64_t end);
/* An event that was sent and is not acknowledged, or NULL. */
cairn_event *store_sent_event(const cairn_store_reader *reader, uint64_t number);

/* Adds a mark, for an owner that chooses events for itself. stone_destroy takes it away. */
cairn_status store_mark(store *self, uint64_t first, cairn_store_reader **mark);
/* The events before `end` are no longer needed; it may be one that the store has yet to get. */
void store_move_mark(cairn_store_reader *mark, uint64_t end);
void store_set_away(cairn_store_reader *mark, bool away);
/* Gives an owned event that the store keeps, from memory or from the disk. */
cairn_status store_fetch(store *self, spool_cursor *cursor, uint64_t number, cairn_event **event);

/* The cost that fills its window. */
uint64_t store_reach(const cairn_store_reader *reader);
/* How many events of `size` bytes fill a reader's window. */
uint64_t store_window(const store *self, size_t size);
/* The same for its widest reader. */
uint64_t store_widest_window(const store *self, size_t size);
/* For a sender that may wait for `timeout`: pauses a little if it is ahead of a reader that is
 * making progress. It lets go of the lock. */
void store_keep_pace(store *self, cm_time timeout);

/* Frees what nobody needs, after a change of readers or of `retaining`. */
void store_tidy(store *self);
/* Treats the events before `end` as consumed. */
void store_consume(store *self, uint64_t end);

/* Whether to go on waiting for a reader. It starts the clock, and stalls the reader when that has
 * run out, saying that the store `does` something now. */
bool store_waits_for(cairn_store_reader *reader, const char *does);

/* Stops the reader's clock, and adds what it showed to `awaited_for`. */
void store_stop_waiting(cairn_store_reader *reader);
/* The store does not wait for the reader until it next makes progress. */
void store_count_stalled(cairn_store_reader *reader);

/* For a store that is keeping: writes the events that the disk lacks, whatever its limits. After a
 * failure they stay in memory, and it may be tried again. */
cairn_status store_write_out(store *self);
/* Moves the oldest event in memory to the disk, if its limits allow. */
cairn_status store_spill(store *self);
/* Writes every event that it keeps to disk, whatever its limits. */
cairn_status store_save(store *self);
/* Puts its files on stable storage, with the lock let go. Nothing is removed from then on. */
cairn_status store_sync(store *self);

#endif
