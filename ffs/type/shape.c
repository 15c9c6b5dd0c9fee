/* Reads a field's count, length or shape into dimensions, and those into cells. */
#include "ffs/kind.h"
#include "ffs/type/build.h"

#include <stdio.h>
#include <stdlib.h>

#define BLANKS " \t\r\n"
#define bad_shape(field, format, ...)                                                              \
    ffs_refuse(field, "has the shape \"%.80s\", " format, (field)->shape, ##__VA_ARGS__)

typedef struct reading {
    cairn_type *type;
    cairn_field *field;
    cairn_dimension dimensions[FFS_MAX_RANK];
    size_t rank;
    bool pointer;
} reading;

static cairn_status add_length(reading *r, const char *name)
{
    const cairn_field *length = cairn_type_field(r->type, name);

    if (!length)
        return ffs_refuse(r->field, "takes its length from '%s', but there is no such field", name);
    r->dimensions[r->rank++].length = length;
    return CAIRN_OK;
}

/* `text` is what stands between the brackets. */
static cairn_status add_extent(reading *r, const char *text, size_t size)
{
    char word[FFS_MAX_NAME + 1];
    size_t lead = strspn(text, BLANKS);

    while (size > lead && strchr(BLANKS, text[size - 1]))
        size--;
    if (size == lead || size - lead > FFS_MAX_NAME)
        return bad_shape(r->field, "but each [] needs a count or the name of a field");
    snprintf(word, sizeof word, "%.*s", (int)(size - lead), text + lead);
    if (word[strspn(word, "0123456789")])
        return add_length(r, word);

    unsigned long long count = strtoull(word, NULL, 10);

    if (count == 0 || count > FFS_MAX_SIZE)
        return bad_shape(r->field, "but an array cannot have %s elements", word);
    r->dimensions[r->rank++].count = (size_t)count;
    return CAIRN_OK;
}

static cairn_status parse(reading *r)
{
    for (const char *at = r->field->shape; *(at += strspn(at, BLANKS)); at++) {
        const char *close = *at == '[' ? strchr(at, ']') : NULL;

        if (*at == '*' && !r->pointer) {
            r->pointer = true;
            continue;
        }
        if (!close)
            return bad_shape(r->field, "which is not like \"[rows][3]\", \"*\" or \"[n]*\"");
        if (r->rank == FFS_MAX_RANK)
            return cm_fail(CAIRN_LIMIT, "field '%s' has more than %d dimensions", r->field->name,
                           FFS_MAX_RANK);
        r->dimensions[r->rank].indirect = r->pointer;
        r->pointer = false;
        CM_TRY(add_extent(r, at + 1, (size_t)(close - at - 1)));
        at = close;
    }
    return CAIRN_OK;
}

/* The dimension after the last of the run that starts at `first`. */
static size_t run_end(const cairn_dimension *dimensions, size_t rank, size_t first)
{
    while (++first < rank && !dimensions[first].indirect)
        continue;
    return first;
}

/* A length in the first run puts it behind a pointer. Any pointer to a run must have a length in
 * the run or before it, so that a record of zeros is valid. */
static cairn_status place_runs(reading *r)
{
    bool named = false;

    for (size_t first = 0, end; first < r->rank; first = end) {
        end = run_end(r->dimensions, r->rank, first);
        for (size_t i = first; i < end; i++)
            named |= r->dimensions[i].length != NULL;
        if (r->dimensions[first].indirect && !named)
            return bad_shape(r->field, "but a pointer to an array needs a length field");
        r->dimensions[first].indirect = named;
    }
    return CAIRN_OK;
}

static cairn_status read_dimensions(reading *r)
{
    const cairn_field *field = r->field;

    if (field->count && field->length)
        return ffs_refuse(field, "has both a count and a length field; an array has one of them");
    if (field->shape && (field->count || field->length))
        return ffs_refuse(field, "has both a shape and a count or length; it needs one of them");
    if (field->count)
        r->dimensions[r->rank++].count = field->count;
    if (field->length)
        CM_TRY(add_length(r, field->length));
    if (field->shape)
        CM_TRY(parse(r));
    return place_runs(r);
}

static cairn_status respell(const reading *r)
{
    cairn_field *field = r->field;
    char text[FFS_MAX_RANK * (FFS_MAX_NAME + 3) + 2], *at = text;

    field->length = field->shape = NULL;
    if (r->rank <= 1 && !r->pointer) {
        field->count = r->dimensions->count;
        field->length = r->dimensions->length ? r->dimensions->length->name : NULL;
        return CAIRN_OK;
    }
    for (const cairn_dimension *d = r->dimensions; d < r->dimensions + r->rank; d++) {
        const char *star = d->indirect && d > r->dimensions ? "*" : "";

        at += d->length ? sprintf(at, "%s[%s]", star, d->length->name)
                        : sprintf(at, "%s[%zu]", star, d->count);
    }
    sprintf(at, "%s", r->pointer ? "*" : "");
    field->shape = ffs_family_text(r->type->family, text);
    return field->shape ? CAIRN_OK : CAIRN_NO_MEMORY;
}

static ffs_cell element_cell(const cairn_field *field, ffs_machine machine)
{
    ffs_cell cell = {FFS_NUMBER, field->kind, .size = ffs_element_size(field), .type = field->type,
                     .name = field->name};

    if (field->kind == CAIRN_STRING) {
        cell.form = FFS_STRING;
        cell.size = machine.word;
    } else if (field->kind == CAIRN_RECORD) {
        cell.form = FFS_RECORD;
        cell.inert = field->type->inert;
    } else if (field->kind == CAIRN_BOOL) {
        cell.form = FFS_BOOL;
    } else {
        cell.inert = true;
    }
    if (field->kind == CAIRN_LONG_DOUBLE) {
        cell.size = machine.long_double_size;
        cell.digits = machine.long_double_digits;
    }
    return cell;
}

static cairn_status make_cells(const cairn_type *type, const cairn_field *field, ffs_member *member)
{
    const cairn_shape *shape = &member->shape;
    ffs_cell cells[FFS_MAX_RANK + 2];
    ffs_cell link = {FFS_POINTER, field->kind, .size = type->machine.word, .name = field->name};
    size_t count = 0, first = 0;

    member->count = 1;
    for (; first < shape->rank && !shape->dimensions[first].indirect; first++)
        member->count = ffs_times(member->count, shape->dimensions[first].count);
    for (; first < shape->rank; first += cells[count++].rank) {
        cells[count] = link;
        cells[count].form = FFS_ARRAY;
        cells[count].dimensions = &shape->dimensions[first];
        cells[count].rank = (uint8_t)(run_end(shape->dimensions, shape->rank, first) - first);
    }
    if (shape->pointer)
        cells[count++] = link;
    cells[count++] = element_cell(field, type->machine);

    ffs_cell *kept = ffs_family_take(type->family, count, sizeof *kept);

    if (!kept)
        return CAIRN_NO_MEMORY;
    for (size_t i = 0; i < count; i++) {
        kept[i] = cells[i];
        kept[i].inner = i + 1 < count ? &kept[i + 1] : NULL;
    }
    member->cell = kept;
    member->element = &kept[count - 1];
    return CAIRN_OK;
}

cairn_status ffs_read_shape(cairn_type *type, cairn_field *field, ffs_member *member)
{
    reading r = {.type = type, .field = field};
    cairn_dimension *dimensions = NULL;

    CM_TRY(read_dimensions(&r));
    CM_TRY(respell(&r));
    if (r.rank) {
        dimensions = ffs_family_take(type->family, r.rank, sizeof *dimensions);
        if (!dimensions)
            return CAIRN_NO_MEMORY;
        memcpy(dimensions, r.dimensions, r.rank * sizeof *dimensions);
    }
    member->shape = (cairn_shape){r.rank, dimensions, r.pointer};
    member->offset = field->offset;
    return make_cells(type, field, member);
}
