/* The TCP transport. The socket carries records: frames, pushed slices, and gets with their
 * answers. Bulk data is written from its buffer and read into its destination. */
#ifndef CM_TCP_H
#define CM_TCP_H

#include "cm/base/array.h"
#include "cm/grain.h"
#include "cm/transport.h"

enum {
    TCP_INLINE_LIMIT = 64 << 10,
    TCP_MAX_FRAME = TCP_INLINE_LIMIT + (8 << 10),
    /* For frames. Only a busy link touches much of these. */
    TCP_INPUT = 256 << 10,
    TCP_BATCH = 1 << 20,
    TCP_PARTS_PER_WRITE = 64,
    TCP_BYTES_PER_WRITE = (4 << 20) + TCP_BATCH, /* so that the lock is not held for long */
};

typedef enum tcp_record_kind {
    TCP_FRAME = 1, /* padded to 8 bytes */
    TCP_PUSH,
    TCP_GET, /* a tcp_request */
    TCP_ANSWER,
    TCP_PING, /* these two are empty */
    TCP_PONG,
} tcp_record_kind;

typedef struct tcp_header {
    uint64_t size : 56;
    uint64_t kind : 8;
} tcp_header;

typedef struct tcp_request {
    uint64_t loan, offset, size;
} tcp_request;

/* A link that may compress carries only chunks. One whose two sizes are equal is a run, which is
 * not compressed. One with no raw size is a remark. */
typedef struct tcp_chunk_header {
    uint32_t size, raw_size;
} tcp_chunk_header;

typedef struct tcp_packing tcp_packing;
typedef struct tcp_unpacking tcp_unpacking;

typedef struct tcp_traffic {
    uint64_t raw, crossed;
} tcp_traffic;

/* The first bytes of an output: those that are left of an array with a grain, or else those before
 * the next such array, for which the slice has only a size. */
typedef struct tcp_stretch {
    cm_slice slice;
    const cm_grain *grain;
    bool is_last;
} tcp_stretch;

typedef struct tcp_gathering {
    struct iovec parts[TCP_PARTS_PER_WRITE];
    size_t count, bytes, most;
    size_t skip; /* of the next part, because it has been sent */
} tcp_gathering;

/* A record that is not a frame, waiting for its turn among the frames. */
typedef struct tcp_insert {
    size_t position; /* in the batch */
    struct {
        tcp_header header;
        tcp_request request;
    } lead;
    size_t lead_size;
    cm_slice slice;
    bool from_file; /* the kernel takes the slice from its segment, with no copy */
} tcp_insert;

typedef struct tcp_output {
    char *batch;
    size_t used, sent;
    CM_ARRAY(tcp_insert) inserts;
    size_t next_insert, insert_sent;
    cm_time last_write;
    cm_task write_later;
    bool blocked; /* the socket is full, or enough chunks are waiting for it */
    bool broken;  /* the peer has gone, which the input will tell after its last record */
} tcp_output;

typedef struct tcp_input {
    char *bytes;
    size_t start, end;
    tcp_header bulk; /* the push or answer that is being read; no kind if there is none */
    size_t bulk_read;
    bool follows_bulk, failed;
    cm_slice landing;
    cm_timer read_later;
} tcp_input;

typedef struct tcp_link {
    cm_link base;
    cm_watch watch;
    tcp_output out;
    tcp_input in;
    cm_time pinged;        /* 0 unless an answer is awaited */
    unsigned pings, pongs; /* that it has sent */

    /* If it may compress. */
    tcp_packing *packing;
    tcp_unpacking *unpacking;
    tcp_traffic given, taken;
} tcp_link;

static inline tcp_link *tcp_of(cm_link *link)
{
    return CM_OWNER(link, tcp_link, base);
}

/* output.c */
void *tcp_reserve(cm_link *link, size_t size);
void tcp_commit(cm_link *link, size_t size);
void tcp_flush(cm_link *link, bool urgent);
cairn_status tcp_push(cm_link *link, cm_slice slice);
cairn_status tcp_get(cm_link *link, const cm_token *token, cm_get *get);
cairn_status tcp_answer(tcp_link *tcp, const tcp_request *request);
cairn_status tcp_send_empty(tcp_link *tcp, tcp_record_kind kind);
void tcp_write(tcp_link *tcp);
bool tcp_output_is_empty(const tcp_output *out);
void tcp_output_discard(tcp_output *out);
/* One with no grain is not measured much beyond `enough`. */
tcp_stretch tcp_output_stretch(const tcp_output *out, size_t enough);
/* These two leave the bytes where they are. The copy may be short, and returns its size. */
size_t tcp_output_copy(tcp_output *out, char *to, size_t size);
void tcp_output_gather(tcp_output *out, tcp_gathering *all);
/* Takes bytes as written. */
void tcp_output_advance(tcp_output *out, size_t moved);

static inline void tcp_gathering_start(tcp_gathering *all, size_t skip, size_t most)
{
    all->count = all->bytes = 0;
    all->skip = skip;
    all->most = most;
}

void tcp_gather(tcp_gathering *all, char *data, size_t size);

/* input.c */
void tcp_read(tcp_link *tcp);

/* timing.c */
cairn_status tcp_start_timing(tcp_link *tcp);
cairn_status tcp_hear_ping(tcp_link *tcp);
cairn_status tcp_hear_pong(tcp_link *tcp);

/* pack.c */
cairn_status tcp_packing_open(tcp_link *tcp);
void tcp_packing_close(tcp_packing *self);
/* Makes chunks of the link's output, as many as it may hold. tcp_write is called as they are done.
 */
cairn_status tcp_packing_fill(tcp_packing *self);
/* For one that can write. */
cairn_status tcp_packing_write(tcp_packing *self, bool *refused);
void tcp_packing_discard(tcp_packing *self);
bool tcp_packing_can_write(const tcp_packing *self);
bool tcp_packing_is_out(const tcp_packing *self);

/* unpack.c */
cairn_status tcp_unpacking_open(tcp_link *tcp);
void tcp_unpacking_close(tcp_unpacking *self);
/* As cm_socket_read and cm_socket_has_input are; but a whole chunk is given if it fits in `most`.
 */
cairn_status tcp_unpacking_read(tcp_unpacking *self, char *data, size_t size, size_t most,
                                size_t *moved);
bool tcp_unpacking_has_input(const tcp_unpacking *self);
/* These two serve both directions. `way` is "to" or "from". */
void tcp_count_chunk(tcp_link *tcp, tcp_traffic *way, tcp_chunk_header header);
void tcp_remark(tcp_link *tcp, const char *way, const char *text);

#endif
