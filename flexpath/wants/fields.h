/* How a record lies in a step: each field is a variable, and a structure's fields have its name
 * and a dot before theirs. */
#ifndef FLEXPATH_FIELDS_H
#define FLEXPATH_FIELDS_H

#include "cm/base/arena.h"
#include "cm/base/array.h"
#include "ffs/type.h"

#include <cairn/wants.h>

/* What the records that a subscriber has been given in its current step point to. */
typedef struct fp_fields {
    cm_arena arena;
    CM_ARRAY(cairn_view *) views;
} fp_fields;

/* With the node's lock held. */
void fp_fields_finish_step(fp_fields *fields);
void fp_fields_free(fp_fields *fields);

/* Whether a member is a structure whose own fields are variables. */
static inline bool fp_is_nested(const ffs_member *member)
{
    return member->element->kind == CAIRN_RECORD && member->shape.rank == 0 &&
           !member->shape.pointer;
}

/* CAIRN_WRONG_TYPE, naming the field, if a step cannot carry such a record. */
cairn_status fp_check_carried(const cairn_type *type);

/* Visits the variables of a type that has passed that check. `offset` is that of the structure
 * that has the member. */
typedef cairn_status fp_field_visitor(void *arg, const char *name, const ffs_member *member,
                                      size_t offset);
cairn_status fp_each_field(const cairn_type *type, fp_field_visitor *visit, void *arg);

#endif
