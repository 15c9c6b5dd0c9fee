/* What the server calls besides handlers: tasks, polls, and the functions of descriptors. */
#include "stones/evpath/manager/manager.h"

#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

struct ev_task {
    ev_task *next;
    uint64_t number;
    double due, period; /* it is due at infinity while it runs */
    bool cancelled;
    CMPollFunc run;
    void *data;
    ev_end *end;
};

struct _CMTaskHandle {
    CManager cm;
    uint64_t number;
};

typedef struct ev_watch {
    int fd;
    select_func run;
    void *first, *second;
} ev_watch;

static void end_task(ev_task *task)
{
    if (task->end)
        task->end(task->data);
    free(task);
}

static ev_task *make_task(CMPollFunc run, void *data, ev_end *end)
{
    ev_task *task = ev_allocate(sizeof *task);

    if (task)
        *task = (ev_task){.period = -1, .run = run, .data = data, .end = end};
    else if (end)
        end(data);
    return task;
}

void ev_post(CManager cm, CMPollFunc run, void *data, ev_end *end)
{
    ev_task *task = make_task(run, data, end);

    if (!task)
        return;
    ev_lock(cm);
    task->number = ++cm->last_task;
    *(cm->posted ? &cm->last_posted->next : &cm->posted) = task;
    cm->last_posted = task;
    if (cm->posted == task)
        ev_stir(cm);
    ev_unlock(cm);
}

static void insert(CManager cm, ev_task *task, double due)
{
    ev_task **at = &cm->timed;

    while (*at && (*at)->due <= due)
        at = &(*at)->next;
    task->due = due;
    task->next = *at;
    *at = task;
}

static ev_task **place_of(CManager cm, uint64_t number)
{
    ev_task **at = &cm->timed;

    while (*at && (*at)->number != number)
        at = &(*at)->next;
    return at;
}

uint64_t ev_schedule(CManager cm, double delay, double period, CMPollFunc run, void *data,
                     ev_end *end)
{
    ev_task *task = make_task(run, data, end);

    if (!task)
        return 0;
    ev_lock(cm);

    uint64_t number = task->number = ++cm->last_task;

    task->period = period;
    insert(cm, task, ev_now() + delay);
    ev_stir(cm);
    ev_unlock(cm);
    return number;
}

void ev_cancel(CManager cm, uint64_t number)
{
    ev_lock(cm);

    ev_task **at = place_of(cm, number), *task = *at;

    if (task && isinf(task->due)) {
        task->cancelled = true;
        task = NULL;
    } else if (task) {
        *at = task->next;
    }
    ev_unlock(cm);
    if (task)
        end_task(task);
}

double ev_next_task(CManager cm)
{
    return cm->posted ? 0 : cm->timed ? cm->timed->due : INFINITY;
}

/* These two let go of the lock meanwhile. */
static void call(CManager cm, CMPollFunc run, void *data, ev_task *ended)
{
    ev_frame frame;

    ev_unlock(cm);
    ev_enter(&frame, cm, NULL);
    if (run)
        run(cm, data);
    ev_leave(&frame);
    if (ended)
        end_task(ended);
    ev_lock(cm);
}

static void run_timed(CManager cm, ev_task *task)
{
    double due = task->due;

    cm->timed = task->next;
    if (task->period < 0) {
        call(cm, task->run, task->data, task);
        return;
    }
    insert(cm, task, INFINITY);
    call(cm, task->run, task->data, NULL);
    *place_of(cm, task->number) = task->next;
    if (task->cancelled)
        call(cm, NULL, NULL, task);
    else
        insert(cm, task, fmax(due + task->period, ev_now()));
}

/* What is added meanwhile waits for the next round, so that the network has its turn. */
void ev_run_tasks(CManager cm)
{
    ev_lock(cm);

    uint64_t last = cm->last_task;
    double now = cm->timed ? ev_now() : 0;

    for (ev_task *task; !cm->closed && (task = cm->posted) && task->number <= last;) {
        cm->posted = task->next;
        call(cm, task->run, task->data, task);
    }
    while (!cm->closed && cm->timed && cm->timed->due < now)
        run_timed(cm, cm->timed);
    for (size_t i = 0; !cm->closed && i < cm->polls.count; i++)
        call(cm, cm->polls.at[i].run, cm->polls.at[i].data, NULL);
    ev_unlock(cm);
}

