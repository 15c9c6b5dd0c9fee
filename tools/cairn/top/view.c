#include "view.h"

#include "../command.h"
#include "../text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const column stone_columns[] = {
    {"STONE", false, 0}, {"NODE", false, 3},   {"KIND", false, 6},  {"IN/S", true, 0},
    {"OUT/S", true, 2},  {"IN", true, 4},      {"OUT", true, 5},    {"FAILED", true, 0},
    {"QUEUED", true, 0}, {"STALLED", true, 1}, {"STATE", false, 0},
};

static const column node_columns[] = {
    {"NODE", false, 0}, {"PID", true, 1}, {"HOST", false, 2}, {"STATE", false, 0}};

/* A report, and the places of its nodes and stones by name. */
typedef struct indexed {
    const cairn_report *report;
    json_t *nodes, *stones;
} indexed;

static indexed index_report(const cairn_report *report)
{
    indexed made = {report, json_object(), json_object()};

    for (size_t i = 0; report && i < report->node_count; i++)
        json_object_set_new_nocheck(made.nodes, report->nodes[i].name, count_of(i));
    for (size_t i = 0; report && i < report->stone_count; i++)
        json_object_set_new_nocheck(made.stones, report->stones[i].name, count_of(i));
    return made;
}

static void free_index(indexed *index)
{
    json_decref(index->nodes);
    json_decref(index->stones);
}

static cairn_node_state state_of_node(const indexed *index, const cairn_stone_report *stone)
{
    const json_t *place = json_object_get(index->nodes, stone->node);

    return place ? (cairn_node_state)index->report->nodes[json_integer_value(place)].state
                 : CAIRN_NODE_ABSENT;
}

/* NULL unless its counts then can be taken from its counts now. */
static const cairn_stone_report *earlier_self(const indexed *before,
                                              const cairn_stone_report *stone)
{
    const json_t *place = json_object_get(before->stones, stone->name);
    const cairn_stone_report *was =
        place ? &before->report->stones[json_integer_value(place)] : NULL;

    return was && state_of_node(before, was) == CAIRN_NODE_RUNNING &&
                   was->events_in <= stone->events_in && was->events_out <= stone->events_out
               ? was
               : NULL;
}

static line_style style_of_state(cairn_node_state state)
{
    return state == CAIRN_NODE_RUNNING  ? PLAIN
           : state == CAIRN_NODE_FAILED ? ALARM
           : state == CAIRN_NODE_LEFT   ? FAINT
                                        : WARNING;
}

static row unanswered_row(const cairn_stone_report *stone, cairn_node_state state)
{
    row r = {{format_text("%s", stone->name), format_text("%s", stone->node),
              format_text("%s", stone->kind)},
             style_of_state(state)};
    size_t c = 3;

    while (c + 1 < COUNT(stone_columns))
        r.cells[c++] = no_cell();
    r.cells[c] = format_text("node %s", cairn_node_state_name(state));
    return r;
}

static const char *activity_of(const cairn_stone_report *stone)
{
    return stone->ended          ? "ended"
           : stone->frozen       ? "frozen"
           : *stone->waiting_for ? "waiting"
                                 : "running";
}

static row stone_row(const sheet *s, const cairn_stone_report *stone, const cairn_stone_report *was,
                     double seconds)
{
    double stalled =
        was ? fmin(fmax((stone->stalled_seconds - was->stalled_seconds) / seconds, 0), 1) : 0;
    bool failing = stone->events_failed > (was ? was->events_failed : 0);

    return (row){
        {
            format_text("%s", stone->name),
            format_text("%s", stone->node),
            format_text("%s", stone->kind),
            was ? short_number((double)(stone->events_in - was->events_in) / seconds) : no_cell(),
            was ? short_number((double)(stone->events_out - was->events_out) / seconds) : no_cell(),
            count_cell(s, stone->events_in),
            count_cell(s, stone->events_out),
            count_cell(s, stone->events_failed),
            count_cell(s, stone->queued_events),
            was ? format_text("%.0f%%", 100 * stalled) : no_cell(),
            format_text("%s", activity_of(stone)),
        },
        failing                          ? ALARM
        : stone->ended                   ? FAINT
        : stone->frozen || stalled > 0.5 ? WARNING
                                         : PLAIN,
    };
}

