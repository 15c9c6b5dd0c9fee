/* Going on in the log of earlier runs. The ranks find where that ends and take over what lasts from
 * step to step, which only reads. The root adds the run to the log once it has the name. */
#include "cm/base/log.h"
#include "flexpath/place.h"
#include "flexpath/publish/publisher.h"

#include <inttypes.h>
#include <stdio.h>

/* What the root has found. */
typedef struct restart {
    char run[32]; /* the log's last; empty if there is no step to go on from */
    uint64_t step;
} restart;

static cairn_status survey(const cairn_publisher *publisher, restart *found)
{
    uint64_t first = 0, end = 0;
    fp_log *log = NULL;
    cairn_status status = fp_log_open(publisher->member.path, NULL, &log);

    if (status == CAIRN_OK)
        status = fp_log_extent(log, &first, &end);
    if (status == CAIRN_OK && first < end) {
        memcpy(found->run, log->card.run, sizeof found->run);
        found->step = CM_MIN(end, publisher->member.settings.first_step);
    }
    fp_log_close(log);
    return status == CAIRN_NOT_FOUND ? CAIRN_OK : status;
}

static cairn_status open_earlier(cairn_publisher *publisher, const restart *found)
{
    const fp_member *member = &publisher->member;
    fp_card card = {.ranks = (uint64_t)member->size, .first = found->step, .readers = FP_KEPT};

    CM_TRY(fp_log_open(member->path, found->run, &publisher->earlier));
    publisher->earlier->pool = publisher->pool;
    return fp_log_add_run(publisher->earlier, &card);
}

static uint64_t first_own_step(const cairn_publisher *publisher)
{
    return fp_log_last_run(publisher->earlier)->card.first;
}

static cairn_status adopt_attributes(fp_draft *draft, const cairn_event *part)
{
    ffs_span all = fp_part_attachment(part, FP_PART_ATTRIBUTES);
    size_t at = 0;

    for (const fp_entry *entry; (entry = fp_next_entry(all.data, all.size, &at));) {
        fp_description attribute = {.name = fp_entry_name(entry),
                                    .form = entry->form,
                                    .kind = fp_entry_kind_as_put(entry),
                                    .ndims = entry->ndims,
                                    .shape = fp_entry_shape(entry),
                                    .count = fp_entry_box(entry).count};

        CM_TRY(fp_draft_set_attribute(draft, &attribute, fp_entry_value(entry), entry->bytes,
                                      entry->written - 1));
    }
    return CAIRN_OK;
}

static cairn_status adopt(cairn_publisher *publisher, const cairn_event *last)
{
    const fp_member *member = &publisher->member;
    uint64_t step = last->number;
    cairn_event *before = NULL;

    /* Without it, more is taken to have been written once than was. */
    if (step > publisher->earlier->card.first)
        (void)fp_log_recall(publisher->earlier, member->rank, step - 1, step, false, member->node,
                            &before);

    cairn_status status = fp_heritage_adopt(&publisher->heritage, last, before);

    event_release(before);
    CM_TRY(status);
    return adopt_attributes(&publisher->draft, last);
}

static cairn_status recall(void *arg, uint64_t step, cairn_event **part)
{
    return fp_publisher_recall(arg, step, step, part);
}

static cairn_status take_up(cairn_publisher *publisher, const cairn_event *last)
{
    const fp_member *member = &publisher->member;
    char name[PATH_MAX];

    CM_TRY(fp_log_name_run(member->path, publisher->earlier->runs.count - 1, name));
    CM_TRY(fp_publisher_aim(publisher, name, first_own_step(publisher)));
    store_reach_back(publisher->store, publisher->earlier->card.first, recall);
    return last ? adopt(publisher, last) : CAIRN_OK;
}

/* A power cut can leave a file with its full length and without its last data, so each rank reads
 * its share of the last step. CAIRN_END, on every rank, if that is not whole after all. */
