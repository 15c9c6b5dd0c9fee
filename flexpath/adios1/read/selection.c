/* Making, copying and cutting up selections. */
#include "flexpath/adios1/read/file.h"

#include <stddef.h>

/* A selection that was made here is sealed, in the padding after its type, with a number that
 * depends on where it is. One that a program has left half filled in on its stack is not. */
#define SEAL_OFFSET sizeof(enum ADIOS_SELECTION_TYPE)
static_assert(SEAL_OFFSET + sizeof(uint32_t) <= offsetof(ADIOS_SELECTION, u), "room for a seal");

static uint32_t seal_of(const ADIOS_SELECTION *selection)
{
    return (uint32_t)((uintptr_t)selection * 0x9E3779B97F4A7C15U >> 32) | 1U << 31;
}

static bool is_sealed(const ADIOS_SELECTION *selection)
{
    uint32_t seal = seal_of(selection);

    return memcmp((const char *)selection + SEAL_OFFSET, &seal, sizeof seal) == 0;
}

static ADIOS_SELECTION *make(enum ADIOS_SELECTION_TYPE type)
{
    ADIOS_SELECTION *made = calloc(1, sizeof *made);
    uint32_t seal = seal_of(made);

    adios_errno = err_no_error;
    if (!made) {
        a1_fail_memory();
        return NULL;
    }
    made->type = type;
    memcpy((char *)made + SEAL_OFFSET, &seal, sizeof seal);
    return made;
}

static ADIOS_SELECTION *refuse(const char *why)
{
    a1_fail(err_invalid_selection, "%s", why);
    return NULL;
}

static ADIOS_SELECTION *give_up(ADIOS_SELECTION *selection)
{
    adios_selection_delete(selection);
    a1_fail_memory();
    return NULL;
}

/* With `from` NULL, they are left for the caller to fill in. */
static uint64_t *copy_indexes(const uint64_t *from, size_t count, int ndim)
{
    uint64_t *copy = reallocarray(NULL, MAX(count, 1), (size_t)MAX(ndim, 1) * sizeof *copy);

    return copy && from ? memcpy(copy, from, count * (size_t)ndim * sizeof *copy) : copy;
}

ADIOS_SELECTION *adios_selection_boundingbox(int ndim, const uint64_t *start, const uint64_t *count)
{
    if (ndim < 0 || ndim > CAIRN_MAX_DIMS || (ndim > 0 && (!start || !count)))
        return refuse("a bounding box has 0 to 32 dimensions, with a start and a count in each");

    ADIOS_SELECTION *made = make(ADIOS_SELECTION_BOUNDINGBOX);

    if (!made)
        return NULL;
    made->u.bb = (ADIOS_SELECTION_BOUNDINGBOX_STRUCT){ndim, copy_indexes(start, 1, ndim),
                                                      copy_indexes(count, 1, ndim)};
    return made->u.bb.start && made->u.bb.count ? made : give_up(made);
}

ADIOS_SELECTION *adios_selection_points(int ndim, uint64_t npoints, const uint64_t *points)
{
    ADIOS_SELECTION *made = make(ADIOS_SELECTION_POINTS);

    if (made)
        made->u.points =
            (ADIOS_SELECTION_POINTS_STRUCT){ndim, 0, npoints, (uint64_t *)points, NULL};
    return made;
}

ADIOS_SELECTION *adios_selection_writeblock(int index)
{
    ADIOS_SELECTION *made = make(ADIOS_SELECTION_WRITEBLOCK);

    if (made)
        made->u.block.index = index;
    return made;
}

ADIOS_SELECTION *adios_selection_writeblock_bounded(int index, uint64_t start_elem,
                                                    uint64_t num_elems, int is_timestep_relative)
{
    ADIOS_SELECTION *made = make(ADIOS_SELECTION_WRITEBLOCK);

    if (made)
        made->u.block = (ADIOS_SELECTION_WRITEBLOCK_STRUCT){index, !is_timestep_relative, 1,
                                                            start_elem, num_elems};
    return made;
}

ADIOS_SELECTION *adios_selection_auto(char *hints)
{
    ADIOS_SELECTION *made = make(ADIOS_SELECTION_AUTO);

    if (made)
        made->u.autosel.hints = hints;
    return made;
}

static void delete_alone(ADIOS_SELECTION *selection)
{
    if (selection->type == ADIOS_SELECTION_BOUNDINGBOX) {
        free(selection->u.bb.start);
        free(selection->u.bb.count);
    } else if (selection->type == ADIOS_SELECTION_POINTS &&
               selection->u.points._free_points_on_delete) {
        free(selection->u.points.points);
    }
    free(selection);
}

void adios_selection_delete(ADIOS_SELECTION *selection)
{
    for (ADIOS_SELECTION *container; selection; selection = container) {
        container = selection->type == ADIOS_SELECTION_POINTS
                        ? selection->u.points.container_selection
                        : NULL;
        delete_alone(selection);
    }
}

