/* Channels carry steps of named arrays and values from M publisher ranks to N subscriber ranks.
 *
 * A publisher or subscriber is for one thread at a time. Arrays are row-major. A channel's name is
 * a path, which must mean the same file on every rank of both sides. */
#ifndef CAIRN_CHANNEL_H
#define CAIRN_CHANNEL_H

#include <cairn/stones.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CAIRN_MAX_DIMS 32

typedef struct cairn_publisher cairn_publisher;
typedef struct cairn_subscriber cairn_subscriber;

/* The ranks of a parallel program. It is used only during the call that opens a channel, on the
 * caller's thread. <cairn/mpi.h> fills one in for you. Both functions return 0 on success. */
typedef struct cairn_group {
    int rank;
    int size;
    /* Collects `size` bytes from every rank, in rank order, into `all` on rank 0. */
    int (*gather)(void *context, const void *mine, size_t size, void *all);
    /* Copies rank 0's `size` bytes to every other rank. */
    int (*broadcast)(void *context, void *data, size_t size);
    void *context;
} cairn_group;

/* Publishing */

/* Claims a channel's name, on every rank of `group`, or alone if that is NULL. It needs no
 * subscriber. All ranks get the same status: CAIRN_IN_USE if a live publisher has the name. */
CAIRN_API cairn_status cairn_publish(const char *name, const cairn_group *group,
                                     const char *settings, cairn_publisher **publisher);

/* The number of the step that is open, or else of the next. Steps are numbered from 0, from the
 * setting `first_step`, or with `append=on` from where the log ends. */
CAIRN_API uint64_t cairn_publisher_step(const cairn_publisher *publisher);

/* Starts the next step. It waits only if the store has no room, apart from a short pause when it is
 * far ahead of a subscriber. If it fails, no step has started, and every earlier step is still
 * readable. */
CAIRN_API cairn_status cairn_begin_step(cairn_publisher *publisher, double timeout);

/* Copies one block of an array of numbers into the step. The block holds `count` elements at
 * `start` in a global array of `shape`; with `start` and `count` NULL it is the whole array. With
 * `shape` and `start` NULL it is a per-rank array, which is read by block. A rank may put any
 * number of blocks of an array, and they may be empty. */
CAIRN_API cairn_status cairn_put(cairn_publisher *publisher, const char *name, cairn_kind kind,
                                 size_t ndims, const size_t *shape, const size_t *start,
                                 const size_t *count, const void *data);

/* As cairn_put, without the copy: fill all of `*data` before the step ends, and not after. */
CAIRN_API cairn_status cairn_borrow(cairn_publisher *publisher, const char *name, cairn_kind kind,
                                    size_t ndims, const size_t *shape, const size_t *start,
                                    const size_t *count, void **data);

/* One number, or one text, for this step. If several ranks put it, the lowest rank's counts. */
CAIRN_API cairn_status cairn_put_value(cairn_publisher *publisher, const char *name,
                                       cairn_kind kind, const void *value);
CAIRN_API cairn_status cairn_put_string(cairn_publisher *publisher, const char *name,
                                        const char *text);

/* An attribute is in this step (or the next, if none is open) and every later one, until it is
 * put again. `data` is `count` numbers or, for CAIRN_STRING with a `count` of 1, the text itself.
 */
CAIRN_API cairn_status cairn_put_attribute(cairn_publisher *publisher, const char *name,
                                           cairn_kind kind, size_t count, const void *data);

/* Publishes this rank's part of the step. It waits for nobody, but runs what subscribers have
 * placed inline. With `keep=on` it also writes the part to the log; if that fails, the step is
 * published all the same, and the next cairn_begin_step, or closing, tries again. */
CAIRN_API cairn_status cairn_end_step(cairn_publisher *publisher);

/* In place of ending it: forgets what this rank has put in the open step, apart from attributes.
 * The next cairn_begin_step starts the step of that number afresh. */
CAIRN_API cairn_status cairn_cancel_step(cairn_publisher *publisher);

/* Ends the stream, on every rank: lets attached subscribers finish, saves unread steps in the log,
 * and frees the publisher, whatever the status. A step that was not ended is not published, and
 * that is an error. NULL is ignored. */
CAIRN_API cairn_status cairn_publisher_close(cairn_publisher *publisher);

/* In place of closing, for a rank that cannot go on: it saves the steps that it holds, frees the
 * publisher, and waits for no other rank. Their calls, and subscribers after the last whole step,
 * get CAIRN_PEER_LOST with `reason`. The status is that of saving. NULL is ignored. */
CAIRN_API cairn_status cairn_publisher_abort(cairn_publisher *publisher, const char *reason);

/* Subscribing */

/* Subscribes on every rank of `group`, or alone if that is NULL. It does not wait for the
 * publisher: it attaches in the background as soon as there is one. */
CAIRN_API cairn_status cairn_subscribe(const char *name, const cairn_group *group,
                                       const char *settings, cairn_subscriber **subscriber);

/* Finishes the current step, if there is one, and waits for the next. CAIRN_END after the last.
 * If the publisher dies, CAIRN_PEER_LOST after the last whole step, and never CAIRN_END. */
CAIRN_API cairn_status cairn_next_step(cairn_subscriber *subscriber, double timeout);

/* For a publisher with `keep=on`, live or not: finishes the current step and makes `step` current,
 * with the variables that were written only once before it. Every rank must ask for the same step.
 * After CAIRN_NOT_FOUND, or CAIRN_INVALID for ranks that differ, cairn_next_step goes on from where
 * it was. After CAIRN_TIMED_OUT, the same call or cairn_next_step completes the seek. */
