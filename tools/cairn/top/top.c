#include "../channels.h"
#include "../command.h"
#include "../overlays.h"
#include "../text.h"
#include "screen.h"
#include "subscribers.h"

#include <stdlib.h>
#include <string.h>

static const char help[] =
    "usage: cairn top [OPTION]... OVERLAY\n"
    "       cairn top [OPTION]... CHANNEL\n"
    "       cairn top [OPTION]... --contact-file FILE\n"
    "\n"
    "Shows the rates, queues, stalls and errors of a running overlay's stones and the states of "
    "its\n"
    "nodes, or the rates, lags and stalls of a live channel's subscribers. It goes on until that\n"
    "ends or q is pressed. If the output is no terminal, it prints one table.\n"
    "OVERLAY is the path of the overlay's file, unless \"cairn run --name\" gave another.\n"
    "Either may be cairn://HOST:PORT/NAME, with a key in CAIRN_KEY.\n"
    "\n"
    "  --once               print one table\n"
    "  --interval TIME      the time between reports (default: 1s, or 250ms for one table)\n"
    "  --json               print a report in JSON; with --interval, a line for each\n"
    "  --prometheus         print a report in Prometheus's text format\n"
    "  --contact-file FILE  watch the one node whose contact is in FILE; - is standard input\n";

typedef struct watch {
    const char *overlay, *contact_file;
    bool once, json, prometheus;
    double interval; /* 0 if it was not given */

    char *channel; /* if the operand is one */
    cairn_remote *remote;
    sample now, before;
} watch;

static void parse_options(watch *w, int argc, char **argv)
{
    static const struct option options[] = {{"once", no_argument, NULL, 'o'},
                                            {"interval", required_argument, NULL, 'i'},
                                            {"json", no_argument, NULL, 'j'},
                                            {"prometheus", no_argument, NULL, 'p'},
                                            {"contact-file", required_argument, NULL, 'c'},
                                            LAST_OPTIONS};

    for (int option; (option = next_option(argc, argv, options, help)) != -1;) {
        w->once |= option == 'o';
        w->json |= option == 'j';
        w->prometheus |= option == 'p';
        if (option == 'i')
            w->interval = take_seconds("top", "interval");
        else if (option == 'c')
            take_once(&w->contact_file, "top", "contact-file");
    }
    if (w->json && w->prometheus)
        wrong_call("top", "choose one of --json and --prometheus");
    if (w->prometheus && w->interval > 0)
        wrong_call("top", "--prometheus prints one report, and takes no --interval");
    if (w->contact_file && optind < argc)
        wrong_call("top", "choose one of an overlay and --contact-file");
    if (!w->contact_file)
        w->overlay = take_operand(argc, argv, "an overlay, a channel, or --contact-file FILE");
}

static bool connect_to_node(watch *w)
{
    const char *error;
    char *text = read_text_file(w->contact_file, &error), *rest;

    if (text) {
        /* An editor may have put a byte order mark before it. */
        const char *contact = strtok_r(text, " \t\r\n\xEF\xBB\xBF", &rest);

        if (!contact)
            error = "it is empty";
        else if (cairn_remote_open(contact, NULL, &w->remote) != CAIRN_OK)
            error = cairn_last_error();
    }
    if (error)
        complain("%s: %s", w->contact_file, error);
    free(text);
    return !error;
}

static void free_sample(sample *old)
{
    cairn_report_free(old->report);
    cairn_channel_report_free(old->channel);
}

static cairn_status ask(const watch *w, sample *next)
{
    if (w->channel)
        return cairn_report_channel(w->channel, &next->channel);
    return w->remote ? cairn_report_remote(w->remote, &next->report, 5 * PATIENCE)
                     : cairn_report_overlay(w->overlay, &next->report, PATIENCE);
}

