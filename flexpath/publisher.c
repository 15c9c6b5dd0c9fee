/* The calls by which a publisher opens, moves from step to step, and closes. */
#include "flexpath/publish/publisher.h"
#include "flexpath/derive/deploy.h"
#include "flexpath/derive/workshop.h"

#include "flexpath/log.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    HERITAGE_SHARE = 4, /* of the budget, for what is written once after the first step */
    TOPIC_HERITAGE = 1,
};

void fp_publisher_destroy(cairn_publisher *publisher)
{
    fp_member *member = &publisher->member;

    if (member->node) {
        cm_loop_lock(fp_loop(member));
        fp_watch_stop(publisher);
    }
    fp_count_free(&publisher->monitor.count);
    fp_contact_give_up(member->path, publisher->claim);
    cm_list_each (at, &publisher->feeds)
        (void)fp_feed_destroy(fp_feed_at(at));
    cm_list_each (at, &publisher->marks)
        fp_mark_destroy(fp_mark_at(at));
    fp_workshop_close(publisher->workshop);
    fp_deployments_free(publisher);
    fp_draft_free(&publisher->draft);
    fp_audience_free(&publisher->audience);
    fp_heritage_free(&publisher->heritage);
    if (publisher->store)
        stone_destroy(&publisher->store->stone);
    fp_log_close(publisher->earlier);
    free(publisher->log_name);
    cm_pool_release(publisher->pool);
    fp_member_close(member);
    cm_fault_clear(&publisher->closing.outcome);
    cm_fault_clear(&publisher->ending);
    cm_map_free(&publisher->topics);
    cm_map_free(&publisher->feeds_by_id);
    free(publisher);
}

static cairn_status start_log(cairn_publisher *publisher, const fp_card *card)
{
    const fp_member *member = &publisher->member;

    if (publisher->earlier)
        return fp_append_begin(publisher, card);
    CM_TRY(fp_log_make_way(member->path, card->run));
    return member->settings.keep ? fp_log_create(member->path, card) : CAIRN_OK;
}

static cairn_status claim_name(cairn_publisher *publisher, fp_card *card)
{
    const fp_member *member = &publisher->member;

    CM_TRY(fp_card_init(card, (uint64_t)member->size));
    card->first = card->end = publisher->step;
    card->readers = member->settings.keep ? FP_KEPT : 0;
    memcpy(card->stone, member->stone, sizeof card->stone);
    memcpy(card->contact, member->node->manager.contact, CM_CONTACT_MAX);
    cm_loop_lock(fp_loop(member));
    publisher->card = *card;
    publisher->claiming = member->settings.keep;
    cm_loop_unlock(fp_loop(member));

    cairn_status status =
        fp_contact_claim(member->path, card, &member->settings, &publisher->claim);

    if (status == CAIRN_OK)
        status = start_log(publisher, card);
    cm_loop_lock(fp_loop(member));
    publisher->claiming = status != CAIRN_OK;
    cm_loop_unlock(fp_loop(member));
    if (status != CAIRN_OK)
        cm_set_error("cannot publish channel \"%s\": %s", member->name, cairn_last_error());
    return status;
}

/* The ranks write one log, so they must agree on what goes in it. */
static cairn_status check_alike(const fp_member *member, const cairn_group *group)
{
    const cm_settings *own = &member->settings;
    cm_settings root = *own;
    cairn_status status = CAIRN_OK;

    CM_TRY(fp_broadcast(group, &root, sizeof root));
    const char *differing = own->append != root.append           ? "append"
                            : own->keep != root.keep             ? "keep"
                            : own->first_step != root.first_step ? "first_step"
                            : own->unwatched != root.unwatched   ? "unwatched"
                                                                 : NULL;

    if (differing)
        status = cm_fail(CAIRN_INVALID,
                         "publisher ranks 0 and %d of channel \"%s\" differ in the setting %s",
                         member->rank, member->name, differing);
    else if (own->keep && own->unwatched == CM_UNWATCHED_DISCARD)
        status = cm_fail(CAIRN_INVALID,
                         "channel \"%s\" cannot both keep every step, with keep=on, and discard "
                         "some, with unwatched=discard",
                         member->name);
    return fp_agree(group, status);
}

