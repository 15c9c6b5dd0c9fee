/* Trees of dotted names, or of patterns. A search visits only the branches that can match. */
#ifndef STONES_TOPICS_NAMES_H
#define STONES_TOPICS_NAMES_H

#include "cm/base/list.h"
#include "cm/base/map.h"

/* Zeroed, it is an empty tree. It needs no freeing once its items have been removed. */
typedef struct name_tree {
    struct name_tree *parent;
    const char *part;
    cm_map children;
    cm_list items;
} name_tree;

/* It lies in whatever has the name. Several may have the same. */
typedef struct name_item {
    cm_list link;
    name_tree *branch;
} name_item;

cairn_status names_check(const char *name, bool is_pattern);

/* The rest take names that have been checked. */
cairn_status names_add(name_tree *tree, const char *name, name_item *item);
/* One that is in no tree is ignored. */
void names_remove(name_item *item);

/* It must not change the tree. */
typedef void name_visitor(name_item *item, void *arg);
void names_matching_pattern(name_tree *names, const char *pattern, name_visitor *visit, void *arg);
void patterns_matching_name(name_tree *patterns, const char *name, name_visitor *visit, void *arg);

#endif
