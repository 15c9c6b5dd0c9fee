/* The second tier: the machine's C compiler makes fast code, in the background. */
#ifndef COD_OPTIMISER_H
#define COD_OPTIMISER_H

#include "cod/context.h"

#include <limits.h>

/* Gives the path of a shared library made from `text`, compiling it unless another process of this
 * user on this node has. It blocks while that happens. */
cairn_status cod_build_library(const char *compiler, const char *text, char path[PATH_MAX]);

typedef struct cod_optimiser {
    struct cod_job *job; /* while one runs */
    void *library;
    cod_entry *entry; /* once it is loaded */
    cm_fault failure;
} cod_optimiser;

/* Does nothing if it has started before, or if the process is busy with other snippets. */
void cod_optimiser_start(cod_optimiser *optimiser, const char *compiler, const char *text);
/* Loads the code, if the job has finished. */
void cod_optimiser_poll(cod_optimiser *optimiser);
/* Does all of it on this thread. */
void cod_optimiser_run(cod_optimiser *optimiser, const char *compiler, const char *text);
/* A job that is running is left to finish. */
void cod_optimiser_clear(cod_optimiser *optimiser);

#endif
