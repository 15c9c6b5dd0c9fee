/* What a subcommand of `cairn` is, and how it reads its options. */
#ifndef TOOL_COMMAND_H
#define TOOL_COMMAND_H

#include <getopt.h>
#include <stdint.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* With EXIT_SUCCESS and EXIT_FAILURE, the command's exit statuses. */
enum {
    EXIT_WRONG_CALL = 2
};

/* Each takes its own name as argv[0], and returns the exit status. */
int check_command(int argc, char **argv);
int clean_command(int argc, char **argv);
int deploy_command(int argc, char **argv);
int dump_command(int argc, char **argv);
int evict_command(int argc, char **argv);
int gateway_command(int argc, char **argv);
int graph_command(int argc, char **argv);
int info_command(int argc, char **argv);
int key_command(int argc, char **argv);
int ls_command(int argc, char **argv);
int record_command(int argc, char **argv);
int replay_command(int argc, char **argv);
int run_command(int argc, char **argv);
int stage_command(int argc, char **argv);
int top_command(int argc, char **argv);
int topic_command(int argc, char **argv);

/* Every list of options ends with this. */
#define LAST_OPTIONS                                                                               \
    {"help", no_argument, NULL, 'h'},                                                              \
    {                                                                                              \
        0                                                                                          \
    }

/* Returns the next option's `val`, or -1 after the last, when the operands start at `optind`.
 * It exits after printing `help` for --help, and after saying what is wrong with a bad option. */
int next_option(int argc, char **argv, const struct option *options, const char *help);

/* Keeps the value of the option just read, which may be given only once. */
void take_once(const char **value, const char *command, const char *option);

/* Gives the value of the option just read, which must be a whole number. */
uint64_t take_count(const char *command, const char *option, uint64_t most);

/* Says what is wrong with a call of `command`, which may be NULL, and exits. */
_Noreturn void wrong_call(const char *command, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
