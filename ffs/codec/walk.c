#include "ffs/codec/walk.h"

#include "cm/base/array.h"
#include "ffs/kind.h"
#include "ffs/number.h"

void ffs_walk_start(ffs_walk *walk)
{
    walk->rows = walk->few;
    walk->height = 0;
    walk->capacity = CM_COUNT(walk->few);
    walk->out_of_memory = false;
}

cairn_status ffs_walk_end(ffs_walk *walk, cairn_status status)
{
    if (walk->rows != walk->few)
        free(walk->rows);
    return walk->out_of_memory ? cm_fail_memory() : status;
}

bool ffs_walk_grow(ffs_walk *walk)
{
    bool first = walk->rows == walk->few;
    ffs_row *rows = reallocarray(first ? NULL : walk->rows, 2 * walk->capacity, sizeof *rows);

    if (!rows)
        return false;
    walk->rows = first ? memcpy(rows, walk->few, sizeof walk->few) : rows;
    walk->capacity *= 2;
    return true;
}

size_t ffs_extent_of(const cairn_dimension *dimension, const char *owner, bool swapped)
{
    const cairn_field *length = dimension->length;

    if (!length)
        return dimension->count;

    uint64_t bits = ffs_load_bits(owner + length->offset, ffs_kind_bytes(length->kind), swapped);

    return bits > ffs_kind_maximum(length->kind) ? SIZE_MAX : (size_t)CM_MIN(bits, SIZE_MAX);
}

size_t ffs_array_count(const ffs_row *array, bool swapped)
{
    const ffs_cell *cell = array->cell;
    size_t count = 1;

    for (size_t i = 0; i < cell->rank; i++) {
        size_t extent = ffs_extent_of(&cell->dimensions[i], array->owner, swapped);

        if (extent == SIZE_MAX)
            return SIZE_MAX;
        count = ffs_times(count, extent);
    }
    return ffs_times(count, cell->inner->size) > FFS_MAX_SIZE ? SIZE_MAX : count;
}

static __attribute__((cold)) cairn_status refuse_lengths(const ffs_row *array)
{
    const ffs_cell *cell = array->cell;
    char text[FFS_NUMBER_TEXT];

    for (size_t i = 0; i < cell->rank; i++) {
        const cairn_field *field = cell->dimensions[i].length;

        if (!field)
            continue;

        ffs_number length = ffs_load_integer(field->kind, array->owner + field->offset, false);

        if (length.negative)
            return cm_fail(CAIRN_INVALID, "array '%s' has the negative length %s", cell->name,
                           ffs_number_text(field->kind, length, text));
    }
    return cm_fail(CAIRN_INVALID, "array '%s' has a length that is more than memory can hold",
                   cell->name);
}

cairn_status ffs_follow_array(const ffs_row *array, ffs_row *cells)
{
    size_t count = ffs_array_count(array, false);

    if (count == SIZE_MAX)
        return refuse_lengths(array);
    *cells = (ffs_row){array->cell->inner, count ? ffs_pointer_at(array->at) : NULL, count,
                       .owner = array->owner};
    if (count && !cells->at)
        return cm_fail(CAIRN_INVALID, "array '%s' is NULL, but its length is %zu",
                       array->cell->name, count);
    return CAIRN_OK;
}
