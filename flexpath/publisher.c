/* The calls that a publisher makes. */
#include "flexpath/publish/publisher.h"

#include "cm/base/copy.h"
#include "flexpath/log.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    HERITAGE_SHARE = 4, /* of the budget, for what is written once after the first step */
    TOPIC_HERITAGE = 1,
};

#define SHORTEST_PAUSE (50 * CM_MICROSECOND)
#define PAUSE_PER_BYTE 1 /* nanosecond */

static void destroy(cairn_publisher *publisher)
{
    fp_member *member = &publisher->member;

    if (member->node)
        cm_loop_lock(fp_loop(member));
    fp_contact_give_up(member->path, publisher->claim);
    cm_list_each (at, &publisher->feeds)
        fp_feed_destroy(CM_OWNER(at, fp_feed, in_publisher));
    fp_draft_free(&publisher->draft);
    fp_heritage_free(&publisher->heritage);
    if (publisher->store)
        stone_destroy(&publisher->store->stone);
    cm_pool_release(publisher->pool);
    fp_member_close(member);
    cm_fault_clear(&publisher->closing.outcome);
    cm_map_free(&publisher->topics);
    free(publisher);
}

static cairn_status claim_name(cairn_publisher *publisher, fp_card *card)
{
    const fp_member *member = &publisher->member;

    CM_TRY(fp_card_init(card, (uint64_t)member->size));
    card->first = card->end = member->settings.first_step;
    card->readers = member->settings.keep ? FP_KEPT : 0;
    memcpy(card->stone, member->stone, sizeof card->stone);
    memcpy(card->contact, member->node->manager.contact, CM_CONTACT_MAX);
    cm_loop_lock(fp_loop(member));
    publisher->card = *card;
    cm_loop_unlock(fp_loop(member));

    cairn_status status =
        fp_contact_claim(member->path, card, &member->settings, &publisher->claim);

    if (status == CAIRN_OK)
        status = fp_log_make_way(member->path, card->run);
    if (status == CAIRN_OK && member->settings.keep)
        status = fp_log_create(member->path, card);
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
    if (own->keep != root.keep || own->first_step != root.first_step)
        status = cm_fail(
            CAIRN_INVALID, "publisher ranks 0 and %d of channel \"%s\" differ in the setting %s",
            member->rank, member->name, own->keep != root.keep ? "keep" : "first_step");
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
    CM_TRY(fp_agree(group, member->rank == 0 ? claim_name(publisher, &card) : CAIRN_OK));
    CM_TRY(fp_broadcast(group, &card, sizeof card));
    if (member->rank > 0)
        publisher->card = card;
    return CAIRN_OK;
}

