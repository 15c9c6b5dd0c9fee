/* Events on topics, to listeners that run when their programs ask. The publisher has one topic, or
 * `items` of them that take turns; each subscription matches them all. */
#include "cairn.h"

#include <cairn/topics.h>

#include <stdio.h>
#include <stdlib.h>

static cairn_topics *member;
static cairn_topic **topics;
static size_t topic_count;

static void on_message(const cairn_message *message, void *arg)
{
    bench_rank *rank = arg;
    const cairn_entry *words = cairn_map_find(message->body, "words");

    if (!words || words->bytes != bench_bytes(&rank->box) || message->header.count != 1)
        bench_fail("%s: an event arrived with the wrong entries", rank->test->name);
    bench_consume(rank, words->data);
}

static void add_topics(const bench_rank *rank)
{
    char name[64];

    topic_count = rank->test->items ? rank->test->items : 1;
    bench_require((topics = (cairn_topic **)calloc(topic_count, sizeof *topics)),
                  "allocate memory");
    for (size_t i = 0; i < topic_count; i++) {
        snprintf(name, sizeof name, "run.part%zu.cell%zu", i / 100, i % 100);
        bench_must(cairn_topic_add(member, name, 0, CAIRN_WAIT, &topics[i]));
    }
}

static void open_member(bench_rank *rank)
{
    cairn_subscription_spec spec = {"run.*.*", on_message, rank,
                                    .delivery = rank->test->pulls ? CAIRN_PULL : CAIRN_PUSH};
    cairn_subscription *subscription;

    bench_must(cairn_topics_open("service", rank->tuning, &member));
    if (rank->publishes)
        add_topics(rank);
    bench_meet(rank);
    if (!rank->publishes)
        bench_must(cairn_topics_subscribe(member, &spec, CAIRN_WAIT, &subscription));
    bench_meet(rank);
}

static void publish(bench_rank *rank)
{
    size_t count = bench_words(&rank->box);
    cairn_entry step = {"step", CAIRN_UINT64, .data = &rank->step};
    cairn_entry words = {"words", CAIRN_UINT64, rank->array, 1, .shape = &count};

    bench_must(cairn_topic_publish(topics[rank->step % topic_count], (cairn_map){&step, 1},
                                   (cairn_map){&words, 1}, CAIRN_WAIT));
}

static void receive(bench_rank *rank)
{
    (void)rank;
    bench_must(cairn_topics_process(member, CAIRN_WAIT));
}

static void close_member(bench_rank *rank)
{
    (void)rank;
    bench_must(cairn_topics_close(member));
}

const bench_driver bench_cairn_topics = {open_member, NULL, publish, receive, close_member, NULL};
