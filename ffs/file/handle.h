/* An open file, with its path for messages. */
#ifndef FFS_FILE_HANDLE_H
#define FFS_FILE_HANDLE_H

#include <cairn/base.h>

typedef struct ffs_handle {
    int fd;
    unsigned generation;
    char *path;
} ffs_handle;

/* Leaves nothing to close if it fails. A file that it creates is private to its owner. */
cairn_status ffs_handle_open(ffs_handle *file, int dir, const char *path, int flags);
void ffs_handle_close(ffs_handle *file);

/* Fails in a forked child, where the descriptor is closed and its number may be another file's. */
cairn_status ffs_handle_check(const ffs_handle *file);

/* Fails with the status that suits errno, and "cannot <verb> <path>: <cause>". */
cairn_status ffs_handle_fail(const ffs_handle *file, const char *verb);

#endif
