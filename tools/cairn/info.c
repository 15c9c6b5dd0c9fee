#include "command.h"
#include "text.h"

#include <cairn/stones.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "usage: cairn info [--json | --markdown]\n"
    "\n"
    "Shows the version, which transports work here and why others do not, the codecs, where\n"
    "threads and buffers go, and the value of each setting. It fails if a CAIRN_* variable is\n"
    "wrong.\n"
    "\n"
    "  --json      report in JSON\n"
    "  --markdown  print only the settings, with their defaults, as a Markdown table\n";

static json_t *list_codecs(bool named)
{
    json_t *codecs = json_array();
    cairn_codec_info codec;

    for (size_t i = 0; cairn_codec_at(i, &codec); i++)
        json_array_append_new(codecs,
                              named ? json_pack("{ss ss ss}", "name", codec.name, "version",
                                                codec.version, "help", codec.help)
                                    : json_pack("[sss]", codec.name, codec.version, codec.help));
    return codecs;
}

static void report_json(void)
{
    json_t *transports = json_array(), *settings = json_array();
    cairn_transport_info transport;
    cairn_placement_info placement;
    cairn_setting_info setting;

    for (size_t i = 0; cairn_transport_at(i, &transport); i++)
        json_array_append_new(transports, json_pack("{ss sb so}", "name", transport.name,
                                                    "available", transport.available, "detail",
                                                    string_of("%s", transport.detail)));
    for (size_t i = 0; cairn_setting_at(i, &setting); i++)
        json_array_append_new(settings,
                              json_pack("{ss so ss ss ss}", "name", setting.name, "value",
                                        string_of("%s", setting.value), "default", setting.fallback,
                                        "takes", setting.values, "help", setting.help));
    cairn_placement(&placement);
    print_json(json_pack("{ss so so s{ss ss} so}", "version", cairn_version(), "transports",
                         transports, "codecs", list_codecs(true), "placement", "threads",
                         placement.threads, "memory", placement.memory, "settings", settings),
               JSON_INDENT(2));
}

static void report_text(void)
{
    json_t *transports = json_array(), *settings = json_array();
    cairn_transport_info transport;
    cairn_placement_info placement;
    cairn_setting_info setting;

    for (size_t i = 0; cairn_transport_at(i, &transport); i++)
        json_array_append_new(transports,
                              json_pack("[sso]", transport.name,
                                        transport.available ? "available" : "not available",
                                        string_of("%s", transport.detail)));
    for (size_t i = 0; cairn_setting_at(i, &setting); i++) {
        bool changed = strcmp(setting.value, setting.fallback) != 0;
        json_t *value =
            string_of("%s%s", *setting.value ? setting.value : "-", changed ? " *" : "");

        json_array_append_new(settings, json_pack("[sos]", setting.name, value, setting.help));
    }
    printf("Cairn %s\n\nTransports, the most preferred first\n", cairn_version());
    print_table("  ", transports);
    puts("\nCodecs, for TCP");
    print_table("  ", list_codecs(false));
    cairn_placement(&placement);
    printf("\nPlacement\n  threads  %s\n  memory   %s\n", placement.threads, placement.memory);
    puts("\nSettings (* is from the environment)");
    print_table("  ", settings);
}

static void print_markdown_cell(const char *text, bool code)
{
    const char *quote = code && *text ? "`" : "";

    printf(" %s", quote);
    for (; *text; text++) {
        if (*text == '|')
            putchar('\\');
        putchar(*text);
    }
    printf("%s |", quote);
}

static void report_markdown(void)
{
    cairn_setting_info setting;

    puts("| setting | takes | default | meaning |\n| --- | --- | --- | --- |");
    for (size_t i = 0; cairn_setting_at(i, &setting); i++) {
        putchar('|');
        print_markdown_cell(setting.name, true);
        print_markdown_cell(setting.values, strchr(setting.values, '|'));
        print_markdown_cell(setting.fallback, true);
        print_markdown_cell(setting.help, false);
        putchar('\n');
    }
}

int info_command(int argc, char **argv)
{
    static const struct option options[] = {
        {"json", no_argument, NULL, 'j'}, {"markdown", no_argument, NULL, 'm'}, LAST_OPTIONS};
    bool json = false, markdown = false;

    for (int option; (option = next_option(argc, argv, options, help)) != -1;)
        *(option == 'j' ? &json : &markdown) = true;
    if (optind < argc)
        wrong_call("info", "info takes no \"%s\"", argv[optind]);
    if (json && markdown)
        wrong_call("info", "choose one of --json and --markdown");

    if (json)
        report_json();
    else if (markdown)
        report_markdown();
    else
        report_text();
    return cairn_settings_check(NULL) == CAIRN_OK ? EXIT_SUCCESS
                                                  : complain("%s", cairn_last_error());
}
