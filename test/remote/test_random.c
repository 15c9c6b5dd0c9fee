/* Every kind of publisher and subscriber, through one gateway or two, while links are cut and
 * gateways are killed. SEEDS says how many runs to try, and FIRST_SEED which. */
#include "test/flexpath/mixed/tables.h"
#include "test/flexpath/side.h"
#include "test/remote/sites.h"

#include <stdatomic.h>
#include <unistd.h>

enum {
    STEPS = 16,
    READERS = 3,
    BULK = 600000, /* elements: more than is sent unasked */
    MISHAPS = 40,
    GAP = 12, /* moments between them, on average, at most */
};

#define CHOOSE(run, what, list) (list)[pick(run, what, sizeof(list) / sizeof *(list))]

static const char *const publishing[] = {"", "transport=tcp", "budget=200KiB patience=10ms",
                                         "unwatched=discard", "keep=on budget=200KiB"};
static const char *const serving[] = {"", "codec=zstd", "window=64KiB", "log_limit=256KiB"};
static const char *const subscribing[] = {
    "", "", "subscription=own", "flow=latest", "flow=drop-oldest", "every=3"};
static const char *const sharing[] = {"share=round-robin", "share=on-demand"};

typedef enum cast {
    APART,      /* the readers come when they like, and on any terms */
    TOGETHER,   /* the run begins when all have come */
    WORKERS,    /* they share the steps */
    SUCCESSORS, /* each comes when the one before has left */
    CASTS,
} cast;

typedef struct tally {
    atomic_int moments; /* grows whenever anybody gets on */
    atomic_int closed;  /* readers */
    atomic_int joined;
    atomic_int times[STEPS]; /* that each step was read */
    atomic_size_t left_at;   /* the first step that the last reader did not finish */
} tally;

typedef struct plot {
    uint64_t seed;
    cast cast;
    const char *settings; /* the publisher's */
    bool has_bulk, is_killed;
    int site_count;
    site *sites[2];
    tally *tally;
    int reader; /* or READERS */
} plot;

static size_t pick(const plot *run, uint64_t what, size_t limit)
{
    return chance(run->seed, 100 + (uint64_t)run->reader, what, limit);
}

static void publish(const cairn_group *group, const void *arg)
{
    const plot *run = arg;
    int awaited = run->cast == SUCCESSORS ? 1 : READERS;
    size_t share = BULK / (size_t)group->size;
    cairn_publisher *out;

    assert_ok(cairn_publish("heat", group, run->settings, &out));
    if (run->cast != APART)
        AWAIT(run->tally->joined >= awaited);
    for (uint64_t step = 0; step < STEPS; step++) {
        assert_ok(cairn_begin_step(out, DEADLINE));
        tables_put(out, run->seed, group);
        if (run->has_bulk && step % 4 < 2)
            put_ramp(out, "bulk", BULK, share * (size_t)group->rank, share, step);
        assert_ok(cairn_end_step(out));
        run->tally->moments++;
        usleep((useconds_t)pick(run, 30, 3) * 2000);
        if (step == STEPS - 2 && run->cast != SUCCESSORS)
            AWAIT(run->tally->joined >= awaited);
    }
    if (run->is_killed) {
        cue("written");
        await_cue("its death");
    }
    assert_ok(cairn_publisher_close(out));
}

static const char *terms_of(const plot *run)
{
    if (run->cast == WORKERS)
        return sharing[chance(run->seed, 99, 0, 2)];
    if (run->cast == SUCCESSORS)
        return chance(run->seed, 99, 0, 2) ? "subscription=own" : "";
    return run->cast == APART ? CHOOSE(run, 0, subscribing) : "";
}

static bool is_lossy(const char *terms)
{
    return strstr(terms, "flow") || strstr(terms, "every");
}

static void check_turn(const plot *run, const asker *self, const cairn_step_info *step)
{
    const char *terms = terms_of(run);

    if (run->cast == WORKERS)
        return;
    if (self->seen && !is_lossy(terms))
        assert_int_equal(step->number, self->seen);
    assert_true(step->number >= self->seen);
    if (self->seen || !strstr(terms, "subscription"))
        assert_int_equal(step->missed, step->number - self->seen);
    if (!self->seen && run->cast == TOGETHER)
        assert_int_equal(step->number, 0);
    if (!self->seen && run->cast == SUCCESSORS)
        assert_int_equal(step->number,
                         strstr(run->settings, "keep") && !*terms ? 0 : run->tally->left_at);
}

