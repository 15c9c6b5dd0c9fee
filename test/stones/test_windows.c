/* Window stones, against a model that keeps every event and looks at them all for each window. */
#include "test/stones/rig.h"

#include <math.h>

typedef const char *string;

// clang-format off
RIG_TYPES(types,
    enum phase { SOLID, LIQUID };
    struct point { double x, y; };
    typedef struct reading {
        string sensor;
        double time;
        int64_t value;
        string note;
        float coarse;
        struct point pos;
        enum phase phase;
        char tag[4];
    } reading;
    typedef struct summary {
        string sensor;
        double start, end;
        int64_t n, sum, min, max, first, last;
        double mean, stddev;
        string note;
    } summary;
    typedef struct total {
        double start;
        int32_t count;
    } total;
    typedef struct reals { double sum, min, max, stddev; } reals;
    typedef struct whole { int64_t sum; } whole;
    typedef struct keys {
        enum phase phase;
        double x;
        string tag;
        char sensor[2];
        int32_t count;
    } keys;
);
// clang-format on

#define COMPUTE                                                                                    \
    "compute: {n: count, sum: sum(value), min: min(value), max: max(value), first: first(value), " \
    "last: last(value), mean: mean(value), stddev: stddev(value), note: last(note)}"
#define SNIPPET                                                                                    \
    "snippet: 'long v[input.count]; double squares = 0;"                                           \
    "for (int i = 0; i < input.count; i++) v[i] = input.events[i].value;"                          \
    "for (int i = 0; i < input.count; i++) squares += pow(v[i] - mean(v), 2);"                     \
    "summary s = {input.events[0].sensor, input.start, input.end, input.count, sum(v), "           \
    "min(v), max(v), v[0], v[input.count - 1], mean(v), sqrt(squares / input.count), "             \
    "input.events[input.count - 1].note}; output = s;'"
#define TOTALS "input: reading, output: total"

enum {
    EVENTS = 150,
    KEYS = 3,
    ROUNDS = 24
};

static const char *const sensors[KEYS] = {"north", "", NULL};
static const char *const notes[] = {"calm", "gusts", "rain"};

/* Its times are tenths of a second from `origin`, or else positions among the events of a key. */
typedef struct model {
    int size, step, lateness, feeds;
    bool timed;
    int64_t origin;
    struct fact {
        int key, time, value;
    } facts[EVENTS];
    int count, late;
    int reach[MAX_FEEDS], closed;
    bool ended[MAX_FEEDS];
    char definitions[2][1024];
} model;

static double time_of(const model *m, int time)
{
    return m->timed ? (double)(m->origin + time) / 10 : time;
}

static summary summarise(const model *m, int key, int start, int end)
{
    summary s = {sensors[key], time_of(m, start), time_of(m, end), .min = INT64_MAX,
                 .max = INT64_MIN};
    double squares = 0;

    for (int time = start; time < end; time++) {
        for (const struct fact *f = m->facts; f < m->facts + m->count; f++) {
            if (f->key != key || f->time != time)
                continue;
            s.first = s.n++ ? s.first : f->value;
            s.last = f->value;
            s.sum += f->value;
            s.min = CM_MIN(s.min, f->value);
            s.max = CM_MAX(s.max, f->value);
            s.note = notes[abs(f->value) % 3];
            squares += f->value * f->value;
        }
    }
    s.mean = s.n ? (double)s.sum / (double)s.n : 0;
    s.stddev = s.n ? sqrt(fabs(squares / (double)s.n - s.mean * s.mean)) : 0;
    return s;
}

static bool is_of(const summary *s, int key)
{
    return s->sensor && sensors[key] ? strcmp(s->sensor, sensors[key]) == 0
                                     : s->sensor == sensors[key];
}

/* Checks the next output of a key, unless the window is empty, and returns how many it took. */
static size_t expect_window(const rig *r, const model *m, size_t *cursor, int key, int start,
                            int end)
{
    summary wanted = summarise(m, key, start, end);
    const summary *got;

    if (!wanted.n)
        return 0;
    while (!is_of(got = rig_given(r, (*cursor)++), key))
        continue;
    assert_true(got->start == wanted.start && got->end == wanted.end);
    assert_memory_equal(&got->n, &wanted.n, 6 * sizeof wanted.n);
    assert_true(fabs(got->mean - wanted.mean) < 1e-9 && fabs(got->stddev - wanted.stddev) < 1e-5);
    assert_string_equal(got->note, wanted.note);
    return 1;
}

