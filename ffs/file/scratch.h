/* Memory for one record at a time. A zeroed scratch is empty. */
#ifndef FFS_FILE_SCRATCH_H
#define FFS_FILE_SCRATCH_H

#include <cairn/base.h>

typedef struct ffs_scratch {
    char *data; /* aligned for the decoder */
    size_t capacity;
} ffs_scratch;

/* Makes room for `size` bytes, and does not keep what was there. */
cairn_status ffs_scratch_fit(ffs_scratch *scratch, uint64_t size);
void ffs_scratch_clear(ffs_scratch *scratch);

#endif
