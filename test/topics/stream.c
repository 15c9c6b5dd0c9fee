#include "test/topics/stream.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    LIST_SIZE = 512
};

cairn_topics *join(const char *settings)
{
    cairn_topics *member;

    assert_ok(cairn_topics_open("service", settings, &member));
    return member;
}

cairn_topic *add(cairn_topics *member, const char *name, double ttl)
{
    cairn_topic *topic;

    assert_ok(cairn_topic_add(member, name, ttl, DEADLINE, &topic));
    return topic;
}

cairn_topic_counts counts_of(cairn_topics *member)
{
    cairn_topic_counts counts;

    cairn_topics_count(member, &counts);
    return counts;
}

cairn_status try_to_publish(cairn_topic *topic, uint64_t number, size_t words, double timeout)
{
    uint64_t *array = malloc(8 * words + 1);

    assert_non_null(array);
    for (size_t i = 0; i < words; i++)
        array[i] = number * 1000003 + i;

    cairn_status status =
        cairn_topic_publish(topic, MAP({"n", CAIRN_UINT64, .data = &number}),
                            MAP({"x", CAIRN_UINT64, array, 1, .shape = &words}), timeout);

    free(array);
    return status;
}

void publish(cairn_topic *topic, uint64_t first, uint64_t end, size_t words)
{
    for (uint64_t number = first; number < end; number++)
        assert_ok(try_to_publish(topic, number, words, DEADLINE));
}

static void check(const cairn_message *message, void *arg)
{
    ear *self = arg;
    const cairn_entry *array = cairn_map_find(message->body, "x");
    uint64_t number = (uint64_t)cairn_map_number(message->header, "n", 0);
    size_t used = strlen(self->topics), at = 0, wrong = 0;

    for (size_t i = 0; i < array->shape[0]; i++)
        wrong += ((const uint64_t *)array->data)[i] != number * 1000003 + i;
    assert_int_equal(wrong, 0);
    while (self->publishers[at].id && self->publishers[at].id != message->publisher)
        at++;
    if (self->may_skip || !self->publishers[at].id)
        assert_true(number >= self->publishers[at].next);
    else
        assert_int_equal(number, self->publishers[at].next);
    self->publishers[at].id = message->publisher;
    self->publishers[at].next = number + 1;
    self->last = number;
    snprintf(self->topics + used, sizeof self->topics - used, "%s ", message->topic);
    self->count++;
}

void listen_to(cairn_topics *member, const char *pattern, cairn_delivery delivery,
               const char *filter, ear *listener)
{
    cairn_subscription_spec spec = {pattern, check, listener, delivery, filter};

    assert_ok(cairn_topics_subscribe(member, &spec, DEADLINE, &listener->subscription));
}

/* A listener that runs on arrival may have done so just before a call. */
void hear(cairn_topics *member, const ear *listener, size_t count)
{
    for (double start = scene_now(); listener->count < count;) {
        cairn_status status = cairn_topics_process(member, 0.05);

        if (status != CAIRN_TIMED_OUT)
            assert_ok(status);
        if (scene_now() - start > DEADLINE)
            fail_msg("only %zu of %zu events came", (size_t)listener->count, count);
    }
}

static void add_to_list(const cairn_topic_info *info, void *list)
{
    size_t used = strlen(list);

    assert_holds(info->publisher, "process ");
    snprintf((char *)list + used, LIST_SIZE - used, "%s:%zu ", info->name, info->subscriptions);
}

const char *listed(cairn_topics *member, const char *pattern)
{
    static char list[LIST_SIZE];

    list[0] = '\0';
    assert_ok(cairn_topics_list(member, pattern, add_to_list, list, DEADLINE));
    return list;
}
