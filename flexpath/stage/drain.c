/* Reading one step's blocks, a piece at a time, as the dispatcher grants. Pieces reach the sink in
 * the order that they were asked for. */
#include "flexpath/stage/lane.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define NONE SIZE_MAX

enum {
    MOST_READS = 256
};

/* A haul's progress. */
typedef struct course {
    size_t asked;     /* bytes */
    size_t following; /* the next haul of its rank */
} course;

typedef struct well {
    fp_well base;
    size_t haul;
} well;

typedef struct reading {
    well *well;
    uint64_t offset; /* in the sink's step */
    cm_slice source;
    cm_slice landing; /* a buffer of its own, unless the lane has memory or the source is mapped */
    cm_get *get;
} reading;

typedef struct drain {
    fp_lane *lane;
    fp_dispatcher *dispatcher;
    CM_ARRAY(course) courses;
    fp_needs needs; /* these two are by haul */
    CM_ARRAY(well) wells;
    size_t first_unasked;

    reading readings[MOST_READS]; /* a ring */
    size_t started, finished;
    fp_grant grant;
} drain;

static int in_order(const void *first, const void *second)
{
    const fp_haul *a = first, *b = second;

    if (a->order != b->order)
        return a->order < b->order ? -1 : 1;
    return a->offset < b->offset ? -1 : 1;
}

/* Chains each rank's hauls, from the last. */
static cairn_status dig_wells(drain *self)
{
    const fp_lane *lane = self->lane;
    size_t count = lane->hauls.count;
    cm_map by_rank = {0};
    cairn_status status = CAIRN_OK;

    CM_TRY(CM_RESERVE(&self->courses, count));
    CM_TRY(CM_RESERVE(&self->needs, count));
    CM_TRY(CM_RESERVE(&self->wells, CM_MIN(count, lane->source->welcome->ranks)));
    for (size_t i = count; status == CAIRN_OK && i-- > 0;) {
        const fp_haul *haul = &lane->hauls.at[i];
        well *own = cm_map_get(&by_rank, (uint64_t)haul->block.rank);

        if (!own) {
            own = &self->wells.at[self->wells.count++];
            *own = (well){.base.owner = self, .haul = NONE};
            status = cm_map_put(&by_rank, (uint64_t)haul->block.rank, own);
        }
        self->courses.at[i] = (course){0, own->haul};
        self->needs.at[i] = (fp_need){.block = &haul->block, .key = haul->key};
        own->haul = i;
    }
    cm_map_free(&by_rank);
    self->needs.count = status == CAIRN_OK ? count : 0;
    return status;
}

/* Brings what the dispatcher knows of a well up to date. */
static void show(const drain *self, well *own, cm_time now)
{
    const fp_lane *lane = self->lane;
    const cairn_subscriber *source = lane->source;
    const fp_block *block = &lane->hauls.at[own->haul].block;
    fp_heard_calm calm = fp_source_calm(source, block->rank);

    own->base.position = own->haul;
    own->base.is_urgent = source->in_log || source->step < source->urgent_before;
    own->base.next = (cairn_read){
        .channel = (size_t)(lane->channel - lane->stager->staging->channels),
        .step = source->step,
        .name = fp_entry_name(block->entry),
        .rank = block->rank,
        .size = block->entry->bytes - self->courses.at[own->haul].asked,
        .is_in_order = own->haul == self->first_unasked,
        .priority = lane->channel->priority,
        .calm = calm.is_hinted ? cm_seconds(CM_MAX(calm.until - now, 0)) : INFINITY,
        .restless = cm_seconds(CM_MAX(now - CM_MAX(calm.until, lane->waiting_since), 0))};
}

/* The other lanes may now have their turn. */
static void wake_lanes(const drain *self)
{
    if (self->lane->stager->staging->channel_count > 1)
        cm_loop_defer(fp_lane_loop(self->lane), &self->lane->stager->wake);
}

static const reading *oldest(const drain *self)
{
    return self->finished < self->started ? &self->readings[self->finished % MOST_READS] : NULL;
}