static void define_at_random(rig *r, model *m, unsigned *seed, bool timed)
{
    static const char *const inputs[] = {"input: reading", "inputs: {a: reading}",
                                         "inputs: {a: reading, b: reading}",
                                         "inputs: {a: reading, b: reading, c: reading}"};
    const char *output = pick(seed, 3) ? COMPUTE : SNIPPET;
    char clock[64];

    *m = (model){.size = 1 + pick(seed, 12),
                 .lateness = pick(seed, 6),
                 .feeds = pick(seed, 4),
                 .timed = timed,
                 .reach = {-999, -999, -999},
                 .closed = -999};
    m->step = pick(seed, 3) ? 1 + pick(seed, m->size) : m->size;
    m->origin = pick(seed, 2) ? INT64_C(17000000000) / m->step * m->step : 0;
    if (timed)
        snprintf(clock, sizeof clock, "00ms, step: %gs, time: time, lateness: %gs", m->step / 10.0,
                 m->lateness / 10.0);
    else
        snprintf(clock, sizeof clock, ", step: %d", m->step);
    for (int i = 0; i < 2; i++)
        snprintf(m->definitions[i], sizeof m->definitions[i],
                 "{window: %0*d%s, %s, key: sensor, output: summary, %s}", 3 * i, m->size, clock,
                 inputs[m->feeds], output);
    rig_define(r, (size_t)m->feeds, "%s", m->definitions[0]);
    m->feeds = CM_MAX(m->feeds, 1);
}

static void send_fact(rig *r, model *m, unsigned *seed, int feed, struct fact f)
{
    rig_disturb(r, seed, m->definitions[0], m->definitions[1]);
    rig_send(
        r, (size_t)feed, "reading",
        &(reading){sensors[f.key], time_of(m, f.time), f.value, .note = notes[abs(f.value) % 3]});
    if (f.time >= m->closed)
        m->facts[m->count++] = f;
    else
        m->late++;
}

static void windows_of_events_agree_with_the_model(void)
{
    rig r;
    model m;

    rig_open(&r, types, NULL);
    for (unsigned round = 0, seed = 1; round < ROUNDS; round++) {
        int seen[KEYS] = {0};
        size_t windows = 0;

        define_at_random(&r, &m, &seed, false);
        for (int left = pick(&seed, EVENTS); left > 0; left--) {
            int key = pick(&seed, KEYS), feed = pick(&seed, m.feeds);

            send_fact(&r, &m, &seed, feed, (struct fact){key, seen[key]++, pick(&seed, 200) - 100});
        }
        rig_flush(&r);
        for (int key = 0; key < KEYS; key++) {
            size_t cursor = 0;

            for (int start = 0, end = 0; end < seen[key]; start += m.step) {
                end = CM_MIN(start + m.size, seen[key]);
                windows += expect_window(&r, &m, &cursor, key, start, end);
            }
        }
        assert_int_equal(r.given.count, windows);
        assert_int_equal(r.rejected.count, 0);
    }
    rig_close(&r);
}

static void advance(model *m)
{
    int least = INT32_MAX;

    for (int i = 0; i < m->feeds; i++)
        least = m->ended[i] ? least : CM_MIN(least, m->reach[i]);
    for (int end = m->closed; end <= least; end++)
        m->closed = (end - m->size) % m->step ? m->closed : end;
}

/* Exactly the windows that end by then have been given, in order. */
static void expect_windows_until(const rig *r, const model *m, int limit)
{
    size_t windows = 0;

    for (int key = 0; key < KEYS; key++) {
        size_t cursor = 0;

        for (int start = -80 / m->step * m->step; start + m->size <= limit; start += m->step)
            windows += expect_window(r, m, &cursor, key, start, start + m->size);
    }
    assert_int_equal(r->given.count, windows);
    for (size_t i = 1; i < windows; i++)
        assert_true(((const summary *)rig_given(r, i - 1))->end <=
                    ((const summary *)rig_given(r, i))->end);
}

