/* What the example applications share as programs: ranks, memory, files and ways to fail. */
#ifndef EXAMPLE_JOB_H
#define EXAMPLE_JOB_H

#include <cairn/channel.h>

#include <stdio.h>

#define PRINTF_LIKE(index) __attribute__((format(printf, index, (index) + 1)))

/* Calls MPI_Init. A serial program leaves it out, and is rank 0 of 1. */
void job_start(int *argc, char ***argv);
int job_rank(void);
int job_size(void);

/* Prints a line on rank 0, at once. */
void job_print(const char *format, ...) PRINTF_LIKE(1);
void job_warn(const char *format, ...) PRINTF_LIKE(1);

/* Ends the job from one rank, whatever the others are doing. */
_Noreturn void job_abort(const char *format, ...) PRINTF_LIKE(1);
/* Ends the job for a reason that every rank knows. Rank 0 says it. */
_Noreturn void job_fail(int status, const char *format, ...) PRINTF_LIKE(2);
_Noreturn void job_exit(int status);

/* Aborts, with Cairn's own sentence, unless a call succeeded. */
void check(cairn_status status);

/* Closes a subscriber whose last cairn_next_step gave `status`, and returns whether the stream came
 * to its end. That its publisher died is only said, since the steps before that still count. */
bool leave_channel(cairn_subscriber *in, cairn_status status);

/* Zeroed memory, and formatted text, for the caller to free. They abort if memory runs out. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));
char *format_text(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));
/* Returns `items`, or a larger array in its place, with `*room` for at least `count` of them. */
void *grow(void *items, size_t *room, size_t count, size_t size) __attribute__((returns_nonnull));

/* fopen and fclose, for writing. They abort if anything could not be written. */
FILE *open_output(const char *path, const char *mode);
void close_output(FILE *out, const char *path);

#endif
