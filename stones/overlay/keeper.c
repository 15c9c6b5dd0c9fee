/* A node's keeper. It makes a round whenever the node has news, and otherwise ever more rarely. */
#include "cm/base/log.h"
#include "stones/overlay/member.h"
#include "stones/remote/stand_in.h"

#include <stdio.h>

#define SHORTEST_REST CM_MILLISECOND
#define LONGEST_WAITING_REST (200 * CM_MILLISECOND)
#define LONGEST_REST CM_SECOND
#define PULSE_LIMIT 2.0 /* seconds */

enum {
    REST_PER_WORK = 20
};

typedef struct tour {
    cairn_overlay *member;
    uint64_t round;
    bool waiting; /* for something that brings no news */
    bool hurries; /* it has ended a stone of a cycle, which the next may be waiting for */
    cm_time done_since;
} tour;

static const node_card *card_of(tour *self, const plan_node *node)
{
    static const node_card unknown = {.state = CAIRN_NODE_SILENT};
    const node_card *card = neighbour_card(self->member, node->name, self->round);

    return card ? card : &unknown;
}

static const plan_stone *planned_input(const cairn_overlay *member, const stone_input *input)
{
    return cm_map_get_name(&member->graph->stones_by_name, input->name);
}

/* The files are read first, without the node's lock. */
static void look_around(tour *self)
{
    const cairn_overlay *member = self->member;
    const plan_graph *graph = member->graph;

    for (const plan_stone *stone = graph->stones; stone < graph->stones + graph->stone_count;
         stone++) {
        for (size_t i = 0; i < stone->recipe->input_count; i++) {
            const plan_stone *input = planned_input(member, &stone->recipe->inputs[i]);

            if (input && member_has(member, input) != member_has(member, stone))
                card_of(self, member_has(member, stone) ? input->node : stone->node);
        }
    }
}

/* Whether nothing more is to be had from a node, nor given to it. */
static bool is_gone(const cairn_overlay *member, const node_card *card)
{
    return card->state == CAIRN_NODE_LEFT ||
           (member->stopping &&
            (card->state == CAIRN_NODE_FAILED || card->state == CAIRN_NODE_ABSENT));
}

static void find_way(tour *self, cairn_stone *stone, const plan_stone *planned)
{
    const stand_in *away = stand_in_of(stone);
    bool is_needed = false, has_events = false;
    size_t cursor = 0;

    for (cairn_stone *lane; (lane = cm_map_next(&away->lanes, &cursor));) {
        is_needed |= lane_is_waiting(lane);
        has_events |= lane->first != NULL;
        /* Credit says which events are safe, should that node fail. */
        wire_settle(lane);
    }
    if ((!is_needed && away->where.contact[0]) || member_has(self->member, planned))
        return;

    const node_card *card = card_of(self, planned->node);
    whereabouts where = {0};

    self->waiting |= is_needed;
    snprintf(where.contact, sizeof where.contact, "%s", card->contact);
    if (card->state == CAIRN_NODE_RUNNING)
        stand_in_point(stone, &where);
    else if (has_events && is_gone(self->member, card))
        stand_in_give_up(stone,
                         cm_fail(CAIRN_PEER_LOST, "the node \"%s\", with the stone \"%s\", %s",
                                 planned->node->name, planned->name,
                                 card->state == CAIRN_NODE_LEFT ? "has left" : "is not running"));
}

/* An input whose node cannot say that it has ended, said so to the node that this replaces, or
 * gave this one up before it joined. */
static void hear_the_silent(tour *self, cairn_stone *stone)
{
    const cairn_overlay *member = self->member;

    for (const stone_input *input = stone->inputs.at;
         input < stone->inputs.at + stone->inputs.count; input++) {
        const plan_stone *planned = planned_input(member, input);

        if (input->ended || !planned || member_has(member, planned) || stone->first)
            continue;

        const node_card *card = card_of(self, planned->node);

        if ((is_gone(member, card) ||
             ((card->state == CAIRN_NODE_FAILED || member->stopping) &&
              card->done == member->version && (member->stopping || !planned->recipe->endless))) &&
            !inlets_have(stone, input->identity))
            stone_send_end(stone, input->identity);
    }
}

/* Whoever has taken the place of an output, or has been linked since, is told that it has ended. */
static void repeat_end(const cairn_stone *stone)
{
    for (size_t i = 0; i <= stone->outputs.count; i++) {
        cairn_stone *output = stone_output_at(stone, i);

        if (!output || output->destroyed)
            continue;

        const cairn_stone *lane = stand_in_lane(output, stone->identity);
        size_t input = stone_input_of(output, stone->identity, NULL);

        if (stand_in_of(output)
                ? !lane || !(lane->first || lane->fault.status || lane_has_ended(lane))
                : !output->first && input != SIZE_MAX && !output->inputs.at[input].ended)
            stone_send_end(output, stone->identity);
    }
}

