#include "stones/event.h"

#include "cm/base/array.h"
#include "cm/base/copy.h"
#include "stones/stone.h"

#include <string.h>

enum {
    UNLOCKED_COPY = 256 << 10, /* bytes; a shorter copy is not worth letting go of the lock */
};

static size_t room_for(const cairn_attributes *attributes)
{
    return attributes ? sizeof *attributes + attributes->size : 0;
}

static const cairn_attributes *place_attributes(void *room, const cairn_attributes *attributes)
{
    cairn_attributes *copy = room;

    if (!attributes)
        return NULL;
    *copy = (cairn_attributes){memcpy(copy + 1, attributes->bytes, attributes->size),
                               attributes->size, 0};
    return copy;
}

/* A body is the event, the slices and attributes of `like`, and `size` bytes for its record. */
static cairn_status make_body(const cairn_event *like, size_t size, cairn_event **body)
{
    size_t lead = cm_round_up(sizeof **body + like->slice_count * sizeof(cm_slice) +
                                  room_for(like->attributes),
                              FFS_ALIGNMENT);
    cairn_event *made = cm_heap_alloc(&like->node->manager.heap, lead + size);

    if (!made)
        return cm_fail_memory();

    cm_slice *held = (cm_slice *)(made + 1);
    size_t total = cm_heap_footprint(lead + size);

    for (size_t i = 0; i < like->slice_count; i++) {
        held[i] = like->slices[i];
        total += cm_buffer_hold(held[i].buffer)->capacity + CM_BUFFER_OVERHEAD;
    }
    event_init(made, like->node, like->type, (char *)made + lead,
               place_attributes(held + like->slice_count, like->attributes));
    event_set_slices(made, held, like->array_count, like->slice_count);
    made->body = made;
    made->references = 1;
    made->block = lead + size;
    made->size = total;
    *body = made;
    return CAIRN_OK;
}

static void release_body(cairn_event *body)
{
    if (--body->references > 0)
        return;
    for (size_t i = 0; i < body->slice_count; i++)
        cm_buffer_release(body->slices[i].buffer);
    if (body->source)
        event_release(body->source);
    cm_heap_free(&body->node->manager.heap, body, body->block);
}

static void list_arrays(const cairn_event *body, ffs_span arrays[FFS_MAX_DETACHED])
{
    for (size_t i = 0; i < body->array_count; i++)
        arrays[i] = (ffs_span){cm_slice_data(body->slices[i]), body->slices[i].size};
}

/* Decodes the body's record in place, and frees the body if that fails. */
static cairn_status open_body(cairn_event *body, size_t size)
{
    ffs_span arrays[FFS_MAX_DETACHED];

    list_arrays(body, arrays);

    cairn_status status =
        ffs_decode(body->type, (void *)body->record, size, arrays, body->array_count);

    if (status != CAIRN_OK)
        release_body(body);
    return status;
}

/* A borrowed event with another record, which may point into the arrays of the first. */
static cairn_event recast(const cairn_event *event, const cairn_type *type, const void *record)
{
    cairn_event made;

    event_init(&made, event->node, type, record, event->attributes);
    event_set_slices(&made, event->slices, event->array_count, event->slice_count);
    made.number = event->number;
    made.origin = event->origin;
    made.from = event->from;
    made.claim = event->claim;
    return made;
}

cairn_event event_converted(cairn_event *sent, const cairn_type *type, const void *record)
{
    cairn_event event = recast(sent, type, record);

    event.converted = event.may_unlock = true;
    event.source = sent;
    return event;
}

/* Makes an owned event from a body whose record is an encoding from another kind of machine. */
static cairn_status naturalise(const cairn_event *body, size_t size, ffs_converters **converters,
                               cairn_event **event)
{
    const cairn_type *twin = ffs_type_native(body->type);
    ffs_span arrays[FFS_MAX_DETACHED];
    cairn_converter *converter;
    const void *record;

    list_arrays(body, arrays);
    CM_TRY(ffs_converters_get(converters, body->type, twin, &converter));
    CM_TRY(ffs_convert_decoding(converter, (void *)body->record, size, arrays, body->array_count,
                                &record));

    cairn_event native = recast(body, twin, record);
    cairn_status status = event_retain(&native, event);

    event_return(&native);
    return status;
}

