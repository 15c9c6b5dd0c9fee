/* Selections, for Fortran. Each is one allocation, with its numbers in C's order. */
#include "fortran.h"

#include <adios_read.h>
#include <stdlib.h>

typedef struct selection {
    ADIOS_SELECTION c;
    uint64_t numbers[];
} selection;

/* Has room for `count` rows of `ndim` numbers. */
static selection *make(int64_t *sel, enum ADIOS_SELECTION_TYPE type, int ndim, uint64_t count)
{
    selection *made = NULL;
    size_t size;

    if (ndim >= 0 && !__builtin_mul_overflow(count, ndim * sizeof(uint64_t), &size) &&
        size <= PTRDIFF_MAX)
        made = calloc(1, sizeof *made + size);
    if (!made) {
        adios_error(err_invalid_selection,
                    "a selection cannot have %d dimensions, or so many points", ndim);
        *sel = NO_SELECTION;
        return NULL;
    }
    made->c.type = type;
    *sel = (intptr_t)made;
    return made;
}

/* No selection means all of a variable, which a description gives as "auto". */
static const ADIOS_SELECTION *described(const int64_t *sel)
{
    static const ADIOS_SELECTION none = {.type = ADIOS_SELECTION_AUTO};

    return *sel && *sel != NO_SELECTION ? pointer(sel) : &none;
}

SUBROUTINE adios_selection_boundingbox_(int64_t *sel, const int *ndim, const uint64_t start[],
                                        const uint64_t count[])
{
    selection *made = make(sel, ADIOS_SELECTION_BOUNDINGBOX, *ndim, 2);

    if (made) {
        made->c.u.bb.ndim = *ndim;
        made->c.u.bb.start = made->numbers;
        made->c.u.bb.count = made->numbers + *ndim;
        reverse(made->c.u.bb.start, start, *ndim);
        reverse(made->c.u.bb.count, count, *ndim);
    }
}

static void reverse_points(uint64_t *to, const uint64_t *from, int ndim, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++)
        reverse(to + i * ndim, from + i * ndim, ndim);
}

SUBROUTINE adios_selection_points_(int64_t *sel, const int *ndim, const uint64_t *npoints,
                                   const uint64_t points[])
{
    selection *made = make(sel, ADIOS_SELECTION_POINTS, *ndim, *npoints);

    if (made) {
        made->c.u.points.ndim = *ndim;
        made->c.u.points.npoints = *npoints;
        made->c.u.points._free_points_on_delete = 1; /* so a read that is scheduled copies them */
        made->c.u.points.points = made->numbers;
        reverse_points(made->numbers, points, *ndim, *npoints);
    }
}

SUBROUTINE adios_selection_writeblock_(int64_t *sel, const int *index)
{
    selection *made = make(sel, ADIOS_SELECTION_WRITEBLOCK, 0, 0);

    if (made)
        made->c.u.block.index = *index;
}

SUBROUTINE adios_selection_auto_(int64_t *sel, const char *hints, size_t hints_size)
{
    selection *made = make(sel, ADIOS_SELECTION_AUTO, 1, hints_size / sizeof(uint64_t) + 1);

    if (made)
        made->c.u.autosel.hints = memcpy(made->numbers, hints, without_blanks(hints, hints_size));
}

SUBROUTINE adios_selection_delete_(int64_t *sel)
{
    if (*sel != NO_SELECTION)
        free(pointer(sel));
    *sel = 0;
}

SUBROUTINE adios_selection_get_type_(const int64_t *sel, int *seltype)
{
    *seltype = described(sel)->type;
}

SUBROUTINE adios_selection_get_ndim_(const int64_t *sel, int *ndim)
{
    const ADIOS_SELECTION *it = described(sel);

    *ndim = it->type == ADIOS_SELECTION_BOUNDINGBOX ? it->u.bb.ndim
            : it->type == ADIOS_SELECTION_POINTS    ? it->u.points.ndim
                                                    : 1;
}

SUBROUTINE adios_selection_get_boundingbox_(const int64_t *sel, uint64_t start[], uint64_t count[])
{
    const ADIOS_SELECTION *it = described(sel);

    if (it->type == ADIOS_SELECTION_BOUNDINGBOX) {
        reverse(start, it->u.bb.start, it->u.bb.ndim);
        reverse(count, it->u.bb.count, it->u.bb.ndim);
    }
}

SUBROUTINE adios_selection_get_npoints_(const int64_t *sel, uint64_t *npoints)
{
    const ADIOS_SELECTION *it = described(sel);

    *npoints = it->type == ADIOS_SELECTION_POINTS ? it->u.points.npoints : 0;
}

SUBROUTINE adios_selection_get_points_(const int64_t *sel, uint64_t points[],
                                       const uint64_t *from_index, const uint64_t *npoints)
{
    const ADIOS_SELECTION_POINTS_STRUCT *all = &described(sel)->u.points;

    if (described(sel)->type != ADIOS_SELECTION_POINTS || *from_index > all->npoints ||
        *npoints > all->npoints - *from_index) {
        adios_error(err_out_of_bound,
                    "adios_selection_get_points: the selection lacks those points");
        return;
    }
    reverse_points(points, all->points + *from_index * all->ndim, all->ndim, *npoints);
}

SUBROUTINE adios_selection_get_index_(const int64_t *sel, int *index)
{
    const ADIOS_SELECTION *it = described(sel);

    *index = it->type == ADIOS_SELECTION_WRITEBLOCK ? it->u.block.index : 0;
}

SUBROUTINE adios_selection_get_hints_(const int64_t *sel, char *hints, size_t hints_size)
{
    const ADIOS_SELECTION *it = described(sel);

    if (it->type == ADIOS_SELECTION_AUTO && it->u.autosel.hints)
        pad(hints, hints_size, it->u.autosel.hints, strlen(it->u.autosel.hints));
}
