#include "cod/tier/compiler.h"

#include "cm/base/array.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define FOR_SPEED "-O3", "-fno-math-errno", "-fno-plt", PROCESSOR
/* With these the code does just what TinyCC's does, to the last bit. */
#define FOR_SAMENESS "-fwrapv", "-fno-builtin", "-ffp-contract=off", "-fno-optimize-sibling-calls"

#ifdef __x86_64__
#define PROCESSOR "-march=native"
#else
#define PROCESSOR "-mcpu=native"
#endif

typedef CM_ARRAY(char *) environment;

/* What is preloaded into a simulation, such as a tracer or an MPI, has no place in a compiler. */
static cairn_status copy_environment(environment *copy)
{
    for (char **next = environ; next && *next; next++) {
        if (strncmp(*next, "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0)
            CM_TRY(CM_PUSH(copy, *next));
    }
    return CM_PUSH(copy, NULL);
}

/* It has a process group of its own, none of the host's descriptors, and its signals unblocked. */
static int spawn(char *const *arguments, char *const *variables, const char *log, pid_t *child)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none, all;

    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              POSIX_SPAWN_SETPGROUP);
    posix_spawn_file_actions_init(&files);

    int error = posix_spawn_file_actions_addopen(&files, 0, "/dev/null", O_RDONLY, 0);

    if (!error)
        error =
            posix_spawn_file_actions_addopen(&files, 1, log, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (!error)
        error = posix_spawn_file_actions_adddup2(&files, 1, 2);
    if (!error)
        error = posix_spawn_file_actions_addclosefrom_np(&files, 3);
    if (!error)
        error = posix_spawnp(child, arguments[0], &files, &attributes, arguments, variables);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return error;
}

static cairn_status complain(const char *compiler, const char *log)
{
    FILE *file = fopen(log, "re");
    char line[256] = "";

    if (file && fgets(line, sizeof line, file))
        line[strcspn(line, "\n")] = '\0';
    if (file)
        fclose(file);
    return cm_fail(CAIRN_SYSTEM, "the compiler '%s' failed%s%s", compiler, *line ? ": " : "", line);
}

/* A host that ignores SIGCHLD, or waits for any child, leaves no status. Then the files decide. */
static cairn_status await(pid_t child, const char *compiler, const char *library, const char *log)
{
    cm_time deadline = cm_now() + COD_COMPILER_TIME;
    int status = 0;

    while (waitpid(child, &status, WNOHANG) == 0) {
        if (cm_now() > deadline) {
            kill(-child, SIGKILL);
            waitpid(child, NULL, 0);
            return cm_fail(CAIRN_TIMED_OUT, "the compiler '%s' took more than %g s", compiler,
                           cm_seconds(COD_COMPILER_TIME));
        }
        nanosleep(&(struct timespec){.tv_nsec = 2 * CM_MILLISECOND}, NULL);
    }
    return status == 0 && access(library, R_OK) == 0 ? CAIRN_OK : complain(compiler, log);
}

cairn_status cod_run_compiler(const char *compiler, const char *source, const char *library,
                              const char *log)
{
    const char *arguments[] = {compiler,     "-shared", "-fPIC", "-pipe", "-w",  FOR_SPEED,
                               FOR_SAMENESS, "-o",      library, source,  "-lm", NULL};
    environment variables = {0};
    cairn_status status = copy_environment(&variables);
    pid_t child = 0;

    if (status == CAIRN_OK && (errno = spawn((char **)arguments, variables.at, log, &child)))
        status = cm_fail_errno("cannot run the compiler '%s'", compiler);
    free(variables.at);
    return status == CAIRN_OK ? await(child, compiler, library, log) : status;
}
