/* Taking a census of all ranks: COUNT down, and a census up from each subtree.
 *
 * A report is most wanted when some rank is stopped, so the root does not wait long for them. */
#include "flexpath/publish/publisher.h"

#define COUNT_LIMIT CM_SECOND

static cairn_status pass_on(cairn_publisher *publisher)
{
    fp_count *count = &publisher->monitor.count;
    cairn_status status =
        fp_send(publisher->member.parent, fp_types.census, &count->total, NULL, 0);

    count->running = false;
    cm_timer_stop(&count->limit);
    for (cairn_stone *asker; (asker = cm_queue_pop(&count->askers)); stone_release(asker))
        (void)fp_send(asker, fp_types.census, &count->total, NULL, 0);
    return status;
}

static cairn_status pass_on_if_whole(cairn_publisher *publisher)
{
    bool whole = publisher->monitor.count.answered == (1U << publisher->member.child_count) - 1;

    return whole ? pass_on(publisher) : CAIRN_OK;
}

static void on_limit(cm_timer *timer)
{
    cairn_publisher *publisher = CM_OWNER(timer, cairn_publisher, monitor.count.limit);

    publisher->monitor.count.total.partial = true;
    (void)pass_on(publisher);
}

cairn_status fp_count_start(cairn_publisher *publisher, uint64_t number, cairn_stone *asker)
{
    fp_member *member = &publisher->member;
    fp_count *count = &publisher->monitor.count;

    if (asker) {
        CM_TRY(cm_queue_push(&count->askers, asker));
        stone_hold(asker);
        if (count->running)
            return CAIRN_OK;
        number = count->total.number + 1;
        count->limit.fire = on_limit;
        cm_timer_start(fp_loop(member), &count->limit, cm_now() + COUNT_LIMIT);
    }
    CM_TRY(fp_own_census(publisher, &count->rows, &count->total));
    count->total.number = number;
    count->running = true;
    count->answered = 0;
    CM_TRY(fp_signal_down(member, (fp_signal){.kind = FP_COUNT, .count = number}));
    return pass_on_if_whole(publisher);
}

/* Counts of steps are the root's, which alone knows what was whole. */
static void merge(fp_statuses *rows, const fp_statuses *others)
{
    cairn_subscriber_status *row = rows->at, *end = row + rows->count;

    for (size_t i = 0; i < others->count; i++) {
        const cairn_subscriber_status *other = &others->at[i];

        while (row < end && row->id < other->id)
            row++;
        if (row == end || row->id != other->id)
            continue;
        row->state = CM_MAX(row->state, other->state);
        row->lag = CM_MAX(row->lag, other->lag);
        row->bytes += other->bytes;
        row->stalled_seconds = CM_MAX(row->stalled_seconds, other->stalled_seconds);
    }
}

cairn_status fp_count_add(cairn_publisher *publisher, int child, const fp_census *census)
{
    fp_count *count = &publisher->monitor.count;
    fp_statuses others = {0};

    if (!count->running || census->number != count->total.number)
        return CAIRN_OK;
    CM_TRY(fp_census_rows(census, &others));
    if (count->rows.count)
        merge(&count->rows, &others);
    free(others.at);
    count->total.step = CM_MIN(count->total.step, census->step);
    count->total.memory_bytes += census->memory_bytes;
    count->total.log_bytes += census->log_bytes;
    count->answered |= 1U << child;
    return pass_on_if_whole(publisher);
}

void fp_count_free(fp_count *count)
{
    cm_timer_stop(&count->limit);
    while (count->askers.count)
        stone_release(cm_queue_pop(&count->askers));
    cm_queue_free(&count->askers);
    free(count->rows.at);
}
