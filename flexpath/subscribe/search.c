/* The root's search for a run: a live publisher, or else a log that is for it to read.
 *
 * It polls, because no notice of a new file crosses hosts; ever less often, so that a quick start
 * is seen at once and a long wait costs nothing to speak of. */
#include "cm/base/log.h"
#include "flexpath/derive/orders.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define SHORTEST_PAUSE (250 * CM_MICROSECOND)
#define LOOK_LIMIT (5 * CM_SECOND) /* one that only looks does not wait on for an answer */
#define PAUSE_SHARE 16             /* of the time waited so far */

static bool has_sought(const fp_search *search)
{
    return search->only[0] && !search->resumes;
}

fp_join fp_search_join(const cairn_subscriber *subscriber)
{
    const fp_member *member = &subscriber->member;
    const fp_search *search = &subscriber->search;
    const fp_terms *terms = &subscriber->terms;

    return (fp_join){.sought = has_sought(search) ? search->from + 1 : 0,
                     .former = search->former,
                     .look = terms->look,
                     .ranks = (uint32_t)member->size,
                     .flow = terms->flow,
                     .share = terms->share,
                     .look_next = member->settings.look_next,
                     .uncontrolled = !member->settings.control,
                     .staged = subscriber->is_stager,
                     .every = terms->every,
                     .not_before = fp_is_lossy(terms) ? subscriber->dealt.last : 0,
                     .subscription = terms->name,
                     .wants_size = subscriber->declared.count,
                     .wants = subscriber->declared.at};
}

static cairn_status call(cairn_subscriber *subscriber)
{
    const fp_card *card = &subscriber->search.card;
    fp_join join = fp_search_join(subscriber);

    CM_TRY(
        fp_member_dial(&subscriber->member, card->contact, card->stone, 0, &subscriber->publisher));
    return fp_send(subscriber->publisher, fp_types.join, &join, NULL, 0);
}

/* Moves `first` on to where this subscriber, or one before it, left off. */
static cairn_status resume(cairn_subscriber *subscriber, fp_welcome *welcome)
{
    const fp_terms *terms = &subscriber->terms;

    if (terms->name[0]) {
        welcome->resumed = fp_place_peek(subscriber->log->dir, terms->name, &(uint64_t){0});
        CM_TRY(fp_subscriber_open_place(subscriber, welcome->first));
        if (has_sought(&subscriber->search))
            CM_TRY(fp_place_move(&subscriber->place, subscriber->search.from));
        welcome->first = CM_MIN(subscriber->place.first, welcome->end);
    } else if (!terms->look && !fp_is_lossy(terms) &&
               subscriber->member.settings.run != CM_RUN_LAST) {
        welcome->first = fp_log_resume(subscriber->log, welcome->first);
    }
    return CAIRN_OK;
}

void fp_search_say_is_over(const fp_member *member, const fp_welcome *welcome)
{
    cm_say("channel \"%s\" has no live publisher, so this reads the log of run %s, from step "
           "%" PRIu64 "; the setting run=next would wait for a new one",
           member->name, welcome->run, welcome->first);
}

static cairn_status read_from_log(cairn_subscriber *subscriber, fp_log *log)
{
    const fp_member *member = &subscriber->member;
    const fp_card *card = &log->card;
    fp_welcome welcome = {.ranks = (uint32_t)card->ranks,
                          .kept = fp_log_is_kept(log),
                          .run = card->run,
                          .stone = "",
                          .transport = "log"};

    subscriber->log = log;
    CM_TRY(fp_log_range(log, &welcome.first, &welcome.end));
    CM_TRY(resume(subscriber, &welcome));
    if (has_sought(&subscriber->search))
        welcome.first = subscriber->search.from;
    else if (!member->settings.look)
        fp_search_say_is_over(member, &welcome);
    CM_TRY(fp_subscriber_take(subscriber, fp_types.welcome, &welcome));
    CM_TRY(fp_orders_read_log(subscriber));
    fp_replay_start(subscriber,
                    cm_fail(CAIRN_PEER_LOST, "the publisher of run %s of channel \"%s\" died",
                            card->run, member->name),
                    0);
    return CAIRN_OK;
}

/* Empty unless the name is that of a channel's file. */
static const char *hint_at_suffix(const char *name)
{
    const char *suffix = strrchr(name, '.');

    if (suffix && strcmp(suffix, FP_LOG_SUFFIX) == 0)
        return "; to read the log NAME" FP_LOG_SUFFIX ", subscribe to NAME, without the suffix";
    if (suffix && strcmp(suffix, FP_CONTACT_SUFFIX) == 0)
        return "; to reach the publisher of NAME" FP_CONTACT_SUFFIX
               ", subscribe to NAME, without the suffix";
    return "";
}

