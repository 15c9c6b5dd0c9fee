/* A link with a codec: its records are cut into chunks, which cross compressed if they shrink. */
#include "cm/base/log.h"
#include "cm/conn.h"
#include "cm/tcp/tcp.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_CHUNKS = 2 * CM_MAX_PRESSERS,
    LEAST_PRESSED = 512, /* bytes; fewer are not worth a hand-off */
    ARRIVALS = 2 * CM_CHUNK,
};

typedef struct traffic {
    uint64_t raw, crossed;
} traffic;

struct tcp_chunks {
    tcp_link *tcp;
    cm_press *press;

    cm_list out; /* oldest first */
    size_t count, sent;

    void *state;
    size_t start, end;         /* of `arrived` */
    size_t raw_start, raw_end; /* of `raw`, which holds a chunk that is read in parts */
    traffic given, taken;
    char arrived[ARRIVALS], raw[CM_CHUNK];
};

static cm_chunk *chunk_at(cm_list *link)
{
    return CM_OWNER(link, cm_chunk, in_owner);
}

cairn_status tcp_chunks_open(tcp_link *tcp)
{
    cm_press *press = &tcp->base.conn->manager->press;

    if (!press->packer || tcp->base.socket->codec > press->packer->codecs)
        return cm_fail(CAIRN_UNSUPPORTED, "it wants a codec that this process does not have");
    tcp->chunks = malloc(sizeof *tcp->chunks);
    if (!tcp->chunks)
        return cm_fail_memory();
    memset(tcp->chunks, 0, offsetof(tcp_chunks, arrived));
    tcp->chunks->tcp = tcp;
    tcp->chunks->press = press;
    cm_list_init(&tcp->chunks->out);
    return CAIRN_OK;
}

void tcp_chunks_discard(tcp_chunks *self)
{
    cm_list_each (at, &self->out)
        cm_press_give_back(self->press, chunk_at(at));
    self->count = self->sent = 0;
}

void tcp_chunks_close(tcp_chunks *self)
{
    const cm_link *link = &self->tcp->base;

    if (link->conn->manager->settings.verbose)
        cm_say("with %s, %" PRIu64 " bytes were sent as %" PRIu64 " (%s), and %" PRIu64
               " were received as %" PRIu64,
               link->conn->peer, self->given.raw, self->given.crossed,
               self->press->packer->name(link->socket->codec), self->taken.raw,
               self->taken.crossed);
    tcp_chunks_discard(self);
    self->press->packer->release(self->state);
    free(self);
}

static void count(tcp_chunks *self, traffic *way, tcp_chunk_header header)
{
    cm_counters *counters = &self->tcp->base.loop->counters;

    way->raw += header.raw_size;
    way->crossed += sizeof header + header.size;
    counters->bytes_before_codec += header.raw_size;
    counters->bytes_after_codec += sizeof header + header.size;
}

static void on_pressed(cm_chunk *chunk)
{
    const tcp_chunks *self = chunk->owner;

    if (self->out.next == &chunk->in_owner)
        tcp_write(self->tcp);
}

cairn_status tcp_chunks_fill(tcp_chunks *self)
{
    tcp_output *out = &self->tcp->out;

    for (; self->count < MOST_CHUNKS && !tcp_output_is_empty(out); self->count++) {
        cm_chunk *chunk = cm_press_take(self->press);

        if (!chunk)
            return cm_fail_memory();
        chunk->done = on_pressed;
        chunk->owner = self;
        chunk->codec = self->tcp->base.socket->codec;
        chunk->raw_size = tcp_output_take(out, chunk->raw, CM_CHUNK);
        cm_list_append(&self->out, &chunk->in_owner);
        if (chunk->raw_size >= LEAST_PRESSED)
            cm_press_start(self->press, chunk);
    }
    return CAIRN_OK;
}

bool tcp_chunks_are_out(const tcp_chunks *self)
{
    return self->count == 0;
}

bool tcp_chunks_can_write(const tcp_chunks *self)
{
    return self->count > 0 && !chunk_at(self->out.next)->pressing;
}

