/* The parts of this machine that are nearer to some CPUs than to others, as hwloc finds them. */
#ifndef CM_TOPOLOGY_H
#define CM_TOPOLOGY_H

#include "cm/base/array.h"
#include "cm/base/cpus.h"

typedef struct cm_part {
    unsigned number;   /* of a NUMA node */
    char name[64];     /* of a device, or its PCI address */
    cpu_set_t local;   /* the CPUs that are nearest to it */
    cpu_set_t package; /* those, and the others of their package */
} cm_part;

typedef struct cm_parts {
    CM_ARRAY(cm_part) list;
    const char *why_none; /* NULL, unless the list is empty for want of a topology */
} cm_parts;

/* Each is found on the first call, and kept. A machine with one NUMA node has none of either, and
 * never loads hwloc. */
const cm_parts *cm_topology_nodes(void);
const cm_parts *cm_topology_devices(void);
/* The cores that this process may use, whatever it is bound to. This always loads hwloc. */
const cm_parts *cm_topology_cores(void);

#endif
