/* The node that a stone leaves. No event overtakes another, because of the order of the steps:
 *
 * 1. The stone is paused, and what it has given reaches the queues that it is for.
 * 2. Its lanes on every node stop. All that they had sent is then in its queue.
 * 3. Its recipe, links, queue and state go to the new node, which starts it.
 * 4. It becomes a stand-in here, and the lanes are told where to go on.
 *
 * Until the new node has answered, the stone is whole, and a failure only lets it go on. */
#include "stones/remote/move.h"

#include "stones/control.h"
#include "stones/define/recipe.h"

#include <stdio.h>

/* One that is itself on its way has a part of its queue here, which is yet to follow it. */
static cairn_stone *find_undelivered(cairn_stone *stone)
{
    cairn_stone *found = NULL;

    for (size_t i = 0; i <= stone->outputs.count; i++) {
        cairn_stone *output = stone_output_at(stone, i);
        cairn_stone *lane = output ? stand_in_lane(output, stone->identity) : NULL;

        if (output && output->moving)
            found = output;
        else if (lane && !lane_has_delivered(lane))
            found = lane;
    }
    return found;
}

static bool has_delivered(void *stone)
{
    return !find_undelivered(stone);
}

static void describe_delivery(void *stone, char *out, size_t size)
{
    cairn_stone *found = find_undelivered(stone);

    stone_describe_delay(found ? found : stone, out, size);
}

cairn_status stone_await_delivery(cairn_stone *stone, double timeout)
{
    return node_wait(stone->node, has_delivered, describe_delivery, stone, timeout);
}

static bool lanes_have_stopped(void *stone)
{
    return !inlets_find_unheld(stone);
}

static void describe_lanes(void *stone, char *out, size_t size)
{
    const wire *unheld = inlets_find_unheld(stone);
    char label[128];

    snprintf(out, size, "%s to stop sending to %s",
             unheld ? cm_stream_peer(unheld->stream) : "peers", stone_label(stone, label));
}

static void put_output(parcel *out, const cairn_stone *output)
{
    const stand_in *away = output ? stand_in_of(output) : NULL;

    parcel_put_number(out, output ? output->identity : 0);
    if (!output)
        return;
    parcel_put_text(out, away ? away->label : output->name);
    parcel_put_number(out, away ? away->where.moves : output->moves);
    parcel_put_text(out, away ? away->where.contact : output->node->manager.contact);
}

/* Returns how many of the queued events it has dealt with. Hangups stay, with their bridges. */
static size_t pack(cairn_stone *stone, parcel *out)
{
    uint64_t numbers[] = {stone->moves + 1,     stone->events_in,  stone->events_out,
                          stone->events_failed, stone->flushed_at, (uint64_t)stone->stalled,
                          stone->frozen,        stone->ended,      stone->in_cycle};
    size_t count = 0;

    recipe_put(out, stone->recipe);
    parcel_put_number(out, stone->identity);
    parcel_put_bytes(out, numbers, sizeof numbers);
    recipe_put_inputs(out, stone->inputs.at, stone->inputs.count);
    parcel_put_number(out, stone->outputs.count);
    for (size_t i = 0; i <= stone->outputs.count; i++)
        put_output(out, stone_output_at(stone, i));
    for (const cairn_event *event = stone->first; event; event = event->next, count++) {
        if (event->type) {
            parcel_put_number(out, PACKED_EVENT);
            parcel_put_event(out, event);
        } else if (!event_is_hangup(event)) {
            parcel_put_number(out, PACKED_END);
            parcel_put_number(out, event->from);
        }
    }
    parcel_put_number(out, PACKED_NOTHING);
    stone->kind->save(stone, out);
    return count;
}

static void drop_packed(cairn_stone *stone, size_t count)
{
    cairn_event *hangups = NULL, **last = &hangups;

    for (; count > 0; count--) {
        cairn_event *event = stone_dequeue(stone);

        if (event_is_hangup(event)) {
            *last = event;
            last = &event->next;
        } else {
            stone->events_done++;
            event_release(event);
        }
    }
    *last = NULL;
    stone_requeue(stone, hangups);
}

