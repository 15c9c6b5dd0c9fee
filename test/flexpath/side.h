/* A side is a publisher or a subscriber whose ranks do as the test tells them.
 *
 * Every publisher writes the same kind of stream, and every step that a subscriber reads is checked
 * in full. Each step has the array "field" and a value that tells publishers apart. The first also
 * has the array "mesh". The attribute "units" is put once, and "phase" every few steps. */
#ifndef TEST_FLEXPATH_SIDE_H
#define TEST_FLEXPATH_SIDE_H

#include "test/support/disk.h"
#include "test/support/ranks.h"

#include <cairn/manage.h>

enum {
    CELLS = 2048,  /* of "field", on each publisher rank: too many to be sent unasked over TCP */
    DEEP_TREE = 6, /* ranks, of which these three have different places in the tree: */
    ROOT = 0,
    INTERIOR = 1,
    LEAF = 4,
    HELD = 4, /* steps that TIGHT has room for, at most */
};

#define TIGHT "budget=76KiB "
#define HASTY "patience=100ms "

typedef struct side side;

/* One rank of a side, and what it has last seen. */
typedef struct player {
    const cairn_group *group;
    cairn_publisher *publisher;
    cairn_subscriber *subscriber;
    uint64_t author;      /* which publisher wrote the stream */
    uint64_t first, next; /* it has written or read these steps; both are 0 if none */
    bool skips, shares;   /* its settings ask for fewer than all steps; or for a share of them */
    uint64_t missed;      /* before its first step; or before its last, if it skips */
    uint64_t count, all_missed;
    uint64_t had; /* a bit for each of the first 64 steps that it has read */
    char run[32], transport[16];
    cairn_status status; /* of the last order that may fail */
    char error[1024];
    double took; /* seconds, for the last call of that order */
} player;

/* An order returns when every rank that lives has carried it out. These change the next order. */
side *meanwhile(side *ranks); /* it returns at once; orders are carried out in turn */
side *only(side *ranks, int rank);
/* Waits for the orders given so far. */
void settle(side *ranks);

/* Orders that must succeed */

side *publisher(const char *name, int size, const char *settings);
side *subscriber(const char *name, int size, const char *settings);
void write_steps(side *ranks, uint64_t count);
/* Reads and finishes exactly the steps from `first` up to `end`. */
void read_steps(side *ranks, uint64_t first, uint64_t end);
/* Begins a step without reading it; and reads the current step without finishing it. */
void enter_step(side *ranks, uint64_t step);
void read_current(side *ranks);
/* Closes, and the processes end. */
void leave(side *ranks);
/* Reads the steps from `first` up to `end`, then end-of-stream, and leaves. */
void read_to_end(side *ranks, uint64_t first, uint64_t end);
/* Closes a publisher beside its subscriber, which reads the rest as read_to_end does. */
void end_together(side *writer, side *reader, uint64_t first, uint64_t end);
void perform(side *ranks, void (*deed)(player *self));

/* Orders that may fail */

/* It returns at once, and the ranks open when the cue "go" has been given. */
side *rival_publisher(const char *name, int size);
void write_until_refused(side *ranks, double timeout);
void read_until_refused(side *ranks, double timeout);
void try_to_leave(side *ranks);

/* Every rank that carried out the last order got `status`, with `words` in its error. */
#define assert_refused(ranks, status, words) check_refused(ranks, status, words, __FILE__, __LINE__)
void check_refused(side *ranks, cairn_status status, const char *words, const char *file, int line);
/* They all got the same error, after the same steps. */
void assert_unanimous(side *ranks);

const player *player_of(const side *ranks, int rank);
job *job_of(const side *ranks);

/* What a rank does for one step, for tests with ranks of their own. */
cairn_status play_write(player *self, double timeout);
cairn_status play_read(player *self, double timeout);
cairn_status play_check(player *self); /* reads the current step */

/* Looking and cleaning, in a process of their own. */
cairn_channel_info inspect(const char *name);
void await_subscribers(const char *name, int count);
/* Waits until the publisher knows that the steps before `step` are finished. */
void await_consumed(const char *name, uint64_t step);
cairn_status clean(const char *name, bool even_unread);

#endif
