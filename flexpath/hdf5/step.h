/* A version as a step of a channel. doc/protocol.md has the format, which kept logs hold. */
#ifndef FLEXPATH_HDF5_STEP_H
#define FLEXPATH_HDF5_STEP_H

#include "flexpath/hdf5/ranks.h"
#include "flexpath/hdf5/survey.h"

#define STEP_OWN "__cairn__/hdf5/"
#define STEP_FORMAT STEP_OWN "format"
#define STEP_FILE STEP_OWN "file"
#define STEP_IMAGE STEP_OWN "image"
#define STEP_LISTINGS STEP_OWN "datasets"
#define STEP_REAL STEP_OWN "real"
#define STEP_STAMPS STEP_OWN "stamps"

enum {
    STEP_FORMAT_VERSION = 1
};

/* Each rank of several puts one of these for each block of a dataset, in their order. */
typedef struct vol_block_stamp {
    uint64_t dataset; /* its index among the listings */
    vol_stamp stamp;
} vol_block_stamp;

/* Fills the open step. For a real file, which has been closed, it is collective. */
cairn_status vol_step_put(cairn_publisher *out, vol_version *version, const vol_name *name,
                          const vol_ranks *ranks);
/* Adds what only subscribers other than HDF5 need: attributes, and datasets that the image has. */
void vol_step_show(cairn_publisher *out, const vol_survey *survey);

/* Makes a version of the current step, whose datasets stay in the step. */
cairn_status vol_step_receive(cairn_subscriber *in, const char *channel, vol_version **version);
/* Takes the datasets out of the step, so that the version outlasts it. */
cairn_status vol_step_detach(vol_version *version);
/* What that would take. */
size_t vol_step_bytes(const vol_version *version);

/* Gets a selection, packed, from a dataset that is in the step. */
cairn_status vol_step_fetch(cairn_subscriber *in, vol_dataset *dataset,
                            const vol_selection *selection, void *data);
/* Adds to `blocks` what the step has of a dataset in `box`, or with NULL all of it. */
cairn_status vol_step_pull(cairn_subscriber *in, vol_dataset *dataset, const ffs_box *box,
                           vol_blocks *blocks);
void vol_layout_free(vol_layout *layout);

/* Collective: gives each rank the others' blocks of a dataset, or with NULL of every one, unless
 * there are too many bytes of them. */
cairn_status vol_share(vol_version *version, vol_dataset *only, const vol_ranks *ranks);
enum {
    VOL_MOST_SHARED = 256 << 20
};

#endif
