#include "stones/overlay/difference.h"

#include <stdarg.h>
#include <stdio.h>

static bool same_target(const plan_stone *a, const plan_stone *b)
{
    return a && b ? a->identity == b->identity : a == b;
}

static bool same_links(const plan_stone *a, const plan_stone *b)
{
    for (size_t i = 0; i < a->output_count && i < b->output_count; i++) {
        if (!same_target(a->outputs[i], b->outputs[i]))
            return false;
    }
    return a->output_count == b->output_count && same_target(a->errors, b->errors);
}

static bool same_node(const plan_stone *a, const plan_stone *b)
{
    return strcmp(a->node->name, b->node->name) == 0;
}

bool difference_rewires(const plan_graph *old, const plan_graph *next)
{
    for (const plan_stone *stone = next->stones; stone < next->stones + next->stone_count;
         stone++) {
        const plan_stone *before = plan_namesake(old, stone);

        if (!before || !same_links(before, stone) ||
            !recipe_fits_alike(before->recipe, stone->recipe) ||
            ((before->recipe->maker->source || before->recipe->maker->outside) &&
             !recipe_equal(before->recipe, stone->recipe)))
            return true;
    }
    return old->stone_count != next->stone_count;
}

static cairn_node_state state_of(const survey *all, const plan_node *node)
{
    const node_card *card = survey_card(all, node->name);

    return card ? card->state : CAIRN_NODE_ABSENT;
}

bool difference_moves(const survey *all, const plan_stone *old, const plan_stone *next)
{
    return old && !same_node(old, next) && state_of(all, old->node) == CAIRN_NODE_RUNNING;
}

static cairn_status check_stone(const survey *all, const plan_stone *old, const plan_stone *next)
{
    bool is_same = old && recipe_equal(old->recipe, next->recipe);
    const plan_node *left = state_of(all, next->node) == CAIRN_NODE_LEFT ? next->node : NULL;

    if (!left && old && state_of(all, old->node) == CAIRN_NODE_LEFT)
        left = old->node;
    if (left &&
        !(is_same && same_node(old, next) && next->recipe->input_count <= old->recipe->input_count))
        return cm_fail(CAIRN_INVALID,
                       "the stone \"%s\" cannot change, since the node \"%s\" has "
                       "ended and left",
                       next->name, left->name);
    if (!old || !old->recipe->maker->outside || state_of(all, old->node) != CAIRN_NODE_RUNNING)
        return CAIRN_OK;
    if (!same_node(old, next))
        return cm_fail(CAIRN_INVALID,
                       "the stone \"%s\" is a source or a sink, and cannot move; give it "
                       "\"node: %s\" to keep it there, or a new name to start another on \"%s\"",
                       next->name, old->node->name, next->node->name);
    if (!is_same && old->recipe->maker == next->recipe->maker && old->recipe->maker->source &&
        outline_equal(old->recipe->main, next->recipe->main))
        return cm_fail(
            CAIRN_INVALID,
            "the source \"%s\" or its type has changed, so it would lose its place in what "
            "it reads; to start it again, give it a new name",
            next->name);
    return CAIRN_OK;
}

cairn_status difference_check(const survey *all, const plan_graph *next)
{
    for (size_t i = 0; i < next->stone_count; i++)
        CM_TRY(check_stone(all, plan_namesake(all->graph, &next->stones[i]), &next->stones[i]));
    return CAIRN_OK;
}

typedef struct listener {
    cairn_change_visitor *changed;
    void *arg;
} listener;

static CM_PRINTF(2, 3) void tell(listener to, const char *format, ...)
{
    char sentence[CM_ERROR_MAX];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(sentence, sizeof sentence, format, arguments);
    va_end(arguments);
    to.changed(sentence, to.arg);
}

static void tell_stone(listener to, const survey *all, const plan_stone *old,
                       const plan_stone *next)
{
    if (!old) {
        tell(to, "added \"%s\" on \"%s\"", next->name, next->node->name);
        return;
    }
    if (!recipe_equal(old->recipe, next->recipe))
        tell(to, "redefined \"%s\"", next->name);
    else if (plan_params_differ(old, next))
        tell(to, "set the parameters of \"%s\"", next->name);
    if (!same_links(old, next))
        tell(to, "relinked \"%s\"", next->name);
    if (difference_moves(all, old, next))
        tell(to, "moved \"%s\" from \"%s\" to \"%s\"", next->name, old->node->name,
             next->node->name);
    else if (!same_node(old, next))
        tell(to, "started \"%s\" afresh on \"%s\", since \"%s\" is not running", next->name,
             next->node->name, old->node->name);
}

void difference_tell(const survey *all, const plan_graph *next, cairn_change_visitor *changed,
                     void *arg)
{
    const plan_graph *old = all->graph;
    listener to = {changed, arg};

    for (const plan_node *node = next->nodes; node < next->nodes + next->node_count; node++) {
        const plan_node *before = cm_map_get_name(&old->nodes_by_name, node->name);

        if (!before)
            tell(to, "added the node \"%s\", which builds its stones when it is started",
                 node->name);
        else if (strcmp(before->settings, node->settings) != 0)
            tell(to, "changed the settings of the node \"%s\", for when it is next started",
                 node->name);
    }
    for (size_t i = 0; i < next->stone_count; i++)
        tell_stone(to, all, plan_namesake(old, &next->stones[i]), &next->stones[i]);
    for (size_t i = 0; i < old->stone_count; i++) {
        if (!plan_namesake(next, &old->stones[i]))
            tell(to, "removed \"%s\"", old->stones[i].name);
    }
    for (size_t i = 0; i < old->node_count; i++) {
        if (!cm_map_get_name(&next->nodes_by_name, old->nodes[i].name))
            tell(to, "removed the node \"%s\"", old->nodes[i].name);
    }
}
