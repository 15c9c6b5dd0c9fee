/* MPI's point-to-point calls, which do not marshal. The word is how many sends are under way at
 * once, each from an array of its own; with 1 they are blocking. */
#include "peer.h"

#include <mpi.h>
#include <stdlib.h>

enum {
    MOST_UNDER_WAY = 64,
};

static uint64_t *arrays[MOST_UNDER_WAY];
static MPI_Request requests[MOST_UNDER_WAY];
static size_t depth;
static int bytes, other;

static void open_window(bench_rank *rank)
{
    depth = strtoul(bench_peer_word(rank, 0), NULL, 10);
    if (depth < 1 || depth > MOST_UNDER_WAY)
        bench_fail("from 1 to %d sends can be under way", MOST_UNDER_WAY);
    bytes = (int)bench_bytes(&rank->box);
    other = 1 - rank->seat;
    for (size_t i = 0; i < depth; i++) {
        arrays[i] = i > 0 && rank->publishes ? bench_new_array(rank) : rank->array;
        requests[i] = MPI_REQUEST_NULL;
    }
}

static uint64_t *begin(bench_rank *rank)
{
    if (depth == 1)
        return rank->array;
    MPI_Wait(&requests[rank->step % depth], MPI_STATUS_IGNORE);
    return arrays[rank->step % depth];
}

static void send_event(bench_rank *rank)
{
    if (depth == 1)
        MPI_Send(rank->array, bytes, MPI_BYTE, other, 0, MPI_COMM_WORLD);
    else
        MPI_Isend(arrays[rank->step % depth], bytes, MPI_BYTE, other, 0, MPI_COMM_WORLD,
                  &requests[rank->step % depth]);
    if (rank->test->measure == BENCH_HALF_ROUND_TRIP) {
        uint64_t echo;
        MPI_Recv(&echo, sizeof echo, MPI_BYTE, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        bench_check_echo(rank, &echo);
    }
}

static void receive(bench_rank *rank)
{
    MPI_Recv(rank->array, bytes, MPI_BYTE, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank->test->measure == BENCH_HALF_ROUND_TRIP)
        MPI_Send(rank->array, bytes, MPI_BYTE, other, 0, MPI_COMM_WORLD);
    bench_consume(rank, rank->array);
}

static void close_window(bench_rank *rank)
{
    (void)rank;
    MPI_Waitall((int)depth, requests, MPI_STATUSES_IGNORE);
}

const bench_driver bench_peer = {open_window, begin, send_event, receive, close_window, NULL};
