/* Registered memory. A pooled buffer is registered when it first crosses the fabric, and stays so
 * while it has its pages. A whole segment is not, since that would fault in all of it.
 *
 * All of this memory is mapped shared, so a fork cannot part the process from the pages that the
 * card uses. */
#include "cm/base/log.h"
#include "cm/fabric/link.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>

#define PIN_PAUSE CM_SECOND
/* A provider that serves reads in software may be in the middle of one when its link ends. */
#define GRAVE_TIME (10 * CM_SECOND)

typedef struct pin {
    cm_buffer *buffer;
    cm_region *exposed, *local;
    cm_segment *segment; /* these three are for a buffer that has gone */
    cm_time until;
    cm_list link;
} pin;

static cairn_status refuse(const cm_fabric *self, size_t size)
{
    struct rlimit limit;
    char hint[64] = "";

    if (getrlimit(RLIMIT_MEMLOCK, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        snprintf(hint, sizeof hint, "; lockable memory (ulimit -l) is %llu KiB",
                 (unsigned long long)limit.rlim_cur >> 10);
    return cm_fail(CAIRN_LIMIT, "cannot register %zu KiB with %s (%s)%s", size >> 10,
                   self->opening.card.name, self->device->error, hint);
}

static void unpin(cm_fabric *self, pin *gone)
{
    if (gone->exposed)
        self->driver->unpin(self->device, gone->exposed);
    if (gone->local)
        self->driver->unpin(self->device, gone->local);
    gone->exposed = gone->local = NULL;
}

/* Returns whether there were any. */
static bool unpin_free_buffers(cm_fabric *self)
{
    size_t cursor = 0;
    bool any = false;

    for (pin *next; (next = cm_map_next(&self->pins, &cursor));) {
        if (next->buffer->references == 0) {
            any |= next->exposed || next->local;
            unpin(self, next);
        }
    }
    return any;
}

static cairn_status make_region(cm_fabric *self, void *data, size_t size, bool exposed,
                                cm_region **region)
{
    do {
        uint64_t key;

        CM_TRY(cm_random(&key, sizeof key));
        *region = self->driver->pin(self->device, data, size, exposed, key);
    } while (!*region && unpin_free_buffers(self));
    return *region ? CAIRN_OK : refuse(self, size);
}

cairn_status fabric_slab_make(cm_fabric *self, size_t size, fabric_slab *slab)
{
    char *data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    if (data == MAP_FAILED)
        return cm_fail_memory();
    *slab = (fabric_slab){data, size, NULL};
    if (!self->device->needs_local_regions)
        return CAIRN_OK;
    return make_region(self, data, size, false, &slab->region);
}

void fabric_slab_unpin(cm_fabric *self, fabric_slab *slab)
{
    if (slab->region)
        self->driver->unpin(self->device, slab->region);
    slab->region = NULL;
}

void fabric_slab_free(fabric_slab *slab)
{
    if (slab->data)
        munmap(slab->data, slab->size);
}

static cairn_status add_region(cm_fabric *self, cm_buffer *buffer, pin *found, bool exposed,
                               cm_region **region)
{
    if (!found) {
        found = calloc(1, sizeof *found);
        if (!found || cm_map_put(&self->pins, (uintptr_t)buffer, found) != CAIRN_OK) {
            free(found);
            return cm_fail_memory();
        }
        found->buffer = buffer;
    }
    CM_TRY(make_region(self, buffer->data, buffer->capacity, exposed, region));
    *(exposed ? &found->exposed : &found->local) = *region;
    return CAIRN_OK;
}

cairn_status fabric_pin(cm_fabric *self, cm_buffer *buffer, bool exposed, cm_region **region)
{
    pin *found = cm_map_get(&self->pins, (uintptr_t)buffer);

    *region = !found ? NULL : found->exposed || exposed ? found->exposed : found->local;
    if (*region)
        return CAIRN_OK;
    if (buffer->capacity >= self->too_large && cm_now() < self->pin_again)
        return refuse(self, buffer->capacity);

    cairn_status status = add_region(self, buffer, found, exposed, region);

    if (status != CAIRN_OK) {
        self->too_large = buffer->capacity;
        self->pin_again = cm_now() + PIN_PAUSE;
    }
    return status;
}

cairn_status fabric_do_without_pin(fabric_link *link, cairn_status status)
{
    cm_fabric *self = link->fabric;

    if (link->trial)
        return status;
    if (!self->said_copying)
        cm_say("%s copies arrays through its messages, which is slower: %s", self->transport->name,
               cairn_last_error());
    self->said_copying = true;
    return CAIRN_OK;
}

cairn_status fabric_expose(fabric_link *link, cm_slice slice, fabric_source *source)
{
    cm_region *region;
    cairn_status status = fabric_pin(link->fabric, slice.buffer, true, &region);

    *source = (fabric_source){slice.size, 0, FABRIC_UNREGISTERED};
    if (status != CAIRN_OK)
        return fabric_do_without_pin(link, status);
    *source = (fabric_source){slice.size, region->key, region->address + slice.offset};
    return CAIRN_OK;
}

static void clear_graves(cm_fabric *self, cm_time now)
{
    cm_timer_stop(&self->grave_timer);
    cm_list_each (at, &self->graves) {
        pin *grave = CM_OWNER(at, pin, link);

        if (grave->until > now) {
            cm_timer_start(&self->manager->loop, &self->grave_timer, grave->until);
            return;
        }
        cm_list_remove(at);
        unpin(self, grave);
        cm_segment_release(self->manager, grave->segment);
        free(grave);
    }
}

static void on_grave_timer(cm_timer *timer)
{
    clear_graves(CM_OWNER(timer, cm_fabric, grave_timer), cm_now());
}

static void bury(cm_fabric *self, pin *gone)
{
    gone->segment = cm_segment_hold(gone->buffer->segment);
    gone->until = cm_now() + GRAVE_TIME;
    self->grave_timer.fire = on_grave_timer;
    if (cm_list_empty(&self->graves))
        cm_timer_start(&self->manager->loop, &self->grave_timer, gone->until);
    cm_list_append(&self->graves, &gone->link);
}

void cm_fabrics_unpin(cm_manager *manager, cm_buffer *buffer, bool written_off)
{
    cm_list_each (at, &manager->fabrics) {
        cm_fabric *self = CM_OWNER(at, cm_fabric, in_manager);
        pin *gone = cm_map_remove(&self->pins, (uintptr_t)buffer);

        if (gone && written_off && self->device->serves_reads_in_poll) {
            bury(self, gone);
        } else if (gone) {
            unpin(self, gone);
            free(gone);
        }
    }
}

void fabric_unpin_all(cm_fabric *self)
{
    size_t cursor = 0;

    for (pin *next; (next = cm_map_next(&self->pins, &cursor));) {
        unpin(self, next);
        free(next);
    }
    cm_map_free(&self->pins);
    clear_graves(self, CM_FOREVER);
}
