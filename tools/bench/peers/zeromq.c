/* ZeroMQ, which does not marshal: PUSH and PULL, or for topics XPUB that drops nothing and SUB. The
 * words are the high-water mark; "copy" or "lend", where a lent array is sent from where it lies,
 * and comes back when it has gone; and "ipc" or "tcp", unless the case is about TCP. */
#include "peer.h"

#include <stdlib.h>
#include <string.h>
#include <zmq.h>

enum {
    MOST_LENT = 64,
};

static void *context, *socket;
static size_t lent; /* arrays that take turns, or 0 if events are copied */
static uint64_t *arrays[MOST_LENT];
static bench_counter returned;

static void set_option(int option, int value)
{
    bench_require(zmq_setsockopt(socket, option, &value, sizeof value) == 0, "set up ZeroMQ");
}

static void meet(bench_rank *rank, bool binds)
{
    bool is_tcp = rank->test->tcp || strcmp(bench_peer_word(rank, 2), "tcp") == 0;
    char endpoint[256] = "";
    size_t size = sizeof endpoint;

    if (binds)
        bench_require(zmq_bind(socket, is_tcp ? "tcp://127.0.0.1:*" : "ipc://events") == 0 &&
                          zmq_getsockopt(socket, ZMQ_LAST_ENDPOINT, endpoint, &size) == 0,
                      "bind a ZeroMQ socket");
    bench_post(rank, "%s", endpoint);
    if (!binds)
        bench_require(zmq_connect(socket, bench_posted_across(rank, 0)) == 0,
                      "connect with ZeroMQ");
}

static void await_subscriptions(const bench_rank *rank)
{
    for (int i = 0; i < bench_subscribers(&rank->test->shape); i++)
        bench_require(zmq_recv(socket, &(char){0}, 1, 0) == 1, "hear of a subscription");
}

static void open_socket(bench_rank *rank)
{
    static const int kinds[2][2] = {{ZMQ_PULL, ZMQ_PUSH}, {ZMQ_SUB, ZMQ_XPUB}};
    int mark = (int)strtol(bench_peer_word(rank, 0), NULL, 10);
    bool topics = rank->test->topics;

    bench_require((context = zmq_ctx_new()) &&
                      (socket = zmq_socket(context, kinds[topics][rank->publishes])),
                  "create a ZeroMQ socket");
    set_option(rank->publishes ? ZMQ_SNDHWM : ZMQ_RCVHWM, mark);
    if (topics && rank->publishes) {
        set_option(ZMQ_XPUB_NODROP, 1);
        set_option(ZMQ_XPUB_VERBOSE, 1);
    } else if (topics) {
        bench_require(zmq_setsockopt(socket, ZMQ_SUBSCRIBE, "", 0) == 0, "subscribe with ZeroMQ");
    }
    meet(rank, rank->publishes == topics);
    if (topics && rank->publishes)
        await_subscriptions(rank);
    if (rank->publishes && strcmp(bench_peer_word(rank, 1), "lend") == 0)
        for (; lent < (size_t)mark && lent < MOST_LENT; lent++)
            arrays[lent] = bench_new_array(rank);
}

static uint64_t *begin(bench_rank *rank)
{
    if (!lent)
        return rank->array;
    if (rank->step >= lent)
        bench_await(&returned, rank->step - lent + 1);
    return arrays[rank->step % lent];
}

static void give_back(void *data, void *hint)
{
    (void)data, (void)hint;
    returned++;
}

static void send_event(bench_rank *rank)
{
    size_t size = bench_bytes(&rank->box);
    zmq_msg_t message;

    if (lent)
        bench_require(
            zmq_msg_init_data(&message, arrays[rank->step % lent], size, give_back, NULL) == 0 &&
                zmq_msg_send(&message, socket, 0) >= 0,
            "lend to ZeroMQ");
    else
        bench_require(zmq_send(socket, rank->array, size, 0) >= 0, "send with ZeroMQ");
}

static void receive(bench_rank *rank)
{
    zmq_msg_t message;

    zmq_msg_init(&message);
    bench_require(zmq_msg_recv(&message, socket, 0) >= 0, "receive with ZeroMQ");
    if (zmq_msg_size(&message) != bench_bytes(&rank->box))
        bench_fail("a message arrived with the wrong length");
    bench_consume(rank, zmq_msg_data(&message));
    zmq_msg_close(&message);
}

static void close_socket(bench_rank *rank)
{
    bench_meet(rank);
    zmq_close(socket);
    zmq_ctx_term(context);
}

const bench_driver bench_peer = {open_socket, begin, send_event, receive, close_socket, NULL};
