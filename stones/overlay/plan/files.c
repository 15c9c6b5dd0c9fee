/* The files and paths that a plan names. */
#include "stones/overlay/plan/parts.h"

#include "cm/base/path.h"
#include "ffs/text/tokens.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static cairn_status read_stream(FILE *file, const char *path, size_t limit, char **text,
                                size_t *size)
{
    CM_ARRAY(char) bytes = {0};
    cairn_status status;

    do {
        if ((status = CM_RESERVE(&bytes, BUFSIZ + 1)) == CAIRN_OK)
            bytes.count += fread(bytes.at + bytes.count, 1, BUFSIZ, file);
        if (ferror(file))
            status = cm_fail_errno("cannot read %s", path);
        else if (bytes.count > limit)
            status = cm_fail(CAIRN_LIMIT, "%s is longer than %zu MiB", path, limit >> 20);
    } while (status == CAIRN_OK && !feof(file));
    if (status != CAIRN_OK) {
        free(bytes.at);
        return status;
    }
    bytes.at[bytes.count] = '\0';
    *text = bytes.at;
    *size = bytes.count;
    return CAIRN_OK;
}

cairn_status plan_read_file(const char *path, size_t limit, char **text, size_t *size)
{
    CM_TRY(cm_need_path(path));

    FILE *file = fopen(path, "re");

    if (!file) {
        cm_set_errno_error("cannot read %s", path);
        return errno == ENOENT ? CAIRN_NOT_FOUND : CAIRN_SYSTEM;
    }

    cairn_status status = read_stream(file, path, limit, text, size);

    fclose(file);
    return status;
}

static cairn_status make_absolute(cairn_plan *plan, const char *path, const char **absolute)
{
    char whole[PATH_MAX];

    if (path[0] == '/')
        CM_TRY(cm_path(whole, "%s", path));
    else
        CM_TRY(cm_path(whole, "%s/%s", plan->directory[1] ? plan->directory : "", path));
    *absolute = plan_keep_text(plan, whole, strlen(whole));
    return *absolute ? CAIRN_OK : CAIRN_NO_MEMORY;
}

/* The path without the working directory, for messages. */
static const char *shorten(const char *path)
{
    char here[PATH_MAX];
    size_t length = getcwd(here, sizeof here) ? strlen(here) : 0;

    return length && strncmp(path, here, length) == 0 && path[length] == '/' ? path + length + 1
                                                                             : path;
}

static cairn_status keep_included(cairn_plan *plan, const char *name, const char *text, size_t size,
                                  outline *item)
{
    if (strlen(text) < size)
        return cm_fail(CAIRN_INVALID,
                       "%s has NUL bytes, so it is UTF-16 or no text at all; save it as UTF-8",
                       name);
    if (size > PLAN_MAX_INCLUDED - plan->included)
        return cm_fail(CAIRN_LIMIT, "the files that an overlay names have at most %d MiB in all",
                       PLAN_MAX_INCLUDED >> 20);

    const char *kept = plan_keep_text(plan, text + ffs_bom_size(text), size - ffs_bom_size(text));

    if (!kept)
        return CAIRN_NO_MEMORY;
    plan->included += size;
    *item =
        (outline){.key = item->key, .text = kept, .key_at = item->key_at, .at = {name, 1, 1, NULL}};
    return CAIRN_OK;
}

static cairn_status include(cairn_plan *plan, const char *path, outline *item)
{
    struct stat file;
    char *text;
    size_t size;

    CM_TRY(make_absolute(plan, path, &path));
    path = shorten(path);
    if (stat(path, &file) == 0 && !S_ISREG(file.st_mode))
        return cm_fail(CAIRN_INVALID, "%s is not an ordinary file", path);
    CM_TRY(plan_read_file(path, FFS_MAX_SOURCE, &text, &size));

    cairn_status status = keep_included(plan, path, text, size, item);

    free(text);
    return status;
}

static cairn_status point_at(const outline *item, cairn_status status)
{
    if (status != CAIRN_OK)
        outline_error(&item->at, "%s", cairn_last_error());
    return status;
}

cairn_status plan_include(cairn_plan *plan, outline *item)
{
    const outline *file = item->count == 1 ? outline_get(item, "file") : NULL;
    const char *path = NULL;

    CM_TRY(outline_text(file, &path));
    return path ? point_at(file, include(plan, path, item)) : CAIRN_OK;
}

static cairn_status include_code(outline *owner, outline *code, void *plan)
{
    (void)owner;
    return plan_include(plan, code);
}

static cairn_status settle_paths(outline *owner, outline *paths, void *plan)
{
    (void)owner;
    for (size_t i = 0; i < outline_length(paths); i++) {
        outline *path = (outline *)outline_at(paths, i);

        if (path->text[0] && strcmp(path->text, "-") != 0 && !cm_is_url(path->text))
            CM_TRY(point_at(path, make_absolute(plan, path->text, &path->text)));
    }
    return CAIRN_OK;
}

cairn_status plan_adopt(cairn_plan *plan, outline *definition)
{
    CM_TRY(outline_copy(definition, &plan->arena, definition));
    CM_TRY(plan_each_value(definition, RECIPE_CODE, include_code, plan));
    return plan_each_value(definition, RECIPE_PATH, settle_paths, plan);
}
