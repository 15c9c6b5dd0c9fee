/* What a record's pointers lead to. Such targets are numbered and shown one after another, so that
 * a graph takes linear space and a list of any length takes no stack. */
#ifndef TOOL_LINKS_H
#define TOOL_LINKS_H

#include <cairn/values.h>

typedef struct target {
    const void *address;
    cairn_kind kind;
    const cairn_type *type;
    size_t pointers; /* that lead to it */
    size_t number;
    bool surveyed, numbered;
    struct target *next;
} target;

/* Zeroed, it is ready for links_begin. */
typedef struct links {
    void *targets, *types; /* trees of tsearch */
    target *unsurveyed;
    target *shown, *last; /* in the list of those that have numbers, which the record leads */
} links;

/* Forgets the record before. The new one has the number 0. */
void links_begin(links *l, const cairn_value *record);
/* Counts the pointers that can be reached from one of its fields. Returns whether such a field
 * can ever lead to a target. */
bool links_survey(links *l, const cairn_value *field);
void links_free(links *l);

size_t links_pointers_to(links *l, const cairn_value *value);
/* Numbers a value the first time that it is asked about. */
size_t links_number(links *l, const cairn_value *value);
/* Gives each numbered value once, in order, and false after the last. */
bool links_next(links *l, cairn_value *value, size_t *number);

#endif
