/* Types as the layers above see them, and their canonical description. */
#ifndef FFS_TYPE_H
#define FFS_TYPE_H

#include <cairn/types.h>

#include <stdatomic.h>

typedef struct ffs_span {
    const void *data;
    size_t size;
} ffs_span;

struct cairn_type {
    uint64_t id;
    size_t size;
    bool flat; /* it holds no pointer at any depth, so its bytes are its encoding */
    atomic_size_t references;
    const char *name;
    const cairn_field *fields;
    size_t field_count;
    ffs_span description; /* self-contained: nested types, byte order and word size are in it */
};

cairn_type *ffs_type_hold(const cairn_type *type);

/* Builds a type from a description that is not trusted. */
cairn_status ffs_type_parse(ffs_span description, cairn_type **type);

#endif
