/* Join stones, against a model that looks through every event. */
#include "test/stones/rig.h"

// clang-format off
RIG_TYPES(types,
    typedef struct left { int32_t id; double time; int32_t x; } left;
    typedef struct right { int64_t x, key; double time; } right;
    typedef struct match { int64_t a_x, b_x; } match;
    typedef struct triple { int64_t a_x, b_x, c_x; } triple;
);
// clang-format on

struct point {
    double x, y;
};

typedef struct probe {
    const char *site;
    int32_t n;
    double *values;
    int64_t level;
} probe;

typedef struct place {
    char site[8];
    struct point pos;
    int32_t n;
    const char **names;
} place;

typedef struct report {
    const char *site;
    int16_t value_count;
    double *values;
    struct point pos;
    int8_t level;
    const char **names;
    int64_t name_count;
} report;

/* Those, with the lengths that C cannot say. */
static const char with_lengths[] =
    "struct point { double x, y; };"
    "struct probe { char *site; int32_t n; double values[n]; int64_t level; };"
    "struct place { char site[8]; struct point pos; int32_t n; char *names[n]; };"
    "struct report { char *site; int16_t value_count; double values[value_count];"
    "    struct point pos; int8_t level; char *names[name_count]; int64_t name_count; };"
    "struct tangled { int32_t n; double values[n]; char *names[n]; };"
    "struct unlike { double pos; };";

#define PAIR "inputs: {a: left, b: right}, output: match"
#define ON_ID "join: {a: id, b: key}"

enum {
    EVENTS = 200,
    ROUNDS = 40
};

/* An event's x is its index among the facts. */
typedef struct model {
    int feeds, keys, within; /* which is in tenths of a second, or negative if there is none */
    bool has_table;          /* it is the last input */
    struct fact {
        int feed, key, time;
        bool gone, used;
    } facts[EVENTS];
    int count;
    triple matches[EVENTS];
    size_t match_count;
    char definitions[2][512];
} model;

static bool is_table(const model *m, int feed)
{
    return m->has_table && feed == m->feeds - 1;
}

static struct fact *first_of(model *m, int feed, int key)
{
    for (struct fact *f = m->facts; f < m->facts + m->count; f++) {
        if (!f->gone && f->feed == feed && f->key == key)
            return f;
    }
    return NULL;
}

/* The model never gives an event up ahead of time, so it shows that the stone does so rightly. */
static bool match_once(model *m, int key)
{
    struct fact *firsts[MAX_FEEDS] = {0}, *earliest = NULL;
    int64_t x[MAX_FEEDS] = {0};
    int latest = 0;

    for (int i = 0; i < m->feeds; i++) {
        if (!(firsts[i] = first_of(m, i, key)))
            return false;
        earliest = earliest && earliest->time <= firsts[i]->time ? earliest : firsts[i];
        latest = CM_MAX(latest, firsts[i]->time);
    }
    if (earliest && m->within >= 0 && latest - earliest->time > m->within)
        return earliest->gone = true;
    for (int i = 0; i < m->feeds; i++) {
        firsts[i]->gone = firsts[i]->used = !is_table(m, i);
        x[i] = firsts[i] - m->facts;
    }
    m->matches[m->match_count++] = (triple){x[0], x[1], x[2]};
    return true;
}

static void add_fact(model *m, struct fact f)
{
    struct fact *older = is_table(m, f.feed) ? first_of(m, f.feed, f.key) : NULL;

    if (older)
        older->gone = true;
    m->facts[m->count++] = f;
    while (match_once(m, f.key))
        continue;
}

static void define_at_random(rig *r, model *m, unsigned *seed)
{
    static const char *const snippets[] = {
        ", snippet: 'match m = {input.a.x, input.b.x}; output = m;'",
        ", snippet: 'triple t = {input.a.x, input.b.x, input.c.x}; output = t;'"};
    bool three = pick(seed, 2), by_snippet = !pick(seed, 3);
    char times[64] = "";

    *m = (model){2 + three, .keys = pick(seed, 4) ? 4 : 1, .has_table = !pick(seed, 3)};
    m->within = pick(seed, 2) ? pick(seed, 12) : -1;
    if (m->within >= 0)
        snprintf(times, sizeof times, ", time: time, within: %gs", m->within / 10.0);
    for (int i = 0; i < 2; i++)
        snprintf(m->definitions[i], sizeof m->definitions[i], "{join: %s, %s%s%s%s%s}",
                 m->keys == 1 ? "[]"
                 : three      ? "{a: id, b: key, c: id}"
                              : "{a: id, b: key}",
                 three ? "inputs: {a: left, b: right, c: left}, output: triple" : PAIR, times,
                 !m->has_table ? ""
                 : three       ? ", latest: [c]"
                               : ", latest: b",
                 by_snippet ? snippets[three] : "", i ? ", unmatched: reject" : "");
    rig_define(r, (size_t)m->feeds, "%s", m->definitions[0]);
}

