/* What the simulation and the analysis share as MPI programs: ranks, memory and ways to fail. */
#ifndef DEMO_JOB_H
#define DEMO_JOB_H

#include <cairn/base.h>

#define PRINTF_LIKE(index) __attribute__((format(printf, index, (index) + 1)))

/* Calls MPI_Init. */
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

/* Zeroed memory, and formatted text, for the caller to free. They abort if memory runs out. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));
char *format_text(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));

/* The value of a command-line option, which must be a whole number from 1 to `most`. */
int parse_count(const char *option, const char *text, int most);

#endif
