/* The report on a plan that is not running. */
#include "stones/overlay/plan/parts.h"

#include "stones/report/draft.h"

void plan_report_stone(const plan_stone *stone, report_draft *draft)
{
    report_add_stone(draft, (cairn_stone_report){.name = stone->name,
                                                 .node = stone->node->name,
                                                 .kind = stone->recipe->maker->keys[0].name});
    for (size_t port = 0; port < stone->output_count; port++)
        report_add_link(draft,
                        (cairn_link_report){stone->name, stone->outputs[port]->name, .port = port});
    if (stone->errors)
        report_add_link(draft,
                        (cairn_link_report){stone->name, stone->errors->name, .errors = true});
}

cairn_status cairn_report_plan(const cairn_plan *plan, const cairn_host *host,
                               cairn_report **report)
{
    report_draft draft = {0};
    plan_graph *graph;

    CM_NEED(plan && report);
    *report = NULL;
    CM_TRY(plan_resolve(plan, host, &graph));
    for (const plan_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        report_add_node(&draft,
                        (cairn_node_report){node->name, CAIRN_NODE_ABSENT, .program = node->program,
                                            .reads_stdin = node->reads_stdin});
    for (size_t i = 0; i < graph->stone_count; i++)
        plan_report_stone(&graph->stones[i], &draft);
    plan_graph_free(graph);
    return report_finish(&draft, plan->name, 0, report);
}
