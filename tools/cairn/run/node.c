#include "node.h"

#include "../overlays.h"
#include "../text.h"
#include "signals.h"

#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

static pthread_mutex_t saying = PTHREAD_MUTEX_INITIALIZER;
static char *last_said;

static void on_message(const char *message, void *node)
{
    pthread_mutex_lock(&saying);
    free(last_said);
    last_said = format_text("%s", message);
    pthread_mutex_unlock(&saying);
    complain("node %s: %s", (const char *)node, message);
}

void sign_messages(const char *node)
{
    cairn_set_log_handler(on_message, (void *)node);
}

static void tell(const node_task *task, node_news news)
{
    (void)send(task->supervisor, &(char){(char)news}, 1, MSG_NOSIGNAL);
}

/* Leaving fails with what the library may have only just said. */
static node_news end_badly(const node_task *task)
{
    char *who = format_text("node %s", task->node);

    pthread_mutex_lock(&saying);
    if (!last_said || !strstr(last_said, cairn_last_error()))
        complain_of_library(who);
    pthread_mutex_unlock(&saying);
    free(who);
    return NODE_ENDED_BADLY;
}

static void on_neighbour(const char *node, cairn_node_state state, void *failed)
{
    (void)node;
    if (state == CAIRN_NODE_FAILED)
        atomic_store((atomic_bool *)failed, true);
}

static node_news join(const node_task *task, cairn_overlay_spec spec, cairn_overlay **overlay)
{
    cairn_plan *plan = NULL;
    cairn_report *report = NULL;
    cairn_status status = task->late ? CAIRN_OK : cairn_plan_read(task->file, &plan);
    node_news news = NODE_JOINED;

    spec.plan = plan;
    spec.running_only = spec.resume = task->late;
    if (status == CAIRN_OK)
        status = cairn_overlay_join(task->overlay, task->node, &spec, overlay);
    if (status != CAIRN_OK) {
        /* A stone's file, too, can be missing or in use, so the status alone does not tell. */
        char *error = format_text("cairn: node %s: %s", task->node, cairn_last_error());
        cairn_status running = cairn_report_overlay(task->overlay, &report, PATIENCE);
        const cairn_node_report *rival = running == CAIRN_OK ? find_node(report, task->node) : NULL;

        news = rival && node_lives(rival)                 ? NODE_TAKEN
               : task->late && running == CAIRN_NOT_FOUND ? NODE_TOO_LATE
                                                          : NODE_REFUSED;
        if (news == NODE_REFUSED)
            print_mistake(error);
        free(error);
    }
    cairn_report_free(report);
    cairn_plan_free(plan);
    return news;
}

void be_node(const node_task *task)
{
    atomic_bool neighbour_failed = false;
    cairn_overlay *overlay = NULL;
    node_news news = join(
        task, (cairn_overlay_spec){.on_node = on_neighbour, .arg = &neighbour_failed}, &overlay);

    tell(task, news);
    if (news != NODE_JOINED)
        return;
    news = cairn_overlay_wait(overlay, INFINITY) == CAIRN_OK ? NODE_ENDED : end_badly(task);
    if (cairn_overlay_leave(overlay) != CAIRN_OK)
        news = end_badly(task);
    tell(task, neighbour_failed ? NODE_ENDED_BADLY : news);
}

/* The supervisor alone counts signals, since one Ctrl-C reaches it and all its children. */
static void *watch_supervisor(void *arg)
{
    const node_task *task = arg;
    sigset_t signals = stopping_signals();
    struct pollfd watched[] = {{.fd = task->supervisor, .events = POLLIN},
                               {.fd = signalfd(-1, &signals, SFD_CLOEXEC), .events = POLLIN}};
    struct signalfd_siginfo received;

    while (!watched[0].revents) {
        if (poll(watched, 2, -1) > 0 && watched[1].revents &&
            read(watched[1].fd, &received, sizeof received) > 0)
            tell(task, NODE_SIGNALLED);
    }
    complain("node %s: the \"cairn run\" that started it has died, so it quits without draining",
             task->node);
    _exit(EXIT_FAILURE);
}

void be_child_node(const node_task *task)
{
    static node_task watched;

    watched = *task;
    /* It would otherwise be called after /proc/self/exe. */
    prctl(PR_SET_NAME, "cairn");
    fcntl(task->supervisor, F_SETFD, FD_CLOEXEC);
    block_stopping_signals();
    pthread_detach(start_thread(watch_supervisor, &watched));
    sign_messages(task->node);
    be_node(task);
}
