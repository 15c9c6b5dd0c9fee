#include "flexpath/derive/workshop.h"

#include "ffs/hash.h"

static fp_bench *bench_at(cm_list *link)
{
    return CM_OWNER(link, fp_bench, in_workshop);
}

static fp_job *job_at(cm_list *link)
{
    return CM_OWNER(link, fp_job, in_bench);
}

static fp_lens *lens_at(cm_list *link)
{
    return CM_OWNER(link, fp_lens, in_bench);
}

cairn_status fp_workshop_create(cairn_node *node, const cm_settings *settings, int rank,
                                fp_workshop **workshop)
{
    fp_workshop *made = malloc(sizeof *made);

    if (!made)
        return cm_fail_memory();
    *made = (fp_workshop){.node = node, .settings = *settings, .rank = rank};
    cm_list_init(&made->benches);

    cairn_status status = cm_pool_create(&node->manager, settings->budget, &made->pool);

    if (status == CAIRN_OK)
        *workshop = made;
    else
        free(made);
    return status;
}

static void drop_job(fp_bench *bench, fp_job *job)
{
    bench->workshop->bytes -= job->bytes;
    cm_list_remove(&job->in_bench);
    cm_map_remove(&bench->jobs, job->key);
    event_release(job->input);
    event_release(job->part);
    cm_fault_clear(&job->failure);
    free(job->sizes.at);
    free(job);
}

static bool is_needed(fp_bench *bench, const fp_job *job)
{
    cm_list_each (at, &bench->lenses) {
        if (lens_at(at)->first <= job->step && job->step <= lens_at(at)->last)
            return true;
    }
    return job->running;
}

/* Of the jobs that no lens needs, only results are kept: for a subscriber that comes to their steps
 * later, for as long as there is room. */
static void tidy_bench(fp_bench *bench, uint64_t first_held)
{
    fp_workshop *workshop = bench->workshop;

    cm_list_each (at, &bench->waiting) {
        if (!is_needed(bench, job_at(at)))
            drop_job(bench, job_at(at));
    }
    cm_list_each (at, &bench->done) {
        if (job_at(at)->step >= first_held && !workshop->closed &&
            workshop->bytes <= workshop->settings.budget)
            break;
        if (!is_needed(bench, job_at(at)))
            drop_job(bench, job_at(at));
    }
    if (bench->staffed || bench->jobs.count)
        return;
    cm_map_free(&bench->jobs);
    cm_list_remove(&bench->in_workshop);
    fp_recipe_free(bench->recipe);
    free(bench);
}

void fp_workshop_drop(fp_workshop *workshop, uint64_t step)
{
    if (!workshop)
        return;
    cm_list_each (at, &workshop->benches)
        tidy_bench(bench_at(at), step);
    if (!workshop->closed || !cm_list_empty(&workshop->benches))
        return;
    cm_pool_release(workshop->pool);
    free(workshop);
}

void fp_workshop_close(fp_workshop *workshop)
{
    if (workshop)
        workshop->closed = true;
    fp_workshop_drop(workshop, 0);
}

static cairn_status check_allowed(const fp_workshop *workshop, const fp_recipe *recipe)
{
    const char *function = recipe->does.function;

    if (fp_recipe_has_text(recipe) && !workshop->settings.control)
        return cm_fail(CAIRN_DENIED, "the publisher has control=off, so it runs no snippets");
    if (!fp_recipe_can_run(recipe))
        return cm_fail(CAIRN_NOT_FOUND, "the publisher has not registered a function \"%s\"",
                       function);
    return CAIRN_OK;
}

/* A subscriber that changes its derivation in every step leaves a bench behind each time. */
static void limit_idle(fp_workshop *workshop)
{
    size_t idle = 0;

    for (cm_list *at = workshop->benches.prev; at != &workshop->benches; at = at->prev) {
        if (!bench_at(at)->staffed && ++idle == FP_MAX_IDLE) {
            tidy_bench(bench_at(at), FP_NO_END);
            return;
        }
    }
}

/* A new bench takes the recipe. */
static cairn_status find_bench(fp_workshop *workshop, fp_recipe **recipe, fp_bench **found)
{
    cm_list_each (at, &workshop->benches) {
        *found = bench_at(at);
        if (fp_recipes_agree((*found)->recipe, *recipe))
            return CAIRN_OK;
    }
    limit_idle(workshop);
    *found = malloc(sizeof **found);
    if (!*found)
        return cm_fail_memory();
    **found = (fp_bench){.workshop = workshop, .recipe = *recipe};
    *recipe = NULL;
    cm_list_init(&(*found)->lenses);
    cm_list_init(&(*found)->waiting);
    cm_list_init(&(*found)->done);
    cm_list_append(&workshop->benches, &(*found)->in_workshop);
    return CAIRN_OK;
}

static cairn_status staff(fp_bench *bench)
{
    fp_workshop *workshop = bench->workshop;

    if (bench->staffed)
        return CAIRN_OK;
    if (workshop->workers == FP_MAX_WORKERS)
        return cm_fail(CAIRN_LIMIT, "the publisher runs %d derivations already, which is its limit",
                       FP_MAX_WORKERS);
    CM_TRY(node_spawn(workshop->node, fp_worker_run, bench));
    bench->staffed = true;
    workshop->workers++;
    return CAIRN_OK;
}

