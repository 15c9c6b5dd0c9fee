/* What the loop asks of the kernel: to watch descriptors, to keep an alarm, and to sleep. */
#include "cm/turn.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum {
    EVENTS_PER_TURN = 32
};

cairn_status cm_loop_watch(cm_loop *loop, cm_watch *watch, uint32_t events)
{
    struct epoll_event event = {.events = events, .data.ptr = watch};
    int change = !events ? EPOLL_CTL_DEL : watch->events ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;

    if (events == watch->events)
        return CAIRN_OK;
    if (epoll_ctl(loop->epoll, change, watch->fd, &event) < 0 && events)
        return cm_fail_errno("cannot watch a descriptor");
    watch->events = events;
    for (int i = 0; !events && i < loop->batch_count; i++) {
        if (loop->batch[i].data.ptr == watch)
            loop->batch[i].data.ptr = NULL;
    }
    return CAIRN_OK;
}

bool cm_loop_poll_watches(cm_loop *loop)
{
    struct epoll_event batch[EVENTS_PER_TURN];
    int count = epoll_wait(loop->epoll, batch, EVENTS_PER_TURN, 0);

    loop->sockets_polled = loop->now;
    if (count <= 0)
        return false;
    loop->stirred = true;
    loop->batch = batch;
    loop->batch_count = count;
    for (int i = 0; i < count; i++) {
        cm_watch *watch = batch[i].data.ptr;

        if (watch)
            watch->ready(watch, batch[i].events);
    }
    loop->batch = NULL;
    loop->batch_count = 0;
    return true;
}

void cm_loop_arm(cm_loop *loop)
{
    struct itimerspec when = {.it_value = cm_timespec(CM_MAX(loop->alarm_due, 1))};

    timerfd_settime(loop->alarm.fd, TFD_TIMER_ABSTIME, &when, NULL);
}

static void on_alarm(cm_watch *alarm, uint32_t events)
{
    uint64_t expirations;

    (void)events;
    if (read(alarm->fd, &expirations, sizeof expirations) >= 0)
        cm_loop_fire_timers(CM_OWNER(alarm, cm_loop, alarm));
}

void cm_sleeper_ring(cm_sleeper *sleeper)
{
    if (!sleeper->rung)
        sleeper->rung = eventfd_write(sleeper->bell, 1) == 0;
}

void cm_sleeper_reset(cm_sleeper *sleeper)
{
    eventfd_t count;

    if (sleeper->rung)
        eventfd_read(sleeper->bell, &count);
    sleeper->rung = false;
}

void cm_sleeper_sleep(const cm_sleeper *sleeper, const cm_loop *loop, cm_time span)
{
    struct pollfd fds[] = {{sleeper->bell, POLLIN, 0}, {loop->epoll, POLLIN, 0}};
    struct timespec limit = cm_timespec(span);

    ppoll(fds, CM_COUNT(fds), span == CM_FOREVER ? NULL : &limit, NULL);
}

cairn_status cm_loop_open_descriptors(cm_loop *loop)
{
    loop->epoll = CM_FD_OPEN(epoll_create1(EPOLL_CLOEXEC));
    loop->alarm.fd = CM_FD_OPEN(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK));
    loop->leader.bell = CM_FD_OPEN(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
    loop->keeper.bell = CM_FD_OPEN(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
    if (loop->epoll < 0 || loop->alarm.fd < 0 || loop->leader.bell < 0 || loop->keeper.bell < 0)
        return cm_fail_errno("cannot make an event loop");
    loop->alarm.ready = on_alarm;
    return cm_loop_watch(loop, &loop->alarm, EPOLLIN);
}

void cm_loop_destroy(cm_loop *loop)
{
    cm_fd_close(loop->epoll);
    cm_fd_close(loop->alarm.fd);
    cm_fd_close(loop->leader.bell);
    cm_fd_close(loop->keeper.bell);
}
