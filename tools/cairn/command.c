#include "command.h"

#include "text.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void wrong_call(const char *command, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *problem = format_list(format, args);
    va_end(args);
    complain("%s; see \"cairn %s%s--help\"", problem, command ? command : "", command ? " " : "");
    free(problem);
    exit(EXIT_WRONG_CALL);
}

int next_option(int argc, char **argv, const struct option *options, const char *help)
{
    int before = optind, option = getopt_long(argc, argv, ":h", options, NULL);

    if (option == 'h') {
        fputs(help, stdout);
        exit(finish_output(EXIT_SUCCESS));
    }
    if (option == ':')
        wrong_call(argv[0], "%s needs a value", argv[optind - 1]);
    if (option == '?' && optopt && (optind == before || argv[optind - 1][1] != '-'))
        wrong_call(argv[0], "%s has no option -%c", argv[0], optopt);
    if (option == '?')
        wrong_call(argv[0], "%s has no option %s", argv[0], argv[optind - 1]);
    return option;
}

void take_once(const char **value, const char *command, const char *option)
{
    if (*value)
        wrong_call(command, "--%s may be given once", option);
    *value = optarg;
}

uint64_t take_count(const char *command, const char *option, uint64_t most)
{
    char *rest;

    errno = 0;

    uint64_t count = strtoull(optarg, &rest, 10);

    if (!isdigit((unsigned char)optarg[0]) || *rest || errno || count > most)
        wrong_call(command, "--%s takes a whole number, not \"%s\"", option, optarg);
    return count;
}
