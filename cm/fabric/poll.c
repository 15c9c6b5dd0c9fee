/* Completions, and sleeping until there are some.
 *
 * A card that has no descriptor to wait on is polled between naps, which grow longer. After a quiet
 * spell its peers are told to ring, on the socket, and the naps end. */
#include "cm/fabric/link.h"

#include <string.h>
#include <sys/epoll.h>

#define SHORTEST_NAP (20 * CM_MICROSECOND)
#define LONGEST_NAP (100 * CM_MILLISECOND)
/* A provider frees what it had for a peer only when it is polled. */
#define PARTING (2 * CM_SECOND)
#define QUIET_SPELL (300 * CM_MICROSECOND)

enum {
    NAP_SHARE = 8, /* a nap is this fraction of the quiet before it */
    DRAIN_POLLS = 256,
    EMPTY_POLLS = 4, /* a layered provider may need several to bring a message up */
};

void fabric_stir(cm_fabric *self)
{
    cm_loop *loop = &self->manager->loop;

    if (!self->has_dozed)
        return;
    self->has_dozed = false;
    self->active = cm_now();
    loop->stirred = true;
}

static void stop_watching(cm_fabric *self)
{
    for (size_t i = 0; i < CM_DEVICE_FDS; i++)
        cm_loop_watch(&self->manager->loop, &self->watches[i].watch, 0);
}

/* The descriptors of a card that has been removed stay readable. */
static void fail_device(cm_fabric *self)
{
    stop_watching(self);
    cm_fault_keep(&self->fault, cm_fail(CAIRN_SYSTEM, "%s", self->device->error));
    cm_list_each (at, &self->links)
        fabric_link_break(CM_OWNER(at, fabric_link, in_fabric));
}

bool fabric_account(cm_fabric *self, fabric_job *job, cm_outcome outcome)
{
    job->posted = outcome == CM_POSTED;
    if (job->posted && job->link)
        job->link->posted_jobs++;
    self->awaited += job->posted && job->kind != FABRIC_RECEIVE;
    self->refused |= outcome == CM_BUSY;
    if (outcome == CM_REFUSED && job->link)
        fabric_link_break(job->link);
    else if (outcome == CM_REFUSED)
        fail_device(self);
    fabric_stir(self);
    return outcome == CM_POSTED || outcome == CM_SENT;
}

static void post_receive(cm_fabric *self, fabric_job *job)
{
    const fabric_link *link = job->link;

    if (!job->posted && job->operation.data && !(link ? link->fault : self->fault).status)
        fabric_account(
            self, job,
            self->driver->receive(self->device, link ? link->peer : NULL, &job->operation));
}

void fabric_post_receives(cm_fabric *self, fabric_link *link, fabric_job *jobs, size_t count,
                          char *data, cm_region *region)
{
    for (size_t i = 0; i < count; i++) {
        jobs[i] = (fabric_job){.kind = FABRIC_RECEIVE, .link = link};
        jobs[i].operation.data = data + i * fabric_slot(self);
        jobs[i].operation.size = fabric_slot(self);
        jobs[i].operation.region = region;
        post_receive(self, &jobs[i]);
    }
}

/* A message without the cookie of a link is from a stranger, or for a link that has closed. */
static void on_message(cm_fabric *self, fabric_job *job, size_t size)
{
    fabric_batch batch;

    if (size < sizeof batch || size > fabric_slot(self))
        return;
    memcpy(&batch, job->operation.data, sizeof batch);

    fabric_link *link = cm_map_get(&self->by_cookie, batch.cookie);

    if (link && link->peer)
        fabric_check(link, fabric_take_batch(link, job->operation.data, size));
}

static void on_completion(cm_fabric *self, const cm_completion *done)
{
    fabric_job *job = CM_OWNER(done->operation, fabric_job, operation);
    fabric_link *link = job->link;

    job->posted = false;
    if (link)
        link->posted_jobs--;
    if (link && link->closed)
        return;
    if (link && done->failed)
        fabric_link_break(link);
    if (job->kind == FABRIC_RECEIVE) {
        if (!done->failed)
            on_message(self, job, done->size);
        post_receive(self, job);
        return;
    }
    self->awaited--;
    if (job->kind == FABRIC_READ)
        fabric_check(link, fabric_read_ended(CM_OWNER(job, fabric_read, job), done->failed));
    fabric_send_soon(link);
}

