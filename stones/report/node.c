/* The report of one node. */
#include "stones/bridge.h"
#include "stones/remote/session.h"
#include "stones/remote/stand_in.h"
#include "stones/report/draft.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

static const char *name_of(const cairn_stone *stone, char out[32])
{
    const stand_in *away = stone->destroyed ? NULL : stand_in_of(stone);

    if (stone->name || (away && away->label[0]))
        return stone->name ? stone->name : away->label;
    snprintf(out, 32, "#%" PRIu64, stone->identity % 1000000);
    return out;
}

static void add_link(report_draft *draft, const cairn_stone *from, const cairn_stone *to,
                     size_t port)
{
    const wire *lane = to->destroyed ? NULL : (wire *)stand_in_lane(to, from->identity);
    const cm_transport *transport = lane ? lane->transport : bridge_transport(to);
    const cm_stream *stream = lane ? lane->stream : bridge_stream(to);
    char from_name[32], to_name[32];

    if (!to->destroyed)
        report_add_link(draft,
                        (cairn_link_report){name_of(from, from_name), name_of(to, to_name),
                                            port == SIZE_MAX ? 0 : port, port == SIZE_MAX,
                                            transport ? transport->name : NULL,
                                            transport && stream ? cm_stream_why(stream) : NULL});
}

static void add_stone(report_draft *draft, cairn_stone *stone, const char *node)
{
    bool held = stone_is_held(stone);
    char name[32], waiting_for[CM_ERROR_MAX] = "";
    uint64_t queued = 0;

    for (const cairn_event *event = stone->first; event; event = event->next)
        queued += event->type != NULL;
    if (held || stone->frozen || (queued && stone_ready(stone) != CAIRN_OK))
        stone_describe_delay(stone, waiting_for, sizeof waiting_for);
    report_add_stone(draft, (cairn_stone_report){
                                .name = name_of(stone, name),
                                .node = node,
                                .kind = stone_kind_name(stone),
                                .events_in = stone->events_in,
                                .events_out = stone->events_out,
                                .events_failed = stone->events_failed,
                                .queued_events = queued,
                                .queued_bytes = stone->queued_bytes,
                                .stalled_seconds = cm_seconds(
                                    stone->stalled + (held ? cm_now() - stone->held_since : 0)),
                                .waiting_for = waiting_for,
                                .last_error = stone->last_error,
                                .frozen = stone->frozen,
                                .ended = stone->ended,
                            });
    for (size_t port = 0; port < stone->outputs.count; port++)
        add_link(draft, stone, stone->outputs.at[port], port);
    if (stone->errors)
        add_link(draft, stone, stone->errors, SIZE_MAX);
}

cairn_status cairn_report_node(cairn_node *node, cairn_report **report)
{
    CM_NEED(node && report);
    CM_TRY(cm_loop_enter(node_loop(node)));

    report_draft draft = {0};
    char host[72] = "", process[96];
    const char *name = node->keeper ? node->keeper->name : process;
    cairn_counter_report counter = {.node = name};

    gethostname(host, sizeof host - 1);
    snprintf(process, sizeof process, "%s:%d", host, (int)getpid());
    report_add_node(&draft, (cairn_node_report){name, CAIRN_NODE_RUNNING, host, .pid = getpid()});
    cm_list_each (at, &node->stones) {
        cairn_stone *stone = CM_OWNER(at, cairn_stone, in_node);

        if (!stone_is_plumbing(stone) && !(node->keeper && stand_in_of(stone)))
            add_stone(&draft, stone, name);
    }
    cm_loop_unlock(node_loop(node));
    for (size_t i = 0; cairn_node_counter_at(node, i, &counter.name, &counter.value); i++)
        report_add_counter(&draft, counter);
    return report_finish(&draft, name, 0, report);
}
