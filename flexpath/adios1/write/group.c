#include "flexpath/adios1/write/group.h"

#include <adios.h>

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

static a1_group *groups;

uint64_t a1_tick(void)
{
    static uint64_t ticks;

    return ++ticks;
}

int a1_no_memory(void)
{
    a1_fail(err_no_memory, "out of memory");
    return err_no_memory;
}

int a1_bytes_reserve(a1_bytes *bytes, size_t size)
{
    if (size > bytes->capacity || !bytes->data) {
        size_t capacity = MAX(MAX(size, 1), 2 * bytes->capacity);
        void *larger = realloc(bytes->data, capacity);

        if (!larger)
            return a1_no_memory();
        bytes->data = larger;
        bytes->capacity = capacity;
    }
    bytes->size = size;
    return 0;
}

int a1_bytes_set(a1_bytes *bytes, const void *data, size_t size)
{
    A1_TRY(a1_bytes_reserve(bytes, size));
    memcpy(bytes->data, data, size);
    return 0;
}

int a1_compare_keys(const void *one, const void *other)
{
    return strcmp(*(const char *const *)one, *(const char *const *)other);
}

void *a1_tree_find(void *const *tree, const char *key)
{
    void **node = (void **)tfind((const void *)&key, tree, a1_compare_keys);

    return node ? *node : NULL;
}

void *a1_tree_find_path(void *const *tree, const char *key)
{
    void *found = a1_tree_find(tree, key);
    char rooted[4096];

    if (found || key[0] == '/')
        return found ? found : a1_tree_find(tree, key + 1);
    if (snprintf(rooted, sizeof rooted, "/%s", key) >= (int)sizeof rooted)
        return NULL;
    return a1_tree_find(tree, rooted);
}

static void leave(void *item)
{
    (void)item;
}

void a1_tree_forget(void **tree)
{
    tdestroy(*tree, leave);
    *tree = NULL;
}

char *a1_join_path(const char *path, const char *name)
{
    size_t length = path ? strlen(path) : 0;
    char *joined;

    if (length == 0)
        return strdup(name);
    while (length > 0 && path[length - 1] == '/')
        length--;
    return asprintf(&joined, "%.*s/%s", (int)length, path, name) < 0 ? NULL : joined;
}

int a1_move(const char *path, const char *name, char **moved)
{
    char *joined = a1_join_path(path, name);

    if (!joined)
        return a1_no_memory();
    free(*moved);
    *moved = joined;
    return 0;
}

static void free_group(a1_group *group)
{
    a1_variables_free(group);
    a1_attributes_free(group);
    free(group->method.settings);
    free(group->method.base_path);
    free(group->time_index);
    free(group->name);
    free(group);
}

int a1_group_create(const char *name, const char *time_index, a1_group **group)
{
    a1_group *made = malloc(sizeof *made), **end = &groups;

    if (!made)
        return a1_no_memory();
    *made = (a1_group){.name = strdup(name),
                       .time_index = strdup(time_index ? time_index : ""),
                       .variables_end = &made->variables,
                       .attributes_end = &made->attributes,
                       .id = a1_tick(),
                       .round = 1};
    if (!made->name || !made->time_index) {
        free_group(made);
        return a1_no_memory();
    }
    while (*end)
        end = &(*end)->next;
    *group = *end = made;
    return 0;
}

a1_group *a1_group_named(const char *name)
{
    a1_group *group = groups;

    while (group && strcasecmp(group->name, name) != 0)
        group = group->next;
    return group;
}

a1_group *a1_group_of(int64_t handle, const char *call)
{
    adios_errno = 0;
    for (a1_group *group = groups; group; group = group->next) {
        if ((intptr_t)group == handle)
            return group;
    }
    a1_fail(err_invalid_group, "%s was not given a group from adios_declare_group", call);
    return NULL;
}

void a1_groups_free(void)
{
    while (groups) {
        a1_group *first = groups;

        groups = first->next;
        free_group(first);
    }
}

/* Readers work out statistics when they are asked for them. */
int adios_declare_group(int64_t *group, const char *name, const char *time_index,
                        enum ADIOS_STATISTICS_FLAG statistics)
{
    a1_group *made;

    (void)statistics;
    adios_errno = 0;
    if (!group || !name)
        return a1_fail(err_invalid_argument, "%s needs a name, and a place for the id", __func__);
    *group = 0;
    A1_TRY(a1_group_create(name, time_index, &made));
    *group = (intptr_t)made;
    return 0;
}

int cairn_adios_set_fortran_order(int64_t group)
{
    a1_group *found = a1_group_of(group, __func__);

    if (found)
        found->fortran = true;
    return adios_errno;
}

int adios_free_group(int64_t group)
{
    a1_group *found = a1_group_of(group, __func__), **link = &groups;

    if (!found)
        return adios_errno;
    if (found->open_files > 0)
        return a1_fail(err_invalid_group, "the group \"%s\" is open; call adios_close before %s",
                       found->name, __func__);
    while (*link != found)
        link = &(*link)->next;
    *link = found->next;
    free_group(found);
    return 0;
}
