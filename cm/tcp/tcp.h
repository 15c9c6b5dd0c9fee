/* The TCP transport. The socket carries records: frames, pushed slices, and gets with their
 * answers. Bulk data is written from its buffer and read into its destination. */
#ifndef CM_TCP_H
#define CM_TCP_H

#include "cm/base/array.h"
#include "cm/transport.h"

enum {
    TCP_INLINE_LIMIT = 64 << 10,
    TCP_MAX_FRAME = TCP_INLINE_LIMIT + (8 << 10),
    /* For frames. Only a busy link touches much of these. */
    TCP_INPUT = 256 << 10,
    TCP_BATCH = 1 << 20,
    TCP_PARTS_PER_WRITE = 64,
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

/* With a codec, the socket carries only chunks. One whose two sizes are equal is not compressed. */
typedef struct tcp_chunk_header {
    uint32_t size, raw_size;
} tcp_chunk_header;

typedef struct tcp_chunks tcp_chunks;

typedef struct tcp_gathering {
    struct iovec parts[TCP_PARTS_PER_WRITE];
    size_t count, bytes;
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
    tcp_chunks *chunks;    /* NULL unless it has a codec */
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
/* Copies out the next bytes, as if they had been written, and returns how many. */
size_t tcp_output_take(tcp_output *out, char *to, size_t room);
void tcp_gather(tcp_gathering *all, char *data, size_t size);

/* input.c */
void tcp_read(tcp_link *tcp);

/* timing.c */
cairn_status tcp_start_timing(tcp_link *tcp);
cairn_status tcp_hear_ping(tcp_link *tcp);
cairn_status tcp_hear_pong(tcp_link *tcp);

/* chunks.c */
cairn_status tcp_chunks_open(tcp_link *tcp);
void tcp_chunks_close(tcp_chunks *self);
/* Makes chunks of the link's output, as many as it may hold. tcp_write is called as they are done.
 */
cairn_status tcp_chunks_fill(tcp_chunks *self);
cairn_status tcp_chunks_write(tcp_chunks *self);
void tcp_chunks_discard(tcp_chunks *self);
bool tcp_chunks_can_write(const tcp_chunks *self);
bool tcp_chunks_are_out(const tcp_chunks *self);
/* As cm_socket_read and cm_socket_has_input are. */
cairn_status tcp_chunks_read(tcp_chunks *self, char *data, size_t size, size_t *moved);
bool tcp_chunks_have_input(const tcp_chunks *self);

#endif
