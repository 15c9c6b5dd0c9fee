#include "slab.h"

#include "../job/job.h"

#include <inttypes.h>
#include <limits.h>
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

/* Atoms on their way to each rank. With no `atoms` it only counts them. */
typedef struct outbox {
    atom *atoms;
    size_t *next;
} outbox;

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
        if (out->atoms)
            out->atoms[out->next[rank]] = image;
        out->next[rank]++;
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

/* Returns the sum of `counts`, which MPI needs to fit an int. */
static size_t find_offsets(const int *counts, int *offsets)
{
    size_t sum = 0;

    for (int rank = 0; rank < job_size(); rank++) {
        offsets[rank] = (int)sum;
        sum += (size_t)counts[rank];
        if (sum >= INT_MAX)
            job_abort("one rank has 2^31 atoms and ghosts, or more; use more ranks");
    }
    return sum;
}

slab slab_collect(const share *rows, double reach)
{
    size_t ranks = (size_t)job_size();
    geometry box = measure_box(rows, reach);
    outbox out = {.next = allocate(ranks, sizeof *out.next)};
    int *send = allocate(4 * ranks, sizeof *send), *send_at = send + ranks;
    int *receive = send_at + ranks, *receive_at = receive + ranks;
    slab mine = {.timestep = rows->timestep};
    MPI_Datatype atom_type;

    for (size_t row = 0; row < rows->count; row++)
        address_row(&box, row, &out);
    for (size_t rank = 0; rank < ranks; rank++)
        send[rank] = out.next[rank] < INT_MAX ? (int)out.next[rank] : INT_MAX;
    out.atoms = allocate(find_offsets(send, send_at), sizeof(atom));
    for (size_t rank = 0; rank < ranks; rank++)
        out.next[rank] = (size_t)send_at[rank];
    for (size_t row = 0; row < rows->count; row++)
        address_row(&box, row, &out);

    MPI_Alltoall(send, 1, MPI_INT, receive, 1, MPI_INT, MPI_COMM_WORLD);
    mine.count = find_offsets(receive, receive_at);
    mine.atoms = allocate(mine.count, sizeof(atom));
    MPI_Type_contiguous(sizeof(atom), MPI_BYTE, &atom_type);
    MPI_Type_commit(&atom_type);
    MPI_Alltoallv(out.atoms, send, send_at, atom_type, mine.atoms, receive, receive_at, atom_type,
                  MPI_COMM_WORLD);
    MPI_Type_free(&atom_type);

    free(out.atoms);
    free(out.next);
    free(send);
    return mine;
}
