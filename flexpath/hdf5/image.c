#include "flexpath/hdf5/image.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum {
    GROWTH = 4 << 10,
    MAPPED_FROM = 1 << 20, /* a real file's image may be far larger than memory */
};

cairn_status vol_image_reset(vol_image *image, size_t size)
{
    void *data = size < MAPPED_FROM ? calloc(1, size + 1)
                                    : mmap(NULL, size, PROT_READ | PROT_WRITE,
                                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (size < MAPPED_FROM ? !data : data == MAP_FAILED)
        return cm_fail_memory();
    vol_image_free(image);
    *image = (vol_image){data, size};
    return CAIRN_OK;
}

void vol_image_free(vol_image *image)
{
    if (image->size < MAPPED_FROM)
        free(image->data);
    else
        munmap(image->data, image->size);
    *image = (vol_image){0};
}

/* With these, every copy that HDF5 makes of an image is the image itself. */

static void *allocate(size_t size, H5FD_file_image_op_t op, void *data)
{
    (void)size, (void)op;
    return data;
}

static void *copy(void *to, const void *from, size_t size, H5FD_file_image_op_t op, void *data)
{
    (void)from, (void)size, (void)op, (void)data;
    return to;
}

static herr_t release(void *memory, H5FD_file_image_op_t op, void *data)
{
    (void)memory, (void)op, (void)data;
    return 0;
}

static void *hold_data(void *data)
{
    return data;
}

static herr_t release_data(void *data)
{
    (void)data;
    return 0;
}

static cairn_status create_fapl(hid_t *fapl)
{
    VOL_HDF5(*fapl = H5Pcreate(H5P_FILE_ACCESS));
    VOL_HDF5(H5Pset_vol(*fapl, H5VL_NATIVE, NULL));
    return vol_from_hdf5(H5Pset_file_locking(*fapl, false, true));
}

cairn_status vol_access_prepare(vol_access *access, const char *path, const vol_image *image,
                                unsigned flags, hid_t like)
{
    static unsigned long trees;
    H5F_libver_t low, high;
    H5F_close_degree_t degree;

    snprintf(access->name, sizeof access->name, "%s (tree %lu)", path, trees++);
    CM_TRY(create_fapl(&access->fapl));
    VOL_HDF5(H5Pset_fapl_core(access->fapl, GROWTH, false));
    VOL_HDF5(H5Pget_libver_bounds(like, &low, &high));
    VOL_HDF5(H5Pset_libver_bounds(access->fapl, low, high));
    VOL_HDF5(H5Pget_fclose_degree(like, &degree));
    VOL_HDF5(H5Pset_fclose_degree(access->fapl, degree));
    if (!image)
        return CAIRN_OK;

    H5FD_file_image_callbacks_t in_place = {.image_malloc = allocate,
                                            .image_memcpy = copy,
                                            .image_free = release,
                                            .udata_copy = hold_data,
                                            .udata_free = release_data,
                                            .udata = image->data};

    /* An image is taken while its tree is open for writing, and says so. h5clear does this too. */
    VOL_HDF5(H5Pset(access->fapl, "clear_status_flags", &(hbool_t){true}));
    if (!(flags & H5F_ACC_RDWR))
        VOL_HDF5(H5Pset_file_image_callbacks(access->fapl, &in_place));
    return vol_from_hdf5(H5Pset_file_image(access->fapl, image->data, image->size));
}

cairn_status vol_image_open(const vol_image *image, const char *path, hid_t *file)
{
    vol_access access;
    cairn_status status =
        vol_access_prepare(&access, path, image, H5F_ACC_RDONLY, H5P_FILE_ACCESS_DEFAULT);

    if (status == CAIRN_OK)
        status = vol_from_hdf5(*file = H5Fopen(access.name, H5F_ACC_RDONLY, access.fapl));
    vol_close(access.fapl);
    return status;
}

cairn_status vol_real_open(const char *path, unsigned flags, hid_t *file)
{
    hid_t fapl;
    cairn_status status = create_fapl(&fapl);

    if (status == CAIRN_OK)
        status = vol_from_hdf5(*file = H5Fopen(path, flags, fapl));
    vol_close(fapl);
    return status;
}

vol_identity vol_identity_of(const char *path)
{
    struct stat found;

    if (stat(path, &found) != 0)
        return (vol_identity){0};
    return (vol_identity){(uint64_t)found.st_size, (uint64_t)found.st_mtim.tv_sec,
                          (uint64_t)found.st_mtim.tv_nsec};
}

bool vol_identity_holds(const vol_identity *identity, const char *path)
{
    vol_identity now = vol_identity_of(path);

    return now.size > 0 && memcmp(&now, identity, sizeof now) == 0;
}
