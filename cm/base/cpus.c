/* The kernel knows only each thread's CPUs. Those of other threads, or of an earlier time, are no
 * guide: some MPI libraries bind a rank in MPI_Init, and leave older threads as they were. */
#include "cm/base/cpus.h"

#include "cm/base/status.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Asking OpenMP anything may start it, so it is asked only if it has been told to pin threads. */
static bool openmp_may_pin(void)
{
    return getenv("OMP_PROC_BIND") || getenv("OMP_PLACES") || getenv("GOMP_CPU_AFFINITY") ||
           getenv("KMP_AFFINITY");
}

static void find_places(void *library, cpu_set_t *cpus)
{
    int (*count_places)(void) = (int (*)(void))dlsym(library, "omp_get_num_places");
    int (*count_cpus)(int) = (int (*)(int))dlsym(library, "omp_get_place_num_procs");
    void (*list_cpus)(int, int *) = (void (*)(int, int *))dlsym(library, "omp_get_place_proc_ids");
    int places = count_places && count_cpus && list_cpus ? count_places() : 0;

    for (int place = 0; place < places; place++) {
        int count = count_cpus(place), listed[CPU_SETSIZE];

        if (count > CPU_SETSIZE)
            continue;
        list_cpus(place, listed);
        for (int i = 0; i < count; i++)
            CPU_SET(listed[i], cpus);
    }
}

/* OpenMP pins even the first thread, before main. Its places are what the process had till then. */
static void add_openmp_places(cpu_set_t *cpus)
{
    static const char *const runtimes[] = {NULL, "libgomp.so.1", "libomp.so.5", "libomp.so",
                                           "libiomp5.so"};
    cpu_set_t places;

    CPU_ZERO(&places);
    for (size_t i = 0; i < CM_COUNT(runtimes) && CPU_COUNT(&places) == 0; i++) {
        void *library = dlopen(runtimes[i], RTLD_LAZY | RTLD_NOLOAD);

        if (library) {
            find_places(library, &places);
            dlclose(library);
        }
    }
    if (cm_cpus_meet(cpus, &places))
        CPU_OR(cpus, cpus, &places);
}

bool cm_job_cpus(cpu_set_t *cpus)
{
    cpu_set_t first;

    if (sched_getaffinity(0, sizeof *cpus, cpus) < 0)
        return false;
    if (sched_getaffinity(getpid(), sizeof first, &first) == 0)
        CPU_OR(cpus, cpus, &first);
    if (openmp_may_pin())
        add_openmp_places(cpus);
    return true;
}

/* A CPU's line has its number, and then ticks: as the user, niced, in the kernel, and idle. */
void cm_idle_times(cm_time idle[CPU_SETSIZE])
{
    FILE *file = fopen("/proc/stat", "re");
    cm_time tick = CM_SECOND / sysconf(_SC_CLK_TCK);
    char line[256];

    memset(idle, 0, CPU_SETSIZE * sizeof *idle);
    if (!file)
        return;
    while (fgets(line, sizeof line, file) && strncmp(line, "cpu", 3) == 0) {
        char *at = line + 3;
        unsigned long cpu = *at == ' ' ? CPU_SETSIZE : strtoul(at, &at, 10);

        for (int field = 0; cpu < CPU_SETSIZE && field < 4; field++)
            idle[cpu] = strtoll(at, &at, 10) * tick;
    }
    fclose(file);
}

cm_time cm_job_idle_time(void)
{
    cm_time idle[CPU_SETSIZE], sum = 0;
    cpu_set_t cpus;

    if (!cm_job_cpus(&cpus))
        return 0;
    cm_idle_times(idle);
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        sum += CPU_ISSET(cpu, &cpus) ? idle[cpu] : 0;
    return sum;
}
