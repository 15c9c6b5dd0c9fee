/* Builds a plan by calls, and says where its stones are. */
#include <cairn/overlay.h>

#include <stdio.h>

int main(void)
{
    cairn_plan *plan = NULL;
    cairn_report *report = NULL;
    bool failed = cairn_plan_parse("nodes: [edge, hub]", "clock", &plan) ||
                  cairn_plan_define(plan, "clock", "timer: 1s") ||
                  cairn_plan_define(plan, "even", "filter: return input.number % 2 == 0;") ||
                  cairn_plan_define(plan, "out", "write_json: '-'") ||
                  cairn_plan_link(plan, "clock -> even -> out") ||
                  cairn_plan_place(plan, "even", "hub") || cairn_report_plan(plan, NULL, &report);

    if (failed)
        fprintf(stderr, "%s\n", cairn_last_error());
    for (size_t i = 0; !failed && i < report->stone_count; i++)
        printf("%s is on %s\n", report->stones[i].name, report->stones[i].node);
    cairn_report_free(report);
    cairn_plan_free(plan);
    return failed;
}