static void windows_of_time_agree_with_the_model(void)
{
    int late = 0;
    rig r;
    model m;

    rig_open(&r, types, NULL);
    for (unsigned round = 0, seed = 2; round < ROUNDS; round++) {
        int now[MAX_FEEDS] = {-30, -30, -30}, last = 0;

        define_at_random(&r, &m, &seed, true);
        for (int i = 0; i < EVENTS; i++) {
            int feed = pick(&seed, m.feeds), key = pick(&seed, KEYS), value = pick(&seed, 99) - 50;

            if (m.ended[feed])
                continue;
            now[feed] += pick(&seed, 30) ? pick(&seed, 3) : 30;
            last = CM_MAX(last, now[feed]);

            int time = now[feed] - pick(&seed, 8);

            send_fact(&r, &m, &seed, feed, (struct fact){key, time, value});
            if (time >= m.closed)
                m.reach[feed] = CM_MAX(m.reach[feed], time - m.lateness);
            if ((m.ended[feed] = feed > 0 && pick(&seed, 60) == 0))
                rig_end(&r, (size_t)feed);
            advance(&m);
        }
        rig_settle(&r);
        expect_windows_until(&r, &m, m.closed);
        rig_flush(&r);
        expect_windows_until(&r, &m, last + m.size);
        assert_int_equal(r.rejected.count, m.late);
        for (int i = 0; i < m.late; i++, late++)
            rig_expect_reason(&r, (size_t)i, "too late");
    }
    assert_true(late > 20);
    rig_close(&r);
}

static void send_at(rig *r, size_t feed, double time)
{
    rig_send(r, feed, "reading", &(reading){.time = time, .coarse = (float)time});
}

static void expect_total(const rig *r, size_t index, double start, int count)
{
    const total *got = rig_given(r, index);

    assert_true(got->start == start);
    assert_int_equal(got->count, count);
}

static void decimal_times_fall_in_their_own_windows(void)
{
    static const struct {
        const char *field;
        double origin;
    } rows[] = {{"time", 0}, {"time", -5000}, {"time", 17e9}, {"coarse", 0}, {"coarse", 9e5}};
    rig r;

    rig_open(&r, types, NULL);
    for (size_t row = 0; row < COUNT(rows); row++) {
        rig_define(&r, 0, "{window: 0.1s, time: %s, " TOTALS "}", rows[row].field);
        for (int i = 0; i < 500; i++)
            send_at(&r, 0, (rows[row].origin + i) / 10);
        rig_flush(&r);
        for (int i = 0; i < 500; i++)
            expect_total(&r, (size_t)i, (rows[row].origin + i) / 10, 1);
    }
    rig_define(&r, 0, "{window: 0.1s, time: time, " TOTALS "}");
    send_at(&r, 0, 0.1 + 0.7);
    send_at(&r, 0, NAN);
    send_at(&r, 0, 1.7e12);
    rig_flush(&r);
    expect_total(&r, 0, 0.8, 1);
    rig_expect_reason(&r, 0, "\"time\" is nan");
    rig_expect_reason(&r, 1, "\"time\" is 1.7e+12");
    rig_close(&r);
}

static void sums_of_integers_are_exact_or_an_error(void)
{
    static const int64_t values[] = {INT64_MAX, INT64_MAX, -INT64_MAX, INT64_MAX, 1, 0};
    rig r;

    rig_open(&r, types, NULL);
    rig_define(&r, 0, "{window: 3, input: reading, output: whole, compute: {sum: sum(value)}}");
    for (size_t i = 0; i < COUNT(values); i++)
        rig_send(&r, 0, "reading", &(reading){.value = values[i]});
    rig_flush(&r);
    assert_int_equal(r.given.count, 1);
    assert_int_equal(((const whole *)rig_given(&r, 0))->sum, INT64_MAX);
    rig_expect_reason(&r, 0, "from 3 to 6: 9223372036854775808 does not fit the field \"sum\"");
    rig_close(&r);
}

