/* The CPUs that this process was given, by taskset, a cgroup or a launcher's binding. */
#ifndef CM_CPUS_H
#define CM_CPUS_H

#include "cm/base/clock.h"

#include <sched.h>
#include <stdbool.h>

/* They may be more than the calling thread's. Returns false if they cannot be known. */
bool cm_job_cpus(cpu_set_t *cpus);

/* How long each CPU of the machine has been idle; and the sum for the job's. These are 0 if that
 * cannot be known. */
void cm_idle_times(cm_time idle[CPU_SETSIZE]);
cm_time cm_job_idle_time(void);

static inline bool cm_cpus_meet(const cpu_set_t *some, const cpu_set_t *others)
{
    cpu_set_t both;

    CPU_AND(&both, some, others);
    return CPU_COUNT(&both) > 0;
}

#endif
