#include "flexpath/hdf5/names.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define STREAM "CAIRN_HDF5_STREAM"
#define BOTH "CAIRN_HDF5_BOTH"
#define READ "CAIRN_HDF5_READ"
#define SHALLOW "CAIRN_HDF5_SHALLOW"
#define DIGITS "0123456789"
#define ANY_NUMBER "+([0-9])"
#define MARK "\1"

/* FILE or FILE:DATASET. */
typedef struct pattern {
    char file[PATH_MAX];
    const char *dataset; /* NULL for the whole file */
} pattern;

const char *vol_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

static bool next_pattern(const char **list, pattern *next)
{
    const char *at = *list ? *list + strspn(*list, ",; \t\r\n") : "";
    size_t length = strcspn(at, ",;\r\n");

    *list = at + length;
    while (length > 0 && isspace((unsigned char)at[length - 1]))
        length--;
    snprintf(next->file, sizeof next->file, "%.*s", (int)length, at);

    char *colon = strchr(next->file, ':');

    if (colon)
        *colon++ = '\0';
    next->dataset = colon ? colon + strspn(colon, "/") : NULL;
    if (colon && !*next->dataset)
        next->dataset = NULL;
    return length > 0;
}

/* A pattern is for the end of a path, unless it is absolute. Its % stands for `number`. */
static bool matches(const char *text, const char *number, const char *path)
{
    const char *percent = strchr(text, '%');
    char whole[PATH_MAX + 16];

    snprintf(whole, sizeof whole, "%.*s%s%s", percent ? (int)(percent - text) : PATH_MAX, text,
             percent ? number : "", percent ? percent + 1 : "");
    for (const char *tail = path; tail; tail = strchr(tail, '/'), tail += tail != NULL)
        if (fnmatch(whole, tail, FNM_PATHNAME | FNM_EXTMATCH) == 0)
            return true;
    return false;
}

static bool picks_file(const pattern *one, const vol_name *name)
{
    return matches(one->file, ANY_NUMBER, name->path) ||
           matches(one->file, ANY_NUMBER, name->given);
}

typedef enum extent {
    NOTHING,
    SOME_DATASETS,
    WHOLE_FILE,
} extent;

/* With a `dataset`, only the patterns that pick it count. */
static extent picked(const char *variable, const vol_name *name, const char *dataset)
{
    const char *list = getenv(variable);
    extent most = NOTHING;
    pattern one;

    while (next_pattern(&list, &one))
        if (picks_file(&one, name) &&
            (!one.dataset || !dataset ||
             fnmatch(one.dataset, dataset + strspn(dataset, "/"), FNM_LEADING_DIR) == 0))
            most = CM_MAX(most, one.dataset ? SOME_DATASETS : WHOLE_FILE);
    return most;
}

/* Whether some pattern's % stands for these digits of the path. */
static bool is_writers_number(const char *path, const char *start, const char *end)
{
    static const char *const variables[] = {STREAM, BOTH, READ};
    char marked[PATH_MAX];
    pattern one;

    snprintf(marked, sizeof marked, "%.*s" MARK "%s", (int)(start - path), path, end);
    for (size_t i = 0; i < CM_COUNT(variables); i++)
        for (const char *list = getenv(variables[i]); next_pattern(&list, &one);)
            if (strchr(one.file, '%') && matches(one.file, MARK, marked))
                return true;
    return false;
}

/* A file's number is the last in its name that no letter follows, with its fraction. The digits of
 * an extension such as .h5 are not a number. */
static void name_channel(vol_name *name)
{
    const char *base = vol_base_name(name->path), *dot = strrchr(base, '.');
    const char *stop = dot && isalpha((unsigned char)dot[1]) ? dot : base + strlen(base);
    const char *start = NULL, *end = NULL;

    for (const char *at = base; (at += strcspn(at, DIGITS)) < stop;) {
        const char *first = at;

        at += strspn(at, DIGITS);
        if (isalpha((unsigned char)*at) || is_writers_number(name->path, first, at))
            continue;
        if (!end || first != end + 1 || *end != '.')
            start = first;
        end = at;
    }
    if (start)
        snprintf(name->channel, PATH_MAX, "%.*s#%s", (int)(start - name->path), name->path, end);
    else
        memcpy(name->channel, name->path, PATH_MAX);
}

int vol_compare_names(const char *left, const char *right)
{
    size_t at = 0;

    while (left[at] && left[at] == right[at])
        at++;

    size_t first = at;

    while (first > 0 && isdigit((unsigned char)left[first - 1]))
        first--;
    if (first < 2 || left[first - 1] != '.' || !isdigit((unsigned char)left[first - 2]))
        return strverscmp(left, right);
    /* They differ in a fraction. */
    return (isdigit((unsigned char)left[at]) ? left[at] : 0) -
           (isdigit((unsigned char)right[at]) ? right[at] : 0);
}

static cairn_status make_absolute(vol_name *name)
{
    const char *base = vol_base_name(name->given);
    char folder[PATH_MAX + 1], real[PATH_MAX] = "";
    int length;

    snprintf(folder, sizeof folder, "%.*s.", (int)(base - name->given), name->given);
    if (realpath(folder, real))
        length = snprintf(name->path, PATH_MAX, "%s/%s", real[1] ? real : "", base);
    else if (name->given[0] == '/' || strstr(name->given, "://") || !getcwd(real, sizeof real))
        length = snprintf(name->path, PATH_MAX, "%s", name->given);
    else
        length = snprintf(name->path, PATH_MAX, "%s/%s", real, name->given);
    return length < PATH_MAX ? CAIRN_OK : cm_fail(CAIRN_LIMIT, "a file's path is too long");
}

bool vol_streams_anything(void)
{
    return getenv(STREAM) || getenv(BOTH) || getenv(READ);
}

cairn_status vol_name_resolve(const char *given, vol_name *name)
{
    name->route = VOL_TO_DISK;
    if (!vol_streams_anything() || strlen(given) >= PATH_MAX)
        return CAIRN_OK;
    memcpy(name->given, given, strlen(given) + 1);
    CM_TRY(make_absolute(name));

    extent stream = picked(STREAM, name, NULL);

    name->only_read = picked(READ, name, NULL);
    if (picked(BOTH, name, NULL) || stream == SOME_DATASETS)
        name->route = VOL_TO_BOTH;
    else if (stream || name->only_read)
        name->route = VOL_TO_MEMORY;
    if (name->route != VOL_TO_DISK)
        name_channel(name);
    return CAIRN_OK;
}

vol_route vol_dataset_route(const vol_name *name, const char *dataset)
{
    if (name->route != VOL_TO_BOTH)
        return name->route;
    return picked(BOTH, name, dataset)     ? VOL_TO_BOTH
           : picked(STREAM, name, dataset) ? VOL_TO_MEMORY
                                           : VOL_TO_DISK;
}

bool vol_dataset_is_shallow(const vol_name *name, const char *dataset)
{
    return picked(SHALLOW, name, dataset);
}

bool vol_datasets_differ(const vol_name *name)
{
    return (name->route == VOL_TO_BOTH && picked(BOTH, name, NULL) != WHOLE_FILE) ||
           picked(SHALLOW, name, NULL) == SOME_DATASETS;
}
