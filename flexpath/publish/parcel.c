#include "flexpath/publish/parcel.h"

#include "flexpath/publish/publisher.h"

static cairn_status create(cairn_publisher *publisher, size_t size, cairn_parcel **parcel)
{
    size_t span = cm_round_up(size, FP_ALIGNMENT);
    cm_slice memory;

    CM_TRY(cm_buffer_alloc(publisher->pool, span, &memory));
    *parcel = malloc(sizeof **parcel);
    if (!*parcel) {
        cm_buffer_release(memory.buffer);
        return cm_fail_memory();
    }
    memset(cm_slice_data(memory) + size, 0, span - size);
    **parcel = (cairn_parcel){publisher->member.node, publisher->pool, memory, size};
    publisher->member.node->references++;
    return CAIRN_OK;
}

cairn_status cairn_parcel_create(cairn_publisher *publisher, size_t size, cairn_parcel **parcel)
{
    CM_NEED(publisher && parcel);
    if (size == 0 || size > CM_MAX_BUFFER)
        return cm_fail(CAIRN_LIMIT, "a parcel holds from 1 byte to 1 TiB, not %zu bytes", size);
    CM_TRY(cm_loop_enter(fp_loop(&publisher->member)));
    return cm_loop_return(fp_loop(&publisher->member), create(publisher, size, parcel));
}

void *cairn_parcel_data(const cairn_parcel *parcel)
{
    return cm_slice_data(parcel->memory);
}

void cairn_parcel_release(cairn_parcel *parcel)
{
    cairn_node *node = parcel ? parcel->node : NULL;

    if (!node || cm_loop_enter(node_loop(node)) != CAIRN_OK)
        return;
    cm_buffer_release(parcel->memory.buffer);
    free(parcel);
    node_unlock_and_release(node);
}
