/* Going through a file that has been closed, to learn what its step must hold. */
#ifndef FLEXPATH_HDF5_SURVEY_H
#define FLEXPATH_HDF5_SURVEY_H

#include "flexpath/hdf5/version.h"

/* A dataset that is not whole in the image. Its variable's name follows, with a NUL, and zeros up
 * to a multiple of 8 bytes. */
typedef struct vol_listing {
    uint64_t key;
    uint16_t on_disk, ndims;
    uint32_t size; /* of all this */
    char name[];
} vol_listing;

typedef struct vol_range {
    size_t start, count;
} vol_range;

/* An object with attributes, or a dataset that is whole in the image. */
typedef struct vol_sight {
    char *path;
    bool whole;
} vol_sight;

typedef struct vol_survey {
    hid_t file; /* the image, or the real file */
    CM_ARRAY(char) listings;
    CM_ARRAY(vol_range) ranges; /* of the image, outside which it is zeros */
    CM_ARRAY(vol_sight) sights;
} vol_survey;

/* NULL past the last, or at one that is malformed. */
const vol_listing *vol_next_listing(const char *listings, size_t size, size_t *at);

/* Free the survey in any case. For a real file, this also makes the version's image. */
cairn_status vol_survey_take(vol_survey *survey, vol_version *version, const vol_name *name);
void vol_survey_free(vol_survey *survey);

/* Takes the datasets that went only to memory out of a real file, where they would read as fill
 * values. It closes the survey's file. */
cairn_status vol_survey_prune(vol_survey *survey, const vol_version *version, const vol_name *name);

#endif
