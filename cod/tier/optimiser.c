#include "cod/tier/optimiser.h"

#include "cm/base/fd.h"
#include "cm/base/settings.h"
#include "cm/base/thread.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>

enum {
    MAX_JOBS = 2
};

typedef struct cod_job {
    atomic_int references; /* the snippet's, and the thread's until it has finished */
    unsigned generation;
    cm_fault failure;
    cm_setting_text compiler;
    char path[PATH_MAX];
    char text[];
} cod_job;

/* How many jobs run, in the low half, and in which generation of fork(). */
static _Atomic uint64_t running;

static bool claim_turn(void)
{
    uint64_t seen = running, none = (uint64_t)cm_fork_generation << 32;
    uint64_t now = CM_MAX(seen, none);

    return now < none + MAX_JOBS && atomic_compare_exchange_strong(&running, &seen, now + 1);
}

static void release(cod_job *job)
{
    if (atomic_fetch_sub(&job->references, 1) == 1) {
        cm_fault_clear(&job->failure);
        free(job);
    }
}

static void *work(void *arg)
{
    cod_job *job = arg;

    cm_fault_keep(&job->failure, cod_build_library(job->compiler, job->text, job->path));
    running--;
    release(job);
    return NULL;
}

static cairn_status start_job(cod_optimiser *optimiser, const char *compiler, const char *text)
{
    cod_job *job = calloc(1, sizeof *job + strlen(text) + 1);
    pthread_t thread;

    if (!job)
        return cm_fail_memory();
    job->references = 2;
    job->generation = cm_fork_generation;
    snprintf(job->compiler, sizeof job->compiler, "%s", compiler);
    memcpy(job->text, text, strlen(text) + 1);
    if (!cm_thread_start(&thread, work, job)) {
        free(job);
        return cm_fail_errno("cannot start a thread for the compiler");
    }
    pthread_detach(thread);
    optimiser->job = job;
    return CAIRN_OK;
}

void cod_optimiser_start(cod_optimiser *optimiser, const char *compiler, const char *text)
{
    if (optimiser->job || optimiser->entry || optimiser->failure.status || !claim_turn())
        return;
    cm_fault_keep(&optimiser->failure, start_job(optimiser, compiler, text));
    if (!optimiser->job)
        running--;
}

static cairn_status load(cod_optimiser *optimiser, const char *path)
{
    optimiser->library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (optimiser->library)
        optimiser->entry = (cod_entry *)dlsym(optimiser->library, COD_ENTRY);
    return optimiser->entry ? CAIRN_OK
                            : cm_fail(CAIRN_SYSTEM, "its code cannot be loaded: %s", dlerror());
}

void cod_optimiser_poll(cod_optimiser *optimiser)
{
    cod_job *job = optimiser->job;

    if (!job || (job->references > 1 && job->generation == cm_fork_generation))
        return;
    optimiser->job = NULL;

    /* In a forked child the thread is gone, so the job is forgotten, and may be started again. */
    if (job->references > 1) {
        free(job);
        return;
    }
    cm_fault_keep(&optimiser->failure,
                  job->failure.status ? cm_fault_raise(&job->failure) : load(optimiser, job->path));
    release(job);
}

void cod_optimiser_run(cod_optimiser *optimiser, const char *compiler, const char *text)
{
    char path[PATH_MAX];
    cairn_status status = cod_build_library(compiler, text, path);

    cm_fault_keep(&optimiser->failure, status == CAIRN_OK ? load(optimiser, path) : status);
}

void cod_optimiser_clear(cod_optimiser *optimiser)
{
    if (optimiser->job)
        release(optimiser->job);
    if (optimiser->library)
        dlclose(optimiser->library);
    cm_fault_clear(&optimiser->failure);
}
