/* `cairn record` and `cairn replay`. */
#include "channels.h"
#include "command.h"
#include "relay.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>

static const char record_help[] =
    "usage: cairn record [--steps N] CHANNEL RECORDING\n"
    "\n"
    "Subscribes to CHANNEL and keeps its steps, under their own numbers, as the channel "
    "RECORDING,\n"
    "which any subscriber can read any number of times. It ends with CHANNEL, or at Ctrl-C.\n"
    "Blocks keep their order, but all are from rank 0.\n"
    "\n"
    "  --steps N  stop after N steps\n";

static const char replay_help[] =
    "usage: cairn replay [--rate R] [--steps N] RECORDING CHANNEL\n"
    "\n"
    "Publishes the steps of RECORDING, or of any log, live as CHANNEL, under their own numbers.\n"
    "It consumes nothing. Blocks keep their order, but all are from rank 0.\n"
    "\n"
    "  --rate R   publish R steps a second, such as 25 or 0.5, and not as fast as it can\n"
    "  --steps N  stop after N steps\n";

static uint64_t parse_steps(const char *command, const char *text)
{
    char *rest;

    errno = 0;

    uint64_t steps = strtoull(text, &rest, 10);

    if (!isdigit((unsigned char)text[0]) || *rest || errno || steps == 0)
        wrong_call(command, "--steps takes a whole number above 0, not \"%s\"", text);
    return steps;
}

static double parse_rate(const char *command, const char *text)
{
    char *rest;
    double rate = strtod(text, &rest);

    if (*rest || !isnormal(rate) || rate < 0)
        wrong_call(command, "--rate takes a number above 0, of steps a second, not \"%s\"", text);
    return rate;
}

static int run(int argc, char **argv, const struct option *options, const char *help, relay job)
{
    const char *steps = NULL, *rate = NULL;

    for (int option; (option = next_option(argc, argv, options, help)) != -1;)
        take_once(option == 'r' ? &rate : &steps, argv[0], option == 'r' ? "rate" : "steps");
    if (argc - optind != 2)
        wrong_call(argv[0], "name the channel to read, and the one to write");
    job.most = steps ? parse_steps(argv[0], steps) : UINT64_MAX;
    job.rate = rate ? parse_rate(argv[0], rate) : 0;
    if (is_remote(argv[optind + 1]))
        wrong_call(argv[0], "%s is at another site, and a key only reads; write to a path",
                   argv[optind + 1]);

    char *from = channel_named(argv[optind]);

    job.from = from;
    job.to = argv[optind + 1];

    int result = relay_steps(&job);

    free(from);
    return result;
}

int record_command(int argc, char **argv)
{
    static const struct option options[] = {{"steps", required_argument, NULL, 's'}, LAST_OPTIONS};

    return run(argc, argv, options, record_help,
               (relay){.from_settings = "control=off", .to_settings = "keep=on"});
}

int replay_command(int argc, char **argv)
{
    static const struct option options[] = {{"rate", required_argument, NULL, 'r'},
                                            {"steps", required_argument, NULL, 's'},
                                            LAST_OPTIONS};

    return run(argc, argv, options, replay_help,
               (relay){.from_settings = "look=on control=off", .to_settings = ""});
}
