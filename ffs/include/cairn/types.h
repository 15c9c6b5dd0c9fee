/* Types describe C structures, so that they can travel as events and be stored in record files. */
#ifndef CAIRN_TYPES_H
#define CAIRN_TYPES_H

#include <cairn/base.h>

#ifdef __cplusplus
extern "C" {
#endif

/* These values are stored in files and never change. */
typedef enum cairn_kind {
    CAIRN_INT8 = 1,
    CAIRN_INT16,
    CAIRN_INT32,
    CAIRN_INT64,
    CAIRN_UINT8,
    CAIRN_UINT16,
    CAIRN_UINT32,
    CAIRN_UINT64,
    CAIRN_FLOAT32,
    CAIRN_FLOAT64,
    CAIRN_LONG_DOUBLE,
    CAIRN_COMPLEX64,  /* float complex */
    CAIRN_COMPLEX128, /* double complex */
    CAIRN_STRING,     /* a char pointer to NUL-terminated text, or NULL */
    CAIRN_RECORD,     /* a structure of another type */
} cairn_kind;

/* A name such as "float64", or NULL if `kind` is none of the above. */
CAIRN_API const char *cairn_kind_name(cairn_kind kind);
/* The bytes in one number of this kind, or 0 if it is not a numeric kind. */
CAIRN_API size_t cairn_kind_size(cairn_kind kind);

/* A type never changes, and any number of threads may use it. */
typedef struct cairn_type cairn_type;

typedef struct cairn_field {
    const char *name;
    cairn_kind kind;
    size_t offset;
    size_t count;           /* makes it a fixed array of this many elements */
    const char *length;     /* makes it a pointer to as many elements as this integer field says */
    const cairn_type *type; /* of the elements, for CAIRN_RECORD */
} cairn_field;

/* Describes a structure of `size` bytes. The type copies what it needs from `fields`. */
CAIRN_API cairn_status cairn_type_create(const char *name, size_t size, const cairn_field *fields,
                                         size_t field_count, cairn_type **type);
/* Gives up the caller's reference. Whatever still uses the type keeps it alive. NULL is ignored. */
CAIRN_API void cairn_type_release(cairn_type *type);

/* A hash of the description: equal descriptions have equal ids in every process. */
CAIRN_API uint64_t cairn_type_id(const cairn_type *type);
CAIRN_API const char *cairn_type_name(const cairn_type *type);
CAIRN_API size_t cairn_type_size(const cairn_type *type);
/* The type's fields, valid as long as it is. */
CAIRN_API const cairn_field *cairn_type_fields(const cairn_type *type, size_t *count);

#ifdef __cplusplus
}
#endif
#endif