cairn_status event_decode(const cairn_event *encoded, size_t size, ffs_converters **converters,
                          cairn_event **event)
{
    cairn_status status = CAIRN_OK;
    cairn_attributes checked;
    cairn_event *body;

    if (encoded->array_count > FFS_MAX_DETACHED)
        return cm_fail(CAIRN_CORRUPT, "an event came with too many arrays");
    CM_TRY(make_body(encoded, size, &body));
    memcpy((void *)body->record, encoded->record, size);
    if (body->attributes)
        status = ffs_attributes_decode(ffs_attributes_encoding(body->attributes), &checked);
    if (status == CAIRN_OK && !ffs_type_is_foreign(body->type)) {
        *event = body;
        return open_body(body, size);
    }
    if (status == CAIRN_OK)
        status = naturalise(body, size, converters, event);
    release_body(body);
    return status;
}

cairn_status event_hangup(cairn_stone *bridge, cairn_status status, cairn_event **event)
{
    size_t length = strlen(cairn_last_error()) + 1;

    CM_TRY(make_body(&(cairn_event){.node = bridge->node}, sizeof(cm_fault) + length, event));

    cm_fault *fault = (cm_fault *)(*event)->record;

    *fault = (cm_fault){status, memcpy(fault + 1, cairn_last_error(), length)};
    (*event)->origin = stone_hold(bridge);
    return CAIRN_OK;
}

cairn_status event_end(cairn_node *node, uint64_t from, cairn_event **event)
{
    CM_TRY(make_body(&(cairn_event){.node = node}, 0, event));
    (*event)->from = from;
    return CAIRN_OK;
}

static bool find_in(cm_slice whole, ffs_span array, cm_slice *slice)
{
    size_t offset = (uintptr_t)array.data - (uintptr_t)cm_slice_data(whole);

    *slice = (cm_slice){whole.buffer, whole.offset + offset, array.size};
    return offset <= whole.size && array.size <= whole.size - offset && offset % FFS_ALIGNMENT == 0;
}

bool event_find_array(const cairn_event *event, ffs_span array, cm_slice *slice)
{
    for (size_t i = 0; i < event->array_count; i++) {
        if (find_in(event->slices[i], array, slice))
            return true;
    }

    cm_buffer *users = cm_map_get(&event->node->user_buffers, (uintptr_t)array.data);

    return users && find_in((cm_slice){users, 0, users->capacity}, array, slice);
}

/* Gives a reference to a buffer that holds the array, copying it to one if need be. */
static cairn_status share(const cairn_event *event, ffs_span array, cm_slice *slice)
{
    cm_manager *manager = &event->node->manager;
    bool unlock = event->may_unlock && array.size >= UNLOCKED_COPY;

    if (event_find_array(event, array, slice)) {
        cm_buffer_hold(slice->buffer);
        return CAIRN_OK;
    }
    CM_TRY(cm_buffer_alloc(manager->pool, array.size, slice));
    if (unlock)
        cm_loop_unlock(&manager->loop);
    cm_copy_to_buffer(cm_slice_data(*slice), array.data, array.size);
    if (unlock)
        cm_loop_lock(&manager->loop);
    return CAIRN_OK;
}

/* Makes a body a converted one, or frees it. */
static cairn_status keep_source(cairn_event *body, cairn_event *sent)
{
    cairn_event *source;
    cairn_status status = event_retain(sent, &source);

    if (status != CAIRN_OK) {
        release_body(body);
        return status;
    }
    body->converted = true;
    body->source = source;
    body->size += source->size;
    return CAIRN_OK;
}

static cairn_status copy_to_body(cairn_event *event)
{
    size_t attachments = event_attachment_count(event), shared = 0;
    cm_slice slices[CM_MAX_BULK];
    const cairn_type *type;
    cairn_event like, *body;
    ffs_extent extent;
    cairn_status status = CAIRN_OK;

    CM_TRY(node_intern(event->node, event->type, &type));
    CM_TRY(ffs_measure(type, event->record, CM_PRIVATE_LIMIT + 1, &extent));
    while (shared < extent.detached_count &&
           (status = share(event, extent.detached[shared], &slices[shared])) == CAIRN_OK)
        shared++;
    for (size_t i = 0; i < attachments; i++)
        slices[shared + i] = event_attachments(event)[i];
    event_init(&like, event->node, type, NULL, event->attributes);
    event_set_slices(&like, slices, shared, shared + attachments);
    if (status == CAIRN_OK)
        status = make_body(&like, extent.size, &body);
    for (size_t i = 0; i < shared; i++)
        cm_buffer_release(slices[i].buffer);
    CM_TRY(status);
    status = ffs_encode(type, event->record, &extent, (void *)body->record);
    if (status != CAIRN_OK) {
        release_body(body);
        return status;
    }
    CM_TRY(open_body(body, extent.size));
    if (event->converted)
        CM_TRY(keep_source(body, event->source));
    event->body = body;
    event->attributes = body->attributes;
    return CAIRN_OK;
}

