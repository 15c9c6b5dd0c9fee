/* Selections, wants and derivations together, for every kind of subscriber and publisher. SEEDS
 * says how many runs to try, and FIRST_SEED which. */
#include "test/flexpath/mixed/tables.h"

#include <cairn/wants.h>

enum {
    STEPS = 14, /* in a run */
    READERS = 3,
};

static const char *const publishing[] = {"", "budget=200KiB patience=10ms", "unwatched=discard",
                                         "keep=on budget=200KiB", "append=on"};
static const char *const subscribing[] = {"",        "flow=latest",       "flow=drop-oldest",
                                          "every=3", "share=round-robin", "share=on-demand"};

typedef struct plot {
    uint64_t seed;
    const char *settings; /* the publisher's */
    bool keeps, is_killed;
    int reader;
} plot;

static size_t pick(const plot *run, uint64_t what, size_t limit)
{
    return chance(run->seed, 100 + (uint64_t)run->reader, what, limit);
}

/* With readers, it goes on until each has had a step, and closes while they read. */
static void publish(const cairn_group *group, const void *arg)
{
    const plot *run = arg;
    cairn_publisher *out;

    assert_ok(cairn_publish("mixed", group, run->settings, &out));
    for (int i = 0; i < STEPS; i++) {
        if (run->reader == READERS && i == STEPS / 3) {
            cue("begun");
            assert_ok(cairn_await_subscribers(out, READERS, DEADLINE));
            job_barrier(group);
            cue("joined");
        }
        assert_ok(cairn_begin_step(out, DEADLINE));
        tables_put(out, run->seed, group);
        assert_ok(cairn_end_step(out));
    }
    if (run->reader == READERS && run->is_killed) {
        cue("written");
        await_cue("its death");
    }
    assert_ok(cairn_publisher_close(out));
}

static cairn_status move_on(const plot *run, asker *self, const char *terms, uint64_t taken)
{
    if (!run->keeps || *terms || taken >= STEPS || pick(run, 10 + taken, 4))
        return cairn_next_step(self->in, DEADLINE);

    uint64_t step = pick(run, 50 + taken, self->seen);

    self->seen = 0;
    return cairn_seek_step(self->in, step, DEADLINE);
}

static void subscribe(const cairn_group *group, const void *arg)
{
    const plot *run = arg;
    bool are_workers = run->seed % 3 == 0;
    const char *terms = subscribing[are_workers ? 4 + run->seed % 2 : pick(run, 0, 4)];
    asker self = {.seed = run->seed,
                  .dice = 100000 * (uint64_t)(4 * run->reader + group->rank),
                  .scope = pick(run, 1 + (uint64_t)group->rank, SCOPES),
                  .may_lack = strstr(run->settings, "discard"),
                  .skips = are_workers,
                  .may_lose = run->is_killed};
    /* A worker that leaves hands its steps back, and so others get earlier ones. */
    uint64_t turns = are_workers && run->reader ? 1 + pick(run, 5, 3) : UINT64_MAX;
    char settings[128];

    if (run->keeps || pick(run, 6, 2))
        await_cue("begun");
    snprintf(settings, sizeof settings, "transport=%s %s", pick(run, 7, 2) ? "shm" : "tcp", terms);
    asker_open(&self, "mixed", group, settings);

    cairn_status status = cairn_next_step(self.in, DEADLINE);

    for (uint64_t taken = 0; status == CAIRN_OK && taken < turns; taken++) {
        cue("asking");
        status = ask_questions(&self);
        await_cue("joined");
        if (status == CAIRN_OK)
            status = move_on(run, &self, terms, taken);
    }
    if (status != CAIRN_OK)
        assert_status(status, run->is_killed ? CAIRN_PEER_LOST : CAIRN_END);
    asker_close(&self);
}

static void every_answer_is_right(void **state)
{
    plot run = {.seed = (uintptr_t)*state};
    job *readers[READERS];

    run.settings = publishing[pick(&run, 20, sizeof publishing / sizeof *publishing)];
    run.keeps = strstr(run.settings, "=on");
    run.is_killed = pick(&run, 23, 3) == 0;
    if (strstr(run.settings, "append"))
        job_run(1 + (int)pick(&run, 21, 3), publish, &run);
    run.reader = READERS;

    job *writer = job_start(1 + (int)pick(&run, 21, 3), publish, &run);

    for (run.reader = 0; run.reader < READERS; run.reader++)
        readers[run.reader] = job_start(1 + (int)pick(&run, 22, 2), subscribe, &run);
    if (run.is_killed) {
        await_cue("joined");
        AWAIT(cue_count("written") || cue_count("asking") > (int)pick(&run, 24, 20));
        job_stop(writer, EVERY_RANK); /* so that none of them hears of another's death */
        job_kill(writer, EVERY_RANK);
    }
    job_finish(writer);
    for (int i = 0; i < READERS; i++)
        job_finish(readers[i]);
}

int main(void)
{
    return run_seeds(every_answer_is_right, BY_BUILD(12, 6, 3));
}
