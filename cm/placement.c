#include "cm/placement.h"

#include "cm/topology.h"

#include <linux/mempolicy.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    PREFER_SEVERAL = 5 /* MPOL_PREFERRED_MANY, which kernels before 5.15 refuse */
};

/* The kernel's masks of nodes are laid out as its masks of CPUs are. */
typedef cpu_set_t node_set;

static bool user_has_policy(void)
{
    int mode = MPOL_DEFAULT;

    return syscall(SYS_get_mempolicy, &mode, NULL, 0UL, NULL, 0UL) == 0 && mode != MPOL_DEFAULT;
}

/* Returns NULL, or why there is nothing to choose. */
static const char *choose_nodes(node_set *chosen)
{
    cpu_set_t job;

    if (user_has_policy())
        return "the process has a memory policy of its own";
    if (!cm_job_cpus(&job))
        return "the job's CPUs are not known";
    if (CPU_COUNT(&job) == sysconf(_SC_NPROCESSORS_ONLN))
        return "the job has every CPU";

    const cm_parts *nodes = cm_topology_nodes();

    if (nodes->why_none)
        return nodes->why_none;
    CPU_ZERO(chosen);
    for (size_t i = 0; i < nodes->list.count; i++) {
        if (cm_cpus_meet(&nodes->list.at[i].local, &job))
            CPU_SET(nodes->list.at[i].number, chosen);
    }
    if (CPU_COUNT(chosen) == 0 || (size_t)CPU_COUNT(chosen) == nodes->list.count)
        return "no NUMA node is nearer than another";
    return NULL;
}

/* The policy stays with the memfd, and so holds whichever process first touches a page. It is not
 * set through hwloc, which on an older kernel would put every page on the first of the nodes. */
void cm_place_memory(void *base, size_t size)
{
    node_set nodes;

    if (!choose_nodes(&nodes))
        syscall(SYS_mbind, base, size, CPU_COUNT(&nodes) == 1 ? MPOL_PREFERRED : PREFER_SEVERAL,
                &nodes, (unsigned long)CPU_SETSIZE, 0U);
}

static const cm_part *find_device(const char *name)
{
    const cm_parts *devices = cm_topology_devices();

    for (size_t i = 0; *name && i < devices->list.count; i++) {
        if (strcasecmp(devices->list.at[i].name, name) == 0)
            return &devices->list.at[i];
    }
    return NULL;
}

static const cm_part *find_card(const cm_card *card)
{
    const cm_part *found = find_device(card->pci);

    return found ? found : find_device(card->name);
}

typedef enum distance {
    SAME_NODE,
    SAME_PACKAGE,
    OTHER_PACKAGE,
    UNKNOWN,
} distance;

static distance distance_to(const cm_card *card, const cpu_set_t *job)
{
    const cm_part *part = find_card(card);

    if (!part)
        return UNKNOWN;
    if (cm_cpus_meet(&part->local, job))
        return SAME_NODE;
    return cm_cpus_meet(&part->package, job) ? SAME_PACKAGE : OTHER_PACKAGE;
}

static size_t rank_on_host(void)
{
    /* Slurm's is last, since the others' launchers pass on that of their own start. */
    static const char *const names[] = {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                                        "MV2_COMM_WORLD_LOCAL_RANK",  "PALS_LOCAL_RANKID",
                                        "FLUX_TASK_LOCAL_ID",         "SLURM_LOCALID"};

    for (size_t i = 0; i < CM_COUNT(names); i++) {
        const char *value = getenv(names[i]);

        if (value && *value)
            return strtoul(value, NULL, 10);
    }
    return (size_t)getpid();
}

/* Launchers often deal ranks to packages in turn, so those that share cards may be all the even
 * ones. The sum of a rank's digits spreads them as evenly as it does consecutive ranks. */
static size_t first_of(size_t ties)
{
    size_t rank = rank_on_host(), sum = 0;

    if (ties % 2)
        return rank % ties;
    for (; rank; rank /= ties)
        sum += rank % ties;
    return sum % ties;
}

void cm_rank_cards(const cm_card *cards, size_t count, size_t *order)
{
    cpu_set_t job;

    if (count == 1) {
        *order = 0;
        return;
    }
    if (!cm_job_cpus(&job))
        CPU_ZERO(&job);
    for (distance far = SAME_NODE; far <= UNKNOWN; far++) {
        size_t ties = 0;

        for (size_t i = 0; i < count; i++)
            ties += distance_to(&cards[i], &job) == far;
        if (ties == 0)
            continue;
        for (size_t i = 0, place = ties - first_of(ties); i < count; i++) {
            if (distance_to(&cards[i], &job) == far)
                order[place++ % ties] = i;
        }
        order += ties;
    }
}

void cm_place_progress(cm_loop *loop, const cm_card *card)
{
    cpu_set_t cpus;

    if (!loop->threaded || atomic_load(&loop->stopping) || !cm_job_cpus(&cpus) ||
        CPU_COUNT(&cpus) == 1)
        return;

    const cm_part *part = find_card(card);

    if (part && cm_cpus_meet(&cpus, &part->package)) {
        CPU_AND(&cpus, &cpus, &part->package);
        pthread_setaffinity_np(loop->thread, sizeof cpus, &cpus);
    }
}

/* Appends such as "0-3,8". */
static void append_set(char *out, size_t size, const cpu_set_t *set)
{
    const char *comma = "";

    for (int first = 0; first < CPU_SETSIZE; first++) {
        size_t used = strlen(out);
        int last = first;

        if (!CPU_ISSET(first, set))
            continue;
        while (last + 1 < CPU_SETSIZE && CPU_ISSET(last + 1, set))
            last++;
        if (last > first)
            snprintf(out + used, size - used, "%s%d-%d", comma, first, last);
        else
            snprintf(out + used, size - used, "%s%d", comma, first);
        comma = ",";
        first = last;
    }
}

void cairn_placement(cairn_placement_info *info)
{
    cpu_set_t cpus;
    node_set nodes;
    const char *why_not = choose_nodes(&nodes);

    if (cm_job_cpus(&cpus)) {
        snprintf(info->threads, sizeof info->threads, "on CPU%s ", CPU_COUNT(&cpus) > 1 ? "s" : "");
        append_set(info->threads, sizeof info->threads, &cpus);
    } else {
        snprintf(info->threads, sizeof info->threads, "on the CPUs of the thread that opens");
    }
    if (why_not) {
        snprintf(info->memory, sizeof info->memory, "left to the kernel: %s", why_not);
    } else {
        snprintf(info->memory, sizeof info->memory, "prefers NUMA node%s ",
                 CPU_COUNT(&nodes) > 1 ? "s" : "");
        append_set(info->memory, sizeof info->memory, &nodes);
    }
}
