#include "flexpath/card.h"

#include "cm/base/fd.h"
#include "ffs/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_SUCCESSIONS = 4, /* publishers in a row that died while taking over one name */
    MAX_ROUNDS = 100,
};

cairn_status fp_card_init(fp_card *card, uint64_t ranks)
{
    time_t now = time(NULL);
    struct tm utc;
    uint32_t salt;

    CM_TRY(cm_random(&salt, sizeof salt));
    *card = (fp_card){.pid = getpid(), .started = now, .ranks = ranks};
    gethostname(card->host, sizeof card->host - 1);

    size_t length = strftime(card->run, sizeof card->run, "%Y%m%dT%H%M%S", gmtime_r(&now, &utc));

    snprintf(card->run + length, sizeof card->run - length, "-%08" PRIx32, salt);
    return CAIRN_OK;
}

static bool is_sound(const fp_card *card)
{
    return memchr(card->run, 0, sizeof card->run) && !strchr(card->run, '/') &&
           memchr(card->host, 0, sizeof card->host) && memchr(card->stone, 0, sizeof card->stone) &&
           memchr(card->contact, 0, sizeof card->contact) && card->ranks > 0 &&
           card->ranks <= 1 << 24 && card->first <= card->end;
}

cairn_status fp_card_read(int dir, const char *path, fp_card *card)
{
    cairn_record_reader *reader;
    const cairn_type *type;
    const void *record;

    CM_TRY(fp_types_init());
    CM_TRY(ffs_file_open_at(dir, path, &reader));

    cairn_status status = cairn_record_read(reader, &type, &record);

    if (status == CAIRN_OK && ffs_file_is_foreign(reader))
        status = cm_fail(CAIRN_UNSUPPORTED,
                         "%s is from a machine with another byte order or word size, and channels "
                         "do not cross between such machines",
                         path);
    if (status == CAIRN_OK && type->id != fp_types.card->id)
        status = cm_fail(CAIRN_UNSUPPORTED, "%s is from a later release of Cairn, or no channel's",
                         path);
    if (status == CAIRN_OK && !is_sound(memcpy(card, record, sizeof *card)))
        status = cm_fail(CAIRN_CORRUPT, "%s is malformed", path);
    cairn_record_reader_close(reader);
    return status;
}

cairn_status fp_card_write(const char *path, const fp_card *card, bool sync)
{
    cairn_record_writer *writer;

    CM_TRY(cairn_record_writer_open(path, &writer));

    cairn_status status = cairn_record_write(writer, fp_types.card, card);

    if (status == CAIRN_OK && sync)
        status = cairn_record_writer_close(writer);
    else
        ffs_file_abandon(writer);
    if (status != CAIRN_OK)
        unlink(path);
    return status;
}

cairn_status fp_contact_read(const char *channel, fp_card *card)
{
    char path[PATH_MAX];

    CM_TRY(cm_path(path, "%s" FP_CONTACT_SUFFIX, channel));
    return fp_card_read(AT_FDCWD, path, card);
}

typedef enum lock_state {
    UNLOCKED,
    LOCKED,
    NO_LOCKS, /* the file system has none */
} lock_state;

static lock_state test_lock(const char *path)
{
    struct flock lock = {.l_type = F_WRLCK};
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (fd < 0)
        return UNLOCKED;

    bool told = fcntl(fd, F_OFD_GETLK, &lock) == 0;

    close(fd);
    return !told ? NO_LOCKS : lock.l_type == F_UNLCK ? UNLOCKED : LOCKED;
}

bool fp_contact_is_locked(const char *channel)
{
    char path[PATH_MAX];

    return cm_path(path, "%s" FP_CONTACT_SUFFIX, channel) == CAIRN_OK && test_lock(path) == LOCKED;
}

typedef struct claimant {
    const fp_card *card;
    const cm_settings *settings;
    char draft[PATH_MAX];
    int fd;
} claimant;