static void post_again(cm_fabric *self)
{
    self->refused = false;
    for (size_t i = 0; i < self->receive_count; i++)
        post_receive(self, &self->receives[i]);
    /* As flushes these would count as work, and a card that stays busy would be spun on. */
    cm_list_each (at, &self->links)
        fabric_send(CM_OWNER(at, fabric_link, in_fabric));
}

static void free_closed_links(cm_fabric *self)
{
    cm_list_each (at, &self->closed) {
        fabric_link *link = CM_OWNER(at, fabric_link, in_fabric);

        if (link->posted_jobs == 0) {
            fabric_link_release(link);
            fabric_link_free(link);
        }
    }
}

static bool poll_once(cm_fabric *self, bool woken)
{
    size_t count = self->ready_count;

    self->ready_count = 0;
    if (count == 0)
        count = self->driver->poll(self->device, self->ready, FABRIC_COMPLETIONS, woken);
    for (const cm_completion *done = self->ready; done < self->ready + count; done++) {
        if (done->operation)
            on_completion(self, done);
        else if (done->peer)
            fabric_link_break(done->peer->owner);
        else
            fail_device(self);
    }
    if (count)
        self->active = self->manager->loop.now;
    free_closed_links(self);
    if (self->refused)
        post_again(self);
    return count > 0;
}

static bool on_poll(cm_poller *poller)
{
    return poll_once(CM_OWNER(poller, cm_fabric, poller), false);
}

void fabric_drain(cm_fabric *self)
{
    for (int polls = 0, empty = 0; polls < DRAIN_POLLS && empty < EMPTY_POLLS; polls++)
        empty = poll_once(self, true) ? 0 : empty + 1;
}

/* A descriptor may stay readable until the card is armed again. */
static void on_ready(cm_watch *watch, uint32_t events)
{
    cm_fabric *self = CM_OWNER(watch, fabric_watch, watch)->fabric;

    (void)events;
    if (!poll_once(self, true))
        self->driver->arm(self->device);
}

/* Firing has woken someone, who polls. */
static void end_nap(cm_timer *timer)
{
    (void)timer;
}

static void ask_to_be_rung(cm_fabric *self)
{
    cm_list_each (at, &self->links) {
        fabric_link *link = CM_OWNER(at, fabric_link, in_fabric);

        if (!link->trial && !link->said_asleep) {
            uint32_t counts[] = {link->taken, link->credited};

            link->said_asleep = true;
            fabric_note(link, FABRIC_ASLEEP, counts, sizeof counts);
        }
    }
}

static void plan_nap(cm_fabric *self)
{
    cm_time now = cm_now(), quiet = now - self->active;
    cm_time due = now + CM_MIN(CM_MAX(quiet / NAP_SHARE, SHORTEST_NAP), LONGEST_NAP);
    bool deaf = self->device->fd_count == 0;

    if (deaf && quiet >= QUIET_SPELL)
        ask_to_be_rung(self);
    if (!self->refused && !self->trials &&
        !(deaf && (quiet < QUIET_SPELL || self->awaited || now - self->parted < PARTING)))
        return;
    if (!cm_listed(&self->nap.link) || due < self->nap.due)
        cm_timer_start(&self->manager->loop, &self->nap, due);
}

static bool on_doze(cm_poller *poller, bool asleep)
{
    cm_fabric *self = CM_OWNER(poller, cm_fabric, poller);

    if (!asleep || self->ready_count)
        return self->ready_count > 0;
    if (self->device->fd_count && !self->driver->arm(self->device))
        return true;
    self->ready_count = self->driver->poll(self->device, self->ready, FABRIC_COMPLETIONS, false);
    if (self->ready_count)
        return true;
    self->has_dozed = true;
    plan_nap(self);
    return false;
}

cairn_status fabric_start_polling(cm_fabric *self)
{
    cm_loop *loop = &self->manager->loop;

    self->poller = (cm_poller){.poll = on_poll, .doze = on_doze};
    self->nap.fire = end_nap;
    cm_loop_add_poller(loop, &self->poller);
    for (size_t i = 0; i < self->device->fd_count; i++) {
        self->watches[i] = (fabric_watch){{on_ready, self->device->fds[i], 0}, self};
        CM_TRY(cm_loop_watch(loop, &self->watches[i].watch, EPOLLIN));
    }
    return CAIRN_OK;
}

void fabric_stop_polling(cm_fabric *self)
{
    cm_list_remove(&self->poller.link);
    cm_timer_stop(&self->nap);
    stop_watching(self);
}
