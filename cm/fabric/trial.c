/* Proving a fabric before a connection moves to it.
 *
 * For each fabric that both ends allow, they exchange offers on the socket: first the end that
 * dialled, and then the other. If both can go on, each pushes a few pages, which takes a message
 * and a read; and they exchange verdicts. Both have both, and so reach the same choice. */
#include "cm/base/log.h"
#include "cm/fabric/link.h"

#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>

#define TRIAL_LIMIT (3 * CM_SECOND)
#define DOUBTFUL_LIMIT (500 * CM_MILLISECOND) /* for a card that has only ever failed */
#define FORCED_LIMIT (10 * CM_SECOND)

enum {
    SAMPLE_SIZE = 12 << 10
};

/* An offer; or a verdict, which has only the first two. */
typedef struct statement {
    char objection[256]; /* empty if it can go on */
    uint32_t has_card;
    uint32_t needs_company;
    uint64_t cookie;
    unsigned char secret[16]; /* the dialler's counts */
    char kind[48];
    uint64_t address_size;
    unsigned char address[CM_DEVICE_ADDRESS_MAX];
} statement;

typedef enum stage {
    OPENING,
    OFFERING,
    TRYING,
} stage;

struct cm_trial {
    cm_conn *conn;
    cm_agreement agreement; /* its fabrics are those still to try */
    cm_watch watch;
    cm_task step;
    cm_timer limit;
    char reasons[CM_WHY_MAX];

    const cm_transport *transport;
    cm_fabric *fabric;
    fabric_link *link;
    stage stage;
    statement ours, theirs;
    bool decided; /* ours may be sent */
    size_t sent, received;
    unsigned char secret[16];
};

static cm_loop *loop_of(const cm_trial *self)
{
    return &self->conn->manager->loop;
}

static void object(cm_trial *self)
{
    if (!self->ours.objection[0])
        snprintf(self->ours.objection, sizeof self->ours.objection, "%.255s", cairn_last_error());
}

static void decide(cm_trial *self)
{
    self->decided = true;
    cm_timer_stop(&self->limit);
    cm_loop_flush_soon(loop_of(self), &self->step);
}

void fabric_trial_fail(cm_trial *self, cairn_status status)
{
    if (self->stage == TRYING && !self->decided) {
        object(self);
        decide(self);
    } else {
        /* It is too late to say so. If the fabric is chosen, the connection ends. */
        cm_fault_keep(&self->link->fault, status);
    }
}

static void on_limit(cm_timer *timer)
{
    cm_trial *self = CM_OWNER(timer, cm_trial, limit);

    fabric_drain(self->fabric);
    if (!self->decided)
        fabric_trial_fail(self, cm_fail(CAIRN_TIMED_OUT, "a trial transfer on %s did not finish",
                                        self->fabric->opening.card.name));
}

static unsigned char sample_byte(const cm_trial *self, size_t at, bool from_dialler)
{
    return (unsigned char)(self->secret[at % sizeof self->secret] + at / 16 + from_dialler);
}

/* Its pool is its own, so that a trial leaves nothing behind and writes off nothing else. */
cairn_status fabric_trial_buffer(cm_trial *self, size_t size, cm_slice *slice)
{
    cm_pool *pool;

    if (size != SAMPLE_SIZE)
        return cm_fail(CAIRN_CORRUPT, "the peer's trial is malformed");
    CM_TRY(cm_pool_create(self->conn->manager, 0, &pool));

    cairn_status status = cm_buffer_alloc_shared(pool, size, slice);

    cm_pool_release(pool);
    return status;
}

static cairn_status push_sample(cm_trial *self)
{
    cm_slice sample;

    CM_TRY(fabric_trial_buffer(self, SAMPLE_SIZE, &sample));
    for (size_t i = 0; i < SAMPLE_SIZE; i++)
        cm_slice_data(sample)[i] = (char)sample_byte(self, i, self->conn->dialled);

    cairn_status status = fabric_push(&self->link->base, sample);

    cm_buffer_release(sample.buffer);
    return status;
}

void fabric_trial_landed(cm_trial *self, cm_slice slice)
{
    bool right = true;

    if (self->stage != TRYING || self->decided)
        return;
    for (size_t i = 0; right && i < SAMPLE_SIZE; i++)
        right =
            (unsigned char)cm_slice_data(slice)[i] == sample_byte(self, i, !self->conn->dialled);
    if (!right)
        cm_set_error("a trial read on %s gave wrong bytes", self->fabric->opening.card.name);
    if (!right || (!self->conn->dialled && push_sample(self) != CAIRN_OK))
        object(self);
    decide(self);
}

