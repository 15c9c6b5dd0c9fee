/* Finds what the pointers of a graph lead to, before it is encoded. A target that lies within the
 * record, an array or another target travels as part of that. Any other is a node. */
#ifndef FFS_CODEC_SURVEY_H
#define FFS_CODEC_SURVEY_H

#include "cm/base/array.h"
#include "cm/base/map.h"
#include "ffs/codec/walk.h"

/* The record, a target or an array. Regions refer to each other by index, and 0 is the record. */
typedef struct ffs_region {
    char *start;
    const ffs_cell *cell;
    size_t count;     /* of an array's cells; 0 for any other */
    size_t home;      /* the region that it travels in, which may be itself */
    size_t position;  /* in the encoding, if it is its own home; 0 until it has one */
    size_t same_key;  /* another region that the map has under this key, plus 1 */
    size_t next_node; /* of the same pool */
    bool has_guests;  /* it is the home of another */
} ffs_region;

/* The nodes of one of the type's targets. */
typedef struct ffs_pool {
    size_t count, first, last;
} ffs_pool;

typedef struct ffs_survey {
    uint64_t ticket; /* of the extent that it was last completed for, or 0 */
    ffs_cell root;
    size_t bytes; /* in all the regions */
    CM_ARRAY(ffs_region) regions;
    CM_ARRAY(ffs_pool) pools;
    CM_ARRAY(ffs_region *) hosts; /* regions that targets may lie within */
    cm_map by_address;
} ffs_survey;

cairn_status ffs_survey_graph(ffs_survey *survey, const cairn_type *type, const void *record);
void ffs_survey_free(ffs_survey *survey);

/* NULL for an array that holds no record and can hold no target. */
ffs_region *ffs_survey_find(const ffs_survey *survey, const char *start, const ffs_cell *cell,
                            size_t count);

#endif
