#include "command.h"
#include "text.h"

#include "../bench/bench.h"

#include <cairn/base.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"info", info_command, "Show the version, the transports and the settings."},
    {"ls", ls_command, "List channels and their logs."},
    {"dump", dump_command, "Print the steps of a channel, or the records in a file."},
    {"record", record_command, "Keep the steps of a channel."},
    {"replay", replay_command, "Publish kept steps live."},
    {"stage", stage_command, "Drain channels without disturbing their publishers."},
    {"check", check_command, "Report the mistakes in snippets and types."},
    {"run", run_command, "Run the overlay that a file describes."},
    {"deploy", deploy_command, "Change a running overlay, or derive variables in a channel."},
    {"top", top_command, "Watch an overlay's stones, or a channel's subscribers."},
    {"evict", evict_command, "Send a channel's subscriber away."},
    {"gateway", gateway_command, "Serve channels to other sites, on one TCP port."},
    {"key", key_command, "Create, list and revoke the keys to a gateway."},
    {"topic", topic_command, "List topics, publish on them, and listen."},
    {"graph", graph_command, "Draw an overlay."},
    {"clean", clean_command, "Remove what finished and crashed runs left behind."},
    {"bench", bench_command, "Measure Cairn, and the limits of this machine."},
};

static void print_help(void)
{
    puts("usage: cairn COMMAND [ARGUMENT]...\n");
    for (size_t i = 0; i < COUNT(commands); i++)
        printf("  %-9s%s\n", commands[i].name, commands[i].summary);
    puts("\n\"cairn COMMAND --help\" says more. \"cairn --version\" prints the version.\n"
         "The exit status is 0, 1 for a failure, or 2 for a wrong call.");
}

static void on_library_message(const char *message, void *arg)
{
    (void)arg;
    complain("%s", message);
}

static int run(int argc, char **argv)
{
    for (size_t i = 0; i < COUNT(commands); i++)
        if (strcmp(argv[0], commands[i].name) == 0)
            return commands[i].run(argc, argv);

    if (strcmp(argv[0], "--help") == 0 || strcmp(argv[0], "-h") == 0)
        print_help();
    else if (strcmp(argv[0], "--version") == 0)
        printf("cairn %s\n", cairn_version());
    else
        wrong_call(NULL, "there is no %s \"%s\"", argv[0][0] == '-' ? "option" : "command",
                   argv[0]);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    text_setup();
    cairn_set_log_handler(on_library_message, NULL);
    if (argc < 2)
        wrong_call(NULL, "name a command");
    return finish_output(run(argc - 1, argv + 1));
}