/* The name is claimed last, so that a subscriber finds every rank ready. */
static cairn_status open_publisher(cairn_publisher *publisher, const char *name,
                                   const cairn_group *group, const char *settings)
{
    fp_member *member = &publisher->member;
    fp_card card = {0};

    CM_TRY(fp_member_open(member, &fp_publisher_role, name, group, settings, true,
                          fp_publisher_start));
    CM_TRY(check_alike(member, group));
    if (member->settings.append)
        CM_TRY(fp_append_prepare(publisher, group));
    CM_TRY(fp_agree(group, member->rank == 0 ? claim_name(publisher, &card) : CAIRN_OK));
    CM_TRY(fp_broadcast(group, &card, sizeof card));
    if (member->rank > 0)
        publisher->card = card;
    return CAIRN_OK;
}

static cairn_status create(cairn_publisher **publisher)
{
    cairn_publisher *made = *publisher = calloc(1, sizeof *made);

    if (!made)
        return cm_fail_memory();
    made->claim = -1;
    made->closing.fewest = UINT64_MAX;
    cm_list_init(&made->marks);
    cm_list_init(&made->feeds);
    cm_list_init(&made->deployments);
    fp_heritage_init(&made->heritage);
    return CAIRN_OK;
}

static cairn_status keep_if_open(cairn_publisher **publisher, cairn_status status)
{
    cm_fault outcome = {0};

    if (status == CAIRN_OK)
        return status;
    cm_fault_keep(&outcome, status);
    fp_publisher_destroy(*publisher);
    *publisher = NULL;
    return cm_fault_hand_over(&outcome);
}

cairn_status cairn_publish(const char *name, const cairn_group *group, const char *settings,
                           cairn_publisher **publisher)
{
    CM_NEED(publisher);
    CM_TRY(create(publisher));
    return keep_if_open(publisher, open_publisher(*publisher, name, group, settings));
}

cairn_status fp_publisher_open_private(const char *path, const char *settings,
                                       cairn_publisher **publisher)
{
    CM_TRY(create(publisher));
    return keep_if_open(publisher, fp_member_open(&(*publisher)->member, &fp_publisher_role, path,
                                                  NULL, settings, false, fp_publisher_start));
}

uint64_t cairn_publisher_step(const cairn_publisher *publisher)
{
    return publisher ? publisher->step : 0;
}

typedef struct room {
    cairn_publisher *publisher;
    cairn_status status;
} room;

static bool room_is_decided(void *arg)
{
    room *ask = arg;

    ask->status = cm_fault_raise(&ask->publisher->member.fault);
    if (ask->status == CAIRN_OK)
        ask->status = stone_admits(&ask->publisher->store->stone, 0, fp_types.part);
    return ask->status != CAIRN_TIMED_OUT;
}

static void describe_room(void *arg, char *out, size_t size)
{
    const room *ask = arg;

    stone_describe_delay(&ask->publisher->store->stone, out, size);
}

cairn_status fp_publisher_await_room(cairn_publisher *publisher, double timeout)
{
    room ask = {publisher, CAIRN_OK};

    cm_loop_attend(fp_loop(&publisher->member));
    if (!publisher->store->keeping)
        store_keep_pace(publisher->store, cm_timeout(timeout, publisher->member.settings.timeout));
    CM_TRY(fp_member_wait(&publisher->member, room_is_decided, describe_room, &ask, timeout));
    CM_TRY(ask.status);
    if (publisher->logging || publisher->store->spool.files.count)
        fp_publisher_follow_log(publisher);
    return CAIRN_OK;
}

static cairn_status begin_step(cairn_publisher *publisher, double timeout)
{
    if (publisher->in_step)
        return cm_fail(CAIRN_INVALID, "step %" PRIu64 " of channel \"%s\" has not been ended",
                       publisher->step, publisher->member.name);
    CM_TRY(fp_publisher_await_room(publisher, timeout));
    CM_TRY(fp_audience_refresh(publisher));
    CM_TRY(fp_draft_begin(&publisher->draft));
    publisher->in_step = true;
    return CAIRN_OK;
}

cairn_status cairn_begin_step(cairn_publisher *publisher, double timeout)
{
    CM_NEED(publisher);
    CM_TRY(cm_loop_enter(fp_loop(&publisher->member)));
    return cm_loop_return(fp_loop(&publisher->member), begin_step(publisher, timeout));
}

