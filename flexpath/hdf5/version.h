/* A version is what a file held when it was closed, or holds so far: an image, and the datasets
 * whose elements are kept apart from it. Any other dataset is whole in the image. */
#ifndef FLEXPATH_HDF5_VERSION_H
#define FLEXPATH_HDF5_VERSION_H

#include "cm/base/list.h"
#include "cm/base/map.h"
#include "flexpath/hdf5/blocks.h"
#include "flexpath/hdf5/element.h"
#include "flexpath/hdf5/image.h"
#include "flexpath/hdf5/names.h"
#include "flexpath/hdf5/selection.h"

typedef struct vol_layout vol_layout;

typedef struct vol_dataset {
    uint64_t key;
    vol_route route; /* with VOL_TO_DISK, only the real file has its elements */
    bool undecided;  /* it has no name yet, which may change its route */
    bool shallow;

    /* These are known once the program has used it. */
    vol_element element;
    size_t shape[FFS_MAX_DIMS];
    void *fill;

    vol_blocks blocks;
    uint64_t shared_epoch; /* when other ranks' blocks last came, if they are partial */

    /* Until its blocks have been taken out of a subscriber's step: */
    char *variable;
    uint64_t index; /* among the datasets in the step */
    vol_layout *layout;
} vol_dataset;

typedef struct vol_version {
    size_t references;
    cm_list link; /* in its writer's or reader's list */
    char *name;   /* the last part of the file's */
    vol_image image;
    vol_identity real;
    cm_map datasets;      /* by key */
    cairn_subscriber *in; /* whose current step it is, or NULL */
    uint64_t epoch;
    size_t counted_bytes; /* what that list counts it as */
} vol_version;

cairn_status vol_version_create(const char *name, vol_version **version);
vol_version *vol_version_hold(vol_version *version);
/* NULL is ignored. */
void vol_version_release(vol_version *version);
/* What its datasets' blocks and its image take. */
size_t vol_version_bytes(const vol_version *version);

/* An object's token is its address in the file, which another may get once it has been deleted. */
uint64_t vol_key_of(const H5O_token_t *token);
H5O_token_t vol_token_of(uint64_t key);
/* Each of these forgets any dataset that had the key. */
cairn_status vol_version_add(vol_version *version, uint64_t key, vol_dataset **dataset);
void vol_version_forget(vol_version *version, uint64_t key);

#endif
