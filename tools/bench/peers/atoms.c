/* Melts a Lennard-Jones crystal in LAMMPS, and writes to the file argv[1] the number of its atoms,
 * and their ids, positions and velocities, as they lie in memory. */
#include <lammps/library.h>

#include <err.h>
#include <stdio.h>

static const char script[] = "units lj\n"
                             "lattice fcc 0.8442\n"
                             "region box block 0 38 0 38 0 38\n"
                             "create_box 1 box\n"
                             "create_atoms 1 box\n"
                             "mass 1 1\n"
                             "velocity all create 3 4711\n"
                             "pair_style lj/cut 2.5\n"
                             "pair_coeff 1 1 1 1\n"
                             "fix move all nve\n"
                             "run 60\n";

int main(int argc, char **argv)
{
    char *quietly[] = {argv[0], "-log", "none", "-screen", "none"};
    void *lammps = lammps_open_no_mpi(5, quietly, NULL);
    FILE *file = argc == 2 ? fopen(argv[1], "wb") : NULL;

    if (!lammps || !file)
        errx(1, "LAMMPS does not start, or the file cannot be written");
    lammps_commands_string(lammps, script);

    size_t atoms = (size_t)lammps_get_natoms(lammps);
    double **x = lammps_extract_atom(lammps, "x"), **v = lammps_extract_atom(lammps, "v");

    fwrite(&atoms, sizeof atoms, 1, file);
    fwrite(lammps_extract_atom(lammps, "id"), sizeof(int), atoms, file);
    fwrite(x[0], 3 * sizeof(double), atoms, file);
    fwrite(v[0], 3 * sizeof(double), atoms, file);
    lammps_close(lammps);
    lammps_mpi_finalize();
    return fclose(file) != 0;
}