cairn_status fp_lens_open(fp_lens *lens, fp_workshop *workshop, fp_recipe *recipe)
{
    fp_bench *bench = NULL;
    cairn_status status = check_allowed(workshop, recipe);

    if (status == CAIRN_OK)
        status = find_bench(workshop, &recipe, &bench);
    fp_recipe_free(recipe);
    CM_TRY(status);
    CM_TRY(staff(bench));
    lens->bench = bench;
    lens->first = FP_NO_END;
    lens->last = 0;
    cm_list_append(&bench->lenses, &lens->in_bench);
    return CAIRN_OK;
}

void fp_lens_close(fp_lens *lens)
{
    fp_bench *bench = lens->bench;

    if (!bench)
        return;
    lens->bench = NULL;
    cm_list_remove(&lens->in_bench);
    if (cm_list_empty(&bench->lenses)) {
        atomic_store(&bench->cancelled, true);
        cm_condition_broadcast(&bench->work);
    }
}

static uint64_t key_of(const cairn_event *part)
{
    ffs_span layout = fp_part_attachment(part, FP_PART_LAYOUT);

    return part->number +
           (fp_part_of(part)->layout_version ? 0 : ffs_hash(layout.data, layout.size));
}

static cairn_status add_job(fp_bench *bench, cairn_event *part, uint64_t key)
{
    fp_job *job = malloc(sizeof *job);

    if (!job)
        return cm_fail_memory();
    *job = (fp_job){.step = part->number, .key = key, .bytes = bench->expected};
    cm_list_append(&bench->waiting, &job->in_bench);
    bench->workshop->bytes += job->bytes;

    cairn_status status = event_retain(part, &job->input);

    if (status == CAIRN_OK)
        status = cm_map_put(&bench->jobs, key, job);
    if (status != CAIRN_OK)
        drop_job(bench, job);
    cm_condition_broadcast(&bench->work);
    return status;
}

cairn_status fp_lens_look(fp_lens *lens, cairn_event *part, bool awaited, const fp_job **done)
{
    fp_bench *bench = lens->bench;
    uint64_t key = key_of(part);
    const fp_job *job = cm_map_get(&bench->jobs, key);

    *done = NULL;
    lens->first = CM_MIN(lens->first, part->number);
    lens->last = CM_MAX(lens->last, part->number);
    if (job) {
        *done = job->part ? job : NULL;
        if (!*done) /* the worker may have passed over it while no lens needed it */
            cm_condition_broadcast(&bench->work);
        return CAIRN_OK;
    }
    if (!awaited && bench->workshop->bytes + bench->expected > bench->workshop->settings.budget)
        return CAIRN_OK;
    return add_job(bench, part, key);
}

static fp_job *next_job(fp_bench *bench)
{
    cm_list_each (at, &bench->waiting) {
        if (is_needed(bench, job_at(at)))
            return job_at(at);
    }
    return NULL;
}

bool fp_bench_is_placed(fp_bench *bench, uint32_t place)
{
    cm_list_each (at, &bench->lenses) {
        if (lens_at(at)->place & place)
            return true;
    }
    return false;
}

static fp_job *begin_job(fp_bench *bench, fp_job *job)
{
    atomic_store(&bench->cancelled, false);
    bench->busy = job->running = true;
    return job;
}

void fp_workshop_expect(fp_workshop *workshop)
{
    if (workshop)
        workshop->has_visitor = true;
}

static fp_bench *bench_for_visitor(fp_workshop *workshop)
{
    cm_list_each (at, &workshop->benches) {
        fp_bench *bench = bench_at(at);

        if (bench->worker && fp_bench_is_placed(bench, FP_ORDER_INLINE) && next_job(bench))
            return bench;
    }
    return NULL;
}

void fp_workshop_visit(fp_workshop *workshop)
{
    if (!workshop)
        return;
    for (fp_bench *bench; (bench = bench_for_visitor(workshop));) {
        if (bench->busy)
            cm_loop_await(node_loop(workshop->node), &workshop->finished, CM_FOREVER);
        else
            fp_worker_do(bench->worker, begin_job(bench, next_job(bench)));
    }
    workshop->has_visitor = false;
}

fp_job *fp_bench_take(fp_bench *bench)
{
    fp_workshop *workshop = bench->workshop;

    while (!cm_list_empty(&bench->lenses) || bench->busy) {
        bool is_left =
            bench->busy || (workshop->has_visitor && fp_bench_is_placed(bench, FP_ORDER_INLINE));
        fp_job *job = is_left ? NULL : next_job(bench);

        if (job)
            return begin_job(bench, job);
        cm_loop_await(node_loop(workshop->node), &bench->work, CM_FOREVER);
    }
    bench->worker = NULL;
    bench->staffed = false;
    workshop->workers--;
    fp_workshop_drop(workshop, 0);
    return NULL;
}

/* A job that was cut short, or that could not even be given an empty part, is no answer. */
void fp_bench_finish(fp_bench *bench, fp_job *job)
{
    fp_workshop *workshop = bench->workshop;

    workshop->runs++;
    bench->busy = job->running = false;
    cm_condition_broadcast(&bench->work);
    cm_condition_broadcast(&workshop->finished);
    event_release(job->input);
    job->input = NULL;
    if (!job->part || (job->failure.status != CAIRN_OK && atomic_load(&bench->cancelled))) {
        drop_job(bench, job);
    } else {
        bench->expected = job->part->size + sizeof *job + job->sizes.capacity * sizeof(uint64_t);
        workshop->bytes += bench->expected - job->bytes;
        job->bytes = bench->expected;
        cm_list_remove(&job->in_bench);
        cm_list_append(&bench->done, &job->in_bench);
    }
    cm_list_each (at, &bench->lenses)
        lens_at(at)->ready(lens_at(at));
    fp_workshop_drop(workshop, 0);
}
