#include "stones/overlay/papers.h"

#include "cm/contact.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MARK "cairn overlay "
#define FIRST_LINE MARK "1\n"

enum {
    MARK_SIZE = sizeof MARK - 1,
    LINE_SIZE = sizeof FIRST_LINE - 1,
};

/* On NFS, what another host has removed is stale rather than missing. */
static cairn_status fail_at(const char *verb, const char *path)
{
    bool gone = errno == ENOENT || errno == ESTALE;

    cm_set_errno_error("cannot %s %s", verb, path);
    return gone ? CAIRN_NOT_FOUND : CAIRN_SYSTEM;
}

cairn_status papers_check_directory(const char *directory)
{
    struct stat info;

    if (lstat(directory, &info) != 0)
        return fail_at("find", directory);

    const char *flaw = S_ISLNK(info.st_mode)                ? "is a symbolic link"
                       : !S_ISDIR(info.st_mode)             ? "is not a directory"
                       : info.st_uid != geteuid()           ? "belongs to another user"
                       : info.st_mode & (S_IWGRP | S_IWOTH) ? "can be written to by other users"
                                                            : NULL;

    if (flaw)
        return cm_fail(CAIRN_INVALID,
                       "%s %s, and an overlay needs a private directory of that name; move it, or "
                       "give the overlay another name",
                       directory, flaw);
    return CAIRN_OK;
}

static bool write_all(int fd, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(fd, bytes + done, size - done);

        if (count < 0 && errno != EINTR)
            return false;
        done += (size_t)CM_MAX(count, 0);
    }
    return true;
}

cairn_status paper_draft(const char *directory, const parcel *contents, char draft[PATH_MAX])
{
    uint64_t salt;

    CM_TRY(parcel_status(contents));
    CM_TRY(cm_random(&salt, sizeof salt));
    CM_TRY(cm_path(draft, "%s/" PAPER_PREFIX "draft-%016" PRIx64, directory, salt));

    int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    if (fd < 0)
        return fail_at("create a file in", directory);

    bool written = write_all(fd, FIRST_LINE, LINE_SIZE) &&
                   write_all(fd, contents->bytes.at, contents->bytes.count);
    cairn_status status = written ? CAIRN_OK : fail_at("write", draft);

    if (close(fd) != 0 && written)
        status = fail_at("write", draft);
    if (status != CAIRN_OK)
        unlink(draft);
    return status;
}

static cairn_status not_a_paper(const char *path)
{
    return cm_fail(CAIRN_INVALID, "%s is in an overlay's way, and is not Cairn's; move it", path);
}

/* Gives the size of what follows. A power cut may leave a file empty, or full of zeros. */
static cairn_status read_first_line(const char *path, int fd, size_t *size)
{
    static const char zeros[LINE_SIZE];
    char line[LINE_SIZE] = "";
    struct stat info;

    *size = 0;
    if (fstat(fd, &info) != 0)
        return fail_at("read", path);
    if (!S_ISREG(info.st_mode) || info.st_uid != geteuid())
        return not_a_paper(path);

    ssize_t count = pread(fd, line, sizeof line, 0);

    if (count < 0)
        return fail_at("read", path);
    if (memcmp(line, zeros, sizeof line) == 0)
        return CAIRN_OK;
    if (memcmp(line, MARK, CM_MIN((size_t)count, MARK_SIZE)) != 0)
        return not_a_paper(path);
    if (memcmp(line, FIRST_LINE, (size_t)count) != 0)
        return cm_fail(CAIRN_UNSUPPORTED,
                       "%s is from another release of Cairn; remove its directory if that overlay "
                       "is not running",
                       path);
    *size = (size_t)CM_MAX(info.st_size - LINE_SIZE, 0);
    return CAIRN_OK;
}

cairn_status paper_read_open(const char *path, int fd, parcel *contents)
{
    size_t size;

    CM_TRY(read_first_line(path, fd, &size));
    CM_TRY(CM_RESERVE(&contents->bytes, size + 1));
    for (ssize_t count = 1; count > 0 && contents->bytes.count < size;) {
        size_t done = contents->bytes.count;

        count = pread(fd, contents->bytes.at + done, size - done, (off_t)(LINE_SIZE + done));
        if (count < 0)
            return fail_at("read", path);
        contents->bytes.count += (size_t)count;
    }
    return CAIRN_OK;
}

cairn_status paper_read(const char *path, parcel *contents)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    size_t size;

    if (fd < 0)
        return errno == ELOOP || errno == EACCES ? not_a_paper(path) : fail_at("open", path);

    cairn_status status =
        contents ? paper_read_open(path, fd, contents) : read_first_line(path, fd, &size);

    close(fd);
    return status;
}

cairn_status paper_write(const char *directory, const char *path, const parcel *contents)
{
    char draft[PATH_MAX];
    cairn_status status = paper_read(path, NULL);

    if (status != CAIRN_OK && status != CAIRN_NOT_FOUND)
        return status;
    CM_TRY(paper_draft(directory, contents, draft));
    if (rename(draft, path) == 0)
        return CAIRN_OK;
    status = fail_at("replace", path);
    unlink(draft);
    return status;
}

cairn_status papers_each(const char *directory, const char *prefix,
                         cairn_status (*visit)(const char *path, void *arg), void *arg)
{
    DIR *listing = opendir(directory);
    cairn_status status = CAIRN_OK;
    char path[PATH_MAX];

    if (!listing)
        return fail_at("list", directory);
    for (const struct dirent *entry; status == CAIRN_OK && (entry = readdir(listing));) {
        const char *name = entry->d_name;

        if (strncmp(name, prefix, strlen(prefix)) == 0 && !name[strspn(name, PAPER_PLAIN "%+")] &&
            cm_path(path, "%s/%s", directory, name) == CAIRN_OK)
            status = visit(path, arg);
    }
    closedir(listing);
    return status;
}

static cairn_status remove_paper(const char *path, void *spared)
{
    cairn_status status = strcmp(path, spared) == 0 ? CAIRN_NOT_FOUND : paper_read(path, NULL);

    if (status == CAIRN_OK && unlink(path) != 0)
        status = fail_at("remove", path);
    return status == CAIRN_NOT_FOUND || status == CAIRN_INVALID ? CAIRN_OK : status;
}

cairn_status papers_remove(const char *directory, const char *spared)
{
    return papers_each(directory, PAPER_PREFIX, remove_paper, (void *)spared);
}
