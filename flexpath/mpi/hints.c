/* libcairn-hints: an MPI profiling library. The time in a call that communicates or waits is a
 * communicating phase, and the time until the next is a computing one, known by the call's place.
 */
#include <cairn/stage.h>

#include <mpi.h>

#define HINTED(name, parameters, arguments)                                                        \
    CAIRN_API int MPI_##name parameters                                                            \
    {                                                                                              \
        cairn_hint(CAIRN_COMMUNICATING, NULL);                                                     \
                                                                                                   \
        int result = PMPI_##name arguments;                                                        \
                                                                                                   \
        cairn_hint(CAIRN_COMPUTING, __builtin_return_address(0));                                  \
        return result;                                                                             \
    }

/* Each group of parameters, and the same as arguments. */
#define OUT const void *out, int out_count, MPI_Datatype out_type
#define OUT_ out, out_count, out_type
#define IN void *in, int in_count, MPI_Datatype in_type
#define IN_ in, in_count, in_type
#define OUTS const void *out, const int out_counts[], const int out_places[], MPI_Datatype out_type
#define OUTS_ out, out_counts, out_places, out_type
#define INS void *in, const int in_counts[], const int in_places[], MPI_Datatype in_type
#define INS_ in, in_counts, in_places, in_type
#define PEER int peer, int tag, MPI_Comm comm
#define PEER_ peer, tag, comm
#define REDUCTION const void *out, IN, MPI_Op op
#define REDUCTION_ out, IN_, op

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-function-size)
HINTED(Send, (OUT, PEER), (OUT_, PEER_))
HINTED(Ssend, (OUT, PEER), (OUT_, PEER_))
HINTED(Rsend, (OUT, PEER), (OUT_, PEER_))
HINTED(Recv, (IN, PEER, MPI_Status *status), (IN_, PEER_, status))
HINTED(Probe, (PEER, MPI_Status *status), (PEER_, status))
HINTED(Isend, (OUT, PEER, MPI_Request *request), (OUT_, PEER_, request))
HINTED(Irecv, (IN, PEER, MPI_Request *request), (IN_, PEER_, request))
HINTED(Sendrecv, (OUT, int to, int to_tag, IN, PEER, MPI_Status *status),
       (OUT_, to, to_tag, IN_, PEER_, status))
HINTED(Sendrecv_replace, (IN, int to, int to_tag, PEER, MPI_Status *status),
       (IN_, to, to_tag, PEER_, status))
HINTED(Startall, (int count, MPI_Request requests[]), (count, requests))
HINTED(Wait, (MPI_Request * request, MPI_Status *status), (request, status))
HINTED(Waitall, (int count, MPI_Request requests[], MPI_Status statuses[]),
       (count, requests, statuses))
HINTED(Waitany, (int count, MPI_Request requests[], int *index, MPI_Status *status),
       (count, requests, index, status))
HINTED(Waitsome,
       (int count, MPI_Request requests[], int *done, int indexes[], MPI_Status statuses[]),
       (count, requests, done, indexes, statuses))
HINTED(Barrier, (MPI_Comm comm), (comm))
HINTED(Bcast, (IN, int root, MPI_Comm comm), (IN_, root, comm))
HINTED(Reduce, (REDUCTION, int root, MPI_Comm comm), (REDUCTION_, root, comm))
HINTED(Allreduce, (REDUCTION, MPI_Comm comm), (REDUCTION_, comm))
HINTED(Scan, (REDUCTION, MPI_Comm comm), (REDUCTION_, comm))
HINTED(Exscan, (REDUCTION, MPI_Comm comm), (REDUCTION_, comm))
HINTED(Reduce_scatter_block, (REDUCTION, MPI_Comm comm), (REDUCTION_, comm))
HINTED(Reduce_scatter,
       (const void *out, void *in, const int counts[], MPI_Datatype type, MPI_Op op, MPI_Comm comm),
       (out, in, counts, type, op, comm))
HINTED(Gather, (OUT, IN, int root, MPI_Comm comm), (OUT_, IN_, root, comm))
HINTED(Gatherv, (OUT, INS, int root, MPI_Comm comm), (OUT_, INS_, root, comm))
HINTED(Scatter, (OUT, IN, int root, MPI_Comm comm), (OUT_, IN_, root, comm))
HINTED(Scatterv, (OUTS, IN, int root, MPI_Comm comm), (OUTS_, IN_, root, comm))
HINTED(Allgather, (OUT, IN, MPI_Comm comm), (OUT_, IN_, comm))
HINTED(Allgatherv, (OUT, INS, MPI_Comm comm), (OUT_, INS_, comm))
HINTED(Alltoall, (OUT, IN, MPI_Comm comm), (OUT_, IN_, comm))
HINTED(Alltoallv, (OUTS, INS, MPI_Comm comm), (OUTS_, INS_, comm))
HINTED(Neighbor_alltoall, (OUT, IN, MPI_Comm comm), (OUT_, IN_, comm))
HINTED(Neighbor_alltoallv, (OUTS, INS, MPI_Comm comm), (OUTS_, INS_, comm))
HINTED(Win_fence, (int assertion, MPI_Win window), (assertion, window))
// NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-function-size)
