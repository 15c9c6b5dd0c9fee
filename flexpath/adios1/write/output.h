/* An output is the channel behind a file's or a stream's name. It outlives adios_close, since the
 * next adios_open of that name goes on in it. */
#ifndef FLEXPATH_ADIOS1_WRITE_OUTPUT_H
#define FLEXPATH_ADIOS1_WRITE_OUTPUT_H

#include "flexpath/adios1/ranks.h"
#include "flexpath/adios1/write/group.h"

#include <sys/types.h>

typedef struct a1_output {
    struct a1_output *next;
    char *path; /* absolute */
    cairn_publisher *publisher;
    MPI_Comm comm; /* our own copy; MPI_COMM_NULL for one rank */
    int rank, ranks;
    pid_t owner;
    ino_t log;                /* a file's, to tell when the program has removed or renamed that */
    bool is_file;             /* and not a stream */
    bool in_step;             /* between adios_open and adios_close */
    bool has_step, is_linked; /* its name led to its log, after the first */
    bool has_appended;        /* so it may hold more than one group */
    bool replaces;            /* an earlier log, which goes once the first step is whole */
    uint64_t group;           /* the id of the last that opened it */
    uint64_t opened;          /* the tick when that did */
    void *notes;              /* put.c's tree of what has been put */
    a1_bytes mark, last_mark; /* A1_GROUP_MARK, in this step and the last */
} a1_output;

/* output.c */

/* Where a group's `name` is, from malloc; NULL, with the failure reported, if it cannot tell. */
char *a1_output_path(const a1_group *group, const char *name);
/* Collective. It begins a step, in `mode` 'w', 'a' or 'u'. */
int a1_output_begin(const a1_group *group, const char *name, char mode, MPI_Comm comm,
                    a1_output **output);
/* Collective for a file. */
int a1_output_end(a1_output *output, const a1_group *group);
int a1_outputs_close(void);

/* put.c */

int a1_put_begin(a1_output *output, const a1_group *group, bool is_update);
int a1_put_variable(a1_output *output, a1_variable *variable, const void *data);
/* Those that are new to this output, and those that stand for a scalar. */
int a1_put_attributes(a1_output *output, const a1_group *group);
void a1_put_forget(a1_output *output);

/* read_back.c */

/* Subscribes this rank alone to a file, at its last step. It gives NULL if there is no step. */
int a1_read_back_open(const char *path, cairn_subscriber **in, uint64_t *step);
/* Copies what the rank of this number wrote. */
int a1_read_back(cairn_subscriber *in, int rank, const a1_variable *variable, void *buffer,
                 uint64_t size);

#endif
