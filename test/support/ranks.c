#include "test/support/ranks.h"

#include <linux/futex.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_JOBS = 256,
    TABLE_BYTES = 4 << 20
};

/* What the ranks of a job share. */
typedef struct meeting {
    atomic_int arrived, round;
    char table[TABLE_BYTES];
} meeting;

struct job {
    int size;
    pid_t pids[MAX_RANKS]; /* 0 once reaped, so that no other process gets our signals */
};

static job jobs[MAX_JOBS];
static int job_count;

/* In a rank, its own group and its job's meeting. */
static cairn_group own;

void job_barrier(const cairn_group *group)
{
    meeting *place = group->context;
    int round = place->round;

    if (atomic_fetch_add(&place->arrived, 1) == group->size - 1) {
        place->arrived = 0;
        place->round++;
        syscall(SYS_futex, &place->round, FUTEX_WAKE, MAX_RANKS, NULL, NULL, 0);
    }
    while (place->round == round)
        syscall(SYS_futex, &place->round, FUTEX_WAIT, round, NULL, NULL, 0);
}

static int gather(void *context, const void *mine, size_t size, void *all)
{
    meeting *place = context;

    assert_true(size * (size_t)own.size <= TABLE_BYTES);
    memcpy(place->table + size * (size_t)own.rank, mine, size);
    job_barrier(&own);
    if (own.rank == 0)
        memcpy(all, place->table, size * (size_t)own.size);
    job_barrier(&own);
    return 0;
}

static int broadcast(void *context, void *data, size_t size)
{
    meeting *place = context;

    assert_true(size <= TABLE_BYTES);
    if (own.rank == 0)
        memcpy(place->table, data, size);
    job_barrier(&own);
    if (own.rank != 0)
        memcpy(data, place->table, size);
    job_barrier(&own);
    return 0;
}

/* A rank must end when it fails, where CMocka would go on to the next test. */
static void become_rank(pid_t parent)
{
    static const int caught[] = {SIGFPE, SIGILL, SIGSEGV, SIGBUS, SIGSYS};

    if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent)
        _exit(1);
    for (size_t i = 0; i < sizeof caught / sizeof *caught; i++)
        signal(caught[i], SIG_DFL);
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    job_count = 0;
}

job *job_start(int size, rank_main *run, const void *arg)
{
    meeting *place = scene_share(sizeof *place);
    pid_t parent = getpid();

    assert_true(job_count < MAX_JOBS && size <= MAX_RANKS);
    job *ranks = &jobs[job_count++];
    *ranks = (job){.size = size};
    fflush(NULL);
    for (int rank = 0; rank < size; rank++) {
        pid_t pid = fork();

        assert_true(pid >= 0);
        if (pid == 0) {
            become_rank(parent);
            own = (cairn_group){rank, size, gather, broadcast, place};
            run(&own, arg);
            exit(0); /* not _exit, which would skip the sanitizers' last checks */
        }
        ranks->pids[rank] = pid;
    }
    return ranks;
}

static void check_ending(job *ranks, int rank, int status)
{
    ranks->pids[rank] = 0;
    if (status != 0)
        fail_msg("Rank %d of job %td ended with %s %d.", rank, ranks - jobs,
                 WIFEXITED(status) ? "status" : "signal",
                 WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
}

static int count_running(job *ranks)
{
    int running = 0, status;

    for (int rank = 0; rank < ranks->size; rank++) {
        if (ranks->pids[rank] && waitpid(ranks->pids[rank], &status, WNOHANG) > 0)
            check_ending(ranks, rank, status);
        running += ranks->pids[rank] != 0;
    }
    return running;
}

void job_finish(job *ranks)
{
    AWAIT(count_running(ranks) == 0);
}

void job_run(int size, rank_main *run, const void *arg)
{
    job_finish(job_start(size, run, arg));
}

pid_t job_pid(const job *ranks, int rank)
{
    return ranks->pids[rank];
}

static void signal_rank(job *ranks, int rank, int number)
{
    int status;

    assert_int_equal(kill(ranks->pids[rank], number), 0);
    if (number == SIGCONT)
        return;
    assert_int_equal(waitpid(ranks->pids[rank], &status, WUNTRACED), ranks->pids[rank]);
    if (!WIFSTOPPED(status))
        check_ending(ranks, rank, WIFSIGNALED(status) && WTERMSIG(status) == number ? 0 : status);
}

static void signal_ranks(job *ranks, int which, int number)
{
    for (int rank = 0; rank < ranks->size; rank++)
        if (ranks->pids[rank] && (which == EVERY_RANK || which == rank))
            signal_rank(ranks, rank, number);
}

void job_kill(job *ranks, int rank)
{
    signal_ranks(ranks, rank, SIGKILL);
}

void job_stop(job *ranks, int rank)
{
    signal_ranks(ranks, rank, SIGSTOP);
}

void job_continue(job *ranks, int rank)
{
    signal_ranks(ranks, rank, SIGCONT);
}

void jobs_check_all(void)
{
    for (int i = 0; i < job_count; i++)
        count_running(&jobs[i]);
}

bool jobs_end_all(void)
{
    bool none = true;

    for (; job_count > 0; job_count--) {
        const job *ranks = &jobs[job_count - 1];

        for (int rank = 0; rank < ranks->size; rank++) {
            if (!ranks->pids[rank])
                continue;
            kill(ranks->pids[rank], SIGKILL);
            waitpid(ranks->pids[rank], NULL, 0);
            none = false;
        }
    }
    return none;
}
