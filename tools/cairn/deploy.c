#include "deploy.h"

#include "channels.h"
#include "command.h"
#include "overlays.h"
#include "text.h"

#include <stdlib.h>
#include <string.h>

const char deploy_help[] =
    "usage: cairn deploy FILE [--name PATH]\n"
    "       cairn deploy OVERLAY OPTION...\n"
    "       cairn deploy CHANNEL --derive NAME [OPTION...]\n"
    "\n"
    "Changes a running overlay, and prints each change. The first form puts its edited file in\n"
    "force. If any node cannot compile its part, nothing changes. OVERLAY is the path of the "
    "file,\n"
    "unless \"cairn run --name\" gave another.\n"
    "\n"
    "OVERLAY, CHANNEL and --name may be cairn://HOST:PORT/NAME, with a key in CAIRN_KEY that may\n"
    "deploy. In an overlay, that can change only snippets and their parameters.\n"
    "\n"
    "These edit the plan that is in force. They may be repeated, and take effect together:\n"
    "  --snippet STONE=FILE     give a stone, or a named snippet, the code in FILE; - is stdin\n"
    "  --set STONE.PARAM=VALUE  set a parameter\n"
    "  --move STONE=NODE        move a stone, with its queue and its state\n"
    "\n"
    "These leave the plan as it is:\n"
    "  --freeze STONE           keep the stone's events queued; may be repeated\n"
    "  --thaw STONE             let them go on; may be repeated\n"
    "  --stop                   end the sources, and wait until the overlay has drained\n"
    "\n"
    "  --name PATH              the overlay's name, if that is not FILE\n"
    "\n"
    "For a running channel, these give its subscribers derived variables, or take them away:\n"
    "  --derive NAME            derive NAME, which may be the name of its source, as these say:\n"
    "    --from ARRAY             the publisher's array (default: NAME)\n"
    "    --with ARRAY,...         further arrays with the same rows\n"
    "    --where EXPRESSION       keep the rows for which this C is true, such as 'row[2] > 0'\n"
    "    --snippet FILE           compute output.data from input.data; - is stdin\n"
    "    --function NAME          do so with a registered function\n"
    "    --kind KIND              the kind of the result, such as float32\n"
    "    --transpose              reverse the order of the dimensions\n"
    "    --whole                  join all blocks first\n"
    "    --by-block               leave the rows that are kept in a per-rank array\n"
    "    --place PLACE            cheapest (the default), publisher or subscriber\n"
    "    --unchecked              allow arrays that rank 0 did not put in its last step\n"
    "  --derivations FILE       deploy those of a YAML file, which can declare record types\n"
    "  --remove NAME            remove one that was deployed\n"
    "  --subscriber WHICH       only for the one with this number, or this subscription\n"
    "\n"
    "  --timeout TIME           how long to wait (default: 30s)\n"
    "  --json                   report in JSON\n";

enum {
    /* How often edits are made afresh, when another deployment has come between. */
    ATTEMPTS = 8
};

/* Each is also its option's place in the table. */
typedef enum step_kind {
    SNIPPET,
    SET,
    MOVE,
    FREEZE,
    THAW,
    STOP,
} step_kind;

static const struct option options[] = {{"snippet", required_argument, NULL, SNIPPET},
                                        {"set", required_argument, NULL, SET},
                                        {"move", required_argument, NULL, MOVE},
                                        {"freeze", required_argument, NULL, FREEZE},
                                        {"thaw", required_argument, NULL, THAW},
                                        {"stop", no_argument, NULL, STOP},
                                        {"name", required_argument, NULL, 'n'},
                                        {"timeout", required_argument, NULL, 't'},
                                        {"json", no_argument, NULL, 'j'},
                                        LAST_OPTIONS};

typedef struct step {
    step_kind kind;
    char *stone; /* a copy of the argument, which the next two point into */
    char *param, *value;
    char *source;
} step;

typedef struct deployment {
    const char *file, *name;
    double timeout;
    step *steps;
    size_t step_count;
    deploy_report *report;
} deployment;

static bool is_edit(step_kind kind)
{
    return kind <= MOVE;
}

