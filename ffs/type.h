/* Types as the layers above see them, and their canonical description. */
#ifndef FFS_TYPE_H
#define FFS_TYPE_H

#include "ffs/plan.h"

#include <cairn/types.h>

#include <stdatomic.h>

enum {
    FFS_MAX_NAME = 255,     /* bytes in the name of a type or field */
    FFS_MAX_FIELDS = 65536, /* in one structure */
    FFS_MAX_DEPTH = 32,     /* levels of types within types, the outermost included */
    FFS_MAX_DESCRIPTION = 4 << 20,
};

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
    size_t alignment;
    size_t depth; /* 1 if it holds no other type */
    ffs_plan plan;
};

cairn_type *ffs_type_hold(const cairn_type *type);

/* Builds a type from a description that is not trusted. One from a later release, or from a machine
 * with another byte order or word size, is CAIRN_UNSUPPORTED; a malformed one is CAIRN_CORRUPT. */
cairn_status ffs_type_parse(ffs_span description, cairn_type **type);

#endif
