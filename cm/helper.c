#include "cm/helper.h"

#define FIRST_LOOK (100 * CM_MILLISECOND)
#define BETWEEN_LOOKS CM_SECOND

#define NEARNESS 0.15 /* these are in shares of a core's time */
#define LOYALTY 0.25
#define ALIKE 0.1

static double merit(const cm_helper *helper, const cm_part *core, const double *free,
                    const cpu_set_t *near)
{
    double sum = 0;

    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        sum += CPU_ISSET(cpu, &core->local) ? free[cpu] : 0;
    return sum / CM_MAX(CPU_COUNT(&core->local), 1) +
           NEARNESS * cm_cpus_meet(&core->package, near) + LOYALTY * (core == helper->core);
}

const cm_part *cm_helper_choose(const cm_helper *helper, const cm_parts *cores, const double *free,
                                const cpu_set_t *near)
{
    const cm_part *first = cores->list.at, *end = first + cores->list.count;
    size_t good = 0;
    double best = 0;

    for (const cm_part *core = first; core < end; core++)
        best = CM_MAX(best, merit(helper, core, free, near));
    if (helper->core && merit(helper, helper->core, free, near) >= best - ALIKE)
        return helper->core;
    for (const cm_part *core = first; core < end; core++)
        good += merit(helper, core, free, near) >= best - ALIKE;

    size_t turn = good ? helper->rank % good : 0;

    for (const cm_part *core = first; core < end; core++) {
        if (merit(helper, core, free, near) >= best - ALIKE && turn-- == 0)
            return core;
    }
    return NULL;
}

/* Its own work does not count against the CPU that it was done on. */
bool cm_helper_settle(cm_helper *helper)
{
    cm_time now = cm_now(), span = now - helper->looked_at, worked = cm_processor_time();
    cm_time idled[CPU_SETSIZE];
    double free[CPU_SETSIZE];
    bool is_first = !helper->looked_at;
    size_t own = (size_t)sched_getcpu();
    cpu_set_t job;

    if (!is_first && span < (helper->core ? BETWEEN_LOOKS : FIRST_LOOK))
        return false;
    cm_idle_times(idled);
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        cm_time unused =
            idled[cpu] - helper->idled[cpu] + (cpu == own ? worked - helper->worked : 0);

        free[cpu] = CM_MIN((double)unused / (double)span, 1);
        helper->idled[cpu] = idled[cpu];
    }
    helper->looked_at = now;
    helper->worked = worked;
    if (is_first || !cm_job_cpus(&job))
        return false;

    const cm_part *core = cm_helper_choose(helper, cm_topology_cores(), free, &job);

    if (!core || core == helper->core || sched_setaffinity(0, sizeof core->local, &core->local) < 0)
        return false;
    helper->core = core;
    return true;
}
