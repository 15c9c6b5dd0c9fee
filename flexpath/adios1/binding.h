/* What libcairn-adios exports for the Fortran binding alone. */
#ifndef FLEXPATH_ADIOS1_BINDING_H
#define FLEXPATH_ADIOS1_BINDING_H

#include <adios_read.h>
#include <stddef.h>

/* As adios_schedule_read, but a string and its NUL are cut to `room` bytes, or filled up to that
 * with blanks. For any other type `room` means nothing. */
int cairn_adios_schedule_read_within(const ADIOS_FILE *fp, const ADIOS_SELECTION *sel,
                                     const char *varname, int from_steps, int nsteps, void *data,
                                     size_t room);

#endif
