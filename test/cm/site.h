/* Managers that one thread drives through their descriptors, so that a test decides who runs, and
 * a lost wake-up is a failure. That thread holds their locks throughout. */
#ifndef TEST_CM_SITE_H
#define TEST_CM_SITE_H

#include "cm/conn.h"
#include "test/cm/solo.h"

#include <string.h>

typedef struct site {
    cm_manager manager;
    bool paused; /* it does no work */
    cm_queue ends;
} site;

/* A message as it was received. */
typedef struct letter {
    char *head;
    size_t size;
    cm_slice bulk[CM_MAX_BULK];
    size_t bulk_count;
    uint64_t cost;
} letter;

/* One end of a stream. */
typedef struct end {
    cm_stream *stream;          /* NULL once it is closed */
    char target[CM_MAX_TARGET]; /* if the peer opened it */
    cm_queue inbox;
    cairn_status ending; /* CAIRN_OK until it has ended */
    char why[CM_ERROR_MAX];
} end;

typedef struct pair {
    end *near, *far;
} pair;

/* A site listens, and takes streams to any target but "nobody". */
site *site_open(const char *settings);
/* Closes a site's streams and connections. Its memory stays until the process exits. */
void site_close(site *place);
size_t site_connections(const site *place);
#define COUNTER(place, name) ((place)->manager.loop.counters.name)

/* Lets the sites work, sleeping whenever their descriptors say that there is nothing to do. */
#define RUN_UNTIL(condition)                                                                       \
    for (double run_start = scene_now(); !(condition);)                                            \
    run_sites(run_start, #condition)
void run_sites(double start, const char *condition);

end *dial(site *from, const char *contact, const char *target);
/* Waits for the stream that a peer opens as the site's end number `index`. */
end *await_end(site *place, size_t index);
/* Opens a stream, and waits until both ends are ready. */
pair join(site *near, site *far);
/* The same between two new sites. */
pair join_new(const char *settings);
site *site_of(const end *side);
/* Closes the stream, and drops what is unread. */
void hang_up(end *side);
/* Waits for the end of the stream, whose reason must hold `words`. */
void expect_ending(end *side, cairn_status status, const char *words);

/* A new buffer that holds a pattern. */
cm_slice patterned(site *place, size_t size, size_t seed);

/* These wait for credit, and send a pattern as the head. */
void send_bulk(end *side, size_t size, size_t seed, const cm_slice *bulk, size_t count,
               size_t needed);
void send_head(end *side, size_t size, size_t seed);

/* Waits for the next message, and checks its head. */
letter *receive(end *side, size_t size, size_t seed);
/* Frees a message, and pays its credit. */
void consume(end *side, letter *message);
/* Does both. */
void expect_head(end *side, size_t size, size_t seed);
/* Checks a received slice, fetching it if it is not here. */
void expect_slice(cm_slice slice, size_t size, size_t seed);

/* Sends a message each way. What the connection had carried before has then arrived. */
void round_trip(pair ends);

#endif
