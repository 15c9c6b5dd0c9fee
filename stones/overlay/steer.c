/* Looking at a running overlay, and stopping it, from any process. */
#include "cm/base/path.h"
#include "cm/base/spelling.h"
#include "stones/control.h"
#include "stones/overlay/far.h"
#include "stones/overlay/survey.h"
#include "stones/report/draft.h"

#define STIR_LIMIT 1.0 /* seconds; a node that is not stirred finds out for itself */

static const overlay_far *far_overlays;

void overlay_far_register(const overlay_far *far)
{
    far_overlays = far;
}

const overlay_far *overlay_far_for(const char *name)
{
    return cm_is_url(name) ? far_overlays : NULL;
}

static cairn_status need_local(const char *name)
{
    if (!cm_is_url(name))
        return CAIRN_OK;
    return cm_fail(CAIRN_DENIED,
                   "a key may watch \"%s\" and change its snippets; it is stopped, frozen and "
                   "thawed only at its own site",
                   name);
}

static cairn_status begin(survey *self, const char *name)
{
    CM_TRY(survey_open(self, name, NULL));
    return survey_take(self);
}

cairn_status cairn_overlay_plan(const char *name, cairn_plan **plan)
{
    survey all;

    CM_NEED(name && plan);
    if (overlay_far_for(name))
        return far_overlays->plan(name, plan);

    cairn_status status = begin(&all, name);

    *plan = status == CAIRN_OK ? all.plan : NULL;
    if (*plan) {
        plan_set_basis(*plan, all.version);
        all.plan = NULL;
    }
    return survey_close(&all, status);
}

static void stir(survey *all)
{
    deadline limit = deadline_in(all->node, STIR_LIMIT);

    survey_call(all);
    cm_loop_lock(node_loop(all->node));
    for (size_t i = 0; all->callers && i < all->graph->node_count; i++) {
        parcel asked = {0};

        parcel_put_number(&asked, STEP_STIR);
        if (all->callers[i])
            caller_send(all->callers[i], VERB_KEEPER, &asked, 0);
        parcel_clear(&asked);
    }
    for (size_t i = 0; all->callers && i < all->graph->node_count; i++) {
        if (all->callers[i])
            caller_await(all->callers[i], NULL, deadline_left(limit));
    }
    cm_loop_unlock(node_loop(all->node));
}

cairn_status cairn_overlay_stop(const char *name)
{
    survey all;

    CM_NEED(name);
    CM_TRY(need_local(name));

    cairn_status status = begin(&all, name);

    if (status == CAIRN_OK)
        status = directory_mark_stopping(all.directory);
    if (status == CAIRN_OK)
        stir(&all);
    return survey_close(&all, status);
}

static cairn_status reach(survey *all, const char *name, cairn_remote **remote)
{
    const plan_stone *stone = cm_map_get_name(&all->graph->stones_by_name, name);
    cm_guess guess = {.typed = name};
    char hint[96];

    for (size_t i = 0; !stone && i < all->graph->stone_count; i++)
        cm_guess_consider(&guess, all->graph->stones[i].name, strlen(all->graph->stones[i].name));
    if (!stone)
        return cm_fail(CAIRN_NOT_FOUND, "the overlay has no stone \"%s\"%s", name,
                       cm_guess_hint(&guess, hint));

    const node_card *card = survey_card(all, stone->node->name);

    if (card->state != CAIRN_NODE_RUNNING)
        return cm_fail(CAIRN_UNREACHABLE,
                       "the stone \"%s\" is on the node \"%s\", which is not running", name,
                       stone->node->name);
    return cairn_remote_open(card->contact, NULL, remote);
}

cairn_status cairn_overlay_remote(const char *name, const char *stone, cairn_remote **remote)
{
    survey all;

    CM_NEED(name && stone && remote);
    *remote = NULL;
    CM_TRY(need_local(name));

    cairn_status status = begin(&all, name);

    return survey_close(&all, status == CAIRN_OK ? reach(&all, stone, remote) : status);
}

/* What the nodes have said, by the names of stones. */
typedef struct answers {
    cairn_report **reports; /* by node */
    cm_map stones;
} answers;

static cairn_status gather(survey *all, answers *heard, double timeout)
{
    deadline limit = deadline_in(all->node, timeout);
    size_t count = all->graph->node_count;

    survey_call(all);
    heard->reports = calloc(count, sizeof(cairn_report *));
    if (!heard->reports || !all->callers)
        return cm_fail_memory();
    cm_loop_lock(node_loop(all->node));
    for (size_t i = 0; i < count; i++) {
        if (all->callers[i])
            caller_send(all->callers[i], VERB_REPORT, NULL, 0);
    }
    for (size_t i = 0; i < count; i++) {
        if (all->callers[i])
            caller_await_report(all->callers[i], &heard->reports[i], deadline_left(limit));
    }
    cm_loop_unlock(node_loop(all->node));
    for (size_t i = 0; i < count; i++) {
        cairn_report *report = heard->reports[i];

        for (size_t k = 0; report && k < report->stone_count; k++)
            CM_TRY(cm_map_put_name(&heard->stones, report->stones[k].name, &report->stones[k]));
    }
    return CAIRN_OK;
}

static void add_node(survey *all, size_t index, const cairn_report *report, report_draft *draft)
{
    const plan_node *node = &all->graph->nodes[index];
    node_card *card = &all->cards[index];

    /* It may have gone since its card was read. */
    if (card->state == CAIRN_NODE_RUNNING && !report &&
        (member_look(all->directory, node->name, card) != CAIRN_OK ||
         card->state == CAIRN_NODE_RUNNING))
        card->state = CAIRN_NODE_SILENT;
    report_add_node(draft, (cairn_node_report){node->name, (int32_t)card->state, card->host,
                                               card->pid, node->program, node->reads_stdin});
    for (size_t i = 0; report && i < report->link_count; i++)
        report_add_link(draft, report->links[i]);
    for (size_t i = 0; report && i < report->counter_count; i++)
        report_add_counter(draft, report->counters[i]);
}

static cairn_status compile(survey *all, const answers *heard, cairn_report **report)
{
    report_draft draft = {0};

    for (size_t i = 0; i < all->graph->node_count; i++)
        add_node(all, i, heard->reports[i], &draft);
    for (size_t i = 0; i < all->graph->stone_count; i++) {
        const plan_stone *planned = &all->graph->stones[i];
        const cairn_stone_report *told = cm_map_get_name(&heard->stones, planned->name);

        if (told)
            report_add_stone(&draft, *told);
        else
            plan_report_stone(planned, &draft);
    }
    return report_finish(&draft, all->name, all->version, report);
}

cairn_status cairn_report_overlay(const char *name, cairn_report **report, double timeout)
{
    answers heard = {0};
    survey all;

    CM_NEED(name && report);
    *report = NULL;
    if (overlay_far_for(name))
        return far_overlays->report(name, report, timeout);

    cairn_status status = begin(&all, name);

    if (status == CAIRN_OK)
        status = gather(&all, &heard, timeout);
    if (status == CAIRN_OK)
        status = compile(&all, &heard, report);
    for (size_t i = 0; heard.reports && i < all.graph->node_count; i++)
        cairn_report_free(heard.reports[i]);
    free(heard.reports);
    cm_map_free(&heard.stones);
    return survey_close(&all, status);
}