static void reals_keep_their_digits_and_show_a_nan(void)
{
    static const double values[] = {1e9 + 1, 1e9 + 3, NAN, 2, NAN, NAN};
    rig r;

    rig_open(&r, types, NULL);
    rig_define(&r, 0,
               "{window: 2, input: reading, output: reals, compute: {sum: sum(pos.y), "
               "min: min( pos.y ), max: max(pos.y), stddev: stddev(pos.y)}}");
    for (size_t i = 0; i < COUNT(values); i++)
        rig_send(&r, 0, "reading", &(reading){.pos.y = values[i]});
    rig_settle(&r);

    const reals *far = rig_given(&r, 0), *some = rig_given(&r, 1), *all = rig_given(&r, 2);

    assert_true(far->sum == 2e9 + 4 && far->stddev == 1);
    assert_true(isnan(some->sum) && isnan(some->stddev) && some->min == 2 && some->max == 2);
    assert_true(isnan(all->min) && isnan(all->max));
    rig_close(&r);
}

static void keys_of_every_kind_group_and_are_given_back(void)
{
    const reading sent[] = {
        {"ab", .pos.x = 0.5, .phase = LIQUID, .tag = "full"},
        {"ab", .pos.x = 0.5, .phase = SOLID, .tag = "full"},
        {"ab", .pos.x = 0.5, .phase = LIQUID, .tag = "full"},
        {"a", .pos.x = -0.0, .tag = "b\0x"},
        {"a", .pos.x = 0.0, .tag = "b\0y"},
        {"abc", .pos.x = NAN},
        {"abc", .pos.x = -NAN},
    };
    rig r;

    rig_open(&r, types, NULL);
    rig_define(&r, 0,
               "{window: 2, input: reading, key: [sensor, phase, pos.x, tag], output: keys}");
    for (size_t i = 0; i < COUNT(sent); i++)
        rig_send(&r, 0, "reading", &sent[i]);
    rig_settle(&r);

    const keys *first = rig_given(&r, 0), *second = rig_given(&r, 1);

    assert_true(first->phase == LIQUID && first->x == 0.5 && first->count == 2);
    assert_memory_equal(first->sensor, "ab", 2);
    assert_string_equal(first->tag, "full");
    assert_string_equal(second->tag, "b");
    assert_int_equal(r.given.count, 2);
    rig_expect_reason(&r, 0, "\"abc\" does not fit the field \"sensor\"");
    rig_close(&r);
}

static void windows_of_arrival_close_on_the_clock(void)
{
    int count = 0;
    rig r;

    rig_open(&r, types, NULL);
    rig_define(&r, 0, "{window: 20ms, step: 10ms, " TOTALS "}");
    send_at(&r, 0, 0);
    await_count(r.node, &r.given_count, 2);
    send_at(&r, 0, 0);
    rig_move(&r);
    await_count(r.node, &r.given_count, 4);
    rig_flush(&r);
    for (size_t i = 0; i < r.given.count; i++) {
        const total *got = rig_given(&r, i);

        assert_true(fabs(got->start - (double)time(NULL)) < 600);
        count += got->count;
    }
    assert_int_equal(count, 4);
    rig_close(&r);
}

static void an_input_that_is_far_ahead_waits_for_the_slowest(void)
{
    int ahead = 0;
    rig r;

    rig_open(&r, types, "budget=64KiB window=4KiB");
    rig_define(&r, 2, "{window: 1s, time: time, inputs: {a: reading, b: reading}, output: total}");
    while (rig_try(&r, 0, "reading", &(reading){.time = ahead}, 0.02) == CAIRN_OK)
        assert_true(++ahead < 2000);
    assert_non_null(strstr(cairn_last_error(), "the input \"b\" of"));
    for (int i = 0; i < ahead; i++) {
        send_at(&r, 1, i);
        assert_ok(cairn_stone_drain(r.feeds[1], CAIRN_WAIT));
    }
    rig_flush(&r);
    for (int i = 0; i < ahead; i++)
        expect_total(&r, (size_t)i, i, 2);
    rig_close(&r);
}

static void idle_keys_keep_no_memory(void)
{
    rig r;

    /* Were they kept, the budget would fill, and "a" would wait for "b". */
    rig_open(&r, types, "budget=64KiB window=4KiB");
    rig_define(&r, 2,
               "{window: 2s, step: 1s, time: time, key: value, inputs: {a: reading, b: reading}, "
               "output: total}");
    for (int i = 0; i < 3000; i++) {
        assert_ok(rig_try(&r, 0, "reading", &(reading){.time = i, .value = i}, 1));
        if (i % 10 == 0)
            send_at(&r, 1, i);
        assert_int_equal(inspect(r.feeds[0]).queued_bytes, 0);
    }
    rig_flush(&r);
    assert_int_equal(r.given.count, 2 * 3300 - 2);
    rig_close(&r);
}