static cairn_status follow_last_step(cairn_publisher *publisher, const cairn_group *group)
{
    const fp_member *member = &publisher->member;
    uint64_t step = first_own_step(publisher);
    cairn_event *last = NULL;
    cairn_status status = CAIRN_OK;

    cm_loop_lock(fp_loop(member));
    if (step > publisher->earlier->card.first)
        status =
            fp_log_recall(publisher->earlier, member->rank, step - 1, 0, true, member->node, &last);
    cm_loop_unlock(fp_loop(member));
    status = fp_agree(group, status);
    cm_loop_lock(fp_loop(member));

    cairn_status taken = status == CAIRN_OK ? take_up(publisher, last) : status;

    event_release(last);
    cm_loop_unlock(fp_loop(member));
    return status == CAIRN_OK ? fp_agree(group, taken) : status;
}

static cairn_status prepare(cairn_publisher *publisher, const cairn_group *group)
{
    restart found = {0};
    cairn_status status;

    CM_TRY(fp_agree(group, publisher->member.rank == 0 ? survey(publisher, &found) : CAIRN_OK));
    CM_TRY(fp_broadcast(group, &found, sizeof found));
    if (!found.run[0])
        return CAIRN_OK;
    CM_TRY(fp_agree(group, open_earlier(publisher, &found)));
    while ((status = follow_last_step(publisher, group)) == CAIRN_END)
        fp_log_last_run(publisher->earlier)->card.first--;
    return status;
}

cairn_status fp_append_prepare(cairn_publisher *publisher, const cairn_group *group)
{
    cairn_status status = prepare(publisher, group);

    if (status != CAIRN_OK)
        cm_set_error("cannot append to channel \"%s\": %s; without append=on, its log is set aside",
                     publisher->member.name, cairn_last_error());
    return status;
}

static void say_what_changes(const cairn_publisher *publisher, fp_log *log)
{
    const fp_member *member = &publisher->member;
    uint64_t step = first_own_step(publisher), reach = fp_log_reach(log), until;
    uint64_t ranks = fp_log_run_of(log, step - 1, &until)->card.ranks;

    if (reach > step)
        cm_say("channel \"%s\" goes on at step %" PRIu64 ", %s; what its log has of steps %" PRIu64
               " to %" PRIu64 " stays there, but is superseded",
               member->name, step,
               step == member->settings.first_step ? "as first_step says"
                                                   : "the first that is not whole",
               step, reach - 1);
    if (member->settings.first_step != CM_STEP_AUTO && member->settings.first_step > step)
        cm_say("channel \"%s\" goes on at step %" PRIu64 ", where its log ends, though first_step "
               "is %" PRIu64,
               member->name, step, member->settings.first_step);
    if (step > log->card.first && ranks > (uint64_t)member->size)
        cm_say("channel \"%s\" had %" PRIu64 " ranks and now has %d; earlier steps' blocks keep "
               "their order, and are told of as from these ranks",
               member->name, ranks, member->size);
}

cairn_status fp_append_begin(cairn_publisher *publisher, const fp_card *card)
{
    const fp_run *previous = fp_log_last_run(publisher->earlier) - 1;
    fp_log *log;

    CM_TRY(fp_log_open(publisher->member.path, NULL, &log));

    cairn_status status =
        strcmp(log->card.run, previous->card.run) == 0 && log->card.closed == previous->card.closed
            ? fp_places_cut(log->dir, card->first)
            : cm_fail(CAIRN_IN_USE, "run %s wrote to its log just now", log->card.run);

    if (status == CAIRN_OK)
        status = fp_log_append(publisher->log_name, card);
    if (status == CAIRN_OK)
        say_what_changes(publisher, log);
    fp_log_close(log);
    return status;
}

cairn_status fp_publisher_recall(cairn_publisher *publisher, uint64_t step, uint64_t since,
                                 cairn_event **part)
{
    const fp_member *member = &publisher->member;

    return fp_log_read(publisher->earlier, NULL, member->rank, step, since, true, member->node,
                       part);
}

uint64_t fp_append_place(const cairn_publisher *publisher, const char *subscription)
{
    uint64_t step = 0;

    if (publisher->earlier && subscription[0])
        (void)fp_place_peek(publisher->earlier->dir, subscription, &step);
    return CM_MIN(step, publisher->store->origin);
}
