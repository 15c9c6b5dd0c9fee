#include "ffs/file/catalog.h"

#include "cm/base/status.h"

#include <search.h>

/* Keys are ids, and the tree's point to the first member of their types. */
_Static_assert(offsetof(cairn_type, id) == 0, "a type begins with its id");

static int compare_ids(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;

    return (first > second) - (first < second);
}

const cairn_type *ffs_catalog_find(ffs_catalog *catalog, uint64_t id)
{
    if (!catalog->recent || catalog->recent->id != id) {
        const cairn_type **found = tfind(&id, &catalog->tree, compare_ids);

        catalog->recent = found ? *found : NULL;
    }
    return catalog->recent;
}

cairn_status ffs_catalog_add(ffs_catalog *catalog, const cairn_type *type)
{
    if (!tsearch(type, &catalog->tree, compare_ids))
        return cm_fail_memory();
    ffs_type_hold(type);
    return CAIRN_OK;
}

static void release(void *type)
{
    cairn_type_release(type);
}

void ffs_catalog_remove(ffs_catalog *catalog, const cairn_type *type)
{
    tdelete(type, &catalog->tree, compare_ids);
    catalog->recent = NULL;
    release((void *)type);
}

void ffs_catalog_clear(ffs_catalog *catalog)
{
    tdestroy(catalog->tree, release);
    *catalog = (ffs_catalog){0};
}
