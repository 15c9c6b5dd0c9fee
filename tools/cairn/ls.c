#include "channels.h"
#include "command.h"
#include "text.h"

#include <inttypes.h>
#include <stdlib.h>

static const char help[] =
    "usage: cairn ls [--json] [DIRECTORY | CHANNEL]...\n"
    "\n"
    "Lists channels, by default those in the current directory. It consumes nothing.\n"
    "\n"
    "  --json  report in JSON\n"
    "\n"
    "States:\n"
    "  live         its publisher is running\n"
    "  unreachable  its publisher is running, but did not answer\n"
    "  unread       the log of a finished run, which nobody has read to its end\n"
    "  read         the log of a finished run, which has been read\n"
    "  kept         the log of a finished run with keep=on, to be read any number of times\n"
    "  crashed      the log of a run that did not close\n"
    "  stale        only the contact record of a run that did not close\n";

typedef struct listing {
    bool json;
    json_t *found;
} listing;

static void add_object(const char *name, const cairn_channel_info *info, json_t *list)
{
    json_t *channel = json_object();

    json_object_set_new(channel, "name", string_of("%s", name));
    json_object_set_new(channel, "state", json_string(state_name(info->state)));
    json_object_set_new(channel, "run", string_of("%s", info->run));
    json_object_set_new(channel, "host", string_of("%s", info->host));
    json_object_set_new(channel, "pid", json_integer(info->pid));
    json_object_set_new(channel, "started", json_integer(info->started));
    json_object_set_new(channel, "ranks", json_integer(info->ranks));
    json_object_set_new(channel, "subscribers", json_integer(info->subscribers));
    json_object_set_new(channel, "first_step", count_of(info->first_step));
    json_object_set_new(channel, "end_step", count_of(info->end_step));
    json_object_set_new(channel, "log_bytes", count_of(info->log_bytes));
    json_array_append_new(list, channel);
}

static json_t *steps_text(const cairn_channel_info *info)
{
    if (info->first_step >= info->end_step)
        return json_string("-");
    return string_of("%" PRIu64 "-%" PRIu64, info->first_step, info->end_step - 1);
}

static void add_row(const char *name, const cairn_channel_info *info, json_t *rows)
{
    if (json_array_size(rows) == 0)
        json_array_append_new(rows,
                              json_pack("[sssssssss]", "CHANNEL", "STATE", "STEPS", "LOG", "RANKS",
                                        "SUBSCRIBERS", "STARTED", "PUBLISHER", "RUN"));
    json_array_append_new(
        rows,
        json_pack("[osooooooo]", string_of("%s", name), state_name(info->state), steps_text(info),
                  size_text(info->log_bytes), string_of("%d", info->ranks),
                  string_of("%d", info->subscribers), time_text(info->started),
                  string_of("%s:%" PRId64, info->host, info->pid), string_of("%s", info->run)));
}

static int add_channel(const char *name, const cairn_channel_info *info, void *arg)
{
    listing *all = arg;

    if (!info)
        return complain("%s", cairn_last_error());
    (all->json ? add_object : add_row)(name, info, all->found);
    return EXIT_SUCCESS;
}

int ls_command(int argc, char **argv)
{
    static const struct option options[] = {{"json", no_argument, NULL, 'j'}, LAST_OPTIONS};
    listing all = {0};

    while (next_option(argc, argv, options, help) != -1)
        all.json = true;

    all.found = json_array();
    int status = for_each_channel(argc - optind, argv + optind, add_channel, &all);

    if (all.json)
        print_json(all.found, JSON_INDENT(2));
    else
        print_table("", all.found);
    return status;
}
