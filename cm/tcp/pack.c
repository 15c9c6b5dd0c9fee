/* The output of a link that may compress. Its records are cut into chunks, and a chooser says what
 * is done to each. Bytes that are left as they are go from where they lie, in runs. */
#include "cm/conn.h"
#include "cm/tcp/gauge.h"
#include "cm/tcp/tcp.h"

#include <linux/sockios.h>
#include <linux/tcp.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>

enum {
    MOST_CHUNKS = 2 * CM_MAX_PRESSERS,
    LEAST_PRESSED = 512, /* bytes; fewer are not worth a hand-off */
    LONGEST_RUN = 4 << 20,
};

/* What is with the kernel can no longer be compressed, so it is given only this much ahead. */
#define LEAD_SECONDS 0.008

struct tcp_packing {
    tcp_link *tcp;
    cm_press *press;
    void *chooser;
    tcp_gauge gauge;
    size_t lead;        /* bytes */
    cm_time starved_at; /* 0 unless the socket is waiting for the press */

    cm_chunk *sample;
    cm_list chunks; /* oldest first */
    size_t count;
    size_t run;  /* the size of the one that goes before them, or 0 */
    size_t sent; /* of the run or the oldest chunk, with its header */
};

static const cm_grain no_grain;

static cm_chunk *chunk_at(cm_list *link)
{
    return CM_OWNER(link, cm_chunk, in_owner);
}

static void set_lead(tcp_packing *self)
{
    int lead = (int)CM_MIN(CM_MAX(self->gauge.measured * LEAD_SECONDS, CM_CHUNK), 1 << 30);

    if ((size_t)lead < 2 * self->lead && (size_t)lead > self->lead / 2)
        return;
    self->lead = (size_t)lead;
    setsockopt(self->tcp->watch.fd, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &lead, sizeof lead);
}

cairn_status tcp_packing_open(tcp_link *tcp)
{
    tcp_packing *self = tcp->packing = malloc(sizeof *self);

    if (!self)
        return cm_fail_memory();
    *self = (tcp_packing){.tcp = tcp, .press = &tcp->base.conn->manager->press};
    cm_list_init(&self->chunks);
    set_lead(self);
    return CAIRN_OK;
}

void tcp_packing_discard(tcp_packing *self)
{
    cm_list_each (at, &self->chunks)
        cm_press_give_back(self->press, chunk_at(at));
    if (self->sample)
        cm_press_give_back(self->press, self->sample);
    self->sample = NULL;
    self->count = self->sent = self->run = 0;
}

void tcp_packing_close(tcp_packing *self)
{
    tcp_packing_discard(self);
    free(self->chooser);
    free(self);
}

/* Making chunks */

static void on_pressed(cm_chunk *chunk)
{
    tcp_packing *self = chunk->owner;
    bool is_awaited = chunk == self->sample || self->chunks.next == &chunk->in_owner;

    self->press->packer->learn(self->chooser, &chunk->load);
    if (chunk == self->sample) {
        self->sample = NULL;
        cm_press_give_back(self->press, chunk);
    }
    if (is_awaited)
        tcp_write(self->tcp);
}

static cairn_status take_chunk(tcp_packing *self, cm_chunk **chunk)
{
    *chunk = cm_press_take(self->press);
    if (!*chunk)
        return cm_fail_memory();
    (*chunk)->done = on_pressed;
    (*chunk)->owner = self;
    (*chunk)->load.allowed = self->tcp->base.socket->codecs;
    return CAIRN_OK;
}

static cairn_status add_chunk(tcp_packing *self, cm_chunk **chunk)
{
    CM_TRY(take_chunk(self, chunk));
    cm_list_append(&self->chunks, &(*chunk)->in_owner);
    self->count++;
    return CAIRN_OK;
}

static cairn_status add_remark(tcp_packing *self, const char *text)
{
    cm_chunk *chunk;

    CM_TRY(add_chunk(self, &chunk));
    chunk->is_remark = true;
    chunk->load.raw_size = (size_t)snprintf(chunk->copy, CM_CHUNK, "%s", text);
    tcp_remark(self->tcp, "to", text);
    return CAIRN_OK;
}

