/* A report as a graph for Graphviz, with a cluster for each node. */
#include "stones/report/page.h"

#include <inttypes.h>
#include <string.h>

static const char *const node_styles[] = {
    [CAIRN_NODE_ABSENT] = "style=\"rounded,dashed\", color=gray50",
    [CAIRN_NODE_RUNNING] = "style=\"rounded,filled\", color=gray50, fillcolor=gray96",
    [CAIRN_NODE_SILENT] = "style=\"rounded,filled\", color=darkorange, fillcolor=papayawhip",
    [CAIRN_NODE_FAILED] = "style=\"rounded,filled,bold\", color=firebrick, fillcolor=mistyrose",
    [CAIRN_NODE_LEFT] = "style=\"rounded,dotted\", color=gray50",
};

/* Graphviz expands both backslashes and entities in a label. */
static void write_text(report_page *page, const char *before, const char *text, const char *after)
{
    static const char *const escapes[] = {"\\", "\\\\", "\"", "\\\"", "&", "&amp;", NULL};

    fputs(before, page->out);
    report_write_escaped(page->out, text, escapes);
    fputs(after, page->out);
}

/* What follows is added to whatever the cluster has already. */
static void open_cluster(report_page *page, const char *node)
{
    write_text(page, "  subgraph \"cluster ", node, "\" { ");
}

static void write_node(report_page *page, const cairn_node_report *node, bool has_stones)
{
    /* In a plan that is not running every node is absent, which is not worth a mark. */
    bool planned = page->report->version == 0 && node->state == CAIRN_NODE_ABSENT;
    size_t state = planned ? CAIRN_NODE_RUNNING : (size_t)node->state;

    open_cluster(page, node->name);
    write_text(page, "graph [label=\"", node->name, node->program ? " (program)" : "");
    if (state != CAIRN_NODE_RUNNING)
        fprintf(page->out, ": %s", cairn_node_state_name((cairn_node_state)state));
    if (*node->host && page->report->version > 0) {
        write_text(page, "\\n", node->host, "");
        fprintf(page->out, ", pid %" PRId64, node->pid);
    }
    fprintf(page->out, "\", %s]", node_styles[state < CM_COUNT(node_styles) ? state : 0]);
    /* An empty cluster would not be drawn. No stone's name has a single backslash. */
    if (!has_stones)
        write_text(page, " \"\\empty ", node->name, "\" [label=\"\", style=invis]");
    fputs(" }\n", page->out);
}

static void write_counts(FILE *out, const cairn_stone_report *stone)
{
    fprintf(out, "\\n%" PRIu64 " in, %" PRIu64 " out", stone->events_in, stone->events_out);
    if (stone->queued_events > 0)
        fprintf(out, "\\n%" PRIu64 " queued", stone->queued_events);
    if (stone->events_failed > 0)
        fprintf(out, "\\n%" PRIu64 " failed", stone->events_failed);
}

static void write_stone(report_page *page, const cairn_stone_report *stone)
{
    open_cluster(page, stone->node);
    write_text(page, "\"", stone->name, "\" ");
    write_text(page, "[label=\"", stone->name, "\\n");
    write_text(page, "(", stone->kind,
               stone->frozen  ? ", frozen)"
               : stone->ended ? ", ended)"
                              : ")");
    if (report_has_counts(page, stone))
        write_counts(page->out, stone);
    fprintf(page->out, "\"%s%s] }\n", stone->events_failed > 0 ? ", color=firebrick" : "",
            stone->frozen ? ", fillcolor=lightblue" : "");
}

static void write_link(report_page *page, const cairn_link_report *link, bool one_of_several)
{
    write_text(page, "  \"", link->from, "\" -> ");
    write_text(page, "\"", link->to, "\" [label=\"");
    if (link->errors)
        fputs("errors", page->out);
    else if (one_of_several)
        fprintf(page->out, "port %" PRIu64, link->port);
    write_text(page, *link->transport && (link->errors || one_of_several) ? ", " : "",
               link->transport, link->errors ? "\", style=dashed, color=firebrick]\n" : "\"]\n");
}

static cairn_status write_clusters(report_page *page, cm_map *with_stones)
{
    const cairn_report *report = page->report;

    for (size_t i = 0; i < report->stone_count; i++)
        CM_TRY(cm_map_put_name(with_stones, report->stones[i].node, &report->stones[i]));
    for (size_t i = 0; i < report->node_count; i++)
        write_node(page, &report->nodes[i], cm_map_get_name(with_stones, report->nodes[i].name));
    for (size_t i = 0; i < report->stone_count; i++)
        write_stone(page, &report->stones[i]);
    return CAIRN_OK;
}

static cairn_status write_links(report_page *page, cm_map *with_ports)
{
    const cairn_report *report = page->report;

    for (size_t i = 0; i < report->link_count; i++) {
        if (report->links[i].port > 0 && !report->links[i].errors)
            CM_TRY(cm_map_put_name(with_ports, report->links[i].from, &report->links[i]));
    }
    for (size_t i = 0; i < report->link_count; i++)
        write_link(page, &report->links[i], cm_map_get_name(with_ports, report->links[i].from));
    return CAIRN_OK;
}

cairn_status report_write_dot(report_page *page)
{
    cm_map with_stones = {0}, with_ports = {0};

    write_text(page, "digraph \"", page->report->name, "\" {\n");
    fputs("  graph [rankdir=LR, fontname=Helvetica, fontsize=12]\n"
          "  node [shape=box, style=\"rounded,filled\", fillcolor=white, fontname=Helvetica, "
          "fontsize=11]\n"
          "  edge [fontname=Helvetica, fontsize=9]\n",
          page->out);

    cairn_status status = write_clusters(page, &with_stones);

    if (status == CAIRN_OK)
        status = write_links(page, &with_ports);
    fputs("}\n", page->out);
    cm_map_free(&with_stones);
    cm_map_free(&with_ports);
    return status;
}
