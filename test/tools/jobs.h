/* For tests that leave `cairn run` going while they work. Each job leads a process group. */
#ifndef TEST_TOOLS_JOBS_H
#define TEST_TOOLS_JOBS_H

#include "test/tools/support.h"

#include <cairn/overlay.h>

#include <signal.h>
#include <time.h>

/* It kills the jobs that a failed test has left. */
int leave_jobs(void **state);
#define JOB_TEST(function) cmocka_unit_test_setup_teardown(function, enter_scratch, leave_jobs)

typedef struct job {
    pid_t pid;
    int input; /* the pipe to its stdin */
    char out[16], err[16];
} job;

/* `terminal`, unless it is -1, is its stdin and stdout. "cairn" is the command under test. */
job *start_job(int terminal, const char **arguments);
#define START(...) start_job(-1, (const char *[]){"cairn", __VA_ARGS__, NULL})
/* Gives it the lines {"n": FIRST} to {"n": LAST}. */
void feed(job *j, int first, int last);
void end_input(job *j);
/* Waits for it to exit with `status` or, if that is negative, to be killed by that signal. */
void finish(job *j, int status);

/* What a file holds, or "" if there is none, until the next call. */
const char *text_in(const char *path);
bool has_text(const char *path, const char *part);
/* The file has a line for each of these numbers, and no other. */
void assert_numbers(const char *path, int first, int last, int stride);

void await_pause(time_t start, const char *condition);
#define AWAIT(condition)                                                                           \
    for (time_t await_start = time(NULL); !(condition);)                                           \
    await_pause(await_start, #condition)

/* The overlay in this file passes stdin from node "a", through the filter "pick" on "b", to the
 * file OUTPUT on "c". The filter keeps the multiples of its parameter "step", which is 1. */
#define CHAIN "chain.yaml"
#define OUTPUT "out.jsonl"
void write_chain(const char *nodes);
/* Writes it with those three nodes, starts it with these arguments, and waits until they run. */
#define START_CHAIN(...) (write_chain("a, b, c"), await_nodes(START("run", __VA_ARGS__), "abc"))
job *await_nodes(job *j, const char *letters);

/* These ask CHAIN. They give zeros if it is not running, and texts until the next call. */
cairn_node_report node_now(const char *name);
cairn_stone_report stone_now(const char *name);
bool is_running(const char *node);
/* Feeds it, and waits until the filter has taken `last` events in all. */
void feed_filter(job *j, int first, int last);

#endif
