#include "flexpath/adios1/replace.h"

#include "flexpath/adios1/error.h"

#include <cairn/manage.h>

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define LOG ".cairnlog"
#define ASIDE ".being-replaced"

enum {
    NAME_SIZE = PATH_MAX + 32
};

static const char *with_suffix(const char *path, const char *suffix, char out[NAME_SIZE])
{
    snprintf(out, NAME_SIZE, "%s%s", path, suffix);
    return out;
}

static bool has_writer(const cairn_channel_info *info)
{
    return info->state == CAIRN_CHANNEL_LIVE || info->state == CAIRN_CHANNEL_UNREACHABLE;
}

void a1_bring_back(const char *path, bool is_writer)
{
    char from[NAME_SIZE], to[NAME_SIZE];
    cairn_channel_info info;

    if (access(with_suffix(path, ASIDE LOG, from), F_OK) != 0)
        return;

    cairn_status status = cairn_channel_inspect(path, &info);

    if (status == CAIRN_OK ? has_writer(&info) || info.end_step > info.first_step
                           : status != CAIRN_NOT_FOUND || !is_writer)
        return;
    /* Readers may come together, and one must not remove what another has brought back. */
    (void)cairn_channel_clean(path, false);
    if (rename(from, with_suffix(path, LOG, to)) != 0 && errno != ENOENT)
        a1_warn("the earlier steps of %s are left in %s: %s", path, from, strerror(errno));
}

void a1_drop_aside(const char *path)
{
    char aside[NAME_SIZE];
    cairn_status status = cairn_channel_clean(with_suffix(path, ASIDE, aside), true);

    if (status != CAIRN_OK && status != CAIRN_NOT_FOUND)
        a1_warn("%s", cairn_last_error());
}

int a1_set_aside(const char *path, bool *is_aside)
{
    char from[NAME_SIZE], to[NAME_SIZE];
    cairn_channel_info info;

    if (cairn_channel_inspect(path, &info) == CAIRN_OK && has_writer(&info))
        return 0;
    if (access(with_suffix(path, LOG, from), F_OK) != 0)
        return 0;
    a1_drop_aside(path);
    if (rename(from, with_suffix(path, ASIDE LOG, to)) != 0)
        return a1_fail(err_file_open_error, "cannot replace %s: %s", from, strerror(errno));
    *is_aside = true;
    return 0;
}
