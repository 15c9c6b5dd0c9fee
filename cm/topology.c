/* hwloc is loaded only on a machine where there is a choice to make, and its topology is dropped
 * as soon as it has been read. */
#include "cm/topology.h"

#include "cm/base/environment.h"
#include "cm/base/fd.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static cm_parts nodes, devices, cores;

#ifndef WITHOUT_HWLOC
#include <hwloc.h>

#define HWLOC_CALLS(X)                                                                             \
    X(topology_init)                                                                               \
    X(topology_set_components)                                                                     \
    X(topology_set_all_types_filter)                                                               \
    X(topology_set_type_filter)                                                                    \
    X(topology_set_io_types_filter)                                                                \
    X(topology_load)                                                                               \
    X(topology_destroy)                                                                            \
    X(get_type_depth)                                                                              \
    X(get_obj_by_depth)                                                                            \
    X(bitmap_isset)

typedef struct calls {
#define DECLARE(name) __typeof__(hwloc_##name) *name; /* NOLINT(bugprone-macro-parentheses) */
    HWLOC_CALLS(DECLARE)
#undef DECLARE
} calls;

static bool find_calls(calls *hwloc)
{
    void *library = dlopen("libhwloc.so.15", RTLD_NOW | RTLD_LOCAL);
    bool found = library != NULL;

#define FIND(name)                                                                                 \
    found = found && (hwloc->name = (__typeof__(hwloc->name))dlsym(library, "hwloc_" #name));
    HWLOC_CALLS(FIND)
#undef FIND
    return found;
}

static void copy_cpus(const calls *hwloc, hwloc_const_cpuset_t from, cpu_set_t *to)
{
    for (unsigned cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (hwloc->bitmap_isset(from, cpu))
            CPU_SET(cpu, to);
    }
}

static cm_part describe(const calls *hwloc, hwloc_obj_t object)
{
    cm_part part = {.number = object->os_index};

    if (object->type == HWLOC_OBJ_PCI_DEVICE) {
        const struct hwloc_pcidev_attr_s *pci = &object->attr->pcidev;

        snprintf(part.name, sizeof part.name, "%04x:%02x:%02x.%x", (unsigned)pci->domain, pci->bus,
                 pci->dev, pci->func);
    } else if (object->name) {
        snprintf(part.name, sizeof part.name, "%s", object->name);
    }
    while (!object->cpuset)
        object = object->parent;
    copy_cpus(hwloc, object->cpuset, &part.local);
    part.package = part.local;
    while (object && object->type != HWLOC_OBJ_PACKAGE)
        object = object->parent;
    if (object)
        copy_cpus(hwloc, object->cpuset, &part.package);
    return part;
}

static bool collect(const calls *hwloc, hwloc_topology_t topology, int depth, cm_parts *parts)
{
    for (hwloc_obj_t at = hwloc->get_obj_by_depth(topology, depth, 0); at; at = at->next_cousin) {
        if (CM_PUSH(&parts->list, describe(hwloc, at)) != CAIRN_OK)
            return false;
    }
    return true;
}

static bool load(const calls *hwloc, hwloc_topology_t topology, const cm_parts *parts)
{
    /* The first moves the thread to every CPU in turn. The others wake graphics cards. */
    static const char *const unwanted[] = {"x86",  "pci",  "opencl",    "cuda",
                                           "nvml", "rsmi", "levelzero", "gl"};

    for (size_t i = 0; i < CM_COUNT(unwanted); i++)
        hwloc->topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST,
                                       unwanted[i]);
    hwloc->topology_set_all_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
    hwloc->topology_set_type_filter(topology, HWLOC_OBJ_PACKAGE, HWLOC_TYPE_FILTER_KEEP_ALL);
    hwloc->topology_set_type_filter(topology, HWLOC_OBJ_GROUP, HWLOC_TYPE_FILTER_KEEP_STRUCTURE);
    if (parts == &cores)
        hwloc->topology_set_type_filter(topology, HWLOC_OBJ_CORE, HWLOC_TYPE_FILTER_KEEP_ALL);
    if (parts == &devices)
        hwloc->topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
    return hwloc->topology_load(topology) == 0;
}

static bool find(const calls *hwloc, hwloc_topology_t topology, cm_parts *parts)
{
    if (parts == &devices)
        return collect(hwloc, topology, HWLOC_TYPE_DEPTH_PCI_DEVICE, parts) &&
               collect(hwloc, topology, HWLOC_TYPE_DEPTH_OS_DEVICE, parts);
    return collect(
        hwloc, topology,
        hwloc->get_type_depth(topology, parts == &cores ? HWLOC_OBJ_CORE : HWLOC_OBJ_NUMANODE),
        parts);
}

static const char *ask_hwloc(cm_parts *parts)
{
    /* Its plugins bring in X11, OpenCL and libxml2. */
    static const char *const quietly[] = {"HWLOC_HIDE_ERRORS=2", "HWLOC_PLUGINS_PATH=", NULL};
    hwloc_topology_t topology;
    bool done = false;
    calls hwloc;

    if (!find_calls(&hwloc))
        return "libhwloc.so.15 cannot be loaded";
    cm_environment_push(quietly);
    if (hwloc.topology_init(&topology) == 0) {
        done = load(&hwloc, topology, parts) && find(&hwloc, topology, parts);
        hwloc.topology_destroy(topology);
    }
    cm_environment_pop(quietly);
    return done ? NULL : "hwloc cannot read the topology";
}
#else
static const char *ask_hwloc(cm_parts *parts)
{
    (void)parts;
    return "this build of Cairn has no hwloc";
}
#endif

static bool has_one_node(void)
{
    if (getenv("HWLOC_XMLFILE") || getenv("HWLOC_SYNTHETIC"))
        return false;

    int fd = CM_FD_OPEN(open("/sys/devices/system/node/online", O_RDONLY | O_CLOEXEC));
    char list[16] = "";
    bool one = fd < 0 || read(fd, list, sizeof list - 1) <= 0 || !strpbrk(list, ",-");

    cm_fd_close(fd);
    return one;
}

static void survey(cm_parts *parts)
{
    parts->why_none =
        parts != &cores && has_one_node() ? "this machine has one NUMA node" : ask_hwloc(parts);
    if (parts->why_none)
        parts->list.count = 0;
}

static void survey_nodes(void)
{
    survey(&nodes);
}

const cm_parts *cm_topology_nodes(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, survey_nodes);
    return &nodes;
}

static void survey_devices(void)
{
    cm_topology_nodes(); /* so that the two never use the environment at once */
    survey(&devices);
}

const cm_parts *cm_topology_devices(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, survey_devices);
    return &devices;
}

static void survey_cores(void)
{
    cm_topology_devices();
    survey(&cores);
}

const cm_parts *cm_topology_cores(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, survey_cores);
    return &cores;
}
