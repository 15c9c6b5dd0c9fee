/* A channel's log: the private directory NAME.cairnlog. It holds
 *
 *     run          the run's card
 *     RANK.STEP    a rank's parts from that step on, as its store wrote them
 *     RANK.once    what that rank wrote only once
 *     deployments  the derivations that are deployed, if any ever were
 *     position     where the next reader starts
 *     read.N       one for each time that it was read to its end
 *     place.NAME   how far a named subscription has got
 *     N.cairnlog   the log of the Nth run that was appended, with the first four of these
 *
 * A step is that of the last run that started at it or before it. So appending changes no file of
 * an earlier run, even where it supersedes that run's steps.
 *
 * A log that must make way before it has been read becomes that of the channel NAME.RUN. */
#ifndef FLEXPATH_LOG_H
#define FLEXPATH_LOG_H

#include "flexpath/card.h"
#include "flexpath/part.h"
#include "stones/store/spool.h"

#define FP_LOG_SUFFIX ".cairnlog"
#define FP_DEPLOYMENTS_FILE "deployments"

/* log.c: writing and removing. `channel` is an absolute path. */

/* Makes the directory, unless another rank has. */
cairn_status fp_log_create(const char *channel, const fp_card *card);
/* Gives the `channel` under which the run that is appended as the log's `number`th writes. */
cairn_status fp_log_name_run(const char *channel, size_t number, char name[PATH_MAX]);
/* Adds the run of that name to its log, in one stroke, and syncs that. */
cairn_status fp_log_append(const char *name, const fp_card *card);
/* Ends the writing of `draft`, whose outcome was `status`. It then replaces `path`, or is removed.
 */
cairn_status fp_install_file(cairn_record_writer *writer, cairn_status status, const char *draft,
                             const char *path);
/* Replaces the rank's file in one stroke. NULL removes it. */
cairn_status fp_log_save_heritage(const char *channel, int rank, const cairn_event *heritage);
/* Replaces the card with one that says that the run has closed, and syncs it. */
cairn_status fp_log_seal(const char *channel, const fp_card *card);
/* CAIRN_NOT_FOUND if there is none. */
cairn_status fp_log_remove(const char *channel);
/* For a new run: removes a log that has been read, and sets any other aside. */
cairn_status fp_log_make_way(const char *channel, const char *new_run);

/* log_runs.c: opening a log, and finding which steps it has. */

typedef struct fp_run {
    fp_card card;
    char folder[32];       /* within the log: empty, or with a slash at its end */
    spool *spools;         /* by rank, once they have been listed */
    spool_cursor *cursors; /* by rank, while it is read as an earlier run */
} fp_run;

typedef struct fp_log {
    int dir;
    char *path;
    fp_card card; /* the last run's, but with the first step of them all */
    CM_ARRAY(fp_run) runs;
    cm_pool *pool; /* for what is read, unless it is NULL: then the node's */
    int position;  /* the file, while we hold its lock */
} fp_log;

/* Opens the channel's log; or, unless `run` is NULL, the log as that run left it, even if it has
 * been set aside. CAIRN_NOT_FOUND if there is none. */
cairn_status fp_log_open(const char *channel, const char *run, fp_log **log);
/* NULL is ignored. */
void fp_log_close(fp_log *log);
/* Puts a run after the others, in memory only. */
cairn_status fp_log_add_run(fp_log *log, const fp_card *card);

static inline fp_run *fp_log_last_run(const fp_log *log)
{
    return &log->runs.at[log->runs.count - 1];
}

static inline bool fp_log_is_kept(const fp_log *log)
{
    return log->card.readers == FP_KEPT;
}

/* The run that a step is from, and the step before which the next one takes over, or FP_NO_END. */
fp_run *fp_log_run_of(const fp_log *log, uint64_t step, uint64_t *until);
/* Finds the run's files as they are now. */
cairn_status fp_run_list(const fp_log *log, fp_run *run);
void fp_run_close_cursors(fp_run *run);
/* Puts the log's path before this thread's last error, unless `status` is CAIRN_OK. */
cairn_status fp_log_blame(const fp_log *log, cairn_status status);

/* Of all its files. */
cairn_status fp_log_size(const fp_log *log, uint64_t *bytes);
/* The steps that every rank has, up to the first that one lacks. It reads the files to find out. */
cairn_status fp_log_extent(fp_log *log, uint64_t *first, uint64_t *end);
/* The same for those from `step` on. */
cairn_status fp_log_extent_from(fp_log *log, uint64_t step, uint64_t *end);
/* The steps that a reader is owed. If the run closed, these are as its card says, so that one which
 * has been lost since is an error and not the end. */
cairn_status fp_log_range(fp_log *log, uint64_t *first, uint64_t *end);
/* The step after the last whole part of one of the last run's ranks; and of any of them. */
uint64_t fp_log_rank_end(fp_log *log, int rank);
uint64_t fp_log_reach(fp_log *log);

/* log_reader.c */

/* Reads a rank's part, with the lock held. It has what was written only once from the step `since`
 * on, and without `blocks` it has no chunks. CAIRN_END if the log does not have it.
 *
 * Every step is given as if from the last run's ranks. Where an earlier run had more, each of those
 * stands for several in a row; where it had fewer, the rest have empty parts. */
cairn_status fp_log_read(fp_log *log, spool_cursor *cursor, int rank, uint64_t step, uint64_t since,
                         bool blocks, cairn_node *node, cairn_event **part);
/* The same for a step of an earlier run alone, and CAIRN_END even if it ought to be there. */
cairn_status fp_log_recall(fp_log *log, int rank, uint64_t step, uint64_t since, bool blocks,
                           cairn_node *node, cairn_event **part);

bool fp_log_is_read(const fp_log *log);
/* Where an earlier reader left off, or `first`. From then on our own progress is recorded, unless
 * another reader's is being recorded now. A kept log records nothing. */
uint64_t fp_log_resume(fp_log *log, uint64_t first);
/* Records that the steps before `step` are finished. */
void fp_log_record_progress(fp_log *log, uint64_t step);

#endif