static const char *hint_without_log(const cairn_subscriber *subscriber)
{
    const char *hint = hint_at_suffix(subscriber->member.name);
    char directory[PATH_MAX];

    if (subscriber->search.stale)
        return "; the contact record there is left from a run that died";
    if (hint[0])
        return hint;
    if (access(cm_path_parent(subscriber->member.path, directory), F_OK) < 0)
        return "; that directory does not exist";
    return "; \"cairn ls\" lists the channels that there are";
}

/* A run may have started since its contact record was looked for, so its kept log is taken for a
 * dead run's only at the second sight. */
static bool is_over(fp_search *search, const fp_log *log)
{
    bool seen = strcmp(search->unclosed, log->card.run) == 0;

    memcpy(search->unclosed, log->card.run, sizeof search->unclosed);
    return log->card.closed || (seen && fp_log_is_kept(log));
}

/* A subscription that has a place in the log goes by that alone. */
static bool has_been_read(const cairn_subscriber *subscriber, const fp_log *log)
{
    uint64_t unfinished;

    if (subscriber->terms.name[0] && fp_place_peek(log->dir, subscriber->terms.name, &unfinished))
        return log->card.closed && unfinished >= log->card.end;
    return fp_log_is_read(log);
}

static cairn_status try_log(cairn_subscriber *subscriber)
{
    const fp_member *member = &subscriber->member;
    fp_search *search = &subscriber->search;
    fp_log *log;

    if (search->only[0]) {
        CM_TRY(fp_log_open(member->path, search->only, &log));
        return read_from_log(subscriber, log);
    }

    cairn_status status = fp_log_open(member->path, NULL, &log);

    if (status == CAIRN_NOT_FOUND && member->settings.look)
        return cm_fail(CAIRN_NOT_FOUND, "it has no live publisher, and no log%s",
                       search->stale ? "; its last run died with its steps in memory"
                                     : hint_at_suffix(member->name));
    if (status == CAIRN_NOT_FOUND) {
        snprintf(search->hint, sizeof search->hint, "%s", hint_without_log(subscriber));
        return CAIRN_OK;
    }
    CM_TRY(status);

    bool earlier = strcmp(log->card.run, search->passed_over) == 0, over = is_over(search, log);
    bool any = member->settings.look || member->settings.run == CM_RUN_LAST;

    if (any ? over || !fp_log_is_kept(log) : over && !earlier && !has_been_read(subscriber, log))
        return read_from_log(subscriber, log);
    snprintf(search->hint, sizeof search->hint,
             "; run %s %s, and the setting run=last reads its log", log->card.run,
             earlier            ? "had finished already"
             : log->card.closed ? "has been read already"
                                : "died");
    fp_log_close(log);
    return CAIRN_OK;
}

static cairn_status await_end(fp_search *search)
{
    snprintf(search->hint, sizeof search->hint, "; it is running");
    return CAIRN_OK;
}

/* A publisher that is being killed loses its socket and its lock at slightly different moments, so
 * a failure to reach one is believed only if the lock is still held a pause later. */
static cairn_status look_around(cairn_subscriber *subscriber)
{
    const fp_member *member = &subscriber->member;
    fp_search *search = &subscriber->search;
    fp_card card;
    cairn_status status = fp_contact_read(member->path, &card);
    bool found = status == CAIRN_OK && card.contact[0] &&
                 (!search->only[0] || strcmp(card.run, search->only) == 0);

    if (status != CAIRN_OK && status != CAIRN_NOT_FOUND && status != CAIRN_END)
        return status;
    if (member->settings.placement == CM_PLACEMENT_OFFLINE)
        return found && fp_contact_is_locked(member->path) ? await_end(search)
                                                           : try_log(subscriber);
    if (found && strcmp(card.run, search->card.run) != 0) {
        fp_drop(&subscriber->publisher);
        cm_fault_clear(&search->unreached);
        search->card = card;
        search->stale = false;
    }
    if (search->unreached.status != CAIRN_OK) {
        if (found && fp_contact_is_locked(member->path))
            return cm_fault_raise(&search->unreached);
        cm_fault_clear(&search->unreached);
        search->stale = true;
    }
    search->stale &= found;
    if (subscriber->publisher && member->settings.look &&
        cm_now() - search->started > CM_MAX(member->settings.patience, LOOK_LIMIT))
        return cm_fail(CAIRN_UNREACHABLE,
                       "its publisher, process %" PRId64
                       " on %s, does not answer; it may be stopped",
                       search->card.pid, search->card.host);
    if (found && !search->stale)
        return subscriber->publisher ? CAIRN_OK : call(subscriber);
    return subscriber->publisher ? CAIRN_OK : try_log(subscriber);
}

