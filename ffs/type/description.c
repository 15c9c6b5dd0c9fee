#include "ffs/type/description.h"

#include "ffs/hash.h"
#include "ffs/type/build.h"

#include <stdlib.h>

/* A first pass, with no `out`, finds the size. */
typedef struct describer {
    const cairn_type **nested; /* the types outside the family that the fields name, by id */
    size_t nested_count;
    char *out;
    uint64_t size;
} describer;

bool ffs_same_description(ffs_span a, ffs_span b)
{
    return a.size == b.size && (a.data == b.data || memcmp(a.data, b.data, a.size) == 0);
}

cairn_status ffs_check_same_type(const cairn_type *a, const cairn_type *b)
{
    if (ffs_same_description(a->description, b->description))
        return CAIRN_OK;
    return cm_fail(CAIRN_INVALID, "types '%s' and '%s' differ but have one id; rename one", a->name,
                   b->name);
}

static int compare_ids(const void *a, const void *b)
{
    uint64_t first = (*(const cairn_type *const *)a)->id;
    uint64_t second = (*(const cairn_type *const *)b)->id;

    return (first > second) - (first < second);
}

static cairn_status list_nested(describer *d, const cairn_type *type)
{
    size_t count = 0;

    d->nested_count = 0;
    for (size_t i = 0; i < type->field_count; i++) {
        if (type->fields[i].type && type->fields[i].type->family != type->family)
            d->nested[count++] = type->fields[i].type;
    }
    qsort(d->nested, count, sizeof *d->nested, compare_ids);
    for (size_t i = 0; i < count; i++) {
        const cairn_type *last = d->nested_count ? d->nested[d->nested_count - 1] : NULL;
        const cairn_type *next = d->nested[i];

        if (last && last->id == next->id)
            CM_TRY(ffs_check_same_type(last, next));
        else
            d->nested[d->nested_count++] = next;
    }
    return CAIRN_OK;
}

static size_t nested_index(const describer *d, const cairn_type *type)
{
    const cairn_type **found = bsearch(&type, d->nested, d->nested_count, sizeof type, compare_ids);

    return (size_t)(found - d->nested);
}

static void put_bytes(describer *d, const void *data, size_t size)
{
    if (d->out)
        memcpy(d->out + d->size, data, size);
    d->size += size;
}

static void put_number(describer *d, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        put_bytes(d, &(uint8_t){(uint8_t)(number | 0x80)}, 1);
    put_bytes(d, &(uint8_t){(uint8_t)number}, 1);
}

static void put_text(describer *d, const char *text)
{
    put_bytes(d, text, strlen(text) + 1);
}

static void put_kind(describer *d, const cairn_type *type, const cairn_field *field)
{
    if (field->type && field->type->family == type->family) {
        put_number(d, FFS_KIND_RELATIVE);
        put_text(d, field->type->name);
        return;
    }
    put_number(d, field->kind);
    if (field->type) {
        put_number(d, nested_index(d, field->type));
    } else if (field->kind == CAIRN_LONG_DOUBLE) {
        put_number(d, type->machine.long_double_size);
        put_number(d, type->machine.long_double_digits);
    }
}

static void put_shape(describer *d, const cairn_field *field)
{
    unsigned fallback = field->fallback ? FFS_WITH_FALLBACK : 0;

    if (field->shape || field->length) {
        put_number(d, fallback + (field->shape ? FFS_SHAPED : FFS_DYNAMIC));
        put_text(d, field->shape ? field->shape : field->length);
    } else if (field->count) {
        put_number(d, fallback + FFS_FIXED);
        put_number(d, field->count);
    } else {
        put_number(d, fallback + FFS_SINGLE);
    }
    if (field->fallback)
        put_text(d, field->fallback);
}

static void put_structure(describer *d, const cairn_type *type)
{
    put_number(d, type->size);
    put_number(d, d->nested_count);
    for (size_t i = 0; i < d->nested_count; i++) {
        put_number(d, d->nested[i]->description.size);
        put_bytes(d, d->nested[i]->description.data, d->nested[i]->description.size);
    }
    put_number(d, type->field_count);
    for (size_t i = 0; i < type->field_count; i++) {
        put_text(d, type->fields[i].name);
        put_number(d, type->fields[i].offset);
        put_kind(d, type, &type->fields[i]);
        put_shape(d, &type->fields[i]);
    }
}

static void put_enum(describer *d, const cairn_type *type)
{
    put_number(d, type->kind);
    put_number(d, type->enumerator_count);
    for (size_t i = 0; i < type->enumerator_count; i++) {
        put_text(d, type->enumerators[i].name);
        put_number(d, (uint64_t)type->enumerators[i].value);
    }
}

static cairn_status put_family(describer *d, ffs_family *family)
{
    d->size = 0;
    for (cairn_type *type = family->types; type < family->types + family->count; type++) {
        bool structure = type->kind == CAIRN_RECORD;

        if (d->out)
            type->description.data = d->out + d->size;
        CM_TRY(list_nested(d, type));
        put_number(d, structure ? FFS_DESCRIBES_STRUCTURE : FFS_DESCRIBES_ENUM);
        put_number(d, type->machine.swapped ? FFS_OTHER_ORDER : FFS_BYTE_ORDER);
        put_number(d, type->machine.word);
        put_text(d, type->name);
        (structure ? put_structure : put_enum)(d, type);
    }
    return CAIRN_OK;
}

/* Each type's description goes round the family, starting with itself. So the family is written
 * out twice, and each description is a window on that. */
static cairn_status describe(describer *d, ffs_family *family)
{
    CM_TRY(put_family(d, family));
    if (d->size > FFS_MAX_DESCRIPTION)
        return cm_fail(CAIRN_LIMIT, "type '%s': its description takes %ju bytes; the limit is %d",
                       family->types->name, (uintmax_t)d->size, FFS_MAX_DESCRIPTION);
    d->out = ffs_family_take(family, CM_MIN(family->count, 2), d->size);
    if (!d->out)
        return CAIRN_NO_MEMORY;
    CM_TRY(put_family(d, family));
    if (family->count > 1)
        memcpy(d->out + d->size, d->out, d->size);
    for (cairn_type *type = family->types; type < family->types + family->count; type++) {
        type->description.size = d->size;
        type->id = ffs_hash(type->description.data, d->size);
    }
    return CAIRN_OK;
}

cairn_status ffs_describe(ffs_family *family)
{
    size_t most = 0;

    for (size_t i = 0; i < family->count; i++)
        most = CM_MAX(most, family->types[i].field_count);

    describer d = {.nested = calloc(most + 1, sizeof *d.nested)};
    cairn_status status = d.nested ? describe(&d, family) : cm_fail_memory();

    free(d.nested);
    return status;
}
