/* The libraries that one user's processes on one node have compiled, in a private directory.
 *
 * Each is named by a hash of its text. Its source file is also the lock, so that of many ranks that
 * want it one runs the compiler, and the others wait. */
#include "cm/base/fd.h"
#include "cm/base/path.h"
#include "cod/tier/compiler.h"
#include "cod/tier/optimiser.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
    LONGEST_TEXT = 2 << 20, /* more would keep a compiler busy for minutes */
    KEPT_SECONDS = 3600,
    NAME_BYTES = 16,
};

typedef struct entry {
    char directory[PATH_MAX], source[PATH_MAX], draft[PATH_MAX], log[PATH_MAX];
} entry;

/* Code is loaded from here, so nobody else may be able to write to it. */
static cairn_status open_directory(char path[PATH_MAX])
{
    const char *temporary = secure_getenv("TMPDIR");
    struct stat found;

    CM_TRY(cm_path(path, "%s/cairn-snippets-%u",
                   temporary && *temporary == '/' ? temporary : "/tmp", geteuid()));
    if ((mkdir(path, 0700) != 0 && errno != EEXIST) || lstat(path, &found) != 0)
        return cm_fail_errno("cannot make %s", path);
    if (!S_ISDIR(found.st_mode) || found.st_uid != geteuid() || (found.st_mode & 077))
        return cm_fail(CAIRN_DENIED, "%s is not a directory of this user's alone", path);
    return CAIRN_OK;
}

/* The code is for this node's processor, and TMPDIR may be shared, so the node is in the hash. */
static cairn_status name_of(const char *compiler, const char *text, char name[2 * NAME_BYTES + 1])
{
    unsigned char digest[EVP_MAX_MD_SIZE];
    struct utsname node = {0};
    char *all;

    uname(&node);

    int size = asprintf(&all, "%s\n%s\n%s\n%s", cairn_version(), node.nodename, compiler, text);

    if (size < 0)
        return cm_fail_memory();

    bool hashed = EVP_Digest(all, (size_t)size, digest, NULL, EVP_sha256(), NULL);

    free(all);
    if (!hashed)
        return cm_fail(CAIRN_SYSTEM, "OpenSSL cannot compute a SHA-256");
    for (size_t i = 0; i < NAME_BYTES; i++)
        snprintf(name + 2 * i, 3, "%02x", digest[i]);
    return CAIRN_OK;
}

/* A library that is loaded does not need its file. */
static void remove_old_files(const char *path)
{
    DIR *directory = opendir(path);
    struct stat found;

    for (const struct dirent *next; directory && (next = readdir(directory));) {
        if (fstatat(dirfd(directory), next->d_name, &found, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(found.st_mode) && found.st_mtime < time(NULL) - KEPT_SECONDS)
            unlinkat(dirfd(directory), next->d_name, 0);
    }
    if (directory)
        closedir(directory);
}

/* A file system that has no locks only costs some compiling twice. */
static cairn_status lock(int fd, const char *path)
{
    cm_time deadline = cm_now() + 2 * COD_COMPILER_TIME;

    while (flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        if (cm_now() > deadline)
            return cm_fail(CAIRN_TIMED_OUT, "another process has not let go of %s", path);
        nanosleep(&(struct timespec){.tv_nsec = 5 * CM_MILLISECOND}, NULL);
    }
    return CAIRN_OK;
}

static cairn_status build(const entry *files, int source, const char *compiler, const char *text,
                          const char *path)
{
    CM_TRY(lock(source, files->source));
    if (access(path, R_OK) == 0)
        return CAIRN_OK;
    if (dprintf(source, "%s", text) < 0)
        return cm_fail_errno("cannot write %s", files->source);

    cairn_status status = cod_run_compiler(compiler, files->source, files->draft, files->log);

    if (status == CAIRN_OK && rename(files->draft, path) != 0)
        status = cm_fail_errno("cannot rename %s", files->draft);
    unlink(files->draft);
    unlink(files->log);
    remove_old_files(files->directory);
    return status;
}

cairn_status cod_build_library(const char *compiler, const char *text, char path[PATH_MAX])
{
    char name[2 * NAME_BYTES + 1];
    entry files;

    if (strlen(text) > LONGEST_TEXT)
        return cm_fail(CAIRN_LIMIT, "it is too long to be optimised");
    CM_TRY(open_directory(files.directory));
    CM_TRY(name_of(compiler, text, name));
    CM_TRY(cm_path(path, "%s/%s.so", files.directory, name));
    CM_TRY(cm_path(files.source, "%s/%s.c", files.directory, name));
    CM_TRY(cm_path(files.draft, "%s/%s.%d.so", files.directory, name, gettid()));
    CM_TRY(cm_path(files.log, "%s/%s.%d.log", files.directory, name, gettid()));
    if (utimensat(AT_FDCWD, path, NULL, 0) == 0)
        return CAIRN_OK;

    int source = CM_FD_OPEN(open(files.source, O_WRONLY | O_CREAT | O_CLOEXEC, 0600));

    if (source < 0)
        return cm_fail_errno("cannot create %s", files.source);

    cairn_status status = build(&files, source, compiler, text, path);

    cm_fd_close(source);
    return status;
}
