#include "ffs/file/output.h"

#include "cm/base/fd.h"
#include "cm/base/status.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    MOST_GATHERED = 256 << 10, /* bytes */
    LARGEST_TO_GATHER = 16 << 10,
};

static int set_lock(const ffs_output *output, short type)
{
    return fcntl(output->file.fd, F_OFD_SETLK, &(struct flock){.l_type = type});
}

cairn_status ffs_output_lock(ffs_output *output)
{
    if (set_lock(output, F_WRLCK) == 0)
        return CAIRN_OK;
    if (errno == EAGAIN || errno == EACCES)
        return cm_fail(CAIRN_IN_USE, "%s is open for writing already", output->file.path);
    return cm_fail_errno("cannot lock %s against other writers", output->file.path);
}

/* A child that is between fork() and closing its copy would keep the lock for that long. */
void ffs_output_close(ffs_output *output)
{
    if (output->file.generation == cm_fork_generation)
        set_lock(output, F_UNLCK);
    ffs_handle_close(&output->file);
    free(output->gathered.at);
}

/* A write past the limit on file size would kill the process with SIGXFSZ. */
static cairn_status check_size_limit(const ffs_output *output, uint64_t size)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur)
        return cm_fail(CAIRN_LIMIT,
                       "cannot write %s: it would have %ju bytes, and this process's limit on file "
                       "size (ulimit -f) is %ju",
                       output->file.path, (uintmax_t)size, (uintmax_t)limit.rlim_cur);
    return CAIRN_OK;
}

/* One call writes at most 2 GiB, and less if the disk fills or a signal comes. */
static cairn_status write_all(const ffs_output *output, struct iovec *pieces, size_t count)
{
    for (uint64_t offset = output->size; count > 0;) {
        ssize_t result = pwritev(output->file.fd, pieces, (int)count, (off_t)offset);

        if (result < 0 && errno == EINTR)
            continue;
        if (result == 0)
            errno = ENOSPC;
        if (result <= 0)
            return ffs_handle_fail(&output->file, "write");

        size_t written = (size_t)result;

        offset += written;
        for (; count > 0 && written >= pieces->iov_len; pieces++, count--)
            written -= pieces->iov_len;
        if (count > 0)
            *pieces = (struct iovec){(char *)pieces->iov_base + written, pieces->iov_len - written};
    }
    return CAIRN_OK;
}

static void cut_back(ffs_output *output)
{
    output->torn = TEMP_FAILURE_RETRY(ftruncate(output->file.fd, (off_t)output->size)) != 0;
}

cairn_status ffs_output_cut(ffs_output *output, uint64_t size)
{
    output->size = size;
    cut_back(output);
    return output->torn ? ffs_handle_fail(&output->file, "cut") : ffs_output_sync(output);
}

static cairn_status make_ready(ffs_output *output)
{
    CM_TRY(ffs_handle_check(&output->file));
    if (output->torn)
        cut_back(output);
    return output->torn ? ffs_handle_fail(&output->file, "remove a failed write from") : CAIRN_OK;
}

static cairn_status append_now(ffs_output *output, struct iovec *pieces, size_t count, size_t bytes)
{
    uint64_t size = output->size + bytes;

    CM_TRY(make_ready(output));
    CM_TRY(check_size_limit(output, size));

    cairn_status status = write_all(output, pieces, count);

    if (status == CAIRN_OK)
        output->size = size;
    else
        cut_back(output);
    return status;
}

cairn_status ffs_output_flush(ffs_output *output)
{
    struct iovec all = {output->gathered.at, output->gathered.count};

    if (all.iov_len == 0)
        return CAIRN_OK;
    output->gathered.count = 0;
    output->size -= all.iov_len;
    CM_TRY(append_now(output, &all, 1, all.iov_len));
    output->waiting = 0;
    return CAIRN_OK;
}

cairn_status ffs_output_append(ffs_output *output, struct iovec *pieces, size_t count)
{
    size_t bytes = 0;

    for (size_t i = 0; i < count; i++)
        bytes += pieces[i].iov_len;

    bool gather = output->gathers && bytes <= LARGEST_TO_GATHER;

    if (!gather || output->gathered.count + bytes > MOST_GATHERED)
        CM_TRY(ffs_output_flush(output));
    if (!gather)
        return append_now(output, pieces, count, bytes);
    CM_TRY(CM_RESERVE(&output->gathered, bytes));
    for (size_t i = 0; i < count; i++) {
        memcpy(output->gathered.at + output->gathered.count, pieces[i].iov_base, pieces[i].iov_len);
        output->gathered.count += pieces[i].iov_len;
    }
    output->size += bytes;
    output->waiting++;
    return CAIRN_OK;
}

cairn_status ffs_output_sync(ffs_output *output)
{
    CM_TRY(ffs_output_flush(output));
    /* Readers take a torn end for the end, so it is no reason to leave the rest unsynced. */
    CM_TRY(ffs_handle_check(&output->file));
    if (TEMP_FAILURE_RETRY(fsync(output->file.fd)) != 0)
        return ffs_handle_fail(&output->file, "sync");
    return CAIRN_OK;
}
