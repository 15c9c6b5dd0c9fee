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
    CAIRN_BOOL,
    CAIRN_CHAR, /* an array of these is shown as text */
    CAIRN_ENUM, /* an integer whose values have names */
} cairn_kind;

/* A name such as "float64", or NULL if `kind` is none of the above. */
CAIRN_API const char *cairn_kind_name(cairn_kind kind);
/* The bytes in one number of this kind, or 0 for CAIRN_STRING and the kinds after it. */
CAIRN_API size_t cairn_kind_size(cairn_kind kind);

/* A type never changes, and any number of threads may use it. */
typedef struct cairn_type cairn_type;

typedef struct cairn_field {
    const char *name;
    cairn_kind kind;
    size_t offset;
    size_t count;           /* makes it a fixed array of this many elements */
    const char *length;     /* makes it a pointer to as many elements as this integer field says */
    const cairn_type *type; /* of the elements, for CAIRN_RECORD and CAIRN_ENUM */
    const char *shape;      /* in place of `count` and `length`: "[rows][3]", "*", "[degree]*" */
    const char *type_name;  /* in place of `type`: a structure that the same call describes */
    const char *fallback;   /* its value, as text, where a sender has no such field */
} cairn_field;

/* Describes a structure of `size` bytes. The type copies what it needs from `fields`. */
CAIRN_API cairn_status cairn_type_create(const char *name, size_t size, const cairn_field *fields,
                                         size_t field_count, cairn_type **type);

typedef struct cairn_structure {
    const char *name;
    size_t size;
    const cairn_field *fields;
    size_t field_count;
} cairn_structure;

/* Describes structures that may point to each other, and sets one of `types` for each. */
CAIRN_API cairn_status cairn_types_create(const cairn_structure *structures, size_t count,
                                          cairn_type **types);

typedef struct cairn_enumerator {
    const char *name;
    int64_t value;
} cairn_enumerator;

/* Describes an enum that is stored as the integer `kind`. It is a type for fields, not records. */
CAIRN_API cairn_status cairn_enum_create(const char *name, cairn_kind kind,
                                         const cairn_enumerator *enumerators, size_t count,
                                         cairn_type **type);

/* Gives up the caller's reference. Whatever still uses the type keeps it alive. NULL is ignored. */
CAIRN_API void cairn_type_release(cairn_type *type);

/* A hash of the description: equal descriptions have equal ids in every process. */
CAIRN_API uint64_t cairn_type_id(const cairn_type *type);
CAIRN_API const char *cairn_type_name(const cairn_type *type);
CAIRN_API size_t cairn_type_size(const cairn_type *type);
/* CAIRN_RECORD, or the integer kind in which an enum is stored. */
CAIRN_API cairn_kind cairn_type_kind(const cairn_type *type);

/* What these give is valid as long as the type is. Each field's `type` is set if it has one. */
CAIRN_API const cairn_field *cairn_type_fields(const cairn_type *type, size_t *count);
/* NULL if there is none of that name. */
CAIRN_API const cairn_field *cairn_type_field(const cairn_type *type, const char *name);
CAIRN_API const cairn_enumerator *cairn_type_enumerators(const cairn_type *type, size_t *count);

typedef struct cairn_dimension {
    size_t count;              /* 0 unless it is fixed */
    const cairn_field *length; /* NULL if it is fixed */
    bool indirect;             /* a pointer leads to this dimension's elements */
} cairn_dimension;

typedef struct cairn_shape {
    size_t rank;
    const cairn_dimension *dimensions; /* the outermost first */
    bool pointer;                      /* each element is a pointer to one value, or NULL */
} cairn_shape;

/* The shape of one of the type's own fields, however it was given. */
CAIRN_API const cairn_shape *cairn_field_shape(const cairn_type *type, const cairn_field *field);
/* The bytes in one of a field's elements, whatever their kind. */
CAIRN_API size_t cairn_element_size(const cairn_field *field);

#ifdef __cplusplus
}
#endif
#endif
