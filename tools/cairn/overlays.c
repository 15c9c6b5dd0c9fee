#include "overlays.h"

#include "command.h"
#include "text.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

double seconds_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void pause_for(double seconds)
{
    struct timespec span = {.tv_sec = (time_t)seconds};

    span.tv_nsec = (long)((seconds - (double)span.tv_sec) * 1e9);
    nanosleep(&span, NULL);
}

double take_seconds(const char *command, const char *option)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}};
    char *unit;
    double number = strtod(optarg, &unit);

    for (size_t i = 0; i < COUNT(units); i++) {
        double seconds = number * units[i].seconds;

        if (strcmp(unit, units[i].name) == 0 && seconds >= 1e-3 && seconds <= 1e6)
            return seconds;
    }
    wrong_call(command, "--%s takes a time from 1ms to 1000000s, not \"%s\"", option, optarg);
}

const char *take_operand(int argc, char **argv, const char *what)
{
    if (optind == argc)
        wrong_call(argv[0], "name %s", what);
    if (optind + 1 < argc)
        wrong_call(argv[0], "%s takes one operand, and no \"%s\"", argv[0], argv[optind + 1]);
    return argv[optind];
}

int complain_of_library(const char *who)
{
    char *text = format_text("cairn: %s%s%s", who ? who : "", who ? ": " : "", cairn_last_error());

    print_mistake(text);
    free(text);
    return EXIT_FAILURE;
}

static void on_mistake(const char *mistake, void *count)
{
    print_mistake(mistake);
    ++*(size_t *)count;
}

cairn_plan *read_sound_plan(const char *path)
{
    cairn_plan *plan = NULL;
    size_t mistakes = 0;

    if (cairn_plan_read(path, &plan) == CAIRN_OK &&
        cairn_plan_check(plan, NULL, on_mistake, &mistakes) == CAIRN_OK)
        return plan;
    if (mistakes == 0)
        complain_of_library(NULL);
    cairn_plan_free(plan);
    return NULL;
}

cairn_report *report_file(const char *path)
{
    cairn_plan *plan = read_sound_plan(path);
    cairn_report *report = NULL;

    if (plan && cairn_report_plan(plan, NULL, &report) != CAIRN_OK)
        complain_of_library(NULL);
    cairn_plan_free(plan);
    return report;
}

char *text_of_report(const cairn_report *report, cairn_report_form form)
{
    char *text;

    if (cairn_report_text(report, form, &text) != CAIRN_OK)
        out_of_memory();
    return text;
}

void print_report(const cairn_report *report, cairn_report_form form)
{
    char *text = text_of_report(report, form);

    fputs(text, stdout);
    free(text);
}

const cairn_node_report *find_node(const cairn_report *report, const char *name)
{
    for (size_t i = 0; i < report->node_count; i++) {
        if (strcmp(report->nodes[i].name, name) == 0)
            return &report->nodes[i];
    }
    return NULL;
}

bool node_lives(const cairn_node_report *node)
{
    return node->state == CAIRN_NODE_RUNNING || node->state == CAIRN_NODE_SILENT;
}
