/* What ADIOS's methods and transforms mean on a channel. */
#include "flexpath/adios/dialect.h"
#include "flexpath/adios1/write/group.h"

#include <adios.h>
#include <adios_transform_methods.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof(array)[0]))

enum {
    MAX_QUEUE = 65535 /* that `queue_limit` takes */
};

/* The staging methods come first, and NULL is last. */
static char *methods[] = {"FLEXPATH",   "DATASPACES",    "DIMES",   "ICEE",    "DART",
                          "DATATAP",    "NSSI",          "POSIX",   "POSIX1",  "MPI",
                          "MPI_LUSTRE", "MPI_AGGREGATE", "MPI_AMR", "MPI_BGQ", "VAR_MERGE",
                          "PHDF5",      "NC4",           "NULL"};

/* The lossy ones come first. */
static char *transforms[] = {"zfp",  "sz",     "mgard", "identity", "zlib", "bzip2",
                             "szip", "isobar", "aplod", "alacrity", "lz4",  "blosc"};

enum {
    STAGING_METHODS = 7,
    LOSSY_TRANSFORMS = 3
};

/* -1 if it is not there. */
static int find_name(char *const *names, int count, const char *name, size_t length)
{
    while (count-- > 0) {
        if (strlen(names[count]) == length && strncasecmp(names[count], name, length) == 0)
            break;
    }
    return count;
}

/* Other parameters tune what a channel does not have. */
static int take_parameter(const char *name, const char *value, void *arg)
{
    a1_method *method = arg;
    char limit[24], *end;

    if (strcasecmp(name, "release") == 0)
        method->releases = strcasecmp(value, "off") != 0 && strcasecmp(value, "no") != 0 &&
                           strcmp(value, "0") != 0;
    if (strcasecmp(name, "QUEUE_SIZE") != 0)
        return 0;

    long steps = strtol(value, &end, 10);

    if (end == value || steps < 0)
        return a1_fail(err_invalid_argument, "QUEUE_SIZE is a number of steps, and not \"%s\"",
                       value);
    snprintf(limit, sizeof limit, "%ld", steps < MAX_QUEUE ? steps : MAX_QUEUE);
    if (dialect_add_setting(&method->settings, "queue_limit", limit) != CAIRN_OK)
        return a1_fail_cairn(err_invalid_argument, "QUEUE_SIZE");
    return 0;
}

static int set_base_path(a1_group *group, const char *base_path)
{
    a1_method *method = &group->method;

    if (!method->base_path)
        method->base_path = strdup(base_path);
    if (!method->base_path)
        return a1_no_memory();
    if (strcmp(method->base_path, base_path) != 0)
        return a1_fail(err_operation_not_supported,
                       "the methods of the group \"%s\" share a channel, so they cannot have both "
                       "the base paths \"%s\" and \"%s\"",
                       group->name, method->base_path, base_path);
    return 0;
}

static int select_method(a1_group *group, const char *name, const char *parameters,
                         const char *base_path)
{
    int index = find_name(methods, COUNT(methods), name, strlen(name));
    a1_method *method = &group->method;

    if (index < 0)
        return a1_fail(err_invalid_write_method,
                       "\"%s\" is not a method; FLEXPATH streams, and MPI keeps every step", name);
    A1_TRY(a1_read_parameters(parameters, &method->settings, take_parameter, method));
    if (index < STAGING_METHODS) {
        method->streams = true;
    } else if (index < COUNT(methods) - 1) {
        A1_TRY(set_base_path(group, base_path));
        method->keeps = true;
    }
    method->chosen = true;
    return 0;
}

int a1_method_select(a1_group *group, const char *name, const char *parameters,
                     const char *base_path)
{
    int code = select_method(group, name ? name : "", parameters, base_path ? base_path : "");

    group->method.refused = !group->method.chosen;
    return code;
}

int a1_transform_accept(const char *transform)
{
    static bool said;
    const char *name = transform ? transform + strspn(transform, " ") : "";
    size_t length = strcspn(name, ": ");
    int index = find_name(transforms, COUNT(transforms), name, length);

    if (index < 0 && length > 0 && strncasecmp(name, "none", length) != 0)
        return a1_fail_quietly(err_invalid_transform_type,
                               "\"%s\" is not a transform; the data is written as it is", name);
    if (index >= 0 && index < LOSSY_TRANSFORMS && !said) {
        a1_warn("the lossy transform %s is not applied: the data stays exact", transforms[index]);
        said = true;
    }
    return 0;
}

int adios_select_method(int64_t group, const char *method, const char *parameters,
                        const char *base_path)
{
    a1_group *found = a1_group_of(group, __func__);

    return found ? a1_method_select(found, method, parameters, base_path) : adios_errno;
}

int adios_set_transform(int64_t variable, const char *transform)
{
    if (a1_variable_by_id(variable, __func__) && a1_transform_accept(transform))
        a1_warn("%s", adios_errmsg());
    return adios_errno;
}

ADIOS_AVAILABLE_WRITE_METHODS *adios_available_write_methods(void)
{
    static ADIOS_AVAILABLE_WRITE_METHODS all = {COUNT(methods), methods};

    return &all;
}

void adios_available_write_methods_free(ADIOS_AVAILABLE_WRITE_METHODS *available)
{
    (void)available;
}

ADIOS_AVAILABLE_TRANSFORM_METHODS *adios_available_transform_methods(void)
{
    static char *descriptions[COUNT(transforms)];
    static ADIOS_AVAILABLE_TRANSFORM_METHODS all = {COUNT(transforms), transforms, descriptions};

    for (int i = 0; i < COUNT(transforms); i++)
        descriptions[i] = "accepted; the data stays as it is";
    return &all;
}

void adios_available_transform_methods_free(ADIOS_AVAILABLE_TRANSFORM_METHODS *available)
{
    (void)available;
}