/* Ends `text` at `mark`, and returns what follows; NULL unless something comes before. */
static char *cut(const char *text, char *mark)
{
    if (!mark || mark == text)
        return NULL;
    *mark = '\0';
    return mark + 1;
}

static step parse_step(step_kind kind)
{
    static const char *const forms[] = {"STONE=FILE", "STONE.PARAM=VALUE", "STONE=NODE"};
    step made = {.kind = kind, .stone = format_text("%s", kind == STOP ? "" : optarg)};

    if (!is_edit(kind))
        return made;
    made.value = cut(made.stone, strchr(made.stone, '='));
    if (kind == SET)
        made.param = cut(made.stone, strrchr(made.stone, '.'));
    if (made.value && (kind == SET ? made.param && *made.param : *made.value != '\0'))
        return made;
    free(made.stone);
    wrong_call("deploy", "--%s takes %s, not \"%s\"", options[kind].name, forms[kind], optarg);
}

/* Only edits can be undone together if one fails, so nothing else goes with them. */
static void check_steps(const deployment *d)
{
    int stdins = 0;

    for (size_t i = 0; i < d->step_count; i++) {
        step_kind first = d->steps[0].kind, kind = d->steps[i].kind;

        if (is_edit(first) != is_edit(kind) || (first == STOP) != (kind == STOP))
            wrong_call("deploy", "--%s and --%s need separate calls", options[first].name,
                       options[kind].name);
        stdins += kind == SNIPPET && strcmp(d->steps[i].value, "-") == 0;
    }
    if (stdins > 1)
        wrong_call("deploy", "only one file can be standard input");
}

static void parse_options(deployment *d, int argc, char **argv)
{
    for (int option; (option = next_option(argc, argv, options, deploy_help)) != -1;) {
        if (option == 'n')
            take_once(&d->name, "deploy", "name");
        else if (option == 't')
            d->timeout = take_seconds("deploy", "timeout");
        else if (option == 'j')
            d->report->json = true;
        else
            d->steps[d->step_count++] = parse_step((step_kind)option);
    }
    d->file = take_operand(argc, argv, "an overlay");
    if (d->step_count == 0 && is_remote(d->file))
        wrong_call("deploy",
                   "say what to deploy to %s: --snippet or --set, or a FILE before --name",
                   d->file);
    if (!d->name)
        d->name = d->file;
    check_steps(d);
}

static void on_change(const char *change, void *arg)
{
    deploy_report *report = arg;

    json_array_append_new(report->changes, string_of("%s", change));
    if (!report->json)
        print_line("%s", change);
}

static void on_mistake(const char *mistake, void *arg)
{
    deploy_report *report = arg;

    json_array_append_new(report->errors, string_of("%s", mistake));
    if (!report->json)
        print_mistake(mistake);
}

void note_change(deploy_report *report, char *text)
{
    on_change(text, report);
    free(text);
}

cairn_status note_failure(deploy_report *report, cairn_status status, char *text)
{
    json_array_append_new(report->errors, string_of("%s", text));
    if (!report->json)
        complain("%s", text);
    free(text);
    return status;
}

/* Takes the plan. */
static cairn_status put_in_force(deployment *d, cairn_plan *plan, cairn_status status)
{
    if (status == CAIRN_OK)
        status = cairn_plan_check(plan, NULL, on_mistake, d->report);
    if (status == CAIRN_OK)
        status = cairn_overlay_deploy(d->name, plan, on_change, d->report, d->timeout);
    cairn_plan_free(plan);
    return status;
}

static cairn_status deploy_file(deployment *d)
{
    cairn_plan *plan = NULL;
    cairn_status status = cairn_plan_read(d->file, &plan);

    return put_in_force(d, plan, status);
}

static cairn_status edit(cairn_plan *plan, const step *s)
{
    if (s->kind == SET)
        return cairn_plan_set_param(plan, s->stone, s->param, s->value);
    if (s->kind == MOVE)
        return cairn_plan_place(plan, s->stone, s->value);
    return cairn_plan_set_snippet(plan, s->stone, s->source,
                                  strcmp(s->value, "-") == 0 ? "<stdin>" : s->value);
}