static cairn_status share_body(cairn_event *body, cairn_event **owned)
{
    *owned = cm_heap_alloc(&body->node->manager.heap, sizeof **owned);
    if (!*owned)
        return cm_fail_memory();
    **owned = *body;
    (*owned)->origin = NULL;
    (*owned)->block = sizeof **owned;
    (*owned)->credit = 0;
    body->references++;
    return CAIRN_OK;
}

/* Moves a borrowed event to a body with its own attributes, which shares the record. */
static cairn_status relabel(cairn_event *event)
{
    cairn_event *old = event->body, *holder = old->source ? old->source->body : old, *body;
    cairn_event like = *holder;

    like.attributes = event->attributes;
    CM_TRY(make_body(&like, 0, &body));

    cairn_status status = share_body(holder, &body->source);

    if (status != CAIRN_OK) {
        release_body(body);
        return status;
    }
    body->record = holder->record;
    body->size = holder->size + cm_heap_footprint(body->block);
    event->body = body;
    event->attributes = body->attributes;
    release_body(old);
    return CAIRN_OK;
}

cairn_status event_retain(cairn_event *event, cairn_event **owned)
{
    if (event->body && event->attributes == event->body->attributes) {
        CM_TRY(share_body(event->body, owned));
    } else {
        /* A new body serves as the first owned event; the borrowed one has a reference too. */
        CM_TRY(event->body ? relabel(event) : copy_to_body(event));
        *owned = event->body;
        event->body->references++;
    }
    (*owned)->number = event->number;
    (*owned)->from = event->from;
    (*owned)->claim = event->claim;
    (*owned)->origin = event->origin ? stone_hold(event->origin) : NULL;
    return CAIRN_OK;
}

void event_pay(cairn_event *event)
{
    uint64_t credit = event->credit;

    event->credit = 0;
    if (credit && !event->origin->destroyed)
        event->origin->kind->credit(event->origin, credit);
}

void event_waive(const cairn_event *event)
{
    if (event->claim && event->origin && !event->origin->destroyed)
        event->origin->kind->waive(event->origin, event->claim, event->number);
}

void event_release(cairn_event *event)
{
    if (!event)
        return;

    cairn_event *body = event->body;

    event_pay(event);
    stone_release(event->origin);
    if (event != body)
        cm_heap_free(&event->node->manager.heap, event, event->block);
    release_body(body);
}

cairn_event event_borrow(const cairn_event *event)
{
    cairn_event borrowed = *(event->converted ? event->source : event);

    borrowed.credit = 0;
    borrowed.claim = 0;
    if (borrowed.body)
        borrowed.body->references++;
    return borrowed;
}

void event_return(cairn_event *borrowed)
{
    if (borrowed->body)
        release_body(borrowed->body);
}

const void *cairn_event_record(const cairn_event *event)
{
    return event->record;
}

const cairn_type *cairn_event_type(const cairn_event *event)
{
    return event->type;
}

const cairn_attributes *cairn_event_attributes(const cairn_event *event)
{
    return event->attributes;
}

cairn_event *cairn_event_original(cairn_event *event)
{
    return event->converted ? event->source : event;
}

bool cairn_event_shares_arrays(const cairn_event *event)
{
    bool shares = event->array_count > 0;

    if (!shares || cm_loop_enter(node_loop(event->node)) != CAIRN_OK)
        return shares;
    shares = false;
    for (size_t i = 0; i < event->array_count; i++)
        shares |= !event->slices[i].buffer->segment || event->slices[i].buffer->references > 1;
    cm_loop_unlock(node_loop(event->node));
    return shares;
}

uint64_t cairn_event_number(const cairn_event *event)
{
    return event->number;
}

cairn_stone *cairn_event_origin(const cairn_event *event)
{
    /* A store's reader, which takes no events, is no bridge. */
    return event->origin && event->origin->kind->take ? event->origin : NULL;
}

cairn_status cairn_event_keep(cairn_event *event, cairn_event **kept)
{
    CM_NEED(event && kept);
    CM_TRY(cm_loop_enter(node_loop(event->node)));

    cairn_status status = event_retain(event, kept);

    event->node->references += status == CAIRN_OK;
    return cm_loop_return(node_loop(event->node), status);
}

void cairn_event_release(cairn_event *kept)
{
    cairn_node *node = kept ? kept->node : NULL;

    if (!node || cm_loop_enter(node_loop(node)) != CAIRN_OK)
        return;
    event_release(kept);
    node_unlock_and_release(node);
}
