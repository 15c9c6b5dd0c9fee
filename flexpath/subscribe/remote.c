/* A subscriber's calls to a gateway. The gateway keeps its place under a ticket, so when the link
 * drops the root calls again, says how far it has got, and hears the rest. The other ranks go on as
 * if nothing had happened, since each dials for its own data. */
#include "flexpath/subscribe/subscriber.h"

#include <inttypes.h>
#include <stdio.h>

#define SHORTEST_PAUSE (5 * CM_MILLISECOND)
#define LONGEST_PAUSE CM_SECOND
#define LEAVING_LIMIT (5 * CM_SECOND)

/* The loop wakes whoever waits, and that is enough for a source. */
static void do_nothing(cm_timer *timer)
{
    (void)timer;
}

/* One that only looks does not wait for a gateway to start. */
static bool is_worth_retrying(const cairn_subscriber *subscriber, cairn_status status)
{
    return (status == CAIRN_UNREACHABLE || status == CAIRN_PEER_LOST || status == CAIRN_END) &&
           (subscriber->welcome || !subscriber->terms.look);
}

void fp_redial_later(cairn_subscriber *subscriber, fp_redial *redial, cairn_status status)
{
    fp_member *member = &subscriber->member;

    if (!is_worth_retrying(subscriber, status)) {
        fp_member_fail(
            member,
            cm_fail(status == CAIRN_END ? CAIRN_UNREACHABLE : status, "%s channel \"%s\": %s",
                    subscriber->welcome ? "this subscriber has lost" : "cannot subscribe to",
                    member->name, cairn_last_error()));
        return;
    }
    cm_fault_clear(&redial->why);
    cm_fault_keep(&redial->why, status);
    redial->pause = CM_MIN(CM_MAX(2 * redial->pause, SHORTEST_PAUSE), LONGEST_PAUSE);
    if (!redial->timer.fire)
        redial->timer.fire = do_nothing;
    cm_timer_start(fp_loop(member), &redial->timer, cm_now() + redial->pause);
}

void fp_redial_stop(fp_redial *redial)
{
    cm_timer_stop(&redial->timer);
    cm_fault_clear(&redial->why);
    redial->pause = 0;
}

bool fp_redial_describe(const cairn_subscriber *subscriber, const fp_redial *redial, char *out,
                        size_t size)
{
    if (redial->why.status == CAIRN_OK)
        return false;
    snprintf(out, size, "the gateway of channel \"%s\", which is being dialled again (%s)",
             subscriber->member.name, redial->why.text ? redial->why.text : "");
    return true;
}

static fp_call call_of(const cairn_subscriber *subscriber)
{
    const fp_welcome *welcome = subscriber->welcome;
    fp_call call = {.join = fp_search_join(subscriber),
                    .run = subscriber->search.only[0] ? subscriber->search.only : NULL,
                    .choice = subscriber->member.settings.run};

    if (!welcome)
        return call;
    call.run = welcome->run;
    call.again = true;
    call.kept = welcome->kept;
    call.first = welcome->first;
    call.finished = subscriber->reported;
    call.announced = subscriber->announced;
    call.demanded = subscriber->ended ? 0 : subscriber->dealt.demanded;
    call.first_layouts = subscriber->remote.first_layouts;
    return call;
}

static cairn_status call(cairn_subscriber *subscriber)
{
    fp_call record = call_of(subscriber);
    cairn_status status = fp_member_dial_gateway(&subscriber->member, "call",
                                                 subscriber->remote.ticket, &subscriber->publisher);

    if (status != CAIRN_OK) {
        fp_remote_hangup(subscriber, status);
        return CAIRN_OK;
    }
    CM_TRY(fp_send(subscriber->publisher, fp_types.call, &record, NULL, 0));
    return subscriber->remote.leaving ? fp_subscriber_tell_leaving(subscriber) : CAIRN_OK;
}

static void on_timer(cm_timer *timer)
{
    cairn_subscriber *subscriber = CM_OWNER(timer, cairn_subscriber, remote.redial.timer);

    fp_member_break(&subscriber->member, call(subscriber));
}

void fp_remote_start(cairn_subscriber *subscriber)
{
    fp_remote *remote = &subscriber->remote;
    uint64_t ticket = 0;

    fp_redial_stop(&remote->redial);
    remote->redial.timer.fire = on_timer;
    remote->has_left = false;
    fp_member_break(&subscriber->member, cm_random(&ticket, sizeof ticket));
    if (!subscriber->relay || !remote->ticket[0])
        snprintf(remote->ticket, sizeof remote->ticket, "%016" PRIx64, ticket);
    if (subscriber->member.fault.status == CAIRN_OK)
        on_timer(&remote->redial.timer);
}

void fp_remote_hangup(cairn_subscriber *subscriber, cairn_status status)
{
    if (!subscriber->remote.has_left)
        fp_redial_later(subscriber, &subscriber->remote.redial, status);
    fp_drop(&subscriber->publisher);
}

static bool has_left(void *arg)
{
    const cairn_subscriber *subscriber = arg;

    return subscriber->remote.has_left || subscriber->member.fault.status != CAIRN_OK ||
           (!subscriber->welcome && subscriber->remote.redial.why.status != CAIRN_OK);
}

/* A gateway that is not told takes it for cut off, and gives a successor the steps that it had last
 * heard to be unfinished. */
cairn_status fp_remote_leave(cairn_subscriber *subscriber)
{
    fp_member *member = &subscriber->member;

    subscriber->remote.leaving = true;
    CM_TRY(fp_subscriber_tell_leaving(subscriber));
    cm_loop_pause(fp_loop(member), has_left, subscriber,
                  CM_MIN(LEAVING_LIMIT, member->settings.timeout));
    return CAIRN_OK;
}