static cairn_status deploy_edits(deployment *d)
{
    cairn_status status = CAIRN_IN_USE;

    for (step *s = d->steps; s < d->steps + d->step_count; s++) {
        const char *error;

        if (s->kind == SNIPPET && !(s->source = read_text_file(s->value, &error)))
            return note_failure(d->report, CAIRN_SYSTEM, format_text("%s: %s", s->value, error));
    }
    for (int attempt = 0; status == CAIRN_IN_USE && attempt < ATTEMPTS; attempt++) {
        cairn_plan *plan = NULL;

        status = cairn_overlay_plan(d->name, &plan);
        for (size_t i = 0; status == CAIRN_OK && i < d->step_count; i++)
            status = edit(plan, &d->steps[i]);
        status = put_in_force(d, plan, status);
    }
    return status;
}

static cairn_status freeze_and_thaw(deployment *d)
{
    cairn_status status = CAIRN_OK;

    for (step *s = d->steps; status == CAIRN_OK && s < d->steps + d->step_count; s++) {
        cairn_remote *remote = NULL;

        status = cairn_overlay_remote(d->name, s->stone, &remote);
        if (status == CAIRN_OK)
            status = s->kind == FREEZE ? cairn_remote_freeze(remote, s->stone, d->timeout)
                                       : cairn_remote_thaw(remote, s->stone);
        if (status == CAIRN_OK)
            note_change(d->report,
                        format_text("%s \"%s\"", s->kind == FREEZE ? "froze" : "thawed", s->stone));
        else
            note_failure(d->report, status, format_text("%s", cairn_last_error()));
        cairn_remote_close(remote);
    }
    return status;
}

static cairn_status stop(deployment *d)
{
    double start = seconds_now();
    cairn_status status = cairn_overlay_stop(d->name);

    if (status != CAIRN_OK)
        return status;
    while (status == CAIRN_OK) {
        cairn_plan *plan = NULL;
        double waited = seconds_now() - start;

        if (waited > d->timeout)
            return note_failure(
                d->report, CAIRN_TIMED_OUT,
                format_text("the sources of %s have ended, but it is still draining "
                            "after %g s; \"cairn top\" shows what it waits for",
                            d->name, d->timeout));
        pause_for(waited < 1 ? 0.02 : 0.2);
        status = cairn_overlay_plan(d->name, &plan);
        cairn_plan_free(plan);
    }
    if (status != CAIRN_NOT_FOUND)
        return status;
    note_change(d->report, format_text("stopped %s", d->name));
    return CAIRN_OK;
}

static void conclude(deploy_report *report, cairn_status status)
{
    if (status != CAIRN_OK && json_array_size(report->errors) == 0) {
        json_array_append_new(report->errors, string_of("%s", cairn_last_error()));
        if (!report->json)
            complain_of_library(NULL);
    }
    if (report->json)
        print_json(json_pack("{sb sO sO}", "ok", status == CAIRN_OK, "changes", report->changes,
                             "errors", report->errors),
                   JSON_INDENT(2));
    else if (status == CAIRN_OK && json_array_size(report->changes) == 0)
        print_line("nothing differs from the plan in force");
}

static cairn_status deploy_to_overlay(int argc, char **argv, deploy_report *report)
{
    deployment d = {
        .timeout = 30, .steps = allocate((size_t)argc * sizeof *d.steps), .report = report};

    parse_options(&d, argc, argv);

    cairn_status status = d.step_count == 0          ? deploy_file(&d)
                          : is_edit(d.steps[0].kind) ? deploy_edits(&d)
                          : d.steps[0].kind == STOP  ? stop(&d)
                                                     : freeze_and_thaw(&d);

    for (size_t i = 0; i < d.step_count; i++) {
        free(d.steps[i].stone);
        free(d.steps[i].source);
    }
    free(d.steps);
    return status;
}

int deploy_command(int argc, char **argv)
{
    deploy_report report = {.changes = json_array(), .errors = json_array()};
    cairn_status status =
        (is_for_channel(argc, argv) ? deploy_to_channel : deploy_to_overlay)(argc, argv, &report);

    conclude(&report, status);
    json_decref(report.changes);
    json_decref(report.errors);
    return status == CAIRN_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
