/* Layouts: which blocks a rank has put. A layout is a run of entries. Values and attributes travel
 * as runs of the same entries, each with its data inside. Logs store these bytes as they are. */
#ifndef FLEXPATH_LAYOUT_H
#define FLEXPATH_LAYOUT_H

#include "cm/base/array.h"
#include "cm/buffer.h"
#include "ffs/box.h"

#include <cairn/arrays.h>

#include <string.h>

enum {
    FP_ALIGNMENT = 16, /* of entries, and of the data of blocks */
    FP_MAX_NAME = 4095,
    FP_MAX_RANKS = 1 << 24,
};

#define FP_MAX_VALUE ((size_t)1 << 30) /* bytes in a string or an attribute */

typedef CM_ARRAY(char) fp_bytes;
typedef CM_ARRAY(uint64_t) fp_words;

typedef struct fp_entry {
    uint32_t size; /* of the entry, with all that follows */
    uint8_t form, kind, ndims, flags;
    uint64_t offset;  /* of a block in its part's chunks; or of a value's data in its entry */
    uint64_t bytes;   /* of that data */
    uint64_t written; /* 0 for the part's own step; or else one more than the step that put it */
    size_t numbers[]; /* shape, start and count; then the name, and its NUL */
} fp_entry;

enum {
    /* A flag. The block is put as if it were alone along the first dimension, and a subscriber's
     * catalog rewrites its shape and start there. */
    FP_JOINED = 1 << 0,
    /* A flag. The entry says what block was put, and has none of its data. */
    FP_DISCARDED = 1 << 1,
    /* A flag. It was put as CAIRN_BOOL, and its kind is CAIRN_UINT8. */
    FP_BOOLS = 1 << 2,
    /* A flag. The block has been moved to this part from that of another rank, whose number follows
     * its name, in 16 bytes. After that number, a stager puts how many such ranks there are. */
    FP_RELAYED = 1 << 3,
    /* A form. It travels and is stored as an attribute is, and holds a type's description. */
    FP_TYPE = 0x80,
    /* A form, in notices only. It stands for entries that are left out: `bytes` and `offset` are
     * the index and the place that the next one has in its part's layout. */
    FP_GAP = 0x81,
};

/* The last bytes of an entry of kind CAIRN_RECORD. */
typedef struct fp_typing {
    uint64_t id;
    uint64_t element; /* the type's size; or, if that is not flat, the size of the one encoding */
} fp_typing;

_Static_assert(sizeof(size_t) == sizeof(uint64_t), "sizes cross the wire as they lie");

/* In a notice, it comes before each rank's layout. */
typedef struct fp_layout_lead {
    uint64_t rank, size;
} fp_layout_lead;

static inline const size_t *fp_entry_shape(const fp_entry *entry)
{
    return entry->numbers;
}

static inline ffs_box fp_entry_box(const fp_entry *entry)
{
    size_t ndims = entry->ndims;

    return (ffs_box){ndims, entry->numbers + ndims, entry->numbers + 2 * ndims};
}

static inline const char *fp_entry_name(const fp_entry *entry)
{
    return (const char *)(entry->numbers + 3 * (size_t)entry->ndims);
}

static inline bool fp_entry_is_array(const fp_entry *entry)
{
    return entry->form == CAIRN_GLOBAL_ARRAY || entry->form == CAIRN_RANK_ARRAY;
}

/* Whether it has data in its part's chunks. */
static inline bool fp_entry_is_block(const fp_entry *entry)
{
    return fp_entry_is_array(entry) && !(entry->flags & FP_DISCARDED);
}

static inline cairn_kind fp_entry_kind_as_put(const fp_entry *entry)
{
    return entry->kind == CAIRN_UINT8 && (entry->flags & FP_BOOLS) ? CAIRN_BOOL : entry->kind;
}

static inline const fp_typing *fp_entry_typing(const fp_entry *entry)
{
    return (const fp_typing *)(const void *)((const char *)entry + entry->size) - 1;
}

static inline const int32_t *fp_entry_relay(const fp_entry *entry)
{
    size_t tail = FP_ALIGNMENT + (entry->kind == CAIRN_RECORD ? sizeof(fp_typing) : 0);

    return (const int32_t *)(const void *)((const char *)entry + entry->size - tail);
}

/* The rank that put a block which is in the part of `rank`. */
static inline int fp_entry_writer(const fp_entry *entry, int rank)
{
    return entry->flags & FP_RELAYED ? *fp_entry_relay(entry) : rank;
}

/* How many ranks the publisher that put it has, or 0 if it does not say. */
static inline uint32_t fp_entry_writers(const fp_entry *entry)
{
    return entry->flags & FP_RELAYED ? CM_MIN((uint32_t)fp_entry_relay(entry)[1], FP_MAX_RANKS) : 0;
}

/* The bytes in one element of an array. */
static inline size_t fp_entry_element(const fp_entry *entry)
{
    return entry->kind == CAIRN_RECORD ? fp_entry_typing(entry)->element
                                       : cairn_kind_size(entry->kind);
}

static inline const void *fp_entry_value(const fp_entry *entry)
{
    return (const char *)entry + entry->offset;
}

/* Walks entries that we made or have checked. Start with `*at` at 0; NULL after the last. */
static inline const fp_entry *fp_next_entry(const char *entries, size_t size, size_t *at)
{
    const fp_entry *entry = *at < size ? (const fp_entry *)(const void *)(entries + *at) : NULL;

    *at += entry ? entry->size : 0;
    return entry;
}

/* What a user says of a variable. `shape`, `start` and `count` are NULL for zeros. */
typedef struct fp_description {
    const char *name;
    cairn_form form;
    cairn_kind kind;
    size_t ndims;
    const size_t *shape, *start, *count;
    uint8_t flags;
    const cairn_type *type; /* for CAIRN_RECORD, */
    size_t element;         /* with this as in fp_typing */
} fp_description;

/* The name of the FP_TYPE entry for a type. Returns `out`. */
const char *fp_type_entry_name(uint64_t id, char out[24]);

static inline cairn_status fp_check_ndims(const char *name, size_t ndims)
{
    if (ndims > FFS_MAX_DIMS)
        return cm_fail(CAIRN_LIMIT, "\"%s\" has %zu dimensions, over the limit of %d", name, ndims,
                       FFS_MAX_DIMS);
    return CAIRN_OK;
}

/* Writes an entry just past the end of `entries`, with `value` inside it unless that is NULL. The
 * caller adds its size to the count if it is to stay. */
cairn_status fp_entry_compose(fp_bytes *entries, const fp_description *variable, const void *value,
                              size_t bytes, fp_entry **entry);

/* Checks entries that are not trusted, and that nobody else can write to. */
cairn_status fp_entries_check(const char *entries, size_t size, bool with_values);

/* Whether two entries can belong to one variable. */
bool fp_entries_agree(const fp_entry *a, const fp_entry *b);
/* Whether a block in a catalog is like one that a part has as `stored`, wherever their data is. */
bool fp_entry_is_stored_as(const fp_entry *entry, const fp_entry *stored);
/* Writes text such as "a float64 array of shape [4, 8]", and returns `out`. */
const char *fp_entry_text(const fp_entry *entry, char out[192]);

cairn_status fp_append(fp_bytes *bytes, const void *data, size_t size);

/* Finds `size` bytes at `offset` in slices that are laid end to end. They lie in one slice. */
bool fp_locate(const cm_slice *slices, size_t count, uint64_t offset, uint64_t size,
               cm_slice *found);

cairn_status fp_append_words(fp_words *words, const uint64_t *data, size_t count);

#endif
