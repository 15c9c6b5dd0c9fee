#include "slab.h"

#include "../job/exchange.h"
#include "../job/job.h"

#include <inttypes.h>
#include <math.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

enum {
    SAMPLES = 33,
    MAX_IMAGES = 8, /* of the box, each way */
};

/* A place is a position in fractions of the box's edges, in which a tilted box is a unit cube. */
typedef struct geometry {
    const share *rows;
    double edge[3][3];
    double inverse[3][3];
    double margin[3]; /* the reach, as a fraction of each edge */
    int axis;         /* that the slabs are stacked along */
} geometry;

static int compare_doubles(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;

    return (x > y) - (x < y);
}

double typical_spacing(const share *rows)
{
    double sample[SAMPLES][3] = {0}, nearest[SAMPLES];

    for (size_t s = 0; s < SAMPLES; s++) {
        size_t row = s * rows->total / SAMPLES;

        if (row >= rows->first && row - rows->first < rows->count)
            memcpy(sample[s], rows->position[row - rows->first], sizeof sample[s]);
    }
    MPI_Allreduce(MPI_IN_PLACE, sample, 3 * SAMPLES, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    for (size_t s = 0; s < SAMPLES; s++) {
        nearest[s] = INFINITY;
        for (size_t i = 0; i < rows->count; i++) {
            double squared = squared_distance(sample[s], rows->position[i]);

            if (squared > 0 && squared < nearest[s])
                nearest[s] = squared;
        }
    }
    MPI_Allreduce(MPI_IN_PLACE, nearest, SAMPLES, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD);
    qsort(nearest, SAMPLES, sizeof *nearest, compare_doubles);
    return isfinite(nearest[SAMPLES / 2]) ? sqrt(nearest[SAMPLES / 2]) : 0;
}

static geometry measure_box(const share *rows, double reach)
{
    const double *low = rows->box[0], *high = rows->box[1];
    double x = high[0] - low[0], y = high[1] - low[1], z = high[2] - low[2];
    double xy = rows->box[2][0], xz = rows->box[2][1], yz = rows->box[2][2];
    geometry box = {
        .rows = rows,
        .edge = {{x, 0, 0}, {xy, y, 0}, {xz, yz, z}},
        .inverse = {{1 / x, -xy / (x * y), (xy * yz - xz * y) / (x * y * z)},
                    {0, 1 / y, -yz / (y * z)},
                    {0, 0, 1 / z}},
    };

    for (int d = 0; d < 3; d++) {
        box.margin[d] = reach * sqrt(squared_length(box.inverse[d]));
        if (!isfinite(box.margin[d]))
            job_fail(1, "the box of timestep %" PRId64 " has no volume", rows->timestep);
        if (rows->periodic[d] && box.margin[d] > MAX_IMAGES)
            job_fail(1, "the cutoff, %g, is more than %d times the periodic box's width", reach,
                     MAX_IMAGES);
        if (d < rows->dimension && box.margin[d] < box.margin[box.axis])
            box.axis = d;
    }
    return box;
}

/* The outer slabs go on for ever, since atoms can be outside the box. */
static int rank_at(double place)
{
    return (int)fmin(fmax(place * job_size(), 0), job_size() - 1);
}

/* Addresses the image of a row that is `shift` edges away to every rank that it is in reach of. */
static void address_image(const geometry *box, size_t row, const double place[3],
                          const double shift[3], bool original, outbox *out)
{
    double along = place[box->axis] + shift[box->axis], margin = box->margin[box->axis];
    atom image = {.id = box->rows->id[row]};

    for (int d = 0; d < 3; d++)
        image.position[d] = box->rows->position[row][d] + shift[0] * box->edge[0][d] +
                            shift[1] * box->edge[1][d] + shift[2] * box->edge[2][d];
    for (int rank = rank_at(along - margin); rank <= rank_at(along + margin); rank++) {
        image.ghost = !original || rank != rank_at(along);
        post(out, rank, &image);
    }
}

static void address_row(const geometry *box, size_t row, outbox *out)
{
    const share *rows = box->rows;
    double place[3] = {0}, wrap[3] = {0};
    int from[3] = {0}, to[3] = {0};

    for (int d = 0; d < 3; d++) {
        for (int e = 0; e < 3; e++)
            place[d] += box->inverse[d][e] * (rows->position[row][e] - rows->box[0][e]);
        if (!isfinite(place[d]))
            job_abort("atom %" PRId64 " has no finite position at timestep %" PRId64, rows->id[row],
                      rows->timestep);
        if (rows->periodic[d]) {
            wrap[d] = -floor(place[d]);
            from[d] = (int)ceil(-box->margin[d] - (place[d] + wrap[d]));
            to[d] = (int)floor(1 + box->margin[d] - (place[d] + wrap[d]));
        }
    }
    for (int i = from[0]; i <= to[0]; i++)
        for (int j = from[1]; j <= to[1]; j++)
            for (int k = from[2]; k <= to[2]; k++)
                address_image(box, row, place, (double[]){wrap[0] + i, wrap[1] + j, wrap[2] + k},
                              !i && !j && !k, out);
}

static void address_rows(outbox *out, const void *arg)
{
    const geometry *box = arg;

    for (size_t row = 0; row < box->rows->count; row++)
        address_row(box, row, out);
}

slab slab_collect(const share *rows, double reach)
{
    geometry box = measure_box(rows, reach);
    slab mine = {.timestep = rows->timestep};

    mine.atoms = exchange(sizeof(atom), address_rows, &box, &mine.count);
    return mine;
}
