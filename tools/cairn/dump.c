#include "dump.h"

#include "channels.h"
#include "command.h"
#include "overlays.h"
#include "text.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    ABBREVIATED = 8
};

static const char help[] =
    "usage: cairn dump [OPTION]... CHANNEL | FILE\n"
    "\n"
    "Prints the steps that a live channel holds now, the steps in a channel's log, or the records\n"
    "in a record file. It consumes nothing. It shows the first 8 elements of each array. Of a "
    "live\n"
    "channel that holds no step, it prints the next.\n"
    "\n"
    "  --step RANGE  only these steps or records: N, FIRST-LAST or FIRST-\n"
    "  --var NAME    only this variable or field, or a path such as p[0].x; may be repeated\n"
    "  --type NAME   only the records whose type has this name or id\n"
    "  --wait TIME   how long to wait for that next step (default: 3s)\n"
    "  --all         show every element\n"
    "  --list        show names, types and shapes, and no values\n"
    "  --types       show the records' types as C declarations, and no values\n"
    "  --json        report in JSON\n"
    "  --csv         report every element in CSV\n"
    "  --rows PATH   report in CSV, with a row for each element of this array in a record\n";

bool dump_wants(dump *job, const char *name)
{
    bool wanted = job->name_count == 0;

    for (size_t i = 0; i < job->name_count; i++)
        if (strcmp(job->names[i].name, name) == 0)
            wanted = job->names[i].seen = true;
    return wanted;
}

void dump_note_hint(wanted_name *wanted)
{
    const char *hint = strstr(cairn_last_error(), "; did you mean");

    if (hint && !wanted->hint[0])
        snprintf(wanted->hint, sizeof wanted->hint, "%s", hint);
}

static bool is_json_list(const dump *job)
{
    return job->how.json && !job->csv && !job->types_only;
}

/* The JSON list is written an item at a time, so that a long log needs no more memory. */
void dump_begin_item(dump *job)
{
    if (is_json_list(job))
        putchar(job->printed ? ',' : '[');
    job->printed++;
}

/* Moves `*text` past a number, if it starts with one that fits. */
static bool take_number(char **text, uint64_t *number)
{
    if (!isdigit((unsigned char)**text))
        return false;
    errno = 0;
    *number = strtoull(*text, text, 10);
    return errno == 0;
}

static void parse_range(dump *job, char *text)
{
    if (job->range)
        wrong_call("dump", "--step takes one range");
    job->range = text;
    bool valid = take_number(&text, &job->first);

    job->last = job->first;
    if (valid && *text == '-') {
        job->last = UINT64_MAX;
        valid = !*++text || take_number(&text, &job->last);
    }
    if (!valid || *text || job->last < job->first)
        wrong_call("dump", "--step takes N, FIRST-LAST or FIRST-, not \"%s\"", job->range);
}

static void add_name(dump *job, const char *name)
{
    for (size_t i = 0; i < job->name_count; i++)
        if (strcmp(job->names[i].name, name) == 0)
            return;
    job->names[job->name_count++] = (wanted_name){.name = name};
}

static void parse_options(dump *job, int argc, char **argv)
{
    static const struct option options[] = {{"step", required_argument, NULL, 's'},
                                            {"var", required_argument, NULL, 'v'},
                                            {"all", no_argument, NULL, 'a'},
                                            {"list", no_argument, NULL, 'l'},
                                            {"json", no_argument, NULL, 'j'},
                                            {"csv", no_argument, NULL, 'c'},
                                            {"type", required_argument, NULL, 't'},
                                            {"types", no_argument, NULL, 'T'},
                                            {"rows", required_argument, NULL, 'r'},
                                            {"wait", required_argument, NULL, 'w'},
                                            LAST_OPTIONS};

    for (int option; (option = next_option(argc, argv, options, help)) != -1;) {
        if (option == 's')
            parse_range(job, optarg);
        else if (option == 'v')
            add_name(job, optarg);
        else if (option == 'r')
            take_once(&job->rows.name, "dump", "rows");
        else if (option == 'w')
            job->wait = take_seconds("dump", "wait");
        else if (option == 'a')
            job->how.limit = SIZE_MAX;
        else if (option == 'l')
            job->list_only = true;
        else if (option == 't')
            take_once(&job->type, "dump", "type");
        else if (option == 'T')
            job->types_only = true;
        else if (option == 'c')
            job->csv = true;
        else
            job->how.json = true;
    }
    job->csv |= job->rows.name != NULL;
    if (job->rows.name && job->name_count == 0)
        add_name(job, job->rows.name);
    if (job->csv && (job->how.json || job->list_only || job->types_only))
        wrong_call("dump", "%s does not go with --json, --list or --types",
                   job->rows.name ? "--rows" : "--csv");
    if (job->types_only && job->list_only)
        wrong_call("dump", "choose one of --list and --types");
    if (job->list_only && job->how.limit == SIZE_MAX)
        wrong_call("dump", "choose one of --all and --list");
    if (argc - optind != 1)
        wrong_call("dump", "dump takes one channel or record file");
    if (job->csv)
        job->how = (style){.json = true, .limit = SIZE_MAX};
}

int dump_conclude(const dump *job, cairn_status status, const char *source, const char *item)
{
    if (is_json_list(job))
        puts(job->printed ? "]" : "[]");
    if (status != CAIRN_OK)
        return complain_of_library(NULL);
    if (job->read == 0 && job->range)
        return complain("%s holds no %s %s", source, item, job->range);
    if (job->read == 0 && (job->name_count > 0 || job->type))
        return complain("%s holds no %s", source, item);
    if (job->read == 0 && !job->how.json)
        print_line("%s%s holds no %s", job->types_only ? "// " : "", source, item);

    int result = job->left_out ? EXIT_FAILURE : EXIT_SUCCESS;

    for (size_t i = 0; i < job->name_count; i++)
        if (!job->names[i].seen)
            result = complain("no %s that was read from %s has \"%s\"%s", item, source,
                              job->names[i].name, job->names[i].hint);
    return result;
}

static int dump_file(dump *job, const char *path)
{
    cairn_record_reader *reader;

    if (cairn_record_reader_open(path, &reader) != CAIRN_OK)
        return complain("%s", cairn_last_error());
    int result = dump_records(job, reader, path);

    cairn_record_reader_close(reader);
    return result;
}

/* A contact record is a record file too, but it stands for its channel, and it holds the key. */
static int dump_source(dump *job, const char *source)
{
    char *name;
    cairn_channel_info info;
    struct stat file;
    cairn_status status = find_channel(source, &name, &info);
    int missing = stat(source, &file) == 0 ? 0 : errno, result;

    if (status == CAIRN_OK && job->rows.name)
        result = complain("--rows is for record files, and %s is a channel", name);
    else if (status == CAIRN_OK)
        result = dump_channel(job, name);
    else if (!missing && S_ISREG(file.st_mode))
        result = dump_file(job, source);
    else if (missing && status == CAIRN_NOT_FOUND && !is_remote(source))
        result = complain("cannot open the file \"%s\" (%s), and %s", source, strerror(missing),
                          cairn_last_error());
    else
        result = complain("%s", cairn_last_error());
    free(name);
    return result;
}

int dump_command(int argc, char **argv)
{
    dump job = {.how.limit = ABBREVIATED, .last = UINT64_MAX, .wait = 3};

    job.names = allocate((size_t)argc * sizeof *job.names);
    parse_options(&job, argc, argv);
    int status = dump_source(&job, argv[optind]);

    free(job.names);
    return status;
}
