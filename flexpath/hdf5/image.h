/* An image is the bytes of an HDF5 file that lacks its datasets' elements. HDF5 itself, through its
 * core driver, keeps the tree of groups, links and attributes that is in it. */
#ifndef FLEXPATH_HDF5_IMAGE_H
#define FLEXPATH_HDF5_IMAGE_H

#include "flexpath/hdf5/error.h"

#include <limits.h>

typedef struct vol_image {
    char *data;
    size_t size;
} vol_image;

/* Replaces the image with zeros, which take no memory until they are written. */
cairn_status vol_image_reset(vol_image *image, size_t size);
void vol_image_free(vol_image *image);

/* How to open a tree in memory. */
typedef struct vol_access {
    hid_t fapl;
    char name[PATH_MAX + 32]; /* no file's, but in the folder where external links start */
} vol_access;

/* The tree is new if `image` is NULL, and otherwise is opened with `flags`: a read-only tree uses
 * the image in place. It takes format versions from `like`. Close `access->fapl` in any case. */
cairn_status vol_access_prepare(vol_access *access, const char *path, const vol_image *image,
                                unsigned flags, hid_t like);

/* These open for the connector's own use, and not through it. */
cairn_status vol_image_open(const vol_image *image, const char *path, hid_t *file);
cairn_status vol_real_open(const char *path, unsigned flags, hid_t *file);

/* What tells one state of a real file from the next. It is all zeros if there is none. */
typedef struct vol_identity {
    uint64_t size, seconds, nanoseconds;
} vol_identity;

vol_identity vol_identity_of(const char *path);
bool vol_identity_holds(const vol_identity *identity, const char *path);

#endif
