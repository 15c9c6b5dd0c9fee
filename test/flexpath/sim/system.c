/* What a process has of its operating system. This takes the place of cm/kernel.c, cm/progress.c
 * and cm/base/fd.c; and, by the linker's --wrap, of some single calls. */
#include "cm/turn.h"
#include "flexpath/member.h"
#include "test/flexpath/sim/world.h"

#include <fcntl.h>
#include <unistd.h>

/* Looking at the clock takes this long, so that a wait that spins comes to its end. */
#define GLANCE CM_MICROSECOND
#define TIME_SLICE (2 * CM_MILLISECOND)

enum {
    UNLOCKS_PER_PREEMPTION = 32
};

int __wrap_clock_gettime(clockid_t clock, struct timespec *now);
int __real_clock_gettime(clockid_t clock, struct timespec *now);
int __wrap_getentropy(void *out, size_t size);
int __wrap_sched_yield(void);
int __wrap_fsync(int fd);
void __wrap_cm_loop_unlock(cm_loop *loop);
void __real_cm_loop_unlock(cm_loop *loop);
cairn_status __wrap_fp_node_acquire(const cm_settings *settings, cairn_node **node);
void __wrap_fp_node_release(cairn_node *node);

int __wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
    if (!world.current)
        return __real_clock_gettime(clock, now);
    *now = cm_timespec(world.current->clock += GLANCE);
    return 0;
}

int __wrap_getentropy(void *out, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((unsigned char *)out)[i] = (unsigned char)sim_random(256);
    return 0;
}

int __wrap_sched_yield(void)
{
    sim_sleep(0);
    return 0;
}

/* No host loses its power here. */
int __wrap_fsync(int fd)
{
    (void)fd;
    return 0;
}

void __wrap_cm_loop_unlock(cm_loop *loop)
{
    __real_cm_loop_unlock(loop);
    if (world.weather.preempt && fiber_is_running() && sim_one_in(UNLOCKS_PER_PREEMPTION))
        sim_sleep(sim_random_span(TIME_SLICE));
}

/* Channels of one thread would share a node. */
cairn_status __wrap_fp_node_acquire(const cm_settings *settings, cairn_node **node)
{
    return fp_node_open(settings, node);
}

void __wrap_fp_node_release(cairn_node *node)
{
    node_close(node);
}

/* Descriptors */

unsigned cm_fork_generation;

void cm_fd_begin(void)
{
}

int cm_fd_end(int fd)
{
    if (fd >= 0)
        sim_must(CM_PUSH(&world.current->descriptors, fd));
    return fd;
}

void cm_fd_close(int fd)
{
    sim_process *self = world.current;

    for (size_t i = 0; i < self->descriptors.count; i++) {
        if (self->descriptors.at[i] == fd) {
            self->descriptors.at[i] = self->descriptors.at[--self->descriptors.count];
            close(fd);
            return;
        }
    }
    if (fd >= 0)
        sim_fail("it closed a descriptor that it does not have");
}

void sim_release_locks(const sim_process *process)
{
    for (size_t i = 0; i < process->descriptors.count; i++)
        fcntl(process->descriptors.at[i], F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
}

/* The loop. A process has one, and only it rings its sleepers; so its `due` is worked out afresh
 * when it yields, and that is all that ringing and arming need. */

cairn_status cm_loop_open_descriptors(cm_loop *loop)
{
    if (world.current->loop)
        sim_fail("a simulated process can have only one node");
    world.current->loop = loop;
    loop->spin = 0;
    loop->busy_sockets = 1;
    return CAIRN_OK;
}

void cm_loop_destroy(cm_loop *loop)
{
    (void)loop;
    world.current->loop = NULL;
}

cairn_status cm_loop_watch(cm_loop *loop, cm_watch *watch, uint32_t events)
{
    (void)loop, (void)watch;
    return events ? cm_fail(CAIRN_UNSUPPORTED, "no descriptor can be watched here") : CAIRN_OK;
}

bool cm_loop_poll_watches(cm_loop *loop)
{
    bool alarmed = loop->alarm_due <= loop->now;

    if (alarmed)
        cm_loop_fire_timers(loop);
    return sim_receive() || alarmed;
}

void cm_loop_arm(cm_loop *loop)
{
    (void)loop;
}

void cm_sleeper_ring(cm_sleeper *sleeper)
{
    sleeper->rung = true;
}

void cm_sleeper_reset(cm_sleeper *sleeper)
{
    sleeper->rung = false;
}

void cm_sleeper_sleep(const cm_sleeper *sleeper, const cm_loop *loop, cm_time span)
{
    (void)sleeper, (void)loop;
    world.current->in_loop = true;
    sim_sleep(span);
    world.current->in_loop = false;
}

/* The progress thread needs no stack, since it never waits. */

cairn_status cm_progress_start(cm_loop *loop)
{
    loop->threaded = loop->keeper.watching = true;
    return CAIRN_OK;
}

void cm_loop_stop(cm_loop *loop)
{
    loop->keeper.watching = false;
}

cm_time sim_news_due(const sim_process *process)
{
    const cm_loop *loop = process->loop;

    if (!loop || !(process->in_loop || (loop->keeper.watching && !loop->waiters)))
        return CM_FOREVER;
    if (process->in_loop ? loop->leader.rung : loop->keeper.rung)
        return 0;

    cm_time arrival = sim_next_arrival(process);

    return CM_MIN(loop->alarm_due, arrival);
}

void sim_serve(sim_process *process)
{
    cm_loop *loop = process->loop;

    cm_loop_lock(loop);
    loop->keeper.rung = cm_loop_turn(loop) && cm_loop_doze(loop, true);
    cm_lock_let_go(&loop->lock);
}
