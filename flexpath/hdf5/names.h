/* Which files and datasets the user's patterns pick, and the channel that a file travels in. */
#ifndef FLEXPATH_HDF5_NAMES_H
#define FLEXPATH_HDF5_NAMES_H

#include "flexpath/hdf5/error.h"

#include <limits.h>

typedef enum vol_route {
    VOL_TO_DISK,
    VOL_TO_MEMORY,
    VOL_TO_BOTH,
} vol_route;

typedef struct vol_name {
    char given[PATH_MAX];
    char path[PATH_MAX];    /* absolute */
    char channel[PATH_MAX]; /* the path, with # for its number */
    vol_route route;        /* VOL_TO_BOTH also if only some datasets are picked */
    bool only_read;         /* by CAIRN_HDF5_READ */
} vol_name;

bool vol_streams_anything(void);
/* With a route of VOL_TO_DISK, nothing else is set. */
cairn_status vol_name_resolve(const char *given, vol_name *name);
/* The last part of a path. */
const char *vol_base_name(const char *path);

/* Orders the names of a series by their numbers, as strcmp would. */
int vol_compare_names(const char *left, const char *right);

/* `dataset` is a path in the file. */
vol_route vol_dataset_route(const vol_name *name, const char *dataset);
bool vol_dataset_is_shallow(const vol_name *name, const char *dataset);
/* Whether either of those can depend on the dataset. */
bool vol_datasets_differ(const vol_name *name);

#endif
