#include "census.h"
#include "command.h"
#include "text.h"

#include <cairn/derive.h>
#include <cairn/overlay.h>
#include <cairn/records.h>
#include <cairn/snippets.h>

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

static const char help[] =
    "usage: cairn check [OPTION]... [FILE]...\n"
    "\n"
    "Reports the mistakes in files of overlays or derivations (*.yaml, *.yml) and in snippets, as\n"
    "a compiler would, and runs nothing. With no file, it checks the types and declarations. A\n"
    "file named - is standard input.\n"
    "\n"
    "  --types FILE    C declarations of types, or a record file that has them\n"
    "  --input TYPE    the type of the snippets' input\n"
    "  --output TYPE   the type of their output\n"
    "  --queue TYPE    the type of a multiqueue's next queue, or * for any; may be repeated\n"
    "  --declare FILE  prototypes of the functions that their host offers\n"
    "  --json          report in JSON\n";

typedef struct check {
    const char *types, *input, *output, *declarations;
    const char **queue_names;
    const cairn_type **queues;
    json_t *report; /* NULL unless it is wanted */
    cairn_schema *schema;
    cairn_host *host;
    cairn_snippet_spec spec;
    const char *overlay; /* that is being checked */
    size_t mistakes;     /* in it */
} check;

static bool is_stdin(const char *path)
{
    return path && strcmp(path, "-") == 0;
}

static const char *name_of(const char *path)
{
    return strcmp(path, "-") == 0 ? "<stdin>" : path;
}

/* The parts of "name:line:column: error: message", where the name may have colons too. */
typedef struct mistake {
    int name_length;
    unsigned long line, column; /* 0 if it has none */
    const char *message;        /* NULL if the error is not of this form */
} mistake;

static mistake read_mistake(const char *error)
{
    const char *mark = strstr(error, ": error: "), *at = mark;
    unsigned long place[2] = {0};

    if (!mark)
        return (mistake){0};
    for (size_t i = 2; at && i-- > 0;) {
        if ((at = memrchr(error, ':', (size_t)(at - error))))
            place[i] = strtoul(at + 1, NULL, 10);
    }
    if (!at || !place[0] || !place[1])
        return (mistake){(int)(mark - error), .message = mark + strlen(": error: ")};
    return (mistake){(int)(at - error), place[0], place[1], mark + strlen(": error: ")};
}

static json_t *add_entry(check *c, const char *name, const char *error)
{
    mistake parts = read_mistake(error ? error : "");
    json_t *entry = json_pack("{so sb}", "file", string_of("%s", name), "ok", !error);

    if (parts.line) {
        json_object_set_new(entry, "line", count_of(parts.line));
        json_object_set_new(entry, "column", count_of(parts.column));
    }
    if (parts.message)
        json_object_set_new(entry, "message",
                            string_of_bytes(parts.message, strcspn(parts.message, "\n")));
    else if (error)
        json_object_set_new(entry, "message", string_of("%s", error));
    json_array_append_new(c->report, entry);
    return entry;
}

/* Reports on one file, in which `error` is NULL if all is well. Returns whether it is. */
static bool report(check *c, const char *path, const char *error)
{
    mistake parts = read_mistake(error ? error : "");

    if (c->report)
        add_entry(c, name_of(path), error);
    else if (!error)
        print_line("%s: ok", name_of(path));
    else if (!parts.message)
        complain("%s: %s", name_of(path), error);
    else {
        /* The library does not know every file's name. */
        char *text = format_text("%s%s", name_of(path), error + parts.name_length);

        print_mistake(text);
        free(text);
    }
    return !error;
}

static bool conclude(check *c, const char *path, cairn_status status)
{
    return report(c, path, status == CAIRN_OK ? NULL : cairn_last_error());
}

/* Returns the text, which the caller frees, or reports why there is none. */
static char *read_text(check *c, const char *path)
{
    const char *error;
    char *text = read_text_file(path, &error);

    if (!text)
        report(c, path, error);
    return text;
}

static cairn_status gather_types(cairn_record_reader *reader, cairn_schema **schema)
{
    census found = {0};
    const cairn_type *type;
    const void *record;
    cairn_status status;

    while ((status = cairn_record_read(reader, &type, &record)) == CAIRN_OK)
        census_add(&found, type);
    if (status == CAIRN_END)
        status = cairn_schema_create(found.types, found.count, schema);
    census_free(&found);
    cairn_record_reader_close(reader);
    return status;
}

static cairn_status use_types(check *c)
{
    const cairn_type *type;
    cairn_status status = CAIRN_OK;

    if (c->input)
        status = cairn_schema_find(c->schema, c->input, &c->spec.input);
    if (status == CAIRN_OK && c->output)
        status = cairn_schema_find(c->schema, c->output, &c->spec.output);
    for (size_t i = 0; status == CAIRN_OK && i < c->spec.queue_count; i++) {
        if (c->queue_names[i])
            status = cairn_schema_find(c->schema, c->queue_names[i], &c->queues[i]);
    }
    /* A snippet cannot name a type whose name another has too. */
    for (size_t i = 0; status == CAIRN_OK && (type = cairn_schema_at(c->schema, i)); i++) {
        if (cairn_schema_find(c->schema, cairn_type_name(type), &type) == CAIRN_OK)
            status = cairn_host_add_type(c->host, type);
    }
    return status;
}

static bool check_types(check *c)
{
    cairn_record_reader *reader;
    cairn_status status;
    struct stat file;

    if (!is_stdin(c->types) && stat(c->types, &file) == 0 && S_ISREG(file.st_mode) &&
        cairn_record_reader_open(c->types, &reader) == CAIRN_OK) {
        status = gather_types(reader, &c->schema);
    } else {
        char *text = read_text(c, c->types);

        if (!text)
            return false;
        status = cairn_schema_parse(text, NULL, &c->schema);
        free(text);
    }
    return conclude(c, c->types, status == CAIRN_OK ? use_types(c) : status);
}

