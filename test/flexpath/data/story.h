/* A story is one run of a channel: what each publisher rank puts in each step, and what each
 * subscriber rank must then find. Any story can be played over any way that steps travel. */
#ifndef TEST_FLEXPATH_DATA_STORY_H
#define TEST_FLEXPATH_DATA_STORY_H

#include "test/support/ranks.h"

#include <cairn/arrays.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct way {
    const char *settings;
    const char *transport; /* as cairn_inquire_step must name it */
    int gateways;          /* on the way */
    const char *link;      /* the settings that they and both ends have */
} way;

extern const way way_shm, way_plain_tcp, way_lz4, way_zstd, way_log;
extern const way way_gateway, way_two_gateways; /* the second's publisher lends nothing */
extern way way_tcp;                             /* or the fabric that stands for it */

/* The test's state is the way. */
#define OVER(how, test)                                                                            \
    ((struct CMUnitTest){#test " over " #how, test, scene_setup, scene_teardown,                   \
                         (void *)&way_##how})
#define OVER_BOTH(test) OVER(shm, test), OVER(tcp, test)
#define EVERY_WAY(test) OVER_BOTH(test), OVER(plain_tcp, test), OVER(log, test)
#define COMPRESSED(test) OVER(lz4, test), OVER(zstd, test)
#define REMOTELY(test) OVER(gateway, test), OVER(two_gateways, test)

typedef struct turn {
    int rank, ranks;
    uint64_t step;
    const void *arg;
} turn;

enum {
    MAX_GUESTS = 3
};

typedef struct story {
    int publishers, subscribers; /* ranks */
    uint64_t steps;
    /* Each is called inside every step, in its rank's own process. */
    void (*write)(cairn_publisher *out, turn now);
    void (*read)(cairn_subscriber *in, turn now);
    const void *arg;
    const char *settings; /* the publisher's, beside the way's */
    bool lockstep;        /* a step is not begun until the one before has been read */
    struct {
        const way *how;
        int ranks;
    } guests[MAX_GUESTS]; /* further subscribers, which read the same */
} story;

void play(const way *how, story plot);

/* A publisher and its subscriber in one process, on two nodes, for tests that take turns. */
typedef struct pair {
    cairn_publisher *out;
    cairn_subscriber *in;
} pair;

pair pair_open(const way *how, const char *name, const char *settings);
/* Ends the publisher's step, and moves the subscriber on to it. */
void pair_hand_over(pair ends);
void pair_close(pair ends);

/* Defines a test whose body runs in one rank, with the way as `how`. */
#define SOLO(test)                                                                                 \
    static void test##_body(const way *how);                                                       \
    static void test(void **state)                                                                 \
    {                                                                                              \
        run_solo(*state, test##_body);                                                             \
    }                                                                                              \
    static void test##_body(const way *how)
void run_solo(const way *how, void (*body)(const way *how));

#define assert_fails(call, status, words)                                                          \
    do {                                                                                           \
        assert_status(call, status);                                                               \
        assert_error_holds(words);                                                                 \
    } while (0)

#define SIZES(...) ((const size_t[]){__VA_ARGS__})

cairn_variable variable_of(cairn_subscriber *in, const char *name);
size_t variable_count(cairn_subscriber *in);

void put_number(cairn_publisher *out, const char *name, int64_t number);
int64_t number_of(cairn_subscriber *in, const char *name);
const char *string_of(cairn_subscriber *in, const char *name);

/* A ramp is an int64 array of one dimension, whose element i is `base` + i. */
void put_ramp(cairn_publisher *out, const char *name, size_t shape, size_t start, size_t count,
              uint64_t base);
void expect_ramp(cairn_subscriber *in, const char *name, size_t start, size_t count, uint64_t base);
void check_ramp(const int64_t *data, size_t count, uint64_t first);

/* What a publisher has sent and lent so far. */
uint64_t bytes_out(cairn_publisher *out);
/* Gets a selection, and returns how many messages the subscriber sent meanwhile. */
uint64_t messages_to_select(cairn_subscriber *in, const char *name,
                            const cairn_selection *selection, void *data);

/* The text lasts until the thread's next call of this. */
const char *numbered(const char *prefix, size_t number);

#endif
