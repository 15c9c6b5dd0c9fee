/* Command-line options, from a table that also gives --help. */
#ifndef EXAMPLE_OPTIONS_H
#define EXAMPLE_OPTIONS_H

/* Each sets one of three variables, which holds its default. */
typedef struct job_option {
    const char *name, *value, *help; /* as in: --every N  publishes every Nth timestep */
    const char **text;
    int *count;       /* from 1 to `most`, or to INT_MAX if that is 0 */
    double *distance; /* above 0 */
    int most;
} job_option;

typedef struct job_usage {
    const char *call, *purpose;
    const char *operand;       /* what must follow the options, or NULL if nothing may */
    const job_option *options; /* the last has no name */
} job_usage;

/* Returns the index of the first operand. A wrong call ends the job, with status 2. */
int parse_options(int argc, char **argv, const job_usage *usage);

#endif