static void send_x(rig *r, size_t feed, int key, double time, int x)
{
    if (feed == 1)
        rig_send(r, feed, "right", &(right){x, key, time});
    else
        rig_send(r, feed, "left", &(left){key, time, x});
}

static int64_t x_rejected(const rig *r, size_t index)
{
    const cairn_event *event = r->rejected.at[index];

    if (strcmp(cairn_type_name(cairn_event_type(event)), "left") == 0)
        return ((const left *)cairn_event_record(event))->x;
    return ((const right *)cairn_event_record(event))->x;
}

static void expect_model(const rig *r, model *m)
{
    assert_int_equal(r->given.count, m->match_count);
    for (size_t i = 0; i < m->match_count; i++)
        assert_memory_equal(rig_given(r, i), &m->matches[i], (size_t)m->feeds * sizeof(int64_t));
    for (size_t i = 0; i < r->rejected.count; i++) {
        struct fact *f = &m->facts[x_rejected(r, i)];

        assert_false(f->used || is_table(m, f->feed));
        f->used = true;
    }
    for (int i = 0; i < m->count; i++)
        assert_true(m->facts[i].used || is_table(m, m->facts[i].feed));
}

static void each_event_is_matched_as_in_the_model_or_rejected(void)
{
    size_t matched = 0, rejected = 0;
    rig r;
    model m;

    rig_open(&r, types, NULL);
    for (unsigned round = 0, seed = 1; round < ROUNDS; round++) {
        int now[MAX_FEEDS] = {0};
        bool ended[MAX_FEEDS] = {0};
        double origin = pick(&seed, 2) ? 17e9 : 0;

        define_at_random(&r, &m, &seed);
        for (int i = 0; i < EVENTS; i++) {
            int feed = pick(&seed, m.feeds), key = pick(&seed, m.keys);
            int time = i / 2 - pick(&seed, 10);

            if (ended[feed])
                continue;
            now[feed] = CM_MAX(now[feed], time);
            rig_disturb(&r, &seed, m.definitions[0], m.definitions[1]);
            send_x(&r, (size_t)feed, key, (origin + now[feed]) / 10, m.count);
            add_fact(&m, (struct fact){feed, key, .time = now[feed]});
            if ((ended[feed] = feed > 0 && pick(&seed, 100) == 0))
                rig_end(&r, (size_t)feed);
        }
        rig_flush(&r);
        expect_model(&r, &m);
        matched += r.given.count;
        rejected += r.rejected.count;
    }
    assert_true(matched > 500 && rejected > 500);
    rig_close(&r);
}

static void expect_rejected(rig *r, size_t count, int x, const char *words)
{
    rig_settle(r);
    assert_int_equal(r->rejected.count, count);
    assert_int_equal(x_rejected(r, count - 1), x);
    rig_expect_reason(r, count - 1, words);
}

static void what_can_never_match_is_rejected_at_once(void)
{
    rig r;

    rig_open(&r, types, NULL);
    rig_define(&r, 2, "{" ON_ID ", " PAIR ", time: time, within: 5s, lateness: 1s}");
    send_x(&r, 0, 1, 0, 10);
    send_x(&r, 0, 2, 1, 11);
    send_x(&r, 1, 3, 6.5, 12);
    expect_rejected(&r, 1, 10, "from \"a\": the time of \"b\" is more than \"within\" past it");
    send_x(&r, 1, 2, 6, 13);
    rig_flush(&r);
    assert_memory_equal(rig_given(&r, 0), (&(match){11, 13}), sizeof(match));
    expect_rejected(&r, 2, 12, "none came from \"a\"");
    send_x(&r, 0, 4, 7, 14);
    rig_end(&r, 1);
    expect_rejected(&r, 3, 14, "\"b\" has ended");
    send_x(&r, 0, 4, 8, 15);
    expect_rejected(&r, 4, 15, "\"b\" has ended");
    rig_close(&r);
}

