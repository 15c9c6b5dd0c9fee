/* Limits are bare programs that do only the copies and system calls that a case cannot avoid.
 *
 * They keep two promises that cost time: a step is whole before it is read, and the publisher
 * keeps all of it, unless the case tells it which part will be asked for. */
#ifndef BENCH_LIMIT_H
#define BENCH_LIMIT_H

#include "../harness/trial.h"

/* Which is fastest depends on the size, and on whether the two processors share a cache. Except on
 * x86-64, all are memcpy. */
typedef enum bench_copy {
    BENCH_BY_MEMCPY,
    BENCH_BY_STRING, /* rep movsb, which takes a line without first reading it */
    BENCH_BY_STREAM, /* stores that bypass the cache */
} bench_copy;

typedef struct bench_limit_tuning {
    size_t ring;        /* bytes of slots to go round; there are at least two slots */
    size_t batch;       /* bytes of small steps to hand over at once */
    bench_copy in;      /* how the publisher copies */
    bench_copy out;     /* and the subscriber */
    bool always_copies; /* even in a zero-copy case */
    bool sendfile;      /* the kernel sends from the ring's pages, and does not copy them */
    bool polls;         /* the receiver does not sleep in the kernel */
    bool tls;
    int socket_buffer; /* 0 leaves it to the kernel */
} bench_limit_tuning;

extern const bench_driver bench_ring_limit, bench_socket_limit, bench_echo_limit;
extern const bench_driver bench_memcpy_limit, bench_c_limit;

/* TLS on a socket that blocks. A read gives less than `size` only at the end of the stream. */
struct ssl_st *bench_tls_open(int socket, bool dialled);
void bench_tls_write(struct ssl_st *tls, const void *data, size_t size);
size_t bench_tls_read(struct ssl_st *tls, void *data, size_t size);

/* Keeps the rank on one processor. */
void bench_pin(const bench_rank *rank);

/* A memfd of at least `size` bytes, and a mapping of one, in huge pages if they can be had. */
int bench_create_shared(size_t size);
void *bench_map_shared(int fd);
/* Gives each publisher shared memory, and each subscriber that of every publisher. */
void bench_share(bench_rank *rank, size_t size, void *by_publisher[]);

/* Copies `box` to `to`, row after row, from memory that holds `outer`. */
void bench_pack(uint64_t *to, const bench_box *box, const uint64_t *from, const bench_box *outer,
                bench_copy means);

/* How many steps of `size` bytes fit in `room`: a power of two, and at least `fewest`. */
uint64_t bench_steps_in(size_t room, size_t size, uint64_t fewest);
/* How many are handed over at once. Only a rate can gain from holding steps back. */
uint64_t bench_batch_steps(const bench_rank *rank, size_t size);

#endif
