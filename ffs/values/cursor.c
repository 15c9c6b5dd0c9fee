#include "ffs/values/cursor.h"

#include "cm/base/spelling.h"
#include "ffs/kind.h"
#include "ffs/number.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A value remembers the last steps of its path, in a ring. */
#define STEPS CM_COUNT(((cairn_value *)0)->inner.steps)

static void take_step(cairn_value *value, const char *name, size_t index)
{
    size_t slot = value->inner.depth++ % STEPS;

    value->inner.steps[slot].name = name;
    value->inner.steps[slot].index = index;
}

void ffs_value_error(const cairn_value *value, const char *format, ...)
{
    size_t depth = value->inner.depth, first = depth > STEPS ? depth - STEPS : 0;
    char path[STEPS * 50], rest[CM_ERROR_MAX / 2];
    char *end = stpcpy(path, first > 0 ? "..." : "");
    va_list arguments;

    for (size_t i = first; i < depth; i++) {
        const char *name = value->inner.steps[i % STEPS].name;

        end += name ? sprintf(end, "%s%.48s", i > first ? "." : "", name)
                    : sprintf(end, "[%zu]", value->inner.steps[i % STEPS].index);
    }
    va_start(arguments, format);
    vsnprintf(rest, sizeof rest, format, arguments);
    va_end(arguments);
    cm_set_error("%s %s", path, rest);
}

void ffs_value_mismatch(const cairn_value *value, const char *wanted)
{
    const char *form = value->rank ? "an array of " : value->pointer ? "a pointer to " : "";

    ffs_value_error(value, "is %s%s, not %s", form,
                    value->type ? cairn_type_name(value->type) : cairn_kind_name(value->kind),
                    wanted);
}

static const void *pointer_at(const void *address)
{
    const void *pointer;

    memcpy(&pointer, address, sizeof pointer);
    return pointer;
}

/* `slot` is where the value lies in what holds it. */
static void settle(cairn_value *value, const void *slot)
{
    bool indirect = value->rank ? value->inner.dimensions->indirect : value->pointer;

    value->address = indirect ? pointer_at(slot) : slot;
}

cairn_value cairn_value_of(const cairn_type *type, const void *record)
{
    cairn_value value = {.kind = CAIRN_RECORD, .type = type, .address = record};

    take_step(&value, type ? cairn_type_name(type) : "", 0);
    return value;
}

size_t cairn_value_extent(const cairn_value *value, size_t dimension)
{
    if (!value || dimension >= value->rank)
        return 0;

    const cairn_dimension *along = &value->inner.dimensions[dimension];

    if (!along->length)
        return along->count;

    ffs_number length = ffs_load_integer(
        along->length->kind, (const char *)value->inner.structure + along->length->offset, false);

    return length.negative ? 0 : (size_t)length.magnitude;
}

static size_t stride_of(const cairn_value *array)
{
    size_t count = 1, d = 1;

    for (; d < array->rank && !array->inner.dimensions[d].indirect; d++)
        count *= cairn_value_extent(array, d);
    if (d < array->rank || array->pointer)
        return count * sizeof(void *);
    return count * (array->type ? cairn_type_size(array->type) : ffs_kind_bytes(array->kind));
}

cairn_status cairn_value_element(const cairn_value *value, size_t index, cairn_value *element)
{
    CM_NEED(value && element);
    if (value->rank == 0)
        return ffs_value_is_not(value, "an array");

    size_t length = cairn_value_extent(value, 0), stride = stride_of(value);

    if (index >= length)
        return ffs_value_fail(CAIRN_NOT_FOUND, value, "has no element %zu; its length is %zu",
                              index, length);
    if (!value->address && stride > 0)
        return ffs_value_fail(CAIRN_NOT_FOUND, value, "is NULL");
    *element = *value;
    element->rank--;
    element->inner.dimensions++;
    take_step(element, NULL, index);
    if (element->address && stride > 0)
        settle(element, (const char *)element->address + index * stride);
    return CAIRN_OK;
}

cairn_status cairn_value_follow(const cairn_value *value, cairn_value *target)
{
    CM_NEED(value && target);
    if (value->rank > 0 || !value->pointer)
        return ffs_value_is_not(value, "a pointer");
    if (!value->address)
        return ffs_value_fail(CAIRN_NOT_FOUND, value, "is NULL");
    *target = *value;
    target->pointer = false;
    return CAIRN_OK;
}

static cairn_status need_structure(const cairn_value *value)
{
    if (value->rank > 0 || value->kind != CAIRN_RECORD)
        return ffs_value_is_not(value, "a structure");
    if (!value->type)
        return cm_fail(CAIRN_INVALID, "cairn_value_of was given no type");
    if (value->type->foreign)
        return ffs_value_fail(CAIRN_UNSUPPORTED, value,
                              "is laid out for another kind of machine; convert it first");
    return value->address ? CAIRN_OK : ffs_value_fail(CAIRN_NOT_FOUND, value, "is NULL");
}

