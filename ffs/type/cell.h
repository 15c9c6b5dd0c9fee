/* How a field lies in memory. A field is a row of equal cells. A cell is a value, or a pointer that
 * leads to further cells: `double *m[2]`, of shape "[2]*[n]", is two arrays of numbers. */
#ifndef FFS_TYPE_CELL_H
#define FFS_TYPE_CELL_H

#include <cairn/types.h>

typedef enum ffs_form {
    FFS_NUMBER, /* also a char or an enum */
    FFS_BOOL,
    FFS_STRING,
    FFS_RECORD,
    FFS_POINTER, /* to one element, which others may point to as well, or NULL */
    FFS_ARRAY,   /* a pointer to the cells of a run of dimensions, which it owns */
} ffs_form;

typedef struct ffs_cell {
    ffs_form form;
    cairn_kind kind; /* of the field's elements */
    bool inert;      /* any bytes are a valid value: it holds no pointer and no bool */
    uint8_t digits;  /* in the significand of a long double */
    uint8_t rank;    /* of an array's run */
    size_t size;     /* on the type's own machine */
    const cairn_type *type;
    const struct ffs_cell *inner;      /* what a pointer or an array leads to */
    const cairn_dimension *dimensions; /* an array's run */
    const char *name;                  /* of the field */
} ffs_cell;

/* A field's fallback, as elements of this machine. */
typedef struct ffs_fallback {
    const void *values;
    size_t count; /* 0 if it has none */
    bool list;    /* these are the first elements, and not one value for them all */
} ffs_fallback;

typedef struct ffs_member {
    cairn_shape shape;
    size_t offset;
    size_t count;            /* of the cells that lie in the structure itself */
    const ffs_cell *cell;    /* one of those */
    const ffs_cell *element; /* the value at the end of its pointers */
    ffs_fallback fallback;
} ffs_member;

/* A product of sizes, which is SIZE_MAX if it overflows. */
static inline size_t ffs_times(size_t a, size_t b)
{
    size_t product;

    return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

#endif
