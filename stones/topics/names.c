#include "stones/topics/names.h"

#include <cairn/topics.h>

#include <stdlib.h>
#include <string.h>

#define ONE "*"
#define REST "**"

typedef char name_part[CAIRN_MAX_TOPIC + 1];

/* Gives what follows the first part, or NULL. */
static const char *split(const char *name, name_part first)
{
    const char *end = strchrnul(name, '.');

    *(char *)mempcpy(first, name, (size_t)(end - name)) = '\0';
    return *end ? end + 1 : NULL;
}

static const char *find_fault(const char *part, bool is_last, bool is_pattern)
{
    for (const unsigned char *at = (const unsigned char *)part; *at; at++) {
        if (*at <= ' ' || *at == 127)
            return "it has a space or a control character";
    }
    if (!part[0])
        return "one of its parts, between dots, is empty";
    if (!strchr(part, '*'))
        return NULL;
    if (!is_pattern)
        return "* is only for patterns";
    if (strcmp(part, REST) == 0)
        return is_last ? NULL : "** may be only its last part";
    return strcmp(part, ONE) == 0 ? NULL : "* must be a whole part, between dots";
}

cairn_status names_check(const char *name, bool is_pattern)
{
    const char *noun = is_pattern ? "pattern" : "topic's name";
    name_part part;

    if (strnlen(name, sizeof part) == sizeof part)
        return cm_fail(CAIRN_LIMIT, "a %s has at most %d bytes", noun, CAIRN_MAX_TOPIC);
    for (const char *rest = name; rest;) {
        rest = split(rest, part);

        const char *fault = find_fault(part, !rest, is_pattern);

        if (fault)
            return cm_fail(CAIRN_INVALID, "\"%s\" cannot be a %s: %s", name, noun, fault);
    }
    return CAIRN_OK;
}

static void prune(name_tree *branch)
{
    while (branch->children.count == 0) {
        name_tree *parent = branch->parent;

        cm_map_free(&branch->children);
        if (!parent || !cm_list_empty(&branch->items))
            return;
        cm_map_remove_name(&parent->children, branch->part);
        free(branch);
        branch = parent;
    }
}

static name_tree *grow(name_tree *parent, const char *part)
{
    name_tree *child = cm_map_get_name(&parent->children, part);
    size_t size = strlen(part) + 1;

    if (child || !(child = malloc(sizeof *child + size)))
        return child;
    *child = (name_tree){parent, .part = memcpy(child + 1, part, size)};
    cm_list_init(&child->items);
    if (cm_map_put_name(&parent->children, child->part, child) == CAIRN_OK)
        return child;
    free(child);
    return NULL;
}

cairn_status names_add(name_tree *tree, const char *name, name_item *item)
{
    name_part part;

    while (name) {
        name = split(name, part);

        name_tree *child = grow(tree, part);

        if (!child) {
            prune(tree);
            return cm_fail_memory();
        }
        tree = child;
    }
    item->branch = tree;
    cm_list_append(&tree->items, &item->link);
    return CAIRN_OK;
}

void names_remove(name_item *item)
{
    if (!cm_listed(&item->link))
        return;
    cm_list_remove(&item->link);
    prune(item->branch);
}

static void visit_items(name_tree *branch, name_visitor *visit, void *arg)
{
    if (!branch)
        return;
    cm_list_each (at, &branch->items)
        visit(CM_OWNER(at, name_item, link), arg);
}

/* In these two, a NULL name says that the branch is the match. */

void names_matching_pattern(name_tree *names, const char *pattern, name_visitor *visit, void *arg)
{
    size_t cursor = 0;
    name_part part;

    if (!names || !pattern) {
        visit_items(names, visit, arg);
        return;
    }

    const char *rest = split(pattern, part);

    if (part[0] != '*')
        names_matching_pattern(cm_map_get_name(&names->children, part), rest, visit, arg);
    for (name_tree *child; part[0] == '*' && (child = cm_map_next(&names->children, &cursor));) {
        names_matching_pattern(child, rest, visit, arg);
        if (strcmp(part, REST) == 0)
            names_matching_pattern(child, REST, visit, arg);
    }
}

void patterns_matching_name(name_tree *patterns, const char *name, name_visitor *visit, void *arg)
{
    name_part part;

    if (!patterns || !name) {
        visit_items(patterns, visit, arg);
        return;
    }

    const char *rest = split(name, part);

    visit_items(cm_map_get_name(&patterns->children, REST), visit, arg);
    patterns_matching_name(cm_map_get_name(&patterns->children, ONE), rest, visit, arg);
    patterns_matching_name(cm_map_get_name(&patterns->children, part), rest, visit, arg);
}
