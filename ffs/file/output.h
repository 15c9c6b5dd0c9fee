/* Appending to a file, all or nothing. */
#ifndef FFS_FILE_OUTPUT_H
#define FFS_FILE_OUTPUT_H

#include "cm/base/array.h"
#include "ffs/file/handle.h"

#include <sys/uio.h>

typedef struct ffs_output {
    ffs_handle file;
    uint64_t size;
    bool torn; /* a failed append left bytes past `size` that could not yet be removed */

    bool gathers; /* small appends wait in memory, and `size` counts them */
    CM_ARRAY(char) gathered;
    size_t waiting; /* appends that succeeded, and are not in the file */
} ffs_output;

/* Makes this the file's one writer until it closes. CAIRN_IN_USE if it has another. */
cairn_status ffs_output_lock(ffs_output *output);
void ffs_output_close(ffs_output *output);

/* Removes what follows the first `size` bytes, for good. */
cairn_status ffs_output_cut(ffs_output *output, uint64_t size);
/* Appends pieces, none of them empty, and uses up their table. */
cairn_status ffs_output_append(ffs_output *output, struct iovec *pieces, size_t count);
/* Writes the appends that wait, all or nothing. */
cairn_status ffs_output_flush(ffs_output *output);
cairn_status ffs_output_sync(ffs_output *output);

#endif
