#include "command.h"
#include "entries.h"
#include "overlays.h"
#include "text.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "usage: cairn topic list [--json] SERVICE [PATTERN]\n"
    "       cairn topic publish [--header JSON] [--ttl TIME] [--await N] SERVICE TOPIC [JSON]\n"
    "       cairn topic listen [--filter CODE] [--pull] [--count N] SERVICE PATTERN\n"
    "       cairn topic serve SERVICE\n"
    "\n"
    "Takes part in the topic service whose members meet through the file SERVICE.topics.\n"
    "\n"
    "  list     shows each publisher of each topic.\n"
    "  publish  sends one event whose body is the object JSON; or one for each line of input.\n"
    "  listen   prints a line of JSON for each event, until it is interrupted.\n"
    "  serve    holds the directory, or stands by to, until it is interrupted.\n"
    "\n"
    "In a PATTERN, a part that is * matches any one, and a last part ** one or more.\n"
    "\n"
    "  --json         report in JSON\n"
    "  --header JSON  the header of every event\n"
    "  --ttl TIME     how long an event lives (default: for ever)\n"
    "  --await N      first wait for so many subscriptions (default: 1)\n"
    "  --filter CODE  a snippet that publishers run, such as 'return header(\"level\") > 2;'\n"
    "  --pull         leave events with their publishers until they can be printed\n"
    "  --count N      end after so many events\n";

typedef struct request {
    cairn_topics *member;
    const char *subject, *text; /* the operands after SERVICE, or NULL */
    const char *header, *filter;
    double ttl;
    uint64_t awaited, left;
    bool json, pulls;
    cairn_subscription *subscription;
} request;

static volatile sig_atomic_t interrupted;

static void note_signal(int number)
{
    (void)number;
    interrupted = 1;
}

static bool was_interrupted(void *arg)
{
    (void)arg;
    return interrupted;
}

/* The first signal ends a wait, so that the member can leave in order. */
static void take_signals(void)
{
    struct sigaction once = {.sa_handler = note_signal, .sa_flags = SA_RESETHAND};

    sigaction(SIGINT, &once, NULL);
    sigaction(SIGTERM, &once, NULL);
    signal(SIGPIPE, SIG_IGN);
    cairn_set_interrupt_check(was_interrupted, NULL);
}

static int fail(void)
{
    return complain("%s", cairn_last_error());
}

static void add_object(const cairn_topic_info *topic, void *list)
{
    json_array_append_new(list, json_pack("{so so so}", "topic", string_of("%s", topic->name),
                                          "publisher", string_of("%s", topic->publisher),
                                          "subscriptions", count_of(topic->subscriptions)));
}

static void add_row(const cairn_topic_info *topic, void *rows)
{
    if (json_array_size(rows) == 0)
        json_array_append_new(rows, json_pack("[sss]", "TOPIC", "SUBSCRIPTIONS", "PUBLISHER"));
    json_array_append_new(rows, json_pack("[ooo]", string_of("%s", topic->name),
                                          string_of("%zu", topic->subscriptions),
                                          string_of("%s", topic->publisher)));
}

static int list(request *asked)
{
    json_t *found = json_array();

    if (cairn_topics_list(asked->member, asked->subject ? asked->subject : "**",
                          asked->json ? add_object : add_row, found, CAIRN_WAIT) != CAIRN_OK) {
        json_decref(found);
        return fail();
    }
    if (asked->json)
        print_json(found, JSON_INDENT(2));
    else
        print_table("", found);
    return EXIT_SUCCESS;
}

/* The caller frees the map and the object, whatever the status. */
static int parse_map(const char *place, const char *text, size_t size, json_t **object,
                     cairn_map *map)
{
    json_error_t error;
    const char *wrong;

    *object = json_loadb(text, size, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &error);
    wrong = map_from_json(*object, map);
    if (!*object)
        return complain("%s is not JSON: %s", place, error.text);
    if (!json_is_object(*object))
        return complain("%s is not a JSON object, such as {\"step\": 7}", place);
    if (wrong)
        return complain("%s: \"%s\" is not a number, a bool, a string, or a rectangular list of "
                        "numbers or of bools",
                        place, wrong);
    return EXIT_SUCCESS;
}

static int publish_text(cairn_topic *topic, cairn_map header, const char *place, const char *text,
                        size_t size)
{
    json_t *object;
    cairn_map body;
    int status = parse_map(place, text, size, &object, &body);

    if (status == EXIT_SUCCESS && cairn_topic_publish(topic, header, body, CAIRN_WAIT) != CAIRN_OK)
        status = fail();
    free_map(body);
    json_decref(object);
    return status;
}

