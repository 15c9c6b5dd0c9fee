/* A converter's plan: one rule for each pair of element types that meet under one field name. */
#ifndef FFS_CONVERT_RULE_H
#define FFS_CONVERT_RULE_H

#include "cm/base/arena.h"
#include "cm/base/array.h"
#include "cm/base/map.h"
#include "ffs/convert/loops.h"
#include "ffs/type.h"

/* What cannot fail is done as moves, with one tight loop for each sort. */
typedef enum ffs_move_sort {
    FFS_MOVE_16,
    FFS_MOVE_8,
    FFS_MOVE_INT32_TO_64,
    FFS_MOVE_4,
    FFS_MOVE_FLOAT_TO_DOUBLE,
    FFS_MOVE_1,
    FFS_MOVE_SORTS
} ffs_move_sort;

typedef struct ffs_move {
    size_t from, to;
} ffs_move;

typedef struct ffs_moves {
    const ffs_move *first;
    const ffs_move *ends[FFS_MOVE_SORTS];
} ffs_moves;

/* A record's steps are in this order, so that each array finds its lengths in place. */
typedef enum ffs_action {
    FFS_STEP_CELLS,  /* both fields lie in their structures, and have as many cells */
    FFS_STEP_LENGTH, /* `to` is a length that the sender lacks, and `from` an array that gives it */
    FFS_STEP_ARRAY,  /* any other pair of fields */
} ffs_action;

typedef struct ffs_step {
    ffs_action action;
    bool text;              /* the last dimension of one field, or both, is a text */
    size_t dimension;       /* of `from`, for a length; its rank if that is a string's length */
    const ffs_member *from; /* NULL if the sender has no such field */
    const ffs_member *to;
    const struct ffs_rule *rule; /* for their elements */
} ffs_step;

/* What a value that is named by either side becomes in the receiver's enum. */
typedef struct ffs_renaming {
    uint64_t from, to;
    bool known;       /* the receiver has a value for it */
    const char *name; /* the sender's, if it has one */
} ffs_renaming;

typedef struct ffs_rule {
    ffs_moves moves;
    const ffs_step *steps;
    size_t step_count;
    const ffs_cell *from; /* NULL for making an element from nothing */
    const ffs_cell *to;
    bool same;    /* the sender's element, and all that it points to, can stand as the receiver's */
    bool tracked; /* the sender's pointers may lead to such elements */
    size_t alignment; /* of `to` */
    ffs_loop *loop;
    const ffs_renaming *renamings; /* in order of `from` */
    size_t renaming_count;
    bool keeps_unnamed; /* a value that neither enum names keeps its number */
    struct ffs_rule *same_key;
} ffs_rule;

typedef struct ffs_rules {
    const cairn_type *from, *to;
    ffs_cell from_cell, to_cell;
    const ffs_rule *root;
    cm_arena memory;
    cm_map by_types;
    CM_ARRAY(ffs_rule *) records; /* their rules, in the order in which they were met */
} ffs_rules;

/* `rules` is zeroed but for `from` and `to`. Free it afterwards, whatever the status. */
cairn_status ffs_rules_build(ffs_rules *rules);
void ffs_rules_free(ffs_rules *rules);

/* rules.c. Errors read on from the name of a field. */
cairn_status ffs_rule_for(ffs_rules *rules, const ffs_cell *from, const ffs_cell *to,
                          const ffs_rule **found);
void *ffs_rules_take(ffs_rules *rules, size_t count, size_t size);

static inline const char *ffs_cell_type_name(const ffs_cell *element)
{
    return element->type ? element->type->name : cairn_kind_name(element->kind);
}

/* match.c: gives a rule for records its steps and moves. */
cairn_status ffs_match_fields(ffs_rules *rules, ffs_rule *rule);

/* moves.c: turns those of the steps that can be moves into moves. */
cairn_status ffs_extract_moves(ffs_rules *rules, ffs_rule *rule, ffs_step *steps, size_t *count);

/* values.c: for a rule whose elements are numbers, bools, chars or enums. */
cairn_status ffs_plan_values(ffs_rules *rules, ffs_rule *rule);

#endif
