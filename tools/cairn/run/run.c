/* `cairn run`: which nodes this process is to start. */
#include "../channels.h"
#include "../command.h"
#include "../overlays.h"
#include "../text.h"
#include "node.h"
#include "ranks.h"
#include "supervisor.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
    "usage: cairn run [OPTION]... FILE\n"
    "\n"
    "Runs the overlay that FILE describes, with a process for each node that is not a program's,\n"
    "until its sources end. If it is running already, only the missing nodes are started. Under\n"
    "mpirun or srun the nodes are spread over the ranks.\n"
    "\n"
    "SIGINT or SIGTERM ends the sources and drains the overlay; a second one quits at once. The\n"
    "exit status is 1 if a node failed or an event was lost.\n"
    "\n"
    "  --node NODE  run only this node; may be repeated\n"
    "  --name PATH  the overlay's name, where its nodes meet in PATH.run (default: FILE)\n"
    "  --restart N  start a node that dies again, up to N times\n";

typedef struct request {
    run_spec spec;
    const char **names; /* from --node */
    size_t name_count;
    int supervisor; /* in a child, its socket; or else -1 */
} request;

static void add_name(request *r, const char *name)
{
    for (size_t i = 0; i < r->name_count; i++) {
        if (strcmp(r->names[i], name) == 0)
            return;
    }
    r->names[r->name_count++] = name;
}

static void parse_options(request *r, int argc, char **argv)
{
    /* The last two are how a supervisor starts its children. */
    static const struct option options[] = {
        {"node", required_argument, NULL, 'o'},       {"name", required_argument, NULL, 'n'},
        {"restart", required_argument, NULL, 'r'},    {"child", required_argument, NULL, 'c'},
        {"late-child", required_argument, NULL, 'l'}, LAST_OPTIONS};

    for (int option; (option = next_option(argc, argv, options, help)) != -1;) {
        if (option == 'o') {
            add_name(r, optarg);
        } else if (option == 'n') {
            take_once(&r->spec.overlay, "run", "name");
        } else if (option == 'r') {
            r->spec.restarts = (unsigned)take_count("run", "restart", INT_MAX);
        } else {
            r->supervisor = (int)take_count("run", "child", INT_MAX);
            r->spec.late = option == 'l';
        }
    }
    r->spec.file = take_operand(argc, argv, "an overlay file");
    if (!r->spec.overlay)
        r->spec.overlay = r->spec.file;
    if (is_remote(r->spec.overlay))
        wrong_call("run", "%s is at another site, and runs only there", r->spec.overlay);
    if (!*r->spec.overlay)
        wrong_call("run", "an overlay's name is a path, and cannot be empty");
    if (r->supervisor >= 0 && r->name_count != 1)
        wrong_call("run", "a child runs one node");
}

static bool is_missing(const cairn_node_report *node)
{
    return node->state == CAIRN_NODE_ABSENT || node->state == CAIRN_NODE_FAILED;
}

/* The names of the programs' nodes that are missing, or of all the nodes. */
static char *list_nodes(const cairn_report *report, bool left_to_programs)
{
    char *text;
    size_t size, listed = 0;
    FILE *out = begin_text(&text, &size);

    for (size_t i = 0; i < report->node_count; i++) {
        const cairn_node_report *node = &report->nodes[i];

        if (!left_to_programs || (node->program && is_missing(node)))
            fprintf(out, "%s%s", listed++ ? ", " : "", node->name);
    }
    end_text(out);
    return text;
}

static int choose_named(request *r)
{
    run_spec *spec = &r->spec;

    for (size_t i = 0; i < r->name_count; i++) {
        const cairn_node_report *node = find_node(spec->report, r->names[i]);

        if (!node) {
            char *all = list_nodes(spec->report, false);

            complain("%s%s has no node \"%s\"; it has %s", spec->late ? "the running " : "",
                     spec->late ? spec->overlay : spec->file, r->names[i], all);
            free(all);
            return EXIT_FAILURE;
        }
        if (node->program)
            return complain("node %s needs a program's source, handler or function, so that "
                            "program must run it",
                            node->name);
        if (node_lives(node))
            return complain("node %s is running already, as process %lld on %s", node->name,
                            (long long)node->pid, node->host);
        spec->nodes[spec->node_count++] = node;
    }
    return EXIT_SUCCESS;
}

/* Deals the nodes out to the ranks, starting with the one that reads standard input, which only
 * rank 0 has. A node that is running keeps its turn, since another rank may have just started it.
 */
static void choose_share(run_spec *spec, job_place place)
{
    long turn = 0;

    for (int readers = 1; readers >= 0; readers--) {
        for (size_t i = 0; i < spec->report->node_count; i++) {
            const cairn_node_report *node = &spec->report->nodes[i];

            if (node->program || node->reads_stdin != readers)
                continue;

            bool mine = turn++ % place.size == place.rank;

            if (mine && is_missing(node))
                spec->nodes[spec->node_count++] = node;
        }
    }
}

static int choose_missing(run_spec *spec, job_place place)
{
    char *programs = list_nodes(spec->report, true);
    bool several = strchr(programs, ',');

    choose_share(spec, place);
    spec->in_charge = place.rank == 0;
    spec->all_or_none = !spec->late || place.size > 1;
    if (spec->in_charge && *programs)
        complain("leaving %s %s to %s", several ? "nodes" : "node", programs,
                 several ? "programs" : "a program");
    free(programs);
    if (spec->node_count > 0 || place.size > 1 || place.rank > 0)
        return EXIT_SUCCESS;
    if (!spec->late)
        return complain("%s has no other node to run", spec->file);
    return complain(
        "%s is running, and has no node to start; \"cairn deploy\" puts an edited file in force",
        spec->overlay);
}

/* A running overlay keeps the plan that is in force, so its file is not even read. */
static cairn_report *survey(run_spec *spec)
{
    cairn_report *report = NULL;
    cairn_status status = cairn_report_overlay(spec->overlay, &report, PATIENCE);

    spec->late = status == CAIRN_OK;
    if (status == CAIRN_NOT_FOUND)
        return report_file(spec->file);
    if (status != CAIRN_OK)
        complain_of_library(NULL);
    return report;
}

static int run_nodes(request *r)
{
    run_spec *spec = &r->spec;
    cairn_report *report = survey(spec);

    if (!report)
        return EXIT_FAILURE;
    spec->report = report;
    spec->nodes = allocate(report->node_count * sizeof *spec->nodes);

    int status = r->name_count > 0 ? choose_named(r) : choose_missing(spec, find_place_in_job());

    if (status == EXIT_SUCCESS && spec->node_count > 0)
        status = supervise(spec);
    cairn_set_log_handler(NULL, NULL);
    free(spec->nodes);
    cairn_report_free(report);
    return status;
}

/* One of our own descriptors would otherwise be taken for a stream that is closed. Output to such
 * a stream still fails. */
static void fill_closed_streams(void)
{
    int fd;

    while ((fd = open("/dev/null", O_RDONLY)) >= 0 && fd <= STDERR_FILENO)
        continue;
    if (fd >= 0)
        close(fd);
}

int run_command(int argc, char **argv)
{
    request r = {.names = allocate((size_t)argc * sizeof *r.names), .supervisor = -1};
    int status = EXIT_SUCCESS;

    parse_options(&r, argc, argv);
    fill_closed_streams();
    if (r.supervisor >= 0)
        be_child_node(
            &(node_task){r.spec.file, r.spec.overlay, r.names[0], r.spec.late, r.supervisor});
    else
        status = run_nodes(&r);
    free(r.names);
    return status;
}