static bool has_arrived(const drain *self)
{
    return oldest(self) && (!oldest(self)->get || oldest(self)->get->complete);
}

static bool is_granted(drain *self)
{
    fp_stager *stager = self->lane->stager;
    cm_time now = cm_now();

    cm_list_each (at, &self->dispatcher->wells) {
        well *own = CM_OWNER(at, well, base.link);

        show(own->base.owner, own, now);
    }
    self->grant = fp_dispatch(self->dispatcher, cm_seconds(now));
    if (self->grant.well && self->grant.well->owner != self && self->grant.well != stager->called)
        wake_lanes(self);
    stager->called = self->grant.well;
    if (!self->grant.well && self->grant.retry < cm_seconds(CM_FOREVER) / 2) {
        cm_time due = CM_MAX(cm_timeout(fmax(self->grant.retry, 0), 0), now) + CM_MICROSECOND;

        if (!cm_listed(&stager->retry.link) || due < stager->retry.due)
            cm_timer_start(fp_lane_loop(self->lane), &stager->retry, due);
    }
    return self->grant.well && self->grant.well->owner == self &&
           self->started - self->finished < MOST_READS;
}

static bool has_work(void *arg)
{
    drain *self = arg;

    return self->lane->source->member.fault.status != CAIRN_OK || is_granted(self) ||
           has_arrived(self);
}

static void describe(void *arg, char *out, size_t size)
{
    const drain *self = arg;
    const cairn_subscriber *source = self->lane->source;

    if (oldest(self))
        snprintf(out, size, "step %" PRIu64 " of channel \"%s\" to arrive from publisher rank %d",
                 source->step, source->member.name, oldest(self)->well->base.next.rank);
    else if (self->grant.holder && !self->grant.well)
        snprintf(out, size,
                 "the %s scheduler to allow a read of step %" PRIu64 " of channel \"%s\"",
                 self->grant.holder, source->step, source->member.name);
    else
        snprintf(out, size, "the turn of channel \"%s\" among those that are staged",
                 source->member.name);
}

static cm_slice place_of(const drain *self, const reading *read)
{
    cm_slice memory = self->lane->memory;

    return memory.buffer
               ? (cm_slice){memory.buffer, memory.offset + read->offset, read->source.size}
               : read->landing;
}

static cairn_status start_get(const drain *self, reading *read)
{
    if (!self->lane->memory.buffer)
        CM_TRY(cm_buffer_alloc(self->lane->stager->node->manager.pool, read->source.size,
                               &read->landing));

    cm_slice place = place_of(self, read);

    return place.buffer->segment ? cm_get_start_into(read->source, place, &read->get)
                                 : cm_get_start(read->source, cm_slice_data(place), &read->get);
}

/* A part that is read from the log is let go with its rank's last block. */
static void move_on(drain *self, well *own)
{
    fp_need *need = &self->needs.at[own->haul];

    cm_buffer_release(need->data.buffer);
    need->data.buffer = NULL;
    own->haul = self->courses.at[own->haul].following;
    while (self->first_unasked < self->needs.count &&
           self->courses.at[self->first_unasked].asked ==
               self->needs.at[self->first_unasked].block->entry->bytes)
        self->first_unasked++;
    if (own->haul != NONE)
        return;
    cm_list_remove(&own->base.link);
    fp_source_drop_logged(self->lane->source, need->block->rank);
}

static cairn_status start(drain *self)
{
    well *own = CM_OWNER(self->grant.well, well, base);
    fp_need *need = &self->needs.at[own->haul];
    course *progress = &self->courses.at[own->haul];
    reading *read = &self->readings[self->started % MOST_READS];

    /* Other lanes may go on meanwhile, so the grant does not outlast this. */
    if (!need->data.buffer)
        return fp_sources_gather(self->lane->source, need, 1);
    *read = (reading){own, self->lane->hauls.at[own->haul].offset + progress->asked,
                      .source = {cm_buffer_hold(need->data.buffer),
                                 need->data.offset + progress->asked, self->grant.size}};
    self->started++;
    self->lane->channel->reads++;
    self->lane->channel->urgent_reads += own->base.is_urgent;
    fp_dispatch_started(self->dispatcher, self->grant);
    progress->asked += self->grant.size;
    if (progress->asked == need->data.size)
        move_on(self, own);
    return read->source.buffer->data ? CAIRN_OK : start_get(self, read);
}