static bool check_declarations(check *c)
{
    char *text = read_text(c, c->declarations);
    bool ok = text && conclude(c, c->declarations, cairn_host_add_library(c->host, NULL, text));

    free(text);
    return ok;
}

static bool check_snippet(check *c, const char *path)
{
    char *text = read_text(c, path);

    c->spec.source = text;

    bool ok = text && conclude(c, path, cairn_snippet_check(&c->spec));

    free(text);
    return ok;
}

static bool is_yaml(const char *path)
{
    const char *extension = strrchr(path, '.');

    return extension && (strcasecmp(extension, ".yaml") == 0 || strcasecmp(extension, ".yml") == 0);
}

/* It may be in a file that the overlay names. */
static void report_overlay_mistake(const char *error, void *arg)
{
    check *c = arg;
    mistake parts = read_mistake(error);
    char *name = format_text("%.*s", parts.name_length, error);

    if (parts.message || c->report)
        report(c, parts.message ? name : c->overlay, error);
    else
        complain("%s", error);
    c->mistakes++;
    free(name);
}

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static void report_overlay(check *c, const cairn_report *graph)
{
    if (c->report)
        json_object_update_new(add_entry(c, c->overlay, NULL),
                               json_pack("{so so so}", "nodes", count_of(graph->node_count),
                                         "stones", count_of(graph->stone_count), "links",
                                         count_of(graph->link_count)));
    else
        print_line("%s: ok (%ju node%s, %ju stone%s, %ju link%s)", c->overlay,
                   (uintmax_t)graph->node_count, plural(graph->node_count),
                   (uintmax_t)graph->stone_count, plural(graph->stone_count),
                   (uintmax_t)graph->link_count, plural(graph->link_count));
}

static bool check_overlay(check *c, const char *path)
{
    cairn_plan *plan;
    cairn_report *graph = NULL;

    if (cairn_plan_read(path, &plan) == CAIRN_OK &&
        cairn_report_plan(plan, c->host, &graph) != CAIRN_OK)
        cairn_plan_check(plan, c->host, report_overlay_mistake, c);
    if (graph)
        report_overlay(c, graph);
    else if (c->mistakes == 0)
        report_overlay_mistake(cairn_last_error(), c);
    cairn_report_free(graph);
    cairn_plan_free(plan);
    return c->mistakes == 0;
}

static bool check_yaml(check *c, const char *path)
{
    size_t count;
    cairn_status status = cairn_check_derivations(path, &count);

    c->overlay = path;
    c->mistakes = 0;
    if (status == CAIRN_WRONG_TYPE)
        return check_overlay(c, path);
    if (status != CAIRN_OK)
        report_overlay_mistake(cairn_last_error(), c);
    else if (c->report)
        json_object_set_new(add_entry(c, path, NULL), "derivations", count_of(count));
    else
        print_line(
            "%s: ok (%zu derivation%s; names and types in snippets are checked on deploying)", path,
            count, plural(count));
    return status == CAIRN_OK;
}

static void parse_options(check *c, int argc, char **argv)
{
    static const struct option options[] = {{"types", required_argument, NULL, 0},
                                            {"input", required_argument, NULL, 1},
                                            {"output", required_argument, NULL, 2},
                                            {"declare", required_argument, NULL, 3},
                                            {"queue", required_argument, NULL, 'q'},
                                            {"json", no_argument, NULL, 'j'},
                                            LAST_OPTIONS};
    const char **values[] = {&c->types, &c->input, &c->output, &c->declarations};
    bool names_a_queue = false;

    for (int option; (option = next_option(argc, argv, options, help)) != -1;) {
        if (option == 'q') {
            names_a_queue |= strcmp(optarg, "*") != 0;
            c->queue_names[c->spec.queue_count] = strcmp(optarg, "*") != 0 ? optarg : NULL;
            c->queues[c->spec.queue_count++] = NULL;
        } else if (option != 'j') {
            take_once(values[option], "check", options[option].name);
        } else if (!c->report) {
            c->report = json_array();
        }
    }

    int stdins = is_stdin(c->types) + is_stdin(c->declarations);

    for (int i = optind; i < argc; i++)
        stdins += is_stdin(argv[i]);
    if (stdins > 1)
        wrong_call("check", "only one file can be standard input");
    if (!c->types && (c->input || c->output || names_a_queue))
        wrong_call("check", "--input, --output and --queue name types from --types FILE");
    if (!c->types && !c->declarations && optind == argc)
        wrong_call("check", "name an overlay file, a snippet, or --types FILE");
}

static bool check_all(check *c, char **files)
{
    bool ok = true;

    if (cairn_host_create(&c->host) != CAIRN_OK)
        out_of_memory();
    if ((c->types && !check_types(c)) || (c->declarations && !check_declarations(c)))
        return false;
    c->spec.host = c->host;
    c->spec.queues = c->spec.queue_count > 0 ? c->queues : NULL;
    for (; *files; files++)
        ok &= is_yaml(*files) ? check_yaml(c, *files) : check_snippet(c, *files);
    return ok;
}

int check_command(int argc, char **argv)
{
    check c = {.queue_names = allocate((size_t)argc * sizeof *c.queue_names),
               .queues = allocate((size_t)argc * sizeof *c.queues)};

    parse_options(&c, argc, argv);

    bool ok = check_all(&c, argv + optind);

    if (c.report)
        print_json(c.report, JSON_INDENT(2));
    cairn_host_free(c.host);
    cairn_schema_free(c.schema);
    free(c.queue_names);
    free(c.queues);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
