/* Finding, among many boxes, the few that meet another. Zeroed, a tree is not built. */
#ifndef FFS_BOX_TREE_H
#define FFS_BOX_TREE_H

#include "cm/base/array.h"
#include "ffs/box.h"

typedef struct ffs_box_tree {
    ffs_box *boxes;
    size_t count;
    size_t *order;  /* indexes of the boxes; each node has a range of these, and halves it */
    size_t *bounds; /* for each node, a start and a count that hold all its boxes */
} ffs_box_tree;

typedef CM_ARRAY(size_t) ffs_indexes;

/* Takes over `boxes`, from malloc, whatever the status. There is one at least, with a dimension at
 * least, and their numbers outlive the tree. */
cairn_status ffs_box_tree_build(ffs_box_tree *tree, ffs_box *boxes, size_t count);
/* Lists, in rising order, indexes among which are those of all the boxes that meet `wanted`. */
cairn_status ffs_box_tree_search(const ffs_box_tree *tree, ffs_box wanted, ffs_indexes *found);
/* The highest index of a box that holds the point, or SIZE_MAX if none does. */
size_t ffs_box_tree_last_holding(const ffs_box_tree *tree, const size_t *point);
void ffs_box_tree_free(ffs_box_tree *tree);

#endif
