/* Telling an overlay from a channel, among the things that a gateway is given. */
#include "flexpath/gateway/gateway.h"

#include "flexpath/ends/ends.h"
#include "flexpath/log.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool has_file(const char *path, const char *suffix)
{
    char whole[PATH_MAX];

    return cm_path(whole, "%s%s", path, suffix) == CAIRN_OK && access(whole, F_OK) == 0;
}

static bool is_named_as_yaml(const char *path)
{
    const char *suffix = strrchr(path, '.');

    return suffix && (strcmp(suffix, ".yaml") == 0 || strcmp(suffix, ".yml") == 0);
}

static cairn_status read_overlay(const char *path, plan_graph **graph)
{
    cairn_plan *plan = NULL;
    cairn_status status = cairn_overlay_plan(path, &plan);
    struct stat file;

    if (status == CAIRN_NOT_FOUND && stat(path, &file) == 0 && S_ISREG(file.st_mode))
        status = cairn_plan_read(path, &plan);
    else if (status == CAIRN_NOT_FOUND)
        cm_set_error("%s, and has no file", cairn_last_error());
    if (status == CAIRN_OK)
        status = plan_resolve(plan, NULL, graph);
    cairn_plan_free(plan);
    return status;
}

cairn_status fp_find_overlay(const char *path, plan_graph **graph)
{
    *graph = NULL;
    if (has_file(path, FP_CONTACT_SUFFIX) || has_file(path, FP_LOG_SUFFIX))
        return CAIRN_OK;

    cairn_status status = read_overlay(path, graph);

    if (status != CAIRN_OK)
        *graph = NULL;
    return is_named_as_yaml(path) ? status : CAIRN_OK;
}

const char *fp_published_by(const plan_stone *stone)
{
    return stone->recipe->maker == &fp_publish_maker ? stone->recipe->main->text : NULL;
}

bool fp_is_same_channel(const char *one, const char *other)
{
    char parent[PATH_MAX];
    struct stat a, b;

    return strcmp(one, other) == 0 || (strcmp(basename(one), basename(other)) == 0 &&
                                       stat(cm_path_parent(one, parent), &a) == 0 &&
                                       stat(cm_path_parent(other, parent), &b) == 0 &&
                                       a.st_dev == b.st_dev && a.st_ino == b.st_ino);
}
