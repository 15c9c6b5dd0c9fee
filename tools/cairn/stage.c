/* `cairn stage`. */
#include "channels.h"
#include "command.h"
#include "overlays.h"
#include "run/ranks.h"
#include "text.h"

#include <cairn/stage.h>

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char help[] =
    "usage: cairn stage [OPTION]... CHANNEL OUTPUT [CHANNEL OUTPUT]...\n"
    "\n"
    "Drains each CHANNEL's publisher, by reads that it schedules, and keeps the steps as the "
    "channel\n"
    "OUTPUT, which can be read live or later. Under mpirun or srun, the processes share the\n"
    "publisher's ranks. If it is killed, the same command goes on with no step lost.\n"
    "\n"
    "  --live           keep only the steps that OUTPUT's subscribers have yet to read\n"
    "  --snapshots      OUTPUT is a folder, for a plain file and an index of each step\n"
    "  --budget SIZE    memory for each process, such as 2GiB; by default 256MiB\n"
    "  --json           report as JSON\n"
    "\n"
    "It reads as fast as it can, unless schedulers are stacked. A publisher that is waiting for\n"
    "room is drained first, whatever they say.\n"
    "\n"
    "  --phase-aware    read only while the simulation computes, as its hints tell\n"
    "  --in-order       read the ranks in order, so that a snapshot needs no seeks\n"
    "  --order-by NAME  the same, by where each rank's block of NAME starts, or its first number\n"
    "  --reads N        have at most N reads on their way, in each process\n"
    "  --rate RATE      read at most so many bytes a second, such as 50MB, in each process\n"
    "  --priority LIST  a number for each CHANNEL, such as 1,0; a greater one is read first\n";

typedef struct call {
    cairn_staging staging;
    const char *budget, *rate, *priorities;
    bool live, snapshots, json;
} call;

static double parse_rate(const char *command, const char *text)
{
    static const struct {
        const char *name;
        double scale;
    } units[] = {{"", 1},         {"B", 1},        {"kB", 1e3},    {"MB", 1e6},
                 {"GB", 1e9},     {"K", 0x1p10},   {"M", 0x1p20},  {"G", 0x1p30},
                 {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}};
    char *rest;
    double rate = strtod(text, &rest);
    size_t length = strcspn(rest += strspn(rest, " "), "/");

    for (size_t i = 0; i < COUNT(units) && isnormal(rate) && rate > 0; i++) {
        if (strlen(units[i].name) == length && strncasecmp(rest, units[i].name, length) == 0 &&
            (!rest[length] || strcmp(rest + length, "/s") == 0))
            return rate * units[i].scale;
    }
    wrong_call(command, "--rate takes bytes a second, such as 50MB, not \"%s\"", text);
}

static void parse_priorities(const char *command, const char *text, const cairn_staging *staging)
{
    const char *at = text;

    for (size_t i = 0; i < staging->channel_count; i++) {
        char *rest;
        long priority = strtol(at, &rest, 10);

        if (rest == at || labs(priority) > INT32_MAX ||
            *rest != (i + 1 < staging->channel_count ? ',' : '\0'))
            wrong_call(command,
                       "--priority takes a whole number for each of the %zu channels, not \"%s\"",
                       staging->channel_count, text);
        staging->channels[i].priority = (int)priority;
        at = rest + 1;
    }
}

