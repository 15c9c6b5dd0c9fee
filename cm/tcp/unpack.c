/* The input of a link that may compress: chunks, which are expanded to where their bytes belong. */
#include "cm/base/log.h"
#include "cm/conn.h"
#include "cm/tcp/tcp.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    /* A large run tends to follow another, and what is read with its header is copied twice. */
    LARGE_RUN = 16 << 10,
    READ_AFTER_RUN = 256,
};

/* Bytes from `start` to `end` are waiting. */
typedef struct stock {
    char *bytes;
    size_t capacity, start, end;
} stock;

struct tcp_unpacking {
    tcp_link *tcp;
    void *state;
    stock arrived;
    stock expanded; /* a chunk that is read in parts */
    size_t run;     /* bytes that follow as they are */
    bool follows_run;
};

cairn_status tcp_unpacking_open(tcp_link *tcp)
{
    tcp->unpacking = calloc(1, sizeof *tcp->unpacking);
    if (!tcp->unpacking)
        return cm_fail_memory();
    tcp->unpacking->tcp = tcp;
    return CAIRN_OK;
}

void tcp_unpacking_close(tcp_unpacking *self)
{
    if (self->state)
        self->tcp->base.conn->manager->press.packer->release(self->state);
    free(self->arrived.bytes);
    free(self->expanded.bytes);
    free(self);
}

void tcp_count_chunk(tcp_link *tcp, tcp_traffic *way, tcp_chunk_header header)
{
    cm_counters *counters = &tcp->base.loop->counters;

    way->raw += header.raw_size;
    way->crossed += sizeof header + header.size;
    counters->bytes_before_codec += header.raw_size;
    counters->bytes_after_codec += sizeof header + header.size;
}

void tcp_remark(tcp_link *tcp, const char *way, const char *text)
{
    cm_manager *manager = tcp->base.conn->manager;
    char *kept = manager->press.remarks[manager->press.remark_count++ % CM_REMARKS];

    snprintf(kept, CM_REMARK_MAX, "%s %.48s, %.260s", way, tcp->base.conn->peer, text);
    for (char *at = kept; *at; at++)
        *at = (char)((unsigned char)*at < ' ' || *at == '\177' ? '?' : *at);
    if (manager->settings.verbose)
        cm_say("%s", kept);
}

static size_t held(const stock *some)
{
    return some->end - some->start;
}

/* Makes room for `size` bytes from its start. A guest pays for more than small chunks take. */
static cairn_status make_room(tcp_unpacking *self, stock *some, size_t size)
{
    size_t usual = 2 * (size_t)CM_CHUNK, capacity = CM_MAX(size, usual);

    if (some->start > 0 && (held(some) == 0 || some->start + size > some->capacity)) {
        memmove(some->bytes, some->bytes + some->start, held(some));
        some->end -= some->start;
        some->start = 0;
    }
    if (size <= some->capacity)
        return CAIRN_OK;
    CM_TRY(cm_guest_charge(self->tcp->base.conn, capacity - CM_MAX(some->capacity, usual)));

    char *bytes = realloc(some->bytes, capacity);

    if (!bytes)
        return cm_fail_memory();
    some->bytes = bytes;
    some->capacity = capacity;
    return CAIRN_OK;
}

static size_t take(stock *some, char *data, size_t size)
{
    size = CM_MIN(size, held(some));
    memcpy(data, some->bytes + some->start, size);
    some->start += size;
    return size;
}

static bool is_malformed(tcp_chunk_header header)
{
    return header.size == 0 || header.raw_size > CM_MAX_CHUNK ||
           header.size > (header.raw_size ? header.raw_size : CM_REMARK_MAX);
}

/* How much must have arrived for the next chunk to be dealt with. */
static size_t peek(const tcp_unpacking *self, tcp_chunk_header *header)
{
    if (held(&self->arrived) < sizeof *header)
        return sizeof *header;
    memcpy(header, self->arrived.bytes + self->arrived.start, sizeof *header);
    return sizeof *header +
           (is_malformed(*header) || header->size == header->raw_size ? 0 : header->size);
}

bool tcp_unpacking_has_input(const tcp_unpacking *self)
{
    return held(&self->expanded) > 0 ||
           held(&self->arrived) >= (self->run ? 1 : peek(self, &(tcp_chunk_header){0}));
}

static cairn_status read_more(tcp_unpacking *self)
{
    stock *arrived = &self->arrived;
    size_t needed = peek(self, &(tcp_chunk_header){0}), moved;

    CM_TRY(make_room(self, arrived, CM_MAX(needed, CM_CHUNK)));
    CM_TRY(cm_socket_read(self->tcp->base.socket, arrived->bytes + arrived->end,
                          self->follows_run ? READ_AFTER_RUN : arrived->capacity - arrived->end,
                          &moved));
    arrived->end += moved;
    self->follows_run &= moved == 0;
    return CAIRN_OK;
}

static cairn_status expand(tcp_unpacking *self, const char *body, tcp_chunk_header header,
                           char *data, size_t size, size_t *moved)
{
    const cm_packer *packer = self->tcp->base.conn->manager->press.packer;
    bool fits = header.raw_size <= size;

    if (!packer)
        return cm_fail(CAIRN_UNSUPPORTED, "it uses a codec that this process does not have");
    if (!fits)
        CM_TRY(make_room(self, &self->expanded, header.raw_size));
    CM_TRY(packer->unpack(&self->state, body, header.size, fits ? data : self->expanded.bytes,
                          header.raw_size));
    *(fits ? moved : &self->expanded.end) = header.raw_size;
    return CAIRN_OK;
}

/* Deals with the next chunk, if it is all here. */
static cairn_status open_chunk(tcp_unpacking *self, char *data, size_t size, size_t *moved)
{
    tcp_chunk_header header = {0};
    size_t needed = peek(self, &header);
    char text[CM_REMARK_MAX];

    if (held(&self->arrived) < needed)
        return CAIRN_OK;
    if (is_malformed(header))
        return cm_fail(CAIRN_CORRUPT,
                       "it sent a malformed chunk, of %" PRIu32
                       " bytes that claim to hold %" PRIu32,
                       header.size, header.raw_size);

    const char *body = self->arrived.bytes + self->arrived.start + sizeof header;

    self->arrived.start += needed;
    self->follows_run = header.size == header.raw_size && header.size >= LARGE_RUN;
    tcp_count_chunk(self->tcp, &self->tcp->taken, header);
    if (header.size == header.raw_size) {
        self->run = header.size;
    } else if (header.raw_size == 0) {
        snprintf(text, sizeof text, "%.*s", (int)header.size, body);
        tcp_remark(self->tcp, "from", text);
    } else {
        return expand(self, body, header, data, size, moved);
    }
    return CAIRN_OK;
}

cairn_status tcp_unpacking_read(tcp_unpacking *self, char *data, size_t size, size_t most,
                                size_t *moved)
{
    *moved = 0;
    if (!self->run && !held(&self->expanded)) {
        if (!tcp_unpacking_has_input(self))
            CM_TRY(read_more(self));
        CM_TRY(open_chunk(self, data, most, moved));
    }
    if (held(&self->expanded))
        *moved = take(&self->expanded, data, size);
    if (!self->run)
        return CAIRN_OK;
    if (held(&self->arrived))
        *moved = take(&self->arrived, data, CM_MIN(size, self->run));
    else
        CM_TRY(cm_socket_read(self->tcp->base.socket, data, CM_MIN(size, self->run), moved));
    self->run -= *moved;
    return CAIRN_OK;
}
