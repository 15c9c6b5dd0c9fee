#include "channels.h"
#include "command.h"
#include "text.h"

#include <cairn/monitor.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "usage: cairn evict [--reason TEXT] CHANNEL SUBSCRIBER\n"
    "\n"
    "Sends a subscriber of a live channel away, so that the publisher keeps nothing more for it.\n"
    "SUBSCRIBER is an id from \"cairn top CHANNEL\", or a subscription's name, which stands for "
    "all\n"
    "its workers. A subscription that is left with nobody loses its place.\n"
    "\n"
    "  --reason TEXT  is added to the subscriber's error\n";

static bool has_id(const cairn_subscriber_status *status, const char *text)
{
    char id[24];

    snprintf(id, sizeof id, "%" PRIu64, status->id);
    return strcmp(id, text) == 0;
}

static int evict_matching(const char *name, const cairn_channel_report *report, const char *who,
                          const char *reason)
{
    const cairn_subscriber_status *all = report->subscribers;
    size_t evicted = 0;
    bool by_id = false;

    for (size_t i = 0; i < report->subscriber_count; i++)
        by_id |= has_id(&all[i], who);
    for (size_t i = 0; i < report->subscriber_count; i++) {
        if (by_id ? !has_id(&all[i], who) : !*who || strcmp(all[i].subscription, who) != 0)
            continue;
        if (cairn_channel_evict(name, all[i].id, reason) != CAIRN_OK)
            return complain("%s", cairn_last_error());
        print_line("evicted subscriber %" PRIu64 " (%s)", all[i].id,
                   *all[i].peer ? all[i].peer : "which was away");
        evicted++;
    }
    if (evicted == 0)
        return complain(
            "channel \"%s\" has no subscriber \"%s\"; \"cairn top\" lists those that it has", name,
            who);
    return EXIT_SUCCESS;
}

int evict_command(int argc, char **argv)
{
    static const struct option options[] = {{"reason", required_argument, NULL, 'r'}, LAST_OPTIONS};
    cairn_channel_report *report;
    const char *reason = NULL;

    while (next_option(argc, argv, options, help) != -1)
        take_once(&reason, "evict", "reason");
    if (argc - optind != 2)
        wrong_call("evict", "name a channel, and one of its subscribers");
    if (is_remote(argv[optind]))
        return complain(
            "no key can evict a subscriber of \"%s\"; do that at the channel's own site",
            argv[optind]);

    char *name = channel_named(argv[optind]);
    int status = cairn_report_channel(name, &report) == CAIRN_OK
                     ? evict_matching(name, report, argv[optind + 1], reason)
                     : complain("%s", cairn_last_error());

    cairn_channel_report_free(report);
    free(name);
    return status;
}
