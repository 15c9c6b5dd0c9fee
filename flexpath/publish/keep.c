/* Keeping every step in the log, so that it can be read however the run ends. */
#include "flexpath/log.h"
#include "flexpath/publish/publisher.h"

#include <inttypes.h>

enum {
    FREE_BEQUESTS = 16
};

cairn_status fp_publisher_save_heritage(cairn_publisher *publisher)
{
    const fp_member *member = &publisher->member;
    fp_bequest *bequest = &publisher->bequest;
    cairn_event *heritage;

    if (bequest->changes == publisher->heritage.changes)
        return CAIRN_OK;
    CM_TRY(fp_heritage_part(&publisher->heritage, 0, FP_NO_END, member->node, publisher->pool,
                            &heritage));

    cairn_status status = fp_log_save_heritage(publisher->log_name, member->rank, heritage);

    if (status == CAIRN_OK)
        bequest->changes = publisher->heritage.changes;
    bequest->times++;
    bequest->bytes += heritage ? heritage->size : 0;
    event_release(heritage);
    return status;
}

/* The heritage is written whole. A run that adds to it in every step must not spend more on that
 * than on the steps. */
static bool can_afford_bequest(const cairn_publisher *publisher)
{
    return publisher->bequest.times < FREE_BEQUESTS ||
           publisher->bequest.bytes <= publisher->store->spool.bytes;
}

void fp_publisher_follow_log(cairn_publisher *publisher)
{
    fp_ledgers_follow_log(publisher);
    if (publisher->logging && can_afford_bequest(publisher))
        (void)fp_publisher_save_heritage(publisher);
}

/* The heritage goes first, so that it is there for a step that is. It only repeats what earlier
 * steps have, so a failure to write it is left for closing to report. */
cairn_status fp_publisher_keep_step(cairn_publisher *publisher)
{
    if (can_afford_bequest(publisher))
        (void)fp_publisher_save_heritage(publisher);

    cairn_status status = store_write_out(publisher->store);

    if (status != CAIRN_OK)
        cm_set_error("step %" PRIu64 " of channel \"%s\" is published but only in memory, until "
                     "cairn_begin_step or cairn_publisher_close can log it: %s",
                     publisher->step - 1, publisher->member.name, cairn_last_error());
    return status;
}
