/* This process's place in a job that mpirun or srun has started, as its environment tells it. */
#ifndef TOOL_RUN_RANKS_H
#define TOOL_RUN_RANKS_H

typedef struct job_place {
    long rank, size;
} job_place;

/* Rank 0 of 1 outside a job. A rank that has no share of the work is not below the size. */
job_place find_place_in_job(void);

#endif