static void another_definition_ends_the_open_windows_early(void)
{
    rig r;

    rig_open(&r, types, NULL);
    rig_define(&r, 0, "{window: 10s, time: time, lateness: 20s, " TOTALS "}");
    send_at(&r, 0, 1);
    send_at(&r, 0, 12);
    rig_redefine(&r, "{window: 10s, time: time, " TOTALS "}");
    send_at(&r, 0, 13);
    rig_settle(&r);
    expect_total(&r, 0, 0, 1);
    rig_redefine(&r, "{window: 5s, time: time, " TOTALS "}");
    send_at(&r, 0, 9);
    send_at(&r, 0, 16);
    rig_redefine(&r, "{filter: return 0;}");
    rig_settle(&r);
    expect_total(&r, 1, 10, 2);
    expect_total(&r, 2, 15, 1);
    assert_int_equal(r.given.count, 3);
    rig_expect_reason(&r, 0, "an event at 9 is too late");
    rig_close(&r);
}

static void a_snippet_has_parameters_and_state_and_may_fail(void)
{
    rig r;

    rig_open(&r, types, NULL);
    rig_define(&r, 0,
               "{window: 1, " TOTALS ", params: {by: 2}, snippet: 'param int by; static int n; "
               "output.count = n += by; return 6 / input.events[0].value;'}");
    for (int value = 0; value < 8; value++) {
        if (value == 3)
            assert_ok(cairn_stone_set(r.stone, "by", "10"));
        if (value == 4)
            rig_move(&r);
        rig_send(&r, 0, "reading", &(reading){.value = value});
        assert_ok(cairn_stone_drain(r.stone, CAIRN_WAIT));
    }
    rig_settle(&r);
    assert_int_equal(r.given.count, 6);
    expect_total(&r, 5, 0, 46);
    rig_expect_reason(&r, 0, "from 0 to 1");
    rig_close(&r);
}

static void other_versions_of_the_type_are_converted(void)
{
    cairn_type *older;
    rig r;

    rig_open(&r, types, NULL);
    assert_ok(cairn_type_parse("struct reading { short value; };", &older));
    for (int snippet = 0; snippet < 2; snippet++) {
        rig_define(&r, 0, "{window: 2, input: reading, output: summary, key: sensor, %s}",
                   snippet ? SNIPPET : COMPUTE);
        assert_ok(cairn_submit(r.stone, older, &(short){-7}, CAIRN_WAIT));
        rig_send(&r, 0, "whole", &(whole){1});
        rig_send(&r, 0, "reading", &(reading){.value = 9});
        rig_settle(&r);
        assert_int_equal(((const summary *)rig_given(&r, 0))->sum, 2);
        rig_expect_reason(&r, 0, "not \"whole\"");
    }
    cairn_type_release(older);
    rig_close(&r);
}

static void destroy_stone(cairn_event *event, void *arg)
{
    rig *r = arg;

    (void)event;
    assert_ok(cairn_stone_destroy(r->stone));
    r->stone = NULL;
    r->given_count++;
}

static void an_action_may_destroy_the_window_that_feeds_it(void)
{
    cairn_stone *destroyer;
    rig r;

    rig_open(&r, types, NULL);
    rig_define(&r, 0, "{window: 9s, step: 1s, time: time, " TOTALS ", snippet: return 1;}");
    assert_ok(cairn_terminal_create(r.node, NULL, NULL, destroy_stone, &r, &destroyer));
    assert_ok(cairn_relink(r.stone, 0, destroyer, CAIRN_WAIT));
    send_at(&r, 0, 1);
    send_at(&r, 0, 99);
    rig_settle(&r);
    assert_int_equal(r.given_count, 1);
    rig_close(&r);
}

