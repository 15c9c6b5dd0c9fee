/* What the tests of topics share: numbered events, and listeners that check each one. */
#ifndef TEST_TOPICS_STREAM_H
#define TEST_TOPICS_STREAM_H

#include "test/support/ranks.h"

#include <cairn/topics.h>

#include <stdatomic.h>
#include <string.h>

#define MAP(...)                                                                                   \
    ((cairn_map){(cairn_entry[]){__VA_ARGS__},                                                     \
                 sizeof((cairn_entry[]){__VA_ARGS__}) / sizeof(cairn_entry)})
#define NO_MAP ((cairn_map){0})

/* Defines the function of a rank; or a test that is one such rank. */
#define RANK(name)                                                                                 \
    static void name(__attribute__((unused)) const cairn_group *group,                             \
                     __attribute__((unused)) const void *arg)
#define ALONE(name)                                                                                \
    RANK(name##_rank);                                                                             \
    static void name(SCENE_STATE)                                                                  \
    {                                                                                              \
        job_run(1, name##_rank, NULL);                                                             \
    }                                                                                              \
    RANK(name##_rank)

cairn_topics *join(const char *settings);
cairn_topic *add(cairn_topics *member, const char *name, double ttl);
cairn_topic_counts counts_of(cairn_topics *member);

/* Event N has N as "n" in its header, and an array "x" of `words` words that depend on N. */
cairn_status try_to_publish(cairn_topic *topic, uint64_t number, size_t words, double timeout);
void publish(cairn_topic *topic, uint64_t first, uint64_t end, size_t words);

/* It checks that each publisher's events are whole and in order. */
typedef struct ear {
    cairn_subscription *subscription;
    bool may_skip;
    atomic_size_t count;
    uint64_t last;    /* the number of the latest */
    char topics[256]; /* of the first few, each followed by a space */
    struct {
        uint64_t id, next;
    } publishers[8];
} ear;

void listen_to(cairn_topics *member, const char *pattern, cairn_delivery delivery,
               const char *filter, ear *listener);
/* Processes events until it has had so many. */
void hear(cairn_topics *member, const ear *listener, size_t count);
/* The names that match, each as "NAME:SUBSCRIPTIONS ". */
const char *listed(cairn_topics *member, const char *pattern);

#endif
