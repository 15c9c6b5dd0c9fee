/* The calls by which a publisher asks about its subscribers. */
#include "flexpath/publish/publisher.h"

#include <cairn/wants.h>

#include <stdio.h>

static cairn_status gather_wants(cairn_publisher *publisher, fp_bytes *wants)
{
    /* A kept log is for readers that have yet to say what they want. */
    if (publisher->store->keeping)
        return fp_wants_add_declared(wants, NULL, 0);
    cm_list_each (at, &publisher->marks) {
        const fp_mark *mark = fp_mark_at(at);

        if (!mark->terms.look)
            CM_TRY(fp_wants_add_declared(wants, mark->wants.at, mark->wants.count));
    }
    return CAIRN_OK;
}

cairn_status fp_audience_refresh(cairn_publisher *publisher)
{
    fp_audience *audience = &publisher->audience;
    fp_bytes wants = {0};

    if (audience->version == publisher->marks_version + 1)
        return CAIRN_OK;

    cairn_status status = gather_wants(publisher, &wants);

    if (status == CAIRN_OK)
        status = fp_interest_set(&audience->interest, &wants, FP_MOST_BOXES);
    free(wants.at);
    CM_TRY(status);
    audience->version = publisher->marks_version + 1;
    audience->cropping = publisher->store->discarding && audience->interest.limited;
    return CAIRN_OK;
}

void fp_audience_free(fp_audience *audience)
{
    fp_interest_free(&audience->interest);
    cm_arena_free(&audience->lent);
    free(audience->pieces.at);
    free(audience->cuts.at);
}

static cairn_status catch_up(cairn_publisher *publisher)
{
    cm_loop *loop = fp_loop(&publisher->member);

    CM_TRY(cm_loop_enter(loop));
    cm_loop_attend(loop);
    return cm_loop_return(loop, fp_audience_refresh(publisher));
}

/* In any doubt it says yes, so that the put that follows is what reports the mistake. */
bool cairn_is_wanted(cairn_publisher *publisher, const char *name, size_t ndims,
                     const size_t *start, const size_t *count)
{
    size_t clipped[FFS_MAX_DIMS];

    if (!publisher || !name || !start != !count || ndims > FFS_MAX_DIMS ||
        (!publisher->in_step && catch_up(publisher) != CAIRN_OK))
        return true;

    ffs_box box = {start ? ndims : 0, start, clipped};

    for (size_t d = 0; d < box.ndims; d++)
        clipped[d] = CM_MIN(count[d], SIZE_MAX - start[d]);
    return fp_interest_meets(&publisher->audience.interest, name, box);
}

typedef struct muster {
    cairn_publisher *publisher;
    size_t awaited, present;
} muster;

static bool have_come(void *arg)
{
    muster *roll = arg;

    roll->present = 0;
    cm_list_each (at, &roll->publisher->feeds)
        roll->present += fp_feed_at(at)->started && !fp_feed_at(at)->mark->terms.look;
    return roll->present >= roll->awaited || roll->publisher->member.fault.status != CAIRN_OK;
}

static void describe_muster(void *arg, char *out, size_t size)
{
    const muster *roll = arg;

    snprintf(out, size, "subscribers to join channel \"%s\", which has %zu of %zu",
             roll->publisher->member.name, roll->present, roll->awaited);
}

cairn_status cairn_await_subscribers(cairn_publisher *publisher, size_t count, double timeout)
{
    CM_NEED(publisher);

    fp_member *member = &publisher->member;
    muster roll = {publisher, count, 0};

    CM_TRY(cm_loop_enter(fp_loop(member)));

    cairn_status status = fp_member_wait(member, have_come, describe_muster, &roll, timeout);

    return cm_loop_return(fp_loop(member),
                          status == CAIRN_OK ? cm_fault_raise(&member->fault) : status);
}
