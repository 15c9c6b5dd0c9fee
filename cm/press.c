#include "cm/press.h"

#include "cm/base/array.h"
#include "cm/base/thread.h"
#include "cm/turn.h"

#include <string.h>

#define BETWEEN_LOOKS (200 * CM_MILLISECOND) /* the kernel counts idle time in ticks of 10 ms */
#define LEAST_CPUS 0.25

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
    if (!chunk)
        return NULL;
    memset(chunk, 0, offsetof(cm_chunk, copy));
    chunk->load.raw = chunk->copy;
    chunk->load.packed = chunk->packed;
    return chunk;
}

cairn_status cm_chunk_refer(cm_chunk *chunk, cm_slice slice)
{
    cm_load *load = &chunk->load;

    chunk->holder = cm_buffer_hold(slice.buffer);
    load->raw = cm_slice_data(slice);
    load->raw_size = slice.size;
    if (load->codec && slice.size > CM_CHUNK)
        load->packed = malloc(slice.size);
    return load->packed ? CAIRN_OK : cm_fail_memory();
}

void cm_press_give_back(cm_press *press, cm_chunk *chunk)
{
    chunk->done = NULL;
    cm_list_remove(&chunk->in_owner);
    if (chunk->pressing && !cm_listed(&chunk->in_press))
        return;
    cm_list_remove(&chunk->in_press);
    cm_buffer_release(chunk->holder);
    if (chunk->load.packed != chunk->packed)
        free(chunk->load.packed);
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

    cm_time start = cm_processor_time();

    press->packer->pack(state, &chunk->load);
    chunk->load.took = cm_processor_time() - start;
    cm_loop_lock(press->loop);
    press->worked += chunk->load.took;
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

/* A thread gets some share of a processor that is busy, and that is often worth taking. */
double cm_press_free_cpus(cm_press *press, cm_time now)
{
    cm_time span = now - press->looked_at;

    if (press->looked_at && span < BETWEEN_LOOKS)
        return press->free_cpus;

    cm_time idled = cm_job_idle_time();
    double most = (double)most_threads();
    double unused = press->looked_at && idled
                        ? (double)(idled - press->idled + press->worked) / (double)span
                        : most;

    press->free_cpus = CM_MIN(CM_MAX(unused, LEAST_CPUS), most);
    press->looked_at = now;
    press->idled = idled;
    press->worked = 0;
    return press->free_cpus;
}

/* A further thread is started only when large chunks have to wait for those that there are. */
static bool needs_thread(const cm_press *press, const cm_chunk *chunk)
{
    return press->thread_count == 0 ||
           (!cm_list_empty(&press->queue) && chunk->load.raw_size > CM_CHUNK / 2 &&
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
