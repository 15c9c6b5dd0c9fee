/* Types as the layers above see them, and their canonical description. */
#ifndef FFS_TYPE_H
#define FFS_TYPE_H

#include "ffs/codec/plan.h"
#include "ffs/type/cell.h"

#include <stdatomic.h>

enum {
    FFS_MAX_NAME = 255,        /* bytes in the name of a type, field or enumerator */
    FFS_MAX_FIELDS = 65536,    /* in one structure, and enumerators in one enum */
    FFS_MAX_DEPTH = 32,        /* levels of types within types, the outermost included */
    FFS_MAX_RANK = 8,          /* dimensions of one field */
    FFS_MAX_STRUCTURES = 4096, /* in one call of cairn_types_create */
    FFS_MAX_FAMILY = 256,      /* structures that all lead to each other */
    FFS_MAX_DESCRIPTION = 4 << 20,
};

typedef struct ffs_span {
    const void *data;
    size_t size;
} ffs_span;

/* The machine whose memory a type describes. */
typedef struct ffs_machine {
    bool swapped; /* its byte order is not ours */
    uint8_t word;
    uint8_t long_double_size, long_double_digits;
} ffs_machine;

/* A kind of element that pointers lead to. */
typedef struct ffs_target {
    const ffs_cell *cell;
    bool encloses; /* another target may lie within it */
} ffs_target;

struct cairn_type {
    uint64_t id;
    size_t size;
    bool flat;    /* it holds no pointer at any depth, so its bytes are its encoding */
    bool inert;   /* it is flat and holds no bool, so any bytes are a record */
    bool planned; /* `plan` covers it, and the codec need not walk its members */
    bool graph;   /* at some depth it holds a pointer to one value, or a type that holds itself */
    bool owns;    /* a string or an array hangs from the structure, or from one within it */
    bool cyclic;  /* it leads to itself */
    bool foreign; /* it is not laid out as this machine would lay it out */
    ffs_machine machine;
    cairn_kind kind;
    ffs_plan plan;
    const char *name;
    ffs_span description; /* self-contained: nested types, byte order and word size are in it */
    size_t alignment;
    size_t depth; /* 1 if it holds no other type */
    struct ffs_family *family;
    const cairn_type *native;

    const cairn_field *fields;
    size_t field_count;
    const ffs_member *members; /* one for each field */
    const cairn_field **by_name, **by_offset;
    const ffs_member **active; /* those that are not inert, and then NULL */
    const ffs_target *targets; /* of every pointer at any depth, in the order of ffs_cell_order */
    size_t target_count;

    const cairn_enumerator *enumerators;
    size_t enumerator_count;
    const cairn_enumerator **enumerators_by_name;
};

cairn_type *ffs_type_hold(const cairn_type *type);

/* Builds a type from a description that is not trusted. One from a later release is
 * CAIRN_UNSUPPORTED; a malformed one is CAIRN_CORRUPT. One from another kind of machine gives a
 * foreign type, whose records only a converter can read: see ffs/convert.h. */
cairn_status ffs_type_parse(ffs_span description, cairn_type **type);

static inline const ffs_member *ffs_member_of(const cairn_type *type, const cairn_field *field)
{
    return &type->members[field - type->fields];
}

static inline bool ffs_cell_is_flat(const ffs_cell *cell)
{
    return cell->form <= FFS_BOOL || (cell->form == FFS_RECORD && cell->type->flat);
}

/* NULL if the enum has none of that name. */
const cairn_enumerator *ffs_enumerator_named(const cairn_type *type, const char *name);

#endif
