/* The TCP transport's descriptor, and the life of a link. */
#include "cm/tcp/tcp.h"

#include "cm/base/log.h"
#include "cm/conn.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>

/* Past this size, a round trip costs less than landing the data and copying it again. */
#define PUSH_LIMIT ((size_t)4 << 20)

static void on_socket(cm_watch *watch, uint32_t events)
{
    tcp_link *tcp = CM_OWNER(watch, tcp_link, watch);

    if (events & EPOLLOUT)
        tcp_write(tcp);
    if (events & ~(uint32_t)EPOLLOUT)
        tcp_read(tcp);
}

static void write_now(cm_task *task)
{
    tcp_write(CM_OWNER(task, tcp_link, out.write_later));
}

static bool tcp_finish(cm_link *link)
{
    const tcp_link *tcp = tcp_of(link);

    return tcp_output_is_empty(&tcp->out) && (!tcp->packing || tcp_packing_is_out(tcp->packing)) &&
           cm_socket_finish(link->socket);
}

static void tell_of_traffic(const tcp_link *tcp)
{
    const cm_conn *conn = tcp->base.conn;
    size_t codec = tcp->base.socket->codec;

    if (conn->manager->settings.verbose)
        cm_say("with %s, %" PRIu64 " bytes were sent as %" PRIu64 " (%s), and %" PRIu64
               " were received as %" PRIu64,
               conn->peer, tcp->given.raw, tcp->given.crossed,
               codec ? conn->manager->press.packer->name(codec) : "auto", tcp->taken.raw,
               tcp->taken.crossed);
}

static void tcp_close(cm_link *link)
{
    tcp_link *tcp = tcp_of(link);

    link->loop->busy_sockets--;
    cm_loop_watch(link->loop, &tcp->watch, 0);
    cm_task_cancel(&tcp->out.write_later);
    cm_timer_stop(&tcp->in.read_later);
    tcp_output_discard(&tcp->out);
    if (tcp->packing)
        tcp_packing_close(tcp->packing);
    if (tcp->unpacking) {
        tell_of_traffic(tcp);
        tcp_unpacking_close(tcp->unpacking);
    }
    cm_buffer_release(tcp->in.landing.buffer);
    free(tcp->out.inserts.at);
    free(tcp->out.batch);
    free(tcp->in.bytes);
    free(tcp);
}

static cairn_status tcp_open(const cm_link *base, cm_link **link)
{
    tcp_link *tcp = malloc(sizeof *tcp);

    if (!tcp)
        return cm_fail_memory();
    *tcp = (tcp_link){.base = *base,
                      .watch = {on_socket, base->socket->fd, 0},
                      .out = {.batch = malloc(TCP_BATCH), .write_later.run = write_now},
                      .in.bytes = malloc(TCP_INPUT)};
    base->loop->busy_sockets++;

    cairn_status status = tcp->out.batch && tcp->in.bytes
                              ? cm_loop_watch(base->loop, &tcp->watch, EPOLLIN)
                              : cm_fail_memory();

    if (status == CAIRN_OK && base->socket->reduces)
        status = tcp_packing_open(tcp);
    if (status == CAIRN_OK && base->socket->reduces)
        status = tcp_unpacking_open(tcp);
    if (status == CAIRN_OK)
        status = tcp_start_timing(tcp);
    if (status == CAIRN_OK)
        *link = &tcp->base;
    else
        tcp_close(&tcp->base);
    return status;
}

static bool tcp_probe(const cm_node_settings *settings, char *detail, size_t size)
{
    char text[INET6_ADDRSTRLEN];
    cm_contact here;

    if (cm_contact_find_addresses(&here, settings->interface) != CAIRN_OK) {
        snprintf(detail, size, "%s", cairn_last_error());
        return false;
    }
    snprintf(detail, size, "%s, on", settings->encrypt ? "TLS 1.3" : "not encrypted");
    for (size_t i = 0; i < here.address_count; i++)
        snprintf(detail + strlen(detail), size - strlen(detail), " %s",
                 cm_address_text(&here.addresses[i], text));
    return true;
}

const cm_transport cm_tcp_transport = {
    .name = "tcp",
    .capabilities = CM_ON_SOCKET,
    .max_frame = TCP_MAX_FRAME,
    .inline_limit = TCP_INLINE_LIMIT,
    .push_limit = PUSH_LIMIT,
    .probe = tcp_probe,
    .open = tcp_open,
    .finish = tcp_finish,
    .close = tcp_close,
    .reserve = tcp_reserve,
    .commit = tcp_commit,
    .flush = tcp_flush,
    .push = tcp_push,
    .get = tcp_get,
};