static void add_stones(sheet *s, const sample *now, const sample *before)
{
    const cairn_report *report = now->report;
    indexed present = index_report(report), past = index_report(before->report);
    row *rows = reallocate(NULL, report->stone_count + 1, sizeof *rows);

    for (size_t i = 0; i < report->stone_count; i++) {
        const cairn_stone_report *stone = &report->stones[i];
        cairn_node_state state = state_of_node(&present, stone);

        rows[i] = state == CAIRN_NODE_RUNNING
                      ? stone_row(s, stone, earlier_self(&past, stone), now->time - before->time)
                      : unanswered_row(stone, state);
    }
    sheet_add_table(s, stone_columns, COUNT(stone_columns), rows, report->stone_count);
    free(rows);
    free_index(&present);
    free_index(&past);
}

static const char *error_of(const cairn_stone_report *stone)
{
    return stone->last_error;
}

static const char *wait_of(const cairn_stone_report *stone)
{
    return stone->waiting_for;
}

/* Only a note's first line is shown; a snippet's fault goes on to quote its code. */
static void add_notes(sheet *s, const cairn_report *report, const char *heading,
                      const char *(*note_of)(const cairn_stone_report *))
{
    size_t before = s->count;

    for (size_t i = 0; i < report->stone_count; i++) {
        const char *note = note_of(&report->stones[i]);

        if (!*note)
            continue;
        if (s->count == before) {
            sheet_add_text(s, PLAIN, format_text("%s", ""));
            sheet_add_text(s, HEADING, format_text("%s", heading));
        }
        sheet_add_text(
            s, PLAIN,
            format_text("%s: %.*s", report->stones[i].name, (int)strcspn(note, "\n"), note));
    }
}

static void add_nodes(sheet *s, const cairn_report *report)
{
    row *rows = reallocate(NULL, report->node_count + 1, sizeof *rows);

    for (size_t i = 0; i < report->node_count; i++) {
        const cairn_node_report *node = &report->nodes[i];
        cairn_node_state state = (cairn_node_state)node->state;

        rows[i] = (row){
            {
                format_text("%s", node->name),
                node->pid ? format_text("%" PRId64, node->pid) : no_cell(),
                *node->host ? format_text("%s", node->host) : no_cell(),
                format_text("%s%s", cairn_node_state_name(state),
                            node->program ? " (program)" : ""),
            },
            style_of_state(state),
        };
    }
    sheet_add_text(s, PLAIN, format_text("%s", ""));
    sheet_add_table(s, node_columns, COUNT(node_columns), rows, report->node_count);
    free(rows);
}

static void add_transports(sheet *s, const cairn_report *report)
{
    json_t *uses = json_object();

    for (size_t i = 0; i < report->link_count; i++) {
        const cairn_link_report *link = &report->links[i];

        note_transport(uses, link->transport, link->why,
                       format_text("%s > %s", link->from, link->to));
    }
    sheet_add_transports(s, uses);
}

static void add_title(sheet *s, const cairn_report *report)
{
    size_t in_state[CAIRN_NODE_LEFT + 1] = {0}, size;
    const char *slash = s->width > 0 ? strrchr(report->name, '/') : NULL;
    char *text;
    FILE *out = begin_text(&text, &size);

    for (size_t i = 0; i < report->node_count; i++) {
        if ((size_t)report->nodes[i].state < COUNT(in_state))
            in_state[report->nodes[i].state]++;
    }
    fputs(slash ? slash + 1 : report->name, out);
    if (report->version > 0)
        fprintf(out, ", version %" PRIu64, report->version);
    fprintf(out, ": %zu of %" PRIu64 " nodes running", in_state[CAIRN_NODE_RUNNING],
            report->node_count);
    for (size_t state = 0; state < COUNT(in_state); state++) {
        if (state != CAIRN_NODE_RUNNING && in_state[state] > 0)
            fprintf(out, ", %zu %s", in_state[state],
                    cairn_node_state_name((cairn_node_state)state));
    }
    end_text(out);

    sheet_add_title(s, in_state[CAIRN_NODE_FAILED] > 0 ? ALARM : PLAIN, text);
}

void lay_out_view(sheet *s, const sample *now, const sample *before)
{
    add_title(s, now->report);
    add_stones(s, now, before);
    add_nodes(s, now->report);
    add_transports(s, now->report);
    add_notes(s, now->report, "LAST ERRORS", error_of);
    /* These come and go, and so are last. */
    add_notes(s, now->report, "WAITING FOR", wait_of);
}
