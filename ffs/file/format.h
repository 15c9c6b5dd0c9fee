/* The bytes of a record file, which doc/record-files.md sets out: a file header, then frames.
 * Every size is under a checksum that is verified before the size is used. */
#ifndef FFS_FILE_FORMAT_H
#define FFS_FILE_FORMAT_H

#include "ffs/codec.h"
#include "ffs/file.h"

#include <endian.h>
#include <string.h>

enum {
    FFS_FILE_VERSION = 1,
    FFS_FILE_HEADER = 16,
    FFS_FRAME_HEADER = 32,
    FFS_MAX_PARTS = FFS_MAX_DETACHED + FFS_MAX_ATTACHMENTS,
    FFS_TABLE_ROW = 16,
    FFS_TABLE_CHECKSUM = 8,
    FFS_MAX_TABLE = FFS_MAX_PARTS * FFS_TABLE_ROW + FFS_TABLE_CHECKSUM,
    FFS_INDEX_SIGN = 12,
};

enum {
    FFS_FRAME_TYPE = 1,
    FFS_FRAME_RECORD = 2,
    FFS_FRAME_OPTIONAL = 128, /* a reader passes over unknown kinds from here up */
    FFS_FRAME_INDEX = 128,
    FFS_FRAME_SALT = 129,
};

enum {
    FFS_HAS_ATTRIBUTES = 1 /* a record's flag: its last attachment is its attribute list */
};

/* A run of bytes with a checksum of its own. */
typedef struct ffs_part {
    uint64_t size;
    uint64_t checksum;
} ffs_part;

/* In the file: the header, a table of the parts if there are any, the body, and the parts. */
typedef struct ffs_frame {
    uint8_t kind;
    uint8_t flags; /* a reader refuses those that it does not know */
    uint8_t array_count;
    uint8_t attachment_count;
    uint64_t type_id;              /* or the salt, in its own frame and in an index's */
    ffs_part body;                 /* a description or an encoding */
    ffs_part parts[FFS_MAX_PARTS]; /* detached arrays, then attachments */
} ffs_frame;

static inline void ffs_store(uint8_t *out, uint64_t number, size_t size)
{
    uint64_t little = htole64(number);

    memcpy(out, &little, size);
}

static inline uint64_t ffs_load(const uint8_t *in, size_t size)
{
    uint64_t little = 0;

    memcpy(&little, in, size);
    return le64toh(little);
}

ffs_part ffs_part_of(ffs_span bytes);

void ffs_file_header_pack(uint8_t out[FFS_FILE_HEADER]);
/* Checks the first `size` bytes of a file. CAIRN_END, with no error set, if they may be the start
 * of a header. */
cairn_status ffs_file_header_check(const uint8_t *in, size_t size, const char *path);

static inline size_t ffs_frame_part_count(const ffs_frame *frame)
{
    return (size_t)frame->array_count + frame->attachment_count;
}

size_t ffs_frame_table_size(const ffs_frame *frame);

/* Writes the header and the table, and returns their size. */
size_t ffs_frame_pack(const ffs_frame *frame, uint8_t *out);
/* These return false if the bytes are damaged. */
bool ffs_frame_unpack_header(const uint8_t in[FFS_FRAME_HEADER], ffs_frame *frame);
bool ffs_frame_unpack_table(const uint8_t *in, ffs_frame *frame);

/* The bytes with which every index frame of one file starts. */
void ffs_index_sign(uint8_t out[FFS_INDEX_SIGN], uint64_t salt);

#endif