static ADIOS_SELECTION *copy_region(const ADIOS_SELECTION *region, bool is_trusted)
{
    if (region->type == ADIOS_SELECTION_BOUNDINGBOX)
        return adios_selection_boundingbox(region->u.bb.ndim, region->u.bb.start,
                                           region->u.bb.count);
    if (region->type != ADIOS_SELECTION_WRITEBLOCK)
        return refuse(
            "a selection is a bounding box, a write block, points in one of those, or auto");

    ADIOS_SELECTION *copy = adios_selection_writeblock(region->u.block.index);

    if (copy && (is_trusted || is_sealed(region)))
        copy->u.block = region->u.block;
    return copy;
}

/* Gives points that own their indexes and their container. */
static ADIOS_SELECTION *own_points(ADIOS_SELECTION_POINTS_STRUCT points, bool is_trusted)
{
    const ADIOS_SELECTION *container = points.container_selection;

    if (container && !(points.container_selection = copy_region(container, is_trusted)))
        return NULL;

    ADIOS_SELECTION *made = make(ADIOS_SELECTION_POINTS);

    if (!made)
        return give_up(points.container_selection);
    points.points = copy_indexes(points.points, points.npoints, points.ndim);
    points._free_points_on_delete = 1;
    made->u.points = points;
    return points.points ? made : give_up(made);
}

ADIOS_SELECTION *a1_copy_selection(const ADIOS_SELECTION *selection, bool is_trusted)
{
    const ADIOS_SELECTION_POINTS_STRUCT *points = &selection->u.points;

    if (selection->type != ADIOS_SELECTION_POINTS)
        return copy_region(selection, is_trusted);
    if (points->ndim < 1 || points->ndim > CAIRN_MAX_DIMS || (points->npoints && !points->points))
        return refuse("points have 1 to 32 dimensions, with an index in each");
    return own_points(*points, is_trusted);
}

size_t a1_volume(size_t ndim, const size_t *count)
{
    size_t volume = 1;

    for (size_t i = 0; i < ndim; i++) {
        if (__builtin_mul_overflow(volume, count[i], &volume))
            volume = SIZE_MAX;
    }
    return volume;
}

static void unravel(size_t ndim, const size_t *count, size_t offset, size_t *indexes)
{
    for (size_t i = ndim; i-- > 0; offset /= count[i])
        indexes[i] = offset % count[i];
}

int a1_place_points(const ADIOS_SELECTION_POINTS_STRUCT *points, size_t ndim, const size_t *start,
                    const size_t *count, size_t *indexes)
{
    bool are_offsets = (size_t)points->ndim != ndim;
    size_t volume = a1_volume(ndim, count);

    if (are_offsets && points->ndim != 1)
        return a1_fail(err_invalid_selection, "points of %d dimensions cannot lie in %zu",
                       points->ndim, ndim);
    for (size_t i = 0; i < points->npoints; i++, indexes += ndim) {
        bool is_inside = !are_offsets || points->points[i] < volume;

        if (!are_offsets)
            memcpy(indexes, points->points + i * ndim, ndim * sizeof *indexes);
        else if (is_inside)
            unravel(ndim, count, points->points[i], indexes);
        for (size_t d = 0; is_inside && d < ndim; d++)
            is_inside = indexes[d] < count[d] &&
                        !__builtin_add_overflow(indexes[d], start ? start[d] : 0, &indexes[d]);
        if (!is_inside)
            return a1_fail(err_out_of_bound, "point %zu of a selection lies outside its %s", i,
                           points->container_selection ? "container" : "array");
    }
    return 0;
}

ADIOS_SELECTION *adios_selection_points_1DtoND(ADIOS_SELECTION *pointsinbox1D, int global)
{
    const ADIOS_SELECTION_POINTS_STRUCT *offsets = pointsinbox1D ? &pointsinbox1D->u.points : NULL;

    if (!offsets || pointsinbox1D->type != ADIOS_SELECTION_POINTS || offsets->ndim != 1 ||
        !offsets->container_selection ||
        offsets->container_selection->type != ADIOS_SELECTION_BOUNDINGBOX)
        return refuse("adios_selection_points_1DtoND takes points of one dimension in a box");

    const ADIOS_SELECTION_BOUNDINGBOX_STRUCT *box = &offsets->container_selection->u.bb;
    ADIOS_SELECTION *made = own_points(
        (ADIOS_SELECTION_POINTS_STRUCT){.ndim = box->ndim,
                                        .npoints = offsets->npoints,
                                        .container_selection =
                                            global ? NULL : offsets->container_selection},
        true);

    if (made && a1_place_points(offsets, (size_t)box->ndim, global ? box->start : NULL, box->count,
                                made->u.points.points)) {
        adios_selection_delete(made);
        return NULL;
    }
    return made;
}

size_t a1_slab(size_t ndim, const size_t *count, size_t offset, size_t most, a1_box *slab)
{
    size_t cut = ndim - 1, unit = 1;

    unravel(ndim, count, offset, slab->start);
    while (cut > 0 && slab->start[cut] == 0 && count[cut] <= most / unit)
        unit *= count[cut--];
    for (size_t i = 0; i < ndim; i++)
        slab->count[i] = i < cut ? 1 : count[i];
    slab->count[cut] = MIN(count[cut] - slab->start[cut], most / unit);
    return unit * slab->count[cut];
}