static cairn_status read_bulk(const asker *self, uint64_t step)
{
    static int64_t bulk[BULK];
    cairn_status status = cairn_get(self->in, "bulk", CAIRN_INT64, 1, NULL, NULL, bulk);

    if (status == CAIRN_OK)
        check_ramp(bulk, BULK, step);
    return status;
}

static cairn_status read_step(const plot *run, asker *self, const cairn_group *group)
{
    cairn_step_info step;
    cairn_status status = cairn_next_step(self->in, DEADLINE / 2);

    if (status != CAIRN_OK)
        return status;
    assert_ok(cairn_inquire_step(self->in, &step));
    check_turn(run, self, &step);
    run->tally->moments++;
    if (run->has_bulk && step.number % 4 < 2 && self->scope == EVERYTHING)
        status = read_bulk(self, step.number);
    if (status == CAIRN_OK)
        status = ask_questions(self);
    self->seen = step.number + 1;
    if (status == CAIRN_NOT_FOUND && self->may_miss) {
        assert_error_holds("was given up");
        return CAIRN_OK;
    }
    run->tally->times[step.number] += status == CAIRN_OK && group->rank == 0;
    return status;
}

static void subscribe(const cairn_group *group, const void *arg)
{
    const plot *run = arg;
    const char *terms = terms_of(run);
    bool are_alike = run->cast == SUCCESSORS || run->cast == WORKERS;
    size_t where = are_alike ? (size_t)run->site_count - 1 : pick(run, 7, (size_t)run->site_count);
    asker self = {.seed = run->seed,
                  .dice = 100000 * (uint64_t)(4 * run->reader + group->rank),
                  .scope = are_alike ? chance(run->seed, 99, 1, SCOPES)
                                     : pick(run, 1 + (uint64_t)group->rank, SCOPES),
                  .may_lack = strstr(run->settings, "discard"),
                  .skips = run->cast == WORKERS,
                  .may_lose = run->is_killed,
                  .may_miss = is_lossy(terms) || run->cast == WORKERS};
    bool leaves = run->cast == SUCCESSORS && run->reader < READERS - 1;
    size_t turns = leaves ? 1 + pick(run, 5, STEPS / READERS) : SIZE_MAX;
    cairn_status status = CAIRN_OK;
    char settings[128];

    snprintf(settings, sizeof settings, "timeout=30s %s%s", terms,
             strstr(terms, "own") && !are_alike ? numbered("", (size_t)run->reader) : "");
    if (run->cast == APART)
        usleep((useconds_t)pick(run, 6, 3) * 20000);
    asker_open(&self, site_url(run->sites[where]), group, settings);
    /* This waits for the run. */
    (void)cairn_kept_steps(self.in, DEADLINE / 2, &(uint64_t){0}, &(uint64_t){0});
    run->tally->joined += group->rank == 0;
    for (size_t taken = 0; status == CAIRN_OK && taken < turns; taken++)
        status = read_step(run, &self, group);
    if (leaves) {
        assert_ok(status);
        assert_ok(cairn_finish_step(self.in));
        job_barrier(group);
        run->tally->left_at = self.seen;
    } else {
        assert_status(as_heard(status), run->is_killed ? CAIRN_PEER_LOST : CAIRN_END);
    }
    if (!leaves && !run->is_killed && !self.may_miss)
        assert_int_equal(self.seen, STEPS);
    run->tally->moments++;
    asker_close(&self);
    run->tally->closed += group->rank == 0;
}

/* The director */

typedef struct company {
    job *writer, *readers[READERS];
    int started; /* readers */
    bool has_killed;
} company;

/* Starts the readers whose time has come, and kills a publisher whose has. Returns false once all
 * have closed. */
