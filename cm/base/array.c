#include "cm/base/array.h"

#include <stdlib.h>
#include <string.h>

cairn_status cm_array_grow(void *at, size_t *capacity, size_t wanted, size_t element)
{
    size_t grown = CM_MAX(wanted, CM_MAX(2 * *capacity, 4));
    char *items;

    memcpy(&items, at, sizeof items);
    items = reallocarray(items, grown, element);
    if (!items)
        return cm_fail_memory();
    memset(items + *capacity * element, 0, (grown - *capacity) * element);
    memcpy(at, &items, sizeof items);
    *capacity = grown;
    return CAIRN_OK;
}

cairn_status cm_queue_grow(cm_queue *queue)
{
    size_t capacity = CM_MAX(2 * queue->capacity, 8);
    void **slots = calloc(capacity, sizeof(void *));

    if (!slots)
        return cm_fail_memory();
    for (size_t i = 0; i < queue->count; i++)
        slots[i] = cm_queue_at(queue, i);
    free(queue->slots);
    *queue = (cm_queue){.slots = slots, .count = queue->count, .capacity = capacity};
    return CAIRN_OK;
}

void cm_queue_free(cm_queue *queue)
{
    free(queue->slots);
    *queue = (cm_queue){0};
}

void *cm_queue_remove(cm_queue *queue, size_t index)
{
    void *item = cm_queue_at(queue, index);

    if (index > queue->count / 2) {
        for (size_t i = index; i + 1 < queue->count; i++)
            *cm_queue_slot(queue, i) = *cm_queue_slot(queue, i + 1);
        queue->count--;
    } else {
        for (size_t i = index; i > 0; i--)
            *cm_queue_slot(queue, i) = *cm_queue_slot(queue, i - 1);
        cm_queue_pop(queue);
    }
    return item;
}
