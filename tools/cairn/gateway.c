#include "command.h"
#include "text.h"

#include <cairn/gateway.h>

#include <ctype.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

static const char help[] =
    "usage: cairn gateway --port PORT [OPTION]... [NAME=]CHANNEL...\n"
    "       cairn gateway --dial HOST:PORT --key FILE [OPTION]... [NAME=]CHANNEL...\n"
    "       cairn gateway --port PORT --meet --key FILE [OPTION]... [NAME]...\n"
    "\n"
    "Serves channels to other sites, as cairn://HOST:PORT/NAME, until it is interrupted. NAME is\n"
    "the last part of CHANNEL unless it is given. \"cairn key\" says who may come.\n"
    "\n"
    "A CHANNEL that is itself cairn://HOST:PORT/NAME crosses once for all subscribers here.\n"
    "One that is an overlay, as \"cairn top\" would name it, is served for top, graph and deploy,\n"
    "and so is each channel that it publishes.\n"
    "\n"
    "  --port PORT       listen on this TCP port; 0 takes any free one\n"
    "  --dial HOST:PORT  call a gateway at the other site that has --meet, and serve through it\n"
    "  --meet            pass subscribers on to a source that calls; each NAME crosses only once\n"
    "  --key FILE        the key that the source created (default: CAIRN_KEY)\n"
    "  --state DIR       the private directory for keys and logs (default: " CAIRN_GATEWAY_STATE
    ")\n"
    "  --log-limit SIZE  how much is buffered on disk for a slow subscriber (default: 64GiB)\n";

static void report(const char *line, void *arg)
{
    json_t *when = time_text(time(NULL));

    (void)arg;
    flockfile(stdout);
    print_line("%s %s", json_string_value(when), line);
    fflush(stdout);
    funlockfile(stdout);
    json_decref(when);
}

static uint16_t read_port(const char *text)
{
    char *rest;
    unsigned long port = strtoul(text, &rest, 10);

    if (!isdigit((unsigned char)text[0]) || *rest || port > UINT16_MAX)
        wrong_call("gateway", "--port takes a number from 0 to 65535, not \"%s\"", text);
    return (uint16_t)port;
}

/* Returns the value of --log-limit, or NULL. */
static const char *read_call(int argc, char **argv, cairn_gateway_spec *spec)
{
    static const struct option options[] = {{"port", required_argument, NULL, 'p'},
                                            {"dial", required_argument, NULL, 'd'},
                                            {"meet", no_argument, NULL, 'm'},
                                            {"key", required_argument, NULL, 'k'},
                                            {"state", required_argument, NULL, 's'},
                                            {"log-limit", required_argument, NULL, 'l'},
                                            LAST_OPTIONS};
    const char *port = NULL, *log_limit = NULL;

    for (int option; (option = next_option(argc, argv, options, help)) != -1;) {
        if (option == 'p')
            take_once(&port, "gateway", "port");
        else if (option == 'd')
            take_once(&spec->dial, "gateway", "dial");
        else if (option == 'k')
            take_once(&spec->key, "gateway", "key");
        else if (option == 's')
            take_once(&spec->state, "gateway", "state");
        else if (option == 'l')
            take_once(&log_limit, "gateway", "log-limit");
        else
            spec->meet = true;
    }
    if (spec->meet && spec->dial)
        wrong_call("gateway", "--dial is for the source, and --meet for the other site");
    if (!port && !spec->dial)
        wrong_call("gateway", "give --port%s", spec->meet ? "" : " or --dial");
    if (optind == argc && !spec->meet)
        wrong_call("gateway", "name a channel to serve");
    spec->listen = port != NULL;
    spec->port = port ? read_port(port) : 0;
    spec->channels = (const char *const *)argv + optind;
    spec->channel_count = (size_t)(argc - optind);
    return log_limit;
}

/* Each rank of each subscriber takes a descriptor. */
static void allow_descriptors(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static int serve(const cairn_gateway_spec *spec)
{
    cairn_gateway *gateway;
    sigset_t stops;
    int received;

    /* Losing the reader of its output is no reason to drop its subscribers. */
    signal(SIGPIPE, SIG_IGN);
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &stops, NULL);
    allow_descriptors();
    if (cairn_gateway_open(spec, &gateway) != CAIRN_OK)
        return complain("%s", cairn_last_error());
    if (spec->listen) {
        char *line = format_text("listening on port %u", cairn_gateway_port(gateway));

        report(line, NULL);
        free(line);
    }
    sigwait(&stops, &received);
    /* A second signal ends it at once. */
    pthread_sigmask(SIG_UNBLOCK, &stops, NULL);
    cairn_gateway_close(gateway);
    report("stopped", NULL);
    return EXIT_SUCCESS;
}

int gateway_command(int argc, char **argv)
{
    cairn_gateway_spec spec = {.report = report};
    const char *log_limit = read_call(argc, argv, &spec);
    char *settings = log_limit ? format_text("log_limit=\"%s\"", log_limit) : NULL;

    if (log_limit && cairn_settings_check(settings) != CAIRN_OK)
        wrong_call("gateway", "%s", cairn_last_error());
    spec.settings = settings;

    int status = serve(&spec);

    free(settings);
    return status;
}
