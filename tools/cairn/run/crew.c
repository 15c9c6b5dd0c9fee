#include "crew.h"

#include "../text.h"
#include "signals.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Only the main thread changes the list. It holds the lock from spawning a child until that is
 * listed, and reaps none that is, so crew_kill misses no child and signals no stranger. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static member *members;

static void *run_on_thread(void *task)
{
    be_node(task);
    close(((node_task *)task)->supervisor);
    return NULL;
}

/* Returns 0, or an errno. The child stays in our process group, where it may read the terminal. */
static int spawn(member *m)
{
    const node_task *task = &m->task;
    posix_spawn_file_actions_t files;
    char supervisor[48];

    snprintf(supervisor, sizeof supervisor, "--%s=%d", task->late ? "late-child" : "child",
             task->supervisor);

    const char *arguments[] = {"cairn",       "run",      "--node", task->node, "--name",
                               task->overlay, supervisor, "--",     task->file, NULL};

    /* Duplicating a descriptor onto itself keeps it open in the child. */
    if (posix_spawn_file_actions_init(&files) != 0 ||
        posix_spawn_file_actions_adddup2(&files, task->supervisor, task->supervisor) != 0 ||
        (!m->reads_stdin &&
         posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0) != 0))
        out_of_memory();
    signal(SIGCHLD, SIG_DFL);

    int error = posix_spawn(&m->pid, "/proc/self/exe", &files, NULL, (char **)arguments, environ);

    posix_spawn_file_actions_destroy(&files);
    return error;
}

static int start(member *m)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return errno;
    m->socket = ends[0];
    m->task.supervisor = ends[1];
    if (m->on_thread) {
        m->thread = start_thread(run_on_thread, &m->task);
        return 0;
    }

    int error = spawn(m);

    close(ends[1]);
    if (error != 0)
        close(ends[0]);
    return error;
}

static void free_member(member *m)
{
    free((char *)m->task.node);
    free(m);
}

bool crew_start(member wanted)
{
    member *m = allocate(sizeof *m);

    *m = wanted;
    m->task.node = format_text("%s", wanted.task.node);
    m->news = NODE_STARTING;
    m->next = members;

    pthread_mutex_lock(&lock);
    int error = start(m);
    if (error == 0)
        members = m;
    pthread_mutex_unlock(&lock);

    if (error != 0) {
        complain("cannot start node %s: %s", m->task.node, strerror(error));
        free_member(m);
    }
    return error == 0;
}

member *crew_first(void)
{
    return members;
}

/* Returns false once the member has closed its socket. */
static bool hear(member *m)
{
    char news;

    if (read(m->socket, &news, 1) != 1)
        return false;
    if (news == NODE_SIGNALLED)
        ask_to_drain();
    else
        m->news = (node_news)news;
    return true;
}

static void dismiss(member *m, member_visitor *gone, void *arg)
{
    member **link = &members;
    int wait_status = 0;

    while (*link != m)
        link = &(*link)->next;
    pthread_mutex_lock(&lock);
    *link = m->next;
    pthread_mutex_unlock(&lock);

    if (m->on_thread)
        pthread_join(m->thread, NULL);
    else
        waitpid(m->pid, &wait_status, 0);
    close(m->socket);
    gone(m, wait_status, arg);
    free_member(m);
}

bool crew_listen(int other, double timeout, member_visitor *gone, void *arg)
{
    size_t count = 1;
    struct pollfd *watched = allocate(sizeof *watched);

    watched[0] = (struct pollfd){.fd = other, .events = POLLIN};
    for (member *m = members; m; m = m->next) {
        watched = reallocate(watched, count + 1, sizeof *watched);
        watched[count++] = (struct pollfd){.fd = m->socket, .events = POLLIN};
    }
    poll(watched, count, (int)(timeout * 1000));

    /* Those that `gone` starts go in front, and so are not met. */
    member *m = members;

    for (size_t i = 1; i < count; i++) {
        member *next = m->next;

        if (watched[i].revents && !hear(m))
            dismiss(m, gone, arg);
        m = next;
    }

    bool readable = watched[0].revents != 0;

    free(watched);
    return readable;
}

/* It keeps the lock, so that the main thread takes none of these deaths for a failure. */
void crew_kill(void)
{
    pthread_mutex_lock(&lock);
    for (member *m = members; m; m = m->next) {
        if (!m->on_thread)
            kill(m->pid, SIGKILL);
    }
    for (member *m = members; m; m = m->next) {
        if (!m->on_thread)
            waitpid(m->pid, NULL, 0);
    }
}
