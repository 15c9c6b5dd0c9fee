#include "flexpath/adios1/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MESSAGE_SIZE = 2048
};

/* ADIOS's levels of verbosity */
enum {
    QUIET,
    ERRORS,
    WARNINGS
};

int adios_errno;
static char message[MESSAGE_SIZE];
static long verbosity = WARNINGS;

static const char *place_file;
static int place_line;

void a1_set_place(const char *file, int line)
{
    place_file = file;
    place_line = line;
}

static void compose(char text[MESSAGE_SIZE], const char *format, va_list arguments)
{
    int lead =
        place_file ? snprintf(text, MESSAGE_SIZE, "%.1024s:%d: ", place_file, place_line) : 0;

    vsnprintf(text + lead, MESSAGE_SIZE - (size_t)lead, format, arguments);
}

static void say(int level, const char *text)
{
    if (level <= verbosity)
        fprintf(stderr, "cairn-adios: %s\n", text);
}

/* The arguments may include the last message. */
static void record(int code, const char *format, va_list arguments)
{
    char text[MESSAGE_SIZE];

    compose(text, format, arguments);
    memcpy(message, text, strlen(text) + 1);
    adios_errno = code;
}

int a1_fail(int code, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    record(code, format, arguments);
    va_end(arguments);
    say(ERRORS, message);
    return code;
}

int a1_fail_quietly(int code, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    record(code, format, arguments);
    va_end(arguments);
    return code;
}

int a1_fail_cairn(int code, const char *what)
{
    return a1_fail(code, "%s: %s", what, cairn_last_error());
}

int a1_unsupported(const char *call)
{
    return a1_fail(err_operation_not_supported, "%s is not supported on Cairn", call);
}

void a1_warn(const char *format, ...)
{
    char text[MESSAGE_SIZE];
    va_list arguments;

    va_start(arguments, format);
    compose(text, format, arguments);
    va_end(arguments);
    say(WARNINGS, text);
}

bool a1_take_message_parameter(const char *name, const char *value)
{
    if (strcasecmp(name, "verbose") == 0)
        verbosity =
            value && value[0] >= '0' && value[0] <= '9' ? strtol(value, NULL, 10) : WARNINGS;
    else if (strcasecmp(name, "quiet") == 0)
        verbosity = QUIET;
    else
        return strcasecmp(name, "logfile") == 0 || strcasecmp(name, "abort_on_error") == 0;
    return true;
}

const char *adios_errmsg(void)
{
    return message;
}

const char *adios_get_last_errmsg(void)
{
    return message;
}

void adios_clear_error(void)
{
    adios_errno = err_no_error;
    message[0] = '\0';
}

void adios_error(enum ADIOS_ERRCODES code, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    record(code, format, arguments);
    va_end(arguments);
    say(ERRORS, message);
}

void adios_error_at_line(enum ADIOS_ERRCODES code, const char *file, unsigned int line,
                         const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    record(code, format, arguments);
    va_end(arguments);
    a1_fail(code, "%s:%u: %s", file, line, message);
}
