/* The life of a node's card. It is opened when a connection first wants it, and stays open. */
#include "cm/fabric/link.h"
#include "cm/placement.h"

#include <stdio.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

enum {
    SHARED_RECEIVES = 24
};

static void close_device(cm_fabric *self)
{
    if (!self->device)
        return;
    fabric_stop_polling(self);
    if (self->driver->stop)
        self->driver->stop(self->device);
    cm_list_each (at, &self->closed)
        fabric_link_release(CM_OWNER(at, fabric_link, in_fabric));
    fabric_unpin_all(self);
    fabric_slab_unpin(self, &self->inbox);
    self->driver->close(self->device);
    self->device = NULL;
    cm_list_each (at, &self->closed)
        fabric_link_free(CM_OWNER(at, fabric_link, in_fabric));
    fabric_slab_free(&self->inbox);
    free(self->receives);
}

static cairn_status check_opened(const cm_opening *opening)
{
    if (!opening->device)
        return cm_fail(CAIRN_UNSUPPORTED, "%s", opening->error);
    if (opening->device->max_send < FABRIC_SLOT || !opening->device->max_read)
        return cm_fail(CAIRN_UNSUPPORTED, "%s cannot carry messages of 64 KiB", opening->card.name);
    return CAIRN_OK;
}

static cairn_status set_up(cm_fabric *self)
{
    cm_opening_finish(&self->opening);
    self->driver = self->opening.driver;
    self->device = self->opening.device;
    CM_TRY(check_opened(&self->opening));
    if (self->device->shares_receives) {
        CM_TRY(fabric_slab_make(self, SHARED_RECEIVES * fabric_slot(self), &self->inbox));
        self->receives = calloc(SHARED_RECEIVES, sizeof *self->receives);
        if (!self->receives)
            return cm_fail_memory();
        self->receive_count = SHARED_RECEIVES;
        fabric_post_receives(self, NULL, self->receives, SHARED_RECEIVES, self->inbox.data,
                             self->inbox.region);
        CM_TRY(cm_fault_raise(&self->fault));
    }
    cm_place_progress(&self->manager->loop, &self->opening.card);
    return fabric_start_polling(self);
}

static void finish_opening(cm_fabric *self)
{
    cm_loop *loop = &self->manager->loop;

    self->is_opening = false;
    cm_fault_keep(&self->fault, set_up(self));
    if (self->fault.status != CAIRN_OK)
        close_device(self);
    cm_loop_watch(loop, &self->opened, 0);
    cm_fd_close(self->opened.fd);
    for (cm_list *task; (task = cm_list_pop(&self->waiting));)
        cm_loop_flush_soon(loop, CM_OWNER(task, cm_task, link));
}

static void on_opened(cm_watch *watch, uint32_t events)
{
    (void)events;
    finish_opening(CM_OWNER(watch, cm_fabric, opened));
}

static cairn_status start_opening(cm_fabric *self)
{
    int bell = CM_FD_OPEN(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));

    if (bell < 0)
        return cm_fail_errno("cannot make a descriptor");
    self->opened = (cm_watch){on_opened, bell, 0};
    self->opening.bell = bell;

    cairn_status status = cm_loop_watch(&self->manager->loop, &self->opened, EPOLLIN);

    if (status == CAIRN_OK)
        status = cm_opening_start(&self->opening);
    self->is_opening = status == CAIRN_OK;
    if (!self->is_opening) {
        cm_loop_watch(&self->manager->loop, &self->opened, 0);
        cm_fd_close(bell);
    }
    return status;
}

/* A card that is opened for a peer may be one that our settings would refuse, so it serves no
 * other. */
static bool serves(const cm_fabric *self, bool for_peer)
{
    return self->opening.for_peer == for_peer || (for_peer && self->device);
}

cairn_status fabric_find(cm_manager *manager, const cm_transport *transport, bool for_peer,
                         cm_fabric **fabric)
{
    cm_list_each (at, &manager->fabrics) {
        *fabric = CM_OWNER(at, cm_fabric, in_manager);
        if ((*fabric)->transport == transport && serves(*fabric, for_peer))
            return CAIRN_OK;
    }

    cm_fabric *self = *fabric = calloc(1, sizeof *self);

    if (!self)
        return cm_fail_memory();
    self->manager = manager;
    self->transport = transport;
    self->opening = (cm_opening){transport->name, &manager->settings, .for_peer = for_peer};
    cm_list_init(&self->waiting);
    cm_list_init(&self->links);
    cm_list_init(&self->closed);
    cm_list_init(&self->graves);
    cm_list_append(&manager->fabrics, &self->in_manager);
    cm_fault_keep(&self->fault, start_opening(self));
    return CAIRN_OK;
}

cairn_status cm_fabric_require(cm_manager *manager, const cm_transport *transport)
{
    cm_fabric *self;

    cm_loop_lock(&manager->loop);

    cairn_status status = fabric_find(manager, transport, false, &self);

    if (status == CAIRN_OK && self->is_opening)
        finish_opening(self);
    if (status == CAIRN_OK)
        status = cm_fault_raise(&self->fault);
    return cm_loop_return(&manager->loop, status);
}

void cm_fabrics_close(cm_manager *manager)
{
    cm_list_each (at, &manager->fabrics) {
        cm_fabric *self = CM_OWNER(at, cm_fabric, in_manager);

        if (self->is_opening)
            finish_opening(self);
        close_device(self);
        cm_list_remove(at);
        cm_map_free(&self->by_cookie);
        cm_fault_clear(&self->fault);
        free(self);
    }
}

bool cm_fabric_examine(const cm_transport *transport, const cm_node_settings *settings,
                       char *detail, size_t size)
{
    cm_fabric trial = {.transport = transport, .opening = {transport->name, settings, .bell = -1}};
    cairn_status status = cm_opening_start(&trial.opening);

    if (status == CAIRN_OK) {
        cm_opening_finish(&trial.opening);
        status = check_opened(&trial.opening);
    }
    trial.driver = trial.opening.driver;
    trial.device = trial.opening.device;
    if (status == CAIRN_OK)
        status =
            fabric_slab_make(&trial,
                             trial.device->shares_receives ? SHARED_RECEIVES * fabric_slot(&trial)
                                                           : fabric_link_memory(&trial),
                             &trial.inbox);
    if (status == CAIRN_OK)
        snprintf(detail, size, "%s on %s, not encrypted", trial.opening.card.kind,
                 trial.opening.card.name);
    else
        snprintf(detail, size, "%s", cairn_last_error());
    if (trial.device) {
        fabric_slab_unpin(&trial, &trial.inbox);
        fabric_slab_free(&trial.inbox);
        if (trial.driver->stop)
            trial.driver->stop(trial.device);
        trial.driver->close(trial.device);
    }
    return status == CAIRN_OK;
}
