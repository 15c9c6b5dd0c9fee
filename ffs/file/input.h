/* Reading a file that may be growing, through a small window. */
#ifndef FFS_FILE_INPUT_H
#define FFS_FILE_INPUT_H

#include "ffs/file/handle.h"

enum {
    FFS_WINDOW = 16 << 10
};

/* How a file ends. */
typedef struct ffs_tail {
    uint64_t size;
    uint64_t zeros_from; /* just past its last byte that is not 0 */
} ffs_tail;

typedef struct ffs_input {
    ffs_handle file;
    uint64_t start; /* of the window, in the file */
    size_t filled;
    size_t ahead;       /* how much the last refill asked for */
    uint64_t file_size; /* just before that refill */
    ffs_tail tail;      /* zeroed until it is found */
    char window[FFS_WINDOW];
} ffs_input;

/* Takes only a regular file, and leaves nothing to close if it fails. */
cairn_status ffs_input_open(ffs_input *input, int dir, const char *path);
/* The same for a file that is open, and that its owner closes. */
cairn_status ffs_input_share(ffs_input *input, const ffs_handle *file);

/* Returns CAIRN_END, and sets no error, if the file ends before the bytes do. */
cairn_status ffs_input_read(ffs_input *input, uint64_t offset, void *out, size_t size);

/* Fetches up to `size` bytes, which fit the window, in one call ahead of several reads. */
cairn_status ffs_input_expect(ffs_input *input, uint64_t offset, size_t size);

/* Whether the file had `end` bytes when the window was filled. Its size now would not do: since
 * then, a writer may have taken back an append that failed and made another in its place. */
bool ffs_input_reaches(const ffs_input *input, uint64_t end);

cairn_status ffs_input_find_tail(ffs_input *input);

/* Makes the next read go to the file, and forgets the tail. */
void ffs_input_forget(ffs_input *input);

#endif
