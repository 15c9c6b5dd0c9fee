/* Looking at a channel starts a thread, so the test's own process leaves that to another. */
#include "test/flexpath/side.h"

typedef struct errand {
    const char *name;
    int subscribers; /* or -1 for any number */
    uint64_t consumed;
    bool even_unread;
    cairn_channel_info info;
    cairn_status status;
} errand;

static errand run_errand(rank_main *run, errand task)
{
    errand *shared = scene_share(sizeof *shared);

    *shared = task;
    job_run(1, run, shared);
    return *shared;
}

static bool is_as_awaited(errand *task)
{
    assert_ok(cairn_channel_inspect(task->name, &task->info));
    return (task->subscribers < 0 || task->info.subscribers == task->subscribers) &&
           task->info.first_step >= task->consumed;
}

static void watch(const cairn_group *group, const void *arg)
{
    (void)group;
    AWAIT(is_as_awaited((errand *)arg));
}

cairn_channel_info inspect(const char *name)
{
    return run_errand(watch, (errand){.name = name, .subscribers = -1}).info;
}

void await_subscribers(const char *name, int count)
{
    run_errand(watch, (errand){.name = name, .subscribers = count});
}

void await_consumed(const char *name, uint64_t step)
{
    run_errand(watch, (errand){.name = name, .subscribers = -1, .consumed = step});
}

static void sweep(const cairn_group *group, const void *arg)
{
    errand *task = (errand *)arg;

    (void)group;
    task->status = cairn_channel_clean(task->name, task->even_unread);
}

cairn_status clean(const char *name, bool even_unread)
{
    return run_errand(sweep, (errand){.name = name, .even_unread = even_unread}).status;
}
