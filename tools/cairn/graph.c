#include "channels.h"
#include "command.h"
#include "overlays.h"
#include "text.h"

#include <errno.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char help[] =
    "usage: cairn graph [OPTION]... OVERLAY\n"
    "\n"
    "Draws an overlay for Graphviz, in DOT: as it is now if it is running, or else as its file\n"
    "describes it. OVERLAY is the path of that file, unless \"cairn run --name\" gave another.\n"
    "One that is running may be cairn://HOST:PORT/NAME, with a key in CAIRN_KEY.\n"
    "\n"
    "  --file  draw the file, even if the overlay is running\n"
    "  --svg   write SVG, through Graphviz's dot\n"
    "  --json  write the nodes, stones and links in JSON\n";

/* Graphviz reads a file, so that neither side can wait for the other. */
static int run_dot(FILE *input)
{
    posix_spawn_file_actions_t files;
    pid_t child;
    int ending;

    if (posix_spawn_file_actions_init(&files) != 0 ||
        posix_spawn_file_actions_adddup2(&files, fileno(input), STDIN_FILENO) != 0)
        out_of_memory();

    int error =
        posix_spawnp(&child, "dot", &files, NULL, (char *[]){"dot", "-Tsvg", NULL}, environ);

    posix_spawn_file_actions_destroy(&files);
    if (error == ENOENT)
        return complain("--svg needs the program \"dot\", which is not in PATH; install Graphviz, "
                        "or leave out --svg to get DOT");
    if (error != 0)
        return complain("cannot run Graphviz's \"dot\": %s", strerror(error));
    if (waitpid(child, &ending, 0) != child || ending != 0)
        return complain("Graphviz's \"dot\" failed");
    return EXIT_SUCCESS;
}

static int print_svg(const cairn_report *report)
{
    char *text = text_of_report(report, CAIRN_REPORT_DOT);
    FILE *input = tmpfile();
    int status = input && fputs(text, input) >= 0 && fseek(input, 0, SEEK_SET) == 0
                     ? run_dot(input)
                     : complain("cannot write a temporary file: %s", strerror(errno));

    if (input)
        fclose(input);
    free(text);
    return status;
}

static cairn_report *report_on(const char *overlay, bool file_only)
{
    cairn_report *report = NULL;
    cairn_status status =
        file_only ? CAIRN_NOT_FOUND : cairn_report_overlay(overlay, &report, PATIENCE);

    if (status == CAIRN_NOT_FOUND && (file_only || !is_remote(overlay)))
        return report_file(overlay);
    if (status != CAIRN_OK)
        complain_of_library(NULL);
    return report;
}

int graph_command(int argc, char **argv)
{
    static const struct option options[] = {{"file", no_argument, NULL, 'f'},
                                            {"svg", no_argument, NULL, 's'},
                                            {"json", no_argument, NULL, 'j'},
                                            LAST_OPTIONS};
    bool file_only = false, svg = false, json = false;
    int status = EXIT_SUCCESS;

    for (int option; (option = next_option(argc, argv, options, help)) != -1;) {
        file_only |= option == 'f';
        svg |= option == 's';
        json |= option == 'j';
    }
    if (svg && json)
        wrong_call("graph", "choose one of --svg and --json");

    cairn_report *report = report_on(take_operand(argc, argv, "an overlay"), file_only);

    if (!report)
        return EXIT_FAILURE;
    if (svg)
        status = print_svg(report);
    else
        print_report(report, json ? CAIRN_REPORT_JSON : CAIRN_REPORT_DOT);
    cairn_report_free(report);
    return status;
}
