#include "ffs/file/input.h"

#include "cm/base/status.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LEAST_AHEAD = 512
};

static cairn_status examine(const ffs_input *input, struct stat *info)
{
    CM_TRY(ffs_handle_check(&input->file));
    return fstat(input->file.fd, info) == 0 ? CAIRN_OK : ffs_handle_fail(&input->file, "examine");
}

cairn_status ffs_input_share(ffs_input *input, const ffs_handle *file)
{
    struct stat info;

    input->file = *file;
    ffs_input_forget(input);
    CM_TRY(examine(input, &info));
    if (!S_ISREG(info.st_mode))
        return cm_fail(CAIRN_INVALID, "%s is %s, not a record file", file->path,
                       S_ISDIR(info.st_mode) ? "a directory" : "a pipe or device");
    return CAIRN_OK;
}

cairn_status ffs_input_open(ffs_input *input, int dir, const char *path)
{
    ffs_handle file;

    /* Without O_NONBLOCK, opening a FIFO would wait for a writer. */
    CM_TRY(ffs_handle_open(&file, dir, path, O_RDONLY | O_NONBLOCK));

    cairn_status status = ffs_input_share(input, &file);

    if (status != CAIRN_OK)
        ffs_handle_close(&file);
    return status;
}

void ffs_input_forget(ffs_input *input)
{
    input->start = 0;
    input->filled = 0;
    input->ahead = 0;
    input->file_size = 0;
    input->tail = (ffs_tail){0};
}

/* Reads from `least` to `most` bytes. One call reads at most 2 GiB. */
static cairn_status fetch(const ffs_input *input, uint64_t offset, char *out, size_t least,
                          size_t most, size_t *got)
{
    *got = 0;
    CM_TRY(ffs_handle_check(&input->file));
    while (*got < least) {
        ssize_t result = TEMP_FAILURE_RETRY(
            pread(input->file.fd, out + *got, most - *got, (off_t)(offset + *got)));

        if (result <= 0)
            return result == 0 ? CAIRN_END : ffs_handle_fail(&input->file, "read");
        *got += (size_t)result;
    }
    return CAIRN_OK;
}

/* Reads further ahead while reading goes straight on. After a jump it starts small again, so that
 * skipped attachments stay unread. */
static cairn_status refill(ffs_input *input, uint64_t offset, size_t least, size_t wanted)
{
    bool straight_on = offset - (input->start + input->filled) < LEAST_AHEAD;
    struct stat info;

    CM_TRY(examine(input, &info));
    input->file_size = (uint64_t)info.st_size;
    input->ahead = CM_MIN(straight_on ? 2 * input->ahead : 0, FFS_WINDOW);
    input->ahead = CM_MAX(input->ahead, CM_MAX(wanted, LEAST_AHEAD));
    input->start = offset;
    return fetch(input, offset, input->window, least, input->ahead, &input->filled);
}

cairn_status ffs_input_expect(ffs_input *input, uint64_t offset, size_t size)
{
    return offset - input->start < input->filled ? CAIRN_OK : refill(input, offset, 1, size);
}

cairn_status ffs_input_read(ffs_input *input, uint64_t offset, void *out, size_t size)
{
    uint64_t within = offset - input->start;
    size_t had = within < input->filled ? CM_MIN(size, input->filled - within) : 0;

    if (had)
        memcpy(out, input->window + within, had);
    if (had == size)
        return CAIRN_OK;

    char *rest = (char *)out + had;
    size_t missing = size - had, got;

    if (missing > FFS_WINDOW / 2)
        return fetch(input, offset + had, rest, missing, missing, &got);
    CM_TRY(refill(input, offset + had, missing, missing));
    memcpy(rest, input->window, missing);
    return CAIRN_OK;
}

static size_t without_last_zeros(const char *bytes, size_t size)
{
    if (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0)
        return 0;
    while (bytes[size - 1] == 0)
        size--;
    return size;
}

cairn_status ffs_input_find_tail(ffs_input *input)
{
    char chunk[FFS_WINDOW];
    struct stat info;

    CM_TRY(examine(input, &info));

    ffs_tail tail = {(uint64_t)info.st_size, (uint64_t)info.st_size};

    for (size_t step = LEAST_AHEAD, kept = 0; tail.zeros_from && !kept; step = sizeof chunk) {
        size_t size = CM_MIN(step, tail.zeros_from), got;
        cairn_status status = fetch(input, tail.zeros_from - size, chunk, size, size, &got);

        /* A writer has just cut the file back. */
        if (status == CAIRN_END)
            tail.size = tail.zeros_from - size + got;
        else
            CM_TRY(status);
        kept = got ? without_last_zeros(chunk, got) : 0;
        tail.zeros_from -= size - kept;
    }
    input->tail = tail;
    input->file_size = input->filled ? input->file_size : tail.size;
    return CAIRN_OK;
}

bool ffs_input_reaches(const ffs_input *input, uint64_t end)
{
    return end <= CM_MAX(input->file_size, input->start + input->filled);
}
