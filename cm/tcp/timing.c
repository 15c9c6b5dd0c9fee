/* A link's round trip. The kernel knows that of its own connection, but one to another site may go
 * on through a tunnel, so that is timed here. */
#include "cm/tcp/tcp.h"

#include <linux/tcp.h>

enum {
    MOST_PINGS = 8 /* a busy peer answers late, so a long round trip is doubted this often */
};

static cairn_status ping(tcp_link *tcp)
{
    tcp->pings++;
    tcp->pinged = cm_now();
    return tcp_send_empty(tcp, TCP_PING);
}

cairn_status tcp_start_timing(tcp_link *tcp)
{
    struct tcp_info info = {0};

    getsockopt(tcp->watch.fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info});
    if (info.tcpi_min_rtt != UINT32_MAX)
        tcp->base.round_trip = info.tcpi_min_rtt * CM_MICROSECOND;
    return tcp->base.socket->far ? ping(tcp) : CAIRN_OK;
}

cairn_status tcp_hear_ping(tcp_link *tcp)
{
    if (tcp->pongs++ == MOST_PINGS)
        return cm_fail(CAIRN_CORRUPT, "it timed the link too often");
    return tcp_send_empty(tcp, TCP_PONG);
}

cairn_status tcp_hear_pong(tcp_link *tcp)
{
    cm_time taken = cm_now() - tcp->pinged;

    if (!tcp->pinged)
        return cm_fail(CAIRN_CORRUPT, "it sent an answer that nobody asked for");
    tcp->pinged = 0;
    if (tcp->pings == 1 || taken < tcp->base.round_trip)
        tcp->base.round_trip = taken;
    return tcp->base.round_trip >= CM_LONG_LINK && tcp->pings < MOST_PINGS ? ping(tcp) : CAIRN_OK;
}
