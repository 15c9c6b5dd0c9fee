/* The index of a record file: a frame after each stretch of records, which says where they lie.
 * Each links to the frames 1, 2, 4... places back, so a search takes one step for each doubling of
 * the file, and a writer remembers only the frame that it will write next. */
#ifndef FFS_FILE_INDEX_H
#define FFS_FILE_INDEX_H

#include "ffs/file/format.h"

enum {
    FFS_STRETCH_RECORDS = 256,
    FFS_STRETCH_BYTES = 256 << 10, /* a stretch ends with the record that reaches this */
    FFS_INDEX_TYPES = 16,
    FFS_INDEX_LINKS = 64,
    FFS_INDEX_HEAD = 48,
    FFS_MAX_INDEX =
        FFS_INDEX_HEAD + 16 * FFS_INDEX_LINKS + 8 * FFS_INDEX_TYPES + 4 * FFS_STRETCH_RECORDS,
};

/* The first record at or after `offset` is record `number`. */
typedef struct ffs_place {
    uint64_t offset;
    uint64_t number;
} ffs_place;

/* Zeroed, it is a file's first, and lists nothing. */
typedef struct ffs_index {
    ffs_place place;      /* of its own frame */
    uint64_t ordinal;     /* how many come before it */
    uint64_t base;        /* the offset of its stretch's first record */
    uint64_t older_types; /* the offset of the last earlier index whose types were full, or 0 */
    size_t type_count, record_count;
    ffs_place links[FFS_INDEX_LINKS];     /* the oldest first; the last is the index before it */
    uint64_t types[FFS_INDEX_TYPES];      /* the offsets of the type frames since `older_types` */
    uint32_t starts[FFS_STRETCH_RECORDS]; /* from `base` */
} ffs_index;

static inline size_t ffs_index_link_count(const ffs_index *index)
{
    return (size_t)__builtin_popcountll(index->ordinal);
}

/* Whether it must be written before anything is added to a file of `size` bytes. */
static inline bool ffs_index_is_due(const ffs_index *index, uint64_t size)
{
    return index->record_count == FFS_STRETCH_RECORDS || index->type_count == FFS_INDEX_TYPES ||
           (index->record_count && size - index->base >= FFS_STRETCH_BYTES);
}

/* Lists a frame, if it is a type or a record. False if there is no room for it. */
bool ffs_index_add(ffs_index *index, uint8_t kind, uint64_t offset);
/* Turns an index that has been written into the next. */
void ffs_index_advance(ffs_index *index);

/* Writes the body, and returns its size. */
size_t ffs_index_pack(const ffs_index *index, uint8_t out[FFS_MAX_INDEX]);
/* False unless it is the body of an index that belongs at `offset`, and points only backwards. */
bool ffs_index_unpack(ffs_span body, uint64_t offset, ffs_index *index);

#endif
