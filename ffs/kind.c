#include "ffs/kind.h"

#include "cm/base/status.h"
#include "ffs/type.h"

typedef struct kind_info {
    const char *name;
    size_t size;
    size_t alignment;
    uint64_t maximum;
} kind_info;

#define AS(type) sizeof(type), _Alignof(type)

static const kind_info kinds[] = {
    [CAIRN_INT8] = {"int8", AS(int8_t), INT8_MAX},
    [CAIRN_INT16] = {"int16", AS(int16_t), INT16_MAX},
    [CAIRN_INT32] = {"int32", AS(int32_t), INT32_MAX},
    [CAIRN_INT64] = {"int64", AS(int64_t), INT64_MAX},
    [CAIRN_UINT8] = {"uint8", AS(uint8_t), UINT8_MAX},
    [CAIRN_UINT16] = {"uint16", AS(uint16_t), UINT16_MAX},
    [CAIRN_UINT32] = {"uint32", AS(uint32_t), UINT32_MAX},
    [CAIRN_UINT64] = {"uint64", AS(uint64_t), UINT64_MAX},
    [CAIRN_FLOAT32] = {"float32", AS(float), 0},
    [CAIRN_FLOAT64] = {"float64", AS(double), 0},
    [CAIRN_LONG_DOUBLE] = {"long double", AS(long double), 0},
    [CAIRN_COMPLEX64] = {"complex64", AS(float _Complex), 0},
    [CAIRN_COMPLEX128] = {"complex128", AS(double _Complex), 0},
    [CAIRN_STRING] = {"string", AS(char *), 0},
    [CAIRN_RECORD] = {"record", 0, 0, 0},
    [CAIRN_BOOL] = {"bool", AS(bool), 0},
    [CAIRN_CHAR] = {"char", AS(char), 0},
    [CAIRN_ENUM] = {"enum", 0, 0, 0},
};

/* Row 0 is empty, and stands for every unknown kind. */
static const kind_info *info(cairn_kind kind)
{
    return &kinds[(size_t)kind < CM_COUNT(kinds) ? kind : 0];
}

const char *cairn_kind_name(cairn_kind kind)
{
    return info(kind)->name;
}

size_t cairn_kind_size(cairn_kind kind)
{
    return kind >= CAIRN_STRING ? 0 : info(kind)->size;
}

size_t ffs_kind_bytes(cairn_kind kind)
{
    return info(kind)->size;
}

uint64_t ffs_kind_maximum(cairn_kind kind)
{
    return info(kind)->maximum;
}

size_t ffs_element_size(const cairn_field *field)
{
    return field->type ? field->type->size : info(field->kind)->size;
}

size_t ffs_element_alignment(const cairn_field *field)
{
    return field->type ? field->type->alignment : info(field->kind)->alignment;
}

size_t cairn_element_size(const cairn_field *field)
{
    return ffs_element_size(field);
}
