/* Writing and removing a channel's log. */
#include "flexpath/log.h"

#include "cm/base/log.h"
#include "flexpath/place.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* A card is never seen half written. */
static cairn_status put_card(const char *channel, const fp_card *card, bool sync)
{
    char draft[PATH_MAX], path[PATH_MAX];
    fp_card keyless = *card;

    memset(keyless.contact, 0, sizeof keyless.contact);
    CM_TRY(cm_path(path, "%s" FP_LOG_SUFFIX "/run", channel));
    CM_TRY(cm_path(draft, "%s.new", path));
    CM_TRY(fp_card_write(draft, &keyless, sync));
    return rename(draft, path) == 0 ? CAIRN_OK : cm_fail_errno("cannot rename %s", draft);
}

cairn_status fp_log_create(const char *channel, const fp_card *card)
{
    char path[PATH_MAX];

    CM_TRY(cm_path(path, "%s" FP_LOG_SUFFIX, channel));
    if (mkdir(path, S_IRWXU) < 0)
        return errno == EEXIST ? CAIRN_OK : cm_fail_errno("cannot make the log %s", path);

    cairn_status status = put_card(channel, card, card->readers == FP_KEPT);

    if (status != CAIRN_OK)
        rmdir(path);
    return status;
}

cairn_status fp_log_name_run(const char *channel, size_t number, char name[PATH_MAX])
{
    return cm_path(name, "%s" FP_LOG_SUFFIX "/%zu", channel, number);
}

/* A run that died before it had written its card may have left the directory. */
cairn_status fp_log_append(const char *name, const fp_card *card)
{
    char path[PATH_MAX], draft[PATH_MAX];

    CM_TRY(cm_path(path, "%s" FP_LOG_SUFFIX, name));
    CM_TRY(cm_path(draft, "%s/run.new", path));
    unlink(draft);
    if ((rmdir(path) < 0 && errno != ENOENT) || mkdir(path, S_IRWXU) < 0)
        return cm_fail_errno("cannot make the log %s", path);
    return fp_log_seal(name, card);
}

cairn_status fp_install_file(cairn_record_writer *writer, cairn_status status, const char *draft,
                             const char *path)
{
    if (status == CAIRN_OK)
        status = cairn_record_writer_close(writer);
    else
        ffs_file_abandon(writer);
    if (status == CAIRN_OK && rename(draft, path) < 0)
        status = cm_fail_errno("cannot rename %s", draft);
    if (status != CAIRN_OK)
        unlink(draft);
    return status;
}

cairn_status fp_log_save_heritage(const char *channel, int rank, const cairn_event *heritage)
{
    char path[PATH_MAX], draft[PATH_MAX];
    cairn_record_writer *writer;

    CM_TRY(cm_path(path, "%s" FP_LOG_SUFFIX "/%d.once", channel, rank));
    if (!heritage)
        return unlink(path) == 0 || errno == ENOENT ? CAIRN_OK
                                                    : cm_fail_errno("cannot remove %s", path);
    CM_TRY(cm_path(draft, "%s.new", path));
    CM_TRY(cairn_record_writer_open(draft, &writer));
    return fp_install_file(writer, spool_write_event(writer, heritage), draft, path);
}

cairn_status fp_log_seal(const char *channel, const fp_card *card)
{
    char path[PATH_MAX];

    CM_TRY(put_card(channel, card, true));
    CM_TRY(cm_path(path, "%s" FP_LOG_SUFFIX, channel));
    CM_TRY(cm_path_sync(path));
    return cm_path_sync(cm_path_parent(channel, path));
}

static bool is_log_file(const char *name)
{
    size_t digits = strspn(name, "0123456789");

    return (digits > 0 && name[digits] == '.') || strcmp(name, "run.new") == 0 ||
           strcmp(name, "position") == 0 ||
           strncmp(name, FP_DEPLOYMENTS_FILE, strlen(FP_DEPLOYMENTS_FILE)) == 0 ||
           strncmp(name, FP_PLACE_PREFIX, strlen(FP_PLACE_PREFIX)) == 0;
}

static void remove_run(const char *channel, const char *folder)
{
    char name[PATH_MAX], *rest;
    size_t number = strtoull(folder, &rest, 10);

    if (strcmp(rest, FP_LOG_SUFFIX) == 0 && fp_log_name_run(channel, number, name) == CAIRN_OK)
        (void)fp_log_remove(name);
}

cairn_status fp_log_remove(const char *channel)
{
    char path[PATH_MAX];

    CM_TRY(cm_path(path, "%s" FP_LOG_SUFFIX, channel));

    DIR *listing = opendir(path);

    if (!listing)
        return errno == ENOENT ? cm_fail(CAIRN_NOT_FOUND, "there is no log %s", path)
                               : cm_fail_errno("cannot remove the log %s", path);
    /* The card goes first, so that what a crash leaves is never taken for a whole log. */
    unlinkat(dirfd(listing), "run", 0);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if ((is_log_file(entry->d_name) || strncmp(entry->d_name, "read.", strlen("read.")) == 0) &&
            unlinkat(dirfd(listing), entry->d_name, 0) < 0 && errno == EISDIR)
            remove_run(channel, entry->d_name);
    }
    closedir(listing);
    return rmdir(path) == 0 ? CAIRN_OK : cm_fail_errno("cannot remove the log %s", path);
}

cairn_status fp_log_make_way(const char *channel, const char *new_run)
{
    char path[PATH_MAX], aside[PATH_MAX], run[48];
    fp_log *log = NULL;

    CM_TRY(cm_path(path, "%s" FP_LOG_SUFFIX, channel));
    if (access(path, F_OK) < 0)
        return CAIRN_OK;

    bool known = fp_log_open(channel, NULL, &log) == CAIRN_OK;
    bool read = known && fp_log_is_read(log), kept = known && fp_log_is_kept(log);

    snprintf(run, sizeof run, known ? "%s" : "before-%s", known ? log->card.run : new_run);
    fp_log_close(log);
    if (read && fp_log_remove(channel) == CAIRN_OK)
        return CAIRN_OK;
    CM_TRY(cm_path(aside, "%s.%s" FP_LOG_SUFFIX, channel, run));
    if (rename(path, aside) < 0)
        return cm_fail_errno("cannot set aside the log %s", path);
    cm_say("an earlier run's log %s, so it is set aside as the channel %s.%s",
           kept ? "has kept steps" : "has not been read", channel, run);
    return CAIRN_OK;
}
