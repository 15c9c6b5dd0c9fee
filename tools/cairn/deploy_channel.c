/* `cairn deploy CHANNEL`: installs derivations in a running channel, and removes them. */
#include "channels.h"
#include "command.h"
#include "deploy.h"
#include "overlays.h"
#include "text.h"

#include <cairn/derive.h>

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Each is also its option's place in the table. */
enum {
    DERIVE,
    DERIVATIONS,
    REMOVE,

    FROM,
    WITH,
    WHERE,
    SNIPPET,
    FUNCTION,
    KIND,
    PLACE,
    TRANSPOSE,
    WHOLE,
    BY_BLOCK,
    UNCHECKED,

    SUBSCRIBER,
    OPTION_COUNT,
};

static const struct option options[] = {{"derive", required_argument, NULL, DERIVE},
                                        {"derivations", required_argument, NULL, DERIVATIONS},
                                        {"remove", required_argument, NULL, REMOVE},
                                        {"from", required_argument, NULL, FROM},
                                        {"with", required_argument, NULL, WITH},
                                        {"where", required_argument, NULL, WHERE},
                                        {"snippet", required_argument, NULL, SNIPPET},
                                        {"function", required_argument, NULL, FUNCTION},
                                        {"kind", required_argument, NULL, KIND},
                                        {"place", required_argument, NULL, PLACE},
                                        {"transpose", no_argument, NULL, TRANSPOSE},
                                        {"whole", no_argument, NULL, WHOLE},
                                        {"by-block", no_argument, NULL, BY_BLOCK},
                                        {"unchecked", no_argument, NULL, UNCHECKED},
                                        {"subscriber", required_argument, NULL, SUBSCRIBER},
                                        {"timeout", required_argument, NULL, 't'},
                                        {"json", no_argument, NULL, 'j'},
                                        LAST_OPTIONS};

typedef struct call {
    const char *given[OPTION_COUNT]; /* "" for a flag */
    cairn_derivation derivation;
    double timeout;
    deploy_report *report;
} call;

/* Whether a call with no option that says what to deploy names a channel. */
static bool names_a_channel(int argc, char **argv)
{
    const char *operand = NULL;
    char *name;

    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--timeout") == 0)
            i++;
        else if (argv[i][0] != '-')
            operand = operand ? operand : argv[i];
        else if (strcmp(argv[i], "--json") != 0)
            return false;
    }
    if (!operand)
        return false;

    bool found = find_channel(operand, &name, &(cairn_channel_info){0}) == CAIRN_OK &&
                 (strcmp(name, operand) != 0 || access(operand, F_OK) < 0);

    free(name);
    return found;
}

bool is_for_channel(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        for (int option = 0; strncmp(argv[i], "--", 2) == 0 && option < OPTION_COUNT; option++) {
            size_t length = strlen(options[option].name);

            if (option != SNIPPET && strncmp(argv[i] + 2, options[option].name, length) == 0 &&
                strchr("=", argv[i][2 + length]))
                return true;
        }
    }
    return names_a_channel(argc, argv);
}

static cairn_kind kind_named(const char *name)
{
    if (name && strcmp(name, "float") == 0)
        return CAIRN_FLOAT32;
    if (name && strcmp(name, "double") == 0)
        return CAIRN_FLOAT64;
    for (cairn_kind kind = CAIRN_INT8; name && cairn_kind_size(kind); kind++) {
        if (strcmp(name, cairn_kind_name(kind)) == 0)
            return kind;
    }
    if (name)
        wrong_call("deploy", "--kind takes a kind of number, such as float32 or int64, not \"%s\"",
                   name);
    return 0;
}

static cairn_place place_named(const char *name)
{
    static const char *const places[] = {"cheapest", "publisher", "subscriber"};

    for (size_t i = 0; i < COUNT(places); i++) {
        if (!name || strcmp(name, places[i]) == 0)
            return (cairn_place)i;
    }
    wrong_call("deploy", "--place takes cheapest, publisher or subscriber, not \"%s\"", name);
}

static void parse_options(call *self, int argc, char **argv)
{
    const char **given = self->given;

    for (int option; (option = next_option(argc, argv, options, deploy_help)) != -1;) {
        if (option == 't')
            self->timeout = take_seconds("deploy", "timeout");
        else if (option == 'j')
            self->report->json = true;
        else if (options[option].has_arg)
            take_once(&given[option], "deploy", options[option].name);
        else
            given[option] = "";
    }
    if (!!given[DERIVE] + !!given[DERIVATIONS] + !!given[REMOVE] != 1)
        wrong_call("deploy", "a channel takes one of --derive, --derivations and --remove");
    for (int option = FROM; option <= UNCHECKED; option++) {
        if (given[option] && !given[DERIVE])
            wrong_call("deploy", "--%s goes with --derive", options[option].name);
    }
    self->derivation = (cairn_derivation){.from = given[FROM],
                                          .with = given[WITH],
                                          .where = given[WHERE],
                                          .function = given[FUNCTION],
                                          .kind = kind_named(given[KIND]),
                                          .place = place_named(given[PLACE]),
                                          .transpose = given[TRANSPOSE],
                                          .whole = given[WHOLE],
                                          .by_block = given[BY_BLOCK],
                                          .unchecked = given[UNCHECKED]};
}

static void note_done(const char *name, void *arg)
{
    const call *self = arg;
    const char *subscriber = self->given[SUBSCRIBER];

    note_change(self->report,
                format_text("%s \"%s\" for %s%s", self->given[REMOVE] ? "removed" : "deployed",
                            name, subscriber ? "subscriber " : "all subscribers",
                            subscriber ? subscriber : ""));
}

static cairn_status deploy_one(call *self, const char *channel, const char *settings)
{
    const char *path = self->given[SNIPPET], *error = NULL;
    const char *name = self->given[DERIVE] ? self->given[DERIVE] : self->given[REMOVE];
    char *source = path ? read_text_file(path, &error) : NULL;

    if (path && !source)
        return note_failure(self->report, CAIRN_SYSTEM, format_text("%s: %s", path, error));
    self->derivation.snippet = source;
    self->derivation.snippet_name = path && strcmp(path, "-") == 0 ? "<stdin>" : path;

    cairn_status status =
        cairn_channel_deploy(channel, self->given[SUBSCRIBER], name,
                             self->given[DERIVE] ? &self->derivation : NULL, settings);

    if (status == CAIRN_OK)
        note_done(name, self);
    free(source);
    return status;
}

cairn_status deploy_to_channel(int argc, char **argv, deploy_report *report)
{
    call self = {.timeout = 30, .report = report};

    parse_options(&self, argc, argv);

    char *channel = channel_named(take_operand(argc, argv, "a channel"));
    char *settings = format_text("timeout=%.6f", self.timeout);
    cairn_status status =
        self.given[DERIVATIONS]
            ? cairn_channel_deploy_file(channel, self.given[SUBSCRIBER], self.given[DERIVATIONS],
                                        note_done, &self, settings)
            : deploy_one(&self, channel, settings);

    free(settings);
    free(channel);
    return status;
}
