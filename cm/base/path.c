#include "cm/base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

cairn_status cm_path(char out[PATH_MAX], const char *format, ...)
{
    va_list args;

    va_start(args, format);

    int length = vsnprintf(out, PATH_MAX, format, args);

    va_end(args);
    if (length < 0 || length >= PATH_MAX)
        return cm_fail(CAIRN_LIMIT, "the path \"%.64s...\" is too long", out);
    return CAIRN_OK;
}

bool cm_is_url(const char *name)
{
    return strncasecmp(name, CM_URL_SCHEME, strlen(CM_URL_SCHEME)) == 0;
}

cairn_status cm_need_path(const char *name)
{
    if (cm_is_url(name))
        return cm_fail(CAIRN_INVALID, "\"%.300s\" is at another site, and this needs a path", name);
    return CAIRN_OK;
}

cairn_status cm_path_absolute(const char *path, char **absolute)
{
    char here[PATH_MAX] = "", whole[PATH_MAX];

    CM_TRY(cm_need_path(path));
    if (path[0] != '/' && !getcwd(here, sizeof here))
        return cm_fail_errno("cannot find the current directory, for \"%s\"", path);
    CM_TRY(cm_path(whole, "%s%s%s", here, here[0] && here[1] ? "/" : "", path));
    *absolute = strdup(whole);
    return *absolute ? CAIRN_OK : cm_fail_memory();
}

const char *cm_path_parent(const char *path, char out[PATH_MAX])
{
    snprintf(out, PATH_MAX, "%.*s", (int)CM_MAX(strrchr(path, '/') - path, 1), path);
    return out;
}

cairn_status cm_path_sync(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    /* Some file systems cannot sync a directory, and need not. */
    bool synced = fd >= 0 && (fsync(fd) == 0 || errno == EINVAL);
    cairn_status status = synced ? CAIRN_OK : cm_fail_errno("cannot sync %s", path);

    if (fd >= 0)
        close(fd);
    return status;
}
