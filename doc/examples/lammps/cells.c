#include "cells.h"

#include "../job/job.h"

#include <math.h>
#include <stdlib.h>

/* Cells are hashed to buckets, so that empty space costs nothing. */
typedef struct grid {
    const atom *atoms;
    double width;
    size_t mask;
    size_t *head; /* by bucket: its first atom, counted from 1; or 0 */
    size_t *next; /* by atom: the next in its bucket, likewise */
    int64_t (*cell)[3];
} grid;

typedef struct neighbourhood {
    neighbour *around;
    size_t count, room;
} neighbourhood;

static size_t bucket_of(const grid *cells, const int64_t cell[3])
{
    const uint64_t golden = 0x9E3779B97F4A7C15U;
    uint64_t row = ((uint64_t)cell[2] * golden + (uint64_t)cell[1]) * golden >> 32;

    return (row + (uint64_t)cell[0]) & cells->mask;
}

static grid grid_build(const slab *mine, double width)
{
    grid cells = {.atoms = mine->atoms, .width = width};

    while (cells.mask < mine->count)
        cells.mask = 2 * cells.mask + 1;
    cells.head = allocate(cells.mask + 1, sizeof *cells.head);
    cells.next = allocate(mine->count, sizeof *cells.next);
    cells.cell = allocate(mine->count, sizeof *cells.cell);
    for (size_t i = 0; i < mine->count; i++) {
        for (int d = 0; d < 3; d++)
            cells.cell[i][d] =
                (int64_t)fmax(-1e18, fmin(1e18, floor(mine->atoms[i].position[d] / width)));
        size_t *head = &cells.head[bucket_of(&cells, cells.cell[i])];

        cells.next[i] = *head;
        *head = i + 1;
    }
    return cells;
}

static void search_cell(const grid *cells, const int64_t cell[3], size_t self, neighbourhood *found)
{
    const double *centre = cells->atoms[self].position;

    for (size_t link = cells->head[bucket_of(cells, cell)]; link; link = cells->next[link - 1]) {
        size_t other = link - 1;
        const double *position = cells->atoms[other].position;
        const int64_t *home = cells->cell[other];

        if (squared_distance(centre, position) >= cells->width * cells->width || other == self ||
            home[0] != cell[0] || home[1] != cell[1] || home[2] != cell[2])
            continue;
        found->around = grow(found->around, &found->room, found->count + 1, sizeof(neighbour));
        found->around[found->count++] = (neighbour){
            cells->atoms[other].id,
            {position[0] - centre[0], position[1] - centre[1], position[2] - centre[2]}};
    }
}

void visit_atoms(const slab *mine, double cutoff, atom_visitor *visit, void *arg)
{
    grid cells = grid_build(mine, cutoff);
    neighbourhood found = {0};

    for (size_t self = 0; self < mine->count; self++) {
        const int64_t *home = cells.cell[self];

        if (mine->atoms[self].ghost)
            continue;
        found.count = 0;
        for (int i = 0; i < 27; i++) {
            int64_t cell[] = {home[0] + i % 3 - 1, home[1] + i / 3 % 3 - 1, home[2] + i / 9 - 1};

            search_cell(&cells, cell, self, &found);
        }
        visit(&mine->atoms[self], found.around, found.count, arg);
    }
    free(found.around);
    free(cells.head);
    free(cells.next);
    free(cells.cell);
}
