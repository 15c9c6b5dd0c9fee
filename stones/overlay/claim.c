#include "stones/overlay/claim.h"

#include "cm/base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_SUCCESSIONS = 4, /* claimants in a row that died while taking over one name */
    MAX_ROUNDS = 100,
};

typedef enum lock_state {
    UNLOCKED,
    LOCKED,
    NO_LOCKS, /* the file system has none */
} lock_state;

static int open_to_look(const char *path)
{
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static lock_state test_lock(int fd)
{
    struct flock lock = {.l_type = F_WRLCK};

    if (fcntl(fd, F_OFD_GETLK, &lock) != 0)
        return NO_LOCKS;
    return lock.l_type == F_UNLCK ? UNLOCKED : LOCKED;
}

bool claim_is_locked(const char *path)
{
    int fd = open_to_look(path);
    bool locked = fd >= 0 && test_lock(fd) == LOCKED;

    if (fd >= 0)
        close(fd);
    return locked;
}

bool claim_is_at(const char *path, int claim)
{
    struct stat named, ours;

    return stat(path, &named) == 0 && fstat(claim, &ours) == 0 && named.st_ino == ours.st_ino;
}

static bool is_this_host(const char *host)
{
    char here[sizeof((claim_holder *)0)->host] = "";

    gethostname(here, sizeof here - 1);
    return strcmp(host, here) == 0;
}

static bool lives(claim_judge *judge, int fd)
{
    lock_state lock = test_lock(fd);

    if (lock == LOCKED || (lock == UNLOCKED && is_this_host(judge->holder.host)))
        return lock == LOCKED;

    cairn_status status = judge->ask(judge);

    return status == CAIRN_OK || (status == CAIRN_TIMED_OUT && lock == NO_LOCKS);
}

/* A living holder unlocks a file that has lost its name, so bad news counts only if it has not. */
static cairn_status examine(claim_judge *judge, const char *path, bool with_verdict)
{
    for (int round = 0; round < MAX_ROUNDS; round++) {
        int fd = open_to_look(path);

        judge->holder = (claim_holder){0};
        if (fd < 0 && (errno == ENOENT || errno == ESTALE))
            return cm_fail(CAIRN_NOT_FOUND, "there is no %s", path);
        if (fd < 0)
            return cm_fail_errno("cannot open %s", path);

        cairn_status status = judge->read(judge, path, fd);

        if (status == CAIRN_OK && with_verdict && judge->holder.id[0])
            judge->holder.lives = lives(judge, fd);

        bool settled = judge->holder.lives || claim_is_at(path, fd);

        close(fd);
        if (settled)
            return status;
    }
    return cm_fail(CAIRN_IN_USE, "%s keeps changing hands", path);
}

cairn_status claim_inspect(claim_judge *judge, const char *path)
{
    return examine(judge, path, true);
}

typedef struct claimant {
    claim_judge *judge;
    const char *draft;
    int fd;
} claimant;

/* A stale file is replaced by whoever has claimed PATH+, in the same way, and then finds it
 * unchanged. So of several that start at once, exactly one wins. */
static cairn_status take(const claimant *self, const char *path, int depth)
{
    const claim_holder *holder = &self->judge->holder;
    char next[PATH_MAX];

    CM_TRY(cm_path(next, "%s+", path));
    for (int round = 0; round < MAX_ROUNDS && depth < MAX_SUCCESSIONS; round++) {
        int error = link(self->draft, path) == 0 ? 0 : errno;

        /* On NFS, link() may fail after it has done its work. */
        if (!error || claim_is_at(path, self->fd))
            return CAIRN_OK;
        errno = error;
        if (error != EEXIST)
            return cm_fail_errno("cannot link %s", path);

        cairn_status status = claim_inspect(self->judge, path);
        claim_holder stale = *holder;

        if (status == CAIRN_NOT_FOUND)
            continue;
        CM_TRY(status);
        if (holder->lives)
            return cm_fail(CAIRN_IN_USE, "process %" PRId64 " on %s holds %s", holder->pid,
                           holder->host, path);
        CM_TRY(take(self, next, depth + 1));
        if (examine(self->judge, path, false) == CAIRN_OK && strcmp(holder->id, stale.id) == 0 &&
            rename(next, path) == 0)
            return CAIRN_OK;
        if (claim_is_at(next, self->fd))
            unlink(next);
    }
    return cm_fail(CAIRN_IN_USE, "%s cannot be replaced", path);
}

/* With no judge, the name is taken whoever has it. */
static cairn_status put_up(claim_judge *judge, const char *path, const char *draft, int *claim)
{
    claimant self = {judge, draft, CM_FD_OPEN(open(draft, O_RDWR | O_CLOEXEC))};
    cairn_status status = self.fd < 0 ? cm_fail_errno("cannot open %s", draft) : CAIRN_OK;

    if (status == CAIRN_OK) {
        fcntl(self.fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK});
        if (judge)
            status = take(&self, path, 0);
        else if (rename(draft, path) != 0)
            status = cm_fail_errno("cannot replace %s", path);
    }
    /* Whoever clears the directory may have taken the draft away. */
    if (unlink(draft) != 0 && errno == ENOENT && status == CAIRN_SYSTEM)
        status = CAIRN_NOT_FOUND;
    if (status == CAIRN_OK)
        *claim = self.fd;
    else
        cm_fd_close(self.fd);
    return status;
}

cairn_status claim_take(claim_judge *judge, const char *path, const char *draft, int *claim)
{
    return put_up(judge, path, draft, claim);
}

cairn_status claim_replace(const char *path, const char *draft, int *claim)
{
    return put_up(NULL, path, draft, claim);
}

void claim_give_up(const char *path, int claim)
{
    if (claim >= 0 && claim_is_at(path, claim))
        unlink(path);
    cm_fd_close(claim);
}