/* The stretch is the first of the output. */
static cairn_status load(tcp_packing *self, cm_chunk *chunk, tcp_stretch next)
{
    if (!next.grain) {
        chunk->load.raw_size =
            tcp_output_copy(&self->tcp->out, chunk->copy, CM_MIN(next.slice.size, CM_CHUNK));
        return CAIRN_OK;
    }
    chunk->load.grain = *next.grain;
    return cm_chunk_refer(chunk, next.slice);
}

/* With no thread to try it, nothing is ever known, and so nothing is compressed. */
static cairn_status try_sample(tcp_packing *self, tcp_stretch next)
{
    CM_TRY(take_chunk(self, &self->sample));
    next.slice.size = CM_MIN(next.slice.size, CM_MAX_CHUNK);
    CM_TRY(load(self, self->sample, next));
    cm_press_start(self->press, self->sample);
    if (!self->sample->pressing) {
        cm_press_give_back(self->press, self->sample);
        self->sample = NULL;
    }
    return CAIRN_OK;
}

static cm_choice choose(tcp_packing *self, tcp_stretch next)
{
    const cm_socket *socket = self->tcp->base.socket;
    cm_outlook outlook = {.grain = next.grain ? next.grain : &no_grain,
                          .size = next.slice.size,
                          .bandwidth = self->gauge.estimate,
                          .busy = self->count > 0 || self->gauge.full,
                          .trying = self->sample != NULL,
                          .forced = socket->codec,
                          .allowed = socket->codecs};

    if (outlook.size < LEAST_PRESSED || !self->press->packer ||
        (!outlook.forced && outlook.bandwidth == 0))
        return (cm_choice){0};
    outlook.now = cm_now();
    outlook.cpus = cm_press_free_cpus(self->press, outlook.now);
    return self->press->packer->choose(&self->chooser, &outlook);
}

/* A run ends with a row, so that a codec which takes over finds the array as it is. */
static size_t run_within(const tcp_packing *self, tcp_stretch next)
{
    size_t most = CM_MIN(self->lead, LONGEST_RUN);
    size_t row = next.grain ? CM_MAX(next.grain->row, 1) * next.grain->width : 1;

    return next.slice.size <= most ? next.slice.size : most - most % (row <= most ? row : 1);
}

/* Whether as much is waiting to go uncompressed as the kernel is given. */
static bool is_committed(tcp_packing *self)
{
    size_t plain = 0;

    cm_list_each (at, &self->chunks)
        plain += chunk_at(at)->load.codec ? 0 : chunk_at(at)->load.raw_size;
    return plain >= self->lead / 2;
}

/* `*stop` says that the output must wait. Small things between arrays are copied, to go in one
 * write with those. */
static cairn_status cut(tcp_packing *self, bool *stop)
{
    tcp_output *out = &self->tcp->out;
    tcp_stretch next = tcp_output_stretch(out, LONGEST_RUN);
    cm_choice choice = choose(self, next);
    cm_chunk *chunk;

    if (choice.remark)
        CM_TRY(add_remark(self, choice.remark));
    if (choice.try_sample)
        CM_TRY(try_sample(self, next));
    *stop = choice.wait && self->sample;
    if (*stop)
        return CAIRN_OK;

    if (!choice.codec && !next.grain && (next.slice.size >= CM_CHUNK || next.is_last) &&
        self->count == 0) {
        self->run = run_within(self, next);
        return CAIRN_OK;
    }
    *stop = !choice.codec && (next.grain ? is_committed(self) : next.slice.size >= CM_CHUNK);
    if (*stop)
        return CAIRN_OK;
    CM_TRY(add_chunk(self, &chunk));
    next.slice.size = choice.codec ? choice.size : run_within(self, next);
    chunk->load.codec = choice.codec;
    CM_TRY(load(self, chunk, next));
    tcp_output_advance(out, chunk->load.raw_size);
    if (choice.codec)
        cm_press_start(self->press, chunk);
    return CAIRN_OK;
}

/* It may add a remark too. */
static bool has_room(const tcp_packing *self)
{
    return !self->run && self->count + 1 < MOST_CHUNKS;
}

cairn_status tcp_packing_fill(tcp_packing *self)
{
    for (bool stop = false; !stop && has_room(self) && !tcp_output_is_empty(&self->tcp->out);)
        CM_TRY(cut(self, &stop));
    if (self->count > 0 && !self->starved_at && !tcp_packing_can_write(self))
        self->starved_at = cm_now();
    return CAIRN_OK;
}