static void look_after(cairn_subscriber *subscriber, cm_time pause)
{
    cm_timer_start(fp_loop(&subscriber->member), &subscriber->search.timer, cm_now() + pause);
}

static cm_time usual_pause(const fp_search *search)
{
    return CM_MIN(CM_MAX((cm_now() - search->started) / PAUSE_SHARE, SHORTEST_PAUSE),
                  FP_LONGEST_PAUSE);
}

static void on_timer(cm_timer *timer)
{
    cairn_subscriber *subscriber = CM_OWNER(timer, cairn_subscriber, search.timer);
    fp_member *member = &subscriber->member;
    cairn_status status = look_around(subscriber);

    if (status != CAIRN_OK)
        fp_member_fail(member, cm_fail(status, "cannot subscribe to channel \"%s\": %s",
                                       member->name, cairn_last_error()));
    else if (!subscriber->welcome)
        look_after(subscriber,
                   subscriber->publisher ? FP_LONGEST_PAUSE : usual_pause(&subscriber->search));
}

void fp_search_start(cairn_subscriber *subscriber)
{
    fp_log *log = NULL;

    if (subscriber->member.settings.run == CM_RUN_NEXT && !subscriber->member.gateway &&
        fp_log_open(subscriber->member.path, NULL, &log) == CAIRN_OK &&
        (log->card.closed ||
         (fp_log_is_kept(log) && !fp_contact_is_locked(subscriber->member.path))))
        memcpy(subscriber->search.passed_over, log->card.run, sizeof log->card.run);
    fp_log_close(log);
    fp_search_resume(subscriber);
}

void fp_search_resume(cairn_subscriber *subscriber)
{
    subscriber->search.started = cm_now();
    subscriber->search.timer.fire = on_timer;
    if (subscriber->member.fault.status != CAIRN_OK)
        return;
    if (subscriber->member.gateway)
        fp_remote_start(subscriber);
    else
        on_timer(&subscriber->search.timer);
}

void fp_search_hangup(cairn_subscriber *subscriber, cairn_status status)
{
    fp_search *search = &subscriber->search;
    /* A publisher that hangs up of its own accord is closing, and will leave a log or nothing. */
    bool closing = status == CAIRN_END;
    bool locked = fp_contact_is_locked(subscriber->member.path);

    if (!closing && locked)
        cm_fault_keep(&search->unreached,
                      cm_fail(status == CAIRN_DENIED ? status : CAIRN_UNREACHABLE,
                              "its publisher, process %" PRId64 " on %s, is alive but cannot be "
                              "reached (%s)",
                              search->card.pid, search->card.host, cairn_last_error()));
    search->stale = !closing && !locked;
    fp_drop(&subscriber->publisher);
    look_after(subscriber, search->stale ? 0 : closing ? usual_pause(search) : FP_LONGEST_PAUSE);
}

void fp_search_describe(const cairn_subscriber *subscriber, char *out, size_t size)
{
    const fp_member *member = &subscriber->member;
    const fp_search *search = &subscriber->search;

    if (member->rank > 0)
        snprintf(out, size, "subscriber rank 0 to find a publisher of channel \"%s\"",
                 member->name);
    else if (member->gateway)
        snprintf(out, size, "%s of channel \"%s\"",
                 bridge_transport(subscriber->publisher) ? "a publisher, at the gateway's site,"
                                                         : "an answer from the gateway",
                 member->name);
    else if (member->settings.placement == CM_PLACEMENT_OFFLINE)
        snprintf(out, size,
                 "a run of channel \"%s\" to end and leave a log, as placement=offline says%s",
                 member->name, search->hint);
    else if (subscriber->publisher)
        snprintf(out, size,
                 "the publisher of channel \"%s\", process %" PRId64 " on %s, to answer; it may be "
                 "stopped, or behind a firewall",
                 member->name, search->card.pid, search->card.host);
    else
        snprintf(out, size, "a publisher of channel \"%s\" to write %s" FP_CONTACT_SUFFIX "%s",
                 member->name, member->path, search->hint);
}

void fp_search_stop(cairn_subscriber *subscriber)
{
    cm_timer_stop(&subscriber->search.timer);
    cm_fault_clear(&subscriber->search.unreached);
}
