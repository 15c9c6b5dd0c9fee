/* A report is a record, so its encoding is both the one block that a caller frees and what travels.
 */
#include "stones/report/draft.h"

#include <cairn/codec.h>
#include <cairn/fields.h>

#include <pthread.h>
#include <string.h>
#include <time.h>

#define FIELD(part, name) CAIRN_FIELD(cairn_##part##_report, name)
#define LIST(part)                                                                                 \
    CAIRN_DYNAMIC_FIELD(cairn_report, part##s, part##_count, "cairn_" #part "_report")

static const cairn_field node_fields[] = {
    FIELD(node, name), FIELD(node, state),   FIELD(node, host),
    FIELD(node, pid),  FIELD(node, program), FIELD(node, reads_stdin),
};

static const cairn_field stone_fields[] = {
    FIELD(stone, name),          FIELD(stone, node),         FIELD(stone, kind),
    FIELD(stone, events_in),     FIELD(stone, events_out),   FIELD(stone, events_failed),
    FIELD(stone, queued_events), FIELD(stone, queued_bytes), FIELD(stone, stalled_seconds),
    FIELD(stone, waiting_for),   FIELD(stone, last_error),   FIELD(stone, frozen),
    FIELD(stone, ended),
};

static const cairn_field link_fields[] = {
    FIELD(link, from),   FIELD(link, to),        FIELD(link, port),
    FIELD(link, errors), FIELD(link, transport), FIELD(link, why),
};

static const cairn_field counter_fields[] = {
    FIELD(counter, node),
    FIELD(counter, name),
    FIELD(counter, value),
};

static const cairn_field report_fields[] = {
    CAIRN_FIELD(cairn_report, name),
    CAIRN_FIELD(cairn_report, time),
    CAIRN_FIELD(cairn_report, version),
    CAIRN_FIELD(cairn_report, node_count),
    CAIRN_FIELD(cairn_report, stone_count),
    CAIRN_FIELD(cairn_report, link_count),
    CAIRN_FIELD(cairn_report, counter_count),
    LIST(node),
    LIST(stone),
    LIST(link),
    LIST(counter),
};

static const cairn_structure structures[] = {
    CAIRN_STRUCTURE(cairn_report, report_fields),
    CAIRN_STRUCTURE(cairn_node_report, node_fields),
    CAIRN_STRUCTURE(cairn_stone_report, stone_fields),
    CAIRN_STRUCTURE(cairn_link_report, link_fields),
    CAIRN_STRUCTURE(cairn_counter_report, counter_fields),
};

/* They last as long as the process. The first is that of a whole report. */
static cairn_type *types[CM_COUNT(structures)];

static void make_types(void)
{
    if (cairn_types_create(structures, CM_COUNT(structures), types) != CAIRN_OK)
        types[0] = NULL;
}

static cairn_status need_types(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, make_types);
    return types[0] ? CAIRN_OK : cm_fail_memory();
}

static void keep(report_draft *draft, cairn_status status)
{
    if (draft->status == CAIRN_OK)
        draft->status = status;
}

static void own(report_draft *draft, const char **text)
{
    *text = *text && **text ? cm_arena_text(&draft->arena, *text, strlen(*text)) : "";
    if (!*text)
        keep(draft, CAIRN_NO_MEMORY);
}

void report_add_node(report_draft *draft, cairn_node_report node)
{
    own(draft, &node.name);
    own(draft, &node.host);
    keep(draft, CM_PUSH(&draft->nodes, node));
}

void report_add_stone(report_draft *draft, cairn_stone_report stone)
{
    own(draft, &stone.name);
    own(draft, &stone.node);
    own(draft, &stone.kind);
    own(draft, &stone.waiting_for);
    own(draft, &stone.last_error);
    keep(draft, CM_PUSH(&draft->stones, stone));
}

void report_add_link(report_draft *draft, cairn_link_report link)
{
    own(draft, &link.from);
    own(draft, &link.to);
    own(draft, &link.transport);
    own(draft, &link.why);
    keep(draft, CM_PUSH(&draft->links, link));
}

void report_add_counter(report_draft *draft, cairn_counter_report counter)
{
    own(draft, &counter.node);
    own(draft, &counter.name);
    keep(draft, CM_PUSH(&draft->counters, counter));
}

static cairn_status copy_into_one_block(const cairn_report *scattered, cairn_report **report)
{
    size_t size;

    CM_TRY(need_types());
    cairn_status status = cairn_encode(types[0], scattered, NULL, 0, &size);
    if (status != CAIRN_LIMIT)
        return status;

    void *block = malloc(size);
    if (!block)
        return cm_fail_memory();
    status = cairn_encode(types[0], scattered, block, size, &size);
    if (status == CAIRN_OK)
        status = cairn_decode(types[0], block, size);
    if (status == CAIRN_OK)
        *report = block;
    else
        free(block);
    return status;
}

cairn_status report_finish(report_draft *draft, const char *name, uint64_t version,
                           cairn_report **report)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    const cairn_report scattered = {
        .name = name ? name : "",
        .time = (double)now.tv_sec + (double)now.tv_nsec / 1e9,
        .version = version,
        .node_count = draft->nodes.count,
        .stone_count = draft->stones.count,
        .link_count = draft->links.count,
        .counter_count = draft->counters.count,
        .nodes = draft->nodes.at,
        .stones = draft->stones.at,
        .links = draft->links.at,
        .counters = draft->counters.at,
    };
    cairn_status status = draft->status;

    *report = NULL;
    if (status == CAIRN_OK)
        status = copy_into_one_block(&scattered, report);
    else if (status == CAIRN_NO_MEMORY)
        status = cm_fail_memory();

    cm_arena_free(&draft->arena);
    free(draft->nodes.at);
    free(draft->stones.at);
    free(draft->links.at);
    free(draft->counters.at);
    *draft = (report_draft){0};
    return status;
}

void report_put(parcel *out, const cairn_report *report)
{
    if (parcel_keep(out, need_types()))
        parcel_put_record(out, types[0], report);
}

cairn_report *report_take(parcel *in)
{
    const cairn_report *sent =
        parcel_keep(in, need_types()) ? parcel_take_record(in, types[0]) : NULL;
    report_draft draft = {0};
    cairn_report *report;

    if (!sent)
        return NULL;
    /* Going through a draft replaces any NULL text that the peer has sent. */
    for (size_t i = 0; i < sent->node_count; i++)
        report_add_node(&draft, sent->nodes[i]);
    for (size_t i = 0; i < sent->stone_count; i++)
        report_add_stone(&draft, sent->stones[i]);
    for (size_t i = 0; i < sent->link_count; i++)
        report_add_link(&draft, sent->links[i]);
    for (size_t i = 0; i < sent->counter_count; i++)
        report_add_counter(&draft, sent->counters[i]);
    parcel_keep(in, report_finish(&draft, sent->name, sent->version, &report));
    if (report)
        report->time = sent->time;
    return report;
}

void cairn_report_free(cairn_report *report)
{
    free(report);
}

const char *cairn_node_state_name(cairn_node_state state)
{
    static const char *const names[] = {
        [CAIRN_NODE_ABSENT] = "absent", [CAIRN_NODE_RUNNING] = "running",
        [CAIRN_NODE_SILENT] = "silent", [CAIRN_NODE_FAILED] = "failed",
        [CAIRN_NODE_LEFT] = "left",
    };

    return (size_t)state < CM_COUNT(names) ? names[state] : "unknown";
}
