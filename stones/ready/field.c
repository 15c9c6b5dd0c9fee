#include "stones/ready/field.h"

#include "ffs/kind.h"

#include <cairn/values.h>

#include <float.h>
#include <math.h>

_Static_assert(LDBL_MANT_DIG >= 64, "a long double holds every integer");

/* In a record of zeros, a path leads only to what lies in the structure itself. */
static cairn_status locate(const cairn_type *type, const char *zeros, field *found)
{
    cairn_value value = cairn_value_of(type, zeros);

    CM_TRY(cairn_value_find(&value, found->path, &value));

    bool characters = value.kind == CAIRN_CHAR && value.rank == 1;

    found->offset = (uintptr_t)value.address - (uintptr_t)zeros;
    if (value.pointer || (value.rank && !characters) || found->offset >= type->size ||
        value.kind == CAIRN_RECORD || ffs_kind_is_complex(value.kind))
        return cm_fail(CAIRN_INVALID, "\"%s\" of \"%s\" is not one number, enum or string",
                       found->path, type->name);
    found->kind = value.kind == CAIRN_ENUM                  ? value.type->kind
                  : value.kind == CAIRN_CHAR && !characters ? CAIRN_INT8
                                                            : value.kind;
    found->size = characters ? cairn_value_extent(&value, 0) : ffs_kind_bytes(found->kind);
    return CAIRN_OK;
}

cairn_status field_find(const cairn_type *type, const char *path, const outline_place *at,
                        field *found)
{
    if (!*path)
        return outline_fail(at, "the name of a field of \"%s\" is missing", type->name);

    char *zeros = calloc(1, type->size);

    if (!zeros)
        return cm_fail_memory();
    found->path = path;

    cairn_status status = locate(type, zeros, found);

    free(zeros);
    return status == CAIRN_OK ? CAIRN_OK : outline_fail(at, "%s", cairn_last_error());
}

cairn_status field_find_number(const cairn_type *type, const outline *item, field *found)
{
    const char *path = "";

    CM_TRY(outline_text(item, &path));
    CM_TRY(field_find(type, path, &item->at, found));
    if (field_is_text(found))
        return outline_fail(&item->at, "\"%s\" is a string, and a number is needed", path);
    return CAIRN_OK;
}

ffs_number field_number(const field *self, const void *record)
{
    const char *at = (const char *)record + self->offset;

    if (field_is_real(self))
        return (ffs_number){.real = field_real(self, record)};
    if (self->kind == CAIRN_BOOL)
        return ffs_integer(CAIRN_UINT8, *at != 0);
    return ffs_load_integer(self->kind, at, false);
}

long double field_real(const field *self, const void *record)
{
    const void *at = (const char *)record + self->offset;

    if (self->kind == CAIRN_FLOAT64)
        return *(const double *)at;
    if (self->kind == CAIRN_FLOAT32)
        return *(const float *)at;
    if (self->kind == CAIRN_LONG_DOUBLE)
        return *(const long double *)at;

    ffs_number whole = field_number(self, record);

    return whole.negative ? -(long double)whole.magnitude : (long double)whole.magnitude;
}

ffs_span field_text(const field *self, const void *record)
{
    const char *at = (const char *)record + self->offset;

    if (self->kind == CAIRN_CHAR)
        return (ffs_span){at, strnlen(at, self->size)};
    at = *(const char *const *)at;
    return (ffs_span){at, at ? strlen(at) : 0};
}

cairn_status field_set_number(const field *self, void *record, ffs_number number)
{
    char text[FFS_NUMBER_TEXT];

    if (ffs_store_number(self->kind, number, (char *)record + self->offset))
        return CAIRN_OK;
    return cm_fail(CAIRN_WRONG_TYPE, "%s does not fit the field \"%s\" (%s)",
                   ffs_number_text(CAIRN_FLOAT64, number, text), self->path,
                   cairn_kind_name(self->kind));
}

cairn_status field_set_text(const field *self, void *record, const char *text)
{
    char *at = (char *)record + self->offset;

    if (self->kind == CAIRN_STRING) {
        *(const char **)at = text;
        return CAIRN_OK;
    }

    size_t length = text ? strlen(text) : 0;

    if (length > self->size)
        return cm_fail(CAIRN_WRONG_TYPE, "\"%.64s\" does not fit the field \"%s\" (char[%zu])",
                       text, self->path, self->size);
    memcpy(memset(at, 0, self->size), text ? text : "", length);
    return CAIRN_OK;
}

/* Half the distance between a double's neighbours, were it to have only `digits` binary digits. */
static int64_t doubt_of(double seconds, int digits)
{
    const uint64_t exponent = UINT64_C(0x7ff) << (DBL_MANT_DIG - 1);
    uint64_t bits;
    double power;

    memcpy(&bits, &seconds, sizeof bits);
    bits &= exponent;
    memcpy(&power, &bits, sizeof power);
    return (int64_t)(power * (1e9 / (double)(INT64_C(1) << digits)) + 0.75);
}

cairn_status field_instant(const field *self, const void *record, instant *read)
{
    long double seconds = field_real(self, record);

    if (!islessequal(fabsl(seconds), FARTHEST_TIME))
        return cm_fail(CAIRN_LIMIT, "\"%s\" is %Lg, and a time is from %g to %g seconds",
                       self->path, seconds, -FARTHEST_TIME, FARTHEST_TIME);
    read->time = llrintl(seconds * 1e9L);
    read->doubt = self->kind == CAIRN_FLOAT64   ? doubt_of((double)seconds, DBL_MANT_DIG)
                  : self->kind == CAIRN_FLOAT32 ? doubt_of((double)seconds, FLT_MANT_DIG)
                                                : 0;
    return CAIRN_OK;
}

cairn_status span_read(const outline *item, int64_t *span)
{
    double seconds = 0;

    if (!item)
        return CAIRN_OK;
    CM_TRY(outline_seconds(item, &seconds));
    if (!(seconds == 0 || (seconds >= 0.999e-9 && seconds <= LONGEST_SPAN)))
        return outline_fail(&item->at, "a span of time is from 1e-9 to %g seconds", LONGEST_SPAN);

    /* A double has too few digits to tell the nanoseconds of a span of weeks. */
    int64_t grain = seconds < 1e6 ? 1 : 1000;

    *span = llrintl(seconds * 1e9L / grain) * grain;
    return CAIRN_OK;
}
