/* The root's record of named subscriptions' places. It is kept up while the log has steps, so that
 * a crash repeats no finished step. A failure to write it is left for closing to report. */
#include "flexpath/derive/deploy.h"
#include "flexpath/log.h"
#include "flexpath/publish/publisher.h"

#include <unistd.h>

uint64_t fp_mark_position(const fp_mark *mark)
{
    cm_list_each (at, &mark->publisher->feeds) {
        if (fp_feed_at(at)->mark == mark)
            return fp_feed_place(fp_feed_at(at))->acked;
    }
    return mark->place->acked;
}

static cairn_status rewrite(fp_mark *mark)
{
    char log[PATH_MAX];

    fp_place_close(&mark->ledger);
    CM_TRY(cm_path(log, "%s" FP_LOG_SUFFIX, mark->publisher->member.path));
    return fp_place_save(log, mark->terms.name, fp_mark_position(mark), &mark->deck.states,
                         &mark->ledger);
}

static bool has_ledger(const fp_mark *mark)
{
    return mark->terms.name[0] && mark->publisher->member.rank == 0;
}

void fp_ledger_open(fp_mark *mark)
{
    if (has_ledger(mark) && mark->started && mark->publisher->logging)
        (void)rewrite(mark);
    else
        fp_place_close(&mark->ledger);
}

void fp_ledgers_follow_log(cairn_publisher *publisher)
{
    bool logging = publisher->store->keeping || publisher->store->spool.files.count > 0;

    if (publisher->logging == logging)
        return;
    publisher->logging = logging;
    fp_deployments_follow_log(publisher);
    cm_list_each (at, &publisher->marks)
        fp_ledger_open(fp_mark_at(at));
}

void fp_ledger_note(const fp_mark *mark, uint64_t first, uint64_t end)
{
    if (mark->ledger.open)
        (void)fp_place_finish(&mark->ledger, first, end);
}

void fp_ledger_remove(const fp_mark *mark)
{
    char path[PATH_MAX];

    if (has_ledger(mark) && cm_path(path, "%s" FP_LOG_SUFFIX "/" FP_PLACE_PREFIX "%s",
                                    mark->publisher->member.path, mark->terms.name) == CAIRN_OK)
        unlink(path);
}

cairn_status fp_ledgers_seal(cairn_publisher *publisher)
{
    cm_list_each (at, &publisher->marks) {
        fp_mark *mark = fp_mark_at(at);

        if (!has_ledger(mark) || (!mark->started && publisher->earlier))
            continue;
        CM_TRY(rewrite(mark));

        cairn_status status =
            fsync(mark->ledger.fd) == 0
                ? CAIRN_OK
                : cm_fail_errno("cannot sync the place of \"%s\"", mark->terms.name);

        fp_place_close(&mark->ledger);
        CM_TRY(status);
    }
    return CAIRN_OK;
}