cairn_status stone_leave(cairn_stone *stone, const whereabouts *where)
{
    __typeof__(stand_in_of(stone)->fed) fed = {0};
    cairn_status status = CAIRN_OK;

    for (size_t i = 0; i <= stone->outputs.count; i++) {
        cairn_stone *output = stone_output_at(stone, i);

        if (output && status == CAIRN_OK)
            status = CM_PUSH(&fed, output->identity);
    }
    stand_ins_forget_sender(stone);
    if (stone->kind->close)
        stone->kind->close(stone);
    stone_drop_body(stone);
    stone_unlink(stone);
    stone_thaw(stone);
    stone_set_inputs(stone, NULL, 0);
    stone->ended = stone->in_cycle = false;
    if (status == CAIRN_OK)
        status = stand_in_begin(stone, stone->name);
    if (status != CAIRN_OK) {
        free(fed.at);
        stone->kind = &stone_blank_kind;
        cm_fault_keep(&stone->fault, status);
        return status;
    }
    stand_in_of(stone)->fed = fed;
    stand_in_point(stone, where);
    stand_ins_keep_in_touch(stone->node);
    if (where->contact[0])
        inlets_redirect(stone);
    return CAIRN_OK;
}

/* Once the stone has been sent, only the answer can say where it is. So nothing cuts this short. */
static cairn_status send_away(cairn_stone *stone, caller *far, const char *contact)
{
    static const bool never = false;
    const bool *given_up = cm_loop_stand_by(NULL);
    whereabouts where = {.moves = stone->moves + 1};
    parcel packed = {0};
    size_t count = pack(stone, &packed);

    cm_loop_stand_by(given_up ? &never : NULL);

    cairn_status status = caller_ask(far, VERB_ARRIVE, &packed, NULL, __builtin_inf());

    cm_loop_stand_by(given_up);
    if (status != CAIRN_OK || stone->destroyed)
        return status;
    drop_packed(stone, count);
    snprintf(where.contact, sizeof where.contact, "%s", contact);
    return stone_leave(stone, &where);
}

static cairn_status move_paused(cairn_stone *stone, caller *far, const char *contact,
                                deadline limit)
{
    CM_TRY(stone_await_delivery(stone, deadline_left(limit)));
    CM_TRY(stone_need_here(stone));
    CM_TRY(stone_need_movable(stone));
    stone->moving = true;
    inlets_hold(stone);

    cairn_status status =
        node_wait(stone->node, lanes_have_stopped, describe_lanes, stone, deadline_left(limit));

    if (status == CAIRN_OK)
        status = stone->destroyed ? cm_fault_raise(&stone->fault) : send_away(stone, far, contact);
    stone->moving = false;
    if (status != CAIRN_OK)
        inlets_go(stone);
    return status;
}

cairn_status stone_need_movable(const cairn_stone *stone)
{
    char label[128];

    if (stone->recipe && stone->kind->save && !stone->recipe->maker->outside)
        return CAIRN_OK;
    return cm_fail(CAIRN_INVALID, "%s cannot move; only one with snippets or a definition can",
                   stone_label(stone, label));
}

static cairn_status move_out(cairn_stone *stone, const char *contact, deadline limit)
{
    cm_fault outcome = {0};
    caller *far;

    CM_TRY(stone_need_here(stone));
    CM_TRY(stone_need_movable(stone));
    CM_TRY(caller_open(stone->node, contact, &far));
    cm_fault_keep(&outcome, caller_await_connection(far, deadline_left(limit)));
    if (outcome.status == CAIRN_OK) {
        cm_fault_keep(&outcome, stone_pause(stone, deadline_left(limit)));
        if (outcome.status == CAIRN_OK)
            cm_fault_keep(&outcome, move_paused(stone, far, contact, limit));
        stone_resume(stone);
    }
    caller_close(far);
    return cm_fault_hand_over(&outcome);
}

