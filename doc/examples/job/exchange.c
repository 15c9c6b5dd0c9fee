#include "exchange.h"

#include "job.h"

#include <limits.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

struct outbox {
    size_t size;
    char *items;  /* NULL while they are only counted */
    size_t *next; /* by rank */
};

void post(outbox *out, int rank, const void *item)
{
    if (out->items)
        memcpy(out->items + out->next[rank] * out->size, item, out->size);
    out->next[rank]++;
}

/* Returns the sum of `counts`, which MPI needs to fit an int. */
static size_t find_offsets(const int *counts, int *offsets)
{
    size_t sum = 0;

    for (int rank = 0; rank < job_size(); rank++) {
        offsets[rank] = (int)sum;
        sum += (size_t)counts[rank];
        if (sum >= INT_MAX)
            job_abort("one rank has 2^31 items to exchange, or more; use more ranks");
    }
    return sum;
}

void *exchange(size_t size, post_all *fill, const void *arg, size_t *count)
{
    size_t ranks = (size_t)job_size();
    outbox out = {size, .next = allocate(ranks, sizeof *out.next)};
    int *send = allocate(4 * ranks, sizeof *send), *send_at = send + ranks;
    int *receive = send_at + ranks, *receive_at = receive + ranks;
    MPI_Datatype item;

    fill(&out, arg);
    for (size_t rank = 0; rank < ranks; rank++)
        send[rank] = out.next[rank] < INT_MAX ? (int)out.next[rank] : INT_MAX;
    out.items = allocate(find_offsets(send, send_at), size);
    for (size_t rank = 0; rank < ranks; rank++)
        out.next[rank] = (size_t)send_at[rank];
    fill(&out, arg);

    MPI_Alltoall(send, 1, MPI_INT, receive, 1, MPI_INT, MPI_COMM_WORLD);
    *count = find_offsets(receive, receive_at);
    void *mine = allocate(*count, size);

    MPI_Type_contiguous((int)size, MPI_BYTE, &item);
    MPI_Type_commit(&item);
    MPI_Alltoallv(out.items, send, send_at, item, mine, receive, receive_at, item, MPI_COMM_WORLD);
    MPI_Type_free(&item);

    free(out.items);
    free(out.next);
    free(send);
    return mine;
}
