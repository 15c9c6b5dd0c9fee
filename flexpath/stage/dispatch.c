#include "flexpath/stage/dispatch.h"

#include <math.h>

#define RATE_MEMORY 0.25 /* seconds of reading */

enum {
    FEWEST_MEASURED = 2 << 20 /* bytes; fewer may all have been a burst */
};

cairn_status fp_dispatcher_init(fp_dispatcher *self, const cairn_staging *staging, size_t room,
                                double patience)
{
    *self = (fp_dispatcher){.room = room, .patience = patience};
    cm_list_init(&self->wells);
    return fp_stack_schedulers(self, staging);
}

static size_t allowance(const fp_dispatcher *self, const fp_well *well, fp_grant *grant)
{
    size_t size = CM_MIN(CM_MIN(well->next.size, FP_LONGEST_READ), self->room);

    for (size_t i = 0; !well->is_urgent && size && i < self->stack.count; i++) {
        const cairn_scheduler *row = &self->stack.at[i];
        size_t allowed =
            row->allow ? row->allow(row->arg, &well->next, &self->traffic, &grant->retry) : size;

        size = CM_MIN(size, allowed);
        grant->holder = size ? grant->holder : row->name ? row->name : "the program's";
    }
    return size;
}

static double priority_of(const fp_dispatcher *self, const fp_well *well)
{
    double sum = 0;

    for (size_t i = 0; i < self->stack.count; i++) {
        const cairn_scheduler *row = &self->stack.at[i];

        sum += row->priority ? row->priority(row->arg, &well->next) : 0;
    }
    return sum;
}

/* Ranks take turns, so that all their links are used. In a hurry, only the order counts. */
static bool goes_before(const fp_well *well, const fp_well *other)
{
    if (!well->is_urgent && well->reads != other->reads)
        return well->reads < other->reads;
    return well->position < other->position;
}

static bool has_urgent(fp_dispatcher *self)
{
    cm_list_each (at, &self->wells) {
        if (CM_OWNER(at, fp_well, link)->is_urgent)
            return true;
    }
    return false;
}

fp_grant fp_dispatch(fp_dispatcher *self, double now)
{
    fp_grant grant = {.retry = INFINITY};
    bool hurries = has_urgent(self);
    double best = 0;

    self->traffic.now = now;
    cm_list_each (at, &self->wells) {
        fp_well *well = CM_OWNER(at, fp_well, link);
        size_t size = well->is_urgent == hurries ? allowance(self, well, &grant) : 0;
        double priority = size ? priority_of(self, well) : 0;

        if (size && (!grant.well || priority > best ||
                     (priority == best && goes_before(well, grant.well)))) {
            grant.well = well;
            grant.size = size;
            best = priority;
        }
    }
    if (grant.size > self->room - self->traffic.bytes)
        grant.well = NULL;
    return grant;
}

void fp_dispatch_started(fp_dispatcher *self, fp_grant grant)
{
    cairn_read read = grant.well->next;

    read.size = grant.size;
    if (self->traffic.reads++ == 0)
        self->busy_since = self->traffic.now;
    self->traffic.bytes += grant.size;
    grant.well->reads++;
    for (size_t i = 0; !grant.well->is_urgent && i < self->stack.count; i++) {
        if (self->stack.at[i].started)
            self->stack.at[i].started(self->stack.at[i].arg, &read, &self->traffic);
    }
}

void fp_dispatch_finished(fp_dispatcher *self, fp_well *well, size_t size, double now)
{
    self->traffic.reads--;
    self->traffic.bytes -= size;
    well->reads--;
    self->busy += now - self->busy_since;
    self->busy_since = now;
    self->moved += (double)size;
    if (self->busy > 0 && (self->moved >= FEWEST_MEASURED || self->busy > RATE_MEMORY))
        self->traffic.rate = self->moved / self->busy;
    if (self->busy > RATE_MEMORY) {
        self->busy /= 2;
        self->moved /= 2;
    }
}
