/* Turns a description that is not trusted back into a call of cairn_type_create. Each byte is
 * handled once for each type that encloses it, so the work is linear in the size. */
#include "cm/base/status.h"
#include "ffs/description.h"

#include <limits.h>
#include <stdlib.h>

#define malformed(...) cm_fail(CAIRN_CORRUPT, __VA_ARGS__)

typedef struct parser {
    const char *at;
    const char *end;
    size_t depth;
    const char *name;
    cairn_type **nested;
    size_t nested_count;
    cairn_field *fields;
} parser;

static cairn_status parse(ffs_span description, size_t depth, cairn_type **type);

static size_t left(const parser *p)
{
    return (size_t)(p->end - p->at);
}

static cairn_status take_number(parser *p, size_t *number)
{
    *number = 0;
    for (size_t shift = 0; shift < sizeof *number * CHAR_BIT; shift += 7) {
        if (!left(p))
            return malformed("it ends early");

        uint8_t byte = (uint8_t)*p->at++;

        *number |= (size_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return CAIRN_OK;
    }
    return malformed("a number in it is too long");
}

/* Takes the number of things that follow, each of which has `least` bytes or more. */
static cairn_status take_count(parser *p, size_t least, size_t *count)
{
    CM_TRY(take_number(p, count));
    return *count <= left(p) / least ? CAIRN_OK : malformed("it ends early");
}

static cairn_status take_name(parser *p, const char **name)
{
    for (*name = p->at; left(p); p->at++) {
        if (*p->at == '\0') {
            p->at++;
            return CAIRN_OK;
        }
        if ((uint8_t)*p->at < ' ')
            return malformed("a name in it has a control character");
    }
    return malformed("it ends early");
}

static cairn_status take_heading(parser *p)
{
    size_t version, order, word;

    CM_TRY(take_number(p, &version));
    if (version == 0)
        return malformed("it has no version");
    if (version > FFS_DESCRIPTION_VERSION)
        return cm_fail(CAIRN_UNSUPPORTED,
                       "a type's description has version %zu, which needs a newer Cairn", version);
    CM_TRY(take_number(p, &order));
    CM_TRY(take_number(p, &word));
    CM_TRY(take_name(p, &p->name));
    if (order != FFS_LITTLE_ENDIAN && order != FFS_BIG_ENDIAN)
        return malformed("it has the unknown byte order %zu", order);
    if (order != FFS_BYTE_ORDER)
        return cm_fail(CAIRN_UNSUPPORTED,
                       "type '%s' is from a %s-endian machine, and this one has the other byte "
                       "order",
                       p->name, order == FFS_BIG_ENDIAN ? "big" : "little");
    if (word != sizeof(void *))
        return cm_fail(CAIRN_UNSUPPORTED,
                       "type '%s' is from a machine with a word size of %zu bytes, and this one's "
                       "is %zu",
                       p->name, word, sizeof(void *));
    return CAIRN_OK;
}

static cairn_status take_nested(parser *p)
{
    size_t count, size;

    CM_TRY(take_count(p, 8, &count));
    p->nested = calloc(count + 1, sizeof *p->nested);
    if (!p->nested)
        return cm_fail_memory();
    for (size_t i = 0; i < count; i++) {
        CM_TRY(take_count(p, 1, &size));
        CM_TRY(parse((ffs_span){p->at, size}, p->depth + 1, &p->nested[i]));
        p->nested_count++;
        p->at += size;
        if (i > 0 && p->nested[i - 1]->id >= p->nested[i]->id)
            return malformed("its nested types are out of order");
    }
    return CAIRN_OK;
}

static cairn_status too_new(const parser *p, const cairn_field *field, const char *what,
                            size_t code)
{
    return cm_fail(CAIRN_UNSUPPORTED,
                   "type '%s': field '%s' has the %s %zu, which needs a newer Cairn", p->name,
                   field->name, what, code);
}

static cairn_status take_kind(parser *p, cairn_field *field)
{
    size_t kind, index, size, digits;

    CM_TRY(take_number(p, &kind));
    if (kind > CAIRN_RECORD)
        return too_new(p, field, "kind", kind);
    field->kind = (cairn_kind)kind;
    if (kind == CAIRN_RECORD) {
        CM_TRY(take_number(p, &index));
        if (index >= p->nested_count)
            return malformed("the type of field '%s' is missing", field->name);
        field->type = p->nested[index];
    } else if (kind == CAIRN_LONG_DOUBLE) {
        CM_TRY(take_number(p, &size));
        CM_TRY(take_number(p, &digits));
        if (size != sizeof(long double) || digits != LDBL_MANT_DIG)
            return cm_fail(CAIRN_UNSUPPORTED,
                           "type '%s': field '%s' is a long double of %zu binary digits in %zu "
                           "bytes, and this machine's has %d in %zu",
                           p->name, field->name, digits, size, LDBL_MANT_DIG, sizeof(long double));
    }
    return CAIRN_OK;
}

static cairn_status take_field(parser *p, cairn_field *field)
{
    size_t shape;

    CM_TRY(take_name(p, &field->name));
    CM_TRY(take_number(p, &field->offset));
    CM_TRY(take_kind(p, field));
    CM_TRY(take_number(p, &shape));
    switch (shape) {
    case FFS_SINGLE:
        return CAIRN_OK;
    case FFS_FIXED:
        return take_number(p, &field->count);
    case FFS_DYNAMIC:
        return take_name(p, &field->length);
    default:
        return too_new(p, field, "shape", shape);
    }
}

static cairn_status take_type(parser *p, cairn_type **type)
{
    size_t size, count;

    if (p->depth > FFS_MAX_DEPTH)
        return malformed("it nests types more than %d deep", FFS_MAX_DEPTH);
    CM_TRY(take_heading(p));
    CM_TRY(take_number(p, &size));
    CM_TRY(take_nested(p));
    CM_TRY(take_count(p, 5, &count));
    p->fields = calloc(count + 1, sizeof *p->fields);
    if (!p->fields)
        return cm_fail_memory();
    for (size_t i = 0; i < count; i++)
        CM_TRY(take_field(p, &p->fields[i]));

    cairn_status status = cairn_type_create(p->name, size, p->fields, count, type);

    return status == CAIRN_OK || status == CAIRN_NO_MEMORY ? status : CAIRN_CORRUPT;
}

static cairn_status parse(ffs_span description, size_t depth, cairn_type **type)
{
    const char *start = description.data;
    parser p = {.at = start, .end = start + description.size, .depth = depth};
    cairn_status status = take_type(&p, type);

    for (size_t i = 0; i < p.nested_count; i++)
        cairn_type_release(p.nested[i]);
    free(p.nested);
    free(p.fields);

    /* This refuses spare bytes, unused types and numbers that are padded or too large. */
    if (status == CAIRN_OK && !ffs_same_description(description, (*type)->description)) {
        cairn_type_release(*type);
        *type = NULL;
        return malformed("it is not in canonical form");
    }
    return status;
}

/* Works on a copy, in case the bytes lie in memory that their sender can still write. */
static cairn_status parse_copy(ffs_span description, cairn_type **type)
{
    if (description.size == 0 || description.size > FFS_MAX_DESCRIPTION)
        return malformed("it has %zu bytes, and must have from 1 to %d", description.size,
                         FFS_MAX_DESCRIPTION);

    void *copy = malloc(description.size);

    if (!copy)
        return cm_fail_memory();
    memcpy(copy, description.data, description.size);

    cairn_status status = parse((ffs_span){copy, description.size}, 1, type);

    free(copy);
    return status;
}

cairn_status ffs_type_parse(ffs_span description, cairn_type **type)
{
    *type = NULL;

    cairn_status status = parse_copy(description, type);

    if (status == CAIRN_CORRUPT)
        return malformed("a type's description is malformed: %s", cairn_last_error());
    return status;
}
