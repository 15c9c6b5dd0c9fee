/* What HDF5 holds for each id: an object of its native connector, and the streamed file it is in.
 *
 * HDF5 calls the connector on one thread at a time. */
#ifndef FLEXPATH_HDF5_OBJECT_H
#define FLEXPATH_HDF5_OBJECT_H

#include "flexpath/hdf5/writer.h"

#include <H5VLconnector_passthru.h>

extern const H5VL_class_t *vol_native;

typedef struct vol_file {
    cm_list link;
    size_t handles;      /* the program's objects in it */
    size_t file_handles; /* those that are the file itself */
    cm_list anchors;     /* the objects by which HDF5 refers to it, for as long as it is open */
    bool anchoring;
    unsigned long number;

    vol_name name;
    vol_ranks ranks;
    vol_version *version;
    bool real;    /* it is the file on disk, and not a tree in memory */
    bool foreign; /* it came from another program */
    bool strong;  /* closing it closes its objects */
    bool atomic;

    vol_writer *writer; /* NULL unless it is open for writing */
    bool unpublished;
    bool superseded; /* its name has been created again */
} vol_file;

typedef struct vol_object {
    void *under;
    vol_file *file; /* NULL in a file that only passes through */
    H5I_type_t type;
    cm_list as_anchor;
    bool resolved, sources_checked;
    vol_dataset *dataset; /* once it is resolved: NULL for one that is whole in its file */
} vol_object;

static inline void *vol_under(const void *object)
{
    return object ? ((const vol_object *)object)->under : NULL;
}

static inline vol_file *vol_file_of(const void *object)
{
    return object ? ((const vol_object *)object)->file : NULL;
}

/* Takes what the native connector has opened in `file`, which may be NULL, as may `under`. */
vol_object *vol_adopt(vol_file *file, void *under, H5I_type_t type);
/* The same, for what was opened by a path from `parent`. */
vol_object *vol_adopt_member(const vol_object *parent, void *under, H5I_type_t type);
/* Closing the last object of a file that was written publishes it. */
herr_t vol_object_close(void *object, hid_t dxpl, void **request);

/* Every callback that changes a file starts with this. False if it has put an error on the stack.
 */
bool vol_may_change(void *object);
/* Finds an object's key, and whether an external link has led out of its file. */
cairn_status vol_object_identify(const vol_object *object, uint64_t *key, bool *outside);

void *vol_file_anchor(const vol_file *file);
cairn_status vol_file_publish(vol_file *file);
/* Frees it, if nothing refers to it. */
void vol_file_release(vol_file *file);

#endif
