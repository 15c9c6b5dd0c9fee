#include "flexpath/memory.h"

static cairn_status check_room(const cairn_memory *memory, const char *name, size_t ndims,
                               const size_t *count, size_t element)
{
    size_t bytes;

    for (size_t d = 0; d < ndims; d++) {
        size_t start = memory->start ? memory->start[d] : 0;

        if (!ffs_strides_fit(start, count[d], 1, memory->shape[d]))
            return cm_fail(CAIRN_INVALID,
                           "the memory for \"%s\" is too small: in dimension %zu it has %zu "
                           "elements, and %zu are to start at %zu",
                           name, d, memory->shape[d], count[d], start);
    }
    if (!ffs_box_bytes((ffs_box){ndims, NULL, memory->shape}, element, &bytes))
        return cm_fail(CAIRN_INVALID, "the memory for \"%s\" has a shape larger than any memory",
                       name);
    return CAIRN_OK;
}

cairn_status fp_memory_place(const cairn_memory *memory, const char *name, size_t ndims,
                             const size_t *count, size_t element, fp_placement *placement)
{
    if (memory->shape)
        CM_TRY(check_room(memory, name, ndims, count, element));
    else if (memory->start)
        return cm_fail(CAIRN_INVALID, "the memory for \"%s\" has a start, so it needs a shape",
                       name);
    ffs_pitches(ndims, memory->shape ? memory->shape : count, element, memory->column_major,
                placement->pitches);
    placement->offset = 0;
    for (size_t d = 0; memory->start && d < ndims; d++)
        placement->offset += memory->start[d] * placement->pitches[d];
    return CAIRN_OK;
}
