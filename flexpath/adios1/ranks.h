/* What the write and the read calls ask of MPI. */
#ifndef FLEXPATH_ADIOS1_RANKS_H
#define FLEXPATH_ADIOS1_RANKS_H

#include <mpi.h>

#include <stdbool.h>

bool a1_mpi_is_running(void);
/* MPI_COMM_NULL in place of a communicator of one rank, or of any while MPI is not running. The
 * calls below take what this gives. */
MPI_Comm a1_ranks_of(MPI_Comm comm, int *rank, int *ranks);
/* Collective: if any rank's `code` is a failure, all get the lowest such rank's, with its text. */
int a1_agree(MPI_Comm comm, int code);
bool a1_ranks_are_same(MPI_Comm one, MPI_Comm other);
bool a1_ranks_include(MPI_Comm all, MPI_Comm some);

#endif
