/* A stager rank, and the life of each of its lanes. */
#include "cm/base/log.h"
#include "cm/base/thread.h"
#include "flexpath/stage/lane.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    MOST_ON_THEIR_WAY = 16 << 20, /* bytes; more would only blunt the priorities */
    LEAST_BUDGET = 1 << 20,
    MOST_CHANNELS = 256,
};

static cairn_status stage_step(fp_lane *lane)
{
    lane->hauls.count = 0;
    CM_TRY(lane->sink->begin(lane));
    CM_TRY(fp_lane_drain(lane));
    CM_TRY(lane->sink->end(lane));
    fp_subscriber_finish(lane->source);
    if (lane->channel->steps++ == 0)
        lane->channel->first_step = lane->source->step;
    return CAIRN_OK;
}

/* A rank has been restless only for as long as it has had steps waiting. */
static cairn_status next_step(fp_lane *lane)
{
    cm_loop_lock(fp_lane_loop(lane));

    bool waits = !fp_subscriber_has_news(lane->source) || !lane->waiting_since;
    cairn_status status = fp_subscriber_next(lane->source, CAIRN_WAIT);

    lane->waiting_since = waits ? cm_now() : lane->waiting_since;
    return cm_loop_return(fp_lane_loop(lane), status);
}

/* `status` is that of the first cairn_next_step. */
static cairn_status stage_steps(fp_lane *lane, cairn_status status)
{
    cm_loop *loop = fp_lane_loop(lane);

    CM_TRY(lane->sink->open(lane));
    if (fp_lane_is_replacement(lane) && !lane->continues && lane->crew.group.rank == 0)
        cm_say("\"%s\" starts at step %" PRIu64
               " of channel \"%s\"; the steps before that went to an earlier stager",
               lane->channel->to, lane->source->welcome->first, lane->channel->from);
    for (; status == CAIRN_OK; status = next_step(lane)) {
        CM_TRY(fp_lane_order(lane));
        cm_loop_lock(loop);
        status = stage_step(lane);
        cm_buffer_release(lane->memory.buffer);
        lane->memory.buffer = NULL;
        CM_TRY(cm_loop_return(loop, status));
    }
    return status == CAIRN_END ? CAIRN_OK : status;
}

static cairn_status subscribe(fp_lane *lane)
{
    const fp_stager *stager = lane->stager;
    const cairn_staging *staging = stager->staging;

    CM_TRY(fp_crew_open(&lane->crew, lane->channel->from, &stager->settings, staging->rank,
                        CM_MAX(staging->size, 1)));
    return fp_subscribe_as_stager(lane->channel->from, &lane->crew.group, stager->settings_text,
                                  &lane->source);
}

static void *run_lane(void *arg)
{
    fp_lane *lane = arg;
    cm_fault *outcome = &lane->outcome;

    fp_node_impose(lane->stager->node);

    cairn_status status = subscribe(lane);

    if (status == CAIRN_OK)
        status = next_step(lane);
    if (status == CAIRN_OK || status == CAIRN_END) {
        cm_fault_keep(outcome, stage_steps(lane, status));
        cm_fault_keep(outcome, lane->sink->close(lane, outcome->status ? outcome->text : NULL));
    } else {
        cm_fault_keep(outcome, status);
    }

    /* Ranks that wait for this one, in the crew or in the source's tree, must not wait on. */
    fp_crew_close(&lane->crew);
    if (outcome->status != CAIRN_OK && lane->source) {
        cm_loop_lock(fp_lane_loop(lane));
        fp_member_break(&lane->source->member, cm_fault_raise(outcome));
        cm_loop_unlock(fp_lane_loop(lane));
    }
    cm_fault_keep(outcome, cairn_subscriber_close(lane->source));
    if (outcome->status != CAIRN_OK && lane->stager->staging->channel_count > 1)
        cm_say("channel \"%s\" is no longer staged: %s", lane->channel->from, outcome->text);
    free(lane->places.at);
    free(lane->hauls.at);
    return NULL;
}

static cairn_status run_lanes(fp_stager *stager, fp_lane *lanes)
{
    const cairn_staging *staging = stager->staging;
    cm_fault outcome = {0};
    size_t started = 0;

    for (; started < staging->channel_count && outcome.status == CAIRN_OK; started++) {
        cairn_staged_channel *channel = &staging->channels[started];

        *channel = (cairn_staged_channel){channel->from, channel->to, channel->output,
                                          .priority = channel->priority};
        lanes[started] = (fp_lane){stager, channel,
                                   .sink = channel->output == CAIRN_SNAPSHOTS ? &fp_snapshot_sink
                                                                              : &fp_onward_sink};
        if (!cm_thread_start(&lanes[started].thread, run_lane, &lanes[started])) {
            cm_fault_keep(&outcome, cm_fail_errno("cannot start a thread"));
            break;
        }
    }
    for (fp_lane *lane = lanes; lane < lanes + started; lane++) {
        pthread_join(lane->thread, NULL);
        if (lane->outcome.status != CAIRN_OK)
            cm_fault_keep(&outcome, cm_fail(lane->outcome.status, "cannot stage channel \"%s\": %s",
                                            lane->channel->from, lane->outcome.text));
        cm_fault_clear(&lane->outcome);
    }
    return cm_fault_hand_over(&outcome);
}