static void end_stone(tour *self, cairn_stone *stone)
{
    stone_send_end(stone, stone->identity);
    self->hurries = true;
}

/* Once one stone of a cycle has ended, the cycle has gone quiet. */
static void end_with_cycle(tour *self, cairn_stone *stone, size_t cycle)
{
    const cairn_overlay *member = self->member;
    for (size_t i = 0; i < stone->inputs.count && !stone->ended && !stone->first; i++) {
        const plan_stone *planned = planned_input(member, &stone->inputs.at[i]);

        if (planned && planned->cycle == cycle && stone->inputs.at[i].ended)
            end_stone(self, stone);
    }
}

/* Returns whether every stone that belongs here has ended. */
static bool tend_stones(tour *self)
{
    cairn_overlay *member = self->member;
    const plan_graph *graph = member->graph;
    bool all_ended = true;

    if (member->stopping)
        member_stop_sources(member, false);
    for (const plan_stone *planned = graph->stones; planned < graph->stones + graph->stone_count;
         planned++) {
        cairn_stone *stone = cm_map_get(&member->node->identities, planned->identity);

        if (stone && stand_in_of(stone)) {
            find_way(self, stone, planned);
        } else if (stone && !member->pending) {
            hear_the_silent(self, stone);
            if (stone->ended)
                repeat_end(stone);
            if (planned->cycle)
                end_with_cycle(self, stone, planned->cycle);
        }
        if (member_has(member, planned) || member_stone(member, planned))
            all_ended &= stone && (stone->ended || (stone->recipe && stone->recipe->endless));
    }
    return all_ended;
}

/* A deployment that failed has left the stone on another node, which sends it back if it lives. */
static void recover(tour *self, const plan_stone *planned)
{
    cairn_overlay *member = self->member;
    const plan_graph *graph = member->graph;
    char contact[CM_CONTACT_MAX];

    cm_loop_lock(node_loop(member->node));

    const cairn_stone *stone = cm_map_get(&member->node->identities, planned->identity);
    bool is_away = stone && stand_in_of(stone) && !member->node->broken;

    snprintf(contact, sizeof contact, "%s", is_away ? stand_in_of(stone)->where.contact : "");
    cm_loop_unlock(node_loop(member->node));
    for (size_t i = 0; is_away && i < graph->node_count; i++) {
        const node_card *card = card_of(self, &graph->nodes[i]);

        is_away = card->state != CAIRN_NODE_RUNNING || strcmp(card->contact, contact) != 0;
    }
    if (!is_away)
        return;
    cm_say("the stone \"%s\" was lost while it was on another node, and starts afresh",
           planned->name);
    member_rebuild(member, planned);
}

typedef CM_ARRAY(caller *) callers;

/* Calls each other node that has a part of the cycle. Returns whether all of them can be asked. */
static bool call_cycle(tour *self, size_t cycle, callers *others)
{
    cairn_overlay *member = self->member;
    const plan_graph *graph = member->graph;

    others->at = calloc(graph->node_count, sizeof(caller *));
    if (!others->at)
        return false;
    others->count = graph->node_count;
    for (const plan_stone *stone = graph->stones; stone < graph->stones + graph->stone_count;
         stone++) {
        caller **call = &others->at[stone->node - graph->nodes];

        if (stone->cycle != cycle || member_has(member, stone) || *call)
            continue;

        const node_card *card = card_of(self, stone->node);

        if (card->state == CAIRN_NODE_RUNNING
                ? caller_open(member->node, card->contact, call) != CAIRN_OK
                : !is_gone(member, card))
            return false;
    }
    return true;
}

/* The node with a cycle's first stone finds out when nothing goes round any more. It lets go of the
 * mutex while it asks, since another node may be asking it. */
static void end_cycle_if_quiet(tour *self, const plan_stone *first)
{
    cairn_overlay *member = self->member;
    uint64_t identity = first->identity, version = member->version;
    cairn_stone *stone = member_stone(member, first);
    callers others = {0};
    pulse felt[2] = {0};

    if (!stone || stone->ended || !stone_inputs_ended(stone))
        return;
    self->waiting = true;
    member_pulse(member, identity, &felt[0]);

    bool quiet = felt[0].idle && call_cycle(self, first->cycle, &others);

    stone_hold(stone);
    for (size_t i = 0; i < CM_COUNT(felt) && quiet; i++) {
        member_pulse(member, identity, &felt[i]);
        pthread_mutex_unlock(&member->mutex);
        quiet = pulse_take(others.at, others.count, identity, PULSE_LIMIT, &felt[i]) == CAIRN_OK &&
                felt[i].idle;
        cm_loop_unlock(node_loop(member->node));
        pthread_mutex_lock(&member->mutex);
        cm_loop_lock(node_loop(member->node));
        quiet &= !member->pending && member->version == version;
    }
    if (quiet && felt[0].activity == felt[1].activity)
        end_stone(self, stone);
    stone_release(stone);
    for (size_t i = 0; i < others.count; i++)
        caller_close(others.at[i]);
    free(others.at);
}

