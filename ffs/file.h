/* What stores and channel logs need of record files: attachments, positions, and reading a file
 * while it grows. An attachment is a run of bytes beside a record, with a checksum of its own. */
#ifndef FFS_FILE_H
#define FFS_FILE_H

#include "ffs/type.h"

#include <cairn/records.h>

enum {
    FFS_MAX_ATTACHMENTS = 64 /* of which attributes take one */
};

/* Appends a record with attachments. When it returns, the kernel has the bytes. If it fails, the
 * file is as it was, and the call may be repeated; a full disk or quota is CAIRN_LIMIT. */
cairn_status ffs_file_append(cairn_record_writer *writer, const cairn_type *type,
                             const void *record, const cairn_attributes *attributes,
                             const ffs_span *attachments, size_t count);
uint64_t ffs_file_size(const cairn_record_writer *writer);
/* From now on small records wait in memory, to be written many at once; flush before closing.
 * Once writing has failed, those that waited are not in the file, and the writer can only be
 * abandoned. */
void ffs_file_gather(cairn_record_writer *writer);
size_t ffs_file_waiting(const cairn_record_writer *writer);
cairn_status ffs_file_flush(cairn_record_writer *writer);
/* Frees the writer without syncing. */
void ffs_file_abandon(cairn_record_writer *writer);

/* Opens `path` relative to the directory `dir`, which may be AT_FDCWD. */
cairn_status ffs_file_open_at(int dir, const char *path, cairn_record_reader **opened);

/* For a process with more readers than descriptors: gives up the reader's, and takes one again.
 * `dir` is what it was opened with. Resuming a reader that is not resting does nothing. */
void ffs_file_rest(cairn_record_reader *reader);
cairn_status ffs_file_resume(cairn_record_reader *reader, int dir);

/* These describe the record that cairn_record_read last gave. It reads no attachment, but gives
 * a record only if the file is long enough to hold them all. After CAIRN_END it may be called
 * again, and then sees what has been appended since. */
/* Whether it was converted from another kind of machine. Its attachments were not. */
bool ffs_file_is_foreign(const cairn_record_reader *reader);
size_t ffs_file_attachment_count(const cairn_record_reader *reader);
size_t ffs_file_attachment_size(const cairn_record_reader *reader, size_t index);
/* Reads a whole attachment into `out`, and verifies it. CAIRN_END if a power cut zeroed it. */
cairn_status ffs_file_read_attachment(cairn_record_reader *reader, size_t index, void *out);

#endif
