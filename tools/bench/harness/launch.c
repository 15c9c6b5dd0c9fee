/* Forks the ranks of a trial, and leaves nothing behind however they end. */
#include "meters.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static bool cannot(const char *what, const char *object)
{
    fprintf(stderr, "cairn bench: cannot %s %s: %s\n", what, object, strerror(errno));
    return false;
}

static noreturn void become_rank(const bench_trial *trial, bench_board *board, int seat,
                                 const char *directory)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    bench_require(chdir(directory) == 0, "enter the scratch directory");
    bench_run_rank(trial, board, seat);
    _exit(0);
}

static void kill_ranks(const pid_t *pids, int count)
{
    for (int seat = 0; seat < count; seat++)
        if (pids[seat] > 0)
            kill(pids[seat], SIGKILL);
}

static void explain_signal(int seat, int signal)
{
    if (signal == SIGALRM)
        fprintf(stderr, "cairn bench: rank %d did not finish in time\n", seat);
    else if (signal != SIGINT)
        fprintf(stderr, "cairn bench: rank %d died: %s\n", seat, strsignal(signal));
}

/* The others would wait for ever for a rank that has failed, so the first failure ends them all. */
static bool reap_ranks(pid_t *pids, int count, bool ok)
{
    for (int left = count; left > 0;) {
        if (!ok)
            kill_ranks(pids, count);
        int status;
        pid_t pid = wait(&status);
        if (pid < 0)
            return cannot("wait for", "the ranks");
        for (int seat = 0; seat < count; seat++) {
            if (pids[seat] != pid)
                continue;
            if (ok && WIFSIGNALED(status))
                explain_signal(seat, WTERMSIG(status));
            ok = ok && status == 0;
            pids[seat] = 0;
            left--;
        }
    }
    return ok;
}

static bool run_ranks(const bench_trial *trial, const char *directory, double *figure)
{
    bench_board *board =
        mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (board == MAP_FAILED)
        return cannot("map", "shared memory");

    pid_t pids[2 * BENCH_MAX_SIDE];
    int started = 0;
    bool ok = true;
    while (ok && started < bench_processes(trial->test)) {
        pid_t pid = fork();
        if (pid == 0)
            become_rank(trial, board, started, directory);
        if (pid < 0)
            ok = cannot("fork", "a rank");
        else
            pids[started++] = pid;
    }
    ok = reap_ranks(pids, started, ok);
    *figure = bench_figure(trial->test, board);
    munmap(board, sizeof *board);
    return ok;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static bool run_in_scratch(const bench_trial *trial, double *figure)
{
    const char *parent = getenv("TMPDIR");
    char directory[PATH_MAX];

    if (!parent || !*parent)
        parent = "/tmp";
    snprintf(directory, sizeof directory, "%s/cairn-bench-XXXXXX", parent);
    if (!mkdtemp(directory))
        return cannot("make a scratch directory in", parent);
    bool ok = run_ranks(trial, directory, figure);
    if (nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS) != 0)
        return cannot("remove", directory);
    return ok;
}

bool bench_fork_trial(const bench_trial *trial, double *figure)
{
    /* Ctrl-C ends the ranks at once, and this process when it has tidied up. */
    sigset_t held, before;
    sigemptyset(&held);
    sigaddset(&held, SIGINT);
    sigaddset(&held, SIGTERM);
    sigprocmask(SIG_BLOCK, &held, &before);
    fflush(NULL);
    bool ok = run_in_scratch(trial, figure);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return ok;
}