/* A lock that is held proves life. One that is not proves death only on this host. */
static bool lives(const claimant *self, const char *path, const fp_card *holder)
{
    lock_state lock = test_lock(path);
    fp_welcome unused;

    if (lock == LOCKED || (lock == UNLOCKED && strcmp(holder->host, self->card->host) == 0))
        return lock == LOCKED;

    cairn_status status = fp_contact_probe(holder, self->settings, &unused);

    return status == CAIRN_OK || (status == CAIRN_TIMED_OUT && lock == NO_LOCKS);
}

/* Whether `path` is now our file. That is the only answer from link() to trust on NFS. */
static bool is_ours(const char *path, int fd)
{
    struct stat named, ours;

    return stat(path, &named) == 0 && fstat(fd, &ours) == 0 && named.st_ino == ours.st_ino;
}

/* A card that a crash cut short is given as one with no run. */
static cairn_status read_holder(const char *path, fp_card *holder)
{
    cairn_status status = fp_card_read(AT_FDCWD, path, holder);

    if (status == CAIRN_END)
        *holder = (fp_card){0};
    return status == CAIRN_END ? CAIRN_OK : status;
}

/* A stale record is replaced by whoever has claimed PATH+, in the same way, and then finds it
 * unchanged. So of several publishers that start at once, exactly one wins. */
static cairn_status take(claimant *self, const char *path, int depth)
{
    char next[PATH_MAX];
    fp_card holder, again;

    CM_TRY(cm_path(next, "%s+", path));
    for (int round = 0; round < MAX_ROUNDS && depth < MAX_SUCCESSIONS; round++) {
        int error = link(self->draft, path) == 0 ? 0 : errno;

        if (!error || is_ours(path, self->fd))
            return CAIRN_OK;
        errno = error;
        if (error != EEXIST)
            return cm_fail_errno("cannot link %s", path);

        cairn_status status = read_holder(path, &holder);

        if (status == CAIRN_NOT_FOUND)
            continue;
        CM_TRY(status);
        if (holder.run[0] && lives(self, path, &holder))
            return cm_fail(CAIRN_IN_USE, "process %" PRId64 " on %s is publishing it, as run %s",
                           holder.pid, holder.host, holder.run);
        CM_TRY(take(self, next, depth + 1));
        if (read_holder(path, &again) == CAIRN_OK && strcmp(again.run, holder.run) == 0 &&
            rename(next, path) == 0)
            return CAIRN_OK;
        unlink(next);
    }
    return cm_fail(CAIRN_IN_USE, "%s cannot be replaced; remove it if nothing is publishing", path);
}

cairn_status fp_contact_claim(const char *channel, const fp_card *card, const cm_settings *settings,
                              int *claim)
{
    claimant self = {.card = card, .settings = settings};
    char path[PATH_MAX];

    CM_TRY(cm_path(path, "%s" FP_CONTACT_SUFFIX, channel));
    CM_TRY(cm_path(self.draft, "%s.%s", path, card->run));
    CM_TRY(fp_card_write(self.draft, card, false));
    self.fd = CM_FD_OPEN(open(self.draft, O_RDWR | O_CLOEXEC));

    cairn_status status = self.fd < 0 ? cm_fail_errno("cannot open %s", self.draft) : CAIRN_OK;

    if (status == CAIRN_OK) {
        fcntl(self.fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK});
        status = take(&self, path, 0);
    }
    unlink(self.draft);
    if (status == CAIRN_OK)
        *claim = self.fd;
    else
        cm_fd_close(self.fd);
    return status;
}

void fp_contact_give_up(const char *channel, int claim)
{
    char path[PATH_MAX];

    if (claim >= 0 && cm_path(path, "%s" FP_CONTACT_SUFFIX, channel) == CAIRN_OK &&
        is_ours(path, claim))
        unlink(path);
    cm_fd_close(claim);
}
