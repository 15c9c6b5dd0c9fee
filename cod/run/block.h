/* The memory of dynamic arrays.
 *
 * Nothing is freed during a call, so no pointer ever dangles. An array that the snippet may change
 * always has at least as many elements as its lengths say, and a length is stored only once that is
 * so. The array lies in a block, or else in a graph that was copied whole. */
#ifndef COD_BLOCK_H
#define COD_BLOCK_H

#include "cod/run/machine.h"

enum {
    COD_BYTES_PER_ENTRY = 64, /* of a map or a tree, about */
    COD_MAX_COPY_DEPTH = 100, /* of records within the arrays of records */
};

typedef struct cod_block {
    struct cod_block *earlier; /* of those that malloc has given */
    bool from_malloc;          /* so it is not for a variable to reuse */
    bool taken;     /* by an array, after which malloc's block is copied like any other */
    uint32_t ahead; /* bytes to make ready beyond the next that are needed */

    size_t widest; /* the most bytes that a pointer into it can reach */
    size_t capacity;
    size_t unused;
    size_t
        ready; /* bytes of whole elements, zeros past the length; generated code reads this too */
    char data[];
} cod_block;

_Static_assert(sizeof(cod_block) % CM_ARENA_ALIGNMENT == 0, "elements are aligned");

/* The lengths of a record's arrays, one of which may be about to change. */
typedef struct cod_lengths {
    const char *record;
    const cod_member *changing;
    long value;
} cod_lengths;

static inline cod_block *cod_block_of(char *data)
{
    return data ? (cod_block *)data - 1 : NULL;
}

/* SIZE_MAX if it overflows, which no budget allows. */
static inline size_t cod_product(size_t a, size_t b)
{
    size_t result;

    return __builtin_mul_overflow(a, b, &result) ? SIZE_MAX : result;
}

static inline size_t cod_with_header(size_t bytes)
{
    return bytes > SIZE_MAX / 2 ? bytes : sizeof(cod_block) + bytes;
}

/* Its first `size` bytes are a copy of `from`, and are all that is ready. */
cod_block *cod_new_block(cod_machine *m, size_t capacity, const char *from, size_t size);
/* NULL unless these are all the bytes that one call of malloc gave, and no array has them yet. */
cod_block *cod_take_allocation(cod_machine *m, const char *data, size_t bytes);

/* How many contiguous elements the array has. */
size_t cod_element_count(cod_machine *m, const cod_type *array, const cod_lengths *lengths);

#endif