static void end_quiet_cycles(tour *self)
{
    cairn_overlay *member = self->member;
    uint64_t version = member->version;
    cm_map seen = {0};

    for (size_t i = 0; member->version == version && i < member->graph->stone_count; i++) {
        const plan_stone *stone = &member->graph->stones[i];

        if (stone->cycle && !member->pending && !cm_map_get(&seen, stone->cycle) &&
            cm_map_put(&seen, stone->cycle, self) == CAIRN_OK)
            end_cycle_if_quiet(self, stone);
    }
    cm_map_free(&seen);
}

/* One with no stones gets a moment to join, since later it would take itself for a new run's first.
 */
static bool is_dispensable(const tour *self, const plan_node *node, const node_card *card)
{
    return node->stone_count == 0 &&
           (card->state == CAIRN_NODE_FAILED ||
            (card->state == CAIRN_NODE_ABSENT &&
             cm_now() - self->done_since >= self->member->node->settings.patience));
}

static bool others_are_done(tour *self)
{
    cairn_overlay *member = self->member;
    const plan_graph *graph = member->graph;

    if (!cm_map_get_name(&graph->nodes_by_name, member->keeper.name))
        return true;
    for (; member->finished < graph->node_count; member->finished++) {
        const plan_node *node = &graph->nodes[member->finished];
        const node_card *card =
            strcmp(node->name, member->keeper.name) ? card_of(self, node) : NULL;

        if (card && card->done != member->version && !is_gone(member, card) &&
            !is_dispensable(self, node, card))
            return false;
    }
    return true;
}

static void finish(tour *self)
{
    cairn_overlay *member = self->member;

    if (member->marked != member->version &&
        directory_mark_done(member->directory, member->version) != CAIRN_OK)
        cm_say("cannot tell the other nodes that this one has ended: %s", cairn_last_error());
    if (member->marked != member->version)
        self->done_since = cm_now();
    member->marked = member->version;

    bool over = others_are_done(self);

    cm_loop_lock(node_loop(member->node));
    member->done = true;
    member->over = over;
    cm_condition_broadcast(&member->ended);
    cm_loop_unlock(node_loop(member->node));
}

static void make_round(tour *self)
{
    cairn_overlay *member = self->member;
    cairn_node *node = member->node;

    self->round++;
    self->waiting = self->hurries = false;
    member->stopping = member->stopping || directory_is_stopping(member->directory);
    look_around(self);
    for (size_t i = 0; i < member->graph->stone_count && !member->pending; i++) {
        if (member_has(member, &member->graph->stones[i]))
            recover(self, &member->graph->stones[i]);
    }
    cm_loop_lock(node_loop(node));

    bool has_broken = node->broken && !member->stopping;

    member->stopping |= has_broken;
    member_watch_for_stalls(member);
    end_quiet_cycles(self);

    bool all_ended = tend_stones(self) && !member->pending;
    bool done = all_ended && (member->done || node_is_drained(node));

    cm_loop_unlock(node_loop(node));
    member_record_spent(member);
    self->waiting |= all_ended;
    if (has_broken)
        directory_mark_stopping(member->directory);
    if (done)
        finish(self);
    neighbours_tell(member);
}

/* News may come without end, and a round of a large overlay is long, so there is always some rest.
 */
static bool rest(cairn_overlay *member, cm_time *span, bool waiting, cm_time work)
{
    cairn_node *node = member->node;
    cm_loop *loop = node_loop(node);
    cm_time soonest = cm_now() + CM_MAX(SHORTEST_REST, CM_MIN(REST_PER_WORK * work, LONGEST_REST));
    cm_time latest = CM_MAX(cm_now() + *span, soonest);

    cm_loop_lock(loop);
    while (!member->dismissed && cm_now() < (node->has_news && !member->over ? soonest : latest))
        cm_loop_await(loop, &node->news, node->has_news && !member->over ? soonest : latest);
    *span = node->has_news
                ? SHORTEST_REST
                : CM_MIN(*span + *span / 2, waiting ? LONGEST_WAITING_REST : LONGEST_REST);
    node->has_news = false;

    bool goes_on = !member->dismissed;

    cm_loop_unlock(loop);
    return goes_on;
}

void *member_keep(void *member)
{
    tour self = {.member = member};
    cm_time span = SHORTEST_REST, start;

    cm_loop_stand_by(&self.member->dismissed);
    do {
        start = cm_processor_time();
        pthread_mutex_lock(&self.member->mutex);
        if (!self.member->over)
            make_round(&self);
        pthread_mutex_unlock(&self.member->mutex);
    } while (rest(member, &span, self.waiting, self.hurries ? 0 : cm_processor_time() - start));
    return NULL;
}
