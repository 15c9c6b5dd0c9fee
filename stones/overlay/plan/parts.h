/* What a plan holds: all that its file and later calls have said, whether or not that is right. */
#ifndef STONES_PLAN_PARTS_H
#define STONES_PLAN_PARTS_H

#include "cm/base/spelling.h"
#include "stones/overlay/plan.h"

enum {
    PLAN_MAX_NAME = 63,
    PLAN_MAX_LINKS = 1 << 20,
    PLAN_MAX_INCLUDED = 64 << 20, /* bytes, of all the files that it names */
    PLAN_MAX_MISTAKES = 100,      /* that are reported */
};

/* A map whose keys are found in constant time. */
typedef struct plan_table {
    outline map;
    cm_map positions; /* from 1 */
} plan_table;

typedef struct plan_link {
    const char *from, *to;
    outline_place from_at, to_at;
    bool errors;
} plan_link;

typedef CM_ARRAY(plan_link) plan_links;

struct cairn_plan {
    cm_arena arena;
    const char *name;
    const char *directory; /* absolute */
    uint64_t basis;

    outline types, functions; /* lists of texts */
    CM_ARRAY(cairn_type *) added_types;
    outline settings;
    plan_table nodes; /* with the settings of each */
    /* Files have been read into these, and paths are absolute. */
    plan_table snippets, stones;
    plan_links links;
    outline slips;    /* a list of errors: the parts of the file that could not be understood */
    bool lacks_links; /* some of those were links */

    size_t included; /* bytes */
    bool pinned;     /* every stone that has an input names its node */
    cm_map sources;  /* by a text's name, an outline_place that shows it; they do not travel */
};

/* plan.c */

cairn_status plan_create(const char *name, const char *directory, cairn_plan **plan);
/* Its nodes, or "main" if it has none. */
const outline *plan_nodes(const cairn_plan *plan);
/* NULL if there is no memory. */
const char *plan_keep_text(cairn_plan *plan, const char *text, size_t size);
/* Lets messages show the lines of a text that is in the plan's memory, from `start` on. */
cairn_status plan_keep_source(cairn_plan *plan, const outline_place *start);
cairn_status plan_append(cairn_plan *plan, outline *list, const outline *item);

/* NULL if it has no such key. */
outline *plan_table_get(const plan_table *table, const char *key);
/* Adds an item, or replaces the one that has its key. What it points to must be the plan's. */
cairn_status plan_table_put(cairn_plan *plan, plan_table *table, const outline *item);
void plan_table_remove(plan_table *table, outline *item);

/* `what` is "stone" or "node". `at` may be NULL in both. */
cairn_status plan_check_name(const char *what, const char *name, const outline_place *at);
/* Sets the error that `map` has no such `what`, with a spelling if one is near. */
cm_guess plan_missing(const outline *map, const char *what, const char *name,
                      const outline_place *at);

/* files.c */

/* Gives the bytes of a file, with a NUL after them, to be freed. */
cairn_status plan_read_file(const char *path, size_t limit, char **text, size_t *size);
/* If `item` is {file: PATH}, it becomes that file's text. */
cairn_status plan_include(cairn_plan *plan, outline *item);
/* Makes a definition the plan's own, reads the files that it names, and makes its paths absolute.
 */
cairn_status plan_adopt(cairn_plan *plan, outline *definition);

/* code.c */

/* `owner` is the definition, or the action in it, that has `value` under one of its keys. */
typedef cairn_status plan_visitor(outline *owner, outline *value, void *arg);
cairn_status plan_each_value(outline *definition, recipe_value sort, plan_visitor *visit,
                             void *arg);
/* The snippet that `code` names, or else `code`. */
const outline *plan_code_of(const cairn_plan *plan, const outline *code);
/* A copy of a definition that is fit for a recipe: with its code in place, and no `node`. */
cairn_status plan_expand(const cairn_plan *plan, const outline *definition, cm_arena *arena,
                         outline *expanded);
/* Refuses C text whose lines YAML has joined. */
cairn_status plan_need_lines(const outline *text);

/* travel.c */

/* A part, other than stones and snippets, in which they differ, such as "links"; or NULL. */
const char *plan_frame_difference(const cairn_plan *a, const cairn_plan *b);

/* links.c */

/* Adds the links that a text such as "a -> b, c" stands for; if it fails, none. */
cairn_status plan_parse_links(cairn_plan *plan, const outline *text, plan_links *links);
bool plan_link_equal(const plan_link *a, const plan_link *b);

#endif
