/* Mode "w" replaces a file's log only once the new one has a whole step. Until then the old one
 * lies aside, and comes back if the writer ends or dies. These are for one rank to call. */
#ifndef FLEXPATH_ADIOS1_REPLACE_H
#define FLEXPATH_ADIOS1_REPLACE_H

#include <stdbool.h>

/* Gives 0 or a reported failure. It leaves a log that is being written, for publishing to refuse.
 */
int a1_set_aside(const char *path, bool *is_aside);
void a1_drop_aside(const char *path);
/* Does nothing if the file has a writer or a step. A reader does not know whether a writer is about
 * to publish, so it acts only on what a dead one has left. */
void a1_bring_back(const char *path, bool is_writer);

#endif