/* It goes on after a line that is wrong. */
static int publish_lines(cairn_topic *topic, cairn_map header)
{
    char *line = NULL, place[48];
    size_t room = 0, number = 0;
    int status = EXIT_SUCCESS;

    for (ssize_t size; !interrupted && (size = getline(&line, &room, stdin)) > 0;) {
        size_t skip = ++number == 1 && strncmp(line, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;

        skip += strspn(line + skip, " \t\r\n");
        snprintf(place, sizeof place, "line %zu", number);
        if (skip < (size_t)size)
            status |= publish_text(topic, header, place, line + skip, (size_t)size - skip);
    }
    free(line);
    return ferror(stdin) && !interrupted ? complain("cannot read input: %s", strerror(errno))
                                         : status;
}

static int publish_with(const request *asked, cairn_map header)
{
    cairn_topic_counts counts;
    cairn_topic *topic;

    if (cairn_topic_add(asked->member, asked->subject, asked->ttl, CAIRN_WAIT, &topic) ||
        cairn_topic_await(topic, asked->awaited, CAIRN_WAIT))
        return fail();

    int status = asked->text
                     ? publish_text(topic, header, "the body", asked->text, strlen(asked->text))
                     : publish_lines(topic, header);

    cairn_topics_count(asked->member, &counts);
    if (counts.unheard)
        complain("no subscription heard %" PRIu64 " of the %" PRIu64 " events", counts.unheard,
                 counts.published);
    return status;
}

static int publish(request *asked)
{
    const char *text = asked->header ? asked->header : "{}";
    json_t *object;
    cairn_map header;
    int status = parse_map("the header", text, strlen(text), &object, &header);

    if (status == EXIT_SUCCESS)
        status = publish_with(asked, header);
    free_map(header);
    json_decref(object);
    return status;
}

static void print_event(const cairn_message *message, void *arg)
{
    request *asked = arg;

    fputs("{\"topic\": ", stdout);
    write_json(stdout, string_of("%s", message->topic), 0);
    printf(", \"publisher\": \"%016" PRIx64 "\", \"number\": %" PRIu64 ", \"header\": ",
           message->publisher, message->number);
    write_map(stdout, message->header);
    fputs(", \"body\": ", stdout);
    write_map(stdout, message->body);
    puts("}");
    if (--asked->left == 0)
        cairn_subscription_close(asked->subscription);
}

static int listen_and_print(request *asked)
{
    cairn_subscription_spec spec = {asked->subject, print_event, asked,
                                    asked->pulls ? CAIRN_PULL : CAIRN_PUSH, asked->filter};

    if (cairn_topics_subscribe(asked->member, &spec, CAIRN_WAIT, &asked->subscription)) {
        print_mistake(cairn_last_error());
        return EXIT_FAILURE;
    }
    while (asked->left > 0 && !interrupted && fflush(stdout) == 0) {
        if (cairn_topics_process(asked->member, CAIRN_WAIT) != CAIRN_OK && !interrupted)
            return fail();
    }

    /* Whoever read the output has had enough. */
    int status = ferror(stdout) && errno != EPIPE ? finish_output(EXIT_SUCCESS) : EXIT_SUCCESS;

    clearerr(stdout);
    return status;
}

static int serve(request *asked)
{
    sigset_t stops, usual;

    (void)asked;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &stops, &usual);
    while (!interrupted)
        sigsuspend(&usual);
    return EXIT_SUCCESS;
}

static const struct {
    const char *name, *options, *operands;
    int least, most;
    int (*run)(request *asked);
} verbs[] = {
    {"list", "j", "SERVICE [PATTERN]", 1, 2, list},
    {"publish", "Hta", "SERVICE TOPIC [JSON]", 2, 3, publish},
    {"listen", "fpc", "SERVICE PATTERN", 2, 2, listen_and_print},
    {"serve", "", "SERVICE", 1, 1, serve},
};

static const struct option options[] = {
    {"json", no_argument, NULL, 'j'},         {"header", required_argument, NULL, 'H'},
    {"ttl", required_argument, NULL, 't'},    {"await", required_argument, NULL, 'a'},
    {"filter", required_argument, NULL, 'f'}, {"pull", no_argument, NULL, 'p'},
    {"count", required_argument, NULL, 'c'},  LAST_OPTIONS};

static void take_option(int option, request *asked)
{
    if (option == 'H')
        take_once(&asked->header, "topic", "header");
    else if (option == 'f')
        take_once(&asked->filter, "topic", "filter");
    else if (option == 't')
        asked->ttl = take_seconds("topic", "ttl");
    else if (option == 'a')
        asked->awaited = take_count("topic", "await", SIZE_MAX);
    else if (option == 'c')
        asked->left = take_count("topic", "count", UINT64_MAX);
    asked->json |= option == 'j';
    asked->pulls |= option == 'p';
}

int topic_command(int argc, char **argv)
{
    request asked = {.awaited = 1, .left = UINT64_MAX};
    bool given[128] = {false};
    size_t verb = 0;

    for (int option; (option = next_option(argc, argv, options, help)) != -1; given[option] = true)
        take_option(option, &asked);
    while (optind < argc && verb < COUNT(verbs) && strcmp(argv[optind], verbs[verb].name) != 0)
        verb++;
    if (optind++ == argc || verb == COUNT(verbs))
        wrong_call("topic", "say list, publish, listen or serve");
    for (const struct option *each = options; each->name; each++) {
        if (given[each->val] && !strchr(verbs[verb].options, each->val))
            wrong_call("topic", "--%s does not go with %s", each->name, verbs[verb].name);
    }
    if (argc - optind < verbs[verb].least || argc - optind > verbs[verb].most)
        wrong_call("topic", "%s takes %s", verbs[verb].name, verbs[verb].operands);
    asked.subject = argv[optind + 1];
    asked.text = asked.subject ? argv[optind + 2] : NULL;
    take_signals();
    if (cairn_topics_open(argv[optind], verbs[verb].run == serve ? "directory=on" : NULL,
                          &asked.member) != CAIRN_OK)
        return fail();

    int status = verbs[verb].run(&asked);

    /* What was published is still delivered, unless a second signal comes. */
    cairn_set_interrupt_check(NULL, NULL);
    return cairn_topics_close(asked.member) == CAIRN_OK ? status : fail();
}