/* The request follows the stone from stand-in to stand-in. */
static cairn_status ask_where_it_is(cairn_stone *stone, verb what, const char *text, parcel *answer,
                                    double timeout)
{
    const stand_in *away = stand_in_of(stone);
    char contact[CM_CONTACT_MAX];
    parcel asked = {0};

    CM_TRY(cm_fault_raise(&away->given_up));
    memcpy(contact, away->where.contact, sizeof contact);
    request_put_stone(&asked, NULL, stone->identity);
    parcel_put_text(&asked, text);
    return caller_ask_once(stone->node, contact, what, &asked, answer, timeout);
}

static cairn_status move_afar(cairn_stone *stone, const char *contact, double timeout)
{
    parcel answer = {0};
    cairn_status status = ask_where_it_is(stone, VERB_MOVE, contact, &answer, timeout);
    whereabouts where = {.moves = status == CAIRN_OK ? parcel_take_number(&answer) : 0};

    snprintf(where.contact, sizeof where.contact, "%s", contact);
    if (status == CAIRN_OK && !stone->destroyed && stand_in_of(stone) &&
        where.moves > stand_in_of(stone)->where.moves)
        stand_in_point(stone, &where);
    parcel_clear(&answer);
    return status;
}

cairn_status stone_move(cairn_stone *stone, const char *contact, double timeout)
{
    cm_manager *manager = &stone->node->manager;
    cm_contact to;

    if (stone_acting(stone->node))
        return cm_fail(CAIRN_INVALID, "an action cannot move a stone of its node");
    if (stone->destroyed)
        return cm_fault_raise(&stone->fault);
    CM_TRY(cm_manager_listen(manager));
    contact = contact ? contact : manager->contact;
    CM_TRY(cm_contact_parse(contact, &to));

    char clean[CM_CONTACT_MAX];
    cairn_status status = CAIRN_OK;

    cm_contact_format(&to, clean);
    stone_hold(stone);
    if (stand_in_of(stone))
        status = move_afar(stone, clean, timeout);
    else if (to.id != manager->self.id)
        status = move_out(stone, clean, deadline_in(stone->node, timeout));
    stone_release(stone);
    return status;
}

cairn_status cairn_stone_move(cairn_stone *stone, const char *contact, double timeout)
{
    CM_NEED(stone);

    cm_loop *loop = node_loop(stone->node);

    CM_TRY(cm_loop_enter(loop));
    return cm_loop_return(loop, stone_move(stone, contact, timeout));
}

/* A stone that is moving has waited for this itself, and one that is lost gives no more. */
cairn_status stone_see_through(cairn_stone *stone, double timeout)
{
    cairn_status status = CAIRN_OK;

    if (stone->destroyed)
        return CAIRN_OK;
    if (stand_in_of(stone)) {
        status = ask_where_it_is(stone, VERB_SEE_THROUGH, NULL, NULL, timeout);
    } else if (!has_delivered(stone)) {
        status = stone_pause(stone, timeout);
        if (status == CAIRN_OK)
            status = stone_await_delivery(stone, timeout);
        stone_resume(stone);
    }
    return status == CAIRN_TIMED_OUT ? status : CAIRN_OK;
}

cairn_status stand_in_thaw(cairn_stone *stone, double timeout)
{
    return ask_where_it_is(stone, VERB_ROUSE, NULL, NULL, timeout);
}

cairn_status stand_in_collect(cairn_stone *stone, double timeout, uint64_t *far_events)
{
    parcel answer = {0};
    cairn_status status = ask_where_it_is(stone, VERB_COLLECT, NULL, &answer, timeout);
    stand_in *away = stone->destroyed ? NULL : stand_in_of(stone);

    *far_events = status == CAIRN_OK ? parcel_take_number(&answer) : 0;
    parcel_clear(&answer);
    if (!away)
        return status;
    stone->node->collections += away->far_events != *far_events;
    away->far_events = *far_events;
    away->collected_at = stand_in_activity(stone);
    return status;
}