cairn_status fp_publisher_store(cairn_publisher *publisher, cairn_event *part)
{
    fp_member *member = &publisher->member;
    bool overflowed = publisher->heritage.overflowed;
    char text[CM_ERROR_MAX];

    CM_TRY(fp_heritage_note(&publisher->heritage, part, member->settings.budget / HERITAGE_SHARE));
    if (publisher->heritage.overflowed && !overflowed && member->settings.budget > 0) {
        snprintf(text, sizeof text,
                 "channel \"%s\": variables that were written only once fill a quarter of its "
                 "budget, so late subscribers get only the first step's and the newest",
                 member->name);
        fp_publisher_remark(publisher, TOPIC_HERITAGE, text);
    }
    return store_add(publisher->store, part);
}

cairn_status fp_publisher_add(cairn_publisher *publisher, cairn_event *part)
{
    cm_fault outcome = {0};

    publisher->step++;
    fp_workshop_expect(publisher->workshop);
    fp_member_break(&publisher->member, fp_publisher_store(publisher, part));
    event_release(part);
    if (publisher->store->keeping)
        cm_fault_keep(&outcome, fp_publisher_keep_step(publisher));
    fp_member_break(&publisher->member, fp_feeds_advance(publisher));
    cm_loop_run_tasks(fp_loop(&publisher->member));
    fp_workshop_visit(publisher->workshop);
    return outcome.status == CAIRN_OK ? cm_fault_raise(&publisher->member.fault)
                                      : cm_fault_hand_over(&outcome);
}

static cairn_status end_step(cairn_publisher *publisher)
{
    cairn_event *part;

    CM_TRY(fp_draft_finish(&publisher->draft, publisher->step, &part));
    publisher->in_step = false;
    return fp_publisher_add(publisher, part);
}

cairn_status cairn_end_step(cairn_publisher *publisher)
{
    CM_NEED(publisher);
    CM_TRY(fp_publisher_check_in_step(publisher));
    if (publisher->store->discarding)
        fp_crop_end_step(&publisher->audience);
    cm_loop_lock(fp_loop(&publisher->member));
    return cm_loop_return(fp_loop(&publisher->member), end_step(publisher));
}

cairn_status cairn_cancel_step(cairn_publisher *publisher)
{
    CM_NEED(publisher);
    CM_TRY(fp_publisher_check_in_step(publisher));
    fp_crop_end_step(&publisher->audience);
    cm_loop_lock(fp_loop(&publisher->member));
    fp_draft_discard(&publisher->draft);
    publisher->in_step = false;
    return cm_loop_return(fp_loop(&publisher->member), CAIRN_OK);
}

cairn_status cairn_publisher_close(cairn_publisher *publisher)
{
    cm_fault outcome = {0};

    if (!publisher || cm_loop_enter(fp_loop(&publisher->member)) != CAIRN_OK)
        return CAIRN_OK;
    if (publisher->in_step)
        cm_fault_keep(&outcome, cm_fail(CAIRN_INVALID,
                                        "step %" PRIu64 " of channel \"%s\" was not ended, and so "
                                        "is not published",
                                        publisher->step, publisher->member.name));
    fp_draft_discard(&publisher->draft);
    cm_fault_keep(&outcome, fp_publisher_finish(publisher));
    cm_loop_unlock(fp_loop(&publisher->member));
    fp_publisher_destroy(publisher);
    return cm_fault_hand_over(&outcome);
}

cairn_status cairn_publisher_abort(cairn_publisher *publisher, const char *reason)
{
    cm_fault outcome = {0};

    if (!publisher || cm_loop_enter(fp_loop(&publisher->member)) != CAIRN_OK)
        return CAIRN_OK;
    fp_draft_discard(&publisher->draft);
    cm_fault_keep(&outcome, fp_publisher_give_up(publisher, reason ? reason : "it gave no reason"));
    cm_loop_unlock(fp_loop(&publisher->member));
    fp_publisher_destroy(publisher);
    return cm_fault_hand_over(&outcome);
}

uint64_t cairn_publisher_derivations(cairn_publisher *publisher)
{
    if (!publisher || cm_loop_enter(fp_loop(&publisher->member)) != CAIRN_OK)
        return 0;

    uint64_t runs = publisher->workshop ? publisher->workshop->runs : 0;

    cm_loop_unlock(fp_loop(&publisher->member));
    return runs;
}

cairn_node *cairn_publisher_node(cairn_publisher *publisher)
{
    return publisher->member.node;
}
