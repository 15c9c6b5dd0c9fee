#include "cm/press.h"

#include "cm/base/array.h"
#include "cm/base/thread.h"
#include "cm/turn.h"

#include <string.h>

enum {
    MOST_SPARES = 8
};

void cm_press_init(cm_press *press, cm_loop *loop)
{
    *press = (cm_press){.loop = loop};
    cm_list_init(&press->queue);
    cm_list_init(&press->spares);
}

cm_chunk *cm_press_take(cm_press *press)
{
    cm_list *spare = cm_list_pop(&press->spares);
    cm_chunk *chunk = spare ? CM_OWNER(spare, cm_chunk, in_press) : malloc(sizeof *chunk);

    press->spare_count -= spare != NULL;
    if (chunk)
        memset(chunk, 0, offsetof(cm_chunk, raw));
    return chunk;
}

void cm_press_give_back(cm_press *press, cm_chunk *chunk)
{
    chunk->done = NULL;
    cm_list_remove(&chunk->in_owner);
    if (chunk->pressing && !cm_listed(&chunk->in_press))
        return;
    cm_list_remove(&chunk->in_press);
    if (press->spare_count == MOST_SPARES) {
        free(chunk);
        return;
    }
    cm_list_append(press->spares.next, &chunk->in_press);
    press->spare_count++;
}

static void squeeze(cm_press *press, cm_chunk *chunk, void **state)
{
    cm_loop_unlock(press->loop);

    size_t size =
        press->packer->pack(state, chunk->codec, chunk->raw, chunk->raw_size, chunk->packed);

    cm_loop_lock(press->loop);
    chunk->packed_size = size;
    chunk->pressing = false;
    if (chunk->done)
        chunk->done(chunk);
    else
        cm_press_give_back(press, chunk);
}

static void *serve(void *arg)
{
    cm_press *press = arg;
    void *state = NULL;

    cm_loop_lock(press->loop);
    while (!press->stopping) {
        cm_list *next = cm_list_pop(&press->queue);

        if (next) {
            squeeze(press, CM_OWNER(next, cm_chunk, in_press), &state);
            continue;
        }
        /* A flush may queue a chunk, and would tell of it before this thread listens. */
        cm_loop_flush(press->loop);
        press->idle++;
        if (cm_list_empty(&press->queue))
            cm_loop_await(press->loop, &press->work, CM_FOREVER);
        press->idle--;
    }
    cm_loop_unlock(press->loop);
    press->packer->release(state);
    return NULL;
}

static size_t most_threads(void)
{
    cpu_set_t cpus;

    return cm_job_cpus(&cpus) ? CM_MIN((size_t)CPU_COUNT(&cpus), CM_MAX_PRESSERS) : 1;
}

/* A further thread is started only when full chunks have to wait for those that there are. */
static bool needs_thread(const cm_press *press, const cm_chunk *chunk)
{
    return press->thread_count == 0 ||
           (!press->idle && !cm_list_empty(&press->queue) && chunk->raw_size == CM_CHUNK &&
            press->thread_count < most_threads());
}

void cm_press_start(cm_press *press, cm_chunk *chunk)
{
    if (needs_thread(press, chunk))
        press->thread_count += cm_thread_start(&press->threads[press->thread_count], serve, press);
    chunk->pressing = press->thread_count > 0;
    if (chunk->pressing)
        cm_list_append(&press->queue, &chunk->in_press);
    cm_condition_broadcast(&press->work);
}

void cm_press_close(cm_press *press)
{
    press->stopping = true;
    cm_condition_broadcast(&press->work);
    while (press->thread_count) {
        pthread_t thread = press->threads[--press->thread_count];

        cm_loop_unlock(press->loop);
        pthread_join(thread, NULL);
        cm_loop_lock(press->loop);
    }
    for (cm_list *spare; (spare = cm_list_pop(&press->spares));)
        free(CM_OWNER(spare, cm_chunk, in_press));
    press->spare_count = 0;
}
