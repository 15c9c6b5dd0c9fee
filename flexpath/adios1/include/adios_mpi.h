#ifndef CAIRN_ADIOS_MPI_H
#define CAIRN_ADIOS_MPI_H

/* With _NOMPI too. A program that has not started MPI is one rank, whatever communicator it gives.
 */
#include <mpi.h>

#endif