CAIRN_API cairn_status cairn_seek_step(cairn_subscriber *subscriber, uint64_t step, double timeout);

/* The steps that can be sought now are from `*first` up to and not including `*end`. Any rank may
 * ask alone. It waits until a run is found; CAIRN_NOT_FOUND if that keeps no steps. */
CAIRN_API cairn_status cairn_kept_steps(cairn_subscriber *subscriber, double timeout,
                                        uint64_t *first, uint64_t *end);

/* Tells the publisher that this rank no longer needs the current step. */
CAIRN_API cairn_status cairn_finish_step(cairn_subscriber *subscriber);

/* Leaves the channel, on every rank, and frees the subscriber. A step that was not finished stays
 * unread, for a successor. NULL is ignored. */
CAIRN_API cairn_status cairn_subscriber_close(cairn_subscriber *subscriber);

/* Pointers in these three structures are valid until the step is finished. */
typedef struct cairn_step_info {
    uint64_t number; /* the publisher's own */
    uint64_t
        missed; /* steps just before this one that it was not given; not those of other workers */
    size_t variable_count;
    int publisher_ranks;
    const char *run;       /* the id of the publisher's run */
    const char *transport; /* to publisher rank 0, such as "shm"; or "log" */
} cairn_step_info;

typedef enum cairn_form {
    CAIRN_GLOBAL_ARRAY,
    CAIRN_RANK_ARRAY,
    CAIRN_VALUE,
    CAIRN_ATTRIBUTE,
} cairn_form;

typedef struct cairn_variable {
    const char *name;
    cairn_form form;
    cairn_kind kind;
    size_t ndims;        /* 0 for a value or a text; 1 for an attribute of numbers */
    const size_t *shape; /* NULL for a per-rank array */
    size_t block_count;  /* 0 for a value or an attribute */
    const void *value;   /* the numbers or text of a value or an attribute; NULL for an array */
    uint64_t step;       /* the current one, unless it was written once before we joined */
} cairn_variable;

typedef struct cairn_block {
    int rank;            /* the publisher rank that put it */
    const size_t *start; /* zeros for a per-rank array */
    const size_t *count;
    size_t elements;
} cairn_block;

CAIRN_API cairn_status cairn_inquire_step(cairn_subscriber *subscriber, cairn_step_info *step);
/* CAIRN_NOT_FOUND if the current step has no such variable. */
CAIRN_API cairn_status cairn_inquire(cairn_subscriber *subscriber, const char *name,
                                     cairn_variable *variable);
/* It gives the `name` even of a variable that it then fails to describe. */
CAIRN_API cairn_status cairn_inquire_at(cairn_subscriber *subscriber, size_t index,
                                        cairn_variable *variable);
/* Whether a variable was put as CAIRN_BOOL. It is described and read as CAIRN_UINT8. */
CAIRN_API bool cairn_holds_bools(cairn_subscriber *subscriber, const char *name);
/* Blocks are numbered from 0, by rank, and within a rank in the order that they were put. */
CAIRN_API cairn_status cairn_inquire_block(cairn_subscriber *subscriber, const char *name,
                                           size_t index, cairn_block *block);

/* Copies a box of a global array to `data`; with `start` and `count` NULL, the whole array. `kind`
 * and `ndims` must be the array's. A box that is not wholly covered by blocks is an error. Where
 * blocks overlap, the later one counts. Gets wait as long as the `timeout` setting says. */
CAIRN_API cairn_status cairn_get(cairn_subscriber *subscriber, const char *name, cairn_kind kind,
                                 size_t ndims, const size_t *start, const size_t *count,
                                 void *data);
/* Copies one block of a global or per-rank array. */
CAIRN_API cairn_status cairn_get_block(cairn_subscriber *subscriber, const char *name,
                                       cairn_kind kind, size_t index, void *data);
/* Copies a value, or an attribute of one number. */
CAIRN_API cairn_status cairn_get_value(cairn_subscriber *subscriber, const char *name,
                                       cairn_kind kind, void *value);
/* Gives a string, or an attribute of text, valid until the step is finished. */
CAIRN_API cairn_status cairn_get_string(cairn_subscriber *subscriber, const char *name,
                                        const char **text);

/* A view is read-only memory with what the same get would give. On one host, a block, or a box
 * that is one run of memory in a block, is not copied. A view is valid until it is released, on
 * any thread, even after the subscriber has closed; holding it never blocks the publisher. */
typedef struct cairn_view cairn_view;
CAIRN_API cairn_status cairn_view_box(cairn_subscriber *subscriber, const char *name,
                                      cairn_kind kind, size_t ndims, const size_t *start,
                                      const size_t *count, cairn_view **view);
CAIRN_API cairn_status cairn_view_block(cairn_subscriber *subscriber, const char *name,
                                        cairn_kind kind, size_t index, cairn_view **view);
CAIRN_API const void *cairn_view_data(const cairn_view *view);
CAIRN_API void cairn_view_release(cairn_view *view);

/* The node that a channel's stones are on, to inspect them and its counters. Channels that one
 * thread opens with the same network settings share a node. Do not close it. */
CAIRN_API cairn_node *cairn_publisher_node(cairn_publisher *publisher);
CAIRN_API cairn_node *cairn_subscriber_node(cairn_subscriber *subscriber);

#ifdef __cplusplus
}
#endif
#endif
