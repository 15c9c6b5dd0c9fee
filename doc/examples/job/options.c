#include "options.h"

#include "job.h"

#include <getopt.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    HELP_COLUMN = 15,
    FIRST_CODE = 256, /* past the characters that getopt_long returns */
};

static void set_option(const job_option *option, const char *text)
{
    int most = option->most ? option->most : INT_MAX;
    char *end;

    if (option->text) {
        *option->text = text;
    } else if (option->count) {
        long value = strtol(text, &end, 10);

        if (*end || value < 1 || value > most)
            job_fail(2, "--%s takes a whole number from 1 to %d, not \"%s\"", option->name, most,
                     text);
        *option->count = (int)value;
    } else {
        *option->distance = strtod(text, &end);
        if (*end || !isfinite(*option->distance) || *option->distance <= 0)
            job_fail(2, "--%s takes a distance above 0, not \"%s\"", option->name, text);
    }
}

static _Noreturn void show_help(const job_usage *usage)
{
    job_print("usage: %s\n\n%s\n", usage->call, usage->purpose);
    for (const job_option *option = usage->options; option->name; option++)
        job_print("  --%s %-*s %s", option->name, HELP_COLUMN - (int)strlen(option->name),
                  option->value, option->help);
    job_exit(0);
}

int parse_options(int argc, char **argv, const job_usage *usage)
{
    int count = 0;

    while (usage->options[count].name)
        count++;
    struct option *known = allocate((size_t)count + 2, sizeof *known);

    for (int i = 0; i < count; i++)
        known[i] = (struct option){usage->options[i].name, required_argument, NULL, FIRST_CODE + i};
    known[count] = (struct option){"help", no_argument, NULL, 'h'};
    for (int code; (code = getopt_long(argc, argv, "+", known, NULL)) != -1;) {
        if (code == 'h')
            show_help(usage);
        if (code < FIRST_CODE)
            job_fail(2, "--help lists the options");
        set_option(&usage->options[code - FIRST_CODE], optarg);
    }
    free(known);

    if (usage->operand && optind == argc)
        job_fail(2, "name %s; --help says more", usage->operand);
    if (!usage->operand && optind < argc)
        job_fail(2, "\"%s\" is no option; --help lists them", argv[optind]);
    return optind;
}
