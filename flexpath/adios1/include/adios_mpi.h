#ifndef CAIRN_ADIOS_MPI_H
#define CAIRN_ADIOS_MPI_H

/* Such a program would pass its made-up communicators to a real MPI. */
#ifdef _NOMPI
#error "Cairn's ADIOS 1 library uses MPI: leave out -D_NOMPI, and compile with mpicc"
#endif

#include <mpi.h>

#endif