static void enter_field(cairn_value *value, const cairn_field *field)
{
    const cairn_shape *shape = cairn_field_shape(value->type, field);

    value->inner.structure = value->address;
    value->inner.dimensions = shape->dimensions;
    value->kind = field->kind;
    value->type = field->type;
    value->rank = shape->rank;
    value->pointer = shape->pointer;
    take_step(value, field->name, 0);
    settle(value, (const char *)value->address + field->offset);
}

cairn_status cairn_value_field(const cairn_value *value, size_t index, cairn_value *field)
{
    CM_NEED(value && field);
    CM_TRY(need_structure(value));

    size_t count;
    const cairn_field *fields = cairn_type_fields(value->type, &count);

    if (index >= count)
        return ffs_value_fail(CAIRN_NOT_FOUND, value, "has no field %zu; it has %zu", index, count);
    *field = *value;
    enter_field(field, &fields[index]);
    return CAIRN_OK;
}

static cairn_status refuse_field(const cairn_value *value, const char *name)
{
    size_t count;
    const cairn_field *fields = cairn_type_fields(value->type, &count);
    cm_guess guess = {.typed = name};
    char hint[96];

    for (size_t i = 0; i < count; i++)
        cm_guess_consider(&guess, fields[i].name, strlen(fields[i].name));
    return ffs_value_fail(CAIRN_NOT_FOUND, value, "has no field \"%s\"%s", name,
                          cm_guess_hint(&guess, hint));
}

static cairn_status step_to_part(cairn_value *value, const char **path)
{
    bool imaginary = strcmp(*path, "im") == 0;

    if (!imaginary && strcmp(*path, "re") != 0)
        return ffs_value_fail(CAIRN_NOT_FOUND, value, "has only the parts \"re\" and \"im\"");
    if (!value->address)
        return ffs_value_fail(CAIRN_NOT_FOUND, value, "is NULL");
    value->kind = value->kind == CAIRN_COMPLEX64 ? CAIRN_FLOAT32 : CAIRN_FLOAT64;
    value->pointer = false;
    value->address = (const char *)value->address + imaginary * ffs_kind_bytes(value->kind);
    take_step(value, imaginary ? "im" : "re", 0);
    *path += 2;
    return CAIRN_OK;
}

/* A name may itself hold dots and brackets, so all that is left of the path is tried first. */
static cairn_status step_by_name(cairn_value *value, const char **path)
{
    char name[FFS_MAX_NAME + 2];
    size_t length = strnlen(*path, sizeof name);

    if (value->rank == 0 && (value->kind == CAIRN_COMPLEX64 || value->kind == CAIRN_COMPLEX128))
        return step_to_part(value, path);
    CM_TRY(need_structure(value));

    const cairn_field *field = length < sizeof name ? cairn_type_field(value->type, *path) : NULL;

    if (!field) {
        for (length = 0; !strchr(".[", (*path)[length]) && strncmp(*path + length, "->", 2) != 0;)
            length++;
        snprintf(name, sizeof name, "%.*s", (int)CM_MIN(length, sizeof name - 1), *path);
        if (!(field = cairn_type_field(value->type, name)))
            return refuse_field(value, name);
    }
    *path += length;
    enter_field(value, field);
    return CAIRN_OK;
}

static cairn_status step_by_index(cairn_value *value, const char **path)
{
    const char *digits = *path + 1;
    size_t length = strspn(digits, "0123456789");

    if (length == 0 || digits[length] != ']')
        return ffs_value_fail(CAIRN_INVALID, value, "is followed by \"%.40s\", and not by an index",
                              *path);
    *path = digits + length + 1;
    return cairn_value_element(value, strtoul(digits, NULL, 10), value);
}

cairn_status cairn_value_find(const cairn_value *value, const char *path, cairn_value *found)
{
    CM_NEED(value && found);

    cairn_value at = *value;

    for (const char *rest = path; rest && *rest;) {
        size_t mark = rest == path ? 0 : *rest == '.' ? 1 : strncmp(rest, "->", 2) == 0 ? 2 : 0;
        bool is_index = *rest == '[' && (rest > path || at.rank > 0 || at.kind != CAIRN_RECORD);

        if (!is_index && rest > path && mark == 0)
            return ffs_value_fail(CAIRN_INVALID, &at, "is followed by \"%.40s\" with no dot", rest);
        rest += mark;
        CM_TRY(is_index ? step_by_index(&at, &rest) : step_by_name(&at, &rest));
    }
    *found = at;
    return CAIRN_OK;
}
