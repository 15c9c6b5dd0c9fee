/* The short way for the commonest types, whose pointers are all strings and arrays with one length.
 * A plan lists where the pointers and bools of a structure lie, so that the encoder and the decoder
 * visit nothing else. Both follow it in order, depth first. So an encoding needs no offsets, and
 * two pointers in it cannot be made to share a target. doc/encoding.md has the format. */
#ifndef FFS_CODEC_PLAN_H
#define FFS_CODEC_PLAN_H

#include <cairn/types.h>

#include <string.h>

/* Of a structure, an array or an encoding. Two such sizes and some padding add without overflow. */
#define FFS_MAX_SIZE (SIZE_MAX / 2 - 64)

enum {
    FFS_WORD = 8, /* each piece of an encoding is padded with zeros to a multiple of this */
};

/* What an encoding holds in place of an array's pointer. In place of a string's, it holds the
 * string's size with its NUL, or 0 for NULL. */
enum {
    FFS_ARRAY_FOLLOWS = 0,
    FFS_ARRAY_DETACHED = 1,
};

typedef enum ffs_slot_form {
    FFS_SLOT_STRING,
    FFS_SLOT_ARRAY,    /* a pointer to as many elements as another field says */
    FFS_SLOT_EMBEDDED, /* `count` elements that hold pointers, within the structure itself */
    FFS_SLOT_BOOLS,    /* `count` elements that hold bools but no pointer, likewise */
} ffs_slot_form;

typedef struct ffs_plan ffs_plan;

typedef struct ffs_slot {
    ffs_slot_form form;
    uint8_t length_size;
    uint8_t wide;   /* see ffs_wide */
    bool numbers;   /* the elements are numbers */
    bool is_signed; /* the length is */
    bool pointers;  /* the elements hold some */
    size_t offset;
    size_t length_offset;
    size_t count; /* for an array, the most there can be; a negative length reads as more */
    size_t element_size;
    const ffs_plan *elements; /* NULL if they hold no pointer and no bool */
    const char *name;         /* NULL for one string of an array of them */
} ffs_slot;

struct ffs_plan {
    const ffs_slot *slots;
    const ffs_slot *end;
};

/* The plan of a lone bool, which has no slots. */
extern const ffs_plan ffs_bool_plan;

/* Sets `planned` and `plan`, if a plan can cover the type. */
cairn_status ffs_plan_build(cairn_type *type);

static inline size_t ffs_padded(size_t size)
{
    return (size + FFS_WORD - 1) & ~(size_t)(FFS_WORD - 1);
}

/* FFS_WORD if an array of such elements starts at a multiple of two words, and else 0. It goes by
 * size, which every machine agrees on, and which also covers _Alignas(16). */
static inline uint8_t ffs_wide(size_t element_size)
{
    return element_size % (2 * FFS_WORD) == 0 ? FFS_WORD : 0;
}

/* Any byte but 0 is true. Valid bools are not written to. */
static inline void ffs_tidy_bools(char *first, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if ((uint8_t)first[i] > 1)
            first[i] = 1;
    }
}

/* The bits of an array's length field, taken as unsigned. */
static inline uint64_t ffs_slot_length(const ffs_slot *slot, const char *record)
{
    const char *at = record + slot->length_offset;
    uint64_t bits64;
    uint32_t bits32;
    uint16_t bits16;

    if (slot->length_size == sizeof bits64)
        return memcpy(&bits64, at, sizeof bits64), bits64;
    if (slot->length_size == sizeof bits32)
        return memcpy(&bits32, at, sizeof bits32), bits32;
    if (slot->length_size == sizeof bits16)
        return memcpy(&bits16, at, sizeof bits16), bits16;
    return (uint8_t)*at;
}

#endif
