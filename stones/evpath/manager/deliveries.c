/* Showing an event to a handler, which may take it and return it later. */
#include "stones/evpath/manager/manager.h"

EV_THREAD_LOCAL ev_offer *ev_offered;

void ev_return_loan(ev_loan *loan)
{
    if (!loan || --loan->references > 0)
        return;
    loan->release(loan->record, loan->data);
    free(loan);
}

void ev_begin_bare_delivery(ev_delivery *delivery, cairn_event *event, cairn_converter **converter)
{
    const cairn_attributes *attributes = cairn_event_attributes(event);
    const ev_offer *offer = ev_offered;

    *delivery = (ev_delivery){event, cairn_event_record(event), .converter = converter};
    if (offer && offer->list && offer->attributes == attributes &&
        (attributes || offer->record == delivery->record)) {
        delivery->list = offer->list;
    } else if (attributes) {
        delivery->list = ev_list_of(attributes);
        delivery->owns_list = true;
    }
}

static __attribute__((noinline)) cairn_status copy(CManager cm, ev_delivery *delivery)
{
    const cairn_type *type = cairn_event_type(delivery->event);
    ev_room *room = atomic_exchange(&cm->spare_room, NULL), none = {0};
    size_t size = 0;
    cairn_status status = cairn_encode(type, delivery->record, (room ? room : &none)->bytes,
                                       room ? room->capacity : 0, &size);

    if (status == CAIRN_LIMIT) {
        free(room);
        if (!(room = ev_allocate(sizeof *room + size)))
            return CAIRN_NO_MEMORY;
        room->capacity = size;
        status = cairn_encode(type, delivery->record, room->bytes, size, &size);
    }
    delivery->copy = room;
    if (status != CAIRN_OK || !room)
        return status;
    delivery->record = room->bytes;
    return cairn_decode(type, room->bytes, size);
}

cairn_status ev_begin_delivery(CManager cm, ev_delivery *delivery, cairn_event *event,
                               const cairn_type *type, cairn_converter **converter)
{
    const ev_offer *offer = ev_offered;
    cairn_status status = CAIRN_OK;

    ev_begin_bare_delivery(delivery, event, converter);
    if (offer && offer->transient && offer->record == delivery->record) {
        if ((status = cairn_event_keep(event, &delivery->event)) != CAIRN_OK)
            return status;
        delivery->owns_event = true;
        delivery->record = cairn_event_record(delivery->event);
    } else if (cairn_event_shares_arrays(event)) {
        status = copy(cm, delivery);
    }
    if (!type || status != CAIRN_OK)
        return status;
    delivery->size = cairn_type_size(type);
    if (!*converter)
        status = cairn_converter_create(cairn_event_type(event), type, converter);
    return status == CAIRN_OK ? cairn_convert(*converter, delivery->record, &delivery->record)
                              : status;
}

void ev_end_delivery(CManager cm, ev_delivery *delivery)
{
    if (delivery->copy)
        free(atomic_exchange(&cm->spare_room, delivery->copy));
    if (delivery->owns_list)
        free_attr_list(delivery->list);
    if (delivery->owns_event)
        cairn_event_release(delivery->event);
    if (delivery->memory)
        free(delivery->memory);
}

static bool lies_in(const void *pointer, const void *record, size_t size)
{
    return (uintptr_t)pointer - (uintptr_t)record < size;
}

static ev_loan *borrow(const void *record)
{
    ev_offer *offer = ev_offered;

    while (offer && (offer->record != record || !offer->release))
        offer = offer->outer;
    if (offer && !offer->loan && (offer->loan = ev_allocate(sizeof *offer->loan)))
        *offer->loan = (ev_loan){1, offer->release, (void *)record, offer->data};
    if (offer && offer->loan)
        offer->loan->references++;
    return offer ? offer->loan : NULL;
}

static void let_go(const ev_holding *held)
{
    cairn_event_release(held->event);
    cairn_converter_free(held->converter);
    ev_return_loan(held->loan);
    free(held->memory);
    free(held->copy);
}

static bool take(CManager cm, ev_delivery *delivery, size_t size)
{
    ev_holding held = {delivery->record, size, .memory = delivery->memory, .copy = delivery->copy};

    if (!held.copy && !ev_check(cairn_event_keep(delivery->event, &held.event), "take an event"))
        return false;
    ev_lock(cm);

    bool noted = EV_RESERVE(&cm->taken, cm->taken.count + 1);

    if (noted) {
        held.loan = borrow(cairn_event_record(delivery->event));
        held.converter = *delivery->converter;
        *delivery->converter = NULL;
        delivery->memory = delivery->copy = NULL;
        cm->taken.at[cm->taken.count++] = held;
    }
    ev_unlock(cm);
    if (!noted)
        cairn_event_release(held.event);
    return noted;
}

int EVtake_event_buffer(CManager cm, void *event)
{
    for (const ev_frame *frame = ev_innermost; frame; frame = frame->outer) {
        ev_delivery *delivery = frame->delivery;

        if (!delivery)
            continue;

        size_t size =
            delivery->size ? delivery->size : cairn_type_size(cairn_event_type(delivery->event));

        if (lies_in(event, delivery->record, size))
            return take(cm, delivery, size);
    }
    return ev_say("only a handler can take a buffer, and only that of its own event");
}

/* The newest goes first, since an earlier taking of the same event has its converter. */
void EVreturn_event_buffer(CManager cm, void *event)
{
    ev_holding held = {0};

    ev_lock(cm);
    for (size_t i = cm->taken.count; !held.record && i-- > 0;) {
        if (lies_in(event, cm->taken.at[i].record, cm->taken.at[i].size)) {
            held = cm->taken.at[i];
            EV_REMOVE(&cm->taken, i);
        }
    }
    ev_unlock(cm);
    if (held.record)
        let_go(&held);
    else
        ev_say("a buffer is returned that has not been taken");
}

void *CMtake_buffer(CManager cm, void *message)
{
    return EVtake_event_buffer(cm, message) ? message : NULL;
}

void CMreturn_buffer(CManager cm, void *message)
{
    EVreturn_event_buffer(cm, message);
}

void ev_return_all(CManager cm)
{
    for (size_t i = 0; i < cm->taken.count; i++)
        let_go(&cm->taken.at[i]);
    free(cm->taken.at);
    free(cm->spare_room);
}
