/* What an ADIOS 1 writer tells ADIOS 1 readers, beyond the dialect. Readers do without either. Logs
 * hold these names, so they never change. */
#ifndef FLEXPATH_ADIOS1_MARKS_H
#define FLEXPATH_ADIOS1_MARKS_H

#include "flexpath/adios/dialect.h"

/* An attribute of text, put again only when it changes. Its first line names the step's group. The
 * rest name its variables, in the order of writing, and then its attributes, in the order of their
 * definition. Readers list them so. */
#define A1_GROUP_MARK DIALECT_OWN "group"

/* A value of any kind, in a step of a file that adds to the one before it, as mode "u" does. */
#define A1_UPDATE_MARK DIALECT_OWN "update"

#endif