cairn_status tcp_chunks_write(tcp_chunks *self)
{
    tcp_chunk_header headers[MOST_CHUNKS];
    tcp_gathering all = {.skip = self->sent};
    size_t ready = 0, moved;

    for (cm_list *at = self->out.next; at != &self->out && !chunk_at(at)->pressing; at = at->next) {
        cm_chunk *chunk = chunk_at(at);
        size_t size = chunk->packed_size ? chunk->packed_size : chunk->raw_size;

        headers[ready] = (tcp_chunk_header){(uint32_t)size, (uint32_t)chunk->raw_size};
        tcp_gather(&all, (char *)&headers[ready++], sizeof *headers);
        tcp_gather(&all, chunk->packed_size ? chunk->packed : chunk->raw, size);
    }
    if (ready == 0)
        return CAIRN_OK;
    CM_TRY(cm_socket_write(self->tcp->base.socket, all.parts, all.count, &moved));
    self->sent += moved;
    for (size_t i = 0; i < ready && self->sent >= sizeof *headers + headers[i].size; i++) {
        self->sent -= sizeof *headers + headers[i].size;
        self->count--;
        count(self, &self->given, headers[i]);
        cm_press_give_back(self->press, chunk_at(self->out.next));
    }
    return CAIRN_OK;
}

static bool is_malformed(tcp_chunk_header header)
{
    return header.size == 0 || header.size > header.raw_size || header.raw_size > CM_CHUNK;
}

/* Whether the next chunk is all here, or is known to be malformed. */
static bool peek(const tcp_chunks *self, tcp_chunk_header *header)
{
    size_t here = self->end - self->start;

    if (here < sizeof *header)
        return false;
    memcpy(header, self->arrived + self->start, sizeof *header);
    return is_malformed(*header) || here - sizeof *header >= header->size;
}

bool tcp_chunks_have_input(const tcp_chunks *self)
{
    return self->raw_start < self->raw_end || peek(self, &(tcp_chunk_header){0});
}

static cairn_status unpack(tcp_chunks *self, tcp_chunk_header header, char *raw)
{
    const char *body = self->arrived + self->start + sizeof header;

    if (is_malformed(header))
        return cm_fail(CAIRN_CORRUPT,
                       "it sent a malformed chunk, of %" PRIu32
                       " bytes that claim to hold %" PRIu32,
                       header.size, header.raw_size);
    if (header.size == header.raw_size)
        memcpy(raw, body, header.size);
    else
        CM_TRY(self->press->packer->unpack(&self->state, body, header.size, raw, header.raw_size));
    self->start += sizeof header + header.size;
    count(self, &self->taken, header);
    return CAIRN_OK;
}

static cairn_status read_more(tcp_chunks *self)
{
    size_t moved;

    if (self->start == self->end || self->start + sizeof(tcp_chunk_header) + CM_CHUNK > ARRIVALS) {
        memmove(self->arrived, self->arrived + self->start, self->end - self->start);
        self->end -= self->start;
        self->start = 0;
    }
    CM_TRY(cm_socket_read(self->tcp->base.socket, self->arrived + self->end, ARRIVALS - self->end,
                          &moved));
    self->end += moved;
    return CAIRN_OK;
}

cairn_status tcp_chunks_read(tcp_chunks *self, char *data, size_t size, size_t *moved)
{
    tcp_chunk_header header;

    *moved = 0;
    if (!tcp_chunks_have_input(self))
        CM_TRY(read_more(self));
    if (self->raw_start == self->raw_end && peek(self, &header)) {
        bool fits = header.raw_size <= size;

        CM_TRY(unpack(self, header, fits ? data : self->raw));
        self->raw_start = 0;
        self->raw_end = fits ? 0 : header.raw_size;
        *moved = fits ? header.raw_size : 0;
    }
    if (self->raw_start < self->raw_end) {
        *moved = CM_MIN(size, self->raw_end - self->raw_start);
        memcpy(data, self->raw + self->raw_start, *moved);
        self->raw_start += *moved;
    }
    return CAIRN_OK;
}
