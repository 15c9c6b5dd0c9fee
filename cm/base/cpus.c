/* The kernel knows only each thread's CPUs. Those of other threads, or of an earlier time, are no
 * guide: some MPI libraries bind a rank in MPI_Init, and leave older threads as they were. */
#include "cm/base/cpus.h"

#include "cm/base/status.h"

#include <dlfcn.h>
#include <stdlib.h>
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