static void dropped_events_are_still_counted(void)
{
    rig r;

    rig_open(&r, types, NULL);
    rig_define(&r, 0, "{" ON_ID ", " PAIR ", unmatched: drop}");
    send_x(&r, 0, 1, 0, 0);
    send_x(&r, 1, 2, 0, 0);
    rig_flush(&r);
    assert_int_equal(r.given.count + r.rejected.count, 0);
    assert_int_equal(inspect(r.stone).events_failed, 2);
    rig_close(&r);
}

static void an_input_that_is_ahead_waits_and_loses_nothing(void)
{
    int ahead = 0;
    rig r;

    rig_open(&r, types, "budget=64KiB window=4KiB");
    rig_define(&r, 2, "{" ON_ID ", " PAIR "}");
    while (rig_try(&r, 0, "left", &(left){ahead, .x = ahead}, 0.02) == CAIRN_OK)
        assert_true(++ahead < 2000);
    assert_non_null(strstr(cairn_last_error(), "that it holds from \"a\""));
    for (int i = 0; i < ahead; i++)
        send_x(&r, 1, i, 0, -i);
    rig_flush(&r);
    assert_int_equal(r.rejected.count, 0);
    for (int i = 0; i < ahead; i++)
        assert_memory_equal(rig_given(&r, (size_t)i), (&(match){i, -i}), sizeof(match));
    rig_close(&r);
}

static void inputs_that_are_all_full_give_up_their_oldest(void)
{
    rig r;

    rig_open(&r, types, "budget=16KiB window=4KiB");
    rig_define(&r, 2, "{" ON_ID ", " PAIR "}");
    for (int i = 0; i < 1000; i++)
        send_x(&r, (size_t)i % 2, i, 0, i);
    send_x(&r, 0, 999, 0, 1000);
    rig_settle(&r);
    assert_memory_equal(rig_given(&r, 0), (&(match){1000, 999}), sizeof(match));
    assert_true(r.rejected.count > 800);
    assert_int_equal(x_rejected(&r, 0), 0);
    rig_expect_reason(&r, 0, "budget");

    rig_define(&r, 2, "{" ON_ID ", " PAIR ", latest: b}");
    for (int i = 0; i < 1000; i++)
        send_x(&r, 1, i, 0, i);
    rig_settle(&r);
    assert_true(r.rejected.count > 800);
    rig_expect_reason(&r, 0, "drops the oldest key of \"b\"");
    rig_close(&r);
}

static void fields_of_every_shape_are_filled_by_name(void)
{
    static double values[5000] = {1, [4999] = 2};
    const place here = {"Ås", {3, 4}, 2, (const char *[]){"one", "two"}};
    rig r;

    rig_open(&r, with_lengths, NULL);
    rig_define(&r, 0, "{join: site, inputs: {a: probe, b: place}, latest: b, output: report}");
    rig_send(&r, 0, "probe", &(probe){"Ås", COUNT(values), values, -5});
    rig_send(&r, 0, "place", &here);
    rig_send(&r, 0, "probe", &(probe){"Ås", .level = 200});
    rig_flush(&r);
    rig_send(&r, 0, "probe", &(probe){"Ås", .level = 1});
    rig_settle(&r);

    const report *got = rig_given(&r, 0);

    assert_string_equal(got->site, "Ås");
    assert_true(got->value_count == 5000 && got->name_count == 2);
    assert_memory_equal(got->values, values, sizeof values);
    assert_string_equal(got->names[1], "two");
    assert_true(got->pos.y == 4 && got->level == -5);
    assert_int_equal(((const report *)rig_given(&r, 1))->level, 1);
    assert_int_equal(r.rejected.count, 1);
    rig_expect_reason(&r, 0, "200 does not fit the field \"level\"");
    rig_close(&r);
}

static void a_snippet_may_give_nothing_or_fail(void)
{
    rig r;

    rig_open(&r, types, NULL);
    rig_define(&r, 0,
               "join:\ninputs: {hot-side: left, cold: right}\noutput: match\n"
               "snippet: output.a_x = 6 / input.hot_side.x; return input.cold.x;");
    for (int i = 0; i < 3; i++) {
        send_x(&r, 0, 0, 0, i);
        send_x(&r, 1, 0, 0, i - 1);
    }
    expect_rejected(&r, 2, -1, "gives nothing for a match");
    assert_int_equal(r.given.count, 1);
    assert_int_equal(((const match *)rig_given(&r, 0))->a_x, 3);
    rig_close(&r);
}