static void begin(cm_trial *self, stage next)
{
    self->stage = next;
    self->ours = self->theirs = (statement){0};
    self->sent = self->received = 0;
    self->decided = false;
}

static cairn_status make_offer(cm_trial *self)
{
    cm_fabric *fabric = self->fabric;
    cm_link base = {.conn = self->conn, .loop = loop_of(self), .socket = self->agreement.socket};
    statement *offer = &self->ours;

    offer->has_card = fabric->opening.card.name[0] != '\0';
    CM_TRY(cm_fault_raise(&fabric->fault));
    CM_TRY(fabric_link_create(fabric, &base, self, &self->link));
    offer->needs_company = fabric->device->serves_reads_in_poll && !fabric->device->fd_count;
    offer->cookie = self->link->cookie;
    offer->address_size = fabric->device->address_size;
    memcpy(offer->address, fabric->device->address, fabric->device->address_size);
    memcpy(offer->kind, fabric->opening.card.kind, sizeof offer->kind);
    return cm_random(offer->secret, sizeof offer->secret);
}

static bool are_willing(const cm_trial *self)
{
    return !self->ours.objection[0] && !self->theirs.objection[0];
}

static cairn_status meet(cm_trial *self)
{
    const statement *theirs = &self->theirs;
    cm_meeting meeting = {theirs->address, (size_t)theirs->address_size, self->conn->dialled, {0}};

    if (strncmp(theirs->kind, self->ours.kind, sizeof theirs->kind) != 0)
        return cm_fail(CAIRN_UNSUPPORTED,
                       "one end has %s, and the other %.47s; both need the same provider",
                       self->ours.kind, theirs->kind);
    if (theirs->address_size > sizeof theirs->address)
        return cm_fail(CAIRN_CORRUPT, "the peer's address is malformed");
    memcpy(self->secret, meeting.calls ? self->ours.secret : theirs->secret, sizeof self->secret);
    memcpy(meeting.secret, self->secret, sizeof self->secret);
    self->link->peer_cookie = theirs->cookie;
    self->link->peer_needs_company = theirs->needs_company;
    return fabric_link_connect(self->link, &meeting);
}

static void start_transfer(cm_trial *self)
{
    const cm_fabric *fabric = self->fabric;
    cairn_status status = self->conn->dialled ? meet(self) : CAIRN_OK;
    cm_time limit = fabric->has_failed && !fabric->has_worked ? DOUBTFUL_LIMIT : TRIAL_LIMIT;

    begin(self, TRYING);
    self->ours.has_card = true;
    cm_timer_start(loop_of(self), &self->limit,
                   cm_now() + (self->agreement.transport ? limit : FORCED_LIMIT));
    if (status == CAIRN_OK && self->conn->dialled)
        status = push_sample(self);
    fabric_check(self->link, status);
}

/* A card that is there but of no use is worth a remark, once. */
static void reject(cm_trial *self)
{
    bool is_ours = self->ours.objection[0] != '\0';
    const statement *objector = is_ours ? &self->ours : &self->theirs;
    size_t used = strlen(self->reasons);
    char reason[CM_WHY_MAX];

    snprintf(reason, sizeof reason, "%s cannot be used%s: %.255s", self->transport->name,
             is_ours ? "" : " at the other end", objector->objection);
    snprintf(self->reasons + used, sizeof self->reasons - used, "%s%s", used ? "; " : "", reason);
    if (objector->has_card && self->agreement.transport && !self->fabric->has_failed)
        cm_say("falling back to another transport with %s, because %s", self->conn->peer, reason);
    self->fabric->has_failed |= objector->has_card != 0;
    cm_timer_stop(&self->limit);
    if (self->link)
        fabric_link_close(&self->link->base);
    self->link = NULL;
    self->transport = NULL;
    begin(self, OPENING);
}

static void dissolve(cm_trial *self)
{
    cm_loop_watch(loop_of(self), &self->watch, 0);
    cm_task_cancel(&self->step);
    cm_timer_stop(&self->limit);
    self->conn->trial = NULL;
    free(self);
}

void cm_trial_cancel(cm_conn *conn)
{
    cm_trial *self = conn->trial;

    if (!self)
        return;

    cm_socket *socket = self->agreement.socket;

    if (self->link)
        fabric_link_close(&self->link->base);
    dissolve(self);
    cm_socket_destroy(socket);
}

