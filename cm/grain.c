#include "cm/grain.h"

#include "cm/base/list.h"
#include "cm/base/status.h"

#include <stdlib.h>

typedef struct grained {
    cm_buffer buffer;
    cm_buffer *memory;
    cm_grain grain;
} grained;

static void destroy(cm_buffer *buffer)
{
    grained *self = CM_OWNER(buffer, grained, buffer);

    cm_buffer_release(self->memory);
    free(self);
}

cairn_status cm_grain_attach(cm_slice slice, const cm_grain *grain, cm_slice *shown)
{
    grained *made = malloc(sizeof *made);

    if (!made)
        return cm_fail_memory();
    *made = (grained){{cm_slice_data(slice), slice.size, .references = 1, .destroy = destroy},
                      cm_buffer_hold(slice.buffer),
                      *grain};
    *shown = (cm_slice){&made->buffer, 0, slice.size};
    return CAIRN_OK;
}

const cm_grain *cm_grain_of(const cm_buffer *buffer)
{
    return buffer && buffer->destroy == destroy ? &CM_OWNER(buffer, grained, buffer)->grain : NULL;
}
