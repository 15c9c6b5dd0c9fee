include doc/examples/lammps/Makefile.am