static CMTaskHandle add_task(CManager cm, double delay, double period, CMPollFunc run, void *data)
{
    CMTaskHandle handle = run ? ev_allocate(sizeof *handle) : NULL;

    if (handle)
        *handle = (struct _CMTaskHandle){cm, ev_schedule(cm, delay, period, run, data, NULL)};
    return handle;
}

CMTaskHandle CMadd_delayed_task(CManager cm, int seconds, int microseconds, CMPollFunc run,
                                void *data)
{
    return add_task(cm, ev_seconds(seconds, microseconds), -1, run, data);
}

CMTaskHandle CMadd_periodic_task(CManager cm, int seconds, int microseconds, CMPollFunc run,
                                 void *data)
{
    double period = ev_seconds(seconds, microseconds);

    return add_task(cm, period, period, run, data);
}

CMTaskHandle CMadd_periodic(CManager cm, long microseconds, CMPollFunc run, void *data)
{
    return add_task(cm, ev_seconds(0, microseconds), ev_seconds(0, microseconds), run, data);
}

void CMremove_task(CMTaskHandle task)
{
    if (task)
        ev_cancel(task->cm, task->number);
    free(task);
}

void CMremove_periodic(CMTaskHandle task)
{
    CMremove_task(task);
}

void CMadd_poll(CManager cm, CMPollFunc run, void *data)
{
    ev_lock(cm);
    (void)EV_PUSH(&cm->polls, (ev_callback){run, data, NO_TASK});
    ev_unlock(cm);
}

void CMadd_shutdown_task(CManager cm, CMPollFunc run, void *data, int kind)
{
    ev_lock(cm);
    (void)EV_PUSH(&cm->farewells, (ev_callback){run, data, kind});
    ev_unlock(cm);
}

void ev_run_farewells(CManager cm, int kind)
{
    ev_lock(cm);
    for (size_t i = 0, count = cm->farewells.count; i < count; i++) {
        ev_callback next = cm->farewells.at[kind == FREE_TASK ? count - 1 - i : i];

        if (next.kind == kind)
            call(cm, next.run, next.data, NULL);
    }
    ev_unlock(cm);
}

/* One at a time, since a function may close another's descriptor. */
static void on_readable(void *arg)
{
    CManager cm = arg;
    struct epoll_event ready;
    ev_frame frame;

    if (epoll_wait(cm->epoll, &ready, 1, 0) != 1)
        return;
    ev_lock(cm);

    ev_watch watch = *(ev_watch *)ready.data.ptr;

    ev_unlock(cm);
    ev_enter(&frame, cm, NULL);
    watch.run(watch.first, watch.second);
    ev_leave(&frame);
}

static ev_watch *watch_for(CManager cm, int fd)
{
    for (size_t i = 0; i < cm->watches.count; i++) {
        if (cm->watches.at[i]->fd == fd)
            return cm->watches.at[i];
    }

    ev_watch *made = ev_allocate(sizeof *made);

    if (made && EV_PUSH(&cm->watches, made))
        return made;
    free(made);
    return NULL;
}

void CM_fd_add_select(CManager cm, int fd, select_func run, void *first, void *second)
{
    ev_lock(cm);
    if (cm->epoll < 0 && (cm->epoll = epoll_create1(EPOLL_CLOEXEC)) >= 0)
        ev_check(cairn_node_watch(cm->node, cm->epoll, on_readable, cm), "watch descriptors");

    ev_watch *watch = run ? watch_for(cm, fd) : NULL;

    if (watch) {
        *watch = (ev_watch){fd, run, first, second};
        if (epoll_ctl(cm->epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN, {watch}}) < 0 &&
            errno != EEXIST)
            ev_say("cannot watch the descriptor %d: %s", fd, strerror(errno));
    }
    ev_unlock(cm);
}

static void end_all(ev_task *task)
{
    for (ev_task *next; task; task = next) {
        next = task->next;
        end_task(task);
    }
}

void ev_clear_tasks(CManager cm)
{
    end_all(cm->posted);
    end_all(cm->timed);
    cm->posted = cm->timed = NULL;
    for (size_t i = 0; i < cm->watches.count; i++)
        free(cm->watches.at[i]);
    if (cm->epoll >= 0)
        close(cm->epoll);
    free(cm->watches.at);
    free(cm->polls.at);
    free(cm->farewells.at);
}
