#include "test/tools/jobs.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_JOBS = 8,
    DEADLINE = 30
};

static job jobs[MOST_JOBS];
static size_t job_count;
static char *last_text;
static cairn_report *last_report;

int leave_jobs(void **state)
{
    for (job *j = jobs; j < jobs + job_count; j++) {
        end_input(j);
        if (j->pid > 0) {
            kill(-j->pid, SIGKILL);
            waitpid(j->pid, NULL, 0);
            print_message("%s", text_in(j->err));
        }
    }
    job_count = 0;
    return leave_scratch(state);
}

job *start_job(int terminal, const char **arguments)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    int ends[2];

    assert_true(job_count < MOST_JOBS);
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);

    job *j = &jobs[job_count++];

    *j = (job){.input = ends[1]};
    snprintf(j->out, sizeof j->out, "job%d.out", (char)job_count);
    snprintf(j->err, sizeof j->err, "job%d.err", (char)job_count);
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, terminal >= 0 ? terminal : ends[0], 0);
    posix_spawn_file_actions_addopen(&files, 1, j->out, O_WRONLY | O_CREAT | O_APPEND, 0600);
    posix_spawn_file_actions_addopen(&files, 2, j->err, O_WRONLY | O_CREAT | O_APPEND, 0600);
    if (terminal >= 0)
        posix_spawn_file_actions_adddup2(&files, terminal, 1);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    assert_int_equal(
        posix_spawn(&j->pid, cairn_program(), &files, &attributes, (char **)arguments, environ), 0);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    close(ends[0]);
    return j;
}

void feed(job *j, int first, int last)
{
    for (int n = first; n <= last; n++)
        assert_true(dprintf(j->input, "{\"n\": %d}\n", n) > 0);
}

void end_input(job *j)
{
    if (j->input >= 0)
        close(j->input);
    j->input = -1;
}

void finish(job *j, int status)
{
    int ending = 0;

    AWAIT(waitpid(j->pid, &ending, WNOHANG) == j->pid);
    j->pid = 0;
    if ((WIFEXITED(ending) ? WEXITSTATUS(ending) : -WTERMSIG(ending)) != status ||
        has_text(j->err, "Sanitizer") || has_text(j->err, "runtime error"))
        fail_msg("wanted %d, got wait status %#x and:\n%s", status, ending, text_in(j->err));
}

const char *text_in(const char *path)
{
    free(last_text);
    return last_text = read_output(path);
}

bool has_text(const char *path, const char *part)
{
    return strstr(text_in(path), part);
}

void assert_numbers(const char *path, int first, int last, int stride)
{
    const char *at = text_in(path);

    for (int n = first; n <= last; n += stride) {
        char *end;

        if (strncmp(at, "{\"n\":", 5) != 0 || strtol(at + 5, &end, 10) != n ||
            strncmp(end, "}\n", 2) != 0) {
            fail_msg("wanted %d, and not: %.40s", n, at);
            return;
        }
        at = end + 2;
    }
    assert_string_equal(at, "");
}

void await_pause(time_t start, const char *condition)
{
    if (time(NULL) - start > DEADLINE)
        fail_msg("still not so after %d s: %s", DEADLINE, condition);
    nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
}

void write_chain(const char *nodes)
{
    FILE *file = fopen(CHAIN, "w");

    assert_non_null(file);
    fprintf(file,
            "types: struct item { int n; };\n"
            "nodes: [%s]\n"
            "stones:\n"
            "  in: {read_json: '-', output: item, node: a}\n"
            "  pick: {filter: 'param int step = 1; return input.n %% step == 0;', node: b}\n"
            "  out: {write_json: " OUTPUT ", node: c}\n"
            "links:\n"
            "  - in -> pick -> out\n",
            nodes);
    assert_int_equal(fclose(file), 0);
}

static const cairn_report *report_now(void)
{
    static const cairn_report none;

    cairn_report_free(last_report);
    last_report = NULL;
    return cairn_report_overlay(CHAIN, &last_report, 1) == CAIRN_OK ? last_report : &none;
}

cairn_node_report node_now(const char *name)
{
    const cairn_report *report = report_now();

    for (size_t i = 0; i < report->node_count; i++) {
        if (strcmp(report->nodes[i].name, name) == 0)
            return report->nodes[i];
    }
    return (cairn_node_report){0};
}

cairn_stone_report stone_now(const char *name)
{
    const cairn_report *report = report_now();

    for (size_t i = 0; i < report->stone_count; i++) {
        if (strcmp(report->stones[i].name, name) == 0)
            return report->stones[i];
    }
    return (cairn_stone_report){0};
}

bool is_running(const char *node)
{
    return node_now(node).state == CAIRN_NODE_RUNNING;
}

job *await_nodes(job *j, const char *letters)
{
    for (; *letters; letters++)
        AWAIT(is_running((char[]){*letters, '\0'}));
    return j;
}

void feed_filter(job *j, int first, int last)
{
    feed(j, first, last);
    AWAIT(stone_now("pick").events_in == (uint64_t)last);
}