static bool direct(plot *run, company *all)
{
    const tally *so_far = run->tally;

    while (all->started < READERS && (run->cast != SUCCESSORS || so_far->closed >= all->started)) {
        run->reader = all->started;
        all->readers[all->started++] = job_start(1 + (int)pick(run, 22, 2), subscribe, run);
        run->reader = READERS;
    }
    if (run->is_killed && !all->has_killed && so_far->joined == READERS &&
        (cue_count("written") || so_far->moments > (int)pick(run, 24, 60))) {
        job_stop(all->writer, EVERY_RANK);
        job_kill(all->writer, EVERY_RANK);
        all->has_killed = true;
    }
    return so_far->closed < READERS;
}

static void befall(const plot *run, uint64_t number)
{
    site *at = run->sites[pick(run, 1000 + number, (size_t)run->site_count)];
    size_t what = pick(run, 2000 + number, 5);

    usleep((useconds_t)pick(run, 3000 + number, 4000));
    if (what < 2) {
        site_cut(at);
        return;
    }
    (what == 2 ? site_stop : site_kill)(at);
    usleep((useconds_t)pick(run, 4000 + number, 3) * 5000);
    site_start(at);
}

static void draw(plot *run)
{
    run->cast = pick(run, 19, CASTS);
    run->settings = CHOOSE(run, 20, publishing);
    if (run->cast == SUCCESSORS && strstr(run->settings, "discard"))
        run->settings = "";
    run->is_killed = run->cast != SUCCESSORS && pick(run, 23, 4) == 0;
    run->has_bulk = pick(run, 25, 4) == 0;
    run->site_count = 1 + (int)pick(run, 26, 2);
    run->tally = scene_share(sizeof *run->tally);
    run->sites[0] = site_open(CHOOSE(run, 27, serving));
    setenv("CAIRN_KEY", "deployer.key", true);
    if (run->site_count > 1)
        run->sites[1] = site_open_far(run->sites[0], CHOOSE(run, 28, serving));
    for (int i = 0; i < run->site_count && pick(run, 31, 4) == 0; i++)
        site_lengthen(run->sites[i]);
    print_message("cast %d, %d gateways%s%s, \"%s\"\n", run->cast, run->site_count,
                  run->has_bulk ? ", bulk" : "", run->is_killed ? ", killed" : "", run->settings);
}

/* One that is killed just as it has logged the whole run never tells the source. That gives it up,
 * and keeps its last steps for a successor. */
static bool has_lost_far_gateway(const plot *run)
{
    return run->site_count > 1 && said("has not come back");
}

/* A gateway that was killed as a subscriber left may wait for it to come back. */
static void check_what_is_left(const plot *run)
{
    for (int i = run->site_count; i-- > 0;) {
        if (site_entries(run->sites[i]))
            site_restart_with(run->sites[i], "linger=500ms");
        AWAIT(site_entries(run->sites[i]) == 0 || (i == 0 && has_lost_far_gateway(run)));
        site_close(run->sites[i]);
    }
    if (run->is_killed || run->cast == APART)
        return;
    for (int step = 0; step < STEPS; step++)
        assert_true(run->tally->times[step] > 0);
    /* Through two gateways, the channel's log may stay marked as unread. */
    if (!strstr(run->settings, "keep") && run->site_count == 1 &&
        access("heat.cairnlog", F_OK) == 0)
        assert_int_equal(inspect("heat").state, CAIRN_CHANNEL_READ);
}

static void no_step_is_lost_or_repeated(void **state)
{
    plot run = {.seed = (uintptr_t)*state, .reader = READERS};
    company all = {0};

    draw(&run);
    all.writer = job_start(1 + (int)pick(&run, 21, 3), publish, &run);
    for (uint64_t mishaps = 0; direct(&run, &all); mishaps++) {
        int due = run.tally->moments + (int)(pick(&run, 5000 + mishaps, 3) * pick(&run, 29, GAP));

        AWAIT(!direct(&run, &all) || (run.tally->moments >= due && mishaps < MISHAPS));
        befall(&run, mishaps);
    }
    job_finish(all.writer);
    for (int i = 0; i < READERS; i++)
        job_finish(all.readers[i]);
    check_what_is_left(&run);
}

int main(void)
{
    return run_seeds(no_step_is_lost_or_repeated, BY_BUILD(8, 4, 2));
}
