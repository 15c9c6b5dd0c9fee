/* For tests that run the `cairn` command. Each runs in an empty directory of its own. */
#ifndef TEST_TOOLS_SUPPORT_H
#define TEST_TOOLS_SUPPORT_H

#include <cairn/channel.h>

#include <jansson.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define UNUSED __attribute__((unused))

int enter_scratch(void **state);
int leave_scratch(void **state);
#define TEST(function) cmocka_unit_test_setup_teardown(function, enter_scratch, leave_scratch)

void assert_ok(cairn_status status);
void assert_contains(const char *text, const char *part);

#define WRITE(path, text) write_file(path, text, sizeof(text) - 1)
void write_file(const char *path, const char *text, size_t size);
/* What a command wrote to a file, which has no control character but newlines. The caller frees it.
 */
char *read_output(const char *path);
const char *cairn_program(void);

/* What the last command wrote. */
extern char *out, *err;

/* Runs the command, which must exit with `status` and write no control character but newlines. */
#define CAIRN(status, ...) run_cairn(status, "stdout", (const char *[]){"cairn", __VA_ARGS__, NULL})
void run_cairn(int status, const char *stdout_path, const char **arguments);

/* The last command's output, parsed, and valid until the next command. */
json_t *out_json(void);
/* What is at a path such as "0/variables/2/name" in out_json. */
json_t *out_at(const char *path);
/* In `expected`, ' stands for ". */
void assert_json(const char *path, const char *expected);

/* Step N has the value "n", which is N, and the array "a", which is {N, N + 1, N + 2}. */
cairn_publisher *publish_steps(const char *name, const char *settings, int steps);
/* Reads a channel to its end, and returns the number of steps. */
int read_steps(cairn_subscriber *in);

void leave_unread_log(const char *name, int steps);
void leave_read_log(const char *name, int steps);
/* Kills a publisher. With no steps it leaves only a contact record. */
void leave_crash(const char *name, int steps);

#endif