/* CAIRN_END if what has been seen before is gone. */
static cairn_status take_sample(watch *w)
{
    sample next = {.time = seconds_now()};
    cairn_status status = ask(w, &next);
    bool gone = w->remote ? status == CAIRN_PEER_LOST || status == CAIRN_UNREACHABLE
                          : status == CAIRN_NOT_FOUND;

    if (status != CAIRN_OK)
        return gone && (w->now.report || w->now.channel) ? CAIRN_END : status;
    free_sample(&w->before);
    w->before = w->now;
    w->now = next;
    return CAIRN_OK;
}

static cairn_status take_first_sample(watch *w)
{
    cairn_channel_info info;
    cairn_status status = w->overlay ? find_channel(w->overlay, &w->channel, &info) : CAIRN_OK;

    /* A gateway says if it is an overlay. */
    if (status != CAIRN_OK && status != CAIRN_WRONG_TYPE && is_remote(w->overlay))
        return status;
    if (status != CAIRN_OK) {
        free(w->channel);
        w->channel = NULL;
    }
    return take_sample(w);
}

static void print_sample(const watch *w)
{
    if (!w->channel)
        print_report(w->now.report, w->json ? CAIRN_REPORT_JSON : CAIRN_REPORT_PROMETHEUS);
    else
        (w->json ? print_channel_json : print_channel_metrics)(w->channel, w->now.channel);
}

/* Returns the rows in its first table. */
static size_t lay_out(sheet *s, const watch *w)
{
    if (!w->channel) {
        lay_out_view(s, &w->now, &w->before);
        return w->now.report->stone_count;
    }
    lay_out_subscribers(s, w->channel, &w->now, &w->before);
    return w->now.channel->subscriber_count;
}

static cairn_status print_lines(watch *w)
{
    cairn_status status;

    do {
        print_sample(w);
        if (w->once || w->interval == 0 || fflush(stdout) != 0)
            return CAIRN_OK;
        pause_for(w->interval);
    } while ((status = take_sample(w)) == CAIRN_OK);
    return status;
}

static cairn_status print_once(watch *w)
{
    sheet s = {0};

    pause_for(w->interval > 0 ? w->interval : 0.25);

    cairn_status status = take_sample(w);

    lay_out(&s, w);
    for (size_t i = 0; i < s.count; i++)
        puts(s.lines[i].text);
    sheet_clear(&s);
    return status;
}

/* What a wait would say, the view shows. */
static void ignore_message(const char *message, void *arg)
{
    (void)message;
    (void)arg;
}

static cairn_status show_live(watch *w)
{
    double interval = w->interval > 0 ? w->interval : 1, due = seconds_now() + interval / 4;
    cairn_status status = CAIRN_OK;

    screen_open();
    while (status == CAIRN_OK) {
        sheet s = {.width = screen_width()};

        screen_draw(&s, lay_out(&s, w));
        sheet_clear(&s);
        if (!screen_wait(due - seconds_now()))
            break;
        if (seconds_now() >= due) {
            status = take_sample(w);
            due = seconds_now() + interval;
        }
    }
    screen_close();
    if (status == CAIRN_END)
        print_line("%s has ended", w->overlay ? w->overlay : w->now.report->name);
    return status;
}

int top_command(int argc, char **argv)
{
    watch w = {0};

    parse_options(&w, argc, argv);

    bool live = !w.once && !w.json && !w.prometheus && screen_is_usable();

    if (live)
        cairn_set_log_handler(ignore_message, NULL);
    if (w.contact_file && !connect_to_node(&w))
        return EXIT_FAILURE;

    cairn_status status = take_first_sample(&w);

    if (status == CAIRN_OK && w.prometheus)
        print_sample(&w);
    else if (status == CAIRN_OK)
        status = w.json ? print_lines(&w) : live ? show_live(&w) : print_once(&w);

    int exit_status =
        status == CAIRN_OK || status == CAIRN_END ? EXIT_SUCCESS : complain_of_library(NULL);

    if (status == CAIRN_NOT_FOUND && w.overlay && !w.channel && !is_remote(w.overlay))
        complain("nor is there a channel of that name; \"cairn ls\" lists those that there are");

    cairn_remote_close(w.remote);
    free_sample(&w.now);
    free_sample(&w.before);
    free(w.channel);
    return exit_status;
}
