/* Hints belong to the process. One wakes the heralds through a descriptor that they all watch, and
 * only if they have something to tell; so the simulation's thread takes no node's lock. */
#include "cm/base/fd.h"
#include "flexpath/publish/publisher.h"
#include "flexpath/stage/phases.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define BETWEEN_LOOKS (10 * CM_MILLISECOND) /* at a phase that may overrun */

static struct {
    atomic_flag in_use; /* a hint that meets another thread's is dropped */
    fp_phases phases;

    _Atomic cm_time since, expected;
    atomic_bool has_computed;
    atomic_bool has_promised; /* some herald has, in this phase */
    atomic_uint listeners;
    int bell;
} process = {.in_use = ATOMIC_FLAG_INIT, .bell = -1};

void cairn_hint(cairn_phase phase, const void *site)
{
    if (atomic_flag_test_and_set_explicit(&process.in_use, memory_order_acquire))
        return;

    fp_calm before = process.phases.calm;

    fp_phases_hear(&process.phases, phase, site ? site : __builtin_return_address(0), cm_now());

    fp_calm calm = process.phases.calm;
    bool is_first =
        calm.since && !atomic_load_explicit(&process.has_computed, memory_order_relaxed);

    if (is_first)
        process.has_computed = true;
    atomic_store_explicit(&process.expected, calm.expected, memory_order_relaxed);
    atomic_store_explicit(&process.since, calm.since, memory_order_release);
    atomic_flag_clear_explicit(&process.in_use, memory_order_release);
    if (calm.since != before.since && process.listeners &&
        (calm.since ? is_first || calm.expected >= FP_SHORTEST_CALM
                    : atomic_exchange(&process.has_promised, false)))
        eventfd_write(process.bell, 1);
}

static void deafen_child(void)
{
    process.listeners = 0;
    atomic_flag_clear(&process.in_use);
}

/* It is never read or closed. Each herald watches a duplicate, by its edges. */
static void make_bell(void)
{
    process.bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    pthread_atfork(NULL, NULL, deafen_child);
}

static void on_bell(cm_watch *bell, uint32_t events)
{
    (void)events;
    fp_herald_look(CM_OWNER(bell, fp_feed, herald.bell), false);
}

static void on_timer(cm_timer *timer)
{
    fp_herald_look(CM_OWNER(timer, fp_feed, herald.timer), false);
}

/* Without a bell it still has its timer. */
static void start_listening(fp_feed *feed)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    cm_watch *bell = &feed->herald.bell;

    pthread_once(&once, make_bell);
    *bell = (cm_watch){on_bell, CM_FD_OPEN(fcntl(process.bell, F_DUPFD_CLOEXEC, 0)), 0};
    if (bell->fd >= 0)
        (void)cm_loop_watch(fp_loop(&feed->publisher->member), bell, EPOLLIN | EPOLLET);
    process.listeners++;
}

void fp_herald_stop(fp_feed *feed)
{
    fp_herald *herald = &feed->herald;

    cm_timer_stop(&herald->timer);
    if (!herald->bell.ready)
        return;
    process.listeners--;
    (void)cm_loop_watch(fp_loop(&feed->publisher->member), &herald->bell, 0);
    cm_fd_close(herald->bell.fd);
    herald->bell = (cm_watch){0};
}

void fp_herald_look(fp_feed *feed, bool afresh)
{
    fp_herald *herald = &feed->herald;

    if (fp_feed_finished(feed) >= fp_feed_announced(feed)) {
        fp_herald_stop(feed);
        return;
    }
    if (!herald->bell.ready)
        start_listening(feed);
    if (!process.has_computed)
        return;

    cm_time since = process.since, now = cm_now();
    cm_time left = fp_calm_left((fp_calm){since, process.expected}, now);
    bool is_calm = left >= FP_SHORTEST_CALM / 2, was_calm = herald->promised > now;

    if (is_calm)
        process.has_promised = true;
    if (afresh || !herald->has_spoken || (was_calm && left == 0) ||
        (is_calm && now + left > herald->promised + FP_SHORTEST_CALM / 2)) {
        herald->has_spoken = true;
        herald->promised = is_calm ? now + left : 0;
        fp_taps_tell(feed, (fp_signal){.kind = FP_CALM, .count = is_calm ? (uint64_t)left : 0});
    }
    herald->timer.fire = on_timer;
    cm_timer_start(fp_loop(&feed->publisher->member), &herald->timer,
                   now + CM_MAX(BETWEEN_LOOKS, left / 2));
}

/* A step is released only when every rank's part is safe, so the word goes to all of the stager. */
cairn_status fp_herald_urge(fp_feed *feed, uint64_t end)
{
    const fp_member *member = &feed->publisher->member;

    if (!feed->staged || end <= feed->herald.urged)
        return CAIRN_OK;
    feed->herald.urged = end;
    return fp_signal_to(member->rank ? member->parent : feed->subscriber,
                        (fp_signal){.kind = FP_URGENT, .subscriber = feed->id, .step = end});
}
