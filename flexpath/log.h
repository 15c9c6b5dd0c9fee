/* A channel's log: the private directory NAME.cairnlog. It holds
 *
 *     run          the run's card
 *     RANK.STEP    a rank's parts from that step on, as its store wrote them
 *     RANK.once    what that rank wrote only once
 *     position     where the next reader starts
 *     read.N       one for each time that it was read to its end
 *
 * A log that must make way before it has been read becomes that of the channel NAME.RUN. */
#ifndef FLEXPATH_LOG_H
#define FLEXPATH_LOG_H

#include "flexpath/card.h"
#include "flexpath/part.h"
#include "stones/store/spool.h"

#define FP_LOG_SUFFIX ".cairnlog"

/* log.c: writing and removing. `channel` is an absolute path. */

/* Makes the directory, unless another rank has. */
cairn_status fp_log_create(const char *channel, const fp_card *card);
/* Replaces the rank's file in one stroke. NULL removes it. */
cairn_status fp_log_save_heritage(const char *channel, int rank, const cairn_event *heritage);
/* Replaces the card with one that says that the run has closed, and syncs it. */
cairn_status fp_log_seal(const char *channel, const fp_card *card);
/* CAIRN_NOT_FOUND if there is none. */
cairn_status fp_log_remove(const char *channel);
/* For a new run: removes a log that has been read, and sets any other aside. */
cairn_status fp_log_make_way(const char *channel, const char *new_run);

/* log_reader.c */

typedef struct fp_log {
    int dir;
    char *path;
    fp_card card;
    spool *spools; /* by rank, once they have been listed */
    uint64_t bytes;
    int position; /* the file, while we hold its lock */
} fp_log;

/* Opens the channel's log; or, unless `run` is NULL, that run's, even if it has been set aside.
 * CAIRN_NOT_FOUND if there is none. */
cairn_status fp_log_open(const char *channel, const char *run, fp_log **log);
/* NULL is ignored. */
void fp_log_close(fp_log *log);

static inline bool fp_log_is_kept(const fp_log *log)
{
    return log->card.readers == FP_KEPT;
}

bool fp_log_is_read(const fp_log *log);
/* Finds its files as they are now, and counts their bytes. */
cairn_status fp_log_list(fp_log *log);

/* The steps that every rank has. For a run that did not close, it reads the files to find out. */
cairn_status fp_log_extent(fp_log *log, uint64_t *first, uint64_t *end);
/* The step after the last whole part of one rank; 0 if it has none. */
uint64_t fp_log_rank_end(fp_log *log, int rank);

/* Reads a rank's part, with the lock held. It has what was written only once from the step `since`
 * on, and without `blocks` it has no chunks. CAIRN_END if the log does not have it. */
cairn_status fp_log_read(fp_log *log, spool_cursor *cursor, int rank, uint64_t step, uint64_t since,
                         bool blocks, cairn_node *node, cairn_event **part);

/* Where an earlier reader left off, or `first`. From then on our own progress is recorded, unless
 * another reader's is being recorded now. A kept log records nothing. */
uint64_t fp_log_resume(fp_log *log, uint64_t first);
/* Records that the steps before `step` are finished. */
void fp_log_record_progress(fp_log *log, uint64_t step);

#endif
