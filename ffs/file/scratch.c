#include "ffs/file/scratch.h"

#include "cm/base/status.h"
#include "ffs/codec.h"

#include <stdlib.h>

enum {
    GRAIN = 512,
    KEPT = 1 << 20, /* more than this is given back once records are small again */
};

cairn_status ffs_scratch_fit(ffs_scratch *scratch, uint64_t size)
{
    if (size < scratch->capacity && (scratch->capacity <= KEPT || size >= scratch->capacity / 4))
        return CAIRN_OK;
    ffs_scratch_clear(scratch);

    size_t capacity = (size + size / 8 + GRAIN) / GRAIN * GRAIN;

    scratch->data = size <= FFS_MAX_SIZE ? aligned_alloc(FFS_ALIGNMENT, capacity) : NULL;
    if (!scratch->data)
        return cm_fail(CAIRN_NO_MEMORY, "out of memory for a record of %ju bytes", (uintmax_t)size);
    scratch->capacity = capacity;
    return CAIRN_OK;
}

void ffs_scratch_clear(ffs_scratch *scratch)
{
    free(scratch->data);
    *scratch = (ffs_scratch){0};
}
