#include "channels.h"
#include "command.h"
#include "text.h"

#include <inttypes.h>
#include <stdlib.h>

static const char help[] =
    "usage: cairn clean [--force] [--json] [DIRECTORY | CHANNEL]...\n"
    "\n"
    "Removes stale contact records, and logs that have been read, by default in the current\n"
    "directory. It says what it removed and what it kept. A live channel is always kept.\n"
    "\n"
    "  --force  also remove logs whose steps nobody has read, kept ones, and damaged ones\n"
    "  --json   report in JSON\n";

typedef struct cleaning {
    bool force;
    json_t *outcomes;
} cleaning;

static json_t *why_removed(const cairn_channel_info *info)
{
    if (!info)
        return json_string("a log or contact record that could not be read");
    if (info->state == CAIRN_CHANNEL_STALE)
        return json_string("the contact record of a run that did not close");
    json_t *size = size_text(info->log_bytes);
    json_t *why = string_of("%s log of %s",
                            info->state == CAIRN_CHANNEL_READ      ? "a read"
                            : info->state == CAIRN_CHANNEL_KEPT    ? "a kept"
                            : info->state == CAIRN_CHANNEL_CRASHED ? "a crashed run's"
                                                                   : "an unread",
                            json_string_value(size));

    json_decref(size);
    return why;
}

static json_t *why_kept(const cairn_channel_info *info)
{
    if (info->state == CAIRN_CHANNEL_LIVE || info->state == CAIRN_CHANNEL_UNREACHABLE)
        return string_of("its publisher is running, as process %" PRId64 " on %s", info->pid,
                         info->host);
    if (info->state == CAIRN_CHANNEL_CRASHED)
        return json_string("its log has the steps of a run that did not close; --force removes it");
    if (info->state == CAIRN_CHANNEL_UNREAD)
        return json_string("its log has steps that nobody has read; --force removes it");
    if (info->state == CAIRN_CHANNEL_KEPT)
        return json_string("its log was made with keep=on; --force removes it");
    return string_of("%s", cairn_last_error());
}

static int clean_one(const char *name, const cairn_channel_info *info, void *arg)
{
    cleaning *job = arg;
    cairn_status status = cairn_channel_clean(name, job->force);

    if (status != CAIRN_OK && (status != CAIRN_IN_USE || !info))
        return complain("kept %s: %s", name, cairn_last_error());
    json_t *why = status == CAIRN_OK ? why_removed(info) : why_kept(info);

    json_array_append_new(job->outcomes,
                          json_pack("{so ss sb so}", "name", string_of("%s", name), "state",
                                    info ? state_name(info->state) : "damaged", "removed",
                                    status == CAIRN_OK, "why", why));
    return EXIT_SUCCESS;
}

static void print_outcomes(json_t *outcomes)
{
    json_t *outcome;
    size_t i;

    json_array_foreach (outcomes, i, outcome)
        print_line("%s %s: %s",
                   json_is_true(json_object_get(outcome, "removed")) ? "removed" : "kept",
                   json_string_value(json_object_get(outcome, "name")),
                   json_string_value(json_object_get(outcome, "why")));
    json_decref(outcomes);
}

int clean_command(int argc, char **argv)
{
    static const struct option options[] = {
        {"force", no_argument, NULL, 'f'}, {"json", no_argument, NULL, 'j'}, LAST_OPTIONS};
    cleaning job = {0};
    bool json = false;

    for (int option; (option = next_option(argc, argv, options, help)) != -1;)
        *(option == 'j' ? &json : &job.force) = true;

    job.outcomes = json_array();
    int status = for_each_channel(argc - optind, argv + optind, clean_one, &job);

    if (!json && status == EXIT_SUCCESS && json_array_size(job.outcomes) == 0)
        print_line("nothing to clean");
    if (json)
        print_json(job.outcomes, JSON_INDENT(2));
    else
        print_outcomes(job.outcomes);
    return status;
}
