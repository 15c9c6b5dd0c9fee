/* The gateway between a trial's two sites, run by the same commands as a user's. */
#include "cairn.h"

#include "../harness/sites.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t gateway;

static pid_t start(char *const words[], int output)
{
    pid_t pid = fork();

    bench_require(pid >= 0, "fork");
    if (pid > 0)
        return pid;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(output, STDOUT_FILENO);
    execv("/proc/self/exe", words);
    bench_fail("cannot run cairn %s", words[1]);
}

static void await_success(pid_t pid, const char *command)
{
    int status;

    if (waitpid(pid, &status, 0) != pid || status != 0)
        bench_fail("cairn %s failed", command);
}

/* Returns its port. */
static const char *start_gateway(void)
{
    static char line[256];
    char *key[] = {"cairn", "key", "create", "--state=state", "far.key", "steps", NULL};
    char *serve[] = {"cairn", "gateway", "--state=state", "--port=0", "steps", NULL};
    const char *said = "listening on port ";
    int ends[2];

    bench_require(pipe(ends) == 0, "make a pipe");
    await_success(start(key, ends[1]), "key");
    gateway = start(serve, ends[1]);
    close(ends[1]);

    FILE *output = fdopen(ends[0], "r");

    while (output && fgets(line, sizeof line, output)) {
        line[strcspn(line, "\n")] = '\0';
        if (strstr(line, said))
            return strstr(line, said) + strlen(said);
    }
    bench_fail("cairn gateway did not start");
}

const char *bench_open_gateway(bench_rank *rank)
{
    static char name[128];

    bench_post(rank, "%s", rank->seat == 0 ? start_gateway() : "");
    snprintf(name, sizeof name, "cairn://%s:%.5s/steps", bench_address(rank->test, false),
             bench_posted_across(rank, 0));
    bench_meet(rank); /* a group uses the same mail */
    return name;
}

void bench_close_gateway(bench_rank *rank)
{
    bench_meet(rank);
    if (rank->seat == 0) {
        kill(gateway, SIGTERM);
        await_success(gateway, "gateway");
    }
}
