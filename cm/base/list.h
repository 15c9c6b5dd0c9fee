/* Intrusive, circular, doubly linked lists. A zeroed link is in no list. */
#ifndef CM_LIST_H
#define CM_LIST_H

#include <stdbool.h>
#include <stddef.h>

typedef struct cm_list {
    struct cm_list *next, *prev;
} cm_list;

#define CM_OWNER(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* The body may remove `at`, and no other link. */
// NOLINTBEGIN(bugprone-macro-parentheses): `at` is declared here
#define cm_list_each(at, list)                                                                     \
    for (cm_list *at = (list)->next, *at##_next = at->next; at != (list);                          \
         at = at##_next, at##_next = at->next)

// NOLINTEND(bugprone-macro-parentheses)

static inline void cm_list_init(cm_list *list)
{
    list->next = list->prev = list;
}

static inline bool cm_list_empty(const cm_list *list)
{
    return list->next == list;
}

static inline bool cm_listed(const cm_list *link)
{
    return link->next != NULL;
}

/* Puts `link` before `list`: at its end if that is the head. */
static inline void cm_list_append(cm_list *list, cm_list *link)
{
    link->prev = list->prev;
    link->next = list;
    list->prev->next = link;
    list->prev = link;
}

/* Does nothing if `link` is in no list. */
static inline void cm_list_remove(cm_list *link)
{
    if (!link->next)
        return;
    link->prev->next = link->next;
    link->next->prev = link->prev;
    link->next = link->prev = NULL;
}

/* Removes the first link; NULL if there is none. */
static inline cm_list *cm_list_pop(cm_list *list)
{
    cm_list *first = list->next;

    if (first == list)
        return NULL;
    list->next = first->next;
    first->next->prev = list;
    first->next = first->prev = NULL;
    return first;
}

#endif
