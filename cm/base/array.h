/* Arrays that grow, and queues of pointers. Zeroed, each is empty. */
#ifndef CM_ARRAY_H
#define CM_ARRAY_H

#include "cm/base/status.h"

#include <stdlib.h>

#define CM_ARRAY(type)                                                                             \
    struct {                                                                                       \
        type *at;                                                                                  \
        size_t count, capacity;                                                                    \
    }

/* Makes room for `more` elements after the last. The array may move. */
#define CM_RESERVE(array, more)                                                                    \
    ((array)->capacity - (array)->count >= (more)                                                  \
         ? CAIRN_OK                                                                                \
         : cm_array_grow(&(array)->at, &(array)->capacity, (array)->count + (more),                \
                         sizeof(__typeof__(*(array)->at))))

#define CM_PUSH(array, ...)                                                                        \
    (CM_RESERVE(array, 1) == CAIRN_OK ? ((array)->at[(array)->count++] = (__VA_ARGS__), CAIRN_OK)  \
                                      : CAIRN_NO_MEMORY)

/* `at` is the address of the array's pointer. New elements are zeroed. */
cairn_status cm_array_grow(void *at, size_t *capacity, size_t wanted, size_t element);

static inline size_t cm_round_up(size_t size, size_t power_of_two)
{
    return (size + power_of_two - 1) & ~(power_of_two - 1);
}

typedef struct cm_queue {
    void **slots;
    size_t first, count, capacity; /* the capacity is a power of two */
} cm_queue;

cairn_status cm_queue_grow(cm_queue *queue);
void cm_queue_free(cm_queue *queue);

static inline void **cm_queue_slot(const cm_queue *queue, size_t index)
{
    return &queue->slots[(queue->first + index) & (queue->capacity - 1)];
}

/* NULL past the end. */
static inline void *cm_queue_at(const cm_queue *queue, size_t index)
{
    return index < queue->count ? *cm_queue_slot(queue, index) : NULL;
}

static inline cairn_status cm_queue_push(cm_queue *queue, void *item)
{
    if (queue->count == queue->capacity)
        CM_TRY(cm_queue_grow(queue));
    *cm_queue_slot(queue, queue->count++) = item;
    return CAIRN_OK;
}

/* NULL if the queue is empty. */
static inline void *cm_queue_pop(cm_queue *queue)
{
    void *item = cm_queue_at(queue, 0);

    if (queue->count > 0) {
        queue->first++;
        queue->count--;
    }
    return item;
}

/* Takes out the item at `index`, which exists, keeping the order of the rest. */
void *cm_queue_remove(cm_queue *queue, size_t index);

#endif