static void waiting_events_go_on_as_they_were_sent(void)
{
    cairn_type *older;
    rig r;

    rig_open(&r, types, NULL);
    assert_ok(cairn_type_parse("struct left { short x, id; };", &older));
    rig_define(&r, 0, "{" ON_ID ", " PAIR "}");
    for (short i = 0; i < 3; i++)
        assert_ok(cairn_submit(r.stone, older, (short[]){10 + i, i}, CAIRN_WAIT));
    send_x(&r, 1, 12, 0, 20);
    rig_move(&r);
    rig_redefine(&r, "{join: {a: x, b: key}, " PAIR "}");
    rig_settle(&r);
    assert_memory_equal(rig_given(&r, 0), (&(match){12, 20}), sizeof(match));
    rig_redefine(&r, "{filter: return 1;}");
    rig_settle(&r);
    assert_int_equal(r.given.count, 3);
    assert_int_equal(cairn_type_id(cairn_event_type(r.given.at[1])), cairn_type_id(older));
    assert_memory_equal(rig_given(&r, 2), ((short[]){11, 1}), 2 * sizeof(short));
    cairn_type_release(older);
    rig_close(&r);
}

static void damaged_state_is_refused_or_harmless(void)
{
    static const char definition[] = "{" ON_ID ", " PAIR ", time: time, within: 9s}";
    rig r;

    rig_open(&r, types, NULL);
    rig_define(&r, 0, "%s", definition);
    for (int i = 0; i < 6; i++)
        send_x(&r, (size_t)i % 2, i, i, i);
    rig_load_damaged(&r, definition, "left", &(left){3, .time = 5});
    rig_close(&r);
}

static void mistakes_say_what_to_write(void)
{
#define SITES "join: site, inputs: {a: probe, b: place}"
    static const mistake rows[] = {
        {"{join: id, inputs: {a: left}, output: match}", "two inputs or more"},
        {"{join: id, inputs: {out: left, bad: any}, output: match}", "one known type"},
        {"{join: id, " PAIR "}", "no field \"id\""},
        {"{join: {a: id}, " PAIR "}", "no field of the input \"b\""},
        {"{join: {a: id, bb: key}, " PAIR "}", "no input \"bb\""},
        {"{join: {a: [id, x], b: key}, " PAIR "}", "has 2 fields"},
        {"{join: x, latest: c, " PAIR "}", "no input \"c\""},
        {"{join: x, latest: [a, b], " PAIR "}", "left out of \"latest\""},
        {"{join: x, time: time, " PAIR "}", "needs \"within\""},
        {"{join: x, within: 1s, " PAIR "}", "needs \"time\""},
        {"{join: x, unmatched: keep, " PAIR "}", "reject|drop"},
        {"{join: x, inputs: {a: left, b: right}, output: left}", "call it a_time or b_time"},
        {"{join: x, inputs: {a: left, b: right}, output: triple}", "no input has the field \"c_x"},
        {"{join: x, inputs: {a-b: left, a_b: right}, output: match, snippet: return 1;}",
         "cannot name"},
    };
    static const mistake of_shapes[] = {
        {"{join: {a: site, b: n}, inputs: {a: probe, b: place}, output: report}", "never equal"},
        {"{" SITES ", output: tangled}", "a length of its own"},
        {"{" SITES ", output: unlike}", "not of the same type as b.pos"},
    };

    rig_expect_mistakes(types, rows, COUNT(rows));
    rig_expect_mistakes(with_lengths, of_shapes, COUNT(of_shapes));
}

int main(int argc, char **argv)
{
    const solo tests[] = {
        SOLO(each_event_is_matched_as_in_the_model_or_rejected),
        SOLO(what_can_never_match_is_rejected_at_once),
        SOLO(dropped_events_are_still_counted),
        SOLO(an_input_that_is_ahead_waits_and_loses_nothing),
        SOLO(inputs_that_are_all_full_give_up_their_oldest),
        SOLO(fields_of_every_shape_are_filled_by_name),
        SOLO(a_snippet_may_give_nothing_or_fail),
        SOLO(waiting_events_go_on_as_they_were_sent),
        SOLO(damaged_state_is_refused_or_harmless),
        SOLO(mistakes_say_what_to_write),
    };

    return run_solos(tests, COUNT(tests), argc > 1 ? argv[1] : NULL);
}
