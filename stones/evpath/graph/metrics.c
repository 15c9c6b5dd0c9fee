/* The functions by which snippets learn about their machine. Memory is in kB, and frequencies are
 * as the kernel gives them, or -1. */
#include "stones/evpath/graph/graph.h"

#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <time.h>

static double seconds_since_1970(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static long frequency(const char *which)
{
    char text[96];

    snprintf(text, sizeof text, "/sys/devices/system/cpu/cpu0/cpufreq/scaling_%s_freq", which);

    FILE *file = fopen(text, "re");
    long value = file && fgets(text, sizeof text, file) ? strtol(text, NULL, 10) : -1;

    if (file)
        fclose(file);
    return value;
}

static struct sysinfo machine(void)
{
    struct sysinfo info = {0};

    sysinfo(&info);
    return info;
}

static const struct utsname *system_names(void)
{
    static _Thread_local struct utsname names;

    uname(&names);
    return &names;
}

#define LOAD(index) ((double)machine().loads[index] / (1 << SI_LOAD_SHIFT))
#define KILOBYTES(field) (machine().field * machine().mem_unit / 1024)
#define METRICS(X)                                                                                 \
    X(double, dgettimeofday, seconds_since_1970())                                                 \
    X(int, hw_cpus, get_nprocs())                                                                  \
    X(long, hw_cpu_min_freq, frequency("min"))                                                     \
    X(long, hw_cpu_max_freq, frequency("max"))                                                     \
    X(long, hw_cpu_curr_freq, frequency("cur"))                                                    \
    X(const char *, os_type, system_names()->sysname)                                              \
    X(const char *, os_release, system_names()->release)                                           \
    X(const char *, hostname, system_names()->nodename)                                            \
    X(double, stat_uptime, (double)machine().uptime)                                               \
    X(double, stat_loadavg_one, LOAD(0))                                                           \
    X(double, stat_loadavg_five, LOAD(1))                                                          \
    X(double, stat_loadavg_fifteen, LOAD(2))                                                       \
    X(unsigned long, vm_mem_total, KILOBYTES(totalram))                                            \
    X(unsigned long, vm_mem_free, KILOBYTES(freeram))                                              \
    X(unsigned long, vm_swap_total, KILOBYTES(totalswap))                                          \
    X(unsigned long, vm_swap_free, KILOBYTES(freeswap))

#define DEFINE(type, name, value)                                                                  \
    static type get_##name(void)                                                                   \
    {                                                                                              \
        return value;                                                                              \
    }
METRICS(DEFINE)

cairn_status ev_offer_metrics(cairn_host *host)
{
#define ROW(type, name, value) {#type " " #name "(void)", (cairn_function *)get_##name},
    static const struct {
        const char *prototype;
        cairn_function *function;
    } rows[] = {METRICS(ROW)};
    cairn_status status = CAIRN_OK;

    for (size_t i = 0; status == CAIRN_OK && i < EV_COUNT(rows); i++)
        status = cairn_host_add_function(host, rows[i].prototype, rows[i].function);
    return status;
}