static cairn_status deliver(const drain *self, const reading *read)
{
    fp_lane *lane = self->lane;
    bool is_mapped = read->source.buffer->data;
    char *data =
        cm_slice_data(is_mapped && !lane->memory.buffer ? read->source : place_of(self, read));

    cm_loop_unlock(fp_lane_loop(lane));
    if (is_mapped && lane->memory.buffer)
        memcpy(data, cm_slice_data(read->source), read->source.size);

    cairn_status status = lane->sink->take(lane, read->offset, data, read->source.size);

    cm_loop_lock(fp_lane_loop(lane));
    return status;
}

/* Only with `wanted` does the sink get it. */
static cairn_status finish(drain *self, bool wanted)
{
    reading *read = &self->readings[self->finished++ % MOST_READS];
    cairn_status status = read->get ? cm_get_finish(read->get) : CAIRN_OK;

    if (wanted && status == CAIRN_OK)
        status = deliver(self, read);
    fp_dispatch_finished(self->dispatcher, &read->well->base, read->source.size,
                         cm_seconds(cm_now()));
    cm_buffer_release(read->source.buffer);
    cm_buffer_release(read->landing.buffer);
    wake_lanes(self);
    return status;
}

static cairn_status run(drain *self)
{
    cairn_subscriber *source = self->lane->source;

    CM_TRY(dig_wells(self));
    if (!source->in_log)
        CM_TRY(fp_sources_gather(source, self->needs.at, self->needs.count));
    for (size_t i = self->wells.count; i-- > 0;)
        cm_list_append(&self->dispatcher->wells, &self->wells.at[i].base.link);
    while (self->first_unasked < self->needs.count || oldest(self)) {
        CM_TRY(fp_member_wait(&source->member, has_work, describe, self, CAIRN_WAIT));
        CM_TRY(cm_fault_raise(&source->member.fault));
        CM_TRY(is_granted(self) ? start(self) : has_arrived(self) ? finish(self, true) : CAIRN_OK);
    }
    return CAIRN_OK;
}

static cairn_status try_once(fp_lane *lane)
{
    drain self = {lane, .dispatcher = &lane->stager->dispatcher};
    cm_fault outcome = {0};

    cm_fault_keep(&outcome, run(&self));
    while (oldest(&self))
        (void)finish(&self, false);
    for (size_t i = 0; i < self.wells.count; i++)
        cm_list_remove(&self.wells.at[i].base.link);
    fp_drop_needs(&self.needs);
    free(self.courses.at);
    free(self.needs.at);
    free(self.wells.at);
    wake_lanes(&self);
    return cm_fault_hand_over(&outcome);
}

/* A lender that goes in the middle may have left a log. If not, its source says so. */
cairn_status fp_lane_drain(fp_lane *lane)
{
    const cairn_subscriber *source = lane->source;
    cairn_status status;

    if (lane->hauls.count == 0)
        return CAIRN_OK;
    qsort(lane->hauls.at, lane->hauls.count, sizeof(fp_haul), in_order);
    while (((status = try_once(lane)) == CAIRN_PEER_LOST || status == CAIRN_UNREACHABLE) &&
           source->loss.stuck_at == FP_NO_END && source->member.fault.status == CAIRN_OK)
        cm_loop_run_tasks(fp_lane_loop(lane));
    for (size_t i = 0; status == CAIRN_OK && i < lane->hauls.count; i++)
        lane->channel->bytes += lane->hauls.at[i].block.entry->bytes;
    return status;
}
