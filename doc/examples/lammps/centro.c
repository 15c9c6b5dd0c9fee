#include "centro.h"

#include "../job/job.h"
#include "cells.h"

#include <math.h>

/* The centre of an atom's neighbours is 3/8 of the cutoff away on a flat face, and near the atom
 * inside a solid or a liquid. This fraction of the cutoff tells them apart. */
#define LOPSIDED 0.15

/* The `limit` lowest scores that were offered, in rising order. */
typedef struct shortlist {
    int limit, count;
    double score[MAX_NEIGHBOURS];
    size_t item[MAX_NEIGHBOURS];
} shortlist;

typedef struct rule {
    int neighbours;
    double cutoff;
} rule;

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

/* Sums |a + b|^2 over the pairs of neighbours' offsets a and b that are most nearly opposite. */
double centro_symmetry(const neighbour *around, size_t count, int neighbours)
{
    shortlist nearest = {.limit = neighbours}, pairs = {.limit = neighbours / 2};
    double sum = 0;

    if (count < (size_t)neighbours)
        return 0;
    for (size_t i = 0; i < count; i++)
        offer(&nearest, squared_length(around[i].offset), i);
    for (int a = 0; a < nearest.count; a++) {
        const double *offset = around[nearest.item[a]].offset;
        double opposite[] = {-offset[0], -offset[1], -offset[2]};

        for (int b = 0; b < a; b++)
            offer(&pairs, squared_distance(opposite, around[nearest.item[b]].offset), 0);
    }
    for (int i = 0; i < pairs.count; i++)
        sum += pairs.score[i];
    return sum;
}

job_option neighbours_option(int *neighbours)
{
    return (job_option){"neighbours", "N",
                        "how many to pair up (default: 12, for fcc, or 6 in 2-D; bcc has 8)",
                        .count = neighbours, .most = MAX_NEIGHBOURS};
}

void require_even(int neighbours)
{
    if (neighbours % 2)
        job_fail(2, "neighbours are paired up, so --neighbours must be even");
}

int usual_neighbours(int dimension)
{
    return dimension == 2 ? 6 : 12;
}

static void measure_atom(atom *self, const neighbour *around, size_t count, void *arg)
{
    const rule *by = arg;
    double pull[3] = {0};

    for (size_t i = 0; i < count; i++)
        for (int d = 0; d < 3; d++)
            pull[d] += around[i].offset[d];
    self->lopsided = sqrt(squared_length(pull)) >= LOPSIDED * by->cutoff * (double)count;
    self->centro = centro_symmetry(around, count, by->neighbours);
}

void measure_centro(slab *mine, int neighbours, double cutoff)
{
    size_t kept = 0;

    visit_atoms(mine, cutoff, measure_atom, &(rule){neighbours, cutoff});
    for (size_t i = 0; i < mine->count; i++)
        if (!mine->atoms[i].ghost)
            mine->atoms[kept++] = mine->atoms[i];
    mine->count = kept;
}
