#include "cod/type.h"

#include "cm/base/status.h"

_Static_assert(sizeof(long) == 8 && sizeof(void *) == 8, "snippets take long to have 64 bits");

#define NUMBERS(X)                                                                                 \
    X(CAIRN_BOOL, unsigned char)                                                                   \
    X(CAIRN_CHAR, signed char)                                                                     \
    X(CAIRN_INT8, signed char)                                                                     \
    X(CAIRN_INT16, short)                                                                          \
    X(CAIRN_INT32, int)                                                                            \
    X(CAIRN_INT64, long)                                                                           \
    X(CAIRN_UINT8, unsigned char)                                                                  \
    X(CAIRN_UINT16, unsigned short)                                                                \
    X(CAIRN_UINT32, unsigned)                                                                      \
    X(CAIRN_UINT64, unsigned long)                                                                 \
    X(CAIRN_FLOAT32, float)                                                                        \
    X(CAIRN_FLOAT64, double)                                                                       \
    X(CAIRN_LONG_DOUBLE, long double)

#define AS_TYPE(kind, c) [kind] = {COD_NUMBER, kind, sizeof(c), _Alignof(c), .name = #c},
#define AS_ADDRESS .size = sizeof(void *), .alignment = _Alignof(void *), .has_pointers = true

static const cod_type numbers[] = {NUMBERS(AS_TYPE)};

const cod_type cod_void = {COD_VOID, .name = "void"};
const cod_type cod_string = {COD_STRING, AS_ADDRESS, .element = &numbers[CAIRN_CHAR],
                             .read_only = true};
const cod_type cod_text = {COD_POINTER, AS_ADDRESS, .element = &numbers[CAIRN_CHAR]};
const cod_type cod_attributes = {COD_ATTRIBUTES, AS_ADDRESS, .name = "attr_list"};
const cod_type cod_untyped = {COD_UNTYPED, AS_ADDRESS, .name = "void *"};

const cod_type *cod_number(cairn_kind kind)
{
    return &numbers[kind];
}

const char *cod_spelling(cairn_kind kind)
{
    return numbers[kind].name;
}

static bool is_signed(const cod_type *type)
{
    return type->kind <= CAIRN_INT64 || type->kind == CAIRN_CHAR;
}

uint64_t cod_maximum(const cod_type *type)
{
    return type->kind == CAIRN_BOOL ? 1 : UINT64_MAX >> (64 - 8 * type->size + is_signed(type));
}

int64_t cod_minimum(const cod_type *type)
{
    return is_signed(type) ? -(int64_t)cod_maximum(type) - 1 : 0;
}

uint64_t cod_wrap(const cod_type *type, uint64_t value)
{
    size_t spare = 64 - 8 * type->size;

    if (type->kind == CAIRN_BOOL)
        return value != 0;
    return is_signed(type) ? (uint64_t)((int64_t)(value << spare) >> spare)
                           : value << spare >> spare;
}

const cod_type *cod_promoted(const cod_type *type)
{
    return type->size < sizeof(int) ? COD_INT : type;
}

const cod_type *cod_common(const cod_type *a, const cod_type *b)
{
    a = cod_promoted(a);
    b = cod_promoted(b);
    if (cod_is_real(a) || cod_is_real(b) || a->size == b->size)
        return cod_number(CM_MAX(a->kind, b->kind));
    return a->size > b->size ? a : b;
}

const cod_type *cod_leaf(const cod_type *array)
{
    const cod_type *leaf = array->element;

    while (leaf->form == COD_ARRAY && !leaf->indirect)
        leaf = leaf->element;
    return leaf;
}

bool cod_sized_by(const cod_type *type, const cod_member *length)
{
    return type->form == COD_ARRAY &&
           (type->length == length || cod_sized_by(type->element, length));
}

bool cod_holds_references(const cod_type *type)
{
    while (type->form == COD_ARRAY)
        type = type->element;
    return type->form == COD_REFERENCE || type->has_references;
}

static cairn_kind stored_as(const cod_type *number)
{
    return number->kind == CAIRN_CHAR ? CAIRN_INT8 : number->kind;
}

bool cod_same_type(const cod_type *a, const cod_type *b)
{
    if (a == b || a->form != b->form)
        return a == b;
    if (a->form == COD_NUMBER)
        return stored_as(a) == stored_as(b);
    if (a->form == COD_RECORD)
        return a->described && b->described &&
               cairn_type_id(a->described) == cairn_type_id(b->described);
    return a->count == b->count && a->length == b->length && a->indirect == b->indirect &&
           cod_same_type(a->element, b->element);
}