static void read_options(int argc, char **argv, call *self)
{
    static const struct option options[] = {{"live", no_argument, NULL, 'l'},
                                            {"snapshots", no_argument, NULL, 's'},
                                            {"budget", required_argument, NULL, 'b'},
                                            {"json", no_argument, NULL, 'j'},
                                            {"phase-aware", no_argument, NULL, 'p'},
                                            {"in-order", no_argument, NULL, 'i'},
                                            {"order-by", required_argument, NULL, 'o'},
                                            {"reads", required_argument, NULL, 'n'},
                                            {"rate", required_argument, NULL, 'r'},
                                            {"priority", required_argument, NULL, 'y'},
                                            LAST_OPTIONS};
    cairn_staging *staging = &self->staging;

    for (int option; (option = next_option(argc, argv, options, help)) != -1;) {
        self->live |= option == 'l';
        self->snapshots |= option == 's';
        self->json |= option == 'j';
        staging->phase_aware |= option == 'p';
        staging->in_order |= option == 'i';
        if (option == 'b')
            take_once(&self->budget, argv[0], "budget");
        else if (option == 'o')
            take_once(&staging->order_by, argv[0], "order-by");
        else if (option == 'r')
            take_once(&self->rate, argv[0], "rate");
        else if (option == 'y')
            take_once(&self->priorities, argv[0], "priority");
        else if (option == 'n' && !(staging->most_reads = take_count(argv[0], "reads", INT32_MAX)))
            wrong_call(argv[0], "--reads takes a number above 0");
    }
    if (self->live && self->snapshots)
        wrong_call(argv[0], "OUTPUT is either --live or --snapshots");
    if (argc == optind || (argc - optind) % 2)
        wrong_call(argv[0], "name each channel to drain, and its output");
    if (self->budget && strpbrk(self->budget, "\",;="))
        wrong_call(argv[0], "--budget takes a size, such as 2GiB, not \"%s\"", self->budget);
    staging->most_rate = self->rate ? parse_rate(argv[0], self->rate) : 0;
}

static void report(const call *self, const cairn_staged_channel *done)
{
    char *rank = self->staging.size > 1 ? format_text("rank %d, ", self->staging.rank)
                                        : format_text("%s", "");

    if (self->json)
        print_json(json_pack("{so so si so so so so so so}", "channel", string_of("%s", done->from),
                             "output", string_of("%s", done->to), "rank", self->staging.rank,
                             "first_step", count_of(done->first_step), "steps",
                             count_of(done->steps), "bytes", count_of(done->bytes), "reads",
                             count_of(done->reads), "urgent_reads", count_of(done->urgent_reads),
                             "seeks", count_of(done->seeks)),
                   0);
    else if (done->steps == 0)
        print_line("%s: %sno steps", done->to, rank);
    else
        print_line("%s: %ssteps %" PRIu64 " to %" PRIu64 ", %" PRIu64 " bytes", done->to, rank,
                   done->first_step, done->first_step + done->steps - 1, done->bytes);
    free(rank);
}

int stage_command(int argc, char **argv)
{
    job_place place = find_place_in_job();
    call self = {.staging = {.rank = (int)place.rank, .size = (int)place.size}};
    cairn_staging *staging = &self.staging;

    read_options(argc, argv, &self);
    staging->channel_count = (size_t)(argc - optind) / 2;
    staging->channels = reallocate(NULL, staging->channel_count, sizeof *staging->channels);
    for (size_t i = 0; i < staging->channel_count; i++) {
        char **names = argv + optind + 2 * i;

        staging->channels[i] = (cairn_staged_channel){channel_named(names[0]), names[1],
                                                      .output = self.snapshots ? CAIRN_SNAPSHOTS
                                                                : self.live    ? CAIRN_LIVE_CHANNEL
                                                                            : CAIRN_KEPT_CHANNEL};
    }
    if (self.priorities)
        parse_priorities(argv[0], self.priorities, staging);

    char *settings = self.budget ? format_text("budget=%s", self.budget) : NULL;
    bool takes_part = place.rank < place.size;
    int result = !takes_part || cairn_stage(staging, settings) == CAIRN_OK
                     ? EXIT_SUCCESS
                     : complain_of_library(NULL);

    for (size_t i = 0; i < staging->channel_count; i++) {
        if (takes_part && (result == EXIT_SUCCESS || staging->channels[i].steps))
            report(&self, &staging->channels[i]);
        free((char *)staging->channels[i].from);
    }
    free(staging->channels);
    free(settings);
    return result;
}