static void damaged_state_is_refused_or_harmless(void)
{
    static const char *const definitions[] = {
        "{window: 5, step: 2, key: sensor, input: reading, output: summary, " COMPUTE "}",
        "{window: 5s, step: 2s, time: time, key: sensor, input: reading, output: summary, " COMPUTE
        "}",
    };
    rig r;

    rig_open(&r, types, NULL);
    for (size_t i = 0; i < COUNT(definitions); i++) {
        rig_define(&r, 0, "%s", definitions[i]);
        for (int time = 0; time < 17; time++)
            rig_send(&r, 0, "reading", &(reading){sensors[time % KEYS], time, .note = "note"});
        rig_load_damaged(&r, definitions[i], "reading", &(reading){"north", .time = 18});
    }
    rig_close(&r);
}

static void mistakes_say_what_to_write(void)
{
#define WHOLE "input: reading, output: whole"
    static const mistake rows[] = {
        {"{window: 5, output: total}", "input: TYPE"},
        {"{window: 5, input: reading}", "output"},
        {"{window: 0, " TOTALS "}", "a number of events"},
        {"{window: 1.5, " TOTALS "}", "such as 10s"},
        {"{window: 0s, " TOTALS "}", "cannot be 0"},
        {"{window: 100000h, " TOTALS "}", "a span of time"},
        {"{window: 5s, step: 1, " TOTALS "}", "both times with units"},
        {"{window: 5, step: 6, " TOTALS "}", "would lose events"},
        {"{window: 1h, step: 1ms, " TOTALS "}", "at most 100000 steps"},
        {"{window: 5, time: time, " TOTALS "}", "write \"window: 5s\""},
        {"{window: 5s, lateness: 1s, " TOTALS "}", "needs \"time\""},
        {"{window: 5s, time: sensor, " TOTALS "}", "is a string"},
        {"{window: 5s, time: tiem, " TOTALS "}", "did you mean \"time\""},
        {"{window: 5, key: pos, " TOTALS "}", "not one number"},
        {"{window: 5, key: {a: b}, " TOTALS "}", "a list of them"},
        {"{window: 5, params: {a: 1}, " TOTALS "}", "with a snippet"},
        {"{window: 5, " WHOLE "}", "nothing fills the field \"sum\""},
        {"{window: 5, " WHOLE ", compute: sum}", "maps fields"},
        {"{window: 5, " WHOLE ", compute: {sum: sun(value)}}", "did you mean \"sum\""},
        {"{window: 5, " WHOLE ", compute: {sum: sum(value) + 1}}", "as in sum(value)"},
        {"{window: 5, " WHOLE ", compute: {sum: sum(value}}", "as in sum(value)"},
        {"{window: 5, " WHOLE ", compute: {sum: sum(note)}}", "has no sum"},
        {"{window: 5, " WHOLE ", compute: {sum: last(note)}}", "cannot hold a string"},
        {"{window: 5, " WHOLE ", compute: {sum: mean(value)}}", "must be a double"},
        {"{window: 5, " WHOLE ", compute: {n: count}}", "no field \"n\""},
        {"{window: 5, " WHOLE ", compute: {sum: count}, snippet: return 1;}", "not both"},
        {"{window: 5, " WHOLE ", snippet: return input.value;}", "value"},
    };

    rig_expect_mistakes(types, rows, COUNT(rows));
}

int main(int argc, char **argv)
{
    const solo tests[] = {
        SOLO(windows_of_events_agree_with_the_model),
        SOLO(windows_of_time_agree_with_the_model),
        SOLO(decimal_times_fall_in_their_own_windows),
        SOLO(sums_of_integers_are_exact_or_an_error),
        SOLO(reals_keep_their_digits_and_show_a_nan),
        SOLO(keys_of_every_kind_group_and_are_given_back),
        SOLO(windows_of_arrival_close_on_the_clock),
        SOLO(an_input_that_is_far_ahead_waits_for_the_slowest),
        SOLO(idle_keys_keep_no_memory),
        SOLO(another_definition_ends_the_open_windows_early),
        SOLO(a_snippet_has_parameters_and_state_and_may_fail),
        SOLO(other_versions_of_the_type_are_converted),
        SOLO(an_action_may_destroy_the_window_that_feeds_it),
        SOLO(damaged_state_is_refused_or_harmless),
        SOLO(mistakes_say_what_to_write),
    };

    return run_solos(tests, COUNT(tests), argc > 1 ? argv[1] : NULL);
}
