/* A file's steps are in NAME.cairnlog, and NAME is a symbolic link to that, for programs that test
 * whether it is there or rename it. A link that has been renamed is followed by readers, and its
 * log is moved after it when a writer next has to do with either name. Paths are absolute. */
#ifndef FLEXPATH_ADIOS1_LINK_H
#define FLEXPATH_ADIOS1_LINK_H

#include <limits.h>
#include <stdbool.h>

/* Whatever else has the name stays. */
void a1_link_make(const char *path);
/* `mv OTHER NAME` takes NAME for a directory and moves OTHER into its log. This renames it NAME. */
void a1_link_finish_move(const char *path);
/* Whether `path` is a link to another name's log; then `channel` is that name. */
bool a1_link_is_renamed(const char *path, char channel[PATH_MAX]);
/* Brings home the log that `path` leads to, and sends away one that another name has taken from it.
 * Gives 0 or a reported failure. */
int a1_link_settle(const char *path);

#endif
