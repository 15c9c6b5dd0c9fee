#include "test/overlay/running.h"

#include <stdio.h>
#include <string.h>

ledger *books;

void write_overlay(const char *text, long total)
{
    FILE *file = fopen(OVERLAY, "w");

    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
    books = scene_share(sizeof *books);
    books->total = total;
}

static cairn_status check(cairn_event *event, cairn_outcome *outcome, void *arg)
{
    const item *got = cairn_event_record(event);

    (void)outcome;
    (void)arg;
    AWAIT(!books->blocked);
    if (books->gaps)
        assert_true(got->index >= books->next);
    else if (!books->any_order)
        assert_int_equal(got->index, books->next);
    if (books->counted)
        assert_int_equal(got->count, got->index);
    books->changes += got->version != books->version;
    books->version = got->version;
    books->next = got->index + 1;
    books->received++;
    return CAIRN_OK;
}

static void note_node(const char *node, cairn_node_state state, void *arg)
{
    (void)node;
    (void)arg;
    books->failures += state == CAIRN_NODE_FAILED;
}

static void pour(cairn_overlay *overlay)
{
    const cairn_type *type;
    cairn_stone *in;

    assert_ok(cairn_overlay_source(overlay, "in", &in, &type));
    for (long index = 0; index < books->total; index++) {
        if (index >= books->allowed)
            AWAIT(index < books->allowed);

        cairn_status status = cairn_submit(in, type, &(item){.index = index}, DEADLINE);

        if (status == CAIRN_END)
            return;
        assert_ok(status);
        books->sent++;
    }
    assert_ok(cairn_overlay_end(overlay, "in"));
}

typedef struct part {
    const char *name;
    cairn_status ending;
} part;

static void be_node(const cairn_group *group, const void *arg)
{
    const part *own = arg;
    cairn_overlay *overlay;
    cairn_host *host;

    (void)group;
    assert_ok(cairn_host_create(&host));
    assert_ok(cairn_host_add_action(host, "out", check, NULL));
    assert_ok(cairn_overlay_join(
        OVERLAY, own->name, &(cairn_overlay_spec){.host = host, .on_node = note_node}, &overlay));
    cue("joined");
    if (strcmp(own->name, "near") == 0)
        pour(overlay);
    assert_ok(cairn_overlay_wait(overlay, 5 * DEADLINE));
    assert_status(cairn_overlay_leave(overlay), own->ending);
    cairn_host_free(host);
}

job *start_node_ending(const char *name, cairn_status status)
{
    return job_start(1, be_node, &(part){name, status});
}

job *start_node(const char *name)
{
    return start_node_ending(name, CAIRN_OK);
}

void await_joins(int count)
{
    await_cues("joined", count);
}

void pour_until(long count)
{
    books->allowed = count;
    AWAIT(books->next == count);
}

static cairn_report *last_report;

static void run_steering(const cairn_group *group, const void *arg)
{
    (void)group;
    (*(void (*const *)(void))arg)();
    cairn_report_free(last_report);
}

void steer(void (*run)(void))
{
    job_run(1, run_steering, &run);
}

static void note_change(const char *change, void *changes)
{
    size_t used = strlen(changes);

    snprintf((char *)changes + used, 1024 - used, "%s; ", change);
}

const char *deploy_text(const char *text, cairn_status status, double timeout)
{
    static char changes[1024];
    cairn_plan *plan;

    changes[0] = '\0';
    assert_ok(cairn_plan_parse(text, OVERLAY, &plan));
    assert_status(cairn_overlay_deploy(OVERLAY, plan, note_change, changes, timeout), status);
    cairn_plan_free(plan);
    return changes;
}

void deploy_and_free(cairn_plan *plan)
{
    assert_ok(cairn_overlay_deploy(OVERLAY, plan, NULL, NULL, DEADLINE));
    cairn_plan_free(plan);
}

cairn_plan *plan_in_force(void)
{
    cairn_plan *plan;

    assert_ok(cairn_overlay_plan(OVERLAY, &plan));
    return plan;
}

static const cairn_report *report(void)
{
    cairn_report_free(last_report);
    assert_ok(cairn_report_overlay(OVERLAY, &last_report, DEADLINE));
    return last_report;
}

const cairn_stone_report *report_on(const char *stone)
{
    const cairn_report *all = report();
    size_t index = 0;

    while (index < all->stone_count && strcmp(all->stones[index].name, stone) != 0)
        index++;
    assert_true(index < all->stone_count);
    return &all->stones[index];
}

cairn_node_state state_of(const char *node)
{
    const cairn_report *all = report();
    size_t index = 0;

    while (index < all->node_count && strcmp(all->nodes[index].name, node) != 0)
        index++;
    assert_true(index < all->node_count);
    return (cairn_node_state)all->nodes[index].state;
}