static cairn_status check_channel(const cairn_staging *staging, size_t index)
{
    const cairn_staged_channel *own = &staging->channels[index];

    if (!own->from || !own->to || !*own->from || !*own->to ||
        (unsigned)own->output > CAIRN_SNAPSHOTS)
        return cm_fail(CAIRN_INVALID, "a staged channel needs a name, and somewhere to go");
    if (cm_is_url(own->from) || cm_is_url(own->to))
        return cm_fail(CAIRN_INVALID, "a stager runs at its channels' site, and takes their paths");
    for (size_t i = 0; i <= index; i++) {
        const cairn_staged_channel *other = &staging->channels[i];

        if (strcmp(own->to, other->from) == 0 ||
            (i < index && (strcmp(own->from, other->from) == 0 || strcmp(own->to, other->to) == 0)))
            return cm_fail(CAIRN_INVALID, "\"%s\" is named twice",
                           strcmp(own->from, other->from) == 0 ? own->from : own->to);
    }
    return CAIRN_OK;
}

static cairn_status check(const cairn_staging *staging, const cm_settings *settings)
{
    if (staging->channel_count == 0 || staging->channel_count > MOST_CHANNELS)
        return cm_fail(CAIRN_INVALID, "a stager takes from 1 to %d channels", MOST_CHANNELS);
    if (staging->rank < 0 || staging->rank >= CM_MAX(staging->size, 1))
        return cm_fail(CAIRN_INVALID, "a stager of %d ranks has no rank %d", staging->size,
                       staging->rank);
    if (!isgreaterequal(staging->most_rate, 0))
        return cm_fail(CAIRN_INVALID, "a rate cannot be negative");
    if (settings->budget < LEAST_BUDGET * staging->channel_count)
        return cm_fail(CAIRN_INVALID, "a stager needs a budget of 1 MiB for each channel");
    if (settings->flow != CM_FLOW_ALL || settings->every > 1 || settings->share != CM_SHARE_OFF ||
        settings->look)
        return cm_fail(CAIRN_INVALID,
                       "a stager takes every step, so flow, every, share and look cannot be set");
    for (size_t i = 0; i < staging->channel_count; i++)
        CM_TRY(check_channel(staging, i));
    return CAIRN_OK;
}

static void do_nothing(cm_task *task)
{
    (void)task;
}

static void just_wake(cm_timer *timer)
{
    (void)timer;
}

static cairn_status run(fp_stager *stager)
{
    size_t room = CM_MIN(stager->settings.budget / 4, MOST_ON_THEIR_WAY);
    cm_fault outcome = {0};

    stager->share = (stager->settings.budget - room) / stager->staging->channel_count;
    stager->settings.node.port = stager->staging->rank ? 0 : stager->settings.node.port;
    stager->retry.fire = just_wake;
    stager->wake.run = do_nothing;
    CM_TRY(fp_dispatcher_init(&stager->dispatcher, stager->staging, room,
                              cm_seconds(stager->settings.patience)));
    CM_TRY(fp_node_open(&stager->settings, &stager->node));

    fp_lane *lanes = calloc(stager->staging->channel_count, sizeof *lanes);

    cm_fault_keep(&outcome, lanes ? run_lanes(stager, lanes) : cm_fail_memory());
    free(lanes);
    cm_loop_lock(node_loop(stager->node));
    cm_timer_stop(&stager->retry);
    cm_task_cancel(&stager->wake);
    cm_loop_unlock(node_loop(stager->node));
    node_close(stager->node);
    return cm_fault_hand_over(&outcome);
}

/* What is staged is what was put, so no deployment and no error bound applies. */
cairn_status cairn_stage(const cairn_staging *staging, const char *settings)
{
    fp_stager stager = {.staging = staging};
    char *text;

    CM_NEED(staging && staging->channels && (staging->schedulers || !staging->scheduler_count));
    CM_TRY(cm_settings_read(settings, &stager.settings));
    CM_TRY(check(staging, &stager.settings));
    if (!stager.settings.subscription[0])
        snprintf(stager.settings.subscription, sizeof stager.settings.subscription, "stage");
    if (asprintf(&text, "%s, control=off, error_bound=0, subscription=\"%s\"",
                 settings ? settings : "", stager.settings.subscription) < 0)
        return cm_fail_memory();
    stager.settings_text = text;

    cairn_status status = run(&stager);

    free(stager.dispatcher.stack.at);
    free(text);
    return status;
}
