/* What the pointers of a graph may lead to. Within one graph's type, equal ids are known to mean
 * equal descriptions, so these calls are safe for types that a stranger described. */
#ifndef FFS_TYPE_TARGETS_H
#define FFS_TYPE_TARGETS_H

#include "ffs/type.h"

/* Tells elements of one kind apart. */
static inline uint64_t ffs_cell_key(const ffs_cell *element)
{
    return element->type ? element->type->id : (uint64_t)element->digits << 8 | element->size;
}

/* Orders elements by kind, and then by id; 0 if they are of one type. */
static inline int ffs_cell_order(const ffs_cell *a, const ffs_cell *b)
{
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    return (ffs_cell_key(a) > ffs_cell_key(b)) - (ffs_cell_key(a) < ffs_cell_key(b));
}

/* NULL if no pointer in `type` leads to such an element. */
const ffs_target *ffs_find_target(const cairn_type *type, const ffs_cell *element);

/* Whether an element like `wanted` starts `offset` bytes into an array of `cell`: as one of its
 * elements, or as a member that lies within one. */
bool ffs_cell_holds(const ffs_cell *cell, size_t offset, const ffs_cell *wanted);

/* The cell that a whole record is. */
static inline ffs_cell ffs_record_cell(const cairn_type *type)
{
    return (ffs_cell){FFS_RECORD,         CAIRN_RECORD, type->inert,
                      .size = type->size, .type = type, .name = type->name};
}

#endif
