/* One run of the world, from its seed to the search for what it left behind. */
#include "test/flexpath/sim/world.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

/* A run that lasts this long has hung. */
#define AN_AGE (3600 * CM_SECOND)

sim_world world;

static char failure[4 * CM_ERROR_MAX];
static jmp_buf escape;

/* SplitMix64 */
uint64_t sim_random(uint64_t bound)
{
    uint64_t bits = world.random += 0x9e3779b97f4a7c15;

    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return (bits ^ bits >> 31) % bound;
}

cm_time sim_random_span(cm_time most)
{
    return (cm_time)sim_random(((uint64_t)most >> sim_random(10)) + 1);
}

static void describe(char *out, size_t size, const char *format, va_list args)
{
    const sim_process *who = world.current;
    int used = snprintf(out, size, "%.6f s, ", cm_seconds(sim_now()));

    if (who && who->job)
        used += snprintf(out + used, size - (size_t)used, "%s rank %d%s: ", who->job->name,
                         who->group.rank, who->life == SIM_GHOST ? " (dead)" : "");
    vsnprintf(out + used, size - (size_t)used, format, args);
}

void sim_note(const char *format, ...)
{
    char text[sizeof failure];
    va_list args;

    if (!world.weather.trace)
        return;
    va_start(args, format);
    describe(text, sizeof text, format, args);
    va_end(args);
    fprintf(stderr, "%s\n", text);
}

void sim_fail(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    describe(failure, sizeof failure, format, args);
    va_end(args);
    world.failed = true;
    if (fiber_is_running())
        fiber_yield();
    longjmp(escape, 1);
}

void sim_must(cairn_status status)
{
    if (status != CAIRN_OK)
        sim_fail("the simulator has run out of memory");
}

void *sim_alloc(size_t size)
{
    void *memory = calloc(1, size);

    sim_must(memory ? CAIRN_OK : CAIRN_NO_MEMORY);
    return memory;
}

static void on_message(const char *text, void *arg)
{
    (void)arg;
    sim_note("Cairn says: %s", text);
}

/* The director, which is first, is blamed last. */
static void run_to_rest(void)
{
    sim_schedule(world.now + AN_AGE);
    if (world.failed)
        longjmp(escape, 1);
    for (size_t i = world.processes.count; i-- > 0;) {
        world.current = world.processes.at[i];
        if (world.current->life == SIM_ALIVE || world.current->life == SIM_GHOST)
            sim_fail("it hangs");
    }
    world.current = NULL;
}

/* They wake so late that their waits have timed out. */
static void raise_ghosts(void)
{
    world.now += AN_AGE;
    for (size_t i = 0; i < world.processes.count; i++) {
        sim_process *process = world.processes.at[i];

        if (process->life == SIM_DEAD) {
            process->life = SIM_GHOST;
            sim_wake(process);
        }
    }
}

static void look_for_leaks(void)
{
    for (size_t i = 0; i < world.processes.count; i++) {
        const sim_process *process = world.current = world.processes.at[i];

        if (process->loop || !cm_list_empty(&process->ends) || process->descriptors.count)
            sim_fail("it has left %s open", process->descriptors.count ? "a file" : "its node");
    }
    world.current = NULL;
    if (world.segments)
        sim_fail("%zu segments of shared memory are left", world.segments);
}

static void play(void (*direct)(void *arg), void *arg)
{
    static sim_process director;

    director = (sim_process){0};
    sim_admit(&director, direct, arg);
    run_to_rest();
    raise_ghosts();
    run_to_rest();
    look_for_leaks();
}

/* A job's memory goes with its first rank. What ranks hold when a run fails is lost. */
static void free_world(void)
{
    for (size_t i = world.processes.count; i-- > 0;) {
        sim_process *process = world.processes.at[i];

        if (process->life != SIM_ENDED)
            fiber_destroy(process->fiber);
        for (size_t n = 0; n < process->descriptors.count; n++)
            close(process->descriptors.at[n]);
        free(process->descriptors.at);
        if (process->group.rank == 0)
            free(process->job);
    }
    free((void *)world.processes.at);
    free((void *)world.agenda.at);
    cm_map_free(&world.listeners);
    sim_forget_originals();
    world.current = NULL;
}

static int remove_entry(const char *path, const struct stat *entry, int type, struct FTW *walk)
{
    (void)entry, (void)type, (void)walk;
    return remove(path);
}

static void play_here(const sim_weather *weather, void (*direct)(void *arg), void *arg)
{
    world = (sim_world){.weather = *weather, .random = weather->seed, .now = CM_SECOND};
    failure[0] = '\0';
    /* No socket is opened, and listing the interfaces for each rank would only take time. */
    unsetenv("CAIRN_INTERFACE");
    cairn_set_log_handler(on_message, NULL);
    if (setjmp(escape) == 0)
        play(direct, arg);
    cairn_set_log_handler(NULL, NULL);
    free_world();
}

sim_outcome sim_run(const sim_weather *weather, void (*direct)(void *arg), void *arg)
{
    const char *parent = getenv("TMPDIR");
    char directory[PATH_MAX];
    int home = open(".", O_PATH | O_CLOEXEC);

    snprintf(directory, sizeof directory, "%s/cairn-XXXXXX", parent ? parent : "/tmp");
    if (!mkdtemp(directory) || chdir(directory) != 0) {
        snprintf(failure, sizeof failure, "cannot work in %.1000s", directory);
    } else {
        play_here(weather, direct, arg);
        if (fchdir(home) == 0)
            nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    }
    close(home);
    return (sim_outcome){failure[0] ? failure : NULL, world.fingerprint};
}
