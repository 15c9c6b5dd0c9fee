/* A bare program on libfabric's reliable endpoint: it polls, and copies nothing. The words are the
 * provider; "send", or "read" for RDMA reads that a short message announces; and how many arrays
 * are on their way at once. */
#include "peer.h"

#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_ARRAYS = 64,
};

typedef struct job {
    struct fi_context2 context;
    bool pending;
} job;

typedef struct slot {
    uint64_t *array;
    job data, note;
    uint64_t word;
} slot;

static struct fi_info *info;
static struct fid_domain *domain;
static struct fid_cq *queue;
static struct fid_ep *endpoint;
static fi_addr_t peer;
static slot slots[MOST_ARRAYS];
static size_t depth, size;
static uint64_t notes_seen;
static bool reads, echoes;

static void must(ssize_t result)
{
    if (result < 0)
        bench_fail("libfabric: %s", fi_strerror((int)-result));
}

static void progress(void)
{
    struct fi_cq_entry entries[16];
    ssize_t count = fi_cq_read(queue, entries, 16);

    must(count == -FI_EAGAIN ? 0 : count);
    for (ssize_t i = 0; i < count; i++)
        ((job *)entries[i].op_context)->pending = false;
}

#define POST(call)                                                                                 \
    for (ssize_t result; (result = (call)) != 0; progress())                                       \
    must(result == -FI_EAGAIN ? 0 : result)

static void await(const job *started)
{
    while (started->pending)
        progress();
}

static void expect(job *next, void *data, size_t bytes)
{
    next->pending = true;
    POST(fi_recv(endpoint, data, bytes, NULL, FI_ADDR_UNSPEC, next));
}

static void transmit(job *next, const void *data, size_t bytes)
{
    /* Nothing would hold back a stream of injected messages. */
    next->pending = !(reads || echoes) || bytes > info->tx_attr->inject_size;
    POST(next->pending ? fi_send(endpoint, data, bytes, NULL, peer, next)
                       : fi_inject(endpoint, data, bytes, peer));
}

static void find_provider(const char *name)
{
    struct fi_info *hints = fi_allocinfo();

    bench_require(hints, "allocate memory");
    hints->caps = FI_MSG | FI_RMA;
    hints->mode = FI_CONTEXT | FI_CONTEXT2;
    hints->ep_attr->type = FI_EP_RDM;
    hints->tx_attr->msg_order = hints->rx_attr->msg_order = FI_ORDER_SAS;
    hints->domain_attr->threading = FI_THREAD_DOMAIN;
    hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
    hints->fabric_attr->prov_name = strdup(name);
    must(fi_getinfo(FI_VERSION(1, 11), "127.0.0.1", NULL, FI_SOURCE, hints, &info));
}

static void connect_ranks(bench_rank *rank)
{
    struct fid_fabric *fabric;
    struct fid_av *addresses;
    uint64_t name[4] = {0};
    char *rest;

    must(fi_fabric(info->fabric_attr, &fabric, NULL));
    must(fi_domain(fabric, info, &domain, NULL));
    must(fi_av_open(domain, &(struct fi_av_attr){0}, &addresses, NULL));
    must(fi_cq_open(domain, &(struct fi_cq_attr){.format = FI_CQ_FORMAT_CONTEXT}, &queue, NULL));
    must(fi_endpoint(domain, info, &endpoint, NULL));
    must(fi_ep_bind(endpoint, &addresses->fid, 0));
    must(fi_ep_bind(endpoint, &queue->fid, FI_TRANSMIT | FI_RECV));
    must(fi_enable(endpoint));
    must(fi_getname(&endpoint->fid, name, &(size_t){2 * sizeof *name}));
    bench_post(rank, "%llu %llu", (unsigned long long)name[0], (unsigned long long)name[1]);
    name[0] = strtoull(bench_posted_across(rank, 0), &rest, 10);
    name[1] = strtoull(rest, NULL, 10);
    must(fi_av_insert(addresses, name, 1, &peer, 0, NULL));
}

static void open_endpoint(bench_rank *rank)
{
    reads = strcmp(bench_peer_word(rank, 1), "read") == 0;
    echoes = rank->test->measure == BENCH_HALF_ROUND_TRIP;
    depth = strtoul(bench_peer_word(rank, 2), NULL, 10);
    size = bench_bytes(&rank->box);
    if (depth == 0 || depth > MOST_ARRAYS)
        bench_fail("from 1 to %d arrays can be on their way", MOST_ARRAYS);
    find_provider(bench_peer_word(rank, 0));
    connect_ranks(rank);
    for (size_t i = 0; i < depth; i++) {
        slot *next = &slots[i];
        struct fid_mr *region;

        next->array = bench_new_array(rank);
        if (rank->publishes && reads)
            must(fi_mr_reg(domain, next->array, size, FI_REMOTE_READ, 0, i, 0, &region, NULL));
        else if (reads)
            expect(&next->note, &next->word, sizeof next->word);
        else if (!rank->publishes)
            expect(&next->data, next->array, size);
    }
}

static uint64_t *begin(bench_rank *rank)
{
    slot *next = &slots[rank->step % depth];

    await(&next->data);
    await(&next->note);
    return next->array;
}

static void send_array(bench_rank *rank)
{
    slot *next = &slots[rank->step % depth];

    if (reads || echoes)
        expect(&next->note, &next->word, sizeof next->word);
    transmit(&next->data, reads ? &rank->step : next->array, reads ? sizeof rank->step : size);
    if (echoes) {
        await(&next->note);
        bench_check_echo(rank, &next->word);
    }
}

/* Starts to read each array that has been announced, and at least the one that is awaited. */
static void start_reads(const bench_rank *rank)
{
    for (; notes_seen < rank->step + depth; notes_seen++) {
        slot *next = &slots[notes_seen % depth];

        if (notes_seen > rank->step && next->note.pending)
            return;
        await(&next->note);
        next->data.pending = true;
        POST(fi_read(endpoint, next->array, size, NULL, peer, 0, notes_seen % depth, &next->data));
    }
}

static void receive(bench_rank *rank)
{
    slot *next = &slots[rank->step % depth];

    do {
        if (reads)
            start_reads(rank);
        if (next->data.pending)
            progress();
    } while (next->data.pending);
    if (reads)
        expect(&next->note, &next->word, sizeof next->word);
    if (reads || echoes)
        transmit(&next->data, next->array, sizeof *next->array);
    bench_consume(rank, next->array);
    if (!reads)
        expect(&next->data, next->array, size);
}

/* Each end makes progress until the other needs no more. */
static void close_endpoint(bench_rank *rank)
{
    const bench_seat *other = &rank->board->seats[!rank->seat];

    while (other->steps < rank->step)
        progress();
    bench_meet(rank);
}

const bench_driver bench_peer = {open_endpoint, begin, send_array, receive, close_endpoint, NULL};
