/* Channels for MPI programs; link with cairn-mpi. */
#ifndef CAIRN_MPI_H
#define CAIRN_MPI_H

#include <cairn/wants.h>

#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* cairn_publish, cairn_subscribe and cairn_subscribe_to, collective over `comm`. MPI is used only
 * during these calls, on the caller's thread, so any thread level will do. */
CAIRN_API cairn_status cairn_mpi_publish(const char *name, MPI_Comm comm, const char *settings,
                                         cairn_publisher **publisher);
CAIRN_API cairn_status cairn_mpi_subscribe(const char *name, MPI_Comm comm, const char *settings,
                                           cairn_subscriber **subscriber);
CAIRN_API cairn_status cairn_mpi_subscribe_to(const char *name, MPI_Comm comm,
                                              const cairn_want *wants, size_t count,
                                              const char *settings, cairn_subscriber **subscriber);

#ifdef __cplusplus
}
#endif
#endif
