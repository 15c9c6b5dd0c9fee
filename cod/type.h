/* The types of the snippet language. */
#ifndef COD_TYPE_H
#define COD_TYPE_H

#include <cairn/types.h>

#define COD_MAX_OBJECT ((size_t)1 << 40) /* bytes; sums and small multiples cannot overflow */

typedef enum cod_form {
    COD_VOID,
    COD_NUMBER,
    COD_ARRAY,
    COD_RECORD,
    /* A pointer that a variable holds knows how many elements it reaches, and whether they may be
     * written. One that lies in memory has the layout of C's, and is one of the next two. */
    COD_POINTER,
    COD_REFERENCE, /* to one element, or NULL */
    COD_STRING,    /* to text that never changes, or NULL */
    COD_ATTRIBUTES,
    COD_UNTYPED, /* NULL, or what malloc gives: it takes the type that it is converted to */
} cod_form;

typedef struct cod_type cod_type;

typedef struct cod_member {
    const char *name;
    size_t offset;
    const cod_type *type;
    bool is_length;
    bool altered; /* the snippet may change this array, so a copy of the record cannot share it */
} cod_member;

struct cod_type {
    cod_form form;
    cairn_kind kind; /* of a number */
    size_t size;     /* 0 if it is not known while compiling */
    size_t alignment;
    bool has_pointers;

    const cod_type *element;
    bool read_only; /* through this pointer */
    size_t count;
    cod_member *length; /* in place of a count: a member of the record that holds the array */
    bool is_variable;   /* a local array, and not a member */
    bool indirect;      /* a pointer leads to the elements */

    const char *name;
    cod_member *members;
    size_t member_count;
    bool has_references;         /* at any depth of members and arrays */
    const cairn_type *described; /* NULL for a structure that the snippet defines */
};

extern const cod_type cod_void, cod_string, cod_attributes, cod_untyped, cod_text;

const cod_type *cod_number(cairn_kind kind);
/* How C spells a number of this kind. */
const char *cod_spelling(cairn_kind kind);

#define COD_INT cod_number(CAIRN_INT32)
#define COD_LONG cod_number(CAIRN_INT64)
#define COD_SIZE cod_number(CAIRN_UINT64)
#define COD_DOUBLE cod_number(CAIRN_FLOAT64)

static inline bool cod_is_real(const cod_type *type)
{
    return type->form == COD_NUMBER && type->kind >= CAIRN_FLOAT32 &&
           type->kind <= CAIRN_LONG_DOUBLE;
}

static inline bool cod_is_long_double(const cod_type *type)
{
    return type->form == COD_NUMBER && type->kind == CAIRN_LONG_DOUBLE;
}

static inline bool cod_is_integer(const cod_type *type)
{
    return type->form == COD_NUMBER && !cod_is_real(type);
}

static inline bool cod_is_aggregate(const cod_type *type)
{
    return type->form == COD_ARRAY || type->form == COD_RECORD;
}

static inline bool cod_is_character(const cod_type *type)
{
    return type->form == COD_NUMBER && type->kind == CAIRN_CHAR;
}

/* Of an integer type. */
int64_t cod_minimum(const cod_type *type);
uint64_t cod_maximum(const cod_type *type);
/* The value that C's conversion to an integer type gives, with its sign extended. */
uint64_t cod_wrap(const cod_type *type, uint64_t value);

/* C's integer promotions, and its usual arithmetic conversions. */
const cod_type *cod_promoted(const cod_type *type);
const cod_type *cod_common(const cod_type *a, const cod_type *b);

/* What an array's contiguous elements are, whatever its number of dimensions. */
const cod_type *cod_leaf(const cod_type *array);

/* Whether the member is the length of any dimension of the type. */
bool cod_sized_by(const cod_type *type, const cod_member *length);

bool cod_holds_references(const cod_type *type);

bool cod_same_type(const cod_type *a, const cod_type *b);

#endif
