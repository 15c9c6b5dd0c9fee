/* The types that a file describes, by id. A zeroed catalog is empty. */
#ifndef FFS_FILE_CATALOG_H
#define FFS_FILE_CATALOG_H

#include "ffs/type.h"

typedef struct ffs_catalog {
    void *tree; /* balanced, so that no choice of ids makes a file slow to read */
    const cairn_type *recent;
} ffs_catalog;

const cairn_type *ffs_catalog_find(ffs_catalog *catalog, uint64_t id);
/* Holds a type whose id is not yet in the catalog. */
cairn_status ffs_catalog_add(ffs_catalog *catalog, const cairn_type *type);
/* Takes back what ffs_catalog_add was given. */
void ffs_catalog_remove(ffs_catalog *catalog, const cairn_type *type);
void ffs_catalog_clear(ffs_catalog *catalog);

#endif
