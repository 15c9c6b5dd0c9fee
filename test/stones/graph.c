#include "test/stones/graph.h"

#include <stdio.h>

static cairn_type *samples, *ticks;
static pthread_once_t once = PTHREAD_ONCE_INIT;

static void make_types(void)
{
    const cairn_field fields[] = {
        {"source", CAIRN_UINT64, .offset = offsetof(sample, source)},
        {"index", CAIRN_UINT64, .offset = offsetof(sample, index)},
        {"size", CAIRN_UINT64, .offset = offsetof(sample, size)},
        {"bytes", CAIRN_UINT8, offsetof(sample, bytes), .length = "size"},
    };

    assert_ok(cairn_type_create("sample", sizeof(sample), fields, COUNT(fields), &samples));
    assert_ok(cairn_type_create("tick", sizeof(uint64_t), fields, 1, &ticks));
}

const cairn_type *sample_type(void)
{
    pthread_once(&once, make_types);
    return samples;
}

const cairn_type *tick_type(void)
{
    pthread_once(&once, make_types);
    return ticks;
}

cairn_node *open_node(const char *settings)
{
    char all[256];
    cairn_node *node;

    snprintf(all, sizeof all, "timeout=%g %s", DEADLINE / 2, settings ? settings : "");
    assert_ok(cairn_node_open(all, &node));
    return node;
}

const char *contact_of(cairn_node *node)
{
    const char *contact;

    assert_ok(cairn_node_contact(node, &contact));
    return contact;
}

cairn_stone *new_split(cairn_node *node, const char *name)
{
    cairn_stone *stone;

    assert_ok(cairn_split_create(node, name, &stone));
    return stone;
}

cairn_stone *new_bridge(cairn_node *from, cairn_node *to, const char *target)
{
    cairn_stone *stone;

    assert_ok(cairn_bridge_create(from, contact_of(to), target, &stone));
    return stone;
}

cairn_stone_info inspect(cairn_stone *stone)
{
    cairn_stone_info info;

    cairn_stone_inspect(stone, &info);
    return info;
}

cairn_status try_sample(cairn_stone *stone, size_t source, size_t index, size_t size,
                        double timeout)
{
    return cairn_submit(stone, sample_type(), &(sample){source, index, size, pattern(index)},
                        timeout);
}

void submit_samples(cairn_stone *stone, size_t first, size_t end, size_t size)
{
    for (size_t i = first; i < end; i++)
        assert_ok(try_sample(stone, 0, i, size, CAIRN_WAIT));
}

size_t submit_until_full(cairn_stone *stone, size_t first, size_t size)
{
    for (size_t index = first;; index++) {
        cairn_status status = try_sample(stone, 0, index, size, 0.05);

        if (status == CAIRN_TIMED_OUT)
            return index;
        assert_ok(status);
        assert_true(index - first < 10000);
    }
}

typedef struct sender {
    pthread_t thread;
    cairn_stone *stone;
    size_t source, count;
} sender;

static void *send_mixed(void *arg)
{
    const sender *self = arg;

    for (size_t i = 0; i < self->count; i++) {
        size_t size = i % 101 == 100 ? 300 * KIB : i % 10 == 9 ? 10 * KIB : i % 100;

        assert_ok(try_sample(self->stone, self->source, i, size, CAIRN_WAIT));
    }
    return NULL;
}

void submit_from_threads(cairn_stone *stone, size_t count)
{
    sender senders[MAX_SOURCES];

    for (size_t i = 0; i < MAX_SOURCES; i++) {
        senders[i] = (sender){.stone = stone, .source = i, .count = count};
        assert_int_equal(pthread_create(&senders[i].thread, NULL, send_mixed, &senders[i]), 0);
    }
    for (size_t i = 0; i < MAX_SOURCES; i++)
        pthread_join(senders[i].thread, NULL);
}

static void check_sample(cairn_event *event, void *arg)
{
    const sample *got = cairn_event_record(event);
    sink *self = arg;

    assert_false(atomic_exchange(&self->acting, true));
    AWAIT(!self->blocked);
    assert_true(got->source < MAX_SOURCES);
    assert_int_equal(got->index, self->next[got->source]++);
    if (got->size)
        assert_pattern(got->bytes, got->size, got->index);
    self->last_bytes = got->bytes;
    if (self->then)
        self->then(event, self);
    self->acting = false;
    self->count++;
}

static void note_hangup(cairn_stone *bridge, cairn_status status, const char *why, void *arg)
{
    sink *self = arg;

    assert_string_equal(inspect(bridge).kind, "bridge");
    self->ending = status;
    self->count_at_hangup = self->count;
    snprintf(self->why, sizeof self->why, "%s", why);
    self->hangups++;
}

cairn_stone *sink_open(sink *self, cairn_node *node, const char *name)
{
    self->node = node;
    assert_ok(cairn_terminal_create(node, name, sample_type(), check_sample, self, &self->stone));
    cairn_stone_on_hangup(self->stone, note_hangup, self);
    return self->stone;
}

typedef struct goal {
    atomic_size_t *count;
    size_t least;
} goal;

static bool is_reached(void *arg)
{
    const goal *aim = arg;

    return *aim->count >= aim->least;
}

void await_count(cairn_node *node, atomic_size_t *count, size_t least)
{
    assert_ok(cairn_node_wait(node, is_reached, &(goal){count, least}, CAIRN_WAIT));
}

void expect_samples(sink *self, size_t count)
{
    await_count(self->node, &self->count, count);
    assert_int_equal(self->count, count);
}

void keep_latest(cairn_event *event, void *arg)
{
    cairn_event **kept = ((sink *)arg)->arg;

    cairn_event_release(*kept);
    assert_ok(cairn_event_keep(event, kept));
}

void span_open(span *self, const char *settings)
{
    self->near = open_node(settings);
    self->far = open_node(settings);
    sink_open(&self->end, self->far, "end");
    self->bridge = new_bridge(self->near, self->far, "end");
}

void span_close(span *self)
{
    assert_ok(cairn_node_close(self->near));
    assert_ok(cairn_node_close(self->far));
}
