#include "ffs/file/handle.h"

#include "cm/base/fd.h"
#include "cm/base/status.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

cairn_status ffs_handle_open(ffs_handle *file, int dir, const char *path, int flags)
{
    if (!path)
        return cm_fail(CAIRN_INVALID, "the path of a record file is NULL");
    file->path = strdup(path);
    if (!file->path)
        return cm_fail_memory();
    file->generation = cm_fork_generation;
    file->fd = CM_FD_OPEN(openat(dir, path, flags | O_CLOEXEC | O_NOCTTY, 0600));
    if (file->fd >= 0)
        return CAIRN_OK;

    cairn_status status = ffs_handle_fail(file, flags & O_CREAT ? "create" : "open");

    free(file->path);
    return status;
}

void ffs_handle_close(ffs_handle *file)
{
    if (file->generation == cm_fork_generation)
        cm_fd_close(file->fd);
    free(file->path);
}

cairn_status ffs_handle_check(const ffs_handle *file)
{
    if (file->generation != cm_fork_generation)
        return cm_fail(CAIRN_INVALID, "%s was opened before fork(), and a child cannot use it",
                       file->path);
    return CAIRN_OK;
}

cairn_status ffs_handle_fail(const ffs_handle *file, const char *verb)
{
    cm_set_errno_error("cannot %s %s", verb, file->path);
    switch (errno) {
    case ENOENT:
        return CAIRN_NOT_FOUND;
    case EEXIST:
        return CAIRN_IN_USE;
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
        return CAIRN_LIMIT;
    default:
        return CAIRN_SYSTEM;
    }
}
