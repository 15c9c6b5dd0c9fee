/* Bonds finds the pairs of atoms that are nearest neighbours, in parallel, and publishes them. */
#include "../job/job.h"
#include "../job/options.h"
#include "../job/stage.h"
#include "../lammps/cells.h"
#include "../lammps/share.h"
#include "../lammps/slab.h"
#include "bond.h"

#include <cairn/arrays.h>
#include <cairn/mpi.h>

#include <math.h>
#include <stdlib.h>

/* In spacings: half way between an fcc crystal's first and second shells. */
#define CUTOFF 1.207

typedef struct finder {
    double cutoff;
    cairn_type *bond_type;
    bond *bonds;
    size_t count, room;
} finder;

/* Both atoms see a bond, perhaps on different ranks. This is true for just one of them. */
static bool comes_first(const atom *self, const neighbour *other)
{
    int longest = 0;

    if (self->id != other->id)
        return self->id < other->id;
    for (int d = 1; d < 3; d++)
        if (fabs(other->offset[d]) > fabs(other->offset[longest]))
            longest = d;
    return other->offset[longest] > 0;
}

static void add_bonds(atom *self, const neighbour *around, size_t count, void *arg)
{
    finder *found = arg;

    found->bonds = grow(found->bonds, &found->room, found->count + count, sizeof(bond));
    for (const neighbour *other = around; other < around + count; other++)
        if (comes_first(self, other))
            found->bonds[found->count++] =
                (bond){self->id, other->id, {other->offset[0], other->offset[1], other->offset[2]}};
}

static void find_bonds(finder *found, const share *rows)
{
    if (found->cutoff == 0)
        found->cutoff = CUTOFF * typical_spacing(rows);
    found->count = 0;
    if (found->cutoff == 0)
        return;
    slab mine = slab_collect(rows, found->cutoff);

    visit_atoms(&mine, found->cutoff, add_bonds, found);
    free(mine.atoms);
}

static void bond_step(cairn_subscriber *in, cairn_publisher *out, void *arg)
{
    finder *found = arg;
    share rows = read_share(in);

    find_bonds(found, &rows);
    const cairn_array ids = {CAIRN_INT64, .ndims = 1, .count = &rows.count, .joined = true};
    const cairn_array bonds = {
        .type = found->bond_type, .ndims = 1, .count = &found->count, .joined = true};

    check(cairn_begin_step(out, CAIRN_WAIT));
    check(cairn_put_array(out, "id", &ids, rows.id));
    check(cairn_put_array(out, "bonds", &bonds, found->bonds));
    check(cairn_put_value(out, "cutoff", CAIRN_FLOAT64, &found->cutoff));
    check(cairn_put_value(out, "dimension", CAIRN_INT32, &rows.dimension));
    check(cairn_put_value(out, "timestep", CAIRN_INT64, &rows.timestep));
    check(cairn_end_step(out));
    share_free(&rows);
}

int main(int argc, char **argv)
{
    const char *from = "crystal", *to = "bonds";
    finder found = {0};
    const job_option options[] = {
        {"from", "NAME", "the channel of atoms (default: crystal)", .text = &from},
        {"to", "NAME", "the channel to publish on (default: bonds)", .text = &to},
        {"cutoff", "R", "the length of the longest bond (default: 1.207 times the atoms' spacing)",
         .distance = &found.cutoff},
        {0},
    };
    const job_usage usage = {"mpirun -n N bonds [OPTION]...",
                             "Publishes the bonds between the atoms on a channel.",
                             .options = options};
    cairn_subscriber *in;

    job_start(&argc, &argv);
    parse_options(argc, argv, &usage);
    check(CAIRN_TYPE_CREATE(bond, bond_fields, &found.bond_type));
    check(cairn_mpi_subscribe(from, MPI_COMM_WORLD, NULL, &in));
    int status = run_stage(in, to, bond_step, &found);

    cairn_type_release(found.bond_type);
    free(found.bonds);
    job_exit(status);
}
