/* The network: connections that carry packets in order, each after a delay. */
#ifndef TEST_SIM_NETWORK_H
#define TEST_SIM_NETWORK_H

#include "cm/conn.h"
#include "test/flexpath/sim/world.h"

typedef struct sim_end sim_end;
typedef struct sim_packet sim_packet;

/* What happens when a packet arrives. */
typedef cairn_status sim_handler(sim_end *at, sim_packet *packet);

struct sim_packet {
    cm_list in_inbox;
    cm_time arrival;
    sim_end *to;
    sim_handler *handle;
    cm_buffer *held; /* it is released with the packet */
    size_t size;
    char data[];
};

/* One end of a connection. */
struct sim_end {
    cm_link link; /* it has no `conn` until one has been dialled or accepted */
    sim_process *process;
    cm_list in_process;
    sim_end *peer; /* NULL once either end has closed */
    sim_traffic *traffic;
    cm_time latency, last_arrival;

    sim_packet *reserved;
    size_t unread; /* bytes of frames that the peer has yet to take */
    bool blocked;
    cm_queue lent; /* the segments of the loans that are on their way here */
};

/* The socket that a transport is opened on. */
typedef struct sim_socket {
    cm_socket base;
    sim_end *end;
} sim_socket;

/* With `data` NULL, it is for the caller to fill. */
sim_packet *sim_packet_create(sim_handler *handle, const void *data, size_t size);
/* It takes the packet, which is lost if the peer has gone. */
void sim_send(sim_end *from, sim_packet *packet);
void sim_close(sim_end *end);

#endif