static void adopt(cm_trial *self)
{
    const cm_card *card = &self->fabric->opening.card;
    const cm_transport *transport = self->transport;
    fabric_link *link = self->link;
    cm_conn *conn = self->conn;

    snprintf(conn->why, sizeof conn->why, "a trial transfer proved %s on %s", card->kind,
             card->name);
    self->fabric->has_worked = true;
    dissolve(self);
    cm_conn_adopt(conn, transport, &link->base);
    fabric_check(link, fabric_link_prove(link));
    if (link->fault.status != CAIRN_OK)
        fabric_check(link, cm_fault_raise(&link->fault));
}

static cairn_status fall_back(cm_trial *self)
{
    cm_agreement agreement = self->agreement;
    cm_conn *conn = self->conn;

    if (!agreement.transport)
        return cm_fail(CAIRN_UNSUPPORTED, "%s", self->reasons);
    memcpy(conn->why, self->reasons, sizeof conn->why);
    dissolve(self);
    cm_agreement_ready_socket(&agreement);
    cm_conn_open(conn, &agreement);
    return CAIRN_OK;
}

static cairn_status take_next_fabric(cm_trial *self)
{
    cm_manager *manager = self->conn->manager;
    uint32_t *fabrics = &self->agreement.fabrics;
    bool for_peer = !self->agreement.transport && manager->settings.transport == CM_TRANSPORT_AUTO;

    self->transport = cm_transport_at((size_t)__builtin_ctz(*fabrics));
    *fabrics &= *fabrics - 1;
    return fabric_find(manager, self->transport, for_peer, &self->fabric);
}

/* Reads no further than their statement, since what follows may be another transport's. */
static cairn_status exchange(cm_trial *self)
{
    cm_socket *socket = self->agreement.socket;
    size_t moved;

    if (self->received < sizeof self->theirs) {
        CM_TRY(cm_socket_read(socket, (char *)&self->theirs + self->received,
                              sizeof self->theirs - self->received, &moved));
        self->received += moved;
    }
    if (self->received == sizeof self->theirs && !self->decided && self->stage == OFFERING) {
        if (are_willing(self) && meet(self) != CAIRN_OK)
            object(self);
        self->decided = true;
    }
    if (self->received == sizeof self->theirs && self->theirs.objection[0])
        self->decided = true;
    if (self->decided && self->sent < sizeof self->ours) {
        struct iovec rest = {(char *)&self->ours + self->sent, sizeof self->ours - self->sent};

        CM_TRY(cm_socket_write(socket, &rest, 1, &moved));
        self->sent += moved;
    }
    return cm_loop_watch(loop_of(self), &self->watch,
                         (self->received < sizeof self->theirs ? EPOLLIN : 0) |
                             (self->decided && self->sent < sizeof self->ours ? EPOLLOUT : 0));
}

/* After CAIRN_OK, the trial may have been freed. */
static cairn_status advance(cm_trial *self)
{
    for (;;) {
        if (!self->transport && !self->agreement.fabrics)
            return fall_back(self);
        if (!self->transport)
            CM_TRY(take_next_fabric(self));
        if (self->fabric->is_opening) {
            cm_task_cancel(&self->step);
            cm_list_append(&self->fabric->waiting, &self->step.link);
            return CAIRN_OK;
        }
        if (self->stage == OPENING) {
            begin(self, OFFERING);
            if (make_offer(self) != CAIRN_OK)
                object(self);
            self->decided = self->conn->dialled;
        }
        CM_TRY(exchange(self));
        if (self->sent < sizeof self->ours || self->received < sizeof self->theirs)
            return CAIRN_OK;
        if (!are_willing(self)) {
            reject(self);
        } else if (self->stage == OFFERING) {
            start_transfer(self);
        } else {
            adopt(self);
            return CAIRN_OK;
        }
    }
}

static void step(cm_task *task)
{
    cm_trial *self = CM_OWNER(task, cm_trial, step);
    cm_conn *conn = self->conn;
    cairn_status status = conn->fault.status == CAIRN_OK ? advance(self) : CAIRN_OK;

    if (status != CAIRN_OK)
        cm_conn_fail(conn,
                     cm_fail(status, "cannot connect to %s: %s", conn->peer, cairn_last_error()));
}

static void on_socket(cm_watch *watch, uint32_t events)
{
    (void)events;
    step(&CM_OWNER(watch, cm_trial, watch)->step);
}

void cm_trial_start(cm_conn *conn, const cm_agreement *agreement)
{
    cm_trial *self = conn->trial = calloc(1, sizeof *self);

    if (!self) {
        cm_socket_destroy(agreement->socket);
        cm_conn_fail(conn, cm_fail_memory());
        return;
    }
    self->conn = conn;
    self->agreement = *agreement;
    self->watch = (cm_watch){on_socket, agreement->socket->fd, 0};
    self->step.run = step;
    self->limit.fire = on_limit;
    step(&self->step);
}
