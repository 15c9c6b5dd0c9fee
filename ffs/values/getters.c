#include "ffs/values/cursor.h"

#include "ffs/kind.h"
#include "ffs/number.h"

#include <float.h>

static cairn_status reach(const cairn_value *value, const char *path, cairn_value *found)
{
    CM_TRY(cairn_value_find(value, path, found));
    return found->rank == 0 && found->pointer ? cairn_value_follow(found, found) : CAIRN_OK;
}

static ffs_number number_at(const cairn_value *at)
{
    ffs_cell cell = {FFS_NUMBER, at->kind, .type = at->type, .digits = LDBL_MANT_DIG,
                     .size = at->type ? at->type->size : ffs_kind_bytes(at->kind)};

    return ffs_load_number(&cell, at->address, false);
}

/* What fits is what would fit in a field of that kind. */
static cairn_status read_number(const cairn_value *value, const char *path, cairn_kind kind,
                                void *out)
{
    char text[FFS_NUMBER_TEXT];
    cairn_value at;

    CM_TRY(reach(value, path, &at));
    if (at.rank > 0 || at.kind == CAIRN_STRING || at.kind == CAIRN_RECORD)
        return ffs_value_is_not(&at, "a number");
    if (ffs_store_number(kind, number_at(&at), out))
        return CAIRN_OK;
    return ffs_value_fail(CAIRN_WRONG_TYPE, &at, "is %s, which does not fit in %s",
                          ffs_number_text(at.kind, number_at(&at), text), cairn_kind_name(kind));
}

cairn_status cairn_value_integer(const cairn_value *value, const char *path, int64_t *integer)
{
    CM_NEED(value && integer);
    return read_number(value, path, CAIRN_INT64, integer);
}

cairn_status cairn_value_unsigned(const cairn_value *value, const char *path, uint64_t *integer)
{
    CM_NEED(value && integer);
    return read_number(value, path, CAIRN_UINT64, integer);
}

cairn_status cairn_value_real(const cairn_value *value, const char *path, double *real)
{
    CM_NEED(value && real);
    return read_number(value, path, CAIRN_FLOAT64, real);
}

cairn_status cairn_value_complex(const cairn_value *value, const char *path, double parts[2])
{
    CM_NEED(value && parts);
    return read_number(value, path, CAIRN_COMPLEX128, parts);
}

cairn_status cairn_value_length(const cairn_value *value, const char *path, size_t *length)
{
    CM_NEED(value && length);

    cairn_value at;

    CM_TRY(cairn_value_find(value, path, &at));
    if (at.rank == 0)
        return ffs_value_is_not(&at, "an array");
    *length = cairn_value_extent(&at, 0);
    return CAIRN_OK;
}

cairn_status cairn_value_text(const cairn_value *value, const char *path, const char **text,
                              size_t *size)
{
    CM_NEED(value && text && size);

    cairn_value at;

    CM_TRY(reach(value, path, &at));
    if (at.kind == CAIRN_STRING && at.rank == 0) {
        memcpy(text, at.address, sizeof *text);
        *size = *text ? strlen(*text) : 0;
        return CAIRN_OK;
    }
    if (at.kind != CAIRN_CHAR || at.rank > 1 || at.pointer)
        return ffs_value_is_not(&at, "text");
    *text = at.address ? at.address : "";
    *size = !at.address ? 0 : at.rank ? cairn_value_extent(&at, 0) : 1;
    if (at.rank == 0 || !at.inner.dimensions->length)
        *size = strnlen(*text, *size);
    while (*size > 0 && (*text)[*size - 1] == '\0')
        --*size;
    return CAIRN_OK;
}

cairn_status cairn_value_enumerator(const cairn_value *value, const char *path, const char **name)
{
    CM_NEED(value && name);

    char text[FFS_NUMBER_TEXT];
    cairn_value at;
    size_t count;

    CM_TRY(reach(value, path, &at));
    if (at.rank > 0 || at.kind != CAIRN_ENUM)
        return ffs_value_is_not(&at, "an enum");

    const cairn_enumerator *all = cairn_type_enumerators(at.type, &count);
    ffs_number number = number_at(&at);

    for (size_t i = 0; i < count; i++) {
        if ((uint64_t)all[i].value == ffs_integer_bits(number)) {
            *name = all[i].name;
            return CAIRN_OK;
        }
    }
    return ffs_value_fail(CAIRN_NOT_FOUND, &at, "is %s, which has no name in %s",
                          ffs_number_text(at.kind, number, text), cairn_type_name(at.type));
}
