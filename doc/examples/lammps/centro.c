#include "centro.h"

#include "job.h"

#include <math.h>
#include <stdlib.h>

/* The centre of an atom's neighbours is 3/8 of the cutoff away on a flat face, and near the atom
 * inside a solid or a liquid. This fraction of the cutoff tells them apart. */
#define LOPSIDED 0.15

/* Cell lists. Cells are hashed to buckets, so that empty space costs nothing. */
typedef struct grid {
    const atom *atoms;
    double width;
    size_t mask;
    size_t *head; /* by bucket: its first atom, counted from 1; or 0 */
    size_t *next; /* by atom: the next in its bucket, likewise */
    int64_t (*cell)[3];
} grid;

/* The `limit` lowest scores that were offered, in rising order. */
typedef struct shortlist {
    int limit, count;
    double score[MAX_NEIGHBOURS];
    size_t item[MAX_NEIGHBOURS];
} shortlist;

typedef struct neighbourhood {
    shortlist nearest;
    size_t count;
    double offset_sum[3];
} neighbourhood;

static void offer(shortlist *list, double score, size_t item)
{
    if (list->count < list->limit)
        list->count++;
    else if (list->count == 0 || score >= list->score[list->count - 1])
        return;
    int at = list->count - 1;

    for (; at > 0 && list->score[at - 1] > score; at--) {
        list->score[at] = list->score[at - 1];
        list->item[at] = list->item[at - 1];
    }
    list->score[at] = score;
    list->item[at] = item;
}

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
        double squared = squared_distance(centre, position);

        if (squared >= cells->width * cells->width || other == self || home[0] != cell[0] ||
            home[1] != cell[1] || home[2] != cell[2])
            continue;
        offer(&found->nearest, squared, other);
        found->count++;
        for (int d = 0; d < 3; d++)
            found->offset_sum[d] += position[d] - centre[d];
    }
}

/* Sums |a + b|^2 over the pairs of neighbours' offsets a and b that are most nearly opposite. */
static double centro_of(const atom *atoms, size_t self, const shortlist *nearest)
{
    shortlist pairs = {.limit = nearest->count / 2};
    double sum = 0;

    for (int a = 0; a < nearest->count; a++) {
        double opposite[3];

        for (int d = 0; d < 3; d++)
            opposite[d] = 2 * atoms[self].position[d] - atoms[nearest->item[a]].position[d];
        for (int b = 0; b < a; b++)
            offer(&pairs, squared_distance(opposite, atoms[nearest->item[b]].position), 0);
    }
    for (int i = 0; i < pairs.count; i++)
        sum += pairs.score[i];
    return sum;
}

static void measure_atom(const grid *cells, atom *atoms, size_t self, int neighbours)
{
    neighbourhood found = {.nearest.limit = neighbours};
    const int64_t *home = cells->cell[self];

    for (int i = 0; i < 27; i++) {
        int64_t cell[] = {home[0] + i % 3 - 1, home[1] + i / 3 % 3 - 1, home[2] + i / 9 - 1};

        search_cell(cells, cell, self, &found);
    }
    double pull = sqrt(squared_distance(found.offset_sum, (double[3]){0}));

    atoms[self].lopsided = pull >= LOPSIDED * cells->width * (double)found.count;
    if (found.nearest.count == neighbours)
        atoms[self].centro = centro_of(atoms, self, &found.nearest);
}

void measure_centro(slab *mine, int neighbours, double cutoff)
{
    grid cells = grid_build(mine, cutoff);
    size_t kept = 0;

    for (size_t i = 0; i < mine->count; i++)
        if (!mine->atoms[i].ghost)
            measure_atom(&cells, mine->atoms, i, neighbours);
    for (size_t i = 0; i < mine->count; i++)
        if (!mine->atoms[i].ghost)
            mine->atoms[kept++] = mine->atoms[i];
    mine->count = kept;
    free(cells.head);
    free(cells.next);
    free(cells.cell);
}