/* Writing them */

bool tcp_packing_is_out(const tcp_packing *self)
{
    return self->count == 0;
}

bool tcp_packing_can_write(const tcp_packing *self)
{
    return self->run || (self->count > 0 && !chunk_at(self->chunks.next)->pressing);
}

static void note_full(tcp_packing *self)
{
    struct tcp_info info = {0};

    getsockopt(self->tcp->watch.fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info});
    tcp_gauge_full(&self->gauge, (tcp_reading){cm_now(), info.tcpi_bytes_acked,
                                               (cm_time)info.tcpi_rwnd_limited * CM_MICROSECOND});
    set_lead(self);
}

/* Whether the link still has more to carry than a round trip and a late acknowledgement explain. */
static bool has_backlog(const tcp_packing *self)
{
    double on_the_way = self->gauge.estimate * cm_seconds(self->tcp->base.round_trip);
    int unacknowledged = 0;

    ioctl(self->tcp->watch.fd, SIOCOUTQ, &unacknowledged);
    return unacknowledged > 1.25 * on_the_way + CM_CHUNK / 2.0;
}

static cairn_status write_run(tcp_packing *self, bool *refused)
{
    tcp_chunk_header header = {(uint32_t)self->run, (uint32_t)self->run};
    size_t total = sizeof header + self->run, before = CM_MAX(self->sent, sizeof header), moved;
    tcp_gathering all;

    tcp_gathering_start(&all, self->sent, total - self->sent);
    tcp_gather(&all, (char *)&header, sizeof header);
    tcp_output_gather(&self->tcp->out, &all);
    CM_TRY(cm_socket_write(self->tcp->base.socket, all.parts, all.count, &moved));
    self->sent += moved;
    tcp_output_advance(&self->tcp->out, CM_MAX(self->sent, sizeof header) - before);
    *refused = moved < all.bytes;
    if (self->sent == total) {
        tcp_count_chunk(self->tcp, &self->tcp->given, header);
        self->run = self->sent = 0;
    }
    return CAIRN_OK;
}

static cairn_status write_chunks(tcp_packing *self, bool *refused)
{
    tcp_chunk_header headers[MOST_CHUNKS];
    size_t ready = 0, moved;
    tcp_gathering all;

    tcp_gathering_start(&all, self->sent, TCP_BYTES_PER_WRITE);
    for (cm_list *at = self->chunks.next; at != &self->chunks && !chunk_at(at)->pressing;
         at = at->next) {
        const cm_load *done = &chunk_at(at)->load;
        size_t size = done->packed_size ? done->packed_size : done->raw_size;

        headers[ready] = (tcp_chunk_header){(uint32_t)size,
                                            chunk_at(at)->is_remark ? 0 : (uint32_t)done->raw_size};
        tcp_gather(&all, (char *)&headers[ready++], sizeof *headers);
        tcp_gather(&all, done->packed_size ? done->packed : (char *)done->raw, size);
    }
    CM_TRY(cm_socket_write(self->tcp->base.socket, all.parts, all.count, &moved));
    self->sent += moved;
    *refused = moved < all.bytes;
    for (size_t i = 0; i < ready && self->sent >= sizeof *headers + headers[i].size; i++) {
        self->sent -= sizeof *headers + headers[i].size;
        self->count--;
        tcp_count_chunk(self->tcp, &self->tcp->given, headers[i]);
        cm_press_give_back(self->press, chunk_at(self->chunks.next));
    }
    return CAIRN_OK;
}

cairn_status tcp_packing_write(tcp_packing *self, bool *refused)
{
    const cm_load *next = self->run ? NULL : &chunk_at(self->chunks.next)->load;

    if (self->starved_at && !has_backlog(self))
        tcp_gauge_starved(&self->gauge, cm_now() - self->starved_at);
    self->starved_at = 0;
    self->gauge.kept =
        next && next->packed_size ? (double)next->packed_size / (double)next->raw_size : 1;
    CM_TRY(self->run ? write_run(self, refused) : write_chunks(self, refused));
    if (*refused)
        note_full(self);
    else if (self->count == 0 && tcp_output_is_empty(&self->tcp->out))
        tcp_gauge_idle(&self->gauge);
    return CAIRN_OK;
}
