/* The CPUs that this process was given, by taskset, a cgroup or a launcher's binding. */
#ifndef CM_CPUS_H
#define CM_CPUS_H

#include <sched.h>
#include <stdbool.h>

/* They may be more than the calling thread's. Returns false if they cannot be known. */
bool cm_job_cpus(cpu_set_t *cpus);

static inline bool cm_cpus_meet(const cpu_set_t *some, const cpu_set_t *others)
{
    cpu_set_t both;

    CPU_AND(&both, some, others);
    return CPU_COUNT(&both) > 0;
}

#endif