cairn_status cairn_publish(const char *name, const cairn_group *group, const char *settings,
                           cairn_publisher **publisher)
{
    CM_NEED(publisher);

    cairn_publisher *made = calloc(1, sizeof *made);
    cm_fault outcome = {0};

    *publisher = NULL;
    if (!made)
        return cm_fail_memory();
    made->claim = -1;
    made->closing.fewest = UINT64_MAX;
    cm_list_init(&made->feeds);
    fp_heritage_init(&made->heritage);
    cm_fault_keep(&outcome, open_publisher(made, name, group, settings));
    if (outcome.status == CAIRN_OK)
        *publisher = made;
    else
        destroy(made);
    return cm_fault_hand_over(&outcome);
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

static bool is_level(void *arg)
{
    const cairn_publisher *publisher = arg;

    return !store_is_ahead(publisher->store);
}

/* Running further ahead of a subscriber means writing to memory that is cold, or has never been
 * touched, and both sides then slow severalfold. So a publisher that is ahead pauses, for no longer
 * than touching new memory for the step would take. It does not pause again for a subscriber that
 * did nothing in that time, until that has moved. */
static void keep_pace(cairn_publisher *publisher, cm_time timeout)
{
    const store *steps = publisher->store;
    uint64_t consumed = steps->consumed;
    cm_time pause = SHORTEST_PAUSE + (cm_time)steps->last_size * PAUSE_PER_BYTE;

    if (publisher->idle_at == consumed + 1 || timeout < 2 * pause || is_level(publisher))
        return;
    if (!cm_loop_pause(fp_loop(&publisher->member), is_level, publisher, pause) &&
        steps->consumed == consumed)
        publisher->idle_at = consumed + 1;
}

static cairn_status begin_step(cairn_publisher *publisher, double timeout)
{
    room ask = {publisher, CAIRN_OK};

    if (publisher->in_step)
        return cm_fail(CAIRN_INVALID, "step %" PRIu64 " of channel \"%s\" has not been ended",
                       publisher->step, publisher->member.name);
    cm_loop_attend(fp_loop(&publisher->member));
    if (!publisher->store->keeping)
        keep_pace(publisher, cm_timeout(timeout, publisher->member.settings.timeout));
    CM_TRY(fp_member_wait(&publisher->member, room_is_decided, describe_room, &ask, timeout));
    CM_TRY(ask.status);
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

static cairn_status check_in_step(const cairn_publisher *publisher)
{
    if (!publisher->in_step)
        return cm_fail(CAIRN_INVALID,
                       "channel \"%s\" has no step open; call cairn_begin_step first",
                       publisher->member.name);
    return cm_loop_check_owner(fp_loop(&publisher->member));
}

static cairn_status check_numeric(const char *name, cairn_kind kind)
{
    if (cairn_kind_size(kind) == 0)
        return cm_fail(CAIRN_WRONG_TYPE, "\"%s\" needs a kind of number, such as CAIRN_FLOAT64",
                       name);
    return CAIRN_OK;
}

static cairn_status add_block(cairn_publisher *publisher, fp_description block, void **data,
                              size_t *bytes)
{
    CM_TRY(check_in_step(publisher));
    CM_TRY(check_numeric(block.name, block.kind));
    if (block.ndims > 0 &&
        (block.shape ? !block.start != !block.count : block.start || !block.count))
        return cm_fail(CAIRN_INVALID,
                       "\"%s\" needs a shape with both a start and a count, a shape alone, or a "
                       "count alone",
                       block.name);
    block.form = block.shape ? CAIRN_GLOBAL_ARRAY : CAIRN_RANK_ARRAY;
    block.count = block.count ? block.count : block.shape;
    return fp_draft_add_block(&publisher->draft, &block, data, bytes);
}

cairn_status cairn_put(cairn_publisher *publisher, const char *name, cairn_kind kind, size_t ndims,
                       const size_t *shape, const size_t *start, const size_t *count,
                       const void *data)
{
    fp_description block = {name, 0, kind, ndims, shape, start, count};
    size_t bytes;
    void *place;

    CM_NEED(publisher && name);
    if (!data && ndims <= FFS_MAX_DIMS && (count || shape || ndims == 0))
        CM_NEED(data || ffs_box_is_empty((ffs_box){ndims, NULL, count ? count : shape}));
    CM_TRY(add_block(publisher, block, &place, &bytes));
    if (data)
        cm_copy_out(place, data, bytes);
    return CAIRN_OK;
}

cairn_status cairn_borrow(cairn_publisher *publisher, const char *name, cairn_kind kind,
                          size_t ndims, const size_t *shape, const size_t *start,
                          const size_t *count, void **data)
{
    size_t bytes;

    CM_NEED(publisher && name && data);
    return add_block(publisher, (fp_description){name, 0, kind, ndims, shape, start, count}, data,
                     &bytes);
}

cairn_status cairn_put_value(cairn_publisher *publisher, const char *name, cairn_kind kind,
                             const void *value)
{
    CM_NEED(publisher && name && value);
    CM_TRY(check_in_step(publisher));
    CM_TRY(check_numeric(name, kind));
    return fp_draft_add_value(&publisher->draft,
                              &(fp_description){.name = name, .form = CAIRN_VALUE, .kind = kind},
                              value, cairn_kind_size(kind));
}

cairn_status cairn_put_string(cairn_publisher *publisher, const char *name, const char *text)
{
    fp_description string = {.name = name, .form = CAIRN_VALUE, .kind = CAIRN_STRING};

    CM_NEED(publisher && name && text);
    CM_TRY(check_in_step(publisher));
    return fp_draft_add_value(&publisher->draft, &string, text, strlen(text) + 1);
}

cairn_status cairn_put_attribute(cairn_publisher *publisher, const char *name, cairn_kind kind,
                                 size_t count, const void *data)
{
    fp_description attribute = {name, CAIRN_ATTRIBUTE, kind, 1, &count, NULL, &count};
    size_t bytes;

    CM_NEED(publisher && name && data);
    if (kind == CAIRN_STRING) {
        if (count != 1)
            return cm_fail(CAIRN_INVALID, "the attribute \"%s\" is text, so its count is 1", name);
        attribute.ndims = 0;
        bytes = strlen(data) + 1;
    } else {
        CM_TRY(check_numeric(name, kind));
        bytes = CM_MIN(count, 2 * FP_MAX_VALUE) * cairn_kind_size(kind);
    }
    return fp_draft_set_attribute(&publisher->draft, &attribute, data, bytes, publisher->step);
}

static cairn_status store_part(cairn_publisher *publisher, cairn_event *part)
{
    fp_member *member = &publisher->member;
    bool overflowed = publisher->heritage.overflowed;
    char text[CM_ERROR_MAX];

    CM_TRY(fp_heritage_note(&publisher->heritage, part, member->settings.budget / HERITAGE_SHARE));
    if (publisher->heritage.overflowed && !overflowed) {
        snprintf(text, sizeof text,
                 "channel \"%s\": variables that were written only once fill a quarter of its "
                 "budget, so late subscribers get only the first step's and the newest",
                 member->name);
        fp_publisher_remark(publisher, TOPIC_HERITAGE, text);
    }
    return store_add(publisher->store, part);
}

static cairn_status end_step(cairn_publisher *publisher)
{
    cm_fault outcome = {0};
    cairn_event *part;

    CM_TRY(fp_draft_finish(&publisher->draft, publisher->step, &part));
    publisher->in_step = false;
    publisher->step++;
    fp_member_break(&publisher->member, store_part(publisher, part));
    event_release(part);
    if (publisher->store->keeping)
        cm_fault_keep(&outcome, fp_publisher_keep_step(publisher));
    cm_loop_run_tasks(fp_loop(&publisher->member));
    return outcome.status == CAIRN_OK ? cm_fault_raise(&publisher->member.fault)
                                      : cm_fault_hand_over(&outcome);
}

cairn_status cairn_end_step(cairn_publisher *publisher)
{
    CM_NEED(publisher);
    CM_TRY(check_in_step(publisher));
    cm_loop_lock(fp_loop(&publisher->member));
    return cm_loop_return(fp_loop(&publisher->member), end_step(publisher));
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
    destroy(publisher);
    return cm_fault_hand_over(&outcome);
}

cairn_node *cairn_publisher_node(cairn_publisher *publisher)
{
    return publisher->member.node;
}
