#include "ffs/description.h"

#include "cm/base/status.h"

#include <stdlib.h>

/* A first pass, with no `out`, finds the size. */
typedef struct describer {
    const ffs_layout *layout;
    const cairn_type **nested; /* the fields' types, each once, in order of id */
    size_t nested_count;
    char *out;
    uint64_t size;
} describer;

bool ffs_same_description(ffs_span a, ffs_span b)
{
    return a.size == b.size && (a.data == b.data || memcmp(a.data, b.data, a.size) == 0);
}

static int compare_ids(const void *a, const void *b)
{
    uint64_t first = (*(const cairn_type *const *)a)->id;
    uint64_t second = (*(const cairn_type *const *)b)->id;

    return (first > second) - (first < second);
}

static cairn_status list_nested(describer *d)
{
    size_t count = 0;

    for (size_t i = 0; i < d->layout->field_count; i++) {
        if (d->layout->fields[i].type)
            d->nested[count++] = d->layout->fields[i].type;
    }
    qsort(d->nested, count, sizeof *d->nested, compare_ids);
    for (size_t i = 0; i < count; i++) {
        const cairn_type *last = d->nested_count ? d->nested[d->nested_count - 1] : NULL;
        const cairn_type *next = d->nested[i];

        if (!last || last->id != next->id)
            d->nested[d->nested_count++] = next;
        else if (!ffs_same_description(last->description, next->description))
            return cm_fail(CAIRN_INVALID, "types '%s' and '%s' differ but have one id; rename one",
                           last->name, next->name);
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

static void put_name(describer *d, const char *name)
{
    put_bytes(d, name, strlen(name) + 1);
}

static void put_field(describer *d, const cairn_field *field)
{
    put_name(d, field->name);
    put_number(d, field->offset);
    put_number(d, field->kind);
    if (field->kind == CAIRN_RECORD) {
        put_number(d, nested_index(d, field->type));
    } else if (field->kind == CAIRN_LONG_DOUBLE) {
        put_number(d, sizeof(long double));
        put_number(d, LDBL_MANT_DIG);
    }
    put_number(d, field->length ? FFS_DYNAMIC : field->count ? FFS_FIXED : FFS_SINGLE);
    if (field->length)
        put_name(d, field->length);
    else if (field->count)
        put_number(d, field->count);
}

static void put_type(describer *d)
{
    d->size = 0;
    put_number(d, FFS_DESCRIPTION_VERSION);
    put_number(d, FFS_BYTE_ORDER);
    put_number(d, sizeof(void *));
    put_name(d, d->layout->name);
    put_number(d, d->layout->size);
    put_number(d, d->nested_count);
    for (size_t i = 0; i < d->nested_count; i++) {
        put_number(d, d->nested[i]->description.size);
        put_bytes(d, d->nested[i]->description.data, d->nested[i]->description.size);
    }
    put_number(d, d->layout->field_count);
    for (size_t i = 0; i < d->layout->field_count; i++)
        put_field(d, &d->layout->fields[i]);
}

static cairn_status describe(describer *d)
{
    CM_TRY(list_nested(d));
    put_type(d);
    if (d->size > FFS_MAX_DESCRIPTION)
        return cm_fail(CAIRN_LIMIT, "type '%s': its description takes %ju bytes; the limit is %d",
                       d->layout->name, (uintmax_t)d->size, FFS_MAX_DESCRIPTION);
    d->out = malloc(d->size);
    if (!d->out)
        return cm_fail_memory();
    put_type(d);
    return CAIRN_OK;
}

cairn_status ffs_describe(const ffs_layout *layout, ffs_span *description)
{
    describer d = {.layout = layout, .nested = calloc(layout->field_count + 1, sizeof *d.nested)};
    cairn_status status = d.nested ? describe(&d) : cm_fail_memory();

    free(d.nested);
    if (status == CAIRN_OK)
        *description = (ffs_span){d.out, d.size};
    return status;
}
