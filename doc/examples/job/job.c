#include "job.h"

#include <errno.h>
#include <mpi.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool parallel;
static int rank, ranks = 1;

void job_start(int *argc, char ***argv)
{
    MPI_Init(argc, argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    parallel = true;
    opterr = rank == 0;
}

int job_rank(void)
{
    return rank;
}

int job_size(void)
{
    return ranks;
}

static void say(FILE *stream, const char *format, va_list args)
{
    if (stream == stderr)
        fprintf(stream, "%s: ", program_invocation_short_name);
    vfprintf(stream, format, args);
    fputc('\n', stream);
    fflush(stream);
}

/* Says the arguments of the function that it is in. */
#define SAY_IF(condition, stream, format)                                                          \
    do {                                                                                           \
        va_list args;                                                                              \
        va_start(args, format);                                                                    \
        if (condition)                                                                             \
            say(stream, format, args);                                                             \
        va_end(args);                                                                              \
    } while (0)

void job_print(const char *format, ...)
{
    SAY_IF(rank == 0, stdout, format);
}

void job_warn(const char *format, ...)
{
    SAY_IF(rank == 0, stderr, format);
}

void job_abort(const char *format, ...)
{
    SAY_IF(true, stderr, format);
    if (parallel)
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

void job_fail(int status, const char *format, ...)
{
    SAY_IF(rank == 0, stderr, format);
    job_exit(status);
}

void job_exit(int status)
{
    if (parallel)
        MPI_Finalize();
    exit(status);
}

void check(cairn_status status)
{
    if (status != CAIRN_OK)
        job_abort("%s", cairn_last_error());
}

bool leave_channel(cairn_subscriber *in, cairn_status status)
{
    if (status == CAIRN_PEER_LOST)
        job_warn("%s", cairn_last_error());
    else if (status != CAIRN_END)
        check(status);
    return cairn_subscriber_close(in) == CAIRN_OK && status == CAIRN_END;
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);

    if (!memory)
        job_abort("out of memory for %zu items of %zu bytes", count, size);
    return memory;
}

void *grow(void *items, size_t *room, size_t count, size_t size)
{
    if (items && count <= *room)
        return items;
    *room = count + count / 2 + 16;
    items = reallocarray(items, *room, size);
    if (!items)
        job_abort("out of memory for %zu items of %zu bytes", count, size);
    return items;
}

char *format_text(const char *format, ...)
{
    char *text;
    va_list args;

    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    if (length < 0)
        job_abort("out of memory");
    return text;
}

FILE *open_output(const char *path, const char *mode)
{
    FILE *out = fopen(path, mode);

    if (!out)
        job_abort("cannot write %s: %s", path, strerror(errno));
    return out;
}

void close_output(FILE *out, const char *path)
{
    if (ferror(out) || fclose(out) != 0)
        job_abort("cannot write %s: %s", path, strerror(errno));
}
