/* Random deployments under load, on an overlay whose result is known exactly.
 *
 * Events go down a chain of stages, each of which leaves them in order and as they were, but for
 * the counter. Stages come, go, move and are redefined, several at once. UPHEAVAL_SEED and
 * UPHEAVAL_ROUNDS give other and longer runs. */
#include "test/overlay/running.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SHARE = 1500, /* of events, for each deployment */
    ROUNDS = 20,
    NODE_COUNT = 3,
    TEXT_MAX = 8192
};

typedef enum stage {
    COUNTER,
    FILTER,
    CREW,
    QUEUE,
    JOIN,
    WINDOW,
    RING, /* a cycle, which no event goes round */
    TICKED,
    STAGE_COUNT
} stage;

static const char *const nodes[NODE_COUNT] = {"near", "middle", "far"};

/* A stage is the stones sN, by which events enter, and tN, by which they leave. Each definition
 * takes a number that makes no difference. */
static const struct {
    const char *first, *last;
    int links; /* from the first to the last: 1 directly, 2 also by a third stone */
} stages[STAGE_COUNT] = {
    [COUNTER] = {"transform: 'param long v; static long seen; output = input;"
                 " output.count = seen++; output.version = v;', output: item, params: {v: %d}",
                 "filter: 'return %d >= 0;'", 1},
    [FILTER] = {"filter: 'return %d >= 0;'", "router: 'return %d * 0;'", 1},
    [CREW] = {"filter: 'return 1;', workers: 1%d", "filter: 'return %d >= 0;', workers: 2", 1},
    [QUEUE] = {"multiqueue: 'while (EVcount(0) > %d * 0) EVdiscard_and_submit(0, 0, 0);',"
               " output: item",
               "filter: 'return %d >= 0;', input: item", 1},
    [JOIN] = {"filter: 'return %d >= 0;'",
              "join: index, output: item, snippet: 'output = input.s4;"
              " return input.u4.index == output.index + %d * 0;'",
              2},
    [WINDOW] = {"window: 1, output: item, snippet: 'output = input.events[%d * 0];'",
                "filter: 'return %d >= 0;'", 1},
    [RING] = {"filter: 'return %d >= 0;'", "router: 'return %d * 0;'", 1},
    [TICKED] = {"multiqueue: 'while (EVcount(1)) EVdiscard(1, 0);"
                " while (EVcount(0) > %d * 0) EVdiscard_and_submit(0, 0, 0);',"
                " queues: [item, tick], output: item",
                "filter: 'return %d >= 0;', input: item", 1},
};

typedef struct layout {
    struct {
        bool present;
        int node[3], variant[2];
    } at[STAGE_COUNT];
} layout;

static unsigned seed;
static long rounds;

static int draw(int count)
{
    return rand_r(&seed) / 16 % count;
}

static __attribute__((format(printf, 2, 3))) void add(char *text, const char *format, ...)
{
    size_t used = strlen(text);
    va_list arguments;

    va_start(arguments, format);
    assert_in_range(vsnprintf(text + used, TEXT_MAX - used, format, arguments), 0,
                    TEXT_MAX - used - 1);
    va_end(arguments);
}

static void add_stone(char *text, char letter, int index, const char *definition, int variant,
                      int node)
{
    const char *gap = strstr(definition, "%d");

    add(text, "  %c%d: {%.*s%d%s, node: %s}\n", letter, index, (int)(gap - definition), definition,
        variant, gap + 2, nodes[node]);
}

static const char *text_of(const layout *plan)
{
    static char text[TEXT_MAX];
    char links[TEXT_MAX] = "", last[16] = "in";

    strcpy(text, TYPES "nodes: [near, middle, far]\nstones:\n  in: {source: item, node: near}\n"
                       "  out: {handler: out, node: far}\n");
    for (int i = 0; i < STAGE_COUNT; i++) {
        const int *node = plan->at[i].node, *variant = plan->at[i].variant;

        if (!plan->at[i].present)
            continue;
        add_stone(text, 's', i, stages[i].first, variant[0], node[0]);
        add_stone(text, 't', i, stages[i].last, variant[1], node[1]);
        add(links, "  - %s -> s%d -> t%d\n", last, i, i);
        if (stages[i].links == 2) {
            add(text, "  u%d: {split: , node: %s}\n", i, nodes[node[2]]);
            add(links, "  - s%d -> u%d -> t%d\n", i, i, i);
        }
        if (i == TICKED) {
            add(text, "  clock: {timer: 2ms, node: %s}\n", nodes[node[2]]);
            add(links, "  - clock -> s%d\n", i);
        }
        snprintf(last, sizeof last, "t%d", i);
    }
    add(text, "links:\n%s  - %s -> out\n", links, last);
    if (plan->at[RING].present)
        add(text, "  - t%d -> s%d\n", RING, RING);
    return text;
}

static void shake(layout *plan)
{
    for (int changes = 1 + draw(5); changes > 0; changes--) {
        int which = draw(STAGE_COUNT), how = draw(6);

        if (how == 0)
            plan->at[which].present = which == COUNTER || !plan->at[which].present;
        else if (how <= 2)
            plan->at[which].variant[how - 1] = draw(4);
        else
            plan->at[which].node[how - 3] = draw(NODE_COUNT);
    }
}

static layout current;

/* The last few race with the end of the source, and may find that the overlay has ended. */
static void deploy_at_random(void)
{
    for (long round = 1; round <= rounds + 5; round++) {
        cairn_plan *plan;

        shake(&current);
        assert_ok(cairn_plan_parse(text_of(&current), OVERLAY, &plan));
        books->allowed = round * SHARE;
        AWAIT(round > rounds || books->received >= (round - 2) * SHARE);

        cairn_status status = cairn_overlay_deploy(OVERLAY, plan, NULL, NULL, DEADLINE / 4);

        cairn_plan_free(plan);
        if (round < rounds)
            assert_ok(status);
    }
}

static long setting(const char *name, long usual)
{
    const char *text = getenv(name);

    return text ? strtol(text, NULL, 10) : usual;
}

static void random_deployments_change_no_result(SCENE_STATE)
{
    job *jobs[NODE_COUNT];

    seed = (unsigned)setting("UPHEAVAL_SEED", 1);
    rounds = setting("UPHEAVAL_ROUNDS", ROUNDS);
    for (int i = 0; i < STAGE_COUNT; i++)
        current.at[i].present = true;
    for (int i = 0; i < 10; i++)
        shake(&current);
    write_overlay(text_of(&current), rounds * SHARE);
    books->counted = true;
    for (int i = 0; i < NODE_COUNT; i++)
        jobs[i] = start_node(nodes[i]);
    await_joins(NODE_COUNT);
    steer(deploy_at_random);
    for (int i = 0; i < NODE_COUNT; i++)
        job_finish(jobs[i]);
    assert_int_equal(books->received, books->total);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {SCENES_OVER_BOTH(random_deployments_change_no_result)};

    return RUN_SCENES(tests, argc, argv);
}
