#include "flexpath/adios1/link.h"

#include "flexpath/adios1/error.h"

#include <cairn/manage.h>

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define LOG ".cairnlog"

enum {
    MAX_CHAIN = 1000 /* names, each of which was renamed to the next */
};

static int folder_length(const char *path)
{
    return (int)(basename(path) - path);
}

void a1_link_make(const char *path)
{
    char log[PATH_MAX];

    snprintf(log, sizeof log, "%s" LOG, basename(path));
    if (symlink(log, path) != 0 && errno != EEXIST)
        a1_warn("cannot make %s a link to its log: %s", path, strerror(errno));
}

static bool may_be_link(const struct dirent *entry)
{
    return entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN;
}

/* Whether `path` is a link whose text is NAME.cairnlog; then `name` is NAME. */
static bool names_log(int folder, const char *path, char name[NAME_MAX + 1])
{
    ssize_t length = readlinkat(folder, path, name, NAME_MAX), stem = length - (ssize_t)strlen(LOG);

    if (stem <= 0 || memcmp(name + stem, LOG, strlen(LOG)) != 0)
        return false;
    name[stem] = '\0';
    return !strchr(name, '/');
}

void a1_link_finish_move(const char *path)
{
    char name[NAME_MAX + 1];
    DIR *log = names_log(AT_FDCWD, path, name) ? opendir(path) : NULL;

    for (const struct dirent *entry; log && (entry = readdir(log));)
        if (may_be_link(entry) && names_log(dirfd(log), entry->d_name, name))
            (void)renameat(dirfd(log), entry->d_name, AT_FDCWD, path);
    if (log)
        closedir(log);
}

/* Whether `path` is a link to a log in its own directory; then `channel` is that log's name. */
static bool read_link(const char *path, char channel[PATH_MAX])
{
    char name[NAME_MAX + 1];

    a1_link_finish_move(path);
    return names_log(AT_FDCWD, path, name) &&
           snprintf(channel, PATH_MAX, "%.*s%s", folder_length(path), path, name) < PATH_MAX;
}

bool a1_link_is_renamed(const char *path, char channel[PATH_MAX])
{
    return read_link(path, channel) && strcmp(channel, path) != 0;
}

/* Finds the name that the link to the log of `path` has now. */
static bool find_heir(const char *path, char heir[PATH_MAX])
{
    char channel[PATH_MAX];

    snprintf(heir, PATH_MAX, "%.*s", folder_length(path), path);

    DIR *folder = opendir(heir);
    bool found = false;

    for (const struct dirent *entry; folder && !found && (entry = readdir(folder));) {
        snprintf(heir, PATH_MAX, "%.*s%s", folder_length(path), path, entry->d_name);
        found =
            may_be_link(entry) && a1_link_is_renamed(heir, channel) && strcmp(channel, path) == 0;
    }
    if (folder)
        closedir(folder);
    return found;
}

/* The log that `to` had is gone, as a file is when another is renamed to it. */
static int move_log(const char *from, const char *to)
{
    char old[PATH_MAX + sizeof LOG], new[PATH_MAX + sizeof LOG];
    cairn_channel_info info;

    snprintf(old, sizeof old, "%s" LOG, from);
    snprintf(new, sizeof new, "%s" LOG, to);
    if (cairn_channel_inspect(from, &info) == CAIRN_OK && info.state == CAIRN_CHANNEL_LIVE)
        return a1_fail(
            err_file_open_error,
            "%s, which has been renamed %s, is still held; give its method the parameter "
            "release=on",
            from, to);
    if (access(old, F_OK) != 0)
        return a1_fail(err_file_open_error, "%s is a link to %s, which is not there", to, old);
    if (cairn_channel_clean(to, true) == CAIRN_IN_USE)
        return a1_fail_cairn(err_file_open_error, to);
    if (rename(old, new) != 0 || unlink(to) != 0)
        return a1_fail(err_file_open_error, "cannot rename %s to %s: %s", old, new,
                       strerror(errno));
    a1_link_make(to);
    return 0;
}

/* The last of a chain of renamings goes first, since each takes the place of the next. */
static int settle_next(const char *path, bool *is_done)
{
    char name[PATH_MAX], other[PATH_MAX], log[PATH_MAX + sizeof LOG];

    snprintf(name, sizeof name, "%s", path);
    for (int i = 0; i < MAX_CHAIN; i++) {
        bool keeps_own = read_link(name, other) && strcmp(other, name) == 0;

        snprintf(log, sizeof log, "%s" LOG, name);
        if (keeps_own || access(log, F_OK) != 0 || !find_heir(name, other)) {
            *is_done = !a1_link_is_renamed(name, other);
            return *is_done ? 0 : move_log(other, name);
        }
        if (strcmp(other, path) == 0)
            break;
        memcpy(name, other, sizeof name);
    }
    return a1_fail(err_file_open_error,
                   "%s has swapped names with other files; rename their logs to match", path);
}

int a1_link_settle(const char *path)
{
    int code = 0;

    for (bool is_done = false; !code && !is_done;)
        code = settle_next(path, &is_done);
    return code;
}
