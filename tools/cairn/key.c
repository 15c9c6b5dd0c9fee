#include "command.h"
#include "text.h"

#include <cairn/gateway.h>

#include <stdlib.h>
#include <string.h>

static const char help[] =
    "usage: cairn key create [--state DIR] [--deploy] FILE CHANNEL...\n"
    "       cairn key list [--state DIR] [--json]\n"
    "       cairn key revoke [--state DIR] KEY...\n"
    "\n"
    "Says who may come to a gateway. Run it where the gateway runs.\n"
    "\n"
    "  create  writes a new key to FILE, to hand over. It may read each CHANNEL, which is a name\n"
    "          that the gateway serves, as in cairn://HOST:PORT/CHANNEL.\n"
    "  list    shows the keys and their rights, but no secret.\n"
    "  revoke  ends a key's connections within two seconds, and refuses it from then on. KEY is\n"
    "          its id, its name or its file.\n"
    "\n"
    "  --state DIR  the gateway's private directory (default: " CAIRN_GATEWAY_STATE ")\n"
    "  --deploy     the key may also run snippets in the channels' publishers\n"
    "  --json       report in JSON\n";

typedef struct request {
    const char *state;
    bool deploy, json;
    char **operands;
    size_t count;
} request;

static int create(const request *asked)
{
    char id[CAIRN_KEY_ID_SIZE];

    if (asked->count < 2)
        wrong_call("key", "name a file for the key, and the channels that it may read");
    if (cairn_key_create(asked->state, asked->operands[0], (const char *const *)asked->operands + 1,
                         asked->count - 1, asked->deploy, id) != CAIRN_OK)
        return complain("%s", cairn_last_error());
    print_line("wrote the key %s to %s", id, asked->operands[0]);
    for (size_t i = 1; i < asked->count; i++)
        print_line("  it may read%s the channel \"%s\"", asked->deploy ? " and deploy to" : "",
                   asked->operands[i]);
    return EXIT_SUCCESS;
}

static void add_object(const cairn_key_info *key, void *list)
{
    json_t *channels = json_array();

    for (size_t i = 0; i < key->channel_count; i++)
        json_array_append_new(channels, string_of("%s", key->channels[i]));
    json_array_append_new(list,
                          json_pack("{ss so so sb sI so}", "id", key->id, "name",
                                    string_of("%s", key->name), "channels", channels, "deploy",
                                    key->may_deploy, "created", (json_int_t)key->created, "revoked",
                                    key->revoked ? json_integer(key->revoked) : json_null()));
}

static void add_row(const cairn_key_info *key, void *rows)
{
    const char *rights = key->may_deploy ? "read, deploy" : "read";
    char *channels;
    size_t size;
    FILE *out = begin_text(&channels, &size);

    for (size_t i = 0; i < key->channel_count; i++) {
        char *name = quote_name(key->channels[i]);

        fprintf(out, "%s%s", i ? " " : "", name);
        free(name);
    }
    end_text(out);
    if (json_array_size(rows) == 0)
        json_array_append_new(rows,
                              json_pack("[sssss]", "KEY", "NAME", "CREATED", "RIGHTS", "CHANNELS"));
    json_array_append_new(
        rows, json_pack("[sooso]", key->id, string_of("%s", key->name), time_text(key->created),
                        key->revoked ? "revoked" : rights, string_of("%s", channels)));
    free(channels);
}

static int list(const request *asked)
{
    if (asked->count > 0)
        wrong_call("key", "list takes no \"%s\"", asked->operands[0]);

    json_t *found = json_array();
    int status = cairn_key_list(asked->state, asked->json ? add_object : add_row, found) == CAIRN_OK
                     ? EXIT_SUCCESS
                     : complain("%s", cairn_last_error());

    if (asked->json)
        print_json(found, JSON_INDENT(2));
    else
        print_table("", found);
    return status;
}

static int revoke_each(const request *asked)
{
    int status = EXIT_SUCCESS;
    char id[CAIRN_KEY_ID_SIZE];

    if (asked->count == 0)
        wrong_call("key", "name a key to revoke");
    for (size_t i = 0; i < asked->count; i++) {
        if (cairn_key_revoke(asked->state, asked->operands[i], id) == CAIRN_OK)
            print_line("revoked the key %s", id);
        else
            status = complain("%s", cairn_last_error());
    }
    return status;
}

int key_command(int argc, char **argv)
{
    static const struct option options[] = {{"state", required_argument, NULL, 's'},
                                            {"deploy", no_argument, NULL, 'd'},
                                            {"json", no_argument, NULL, 'j'},
                                            LAST_OPTIONS};
    request asked = {0};

    for (int option; (option = next_option(argc, argv, options, help)) != -1;) {
        if (option == 's')
            take_once(&asked.state, "key", "state");
        asked.deploy |= option == 'd';
        asked.json |= option == 'j';
    }

    const char *verb = optind < argc ? argv[optind++] : "";

    asked.operands = argv + optind;
    asked.count = (size_t)(argc - optind);
    if (asked.deploy && strcmp(verb, "create") != 0)
        wrong_call("key", "--deploy goes with create");
    if (asked.json && strcmp(verb, "list") != 0)
        wrong_call("key", "--json goes with list");
    if (strcmp(verb, "create") == 0)
        return create(&asked);
    if (strcmp(verb, "list") == 0)
        return list(&asked);
    if (strcmp(verb, "revoke") == 0)
        return revoke_each(&asked);
    wrong_call("key", "say create, list or revoke");
}
